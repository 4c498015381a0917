"""What a lock records of a source that is not Debian's."""

from rocsmith.spec.document import Line, Model, Sha256
from rocsmith.spec.fields import RelativePath


class Vendored(Model):
    """How a build gets a dependency that its project would download."""

    name: Line
    folder: RelativePath
    """Where it is in the sources."""
    file: RelativePath | None = None
    """Its name in that folder, if it is not unpacked."""
    keeps_top: bool = False
    """Whether a single folder at the top of the archive stays."""
    overlays: str | None = None
    """The folder of the subproject that it patches."""
    declared_by: str | None = None
    """The dependency that declares it, if the project does not."""


class Upstream(Model):
    """An archive at an address, or a git commit as a tar of its files."""

    url: str
    commit: str | None = None
    tag: str | None = None
    sha256: Sha256
    vendored: Vendored | None = None
