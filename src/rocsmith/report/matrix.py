"""A release's shards, as GitHub Actions and GitLab CI take them."""

import json
from collections.abc import Sequence
from typing import Any

import yaml

from rocsmith.spec.targets import Target


def shards(stack: str, groups: Sequence[Sequence[Target]]) -> list[dict[str, str]]:
    return [
        {"name": each[0].name, "stack": stack, "gfx": ",".join(map(str, each))} for each in groups
    ]


def content(system: str, listed: list[dict[str, str]]) -> dict[str, Any]:
    """Return a job matrix for GitHub, or for GitLab a job that extends the pipeline's .shard."""
    if system == "github":
        return {"include": listed}
    variables = [{f"SHARD_{key.upper()}": value for key, value in each.items()} for each in listed]
    return {"shard": {"extends": ".shard", "parallel": {"matrix": variables}}}


def text(system: str, matrix: dict[str, Any]) -> str:
    return (
        f"{json.dumps(matrix)}\n" if system == "github" else yaml.safe_dump(matrix, sort_keys=False)
    )
