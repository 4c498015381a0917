"""One YAML file as a validated model, and the position of everything in it."""

import functools
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, TypeVar

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails, PydanticCustomError
from yaml._yaml import CParser

from rocsmith.errors import UsageError, suggest

MAX_VALUES = 200_000
MAX_DEPTH = 40
MAX_BYTES = 8 << 20
FORMAT = 1
_START = yaml.Mark("", 0, 0, 0, None, 0)
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}

Location = tuple[str | int, ...]
Count = Annotated[int, Field(strict=True, ge=1, lt=2**31)]
_PATTERN_WORDS: dict[str, str] = {}


def matching(pattern: str, words: str) -> Any:
    """Return a constraint on text, whose error says "should be `words`" and not the pattern."""
    _PATTERN_WORDS[pattern] = words
    return Field(pattern=pattern)


Name = Annotated[
    str, matching(r"^[a-z0-9][a-z0-9.+-]{1,79}$", "2 to 80 of a-z, 0-9, '.', '+' and '-'")
]
Sha256 = Annotated[str, matching(r"^[0-9a-f]{64}$", "a sha256")]
Line = Annotated[
    str,
    matching("^[^\x00-\x1f\x7f\x85\u2028\u2029]+$", "one line of text"),
    # YAML's "summary: >" ends its text with a newline.
    BeforeValidator(lambda text: text.removesuffix("\n") if isinstance(text, str) else text),
]


class Model(BaseModel):
    """A frozen mapping that refuses keys it does not know."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: object) -> object:
        known = _keys_of(cls)
        for key in data if isinstance(data, dict) else ():
            if key not in known:
                raise invalid(f'unknown key "{key}". {suggest(str(key), known)}', key)
        return data


@functools.cache
def _keys_of(model: type[Model]) -> list[str]:
    return [field.alias or name for name, field in model.model_fields.items()]


class Versioned(Model):
    """The top of a file."""

    format: Literal[1] = 1
    """The version of the file's format."""


def invalid(message: str, *below: str | int) -> PydanticCustomError:
    """For validators: an error at the value being validated, or at a key below it."""
    return PydanticCustomError("invalid", "{message}", {"message": message, "below": below})


M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class Document(Generic[M]):
    path: Path
    value: M
    nodes: Mapping[Location, yaml.Node]

    def error(self, message: str, *location: str | int) -> UsageError:
        """Make an error about a value that is valid by itself but conflicts with another file."""
        return UsageError(_at(self.path, _nearest(self.nodes, location), message))


def load(
    path: Path, model: type[M], complete: Callable[[Document[Any]], object] | None = None
) -> Document[M]:
    """Read and validate a YAML file. `complete` may add to its data before the validation."""
    reader = _NodeReader(path)
    data = reader.read()
    data = complete(Document[Any](path, data, reader.keys)) if complete else data
    if isinstance(data, dict) and str(data.get("format")) == str(FORMAT):
        data["format"] = FORMAT
    elif isinstance(data, dict) and "format" in data:
        message = f"this rocsmith reads format {FORMAT}, not {data['format']!r}."
        raise UsageError(_at(path, reader.keys["format",], message), fix="Upgrade rocsmith.")
    try:
        return Document(path, model.model_validate(data), reader.keys)
    except ValidationError as failure:
        first_by_place: dict[yaml.Node, str] = {}
        for error in failure.errors():
            # A list whose only item is wrong is reported as too short as well.
            if not (error["type"] == "too_short" and error["input"] and first_by_place):
                first_by_place.setdefault(*reader.explain(error))
        messages = (_at(path, node, message) for node, message in first_by_place.items())
        raise UsageError("\n".join(messages)) from None


def _at(path: Path, node: yaml.Node | yaml.Mark, message: str) -> str:
    mark = node.start_mark if isinstance(node, yaml.Node) else node
    shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    return f"{shown}:{mark.line + 1}:{mark.column + 1}: {message}"


def _hint(text: str) -> str:
    """Return advice for the usual reasons why pasted text is not YAML, or ""."""
    hints = {
        r"^```": "Remove the lines with ``` from around it.",
        r"^ *\t": "Indent with spaces, not tabs.",
        r"(^ *|:|-)\xa0": "It has no-break spaces. Replace them with plain ones.",
    }
    return next((f" {h}" for sign, h in hints.items() if re.search(sign, text, re.MULTILINE)), "")


def _known(nodes: Mapping[Location, yaml.Node], location: Location) -> Location:
    """Keep the steps of a location that are in the file. pydantic adds others for unions."""
    found: Location = ()
    for step in location:
        if (*found, step) in nodes:
            found = (*found, step)
    return found


def _nearest(nodes: Mapping[Location, yaml.Node], location: Location) -> yaml.Node:
    return nodes[_known(nodes, location)]


class _FastComposer(yaml.composer.Composer, CParser, yaml.resolver.BaseResolver):
    """libyaml's parser with Python's composer, as libyaml's overflows the stack on deep nesting."""

    def __init__(self, data: bytes) -> None:
        CParser.__init__(self, data)
        yaml.composer.Composer.__init__(self)
        yaml.resolver.BaseResolver.__init__(self)


def _composed(path: Path) -> yaml.Node | None:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise UsageError(f"{path}: larger than {MAX_BYTES >> 20} MiB.")
    try:
        return _FastComposer(data).get_single_node()
    except yaml.YAMLError:  # PyYAML's own parser says more of what is wrong.
        top: yaml.Node | None = yaml.compose(data, yaml.SafeLoader)
        return top


class _NodeReader:
    """Builds plain data from YAML's nodes. Unlike PyYAML, it keeps positions and limits sizes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.keys: dict[Location, yaml.Node] = {}
        self.values: dict[Location, yaml.Node] = {}
        self.count = 0

    def read(self) -> object:
        try:
            top = _composed(self.path)
        except OSError as error:
            raise UsageError(f"{self.path}: {error.strerror}.") from None
        except yaml.MarkedYAMLError as error:
            problem = ", ".join(filter(None, (error.context, error.problem)))
            hint = _hint(self.path.read_text(errors="replace"))
            place = error.problem_mark or _START
            raise UsageError(_at(self.path, place, f"not valid YAML: {problem}.{hint}")) from None
        except yaml.YAMLError:
            raise UsageError(f"{self.path}: not UTF-8 or UTF-16 text. Save it as UTF-8.") from None
        except RecursionError:
            raise UsageError(f"{self.path}: nested more than {MAX_DEPTH} deep.") from None
        if top is None:
            raise UsageError(_at(self.path, _START, "the file is empty."))
        return self._data(top, (), top)

    def _refuse(self, node: yaml.Node, message: str) -> UsageError:
        return UsageError(_at(self.path, node, message))

    def _data(self, node: yaml.Node, location: Location, key: yaml.Node) -> object:
        self.count += 1
        if self.count > MAX_VALUES or len(location) > MAX_DEPTH:
            limits = f"{MAX_VALUES:,} values or {MAX_DEPTH} levels"
            raise self._refuse(key, f"the file expands to more than {limits}.")
        self.keys[location], self.values[location] = key, node
        if isinstance(node, yaml.SequenceNode):
            return [self._data(item, (*location, i), item) for i, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, location)
        return self._scalar(node)

    def _mapping(self, node: yaml.MappingNode, location: Location) -> dict[str, object]:
        data: dict[str, object] = {}
        merged: dict[str, object] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._refuse(key, 'a key must be text. Quote a value that starts with "{".')
            if key.value in data:
                first = self.keys[*location, key.value].start_mark.line + 1
                raise self._refuse(key, f'duplicate key "{key.value}". Join it with line {first}.')
            item = self._data(value, (*location, key.value), key)
            if key.value == "<<" and isinstance(item, dict):
                merged |= item
            else:
                data[key.value] = item
        return merged | data

    def _scalar(self, node: yaml.Node) -> object:
        """Read a scalar as YAML 1.2 does, where 010 is ten and `no` is a word."""
        text: str = node.value
        if not node.tag.startswith("tag:yaml.org,2002:") or "python/" in node.tag:
            raise self._refuse(node, f'the tag "{node.tag}" is not allowed. Quote the value.')
        if getattr(node, "style", None):
            return text
        if not text or text[0].isalpha() or text == "~":
            return _WORDS.get(text.lower(), text)
        if re.fullmatch(r"[-+]?\d[\d_]{0,30}", text):
            return int(text.replace("_", ""))
        if re.fullmatch(r"0x[0-9a-fA-F]{1,16}", text):
            return int(text, 16)
        if re.fullmatch(r"[-+]?\d*\.\d+([eE][-+]?\d+)?", text):
            return float(text)
        return text

    def explain(self, error: ErrorDetails) -> tuple[yaml.Node, str]:
        """Return the node that a validation error is about, and a message in plain words."""
        context: dict[str, Any] = error.get("ctx", {})
        kind, value = error["type"], error["input"]
        below = (*context.get("below", ()), context.get("discriminator", "").strip("'"))
        location = _known(self.keys, (*error["loc"], *below))
        name = next((f'"{step}"' for step in reversed(location) if isinstance(step, str)), "file")
        written = self.values[location].value
        if kind == "invalid":
            message = context["message"]
        elif kind in {"missing", "union_tag_not_found"}:
            message = f'the key "{below[-1] or error["loc"][-1]}" is missing.'
        elif value is None or context.get("tag") == "None":
            message = f"{name} has no value. Give it one, or remove the key."
        elif kind == "string_type" and isinstance(written, str):
            message = (
                f'{name} must be text, and YAML reads {written} as {value}. Write "{written}".'
            )
        elif kind in {"literal_error", "union_tag_invalid"}:
            choices = re.findall(r"'([^']*)'", context.get("expected") or context["expected_tags"])
            wrong = context.get("tag", value)
            message = f'{name} cannot be "{wrong}". {suggest(str(wrong), choices)}'
        elif kind == "string_pattern_mismatch":
            message = f"{name} should be {_PATTERN_WORDS[context['pattern']]}, not {value!r}."
        else:
            message = f"{name} {_EXPECTED.get(kind) or _should(error['msg'])}."
        return self.keys[location], message


_EXPECTED = {
    "tuple_type": "should be a list, such as [a, b]",
    "dict_type": "should be a mapping of keys to values",
    "model_type": "should be a mapping of keys to values",
    "model_attributes_type": "should be a mapping of keys to values",
    "int_type": "should be a whole number, without quotes",
}


def _should(message: str) -> str:
    return re.sub(r"^\w+ (?=should)| after validation", "", message)
