"""A pytest plugin that records each outcome, and leaves out what has passed on the same code."""

import hashlib
import json
import os
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import pytest

RECORDS = ".nox/matrix/outcomes.jsonl"
NOT_RUN = "not yet run"
_PAGE = re.compile(r"(docs/)?[^/]+\.(md|png)")


def pytest_addoption(parser):
    parser.addoption("--fresh", action="store_true", help="forget the selected tests' outcomes")


def pytest_configure(config):
    if hasattr(config, "workerinput"):
        config.pluginmanager.register(Selector(**config.workerinput["resuming"]))
    else:
        recorder = Recorder(config)
        config.pluginmanager.register(recorder)
        config.pluginmanager.register(Selector(**recorder.for_selector))


def git(top, *words):
    return subprocess.check_output(["git", *words], cwd=top, text=True)


def file_of(test):
    return test.partition("::")[0]


def checkout_files(top):
    """List the tracked files, and the new ones that may be code. A log at the top is not."""
    tracked = git(top, "ls-files", "-z").split("\0")[:-1]
    new = git(top, "ls-files", "-z", "--others", "--exclude-standard").split("\0")[:-1]
    folders = {Path(name).parts[0] for name in tracked}
    new = [name for name in new if Path(name).parts[0] in folders or name.endswith(".py")]
    return sorted({*tracked, *new})


class Snapshot:
    """The content of the checkout's files at one moment."""

    def __init__(self, top, names):
        self.digests = {name: _digest(top / name) for name in names if (top / name).is_file()}
        self.pages = {name for name in self.digests if _PAGE.fullmatch(name)}
        self.code = self._identity_of(self.digests.keys() - self.pages)
        self._top = top

    def identities(self):
        """Map each test file to its identity: the code, and the pages of the manual it names.

        A page that a fixture or helper names counts for every file.
        """
        named = {}
        for name in self.digests:
            if name.startswith("tests/") and name.endswith(".py"):
                text = (self._top / name).read_text()
                named[name] = {page for page in self.pages if f'{page}"' in text}
        files = {name for name in named if Path(name).name.startswith("test_")}
        shared = set().union(*(named[name] for name in named.keys() - files))
        return {name: self.code + self._identity_of(named[name] | shared) for name in files}

    def _identity_of(self, names):
        listed = json.dumps({name: self.digests[name] for name in sorted(names)})
        return hashlib.sha256(listed.encode()).hexdigest()[:16]


def _digest(file):
    return hashlib.sha256(file.read_bytes()).hexdigest(), os.access(file, os.X_OK)


class Selector:
    """Drops the tests that have passed, and puts quick files first. It runs where tests do."""

    def __init__(self, passed, seconds, selection):
        self.passed, self.seconds, self.selection = set(passed), seconds, Path(selection)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, config, items):
        matrix = {item.nodeid for item in items if item.get_closest_marker("matrix")}
        yield
        selected = [item.nodeid for item in items]
        own = self.selection.with_suffix(f".{os.getpid()}")
        own.write_text(json.dumps({"tests": selected, "all": matrix == set(selected)}))
        own.replace(self.selection)
        config.hook.pytest_deselected(items=[item for item in items if item.nodeid in self.passed])
        items[:] = [item for item in items if item.nodeid not in self.passed]
        seconds = Counter()
        for item in items:
            seconds[item.path] += self.seconds.get(item.nodeid, 0)
        items.sort(key=lambda item: (seconds[item.path], item.path))


class Recorder:
    """Writes the outcomes, and gives the verdict. It runs in the main process alone."""

    def __init__(self, config):
        self.config, self.top = config, config.rootpath
        self.names = checkout_files(self.top)
        self.start = Snapshot(self.top, self.names)
        self.identities = self.start.identities()
        self.commit = git(self.top, "rev-parse", "--short", "HEAD").strip()
        changed = git(self.top, "diff", "-z", "--name-only", "HEAD").split("\0")[:-1]
        if changed or set(self.names) - set(git(self.top, "ls-files", "-z").split("\0")):
            self.commit += " with uncommitted changes"
        self.outcomes, seconds = {}, {}
        for record in self._read():
            if record["outcome"] != NOT_RUN:
                seconds[record["test"]] = record["seconds"]
            if record["identity"] == self._identity(record["test"]):
                self.outcomes[record["test"]] = record["outcome"]
        self.forgetting = config.option.fresh
        passed = [test for test, outcome in self.outcomes.items() if outcome == "passed"]
        folder = tempfile.TemporaryDirectory()
        config.add_cleanup(folder.cleanup)
        self.selection = Path(folder.name, "selection")
        self.for_selector = {
            "passed": [] if self.forgetting else passed,
            "seconds": seconds,
            "selection": str(self.selection),
        }
        self.reports = defaultdict(list)
        self.session, self.verdict, self.is_collected = None, None, True

    def pytest_sessionstart(self, session):
        self.session = session

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node):
        node.workerinput["resuming"] = self.for_selector

    def pytest_collectreport(self, report):
        if report.failed:
            self.is_collected = False

    def pytest_runtest_logstart(self):
        self._forget_once()

    def pytest_runtest_logreport(self, report):
        test = report.nodeid
        self.reports[test].append(report)
        if report.when != "teardown" and not report.failed:
            return
        now = Snapshot(self.top, self.names)
        if now.code != self.start.code:
            digests = self.start.digests
            name = next(name for name in self.names if now.digests.get(name) != digests.get(name))
            # xdist's main process has a flag of its own.
            runner = self.config.pluginmanager.get_plugin("dsession") or self.session
            runner.shouldstop = f"{name} changed during the run"
        elif now.identities().get(file_of(test)) == self.identities.get(file_of(test)):
            reports = self.reports[test]
            self._write(test, _outcome(reports), sum(phase.duration for phase in reports))

    def pytest_sessionfinish(self, session, exitstatus):
        self._forget_once()
        selection = self._selection()
        counts = Counter(self.outcomes.get(test, NOT_RUN) for test in selection["tests"])
        if exitstatus in {pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED} and counts:
            is_done = not counts["failed"] and not counts[NOT_RUN]
            session.exitstatus = pytest.ExitCode.OK if is_done else pytest.ExitCode.TESTS_FAILED
        is_whole = selection["all"] and counts and self._has_collected_everything()
        scope = "The whole matrix" if is_whole else "A selection of the matrix"
        kinds = ("passed", "failed", "skipped", NOT_RUN)
        listed = ", ".join(f"{counts[kind]} {kind}" for kind in kinds)
        if is_whole and counts[NOT_RUN]:
            scope = "The matrix, unfinished,"
        self.verdict = f"{scope} at {self.commit}: {listed}"

    def pytest_unconfigure(self):
        if self.verdict:
            self.config.get_terminal_writer().line(self.verdict, bold=True)

    def _has_collected_everything(self):
        option = self.config.option
        narrowed = option.ignore or option.ignore_glob or getattr(option, "lf", False)
        from_top = self.config.args_source == pytest.Config.ArgsSource.TESTPATHS
        return from_top and self.is_collected and not narrowed

    def _selection(self):
        if not self.selection.exists():
            return {"tests": [], "all": False}
        return json.loads(self.selection.read_text())

    def _forget_once(self):
        if self.forgetting:
            self.forgetting = False
            for test in self.outcomes.keys() & self._selection()["tests"]:
                self._write(test, NOT_RUN, 0)

    def _identity(self, test):
        return self.identities.get(file_of(test), self.start.code)

    def _read(self):
        file = self.top / RECORDS
        for line in file.read_text().splitlines() if file.exists() else ():
            try:
                yield json.loads(line)
            except ValueError:  # A kill or a full disk cut the line short.
                continue

    def _write(self, test, outcome, seconds):
        self.outcomes[test] = outcome
        record = {"test": test, "outcome": outcome, "seconds": round(seconds, 2)}
        record |= {"identity": self._identity(test), "commit": self.commit}
        (self.top / RECORDS).parent.mkdir(parents=True, exist_ok=True)
        with (self.top / RECORDS).open("a") as file:
            # The line break comes first, to end a line that was cut short.
            file.write(f"\n{json.dumps(record)}")


def _outcome(reports):
    if any(report.failed for report in reports):
        return "failed"
    if any(report.skipped for report in reports):
        return "skipped"
    return "passed" if any(report.when == "call" for report in reports) else NOT_RUN
