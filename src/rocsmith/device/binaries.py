"""Building the preloaded library, the probe and the self-test, with a locked or a host compiler."""

import functools
import os
import shlex
import shutil
from pathlib import Path

from rocsmith import process, progress
from rocsmith.cache.results import ResultCache
from rocsmith.errors import MachineError
from rocsmith.formats.tree import Tree
from rocsmith.hashing import digest, sha256
from rocsmith.roots.sandboxes import Sandboxes

LIBRARY = "librocsmith-gpu.so"
_SOURCES = Path(__file__).with_name("native")
_PREBUILT, _STAMP = Path(__file__).with_name("prebuilt"), "built-from"
_VARIABLES = ("CC", "CPPFLAGS", "CFLAGS", "LDFLAGS")
_NEEDS = (
    "It takes a C compiler, the headers of Linux, HIP and MIOpen, and msgpack-c's static library."
)
_FLAGS = (
    *("-std=gnu11", "-O1", "-fPIC", "-fvisibility=hidden"),
    *("-fno-strict-aliasing", "-D_GNU_SOURCE", "-D__HIP_PLATFORM_AMD__"),
)
# The preloaded library needs libc alone, so it brings into a process nothing that a subject lacks.
_SELF_CONTAINED = ("-static-libgcc", "-l:libmsgpack-c.a", "-Wl,--exclude-libs,ALL,-z,defs,-z,now")
_OUTPUTS = {
    LIBRARY: (
        ("event.c", "preload/*.c", "driver/*.c", "observers/*.c", "executor/*.c"),
        ("-shared", *_SELF_CONTAINED),
    ),
    "workloads.so": (("event.c", "probe/*.c"), ("-shared",)),
    "gemm.so": (("event.c", "probe/probe.c", "probe/buffers.c", "probe/gemm/*.c"), ("-shared",)),
    "self-test.so": (("event.c", "self_test.c"), ("-shared",)),
    "probe": (("main.c",), ()),
}


def built(cache: ResultCache, sandboxes: Sandboxes) -> Path:
    """Return the folder that has the library, the probe and the self-test."""
    named = os.environ.get("ROCSMITH_PREBUILT")
    if not (folder := Path(named).resolve() if named else _PREBUILT).exists() and not named:
        return cache.result("device", _compile, sandboxes)
    if Tree(folder).text(_STAMP) != _sources_digest():
        raise MachineError(
            f"{folder} has no virtual GPU that was built from this rocsmith's sources.",
            fix="Run `rocsmith prebuild` again, or remove the folder.",
        )
    return folder


def prebuild(folder: Path | None) -> Path:
    """Build with the host's compiler and headers, and with a distribution's usual variables."""
    out = (folder or _PREBUILT).resolve()
    compiler, *flags = (shlex.split(os.environ.get(name, "")) for name in _VARIABLES)
    compiler = compiler or ["cc"]
    if not shutil.which(compiler[0]):
        raise MachineError(f'There is no compiler "{compiler[0]}".', fix=_NEEDS)
    out.mkdir(parents=True, exist_ok=True)
    (out / _STAMP).unlink(missing_ok=True)
    with progress.step("Build the virtual GPU"):
        for name in _OUTPUTS:
            # The library defines open and its kin, which the C library's headers must leave alone.
            own = [*(word for each in flags for word in each), "-U_FORTIFY_SOURCE", "-fno-lto"]
            done = process.run([*compiler, *own, *_arguments(name, str(_SOURCES), str(out))])
            if done.status != 0:
                raise MachineError(f"Compiling the virtual GPU failed:\n{done.tail}", fix=_NEEDS)
    (out / _STAMP).write_text(_sources_digest())
    return out


@functools.cache
def _sources_digest() -> str:
    return digest({str(p.relative_to(_SOURCES)): sha256(p) for p in _SOURCES.rglob("*.[ch]")})


def _arguments(name: str, sources: str, out: str) -> list[str]:
    patterns, options = _OUTPUTS[name]
    paths = (path for each in patterns for path in sorted(_SOURCES.glob(each)))
    files = [f"{sources}/{path.relative_to(_SOURCES)}" for path in paths]
    return [*_FLAGS, *files, *options, "-o", f"{out}/{name}"]


def _compile(folder: Path, sandboxes: Sandboxes) -> None:
    sandbox = sandboxes.tool("device").bind(_SOURCES, "/src").bind(folder, "/out", writable=True)

    def link(name: str) -> None:
        done = sandbox.run(["gcc", "-Wall", "-Werror", *_arguments(name, "/src", "/out")])
        done.check("Compiling the virtual GPU")

    with progress.step("Build the virtual GPU"):
        sandboxes.pool.map(link, _OUTPUTS)
