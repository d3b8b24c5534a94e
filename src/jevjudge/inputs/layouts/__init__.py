"""Other tools' and benchmarks' rows, turned into rows under our field names."""

from functools import lru_cache

from jevjudge.inputs.layouts.benchmarks import BENCHMARKS
from jevjudge.inputs.layouts.braintrust import BRAINTRUST
from jevjudge.inputs.layouts.inspect import INSPECT
from jevjudge.inputs.layouts.langfuse import LANGFUSE
from jevjudge.inputs.layouts.langsmith import LANGSMITH
from jevjudge.inputs.layouts.layout import Layout
from jevjudge.inputs.layouts.lighteval import LIGHTEVAL
from jevjudge.inputs.layouts.lm_eval import LM_EVAL
from jevjudge.inputs.layouts.mlflow import MLFLOW
from jevjudge.inputs.layouts.other_spans import OTHER_SPANS
from jevjudge.inputs.layouts.phoenix import PHOENIX_EXPERIMENT, PHOENIX_SPANS
from jevjudge.inputs.layouts.promptfoo import PROMPTFOO
from jevjudge.inputs.layouts.tools import TOOLS
from jevjudge.inputs.values import Row

__all__ = ["LAYOUT_COLUMNS", "Layout", "recognise"]

_LAYOUTS = (
    *BENCHMARKS,
    PROMPTFOO,
    *TOOLS,
    INSPECT,
    LM_EVAL,
    LIGHTEVAL,
    LANGFUSE,
    BRAINTRUST,
    PHOENIX_SPANS,
    PHOENIX_EXPERIMENT,
    LANGSMITH,
    MLFLOW,
    OTHER_SPANS,
)
LAYOUT_COLUMNS = frozenset(column for layout in _LAYOUTS for column in layout.columns.split())


def recognise(row: Row) -> Layout | None:
    return next((layout for layout in _with_names(tuple(row)) if layout.confirm(row)), None)


@lru_cache(64)
def _with_names(names: tuple[str, ...]) -> tuple[Layout, ...]:
    return tuple(layout for layout in _LAYOUTS if layout.fits_names(names))
