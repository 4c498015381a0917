"""Pinning the tarballs in a signed Sources index."""

import re
from collections.abc import Iterator, Mapping

from debian.deb822 import Sources
from debian.debian_support import Version

from rocsmith.errors import UsageError, suggest
from rocsmith.lock.indexes import source_lists, text_of
from rocsmith.lock.model import Index, Package
from rocsmith.lock.store import Store
from rocsmith.spec.stack import RecipeRequest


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
            files = source_lists(index, self._store)
            listed = {"sources": next(iter(files), None), "more_sources": tuple(files[1:])}
            self.indexes[suite] = index.model_copy(update=listed)
            text = "\n\n".join(text_of(file, self._store, index.moment) for file in files)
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
