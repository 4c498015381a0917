"""A pytest plugin that frees the disk during a long run.

A fixture's temporary folders are emptied when it ends. When a file of tests leaves the cache over
its limit, or leaves Docker images, every worker ends all its fixtures after its current test.
Nothing of the run then uses the home or the images, and they are cleaned up.
"""

import fcntl
import math
from contextlib import closing, suppress
from typing import get_args

import docker
import pytest
from docker.models.images import ImageCollection

from rocsmith.engine import eviction
from rocsmith.engine.cache import ResultCache, ResultKind
from rocsmith.engine.home import alone_in, default_home
from rocsmith.errors import MachineError
from rocsmith.formats.tree import is_folder, remove


def pytest_configure(config):
    config.pluginmanager.register(TemporaryFolders())
    config.pluginmanager.register(Pauses(config))


class TemporaryFolders:
    def __init__(self):
        self.owned = set()

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef, request):
        if "tmp_path_factory" not in fixturedef.argnames:
            return (yield)
        top = request.getfixturevalue("tmp_path_factory").getbasetemp()
        before, made = set(top.iterdir()), set()
        # Added first, so it runs after the fixture's own teardown.
        request.addfinalizer(lambda: _empty(made))
        try:
            return (yield)
        finally:
            made |= set(top.iterdir()) - before - self.owned
            self.owned |= made


def _empty(folders):
    """Empty folders, but keep them, so that pytest gives no later test the same path."""
    for folder in filter(is_folder, folders):
        with suppress(OSError):  # A container may have left files of another user.
            for path in list(folder.iterdir()):
                remove(path)


class Pauses:
    """A worker holds a shared lock while it has fixtures, and cleans up under the exclusive one."""

    def __init__(self, config):
        folder = config.rootpath / ".nox/matrix"
        (folder / "images").mkdir(parents=True, exist_ok=True)
        self.images, self.wanted = folder / "images", folder / "pause-wanted"
        self.lock = (folder / "fixtures.lock").open("a")
        config.add_cleanup(self.lock.close)
        self.home, self.limit = default_home(), eviction.size_limit()
        self.kinds = [ResultCache(self.home).top / kind for kind in get_args(ResultKind)]
        self.has_fixtures = self.is_pausing = False
        patch = pytest.MonkeyPatch()
        config.add_cleanup(patch.undo)
        for name in ("build", "load", "pull"):
            patch.setattr(ImageCollection, name, self._noting(getattr(ImageCollection, name)))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, nextitem):
        if not self.has_fixtures:
            fcntl.flock(self.lock, fcntl.LOCK_SH)
        self.has_fixtures, self.is_pausing = True, False
        result = yield
        if self.is_pausing or nextitem is None:
            self.has_fixtures = False
            fcntl.flock(self.lock, fcntl.LOCK_UN)
        if self.is_pausing:
            self._clean_up()
        return result

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self, item, nextitem):
        try:
            return (yield)
        finally:
            ends_file = nextitem is None or nextitem.path != item.path
            if self.wanted.exists() or (ends_file and self._is_untidy()):
                self.is_pausing = True
                # pytest has no public call that ends the session's fixtures early.
                item.session._setupstate.teardown_exact(None)

    def _is_untidy(self):
        return any(self.images.iterdir()) or eviction.exceeds(self.kinds, self.limit)

    def _clean_up(self):
        self.wanted.touch()
        fcntl.flock(self.lock, fcntl.LOCK_EX)
        try:
            self._remove_images()
            # While another process uses the home, this is left for the end of the next file.
            with suppress(MachineError), alone_in(self.home):
                eviction.evict(self.kinds, self.limit, kept_since=math.inf)
        finally:
            self.wanted.unlink(missing_ok=True)
            fcntl.flock(self.lock, fcntl.LOCK_UN)

    def _noting(self, method):
        """Wrap a method so that it notes the images that it adds. Other people's are not noted."""

        def noting(images, *arguments, **keywords):
            before = set(images.client.api.images(quiet=True, all=True))
            result = method(images, *arguments, **keywords)
            for image in result if isinstance(result, list | tuple) else [result]:
                if isinstance(image, images.model) and image.id not in before:
                    (self.images / image.id).touch()
            return result

        return noting

    def _remove_images(self):
        for note in list(self.images.iterdir()):
            with suppress(docker.errors.DockerException, OSError):
                with closing(docker.from_env()) as client, suppress(docker.errors.NotFound):
                    client.images.remove(note.name, force=True)
                note.unlink()
