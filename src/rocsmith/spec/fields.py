"""Types of fields that recipes, stacks and locks have in common."""

import re
from pathlib import PurePosixPath
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from rocsmith.errors import suggest
from rocsmith.spec.document import Line, Model, invalid, matching

LIBRARIES = "lib/x86_64-linux-gnu"
"""Where shared libraries are, below a prefix."""


def _inside(path: str) -> str:
    if path.startswith("/") or ".." in PurePosixPath(path).parts:
        raise invalid(f'"{path}" leaves its folder. Write a relative path with no "..".')
    return path


def no_password(url: str) -> str:
    if re.match(r"https?://[^/]*@|\w+://[^/]*:[^/]*@", url):
        raise invalid("locks and releases would publish this login. Put it into ~/.netrc.")
    return url


def placeholders(*known: str) -> AfterValidator:
    def check(text: str) -> str:
        for name in re.findall(r"\{(\w*)\}", text):
            if name not in known:
                raise invalid(f'unknown placeholder "{{{name}}}". {suggest(name, known)}')
        return text

    return AfterValidator(check)


def or_just(key: str, model: type[Model]) -> BeforeValidator:
    """Accept a plain string as short for the mapping {key: string}."""
    return BeforeValidator(
        lambda value: {key: value} if isinstance(value, str) else value,
        json_schema_input_type=model | str,
    )


Version = Annotated[
    str, matching(r"^[0-9][0-9a-z.+~]{0,59}$", "a version such as 7.2.4 or 7.2~rc1")
]
DebianPackage = Annotated[
    str,
    matching(
        r"^[a-z0-9][a-z0-9.+-]+(/[a-z0-9][a-z0-9.-]*)?$", "a Debian package's NAME or NAME/SUITE"
    ),
]
RelativePath = Annotated[Line, AfterValidator(_inside)]

Variable = Annotated[str, matching(r"^[A-Za-z_][A-Za-z0-9_]*$", "the name of a variable")]

Address = Annotated[
    Line,
    matching(r"^(https?|file)://\S+$", "an http, https or file address"),
    AfterValidator(no_password),
]
