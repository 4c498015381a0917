"""A source package as a .dsc, made by the locked dpkg-source."""

import posixpath
import shutil
from dataclasses import replace

from rocsmith.formats.tree import remove, share
from rocsmith.packaging.bundle import BinaryPackage, settle
from rocsmith.packaging.deb import control
from rocsmith.packaging.packer import Packer, write_files
from rocsmith.packaging.source import SourcePackage

_RULES = """\
#!/usr/bin/make -f
{variables}
%:
\tdh $@

override_dh_auto_build:
\tsh debian/rocsmith/build.sh debian/staged

override_dh_auto_install:
{copies}
# Code objects need their symbol tables.
override_dh_strip:
\tdh_strip -X.hsaco -X.co

{overrides}override_dh_auto_clean override_dh_auto_configure override_dh_auto_test override_dh_dwz:
"""
_NAME_THE_TARGETS = """\
override_dh_gencontrol:
\tdh_gencontrol -- -Vrocm:GPU-Architecture="$(GFX_TARGETS)"

"""
_FIND_BUILT_DEPENDENCIES = """\
override_dh_shlibdeps:
\tdh_shlibdeps -l$(CURDIR)/rocsmith-work/required/usr/lib/$(DEB_HOST_MULTIARCH) \\
\t\t-- --ignore-missing-info

"""
_KEEP_LIBRARIES_PRIVATE = "override_dh_makeshlibs:\n\n"


def write_dsc(job: Packer, source: SourcePackage) -> None:
    top = job.folder / f"{source.name}-{source.metadata.version}"
    for tarball, name in zip(source.tarballs, source.tarball_names, strict=True):
        share(job.out / name, job.folder / name)
        remove(top / tarball.component)
        shutil.copytree(tarball.unpacked, top / tarball.component, symlinks=True)
    debian = top / "debian"
    remove(debian)
    write_files(debian, _debian_files(source))
    (debian / "rules").chmod(0o755)
    settle(debian, job.epoch)
    job.run("dpkg-source", "dpkg-source", "--build", top.name)
    for ending in ("dsc", "debian.tar.xz"):
        shutil.move(job.folder / f"{source.name}_{source.metadata.full_version}.{ending}", job.out)


def _debian_files(source: SourcePackage) -> dict[str, str | bytes]:
    files: dict[str, str | bytes] = {
        "control": _control(source),
        "changelog": control.changelog_of(source.name, source.metadata),
        "copyright": source.copyright,
        "rules": _rules(source),
        "clean": "debian/staged/\nrocsmith-work/\n",
        "source/format": "3.0 (quilt)\n",
    }
    files |= {f"rocsmith/{name}": content for name, content in source.kit.items()}
    if source.patches:
        files |= {f"patches/{name}": content for name, content in source.patches.items()}
        files["patches/series"] = "".join(f"{name}\n" for name in source.patches)
    if source.watch:
        files["watch"] = f"version=4\n{source.watch}\n"
    if overrides := control.lintian_overrides(source.metadata):
        files["source/lintian-overrides"] = overrides
    return files


def _control(source: SourcePackage) -> str:
    head = {
        "Source": source.name,
        "Section": source.main.section,
        "Priority": "optional",
        "Maintainer": source.metadata.maintainer,
        "Build-Depends": ", ".join(["debhelper-compat (= 13)", *source.needs["deb"]]),
        "Standards-Version": "4.7.2",
        # This is the default in Debian's archive, but not for an older dpkg.
        "Rules-Requires-Root": None if source.metadata.for_archive else "no",
        "Homepage": source.metadata.homepage,
    }
    stanzas = [head, *(_stanza(source, package) for package in source.packages.values())]
    return "\n".join(map(control.paragraph, stanzas))


def _stanza(source: SourcePackage, package: BinaryPackage) -> dict[str, str | None]:
    relations = (
        replace(relation, version="${binary:Version}") if relation.operator == "=" else relation
        for relation in package.relations
    )
    depends = [
        "${misc:Depends}",
        "${shlibs:Depends}",
        *map(control.dependency, relations),
        *package.depends.get("deb", ()),
    ]
    return {
        "Package": package.name,
        "Section": None if package.section == source.main.section else package.section,
        "Architecture": "amd64",
        "XB-X-ROCm-GPU-Architecture": "${rocm:GPU-Architecture}" if package.targets else None,
        "Depends": ", ".join(depends),
        "Conflicts": ", ".join(source.conflicts),
        "Description": control.description(_text(package.summary), _text(package.description)),
    }


def _text(users: str) -> str:
    """Escape text for debian/control, where ${...} is a variable and ${} is the dollar itself."""
    return users.replace("$", "${}")


def _rules(source: SourcePackage) -> str:
    variables, overrides, copies = "", "", ""
    if source.main.targets:
        variables += f"export GFX_TARGETS ?= {' '.join(source.main.targets)}\n"
        overrides += _NAME_THE_TARGETS
    if source.builds_dependencies:
        overrides += _FIND_BUILT_DEPENDENCIES
    if not source.main.exports_libraries:
        overrides += _KEEP_LIBRARIES_PRIVATE
    for folder, package in source.packages.items():
        copies += f"\tcp -a {posixpath.join('debian/staged', folder, '.')} debian/{package.name}\n"
    return _RULES.format(variables=variables, copies=copies, overrides=overrides)
