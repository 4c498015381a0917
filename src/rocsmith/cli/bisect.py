from pathlib import Path

import click

from rocsmith.cli.common import App, Outcome, command_named, gfx_option, workload_option
from rocsmith.cli.subjects import device_option, environment_option, variables
from rocsmith.lock import model
from rocsmith.pipeline.bisecting import Question, blame
from rocsmith.report import diagnosis
from rocsmith.smoke.suite import Device, default_workloads


@command_named("bisect")
@click.argument("good_lock", type=click.Path(path_type=Path))
@click.argument("bad_lock", type=click.Path(path_type=Path))
@gfx_option
@workload_option
@device_option
@environment_option
@click.option("--root", metavar="NAME", help="Test this root of the locks. Default: what ships.")
def command(
    app: App,
    good_lock: Path,
    bad_lock: Path,
    gfx: str | None,
    workloads: tuple[str, ...],
    device: Device,
    env: tuple[str, ...],
    root: str | None,
) -> Outcome:
    """Find the changed packages that turn a workload from pass to fail."""
    good, bad = model.read(good_lock), model.read(bad_lock)
    chosen = app.project.workloads(workloads or [default_workloads(device)])
    question = Question(good, bad, gfx, chosen, device, root, variables(env))
    found = blame(app.machine, app.project, question)
    return Outcome(diagnosis.of_blame(found, good), lambda: diagnosis.show_blame(found, good))
