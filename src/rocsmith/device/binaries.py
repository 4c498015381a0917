"""Building the preloaded library, the probe and the self-test with the locked compiler."""

from pathlib import Path

from rocsmith import progress
from rocsmith.cache.results import ResultCache
from rocsmith.roots.sandboxes import Sandboxes

LIBRARY = "librocsmith-gpu.so"
_SOURCES = Path(__file__).with_name("native")
_GCC = (
    *("gcc", "-std=gnu11", "-O1", "-Wall", "-Werror", "-fPIC", "-fvisibility=hidden"),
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
    return cache.result("device", _compile, sandboxes)


def _compile(folder: Path, sandboxes: Sandboxes) -> None:
    sandbox = sandboxes.tool("device").bind(_SOURCES, "/src").bind(folder, "/out", writable=True)

    def link(name: str) -> None:
        patterns, options = _OUTPUTS[name]
        paths = (path for each in patterns for path in sorted(_SOURCES.glob(each)))
        sources = [str(path.relative_to(_SOURCES)) for path in paths]
        done = sandbox.run([*_GCC, *sources, *options, "-o", f"/out/{name}"], cwd="/src")
        done.check("Compiling the virtual GPU")

    with progress.step("Build the virtual GPU"):
        sandboxes.pool.map(link, _OUTPUTS)
