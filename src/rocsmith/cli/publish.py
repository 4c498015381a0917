from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from rocsmith.api.commands import Rocsmith
from rocsmith.cli.common import CommandOutput, command_named, shortened
from rocsmith.report import terminal


@command_named("publish")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--repo", type=click.Path(path_type=Path), help="Default: DIR/repo.")
@click.option("--sign", metavar="KEY", help="A key of your gpg keyring, or a file with one.")
@click.option("--push", metavar="IMAGE_NAME", help="Push the images there, with your Docker login.")
@click.option("--conan", metavar="URL", help="Upload each recipe to this Conan remote.")
def command(api: Rocsmith, **options: Any) -> CommandOutput:
    """Add a release to apt, dnf and pacman repositories, a registry or a Conan remote.

    Run it again with --sign to sign the repositories, on any machine that has the key.
    """
    done = api.publish(**options)

    def show() -> None:
        rows = [
            (repo.kind, repo.path, len(repo.added), "yes" if repo.signed else "no")
            for repo in done.repositories
        ]
        if rows:
            terminal.table(("Repository", "Folder", "New files", "Signed"), rows)
        for image in shortened([f"{image.reference}@{image.digest}" for image in done.images]):
            terminal.line(image)
        packages = [" ".join((package.reference, *package.targets)) for package in done.conan]
        if packages:
            terminal.line("Conan packages, each with its option gfx:")
        for package in shortened(packages):
            terminal.line(f"  {package}")

    return CommandOutput(asdict(done), show)
