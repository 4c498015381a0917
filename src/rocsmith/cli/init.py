from pathlib import Path

import click

from rocsmith.api.commands import Rocsmith
from rocsmith.cli.common import CommandOutput, command_named
from rocsmith.report import terminal


@command_named("init")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default=".")
def command(api: Rocsmith, folder: Path) -> CommandOutput:
    """Copy rocsmith's recipes, locks, kernels and images into a folder, to edit them there.

    A file that is there already is kept.
    """
    files = api.init(folder)
    written, kept = files.written, files.kept
    lines = [f"Kept {name}, which is there already." for name in kept]
    lines.append(f"Wrote {len(written)} files. rocsmith uses them when run in {folder.resolve()}.")
    return CommandOutput(
        {"written": written, "kept": kept}, lambda: terminal.line("\n".join(lines))
    )
