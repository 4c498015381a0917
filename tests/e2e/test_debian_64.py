"""Faults that have really broken ROCm packages, on Debian's MIOpen 6.4.3."""

import gzip
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from rocsmith.check.audit.audit import Audit
from rocsmith.check.running.kernel_databases import precompile
from rocsmith.check.workloads.suite import smoke
from rocsmith.errors import BuildError
from rocsmith.formats.tree import Tree, lay
from rocsmith.libraries.miopen.library import MIOPEN
from rocsmith.libraries.miopen.migrate import migrate, proof
from rocsmith.libraries.miopen.models import Network
from rocsmith.spec.workloads import Conv
from rocsmith.subjects import layered
from tests.support import errors, remove, rocsmith

CONV = "{name: conv, op: conv, input: [32, 4, 32, 32], filter: [32, 4, 3, 3], passes: [forward]}"
READER = "/built/bin/rocsmith-model-reader"


def conv(*find):
    shapes = {"input": (32, 4, 32, 32), "filter": (32, 4, 3, 3)}
    return Conv(name="conv", op="conv", passes=("forward",), find=find, **shapes)


@pytest.fixture(scope="module")
def originals(inputs_64, tmp_path_factory):
    """Debian's own models, in a staging folder."""
    staged = tmp_path_factory.mktemp("models")
    (folder := staged / "usr/lib/share/miopen/db").mkdir(parents=True)
    (files,) = inputs_64.services.roots.unpacked(
        inputs_64.lock.dated(inputs_64.lock.sources("miopen-models"))
    )
    for model in files.rglob("*.model.gz"):
        (folder / model.stem).write_bytes(gzip.decompress(model.read_bytes()))
    return folder


@pytest.fixture(scope="module")
def reader(inputs_64, gfx1102):
    built = next(build for build in inputs_64.build([gfx1102]) if build.recipe == "model-reader")
    return inputs_64.sandbox("tools").bind(built.folder / "common", "/built")


@pytest.mark.matrix
def test_keras_2_models_fail_smoke_and_audit_and_the_migrated_ones_pass(
    originals, project_64, tmp_path
):
    (tmp_path / "conv.yaml").write_text(f"workloads: [{CONV}]")
    options = ("--gfx", "gfx1102", "--json")
    run = ("--workload", tmp_path / "conv.yaml", "--out", tmp_path)
    old = (originals.parents[4], "--base", "stack:rocm-6.4")

    ran = rocsmith("smoke", *old, *options, *run, cwd=project_64)
    assert ran.status == 1
    assert ran.codes == ["model-reader-mismatch"]
    assert "tensor_shape_variable needs to be an array" in ran.json["findings"][0]["message"]
    ran = rocsmith("audit", *old, *options, cwd=project_64)
    assert ran.status == 1
    assert set(ran.codes) == {"model-reader-mismatch"}
    assert "gfx908.tn.model has the Keras 2 layout" in ran.stdout

    for ran in (
        rocsmith("smoke", "stack:rocm-6.4", *options, *run, cwd=project_64),
        rocsmith("audit", "stack:rocm-6.4", *options, cwd=project_64),
    ):
        assert ran.status == 0
        assert "heuristic-model-missing" not in ran.stdout


@pytest.mark.matrix
def test_miopen_uses_the_migrated_model_on_gfx90a(inputs_64, project, debian_64):
    targets, workload = project.targets.parse("gfx90a"), conv("immediate")
    with inputs_64.installed(targets, []) as subject:
        (case,) = smoke(inputs_64.services.testbeds, subject, targets, [workload])
    assert case.status == "pass"
    assert "TunaNet Result: " in case.log
    (blind,) = smoke(inputs_64.services.testbeds, debian_64, targets, [workload])
    assert "TunaNet Result: " not in blind.log
    assert "heuristic-model-missing" in [found.code for found in blind.findings]


def test_the_real_reader_and_the_audit_agree_on_every_model_of_7_2(
    reader, inputs, project, gfx1102
):
    upstream = layered.root("", inputs.services.roots.root(inputs.lock, "upstream").top)
    models = upstream.tree.files(MIOPEN.installation(upstream).database_folder, ".model")
    sandbox = reader.bind(
        upstream.tree.host(MIOPEN.installation(upstream).database_folder), "/models"
    )
    lines = sandbox.run([READER, *models], cwd="/models").output.splitlines()
    refused = {line.split()[1].rstrip(":") for line in lines if line.startswith("FAIL")}
    findings = Audit(upstream, project.targets).findings([gfx1102])
    messages = "".join(found.message for found in findings if found.code == "model-reader-mismatch")
    assert refused == {name for name in models if name in messages}
    assert len(refused) == 22
    assert "ok gfx90a.tn.model: 1 test vectors" in lines


def test_the_proof_catches_a_migration_that_changes_predictions(reader, originals, tmp_path):
    # This model has no test vectors of its own, so only NumPy's can catch it.
    original = Network.read(originals / "gfx908.tn.model")
    assert original.layout == "Keras 2"
    assert original.test_vectors == []
    sound, miswired = original.migrated(), original.migrated()
    add = next(layer for layer in miswired.layers if layer["class_name"] == "Add")
    first, second = add["inbound_nodes"][0]["args"][0]
    second["config"] = first["config"]
    for name, network in (("sound", sound), ("miswired", miswired)):
        (tmp_path / name).write_text(proof(original, network).text())
    done = reader.bind(tmp_path, "/models").run([READER, "sound", "miswired"], cwd="/models")
    assert done.output.startswith("ok sound: 32 test vectors\nFAIL miswired: test failed")


def test_a_recurrent_model_is_refused_by_name(reader, originals, tmp_path):
    model = shutil.copy(originals / "gfx908_ConvAsm1x1U_encoder.ktn.model", tmp_path)
    with pytest.raises(BuildError, match=r"ConvAsm1x1U_encoder\S+ cannot be migrated.*LSTM"):
        migrate([tmp_path / model], reader, READER, tmp_path)


@pytest.mark.matrix
def test_a_solver_that_cannot_be_built_fails_though_find_goes_on(services, project, debian_64):
    environment = debian_64.environment | {"MIOPEN_DEBUG_CONV_IMPLICIT_GEMM": "1"}
    subject = replace(debian_64, environment=environment)
    workload = Conv(
        name="conv",
        op="conv",
        input=(32, 64, 16, 16),
        filter=(64, 64, 3, 3),
        pad=(1, 1),
        passes=("forward",),
        find=("normal",),
    )
    (case,) = smoke(services.testbeds, subject, project.targets.parse("gfx90a"), [workload])
    assert errors(case.findings) == {"solver-unsupported-on-target"}
    assert "llvm.amdgcn.buffer.load" in case.findings[0].message


@pytest.mark.parametrize("moved_to", [None, "usr/lib/x86_64-linux-gnu/amdgcn"])
def test_device_libraries_that_the_compiler_cannot_find(
    services, project, debian_64, gfx1102, scratch, moved_to
):
    lay(debian_64.tree.host("/usr/lib/llvm-21"), scratch)
    (libraries,) = scratch.glob("lib/clang/*/amdgcn")
    with services.cache.scratch() as layer, services.cache.scratch() as merged:
        (layer / (moved_to or "gone")).parent.mkdir(parents=True, exist_ok=True)
        libraries.rename(layer / (moved_to or "gone"))
        tree = Tree(debian_64.tree.top, {**debian_64.tree.mounts, "/usr/lib/llvm-21": scratch})
        broken = layered.over(
            "", replace(debian_64, tree=tree), [layer] if moved_to else [], merged
        )
        assert errors(Audit(broken, project.targets).findings([gfx1102])) == {"device-libs-missing"}
        (case,) = smoke(services.testbeds, broken, [gfx1102], [conv("default")])
    assert errors(case.findings) == {"device-libs-missing"}


def test_a_compiler_path_into_the_build_folder_fails(services, project, inputs_64, gfx1102):
    assert (
        rocsmith("audit", "upstream:rocm-6.4", "--gfx=gfx1102", "--json").codes[0]
        == "jit-compiler-missing"
    )
    plain = layered.root("", services.roots.root(inputs_64.lock, "test").top)
    (case,) = smoke(services.testbeds, plain, [gfx1102], project.workloads(["lstm-inference"]))
    assert errors(case.findings) == {"jit-compiler-missing"}


@pytest.mark.matrix
def test_a_kernel_database_of_another_build_is_stale(
    services, project, debian_64, breakable, gfx1102, tmp_path
):
    (folder := tmp_path / MIOPEN.installation(debian_64).database_folder[1:]).mkdir(parents=True)
    workloads = project.workloads(["lstm-inference"])
    (case,) = precompile(services.testbeds, debian_64, gfx1102, workloads, folder)
    assert case.compiles > 0
    with services.cache.scratch() as merged:
        own = layered.over("", debian_64, [tmp_path], merged)
        assert errors(Audit(own, project.targets).findings([gfx1102])) == set()
        assert [case.compiles for case in smoke(services.testbeds, own, [gfx1102], workloads)] == [
            0
        ]

    def stale():
        remove(breakable, f"{MIOPEN.installation(breakable).database_folder}/*.kdb")
        shutil.copy(
            folder / "gfx1102.kdb",
            breakable.tree.host(MIOPEN.installation(breakable).database_folder),
        )
        ran = rocsmith("smoke", breakable.tree.top, "--workload", "lstm-inference", "--json")
        assert ran.status == 1
        assert set(ran.codes) == {"kernel-db-stale"}
        return ran.stdout

    assert "stamp of another libMIOpen" in stale()
    with closing(sqlite3.connect(folder / "gfx1102.kdb")) as database:
        database.execute("DROP TABLE rocsmith_stamp")
    assert "kernels from clang 21" in stale()
