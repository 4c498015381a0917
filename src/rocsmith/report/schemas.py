"""JSON Schemas of the files that users write, and of report.json."""

import ast
import inspect
import json
import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import cast

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import ModelSchema

from rocsmith.report.document import Report
from rocsmith.spec.document import Model
from rocsmith.spec.recipe import Recipe
from rocsmith.spec.stack import Image, Stack
from rocsmith.spec.targets import Targets
from rocsmith.spec.workloads import WorkloadList

MODELS: dict[str, type[BaseModel]] = {
    "image": Image,
    "recipe": Recipe,
    "report": Report,
    "stack": Stack,
    "targets": Targets,
    "workloads": WorkloadList,
}


class _Described(GenerateJsonSchema):
    """Adds the docstrings of attributes as descriptions.

    pydantic's own option for that would parse the source at each start of rocsmith.
    """

    def model_schema(self, schema: ModelSchema) -> JsonSchemaValue:
        made = super().model_schema(schema)
        model = schema["cls"]
        for cls in (base for base in reversed(model.__mro__) if issubclass(base, Model)):
            for name, text in _docstrings(cls):
                made["properties"][model.model_fields[name].alias or name]["description"] = text
        return made


def _docstrings(cls: type) -> Iterator[tuple[str, str]]:
    for pair in pairwise(cast("ast.ClassDef", ast.parse(inspect.getsource(cls)).body[0]).body):
        match pair:
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                yield name, inspect.cleandoc(text)


def _schema(model: type[BaseModel]) -> JsonSchemaValue:
    made = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    schema: JsonSchemaValue = made | model.model_json_schema(schema_generator=_Described)
    if model is Stack:
        # A stack with `based_on` inherits keys, so they are required only of other stacks.
        release = {"required": schema["$defs"]["Release"].pop("required")}
        root = {"required": schema["$defs"]["Request"].pop("required")}
        schema["if"] = {"required": ["based_on"]}
        schema["else"] = {
            "properties": {"release": release, "roots": {"additionalProperties": root}}
        }
    return schema


def write(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, model in MODELS.items():
        (folder / f"{name}.json").write_text(json.dumps(_schema(model), indent=1) + "\n")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
