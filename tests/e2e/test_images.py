"""The images, in a real engine and under other people's tools."""

import json
import os
import shutil
import subprocess
import tarfile
import time
from contextlib import closing, contextmanager
from dataclasses import replace

import docker
import pytest
from packageurl import PackageURL

from rocsmith.check.workloads.suite import smoke
from rocsmith.formats.placeholders import placeholder
from rocsmith.formats.tree import is_regular, lay, walk
from rocsmith.packaging.images.referrers import ARTIFACT_TYPES
from rocsmith.slim.fat_binaries import FatBinary
from rocsmith.subjects import images
from rocsmith.subjects.installed import base_archive
from tests.e2e import containers
from tests.packaging import registries
from tests.packaging.bills import check_bill
from tests.support import LIBRARIES, TOP, edit, rocsmith, set_release

pytestmark = pytest.mark.matrix


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    top = tmp_path_factory.mktemp("images")

    def run(*options):
        out = top / "-".join(["out", *options])
        ran = rocsmith("release", *options, "--out", out, "--json")
        assert ran.status == 0, ran.stdout + ran.stderr
        archives = [out / file["path"] for file in ran.json["artifacts"] if file["format"] == "oci"]
        return out, archives[0], ran

    yield run
    shutil.rmtree(top)


@contextmanager
def loaded(engine, archive):
    with archive.open("rb") as file:
        (image,) = engine.images.load(file)
    try:
        yield image
    finally:
        for name in engine.images.get(image.id).tags:
            engine.images.remove(name, force=True)


def layers(archive):
    with tarfile.open(archive) as tar:
        return json.load(tar.extractfile("manifest.json"))[0]["Layers"]


def test_images_for_two_targets_share_every_layer_but_the_last(release):
    first, second = (
        layers(release("--format=oci", f"--gfx={gfx}")[1]) for gfx in ("gfx1102", "gfx90a")
    )
    assert len(first) == 4
    assert first[:-1] == second[:-1]
    assert first[-1] != second[-1]


@pytest.fixture
def registry(services, checkers, tmp_path):
    with registries.serving(services, checkers, tmp_path) as address:
        yield address
    shutil.rmtree(tmp_path / "data", ignore_errors=True)


def test_publish_pushes_and_the_digest_pulls(release, engine, registry, inputs):
    out, archive, _ = release()
    ran = rocsmith("publish", out, "--push", f"{registry}/rocm")
    tagged, digest = ran.stdout.strip().split("@")
    assert ran.status == 0
    assert tagged == f"{registry}/rocm:runtime-rocm-7.2-gfx1102"
    with loaded(engine, archive) as image:
        pushed = image.id
    pulled = engine.images.pull(f"{registry}/rocm@{digest}")
    try:
        assert pulled.id == pushed
        assert pulled.attrs["Size"] < 700e6
        own = {
            key.rpartition(".")[2]: value
            for key, value in pulled.labels.items()
            if "rocsmith" in key
        }
        assert own == {"stack": "rocm-7.2", "targets": "gfx1102", "lock": inputs.lock.sha256}
        assert containers.run(engine, pulled.id, ["id"], read_only=True).output.startswith(
            "uid=1000(user)"
        )
    finally:
        engine.images.remove(pulled.id, force=True)


@pytest.fixture
def containerd_engine(services, checkers, scratch):
    """sid's Docker engine, with the containerd image store and no network of its own."""
    if os.geteuid():
        pytest.skip("Only root can start a Docker engine.")
    lay(services.roots.root(checkers, "containerd").top, root := scratch / "root")
    (root / "etc/passwd").write_text("root:x:0:0::/root:/bin/sh\n")
    (root / "etc/group").write_text("root:x:0:\n")
    script = """
        mount --bind "$1" "$1"; cd "$1"; mkdir -p dev proc sys run tmp old
        for name in dev proc sys; do mount --rbind /$name $name; done
        pivot_root . old
        exec dockerd --feature containerd-snapshotter --bridge none --iptables=false \\
            --ip6tables=false --ip-forward=false --log-level error -H unix:///socket"""
    command = ["unshare", "--mount", "sh", "-ec", script, "sh", root]
    with subprocess.Popen(command, env={"PATH": "/usr/sbin:/usr/bin"}) as daemon:
        try:
            while daemon.poll() is None and not (root / "socket").exists():
                time.sleep(0.1)
            yield root
        finally:
            daemon.terminate()


def test_the_containerd_store_loads_pulls_and_runs_and_oras_finds_the_referrers(
    release, containerd_engine, registry, tmp_path
):
    out, archive, _ = release()
    root = containerd_engine
    (link := tmp_path / "s").symlink_to(root / "socket")
    ran = rocsmith("publish", out, "--push", f"{registry}/rocm")
    assert ran.status == 0, ran.stderr
    tagged, digest = ran.stdout.strip().split("@")
    with closing(docker.DockerClient(f"unix://{link}")) as client:
        assert "containerd.snapshotter" in str(client.info()["DriverStatus"])
        with loaded(client, archive) as image:
            assert containers.run(client, image.tags[0], ["id"]).output.startswith("uid=1000(user)")
        client.images.pull(tagged)
        assert containers.run(client, tagged, ["id"]).output.startswith("uid=1000(user)")
    discover = ["oras", "discover", "--plain-http", "--format=json", f"{registry}/rocm@{digest}"]
    listed = subprocess.check_output(["chroot", root, *discover]).decode()
    assert all(f'"{kind}"' in listed for kind in ARTIFACT_TYPES.values())


@pytest.mark.skipif(not shutil.which("micromamba"), reason="syft comes from micromamba.")
def test_syft_reads_each_packages_distribution_and_source(release, inputs, tmp_path):
    subprocess.run(
        ["micromamba", "create", "-qyp", tmp_path / "e", "-c", "conda-forge", "syft"], check=True
    )
    command = [tmp_path / "e/bin/syft", "convert", next(release()[0].glob("*.cdx.json")), "-ojson"]
    quiet = os.environ | {"SYFT_CHECK_FOR_APP_UPDATE": "false"}
    read = json.loads(subprocess.check_output(command, env=quiet))
    assert read["distro"]["id"] == "debian"
    assert read["distro"]["versionID"] == "13"
    debs = [package for package in read["artifacts"] if package["type"] == "deb"]
    sources = {(p.name, p.version): p.source for p in inputs.lock.packages.values()}
    assert len(debs) > 100
    for deb in debs:
        about = PackageURL.from_string(deb["purl"]).qualifiers
        assert about["upstream"].partition("@")[0] == sources[deb["name"], deb["version"]]
        assert about["distro"] in {"debian-13", "debian-sid"}


def test_skopeo_accepts_the_archive_in_both_forms(release, services, checkers, scratch):
    sandbox = services.sandboxes.tools(checkers.packages_of("images")).bind(
        release()[1], "/image.tar"
    )
    # It gives the files that it unpacks their owner, who is root.
    sandbox = replace(sandbox.bind(scratch, "/job", writable=True), user=0)
    for form in ("oci-archive", "docker-archive"):
        command = ["skopeo", "--insecure-policy", "--tmpdir=/job", "copy", f"{form}:/image.tar"]
        sandbox.run([*command, f"dir:/job/{form}"]).check("skopeo")
        assert len(json.loads((scratch / form / "manifest.json").read_bytes())["layers"]) == 4


def test_the_dockerfile_installs_onto_another_base(
    release, engine, inputs, installed, gfx1102, scratch
):
    for deb in release()[0].glob("*.deb"):
        shutil.copy(deb, scratch)
    shutil.copy(TOP / "containers/Dockerfile", scratch)
    engine.api.import_image_from_file(
        str(base_archive(inputs.services.cache, inputs.services.sandboxes, inputs.base)), "own-base"
    )
    try:
        arguments = {"BASE": "own-base"}
        image, _ = engine.images.build(
            path=str(scratch), buildargs=arguments, network_mode="none", forcerm=True
        )
        try:
            assert image.attrs["Size"] < 700e6
            assert (
                containers.run(engine, image.id, ["dpkg", "-s", "rocsmith-rocm-7.2-gfx1102"]).status
                == 0
            )
            (workload,) = inputs.project.workloads(["lstm-dropout"])
            case = containers.run_workload(
                engine, image.id, inputs.services, installed, gfx1102, workload
            )
            assert case.status == "pass", case.log
            assert case.compiles == 0, case.log
        finally:
            engine.images.remove(image.id, force=True)
    finally:
        # With the first stage of the build, which has no name.
        base = engine.images.get("own-base")
        for stage in engine.images.list(filters={"dangling": True}):
            if base.id in (step["Id"] for step in stage.history()):
                engine.images.remove(stage.id, force=True)
        engine.images.remove("own-base", force=True)


def test_a_trimmed_image_is_small_and_keeps_the_targets_code_as_it_was(
    release, inputs, installed, gfx1102, scratch
):
    _, archive, ran = release("--format=oci", "--trim")
    assert archive.stat().st_size < 163.7e6
    assert "No GPU has loaded" in ran.stdout
    services, trimmed = inputs.services, images.from_archive(inputs.services.cache, archive)
    assert sum(file.stat().st_size for file in filter(is_regular, walk(trimmed.tree.top))) < 500e6
    (case,) = smoke(
        services.testbeds,
        trimmed,
        [gfx1102],
        inputs.project.workloads(["lstm-dropout"]),
        kernel_db=False,
    )
    assert case.status == "pass"
    assert case.compiles > 0

    for name, subject in (("old", installed), ("new", trimmed)):
        with subject.tree.host(f"{LIBRARIES}/librocblas.so.5").open("rb") as file:
            for index, bundle in enumerate(FatBinary(file).registered):
                file.seek(bundle.start)
                (scratch / f"{name}-{index}").write_bytes(file.read(bundle.size))
    script = """
        clang-22 -w -I/usr/include/amd_comgr /unbundle.c -lamd_comgr -o /tmp/unbundle
        id=hipv4-amdgcn-amd-amdhsa--gfx1102
        for new in new-*; do
            others=$(clang-offload-bundler-22 --type=o --list --input=$new | grep -v "^host\\|$id")
            clang-offload-bundler-22 --type=o --unbundle --targets=$(echo $others | tr ' ' ,) \\
                --input=$new $(printf ' --output=/tmp/%s' $others)
            (cd /tmp && stat -c %s $others)
            for file in $new old-${new#*-}; do
                clang-offload-bundler-22 --type=o --unbundle --targets=$id --input=$file \\
                    --output=/tmp/${file%-*}
            done
            /tmp/unbundle $new $id /tmp/comgr
            [ $(md5sum /tmp/old /tmp/new /tmp/comgr | cut -c-32 | uniq | wc -l) = 1 ]
        done"""
    sandbox = (
        inputs.sandbox("build")
        .bind(scratch, "/job")
        .bind(TOP / "tests/e2e/unbundle.c", "/unbundle.c")
    )
    sizes = sandbox.run(["sh", "-euc", script], cwd="/job").check("Unbundling").split()
    assert len(list(scratch.glob("new-*"))) == len(list(scratch.glob("old-*"))) > 50
    assert set(map(int, sizes)) == {len(placeholder(0))}


def test_devel_compiles_and_builder_plans_in_the_engine(release, engine, services):
    out, _, _ = release("--image=devel,builder")
    assert {"numpy", "hipcc"} <= {component["name"] for component in check_bill(services, out)}
    options = {
        "read_only": True,
        "tmpfs": {"/tmp": "exec"},
        "volumes": [f"{TOP}/kernels:/kernels:ro"],
    }
    with loaded(engine, next(out.glob("devel-*.tar"))) as image:
        script = "cd; hipcc --genco --offload-arch=gfx1102 /kernels/conv2d.hip -oa; grep -c gfx a"
        assert (
            int(containers.run(engine, image.id, ["sh", "-ec", script], **options).check("hipcc"))
            > 0
        )
    with loaded(engine, next(out.glob("builder-*.tar"))) as image:
        done = containers.run(engine, image.id, ["rocsmith", "plan", "--offline"], **options)
        assert "miopen" in done.check("rocsmith")


def test_devel_fails_its_test_without_the_device_libraries(own_project):
    folder = "/usr/lib/llvm-22/lib/clang/22/amdgcn/bitcode"
    edit(own_project / "containers/devel.yaml", "links:", f"links:\n  {folder}: /nowhere")
    ran = rocsmith(
        "release", "--format=oci", "--image=devel", "--workload=lstm", "--json", cwd=own_project
    )
    assert ran.status == 1
    assert ran.codes[0] == "device-libs-missing"
    assert ran.json["artifacts"] == []
    for name in ("compile", "clang", "xla"):
        assert f"Test {name} of the image devel" in ran.stdout


def test_users_add_packages_and_files_in_yaml(own_project, services):
    (own_project / "app").mkdir()
    (own_project / "app/hello").write_text("#!/bin/sh\necho '{\"a\": 4}' | jq .a\n")
    (own_project / "containers/mine.yaml").write_text(
        "{repository: mine, parts: [], packages: [jq], files: {/bin: app}, tests: {hello: hello}}"
    )
    set_release(own_project, "rocm-7.2", images=["mine"])
    assert "image-mine was added" in rocsmith("lock", cwd=own_project).stdout
    assert rocsmith("release", "--format=oci", "--image=mine", cwd=own_project).status == 0
    subject = images.from_archive(services.cache, next(own_project.glob("dist/mine-*.tar")))
    assert services.sandboxes.sandbox(subject.tree).run(["/bin/hello"]).output == "4\n"


def test_apt_installs_python_in_an_image_and_ctypes_finds_miopen(own_project, services, engine):
    mirror = services.store.mirrors.mirror
    edit(own_project / "containers/runtime.yaml", "command:", f"apt_mirror: {mirror}\ncommand:")
    assert rocsmith("release", "--format=oci", cwd=own_project).status == 0
    script = """
        apt-get update && apt-get install --yes --no-install-recommends python3
        python3 -c 'import ctypes, sqlite3, zlib; ctypes.CDLL("libMIOpen.so.1")'"""
    with loaded(engine, next(own_project.glob("dist/runtime-*.tar"))) as image:
        done = containers.run(engine, image.id, ["sh", "-ec", script], user=0, network_mode="host")
    assert done.status == 0, done.tail
