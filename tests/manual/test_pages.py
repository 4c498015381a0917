"""The manual's command lines parse, and its links lead somewhere."""

import re
import shlex
from contextlib import suppress
from itertools import takewhile
from urllib.parse import unquote, urlsplit

import click
import pytest

from rocsmith.cli import main
from rocsmith.errors import RocsmithError
from tests.manual import pages
from tests.support import TOP

PAGES = [TOP / "README.md", *sorted(TOP.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def command_lines(text):
    """Yield each rocsmith command's arguments, and whether it is only mentioned in a sentence."""
    for token in pages.tokens(text):
        if token.type == "code_inline" and token.content.startswith("rocsmith "):
            yield shlex.split(token.content)[1:], True
    for block in pages.blocks(text):
        for command in pages.commands_of(block):
            line = command.text.replace("\\\n", "")
            for start in re.finditer(r"(?:^|&&|[|;]|\$\(|run:|^ *-)\s*rocsmith (?!=)", line):
                lexer = shlex.shlex(line[start.end() :], posix=True, punctuation_chars=True)
                lexer.whitespace_split = True
                yield (
                    list(takewhile(lambda word: not re.fullmatch(r"[&|;<>)]+", word), lexer)),
                    False,
                )


def parse(project, words, is_mention):
    if is_mention and words[0] == "COMMAND":
        words = ["release", *words[1:]]
    context = click.Context(main, **main.context_settings)
    # The group's own method would write a rejection into the output folder.
    rest = click.Command.parse_args(main, context, list(words))
    name, command, arguments = main.resolve_command(context, rest)
    try:
        values = command.make_context(name, arguments, parent=context).params
    except (click.MissingParameter, click.BadOptionUsage):
        if is_mention:
            return
        raise
    for targets in (values.get("gfx"), *values.get("beside", ())):
        if targets and not re.search(r"[$%]|^LIST$", targets):
            project.targets.choice(targets)


def rejections(project, text):
    found = []
    for words, is_mention in command_lines(text):
        try:
            with suppress(click.exceptions.Exit):  # --help and --version
                parse(project, words, is_mention)
        except (click.UsageError, RocsmithError) as error:
            found.append(f"rocsmith {shlex.join(words)}: {error}")
    return found


def broken_links(page):
    broken = []
    for link in pages.links(page.read_text()):
        parts = urlsplit(link)
        if parts.scheme:
            continue
        file = page.parent / unquote(parts.path) if parts.path else page
        anchor = unquote(parts.fragment)
        if not file.exists() or (anchor and anchor not in pages.anchors(file.read_text())):
            broken.append(link)
    return broken


@each_page
def test_every_command_line_parses(project, page):
    assert rejections(project, page.read_text()) == []


@each_page
def test_every_link_resolves(page):
    assert broken_links(page) == []


@pytest.mark.parametrize(
    "text",
    [
        "Run `rocsmith relaese`.",
        "| a |\n|---|\n| `rocsmith lock --upgrade` |",
        "```sh\nrocsmith smoke / \\\n  --gfx gfx9999  # a comment\n```",
        "```console\n$ cd x && rocsmith smoke / --device tpu\n```",
        "```sh\nrocsmith verify\n```",
    ],
    ids=["command", "option", "target", "choice", "argument"],
)
def test_a_wrong_command_line_is_found(project, text):
    assert len(rejections(project, text)) == 1


def test_a_broken_link_is_found(tmp_path):
    (page := tmp_path / "a.md").write_text(
        "# The `a`, too\n[a](#the-a-too) [b](a.md#gone) ![c](gone.png)\n```sh\n# gone\n```"
    )
    assert broken_links(page) == ["a.md#gone", "gone.png"]


def test_the_manual_has_at_most_20_000_words():
    assert sum(len(page.read_text().split()) for page in PAGES) <= 20_000
