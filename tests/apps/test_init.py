"""`rocsmith init --app`, with the real lock."""

import pytest

from rocsmith import Rocsmith, RocsmithError
from rocsmith.apps.describing.dependencies import PROVIDERS, DebianIndex
from rocsmith.apps.starting import debian_packages
from tests.support import edit, rocsmith

FILES = ("recipes/twice/recipe.yaml", "recipes/stacks/twice.yaml", "lockfiles/twice.lock")
CMAKE = """\
cmake_minimum_required(VERSION 3.21)
project(Twice VERSION 1.0 LANGUAGES CXX)
option(TWICE_TESTS "Build the tests" OFF)
find_package(hip REQUIRED)
find_package(ZLIB REQUIRED)
add_executable(twice twice.cpp)
target_link_libraries(twice hip::device ZLIB::ZLIB)
install(TARGETS twice)
if(TWICE_TESTS)
  enable_testing()
  add_test(NAME doubles COMMAND twice)
endif()
"""
PROGRAM = """\
#include <hip/hip_runtime.h>
#include <zlib.h>
__global__ void twice(int* value) { *value *= 2; }
int main() {
  int *on_card, value = 21;
  (void)hipMalloc(&on_card, sizeof value);
  (void)hipMemcpy(on_card, &value, sizeof value, hipMemcpyHostToDevice);
  twice<<<1, 1>>>(on_card);
  (void)hipMemcpy(&value, on_card, sizeof value, hipMemcpyDeviceToHost);
  return value != 42 || !zlibVersion();
}
"""


@pytest.fixture
def folder(tmp_path):
    (top := tmp_path / "twice").mkdir()
    (top / "CMakeLists.txt").write_text(CMAKE)
    (top / "twice.cpp").write_text(PROGRAM)
    return top


@pytest.mark.usefixtures("services")
def test_a_project_is_locked_once_and_its_edits_are_kept(folder):
    assert Rocsmith().init(folder, app=True).written == FILES
    edit(folder / FILES[0], '"1.0"', '"2.0"')
    before = [(folder / name).read_bytes() for name in FILES]
    again = Rocsmith().init(folder, app=True)
    assert again.kept == FILES
    assert "rocsmith test --gfx" in again.next_command
    assert [(folder / name).read_bytes() for name in FILES] == before


def test_a_failed_lock_keeps_the_recipe_and_the_stack(folder, tmp_path):
    edit(folder / "CMakeLists.txt", "find_package(ZLIB REQUIRED)", "")
    with pytest.raises(RocsmithError) as failed:
        Rocsmith(home=tmp_path / "empty", offline=True).init(folder, app=True)
    assert "only the lock is missing" in failed.value.fix
    assert [name for name in FILES if (folder / name).exists()] == list(FILES[:2])


@pytest.mark.matrix
def test_the_next_command_passes_with_no_yaml_edited(folder):
    told = rocsmith("init", "--app", cwd=folder).stdout.splitlines()[-1]
    assert rocsmith(*told.removeprefix("Next: rocsmith ").split(), cwd=folder).status == 0


@pytest.mark.matrix
def test_debian_has_every_package_that_is_suggested(services):
    debian = DebianIndex(lambda: debian_packages(services))
    listed = (*PROVIDERS["libraries"].values(), *PROVIDERS["python"].values())
    assert [name for names in listed for name in names if name not in debian] == []
