"""What FetchContent and Meson's wraps would download is pinned, and built from the pins."""

import hashlib
import shutil
import subprocess
import uuid
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from rocsmith.build import licences
from rocsmith.build.inputs import RecipeInputs
from rocsmith.errors import BuildError, UsageError
from rocsmith.lock import export, model
from rocsmith.lock.upstreams import pin_upstreams
from rocsmith.packaging import upstream_sources
from rocsmith.release.locking import relock
from rocsmith.services import Services
from rocsmith.spec.project import Project
from tests.stacks import StackUnderTest
from tests.support import TOP, add_recipe, edit, set_release, tar

MIT = (TOP / "LICENSE").read_text()
START = "cmake_minimum_required(VERSION {policies})\nproject(app NONE)\ninclude(FetchContent)\n"
INSTALLS = "install(FILES note DESTINATION share RENAME {})\n"
STACK = "rocm-7.2"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def git(folder, *words):
    identity = ["-c", "user.name=t", "-c", "user.email=t@localhost"]
    return subprocess.check_output(["git", "-C", folder, *identity, *words], text=True).strip()


def commit(folder, files, tag):
    write(folder, files)
    for words in (["init", "-qb", "main"], ["add", "."], ["commit", "-qm", tag]):
        git(folder, *words)
    git(folder, "tag", "-am", tag, tag)
    return git(folder, "rev-parse", "HEAD")


def library(name, more=""):
    """Return the files of a CMake project that installs a note with its name."""
    return {"CMakeLists.txt": INSTALLS.format(name) + more, "note": name}


def archive(path, files):
    path.write_bytes(tar([(f"top/{name}", text.encode()) for name, text in files.items()]))
    return hashlib.sha256(path.read_bytes()).hexdigest()


@dataclass(frozen=True)
class App:
    folder: Path
    services: Services

    def declare(self, text, files=(), policies="3.14", source=(), build=()):
        lists = f"{START.format(policies=policies)}{text}\n{INSTALLS.format('app')}"
        own = {"CMakeLists.txt": lists, "note": uuid.uuid4().hex, **dict(files)}
        write(self.folder / "app", own)
        build = {"root": "tools", "cmake": {"folder": "app"}, **dict(build)}
        add_recipe(self.folder, "app", source={"tree": "app", **dict(source)}, build=build)

    def lock(self):
        """Pin the sources, which is all that changes here."""
        project, path = Project(self.folder), self.folder / model.lock_name(STACK)
        old, store = model.read(path), replace(self.services.store, pause_seconds=0)
        pins = pin_upstreams(project.stack(STACK), old, store, project)
        path.write_text(old.model_copy(update={"upstreams": pins}).text())
        return sorted(pin.vendored.name for pin in pins.values() if pin.vendored)

    def relock(self):
        relock(self.services.cache, self.services.sandboxes, Project(self.folder), STACK).write()

    def stack(self):
        return StackUnderTest.load(self.services, Project(self.folder), STACK)

    def build(self):
        return self.stack().build(["gfx90a"])[-1].folder

    def notes(self):
        files = (self.build() / "common/share").iterdir()
        return {f.name: f.read_text() for f in files if f.is_file() and f.name != "app"}


@pytest.fixture
def app(own_project, services):
    made = App(own_project, services)
    made.declare("")
    set_release(own_project, STACK, recipes=["app"], workloads=[], image=None, images=[])
    return made


def test_a_dependency_is_pinned_built_offline_and_licensed_and_a_new_tag_needs_a_lock(
    app, tmp_path
):
    commit(extra := tmp_path / "extra", library("extra") | {"LICENSE": MIT}, "v1.0")
    commit(extra, {"note": "second"}, "v2.0")
    app.declare(f"""
        FetchContent_Declare(Extra GIT_REPOSITORY {extra} GIT_TAG v1.0)
        FetchContent_MakeAvailable(Extra)
        FetchContent_Declare(unused GIT_REPOSITORY {extra} GIT_TAG main)
        FetchContent_Declare(gone GIT_REPOSITORY {tmp_path}/gone)""")
    with pytest.raises(BuildError, match=r"(?s)needs extra.*rocsmith lock"):
        app.build()

    assert app.lock() == ["extra", "unused"]
    extra.rename(tmp_path / "away")
    assert app.notes() == {"extra": "extra"}
    assert licences.of_dependencies(app.build()) == {"extra": "MIT"}
    assert (app.build() / "common/share/doc/app/extra.LICENSE").read_text() == MIT

    edit(app.folder / "app/CMakeLists.txt", "v1.0", "v2.0")
    with pytest.raises(UsageError, match=r"app/extra is no longer declared as .* at v1\.0"):
        app.stack()
    (tmp_path / "away").rename(extra)
    app.lock()
    assert app.notes() == {"extra": "second"}


@pytest.mark.matrix
@pytest.mark.parametrize("root", ["tools", "build"])
@pytest.mark.parametrize("policies", ["3.14", "3.30"])
def test_every_way_to_fetch_takes_the_pins(app, tmp_path, server, policies, root):
    inner = commit(tmp_path / "inner", library("inner"), "v1")
    nests = f"""include(FetchContent)
        FetchContent_Declare(inner GIT_REPOSITORY file://{tmp_path}/inner GIT_TAG {inner[:9]})
        FetchContent_MakeAvailable(inner)"""
    files = {f"sub/{name}": text for name, text in library("outer", nests).items()}
    hashed = archive(server.folder / "outer-1.2.tar.xz", files)
    archive(tmp_path / "plain.tar.xz", library("plain"))
    archive(app.folder / "app/own.tar.xz", library("own"))
    write(tmp_path / "beside", library("beside"))
    (server.folder / "one.h").write_text("header")
    commit(tmp_path / "early", library("early"), "v1")
    module = f"""\ufeffset(VERSION 1.2 CACHE STRING "")\r
        FETCHCONTENT_DECLARE(Outer  # URL nowhere\r
          URL {server.url}/absent "{server.url}/outer-${{VERSION}}.tar.xz"\r
          URL_HASH SHA256={hashed.upper()} SOURCE_SUBDIR sub FIND_PACKAGE_ARGS)\r
        FetchContent_MakeAvailable(Outer)"""
    text = f"""
        set(CMAKE_MODULE_PATH ${{PROJECT_SOURCE_DIR}}/cmake)
        include(Deps)
        add_subdirectory(more)
        FetchContent_Declare(own URL ${{CMAKE_CURRENT_LIST_DIR}}/own.tar.xz)
        FetchContent_Declare(beside URL ${{CMAKE_SOURCE_DIR}}/../../beside)
        FetchContent_Declare(one URL {server.url}/one.h DOWNLOAD_NO_EXTRACT TRUE)
        FetchContent_MakeAvailable(own beside one)
        install(FILES ${{one_SOURCE_DIR}}/one.h DESTINATION share)"""
    more = f"""include(FetchContent)
        FetchContent_Populate(plain URL {tmp_path}/plain.tar.xz
          PATCH_COMMAND sh -c "printf patched >>note" COMMAND sh -c "printf ' twice' >>note")
        add_subdirectory(${{plain_SOURCE_DIR}} plain)"""
    files = {"cmake/Deps.cmake": module, "more/CMakeLists.txt": more}
    app.declare(text, files, policies, build={"root": root})
    early = f"""include(FetchContent)
        FetchContent_Declare(early GIT_REPOSITORY {tmp_path}/early GIT_TAG origin/main)
        cmake_policy(SET CMP0169 OLD)
        FetchContent_Populate(early)
        project(app NONE)
        add_subdirectory(${{early_SOURCE_DIR}} early)"""
    edit(app.folder / "app/CMakeLists.txt", "project(app NONE)", early)

    assert app.lock() == ["beside", "early", "inner", "one", "outer", "plain"]
    same = {name: name for name in ("beside", "early", "inner", "outer", "own")}
    assert app.notes() == same | {"one.h": "header", "plain": "plainpatched twice"}


@pytest.mark.matrix
def test_an_address_that_only_cmake_can_tell_is_pinned_by_the_line_that_the_build_gives(
    app, tmp_path
):
    commit(extra := tmp_path / "extra", library("extra"), "v2")
    text = f"""math(EXPR major "1 + 1")
        FetchContent_Declare(extra GIT_REPOSITORY {extra} GIT_TAG v${{major}})
        FetchContent_MakeAvailable(extra)"""
    app.declare(text)
    assert app.lock() == []
    with pytest.raises(BuildError) as stopped:
        app.build()
    (line,) = (line for line in stopped.value.message.splitlines() if "fetched:" in line)
    edit(app.folder / "recipes/app/recipe.yaml", "source:\n", f"source:\n  {line.strip()}\n")
    app.lock()
    assert app.notes() == {"extra": "extra"}

    edit(app.folder / "app/CMakeLists.txt", "1 + 1", "1 + 2")
    with pytest.raises(BuildError, match='tag: "v3"'):
        app.build()


@pytest.mark.matrix
def test_googletest_does_not_install_itself(app, tmp_path):
    lists = f'option(INSTALL_GTEST "" ON)\nif(INSTALL_GTEST)\n{INSTALLS.format("gtest")}endif()'
    archive(tmp_path / "g.tar.xz", {"CMakeLists.txt": lists, "note": "gtest"})
    app.declare(
        f"FetchContent_Declare(gtest URL {tmp_path}/g.tar.xz)\nFetchContent_MakeAvailable(gtest)"
    )
    app.lock()
    assert app.notes() == {}


@pytest.mark.matrix
@pytest.mark.parametrize("key", ["url", "file"])
def test_the_declarations_of_an_archive_are_pinned(app, tmp_path, key):
    commit(extra := tmp_path / "extra", library("extra"), "v1")
    lists = f"""{START.format(policies="3.14")}
        FetchContent_Declare(extra GIT_REPOSITORY {extra} GIT_TAG v1)
        FetchContent_MakeAvailable(extra)"""
    archive(file := app.folder / "app.tar.xz", {"CMakeLists.txt": lists})
    source = {"archives": [{"name": "app", key: file.as_uri() if key == "url" else file.name}]}
    add_recipe(app.folder, "app", source=source, build={"root": "tools", "cmake": {}})
    app.relock()
    assert app.notes() == {"extra": "extra"}


@pytest.mark.matrix
def test_mesons_wraps_are_pinned_and_an_optional_one_is_not_dropped(app, tmp_path, server):
    def meson(name, more=""):
        installs = f"install_data('note', install_dir: 'share', rename: '{name}')"
        return {"meson.build": f"project('{name}')\n{more}\n{installs}", "note": name}

    commit(tmp_path / "inner", meson("inner") | {"LICENSE": MIT}, "v1")
    nested = {"subprojects/inner.wrap": f"[wrap-git]\nurl = {tmp_path}/inner\nrevision = v1\n"}
    source = archive(server.folder / "outer.tar.xz", nested | {"note": "outer"})
    patch = archive(server.folder / "patch.tar.xz", meson("outer", "subproject('inner')"))
    wrap = f"""[wrap-file]\ndirectory = top\nsource_url = {server.url}/outer.tar.xz
source_filename = outer.tar.xz\nsource_hash = {source}\npatch_url = {server.url}/patch.tar.xz
patch_filename = patch.tar.xz\npatch_hash = {patch}\n"""
    files = {"subprojects/outer.wrap": wrap}
    files["subprojects/unused.wrap"] = f"[wrap-git]\nurl = {tmp_path}/gone\nrevision = head\n"
    write(app.folder / "app", files | meson("app", "subproject('outer', required: false)"))
    build = {"root": "tools", "meson": {"folder": "app"}}
    add_recipe(app.folder, "app", source={"tree": "app"}, build=build)
    app.relock()
    assert app.notes() == {"outer": "outer", "inner": "inner"}
    assert licences.of_dependencies(app.build()) == {"inner": "MIT", "outer": "", "outer-patch": ""}

    edit(app.folder / "app/meson.build", "'outer'", "'unused'")
    with pytest.raises(BuildError, match="a subproject that the lock does not pin"):
        app.build()


@pytest.mark.matrix
def test_a_distributions_source_package_has_a_tarball_for_each_dependency(app, tmp_path, services):
    commit(extra := tmp_path / "extra", library("extra"), "v1")
    lists = f"FetchContent_Declare(extra GIT_REPOSITORY {extra} GIT_TAG v1)"
    archive(file := tmp_path / "app.tar.xz", {"CMakeLists.txt": lists})
    source = {"archives": [{"name": "app", "url": file.as_uri()}]}
    add_recipe(app.folder, "app", source=source, build={"root": "tools", "cmake": {}})
    app.lock()
    stack, top, found = app.stack(), tmp_path / "top", tmp_path / "found"
    folders, inputs = upstream_sources.source_folders(stack, ""), RecipeInputs.of(stack, "app")
    roots = services.sandboxes.roots
    for own in upstream_sources.tarballs(
        services.cache, roots, inputs, folders=folders, package="a"
    ):
        shutil.copytree(own.unpacked, top / own.component)
    commands = upstream_sources.gather_commands(inputs.recipe, stack.components("app"), folders)
    found.mkdir()
    subprocess.run(["sh", "-euc", "\n".join(["top=../top", *commands])], cwd=found, check=True)
    assert (found / inputs.dependencies[0].vendored.folder / "note").read_text() == "extra"


def test_an_export_brings_the_dependencies_to_a_machine_with_no_network(app, tmp_path, services):
    commit(extra := tmp_path / "extra", library("extra"), "v1")
    app.declare(f"FetchContent_Declare(extra GIT_REPOSITORY {extra} GIT_TAG v1)")
    app.lock()
    lock = app.stack().lock.model_copy(update={"suites": {}, "packages": {}, "wheels": {}})
    files = export.fetch(replace(services.store, folder=tmp_path / "online/store"), [lock])
    export.write(files, STACK, tmp_path / "export.tar")
    offline = replace(services.store, folder=tmp_path / "offline/store", offline=True)
    export.load(offline, tmp_path / "export.tar")
    (pinned,) = lock.upstreams.values()
    assert offline.upstream(pinned).name == pinned.sha256


def test_an_archive_with_another_hash_stops_the_lock(app, tmp_path):
    archive(tmp_path / "a.tar.xz", library("a"))
    app.declare(f"FetchContent_Declare(a URL {tmp_path}/a.tar.xz URL_MD5 {'0' * 32})")
    with pytest.raises(UsageError, match="but the declaration of a says 000"):
        app.lock()


def test_a_download_cannot_take_files_of_this_machine(app, tmp_path):
    write(tmp_path / "private", {"note": "mine"})
    takes = f"FetchContent_Declare(private URL {tmp_path}/private)"
    hashed = archive(file := tmp_path / "a.tar.xz", library("a", takes))
    with file.open("rb") as content:  # The store has it, so its address is never asked.
        app.services.store.add(content)
    app.declare(f"FetchContent_Declare(a URL https://a.invalid/a URL_HASH SHA256={hashed})")
    assert app.lock() == ["a"]


def test_a_tag_is_pinned_as_its_commit_and_stays_when_the_tag_moves(app, tmp_path):
    def pinned(**revision):
        app.declare("", source={"git": [{"name": "lib", "url": str(lib), **revision}]})
        app.lock()
        return app.stack().lock.upstreams["app/lib"].commit

    first = commit(lib := tmp_path / "lib", {"note": "1"}, "v1")
    second = commit(lib, {"note": "2"}, "v2")
    assert pinned(tag="v1") == first
    git(lib, "tag", "-f", "v1")
    assert pinned(tag="v1") == first
    assert pinned(tag="v2") == second
    with pytest.raises(UsageError, match=r'no tag or branch "v22"\. Did you mean "v2"'):
        pinned(tag="v22")
    with pytest.raises(UsageError, match=f"but its recipe says {first}"):
        pinned(tag="main", commit=first)
    with pytest.raises(UsageError, match='goes in "tag"'):
        pinned(commit="v1")
