import json
from typing import Any

import click

_LEDGER = click.option(
    "--ledger", type=click.Path(), metavar="FILE", help="The ledger, if not the usual one."
)
_CONFIG = click.option(
    "--config", type=click.Path(), metavar="FILE", help="A settings file that names the ledger."
)
_JSON = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group("ledger", invoke_without_command=True)
@_LEDGER
@_CONFIG
@_JSON
@click.pass_context
def command(context: click.Context, ledger: str | None, config: str | None, as_json: bool) -> None:
    """Show what the ledger holds and spent, or prune it."""
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"ledger": ledger, "config": config}}
        return
    from jevjudge.api.ledger import ledger_contents, ledger_text

    contents = ledger_contents(ledger, config=config)
    click.echo(json.dumps(contents, indent=2) if as_json else ledger_text(contents))


@command.command()
@_LEDGER
@_CONFIG
@click.option("--older-than", metavar="AGE", help="Only attempts older than this, such as 30d.")
@click.option("--judge", metavar="SPEC", help="Only this judge's attempts.")
@click.option("--errors", is_flag=True, help="Only attempts that brought no reply.")
@click.option("--dry-run", is_flag=True, help="Count them and delete nothing.")
def prune(**options: Any) -> None:
    """Delete attempts. A deleted reply is paid for again when it is next needed."""
    from jevjudge.api.ledger import prune_ledger

    click.echo(f"{'Would delete' if options['dry_run'] else 'Deleted'} {prune_ledger(**options):,} attempts.")
