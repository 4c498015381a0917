"""Every target, and every kind of workload."""

import shutil

import pytest

from tests.support import rocsmith

pytestmark = pytest.mark.matrix


def test_rocm_7_2_releases_for_all_24_targets(tmp_path):
    ran = rocsmith("release", "--gfx", "all", "--out", tmp_path, "--json")
    assert ran.status == 0, ran.stdout
    assert ran.codes == [], ran.stdout
    cases = ran.json["cases"]
    assert len({case["target"] for case in cases}) == 24
    assert {case["status"] for case in cases} == {"pass", "limit"}
    executed = {case["target"] for case in cases if case["evidence"] == "executed"}
    assert len(executed) == 24
    limits = {case["workload"] for case in cases if case["status"] == "limit"}
    assert limits == {limit["workload"] for limit in ran.json["limits"]}
    left_out = {f["target"]: f["message"] for f in ran.json["findings"] if f["code"] == "left-out"}
    assert "gfx908_ConvAsm1x1U_encoder.ktn.model" in left_out["gfx908"]

    every = ",".join({case["target"] for case in cases})
    audit = rocsmith("audit", *tmp_path.glob("*.deb"), "--gfx", every, "--json")
    assert audit.status == 0
    assert len(audit.json["targets"]) == 24
    assert {finding["code"] for finding in audit.json["findings"]} == {"served-by-other-code"}
    served = {finding["target"] for finding in audit.json["findings"]}
    default = rocsmith("audit", *tmp_path.glob("*.deb"), "--json")
    assert default.status == 0
    assert default.json["findings"] == []
    assert len(served) == 10
    assert {target["name"] for target in default.json["targets"]} == {*every.split(",")} - served
    shutil.rmtree(tmp_path)


def test_rocm_6_4_releases(tmp_path):
    ran = rocsmith("release", "--stack", "rocm-6.4", "--out", tmp_path, "--json")
    assert ran.status == 0, ran.stdout
    assert ran.codes == [], ran.stdout
    debs = [file["path"] for file in ran.json["artifacts"] if file["format"] == "deb"]
    assert debs == [
        f"rocsmith-rocm-6.4{part}_6.4.3-2_amd64.deb" for part in ("", "-dev", "-gfx1102")
    ]
    (own,) = (case for case in ran.json["cases"] if case["workload"] == "rocrand.generate")
    assert own["status"] == "pass"
    assert own["evidence"] == "executed"
    assert own["launches"] >= 3
    assert "ktn.model" in next(
        f["message"] for f in ran.json["findings"] if f["code"] == "left-out"
    )


def test_the_image_passes_as_a_docker_subject(engine, tmp_path):
    assert rocsmith("release", "--format", "oci", "--out", tmp_path).status == 0
    with next(tmp_path.glob("runtime-*.tar")).open("rb") as archive:
        (image,) = engine.images.load(archive)
    try:
        ran = rocsmith("smoke", f"docker:{image.tags[0]}", "--json")
    finally:
        engine.images.remove(image.id, force=True)
    assert {(case["status"], case["compiles"]) for case in ran.json["cases"]} == {("pass", 0)}


def test_the_extended_workloads_pass():
    ran = rocsmith("smoke", "stack:rocm-7.2", "--workload", "extended", "--json")
    assert {case["status"] for case in ran.json["cases"]} == {"pass"}, ran.stdout
    assert {workload["op"] for workload in ran.json["workloads"]} == {
        "conv",
        "gemm",
        "lstm",
        "batchnorm",
        "pooling",
    }
