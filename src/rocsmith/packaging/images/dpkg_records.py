"""dpkg's records of the stack's packages in an image, so that apt can install more of them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from debian.deb822 import Deb822

from rocsmith.engine.cache import ResultCache
from rocsmith.formats.tree import Tree, below, lay, make_folders
from rocsmith.lock.stack import LockedStack
from rocsmith.packaging import deb
from rocsmith.packaging.bundle import Bundle, PackageMetadata
from rocsmith.subjects.installed import BaseRoot, base_tree
from rocsmith.subjects.sandboxes import Sandboxes

_STATUS = "var/lib/dpkg/status"
_INFO = "var/lib/dpkg/info"


def with_dpkg_records(
    cache: ResultCache,
    sandboxes: Sandboxes,
    stack: LockedStack,
    root: Tree,
    packages: Sequence[Bundle],
    layers: Sequence[Bundle],
) -> Bundle:
    """Return the last layer, with records that say that `packages` are installed over `root`.

    One file lists every package, the targets' too, so it cannot be in a layer that images for
    different targets share. A package's layer may be a trimmed copy of it.
    """
    release = PackageMetadata.of(stack.spec.release)
    base = base_tree(cache, sandboxes, BaseRoot.of(stack.lock))
    trees = {layer.name: layer.tree for layer in layers}
    records = [
        cache.result(
            "trees",
            _record,
            package.shape.metadata if package.shape else release,
            base.top,
            package,
            trees.get(package.name, package.tree),
        )
        for package in packages
    ]
    tree = cache.result("trees", _join, layers[-1].tree, root.top, records)
    return replace(layers[-1], tree=tree)


def _record(
    folder: Path, release: PackageMetadata, base: Path, package: Bundle, files: Path
) -> None:
    """Write the database that dpkg would have with only this package."""
    fields = {"Package": package.name, "Status": "install ok installed"}
    fields |= deb.control_fields(release, package, Tree(base))
    texts = deb.control_files(release, package, fields, files)
    texts["list"] = "".join(f"/{path}\n" for path in (".", *below(files)))
    _write(folder / _STATUS, texts.pop("control"))
    for kind, text in texts.items():
        _write(folder / _INFO / f"{package.name}.{kind}", text)


def _join(folder: Path, layer: Path, root: Path, records: Sequence[Path]) -> None:
    lay(layer, folder)
    stanzas = {}
    for database in (root, *records):
        for stanza in (database / _STATUS).read_text("utf-8").strip().split("\n\n"):
            fields = Deb822(stanza)
            stanzas[fields["Package"], fields["Architecture"]] = f"{stanza}\n\n"
    for record in records:
        lay(record / _INFO, folder, f"/{_INFO}")
    _write(folder / _STATUS, "".join(stanzas[name] for name in sorted(stanzas)))


def _write(file: Path, text: str) -> None:
    make_folders(file.parent)
    file.unlink(missing_ok=True)
    file.write_text(text, encoding="utf-8")
    file.chmod(0o644)
