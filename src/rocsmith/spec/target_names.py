"""The names of products, chips and families, and the processors that they stand for."""

import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from rocsmith.knowledge import known

_TRADEMARK = re.compile(r"\((?:tm|r)\)|[™®]", re.IGNORECASE)
_BRAND = re.compile(r"^(?:amd|ati|radeon|rx|instinct|embedded)*(?:(?:ai)?pro(?=[wvr]x?\d|ssg))?")
_TRAILER = re.compile(
    r"(?:[ _-]*(?:graphics|series|oam|mxgpu)|[ _-]+(?:gfx|gpu|accelerator|[vh]f|\d{1,3} ?gb))+$"
)
_RYZEN_TIER = re.compile(r"\b(?:[3579]|pro) ")


@dataclass(frozen=True)
class Meaning:
    """A processor, and what else a spelling says about the card."""

    name: str
    units: int | None = None
    features: tuple[tuple[str, bool], ...] = ()
    product: str | None = None
    """Set for a product of the project's own table."""


Candidates = tuple[Meaning, ...]
"""What one card may be. With more than one, its name is ambiguous."""


@functools.cache
def _bundled() -> Any:
    return known("spec/target_names.yaml")


def without_trademarks(text: str) -> str:
    return _TRADEMARK.sub(" ", text)


def products_with(name: str, units: int) -> tuple[str, ...]:
    """Return the products of a processor that have so many compute units."""
    return tuple(_bundled()["products"].get(name, {}).get(units, ()))


@functools.lru_cache(maxsize=4096)
def _exact_key(text: str) -> str:
    return re.sub(r"[\W_]", "", without_trademarks(text).lower()).removeprefix("amd")


@functools.lru_cache(maxsize=4096)
def _loose_key(text: str) -> str:
    """Return the key of a name without its brand, and without trailing words such as Series."""
    return _BRAND.sub("", _exact_key(_TRAILER.sub("", text.lower())))


class _Index:
    """Finds a name as it is listed, or else with or without the words around its model."""

    def __init__(self, *sources: Iterable[tuple[str, Meaning]]) -> None:
        """A name in an earlier source hides the same name in a later one."""
        self._exact: dict[str, Candidates] = {}
        self._loose: dict[str, Candidates] = {}
        for source in sources:
            listed: dict[str, dict[str, Meaning]] = {}
            for text, meaning in source:
                listed.setdefault(text, {}).setdefault(meaning.name, meaning)
            for text, meanings in listed.items():
                candidates = self._exact.setdefault(_exact_key(text), tuple(meanings.values()))
                self._loose.setdefault(_loose_key(text), candidates)

    def find(self, text: str) -> Candidates:
        for key in (_exact_key(text), _exact_key(_TRAILER.sub("", text.lower()))):
            model = key.removeprefix("radeon")
            for listed in (key, model, f"rx{model}" if model[:1].isdigit() else model):
                if listed in self._exact:
                    return self._exact[listed]
        return self._loose.get(_loose_key(text), ())


@dataclass(frozen=True)
class Names:
    """A project's own names, over those that come with rocsmith, which are loaded on first use."""

    processors: Mapping[str, bool]
    """Whether each has a card."""
    own_products: Sequence[tuple[str, Meaning]]
    own_chips: Mapping[str, Sequence[str]]
    own_families: Mapping[str, Sequence[str]]

    def card(self, text: str) -> Candidates:
        """Return what the name of a product or a chip may mean."""
        return self._cards.find(text)

    def is_chip(self, text: str) -> bool:
        return any(_exact_key(text) == _exact_key(chip) for chip, _ in self._chips)

    def device(self, pci_device: str) -> Candidates:
        devices = _bundled()["devices"].items()
        return tuple(Meaning(name) for name, ids in devices if pci_device.lower() in ids.split())

    def ryzen(self, model: str) -> Candidates:
        """Return the graphics of a Ryzen processor, given the words after "Ryzen"."""
        model = _RYZEN_TIER.sub("", re.sub(r"[ _-]+", " ", model.lower()))
        patterns = _bundled()["ryzen"].items()
        return tuple(Meaning(name) for name, pattern in patterns if re.fullmatch(pattern, model))

    def family(self, text: str) -> Sequence[str]:
        """Return the members of a family, or of a generation such as gfx11 or gfx11xx."""
        key = _exact_key(text.replace("*", "x"))
        if members := self._families.get(key) or self._families.get(f"{key}all"):
            return members
        if generation := re.fullmatch(r"(gfx(?:[89]|1\d))x{0,2}", key):
            with_cards = (name for name, has_card in self.processors.items() if has_card)
            return [name for name in with_cards if name[:-2] == generation[1]]
        return ()

    def hint(self, text: str) -> str:
        """Say why text is no target, or which name it misspells. Return "" if neither is known."""
        for pattern, reason in _bundled()["refusals"].items():
            if re.match(pattern, text.lower()):
                return str(reason)
        alike = self._alike(text)
        close = get_close_matches(text.lower(), alike, n=1, cutoff=0.8)
        return f'Did you mean "{alike[close[0]]}"?' if close else ""

    def _alike(self, text: str) -> dict[str, str]:
        """Return the names that have the same model number as text, by their lower case.

        One character of that number is all that separates two architectures.
        """

        def number(name: str) -> list[str]:
            return re.findall(r"\d[\da-z]*", name.lower())

        # Strix is near Strix Halo, and Krackan near Krackan2, so a chip must match in length too.
        chips = (chip for chip, _ in self._chips if abs(len(chip) - len(text)) <= 1)
        names = (*self.processors, *self.own_families, *_bundled()["families"], *chips)
        return {name.lower(): name for name in names if number(name) == number(text)}

    @functools.cached_property
    def _families(self) -> dict[str, Sequence[str]]:
        families = (*_bundled()["families"].items(), *self.own_families.items())
        return {_exact_key(family): members for family, members in families}

    @functools.cached_property
    def _chips(self) -> list[tuple[str, Meaning]]:
        return _by_name(self.own_chips) + _by_name(_bundled()["chips"])

    @functools.cached_property
    def _cards(self) -> _Index:
        products = [
            (product, Meaning(name, units if isinstance(units, int) else None))
            for name, by_units in _bundled()["products"].items()
            for units, listed in by_units.items()
            for product in listed
        ]
        chips = _by_name(self.own_chips), _by_name(_bundled()["chips"])
        return _Index(self.own_products, *chips, products)


def _by_name(chips: Mapping[str, Sequence[str]]) -> list[tuple[str, Meaning]]:
    return [(chip, Meaning(name)) for name, listed in chips.items() for chip in listed]
