"""Static archives, from each way in which clang puts device code in an object file."""

import pytest

from rocsmith import Rocsmith

WAYS = {
    "new-driver": "-fgpu-rdc --offload-new-driver",
    "new-driver-lto": "-fgpu-rdc --offload-new-driver -flto",
    "old-driver": "-fgpu-rdc --no-offload-new-driver",
    "old-driver-lto": "-fgpu-rdc --no-offload-new-driver -flto",
    "lto": "-flto",
}
SOURCE = """
    struct dim3 { unsigned x, y, z; };
    extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
    __attribute__((global)) void k() {}
"""
COMPILE = "clang-22 -nogpuinc -nogpulib -c k.hip --offload-arch=gfx90a:xnack-,gfx942"


@pytest.fixture(scope="module")
def archives(inputs):
    steps = (
        f"{COMPILE} {options}; mkdir {way}; llvm-ar-22 rc {way}/libk.a k.o"
        for way, options in WAYS.items()
    )
    with inputs.services.cache.scratch() as folder:
        (folder / "k.hip").write_text(SOURCE)
        sandbox = inputs.sandbox("build").bind(folder, "/out", writable=True)
        sandbox.run(["sh", "-euc", "\n".join(steps)], cwd="/out").check("clang")
        yield folder


@pytest.mark.parametrize("way", WAYS)
def test_an_archive_fails_for_the_target_that_it_lacks_and_no_other(archives, way):
    result = Rocsmith().audit(archives / way, gfx="gfx90a,gfx942,gfx1102")
    assert [found.target for found in result.findings] == ["gfx1102"]
    assert "libk.a lacks gfx1102" in result.findings[0].message
    assert result.status == "fail"
