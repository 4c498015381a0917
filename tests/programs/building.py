"""Compiling the tests' own HIP programs, to run on the stack rocm-7.2."""

from pathlib import Path

from rocsmith.engine.keys import fingerprint
from rocsmith.hashing import digest, sha256
from tests.support import LIBRARIES

_HERE = Path(__file__).parent
HIPCC = f"hipcc -Wl,-rpath,{LIBRARIES}"
_SCENES = f"""
    {HIPCC} -O1 -shared -fPIC --offload-arch=gfx1102 --offload-arch=gfx90a /src/scenes.hip \\
        -lhiprtc -lhsa-runtime64 -o libscenes.so
    clang-22 /src/scenes.c -Wl,-rpath,'$ORIGIN' -o scenes
"""
_CALLS = f"{HIPCC} -O1 -Wno-unused-value --offload-arch=gfx1102 /src/calls.hip -o calls"


def built(inputs, script, *sources, gtest=None):
    """Return a cached folder that a script has filled. It finds the sources' folder as /src."""

    def make(folder):
        sandbox = inputs.sandbox("build").bind(sources[0].parent, "/src")
        sandbox = sandbox.bind(folder, "/out", writable=True)
        sandbox = sandbox.bind(gtest, "/gtest") if gtest else sandbox
        sandbox.run(["sh", "-euc", script], cwd="/out").check(f"Compiling {sources[0].name}")

    key = digest(script, list(map(sha256, sources)), fingerprint(inputs.lock.root("build")))
    return inputs.services.cache.entry("device", key, make)


def scenes(inputs):
    """Return a folder with the program `scenes`, which has code for gfx1102 and gfx90a."""
    return built(inputs, _SCENES, *sorted(_HERE.glob("scenes.*")))


def calls(inputs):
    """Return a folder with the program `calls`, which has code for gfx1102."""
    return built(inputs, _CALLS, _HERE / "calls.hip")


def suites(inputs, frameworks):
    """Return a folder with GoogleTest programs: `host`, its copy `twin`, and `gpu` for gfx1102."""
    libraries = "/gtest/lib/x86_64-linux-gnu/libgtest.a -idirafter /gtest/include"
    script = f"""
        {HIPCC} -O1 -w --offload-arch=gfx1102 -xhip /src/suite.cpp -xnone {libraries} -o gpu
        clang++-22 /src/suite.cpp {libraries} -o host
        cp host twin
    """
    return built(inputs, script, _HERE / "suite.cpp", gtest=frameworks.host("/usr"))
