"""Where an installed MIOpen looks for its files."""

import posixpath
import re

from rocsmith.subjects.subject import Subject

DATABASES = "share/miopen/db"


def database_folder(subject: Subject) -> str:
    """Return the folder of the system databases and models."""
    if chosen := subject.setting("MIOPEN_SYSTEM_DB_PATH"):
        return chosen
    if built_in := _built_in(subject.miopen_constants):
        return built_in
    # One folder up from the library, whether or not that is the prefix.
    return posixpath.normpath(f"{subject.miopen.path}/../../{DATABASES}")


def _built_in(constants: bytes) -> str | None:
    found = re.search(rb"\0(/[\w./+-]*/miopen/db)/?\0", constants)
    return found[1].decode() if found else None
