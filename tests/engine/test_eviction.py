"""The cache stays under its limit, and loses the least recently used results first."""

import os
import time

import pytest

from rocsmith.engine import cleaning
from rocsmith.engine.cache import ResultCache
from rocsmith.engine.home import in_use
from rocsmith.errors import UsageError

MEGABYTE = 10**6


@pytest.fixture
def use(tmp_path, monkeypatch):
    """Each call is one command, which makes or reuses a result of a megabyte."""
    monkeypatch.setenv("ROCSMITH_CACHE_LIMIT", "4.5M")
    cache = ResultCache(tmp_path)

    def use(key, make=lambda folder: (folder / "file").write_bytes(os.urandom(MEGABYTE))):
        time.sleep(0.05)
        with cleaning.using(cache):
            cache.entry("trees", key, make)
        return sorted(result.name for result in cache.top.glob("trees/[!.]*"))

    return use


def test_the_least_recently_used_results_go(use, tmp_path):
    assert [use(key) for key in "abcda"][-1] == ["a", "b", "c", "d"]
    assert use("e") == ["a", "d", "e"]
    assert not list(tmp_path.glob("cache/trees/.b*"))


def test_a_file_that_results_share_counts_once(use, tmp_path):
    use("a")
    for key in "bcdef":
        kept = use(key, lambda folder: os.link(tmp_path / "cache/trees/a/file", folder / "file"))
    assert kept == list("abcdef")


def test_the_last_commands_results_stay_though_they_are_too_large(use):
    use("a")
    assert use("b", lambda folder: (folder / "file").write_bytes(os.urandom(9 * MEGABYTE))) == ["b"]


def test_nothing_goes_while_another_rocsmith_runs(use, tmp_path):
    with in_use(tmp_path):
        assert [use(key) for key in "abcdef"][-1] == list("abcdef")
    assert use("f") == list("def")


def test_a_limit_that_is_no_size_is_refused(use, monkeypatch):
    monkeypatch.setenv("ROCSMITH_CACHE_LIMIT", "lots")
    with pytest.raises(UsageError, match='ROCSMITH_CACHE_LIMIT is "lots"'):
        use("a")
