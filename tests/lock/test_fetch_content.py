"""Reading FetchContent's declarations and Meson's wraps as people write them."""

import pytest

from rocsmith.lock.vendoring import wraps
from rocsmith.lock.vendoring.declarations import Unreadable
from rocsmith.lock.vendoring.fetch_content import declarations

DECLARE = "FetchContent_Declare(dep GIT_REPOSITORY git.test:dep GIT_TAG ${TAG})\n"


def read(folder, files, encoding="utf-8", **options):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode(encoding))
    paths = {name: folder / name for name in files}
    return declarations(paths, ".", {name: (value,) for name, value in options.items()})


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        (f"\ufeffSET (TAG v1)\r\n{DECLARE}", ["v1"]),
        (f'set(TAG "v1") # set(TAG v2)\n#[[\nset(TAG v3)\n]]\n{DECLARE}', ["v1"]),
        (f"# {DECLARE}#[=[{DECLARE}]=]\nmessage([[{DECLARE}]])", []),
        (f"project(p VERSION 1.2.3)\nset(TAG v${{PROJECT_VERSION_MAJOR}})\n{DECLARE}", ["v1"]),
        (f"if((A) OR B)\nset(TAG v1)\nelse()\nset(TAG v2)\nendif()\n{DECLARE}", ["v1", "v2"]),
        (f"set(TAG v1)\nif(A)\nset(TAG v2)\n{DECLARE}endif()", ["v2"]),
        (f"foreach(TAG IN ITEMS v1 v2)\n{DECLARE}endforeach()", ["v1", "v2"]),
        (f"macro(get TAG)\n{DECLARE}endmacro()\nGET(v1)", ["v1"]),
        (f"function(f)\nset(TAG v1 PARENT_SCOPE)\nendfunction()\nf()\n{DECLARE}", ["v1"]),
        (f"function(f)\nf()\nf()\nendfunction()\nf()\nset(TAG v1)\n{DECLARE}", ["v1"]),
        (f"set(a_tag v1)\nset(n a)\nset(TAG ${{${{n}}_tag}})\n{DECLARE}", ["v1"]),
        (f'string(REPLACE "." "_" TAG "v1.2")\n{DECLARE}', ["v1_2"]),
        (
            'function(get)\ncmake_parse_arguments(A "" "REF" "" ${ARGN})\nset(TAG ${A_REF})\n'
            f"{DECLARE}endfunction()\nget(REF v1)",
            ["v1"],
        ),
        ("FetchContent_Declare(dep GIT_REPOSITORY git.test:dep)", ["master"]),
        ("FetchContent_Declare(dep GIT_REPOSITORY git.test:dep GIT_TAG BUILD_12)", ["BUILD_12"]),
        ("FetchContent_Declare(dep SOURCE_DIR here)", []),
    ],
)
def test_each_tag_that_a_declaration_may_have_is_found(tmp_path, text, tags):
    assert [found.asked.tag for found in read(tmp_path, {"CMakeLists.txt": text})] == tags


def test_an_option_of_the_recipe_wins_over_a_default(tmp_path):
    files = {"CMakeLists.txt": f'set(TAG v1 CACHE STRING "")\n{DECLARE}'}
    assert [found.asked.tag for found in read(tmp_path, files, TAG="v2")] == ["v2"]


def test_a_module_that_nothing_includes_is_read_and_a_project_apart_is_not(tmp_path):
    files = {"CMakeLists.txt": "set(TAG v1)\nfind_package(dep)", "cmake/Finddep.cmake": DECLARE}
    files["example/CMakeLists.txt"] = f"set(TAG v2)\n{DECLARE}"
    assert [found.asked.tag for found in read(tmp_path, files)] == ["v1"]


@pytest.mark.parametrize(
    "text", [DECLARE, "FetchContent_Declare(dep URL https://me:secret@files.test/a.zip)"]
)
def test_what_cannot_be_pinned_is_reported_without_its_login(tmp_path, text):
    (found,) = read(tmp_path, {"CMakeLists.txt": text})
    assert isinstance(found, Unreadable)
    assert "secret" not in found.why


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_are_read(tmp_path, encoding):
    files = {"CMakeLists.txt": f"file(STRINGS VERSION TAG)\r\n{DECLARE}", "VERSION": "v1\r\n"}
    assert [found.asked.tag for found in read(tmp_path, files, encoding)] == ["v1"]


def read_wrap(folder, url="git.test:dep", revision="v1", encoding="utf-8"):
    file = folder / "dep.wrap"
    file.write_bytes(f"[wrap-git]\r\nurl = {url}\r\nrevision = {revision}\r\n".encode(encoding))
    (found,) = wraps.declarations({"subprojects/dep.wrap": file}, ".", "cache")
    return found


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_wrap_saved_on_windows_is_read(tmp_path, encoding):
    assert read_wrap(tmp_path, encoding=encoding).asked.tag == "v1"


@pytest.mark.parametrize(
    ("key", "value"),
    [("url", '"git.test:dep"'), ("url", "git.test:dep ; a fork"), ("revision", "1f2e  # v1")],
)
def test_quotes_or_a_comment_in_a_wraps_value_are_named(tmp_path, key, value):
    assert f"its {key} has quotes or a comment" in read_wrap(tmp_path, **{key: value}).why
