"""An in-toto statement with SLSA provenance. It is not signed, so it vouches for nothing itself."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from rocsmith.lock.components import of_package, public
from rocsmith.lock.model import Lock


def statement(
    subjects: Mapping[str, str], asked: Mapping[str, Any], builder: str, locks: Iterable[Lock]
) -> dict[str, Any]:
    inputs = sorted({each for lock in locks for each in _inputs(lock)})
    return {
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [
            {"name": name, "digest": {"sha256": h}} for name, h in sorted(subjects.items())
        ],
        "predicateType": "https://slsa.dev/provenance/v1",
        "predicate": {
            "buildDefinition": {
                "buildType": "urn:rocsmith:release:1",
                "externalParameters": asked,
                "resolvedDependencies": [
                    {key: name, "digest": {"sha256": h}} for key, name, h in inputs
                ],
            },
            "runDetails": {"builder": {"id": "urn:rocsmith", "version": {"rocsmith": builder}}},
        },
    }


def _inputs(lock: Lock) -> Iterator[tuple[str, str, str]]:
    yield from (("uri", of_package("", each).purl, each.sha256) for each in lock.packages.values())
    yield from (
        ("name", index.release.path, index.release.sha256) for index in lock.suites.values()
    )
    yield from (("name", public(each.url), each.sha256) for each in lock.upstreams.values())
    for files in (lock.files, *(each.files for each in lock.wheels.values())):
        yield from (("name", name, hashed) for name, hashed in files.items())
