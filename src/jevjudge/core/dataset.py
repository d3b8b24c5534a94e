"""What reading an input gives."""

from array import array
from dataclasses import dataclass, field

from jevjudge.core.rubric import Rubric
from jevjudge.core.spool import Spool


@dataclass
class Dataset:
    """Validated items in input order, and the rubrics that they were validated for."""

    items: Spool
    rubrics: list[Rubric]
    sources: list[str] = field(default_factory=list)
    """Names to show: the file, or old and new."""
    notes: list[str] = field(default_factory=list)
    """What the user must hear before money is spent, such as ids that only one file has."""
    columns: dict[str, dict[str, str]] = field(default_factory=dict)
    """By source, the column or path that gave each field. `layout` names the layout, if one was recognised."""
    source_rows: array[int] = field(default_factory=lambda: array("q"))
    """For each item, which row of the first source it came from, counted from 1. 0 where old lacks it."""
    new_source_rows: array[int] = field(default_factory=lambda: array("q"))
    """The same for the second source or variant. Empty if there is none."""
