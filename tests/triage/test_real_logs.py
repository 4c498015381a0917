"""What the real libraries log: for sound workloads, and in roots that are broken."""

import io
from dataclasses import replace

import pytest
import yaml
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from rocsmith.check.workloads.suite import smoke
from rocsmith.device import probe
from rocsmith.libraries.workload_files import workloads_in
from rocsmith.lock import model
from rocsmith.spec.workloads import BatchNorm, Conv, Gemm, Lstm, Pooling
from rocsmith.subjects.subject import Subject
from rocsmith.triage.reading import triage
from tests.e2e import containers
from tests.support import LIBRARIES, PREFIX, TOP, remove, rocsmith

LOGGING = {"MIOPEN_ENABLE_LOGGING": "1", "MIOPEN_ENABLE_LOGGING_CMD": "1"}
FORMS = {
    "all": lambda _line: True,
    "driver": lambda line: "MIOpenDriver" in line,
    "trace": lambda line: "MIOpenDriver" not in line and " Info" not in line,
    "keys": lambda line: " Info" in line,
}


@st.composite
def convs(draw):
    def some(low, high):
        return draw(st.tuples(*[st.integers(low, high)] * rank))

    rank, groups = draw(st.sampled_from([2, 2, 3])), draw(st.integers(1, 3))
    taken, made, transposed = draw(st.integers(2, 4)), draw(st.integers(2, 5)), draw(st.booleans())
    channels = (groups * taken, made) if transposed else (groups * made, taken)
    try:
        return Conv(
            name="sent",
            op="conv",
            dtype=draw(st.sampled_from(["fp32", "fp16", "bf16"])),
            passes=(draw(st.sampled_from(["forward", "backward-data", "backward-weights"])),),
            input=(draw(st.integers(1, 3)), groups * taken, *some(6, 12)),
            filter=(*channels, *some(1, 3)),
            pad=some(0, 2),
            stride=some(1, 3),
            dilation=some(1, 2),
            groups=groups,
            transposed=transposed,
            channels_last=draw(st.booleans()),
            find=("default",),
        )
    except ValidationError:
        assume(False)


SMALL = st.integers(2, 9)
IMAGES = st.tuples(SMALL, SMALL, st.integers(6, 12), st.integers(6, 12))
COMMON = {"name": st.just("sent"), "passes": st.just(("forward",))}
LSTMS = st.builds(
    Lstm,
    **COMMON,
    **dict.fromkeys(("steps", "batch", "input_size", "hidden"), SMALL),
    op=st.just("lstm"),
    dtype=st.sampled_from(["fp32", "fp16"]),
    layers=st.integers(1, 3),
    bidirectional=st.booleans(),
    inference=st.booleans(),
)
LAYERS = st.builds(
    BatchNorm,
    **COMMON,
    op=st.just("batchnorm"),
    input=IMAGES,
    per_activation=st.booleans(),
    channels_last=st.booleans(),
    inference=st.booleans(),
) | st.builds(
    Pooling,
    **COMMON,
    op=st.just("pooling"),
    input=IMAGES,
    mode=st.sampled_from(["max", "average"]),
    window=st.tuples(st.integers(2, 3), st.integers(2, 4)),
    stride=st.tuples(st.integers(1, 2), st.integers(1, 3)),
    pad=st.tuples(st.integers(0, 1), st.integers(0, 1)),
)


def round_trip(services, project, subject, workload):
    subject = replace(subject, environment={**subject.environment, **LOGGING})
    (case,) = smoke(services.testbeds, subject, [project.targets.named("gfx1102")], [workload])
    forms = {"conv": FORMS, "lstm": ["all", "driver", "trace"]}.get(workload.op, ["all", "driver"])
    whole = triage(io.BytesIO(case.log.encode()), project.targets)
    assert whole.target == "gfx1102"
    assert (whole.cause if case.status == "pass" else None) is None
    for form in forms:
        log = "\n".join(filter(FORMS[form], case.log.splitlines()))
        (found,) = triage(io.BytesIO(log.encode()), project.targets).workloads
        sent, got = (side.model_dump(exclude={"name", "find"}) for side in (workload, found))
        # A key has the plain convolution that a transposed one is computed as.
        if form == "keys" and workload.transposed:
            assert got["input"] == sent["output"]
            assert got["filter"] == sent["filter"]
        else:
            assert got == sent, form


@pytest.fixture(
    scope="module", params=["installed", pytest.param("debian_64", marks=pytest.mark.matrix)]
)
def build(request):
    return request.getfixturevalue(request.param)


@settings(max_examples=4)
@given(convs() | LSTMS)
def test_what_miopen_logs_parses_back(services, project, build, workload):
    round_trip(services, project, build, workload)


@pytest.mark.matrix
@settings(max_examples=30)
@given(convs() | LSTMS | LAYERS)
def test_what_miopen_logs_parses_back_for_more_kinds(services, project, build, workload):
    round_trip(services, project, build, workload)


def logged_gemm(services, gfx, subject, variables, **keys):
    sent = Gemm(name="sent", op="gemm", m=48, n=24, k=16, **keys)
    (case,) = smoke(services.testbeds, replace(subject, environment=variables), [gfx], [sent])
    assert case.status == "pass", case.log
    return sent.model_dump(exclude={"name"}), case.log


@pytest.mark.parametrize("layer", ["1", "2", "4"], ids=["trace", "bench", "profile"])
@pytest.mark.parametrize(
    "keys",
    [{"dtype": "fp16", "compute": "fp16", "transpose_a": True}, {"batch": 3, "transpose_b": True}],
)
def test_what_rocblas_logs_parses_back(services, gfx1102, installed, read, layer, keys):
    variables = {"ROCBLAS_LAYER": layer}
    sent, log = logged_gemm(services, gfx1102, installed, variables, through=["rocblas"], **keys)
    found = read(log)
    assert [workload.model_dump(exclude={"name"}) for workload in found.workloads] == [sent]
    assert found.notes == ()


@pytest.mark.matrix
@pytest.mark.parametrize("mask", ["2", "32", "64"], ids=["trace", "bench", "profile"])
def test_what_hipblaslt_logs_parses_back(services, project, read, mask):
    root = services.roots.root(model.read(TOP / "tests/tools/lockfiles/programs.lock"), "hipblaslt")
    keys = {"through": ["hipblaslt"], "dtype": "bf16", "batch": 2, "transpose_a": True}
    sent, log = logged_gemm(
        services,
        gfx=project.targets.named("gfx90a"),
        subject=Subject("", root),
        variables={"HIPBLASLT_LOG_MASK": mask},
        **keys,
    )
    parsed = [workload.model_dump(exclude={"name"}) for workload in read(log).workloads]
    assert parsed == [sent], log


@pytest.mark.parametrize(
    ("removed", "variables", "code", "component"),
    [
        ("rocblas/*/library", {}, "tensile-library-missing", "rocBLAS"),
        ("libamd_comgr*", {}, "dlopen-name-missing", None),
        ("", {"HSA_OVERRIDE_GFX_VERSION": "9.9.9"}, "runtime-start-failed", None),
        ("", {"HSA_OVERRIDE_GFX_VERSION": "11"}, "gfx-override-invalid", None),
        ("libhsa-runtime64*", {}, "library-unresolved", None),
    ],
)
def test_a_real_failure_without_miopen_is_named_and_miopen_is_not(
    services, gfx1102, breakable, read, removed, variables, code, component
):
    command = probe.workload_command(breakable, Gemm(name="small", op="gemm", m=8, n=8, k=8))
    if removed:
        remove(breakable, f"{LIBRARIES}/{removed}")
    bed = services.testbeds.virtual(breakable, gfx1102)
    done, _ = bed.setting(variables | {"AMD_LOG_LEVEL": "1", "HSAKMT_DEBUG_LEVEL": "3"}).run(
        command, timeout=60
    )
    found = read(done.output)
    assert found.cause, done.output
    assert found.cause.code == code
    assert found.cause.component == component
    assert "miopen" not in f"{found.cause.message} {found.cause.fix}".lower()


def test_a_reproduction_replays_a_gemm_and_says_where_it_differs(installed, engine, scratch, read):
    (scratch / "log").write_text("hipblaslt-bench -m 64 -n 32 -k 16 --activation_type relu")
    words = ("--repro", scratch / "repro", "--base", installed.tree.top, "--gfx=gfx1102")
    ran = rocsmith("triage", scratch / "log", *words, "--json")
    inexact, library = ran.json["notes"]
    assert "activation_type relu" in inexact
    assert "runs through rocBLAS" in library
    done = replayed(engine, scratch / "repro", environment={"ROCBLAS_LAYER": "2"})
    assert done.status == 0
    assert [(w.m, w.n, w.k) for w in read(done.output).workloads] == [(64, 32, 16)]


def replayed(engine, folder, **options):
    image, _ = engine.images.build(path=str(folder), forcerm=True, network_mode="none")
    try:
        return containers.run(engine, image.id, None, user="1000", **options)
    finally:
        engine.images.remove(image.id, force=True)


@pytest.mark.parametrize(
    ("pattern", "workload", "code"),
    [
        ("share/sysroot/usr/include/rocrand", "lstm-dropout", "jit-rocm-headers-missing"),
        ("lib/*/rocblas/*/library", "lstm", "tensile-library-missing"),
    ],
)
def test_a_broken_roots_log_gives_its_cause(
    services, project, gfx1102, breakable, pattern, workload, code
):
    remove(breakable, f"{PREFIX}/{pattern}")
    subject, (sent,) = replace(breakable, environment=LOGGING), project.workloads([workload])
    (case,) = smoke(
        services.testbeds, subject, [gfx1102], [sent], kernel_db=code.startswith("tensile")
    )
    found = triage(io.BytesIO(case.log.encode()), project.targets)
    assert found.cause.code == code
    assert found.target == "gfx1102"
    # Dropout's states are made before MIOpen logs any workload.
    assert found.running is None if sent.dropout else found.running.hidden == sent.hidden


@pytest.mark.matrix
def test_a_reproduction_fails_on_debians_packages_and_passes_on_ours(
    services, project, inputs, gfx1102, engine, scratch
):
    upstream = Subject("", services.roots.root(inputs.lock, "upstream"), (), LOGGING)
    (case,) = smoke(services.testbeds, upstream, [gfx1102], project.workloads(["numerics-conv"]))
    (scratch / "log").write_text(case.log)

    def on(*base):
        ran = rocsmith("triage", scratch / "log", "--repro", scratch / "repro", *base, "--json")
        assert ran.status == 0, ran.stderr
        assert ran.json["cause"] == case.findings[0].code, ran.stderr
        return replayed(engine, scratch / "repro")

    failed, passed = on("--base", "upstream:rocm-7.2"), on()
    again = triage(io.BytesIO(failed.output.encode()), project.targets)
    assert failed.status == 1
    assert again.cause.code == case.findings[0].code
    assert passed.status == 0
    assert "FAIL" not in passed.output
    assert "pass  conv" in passed.output
    listed = scratch / "repro/workloads.yaml"
    assert len(project.workloads([str(listed)], workloads_in)) == len(
        yaml.safe_load(listed.read_text())["workloads"]
    )


def test_a_reproduction_overwrites_nothing_of_the_users(tmp_path):
    (tmp_path / "Dockerfile").write_text("mine")
    ran = rocsmith("triage", tmp_path / "Dockerfile", "--repro", tmp_path)
    assert ran.status == 2
    assert (tmp_path / "Dockerfile").read_text() == "mine"
