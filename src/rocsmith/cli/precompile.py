from pathlib import Path

import click

from rocsmith.cli.common import App, Outcome, command_named, workload_option
from rocsmith.cli.subjects import WithCommand, takes_subject, timeout_option
from rocsmith.pipeline.checks import precompile_subject
from rocsmith.pipeline.subjects import Choice
from rocsmith.report.folder import Folder
from rocsmith.smoke.programs import Program


@command_named("precompile", WithCommand)
@takes_subject
@workload_option
@timeout_option
@click.option("--out", type=click.Path(path_type=Path), required=True, help="For the databases.")
def command(
    app: App,
    choice: Choice,
    workloads: tuple[str, ...],
    timeout: float,
    out: Path,
    words_after: tuple[str, ...],
) -> Outcome:
    """Make kernel databases with a subject's own MIOpen and compiler.

    With COMMAND, they hold what that command asks of MIOpen, and the kernels of any --workload.
    """
    chosen = app.project.workloads(workloads or ([] if words_after else ["default"]))
    program = Program(words_after, folder=Path.cwd(), timeout=timeout) if words_after else None
    folder = Folder.at(out)
    result = precompile_subject(app.machine, app.project, choice, chosen, out, timeout, program)
    return Outcome.written(result, folder)
