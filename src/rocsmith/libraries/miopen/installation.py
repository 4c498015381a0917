"""The MIOpen of one subject: its prefix, its settings, and where it looks for its files."""

import functools
import posixpath
import re
from dataclasses import dataclass

from rocsmith.formats import elf
from rocsmith.subjects.loader import Loaded
from rocsmith.subjects.subject import Subject, prefix_of

DATABASES = "share/miopen/db"
_BUILT_IN_FOLDER = re.compile(rb"\0(/[\w./+-]*/miopen/db)/?\0")


@dataclass(frozen=True)
class Installation:
    subject: Subject
    path: str
    """The path of libMIOpen in the subject."""

    @property
    def prefix(self) -> str:
        return prefix_of(posixpath.dirname(self.path))

    @functools.cached_property
    def constants(self) -> bytes:
        """The library's read-only data, whose strings show how it was built."""
        return elf.content(self.subject.tree.host(self.path), ".rodata")

    @property
    def build_digest(self) -> str:
        return elf.build_digest(self.subject.tree.host(self.path))

    @property
    def comgr(self) -> Loaded | None:
        return self.subject.dependency(self.path, "libamd_comgr")

    def setting(self, name: str) -> str:
        return self.subject.setting(name, prefix=self.prefix)

    @functools.cached_property
    def database_folder(self) -> str:
        """The folder of the system databases and models."""
        if chosen := self.setting("MIOPEN_SYSTEM_DB_PATH"):
            return chosen
        constants = elf.mapped(self.subject.tree.host(self.path), ".rodata")
        if built_in := _BUILT_IN_FOLDER.search(constants):
            return built_in[1].decode()
        # MIOpen goes one folder up from the library's, whether or not that is the prefix.
        return posixpath.normpath(f"{self.path}/../../{DATABASES}")
