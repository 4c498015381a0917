"""The smallest set of changes that fails, in few trials."""

import bisect
from collections.abc import Callable, Collection

Changes = frozenset[str]


def smallest(
    changes: Changes,
    complete: Callable[[Collection[str]], Changes],
    fails: Callable[[Changes], bool],
) -> Changes:
    """Bisect `changes`, which fail together. `complete` adds the changes that a subset depends on.

    Each round finds the first change in the order with which the failure comes. The next round
    looks before it for another that it takes, unless those found fail alone.
    """
    # One that another needs comes first, or it would be blamed only together with that other.
    order = sorted(changes, key=lambda each: (len(complete([each])), each))
    found: list[str] = []
    while order and not (found and fails(complete(found))):
        counts = range(1, len(order))
        last = bisect.bisect_left(counts, True, key=lambda n: fails(complete([*found, *order[:n]])))
        found.append(order[last])
        order = order[:last]
    return complete(found)
