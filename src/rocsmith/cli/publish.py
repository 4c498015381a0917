from dataclasses import asdict
from pathlib import Path

import click

from rocsmith.cli.common import App, Outcome, command_named
from rocsmith.pipeline import manifest
from rocsmith.pipeline.publishing import publish
from rocsmith.report import terminal
from rocsmith.ship import registry


@command_named("publish")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--repo", type=click.Path(path_type=Path), help="Default: DIR/repo.")
@click.option("--sign", metavar="KEY", help="A key of your gpg keyring, or a file with one.")
@click.option("--push", "image", metavar="IMAGE_NAME", help="Push the images there, by Docker.")
def command(
    app: App, folder: Path, repo: Path | None, sign: str | None, image: str | None
) -> Outcome:
    """Add a release to apt, dnf and pacman repositories, or push its images.

    Run it again with --sign to sign the repositories, on any machine that has the key.
    """
    listed = manifest.read_sound(folder)
    archives = [folder / each.path for each in listed.artifacts if each.format == "oci"]
    names = registry.references(image, archives) if image is not None else {}
    done = []
    if repo or sign or image is None:
        done = publish(app.machine, folder, listed, repo or folder / "repo", sign)
    pushed = [registry.push(archive, name) for archive, name in names.items()]

    def show() -> None:
        if rows := [(r.kind, r.path, len(r.added), "yes" if r.signed else "no") for r in done]:
            terminal.table(("Repository", "Folder", "New files", "Signed"), rows)
        for each in pushed:
            terminal.line(f"{each.reference}@{each.digest}")

    return Outcome(
        {"repositories": list(map(asdict, done)), "images": list(map(asdict, pushed))}, show
    )
