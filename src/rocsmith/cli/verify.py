from dataclasses import asdict
from pathlib import Path

import click

from rocsmith.cli.common import App, Outcome, command_named
from rocsmith.pipeline import manifest, verifying
from rocsmith.report import terminal

_FILES_SHOWN = 20


@command_named("verify")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--rebuild", is_flag=True, help="Also make it again with an empty cache, and compare."
)
def command(app: App, folder: Path, rebuild: bool) -> Outcome:
    """Check a release against its manifest."""
    listed = manifest.read(folder)
    found, notes = verifying.against_manifest(folder, listed), []
    if rebuilt := rebuild and not found:
        found = verifying.against_rebuild(app.machine, folder, listed)
    if rebuilt and found:
        notes = ['The rebuild has a later date, so files with __DATE__ differ. See "build.dated".']
        if listed.rocsmith != manifest.builder():
            notes = [
                f"It was made by rocsmith {listed.rocsmith}, and this is {manifest.builder()}."
            ]
    count, against = len(listed.artifacts), "a rebuild" if rebuilt else "the manifest"

    def show() -> None:
        for each in found:
            terminal.line(f"{each.artifact} {each.message}")
            for file in each.files[:_FILES_SHOWN]:
                terminal.line(f"  {file}")
            if more := each.files[_FILES_SHOWN:]:
                terminal.line(f"  ... and {len(more)} more")
        verdict = f"{len(found)} of {count} artifacts do not" if found else f"All {count} artifacts"
        terminal.line("\n".join([f"{verdict} match {against}.", *notes]))

    content: dict[str, object] = {
        "status": "fail" if found else "pass",
        "rebuilt": rebuilt,
        "notes": notes,
    }
    content |= {
        "artifacts": list(map(asdict, listed.artifacts)),
        "differences": list(map(asdict, found)),
    }
    return Outcome(content, show, int(bool(found)))
