"""A long scale with quadratic costs, shrunk to three classes that give the same kappa and alpha.

Quadratic disagreement by chance depends on a margin only through its mass, mean and spread. So a rating at x, between
0 and 1, may be shared among three classes as (1 - x)², 2x(1 - x) and x². A 0-100 scale then needs 8 numbers, not 204.
"""

from functools import lru_cache

import numpy as np

from skinlab.stats.counts import Array, disagreement

LONG_SCALE = 13  # values; on a shorter scale nothing is gained
# What two of the three classes cost, so that the shares of x and y cost (x - y)² together.
COSTS = np.array([[[0, 0, 1], [0, -0.5, 0], [1, 0, 0]]])


def can_shrink(costs: Array, sizes: tuple[int, ...]) -> bool:
    """Whether the longest scale is long, and every dimension's costs are quadratic."""
    return max(sizes) >= LONG_SCALE and all(
        np.array_equal(matrix[:size, :size], disagreement(size, "quadratic"))
        for matrix, size in zip(costs, sizes, strict=True)
    )


@lru_cache(maxsize=8)
def shrinking(sizes: tuple[int, ...]) -> Array:
    """Dimension x 8 x number: what turns a table's 2K + 2 numbers into those of three classes."""
    width = max(sizes)
    matrices = np.zeros((len(sizes), 8, 2 * width + 2))
    for matrix, size in zip(matrices, sizes, strict=True):
        x = np.linspace(0, 1, size)
        shares = [(1 - x) ** 2, 2 * x * (1 - x), x**2]
        matrix[:3, :size] = shares
        matrix[3:6, width : width + size] = shares
        matrix[6:, -2:] = np.eye(2)
    return matrices
