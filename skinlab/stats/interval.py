"""One interval for every coefficient: a Bayesian bootstrap over groups, with a small prior."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, stdtrit

from skinlab import text
from skinlab.errors import SkinlabError
from skinlab.stats import moments
from skinlab.stats.coefficients import FORMULAS, Statistic, Totals, why_undefined
from skinlab.stats.counts import GAP, Array, Counted, Tables, count, disagreement, tables
from skinlab.stats.estimate import ONE_SIDED, TWO_SIDED, Estimate
from skinlab.stats.sampler import prior, reweighted_sums, shrunk_prior, shrunk_sums, weighs_each_group

TOO_NEAR = 0.01
ONE_GROUP = "An interval needs at least two independent items or groups."


@dataclass(frozen=True, eq=False)
class Draws:
    """A statistic on `n` cells in `groups` groups, with its draws, which are made when a bound is first asked for."""

    value: float
    n: int
    groups: int
    note: str
    # (for the upper limit?, how many times as many groups) -> draws; None when there is no interval.
    sample: Callable[[bool, float], Array] | None = field(default=None, repr=False)

    def estimate(self) -> Estimate:
        """The value with its two-sided 95% interval."""
        return Estimate(self.value, self.lower(TWO_SIDED), self.upper(TWO_SIDED), self.n, self.note)

    def lower(self, tail: float = ONE_SIDED) -> float:
        """The bound that the truth is below with chance `tail`; NaN when undefined."""
        return min(_quantile(self._pessimistic, _widened(tail, self.groups)), self.value) if self.sample else math.nan

    def upper(self, tail: float = ONE_SIDED) -> float:
        """The bound that the truth is above with chance `tail`; NaN when undefined."""
        return max(_quantile(self._hopeful, 1 - _widened(tail, self.groups)), self.value) if self.sample else math.nan

    def groups_needed(self, threshold: float, tail: float = ONE_SIDED, *, above: bool = True) -> int | None:
        """About how many groups in all would put the lower bound above `threshold`, if the rates stay as seen.

        With `above=False`, the upper bound below it. None when the value is on the wrong side or within 0.01.
        """
        room = self.value - threshold if above else threshold - self.value
        if self.sample is None or not room >= TOO_NEAR:
            return None
        margin = self.value - self.lower(tail) if above else self.upper(tail) - self.value
        if margin < room:
            return self.groups
        growth = 1.0
        # A margin shrinks with between 1/sqrt(groups) and, where the prior sets it, 1/groups; this step suits both.
        for _ in range(8):
            growth = max(growth * max(margin / room, 0.1) ** 1.5, 1)
            level = _widened(tail, self.groups * growth)
            margin = abs(self.value - _quantile(np.sort(self.sample(not above, growth)), level if above else 1 - level))
            if abs(margin / room - 1) < 0.01:
                break
        return max(math.ceil(self.groups * growth), self.groups + 1)

    @cached_property
    def _pessimistic(self) -> Array:
        return np.sort(self.sample(False, 1)) if self.sample else np.empty(0)

    @cached_property
    def _hopeful(self) -> Array:
        return np.sort(self.sample(True, 1)) if self.sample else np.empty(0)


def _widened(tail: float, groups: float) -> float:
    """The tail to read off the draws: a bootstrap of few groups is too narrow by about Student's factor."""
    if not 0 < tail <= 0.5:
        raise SkinlabError(f"tail is {tail}. Give a chance above 0 and at most 0.5, such as 0.05.")
    return float(ndtr(math.sqrt((groups + 1) / (groups - 1)) * stdtrit(groups - 1, tail)))


def _quantile(ordered: Array, level: float) -> float:
    # The draws are single precision, so further digits would be noise.
    return round(float(ordered[round(level * (len(ordered) - 1))]), 6)


def draw(ratings: Tables, statistic: Statistic = "kappa") -> Draws:
    """A statistic of coded ratings. On a panel's tables, "kappa" is Fleiss' kappa."""
    return _draw([ratings], statistic)


def draw_difference(first: Tables, second: Tables, statistic: Statistic = "kappa") -> Draws:
    """`first` minus `second`, on the cells that have a pair in both. They list the same cells in the same order."""
    if len(first.a) != len(second.a) or first.sizes != second.sizes:
        raise SkinlabError("A paired difference needs the same cells and the same scales on both sides.")
    return _draw([first, second], statistic)


def share(hits: ArrayLike, *, groups: ArrayLike | None = None, sample_weight: ArrayLike | None = None) -> Draws:
    """The share of cells that are 1 (or True) rather than 0, with -1 for a gap."""
    codes = np.asarray(hits, dtype=np.int8)
    ratings = tables(codes, np.ones_like(codes), costs=disagreement(2), groups=groups, sample_weight=sample_weight)
    return draw(ratings, "exact")


def share_within(
    a: Array, b: Array, steps: int, *, groups: ArrayLike | None = None, sample_weight: ArrayLike | None = None
) -> Draws:
    """The share of cells on which two raters' codes are at most `steps` apart: 0 is exact agreement."""
    hits = np.where((a == GAP) | (b == GAP), GAP, np.abs(a - b) <= steps)
    return share(hits, groups=groups, sample_weight=sample_weight)


def _draw(sides: Sequence[Tables], statistic: Statistic) -> Draws:
    """The statistic of one side, or of the first of two minus the second."""
    if statistic not in FORMULAS:
        raise SkinlabError(f"There is no statistic {statistic!r}. Give one of {', '.join(FORMULAS)}.")
    by_rating = statistic in ("alpha", "ordinal_alpha")
    if len(sides) == 1 and not by_rating:
        counted = sides[0].counted
    else:
        counted = count(sides, by_rating=by_rating, whole=statistic == "ordinal_alpha")
    if not counted.cells:
        return Draws(math.nan, 0, 0, "No item has ratings to compare.")
    values = []
    for side, numbers, ratings in zip(sides, counted.observed, counted.ratings, strict=True):
        totals = Totals(numbers, side.costs, side.sizes, ratings)
        with np.errstate(invalid="ignore", divide="ignore"):
            values.append(float(FORMULAS[statistic](totals)[0]))
        if not math.isfinite(values[-1]):
            return Draws(math.nan, counted.cells, counted.groups, why_undefined(totals, statistic))
    # Rounding keeps an exact 0 or 0.6 from landing a hair to either side of itself.
    value = round(values[0] - sum(values[1:]), 14) + 0.0
    note = left_out(counted.left_out)
    if counted.groups < 2:
        return Draws(value, counted.cells, counted.groups, f"{ONE_GROUP} {note}".strip())
    return Draws(value, counted.cells, counted.groups, note, partial(_sample, sides, statistic, counted))


def _sample(sides: Sequence[Tables], statistic: Statistic, counted: Counted, upper: bool, growth: float) -> Array:
    """The statistic's draws for the upper or the lower limit, had there been `growth` times as many groups."""
    sizes = sides[0].sizes
    is_shrunk = (
        statistic in ("kappa", "alpha")
        and all(moments.can_shrink(side.costs, sizes) for side in sides)
        and weighs_each_group(counted)
    )
    sums = shrunk_sums(counted, sizes) if is_shrunk else reweighted_sums(counted)
    if growth != 1:
        observed = moments.shrinking(sizes) @ counted.observed if is_shrunk else counted.observed
        sums = math.sqrt(growth) * sums + ((growth - math.sqrt(growth)) * observed).astype(sums.dtype)
    strengths = _prior_strengths(counted, max(sizes))
    is_hopeful = upper or len(sides) == 2
    draws = []
    for at, (side, ratings) in enumerate(zip(sides, counted.ratings, strict=True)):
        rated = tuple(size if seen else 0 for size, seen in zip(sizes, ratings, strict=True))
        whole = statistic == "ordinal_alpha"
        extra = prior(side.costs, rated, hopeful=is_hopeful, symmetric=side.b is None, whole=whole, side=at)
        if is_shrunk:
            numbers, costs = sums[at] + strengths[at] * shrunk_prior(extra, sizes), moments.COSTS
        else:
            numbers, costs = extra.added_to(sums[at], strengths[at]), side.costs
        draws.append(FORMULAS[statistic](Totals(numbers, costs, sizes, ratings * growth)))
    return np.asarray(draws[0] - draws[1]) if len(sides) == 2 else draws[0]


def _prior_strengths(counted: Counted, size: int) -> list[float]:
    """How many cells the prior counts for on each side: 1 without groups, more when a group has many cells."""
    mass = np.einsum("tsdk->ts", counted.tables[..., :size])
    return [float(strength) for strength in (counted.repeats @ mass**2 / (counted.repeats @ mass)) ** (2 / 3)]


def left_out(items: int) -> str:
    """The note on items that could not be used."""
    return f"Left out {text.counted(items, 'item')} with a gap or no weight." if items else ""
