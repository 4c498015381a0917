from dataclasses import asdict

from rocsmith.api.commands import Rocsmith
from rocsmith.cli.common import CommandOutput, command_named
from rocsmith.errors import MachineError
from rocsmith.report import terminal


@command_named("doctor")
def command(api: Rocsmith) -> CommandOutput:
    """Check that this machine can run rocsmith."""
    checks = api.doctor()
    rows = [(each.name, each.status, f"{each.detail}\n{each.fix}".strip()) for each in checks]
    return CommandOutput(
        {"checks": [asdict(each) for each in checks]},
        lambda: terminal.table(("Check", "Status", "Detail"), rows),
        MachineError.exit_code if any(each.status == "fail" for each in checks) else 0,
    )
