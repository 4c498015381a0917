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
    found = done.differences
    count = len(done.artifacts)
    against = "a rebuild" if done.rebuilt else "the manifest"

    def show() -> None:
        for difference in found:
            terminal.line(f"{difference.artifact} {difference.message}")
            for file in difference.files[:_FILES_SHOWN]:
                terminal.line(f"  {file}")
            if more := difference.files[_FILES_SHOWN:]:
                terminal.line(f"  ... and {len(more)} more")
        verdict = f"{len(found)} of {count} artifacts do not" if found else f"All {count} artifacts"
        terminal.line("\n".join([*done.notes, f"{verdict} match {against}."]))

    return CommandOutput({"status": done.status, **asdict(done)}, show, exit_code=1 if found else 0)
