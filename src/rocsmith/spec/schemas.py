"""JSON Schemas of the files that users write, for editors."""

import json
import sys
from pathlib import Path

from rocsmith.spec.document import Model
from rocsmith.spec.recipe import Recipe
from rocsmith.spec.stack import Image, Stack
from rocsmith.spec.targets import Targets
from rocsmith.spec.workloads import WorkloadList

MODELS: dict[str, type[Model]] = {
    "image": Image,
    "recipe": Recipe,
    "stack": Stack,
    "targets": Targets,
    "workloads": WorkloadList,
}


def write(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, model in MODELS.items():
        schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
        text = json.dumps(schema | model.model_json_schema(), indent=1)
        (folder / f"{name}.json").write_text(text + "\n")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
