"""The device code that a subject has: in binaries, kpack and static archives, and loose files."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from rocsmith.check.audit.rules import RULES
from rocsmith.check.audit.selection import Examined, python_package
from rocsmith.check.audit.siblings import Place, above_labels
from rocsmith.formats import code_objects, elf, kpack, static_archives
from rocsmith.formats.code_objects import SPIRV, Code
from rocsmith.formats.kpack import KpackReference
from rocsmith.formats.sections import DamagedFileError, ElfImage, mapping
from rocsmith.formats.tree import Tree
from rocsmith.libraries import registry
from rocsmith.libraries.tensile import TensileFiles
from rocsmith.results.coverage import Checked, Coverage
from rocsmith.spec.targets import Targets
from rocsmith.subjects.loader import Loaded
from rocsmith.subjects.scope import some
from rocsmith.subjects.subject import Subject

Bundles = Sequence[frozenset[Code]]


@dataclass(frozen=True)
class DeviceCode:
    """One binary, static archive or loose code object, or one folder of those code objects."""

    name: str
    path: str
    place: Place
    bundles: Bundles
    tensile: TensileFiles | None = None
    in_base: bool = False
    note: str = ""
    is_compressed: bool = False
    kernels: Sequence["DeviceCode"] = ()
    """A folder's code objects."""

    @property
    def coverage(self) -> Coverage:
        indexed = _in_order(self.tensile.indexed) if self.tensile else None
        whole, partial = _targets_in(self.bundles) if self.bundles else (indexed or (), ())
        return Coverage(self.name, whole, partial, tensile=indexed, path=self.path)

    @property
    def is_optional(self) -> bool:
        """Whether this is a library that supports only some targets by design."""
        return self.name.startswith(tuple(RULES["some_targets_only"]))


@dataclass
class Survey:
    code: list[DeviceCode] = field(default_factory=list)
    damaged: dict[str, str] = field(default_factory=dict)
    linked: list[set[str]] = field(default_factory=list)
    """The files that are loaded with each binary that is named for no target."""
    compiles_spirv: bool = True


def survey(subject: Subject, table: Targets, binaries: Examined) -> Survey:
    found, prefix = Survey(damaged=dict(subject.contents.damaged)), subject.laid_prefix or ""

    @contextmanager
    def reading(path: str) -> Iterator[None]:
        try:
            yield
        except DamagedFileError as error:
            found.damaged[path] = error.message

    found.linked = list(_linked(subject, binaries, prefix))
    hip = registry.hip_runtime(subject)
    runtime = (hip and elf.dynamic(subject.tree.host(hip)).soname) or ""
    for library in binaries.libraries:
        with reading(library.path):
            found.code += _of_binary(subject, library, runtime, found.damaged)
    for path in subject.contents.archives:
        with suppress(DamagedFileError) if "/lib/gcc/" in path else reading(path):
            archived = static_archives.bundles_in(mapping(subject.tree.host(path)))
            if bundles := code_objects.as_picked_by(runtime, archived):
                place = Place.of(path, prefix)
                found.code.append(DeviceCode(posixpath.basename(path), path, place, bundles))
    tensile = {
        subject.tree.resolve(f) for code in found.code if code.tensile for f in code.tensile.folders
    }
    groups: dict[str, list[DeviceCode]] = {}
    for path in (p for p in subject.contents.code_files if posixpath.dirname(p) not in tensile):
        with reading(path):
            codes = code_objects.in_file(subject.tree.host(path), table.by_elf_machine, runtime)
            if codes:
                kernel = DeviceCode(path, path, Place.of(path, prefix), [codes])
                groups.setdefault(_group_of(path, prefix), []).append(kernel)
    found.code += (_of_folder(top, kernels) for top, kernels in groups.items())
    if any(code.name == SPIRV for file in found.code for bundle in file.bundles for code in bundle):
        found.compiles_spirv = _compiles_spirv(subject, hip)
    return found


def _linked(subject: Subject, binaries: Examined, prefix: str) -> Iterator[set[str]]:
    for closure in binaries.closures:
        paths = [subject.tree.resolve(binary.path) for binary in closure.values() if binary]
        if not Place.of(paths[0], prefix).label:
            yield set(paths)


def _of_folder(top: str, kernels: Sequence[DeviceCode]) -> DeviceCode:
    codes = frozenset(code for kernel in kernels for code in kernel.bundles[0])
    return DeviceCode(top or "/", top, Place(top, None), [codes], kernels=kernels)


def _group_of(path: str, prefix: str) -> str:
    """Return the folder whose code objects count as one library, from which a program picks.

    The packages of one wheel, such as NAME and NAME_meta, are one group.
    """
    if package := python_package(path):
        return re.sub(r"(?<=[^/_])[_.][^/]*$", "", package)
    return above_labels(posixpath.dirname(path), prefix)


def _of_binary(
    subject: Subject, library: Loaded, runtime: str, damaged: dict[str, str]
) -> Iterator[DeviceCode]:
    real = subject.tree.resolve(library.path)
    image, note = ElfImage(mapping(subject.tree.host(real))), ""
    bundles, tensile = code_objects.in_image(image), registry.tensile_files(subject, library)
    if needed := next((n for n in library.dynamic.needed if n.startswith("libamdhip64")), None):
        bundles = code_objects.as_picked_by(runtime if needed.endswith(".so") else needed, bundles)
    if kpack.SECTION in image.sections:
        bundles, note = _of_kpack(subject.tree, real, kpack.reference_in(image), damaged)
    if bundles or tensile:
        yield DeviceCode(
            name=library.name,
            path=real,
            place=Place.of(real, subject.laid_prefix or ""),
            bundles=bundles,
            tensile=tensile,
            in_base=not subject.is_own(real),
            note=note,
            is_compressed=code_objects.is_compressed(image),
        )


def _of_kpack(
    tree: Tree, path: str, reference: KpackReference, damaged: dict[str, str]
) -> tuple[list[frozenset[Code]], str]:
    patterns = [posixpath.join(posixpath.dirname(path), pattern) for pattern in reference.patterns]
    tables = []
    for archive in (found for pattern in patterns for found in tree.glob(pattern)):
        try:
            tables.append(kpack.table_of(tree.host(archive)))
        except DamagedFileError as error:
            damaged[archive] = error.message
    bundles = []
    for index in range(reference.bundles):
        keys = (f"{reference.entry}#{index}", reference.entry)
        names = (name for table in tables for key in keys for name in table.get(key, ()))
        bundles.append(frozenset(filter(None, map(code_objects.code_named, names))))
    # A bundle with no kernel has no entry for any target.
    return list(filter(None, bundles)) or bundles[:1], f" Its code belongs in {some(patterns)}."


def _compiles_spirv(subject: Subject, runtime: str | None) -> bool:
    """Whether the runtime can compile SPIR-V. With no runtime, a current one is assumed."""
    compiler = subject.library("libamd_comgr")

    def has(path: str, text: str) -> bool:
        return bool(re.search(text.encode(), elf.mapped(subject.tree.host(path), ".rodata")))

    if not runtime:
        return True
    return bool(compiler and has(runtime, SPIRV) and not has(compiler, RULES["no_spirv"]))


def coverage_of(tree: Tree, path: str, checked: Checked) -> Coverage:
    """Describe a file that a program used. It may be gone, if the program wrote it itself."""
    bundles: Bundles = ()
    with suppress(OSError, DamagedFileError):
        bundles = code_objects.in_library(tree.host(path))
    whole, partial = _targets_in(bundles)
    name = posixpath.basename(path)
    return Coverage(name, whole, partial, tensile=None, path=path, checked=checked)


def _targets_in(bundles: Sequence[frozenset[Code]]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the targets that every bundle has, and those that only some have."""
    ids = [set(map(str, bundle)) for bundle in bundles] or [set()]
    whole = set.intersection(*ids)
    return _in_order(whole), _in_order(set.union(*ids) - whole)


def _in_order(ids: Collection[str]) -> tuple[str, ...]:
    return tuple(sorted(ids, key=lambda target: (len(target.partition(":")[0]), target)))
