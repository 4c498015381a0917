"""The options of the commands that take a subject."""

import functools
import re
from collections.abc import Callable
from typing import Any, get_args

import click

from rocsmith.cli.common import App, Outcome, gfx_option
from rocsmith.errors import UsageError
from rocsmith.pipeline.subjects import Choice
from rocsmith.smoke.cases import TIMEOUT_SECONDS
from rocsmith.smoke.suite import Device

_HELP = """

    SUBJECT is a root ("/" for this machine), a prefix, a staging folder, package files or wheels,
    an image archive, docker:NAME, stack:NAME or upstream:NAME. It is never written to. Without
    --gfx, the targets are those that its rocBLAS has Tensile files for.
    """

timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=TIMEOUT_SECONDS,
    show_default=True,
    metavar="SECONDS",
    help="For each run of a workload.",
)


def variables(settings: tuple[str, ...]) -> dict[str, str]:
    for setting in settings:
        if not re.match(r"[A-Za-z_]\w*=", setting):
            raise UsageError(f'--env takes NAME=VALUE, not "{setting}".')
    return dict(setting.partition("=")[::2] for setting in settings)


environment_option = click.option(
    "--env",
    multiple=True,
    metavar="NAME=VALUE",
    help="For the subject. Repeatable.",
)
device_option = click.option(
    "--device",
    type=click.Choice(get_args(Device)),
    default="virtual",
    show_default=True,
    help="cpu and gpu compute, and compare the results with NumPy's.",
)


def takes_subject(function: Callable[..., Outcome]) -> Callable[..., Outcome]:
    """Give a command a Choice after its App."""

    @click.argument("words", nargs=-1, required=True, metavar="SUBJECT...")
    @click.option("--base", metavar="SUBJECT", help="What packages or a prefix are laid over.")
    @gfx_option
    @environment_option
    @functools.wraps(function)
    def run(
        app: App,
        words: tuple[str, ...],
        base: str | None,
        gfx: str | None,
        env: tuple[str, ...],
        **others: Any,
    ) -> Outcome:
        return function(app, Choice(words, base, gfx, variables(env)), **others)

    run.__doc__ = f"{function.__doc__}{_HELP}"
    return run
