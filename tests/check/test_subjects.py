"""Every kind of subject, through the command line."""

import json
import os
import zipfile
from pathlib import Path

import pytest
import zstandard

from rocsmith.formats.tree import Tree, lay, walk
from rocsmith.subjects import images
from rocsmith.subjects.contents import is_rocm_library
from tests.stacks import base_root
from tests.support import LIBRARIES, PREFIX, deb, remove, rocsmith, tar

LIBRARY = "libboost_atomic.so.1.90.0"
QUICK = ("--workload", "lstm", "--device", "virtual", "--json")


def snapshot(folder):
    return [(path, path.lstat().st_mtime_ns, path.lstat().st_size) for path in walk(folder)]


def passes(*subject):
    """Both commands find no error, and the precompiled kernels are used."""
    audit, smoke = rocsmith("audit", *subject, "--json"), rocsmith("smoke", *subject, *QUICK)
    assert audit.status == 0, audit.json["findings"]
    assert audit.codes == [], audit.json["findings"]
    assert smoke.status == 0, smoke.json["findings"]
    assert smoke.codes == [], smoke.json["findings"]
    assert [(case["target"], case["compiles"]) for case in smoke.json["cases"]] == [("gfx1102", 0)]


def make_rpm(services, folder, content):
    (folder / "file").write_bytes(content)
    (folder / "a.spec").write_text(
        "Name: a\nVersion: 1\nRelease: 1\nSummary: a\nLicense: MIT\nAutoReqProv: no\n%description\n"
        f"%install\ninstall -D /scratch/file %{{buildroot}}/usr/lib64/{LIBRARY}\n"
        "%files\n/usr/lib64/*\n"
    )
    sandbox = services.sandboxes.sandbox(services.roots.root(services.toolbox, "rpm"))
    defines = ("-D_rpmdir /scratch", "-D_tmppath /tmp", "-D__os_install_post %nil")
    sandbox.bind(folder, "/scratch", writable=True).run(
        ["rpmbuild", *defines, "-bb", "/scratch/a.spec"]
    ).check("rpmbuild")
    return next(folder.rglob("*.rpm"))


@pytest.mark.parametrize("kind", ["deb", "rpm", "arch"])
def test_a_package_over_a_base_supplies_what_the_base_lacks(services, breakable, tmp_path, kind):
    content = breakable.tree.host(f"{LIBRARIES}/{LIBRARY}").read_bytes()
    remove(breakable, f"{LIBRARIES}/{LIBRARY}")
    if kind == "deb":  # Through the link that a merged /usr has at /lib.
        (package := tmp_path / "a.deb").write_bytes(deb("", [(f"./lib/{LIBRARY}", content)]))
    elif kind == "rpm":
        package = make_rpm(services, tmp_path, content)
        (breakable.tree.top / "etc/ld.so.conf.d/lib64.conf").write_text("/usr/lib64\n")
    else:
        members = [
            (".PKGINFO", b""),
            ("etc/ld.so.conf.d/a.conf", b"/opt/a/lib\n"),
            (f"opt/a/lib/{LIBRARY}", content),
        ]
        (package := tmp_path / "a-1-1-x86_64.pkg.tar.zst").write_bytes(
            zstandard.compress(tar(members, "w"))
        )
    before = snapshot(breakable.tree.top)
    if kind == "deb":
        assert rocsmith("audit", breakable.tree.top, "--json").codes == ["library-unresolved"]
    passes(package, "--base", breakable.tree.top)
    assert snapshot(breakable.tree.top) == before


@pytest.fixture
def clean(services, inputs):
    return base_root(services, inputs.lock).top


@pytest.fixture
def prefix(installed, scratch):
    lay(installed.tree.host(PREFIX), scratch / "rocm")
    return scratch / "rocm"


def test_a_prefix_is_laid_over_its_base(prefix, clean):
    passes(prefix, "--base", clean)


def test_a_prefix_with_no_base_is_judged_on_this_machine(prefix):
    ran = rocsmith("audit", prefix, "--json")
    glibc = tuple(map(int, os.confstr("CS_GNU_LIBC_VERSION").split()[1].split(".")))
    assert ("needs GLIBC_2.38" in ran.stdout) == (glibc < (2, 38))
    assert ran.json["libraries"][0]["tensile"] == ["gfx1102"]


@pytest.mark.parametrize(
    "prefix",
    [pytest.param("usr", marks=pytest.mark.matrix), "opt/rocm"],
    ids=["Fedora", "Arch and AMD"],
)
def test_other_distributions_layouts(inputs, scratch, prefix):
    """Debian's binaries, moved to where the others have theirs."""
    for name in ("upstream", "build"):
        lay(inputs.services.roots.root(inputs.lock, name).top, scratch)
    folder = f"/{prefix}/{'lib64' if prefix == 'usr' else 'lib'}"
    (moved := Tree(scratch).host(folder)).mkdir(parents=True, exist_ok=True)
    for path in list((scratch / "usr/lib/x86_64-linux-gnu").iterdir()):
        if is_rocm_library(path.name) or path.name == "rocblas":
            path.rename(moved / path.name)
    options = (scratch, "--env", f"LD_LIBRARY_PATH={folder}", "--json")
    ran = rocsmith("audit", *options, "--gfx", "gfx1102")
    assert set(ran.codes) == {"model-reader-mismatch", "jit-rocm-headers-missing"}
    assert len(ran.json["libraries"][0]["tensile"]) == 14
    ran = rocsmith("smoke", *options, "--gfx", "gfx1102", "--workload", "lstm-inference")
    assert ran.status == 0
    assert ran.json["cases"][0]["status"] == "pass"


def test_a_wheel_is_laid_over_a_clean_root(prefix, tmp_path):
    """Wheels have no links, so each library is there once, under the name that is asked for."""
    wheel = tmp_path / "demo-1-py3-none-linux_x86_64.whl"
    links = {
        path.resolve(): path for path in walk(prefix) if path.is_symlink() and ".so." in path.name
    }
    with zipfile.ZipFile(wheel, "w") as archive:
        for path in filter(Path.is_file, walk(prefix)):
            if path not in links and path.name != "libamdhip64.so":
                archive.write(path, f"demo-1.data/platlib/demo/{path.relative_to(prefix)}")
    ran = rocsmith("audit", wheel, "--json")
    assert ran.codes == ["dlopen-name-missing"]
    ran = rocsmith("smoke", wheel, *QUICK)
    assert ran.status == 0
    assert ran.json["cases"][0]["compiles"] == 0
    wheel.unlink()


def image_archive(path, layers, environment=()):
    config = json.dumps({"config": {"Env": list(environment)}}).encode()
    names = [f"{n}/layer.tar" for n in range(len(layers))]
    manifest = json.dumps([{"Config": "c.json", "Layers": names}]).encode()
    members = [("manifest.json", manifest), ("c.json", config)]
    members += [(name, tar(layer, "w:gz")) for name, layer in zip(names, layers, strict=True)]
    path.write_bytes(tar(members, "w"))
    return path


def test_an_images_whiteouts_and_environment_are_applied(services, tmp_path):
    lower = [("a/old", b""), ("b/gone", b""), ("b/kept", b""), ("a/sub/old", b"")]
    upper = [("a/sub/new", b""), ("a/.wh..wh..opq", b""), ("b/.wh.gone", b""), ("b/.wh...", b"")]
    image = images.from_archive(
        services.cache, image_archive(tmp_path / "i.tar", [lower, upper], ["A=b=c"])
    )
    files = [
        str(path.relative_to(image.tree.top)) for path in walk(image.tree.top) if path.is_file()
    ]
    assert files == ["a/sub/new", "b/kept"]
    assert image.environment == {"A": "b=c"}


def test_an_image_in_docker_is_audited_with_its_environment(engine, installed):
    library = installed.tree.host(f"{LIBRARIES}/libroctx64.so.4").read_bytes()
    changes = ["ENV HSA_OVERRIDE_GFX_VERSION=gfx1100"]
    files = tar([("usr/lib/libroctx64.so.4", library)], "w")
    engine.api.import_image_from_data(
        files, repository="rocsmith-test", tag="subject", changes=changes
    )
    try:
        ran = rocsmith("audit", "docker:rocsmith-test:subject", "--json")
    finally:
        engine.images.remove("rocsmith-test:subject")
    assert set(ran.codes) == {"library-unresolved", "gfx-override-invalid"}
    assert "has no image" in rocsmith("audit", "docker:rocsmith-test:subject").stderr


def test_this_machine_is_a_base_and_keeps_the_users_variables(installed, tmp_path):
    (tmp_path / "usr/local/lib").mkdir(parents=True)
    library = installed.tree.host(f"{LIBRARIES}/libroctx64.so.4").read_bytes()
    (tmp_path / "usr/local/lib/libroctx64.so.4").write_bytes(library)
    ran = rocsmith("audit", tmp_path, "--base", "/", "--json", env={"HSA_OVERRIDE_GFX_VERSION": ""})
    assert "gfx-override-invalid" in ran.codes
    assert "libroctx64.so.4 needs" not in ran.stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["nowhere"], 'no file or folder "nowhere"'),
        (["notes.txt"], "Cannot unpack"),
        (["broken.deb"], "Cannot unpack"),
        pytest.param(["broken.rpm"], "Cannot unpack", marks=pytest.mark.downloads),
        (["broken.whl"], "Cannot unpack"),
        (["half.tar"], "not a whole image archive"),
        (["empty", "empty"], "Only package files"),
        (["empty", "--base", "upstream:rocm-72"], "Did you mean"),
        (["empty", "--env", "A"], "NAME=VALUE"),
        (["empty.tar"], "has no ROCm library"),
    ],
)
def test_what_is_no_subject_is_refused(tmp_path, words, message):
    for name in ("notes.txt", "broken.deb", "broken.rpm", "broken.whl"):
        (tmp_path / name).write_text("not what the name says")
    (tmp_path / "empty").mkdir()
    (tmp_path / "half.tar").write_bytes(
        tar([("manifest.json", b'[{"Config": "c", "Layers": []}]')])
    )
    image_archive(tmp_path / "empty.tar", [])
    ran = rocsmith("smoke", *words, cwd=tmp_path)
    assert ran.status == 2
    assert message in ran.stderr
