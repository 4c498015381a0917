"""What a lock records of a source that is not Debian's."""

from rocsmith.spec.document import Model, Sha256


class Upstream(Model):
    """An archive at an address, or a git commit as a tar of its files."""

    url: str
    commit: str | None = None
    sha256: Sha256
