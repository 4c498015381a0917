"""What every command has: its options, its machine, and how it prints and exits."""

import errno
import functools
import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import click

from rocsmith.build.inputs import Inputs
from rocsmith.errors import FREE_SPACE, BuildError, MachineError, RocsmithError, UsageError
from rocsmith.lock import model
from rocsmith.lock.mirrors import Mirrors
from rocsmith.lock.store import Store
from rocsmith.pipeline.cleaning import in_use
from rocsmith.pipeline.result import Result
from rocsmith.report import document, terminal
from rocsmith.report.steps import showing_progress
from rocsmith.roots.machine import Machine, default_home
from rocsmith.spec.project import BUNDLED, DEFAULT_STACK, Project

F = TypeVar("F", bound=Callable[..., Any])
INTERRUPTED = 130
_EXIT_CODES = {"pass": 0, "fail": BuildError.exit_code, "not-run": UsageError.exit_code}

stack_option = click.option("--stack", default=DEFAULT_STACK, show_default=True, metavar="NAME")
gfx_option = click.option(
    "--gfx",
    multiple=True,
    metavar="LIST",
    callback=lambda _context, _option, lists: ",".join(lists) if lists else None,
    help='Targets, such as "gfx90a,gfx1102", "RX 7600" or "all".',
)
workload_option = click.option(
    "--workload",
    "workloads",
    multiple=True,
    metavar="NAME|FILE",
    help="A workload, a list of them or a YAML file, in place of the default list. Repeatable.",
)


def shared_options(function: F) -> F:
    """Options that may stand before the command or after it."""

    def keep(context: click.Context, option: click.Parameter, value: object) -> None:
        if value:
            context.meta[f"rocsmith.{option.name}"] = value

    option = functools.partial(click.option, expose_value=False, callback=keep)
    for decorate in (
        option("--json", is_flag=True, help="Print one JSON document on stdout."),
        option("--jobs", type=click.IntRange(1), metavar="N", help="Default: the number of cores."),
        option("--mirror", metavar="URL", help="A Debian mirror. Default: $ROCSMITH_MIRROR."),
        option("--offline", is_flag=True, help="Download nothing."),
    ):
        function = decorate(function)
    return function


@dataclass(frozen=True)
class Outcome:
    """What a command has to say, in both forms."""

    content: Mapping[str, Any]
    show: Callable[[], None]
    exit_code: int = 0

    @classmethod
    def of(cls, result: Result, out: Path | None = None) -> "Outcome":
        show = functools.partial(terminal.result, result, out)
        return cls(document.of_result(result), show, _EXIT_CODES[result.status])


@dataclass(frozen=True)
class App:
    options: Mapping[str, Any]

    @functools.cached_property
    def project(self) -> Project:
        return Project.at(Path.cwd())

    @functools.cached_property
    def machine(self) -> Machine:
        home, options = default_home(), self.options
        mirrors = Mirrors.choose(options.get("mirror") or os.environ.get("ROCSMITH_MIRROR"))
        store = Store(home / "store", mirrors, offline=options.get("offline", False))
        name = model.lock_name("toolbox")
        toolbox = model.read(BUNDLED / name)
        if self.project.path(name) != BUNDLED / name:
            toolbox = model.read(self.project.path(name)).with_roots_of(toolbox)
        click_context = click.get_current_context(silent=True)
        if click_context and click_context.command.name != "clean":
            click_context.with_resource(in_use(home))
        return Machine(home, store, toolbox, options.get("jobs") or len(os.sched_getaffinity(0)))

    def inputs(self, stack: str) -> Inputs:
        return Inputs.of(self.machine, self.project, stack)


def command_named(name: str) -> Callable[[Callable[..., Outcome]], click.Command]:
    """Make a command of a function that takes an App and returns an Outcome."""

    def decorate(function: Callable[..., Outcome]) -> click.Command:
        @functools.wraps(function)
        def run(**arguments: object) -> None:
            meta = click.get_current_context().meta
            app = App({key.removeprefix("rocsmith."): value for key, value in meta.items()})
            outcome = _attempt(lambda: function(app, **arguments))
            if app.options.get("json"):
                sys.stdout.write(document.dumps(outcome.content))
            else:
                outcome.show()
            sys.exit(outcome.exit_code)

        return shared_options(click.command(name)(run))

    return decorate


def _attempt(work: Callable[[], Outcome]) -> Outcome:
    try:
        with showing_progress():
            return work()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except RocsmithError as error:
        failure = error
    except OSError as error:
        full = error.errno in {errno.ENOSPC, errno.EDQUOT}
        failure = MachineError(str(error), fix=FREE_SPACE if full else "Run `rocsmith doctor`.")
    terminal.error(failure)
    content = {"status": "error", "error": {"message": failure.message, "fix": failure.fix}}
    return Outcome(content, lambda: None, failure.exit_code)
