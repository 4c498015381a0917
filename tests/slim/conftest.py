"""Small real binaries with device code, linked in the ways that people link them."""

import shutil
from pathlib import Path

import pytest

from rocsmith import Rocsmith
from rocsmith.engine.keys import fingerprint
from rocsmith.hashing import digest, sha256
from tests.support import LIBRARIES

_HERE = Path(__file__).parent
_SCRIPT = f"""
    all="--offload-arch=gfx1102 --offload-arch=gfx90a:xnack+ --offload-arch=gfx90a:xnack-"
    all="$all --offload-arch=gfx10-3-generic"
    mkdir bin lib loose
    hipcc -O1 -fPIC -c $all /src/part.hip -DNAME=first -DSEED=1 -o /tmp/first.o &
    hipcc -O1 -fPIC -c $all /src/part.hip -DNAME=second -DSEED=2 -o /tmp/second.o --offload-compress
    wait $!
    clang-22 -g -c /src/main.c -o /tmp/main.o
    link() {{ clang++-22 "$@" -lamdhip64 -Wl,--build-id,-rpath,{LIBRARIES}:'$ORIGIN/../lib'; }}
    parts="/tmp/first.o /tmp/second.o"
    link /tmp/main.o $parts -fuse-ld=bfd -o bin/pie
    link /tmp/main.o $parts -fuse-ld=bfd -no-pie -o bin/fixed
    link /tmp/main.o $parts -fuse-ld=lld -o bin/lld
    link /tmp/main.o $parts -fuse-ld=bfd -Wl,-z,pack-relative-relocs -o bin/relr
    link /tmp/main.o $parts -fuse-ld=bfd -Wl,-z,noseparate-code -o bin/one-segment
    for linker in bfd lld; do
        link -shared $parts -fuse-ld=$linker -o lib/lib$linker.so
        link /tmp/main.o -Llib -l$linker -o bin/shared-$linker
    done
    llvm-ar-22 rcD libparts.a $parts
    llvm-objcopy-22 --dump-section .hip_fatbin=loose/all.co /tmp/second.o
    llvm-objcopy-22 --dump-section .hip_fatbin=/tmp/plain /tmp/first.o
    for arch in gfx1102 gfx90a:xnack- gfx10-3-generic; do
        clang-offload-bundler-22 --type=o --unbundle --input=/tmp/plain \\
            --targets=hipv4-amdgcn-amd-amdhsa--$arch --output=loose/${{arch%:*}}.hsaco
    done
"""


@pytest.fixture(scope="session")
def built(inputs):
    """Build binaries that each have a plain and a compressed bundle, for several targets."""

    def make(folder):
        sandbox = inputs.sandbox("build").bind(_HERE, "/src").bind(folder, "/out", writable=True)
        sandbox.run(["sh", "-euc", _SCRIPT], cwd="/out").check("Compiling the parts")

    sources = [sha256(_HERE / name) for name in ("part.hip", "main.c")]
    key = digest(_SCRIPT, sources, fingerprint(inputs.lock.root("build")))
    return inputs.services.cache.entry("device", key, make)


@pytest.fixture
def app(built, scratch):
    """A prefix of those programs and libraries, which a test may change."""
    for name in ("bin", "lib"):
        shutil.copytree(built / name, scratch / "app" / name)
    return scratch / "app"


@pytest.fixture
def slim(installed, scratch):
    """Return a function that slims to scratch/out. It runs the proof only if given a command."""

    def run(subject, *command, **options):
        base = {"base": installed.tree.top} if command else {"no_proof": True}
        usual = {"gfx": "gfx1102", "out": scratch / "out", "cwd": scratch, **base}
        workloads = {"workloads": ["gemm"]} if command else {}
        return Rocsmith().slim(subject, command, **usual | workloads | options)

    return run
