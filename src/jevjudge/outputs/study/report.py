"""A study's report.html, drawn from its study.json alone."""

from pathlib import Path

from jevjudge.core.documents import read_document
from jevjudge.core.errors import InputError
from jevjudge.outputs.ownership import output_path
from jevjudge.outputs.report.page import write_page
from jevjudge.outputs.run_folder import STUDY_FILE
from jevjudge.outputs.study import plots
from jevjudge.workflows.study.result import FORMAT

_HERE = Path(__file__).parent


def write_study_report(folder: Path) -> Path:
    """Draw the report of a study, or of each set of a design and their overview."""
    study = read_document(folder / STUDY_FILE)
    if study.get("format") != FORMAT:
        raise InputError(f"{folder / STUDY_FILE}: not format {FORMAT}; if it is newer, upgrade jevjudge")
    for name in study.get("sets", ()):
        write_study_report(folder / Path(name).name)
    template = _HERE / ("overview.html" if "sets" in study else "study.html")
    path = folder / "report.html"
    with output_path(path) as draft:
        write_page(draft, template, {"study": study, "plots": plots}, styles=[_HERE / "study.css"])
    return path
