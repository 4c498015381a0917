"""Real kernels, each with a wait that a seeded rule has removed or weakened."""

import random
import re
import shutil

import pytest
import zstandard

from rocsmith.check.workloads.suite import smoke
from rocsmith.formats.tree import Tree, lay
from rocsmith.lock import model
from rocsmith.spec.workloads import Gemm
from rocsmith.subjects.subject import Subject
from tests.interpreter import removing
from tests.interpreter.test_waits import built, each_family, launcher, reported_kernels
from tests.support import TOP, errors, own

pytestmark = pytest.mark.matrix

# The kernels that wait for each kind of load.
COMPILED = {
    "scalar": [f"compiled_{name}" for name in ("global", "scratch")],
    "vector": [f"compiled_{name}" for name in ("global", "lds", "flat", "scratch", "atomic")],
}
TENSILE_TRIALS = 3
ELF, COMPRESSED, COMPRESSED_HEADER = b"\x7fELF\x02\x01\x01\x40", b"CCOB", 32


@pytest.fixture(scope="module")
def llvm(inputs):
    return inputs.sandbox("build")


def broken(guard, gfx, chance):
    return chance.choice([removing.NOP, guard.weakened(gfx)])


@each_family
@pytest.mark.parametrize("loads", COMPILED)
def test_a_wait_removed_from_each_compiled_kernel_is_found(
    inputs, installed, llvm, tmp_path, record_property, gfx, loads
):
    chance, program = random.Random(gfx), tmp_path / "waits"
    content = shutil.copy(built(inputs, gfx) / "waits", program).read_bytes()
    image = content[(start := content.index(ELF)) :]
    for kernel in COMPILED[loads]:
        guards = removing.guards(llvm, image, kernel, tmp_path)
        guard = chance.choice([own for own in guards if own.is_scalar == (loads == "scalar")])
        record_property(kernel, guard)
        offset = start + removing.extent(image, kernel)[1]
        content = removing.replaced(content, offset, guard.wait, broken(guard, gfx, chance))
    program.write_bytes(content)
    with reported_kernels() as named:
        case = launcher(inputs, installed)(gfx, "compiled", tmp_path)
    assert errors(case.findings) == {"wait-missing"}, case.reason
    assert set(named) == set(COMPILED[loads])


def image_in(file):
    content = file.read_bytes()
    if content.startswith(COMPRESSED):
        content = zstandard.decompress(content[COMPRESSED_HEADER:])
    return content[content.index(ELF) :]


@pytest.mark.parametrize(
    ("gfx", "dtype"),
    [
        ("gfx803", "fp32"),
        ("gfx906", "fp64"),
        ("gfx90a", "fp64"),
        ("gfx942", "fp32"),
        ("gfx1030", "fp32"),
        ("gfx1100", "fp16"),
    ],
)
def test_waits_removed_from_tensiles_assembly_are_found(
    inputs, llvm, scratch, tmp_path, record_property, gfx, dtype
):
    services, chance = inputs.services, random.Random(gfx)
    lock = model.read(TOP / "tests/tools/lockfiles/programs.lock")
    lay(services.roots.root(lock, "rocblas-tests").top, scratch)
    variables = {"HSA_DISABLE_IMAGE": "1"} if gfx == "gfx803" else {}
    subject = Subject("", Tree(scratch), environment=variables)
    gemm = Gemm(name="small", op="gemm", m=37, n=29, k=150, dtype=dtype, through=["rocblas"])

    def run():
        target = inputs.project.targets.named(gfx)
        return smoke(services.testbeds, subject, [target], [gemm], device="cpu")[0]

    sound = run()
    assert "wait-missing" not in errors(sound.findings)
    kernel = next(use.name for use in sound.kernels if re.match(r"Cijk_.*_ISA[1-9]", use.name))
    type_ = {"fp16": "HH_HPA", "fp32": "SS", "fp64": "DD"}[dtype]
    paths = subject.tree.glob(f"/usr/lib/*/rocblas/*/library/*_{type_}_*Ailk_Bljk*_{gfx}.co")
    images = {path: image_in(subject.tree.host(path)) for path in paths}
    extents = {path: found for path in paths if (found := removing.extent(images[path], kernel))}

    def errors_with(wait, word):
        for path, (_, start, _) in extents.items():
            own(subject, path).write_bytes(removing.replaced(images[path], start, wait, word))
        return errors(run().findings)

    guards = removing.guards(llvm, images[next(iter(extents))], kernel, tmp_path)
    chance.shuffle(guards)
    trap, caught = 0xBF900002 if gfx == "gfx1100" else 0xBF920002, []
    while guards and len(caught) < TENSILE_TRIALS:
        guard = guards.pop()
        if "wait-missing" in errors_with(guard.wait, broken(guard, gfx, chance)):
            record_property("caught", guard)
            caught.append(guard)
        else:  # That is no miss if this GEMM never gets there.
            assert "kernel-trapped" not in errors_with(guard.wait, trap), guard
    assert len(caught) == TENSILE_TRIALS
