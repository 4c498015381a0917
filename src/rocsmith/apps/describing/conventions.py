"""What projects usually call their options and files."""

import re

from rocsmith.knowledge import known

CONVENTIONS = known("apps/describing/conventions.yaml")


def is_named_like(role: str, name: str, project: str = "") -> bool:
    """Whether a name fits one of the patterns under "names". It may start with the project's."""
    words = re.sub(r"[^a-z0-9]+", "_", name.lower())
    own = re.sub(r"[^a-z0-9]+", "_", project.lower())
    spellings = {words, words.removeprefix(f"{own}_"), words.partition("_")[2]}
    if re.match(CONVENTIONS["qualifiers"], words):
        spellings.discard(words.partition("_")[2])
    return any(re.fullmatch(CONVENTIONS["names"][role], spelling) for spelling in spellings)
