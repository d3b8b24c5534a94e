from pathlib import Path

import click

_TASKS = "pairwise, best-of, grounded, claim, answer or score"


@click.command("rubric")
@click.argument("source", required=False, metavar="[TASK | FILE]")
@click.option("--task", metavar="TASK", help=f"A built-in rubric: {_TASKS}.")
@click.option("--rubric", "file", type=click.Path(), metavar="FILE", help="A rubric file.")
@click.option("--out", type=click.Path(), metavar="FILE", help="Start a new rubric in this file.")
def command(source: str | None, task: str | None, file: str | None, out: str | None) -> None:
    """Start a rubric file, or print a rubric as a prompt for a chat.

    \b
    jevjudge rubric                            asks a few questions and writes a file
    jevjudge rubric grounded --out tone.toml   the same, starting from this one
    jevjudge rubric tone.toml                  prints it as a prompt
    """
    from jevjudge.api.rubric import rubric, rubric_prompt
    from jevjudge.core.errors import UsageError
    from jevjudge.core.rubric import TASKS
    from jevjudge.core.text import printable

    source = source or task or file
    if source and not out:
        click.echo(printable(rubric_prompt(rubric(source))))
        return
    source = source or click.prompt("Start from which task?", type=click.Choice(TASKS), default="pairwise")
    base = rubric(source)
    name = click.prompt("A name for it", default=Path(out).stem if out else f"my-{base.name}")
    path = Path(out or f"{name}.toml")
    if path.exists(follow_symlinks=False):
        raise UsageError(f"{path} already exists; choose another name or --out")
    click.echo(f"\nThe judge is told:\n{printable(base.instructions.strip())}\n")
    extra = click.prompt(
        "What else matters in your domain? (Enter for nothing)", default="", show_default=False
    )
    labels = {label: click.prompt(f"What {label} means", default=text) for label, text in base.labels.items()}
    more = click.prompt(
        "Other columns to show the judge, with commas (Enter for none)", default="", show_default=False
    )
    fields = base.fields + tuple(filter(None, map(str.strip, more.split(","))))
    instructions = f"{base.instructions.strip()}\n{extra}".strip()
    rubric(source, out=path, name=name, instructions=instructions, labels=labels, fields=fields)
    click.echo(f"Wrote {path}. Use it with --rubric {path}")
