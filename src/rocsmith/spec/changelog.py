"""The changelog that a maintainer keeps for a recipe, in Debian's format."""

import re
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from pathlib import Path

from debian.changelog import Changelog, ChangelogParseError

from rocsmith.errors import UsageError
from rocsmith.spec.recipe import Recipe


@dataclass(frozen=True)
class ChangelogEntry:
    version: str
    """The version, including its Debian revision."""
    author: str
    epoch: int
    changes: tuple[str, ...]


def read_changelog(path: Path, recipe: Recipe) -> tuple[str, tuple[ChangelogEntry, ...]]:
    """Return the text and its entries. The first must match the recipe's source and version."""
    assert recipe.distribution
    try:
        text = path.read_text(encoding="utf-8")
        blocks = list(Changelog(text, strict=True))
        entries = tuple(
            ChangelogEntry(
                version=str(block.version),
                author=str(block.author),
                epoch=int(parsedate_to_datetime(str(block.date)).timestamp()),
                changes=tuple(filter(None, map(str.strip, block.changes()))),
            )
            for block in blocks
        )
    except (ChangelogParseError, ValueError) as error:
        raise UsageError(f"{path} is not a Debian changelog: {error}") from None
    found = f"{blocks[0].package} ({entries[0].version})"
    wanted = f"{recipe.distribution.source} ({recipe.version}-"
    if not re.fullmatch(re.escape(wanted) + r"[0-9][\w.+~]*\)", found):
        raise UsageError(f"{path} starts with {found}, and the recipe wants {wanted}REVISION).")
    return text, entries
