"""A source package as a source rpm."""

import posixpath

from rocsmith.packaging.packer import Packer
from rocsmith.packaging.rpm import spec
from rocsmith.packaging.source import SourcePackage

_STEPS = """\
%prep
%setup -q -c -T
{prepare}

%build
mkdir .kit
cp {kit} .kit
LIBDIR=%{{_lib}} JOBS=%{{_smp_build_ncpus}} sh .kit/build.sh .staged

%install
take() {{ # FOLDER LIST
    cp -a "$1" %{{buildroot}}
    (cd "$1" && find usr -printf '/%p\\n') | grep -vxE '{system}' |
        while read -r path; do
            [ -d "$1$path" ] && [ ! -L "$1$path" ] && printf '%%%%dir '
            printf '"%%s"\\n' "$path"
        done >"$2"
}}
{install}
"""


def write_srpm(job: Packer, source: SourcePackage) -> None:
    files = [*source.tarball_names, *source.kit, "copyright"]
    head = [
        *spec.source_tags(source.metadata),
        *spec.summary_tags(source.main.summary, source.license),
        ("ExclusiveArch", "x86_64"),
        *((f"Source{index}", name) for index, name in enumerate(files)),
        *((f"Patch{index}", name) for index, name in enumerate(source.patches)),
        *(("BuildRequires", name) for name in source.needs["rpm"]),
    ]
    subpackages, file_lists = [], []
    for package in source.packages.values():
        tags = spec.requires(package)
        tags += [("Conflicts", spec.rpm_name(name)) for name in source.conflicts]
        subpackage = "" if package.name == source.name else spec.rpm_name(package.name)
        if subpackage:
            tags.insert(0, ("Summary", package.summary))
            subpackages.append(spec.preamble(tags, package.description, subpackage=subpackage))
        else:
            head += tags
        heading = spec.section("files", subpackage)
        file_lists.append(f"{heading} -f {package.name}.list\n%license .kit/copyright\n")
    sections = [
        spec.UNTOUCHED,
        spec.preamble(head, source.main.description),
        *subpackages,
        _steps(source, file_count=len(files)),
        *file_lists,
        spec.changelog(source.metadata),
    ]
    spec.build_srpm(job, source.name, "\n".join(sections))


def _steps(source: SourcePackage, *, file_count: int) -> str:
    macros = [f"%{{SOURCE{index}}}" for index in range(file_count)]
    tarballs, kit = macros[: len(source.tarballs)], macros[len(source.tarballs) :]
    prepare = source.unpack_commands(tarballs)
    if source.patches:
        prepare.append("%autopatch -p1")
    install = (
        f"take {posixpath.join('.staged', folder, '.')} {package.name}.list"
        for folder, package in source.packages.items()
    )
    return _STEPS.format(
        prepare="\n".join(prepare),
        kit=" ".join(kit),
        system="|".join(spec.SYSTEM_FOLDERS),
        install="\n".join(install),
    )
