import pytest

from rocsmith.engine.home import in_use

FIXTURES = """
import os, pathlib
from rocsmith.engine.cache import ResultCache
from rocsmith.engine.home import default_home, in_use

def result(key, size):
    fill = lambda folder: (folder / "data").write_bytes(os.urandom(size))
    return ResultCache(default_home()).entry("roots", key, fill) / "data"

@pytest.fixture(scope="session")
def held():
    with in_use(default_home()):
        yield result("aa", 1000)

@pytest.fixture
def large(held):
    return result("bb", 2_000_000)

@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    (file := tmp_path_factory.mktemp("shared") / "litter").touch()
    yield file
    assert file.exists()
"""
FILLS = """
def test_fills(large, shared, tmp_path): (tmp_path / "litter").touch()
def test_keeps(held, shared, tmp_path):
    assert list(tmp_path.parent.glob("*[0-9]/litter")) == [shared]
    assert held.exists()
"""
FINDS_ROOM = """
def test_finds_room(held, tmp_path):
    assert held.exists()
    assert not list(tmp_path.parent.glob("*/litter"))
    assert not os.path.exists("home/cache/roots/bb")
"""
MOCK_ENGINE = """
import docker, pathlib
class Api:
    '''Stands in for the Docker engine. Each image is a file.'''
    def images(self, **_): return [path.name for path in pathlib.Path("engine").iterdir()]
    def inspect_image(self, name): return {"Id": name}
    def remove_image(self, name, **_): pathlib.Path("engine", name).unlink()
    def close(self): pass
    def load_image(self, name):
        pathlib.Path("engine", name).touch()
        return [{"stream": f"Loaded image: {name}"}]
def from_env():
    client = object.__new__(docker.DockerClient)
    client.api = Api()
    return client
docker.from_env = from_env
"""


def add_fixtures(toy, text):
    with (toy.top / "tests/conftest.py").open("a") as conftest:
        conftest.write(text)


def test_folders_and_results_go_once_no_fixture_uses_them(toy):
    add_fixtures(toy, FIXTURES)
    toy.commit(test_a=FILLS, test_b=FINDS_ROOM)
    assert toy.run(tidying=True).ret == 0


@pytest.mark.matrix
def test_nothing_is_evicted_while_another_process_uses_the_home(toy):
    add_fixtures(toy, FIXTURES)
    toy.commit(test_a=FILLS)
    with in_use(toy.top / "home"):
        assert toy.run(tidying=True).ret == 0
    assert (toy.top / "home/cache/roots/bb").exists()


@pytest.mark.matrix
def test_two_workers_pause_together(toy):
    busy = """
import time
@pytest.mark.parametrize("turn", range(15))
def test_busy(held, turn):
    time.sleep(0.2)
    assert held.exists()
"""
    add_fixtures(toy, FIXTURES)
    toy.commit(test_a=FILLS, test_b=busy, test_c=FINDS_ROOM)
    assert toy.run("-n", "2", "--no-loadscope-reorder", tidying=True).ret == 0
    assert toy.ran[-1] != "test_finds_room"


@pytest.mark.matrix
def test_only_the_images_that_tests_added_are_removed(toy):
    loads = """
import docker
def test_loads():
    docker.from_env().images.load("left")
    docker.from_env().images.load("earlier")
    pathlib.Path("engine/meanwhile").touch()
"""
    (engine := toy.top / "engine").mkdir()
    (engine / "earlier").touch()
    add_fixtures(toy, MOCK_ENGINE)
    toy.commit(test_a=loads)
    assert toy.run(tidying=True).ret == 0
    assert {path.name for path in engine.iterdir()} == {"earlier", "meanwhile"}
