"""Noting what a process loaded, compiled and was given."""

import posixpath
import re
from dataclasses import replace

from rocsmith.device.judges.process import Event, Process
from rocsmith.results.cases import Compile
from rocsmith.spec.targets import OVERRIDE, overriding_name

_SOURCE = re.compile(r"[\w.+-]+\.(?:cl|cpp|hip|s)\b")


class RuntimeJudge:
    def __init__(self, process: Process) -> None:
        self.process, self.trace = process, process.trace
        self.libraries: list[str] = []
        self.variables: dict[str, str] | None = None

    def finish(self) -> None:
        if self.variables is not None:
            self.trace.runtimes[tuple(self.libraries)] = self.variables
            self.trace.explainer = self.process.explainer

    def on_opened(self, _event: Event) -> None:
        self.variables = {}

    def on_variable(self, event: Event) -> None:
        name, _, value = event["entry"].partition("=")
        self.variables = {**(self.variables or {}), name: value}
        if name == OVERRIDE and (other := overriding_name(value)):
            self.process.explainers = [
                explainer.named(other) for explainer in self.process.explainers
            ]
            self.trace.device = other

    def on_xnack(self, event: Event) -> None:
        is_on = bool(event["is_on"])
        self.process.explainers = [
            explainer.with_xnack(is_on=is_on) for explainer in self.process.explainers
        ]

    def on_file_missing(self, event: Event) -> None:
        self.trace.missing_file = event["path"]

    def on_library(self, event: Event) -> None:
        if event["path"].startswith("/"):
            self.libraries.append(event["path"])
            self.trace.libraries[event["path"]] = None
            if posixpath.basename(event["path"]).startswith("libamdhip64"):
                self.process.explainers = [
                    replace(explainer, runtime=event["path"])
                    for explainer in self.process.explainers
                ]

    def on_used_subject(self, _event: Event) -> None:
        self.trace.used_subject = True

    def on_device(self, event: Event) -> None:
        self.trace.device = event["name"]

    def on_unmodelled(self, event: Event) -> None:
        self.process.unmodelled(event["what"])

    def on_compile(self, event: Event) -> None:
        compiled = Compile(posixpath.basename(event["file"]), event["source"])
        self.trace.compiles[compiled] += 1
        if "failure" in event:
            self.trace.failed_compiles.setdefault(compiled, event["failure"])

    def on_command(self, event: Event) -> None:
        self.on_compile(event | {"source": "".join(_SOURCE.findall(event["line"])[:1])})

    def on_out_of_memory(self, event: Event) -> None:
        self.trace.out_of_memory = event["size"]

    def on_mapping_refused(self, _event: Event) -> None:
        self.trace.lacked_addresses = True

    def on_child_crashed(self, event: Event) -> None:
        self.trace.child_signal = self.trace.child_signal or event["signal"]
