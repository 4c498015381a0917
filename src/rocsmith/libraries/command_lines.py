"""What the parsers of the libraries' benchmark commands have in common."""

from typing import Any

Keys = dict[str, Any]
"""A workload's keys and values, as a YAML file would have them."""

GAP = r"""[\s\\^`'",]{1,200}+"""
"""Matches what is between two words: spaces, quotes, and line continuations of any shell."""
