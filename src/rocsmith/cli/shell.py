from typing import Any

import click

from rocsmith.api.commands import Rocsmith
from rocsmith.cli.common import CommandOutput, command_named, gfx_option, stack_option


@command_named("shell")
@click.argument("recipe", required=False)
@stack_option
@gfx_option
@click.option("-c", "script", metavar="COMMANDS", help="Run these in place of a shell.")
def command(api: Rocsmith, script: str | None, **options: Any) -> CommandOutput:
    """Open the sandbox of the last build that failed, or a new one for a recipe."""
    status = api.shell(command=["sh", "-c", script] if script else [], **options)
    return CommandOutput({"exit_status": status}, lambda: None, status)
