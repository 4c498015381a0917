"""A bundle as an .rpm."""

import re
from collections.abc import Iterator
from pathlib import Path

from rocsmith import progress
from rocsmith.engine.cache import ResultCache
from rocsmith.formats.tree import is_folder
from rocsmith.packaging import packer
from rocsmith.packaging.bundle import Bundle
from rocsmith.packaging.depends import Linkage, exported_sonames
from rocsmith.packaging.rpm import spec
from rocsmith.subjects.installed import BaseRoot
from rocsmith.subjects.sandboxes import Sandboxes

# With no scripts to run, installing needs no chroot.
_INSTALL = (
    "rpm",
    "-i",
    "--nodeps",
    "--dbpath=/job/db",
    "--badreloc",
    "--relocate=/=/job/installed",
)


def write_rpm(
    folder: Path, cache: ResultCache, sandboxes: Sandboxes, base: BaseRoot, bundle: Bundle
) -> None:
    package = spec.rpm_name(bundle.name)
    name = f"{package}-{bundle.metadata.full_version}.x86_64.rpm"
    with (
        progress.step(f"Pack {name}"),
        packer.job(cache, sandboxes, epoch=base.epoch, out=folder) as job,
    ):
        tree, notice = job.folder / "tree", f"/usr/share/licenses/{package}/copyright"
        texts = {notice: bundle.notice, **bundle.texts.get("rpm", {})}
        bundle.copy(tree, adding=texts, epoch=base.epoch, library_mode=0o755)
        packer.write_files(job.folder, {"package.spec": _spec(bundle, tree)})
        job.run(f"Packing {name}", *spec.RPMBUILD, "-bb", "package.spec")
        job.check_install(name, [*_INSTALL, f"/out/{name}"])


def _spec(bundle: Bundle, tree: Path) -> str:
    """Return a spec that packs `tree`, as a subpackage unless it has its source package's name."""
    name = spec.rpm_name(bundle.name)
    subpackage = "" if name == bundle.metadata.source else name
    summary = spec.summary_tags(bundle.summary, bundle.license)
    head = spec.source_tags(bundle.metadata) + summary
    if subpackage:
        own = summary + _dependencies(bundle)
        preambles = [
            spec.preamble(head, bundle.description),
            spec.preamble(own, bundle.description, subpackage=subpackage),
        ]
    else:
        preambles = [spec.preamble(head + _dependencies(bundle), bundle.description)]
    files = "".join(f"{line}\n" for line in _owned(tree, tree))
    sections = [
        spec.UNTOUCHED,
        *preambles,
        "%install\ncp -al /job/tree/. %{buildroot}\n",
        f"{spec.section('files', subpackage)}\n%defattr(-,root,root,-)\n{files}",
        spec.changelog(bundle.metadata),
    ]
    return "\n".join(sections)


def _dependencies(bundle: Bundle) -> spec.Tags:
    """Return Requires and Provides, with libraries spelt as rpm's own generator does.

    That generator is turned off, as it would require and provide the vendored libraries.
    """
    libraries = (f"{need.soname}({need.version})(64bit)" for need in Linkage.of(bundle).system)
    bundled = {
        f"bundled({component.source or component.name}) = "
        + spec.rpm_version(component.source_version or component.version)
        for component in bundle.vendored
    }
    exported = (f"{soname}()(64bit)" for soname in exported_sonames(bundle))
    return [
        ("AutoReqProv", "no"),
        *spec.requires(bundle),
        *(("Requires", library) for library in sorted(libraries)),
        *(("Provides", name) for name in (*bundle.provides, *sorted(bundled), *exported)),
    ]


def _owned(top: Path, folder: Path) -> Iterator[str]:
    """Yield the %files list. It names whole folders, so that removal leaves none behind."""
    for entry in sorted(folder.iterdir()):
        path = f"/{entry.relative_to(top)}"
        if is_folder(entry) and path in spec.SYSTEM_FOLDERS:
            yield from _owned(top, entry)
        else:
            escaped = spec.text(re.sub(r'(["\\])', r"\\\1", path))
            yield f'%license "{escaped}"' if folder.name == "licenses" else f'"{escaped}"'
