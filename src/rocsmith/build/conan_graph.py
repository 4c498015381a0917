"""Asking Conan for the order and the references of a stack's packages.

Conan keeps global state, so this module runs as a program: FILE has the question, and is replaced
by the answer.
"""

import json
import os
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from rocsmith import process
from rocsmith.hashing import digest

# One conanfile serves every recipe. Its conandata.yml has the key of the recipe's inputs.
_CONANFILE = """\
from conan import ConanFile

class StackPackage(ConanFile):
    settings = "gfx", "variants"
    package_type = "unknown"

    def configure(self):
        if not self.conan_data["per_target"]:
            self.settings.rm_safe("gfx")
            self.settings.rm_safe("variants")

    def requirements(self):
        for reference in self.conan_data["requires"]:
            # The default modes would reuse a binary after a dependency has changed.
            self.requires(reference, package_id_mode="full_mode")
"""
# Conan copies its settings twice for each package of each graph, so it gets only these.
_SETTINGS = "os: [Linux]\ngfx: [null, ANY]\nvariants: [null, ANY]\n"


def ask(folder: Path, packages: Sequence[Mapping[str, Any]], targets: Mapping[str, Any]) -> None:
    """Write folder/nodes.json: each package's name, target, reference and requirements.

    `packages` come after those they require. `targets` has each one's variants and packages.
    """
    (file := folder / "nodes.json").write_text(json.dumps([packages, targets]))
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": str(folder)}
    command = [sys.executable, "-P", "-m", __name__, str(file)]
    process.run_tethered(command, environment=environment).check("Planning with Conan")


def _answer(
    home: Path, packages: Sequence[Mapping[str, Any]], targets: Mapping[str, Any]
) -> Iterator[dict[str, Any]]:
    from conan.api.conan_api import ConanAPI
    from conan.cli.cli import Cli

    (home / "remotes.json").write_text('{"remotes": []}\n')
    (home / "settings.yml").write_text(_SETTINGS)
    Cli(api := ConanAPI(cache_folder=str(home))).add_commands()
    references: dict[str, str] = {}
    for each in packages:
        (folder := home / "exported" / each["name"]).mkdir(parents=True)
        data = {**each, "requires": [references[name] for name in each["requires"]]}
        (folder / "conanfile.py").write_text(_CONANFILE)
        (folder / "conandata.yml").write_text(json.dumps(data, sort_keys=True))
        named = ("--name", each["name"], "--version", each["version"])
        done = api.command.run(["export", str(folder), *named, "--no-remote", "-vquiet"])
        references[each["name"]] = done["reference"].repr_notime()
    for target, wanted in targets.items():
        (file := home / "profile").write_text(
            f"[settings]\nos=Linux\ngfx={target}\nvariants={digest(wanted['variants'])}\n"
        )
        profile = api.profiles.get_profile([str(file)])
        tops = [references[name] for name in wanted["packages"]]
        graph = api.graph.load_graph_requires(tops, [], profile, profile, None, [], False)
        graph.report_graph_error()
        api.graph.analyze_binaries(graph, ["missing"], remotes=[])
        full = {node: f"{node.ref.repr_notime()}:{node.package_id}" for node in graph.nodes[1:]}
        for node, reference in full.items():
            requires = [full[each.node] for each in node.transitive_deps.values()]
            yield {
                "name": node.name,
                "target": target,
                "reference": reference,
                "requires": requires,
            }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as _home:
        _file = Path(sys.argv[1])
        _file.write_text(json.dumps(list(_answer(Path(_home), *json.loads(_file.read_text())))))
