"""Packages that a stack holds at a version which its suites no longer have."""

from collections.abc import Iterator
from pathlib import Path

from rocsmith.lock import control
from rocsmith.lock.model import File
from rocsmith.lock.store import Store
from rocsmith.spec.stack import Stack

FOLDER = "held"


def offer(stack: Stack, store: Store, mirror: Path) -> Iterator[str]:
    """Add the held packages to an index beside each suite's, and yield an apt pin for each."""
    for hold in stack.hold:
        file = File(**hold.model_dump(), archive=stack.suites[hold.suite].url)
        stanza = control.control(store.verified(file, None))
        stanza.update({"Filename": hold.path, "Size": str(hold.size), "SHA256": hold.sha256})
        (folder := mirror / hold.suite / FOLDER).mkdir(parents=True, exist_ok=True)
        with (folder / "Packages").open("a", encoding="utf-8") as index:
            index.write(f"{stanza.dump()}\n")
        yield pin(stanza["Package"], stanza["Version"])


def pin(package: str, version: str) -> str:
    """Return an entry for apt's preferences, with a priority that allows a downgrade."""
    return f"Package: {package}\nPin: version {version}\nPin-Priority: 1001\n"
