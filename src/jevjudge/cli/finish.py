"""How a command that made a run ends."""

from typing import TYPE_CHECKING, NoReturn

import click

if TYPE_CHECKING:
    from jevjudge.api.result import Result


def finish(result: Result) -> NoReturn:
    from jevjudge.api.report import append_step_summary

    click.echo(result)
    if result.folder:
        append_step_summary(result.folder)
    raise click.exceptions.Exit(result.exit_code)
