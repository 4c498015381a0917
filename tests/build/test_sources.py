"""Recipes as users write them: where sources come from, patches, plans and failed builds."""

import hashlib
import io
import subprocess
import uuid
import zipfile
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from rocsmith.engine.memory import available_memory
from rocsmith.errors import BuildError, MachineError, UsageError
from rocsmith.lock import drift, model
from rocsmith.release.locking import relock
from rocsmith.spec.project import Project
from tests.stacks import StackUnderTest, with_jobs
from tests.support import add_recipe, edit, rocsmith, set_release, tar

PATCH = "--- a/note\n+++ b/note\n@@ -1,2 +1,2 @@\n first\n-old\n+{}\n"
COPY = {"root": "tools", "script": "mkdir -p $DESTDIR/usr/share; cp -r lib $DESTDIR/usr/share"}
PER_TARGET = {
    "root": "tools",
    "per_target": True,
    "script": "mkdir -p $DESTDIR/usr/share; cat $REQUIRED/share/lib/note >$DESTDIR/usr/share/$GFX",
}


@pytest.fixture
def demo(own_project, services):
    """`low` is a patched archive, and `high` is built from it for each target."""
    fresh = uuid.uuid4().hex.encode()
    members = [("lib-1/note", b"first\nold\n"), ("lib-1/LICENSE", b"Terms " + fresh)]
    source = {"archives": [{"name": "lib", "file": "lib.tar.xz"}], "patches": ["fix.patch"]}
    add_recipe(own_project, "low", source=source, build=COPY, files={"common": ["usr"]})
    (own_project / "recipes/low/lib.tar.xz").write_bytes(tar(members))
    (own_project / "recipes/low/fix.patch").write_text(PATCH.format("new"))
    files = {"target": ["usr/share/{gfx}"]}
    add_recipe(own_project, "high", requires=["low"], build=PER_TARGET, files=files)
    idle = {"root": "tools", "script": f"# {fresh.decode()}"}
    add_recipe(own_project, "other", build=idle, files={})
    set_release(
        own_project, "rocm-7.2", recipes=["high", "other"], workloads=[], image=None, images=[]
    )

    def inputs(using=services):
        if drifted():
            relock(using.cache, using.sandboxes, Project(own_project), "rocm-7.2").write()
        return StackUnderTest.load(using, Project(own_project), "rocm-7.2")

    def drifted():
        project = Project(own_project)
        lock = model.read(own_project / "lockfiles/rocm-7.2.lock")
        return any(drift.spec_drift(project, project.stack("rocm-7.2"), lock))

    def take(**source):
        add_recipe(own_project, "low", source=source, build=COPY, files={"common": ["usr"]})

    def low():
        (built,) = inputs().only(("low",)).build(["gfx1102"])
        return built.folder / "common/share"

    return SimpleNamespace(folder=own_project, inputs=inputs, take=take, low=low, members=members)


def test_plan_says_what_a_patch_a_comment_and_a_new_target_rebuild(demo):
    def plan(gfx="gfx1102"):
        ran = rocsmith("plan", "--gfx", gfx, "--json", "--offline", cwd=demo.folder)
        return {(b["recipe"], b["target"]): b["why"] for b in ran.json["builds"] if not b["cached"]}

    def build(*targets):
        built = demo.inputs().build(targets)
        return {(result.recipe, result.target) for result in built if not result.cached}

    assert plan().keys() == build("gfx1102") != set()
    edit(demo.folder / "recipes/low/recipe.yaml", "name: low", "# A comment.\nname: low")
    assert plan() == {}
    assert plan("gfx1102,gfx90a").keys() == build("gfx1102", "gfx90a") == {("high", "gfx90a")}

    (demo.folder / "recipes/low/fix.patch").write_text(PATCH.format("newer"))
    assert "file recipes/low/fix.patch" in rocsmith("plan", cwd=demo.folder).stderr
    assert rocsmith("lock", "--offline", cwd=demo.folder).status == 0
    planned = plan()
    assert planned[("low", None)] == ["recipes/low/fix.patch has changed"]
    assert planned[("high", "gfx1102")] == ["it requires low, which has changed"]
    assert (
        planned.keys() == build("gfx1102") == {("low", None), ("high", None), ("high", "gfx1102")}
    )
    built = demo.inputs().build(["gfx1102"])[-1]
    assert (built.folder / "target/share/gfx1102").read_text() == "first\nnewer\n"


@pytest.mark.parametrize(
    "patch",
    [
        PATCH.format("new").replace(" first", " drifted"),
        PATCH.format("old").replace("-old", "-older"),
        PATCH.format("new").replace("note", "gone"),
        "No patch at all.\n",
        "",
    ],
    ids=["context", "applied", "no-file", "garbage", "empty"],
)
def test_a_patch_that_does_not_apply_stops_the_build(demo, patch):
    (demo.folder / "recipes/low/fix.patch").write_text(patch)
    with pytest.raises(BuildError, match=r"patch recipes/low/fix\.patch does not apply"):
        demo.low()


def test_an_archive_is_pinned_at_its_first_download_and_its_licence_ships(demo, server, services):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in demo.members:
            archive.writestr(name, content)
    (server.folder / "download").write_bytes(buffer.getvalue())
    url = f"{server.url}/download"
    demo.take(archives=[{"name": "lib", "url": url}])
    share = demo.low()
    assert (share / "lib/note").read_text() == "first\nold\n"
    assert (share / "doc/low/lib.LICENSE").read_bytes() == demo.members[1][1]
    hashed, origins = hashlib.sha256(buffer.getvalue()).hexdigest(), share / "doc/low/ORIGINS"
    assert f"From: {server.url}/download\n  sha256: {hashed}" in origins.read_text()

    (pinned,) = demo.inputs().lock.upstreams.values()
    services.store.path(pinned).unlink()
    (server.folder / "download").write_bytes(b"replaced")
    with pytest.raises(MachineError, match=f"but the lock has {hashed}"):
        replace(services.store, pause_seconds=0).upstream(pinned)


def test_a_wrong_hash_for_a_file_is_refused(demo):
    demo.take(archives=[{"name": "lib", "file": "lib.tar.xz", "sha256": "a" * 64}])
    with pytest.raises(UsageError, match="but its recipe says aaaa"):
        demo.inputs()


def test_a_git_commit_gives_the_same_files_whatever_came_later(
    demo, tmp_path, services, monkeypatch
):
    settings = "[user]\nname = t\nemail = t@localhost\n[core]\nautocrlf = true\n"
    (tmp_path / "config").write_text(settings + '[protocol "file"]\nallow = always\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))

    def commit(name, text, *before):
        def git(*words):
            return subprocess.check_output(["git", "-C", tmp_path / name, *words], text=True)

        (tmp_path / name).mkdir(exist_ok=True)
        (tmp_path / name / "note").write_text(text)
        for words in (["init"], *before, ["add", "."], ["commit", "-m", "note"]):
            git(*words)
        return git("rev-parse", "HEAD").strip()

    commit("inner", "inner\n")
    wanted = commit("outer", f"{uuid.uuid4()}\n", ["submodule", "add", str(tmp_path / "inner")])
    text = (tmp_path / "outer/note").read_bytes()
    commit("outer", "later\n")
    source = {"name": "lib", "url": (tmp_path / "outer").as_uri(), "commit": wanted}
    demo.take(git=[source])
    files = demo.low() / "lib"
    assert (files / "note").read_bytes() == text
    assert (files / "inner/note").read_bytes() == b"inner\n"
    assert not list(files.rglob(".git"))

    (pinned,) = demo.inputs().lock.upstreams.values()
    services.store.path(pinned).unlink()
    assert services.store.upstream(pinned).name == pinned.sha256
    demo.take(git=[source | {"commit": "a" * 40}])
    with pytest.raises(UsageError, match="has no commit aaaa"):
        demo.inputs()


def test_an_exclusion_reaches_what_is_built_on_it_and_is_reported(demo):
    exclusions = [{"targets": ["gfx803"], "why": "It needs packed arithmetic."}]
    files = {"target": ["usr/share/{gfx}"]}
    add_recipe(
        demo.folder, "high", requires=["low"], build=PER_TARGET, files=files, exclusions=exclusions
    )
    script = "mkdir -p $DESTDIR/usr/top; cp $REQUIRED/share/$GFX $DESTDIR/usr/top"
    build, files = PER_TARGET | {"script": script}, {"target": ["usr/top"]}
    add_recipe(demo.folder, "other", requires=["high"], build=build, files=files)
    ran = rocsmith("plan", "--gfx", "gfx803,gfx1102", "--json", cwd=demo.folder)
    assert [row["why"] for row in ran.json["excluded"]] == [
        "It needs packed arithmetic.",
        "Its dependency high is excluded: It needs packed arithmetic.",
    ]
    built = demo.inputs().build(["gfx803", "gfx1102"])
    assert [(b.recipe, b.target) for b in built if b.target] == [
        ("high", "gfx1102"),
        ("other", "gfx1102"),
    ]
    assert (built[-1].folder / "target/top/gfx1102").read_text() == "first\nnew\n"


@pytest.mark.parametrize(
    ("part", "message"),
    [("development", "builds one share/x for gfx1102, and another"), ("target", "side by side")],
)
def test_targets_that_could_not_be_installed_together_are_refused(demo, project, part, message):
    script = "mkdir -p $DESTDIR/usr/share; echo $GFX | tee $DESTDIR/usr/share/x $DESTDIR/usr/$GFX"
    files = {"target": ["usr/{gfx}"]}
    files[part] = [*files.get(part, []), "usr/share/x"]
    add_recipe(
        demo.folder, "high", requires=["low"], build=PER_TARGET | {"script": script}, files=files
    )
    inputs, targets = demo.inputs(), project.targets.parse("gfx1102 gfx90a")
    with pytest.raises(BuildError, match=message):
        inputs.package(targets, [])


def test_a_failed_build_shows_its_log_and_shell_opens_it_as_it_was_left(demo):
    mark = uuid.uuid4().hex
    script = f"echo {mark} >half-made; seq 100; echo the cause; exit 3"
    build, files = PER_TARGET | {"script": script}, {"target": ["usr"]}
    add_recipe(demo.folder, "high", requires=["low"], build=build, files=files)
    ran = rocsmith("build", "--gfx", "gfx90a", cwd=demo.folder)
    assert ran.status == 1
    assert "the cause" in ran.stderr
    assert "\n  1\n" not in ran.stderr
    assert Path(ran.stderr.partition("log is ")[2].partition(". ")[0]).read_text().startswith("1\n")

    look = "cat half-made; cat $REQUIRED/share/lib/note; echo $GFX_VARIANTS; exit 7"
    ran = rocsmith("shell", "-c", look, cwd=demo.folder)
    assert ran.status == 7
    assert ran.stdout == f"{mark}\nfirst\nnew\ngfx90a gfx90a:xnack- gfx90a:xnack+\n"
    ran = rocsmith("shell", "high", "-c", look, cwd=demo.folder)
    assert ran.stdout == "first\nnew\ngfx1102 gfx11-generic\n"


def test_a_build_sees_only_what_it_requires_and_that_covers_the_roots_copy(demo):
    header = "mkdir -p $DESTDIR/usr/include; echo vendored >$DESTDIR/usr/include/elf.h"
    script = {"root": "tools", "script": f"{header} # {uuid.uuid4()}"}
    add_recipe(demo.folder, "low", build=script, files={"development": ["usr"]})
    look = """
        mkdir -p $DESTDIR/usr
        printf '#include <elf.h>\n#include "/usr/include/elf.h"' | cpp -P >/tmp/seen
        head -c 18 /tmp/seen >$DESTDIR/usr/$0
        """
    for name, requires in (("high", ["low"]), ("other", [])):
        build = {"root": "tools", "script": look.replace("$0", name)}
        add_recipe(demo.folder, name, requires=requires, build=build, files={"common": ["usr"]})
    folders = {built.recipe: built.folder / "common" for built in demo.inputs().build(["gfx90a"])}
    assert (folders["high"] / "high").read_text() == "vendored\nvendored\n"
    assert "typedef" in (folders["other"] / "other").read_text()


def test_jobs_are_limited_by_memory(demo, services):
    def jobs(gib):
        script = f"mkdir -p $DESTDIR/usr; echo $JOBS >$DESTDIR/usr/jobs # {uuid.uuid4()}"
        build = {"root": "tools", "script": script, "memory_gib": gib}
        add_recipe(demo.folder, "other", build=build, files={"common": ["usr"]})
        (built,) = demo.inputs(with_jobs(services, 8)).only(("other",)).build(["gfx90a"])
        return int((built.folder / "common/jobs").read_text())

    assert jobs(0.001) == 8
    assert jobs(100_000) == 1


def test_a_containers_memory_limit_counts(tmp_path):
    files = {
        "proc/meminfo": "MemTotal: 9000 kB\nMemAvailable:    8000 kB\n",
        "proc/self/cgroup": "0::/outer/inner\n",
        **{
            f"sys/fs/cgroup/outer/{folder}memory.stat": "inactive_file 100\n"
            for folder in ("", "inner/")
        },
        **{f"sys/fs/cgroup/outer/{folder}memory.current": "600\n" for folder in ("", "inner/")},
        "sys/fs/cgroup/outer/inner/memory.max": "max\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert available_memory(tmp_path) == 8000 << 10
    (tmp_path / "sys/fs/cgroup/outer/memory.max").write_text("1000\n")
    assert available_memory(tmp_path) == 500


def test_miopen_from_source_locks_and_plans_with_no_download_of_its_sources(project):
    assert (
        "miopen-source" not in project.stack("rocm-7.2").recipes | project.stack("rocm-6.4").recipes
    )
    ran = rocsmith("plan", "--stack", "miopen-source", "--offline", "--json")
    assert [row["recipe"] for row in ran.json["builds"]][-2:] == [
        "frugally-deep",
        "miopen-source",
    ]
    lock = model.read(project.path(model.lock_name("miopen-source")))
    assert lock.upstreams["frugally-deep/frugally-deep"].sha256.startswith("49bf5e30")
    assert [source.version for source in lock.sources("miopen-source")] == ["6.4.3+dfsg-1"]
