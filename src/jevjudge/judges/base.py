"""What the engine needs from a judge. A judge only judges: it never retries, paces or stores."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum

from jevjudge.core.judgment import Judgment
from jevjudge.core.request import Request
from jevjudge.core.spec import JudgeSpec


@dataclass(slots=True)
class Call:
    """A request and its encoding by `Judge.encode`."""

    request: Request
    body: bytes


@dataclass(slots=True)
class Reply:
    """An answer as it came, valid or not. It is stored for good, so it holds no key and no request text."""

    body: bytes
    version: str | None = None
    """The model that answered, as the provider names it."""
    cost: float | None = None
    """Dollars. None when the price or the usage is unknown."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    reasoning_tokens: int | None = None
    latency: float | None = None
    """Seconds. The engine fills it in unless the judge did."""
    cause: str | None = None
    """Set by the engine when `cost` is only the worst case."""
    reopens_in: float | None = None
    """Seconds until the provider takes requests again, if it says that this one used up its rate limit."""


class Action(Enum):
    RETRY = "retry"
    """A passing fault."""
    THROTTLE = "throttle"
    """A rate limit: retry, and slow down."""
    TOO_LONG = "too long"
    """This judge cannot take this item."""
    REJECT = "reject"
    """The provider refused this request. Many in a row stop the run."""
    STOP = "stop"
    """No request can succeed: a bad key, no credit, an unknown model."""


@dataclass(slots=True)
class Failure:
    """An attempt that brought no answer. It is recorded and never reused."""

    action: Action
    cause: str
    """A short fixed phrase such as "HTTP 529". It is stored, so it quotes nothing from the provider."""
    advice: str = ""
    """What to tell the user if the run stops on it. Not stored; never holds a key."""
    retry_after: float | None = None
    maybe_billed: bool = False
    """The provider may have done the work, as after a lost connection."""
    said: str = field(default="", repr=False)
    """The provider's own reason. It may quote the request, so only `check`, which sends no user's text, shows it."""
    status: int | None = None
    """The HTTP status, if a reply came."""
    wait_is_reset: bool = False
    """`retry_after` is when a rate limit is reset, not a wait that was asked for, so sooner may do."""


class Judge(ABC):
    """One model behind one protocol.

    Building a judge is quick and makes no call. `check` finds what is wrong with its set-up, and
    clients and weights load on the first `send`.
    """

    batch_size = 1
    """The most calls that one `send` takes."""
    concurrency = 64
    """The default number of `send`s in flight."""
    timeout: float | None = 120
    """The default seconds for one `send`. None for a judge that cannot hang."""
    stored = True
    """Whether its replies go in the ledger."""
    replays = False
    """Whether it reads `Request.item` instead of the state."""
    takes_side_questions = False
    """Whether one more question in a request is nearly free."""

    def __init__(self, spec: JudgeSpec) -> None:
        self.spec = spec

    @property
    @abstractmethod
    def identity(self) -> str:
        """Endpoint, model and whatever else changes a reply without being in the body. Never a key."""

    def check(self, requests: Sequence[Request] = ()) -> None:  # noqa: B027
        """Raise UsageError, with no call, if a key or extra is missing or these questions cannot be asked."""

    @abstractmethod
    def encode(self, request: Request) -> bytes:
        """The body as sent. With `identity`, it is the ledger's key."""

    @abstractmethod
    async def send(self, calls: Sequence[Call]) -> Sequence[Reply | Failure]:
        """Make one attempt, and give one result for each call."""

    @abstractmethod
    def decode(self, request: Request, reply: bytes) -> list[Judgment]:
        """One judgment for each question, checked against the contract. Never raises."""

    def worst_cost(self, call: Call) -> float | None:
        """The most that one attempt can be billed, or None when the price is unknown."""
        return 0.0

    def likely_cost(self, call: Call) -> float | None:
        """What one call usually costs, for a dry run."""
        return self.worst_cost(call)

    async def close(self) -> None:  # noqa: B027
        """Release clients and weights."""


class BatchJudge(Judge):
    """A judge whose provider also takes calls as a batch, to be collected later at a lower price."""

    batch_limit_calls: int
    batch_limit_bytes: int

    @abstractmethod
    def batch_worst_cost(self, call: Call) -> float | None:
        """As `worst_cost`, at the batch price."""

    @abstractmethod
    async def submit(self, calls: dict[str, Call]) -> str | Failure:
        """Hand over calls, each under an id of hex digits, and give the provider's id for the batch."""

    @abstractmethod
    async def collect(self, batch_id: str) -> dict[str, Reply | Failure] | Failure | None:
        """Results by call id once the batch has ended, in any way; None while it runs."""

    @abstractmethod
    async def cancel(self, batch_id: str) -> Failure | None:
        """Ask the provider to stop. What it had finished still comes from `collect`."""
