"""Finding a model's files, its version and what kind of judge it is, without torch."""

from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Literal

import orjson
import xxhash

from jevjudge.core.errors import UsageError, import_extra
from jevjudge.core.item import Json

type Kind = Literal["chat", "seq2seq", "nli", "reward", "pair-reward"]

_SETTINGS = ["*.json", "*.jinja", "*.model", "merges.txt", "vocab.txt"]
_WEIGHTS = ["model*.safetensors", "pytorch_model*.bin"]


@dataclass(frozen=True)
class Source:
    """A model at one fixed version: a commit on the Hub, or a digest of a folder's files."""

    location: str
    version: str
    config: dict[str, Json]
    on_hub: bool

    @property
    def classes(self) -> list[str]:
        """A classifier's classes, in the order of its logits."""
        names = self.config.get("id2label", {})
        return [str(names[index]).lower() for index in sorted(names, key=int)]

    @property
    def kind(self) -> Kind:
        architecture = (self.config.get("architectures") or ["unnamed"])[0]
        if "cand1_prefix_id" in self.config:
            return "pair-reward"
        if architecture.endswith("ForSequenceClassification"):
            if self.config.get("num_labels", len(self.classes)) == 1:
                return "reward"
            if any(name.startswith("entail") for name in self.classes):
                return "nli"
        elif self.config.get("is_encoder_decoder"):
            return "seq2seq"
        elif architecture.endswith(("ForCausalLM", "LMHeadModel", "ForConditionalGeneration")):
            return "chat"
        raise UsageError(
            f"local:{self.location} cannot judge: its architecture is {architecture}. Name a chat model, "
            "an NLI classifier (one with the class 'entailment') or a reward model "
            "(for PairRM, llm-blender/PairRM-hf)."
        )

    def fetch(self) -> Path:
        """The folder that holds the model, after downloading what it lacks and one format of weights."""
        if not self.on_hub:
            return Path(self.location)
        import huggingface_hub as hub

        folder = Path(hub.hf_hub_download(self.location, "config.json", revision=self.version)).parent
        has_tokenizer = any(folder.glob("tokenizer*.json"))
        for patterns in [_SETTINGS] + [[pattern] for pattern in _WEIGHTS]:
            if has_tokenizer and _has_weights(folder):
                break
            hub.snapshot_download(
                self.location, revision=self.version, allow_patterns=patterns, ignore_patterns="*/*"
            )
            has_tokenizer = True
        return folder


def locate(model: str) -> Source:
    """Resolve a folder, or a Hub `NAME[@REVISION]`. A name in the cache stays at the cached commit."""
    folder = Path(model).expanduser()
    if (folder / "config.json").is_file():
        return Source(str(folder.resolve()), _digest(folder), _read(folder / "config.json"), on_hub=False)
    if folder.is_absolute() or model.startswith("."):
        raise UsageError(f"local:{model}: there is no config.json in that folder")

    hub = import_extra("huggingface_hub", "local", "A local model")
    name, _, revision = model.partition("@")
    try:
        found = hub.try_to_load_from_cache(name, "config.json", revision=revision or None)
        if not isinstance(found, str):
            found = hub.hf_hub_download(name, "config.json", revision=revision or None)
    except Exception as error:  # The Hub's client raises its HTTP library's errors as well as its own.
        raise UsageError(
            f"local:{model} is not a folder with a config.json, and Hugging Face did not provide it "
            f"({type(error).__name__}). Check the name and the network; for a gated model, run: hf auth login"
        ) from error
    return Source(name, Path(found).parent.name, _read(Path(found)), on_hub=True)


def _read(config: Path) -> dict[str, Json]:
    try:
        return dict(orjson.loads(config.read_bytes()))
    except (ValueError, TypeError) as error:
        raise UsageError(f"{config} is not a model's configuration: {error}") from None


def _digest(folder: Path) -> str:
    digest = xxhash.xxh3_128()
    for path in sorted(folder.iterdir()):
        if path.is_file() and any(fnmatch(path.name, pattern) for pattern in _SETTINGS + _WEIGHTS):
            digest.update(path.name.encode())
            with path.open("rb") as file:
                while block := file.read(1 << 22):
                    digest.update(block)
    return digest.hexdigest()


def _has_weights(folder: Path) -> bool:
    for name in ("model.safetensors", "pytorch_model.bin"):
        index = folder / f"{name}.index.json"
        parts = _read(index)["weight_map"].values() if index.is_file() else [name]
        if all((folder / part).is_file() for part in parts):
            return True
    return False
