"""Commands for copying a fleet to a file and back."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from notion_fleet.base.text import counted
from notion_fleet_local.backup import transfer
from notion_fleet_local.cli.options import AsJson, on_a_fleet
from notion_fleet_local.cli.output import print_json, say
from notion_fleet_local.target import Target

app = typer.Typer()

BackupFile = Annotated[Path, typer.Argument(dir_okay=False)]


@app.command()
@on_a_fleet
def backup(target: Target, file: BackupFile, as_json: AsJson = False) -> None:
    """Write the whole fleet to a file: its fleet.toml, history, keys and waiting deliveries."""
    items = transfer.back_up(target.stack.runtime, file)
    if as_json:
        return print_json({"file": str(file), "items": items})
    return say(f"Wrote {counted(items, 'item')} of {target.stack.name} to {file}.")


@app.command()
@on_a_fleet
def restore(target: Target, file: BackupFile, as_json: AsJson = False) -> None:
    """Put a backup into a fleet that has no data yet, in AWS or in a folder."""
    restored = transfer.restore(target.stack.runtime, file, target.key if target.url else None)
    if as_json:
        return print_json(asdict(restored))
    say(f"Restored {counted(restored.items, 'item')} to {target.stack.name}.")
    if restored.working_keys:
        say("These work again, even if you revoked them after the backup:", "yellow")
        for key in restored.working_keys:
            say(f"  {key.id}  {key.kind} of {key.owner}  {key.label}".rstrip())
        say("`notion-fleet keys revoke <id>` stops one. Keys made after the backup are gone.")
    for variable, database in restored.databases_to_set.items():
        say(f"The old fleet had {variable}={database}. Set it here too.", "yellow")
    return None
