"""The `jevjudge` command: finds the subcommand, and turns errors into exit codes."""

import atexit
import gc
import importlib
import io
import os
import signal
import sys
import traceback
from typing import Any

import click

from jevjudge import __version__
from jevjudge.core.errors import IncompleteError, JevjudgeError

_COMMANDS = (
    "compare",
    "grade",
    "calibrate",
    "review",
    "study",
    "report",
    "serve",
    "rubric",
    "check",
    "export",
    "ledger",
    "examples",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return importlib.import_module(f"jevjudge.cli.{cmd_name}").command if cmd_name in _COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.ClickException, click.exceptions.Exit:
            raise
        except click.Abort:
            raise click.UsageError("no answer was given, so nothing was written") from None
        except KeyboardInterrupt:
            _say("Interrupted. What was paid for is kept, and the same command resumes.")
        except IncompleteError as error:
            _say(f"Incomplete: {error}. What was paid for is kept, and the same command resumes.")
        except JevjudgeError as error:
            _say(f"Error: {error}")
            ctx.exit(error.exit_code)
        except Exception:
            # Python's own exit code for this is 1, which CI would read as a failed gate.
            _say(traceback.format_exc())
        raise click.exceptions.Exit(IncompleteError.exit_code)


def _say(text: str) -> None:
    from jevjudge.core.text import printable

    click.echo(printable(text), err=True)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__, prog_name="jevjudge")
def jevjudge() -> None:
    """Judge with a cheap model, escalate when it is unsure, and bound what that costs in quality.

    \b
    Exit codes: 0 done, 1 gate failed, 2 bad usage or input,
    3 incomplete (the same command resumes), 4 too little evidence.
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # The statistics use small matrices, on which a pool of threads only spins.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Requests make many short-lived objects and few cycles, so frequent collections, or one at exit, only cost time.
    gc.set_threshold(200_000, 20, 100)
    atexit.register(_skip_last_collection)
    jevjudge(prog_name="jevjudge")


def _skip_last_collection() -> None:
    # torch's extensions print pages of warnings about any object that outlives them.
    if "torch" not in sys.modules:
        gc.freeze()
