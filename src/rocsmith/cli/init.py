from dataclasses import asdict
from pathlib import Path

import click

from rocsmith.api.commands import Rocsmith
from rocsmith.apps.starting import ProjectFiles
from rocsmith.cli.common import CommandOutput, command_named, shortened
from rocsmith.report import terminal


@command_named("init")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default=".")
@click.option(
    "--app", is_flag=True, help="Describe the CMake, Meson or Python project in the folder."
)
def command(api: Rocsmith, folder: Path, *, app: bool) -> CommandOutput:
    """Write a recipe, a stack and a lock for your project (--app), or copy rocsmith's own.

    Without --app, rocsmith's recipes, locks, kernels and images are copied, to edit them there.
    A file that is there already is kept.
    """
    files = api.init(folder, app=app)
    kept = [f"Kept {name}, which is there already." for name in files.kept]
    if app:
        content, lines = asdict(files), _about_app(files, kept)
    else:
        content = {"written": files.written, "kept": files.kept}
        where = f"rocsmith uses them when run in {folder.resolve()}."
        lines = [*shortened(kept), f"Wrote {len(files.written)} files. {where}"]
    return CommandOutput(content, lambda: terminal.line("\n".join(lines)))


def _about_app(files: ProjectFiles, kept: list[str]) -> list[str]:
    lines = ["Guessed:"] if files.guesses else []
    lines += (f"  {guess.key:<12}{guess.value}  ({guess.reason})" for guess in files.guesses)
    lines += (f"Wrote {name}" for name in files.written)
    return [
        *lines,
        *kept,
        *(f"Note: {note}" for note in files.notes),
        f"Next: {files.next_command}",
    ]
