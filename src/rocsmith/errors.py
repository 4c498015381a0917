"""Every error that rocsmith raises on purpose. The class says whose fault it is."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

FREE_SPACE = "Free some space, or set ROCSMITH_HOME to a folder on a larger disk."


class RocsmithError(Exception):
    """An error with its cause as `message`, and the next step, if there is one, as `fix`."""

    exit_code = 1

    def __init__(self, message: str, *, fix: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.fix = fix


class BuildError(RocsmithError):
    """The subject or the build is at fault."""

    exit_code = 1


class UsageError(RocsmithError):
    """The command line or an input file is at fault."""

    exit_code = 2


class MachineError(RocsmithError):
    """This machine is at fault: no namespaces, no download, no disk."""

    exit_code = 3


class Complaints:
    """Gathers usage errors, so that the user gets them all at once."""

    def __init__(self) -> None:
        self._errors: list[UsageError] = []

    @contextmanager
    def gathering(self) -> Iterator[None]:
        """Record a UsageError that the block raises, and carry on after the block."""
        try:
            yield
        except UsageError as error:
            self._errors.append(error)

    def add(self, error: UsageError) -> None:
        self._errors.append(error)

    def raise_any(self) -> None:
        if self._errors:
            messages = dict.fromkeys(error.message for error in self._errors)
            fixes = dict.fromkeys(error.fix for error in self._errors if error.fix)
            raise UsageError("\n".join(messages), fix=" ".join(fixes))


def suggest(wrong: str, known: Iterable[str]) -> str:
    """Return a sentence that suggests the closest known name, or else lists the names."""
    names = {name.lower(): name for name in sorted(known)}
    if close := get_close_matches(wrong.lower(), names, n=1):
        return f'Did you mean "{names[close[0]]}"?'
    if not names:
        return "There are none to choose from."
    listed = list(names.values())
    return f"Choose from: {', '.join(listed[:16])}{', ...' if len(listed) > 16 else '.'}"
