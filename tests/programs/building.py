"""Compiling the tests' own HIP programs, to run on the stack rocm-7.2."""

from pathlib import Path

from rocsmith.cache.keys import fingerprint
from rocsmith.hashing import digest, sha256
from tests.support import LIBRARIES

_HERE = Path(__file__).parent
_SCRIPT = f"""
    hipcc -O1 -shared -fPIC --offload-arch=gfx1102 --offload-arch=gfx90a /src/scenes.hip \\
        -lhiprtc -lhsa-runtime64 -Wl,-rpath,{LIBRARIES} -o libscenes.so
    clang-22 /src/scenes.c -Wl,-rpath,'$ORIGIN' -o scenes
"""


def scenes(inputs):
    """Return a folder with the program `scenes`, which has code for gfx1102 and gfx90a."""

    def make(folder):
        sandbox = inputs.sandbox("build").bind(_HERE, "/src").bind(folder, "/out", writable=True)
        sandbox.run(["sh", "-euc", _SCRIPT], cwd="/out").check("Compiling the scenes")

    sources = [sha256(path) for path in sorted(_HERE.glob("scenes.*"))]
    key = digest(_SCRIPT, sources, fingerprint(inputs.lock.root("build")))
    return inputs.services.cache.entry("device", key, make)
