from dataclasses import asdict
from pathlib import Path

import click

from rocsmith.cli.common import App, Outcome, command_named
from rocsmith.pipeline import manifest
from rocsmith.pipeline.publishing import publish
from rocsmith.report import terminal


@command_named("publish")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--repo", type=click.Path(path_type=Path), help="Default: DIR/repo.")
@click.option("--sign", metavar="KEY", help="A key of your gpg keyring, or a file with one.")
def command(app: App, folder: Path, repo: Path | None, sign: str | None) -> Outcome:
    """Add a release to apt, dnf and pacman repositories.

    Run it again with --sign to sign them, on any machine that has the key.
    """
    listed = manifest.read_sound(folder)
    done = publish(app.machine, folder, listed, repo or folder / "repo", sign)
    rows = [(r.kind, r.path, len(r.added), "yes" if r.signed else "no") for r in done]
    return Outcome(
        {"repositories": [asdict(each) for each in done]},
        lambda: terminal.table(("Repository", "Folder", "New files", "Signed"), rows),
    )
