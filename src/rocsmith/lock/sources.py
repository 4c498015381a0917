"""Pinning the tarballs in a signed Sources index."""

import lzma
import re
from collections.abc import Iterator, Mapping

from debian.deb822 import Release, Sources
from debian.debian_support import Version

from rocsmith.errors import BuildError, UsageError, suggest
from rocsmith.lock.model import File, Index, Package
from rocsmith.lock.store import Store
from rocsmith.spec.stack import RecipeRequest

_SOURCES = "main/source/Sources.xz"


def listed_file(suite: str, signed: bytes, name: str) -> File:
    """Look up a file's size and hash in a suite's signed InRelease."""
    for entry in Release(signed).get("SHA256", ()):
        if entry["name"] == name:
            size, sha256 = int(entry["size"]), entry["sha256"]
            return File(suite=suite, path=f"dists/{suite}/{name}", size=size, sha256=sha256)
    raise BuildError(
        f"dists/{suite}/InRelease is not a Debian index that lists {name}.",
        fix="Check the suite's name, and that --mirror is a Debian archive.",
    )


class Tarballs:
    """Finds upstream tarballs through verified indexes, and records the indexes that it reads."""

    def __init__(self, store: Store, indexes: Mapping[str, Index]) -> None:
        self.indexes = dict(indexes)
        self._store = store
        self._stanzas: dict[str, dict[str, list[str]]] = {}

    def find(self, request: RecipeRequest) -> Iterator[Package]:
        for name, _, suite in (source.partition("/") for source in request.sources):
            suites = [suite] if suite else [s for s in request.suites if self._offers(s, name)]
            found = [(s, Sources(text)) for s in suites for text in self._read(s).get(name, ())]
            found = [(s, stanza) for s, stanza in found if stanza.get("Extra-Source-Only") != "yes"]
            if not found:
                hint = suggest(name, (known for s in suites for known in self._read(s)))
                raise UsageError(f'{" or ".join(suites)} has no source package "{name}". {hint}')
            yield _upstream(*max(found, key=lambda candidate: Version(candidate[1]["Version"])))

    def _offers(self, suite: str, name: str) -> bool:
        return name in (self.indexes[suite].settings.only_sources or [name])

    def _read(self, suite: str) -> dict[str, list[str]]:
        if suite not in self._stanzas:
            index = self.indexes[suite]
            signed = self._store.verified(index.release, index.moment).read_bytes()
            file = listed_file(suite, signed, _SOURCES)
            self.indexes[suite] = index.model_copy(update={"sources": file})
            text = lzma.decompress(self._store.verified(file, index.moment).read_bytes()).decode()
            stanzas = self._stanzas[suite] = {}
            for stanza in text.split("\n\n"):
                if named := re.search(r"^Package: (\S+)", stanza, re.MULTILINE):
                    stanzas.setdefault(named[1], []).append(stanza)
        return self._stanzas[suite]


def _upstream(suite: str, stanza: Sources) -> Package:
    name, version = stanza["Package"], stanza["Version"]
    for file in stanza["Checksums-Sha256"]:
        if re.search(r"\.orig\.tar\.\w+$", file["name"]):
            return Package(
                name=name,
                version=version,
                source=name,
                source_version=version,
                suite=suite,
                path=f"{stanza['Directory']}/{file['name']}",
                size=int(file["size"]),
                sha256=file["sha256"],
            )
    raise UsageError(f"The source package {name} {version} has no upstream tarball.")
