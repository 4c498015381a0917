"""A recipe's text as shell words."""

import re
import shlex
from collections.abc import Mapping

VARIABLES = {
    "{gfx}": '"$GFX"',
    "{lib}": '"$LIBDIR"',
    "{prefix}": '"$PREFIX"',
    "{targets}": '"$gfx_list"',
}


def word(text: str, unquoted: Mapping[str, str] = VARIABLES) -> str:
    """Quote text as one shell word, with its placeholders as variables."""
    pieces = re.split(f"({'|'.join(map(re.escape, unquoted))})", text)
    return "".join(unquoted.get(piece) or shlex.quote(piece) for piece in pieces if piece) or "''"


def definitions(options: Mapping[str, str], unquoted: Mapping[str, str] = VARIABLES) -> str:
    """Return -DNAME=VALUE for each option, on lines that continue a command."""
    return "".join(
        f" \\\n  {word(f'-D{name}={value}', unquoted)}" for name, value in options.items()
    )
