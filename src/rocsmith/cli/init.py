from pathlib import Path

import click

from rocsmith.cli.common import App, Outcome, command_named
from rocsmith.report import terminal
from rocsmith.spec.project import copy_bundled


@command_named("init")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default=".")
def command(_app: App, folder: Path) -> Outcome:
    """Copy rocsmith's recipes, locks, kernels and images into a folder, to edit them there.

    A file that is there already is kept.
    """
    written, kept = copy_bundled(folder)
    lines = [f"Kept {name}, which is there already." for name in kept]
    lines.append(f"Wrote {len(written)} files. rocsmith uses them when run in {folder.resolve()}.")
    return Outcome({"written": written, "kept": kept}, lambda: terminal.line("\n".join(lines)))
