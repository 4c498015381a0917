"""A release's shards, as GitHub Actions and GitLab CI take them."""

import json
from collections.abc import Sequence
from typing import Any

import yaml

from rocsmith.spec.targets import Target


def shards(stack: str, groups: Sequence[Sequence[Target]]) -> list[dict[str, str]]:
    """Return the variables of each shard's job."""
    return [
        {"name": group[0].name, "stack": stack, "gfx": ",".join(map(str, group))}
        for group in groups
    ]


def content(system: str, listed: list[dict[str, str]]) -> dict[str, Any]:
    """Return a job matrix for GitHub, or for GitLab a job that extends the pipeline's .shard."""
    if system == "github":
        return {"include": listed}
    variables = [
        {f"SHARD_{key.upper()}": value for key, value in shard.items()} for shard in listed
    ]
    return {"shard": {"extends": ".shard", "parallel": {"matrix": variables}}}


def text(system: str, matrix: dict[str, Any]) -> str:
    if system == "github":
        return f"{json.dumps(matrix)}\n"
    return yaml.safe_dump(matrix, sort_keys=False)
