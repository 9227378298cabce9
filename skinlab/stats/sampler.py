"""The seeded random part of the interval: reweighted sums of the groups' tables, and the prior."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from skinlab.stats.counts import Array, Counted
from skinlab.stats.moments import shrinking

DRAWS = 4000
_MOST_EXACT = 300
_ATOMS = 5
_MOST_CORRELATED = 1024  # numbers in a table; beyond it their covariance costs more than weighing each group


def weighs_each_group(counted: Counted) -> bool:
    """Whether the draws weigh each distinct table, and are not taken from the tables' mean and covariance."""
    if len(counted.tables) <= _MOST_EXACT:
        return True
    numbers = np.count_nonzero(counted.tables.any(axis=0))
    return bool(numbers > _MOST_CORRELATED and len(counted.tables) <= 2 * numbers)


@lru_cache(maxsize=1)
def reweighted_sums(counted: Counted) -> Array:
    """Draws of the sum of all tables, each group weighted by Exp(1): side x dimension x number x draw."""
    flat = counted.tables.reshape(len(counted.tables), -1)
    if weighs_each_group(counted):
        sums = flat.T.astype(np.float32) @ _group_weights(counted.repeats)
    else:
        sums = _large_sample_sums(flat, counted.repeats)
    return np.asarray(sums.reshape(*counted.tables.shape[1:], DRAWS))


@lru_cache(maxsize=1)
def shrunk_sums(counted: Counted, sizes: tuple[int, ...]) -> Array:
    """The same draws on three classes, as in `moments`. Their differences need double precision."""
    tables = np.einsum("dmn,tsdn->sdmt", shrinking(sizes), counted.tables, optimize=True)
    return np.tensordot(tables, _group_weights(counted.repeats), axes=1)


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
    rng = np.random.default_rng([1, *shape.as_integer_ratio(), turn])
    if shape == 1:  # the same numbers, sooner
        return rng.standard_exponential(DRAWS, dtype=np.float32)
    return rng.standard_gamma(shape, DRAWS, dtype=np.float32)


@lru_cache(maxsize=_MOST_CORRELATED)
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


@dataclass(frozen=True, eq=False)
class Prior:
    """Draws of the prior's table, dimension x number x draw, as the few amounts that each draw adds."""

    shape: tuple[int, int, int]
    additions: list[tuple[Array, Array]]  # places in the flattened table, and amounts

    def added_to(self, sums: Array, strength: float) -> Array:
        """Draws of a table, with this prior counting for `strength` cells."""
        table = sums.copy()
        for places, amounts in self.additions:
            np.add.at(table.reshape(-1), places.ravel(), (strength * amounts).ravel())
        return table


@lru_cache(maxsize=8)
def shrunk_prior(whole: Prior, sizes: tuple[int, ...]) -> Array:
    """A prior's draws on three classes, counting for one cell."""
    table = whole.added_to(np.zeros(whole.shape, dtype=np.float32), 1)
    return np.array([matrix @ numbers for matrix, numbers in zip(shrinking(sizes), table, strict=True)])


def prior(costs: Array, sizes: tuple[int, ...], *, hopeful: bool, symmetric: bool, whole: bool, side: int) -> Prior:
    """The prior for an upper limit if `hopeful`, and else for a lower. A dimension of size 0 gets none of it."""
    return _priors(costs.tobytes(), costs.shape, sizes, symmetric, whole, side)[hopeful]


@lru_cache(maxsize=32)
def _priors(
    packed: bytes, shape: tuple[int, ...], sizes: tuple[int, ...], symmetric: bool, whole: bool, side: int
) -> list[Prior]:
    """The pessimistic prior and the hopeful one."""
    # Independent gammas on K x K cells are a gamma process: a few atoms on random cells hold nearly all its mass.
    # Drawing the atoms instead of the cells keeps the work small when K is large.
    costs = np.frombuffer(packed).reshape(shape)
    width = shape[-1]
    rng = np.random.default_rng([3, side])
    # The first half of the atoms disagree, and the second half agree.
    dimension = rng.choice(np.flatnonzero(sizes), (2 * _ATOMS, DRAWS))
    size = np.array(sizes).take(dimension)
    row = (rng.random(size.shape) * size).astype(np.intp)
    other = (rng.random((_ATOMS, DRAWS)) * (size[:_ATOMS] - 1)).astype(np.intp)
    other += other >= row[:_ATOMS]
    if 1 in sizes:
        other %= size[:_ATOMS]  # a scale of one value has no other
    column = np.vstack([other, row[_ATOMS:]])
    cell = row[:_ATOMS] * width + other
    cost = costs.astype(np.float32).take(dimension[:_ATOMS] * width**2 + cell)

    # Which numbers each atom adds to: its margins, and for one that disagrees, the cost, the count and its pair.
    margins = [row, width + column, *([column, width + row] if symmetric else [])]
    totals: list[Any] = [2 * width, 2 * width + 1]
    numbers = 2 * width + 2
    if whole:
        pair = np.zeros((width, width), dtype=np.intp)
        above = np.triu_indices(width, 1)
        pair[above] = numbers + np.arange(len(above[0]))
        numbers += len(above[0])
        totals.append((pair + pair.T).take(cell))
    start = dimension * (numbers * DRAWS) + np.arange(DRAWS)
    places = [start + number * DRAWS for number in margins] + [start[:_ATOMS] + number * DRAWS for number in totals]

    priors = []
    large = _atoms(1.0, rng)
    small = _atoms(0.5, rng)
    for disagreeing, agreeing in (large, small), (small, large):
        mass = np.vstack([disagreeing, agreeing]) / (2 if symmetric else 1)
        amounts = [*[mass] * len(margins), disagreeing * cost, *[disagreeing] * (len(totals) - 1)]
        priors.append(Prior((len(sizes), numbers, DRAWS), list(zip(places, amounts, strict=True))))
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
