from pathlib import Path

import click

from rocsmith.cli.common import App, Outcome, command_named
from rocsmith.cli.subjects import WithCommand, device_option, takes_subject, timeout_option
from rocsmith.errors import UsageError
from rocsmith.pipeline.running import run_in_subject
from rocsmith.pipeline.subjects import Choice
from rocsmith.report.folder import Folder
from rocsmith.smoke.programs import Program
from rocsmith.smoke.suite import Device


@command_named("run", WithCommand)
@takes_subject
@device_option
@timeout_option
@click.option("--no-launch", is_flag=True, help="The program is not expected to launch a kernel.")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="For the reports, the logs and $ROCSMITH_OUT. Default: last-run in ROCSMITH_HOME.",
)
def command(
    app: App,
    choice: Choice,
    device: Device,
    timeout: float,
    no_launch: bool,
    out: Path | None,
    words_after: tuple[str, ...],
) -> Outcome:
    """Run a program on a subject's own HIP runtime, once for each target.

    COMMAND sees the current folder, but what it writes there is thrown away. What it writes to
    $ROCSMITH_OUT is kept.
    """
    if not words_after:
        raise UsageError("There is no command to run.", fix="Write it last, after --.")
    program = Program(words_after, launches=not no_launch, folder=Path.cwd(), timeout=timeout)
    folder = Folder.at(out or app.machine.home / "last-run")
    result = run_in_subject(app.machine, app.project, choice, program, device, folder.path)
    return Outcome.written(result, folder)
