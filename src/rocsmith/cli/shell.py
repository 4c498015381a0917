import click

from rocsmith.cli.common import App, Outcome, command_named, gfx_option, stack_option
from rocsmith.pipeline.shell import enter_failed, enter_new


@command_named("shell")
@click.argument("recipe", required=False)
@stack_option
@gfx_option
@click.option("-c", "script", metavar="COMMANDS", help="Run these in place of a shell.")
def command(
    app: App, recipe: str | None, stack: str, gfx: str | None, script: str | None
) -> Outcome:
    """Open the sandbox of the last build that failed, or a new one for a recipe."""
    words = ["sh", "-c", script] if script else []
    if recipe:
        status = enter_new(app.inputs(stack), recipe, gfx, words)
    else:
        status = enter_failed(app.machine, app.project, words)
    return Outcome({"exit_status": status}, lambda: None, status)
