"""A CycloneDX bill of materials.

A Debian package's licence is the main one in its copyright file, or else its recipe's expression.
Its purl has `distro` and `upstream`, which scanners need.
"""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, Literal

from rocsmith.hashing import digest
from rocsmith.lock.components import Component, release_of
from rocsmith.spec.recipe import Recipe, Repair
from rocsmith.spec.stack import Release

_SYSTEM, _TRIVY = "operating-system", "aquasecurity:trivy"


@dataclass(frozen=True)
class Item:
    type: Literal["library", "container", "application"]
    name: str
    version: str
    component: Component | None = None
    """The item's entry in the lock."""
    licence: str = ""
    """The licence that the item's own files name. If empty, the recipe's licence applies."""
    recipe: Recipe | None = None
    files: tuple[str, ...] = ()
    """The installed paths of the item's ELF files."""
    parts: tuple["Item", ...] = ()

    @classmethod
    def of(
        cls,
        component: Component,
        *,
        licence: str,
        files: Sequence[str],
        recipe: Recipe | None = None,
    ) -> "Item":
        return cls(
            type="library",
            name=component.name,
            version=component.version,
            component=component,
            licence=licence,
            recipe=recipe,
            files=tuple(files),
        )

    @property
    def reference(self) -> str:
        """The item's bom-ref. It names the owner, as a recipe and an image can share a package."""
        if self.component is None:
            return f"{'recipe' if self.recipe else self.type}:{self.name}@{self.version}"
        return f"{self.recipe.name if self.recipe else 'image'}:{self.component.purl}"


def document(name: str, release: Release, items: Sequence[Item], suite: str) -> dict[str, Any]:
    """Return the bill. It names one operating system, `suite`, as scanners read no more."""
    every = {part.reference: part for item in items for part in (item, *item.parts)}
    recipes = {item.name: item.reference for item in items if item.recipe}
    debs = (item for item in every.values() if _is_of_the_system(item.component))
    depends = {
        "release": [*(item.reference for item in items), _SYSTEM],
        _SYSTEM: [item.reference for item in debs],
    }
    for reference, item in every.items():
        depends[reference] = [part.reference for part in item.parts]
        if item.recipe and not item.component:
            depends[reference] += (recipes[name] for name in item.recipe.requires)
    body = {
        "metadata": {
            "tools": {
                "components": [
                    {"type": "application", "name": "rocsmith", "version": version("rocsmith")}
                ]
            },
            "component": {
                "bom-ref": "release",
                "type": "platform",
                "name": name,
                "version": f"{release.version}-{release.revision}",
                "description": release.summary,
            },
        },
        "components": [*map(_component, every.values()), _system(suite)],
        "dependencies": [{"ref": ref, "dependsOn": sorted(set(on))} for ref, on in depends.items()],
    }
    serial = uuid.uuid5(uuid.NAMESPACE_OID, digest(body)).urn
    return {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "serialNumber": serial,
        "version": 1,
    } | body


def _is_of_the_system(component: Component | None) -> bool:
    """Whether scanners should look a component up in Debian's advisories."""
    return component is not None and component.kind == "deb" and component.is_debians


def _system(suite: str) -> dict[str, Any]:
    release = release_of(suite)
    properties = {"syft:distro:id": "debian", "syft:distro:versionID": release}
    properties |= {f"{_TRIVY}:Type": "debian", f"{_TRIVY}:Class": "os-pkgs"}
    listed = [{"name": name, "value": value} for name, value in properties.items()]
    return {
        "bom-ref": _SYSTEM,
        "type": "operating-system",
        "name": "debian",
        "version": release,
        "properties": listed,
    }


def _component(item: Item) -> dict[str, Any]:
    entry: dict[str, Any] = {"bom-ref": item.reference, "type": item.type}
    entry |= {"name": item.name, "version": item.version}
    properties = []
    if item.component and item.component.vendored:
        # The recipe's licence is not that of a dependency.
        if item.licence:
            entry["licenses"] = [{"expression": item.licence}]
    elif item.licence:
        entry["licenses"] = [{"license": {"name": item.licence}}]
    elif item.recipe:
        entry["licenses"] = [{"expression": item.recipe.license}]
    if component := item.component:
        entry |= {
            "purl": component.purl,
            "hashes": [{"alg": "SHA-256", "content": component.sha256}],
        }
        properties.append(("origin", component.origin))
    if item.recipe:
        properties += (("repair", _repair(repair)) for repair in item.recipe.repairs)
        properties += (("patch", patch.file) for patch in item.recipe.source.patches)
    if properties:
        entry["properties"] = [
            {"name": f"rocsmith:{key}", "value": value} for key, value in properties
        ]
    if component and _is_of_the_system(component):
        source = {"SrcName": component.source, "SrcVersion": component.source_version}
        entry["properties"] += (
            {"name": f"{_TRIVY}:{key}", "value": value} for key, value in source.items()
        )
    if item.files:
        entry["evidence"] = {"occurrences": [{"location": path} for path in item.files]}
    return entry


def _repair(repair: Repair) -> str:
    scope = f" on {' '.join(repair.targets)}" if repair.targets else ""
    return f"{repair.cures}{scope}: {repair.why}"
