"""Source packages as a distribution keeps them: upstream's tarballs, patches and a changelog."""

import shlex
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocsmith import progress
from rocsmith.compression import suffix_of
from rocsmith.engine.cache import ResultCache
from rocsmith.engine.keys import HashedPath
from rocsmith.formats.tars import write_tar
from rocsmith.formats.tree import remove, share
from rocsmith.hashing import sha256
from rocsmith.packaging import arch, deb, packer, rpm
from rocsmith.packaging.bundle import Bundle, DistributionShape, PackageMetadata, settle
from rocsmith.packaging.distributions import DISTRIBUTIONS, arch_revision, arch_version, rpm_name
from rocsmith.packaging.source import pack_pkgbuild, pack_srpm, write_files
from rocsmith.subjects.installed import BaseRoot
from rocsmith.subjects.sandboxes import Sandboxes

_RULES = """\
#!/usr/bin/make -f
export GFX_TARGETS ?= {targets}

%:
\tdh $@

override_dh_auto_build:
\tsh debian/rocsmith/build.sh debian/staged

override_dh_auto_install:
{copies}

# Code objects need their symbol tables.
override_dh_strip:
\tdh_strip -X.hsaco -X.co

override_dh_gencontrol:
\tdh_gencontrol -- -Vrocm:GPU-Architecture="$(GFX_TARGETS)"

override_dh_auto_clean override_dh_auto_configure override_dh_auto_test override_dh_dwz:
"""
_SPEC_STEPS = """\
%prep
%setup -q -c -T
{unpack}
%autopatch -p1

%build
mkdir .kit
cp {kit} .kit
LIBDIR=%{{_lib}} JOBS=%{{_smp_build_ncpus}} sh .kit/build.sh .staged

%install
for part in {parts}; do
    cp -a .staged/$part/. %{{buildroot}}
    (cd .staged/$part && find usr -printf '/%p\\n') | grep -vxE '{system}' |
        while read -r path; do
            [ -d ".staged/$part$path" ] && [ ! -L ".staged/$part$path" ] && printf '%%%%dir '
            printf '"%%s"\\n' "$path"
        done >$part.list
done
"""
_PKGBUILD_STEPS = """\
prepare() {{
  mkdir tree
  cd tree
{unpack}
}}

build() {{
  cd tree
  LIBDIR=lib sh "$srcdir/build.sh" "$srcdir/staged"
}}
"""


@dataclass(frozen=True)
class Tarball:
    component: str
    """The folder that it is unpacked as. Empty for the main one."""
    file: HashedPath
    unpacked: Path
    is_wrapped: bool
    """Whether the archive has one folder at its top."""


@dataclass(frozen=True)
class NativeSource:
    shape: DistributionShape
    license: str
    packages: Mapping[str, Bundle]
    """By the part whose files each has."""
    tarballs: Sequence[Tarball]
    patches: Mapping[str, bytes]
    """For `patch -p1` at the top of the tree."""
    kit: Mapping[str, bytes]
    """build.sh with the files that it reads."""
    needs: Mapping[str, Sequence[str]]
    watch: str


_Written = Mapping[str, tuple[str, bool]]
"""Each tarball's name, with its component and whether it has one folder at its top."""


def write_native_sources(
    folder: Path,
    cache: ResultCache,
    sandboxes: Sandboxes,
    base: BaseRoot,
    release: PackageMetadata,
    source: NativeSource,
) -> None:
    title = f"Pack the sources of {source.shape.source}"
    with progress.step(title), packer.job(cache, sandboxes, base.epoch, folder) as job:
        written = dict(_tarball(job, source, each, base.epoch, folder) for each in source.tarballs)
        loose = {**source.patches, **source.kit, "copyright": source.shape.copyright.encode()}
        write_files(sources := job.folder / "sources", loose)
        for name in written:
            shutil.copyfile(folder / name, sources / name)
            share(folder / name, job.folder / name)
        settle(sources, base.epoch)
        _dsc(job, release, source, base.epoch, folder)
        _srpm(job, release, source, written, base.epoch)
        _pkgbuild(job, release, source, written, base.epoch, folder)


def _tarball(
    job: packer.Packer, source: NativeSource, own: Tarball, epoch: int, out: Path
) -> tuple[str, tuple[str, bool]]:
    """dpkg takes no zip, zstd or plain tar, so only those are packed again."""
    start = f"{source.shape.source}_{source.shape.metadata.version}.orig"
    stem = f"{start}-{own.component}.tar" if own.component else f"{start}.tar"
    if (suffix := suffix_of(own.file.path)) in {".gz", ".xz", ".bz2"}:
        shutil.copyfile(own.file.path, out / (stem + suffix))
        return stem + suffix, (own.component, own.is_wrapped)
    write_tar(own.unpacked, out / stem, epoch, under=own.component or source.shape.source)
    job.run("Compressing the sources", "gzip", "-n", f"/out/{stem}")
    return f"{stem}.gz", (own.component, True)


def _unpacking(written: _Written, places: Sequence[str]) -> list[str]:
    return [
        f"mkdir -p ./{into} && tar -xf {place} -C ./{into} --strip-components={int(is_wrapped)}"
        for (into, is_wrapped), place in zip(written.values(), places, strict=True)
    ]


def _dsc(
    job: packer.Packer, release: PackageMetadata, source: NativeSource, epoch: int, out: Path
) -> None:
    shape, top = source.shape, job.folder / f"{source.shape.source}-{release.version}"
    for each in source.tarballs:
        remove(top / each.component)
        shutil.copytree(each.unpacked, top / each.component, symlinks=True)
    remove(debian := top / "debian")
    head = {
        "Source": shape.source,
        "Section": shape.section,
        "Priority": "optional",
        "Maintainer": release.maintainer,
        "Build-Depends": ", ".join(["debhelper-compat (= 13)", *source.needs["deb"]]),
        "Standards-Version": "4.7.2",
        "Homepage": release.homepage,
    }
    stanzas = [head, *(_stanza(each, release) for each in source.packages.values())]
    copies = (
        f"\tcp -a debian/staged/{part}/. debian/{e.name}" for part, e in source.packages.items()
    )
    files: dict[str, str | bytes] = {f"rocsmith/{name}": data for name, data in source.kit.items()}
    files |= {f"patches/{name}": data for name, data in source.patches.items()}
    files |= (
        {"patches/series": "".join(f"{each}\n" for each in source.patches)}
        if source.patches
        else {}
    )
    files |= {
        "control": "\n".join(map(deb.paragraph, stanzas)),
        "changelog": shape.changelog,
        "copyright": shape.copyright,
        "watch": f"version=4\n{source.watch}\n",
        "rules": _RULES.format(targets=" ".join(shape.targets), copies="\n".join(copies)),
        "clean": "debian/staged/\nrocsmith-work/\n",
        "source/format": "3.0 (quilt)\n",
    }
    write_files(debian, files)
    (debian / "rules").chmod(0o755)
    settle(debian, epoch)
    job.run("dpkg-source", "dpkg-source", "--build", top.name)
    for ending in ("dsc", "debian.tar.xz"):
        shutil.move(
            job.folder / f"{shape.source}_{release.version}-{release.revision}.{ending}", out
        )


def _stanza(bundle: Bundle, release: PackageMetadata) -> dict[str, str | None]:
    assert bundle.shape

    def spell(name: str, way: str, version: str) -> str:
        return f"{name} ({way} {'${binary:Version}' if way == '=' else version})"

    related = bundle.relations("deb", release, spell)
    # ${...} in a control file is a substitution, and ${} stands for the dollar itself.
    summary, text = (each.replace("$", "${}") for each in (bundle.summary, bundle.description))
    return {
        "Package": bundle.name,
        "Section": bundle.shape.section if bundle.shape.section != "libs" else None,
        "Architecture": "amd64",
        "XB-X-ROCm-GPU-Architecture": "${rocm:GPU-Architecture}" if bundle.shape.targets else None,
        "Depends": ", ".join(["${misc:Depends}", "${shlibs:Depends}", *related]),
        "Description": deb.description(summary, text),
    }


def _srpm(
    job: packer.Packer,
    release: PackageMetadata,
    source: NativeSource,
    written: _Written,
    epoch: int,
) -> None:
    name, main = source.shape.source, source.packages["common"]
    names = [*written, *source.kit, "copyright"]
    tags = [
        *rpm.source_tags(name, release),
        *(("Summary", main.summary), ("License", source.license), ("ExclusiveArch", "x86_64")),
        *((f"Source{index}", each) for index, each in enumerate(names)),
        *((f"Patch{index}", each) for index, each in enumerate(source.patches)),
        *(("BuildRequires", each) for each in source.needs["rpm"]),
    ]
    heads, lists = [], []
    for part, bundle in source.packages.items():
        related = bundle.relations("rpm", release, lambda n, way, v: f"{rpm_name(n)} {way} {v}")
        own: list[tuple[str, object]] = [("Requires", each) for each in related]
        if which := "" if bundle.name == name else f" -n {rpm_name(bundle.name)}":
            heads += [
                f"%package{which}",
                rpm.preamble([("Summary", bundle.summary), *own], bundle.description, which),
            ]
        else:
            tags += own
        lists.append(f"%files{which} -f {part}.list\n%license .kit/copyright\n")
    places = [f"%{{SOURCE{index}}}" for index in range(len(names))]
    steps = _SPEC_STEPS.format(
        unpack="\n".join(_unpacking(written, places[: len(written)])),
        kit=" ".join(places[len(written) :]),
        parts=" ".join(source.packages),
        system="|".join(DISTRIBUTIONS["system_folders"]),
    )
    parts = [rpm.UNTOUCHED, rpm.preamble(tags, main.description), *heads, steps, *lists]
    pack_srpm(job, name, "\n".join([*parts, rpm.changelog_of(source.shape.entries)]), epoch)


def _pkgbuild(
    job: packer.Packer,
    release: PackageMetadata,
    source: NativeSource,
    written: _Written,
    epoch: int,
    out: Path,
) -> None:
    name, folder = source.shape.source, job.folder / "sources"
    names = [*written, *source.patches, *source.kit, "copyright"]
    fields = {"pkgbase": name} | arch.header(
        name, release.version, release, source.packages["common"].summary, source.license
    )
    fields |= {
        "pkgname": [each.name for each in source.packages.values()],
        "makedepends": source.needs["arch"],
    }
    fields |= {"source": names, "noextract": list(written)}
    fields["sha256sums"] = [sha256(folder / each) for each in names]
    lines = [
        *_unpacking(written, [f"../{each}" for each in written]),
        *(f"patch -p1 -i ../{each}" for each in source.patches),
    ]
    functions = [_PKGBUILD_STEPS.format(unpack="\n".join(f"  {each}" for each in lines))]
    for part, bundle in source.packages.items():
        functions.append(
            f"package_{bundle.name}() {{\n  pkgdesc={shlex.quote(bundle.summary)}\n"
            f"  depends=({shlex.join(arch.relations(bundle, release))})\n"
            f'  cp -a staged/{part}/. "$pkgdir"\n'
            '  install -Dm644 copyright "$pkgdir/usr/share/licenses/$pkgname/copyright"\n}\n'
        )
    text = arch.pkgbuild(fields, "\n".join(functions))
    tar = out / f"{name}-{arch_version(release.version)}-{arch_revision(release.revision)}.src.tar"
    pack_pkgbuild(job, release, name, text, epoch, tar)
