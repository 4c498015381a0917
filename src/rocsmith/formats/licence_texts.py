"""Naming a licence from its text, as an SPDX expression."""

import re

from license_expression import ExpressionError, get_spdx_licensing

# Patterns are matched against lower-case words, with one space between them and no punctuation.
_GAP = r"(?:\w+ ){0,24}?"
_ITEM = r"(?:\w )?"
_MIT_GRANT = (
    "permission is hereby granted free of charge to any person obtaining a copy of this software "
    "and associated documentation files the software to deal in the software without restriction "
    "including without limitation the rights to use copy modify merge publish distribute "
    "sublicense and or sell copies of the software and to permit persons to whom the software is "
    "furnished to do so "
)
_MIT_DISCLAIMER = r"the software is provided as is (?:\w+ ){60,85}?dealings in the software"
_BSD_START = (
    "redistribution and use in source and binary forms with or without modification are permitted "
    f"provided that the following conditions are met {_ITEM}redistributions of source code must "
    "retain the above copyright notice this list of conditions and the following disclaimer "
    f"{_ITEM}redistributions in binary form must reproduce the above copyright notice this list of "
    "conditions and the following disclaimer in the documentation and or other materials provided "
    "with the distribution "
)
_BSD_NAMES = (
    f"{_ITEM}(?:neither )?the names? of {_GAP}be used to endorse or promote products derived from "
    "this software without specific prior written permission "
)
_BSD_DISCLAIMER = r"this software is provided (?:\w+ ){90,150}?possibility of such damage"
_ISC_GRANT = (
    "permission to use copy modify and (?:or )?distribute this software for any purpose with or "
    "without fee is hereby granted "
)
_ISC_DISCLAIMER = r"the software is provided as is (?:\w+ ){55,90}?performance of this software"
_APACHE_NOTICE = (
    r"licensed under the apache license version 2 0 the license you may not use "
    r"(?:\w+ ){50,80}?limitations under the license"
)
_APACHE = (
    r"apache license version 2 0 january 2004 (?:\w+ ){1350,1450}?any such warranty or additional "
    r"liability(?: end of terms and conditions)?"
    r"(?: appendix how to apply (?:\w+ ){60,100}?third party archives)?"
)
_GNU_END = r"(?:why not lgpl html|philosophy why not lgpl|instead of this license(?! but first))"

_TEXTS = {
    "MIT": (
        f"{_MIT_GRANT}subject to the following conditions the above copyright notice and this "
        "permission notice (?:including the next paragraph )?shall be included in all copies or "
        f"substantial portions of the software {_MIT_DISCLAIMER}"
    ),
    "MIT-0": f"{_MIT_GRANT}{_MIT_DISCLAIMER}",
    "BSD-2-Clause": f"{_BSD_START}{_BSD_DISCLAIMER}",
    "BSD-3-Clause": f"{_BSD_START}{_BSD_NAMES}{_BSD_DISCLAIMER}",
    "ISC": (
        f"{_ISC_GRANT}provided that the above copyright notice and this permission notice appear "
        f"in all copies {_ISC_DISCLAIMER}"
    ),
    "0BSD": f"{_ISC_GRANT}{_ISC_DISCLAIMER}",
    "Zlib": (
        r"this software is provided as is without any express or implied warranty (?:\w+ ){15,25}?"
        r"permission is granted to anyone to use this software for any purpose including "
        r"commercial applications (?:\w+ ){65,85}?removed or altered from any source distribution"
    ),
    "BSL-1.0": (
        r"boost software license version 1 0 august 17th 2003 (?:\w+ ){190,220}?"
        "dealings in the software"
    ),
    "Unlicense": (
        r"this is free and unencumbered software released into the public domain "
        r"(?:\w+ ){160,180}?dealings in the software"
    ),
    "Apache-2.0": f"{_APACHE}|{_APACHE_NOTICE}",
    "MPL-2.0": (
        r"mozilla public license version 2 0 1 definitions (?:\w+ ){2200,2500}?"
        "as defined by the mozilla public license v 2 0"
    ),
    "CC0-1.0": r"cc0 1 0 universal (?:\w+ ){900,1100}?this cc0 or use of the work",
    # Only a project's own notice can allow later versions, so the text alone means "only".
    "GPL-2.0-only": (
        rf"gnu general public license version 2 june 1991 (?:\w+ ){{2800,3100}}?{_GNU_END}"
    ),
    "GPL-3.0-only": (
        rf"gnu general public license version 3 29 june 2007 (?:\w+ ){{5500,5900}}?{_GNU_END}"
    ),
    "LGPL-2.1-only": (
        r"gnu lesser general public license version 2 1 february 1999 (?:\w+ ){4200,4600}?"
        "all there is to it"
    ),
    "LGPL-3.0-only": (
        r"gnu lesser general public license version 3 29 june 2007 (?:\w+ ){1150,1300}?"
        "choose that version for the library"
    ),
    "AGPL-3.0-only": (
        r"gnu affero general public license version 3 19 november 2007 (?:\w+ ){5400,5800}?"
        "follow the gnu agpl see"
    ),
}
_FURTHER_TERMS = re.compile(
    r"\b(shall|must|may|not|no|only|unless|except\w*|prohibit\w*|restrict\w*|permi\w+|grant\w*|"
    r"\w*commercial\w*|terms|conditions?|provided|either|dual|later|proprietary|additional\w*)\b"
)
_FAMILIES = re.compile(r"\b(mit|bsd|apache|[al]?gpl|mpl|gnu|mozilla)(?:v?\d)?\b")
_LONGEST = 200_000
_TAG = re.compile(
    r"^\W*SPDX-License-Identifier:[ \t]*([\w.+() \t-]*[\w+)])", re.MULTILINE | re.ASCII
)


def spdx_of(text: str) -> str | None:
    """Return the licence that a text is, or that its SPDX-License-Identifier lines name.

    It is None for a text that is unknown, has several licences, or adds terms to one.
    """
    found, rest = _taken_apart(text)
    if tags := {" ".join(tag.split()) for tag in _TAG.findall(text)}:
        tagged = known_expression(tags.pop())
        agrees = tagged and all(name.removesuffix("-only") in tagged for name in found)
        return tagged if agrees and not tags else None
    if len(found) != 1 or _FURTHER_TERMS.search(rest):
        return None
    named = set(_FAMILIES.findall(rest)) - ({"gnu"} if "GPL" in found[0] else set())
    return found[0] if all(family in found[0].lower() for family in named) else None


def licences_in(text: str) -> list[str]:
    """Return the licences whose whole text is there, in their order. Other terms may be too."""
    return _taken_apart(text)[0]


def known_expression(text: str) -> str | None:
    """Return an SPDX expression in its usual spelling, or None if the text is not one."""
    try:
        parsed = get_spdx_licensing().parse(text, validate=True, strict=True)
    except (ExpressionError, IndexError):
        return None
    # The library takes a bare "GPL" for version 1.
    is_vague = re.search(r"(?i)(?<![\w-])[al]?gpl(?![\w-])", text)
    return None if parsed is None or is_vague else str(parsed)


def _taken_apart(text: str) -> tuple[list[str], str]:
    """Return the licences in a text, and the words that belong to none of them."""
    words = " ".join(re.findall(r"[a-z0-9]+", text[:_LONGEST].lower()))
    starts = {}
    for name, pattern in _TEXTS.items():
        if match := re.search(pattern, words):
            starts[name] = match.start()
            words = re.sub(pattern, lambda found: " " * len(found[0]), words)
    return sorted(starts, key=starts.__getitem__), words
