"""Source packages: a .dsc, an SRPM and a PKGBUILD around one tarball of vendored sources."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocsmith import progress
from rocsmith.engine.cache import ResultCache
from rocsmith.formats.tars import write_tar
from rocsmith.formats.tree import make_folders, share
from rocsmith.hashing import sha256
from rocsmith.packaging import arch, deb, packer, rpm
from rocsmith.packaging.bundle import PackageMetadata, settle
from rocsmith.packaging.distributions import DISTRIBUTIONS, arch_version
from rocsmith.subjects.installed import BaseRoot
from rocsmith.subjects.sandboxes import Sandboxes

_RULES = """\
#!/usr/bin/make -f
%:
\tdh $@

override_dh_auto_build:
\tsh debian/rocsmith/build.sh debian/staged

override_dh_auto_install:
\tcp -a debian/staged/. debian/{name}

# Code objects need their symbol tables.
override_dh_strip:
\tdh_strip -X.hsaco -X.co

override_dh_dwz override_dh_makeshlibs override_dh_missing:
"""
# The libraries of required recipes are built here too, and come with the packages in Depends.
_RULE_FOR_REQUIRED = """
override_dh_shlibdeps:
\tdh_shlibdeps -l$(CURDIR)/rocsmith-work/required/usr/lib/$(DEB_HOST_MULTIARCH) \\
\t\t-- --ignore-missing-info
"""
_SPEC_STEPS = """\
%prep
%setup -q

%build
mkdir .kit
cp {kit} .kit
LIBDIR=%{{_lib}} JOBS=%{{_smp_build_ncpus}} sh .kit/build.sh staged

%install
cp -a staged/. %{{buildroot}}
(cd staged && find usr -printf '/%p\\n') | grep -vxE '{system}' |
    while read -r path; do
        [ -d "staged$path" ] && [ ! -L "staged$path" ] && printf '%%%%dir '
        printf '"%%s"\\n' "$path"
    done >files.list

%files -f files.list
%license .kit/copyright
"""
_PKGBUILD_STEPS = """\
build() {{
  cd {folder}
  LIBDIR=lib sh "$srcdir/build.sh" "$srcdir/staged"
}}

package() {{
  cp -a staged/. "$pkgdir"
  install -Dm644 copyright "$pkgdir/usr/share/licenses/$pkgname/copyright"
}}
"""


@dataclass(frozen=True)
class SourceBundle:
    name: str
    version: str
    summary: str
    description: str
    license: str
    tree: Path
    """The unpatched sources."""
    kit: Mapping[str, bytes]
    """build.sh with the files that it reads, and `copyright`."""
    needs: Mapping[str, Sequence[str]]
    """Build dependencies, by format."""
    depends: Sequence[str]
    conflicts: Sequence[str]

    @property
    def folder(self) -> str:
        return f"{self.name}-{self.version}"

    @property
    def tarball(self) -> str:
        return f"{self.name}_{self.version}.orig.tar.gz"


def write_sources(
    folder: Path,
    cache: ResultCache,
    sandboxes: Sandboxes,
    base: BaseRoot,
    release: PackageMetadata,
    source: SourceBundle,
) -> None:
    title = f"Pack the sources of {source.name}"
    with progress.step(title), packer.job(cache, sandboxes, base.epoch, folder) as job:
        tar = folder / source.tarball.removesuffix(".gz")
        write_tar(source.tree, tar, base.epoch, under=source.folder)
        job.run(title, "gzip", "-n", f"/out/{tar.name}")
        write_files(job.folder / "sources", source.kit)
        share(folder / source.tarball, job.folder / "sources" / source.tarball)
        settle(job.folder / "sources", base.epoch)
        _dsc(job, release, source, base.epoch, folder)
        _srpm(job, release, source, base.epoch)
        _pkgbuild(job, release, source, base.epoch, folder)


def write_files(folder: Path, files: Mapping[str, str | bytes]) -> None:
    for name, content in files.items():
        make_folders((folder / name).parent)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def _dsc(
    job: packer.Packer, release: PackageMetadata, source: SourceBundle, epoch: int, out: Path
) -> None:
    version = f"{source.version}-{release.revision}"
    package = {
        "Source": source.name,
        "Section": "science",
        "Priority": "optional",
        "Maintainer": release.maintainer,
        "Build-Depends": ", ".join(["debhelper-compat (= 13)", *source.needs["deb"]]),
        "Standards-Version": "4.7.2",
        "Rules-Requires-Root": "no",
        "Homepage": release.homepage,
    }
    # ${...} in a control file is a substitution, and ${} stands for the dollar itself.
    summary, text = (each.replace("$", "${}") for each in (source.summary, source.description))
    binary = {
        "Package": source.name,
        "Architecture": "amd64",
        "Depends": ", ".join(["${misc:Depends}", "${shlibs:Depends}", *source.depends]),
        "Conflicts": ", ".join(source.conflicts),
        "Description": deb.description(summary, text),
    }
    files: dict[str, str | bytes] = {
        f"rocsmith/{name}" if name != "copyright" else name: content
        for name, content in source.kit.items()
    }
    files |= {
        "control": f"{deb.paragraph(package)}\n{deb.paragraph(binary)}",
        "changelog": deb.changelog(source.name, version, release.maintainer, epoch),
        "rules": _RULES.format(name=source.name) + _RULE_FOR_REQUIRED * bool(source.depends),
        "clean": "debian/staged/\nrocsmith-work/\n",
        "source/format": "3.0 (quilt)\n",
    }
    if overrides := release.overrides.get("lintian"):
        files["source/lintian-overrides"] = deb.lintian_overrides(overrides)
    job.run("Unpacking the sources", "tar", "-xf", f"/out/{source.tarball}")
    write_files(debian := job.folder / source.folder / "debian", files)
    (debian / "rules").chmod(0o755)
    settle(debian, epoch)
    share(out / source.tarball, job.folder / source.tarball)
    job.run("dpkg-source", "dpkg-source", "--build", source.folder)
    for ending in ("dsc", "debian.tar.xz"):
        shutil.move(job.folder / f"{source.name}_{version}.{ending}", out)


def _srpm(job: packer.Packer, release: PackageMetadata, source: SourceBundle, epoch: int) -> None:
    tags = [
        *(("Name", source.name), ("Version", source.version), ("Release", release.revision)),
        *(("Summary", source.summary), ("License", source.license), ("URL", release.homepage)),
        *(("Packager", release.maintainer), ("Group", "Development/Libraries")),
        *((f"Source{i}", name) for i, name in enumerate([source.tarball, *source.kit])),
        ("ExclusiveArch", "x86_64"),
        *(("BuildRequires", each) for each in ("patch", *source.needs["rpm"])),
        *(("Requires", each) for each in source.depends),
        *(("Conflicts", each) for each in source.conflicts),
    ]
    parts = [
        rpm.UNTOUCHED,
        rpm.preamble(tags, source.description),
        _SPEC_STEPS.format(
            kit=" ".join(f"%{{SOURCE{i + 1}}}" for i in range(len(source.kit))),
            system="|".join(DISTRIBUTIONS["system_folders"]),
        ),
        rpm.changelog(f"{source.version}-{release.revision}", release.maintainer, epoch),
    ]
    pack_srpm(job, source.name, "\n".join(parts), epoch)


def pack_srpm(job: packer.Packer, name: str, spec: str, epoch: int) -> None:
    """Make an SRPM of a spec and the job's sources."""
    write_files(job.folder / "specs", {f"{name}.spec": spec})
    settle(job.folder / "specs", epoch)
    job.run("rpmbuild", *rpm.RPMBUILD, "-bs", f"specs/{name}.spec")


def _pkgbuild(
    job: packer.Packer, release: PackageMetadata, source: SourceBundle, epoch: int, out: Path
) -> None:
    folder, names = job.folder / "sources", [source.tarball, *source.kit]
    fields = arch.header(source.name, source.version, release, source.summary, source.license) | {
        "makedepends": source.needs["arch"],
        "depends": source.depends,
        "conflicts": source.conflicts,
        "source": names,
        "sha256sums": [sha256(folder / name) for name in names],
    }
    text = arch.pkgbuild(fields, _PKGBUILD_STEPS.format(folder=source.folder))
    tar = out / f"{source.name}-{arch_version(source.version)}-{release.revision}.src.tar"
    pack_pkgbuild(job, release, source.name, text, epoch, tar)


def pack_pkgbuild(
    job: packer.Packer, release: PackageMetadata, name: str, pkgbuild: str, epoch: int, tar: Path
) -> None:
    """Write what `makepkg --allsource` would, whose own tar holds the current time."""
    srcinfo = arch.makepkg(job, release, pkgbuild, "--printsrcinfo")
    write_files(folder := job.folder / "sources", {"PKGBUILD": pkgbuild, ".SRCINFO": srcinfo})
    write_tar(folder, tar, epoch, under=name)
    job.run("Compressing the PKGBUILD's sources", "gzip", "-1n", f"/out/{tar.name}")
