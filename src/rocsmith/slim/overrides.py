"""Finding the processors that a subject's scripts set HSA_OVERRIDE_GFX_VERSION to."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from rocsmith.slim.data_files import RULES
from rocsmith.spec.targets import OVERRIDE, overriding_name

_LARGEST_SCRIPT = 1 << 20
_COMMENT = re.compile(r"(?m)(^|\s)#(?!!).*")
_VERSION = re.compile(r"(?<![\d.])\d{1,2}\.\d\.\d{1,2}(?![\d.])")


def in_text(text: str) -> set[str]:
    """Return the processors that a text may set the override to. Nothing in it is run.

    Where the value comes from a variable, any version in the text may be meant.
    """
    text, versions = _COMMENT.sub("", text), set[str]()
    for rest in re.findall(rf"{OVERRIDE}(.*)", text):
        is_computed = re.match(r"""\w*=["']?[$`]""", rest)
        versions.update(_VERSION.findall(rest) or _VERSION.findall(text if is_computed else ""))
    return set(filter(None, map(overriding_name, versions)))


def in_folder(top: Path) -> Iterator[tuple[str, set[str]]]:
    """Yield the relative path of each text file that sets the override, with its processors."""
    for folder, _, names in os.walk(top):
        for file in (Path(folder, name) for name in names):
            path = str(file.relative_to(top))
            if not re.search(RULES["prose"], path) and (found := in_text(_script(file))):
                yield path, found


def _script(file: Path) -> str:
    """Return the text of a file that names the override, and "" for any other file."""
    if file.is_symlink() or not (os.access(file, os.R_OK) and file.is_file()):
        return ""
    with file.open("rb") as opened:
        if b"\0" in (content := opened.read(512)):
            return ""
        content += opened.read(_LARGEST_SCRIPT)
    return content.decode(errors="replace") if OVERRIDE.encode() in content else ""
