"""Reading a process's output by the log rules of every library."""

from dataclasses import dataclass

from rocsmith.findings import errors_in, in_log
from rocsmith.libraries.library import Library
from rocsmith.libraries.registry import LIBRARIES


@dataclass(frozen=True)
class LoggedError:
    library: Library
    line: str

    @property
    def quoted(self) -> str:
        return f"The log says: {self.line[:300]}"


def without_chatter(output: str) -> str:
    """Drop the information lines that show no fault."""
    for library in LIBRARIES:
        if library.log.chatter:
            output = library.log.chatter.sub("", output)
    return output


def logged_error(log: str) -> LoggedError | None:
    """Return the first error that a library has logged, unless it is known to be harmless."""
    for library in LIBRARIES:
        for match in library.log.error.finditer(log) if library.log.error else ():
            known = in_log(match[0])
            if not known or errors_in(known):
                return LoggedError(library, match[0])
    return None
