"""A release's shards, as GitHub Actions and GitLab CI take them."""

import json
from collections.abc import Sequence
from typing import Any

import yaml

from rocsmith.spec.targets import Target


def shards(stack: str, targets: Sequence[Target]) -> list[dict[str, str]]:
    """The variants of a target go into one package, so they are one shard."""
    by_name: dict[str, list[str]] = {}
    for target in targets:
        by_name.setdefault(target.name, []).append(str(target))
    return [{"name": name, "stack": stack, "gfx": ",".join(ids)} for name, ids in by_name.items()]


def content(system: str, listed: list[dict[str, str]]) -> dict[str, Any]:
    """For GitHub, a job's matrix. For GitLab, a job that extends the pipeline's own .shard."""
    if system == "github":
        return {"include": listed}
    variables = [{f"SHARD_{key.upper()}": value for key, value in each.items()} for each in listed]
    return {"shard": {"extends": ".shard", "parallel": {"matrix": variables}}}


def text(system: str, matrix: dict[str, Any]) -> str:
    return (
        f"{json.dumps(matrix)}\n" if system == "github" else yaml.safe_dump(matrix, sort_keys=False)
    )
