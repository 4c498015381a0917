"""A bundle as a .deb, made by the locked dpkg-deb."""

import hashlib
import math
import re
from collections.abc import Mapping
from pathlib import Path

from rocsmith import progress
from rocsmith.engine.cache import ResultCache
from rocsmith.formats.tree import Tree, is_regular, remove, walk
from rocsmith.packaging.bundle import Bundle
from rocsmith.packaging.deb import control
from rocsmith.packaging.deb.shlibdeps import system_depends
from rocsmith.packaging.depends import exported_sonames
from rocsmith.packaging.packer import write_files
from rocsmith.spec.fields import LIBRARIES
from rocsmith.subjects.installed import BaseRoot
from rocsmith.subjects.sandboxes import Sandboxes

# Both give the same bytes with any number of threads. xz packs only 2 to 3 MB a second, but
# Debian's archive does not accept zstd.
_ZSTD = ("-Zzstd", "-z6")
_XZ = ("-Zxz",)


def write_deb(
    folder: Path, cache: ResultCache, sandboxes: Sandboxes, base: BaseRoot, bundle: Bundle
) -> None:
    metadata, documents = bundle.metadata, f"usr/share/doc/{bundle.name}"
    name = f"{bundle.name}_{metadata.full_version}_amd64.deb"
    texts = {
        f"/{documents}/copyright": bundle.notice,
        f"/{documents}/changelog.Debian": control.changelog_of(bundle.name, metadata),
    }
    if overrides := control.lintian_overrides(metadata):
        texts[f"/usr/share/lintian/overrides/{bundle.name}"] = overrides

    with progress.step(f"Pack {name}"), cache.scratch() as scratch:
        fields = control_fields(cache, sandboxes, base, bundle)
        tree = scratch / "tree"
        bundle.copy(tree, adding=texts, epoch=base.epoch, library_mode=0o644)
        sandbox = sandboxes.tools(base.tools).bind(tree, "/tree", writable=True)
        gzip = ["gzip", "-9n", f"/tree/{documents}/changelog.Debian"]
        sandbox.run(gzip).check("Compressing the changelog")
        if bundle.symbols_of:
            remove(tree / documents)
            (tree / documents).symlink_to(bundle.symbols_of)
        write_files(tree / "DEBIAN", control_files(bundle, fields, tree))

        compression = _XZ if metadata.for_archive else _ZSTD
        command = ["dpkg-deb", "--root-owner-group", *compression, "--build", "/tree"]
        variables = {"SOURCE_DATE_EPOCH": str(base.epoch), "TMPDIR": "/out"}
        sandbox = sandbox.bind(folder, "/out", writable=True).setting(variables)
        sandbox.run([*command, f"/out/{name}"]).check(f"Packing {name}")


def control_fields(
    cache: ResultCache, sandboxes: Sandboxes, base: BaseRoot, bundle: Bundle
) -> dict[str, str]:
    """Return a package's control fields. Raises UnresolvedError if `base` lacks a library."""
    metadata = bundle.metadata
    linked = system_depends(cache, sandboxes, base, bundle)
    versioned = {dependency.split()[0] for dependency in linked if "|" not in dependency}
    depends = [
        *map(control.dependency, bundle.relations),
        *(name for name in bundle.depends.get("deb", ()) if name not in versioned),
        *linked,
    ]
    # A package for the archive has a .dsc, which holds the sources of all that it vendors.
    fields = {
        "Package": bundle.name,
        "Source": metadata.source if metadata.for_archive else "",
        "Version": metadata.full_version,
        "Architecture": "amd64",
        "Maintainer": metadata.maintainer,
        "Depends": ", ".join(depends),
        "Provides": ", ".join(bundle.provides),
        "Built-Using": "" if metadata.for_archive else _built_using(bundle),
        "Section": bundle.section,
        "Priority": "optional",
        "Homepage": metadata.homepage or "",
        "Description": control.description(bundle.summary, bundle.description),
        "X-ROCm-GPU-Architecture": " ".join(bundle.targets),
    }
    if bundle.symbols_of and (build_ids := _build_ids(bundle.tree)):
        fields |= {"Auto-Built-Package": "debug-symbols", "Build-Ids": build_ids, "Homepage": ""}
    return fields


def control_files(bundle: Bundle, fields: Mapping[str, str], tree: Path) -> dict[str, str]:
    """Return the control files, by name, of a bundle whose files are those in `tree`."""
    files = list(filter(is_regular, walk(tree)))
    kib = sum(math.ceil(path.stat().st_size / 1024) for path in files)
    texts = {
        "control": control.paragraph({**fields, "Installed-Size": str(kib)}),
        "md5sums": "".join(f"{_md5(path)}  {path.relative_to(tree)}\n" for path in files),
    }
    if shlibs := _shlibs(bundle):
        texts["shlibs"] = shlibs
    if Tree(tree).glob(f"/usr/{LIBRARIES}/*.so.*"):
        texts["triggers"] = "activate-noawait ldconfig\n"
    return texts


def _built_using(bundle: Bundle) -> str:
    from_debian = (component for component in bundle.vendored if component.is_debians)
    return ", ".join(sorted({f"{part.source} (= {part.source_version})" for part in from_debian}))


def _build_ids(tree: Path) -> str:
    files = sorted(tree.glob("usr/lib/debug/.build-id/*/*.debug"))
    return " ".join(file.parent.name + file.stem for file in files)


def _shlibs(bundle: Bundle) -> str:
    """Return the shlibs file, which tells packages that link these libraries what to depend on."""
    dependency = f"{bundle.name} (>= {bundle.metadata.version})"
    matches = (re.fullmatch(r"(.+)\.so\.(.+)", soname) for soname in exported_sonames(bundle))
    return "".join(f"{match[1]} {match[2]} {dependency}\n" for match in matches if match)


def _md5(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
