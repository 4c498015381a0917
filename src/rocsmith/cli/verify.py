from dataclasses import asdict
from pathlib import Path

import click

from rocsmith.api.commands import Rocsmith
from rocsmith.cli.common import CommandOutput, command_named
from rocsmith.report import terminal

_FILES_SHOWN = 20


@command_named("verify")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--rebuild", is_flag=True, help="Also make it again with an empty cache, and compare."
)
def command(api: Rocsmith, folder: Path, rebuild: bool) -> CommandOutput:
    """Check a release against its manifest."""
    done = api.verify(folder, rebuild=rebuild)
    found, notes, rebuilt = done.differences, done.notes, done.rebuilt
    count, against = len(done.artifacts), "a rebuild" if rebuilt else "the manifest"

    def show() -> None:
        for each in found:
            terminal.line(f"{each.artifact} {each.message}")
            for file in each.files[:_FILES_SHOWN]:
                terminal.line(f"  {file}")
            if more := each.files[_FILES_SHOWN:]:
                terminal.line(f"  ... and {len(more)} more")
        verdict = f"{len(found)} of {count} artifacts do not" if found else f"All {count} artifacts"
        terminal.line("\n".join([f"{verdict} match {against}.", *notes]))

    return CommandOutput({"status": done.status, **asdict(done)}, show, int(bool(found)))
