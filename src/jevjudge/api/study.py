"""The operating profile of any judges on labelled data."""

from collections.abc import Sequence
from typing import Any

import orjson

from jevjudge.api.blocking import run_blocking
from jevjudge.api.result import BaseResult
from jevjudge.api.runs import running
from jevjudge.core.settings import load_settings
from jevjudge.outputs.run_folder import claim_folder
from jevjudge.outputs.study.files import as_json, study_files, write_study
from jevjudge.outputs.study.report import write_study_report
from jevjudge.outputs.study.terminal import study_text
from jevjudge.workflows.study import run
from jevjudge.workflows.study.design import OWN_OPTIONS, make_design
from jevjudge.workflows.study.entrants import without_unasked_roles

TOPICS = ("judges", "rubric", "input", "labels", "promise", "run", "calls")


class StudyResult(BaseResult):
    """A study, complete or not. It prints as the command does."""

    @property
    def judges(self) -> dict[str, dict[str, Any]]:
        """Each judge's figures, by its spec."""
        return self.summary.get("judges", {})

    def __repr__(self) -> str:
        return study_text(self.summary, self.folder)


def study(data: Any, judge: Any = (), **options: Any) -> StudyResult:
    """Measure judges against gold labels, and advise which to use for each workload.

    Args:
        data: A path, a list of dicts, a DataFrame or a Hugging Face dataset; or a design, in a `.toml` file.
        judge: One or several, each a spec, your own judge, or a dict of `spec` and any of `url`, `key_env`,
            `effort`, `price` and `rate`. With none, the embedded judges.
        **options: The command's flags, with underscores: `sample=400`, `probe=["repeat"]`, `max_cost=5`.

    Returns:
        The result. A study that a cap or an outage stopped has `complete` false; the same call resumes it.

    Raises:
        UsageError: A setting or a row is wrong. No money was spent.
        IncompleteError: The outputs or the ledger could not be written.
    """
    return run_blocking(study_async(data, judge, **options))


async def study_async(data: Any, judge: Any = (), **options: Any) -> StudyResult:
    """`study`, on the caller's event loop."""
    judges = _listed(judge) + _listed(options.pop("judges", None))
    own = {name: options.pop(name, None) for name in OWN_OPTIONS}
    design = make_design(data, judges, own | {"probes": tuple(_listed(options.pop("probe", None)))})
    settings = without_unasked_roles(load_settings(options, TOPICS), design, options)
    inputs = [source.data for one in design.sets for source in one.sources]
    with running(
        "study", settings, [*inputs, design.manifest], lambda out: study_files(out, design)
    ) as progress:
        result = await run.study(design, settings, progress)
        result.figures["notes"] = [*result.figures["notes"], *settings.notes]
        folder = None if settings.dry_run else claim_folder(settings.out).path
        if folder:
            write_study(folder, result, design)
            write_study_report(folder)
    return StudyResult(orjson.loads(as_json(result.figures)), folder)


def _listed(given: Any) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, Sequence) and not isinstance(given, str) else [given]
