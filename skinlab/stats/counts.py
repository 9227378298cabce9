"""Coded ratings, counted into one table for each group.

A coefficient needs only a table's margins and its disagreement, so a K x K table is kept as 2K + 2 numbers:
row totals, column totals, the cost of its disagreements and their count. Identical tables are kept once.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from skinlab.errors import SkinlabError

Array = NDArray[Any]

GAP = -1
MOST_CLASSES = 101
_MOST_DENSE = 1_000_000


def disagreement(size: int, weights: str | ArrayLike | None = None) -> Array:
    """What each pair of classes costs, at most 1: plain (None), "linear", "quadratic", or a matrix of costs."""
    if size > MOST_CLASSES:
        raise SkinlabError(f"The scale has {size:,} values; agreement takes at most {MOST_CLASSES}. Group them first.")
    steps: Array = np.abs(np.subtract.outer(np.arange(size), np.arange(size))).astype(float)
    if weights is None:
        return np.sign(steps)
    if isinstance(weights, str):
        if weights not in ("linear", "quadratic"):
            raise SkinlabError(f'weights is {weights!r}. Give "linear", "quadratic" or a matrix of costs.')
        return np.asarray((steps / max(size - 1, 1)) ** (1 if weights == "linear" else 2))
    try:
        costs = np.asarray(weights, dtype=float)
    except (TypeError, ValueError):
        raise SkinlabError(f"The costs must be a {size} x {size} matrix of numbers.") from None
    if costs.shape != (size, size):
        raise SkinlabError(
            f"The costs have shape {costs.shape}, but the scale needs {size} x {size}. "
            "(A weight for each item goes in sample_weight.)"
        )
    if not np.isfinite(costs).all() or costs.min() < 0 or costs.diagonal().any() or not costs.any():
        raise SkinlabError("Costs of disagreement must be 0 on the diagonal, 0 or more elsewhere, and not all 0.")
    return np.asarray(costs / costs.max())


@dataclass(frozen=True, eq=False)
class Tables:
    """Coded ratings, ready to be counted by group. Make one with `tables`."""

    a: Array
    b: Array | None
    costs: Array
    sizes: tuple[int, ...]
    dimension: Array | None
    groups: Array | None
    weights: Array | None

    @cached_property
    def counted(self) -> "Counted":
        """The groups' tables with mass 1 a cell, which most statistics share."""
        return count([self])

    def take(self, cells: Array) -> "Tables":
        """The same, on some of the cells."""
        arrays = {name: getattr(self, name) for name in ("a", "b", "dimension", "groups", "weights")}
        return replace(self, **{name: array[cells] for name, array in arrays.items() if array is not None})


def tables(
    a: ArrayLike,
    b: ArrayLike | None = None,
    *,
    costs: Array | Sequence[Array],
    dimension: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> Tables:
    """Pair up ratings coded 0 to K - 1, with -1 for a gap. Every cell that has a pair gets mass 1.

    Two vectors are two raters. A cells x raters matrix alone gives the symmetric table of its pairs; with a
    vector `b`, the table of (person, b) pairs. `costs` comes from `disagreement`; for several dimensions give a
    list, and in `dimension` each cell's position in that list. `groups` may hold any labels.
    """
    matrices = [costs] if dimension is None and isinstance(costs, np.ndarray) else list(costs)
    sizes = tuple(len(matrix) for matrix in matrices)
    padded = np.zeros((len(sizes), max(sizes), max(sizes)))
    for place, matrix in zip(padded, matrices, strict=True):
        place[: len(matrix), : len(matrix)] = matrix
    first = np.asarray(a)
    return Tables(
        a=first[:, None] if first.ndim == 1 else first,
        b=None if b is None else np.asarray(b),
        costs=padded,
        sizes=sizes,
        dimension=None if dimension is None else np.asarray(dimension),
        groups=None if groups is None else group_codes(groups),
        weights=None if sample_weight is None else checked_weights(sample_weight),
    )


def group_codes(groups: Any) -> Array:
    """A small integer for each group's label."""
    values = groups if hasattr(groups, "dtype") else np.fromiter(groups, dtype=object)
    if values.dtype.kind == "i" and isinstance(values.dtype, np.dtype) and len(values):
        codes = np.asarray(values, dtype=np.intp)
        if codes.min() >= 0 and codes.max() < 2 * len(codes):
            return codes
    codes = pd.factorize(values)[0]
    if (codes == GAP).any():
        raise SkinlabError(f"groups has a gap at position {codes.argmin()}. Give every item a group.")
    return np.asarray(codes)


def checked_weights(sample_weight: ArrayLike) -> Array:
    """Sampling weights as floats."""
    try:
        weights = np.asarray(sample_weight, dtype=float)
    except (TypeError, ValueError):
        raise SkinlabError("sample_weight must hold a number for every item.") from None
    if (bad := ~np.isfinite(weights) | (weights < 0)).any():
        at = bad.argmax()
        raise SkinlabError(f"sample_weight is {weights[at]} at position {at}. Give a number that is 0 or more.")
    return weights


@dataclass(frozen=True, eq=False)
class Counted:
    """The distinct tables of one set of ratings, or of two side by side."""

    tables: Array  # distinct table x side x dimension x number
    repeats: Array  # how many groups have each table
    ratings: Array  # side x dimension: the ratings that have a partner
    cells: int
    groups: int
    left_out: int

    @cached_property
    def observed(self) -> Array:
        """The sum of all groups' tables, as a single draw: side x dimension x number x 1."""
        return np.asarray(np.einsum("t,t...->...", self.repeats, self.tables)[..., None])


def _summarise(a: Array, b: Array | None, dimension: Array, costs: Array, *, whole: bool = False) -> Array:
    """Each cell's table of pairs, as its 2K + 2 numbers; `whole` adds the pairs above the diagonal."""
    size = costs.shape[-1]
    left = _class_counts(a, size)
    right = left if b is None else _class_counts(b[:, None], size)
    raters = left.sum(axis=1, keepdims=True)
    pairs = raters * (raters - 1) if b is None else raters
    cost = np.empty_like(raters)
    for at, matrix in enumerate(costs):
        here = dimension == at
        cost[here, 0] = np.einsum("ci,ci->c", left[here] @ matrix, right[here])
    partners = right.sum(axis=1, keepdims=True)
    unequal = (left * (partners - right)).sum(axis=1, keepdims=True)
    numbers = [left / raters, right / partners, cost / pairs, unequal / pairs]
    if whole:
        low, high = np.triu_indices(size, 1)
        numbers.append((left[:, low] * right[:, high] + left[:, high] * right[:, low]) / pairs)
    return np.hstack(numbers)


def _class_counts(codes: Array, size: int) -> Array:
    slots = np.arange(len(codes))[:, None] * (size + 1) + codes + 1
    return np.bincount(slots.ravel(), minlength=len(codes) * (size + 1)).reshape(-1, size + 1)[:, 1:].astype(float)


def count(sides: Sequence[Tables], *, by_rating: bool = False, whole: bool = False) -> Counted:
    """Count the cells that have a pair on every side. `by_rating` gives a cell rated m times mass m."""
    first = sides[0]
    columns = [column for side in sides for column in (*side.a.T, side.b, side.dimension) if column is not None]
    pattern, example = _distinct_rows(columns, len(first.a))
    examples = [side.take(example) for side in sides]
    usable = np.logical_and.reduce([_has_pair(side) for side in examples])
    groups = first.groups
    weights = first.weights
    if not usable.all() or (weights is not None and not weights.all()):
        kept = np.flatnonzero(usable[pattern] if weights is None else usable[pattern] & (weights > 0))
        pattern, still = _distinct_rows([pattern[kept]], len(kept))
        examples = [side.take(kept[still]) for side in sides]
        groups, weights = (None if array is None else array[kept] for array in (groups, weights))
    left_out = len(first.a) - len(pattern)
    if not len(pattern):
        return Counted(np.empty(0), np.empty(0), np.empty(0), 0, 0, left_out)

    frequency = np.bincount(pattern)
    weights = None if weights is None else _exactly_summable(weights)
    total = frequency if weights is None else np.bincount(pattern, weights)
    summaries = [_Summary.of(side, by_rating=by_rating, whole=whole) for side in examples]
    if groups is None:
        # Items that differ only in weight become one table whose draws have the same mean and variance.
        scale = np.ones(len(total)) if weights is None else np.bincount(pattern, weights**2) / total
        distinct = [summary.each_alone(scale) for summary in summaries]
        repeats = total / scale
        group_count = len(pattern)
    else:
        members, repeats = _distinct_groups(pattern, groups, weights, len(total))
        distinct = [summary.summed(members) for summary in summaries]
        group_count = int(repeats.sum())
    for side_tables, summary in zip(distinct, summaries, strict=True):
        side_tables *= len(pattern) / (total @ summary.numbers[:, : first.costs.shape[-1]].sum(axis=1))
    ratings = np.array([summary.ratings(frequency) for summary in summaries])
    return Counted(np.stack(distinct, axis=1), repeats.astype(float), ratings, len(pattern), group_count, left_out)


def _has_pair(side: Tables) -> Array:
    raters = (side.a != GAP).sum(axis=1)
    return np.asarray(raters >= 2 if side.b is None else (raters >= 1) & (side.b != GAP))


@dataclass(frozen=True, eq=False)
class _Summary:
    """The distinct patterns of ratings: each one's numbers, its dimension, and how many rated it."""

    numbers: Array
    dimension: Array
    raters: Array
    dimensions: int

    @classmethod
    def of(cls, side: Tables, *, by_rating: bool, whole: bool) -> "_Summary":
        dimension = np.zeros(len(side.a), dtype=int) if side.dimension is None else side.dimension
        highest = side.a.max(axis=1) if side.b is None else np.maximum(side.a.max(axis=1), side.b)
        if (highest >= np.array(side.sizes)[dimension]).any():
            raise SkinlabError("A rating's code lies beyond the scale of its dimension.")
        raters = (side.a != GAP).sum(axis=1) + (side.b is not None)
        numbers = _summarise(side.a, side.b, dimension, side.costs, whole=whole)
        return cls(numbers * raters[:, None] if by_rating else numbers, dimension, raters, len(side.sizes))

    def ratings(self, frequency: Array) -> Array:
        """The number of ratings on each dimension."""
        return np.bincount(self.dimension, frequency * self.raters, minlength=self.dimensions)

    def each_alone(self, scale: Array) -> Array:
        """Pattern x dimension x number."""
        filed = np.zeros((len(self.numbers), self.dimensions, self.numbers.shape[1]))
        filed[np.arange(len(filed)), self.dimension] = self.numbers * scale[:, None]
        return filed

    def summed(self, members: Any) -> Array:
        """Group x dimension x number, from how much of each pattern each group has."""
        sums = np.empty((members.shape[0], self.dimensions, self.numbers.shape[1]))
        for on in range(self.dimensions):
            here = np.flatnonzero(self.dimension == on)
            sums[:, on] = members[:, here] @ self.numbers[here]
        return sums


def _distinct_rows(columns: Sequence[Array], length: int) -> tuple[Array, Array]:
    """Number the distinct rows in sorted order, and give the position of one example of each."""
    key: Array = np.zeros(length, dtype=np.int16)
    span = 1
    for column in columns:
        radix = int(column.max(initial=0)) + 2
        if span * radix >= 2**62:
            seen, key = np.unique(key, return_inverse=True)
            span = len(seen)
        span *= radix
        # Narrow integers make this several times faster on a million rows.
        key = key.astype(np.int16 if span < 2**15 else np.int64, copy=False)
        key *= radix
        key += column
        key += 1
    if span > 4 * length + 2**12:
        _, example, pattern = np.unique(key, return_index=True, return_inverse=True)
        return pattern, example
    key = key.astype(np.intp, copy=False)
    last = np.full(span, -1, dtype=np.int32)
    last[key] = np.arange(length, dtype=np.int32)
    return (np.cumsum(last >= 0) - 1).take(key), last[last >= 0]


def _exactly_summable(weights: Array) -> Array:
    """Weights as whole numbers whose sums are exact, so that the order of the rows cannot change a result."""
    bits = 52 - len(weights).bit_length() - math.frexp(weights.max())[1]
    return np.asarray(np.maximum(np.rint(np.ldexp(weights, bits)), 1))


def _distinct_groups(pattern: Array, groups: Array, weights: Array | None, patterns: int) -> tuple[Any, Array]:
    """The distinct groups as rows of pattern totals, in an order set by content alone, and how often each occurs."""
    # Two groups have the same table when the sums of their cells' random 64-bit keys are equal.
    salt = np.random.PCG64(0).random_raw(patterns).take(pattern)
    if weights is not None:
        salt *= pd.util.hash_array(weights)
    keys = np.zeros(groups.max() + 1, dtype=np.uint64)
    np.add.at(keys, groups, salt)
    present = np.flatnonzero(keys)
    order = present[keys[present].argsort()]
    starts = np.flatnonzero(np.diff(keys[order], prepend=np.uint64(0)))
    example = order[starts]
    repeats = np.diff(starts, append=len(order))
    if len(keys) * patterns <= _MOST_DENSE:
        totals = np.bincount(groups * patterns + pattern, weights, minlength=len(keys) * patterns)
        return totals.reshape(-1, patterns).take(example, axis=0), repeats
    from scipy.sparse import csr_array

    amounts = np.ones(len(pattern)) if weights is None else weights
    return csr_array((amounts, (groups, pattern)), shape=(len(keys), patterns))[example], repeats
