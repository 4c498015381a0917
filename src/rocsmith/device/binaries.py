"""Building the preloaded library, the probe and the self-test with the locked compiler."""

from pathlib import Path

from rocsmith import progress
from rocsmith.cache import code_digest, digest
from rocsmith.roots.machine import Machine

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
    "self-test.so": (("event.c", "self_test.c"), ("-shared",)),
    "probe": (("main.c",), ()),
}


def built(machine: Machine) -> Path:
    """Return the folder that has all of them."""

    def make(folder: Path) -> None:
        sandbox = machine.tool("device").bind(_SOURCES, "/src").bind(folder, "/out", writable=True)

        def link(name: str) -> None:
            patterns, options = _OUTPUTS[name]
            paths = (path for each in patterns for path in sorted(_SOURCES.glob(each)))
            sources = [str(path.relative_to(_SOURCES)) for path in paths]
            done = sandbox.run([*_GCC, *sources, *options, "-o", f"/out/{name}"], cwd="/src")
            done.check("Compiling the virtual GPU")

        with progress.step("Build the virtual GPU"):
            machine.map(link, _OUTPUTS)

    code = code_digest("device/native", "device/binaries.py")
    return machine.cached("device", digest(machine.toolbox.root_digest("device"), code), make)
