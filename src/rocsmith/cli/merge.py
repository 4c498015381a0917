from pathlib import Path

import click

from rocsmith.cli.common import App, Outcome, baseline_option, command_named, remote_option
from rocsmith.errors import UsageError
from rocsmith.pipeline.shards import merge
from rocsmith.report.folder import Folder


@command_named("merge")
@click.argument(
    "shards", nargs=-1, required=True, metavar="DIR...", type=click.Path(path_type=Path)
)
@click.option("--out", type=click.Path(path_type=Path), required=True)
@remote_option
@baseline_option
def command(app: App, shards: tuple[Path, ...], out: Path, baseline: Path | None) -> Outcome:
    """Join the shards of a release, or releases for other targets, into one release."""
    if out.resolve() in map(Path.resolve, shards):
        raise UsageError(f"{out} is one of the shards.", fix="Choose another --out.")
    folder = Folder.at(out, baseline)
    result = merge(app.machine, shards).delivered(app.machine, out)
    return Outcome.written(result, folder, replace_artifacts=True)
