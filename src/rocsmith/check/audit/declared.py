"""Comparing the targets that Debian packages declare with the code that they have."""

import re
from collections.abc import Iterator
from pathlib import Path

from rocsmith.check.audit.audit import Audit
from rocsmith.findings import Finding, finding
from rocsmith.formats.code_objects import SPIRV
from rocsmith.formats.tree import Tree
from rocsmith.subjects import packages
from rocsmith.subjects.names import SubjectName

_FIELD = "X-ROCm-GPU-Architecture"


def declared_targets(audit: Audit, named: SubjectName) -> Iterator[Finding]:
    """Report declared targets that a package has no code for.

    A package with no device code at all is skipped, as it may declare the targets of its source.
    """
    subject, debs = audit.subject, named.paths
    if named.kind != "packages" or any(deb.suffix != ".deb" for deb in debs):
        return
    for deb, (layer, _) in zip(debs, subject.layers, strict=True):
        own = [code for code in audit.surveyed.code if not code.in_base and _has(layer, code.path)]
        codes = {member for code in own for bundle in code.bundles for member in bundle}
        if not codes:
            continue
        for name in re.findall(r"gfx[\w-]*\w", packages.control_of(deb).get(_FIELD, "")):
            target = audit.table.named(name) if name in audit.table.processors else None
            if not any(
                code.name in {name, SPIRV} or (target and code.is_for(target)) for code in codes
            ):
                detail = (
                    f"{deb.name} has {name} in {_FIELD}, but none of its files has code for it."
                )
                yield finding("declared-target-missing", detail, target=name)


def _has(layer: Path, path: str) -> bool:
    return any(map(Tree(layer).exists, (path, path.removeprefix("/usr"))))
