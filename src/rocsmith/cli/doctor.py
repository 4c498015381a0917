from dataclasses import asdict

from rocsmith.cli.common import App, Outcome, command_named
from rocsmith.errors import MachineError
from rocsmith.pipeline.doctor import examine
from rocsmith.report import terminal


@command_named("doctor")
def command(app: App) -> Outcome:
    """Check that this machine can run rocsmith."""
    checks = list(examine(app.machine))
    rows = [(each.name, each.status, f"{each.detail}\n{each.fix}".strip()) for each in checks]
    return Outcome(
        {"checks": [asdict(each) for each in checks]},
        lambda: terminal.table(("Check", "Status", "Detail"), rows),
        MachineError.exit_code if any(each.status == "fail" for each in checks) else 0,
    )
