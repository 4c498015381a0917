"""What every command has: its options, its Rocsmith, and how it prints and exits."""

import errno
import functools
import io
import signal
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import click

from rocsmith.api.commands import Rocsmith
from rocsmith.cli.rejections import reporting_rejection
from rocsmith.errors import BuildError, MachineError, RocsmithError, UsageError
from rocsmith.report import document, screen, terminal
from rocsmith.report.document import Report
from rocsmith.report.steps import TerminalProgress
from rocsmith.results.result import Result
from rocsmith.spec.project import DEFAULT_STACK, Project

F = TypeVar("F", bound=Callable[..., Any])
INTERRUPTED = 130
_EXIT_CODES = {"pass": 0, "fail": BuildError.exit_code, "not-run": UsageError.exit_code}

_OWN = "rocsmith."
_LIST_LINES = 8


def _keep(context: click.Context, option: click.Parameter, value: object) -> None:
    """Save an option in the context, where the command finds it even if the group parsed it."""
    if value:
        context.meta[f"{_OWN}{option.name}"] = value


def is_verbose() -> bool:
    return f"{_OWN}verbose" in click.get_current_context().meta


def shortened(lines: Sequence[str]) -> list[str]:
    """Return the start of a list, so that it fits on a screen, or all of it with --verbose."""
    if is_verbose() or len(lines) <= _LIST_LINES + 1:
        return list(lines)
    return [
        *lines[:_LIST_LINES],
        f"... and {len(lines) - _LIST_LINES} more, which --verbose lists.",
    ]


def _completing(known: Callable[[Project], Iterable[str]]) -> Callable[..., list[str]]:
    """Return a function that completes the last name of a comma-separated list."""

    def complete(_context: object, _option: object, typed: str) -> list[str]:
        before, comma, last = typed.rpartition(",")
        try:
            names = known(Project.at(Path.cwd()))
        except RocsmithError:
            return []
        return [f"{before}{comma}{name}" for name in names if name.startswith(last)]

    return complete


stack_option = click.option(
    "--stack",
    help=f"Default: the project's one stack of its own, or else {DEFAULT_STACK}.",
    metavar="NAME",
    shell_complete=_completing(lambda project: project.stacks),
)
remote_option = click.option(
    "--remote",
    metavar="URL",
    envvar="ROCSMITH_REMOTE",
    expose_value=False,
    callback=_keep,
    help="A Conan remote that shares builds and test results. Default: $ROCSMITH_REMOTE.",
)
baseline_option = click.option(
    "--baseline",
    type=click.Path(path_type=Path),
    metavar="REPORT",
    help="An earlier report.json, to say what has changed.",
)
gfx_option = click.option(
    "--gfx",
    multiple=True,
    metavar="LIST",
    callback=lambda _context, _option, lists: ",".join(lists) if lists else None,
    shell_complete=_completing(lambda project: ["all", *project.targets.processors]),
    help='Targets, such as "gfx90a,gfx1102", "RX 7600" or "all".',
)
workload_option = click.option(
    "--workload",
    "workloads",
    multiple=True,
    metavar="NAME|FILE",
    shell_complete=_completing(lambda project: project.named_workloads),
    help="A workload, a list of them, a YAML file or a log, in place of the default. Repeatable.",
)


def shared_options(function: F) -> F:
    """Add the options that may stand before the command or after it."""
    option = functools.partial(click.option, expose_value=False, callback=_keep)
    for decorate in (
        option("--json", is_flag=True, help="Print one JSON document on stdout."),
        option("--jobs", type=click.IntRange(1), metavar="N", help="Default: the number of cores."),
        option("--mirror", metavar="URL", help="A Debian mirror. Default: $ROCSMITH_MIRROR."),
        option("--verbose", "-v", is_flag=True, help="Show every step, build log and result."),
        option("--offline", is_flag=True, help="Download nothing."),
    ):
        function = decorate(function)
    return function


@dataclass(frozen=True)
class CommandOutput:
    """A command's JSON document, the function that prints it as text, and its exit status."""

    content: Mapping[str, Any]
    show: Callable[[], None]
    exit_code: int = 0

    @classmethod
    def of(cls, result: Result) -> "CommandOutput":
        show = functools.partial(screen.show, result, verbose=is_verbose())
        return cls(Report.of(result).content(), show, _EXIT_CODES[result.status])


def command_named(
    name: str, kind: type[click.Command] = click.Command
) -> Callable[[Callable[..., CommandOutput]], click.Command]:
    """Make a command of a function that takes a Rocsmith and returns what to print."""

    def decorate(function: Callable[..., CommandOutput]) -> click.Command:
        @functools.wraps(function)
        def run(**arguments: object) -> None:
            meta = click.get_current_context().meta
            options = {
                key.removeprefix(_OWN): value for key, value in meta.items() if key.startswith(_OWN)
            }
            as_json = options.pop("json", False)
            progress = TerminalProgress(verbose=options.pop("verbose", False))

            def work() -> CommandOutput:
                with reporting_rejection():
                    api = Rocsmith(progress=progress, **options)
                return function(api, **arguments)

            outcome = _attempt(work)
            _print(outcome, as_json=as_json)
            sys.exit(outcome.exit_code)

        return shared_options(click.command(name, kind)(run))

    return decorate


def _print(outcome: CommandOutput, *, as_json: bool) -> None:
    try:
        if sys.stdout is None:
            raise OSError(errno.EBADF, "It is closed")
        if as_json:
            sys.stdout.write(document.dumps(outcome.content))
        else:
            outcome.show()
        sys.stdout.flush()
    except OSError as error:
        sys.stdout = io.StringIO()  # Python would try to flush the old one again at exit.
        terminal.error(MachineError(f"Cannot write to standard output: {error.strerror}."))
        sys.exit(MachineError.exit_code)


def _interrupt(_number: int, _frame: object) -> None:
    raise KeyboardInterrupt


def _attempt(work: Callable[[], CommandOutput]) -> CommandOutput:
    """Do a command's work, and turn an error into its message and exit status."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    try:
        return work()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except RocsmithError as error:
        failure = error
    except OSError as error:
        failure = MachineError(str(error), fix="Run `rocsmith doctor`.")
    terminal.error(failure)
    content = {"status": "error", "error": {"message": failure.message, "fix": failure.fix}}
    return CommandOutput(content, lambda: None, failure.exit_code)
