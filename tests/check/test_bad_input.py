"""Input that must be refused with its cause, and never pass in part."""

import hashlib
import json
import os
import threading

import pytest

from rocsmith import Rocsmith
from rocsmith.errors import UsageError
from rocsmith.libraries.workload_files import workloads_in
from rocsmith.spec.recipe import Recipe
from tests.support import deb, rocsmith, tar

LAYER = tar([("usr/a", b"a"), ("usr/b", b"b")], "w")
DRIVER = "MIOpenDriver conv -n {} -c 3 -H 8 -W 8 -k 4 -y 3 -x 3\n"


def oci(*configs, layer=LAYER):
    blobs = {}

    def blob(data, stored=None):
        blobs[f"blobs/sha256/{hashlib.sha256(data).hexdigest()}"] = stored or data
        return {"digest": f"sha256:{hashlib.sha256(data).hexdigest()}"}

    images = (
        {"config": blob(json.dumps(c).encode()), "layers": [blob(LAYER, layer)]} for c in configs
    )
    index = {"manifests": [blob(json.dumps(image).encode()) for image in images]}
    return tar([("index.json", json.dumps(index).encode()), *blobs.items()], "w")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (oci({}), "has no ROCm library"),
        (oci({}, {"os": "linux"}), "has 2 images"),
        (oci({}, layer=tar([("usr/a", b"x")], "w")), "does not match its digest"),
        (oci({"architecture": "arm64"}), "is for arm64"),
        (oci(None), "not a whole image"),
        (oci({"config": {"Env": [1]}}), "not a list of NAME=VALUE"),
        (LAYER[:1024], "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_image_that_cannot_be_judged_whole(tmp_path, content, message):
    (tmp_path / "image.tar").write_bytes(content)
    with pytest.raises(UsageError, match=message):
        Rocsmith(home=tmp_path / "home").audit(tmp_path / "image.tar")


def test_precompile_misses_miopen_before_it_misses_a_target(tmp_path):
    (tmp_path / "image.tar").write_bytes(oci({}))
    with pytest.raises(UsageError, match="has no libMIOpen"):
        Rocsmith(home=tmp_path / "home").precompile(tmp_path / "image.tar", out=tmp_path / "out")


def test_two_versions_of_one_package(tmp_path):
    for version in ("1.9", "1.10"):
        (tmp_path / f"pkg_{version}.deb").write_bytes(deb("Package: pkg\n", []))
    with pytest.raises(UsageError, match="both the package pkg"):
        Rocsmith(home=tmp_path / "home").audit(list(tmp_path.glob("*.deb")))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"# {DRIVER.format(1)}workload:\n  - {{name: aa, op: gemm}}\n", 'unknown key "workload"'),
        ("".join(map(DRIVER.format, range(1, 10_100))), "more than 10,000"),
    ],
    ids=["misspelt", "too many"],
)
def test_a_workload_file_is_never_read_in_part(tmp_path, text, message):
    (tmp_path / "work").write_text(text)
    with pytest.raises(UsageError, match=message):
        workloads_in(tmp_path / "work")


def test_a_log_can_come_through_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=(DRIVER.format(7),), daemon=True).start()
    assert [workload.input[0] for workload in workloads_in(pipe)] == [7]


@pytest.mark.parametrize(
    ("script", "status", "message"),
    [
        ("smoke / --timeout inf", 2, "finite"),
        ("smoke / --timeout nan", 2, "finite"),
        ("targets >/dev/full", 3, "No space"),
        ("targets --json >&-", 3, "closed"),
        ("triage - <&-", 2, "closed"),
        ("audit \"$(printf 'a\\033[2J')\"", 2, "a\\x1b[2J"),
    ],
)
def test_odd_arguments_and_streams_get_a_message(tmp_path, script, status, message):
    ran = rocsmith(before=("sh", "-c", f'"$@" {script}', "sh"), env={"ROCSMITH_HOME": tmp_path})
    assert ran.status == status, ran.stderr
    assert message in ran.stderr, ran.stderr


def test_a_folded_summary_is_one_line_and_a_line_separator_is_not():
    recipe = {"name": "aa", "version": "1", "license": "MIT", "source": {}}
    assert Recipe.model_validate(recipe | {"summary": "One line\n"}).summary == "One line"
    with pytest.raises(ValueError, match="summary"):
        Recipe.model_validate(recipe | {"summary": "Two\u2028lines"})


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("gfx940;gfx941;gfx1250", "gfx940 gfx941 gfx1250"),
        ("AMD Instinct MI250X/MI250", "gfx90a"),
        (
            "Advanced Micro Devices, Inc. [AMD/ATI] Navi 33 [Radeon RX 7600/7600 XT] (rev cf)",
            "gfx1102",
        ),
        ("Strix Halo [Radeon Graphics], Phoenix1", "gfx1151 gfx1103"),
        ("gfx103X-igpu", "gfx1033 gfx1035 gfx1036"),
    ],
)
def test_cards_as_other_tools_name_them(project, text, names):
    assert [target.name for target in project.targets.parse(text)] == names.split()
