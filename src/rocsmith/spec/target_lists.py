"""Reads a list of targets, as it is typed or as build files and other tools have it."""

import re
import unicodedata
from dataclasses import dataclass, replace

from rocsmith.errors import UsageError
from rocsmith.spec.target_names import Candidates, Meaning, Names, without_trademarks

LISTING = "`rocsmith targets` lists them."
_LONGEST_NAME = 8


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_END = r"(?![\w.*@+-])"
_SETTING = (
    r"(?![\w-]{0,60}(?:gfx\d|exclu|disabl|skip|unsupported|deny|black))"
    r"(?=[\w-]{0,60}(?:target|arch|gpu|gfx|famil))[a-z_][\w-]{0,80}"
)
# What surrounds the targets of a list, and names none itself.
_SYNTAX = _pattern(
    "|".join(
        (
            # The name of a variable or an option, in a shell, Dockerfile, spec, YAML, Nix or CMake.
            rf"(?:(?:export|local|env|arg) )?-{{0,2}}{_SETTING}(?::string)?['\"]? ?(?:[:?+]?=|:\s)",
            rf"(?:%global |%define |env |set ?\( ?|--){_SETTING}(?=\s)",
            r'cache string "[^"]*"(?: force)?|-mcpu=|\+?amdgpu_targets_',
            # The labels of rocminfo and rocm-smi.
            r"(?:marketing |device )?name:|card series:|gfx version:|gfx_target_version",
            # What lspci prints around a chip: the slot, the class, the vendor and the revision.
            r"(?:[\da-f]+:){1,2}[\da-f]+\.\d ",
            r"(?:(?:VGA compatible|Display|3D) controller|Processing accelerators)(?: \[\w+\])?:",
            r"(?:\w+: )?(?:Advanced Micro Devices,? Inc\.? )?\[AMD(?:/ATI)?\]",
            r"\((?:rev \w+|prog-if [^)]*|per die|AM5|FL1)\)",
            r"(?:radv|and|-)(?=\s)|[:+](?=gfx)|#.*|\\n(?=gfx)",
            r"""[\s,;/|&"'`\\\[\](){}]""",
        )
    )
)
_SIGNS = {"+": True, "plus": True, "on": True, "-": False, "minus": False, "off": False}
_FEATURE = _pattern(r"[:_-]([a-z]+)(?:[_-](?=[pmo]))?([+-]|plus|minus|on|off)|\+(xnack|sram-?ecc)")
_TARGET_ID = _pattern(
    r"(?:(?:hip\w*-|openmp-)?amdgcn-amd-amdhsa-+|(?:(?:-D)?kokkos_arch_)?amd[_-])?"
    r"(?P<name>(?:gfx ?)?\d[0-9a-f]*(?:(?:[-_]\d+)?[-_]generic)?)(?:-(?:all|dc?gpu|igpu))?"
    rf"(?P<features>(?:{_FEATURE.pattern})*)(?:@(?P<units>[1-9]\d{{0,3}}))?(?:=on)?"
    rf"(?:{_END}|(?=\+gfx))"
)
_VERSION = _pattern(rf"(?:(\d+\.\d+\.\d+)|(\d\d?)0(\d)([01]\d)){_END}")
_DEVICE = _pattern(rf"(?:(?:device )?\[?1002:|device (?:0x)?)([\da-f]{{4}}){_END}\]?")
_WORDS = _pattern(rf"[\w.*+-]+(?: [\w.*+-]+){{0,{_LONGEST_NAME - 1}}}")
_RYZEN = _pattern(r"(?:amd )?ryzen[ _-]?(.+)")
_CORES = _pattern(r" \d+-core processor")
_OTHER_MODEL = _pattern(rf" ?/ ?(\d{{3,4}}\w*){_END}")
_WITH = _pattern(r" (?:w/ ?|with )(?=\w)(?!(?:amd )?ryzen)")
_ANY_RYZEN_WITH = _pattern(
    r"(?:amd )?ryzen(?: (?:ai|max\+?|pro|hx?|\w?\d\w*)){1,5}" + _WITH.pattern
)
_SOME_GRAPHICS = _pattern(r"(?:amd )?radeon (?:vega (?:mobile )?)?(?:graphics|gfx)\b")
_REMARK = _pattern(r" ?\((?:radv )?([^()]*)\)| (\[1002:\w+\])")
# lspci follows a chip with its variant, such as GL-XL, and then its products in brackets.
_DESCRIPTION = _pattern(
    r"(?:/MI\d00| (?:GL|[XUW]K?[LTS][A-Z]{0,2}|PRO)(?:[/-][a-z]{1,4})*){0,2} "
    r"\[(?![^\]]*gfx\d)((?:AMD|Radeon|Instinct|FirePro|RX)\b[^\]]*)\]"
)
# Linux's tables shorten products, as in "Radeon (RX|Pro) 5700 (M|XT)".
_OPTIONAL_BRANDS = _pattern(r"\((?:(?:RX|Pro|FirePro|WX|TM)[|/ ]?)+\) ")
_OPTIONAL_SUFFIXES = _pattern(r"(\d{3,4}M?) ?\(((?:M|X|XT[BX]?)(?:\|(?:M|X|XT[BX]?))*)\)")
_PUNCTUATION = str.maketrans("‘’“”‐‑–—−", "''\"\"-----", "\ufeff\u200b")  # noqa: RUF001


@dataclass(frozen=True)
class Mention:
    """One card of a list."""

    text: str
    candidates: Candidates

    @property
    def meaning(self) -> Meaning:
        if len(self.candidates) > 1:
            *others, last = sorted((c.name for c in self.candidates), key=lambda n: (len(n), n))
            raise UsageError(
                f'"{self.text}" may be {", ".join(others)} or {last}.',
                fix="Name the target instead. `rocminfo` shows a card's.",
            )
        return self.candidates[0]


def mentions(text: str, names: Names) -> list[Mention]:
    """Return the cards of a list, in order. Raise UsageError at the first part that is none."""
    text = re.sub(r"\x1b\[[\d;]*[mK]", "", text)  # The colours of a terminal.
    text = unicodedata.normalize("NFKC", without_trademarks(text)).translate(_PUNCTUATION)
    text = re.sub(r"[^\S\n]+", " ", "\n".join(text.splitlines()))
    text = re.sub(r"\b(gfx\w*)\{([\w,]+)\}", _expand_braces, text)
    text = re.sub(r"(?i)\((pro(?: wx)?)\)", r"\1", text)
    text = _OPTIONAL_SUFFIXES.sub(_expand_suffixes, _OPTIONAL_BRANDS.sub("", text))
    return _Reader(text, names).read()


def processor_of_version(version: str) -> str | None:
    """Return the processor that a version stands for: gfx1030 for 10.3.0."""
    parts = re.fullmatch(r"(\d{1,2})\.(\d)\.(\d{1,2})", version)
    return f"gfx{parts[1]}{parts[2]}{int(parts[3]):x}" if parts else None


def unknown(text: str, names: Names) -> UsageError:
    return UsageError(f'Unknown target "{text}". {names.hint(text)}'.strip(), fix=LISTING)


def _expand_braces(found: re.Match[str]) -> str:
    return ",".join(found[1] + ending for ending in found[2].split(","))


def _expand_suffixes(found: re.Match[str]) -> str:
    return "/".join(found[1] + suffix for suffix in ("", *found[2].split("|")))


def _one_card(first: Mention, second: Mention) -> Mention | None:
    """Join two names of one card. Return None if they cannot be the same card."""
    both = tuple(
        replace(one if one.units else other, features=one.features + other.features)
        for one in first.candidates
        for other in second.candidates
        if one.name == other.name and (one.units or other.units) == (other.units or one.units)
    )
    return Mention(first.text, both) if both else None


class _Reader:
    """Moves through a list. Each method that finds what it looks for moves past it."""

    def __init__(self, text: str, names: Names) -> None:
        self.text, self.names = text, names
        self.position = 0

    def read(self) -> list[Mention]:
        found: list[Mention] = []
        while self.position < len(self.text):
            if not self._take(_SYNTAX):
                found += self._with_remarks(self._next())
        return found

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.position):
            self.position = found.end()
        return found

    def _next(self) -> list[Mention]:
        if found := self._own_family() or self._target_id() or self._number() or self._name():
            return found
        rest = self.text[self.position :]
        part = re.match(r"""(?i)gfx[^\s,;/"')\]]*|.[^,;/\n"']*""", rest)
        raise unknown(part[0].strip() if part else rest, self.names)

    def _phrases(self) -> list[str]:
        """Return the runs of words that start here, the longest first."""
        found = _WORDS.match(self.text, self.position)
        words = found[0].split(" ") if found else []
        runs = (words[:count] for count in range(len(words), 0, -1))
        phrases = [" ".join(run) for run in runs if run[0][0].isalnum() and run[-1][0].isalnum()]
        # A project's own products may have any punctuation.
        own = (product for product, _ in self.names.own_products if not _WORDS.fullmatch(product))
        return [name for name in own if self.text.startswith(name, self.position)] + phrases

    def _own_family(self) -> list[Mention]:
        for family, members in self.names.own_families.items():
            if members and family and self._take(_pattern(re.escape(family) + _END)):
                return [Mention(family, (Meaning(name),)) for name in members]
        return []

    def _target_id(self) -> list[Mention]:
        if not (found := _TARGET_ID.match(self.text, self.position)):
            return []
        name = "gfx" + found["name"].lower().removeprefix("gfx").strip().replace("_", "-")
        if name not in self.names.processors:
            return []
        self.position = found.end()
        features = tuple(
            (feature or added.replace("-", ""), _SIGNS[sign or "+"])
            for feature, sign, added in _FEATURE.findall(found["features"].lower())
        )
        units = int(found["units"]) if found["units"] else None
        return [Mention(found[0], (Meaning(name, units, features),))]

    def _number(self) -> list[Mention]:
        """Read a PCI device, or a version such as 9.0.10, which Linux writes as 90010."""
        if found := self._take(_DEVICE):
            candidates = self.names.device(found[1])
        elif found := self._take(_VERSION):
            name = processor_of_version(found[1] or ".".join(found.groups()[1:]))
            candidates = (Meaning(name),) if name else ()
        else:
            return []
        if not candidates:
            raise unknown(found[0], self.names)
        return [Mention(found[0], candidates)]

    def _name(self) -> list[Mention]:
        """Read the longest name of a family, a chip, a product or a Ryzen processor."""
        for phrase in self._phrases():
            members = self.names.family(phrase)
            ryzen = _RYZEN.fullmatch(phrase)
            candidates = self.names.card(phrase) or (self.names.ryzen(ryzen[1]) if ryzen else ())
            if not (members or candidates):
                continue
            self.position += len(phrase)
            if members:
                return [Mention(phrase, (Meaning(name),)) for name in members]
            first = Mention(phrase, candidates)
            if ryzen:
                return self._with_graphics(first)
            if self.names.is_chip(phrase):
                return self._with_description(first)
            return self._with_alternatives(first)
        return self._graphics_of_unknown_ryzen()

    def _with_graphics(self, processor: Mention) -> list[Mention]:
        """Read the rest of "Ryzen 9 7940HS w/ Radeon 780M Graphics"."""
        self._take(_CORES)
        earlier = []
        while other := self._take(_OTHER_MODEL):
            text = f"{processor.text.rpartition(' ')[0]} {other[1]}"
            if not (candidates := self.names.ryzen(text.lower().partition("ryzen ")[2])):
                raise unknown(text, self.names)
            earlier.append(processor)
            processor = Mention(text, candidates)
        if not self._take(_WITH) or self._take(_SOME_GRAPHICS):
            return [*earlier, processor]
        graphics, *others = self._next()
        same = _one_card(graphics, processor)
        return [*earlier, *([same] if same else [processor, graphics]), *others]

    def _graphics_of_unknown_ryzen(self) -> list[Mention]:
        start = self.position
        if (
            self._take(_ANY_RYZEN_WITH)
            and not self._take(_SOME_GRAPHICS)
            and (found := self._name())
        ):
            return found
        self.position = start
        return []

    def _with_description(self, chip: Mention) -> list[Mention]:
        """Read the products that lspci lists for a chip. One of another chip is a card too."""
        found = [chip]
        description = self._take(_DESCRIPTION)
        for product in re.split("[/,;]", description[1]) if description else ():
            other = Mention(product.strip(), self.names.card(product.strip()))
            if other.candidates and not _one_card(chip, other):
                found.append(other)
        return found

    def _with_alternatives(self, first: Mention) -> list[Mention]:
        """Read products after slashes, which may be short: "RX 7900 XT/XTX" or "Vega 56/64".

        rocminfo gives one card the names of several products, as in "AMD Instinct MI250X/MI250".
        The first then stands for the others that have its processor.
        """
        found, last = [first], first
        while following := self._alternative(last.text):
            is_same_card = first.text.startswith("AMD ") and self._has_number_after_slash()
            if not (is_same_card and following.candidates[0].name == first.candidates[0].name):
                found.append(following)
            last = following
        return found

    def _has_number_after_slash(self) -> bool:
        return any(map(str.isdigit, self.text[: self.position].rpartition("/")[2]))

    def _alternative(self, previous: str) -> Mention | None:
        start = self.position
        model = re.match(r"(\D*)(\d*)", previous)
        if model and self._take(_pattern(" ?/ ?")):
            for phrase in self._phrases():
                shared = model[1] if phrase[0].isdigit() else f"{model[0]} "
                if self.names.is_chip(phrase) or _RYZEN.match(phrase):
                    break
                for text in (shared + phrase, phrase):
                    if candidates := self.names.card(text):
                        self.position += len(phrase)
                        return Mention(text, candidates)
        self.position = start
        return None

    def _with_remarks(self, found: list[Mention]) -> list[Mention]:
        """Join a card with another name for it in brackets, as in "RX 7900 XT (gfx1100)"."""
        while remark := _REMARK.match(self.text, self.position):
            try:
                others = _Reader(remark[1] or remark[2] or "", self.names).read()
            except UsageError:  # `read` comes to it next, and either skips it or refuses it.
                break
            if len(others) != 1 or not (same := _one_card(found[-1], others[0])):
                break
            found[-1], self.position = same, remark.end()
        return found
