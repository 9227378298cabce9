"""The seeded random part of the interval: reweighted sums of the groups' tables, and the prior."""

from collections import Counter
from functools import lru_cache
from typing import Any

import numpy as np

from skinlab.stats.counts import Array, Counted

DRAWS = 4000
_MOST_EXACT = 300
_ATOMS = 5


@lru_cache(maxsize=1)
def _sums(counted: Counted) -> Array:
    flat = counted.tables.reshape(len(counted.tables), -1)
    if len(flat) <= _MOST_EXACT:
        return np.asarray(flat.T.astype(np.float32) @ _group_weights(counted.repeats))
    return _large_sample_sums(flat, counted.repeats)


def reweighted_sums(counted: Counted) -> Array:
    """Draws of the sum of all tables, each group weighted by Exp(1): side x dimension x number x draw."""
    return _sums(counted).reshape(*counted.tables.shape[1:], DRAWS)


def _group_weights(repeats: Array) -> Array:
    """A row of Gamma(m) draws for a table that m groups share. The rows are independent, and reused between calls."""
    used: Counter[float] = Counter()
    rows = []
    for shape in repeats.astype(np.float32).tolist():
        rows.append(_gamma(shape, used[shape]))
        used[shape] += 1
    return np.array(rows)


@lru_cache(maxsize=2048)
def _gamma(shape: float, turn: int) -> Array:
    return np.random.default_rng([1, *shape.as_integer_ratio(), turn]).standard_gamma(shape, DRAWS, dtype=np.float32)


@lru_cache(maxsize=1024)
def _normal(turn: int) -> Array:
    return np.random.default_rng([2, turn]).standard_normal(DRAWS, dtype=np.float32)


def _large_sample_sums(flat: Array, repeats: Array) -> Array:
    """Draws with the right means and covariance. Each has a gamma's skew, so that a rare class stays positive."""
    mean = repeats @ flat
    live = np.flatnonzero(mean)
    rooted = flat * np.sqrt(repeats)[:, None]
    covariance = (rooted.T @ rooted)[np.ix_(live, live)]
    spread = np.sqrt(covariance.diagonal())
    # The margins add up to the same total, so the matrix is singular without a nudge.
    root = np.linalg.cholesky(covariance / np.outer(spread, spread) + 1e-8 * np.eye(len(live)))
    normal = root.astype(np.float32) @ np.array([_normal(turn) for turn in range(len(live))])
    # Wilson and Hilferty: the cube root of a gamma variable is close to normal.
    third = (spread / mean[live] / 3).astype(np.float32)[:, None]
    cube_root = np.maximum(1 - third**2 + third * normal, 1e-3)
    sums = np.zeros((len(mean), DRAWS), dtype=np.float32)
    sums[live] = mean[live].astype(np.float32)[:, None] * cube_root * cube_root * cube_root
    return sums


def prior(costs: Array, sizes: tuple[int, ...], *, hopeful: bool, symmetric: bool, whole: bool, side: int) -> Array:
    """Draws of the prior's table, dimension x number x draw. A dimension of size 0 gets none of it."""
    return _priors(costs.tobytes(), costs.shape, sizes, symmetric, whole, side)[hopeful]


@lru_cache(maxsize=32)
def _priors(
    packed: bytes, shape: tuple[int, ...], sizes: tuple[int, ...], symmetric: bool, whole: bool, side: int
) -> list[Array]:
    """The pessimistic prior and the hopeful one."""
    # Independent gammas on K x K cells are a gamma process: a few atoms on random cells hold nearly all its mass.
    # Drawing the atoms instead of the cells keeps the work small when K is large.
    costs, width = np.frombuffer(packed).reshape(shape), shape[-1]
    rng = np.random.default_rng([3, side])
    # The first half of the atoms disagree, and the second half agree.
    dimension = rng.choice(np.flatnonzero(sizes), (2 * _ATOMS, DRAWS))
    size = np.array(sizes).take(dimension)
    row = (rng.random(size.shape) * size).astype(np.intp)
    other = (rng.random((_ATOMS, DRAWS)) * (size[:_ATOMS] - 1)).astype(np.intp)
    other = (other + (other >= row[:_ATOMS])) % size[:_ATOMS]  # a scale of one value has no other
    cell = row[:_ATOMS] * width + other
    cost = costs.take(dimension[:_ATOMS] * width**2 + cell).astype(np.float32)
    numbers = 2 * width + 2 + whole * width * (width - 1) // 2
    start = dimension * (numbers * DRAWS) + np.arange(DRAWS)

    priors = []
    large, small = _atoms(1.0, rng), _atoms(0.5, rng)
    for disagreeing, agreeing in (large, small), (small, large):
        mass = np.vstack([disagreeing, agreeing])
        additions: list[tuple[Any, Array]] = [(row, mass), (width + np.vstack([other, row[_ATOMS:]]), mass)]
        additions += [(2 * width, disagreeing * cost), (2 * width + 1, disagreeing)]
        if whole:
            pair = np.zeros((width, width), dtype=np.intp)
            pair[np.triu_indices(width, 1)] = np.arange(2 * width + 2, numbers)
            additions.append(((pair + pair.T).take(cell), disagreeing))
        draws = np.zeros((len(sizes), numbers, DRAWS), dtype=np.float32)
        for number, amount in additions:
            np.add.at(draws.ravel(), (start[: len(amount)] + number * DRAWS).ravel(), amount.ravel())
        if symmetric:
            draws[:, :width] = draws[:, width : 2 * width] = (draws[:, :width] + draws[:, width : 2 * width]) / 2
        priors.append(draws)
    return priors


def _atoms(shape: float, rng: np.random.Generator) -> Array:
    """A Gamma(shape) total, split by stick-breaking; the last piece takes what is left."""
    pieces = np.empty((_ATOMS, DRAWS), dtype=np.float32)
    left = rng.standard_gamma(shape, DRAWS, dtype=np.float32)
    for piece in pieces[:-1]:
        piece[:] = left * (1 - rng.random(DRAWS, dtype=np.float32) ** (1 / shape))
        left -= piece
    pieces[-1] = left
    return pieces
