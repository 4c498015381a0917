"""What the real MIOpen logs: for sound workloads, and in roots that are broken."""

import io
from dataclasses import replace

import pytest
import yaml
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from rocsmith.miopen.workload_files import workloads_in
from rocsmith.roots.subject import Subject
from rocsmith.smoke.suite import smoke
from rocsmith.spec.workloads import BatchNorm, Conv, Lstm, Pooling
from rocsmith.triage.reading import triage
from tests.e2e import containers
from tests.support import PREFIX, remove, rocsmith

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
    assert (whole.target, whole.cause if case.status == "pass" else None) == ("gfx1102", None)
    for form in forms:
        log = "\n".join(filter(FORMS[form], case.log.splitlines()))
        (found,) = triage(io.BytesIO(log.encode()), project.targets).workloads
        sent, got = (each.model_dump(exclude={"name", "find"}) for each in (workload, found))
        # A key has the plain convolution that a transposed one is computed as.
        if form == "keys" and workload.transposed:
            assert (got["input"], got["filter"]) == (sent["output"], sent["filter"])
        else:
            assert got == sent, form


@pytest.fixture(scope="module", params=["installed", "debian_64"])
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
    assert (found.cause.code, found.target) == (code, "gfx1102")
    # Dropout's states are made before MIOpen logs any workload.
    assert found.running is None if sent.dropout else found.running.hidden == sent.hidden


@pytest.mark.matrix
def test_a_reproduction_fails_on_debians_packages_and_passes_on_ours(
    services, project, inputs, gfx1102, engine, scratch
):
    upstream = Subject("", services.roots.root(inputs.lock, "upstream"), (), LOGGING)
    (case,) = smoke(services.testbeds, upstream, [gfx1102], project.workloads(["numerics-conv"]))
    (scratch / "log").write_text(case.log)

    def replayed(*base):
        ran = rocsmith("triage", scratch / "log", "--repro", scratch / "repro", *base, "--json")
        assert (ran.status, ran.json["cause"]) == (0, case.findings[0].code), ran.stderr
        image, _ = engine.images.build(path=str(scratch / "repro"), forcerm=True)
        try:
            return containers.run(engine, image.id, None, user="1000")
        finally:
            engine.images.remove(image.id, force=True)

    failed, passed = replayed("--base", "upstream:rocm-7.2"), replayed()
    again = triage(io.BytesIO(failed.output.encode()), project.targets)
    assert (failed.status, again.cause.code) == (1, case.findings[0].code)
    assert (passed.status, "FAIL" in passed.output, "pass  conv" in passed.output) == (
        0,
        False,
        True,
    )
    listed = scratch / "repro/workloads.yaml"
    assert len(project.workloads([str(listed)], workloads_in)) == len(
        yaml.safe_load(listed.read_text())["workloads"]
    )


def test_a_reproduction_overwrites_nothing_of_the_users(tmp_path):
    (tmp_path / "Dockerfile").write_text("mine")
    ran = rocsmith("triage", tmp_path / "Dockerfile", "--repro", tmp_path)
    assert (ran.status, (tmp_path / "Dockerfile").read_text()) == (2, "mine")
