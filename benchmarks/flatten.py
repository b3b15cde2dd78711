"""Time `livetype.nest.flatten` beside `tf.nest.flatten`. Exits with 1 if it is too slow on any nest."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable

import tensorflow as tf

from livetype import nest

ALLOWED_RATIO = 1.5
ROUNDS = 15  # The best round counts, which leaves out the noise of a busy machine.
LEAVES_PER_ROUND = 100_000


def binary_tree(depth: int) -> object:
    return 1.0 if depth == 0 else (binary_tree(depth - 1), binary_tree(depth - 1))


NESTS = {
    "flat list of 20,000": list(range(20_000)),
    "5,000 small dicts": [{"x": i, "y": 0.5, "name": "a"} for i in range(5_000)],
    "binary tree of 16,384": binary_tree(14),
    "3 leaves": {"a": 1, "b": (2, 3)},
}


def nanoseconds_per_leaf(flatten: Callable[[object], list[object]], value: object) -> float:
    leaves = len(flatten(value))
    calls = max(1, LEAVES_PER_ROUND // leaves)
    start = time.thread_time_ns()
    for _ in range(calls):
        flatten(value)
    return (time.thread_time_ns() - start) / (calls * leaves)


def main() -> int:
    print(f"{'ns per leaf':24}{'livetype':>10}{'tf.nest':>10}{'ratio':>8}")
    worst = 0.0
    for name, value in NESTS.items():
        assert nest.flatten(value) == tf.nest.flatten(value)
        rounds = [
            (nanoseconds_per_leaf(nest.flatten, value), nanoseconds_per_leaf(tf.nest.flatten, value))
            for _ in range(ROUNDS)
        ]
        ours, theirs = map(min, zip(*rounds, strict=True))
        worst = max(worst, ours / theirs)
        print(f"{name:24}{ours:10.0f}{theirs:10.0f}{ours / theirs:8.2f}")
    return int(worst > ALLOWED_RATIO)


if __name__ == "__main__":
    sys.exit(main())
