"""One method for each command. The checks of a subject are in checks.py."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from rocsmith.api.arguments import (
    Names,
    Paths,
    StrPath,
    base_name,
    chosen_workloads,
    command_words,
    joined,
    known_device,
    listed,
    optional_path,
    other_cards,
    seconds,
    target_choice,
    variables,
    words,
)
from rocsmith.api.checks import CheckCommands
from rocsmith.api.results import Downloads, Plan
from rocsmith.apps.edit_loop import TestRequest, build_and_test
from rocsmith.apps.starting import ProjectFiles, start_app
from rocsmith.apps.versions import outdated_versions
from rocsmith.build import shell
from rocsmith.build.tasks import Builder
from rocsmith.check.doctor import MachineCheck, examine_machine
from rocsmith.check.examining import Examiner
from rocsmith.engine import cleaning
from rocsmith.errors import BuildError, UsageError
from rocsmith.lock import export, model
from rocsmith.lock.stack import LockedStack
from rocsmith.packaging.depends import UnresolvedError
from rocsmith.packaging.formats import DEFAULT_FORMATS
from rocsmith.release import shards, verifying
from rocsmith.release.as_subject import StackSubjects
from rocsmith.release.destinations import Publication, publish
from rocsmith.release.locking import LockUpdate, relock
from rocsmith.release.making import release_here
from rocsmith.release.request import ReleaseRequest
from rocsmith.release.snapshot import with_frozen_trees
from rocsmith.release.verifying import Verification
from rocsmith.release.workers import release_on_workers
from rocsmith.report.folder import prepare
from rocsmith.results.result import Result, TestResults
from rocsmith.results.sections import Built
from rocsmith.results.verdict import Device
from rocsmith.spec.project import copy_bundled
from rocsmith.spec.targets import Target, target_names


class Rocsmith(CheckCommands):
    """Builds, checks and packages ROCm stacks. Nothing is printed, and instances share no state.

    A method returns its verdict. It raises a RocsmithError if it cannot reach one.
    """

    def init(self, folder: StrPath = ".", *, app: bool = False) -> ProjectFiles:
        """Copy rocsmith's own project into a folder. Files that are there already are kept.

        With `app`, write a recipe, a stack and a lock for the folder's own project instead.
        """
        if app:
            with self._working() as (services, _):
                return start_app(services, Path(folder))
        with self._reporting():
            written, kept = copy_bundled(Path(folder))
        return ProjectFiles(tuple(written), tuple(kept))

    def targets(self, gfx: Names | None = None) -> tuple[Target, ...]:
        """Return the targets that a list stands for, or every known target."""
        table = self._project().targets
        return table.parse(joined(gfx) or " ".join(table.processors))

    def stacks_for(self, gfx: Names | None = None) -> dict[str, dict[str, str]]:
        """Return {target: {stack: the processor whose code that stack ships for the target}}."""
        project = self._project()
        specs = []
        for name in sorted(project.stacks):
            with suppress(UsageError):  # The commands that use a stack say what is wrong with it.
                specs.append(project.stack(name))
        return {
            name: {
                spec.stack.name: spec.served.get(name, name)
                for spec in specs
                if spec.recipes and name in spec.targets
            }
            for name in target_names(self.targets(gfx))
        }

    def lock(
        self, stack: str | None = None, *, check: bool = False, update: bool | str = False
    ) -> LockUpdate:
        """Pin a stack's inputs. With `check`, nothing is written."""
        if not check and not self._folder.is_relative_to(self._project().folder):
            raise UsageError(
                "This folder has no recipes to lock.", fix="Run `rocsmith init` first."
            )
        with self._working() as (services, project):
            found = relock(
                services.cache, services.sandboxes, project, self.stack_name(stack), update=update
            )
            if found.changes and not check:
                found.write()
        return found

    def fetch(
        self,
        stack: str | None = None,
        *,
        export_to: StrPath | None = None,
        import_from: StrPath | None = None,
    ) -> Downloads:
        """Download all that a stack's lock names, or load it from an exported archive."""
        to, source = optional_path(export_to), optional_path(import_from)
        if source and to:
            raise UsageError("Give --export or --import, and not both.")
        if source and not source.is_file():
            raise UsageError(f"There is no file {source}.")
        if to:
            prepare(to.parent)
        with self._working() as (services, project):
            if source:
                stack, files = export.load(services.store, source)
            else:
                stack = self.stack_name(stack)
                locks = (services.toolbox, LockedStack.of(project, stack).lock)
                files = export.fetch(services.store, locks)
            if to:
                export.write(files, stack, to)
            return Downloads(stack, len(files), sum(file.stat().st_size for file in files))

    def plan(
        self, recipes: Names = (), *, stack: str | None = None, gfx: Names | None = None
    ) -> Plan:
        """Say which recipes would be built, and why. Nothing is downloaded or built."""
        with self._working() as (services, project):
            locked = LockedStack.of(project, self.stack_name(stack)).only(words(recipes))
            targets = locked.targets(target_choice(project, gfx), to_release=False)
            builds = tuple(Builder(services.cache, services.sandboxes, locked).plan(targets))
        return Plan(targets, builds, tuple(locked.exclusions(targets)))

    def shards(
        self, *, stack: str | None = None, gfx: Names | None = None
    ) -> tuple[tuple[Target, ...], ...]:
        """Return the targets of each shard of a release. A target's variants stay together."""
        project = self._project()
        targets = LockedStack.of(project, self.stack_name(stack)).targets(
            target_choice(project, gfx)
        )
        return tuple(tuple(t for t in targets if t.name == name) for name in target_names(targets))

    def build(
        self, recipes: Names = (), *, stack: str | None = None, gfx: Names | None = None
    ) -> Result:
        """Build recipes and those they require, without testing or packaging them."""
        with self._working() as (services, project):
            locked = LockedStack.of(project, self.stack_name(stack)).only(words(recipes))
            targets = locked.targets(target_choice(project, gfx), to_release=False)
            built = Builder(services.cache, services.sandboxes, locked).build(targets)
        section = Built(builds=built, excluded=tuple(locked.exclusions(targets)))
        return Result(f"stack:{locked.name}", targets, built=section)

    def test(
        self,
        recipes: Names = (),
        *,
        stack: str | None = None,
        gfx: Names | None = None,
        base: StrPath | None = None,
        device: Device = "cpu",
        beside: Names | None = None,
        env: Mapping[str, str] | None = None,
        timeout: float | None = None,
        out: StrPath | None = None,
        baseline: StrPath | None = None,
    ) -> Result:
        """Build what has changed, and run the recipes' tests on each target. Nothing is packed."""
        stack = self.stack_name(stack)
        reporting = self._reporting_to(out, f"stack:{stack}", inputs=[base], baseline=baseline)
        with reporting as (services, project, folder):
            request = TestRequest(
                recipes=words(recipes),
                targets=target_choice(project, gfx),
                base=base_name(base),
                device=known_device(device),
                beside=other_cards(project, beside),
                environment=variables(env),
                timeout=None if timeout is None else seconds(timeout),
            )
            examiner = Examiner(services, project, StackSubjects(services))
            return folder.write(build_and_test(examiner, LockedStack.of(project, stack), request))

    def shell(
        self,
        recipe: str | None = None,
        *,
        stack: str | None = None,
        gfx: Names | None = None,
        command: Sequence[str] = (),
    ) -> int:
        """Run a command or a shell, on this process's terminal, in the sandbox of a build.

        With no recipe, the sandbox is that of the last failed build. Return the exit status.
        """
        with self._working() as (services, project):
            if not recipe:
                return shell.enter_failed(
                    services.cache, services.sandboxes, project, command_words(command)
                )
            builder = Builder(
                services.cache, services.sandboxes, LockedStack.of(project, self.stack_name(stack))
            )
            return shell.enter_new(
                builder, recipe, target_choice(project, gfx), command_words(command)
            )

    def release(
        self,
        stack: str | None = None,
        *,
        gfx: Names | None = None,
        workloads: Paths = (),
        formats: Names | None = None,
        images: Names | None = None,
        trim: bool = False,
        hardware: Names | None = None,
        out: StrPath = "dist",
        baseline: StrPath | None = None,
        scheduler: str | None = None,
        shard: bool = False,
    ) -> Result:
        """Build a stack, test its packages, and write the artifacts and reports into `out`."""
        stack = self.stack_name(stack)
        writing = self._writing_to(
            out, f"stack:{stack}", inputs=[workloads], baseline=baseline, is_release=True
        )
        with writing as (services, project, folder), ExitStack() as held:
            if scheduler and (shard or not self._remote):
                raise UsageError(
                    "--scheduler needs --remote, for the workers' results, and no --shard."
                )
            locked = with_frozen_trees(services.cache, LockedStack.of(project, stack))
            request = ReleaseRequest.of(
                locked,
                target_choice(project, gfx),
                workloads=chosen_workloads(project, workloads),
                formats=DEFAULT_FORMATS if formats is None else listed(formats),
                images=None if images is None else listed(images),
                trim=trim,
                hardware=target_choice(project, hardware),
            )
            try:
                if shard:
                    made = held.enter_context(shards.shard(services, locked, request))
                elif scheduler and self._remote:
                    made = release_on_workers(services, locked, request, scheduler, self._remote)
                else:
                    made = release_here(services, locked, request)
            except BuildError as error:
                failed = Result(
                    f"stack:{stack}", request.targets, request.workloads, error=error.message
                )
                if isinstance(error, UnresolvedError):
                    failed = failed.joined(TestResults(findings=error.findings))
                    return folder.write(failed)
                folder.write(failed)
                raise
            result = made.result.joined(TestResults(findings=tuple(outdated_versions(locked))))
            return folder.write_release(services.cache, result, made.files)

    def merge(self, folders: Paths, *, out: StrPath, baseline: StrPath | None = None) -> Result:
        """Join the shards of a release, or releases for different targets, into one release."""
        parts = list(map(Path, words(folders)))
        if Path(out).resolve() in map(Path.resolve, parts):
            raise UsageError(f"{os.fspath(out)} is one of the shards.", fix="Choose another --out.")
        writing = self._writing_to(out, folders, baseline=baseline, is_release=True)
        with writing as (services, _, folder):
            if not parts:
                raise UsageError("There is no shard to merge.")
            made = shards.merge(services, parts)
            return folder.write_release(services.cache, made.result, made.files)

    def verify(self, folder: StrPath, *, rebuild: bool = False) -> Verification:
        """Check a release against its manifest. With `rebuild`, also make it again and compare."""
        with self._working() as (services, _):
            return verifying.verify(services, Path(folder), rebuild=rebuild)

    def publish(
        self,
        folder: StrPath,
        *,
        repo: StrPath | None = None,
        sign: str | None = None,
        push: str | None = None,
        conan: str | None = None,
    ) -> Publication:
        """Add a release to package repositories, push its images, or upload it to Conan."""
        with self._working() as (services, _):
            return publish(
                services, Path(folder), repo=optional_path(repo), sign=sign, push=push, conan=conan
            )

    def doctor(self) -> tuple[MachineCheck, ...]:
        """Check that this machine can run rocsmith."""
        with self._working() as (services, _):
            return tuple(examine_machine(services))

    def clean(self, *, store: bool = False) -> int:
        """Empty the cache, and return the bytes freed. `store` removes unneeded downloads too."""
        with self._reporting():
            services = self._services(project := self._project())
            locks = map(model.read, project.locks() if store else ())
            needed = {hashed for lock in locks for hashed in lock.hashes()}
            return cleaning.clean(services.cache, services.store, needed if store else None)
