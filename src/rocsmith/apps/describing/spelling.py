"""Turning a project's name, version and other texts into what a recipe allows.

Each function returns None for a text that it can make nothing of.
"""

import re
import textwrap
import unicodedata
from collections.abc import Callable, Mapping

from rocsmith.apps.describing.conventions import CONVENTIONS
from rocsmith.formats.licence_texts import known_expression, spdx_of

_VERSION = re.compile(r"v?(?:\d+[!:])?(\d+(?:\.\d+)*)([a-z0-9._~-]*)(?:\+([a-z0-9._+-]+))?")
_LATER = re.compile(r"\d|(post|rev|r|p|patch|pl)(?![a-z])")
_EARLIER = re.compile(r"[-~]|\.?(a|b|c|rc|alpha|beta|pre|preview|dev)(?![a-z])")


def name(text: str) -> str | None:
    plain = unicodedata.normalize("NFKD", text).lower()
    plain = "".join(letter for letter in plain if not unicodedata.combining(letter))
    return re.sub(r"[^a-z0-9.+]+", "-", plain).lstrip("-.+")[:60].rstrip("-.") or None


def version(text: str) -> str | None:
    """Spell a PEP 440 or semantic version so that packages sort as its releases do."""
    if not (match := _VERSION.fullmatch(text.lower())):
        return None
    spelt, rest, local = match.groups("")
    if suffix := _dotted(rest).replace(".dev", "~dev").replace(".post", "+post"):
        if _LATER.match(suffix):
            spelt += f"+{suffix}"
        else:
            spelt += f"~{suffix}" if _EARLIER.match(rest.replace("_", "-")) else f"+{suffix}"
    return (f"{spelt}+{_dotted(local)}" if _dotted(local) else spelt)[:60].rstrip(".+~")


def _dotted(text: str) -> str:
    return ".".join(re.findall(r"[a-z0-9]+", text))


def line(text: str) -> str | None:
    shown = (letter for letter in " ".join(text.split()) if letter.isprintable())
    return "".join(shown).strip() or None


def summary(text: str) -> str | None:
    """Keep the first paragraph, or only its first sentence if that is long."""
    whole = line(re.split(r"\n\s*\n", text)[0]) or ""
    if len(whole) > 80:
        whole = re.split(r"(?<=[A-Za-z)]{2}\.) (?=[A-Z])", whole)[0]
    short = textwrap.shorten(whole, 160, placeholder="") or whole[:160]
    return re.sub(r"(?<!\.)\.$", "", short) or None


def licence(text: str) -> str | None:
    """Accept an SPDX expression, a licence's usual title, or its whole text."""
    if len(text) > 200:
        return spdx_of(text)
    if re.fullmatch(r"LicenseRef-[A-Za-z0-9.-]+", text):
        return text
    words = re.findall(r"[a-z]+|[0-9]+", text.lower())
    title = " ".join(word for word in words if word not in CONVENTIONS["licence_fillers"])
    return known_expression(text) or CONVENTIONS["licence_titles"].get(title)


def homepage(text: str) -> str | None:
    return text if re.fullmatch(r"https?://[^\s@/]+(/[!-z|~]*)?", text) else None


def maintainer(text: str) -> str | None:
    found = re.match(r"([^<>]*[^<>\s]) ?<([^<>\s@]+@[^<>\s@]+)>", line(text) or "")
    return f"{found[1]} <{found[2]}>" if found else None


SPELLINGS: Mapping[str, Callable[[str], str | None]] = {
    "name": name,
    "version": version,
    "license": licence,
    "summary": summary,
    "homepage": homepage,
    "maintainer": maintainer,
}
