"""The plugin that makes a subject's pytest write a journal and JUnit XML.

It is copied into the subject, and runs in any pytest on Python 3.7 or later. Each line of the
journal is a JSON list that starts with the event's name.
"""

from __future__ import annotations

import json
import os
from typing import Any

_TESTS = "/.rocsmith/tests"
_LONGEST_MESSAGE = 2000
_sessions: list[Any] = []


def pytest_configure(config: Any) -> None:
    if _sessions or config.option.collectonly:  # A test may run a session of its own.
        return
    try:
        import ctypes

        start = ctypes.CDLL(None).rocsmith_start_journal
    except (ImportError, AttributeError):
        return
    start.restype = ctypes.c_char_p
    stem = _TESTS + "/" + start(b"pytest").decode()
    if not getattr(config.option, "xmlpath", True):
        config.option.xmlpath = stem + ".xml"
    _sessions.append(config)
    config.pluginmanager.register(_Journal(config, stem + ".log"))


def pytest_unconfigure(config: Any) -> None:
    if config in _sessions:
        _sessions.remove(config)


class _Journal:
    def __init__(self, config: Any, path: str) -> None:
        self._config = config
        self._file = os.open(path, os.O_WRONLY | os.O_APPEND)
        self._write("program", str(config.rootdir))

    def _write(self, *event: str) -> None:
        os.write(self._file, json.dumps(event).encode() + b"\n")

    def _about_test(self, event: str, node: str, *more: str) -> None:
        """Write an event with the name that JUnit XML gives the test. xdist's workers do that."""
        if self._config.pluginmanager.has_plugin("dsession"):
            return
        path, bracket, parameters = node.partition("[")
        file, *names = path.split("::")
        module = (file[: -len(".py")] if file.endswith(".py") else file).replace("/", ".")
        prefix = getattr(self._config.option, "junitprefix", None)
        name = ".".join(filter(None, [prefix, module, *names])) + bracket + parameters
        self._write(event, name, *more)

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self.pytest_runtest_logstart(report.nodeid)
            self.pytest_runtest_logreport(report)
            self.pytest_runtest_logfinish(report.nodeid)

    def pytest_collection_finish(self, session: Any) -> None:
        for item in session.items:
            self._about_test("plan", item.nodeid)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._about_test("start", nodeid)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            text = crash.message if crash else report.longreprtext[-_LONGEST_MESSAGE:]
            self._about_test("fail", report.nodeid, text[:_LONGEST_MESSAGE])
        elif report.skipped and not hasattr(report, "context"):  # A subtest has a context.
            why = report.longrepr[-1] if isinstance(report.longrepr, tuple) else "Expected to fail."
            self._about_test("skip", report.nodeid, why[:_LONGEST_MESSAGE])

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        self._about_test("end", nodeid)

    def pytest_sessionfinish(self) -> None:
        self._write("finish", "")
