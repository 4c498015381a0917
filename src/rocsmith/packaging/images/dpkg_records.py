"""dpkg's records of the stack's packages in an image, so that apt can install more of them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from debian.deb822 import Deb822

from rocsmith.engine.cache import ResultCache
from rocsmith.formats.tree import Tree, below, lay
from rocsmith.packaging.bundle import Bundle
from rocsmith.packaging.deb.binary import control_fields, control_files
from rocsmith.packaging.images.oci import Layer
from rocsmith.packaging.packer import write_files
from rocsmith.subjects.installed import BaseRoot
from rocsmith.subjects.sandboxes import Sandboxes

_STATUS = "var/lib/dpkg/status"
_INFO = "var/lib/dpkg/info"


def with_dpkg_records(
    cache: ResultCache,
    sandboxes: Sandboxes,
    *,
    base: BaseRoot,
    root: Tree,
    packages: Sequence[Bundle],
    layers: Sequence[Layer],
) -> Layer:
    """Return the last layer, with records that say that `packages` are installed over `root`.

    dpkg lists all packages in one file, so that file cannot be in a layer that images for different
    targets share. `base` is the stack's base root, which gives the packages their Depends.
    """
    trees = {layer.name: layer.tree for layer in layers}  # A layer may be a trimmed package.
    records = [
        cache.result(
            "trees",
            _record,
            package=package,
            fields=control_fields(cache, sandboxes, base, package),
            files=trees.get(package.name, package.tree),
        )
        for package in packages
    ]
    tree = cache.result("trees", _join, layers[-1].tree, root.top, records)
    return replace(layers[-1], tree=tree)


def _record(folder: Path, package: Bundle, fields: Mapping[str, str], files: Path) -> None:
    """Write the database that dpkg would have with only this package."""
    installed = {"Package": package.name, "Status": "install ok installed", **fields}
    texts = control_files(package, installed, files)
    texts["list"] = "".join(f"/{path}\n" for path in (".", *below(files)))
    write_files(folder, {_STATUS: texts.pop("control")})
    write_files(folder / _INFO, {f"{package.name}.{kind}": text for kind, text in texts.items()})


def _join(folder: Path, layer: Path, root: Path, records: Sequence[Path]) -> None:
    """Write a copy of `layer`, with the databases of `root` and of `records` merged."""
    lay(layer, folder)
    stanzas = {}
    for database in (root, *records):
        for stanza in (database / _STATUS).read_text("utf-8").strip().split("\n\n"):
            fields = Deb822(stanza)
            stanzas[fields["Package"], fields["Architecture"]] = f"{stanza}\n\n"
    for record in records:
        lay(record / _INFO, folder, f"/{_INFO}")
    write_files(folder, {_STATUS: "".join(stanzas[name] for name in sorted(stanzas))})
