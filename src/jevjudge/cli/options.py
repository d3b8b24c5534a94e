"""Command-line options, made from the settings."""

from collections.abc import Callable
from dataclasses import Field, fields
from typing import Any, Literal, get_args, get_origin

import click

from jevjudge.core.settings import Settings, flag

_HEADINGS = {
    "judges": "Judges",
    "rubric": "What to judge",
    "input": "Input",
    "labels": "Input",
    "promise": "Routing",
    "routing": "Routing",
    "always": "Routing",
    "compare": "Comparison",
    "run": "The run",
    "calls": "Calls and money",
}


class SectionedCommand(click.Command):
    """Lists its own options first, then the settings' under a heading for each topic."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        topics = {setting.name: setting.metadata["topic"] for setting in fields(Settings)}
        sections: dict[str, list[tuple[str, str]]] = {"Options": []}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                heading = _HEADINGS.get(topics.get(option.name or "", ""), "Options")
                sections.setdefault(heading, []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records, col_max=26)


def settings_options[Command: Callable[..., Any]](
    *topics: str, without: tuple[str, ...] = ()
) -> Callable[[Command], Command]:
    """Add an option for each setting of these topics. One that is not given arrives as None."""

    def decorate(command: Command) -> Command:
        for setting in reversed(fields(Settings)):
            if setting.metadata["topic"] in topics and setting.name not in without:
                command = _option(setting)(command)
        return command

    return decorate


def _option[Command: Callable[..., Any]](setting: Field[Any]) -> Callable[[Command], Command]:
    kinds, default, metavar = (
        (setting.type, *get_args(setting.type)),
        setting.default,
        setting.metadata["metavar"],
    )
    choices = [choice for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)]
    shown = (
        ", ".join(default)
        if isinstance(default, tuple)
        else ""
        if default is None or default is False
        else default
    )
    details: dict[str, Any] = {
        "help": setting.metadata["help"] + (f"  [default: {shown}]" if shown != "" else "")
    }
    if default is False:
        details |= {"is_flag": True, "default": None}
    elif choices:
        details["type"] = click.Choice(choices)
    else:
        number = next((kind for kind in (int, float) if kind in kinds), str)
        details |= {"type": click.Path() if metavar in ("FILE", "DIR") else number, "metavar": metavar}
    if isinstance(default, tuple):
        details |= {"multiple": True, "callback": lambda _context, _option, values: values or None}
    return click.option(flag(setting.name), **details)
