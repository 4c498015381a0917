"""What rocsmith needs to know of a build system."""

from pathlib import Path
from typing import ClassVar, Protocol


class BuildSystem(Protocol):
    """Its scripts run in the sources, with $BUILDDIR and the other variables of a build."""

    tools: ClassVar[tuple[str, ...]]
    """The Debian packages that are added to the build's root."""
    settings: ClassVar[tuple[str, ...]]
    """Globs for the names of files whose edit takes `configure` again."""
    leftovers: ClassVar[tuple[str, ...]]
    """Globs in $BUILDDIR for what `configure` may no longer write, and would not remove."""
    suite_name: ClassVar[str]

    def configure(self, folder: str) -> str:
        """Return the script that sets $BUILDDIR up for the project in `folder`, maybe again."""

    def compile(self, folder: str) -> str:
        """Return the script that builds what is out of date."""

    def install(self, folder: str) -> str:
        """Return the script that fills $DESTDIR/usr."""

    def suite(self, folder: str) -> str:
        """Return the script that runs the project's own tests. It starts in $BUILDDIR.

        The sources are in /src, and what was installed is in $INSTALLED.
        """

    def has_suite(self, sources: Path, built: Path) -> bool:
        """Whether a project that has been built defines a test."""
