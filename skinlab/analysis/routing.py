"""Sending the doubtful items to people: what the whole process then achieves, and how far that can be shown.

The *process* gives the judge's answer on items whose risk is at most a cut-off, and the people's on the rest.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from skinlab.analysis.error_share import error_share
from skinlab.analysis.pairing import Pairs, State
from skinlab.analysis.permission import deciding_kappas
from skinlab.stats import GAP, Draws
from skinlab.stats.counts import Array

SHARES = np.linspace(0.05, 1, 20).round(2)  # of the items, settled by the judge
LEAST_OWN_KAPPA = 0.1  # even a coin could settle a fifth of the items at 0.7
FEWEST_SETTLED = 50  # test items; fewer can show no agreement worth having
CURVE = ["to_people", "kappa", "low", "high", "agreement", "kappa_at_random"]
_MOST_WORTH = 2  # a few labelled items must not stand for very many
_UNEVEN = 1.1  # the heaviest item's weight, over the mean


class Measure(StrEnum):
    """What a promise is about."""

    KAPPA = "kappa"  # of the process, on all items
    AGREEMENT = "agreement"  # of the judge, on the items that it settles


@dataclass(frozen=True, eq=False)
class Routing:
    """Labelled cells with their item's `risk`, and the risks of the items that they stand for."""

    pairs: Pairs
    population: Array

    @classmethod
    def of(cls, pairs: Pairs, risks: pd.Series, population: Array) -> "Routing":
        """From risks by item. A cell that stands in for a stratum with no test item is settled at any cut-off."""
        placed = with_cells(pairs, lambda cells: cells.assign(risk=risks.reindex(cells["item"], fill_value=0).array))
        return cls(placed, population)

    @property
    def cutoffs(self) -> list[float]:
        """The risks up to which 5%, 10% and so on of the items lie, as far as those differ and are finite."""
        finite = self.population[np.isfinite(self.population)]
        if not len(finite):
            return []
        steps = np.quantile(self.population, SHARES, method="inverted_cdf")
        return list(np.unique(np.minimum(steps, finite.max())).tolist())

    def only(self, *dimensions: str) -> "Routing":
        """The same, on some dimensions."""
        return replace(self, pairs=self.pairs.only(*dimensions))

    def sent(self, cutoff: float) -> float:
        """The share of items that go to people."""
        return float((self.population > cutoff).mean())

    def settled(self, cutoff: float) -> Pairs:
        """The cells that the judge settles."""
        return with_cells(self.pairs, lambda cells: cells[cells["risk"] <= cutoff])

    def process(self, cutoff: float) -> Pairs:
        """The final answers.

        An item that goes to people is sure to be right. So such items count for their share of all items, however many
        of them the labelled ones hold through luck, failed calls, or a taste for hard cases.
        """
        labelled = self.pairs.cells[self.pairs.cells["truth"] != GAP]
        seen = labelled["weight"][labelled["risk"] > cutoff].sum() / max(labelled["weight"].sum(), 1e-9)
        due = self.sent(cutoff)
        worth = 1.0
        if 0 < seen < 1 and due < 1:
            worth = float(np.clip(due * (1 - seen) / (seen * (1 - due)), 1e-6, _MOST_WORTH))

        def final(cells: pd.DataFrame) -> pd.DataFrame:
            is_sent = (cells["risk"] > cutoff).to_numpy()
            if is_sent.all():
                return cells.assign(given=GAP, state=State.UNRATED.value)
            return cells.assign(
                given=np.where(is_sent, cells["truth"], cells["given"]),
                weight=np.where(is_sent, worth, 1) * cells["weight"],
                state=cells["state"].mask(is_sent & (cells["truth"] == GAP), State.UNRATED.value),
            )

        return with_cells(self.pairs, final)

    def kappas(self, cutoff: float) -> list[Draws]:
        """The process's kappas that must each reach a goal, with what the sample leaves unknown at its worst."""
        final = self.process(cutoff)
        weights = self.pairs.cells["weight"][self.pairs.cells["truth"] != GAP]
        if weights.max() > _UNEVEN * weights.mean():
            final = with_cells(final, lambda cells: _with_unseen_error(cells, final, weights.max() - weights.mean()))
        kappas = list(deciding_kappas(final).values())
        return [*kappas, *deciding_kappas(final, "worst").values()] if final.with_unknown else kappas

    def lower(self, measure: Measure, cutoff: float, tail: float) -> float:
        """The one-sided lower bound of a measure; NaN where it is undefined."""
        if measure is Measure.KAPPA:
            return float(np.min([kappa.lower(tail) for kappa in self.kappas(cutoff)]))
        settled = self.settled(cutoff)
        cells = (settled.with_unknown or settled).cells
        is_wrong = (cells["truth"] != cells["given"]).to_numpy() | (cells["state"] == State.UNKNOWN).to_numpy()
        return 1 - error_share(cells, np.ones(len(cells), dtype=bool), is_wrong, is_wrong, tail).upper

    def value(self, measure: Measure, cutoff: float) -> float:
        """The measure itself, on the labelled cells."""
        if measure is Measure.KAPPA:
            return _weakest(self.process(cutoff))
        cells = self.settled(cutoff).compared
        if not cells["weight"].sum():
            return math.nan
        return float(np.average(cells["truth"] == cells["given"], weights=cells["weight"]))

    def kappa_with(self, answers: Array, cutoff: float) -> float:
        """The process's kappa if the cells that go to people got these answers, and not the people's joint ones."""
        final = self.process(cutoff)
        is_sent = (final.cells["risk"] > cutoff) & (final.cells["given"] != GAP)
        return _weakest(replace(final, cells=final.cells.assign(given=final.cells["given"].mask(is_sent, answers))))

    def to_try(self, measure: Measure) -> list[float]:
        """The cut-offs that settle enough of the labelled items to show anything, the most careful first."""
        risks = self.pairs.compared.drop_duplicates("item")["risk"].to_numpy()
        fewest = FEWEST_SETTLED if measure is Measure.AGREEMENT else 1
        return [cutoff for cutoff in self.cutoffs if (risks <= cutoff).sum() >= fewest]

    def shown(self, measure: Measure, goal: float, tail: float) -> list[float]:
        """The cut-offs that reach the goal, up to the first that misses it.

        Their order is fixed before any label is seen, so trying many needs no correction.
        """
        passed: list[float] = []
        for cutoff in self.to_try(measure):
            if not self.lower(measure, cutoff, tail) >= goal:
                break
            passed.append(cutoff)
        return passed

    def at_random(self, measure: Measure, goal: float, tail: float) -> float:
        """The share of items that people would need if those were picked at random: the median of three tries."""
        cells = (self.pairs.with_unknown or self.pairs).cells
        is_unanswered = np.isinf(cells.groupby("item")["risk"].max())
        needed = []
        for seed in range(3):
            luck = (np.random.default_rng(seed).permutation(len(is_unanswered)) + 0.5) / len(is_unanswered)
            risks = pd.Series(np.where(is_unanswered, np.inf, luck), index=is_unanswered.index)
            evenly = np.where(np.isinf(self.population), np.inf, np.linspace(0, 1, len(self.population)))
            needed.append(Routing.of(self.pairs, risks, evenly)._least_sent(measure, goal, tail))
        return round(float(np.median(needed)), 2)

    def _least_sent(self, measure: Measure, goal: float, tail: float) -> float:
        """About where `shown` would stop, found by halving. It is for comparison, and promises nothing."""
        cutoffs = self.to_try(measure)
        passed = bisect_left(cutoffs, True, key=lambda cutoff: not self.lower(measure, cutoff, tail) >= goal)
        return self.sent(cutoffs[passed - 1]) if passed else 1

    def curve(self) -> pd.DataFrame:
        """For each cut-off: to_people (a share), kappa with low and high, agreement, and kappa_at_random."""
        rows = []
        for cutoff in reversed(self.cutoffs):
            kappa = min(deciding_kappas(self.process(cutoff)).values(), key=lambda kappa: kappa.value)
            rows.append(
                {"to_people": self.sent(cutoff), **kappa.estimate().columns("kappa", "")}
                | {"agreement": self.value(Measure.AGREEMENT, cutoff)}
                | {"kappa_at_random": self._kappa_at_random(self.sent(cutoff))}
            )
        return pd.DataFrame(rows, columns=CURVE)

    def _kappa_at_random(self, share: float) -> float:
        """Each item counts for `share` as checked by people, and for the rest as left to the judge."""
        cells = self.pairs.compared
        checked = cells.assign(given=cells["truth"], weight=cells["weight"] * share, seen="checked")
        mixed = pd.concat([cells.assign(weight=cells["weight"] * (1 - share)), checked], ignore_index=True)
        return _weakest(replace(self.pairs, cells=mixed))


def _weakest(pairs: Pairs) -> float:
    return float(np.min([kappa.value for kappa in deciding_kappas(pairs).values()]))


def tail_for(tail: float, tested: int, promised: int) -> float:
    """The tail at which a bound from `tested` items holds for `promised` others, which have luck of their own."""
    if not promised:
        return tail
    return float(ndtr(ndtri(tail) * math.sqrt(1 + min(tested / promised, 1))))


def with_cells(pairs: Pairs, change: Callable[[pd.DataFrame], pd.DataFrame]) -> Pairs:
    """The same pairs, with one change made both to their cells and to those of the whole sample."""
    whole = pairs.with_unknown and replace(pairs.with_unknown, cells=change(pairs.with_unknown.cells))
    return replace(pairs, cells=change(pairs.cells), with_unknown=whole)


def _with_unseen_error(cells: pd.DataFrame, pairs: Pairs, weight: float) -> pd.DataFrame:
    """One more heavy item, on which the judge is wrong.

    Errors can hide in a stratum that was thinly sampled, and the interval's own prior counts for an average item only.
    """
    known = cells[(cells["truth"] != GAP) & (cells["given"] != GAP)]
    if known.empty:
        return cells
    heaviest = known[known["item"] == known["item"][known["weight"].idxmax()]]
    sizes = np.array([len(scale.values) for scale in pairs.scales.values()])[heaviest["on"]]
    unseen = heaviest.assign(
        given=(heaviest["truth"] + sizes // 2) % sizes,
        weight=weight / len(heaviest) ** (1 / 3),  # as much as the prior gives an item of so many cells
        group=cells["group"].max() + 1,
        item="",
    )
    return pd.concat([cells, unseen], ignore_index=True)
