"""The options of the commands that take a subject."""

import functools
import re
from collections.abc import Callable
from typing import Any, get_args

import click

from rocsmith.api.commands import Rocsmith
from rocsmith.check.workloads.cases import TIMEOUT_SECONDS
from rocsmith.cli.common import CommandOutput, F, gfx_option
from rocsmith.cli.rejections import reporting_rejection
from rocsmith.errors import UsageError
from rocsmith.results.verdict import Device

_HELP = """

    SUBJECT is a root ("/" for this machine), a prefix, a staging folder, package files or wheels,
    an image archive, debian:SUITE/PACKAGE,..., docker:NAME, stack:NAME or upstream:NAME. It is
    never written to. Without --gfx, the targets are the cards that all of its libraries have code
    for.
    """


class WithCommand(click.Command):
    """A command whose function gets what follows `--` as `command`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        cut = args.index("--") if "--" in args else len(args)
        try:
            left = super().parse_args(ctx, args[:cut])
            after = args[cut + 1 :]
        except click.MissingParameter:
            if ctx.info_name == "run":
                raise
            # With no subject before it, -- only ends the options.
            left = super().parse_args(ctx, args)
            after = []
        ctx.params["command"] = tuple(after)
        return left

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        command = "-- COMMAND..." if ctx.info_name == "run" else "[-- COMMAND...]"
        return [*super().collect_usage_pieces(ctx), command]


timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=TIMEOUT_SECONDS,
    show_default=True,
    metavar="SECONDS",
    help="For each run of a workload or a command.",
)
limit_option = click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="For the whole run on a target. Default: 600, which start again whenever a test ends.",
)


def parse_variables(settings: tuple[str, ...]) -> dict[str, str]:
    variables = {}
    with reporting_rejection():
        for setting in settings:
            if not re.match(r"[A-Za-z_]\w*=", setting):
                raise UsageError(f'--env takes NAME=VALUE, not "{setting}".')
            name, _, value = setting.partition("=")
            variables[name] = value
    return variables


environment_option = click.option(
    "--env",
    multiple=True,
    metavar="NAME=VALUE",
    help="For the subject. Repeatable.",
)


def device_option(default: Device) -> Callable[[F], F]:
    return click.option(
        "--device",
        type=click.Choice(get_args(Device)),
        default=default,
        show_default=True,
        help="On cpu and gpu, kernels compute their results. auto is cpu where that is cheap.",
    )


beside_option = click.option(
    "--beside",
    multiple=True,
    metavar="LIST",
    help="More cards for the machine, which the driver lists before the --gfx card. Repeatable.",
)


def takes_subject(function: Callable[..., CommandOutput]) -> Callable[..., CommandOutput]:
    """Give a command the keyword arguments subject, base, gfx and env of the API."""

    @click.argument("words", nargs=-1, required=True, metavar="SUBJECT...")
    @click.option(
        "--base",
        metavar="SUBJECT",
        help="What packages or a prefix are laid over, or debian:SUITE.",
    )
    @gfx_option
    @environment_option
    @functools.wraps(function)
    def run(
        api: Rocsmith,
        words: tuple[str, ...],
        base: str | None,
        gfx: str | None,
        env: tuple[str, ...],
        **others: Any,
    ) -> CommandOutput:
        return function(api, subject=words, base=base, gfx=gfx, env=parse_variables(env), **others)

    run.__doc__ = f"{function.__doc__}{_HELP}"
    return run
