"""`slim` on Debian's llama.cpp and on CuPy's wheel."""

import shutil
import subprocess
import sys
import zipfile

import pytest

from rocsmith.formats import code_objects, elf
from rocsmith.lock import model
from rocsmith.subjects.subject import Subject
from tests.e2e import containers
from tests.e2e.test_images import loaded
from tests.programs.test_applications import BENCH, MAKE_MODEL
from tests.slim.layers import image_archive
from tests.support import TOP, rocsmith

pytestmark = pytest.mark.matrix


@pytest.fixture
def llama(services, scratch):
    """Return the root, after making a model in scratch/work."""
    root = services.roots.root(model.read(TOP / "tests/tools/lockfiles/programs.lock"), "llama")
    (work := scratch / "work").mkdir()
    words = (
        "--gfx=gfx1100",
        "--no-launch",
        "--out",
        scratch / "made",
        "--",
        "sh",
        "-c",
        MAKE_MODEL,
    )
    assert rocsmith("run", root.top, *words, cwd=work).status == 0
    shutil.copy(scratch / "made/program-output/gfx1100/llama-dense.gguf", work)
    return root


def slimmed(subject, scratch):
    words = ("--gfx=gfx1100", "--out", scratch / "out", "--json", "--", *BENCH)
    report = rocsmith("slim", subject, *words, cwd=scratch / "work").json
    assert report["status"] == "pass"
    assert report["slimmed"]["kept"] == []
    assert report["sizes"]["after"] <= report["sizes"]["before"] / 5
    words = ("--gfx=gfx1100,gfx1030", "--json", "--", *BENCH)
    ran = rocsmith("run", scratch / "out", *words, cwd=scratch / "work")
    assert [case["status"] for case in ran.json["cases"]] == ["pass", "fail"]
    assert ran.json["cases"][0]["machine_code"] == report["cases"][-1]["machine_code"]
    return report["cases"][-1]


def test_the_llama_root_is_a_fifth_and_serves_one_card_also_behind_another(llama, scratch):
    assert slimmed(llama.top, scratch)["launches"] > 500
    words = ("--gfx=gfx1100", "--beside=gfx1030", "--device=virtual", "--json", "--")
    ran = rocsmith(
        "run", scratch / "out", *words, *BENCH, "--device", "ROCm1", cwd=scratch / "work"
    )
    (case,) = ran.json["cases"]
    assert case["status"] == "pass"
    assert case["launches"] > 500
    assert case["beside"] == [{"device": "gfx1030", "launches": 0}]


def test_the_llama_image_runs_in_docker(llama, scratch, services, project, engine):
    libraries = "./usr/lib/x86_64-linux-gnu"
    apart = [f"{libraries}/rocblas", f"{libraries}/ggml"]
    groups = [[*(f"--exclude={folder}" for folder in apart), "."], *([folder] for folder in apart)]
    layers = [scratch / f"{number}.tar" for number in range(3)]
    for path, words in zip(layers, groups, strict=True):
        subprocess.run(["tar", "-cf", path, "-C", llama.top, *words], check=True)
    image_archive(scratch / "in.tar", layers, "rocsmith-test/llama:1")
    for path in layers:
        path.unlink()
    proved = slimmed(scratch / "in.tar", scratch)
    with loaded(engine, scratch / "out") as image:
        assert image.attrs["Size"] < (scratch / "in.tar").stat().st_size / 4
        subject = Subject("", llama)
        options = {"volumes": [f"{scratch / 'work'}:/work:ro"], "working_dir": "/work"}
        options["tmpfs"] = {"/tmp": ""}  # The root has none, and comgr needs it.
        own, other = (
            containers.run_on_virtual_gpu(
                engine, image.id, services, subject, project.targets.named(name), BENCH, **options
            )
            for name in ("gfx1100", "gfx1030")
        )
    assert own.finished.status == 0
    assert other.finished.status != 0
    assert own.trace.launches == {
        kernel["name"]: kernel["launches"] for kernel in proved["kernels"]
    }


def test_cupy_installs_with_the_same_code_for_its_target(scratch, inputs):
    pip = (sys.executable, "-m", "pip", "--quiet")
    pinned = ("--no-deps", "--python-version=3.11", "--only-binary=:all:")
    wanted = ("--require-hashes", "-r", TOP / "tests/tools/cupy.txt", "-d", scratch / "in")
    subprocess.run([*pip, "download", *pinned, *wanted], check=True)
    (wheel,) = (scratch / "in").iterdir()
    assert rocsmith("slim", wheel, "--gfx=gfx90a", "--out", scratch / "out").status == 0
    target = ("--no-index", "--no-compile", "--target", scratch / "new")
    subprocess.run([*pip, "install", *pinned, *target, scratch / "out" / wheel.name], check=True)
    with zipfile.ZipFile(wheel) as original:
        original.extractall(scratch / "old")
    fat = [p for p in (scratch / "new").rglob("*.so") if elf.extent(p, ".hip_fatbin")[1]]
    for path in fat:
        assert {code.name for bundle in code_objects.in_library(path) for code in bundle} == {
            "gfx90a"
        }
    script = """
        for side in old new; do
            mkdir /tmp/$side; cd /tmp/$side
            for path in "$@"; do cp /job/$side/$path .; done
            llvm-objdump-22 --offloading *.so
            for code in *--gfx90a*; do sha256sum <$code; done | sort >/tmp/$side.sums
        done >/dev/null
        [ "$(cat /tmp/old.sums)" = "$(cat /tmp/new.sums)" ]; wc -l </tmp/new.sums"""
    paths = [str(path.relative_to(scratch / "new")) for path in fat]
    done = inputs.sandbox("build").bind(scratch, "/job").run(["sh", "-ec", script, "sh", *paths])
    assert int(done.check("Comparing the code")) >= len(fat) == 3
