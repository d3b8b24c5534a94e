"""Where a hosted judge is, and the key that opens it."""

import os
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

import xxhash

from jevjudge.core.errors import UsageError
from jevjudge.core.spec import JudgeSpec
from jevjudge.judges.proxies import proxy_for
from jevjudge.judges.url_query import query_digest

_HOST = re.compile(r"[\w:-]{1,63}(\.[\w-]{1,63})*\.?")


@dataclass(frozen=True)
class Service:
    """A provider's own address, and the variables that its SDK reads."""

    url: str | None = None
    url_env: str | None = None
    key_envs: tuple[str, ...] = ()


TYPESAFE = Service("https://api.typesafe.ai", "TYPESAFE_BASE_URL", ("TYPESAFE_API_KEY",))
OPENAI = Service("https://api.openai.com/v1", "OPENAI_BASE_URL", ("OPENAI_API_KEY",))
GOOGLE = Service(
    "https://generativelanguage.googleapis.com",
    "GOOGLE_GEMINI_BASE_URL",
    ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
)
ANTHROPIC = Service("https://api.anthropic.com", "ANTHROPIC_BASE_URL", ("ANTHROPIC_API_KEY",))
GROQ = Service("https://api.groq.com", "GROQ_BASE_URL", ("GROQ_API_KEY",))
OPENROUTER = Service("https://openrouter.ai/api/v1", None, ("OPENROUTER_API_KEY",))
_PUBLIC_SERVICES = (TYPESAFE, OPENAI, GOOGLE, ANTHROPIC, GROQ, OPENROUTER)
_OTHER_KEYS = ("AZURE_OPENAI_API_KEY", "AWS_BEARER_TOKEN_BEDROCK", "LITELLM_API_KEY")
_PROVIDERS_KEYS = {*_OTHER_KEYS, *(name for service in _PUBLIC_SERVICES for name in service.key_envs)}


def _variable(name: str | None) -> str:
    return os.environ.get(name, "").strip() if name else ""


class Endpoint:
    """A judge's URL and key. Any part of a URL but its host may be secret, so only `origin` is shown."""

    def __init__(self, spec: JudgeSpec, service: Service) -> None:
        self._spec = spec
        address = (spec.url or "").strip() or _variable(service.url_env) or service.url or ""
        base, _, self.query = address.partition("?")
        self.url = base.rstrip("/")
        self.is_default = self.url == service.url
        names = (spec.key_env,) if spec.key_env else service.key_envs
        self.key_env = next(filter(_variable, names), names[0] if names else None)
        self.key = _variable(self.key_env)
        self.origin, path = _split(self.url)
        self.identity = f"{spec.name} {self.origin} {xxhash.xxh3_64_hexdigest(path.encode())}"
        if digest := query_digest(self.query, self.key):
            self.identity += f" {digest}"
        self._url_env = service.url_env

    def check(self) -> None:
        if not self.origin:
            places = " or ".join(filter(None, ["--cheap-url / --strong-url", self._url_env]))
            raise UsageError(
                f"{self._spec.name} needs a URL that starts with http:// or https://; set it with {places}"
            )
        self.check_key()
        self._check_key_belongs_here()
        proxy_for(self.origin)

    def check_key(self) -> None:
        name = self._spec.name
        if not self.key and (self.is_default or self._spec.key_env):
            raise UsageError(f"{name} needs a key: set {self.key_source}")
        if not (self.key.isascii() and self.key.isprintable()):
            raise UsageError(f"{self.key_env} holds a line break or a character that no key has ({name})")

    def _check_key_belongs_here(self) -> None:
        """Catches a URL given without its key's variable, and the reverse. Whoever gives both means it."""
        spec = self._spec
        owner = next((known for known in _PUBLIC_SERVICES if _split(known.url or "")[0] == self.origin), None)
        if owner is None or not self.key or self.key_env in owner.key_envs:
            return
        if spec.url and not spec.key_env:
            fix = "name the key's variable with --cheap-key-env / --strong-key-env"
        elif self.is_default and not spec.url and self.key_env in _PROVIDERS_KEYS:
            fix = "give the URL that it is for with --cheap-url / --strong-url"
        else:
            return
        raise UsageError(
            f"{spec.name} would send {self.key_source} to {self.origin}, another provider; {fix}"
        )

    @property
    def key_source(self) -> str:
        """The key's variable. What was given as its name is shown only if it cannot be the key itself."""
        name = self.key_env
        if name and name.isidentifier() and (self.key or name.isupper()):
            return name
        return "the variable that --cheap-key-env or --strong-key-env names (give its name, not the key)"


def _split(url: str) -> tuple[str, str]:
    """Scheme, host and port, empty if this is no web address; and the path."""
    try:
        parts = urlsplit(url)
        usable = (
            parts.scheme in ("http", "https") and _HOST.fullmatch(parts.hostname or "") and parts.port != 0
        )
    except ValueError:
        return "", ""
    return (f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}", parts.path) if usable else ("", "")
