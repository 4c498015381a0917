"""Which target a text is about."""

import itertools
import re
from contextlib import suppress

import re2

from rocsmith.errors import UsageError
from rocsmith.spec.targets import Targets
from rocsmith.triage.rules import RULES


def _with_gfx(pattern: str) -> str:
    return pattern.replace("$GFX", RULES["gfx"])


_SURE = [re2.compile(_with_gfx(pattern).encode()) for pattern in RULES["target"]]
_PRODUCTS = [re2.compile(pattern.encode()) for pattern in RULES["products"]]
_NAME = re.compile(RULES["gfx"])
_NAME_IN_CONTEXT = re.compile(f"{_with_gfx(RULES['not_the_target'])}|({RULES['gfx']})")
_MOST_LOOKS, _MOST_PRODUCTS = 200, 5


class TargetFinder:
    def __init__(self, table: Targets) -> None:
        self.name: str | None = None
        self._table = table
        self._rank = len(_SURE) + 2
        self._looks = _MOST_LOOKS

    def read(self, text: str, data: bytes) -> None:
        """Scan a window for a more reliable sign of the target. `data` is `text` in UTF-8."""
        if self._rank and _NAME.search(text):
            for rank, pattern in enumerate(_SURE[: self._rank]):
                if found := pattern.search(data):
                    self.name, self._rank = found[1].decode(), rank
                    return
            if self._rank > len(_SURE) and (name := self._first_mention(text)):
                self.name, self._rank = name, len(_SURE)
        if self.name is None and (name := self._first_product(data)):
            self.name, self._rank = name, len(_SURE) + 1

    def _first_product(self, data: bytes) -> str | None:
        """Find a card's product name. People omit an Instinct's X, and a workstation card's PRO."""
        for pattern in _PRODUCTS:
            for found in itertools.islice(pattern.finditer(data), _MOST_PRODUCTS):
                text = found[0].decode(errors="ignore")
                for spelling in (text, f"{text}X", f"PRO {text}", f"AI PRO {text}"):
                    with suppress(UsageError):
                        return self._table.parse(spelling)[0].name
        return None

    def _first_mention(self, text: str) -> str | None:
        end = 0
        while self._looks and (found := _NAME.search(text, end)):
            self._looks -= 1
            start, end = max(found.start() - 100, end), found.end() + 2000
            if name := next(filter(None, _NAME_IN_CONTEXT.findall(text, start, end)), None):
                return str(name)
            end = max(text.rfind("\n", start, end), found.end())
        return None
