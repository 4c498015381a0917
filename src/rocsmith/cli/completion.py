import click
from click.shell_completion import get_completion_class

from rocsmith.api.commands import Rocsmith
from rocsmith.cli.common import CommandOutput, command_named


@command_named("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def command(_api: Rocsmith, shell: str) -> CommandOutput:
    """Print the script that completes commands, stacks, targets and workloads.

    For bash: eval "$(rocsmith completion bash)"
    """
    completer = get_completion_class(shell)
    assert completer
    script = completer(
        cli=click.get_current_context().find_root().command,
        ctx_args={},
        prog_name="rocsmith",
        complete_var="_ROCSMITH_COMPLETE",
    ).source()
    return CommandOutput({"script": script}, lambda: click.echo(script))
