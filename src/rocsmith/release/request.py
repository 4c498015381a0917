"""What a release is asked to make, checked before any work."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from rocsmith.errors import UsageError, suggest
from rocsmith.libraries.workload_files import workloads_in
from rocsmith.lock.stack import LockedStack
from rocsmith.packaging.formats import DEFAULT_FORMATS, FORMATS
from rocsmith.packaging.python_packages import python_recipes
from rocsmith.spec.stack_spec import StackSpec
from rocsmith.spec.targets import Target, TargetChoice, target_names
from rocsmith.spec.workloads import Workload

_DEFAULT = TargetChoice()


@dataclass(frozen=True)
class ReleaseRequest:
    targets: tuple[Target, ...]
    workloads: tuple[Workload, ...]
    formats: tuple[str, ...]
    images: tuple[str, ...] = ()
    trim: bool = False
    hardware: tuple[str, ...] = ()
    """The targets that must be tested on a real GPU."""

    @classmethod
    def of(
        cls,
        stack: LockedStack,
        targets: TargetChoice = _DEFAULT,
        *,
        workloads: Sequence[Workload] = (),
        formats: Sequence[str] = DEFAULT_FORMATS,
        images: Sequence[str] | None = None,
        trim: bool = False,
        hardware: TargetChoice = _DEFAULT,
    ) -> "ReleaseRequest":
        """Check what is asked against a stack, and fill in the stack's defaults."""
        spec, name = stack.spec, stack.name
        formats = _known("format", formats, FORMATS)
        if (formats == ("oci",) or trim or images) and not spec.images:
            raise UsageError(f"The stack {name} has no image.", fix='Name one in "release.image".')
        if (trim or images) and "oci" not in formats:
            raise UsageError(
                "--image and --trim are for the format oci.", fix="Add it to --format."
            )
        has_sources = any(recipe.stands_alone for recipe in spec.recipes.values())
        if formats == ("source",) and not has_sources:
            raise UsageError(f"The stack {name} has no recipe that is built from source alone.")
        if "wheel" in formats and not python_recipes(spec):
            raise UsageError(
                f"The stack {name} has no Python project, so there is no wheel to make.",
                fix='A wheel comes from a recipe that has "build: {python: {}}".',
            )
        if images is None:
            images = [spec.release.image] if spec.release.image and "oci" in formats else []
        chosen = stack.targets(targets)
        real = target_names(stack.targets(hardware)) if hardware.named else []
        if others := [target for target in real if target not in target_names(chosen)]:
            raise UsageError(f"--hardware names {others[0]}, which is not in the release.")
        return cls(
            targets=chosen,
            workloads=tuple(workloads)
            or stack.project.workloads(spec.release.workloads, workloads_in),
            formats=formats,
            images=_known("image", images, spec.images),
            trim=trim,
            hardware=tuple(target_names(chosen) if hardware.is_all else real),
        )

    def only(self, named: Collection[str]) -> "ReleaseRequest":
        """Return the same request for only the named targets."""
        return replace(
            self, targets=tuple(target for target in self.targets if target.name in named)
        )

    def needs_the_stack(self, spec: StackSpec) -> bool:
        """Return False if all that is asked for is images with none of the stack's packages."""
        only_images = self.formats == ("oci",) and bool(self.images)
        return not only_images or any(spec.images[name].parts for name in self.images)


def _known(kind: str, words: Sequence[str], known: Collection[str]) -> tuple[str, ...]:
    """Refuse an unknown word. Return the others in the order of `known`, each once."""
    for word in words:
        if word not in known:
            fix = 'A stack lists its images in "release.images".' if kind == "image" else ""
            raise UsageError(f'Unknown {kind} "{word}". {suggest(word, known)}', fix=fix)
    return tuple(word for word in known if word in words)
