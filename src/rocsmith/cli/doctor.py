from dataclasses import asdict

from rocsmith.api.commands import Rocsmith
from rocsmith.cli.common import CommandOutput, command_named
from rocsmith.errors import MachineError
from rocsmith.report import terminal


@command_named("doctor")
def command(api: Rocsmith) -> CommandOutput:
    """Check that this machine can run rocsmith."""
    checks = api.doctor()
    rows = [(check.name, check.status, f"{check.detail}\n{check.fix}".strip()) for check in checks]
    return CommandOutput(
        {"checks": [asdict(check) for check in checks]},
        lambda: terminal.table(("Check", "Status", "Detail"), rows),
        MachineError.exit_code if any(check.status == "fail" for check in checks) else 0,
    )
