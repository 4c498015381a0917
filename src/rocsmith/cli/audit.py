from typing import Any

from rocsmith.api.commands import Rocsmith
from rocsmith.cli.common import CommandOutput, command_named
from rocsmith.cli.subjects import takes_subject


@command_named("audit")
@takes_subject
def command(api: Rocsmith, **options: Any) -> CommandOutput:
    """Find what will break in a ROCm build by reading its files."""
    return CommandOutput.of(api.audit(**options))
