"""What one package or image layer holds, in no particular format."""

from dataclasses import dataclass
from pathlib import Path

from rocsmith.formats.tree import is_folder, walk


@dataclass(frozen=True)
class Bundle:
    name: str
    summary: str
    description: str
    tree: Path
    """The files as they are installed, from "/"."""
    key: str
    """A digest of everything that the files were made from."""
    requires: "Bundle | None" = None
    """The bundle whose exact build this one was made for."""

    @property
    def has_files(self) -> bool:
        return not all(map(is_folder, walk(self.tree)))

    @property
    def build_name(self) -> str:
        """A name that only this build provides. Two builds can have the same version."""
        return f"{self.name}-build-{self.key}"
