"""What has changed since an earlier report."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rich.filesize import decimal

from rocsmith.errors import UsageError
from rocsmith.report.document import SCHEMA, Report, title_of

_NOTABLE_SHARE, _NOTABLE_BYTES = 0.01, 10_000


@dataclass(frozen=True)
class Baseline:
    statuses: dict[tuple[str, str], str]
    errors: set[tuple[str, str]]
    targets: set[str]
    sizes: dict[str, int]

    @classmethod
    def of(cls, report: Report) -> "Baseline":
        return cls(
            {(case["device"], title_of(case)): case["status"] for case in report["cases"]},
            {
                (f["target"] or "", f["code"])
                for f in report["findings"]
                if f["severity"] == "error"
            },
            {each["name"] for each in report["targets"]},
            {_unversioned(each): int(each["size"]) for each in report["artifacts"]},
        )

    @classmethod
    def read(cls, path: Path) -> "Baseline":
        file = path / "report.json" if path.is_dir() else path
        try:
            report = json.loads(file.read_bytes())
            if report["schema"] != SCHEMA:
                raise UsageError(f"{file} has schema {report['schema']}.", fix="Upgrade rocsmith.")
            return cls.of(report)
        except OSError as error:
            raise UsageError(f"Cannot read the baseline {file}: {error.strerror}.") from None
        except (ValueError, LookupError, TypeError):
            raise UsageError(f"{file} is not a report.json of rocsmith.") from None


def _unversioned(artifact: Report) -> str:
    """Return a name for an artifact that stays the same across versions and targets."""
    name = re.sub(r"[_-]\d[^_-]*-\d+[._-](amd64|x86_64)\.", ".", artifact["path"])
    return f"{name.partition('-')[0]} image" if artifact["format"] == "oci" else name


def changes(old: Baseline, report: Report) -> dict[str, list[str]]:
    """Return the changes as lines under headings. Empty headings are left out."""
    new = Baseline.of(report)
    failing = [key for key, status in new.statuses.items() if status == "fail"]
    passed = [
        key
        for key, status in old.statuses.items()
        if status == "pass" and key[0].partition(":")[0].partition("@")[0] in new.targets
    ]
    found = {
        "New failures": [" ".join(key) for key in failing if old.statuses.get(key) != "fail"],
        "New errors": [" ".join(key).strip() for key in sorted(new.errors - old.errors)],
        "Lost targets": sorted(old.targets - new.targets),
        "No longer run": [
            " ".join(k) for k in passed if new.statuses.get(k, "not-run") == "not-run"
        ],
        "Fixed": [
            " ".join(key)
            for key, status in old.statuses.items()
            if (status, new.statuses.get(key)) == ("fail", "pass")
        ],
        "New targets": sorted(new.targets - old.targets),
        "Sizes": list(_sizes(old.sizes, new.sizes)),
    }
    return {heading: lines for heading, lines in found.items() if lines}


def _sizes(old: dict[str, int], new: dict[str, int]) -> Iterator[str]:
    for name in sorted(old.keys() & new.keys()):
        if abs(grown := new[name] - old[name]) > max(_NOTABLE_BYTES, _NOTABLE_SHARE * old[name]):
            share = grown / max(old[name], 1)
            yield f"{name}: {decimal(old[name])} to {decimal(new[name])} ({share:+.0%})"
