"""Reading the constants of a Python file, and the arguments of setup(), without running it."""

import ast
import warnings
from contextlib import suppress
from typing import Any


def constants(text: str) -> dict[str, Any]:
    """Return the module's variables that are literals."""
    values: dict[str, Any] = {}
    for node in _parsed(text).body:
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                if isinstance(target, ast.Name):
                    values[target.id] = _value(node.value, values)
    return values


def setup_arguments(text: str) -> dict[str, Any]:
    """Return the keywords of setup(). One whose value is computed is None."""
    values, arguments = constants(text), dict[str, Any]()
    for node in ast.walk(_parsed(text)):
        if isinstance(node, ast.Call) and ast.unparse(node.func).split(".")[-1] == "setup":
            arguments |= _keywords(node, values)
    return arguments


def imports(text: str) -> list[str]:
    names: list[str] = []
    for node in _parsed(text).body:
        if isinstance(node, ast.Import):
            names += (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.append(node.module)
    return [name.partition(".")[0] for name in names]


def _parsed(text: str) -> ast.Module:
    """A file may be for a newer Python than this one. It then says nothing."""
    with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        return ast.parse(text)
    return ast.Module([], [])


def _keywords(call: ast.Call, values: dict[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for keyword in call.keywords:
        value = _value(keyword.value, values)
        if keyword.arg:
            found[keyword.arg] = value
        elif isinstance(value, dict):
            found |= value
    return found


def _value(node: ast.expr, values: dict[str, Any]) -> Any:
    match node:
        case ast.Name(id=name):
            return values.get(name)
        case ast.Call(func=ast.Name(id="dict")):
            return _keywords(node, values)
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_value(item, values) for item in items]
        case ast.Dict(keys=keys, values=items):
            pairs = zip(keys, items, strict=True)
            return {str(_value(key, values)): _value(item, values) for key, item in pairs if key}
        case ast.JoinedStr(values=parts):
            texts = [_value(part, values) for part in parts]
            return None if None in texts else "".join(map(str, texts))
        case ast.FormattedValue(value=inner):
            return _value(inner, values)
    return node.value if isinstance(node, ast.Constant) else None
