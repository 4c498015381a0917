from pathlib import Path

import click

from rocsmith.cli.common import App, Outcome, command_named, workload_option
from rocsmith.cli.subjects import takes_subject, timeout_option
from rocsmith.pipeline.checks import precompile_subject
from rocsmith.pipeline.subjects import Choice
from rocsmith.report.folder import Folder


@command_named("precompile")
@takes_subject
@workload_option
@timeout_option
@click.option("--out", type=click.Path(path_type=Path), required=True, help="For the databases.")
def command(
    app: App, choice: Choice, workloads: tuple[str, ...], timeout: float, out: Path
) -> Outcome:
    """Make kernel databases with a subject's own MIOpen and compiler."""
    chosen = app.project.workloads(workloads or ["default"])
    folder = Folder.at(out)
    result = precompile_subject(app.machine, app.project, choice, chosen, out, timeout)
    return Outcome.written(result, folder)
