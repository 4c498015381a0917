"""gfx targets, and the table of processors and cards."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from rocsmith.errors import UsageError, suggest
from rocsmith.findings import ANY_CARD, F
from rocsmith.spec import target_lists
from rocsmith.spec.document import Count, Line, Model, Versioned, invalid, matching
from rocsmith.spec.target_names import Meaning, Names, products_with

Feature = Literal["sramecc", "xnack"]
ProcessorName = Annotated[
    str, matching(r"^gfx[0-9a-f]+(-[0-9]+)?(-generic)?$", "a name such as gfx1102")
]

PciId = Annotated[
    str, matching(r"^[0-9a-f]{4}:[0-9a-f]{2}$", "a device and revision, as in 744c:c8")
]

OVERRIDE = "HSA_OVERRIDE_GFX_VERSION"


def overriding_name(value: str) -> str | None:
    """Return the processor that a value of OVERRIDE stands for: gfx1030 for 10.3.0."""
    return target_lists.processor_of_version(value)


def override_for(name: str) -> str:
    """The reverse of `overriding_name`."""
    return f"{name[3:-2]}.{name[-2]}.{int(name[-1], 16)}"


def advised(found: F, processor: "Processor | None") -> F:
    """Complete a finding's advice with whether an override would help on its target."""
    if not found.target:
        return found
    if processor and (other := processor.runs_code_of):
        advice = (
            f"set {OVERRIDE}={override_for(other)} if the build has code for {other}, "
            f"which runs on {found.target} too."
        )
    else:
        advice = (
            f"no other target's code is known to run on {found.target}, so no override helps, "
            "and you need a build for it."
        )
    return replace(found, fix=found.fix.replace(ANY_CARD, advice))


def target_id(name: str, sramecc: bool | None, xnack: bool | None) -> str:
    """Return a target id as clang spells it, such as gfx90a:xnack-."""
    settings = (("sramecc", sramecc), ("xnack", xnack))
    return name + "".join(f":{feature}{'-+'[on]}" for feature, on in settings if on is not None)


class Card(Model):
    products: tuple[Line, ...] = Field(min_length=1)
    compute_units: Count
    memory_gib: Count
    """For an APU, the share of the machine's memory that it may use."""
    pci_id: PciId | None = None
    """The PCI device and revision, such as 744c:c8."""
    reserved_mib: Annotated[int, Field(ge=0)] | None = None
    """Only for an APU: the memory that the firmware sets aside for it."""


class Processor(Model):
    elf_machine: Count
    """EF_AMDGPU_MACH in the header of its code objects."""
    wave: Literal[32, 64]
    features: tuple[Feature, ...] = ()
    xnack: Literal["on-request", "from-start", "never"] = "on-request"
    """When Linux turns xnack on, if the processor has that feature."""
    generic: ProcessorName | None = None
    """The generic target whose code it also runs."""
    runs_code_of: ProcessorName | None = None
    """A processor whose code is sound on this one too, by LLVM's definitions of both."""
    runs_no_other_code: Line | None = None
    """Why the code of the nearest processor is not sound on this one."""
    lds_kib: Count = 64
    max_groups_y: Count | None = None
    """The most work-groups that a grid may have in y, where that is less than HIP's limit."""
    max_groups_z: Count | None = None
    """The same in z."""
    audit_only: bool = False
    """A real processor with no cards listed here, which can be audited but not run on."""
    cards: tuple[Card, ...] = ()
    """The cards that have this processor.

    A bare name means the first. Generic targets have none.
    """


@dataclass(frozen=True)
class Target:
    """A processor with its features and compute units. A feature that is None is unspecified."""

    name: str
    processor: Processor
    generic: Processor | None
    card: Card | None
    sramecc: bool | None = None
    xnack: bool | None = None

    @property
    def id(self) -> str:
        return target_id(self.name, self.sramecc, self.xnack)

    @property
    def compute_units(self) -> int | None:
        return self.card.compute_units if self.card else None

    @property
    def multiprocessors(self) -> int:
        """The multiprocessor count that HIP reports. On RDNA that is half the compute units."""
        return (self.compute_units or 0) // (2 if self.processor.wave == 32 else 1)

    def __str__(self) -> str:
        usual = not self.card or self.compute_units == self.processor.cards[0].compute_units
        return self.id if usual else f"{self.id}@{self.compute_units}"

    def as_sold(self) -> "Target":
        """Return the target with each unspecified feature at a real card's default."""
        has = self.processor.features
        xnack = self.processor.xnack == "from-start" if self.xnack is None else self.xnack
        return replace(
            self,
            sramecc=self.sramecc is not False if "sramecc" in has else None,
            xnack=xnack if "xnack" in has else None,
        )

    def variants(self) -> tuple[str, ...]:
        """Return the offload archs whose code runs here: plain, each xnack setting, and generic."""
        settings = (None, False, True) if "xnack" in self.processor.features else (None,)
        own = (target_id(self.name, None, xnack) for xnack in settings)
        return (*own, *filter(None, [self.processor.generic]))

    def on_every_card(self) -> tuple["Target", ...]:
        """Return this target, and then one for each other compute-unit count that is sold."""
        others = {card.compute_units: card for card in self.processor.cards}
        others.pop(self.compute_units or 0, None)
        return (self, *(replace(self, card=card) for card in others.values()))


@dataclass(frozen=True)
class TargetChoice:
    """What --gfx asks for: the targets that it names, all targets, or else the default ones."""

    named: tuple[Target, ...] = ()
    is_all: bool = False

    @property
    def is_default(self) -> bool:
        return not (self.named or self.is_all)


class Targets(Versioned):
    """kernels/targets.yaml."""

    processors: dict[ProcessorName, Processor]
    families: dict[str, tuple[ProcessorName, ...]] = Field(default_factory=dict)
    chips: dict[ProcessorName, tuple[Line, ...]] = Field(default_factory=dict)
    """The names that lspci gives each processor."""

    @model_validator(mode="after")
    def _references_hold(self) -> Self:
        places: dict[tuple[str, ...], Iterable[str | None]] = {
            ("processors", name, "generic"): [processor.generic]
            for name, processor in self.processors.items()
        }
        places |= {
            ("processors", name, "runs_code_of"): [processor.runs_code_of]
            for name, processor in self.processors.items()
        }
        places |= {("families", name): members for name, members in self.families.items()}
        places |= {("chips", name): [name] for name in self.chips}
        for place, names in places.items():
            for name in filter(None, names):
                if name not in self.processors:
                    raise invalid(
                        f'unknown target "{name}". {suggest(name, self.processors)}', *place
                    )
        return self

    @property
    def by_elf_machine(self) -> dict[int, str]:
        return {processor.elf_machine: name for name, processor in self.processors.items()}

    def choice(self, text: str | None) -> TargetChoice:
        """Parse the value of --gfx, which may be missing or "all"."""
        if text is None or text.strip().lower() == "all":
            return TargetChoice(is_all=text is not None)
        return TargetChoice(self.parse(text))

    def parse(self, text: str) -> tuple[Target, ...]:
        """Return the targets that a list names, in order and each once."""
        found: dict[str, Target] = {}
        for target in self.listed(text):
            found.setdefault(str(target), target)
        return tuple(found.values())

    def listed(self, text: str) -> tuple[Target, ...]:
        """Return the targets of a list, each as often as it is named."""
        if not (mentions := target_lists.mentions(text, self._names())):
            raise UsageError("The list of targets is empty.", fix="Name one, such as gfx1102.")
        return tuple(map(self._mentioned, mentions))

    def named(self, name: str) -> Target:
        if name not in self.processors:
            raise target_lists.unknown(name, self._names())
        processor = self.processors[name]
        generic = self.processors.get(processor.generic or "")
        return Target(name, processor, generic=generic, card=next(iter(processor.cards), None))

    def as_reported(
        self, target: Target, environment: Mapping[str, str], served: Mapping[str, str]
    ) -> Target:
        """Return the target that the runtime treats a card as.

        It differs if OVERRIDE is set, or if `served` maps the card to another target's code.
        """
        name = overriding_name(environment.get(OVERRIDE, "")) or served.get(target.name)
        if name is None or name == target.name or name not in self.processors:
            return target
        other = self.named(name)
        xnack = target.xnack if "xnack" in other.processor.features else None
        return replace(other, card=target.card, xnack=xnack)

    def covered_by(self, generic: Target) -> list[Target]:
        """Return the targets that run a generic target's code."""
        return [
            self.named(n)
            for n, processor in self.processors.items()
            if processor.generic == generic.name
        ]

    def nearest(self, target: Target, among: Iterable[str]) -> str:
        """Return the most similar processor: the same family first, then the closest number."""

        def distance(name: str) -> tuple[bool, int]:
            other = self.processors[name]
            family = target.processor.generic or target.name
            return other.generic != family, abs(_number(name) - _number(target.name))

        return min(among, key=distance)

    def _names(self) -> Names:
        products = [
            (product, Meaning(name, card.compute_units, product=product))
            for name, processor in self.processors.items()
            for card in processor.cards
            for product in card.products
        ]
        has_card = {name: bool(processor.cards) for name, processor in self.processors.items()}
        return Names(has_card, products, own_chips=self.chips, own_families=self.families)

    def _mentioned(self, mention: target_lists.Mention) -> Target:
        meaning = mention.meaning
        if meaning.name not in self.processors:
            raise UsageError(
                f'"{mention.text}" names {meaning.name}, which is not a known target.',
                fix=f"{target_lists.LISTING} They come from kernels/targets.yaml.",
            )
        target = self.named(meaning.name)
        settings: dict[str, bool] = {}
        for feature, is_on in meaning.features:
            if feature not in target.processor.features:
                has = " and ".join(target.processor.features) or "none"
                raise UsageError(f'{target.name} has no feature "{feature}". It has {has}.')
            if settings.setdefault(feature, is_on) != is_on:
                raise UsageError(f"{mention.text} turns {feature} both on and off.")
        card = _card(target, meaning)
        return replace(
            target, card=card, sramecc=settings.get("sramecc"), xnack=settings.get("xnack")
        )


def _card(target: Target, meaning: Meaning) -> Card | None:
    """Return the listed card that is meant, or else the first with other compute units."""
    if not meaning.units:
        return target.card
    if not target.card:
        raise UsageError(f"{target.name} is a generic target, which has no compute units.")
    sold = [card for card in target.processor.cards if card.compute_units == meaning.units]
    if sold:
        return next((card for card in sold if meaning.product in card.products), sold[0])
    products = products_with(target.name, meaning.units) or target.card.products
    return target.card.model_copy(update={"compute_units": meaning.units, "products": products})


def _number(name: str) -> int:
    return int(name.removeprefix("gfx").partition("-")[0], 16)


def target_names(targets: Iterable[Target]) -> list[str]:
    return list(dict.fromkeys(target.name for target in targets))


def one_of_each(targets: Iterable[Target]) -> list[Target]:
    """Return one target of each name."""
    return list({target.name: target for target in targets}.values())
