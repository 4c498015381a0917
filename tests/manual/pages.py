"""Reading the commands, links and anchors of a Markdown page."""

import re
import shlex
from dataclasses import dataclass
from itertools import pairwise

from markdown_it import MarkdownIt


@dataclass
class Command:
    text: str
    output: list[str] | None
    """The lines that a console block shows after it."""

    @property
    def words(self):
        return shlex.split(self.text.replace("\\\n", ""), comments=True)


def tokens(text):
    for token in MarkdownIt().enable("table").parse(text):
        yield token
        yield from token.children or ()


def blocks(text):
    return [token for token in tokens(text) if token.type == "fence"]


def commands_of(block):
    lines = re.findall(r"(?:.*\\\n)*.+", block.content)
    if block.info != "console":
        return [Command(line, None) for line in lines if not line.lstrip().startswith("#")]
    commands = []
    for line in lines:
        if line.startswith("$ "):
            commands.append(Command(line.removeprefix("$ "), []))
        elif commands:
            commands[-1].output.append(line)
    return commands


def links(text):
    found = (token.attrGet("href") or token.attrGet("src") for token in tokens(text))
    return [link for link in found if link]


def anchors(text):
    """Return the anchors that GitHub gives the headings."""
    parsed, found = list(tokens(text)), set()
    for opening, heading in pairwise(parsed):
        if opening.type == "heading_open":
            title = "".join(child.content for child in heading.children).lower()
            anchor = first = re.sub(r"[^\w -]", "", title).replace(" ", "-")
            number = 0
            while anchor in found:
                number += 1
                anchor = f"{first}-{number}"
            found.add(anchor)
    return found
