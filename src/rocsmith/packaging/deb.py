"""A bundle as a .deb, made by the locked dpkg-deb."""

import hashlib
import re
import textwrap
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from email.utils import format_datetime
from pathlib import Path

from debian.deb822 import Deb822

from rocsmith import progress
from rocsmith.engine.cache import ResultCache
from rocsmith.formats.tree import Tree, is_regular, make_folders, remove, walk
from rocsmith.lock.components import Component
from rocsmith.packaging.bundle import Bundle, PackageMetadata
from rocsmith.packaging.depends import debian_depends, needs_of, sonames
from rocsmith.packaging.distributions import DEBUG
from rocsmith.spec.fields import LIBRARIES
from rocsmith.subjects.installed import BaseRoot, base_tree
from rocsmith.subjects.sandboxes import Sandboxes

# xz packs 2 to 3 MB a second. Any count of threads gives zstd the same bytes.
_ZSTD = ("-Zzstd", "-z6")
# Debian's archive takes no zstd. dpkg-deb's xz gives the same bytes with any count of threads.
_XZ = ("-Zxz",)


def write_deb(
    folder: Path,
    cache: ResultCache,
    sandboxes: Sandboxes,
    base: BaseRoot,
    release: PackageMetadata,
    bundle: Bundle,
) -> None:
    version = f"{release.version}-{release.revision}"
    name = f"{bundle.name}_{version}_amd64.deb"
    log = f"/usr/share/doc/{bundle.name}/changelog.Debian"
    shape, is_debug = bundle.shape, bundle.name.endswith(DEBUG)
    texts = {
        f"/usr/share/doc/{bundle.name}/copyright": shape.copyright if shape else bundle.notice,
        log: shape.changelog
        if shape
        else changelog(bundle.name, version, release.maintainer, base.epoch),
    }
    if overrides := release.overrides.get("lintian"):
        texts[f"/usr/share/lintian/overrides/{bundle.name}"] = lintian_overrides(overrides)

    fields = control_fields(release, bundle, base_tree(cache, sandboxes, base))
    with progress.step(f"Pack {name}"), cache.scratch() as scratch:
        bundle.copy(tree := scratch / "tree", texts, base.epoch, library_mode=0o644)
        sandbox = sandboxes.tools(base.tools).bind(tree, "/tree", writable=True)
        sandbox.run(["gzip", "-9n", f"/tree{log}"]).check("Compressing the changelog")
        if is_debug and shape:
            remove(documents := tree / "usr/share/doc" / bundle.name)
            documents.symlink_to(bundle.name.removesuffix(DEBUG))
        _write_control(tree, control_files(release, bundle, fields, tree))
        command = ["dpkg-deb", "--root-owner-group", *(_XZ if shape else _ZSTD), "--build", "/tree"]
        sandbox.bind(folder, "/out", writable=True).setting(
            {"SOURCE_DATE_EPOCH": str(base.epoch), "TMPDIR": "/out"}
        ).run([*command, f"/out/{name}"]).check(f"Packing {name}")


def changelog(name: str, version: str, maintainer: str, epoch: int) -> str:
    date = format_datetime(datetime.fromtimestamp(epoch, UTC))
    entry = "  * Made by rocsmith from its recipes."
    return f"{name} ({version}) unstable; urgency=medium\n\n{entry}\n\n -- {maintainer}  {date}\n"


def lintian_overrides(overrides: Mapping[str, str]) -> str:
    return "".join(f"# {why}\n{tag}\n" for tag, why in overrides.items())


def description(summary: str, text: str) -> str:
    lines = textwrap.wrap(text, 78, initial_indent=" ", subsequent_indent=" ")
    return "\n".join([summary, *lines])


def paragraph(fields: Mapping[str, str | None]) -> str:
    return str(Deb822({key: value for key, value in fields.items() if value}))


def _built_using(components: Iterable[Component]) -> str:
    return ", ".join(sorted({f"{c.source} (= {c.source_version})" for c in components if c.source}))


def control_fields(release: PackageMetadata, bundle: Bundle, base: Tree) -> dict[str, str]:
    """Return a package's control fields. The packages of `base` give the system's libraries."""
    system = debian_depends(needs_of(bundle), base)
    related = bundle.relations("deb", release, lambda name, way, other: f"{name} ({way} {other})")
    fields = {
        "Package": bundle.name,
        "Source": "",
        "Version": f"{release.version}-{release.revision}",
        "Architecture": "amd64",
        "Maintainer": release.maintainer,
        "Depends": ", ".join([*related, *bundle.depends, *system]),
        "Provides": ", ".join(bundle.provides),
        "Built-Using": _built_using(bundle.components),
        "Section": "science",
        "Priority": "optional",
        "Homepage": release.homepage or "",
        "Description": description(bundle.summary, bundle.description),
    }
    if shape := bundle.shape:
        fields |= {"Source": shape.source, "Section": shape.section, "Built-Using": ""}
        fields |= {"X-ROCm-GPU-Architecture": " ".join(shape.targets)}
    if debug := sorted(bundle.tree.glob("usr/lib/debug/.build-id/*/*.debug") if shape else ()):
        ids = " ".join(each.parent.name + each.stem for each in debug)
        fields |= {"Auto-Built-Package": "debug-symbols", "Build-Ids": ids, "Homepage": ""}
    return fields


def _shlibs(bundle: Bundle, version: str) -> str:
    """This tells the packages that are built against a library what to depend on."""
    parts = filter(None, (re.fullmatch(r"(.+)\.so\.(.+)", each) for each in sonames(bundle)))
    return "".join(f"{each[1]} {each[2]} {bundle.name} (>= {version})\n" for each in parts)


def control_files(
    release: PackageMetadata, bundle: Bundle, fields: Mapping[str, str], tree: Path
) -> dict[str, str]:
    """Return the control files, by name, of a bundle whose files are those in `tree`."""
    files = [path for path in walk(tree) if is_regular(path)]
    kib = sum(-(-path.stat().st_size // 1024) for path in files)
    texts = {
        "control": paragraph({**fields, "Installed-Size": str(kib)}),
        "md5sums": "".join(f"{_md5(path)}  {path.relative_to(tree)}\n" for path in files),
    }
    if bundle.shape and (shlibs := _shlibs(bundle, release.version)):
        texts["shlibs"] = shlibs
    if Tree(tree).glob(f"/usr/{LIBRARIES}/*.so.*"):
        texts["triggers"] = "activate-noawait ldconfig\n"
    return texts


def _write_control(tree: Path, texts: Mapping[str, str]) -> None:
    make_folders(tree / "DEBIAN")
    for name, text in texts.items():
        (tree / "DEBIAN" / name).write_text(text, encoding="utf-8")
        (tree / "DEBIAN" / name).chmod(0o644)


def _md5(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
