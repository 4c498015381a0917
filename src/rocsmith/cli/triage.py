import sys
from contextlib import nullcontext
from pathlib import Path

import click

from rocsmith.cli.common import App, Outcome, command_named, gfx_option
from rocsmith.errors import UsageError
from rocsmith.pipeline.repro import write_repro
from rocsmith.report import diagnosis, folder, terminal
from rocsmith.triage.reading import triage


@command_named("triage")
@click.argument("log", metavar="FILE|-", type=click.Path(allow_dash=True))
@click.option(
    "--repro", type=click.Path(path_type=Path), metavar="DIR", help="Write a reproduction."
)
@click.option("--base", metavar="SUBJECT", help="To reproduce on. Default: the runtime image.")
@gfx_option
def command(app: App, log: str, repro: Path | None, base: str | None, gfx: str | None) -> Outcome:
    """Find the likely cause, the target, the versions and the workloads in a log or a thread."""
    if (base or gfx) and not repro:
        raise UsageError("--base and --gfx go with --repro.")
    try:
        opened = nullcontext(sys.stdin.buffer) if log == "-" else Path(log).open("rb")  # noqa: SIM115
    except OSError as error:
        raise UsageError(f"Cannot read {log}: {error.strerror}.") from None
    with opened as file:
        found = triage(file, app.project.targets)
    content, notes = diagnosis.of_triage(found, app.project.targets), []
    if repro:
        folder.prepare(repro)
        # The one that was running comes first.
        workloads = sorted(found.workloads, key=lambda each: each != found.running)
        notes = write_repro(app.machine, app.project, repro, workloads, gfx or found.target, base)
        content |= {"repro": str(repro), "notes": [*content["notes"], *notes]}
        notes.append(f"Run it with: docker build -t repro {repro} && docker run --rm repro")

    def show() -> None:
        diagnosis.show_triage(found)
        for note in notes:
            terminal.line(f"\n{note}")

    return Outcome(content, show)
