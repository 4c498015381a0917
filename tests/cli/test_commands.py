import json
import re

import pytest

from tests.support import TOP, rocsmith


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["release", "--gfx", "gfx1150"], "no Tensile files.*nearest target that works is gfx1151"),
        (["release", "--gfx", "gfx110"], "Unknown target"),
        (["release", "--stack", "rocm-72"], 'Did you mean "rocm-7.2"'),
        (["release", "--format", "dep"], 'Did you mean "deb"'),
        (["release", "--workload", "lsmt"], 'Did you mean "lstm"'),
        (["release", "--out", TOP / "README.md"], "not a folder"),
        (["release", "--stack", "rocm-6.4", "--format", "oci"], "has no image"),
        (["release", "--gfx", "gfx11-generic"], "does not support gfx11-generic"),
        (["build", "miopne"], 'Did you mean "miopen"'),
        (["smoke", "stack:toolbox"], "nothing to build"),
        (["lock"], "rocsmith init"),
    ],
)
def test_bad_usage_exits_2_before_any_work(tmp_path, arguments, message):
    ran = rocsmith(*arguments, "--json", cwd=tmp_path, env={"ROCSMITH_HOME": tmp_path / "home"})
    assert ran.status == 2
    assert re.search(f"(?s){message}", ran.stderr)
    assert ran.json["schema"] == 1
    assert ran.json["status"] == "error"
    assert not (tmp_path / "home/store").exists()


def test_offline_with_an_empty_store_is_the_machines_fault(tmp_path):
    ran = rocsmith("--offline", "release", cwd=tmp_path, env={"ROCSMITH_HOME": tmp_path / "home"})
    assert ran.status == 3
    assert "rocsmith fetch" in ran.stderr


def test_targets_prints_one_json_document():
    ran = rocsmith("targets", "RX", "7900", "XTX", "gfx90a:xnack-", "--json")
    found = [(target["name"], target["database"]) for target in json.loads(ran.stdout)["targets"]]
    assert found == [("gfx1100", "gfx1100_48"), ("gfx90a", "gfx90a68")]
    assert "MI250X" in rocsmith("targets").stdout


def test_init_keeps_what_is_there_and_its_files_are_then_used(tmp_path):
    assert rocsmith("init", cwd=tmp_path).status == 0
    targets = tmp_path / "kernels/targets.yaml"
    targets.write_text(targets.read_text().replace("RX 7600", "My Card"))
    again = rocsmith("init", "--json", cwd=tmp_path).json
    assert again["written"] == []
    assert "kernels/targets.yaml" in again["kept"]
    assert "gfx1102" in rocsmith("targets", "my card", cwd=tmp_path).stdout


@pytest.mark.downloads
def test_doctor_passes_here_and_names_a_mirror_that_has_nothing(server):
    ran = rocsmith("doctor", "--json")
    checks = {check["name"]: check["status"] for check in ran.json["checks"]}
    assert checks["sandbox"] == checks["downloads"] == "ok"
    broken = rocsmith("doctor", env={"ROCSMITH_MIRROR": server.url})
    assert broken.status == 3
    assert "HTTP 404" in broken.stdout
