"""Whether MIOpen could compile a kernel at run time."""

import posixpath
import re
from collections.abc import Iterator

from rocsmith.findings import Finding, finding
from rocsmith.formats import elf
from rocsmith.formats.code_objects import compiler_versions
from rocsmith.formats.tree import Tree
from rocsmith.knowledge import known
from rocsmith.libraries.miopen.installation import Installation
from rocsmith.subjects.scope import is_build_path, some
from rocsmith.subjects.subject import Subject

_RULES = known("libraries/miopen/rules.yaml")
_CLANG = re.compile(rb"\0(/[\w./+~-]*/(?:amd)?clang(?:\+\+)?(?:-\d+)?)(?=\0)")


def programs(miopen: Installation) -> list[str]:
    """Return the compilers that MIOpen runs, or none if it compiles in its own process."""
    needed = miopen.subject.loader.open(miopen.path).dynamic.needed
    if any(name.startswith("libamd_comgr") for name in needed):
        return []
    return sorted({found.decode() for found in _CLANG.findall(miopen.constants)})


def versions(miopen: Installation) -> set[str]:
    """Return the versions of clang and lld that compile MIOpen's kernels, if they are known."""
    subject, tree = miopen.subject, miopen.subject.tree
    if (comgr := miopen.comgr) and not programs(miopen):
        return _versions_in(subject, comgr.path)
    found = [path for path in programs(miopen) if tree.exists(path)]
    binaries = [tree.resolve(path) for path in found if elf.is_host_binary(tree.host(path))]
    return {version for path in binaries for version in _versions_in(subject, path)}


def _versions_in(subject: Subject, path: str) -> set[str]:
    """Look for version strings in a compiler, and in the LLVM libraries that it needs."""
    needed = [
        library.path
        for name, library in subject.loader.closure(path).items()
        if library and re.match("libLLVM|libclang", name)
    ]
    constants = (elf.mapped(subject.tree.host(binary), ".rodata") for binary in (path, *needed))
    return {version for section in constants for version in compiler_versions(section)}


def check(miopen: Installation) -> Iterator[Finding]:
    subject = miopen.subject
    for program in programs(miopen):
        if is_build_path(subject, program):
            yield finding("build-path-leak", f"MIOpen runs {program}.")
        if not subject.tree.exists(program):
            yield finding("jit-compiler-missing", f"MIOpen runs {program}.")
        else:
            yield from _device_libraries(miopen, program)
    yield from _headers(miopen)


def _headers(miopen: Installation) -> Iterator[Finding]:
    """Check that the compiler finds the C, C++ and ROCm headers that the kernels include."""
    subject = miopen.subject
    options = miopen.setting("HIPRTC_COMPILE_OPTIONS_APPEND")
    sysroot = ["", *re.findall(r"--sysroot[= ](\S+)", options)][-1]
    folders = [
        f"{sysroot}/usr/{folder}"
        for folder in ("include", "include/x86_64-linux-gnu", "local/include")
    ]
    folders += re.findall(r"(?:^|\s)-(?:I|isystem) ?(\S+)", options)
    libc = _absent(subject.tree, folders, _RULES["libc_headers"])
    if (absent := [*_cxx_headers(subject.tree, sysroot), *libc]) and not _has_own_headers(miopen):
        yield finding("jit-cxx-headers-missing", f"{sysroot}/usr lacks {some(absent)}.")
    own = "" if miopen.prefix == "/usr" or sysroot else miopen.prefix
    folders += [f"{top}/include" for top in (miopen.setting("ROCM_PATH"), "/opt/rocm", own) if top]
    inlined = {
        name for name, line in _RULES["inlined"].items() if line.encode() in miopen.constants
    }
    included = [
        name
        for name in _RULES["rocm_headers"]
        if f"<{name}>".encode() in miopen.constants and name not in inlined
    ]
    if absent := _absent(subject.tree, folders, included):
        yield finding("jit-rocm-headers-missing", f"{folders[0]} lacks {some(absent)}.")


def _has_own_headers(miopen: Installation) -> bool:
    """Whether comgr has libc++'s headers built in, and so needs none of the system's."""
    comgr = None if programs(miopen) else miopen.comgr
    constants = elf.mapped(miopen.subject.tree.host(comgr.path), ".rodata") if comgr else b""
    return bool(re.search(_RULES["embedded_libcxx"].encode(), constants))


def _absent(tree: Tree, folders: list[str], names: list[str]) -> list[str]:
    return [
        name for name in names if not any(tree.exists(f"{folder}/{name}") for folder in folders)
    ]


def _cxx_headers(tree: Tree, sysroot: str) -> list[str]:
    """Return what is missing of the C++ headers. clang uses only those of the newest GCC."""
    found = tree.glob(f"{sysroot}/usr/lib*/gcc/x86_64-*/*/crtbegin.o")
    if not found:
        return ["a GCC installation (lib/gcc/*/*/crtbegin.o) to find the C++ headers by"]
    gcc = max(
        map(posixpath.dirname, found),
        key=lambda p: [*map(int, re.findall(r"\d+", p.split("/")[-1]))],
    )
    version = posixpath.basename(gcc)
    folders = [f"{sysroot}/usr/include/c++/{version}", *tree.glob(f"{gcc}/include/*++*")]
    return [f"include/c++/{version}/{name}" for name in _absent(tree, folders, ["type_traits"])]


def _device_libraries(miopen: Installation, program: str) -> Iterator[Finding]:
    """Check that a clang run as a program finds the device libraries. comgr has them built in."""
    tree = miopen.subject.tree
    if not elf.is_host_binary(tree.host(program)):
        return  # A script can run any compiler, with any options.
    top = posixpath.normpath(f"{tree.resolve(program)}/../..")
    resources = tree.glob(f"{top}/lib*/clang/*")
    places = [
        *resources,
        *(f"{resource}/lib" for resource in resources),
        top,
        f"{top}/..",
        f"{top}/../..",
    ]
    places += [miopen.setting("ROCM_PATH") or "/opt/rocm", "/usr/local", "/usr"]
    folders = [f"{place}/amdgcn/bitcode" for place in places]
    if chosen := miopen.setting("HIP_DEVICE_LIB_PATH"):
        folders = [chosen]
    if absent := _absent(tree, folders, _RULES["device_libraries"]):
        yield finding("device-libs-missing", f"{folders[0]} lacks {some(absent)}.")
