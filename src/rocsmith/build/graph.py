"""A stack in Conan. A recipe is one package for its shared files, and one for each target's."""

import io
import json
import shutil
import statistics
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from rocsmith.build.inputs import Inputs
from rocsmith.errors import BuildError, RocsmithError

_CONANFILE = Path(__file__).with_name("conanfile.py")
_SETTINGS = "os: [Linux]\nroot: [null, ANY]\ngfx: [null, ANY]\n"
"""In place of Conan's own, which it would copy twice for each package of each graph."""
_TARGET_SUFFIX = "_gfx"  # No recipe's name has an underscore.


@dataclass(frozen=True)
class Node:
    """A Conan package."""

    recipe: str
    target: str | None
    reference: str
    """With the recipe's revision and the package id."""
    cached: bool
    requires: tuple[str, ...]
    """The references of all that it requires, directly or not."""

    @property
    def name(self) -> str:
        return self.recipe + _TARGET_SUFFIX * bool(self.target)


@contextmanager
def exported(inputs: Inputs) -> Iterator["Graph"]:
    home = inputs.machine.cache("conan")
    home.mkdir(parents=True, exist_ok=True)
    # A Conan cache takes one writer at a time.
    with FileLock(home / ".lock"), inputs.machine.scratch() as scratch:
        yield Graph(inputs, home, scratch)


class Graph:
    def __init__(self, inputs: Inputs, home: Path, scratch: Path) -> None:
        # Conan takes a while to import, and most commands do not need it.
        from conan.api.conan_api import ConanAPI
        from conan.api.output import ConanOutput
        from conan.cli.cli import Cli

        (home / "remotes.json").write_text('{"remotes": []}\n')
        (home / "settings.yml").write_text(_SETTINGS)
        with redirect_stderr(io.StringIO()):
            self._api = ConanAPI(cache_folder=str(home))
            Cli(self._api).add_commands()
        ConanOutput.define_log_level("quiet")
        self._inputs, self._scratch = inputs, scratch
        self._roots = {name: inputs.root_digest(name) for name in inputs.spec.recipes}
        self._references: dict[str, str] = {}
        self.data: dict[str, dict[str, Any]] = {}
        for name, recipe in inputs.spec.recipes.items():
            self._export(name, for_target=False)
            if "target" in recipe.files:
                self._export(name, for_target=True)

    def nodes(self, targets: Sequence[str]) -> list[Node]:
        """Each package once. Requirements come first."""
        alike: dict[tuple[str, ...], list[str]] = {}
        for target in targets:
            alike.setdefault(self._tops(target), []).append(target)
        found = {node.reference: node for same in alike.items() for node in self._nodes_for(*same)}
        order = {name: index for index, name in enumerate(self._inputs.spec.recipes)}
        return sorted(found.values(), key=lambda each: (each.target or "", order[each.recipe]))

    def inputs_of(self, node: Node) -> dict[str, Any]:
        spec = self._inputs.spec
        required = spec.closure(spec.recipes[node.recipe].requires)
        return self.data[node.name] | {
            "roots": self._roots[node.recipe],
            "requires": {name: [self._references[name], self._roots[name]] for name in required},
        }

    def folder(self, reference: str) -> Path:
        from conan.api.model import PkgReference

        return Path(self._api.cache.package_path(PkgReference.loads(reference)))

    def staging_folder(self, node: Node) -> Path:
        return self._scratch / "staged" / node.name / node.reference.rpartition(":")[2]

    def commit(self, node: Node) -> None:
        """Move a package from its staging folder into the cache."""
        output = (f"--output-folder={self._scratch}", "--envs-generation=false")
        staged = f"--conf:all=user.rocsmith:staged={self.staging_folder(node)}"
        self._run("install", *output, staged, *self.options([node.name], node.target or "none"))

    def options(self, packages: Sequence[str], target: str) -> list[str]:
        """What `conan install` takes for some of the packages."""
        wanted = (f"--requires={self._references[name]}" for name in packages)
        return ["--build=missing", f"--profile:all={self._profile(target)}", "--lockfile=", *wanted]

    def _profile(self, target: str) -> Path:
        # Conan tries each pattern on each package, so the root that most have is given only once.
        usual = statistics.mode(self._roots.values())
        others = (
            f"{name}{suffix}/*:root={root}"
            for name, root in self._roots.items()
            for suffix in ("", _TARGET_SUFFIX)
            if root != usual
        )
        settings = ["[settings]", "os=Linux", f"gfx={target}", f"root={usual}", *others]
        (profile := self._scratch / "profile").write_text("\n".join(settings))
        return profile

    def _tops(self, target: str) -> tuple[str, ...]:
        """The references of the target's packages that no other of them requires."""
        wanted = [
            name
            for name in self._references
            if not name.endswith(_TARGET_SUFFIX)
            or not self._inputs.spec.exclusion(name.removesuffix(_TARGET_SUFFIX), target)
        ]
        required = {each for name in wanted for each in self.data[name]["requires"]}
        return tuple(self._references[n] for n in wanted if self._references[n] not in required)

    def _nodes_for(self, tops: Sequence[str], targets: Sequence[str]) -> list[Node]:
        """Loading a graph is most of Conan's time, and only its package ids vary by target."""
        found: list[Node] = []
        with _conan_errors("graph"):
            profile = self._api.profiles.get_profile([str(self._profile(targets[0]))])
            graph = self._api.graph.load_graph_requires(tops, [], profile, profile, None, [], False)
            graph.report_graph_error()
            as_loaded = [(node, dict(vars(node))) for node in graph.nodes[1:]]
            for target in targets:
                for node, state in as_loaded:
                    vars(node).update(state)  # Conan analyses a node only once.
                    if node.name.endswith(_TARGET_SUFFIX):
                        node.conanfile.settings.update_values([("gfx", target)])
                self._api.graph.analyze_binaries(graph, ["missing"], remotes=[])
                found += _analysed(graph.nodes[1:], target)
        return found

    def _export(self, name: str, *, for_target: bool) -> None:
        package = name + _TARGET_SUFFIX * for_target
        required = _requirements(self._inputs, name, for_target=for_target)
        self.data[package] = self._inputs.identity(name) | {
            "per_target": for_target,
            "requires": [self._references[each] for each in required],
        }
        (folder := self._scratch / package).mkdir()
        shutil.copyfile(_CONANFILE, folder / "conanfile.py")
        # Conan parses this for each target, so what the conanfile does not read is one text.
        read = {key: self.data[package][key] for key in ("per_target", "requires")}
        whole = json.dumps(self.data[package], sort_keys=True)
        (folder / "conandata.yml").write_text(json.dumps(read | {"recipe": whole}))
        # Conan's versions have two characters or more, and no tilde.
        version = f"v{self._inputs.spec.recipes[name].version.replace('~', '-')}"
        done = self._run("export", str(folder), "--name", package, "--version", version)
        self._references[package] = done["reference"].repr_notime()

    def _run(self, *command: str) -> Any:
        with _conan_errors(command[0]):
            return self._api.command.run([*command, "--no-remote", "-vquiet"])


@contextmanager
def _conan_errors(work: str) -> Iterator[None]:
    """An error that Conan has only wrapped comes out as it was."""
    from conan.errors import ConanException

    try:
        yield
    except ConanException as error:
        cause: BaseException | None = error
        while cause and not isinstance(cause, RocsmithError | OSError | KeyboardInterrupt):
            cause = cause.__context__
        raise cause or BuildError(f"conan {work} failed: {error}") from None


def _analysed(nodes: Sequence[Any], target: str) -> Iterator[Node]:
    references = {node: f"{node.ref.repr_notime()}:{node.package_id}" for node in nodes}
    for node in nodes:
        yield Node(
            node.name.removesuffix(_TARGET_SUFFIX),
            target if node.name.endswith(_TARGET_SUFFIX) else None,
            references[node],
            node.binary != "Build",
            tuple(references[each.node] for each in node.transitive_deps.values()),
        )


def _requirements(inputs: Inputs, name: str, *, for_target: bool) -> list[str]:
    """The Conan packages that one requires. A build per target sees the others' target parts."""
    recipe = inputs.spec.recipes[name]
    if not for_target:
        return list(recipe.requires)
    others = inputs.spec.closure(recipe.requires) if recipe.per_target else []
    return [name, *(n + _TARGET_SUFFIX for n in others if "target" in inputs.spec.recipes[n].files)]
