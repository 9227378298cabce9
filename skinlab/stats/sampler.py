"""The seeded random part of the interval: reweighted sums of the groups' tables, and the prior."""

from collections import Counter
from functools import lru_cache

import numpy as np

from skinlab.stats.counts import Array, Counted, summarise

DRAWS = 4000
_MOST_EXACT = 300
_ATOMS = 10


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
    return _prior(costs.tobytes(), costs.shape, sizes, hopeful, symmetric, whole, side)


@lru_cache(maxsize=64)
def _prior(
    packed: bytes,
    shape: tuple[int, ...],
    sizes: tuple[int, ...],
    hopeful: bool,
    symmetric: bool,
    whole: bool,
    side: int,
) -> Array:
    # Independent gammas on K x K cells are a gamma process: a few atoms on random cells hold all its mass.
    # Drawing the atoms instead of the cells keeps the work small when K is large.
    costs = np.frombuffer(packed).reshape(shape)
    rng = np.random.default_rng([3, side])
    disagreeing, agreeing = (0.5, 1.0) if hopeful else (1.0, 0.5)
    mass = np.vstack([_atoms(disagreeing, rng), _atoms(agreeing, rng)])
    dimension = rng.choice(np.flatnonzero(sizes), mass.shape)
    size = np.array(sizes)[dimension]
    row = (rng.random(mass.shape) * size).astype(int)
    column = row.copy()
    column[:_ATOMS] += 1 + (rng.random((_ATOMS, DRAWS)) * (size[:_ATOMS] - 1)).astype(int)
    cell = np.ravel_multi_index((dimension, row, column % size), shape)

    hit = np.bincount(cell.ravel()) > 0
    on, first, second = np.unravel_index(np.flatnonzero(hit), shape)
    a, b = (np.column_stack([first, second]), None) if symmetric else (first[:, None], second)
    numbers = summarise(a, b, on, costs, whole=whole).astype(np.float32)
    draws = np.zeros((DRAWS * len(sizes), numbers.shape[1]), dtype=np.float32)
    for amount, where, which in zip(mass, dimension, (hit.cumsum() - 1)[cell], strict=True):
        draws[where * DRAWS + np.arange(DRAWS)] += amount[:, None] * numbers.take(which, axis=0)
    return np.ascontiguousarray(draws.reshape(len(sizes), DRAWS, -1).transpose(0, 2, 1))


def _atoms(shape: float, rng: np.random.Generator) -> Array:
    """A Gamma(shape) total, split by stick-breaking; the last piece takes what is left."""
    left = np.exp(-rng.standard_exponential((_ATOMS - 1, DRAWS)).cumsum(axis=0) / shape)
    return np.asarray(-np.diff(left, axis=0, prepend=1, append=0) * rng.standard_gamma(shape, DRAWS), dtype=np.float32)
