"""Pinned, tested, reproducible packages and images of the ROCm ML stack.

The names below are the Python API, which docs/api.md describes. The modules are internal.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rocsmith.api import *  # noqa: F403


def __getattr__(name: str) -> object:
    # pytest imports this package for its plugin in every run, so the API loads on first use.
    if name == "__all__" or name[:1].isupper():
        api = importlib.import_module("rocsmith.api")
        if name == "__all__" or name in api.__all__:
            return getattr(api, name)
    raise AttributeError(f"module 'rocsmith' has no attribute '{name}'")
