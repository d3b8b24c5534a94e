"""Starting, saving and printing rubrics."""

import asyncio
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from jevjudge.core.atomic import whole_file
from jevjudge.core.errors import UsageError
from jevjudge.core.rubric import TASKS, Rubric, built_in, load_rubric
from jevjudge.outputs.rubric_text import rubric_file, rubric_prompt

__all__ = ["rubric", "rubric_async", "rubric_prompt"]


def rubric(
    source: str | os.PathLike[str], *, out: str | os.PathLike[str] | None = None, **changes: Any
) -> Rubric:
    """A built-in rubric or a rubric file, with any of its attributes changed.

    Args:
        source: A task's name or a path.
        out: A new TOML file to save it in.
        **changes: Such as `instructions=` or `labels=`; see `Rubric`.
    """
    made = replace(built_in(str(source)) if source in TASKS else load_rubric(Path(source)), **changes)
    if out is not None:
        path = Path(out)
        if path.exists(follow_symlinks=False) or path.suffix.lower() == ".json":
            raise UsageError(f"{path}: name a .toml file that does not exist yet")
        try:
            with whole_file(path) as file:
                file.write(rubric_file(made).encode())
        except OSError as error:
            raise UsageError(f"{path}: {error.strerror}") from None
    return made


async def rubric_async(source: str | os.PathLike[str], **options: Any) -> Rubric:
    """`rubric`, off the event loop."""
    return await asyncio.to_thread(rubric, source, **options)
