"""A side that is mostly blank is more likely a misread or broken file than a result worth paying for."""

from jevjudge.core.dataset import Dataset
from jevjudge.core.settings import Settings
from jevjudge.workflows.table import Table

_FEWEST_BLANK = 5
_VERSIONS = {"response_a": "old's", "response_b": "new's"}


def mostly_blank(dataset: Dataset, table: Table, settings: Settings, *, comparing: bool) -> str | None:
    """Why the run should stop, if so."""
    if settings.gate and table.settled.all():
        # Nothing would be spent, and the gate's own result says more.
        return None
    for field, blank in sorted(table.unanswered.items()):
        if blank >= _FEWEST_BLANK and blank > settings.max_blank * len(table.ids):
            source = dataset.sources[-1 if field == "response_b" else 0]
            whose = _VERSIONS.get(field, "its") if comparing else "its"
            return (
                f"{source}: {blank:,} of {whose} {len(table.ids):,} answers are blank or failed calls. "
                "Mend the file or, if the answers are in another column, name it with --map. "
                "--dry-run shows what was read, and --max-blank 1 goes on anyway"
            )
    return None
