"""An in-toto statement with SLSA provenance. rocsmith does not sign it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from rocsmith.lock.components import of_package, public
from rocsmith.lock.model import Lock


def statement(
    subjects: Mapping[str, str], asked: Mapping[str, Any], builder: str, locks: Iterable[Lock]
) -> dict[str, Any]:
    """`subjects` maps each artifact to its sha256, and `builder` is rocsmith's version."""
    inputs = sorted({locked for lock in locks for locked in _inputs(lock)})
    return {
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [
            {"name": name, "digest": {"sha256": hashed}}
            for name, hashed in sorted(subjects.items())
        ],
        "predicateType": "https://slsa.dev/provenance/v1",
        "predicate": {
            "buildDefinition": {
                "buildType": "urn:rocsmith:release:1",
                "externalParameters": asked,
                "resolvedDependencies": [
                    {key: name, "digest": {"sha256": hashed}} for key, name, hashed in inputs
                ],
            },
            "runDetails": {"builder": {"id": "urn:rocsmith", "version": {"rocsmith": builder}}},
        },
    }


def _inputs(lock: Lock) -> Iterator[tuple[str, str, str]]:
    """Yield each locked file as the key for its name ("uri" or "name"), that name, and its hash."""
    for package in lock.packages.values():
        yield "uri", of_package("", package).purl, package.sha256
    for index in lock.suites.values():
        yield "name", public(index.release.address or index.release.path), index.release.sha256
    for prefix in lock.prefixes(*lock.roots):
        if prefix.path not in lock.files:
            yield "name", public(prefix.address or prefix.path), prefix.sha256
    for upstream in lock.upstreams.values():
        yield "name", public(upstream.url), upstream.sha256
    for files in (lock.files, *(wheels.files for wheels in lock.wheels.values())):
        yield from (("name", name, hashed) for name, hashed in files.items())
