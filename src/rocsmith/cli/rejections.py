"""Replacing the reports of an earlier command when a command line is rejected."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import click

from rocsmith.engine.home import default_home
from rocsmith.errors import RocsmithError, UsageError
from rocsmith.report.folder import OutputFolder
from rocsmith.report.takeover import has_report

_COMMAND_LINE = "command_line"
_SHARED_WITH_A_VALUE = ("--jobs", "--mirror")


class ReportsOption(click.Option):
    """The option that names a command's output folder."""

    def __init__(self, names: Sequence[str], in_home: str | None = None, **settings: Any) -> None:
        """`in_home` is the folder of ROCSMITH_HOME that the command uses without the option."""
        super().__init__(names, type=click.Path(path_type=Path), **settings)
        self.in_home = in_home


class Commands(click.Group):
    """A group that replaces the earlier reports when click rejects the command line.

    Otherwise a mistyped option would leave an old pass in the output folder.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_COMMAND_LINE] = (self, tuple(args))
        with reporting_rejection():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with reporting_rejection():
            return super().invoke(ctx)


@contextmanager
def reporting_rejection() -> Iterator[None]:
    """Write an error that is raised before the API is called into the reports, and raise it."""
    meta = click.get_current_context().meta
    try:
        yield
    except (click.UsageError, RocsmithError) as error:
        message = error.format_message() if isinstance(error, click.UsageError) else error.message
        # If the folder cannot be written, the rejection is still the error to show.
        with suppress(RocsmithError, OSError):
            for path in _folders(*meta[_COMMAND_LINE]):
                with OutputFolder.open(path, "command line"):
                    raise UsageError(message) from None
        raise


def _folders(group: click.Group, words: Sequence[str]) -> Iterator[Path]:
    """Yield the output folder of a command line. A default one counts only if it has a report."""
    words = words[: words.index("--")] if "--" in words else words
    names = (
        word
        for before, word in zip(("", *words), words, strict=False)
        if word in group.commands and before not in _SHARED_WITH_A_VALUE
    )
    if not (name := next(names, None)):
        named = filter(None, (_value(words, flag) for flag in ("--reports", "--out")))
        yield from filter(has_report, named)
        return
    for option in group.commands[name].params:
        if not isinstance(option, ReportsOption):
            continue
        if path := _value(words, option.opts[0]):
            yield path
        elif option.in_home:
            yield from filter(has_report, [default_home() / option.in_home])
        elif isinstance(option.default, str):
            yield from filter(has_report, [Path(option.default)])


def _value(words: Sequence[str], flag: str) -> Path | None:
    """Return the last value of an option, from a command line that click could not parse."""
    value = ""
    for word, following in zip(words, (*words[1:], ""), strict=False):
        if word == flag and not following.startswith("-"):
            value = following
        elif word.startswith(f"{flag}="):
            value = word.partition("=")[2]
    return Path(value) if value else None
