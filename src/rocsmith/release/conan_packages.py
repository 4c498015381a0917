"""A release as Conan packages that users install: one reference for each recipe."""

import json
import re
import shutil
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from rocsmith import progress
from rocsmith.build.requirements import Requirement
from rocsmith.engine.conan_client import ConanClient, check_address
from rocsmith.engine.tasks import run_here
from rocsmith.errors import BuildError, UsageError
from rocsmith.formats.tree import Tree, is_regular, lay, make_folders
from rocsmith.lock.addresses import origin
from rocsmith.lock.stack import LockedStack
from rocsmith.packaging.stack_packages import StackBundles, StagedPart, staged_parts
from rocsmith.release import manifest
from rocsmith.release.graph import release_graph
from rocsmith.release.making import result_of
from rocsmith.release.manifest import Manifest
from rocsmith.release.snapshot import restored, snapshot_in
from rocsmith.services import Services
from rocsmith.spec.fields import LIBRARIES
from rocsmith.spec.recipe import Recipe

_CONANFILE = Path(__file__).with_name("conanfile.py.in")
_PROFILE = "[settings]\nos=Linux\narch=x86_64\n"
_IMPORTED = re.compile(r"add_library\(([\w:.+-]+) SHARED IMPORTED\)")
_DEFINITIONS = re.compile(r'INTERFACE_COMPILE_DEFINITIONS "(\w+(?:=\w+)?)"')


@dataclass(frozen=True)
class ConanPackage:
    reference: str
    """name/version#revision."""
    targets: tuple[str, ...]
    """The values of the option gfx that have a binary. Empty if one binary serves all."""


def publish_to_conan(
    services: Services, folder: Path, listed: Manifest, url: str
) -> list[ConanPackage]:
    """Upload each recipe of a release, with a binary for each target.

    The files come from the cache, or are built again from the release's own recipes.
    """
    check_address("--conan", url)
    fix = "Publish with the rocsmith that made the release, or release again."
    manifest.require_same_builder(folder, listed, fix)
    snapshot = folder / snapshot_in(folder, listed).path
    with (
        restored(services, snapshot, listed) as (own, stack, request),
        release_graph(own, stack, request) as graph,
        own.cache.scratch() as scratch,
        closing(ConanClient(url, scratch, compression=1)) as conan,
    ):
        if not graph.builds:
            raise UsageError(f"{folder} has only images that hold no recipe.")
        conan.latest("rocsmith-probe/1.0")  # Fail before any build if the remote does not answer.
        outcomes = run_here([graph.packaged, *graph.tests], own.pool.jobs)
        if result_of(graph, outcomes).status != "pass":
            raise BuildError(f"The release in {folder} no longer passes its tests.")
        databases = {
            name: list(map(outcomes.value, tasks)) for name, tasks in graph.databases.items()
        }
        exporter = _ConanExporter(
            conan=conan,
            scratch=scratch,
            stack=stack,
            packaged=outcomes.value(graph.packaged),
            databases=databases,
        )
        packages = [exporter.export(recipe) for recipe in stack.spec.recipes.values()]
        with progress.step(f"Upload {len(packages)} recipes to {origin(url)}"):
            conan.upload()
    return packages


@dataclass(frozen=True)
class _ConanExporter:
    conan: ConanClient
    scratch: Path
    stack: LockedStack
    packaged: StackBundles
    databases: Mapping[str, Sequence[StagedPart]]
    references: dict[str, str] = field(default_factory=dict)

    def export(self, recipe: Recipe) -> ConanPackage:
        """Put a recipe and its binaries into the private Conan home."""
        built = [build for build in self.packaged.built if build.recipe == recipe.name]
        shared = [part.folder for n in ("common", "development") for part in staged_parts(built, n)]
        has_miopen = any(Tree(part).glob(f"/{LIBRARIES}/libMIOpen.so*") for part in shared)
        per_target = "target" in recipe.files or has_miopen
        spec = self.stack.spec
        targets = [n for n in self.databases if per_target and not spec.exclusion(recipe.name, n)]
        (folder := self.scratch / "exported" / recipe.name).mkdir(parents=True)
        conanfile = shutil.copyfile(_CONANFILE, folder / "conanfile.py")
        # These two give the recipe a new revision when its inputs or its shared files change.
        identity = {"build": built[0].reference, "content": Requirement.at(built[0].folder).content}
        data = self._about(recipe, shared) | identity | {"per_target": per_target}
        (folder / "conandata.yml").write_text(json.dumps(data, indent=1))
        (profile := self.scratch / "profile").write_text(_PROFILE)
        # Conan's versions have two characters or more, and no tilde.
        version = recipe.version.replace("~", "-")
        if len(version) == 1:
            version += ".0"
        self.references[recipe.name] = self.conan.export(conanfile, recipe.name, version)
        for target in targets if per_target else [""]:
            own = staged_parts(built, "target", target) if target else []
            if has_miopen:
                own += self.databases[target]
            staged = self._stage(recipe, [*shared, *(part.folder for part in own)])
            arguments = [
                str(conanfile),
                f"--name={recipe.name}",
                f"--version={version}",
                f"--profile:all={profile}",
                f"--conf=user.rocsmith:staged={staged}",
                f"--options=*:gfx={target}" if target else "--skip-binaries",
            ]
            with progress.step(f"Make the Conan package {recipe.name} {target}".rstrip()):
                self.conan.export_binary(arguments)
        return ConanPackage(self.references[recipe.name], tuple(targets))

    def _about(self, recipe: Recipe, shared: Sequence[Path]) -> dict[str, object]:
        """Return a recipe's conandata.yml. Targets and macros come from its CMake files."""
        files = (path for part in shared for path in part.glob(f"{LIBRARIES}/cmake/*/*.cmake"))
        cmake = "\n".join(
            path.read_text(errors="replace") for path in sorted(files) if is_regular(path)
        )
        return {
            "license": recipe.license,
            "description": recipe.summary or f"{recipe.name} of the stack {self.stack.name}",
            "default_gfx": self.stack.spec.release.default_targets[0],
            "requires": [self.references[name] for name in recipe.requires],
            "libdir": LIBRARIES,
            "cmake_targets": sorted(
                set(_IMPORTED.findall(cmake)) - {f"{recipe.name}::{recipe.name}"}
            ),
            "defines": sorted(set(_DEFINITIONS.findall(cmake))),
        }

    def _stage(self, recipe: Recipe, layers: Sequence[Path]) -> Path:
        """Join the parts of one binary package, with the licence texts where Conan expects them."""
        make_folders(staged := self.scratch / "staged")
        for layer in layers:
            lay(layer, staged)
        common = self.packaged.common
        usual = f"{self.stack.spec.release.prefix}/share/doc/{common.name}/licenses"
        for texts in (staged / "share/doc" / recipe.name, Tree(common.tree).host(usual)):
            if texts.is_dir():
                lay(texts, staged, "/licenses")
        return staged
