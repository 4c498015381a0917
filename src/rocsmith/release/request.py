"""What a release is asked to make, checked before any work."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from rocsmith.errors import UsageError, suggest
from rocsmith.lock.stack import LockedStack
from rocsmith.mentions.files import workloads_in
from rocsmith.ship.formats import DEFAULT_FORMATS, FORMATS
from rocsmith.spec.stack_spec import StackSpec
from rocsmith.spec.targets import Target, target_names
from rocsmith.spec.workloads import Workload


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
    def parse(
        cls,
        stack: LockedStack,
        gfx: str | None = None,
        workloads: Sequence[str] = (),
        formats: str | None = None,
        images: str | None = None,
        trim: bool = False,
        hardware: str | None = None,
    ) -> "ReleaseRequest":
        spec, name = stack.spec, stack.name
        wanted = DEFAULT_FORMATS if formats is None else _listed("format", formats, FORMATS)
        chosen = (spec.release.image,) if spec.release.image and "oci" in wanted else ()
        if (wanted == ("oci",) or trim or images) and not spec.images:
            raise UsageError(f"The stack {name} has no image.", fix='Name one in "release.image".')
        if (trim or images) and "oci" not in wanted:
            raise UsageError(
                "--image and --trim are for the format oci.", fix="Add it to --format."
            )
        if wanted == ("source",) and not any(r.stands_alone for r in spec.recipes.values()):
            raise UsageError(f"The stack {name} has no recipe that is built from source alone.")
        targets = stack.targets(gfx)
        real = target_names(stack.targets(hardware)) if hardware not in {None, "all"} else []
        if others := [each for each in real if each not in target_names(targets)]:
            raise UsageError(f"--hardware names {others[0]}, which is not in the release.")
        return cls(
            targets,
            stack.project.workloads(workloads or spec.release.workloads, workloads_in),
            wanted,
            chosen if images is None else _listed("image", images, spec.images),
            trim,
            tuple(target_names(targets) if hardware == "all" else real),
        )

    def only(self, named: Collection[str]) -> "ReleaseRequest":
        """Keep only the targets with some names."""
        return replace(self, targets=tuple(each for each in self.targets if each.name in named))

    def needs_the_stack(self, spec: StackSpec) -> bool:
        only_images = self.formats == ("oci",) and bool(self.images)
        return not only_images or any(spec.images[name].parts for name in self.images)


def _listed(kind: str, text: str, known: Collection[str]) -> tuple[str, ...]:
    words = text.lower().replace(",", " ").split()
    for word in words or [text]:
        if word not in known:
            fix = 'A stack lists its images in "release.images".' if kind == "image" else ""
            raise UsageError(f'Unknown {kind} "{word}". {suggest(word, known)}', fix=fix)
    return tuple(each for each in known if each in words)
