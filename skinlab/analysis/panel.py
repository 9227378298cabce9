"""Several people's answers on the same cells, with a judge's beside them, like for like."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from skinlab.analysis.counting import Counting, Scales, counted_as
from skinlab.analysis.pairing import (
    ACCEPT,
    REJECT,
    UNIT,
    Pairs,
    answers,
    are_reviews,
    in_part,
    located,
    positions,
    same_judge,
    scales_of,
)
from skinlab.stats import GAP, Estimate, Tables, draw, icc, mean
from skinlab.study.answer_key import Array, stacked
from skinlab.study.folder import Study
from skinlab.study.guide import dimension_named
from skinlab.study.memory import remembered
from skinlab.study.ratings import is_usable

LEAN = ["lean", "lean_low", "lean_high"]


@dataclass(frozen=True)
class Panel:
    """The cells that two or more people rated, before adjudication: each person's latest answer, -1 for none."""

    cells: pd.DataFrame
    scales: Scales
    reviews: bool
    raters: tuple[str, ...]
    codes: Array  # cell x rater
    scores: Array  # the same, as implied scores
    judge: Array  # by cell; -1 also on few-shot items

    def take(self, rows: Array) -> "Panel":
        """The same, on some of the cells."""
        return replace(
            self, cells=self.cells[rows], codes=self.codes[rows], scores=self.scores[rows], judge=self.judge[rows]
        )

    def only(self, dimension: str | None) -> "Panel":
        """The same, on one dimension; None keeps all."""
        if dimension is None:
            return self
        some = self.take((self.cells["dimension"] == dimension).to_numpy())
        return replace(some, cells=some.cells.assign(on=0), scales={dimension: self.scales[dimension]})

    def tables(self, how: Counting = "level", *, judge: bool = False) -> Tables:
        """The people's pairs, or the (person, judge) pairs, as count tables."""
        return counted_as(how, self.cells, self.scales, self.codes, self.judge if judge else None)


@remembered
def panel(study: Study, judge: str = "") -> Panel:
    """The study's panel. If people both reviewed and rated directly, it takes the kind that they shared more of."""
    if judge:
        people = panel(study)
        return replace(people, judge=_judged(study, judge, people))
    rows = stacked(study, "human")
    rows = rows[is_usable(rows)].drop_duplicates(["rater", *UNIT], keep="last")
    rows = rows[rows.duplicated(UNIT, keep=False)]
    reviews = are_reviews(rows)
    rows = rows[(rows["reviewed"] != "") == reviews]
    cells = located(study, rows[UNIT].drop_duplicates())
    cell = positions(rows, cells)
    rater, raters = pd.factorize(rows["rater"], sort=True)
    codes, scores = np.full((2, len(cells), len(raters)), GAP, dtype=np.int8)
    codes[cell, rater] = answers(rows, reviews=reviews)
    scores[cell, rater] = answers(rows, reviews=False)
    no_judge = np.full(len(cells), GAP)
    return Panel(cells, scales_of(study, reviews=reviews), reviews, tuple(raters), codes, scores, no_judge)


def _judged(study: Study, judge: str, people: Panel) -> Array:
    """A judge's answers in the panel's terms: a review stands for its implied score, and a score for a verdict."""
    cells = people.cells
    sources = map(study.ratings, reversed(same_judge(study, judge)))
    rows = pd.concat(rows[~rows["stale"] & rows["cell"].isin(cells["cell"])] for rows in sources)
    both_review = people.reviews and are_reviews(rows)
    found = positions(cells, rows, UNIT if both_review else ["cell", "seen"])
    codes = np.append(answers(rows, reviews=both_review), [GAP])[found]
    if people.reviews and not both_review:
        codes = np.where(codes < 0, GAP, np.where(codes == cells["reviewed_code"], ACCEPT, REJECT))
    counts = in_part(study, "all", judge)[cells["cell"] // len(study.dimensions)]
    return np.asarray(np.where(counts, codes, GAP))


def each_person(study: Study, pairs: Pairs) -> list[Array]:
    """For these cells, the first person's answers, the second's, and so on: as many as rated a typical cell.

    Where fewer rated a cell they take turns, and where only one did, that is the people's answer.
    """
    whole = panel(study)
    truth = pairs.cells["truth"].to_numpy()
    at = positions(pairs.cells, whole.cells)
    is_shared = (at >= 0) & (truth != GAP) & (whole.reviews == pairs.has_bad_class)
    codes = whole.codes[at[is_shared]]
    codes = np.take_along_axis(codes, np.argsort(codes == GAP, axis=1, kind="stable"), axis=1)
    raters = np.ones(len(truth), dtype=int)
    raters[is_shared] = np.maximum((codes != GAP).sum(axis=1), 1)
    persons = []
    for turn in range(math.ceil(np.median(raters[truth != GAP]))):
        answers = truth.copy()
        answers[is_shared] = codes[np.arange(len(codes)), turn % raters[is_shared]]
        persons.append(answers)
    return persons


def _generosity(some: Panel, codes: Array) -> Array:
    """Cells x raters: 1 for an accept and 0 for a reject, or the step on an ordered scale; NaN where neither."""
    if some.reviews:
        return np.where(codes < 0, np.nan, codes == ACCEPT)
    scales = list(some.scales.values())
    is_ordered = np.array([scale.ordered for scale in scales])[some.cells["on"], None]
    off_code = np.array([scale.off_code for scale in scales])[some.cells["on"], None]
    return np.where(is_ordered & (codes >= 0) & (codes != off_code), codes, np.nan)


def _lean(some: Panel, gaps: Array) -> Estimate:
    return mean(gaps, groups=some.cells["group"].to_numpy(), sample_weight=some.cells["weight"].to_numpy())


def _stricter(first: str, second: str, lean: Estimate) -> str:
    if lean.high < 0:
        return first
    return second if lean.low > 0 else ""


@remembered
def rater_pairs(
    study: Study, judge: str = "", dimension: str | None = None, *, most_people: int | None = None
) -> pd.DataFrame:
    """Compare every pair of people who share cells, and a judge with each of them.

    Parameters
    ----------
    study
        A study in which at least two people rated some of the same cells.
    judge
        The judge's name; "" for the people alone.
    dimension
        One dimension. By default kappa is taken within all of them.
    most_people
        Keep only so many people, those with the most shared cells. By default all.

    Returns
    -------
    DataFrame
        A row for each pair: `first`, `second`, `with_judge`, `n` shared cells, `exact` matches, and `kappa` with `low`
        and `high`. `lean` is how much more generous the first is than the second, in steps of the scale or in share
        accepted. `stricter` names one of them where the interval of `lean` excludes 0.

    Examples
    --------
    >>> import skinlab as sl
    >>> sl.rater_pairs(sl.Study.open("invoices"))[["first", "second", "n"]]
         first   second    n
    0  clerk-a  clerk-b  300
    """
    some = panel(study, judge).only(dimension and dimension_named(study, dimension))
    names = [*some.raters, judge]
    codes = np.column_stack([some.codes, some.judge])
    generosity = _generosity(some, codes)
    has_rated = (codes >= 0).astype(np.float32)
    if most_people is not None:
        busiest_first = np.argsort(-has_rated[:, :-1].sum(axis=0), kind="stable")
        has_rated[:, busiest_first[most_people:]] = 0
    rows = []
    for first, second in np.argwhere(np.triu(has_rated.T @ has_rated, 1)):
        both = (codes[:, first] >= 0) & (codes[:, second] >= 0)
        shared = some.take(both)
        a, b = codes[both, first], codes[both, second]
        lean = _lean(shared, generosity[both, first] - generosity[both, second])
        kappa = draw(counted_as("level", shared.cells, some.scales, a, b)).estimate()
        rows.append(
            {
                "first": names[first],
                "second": names[second],
                "with_judge": bool(second == len(some.raters)),
                "n": len(a),
                "exact": int((a == b).sum()),
                **kappa.columns("kappa", ""),
                **lean.columns("lean"),
                "stricter": _stricter(names[first], names[second], lean),
            }
        )
    columns = ["first", "second", "with_judge", "n", "exact", "kappa", "low", "high", *LEAN, "stricter"]
    return pd.DataFrame(rows, columns=columns)


@remembered
def leanings(study: Study, judge: str = "") -> pd.DataFrame:
    """Find who is stricter than the others, and on which dimension.

    Parameters
    ----------
    study
        A study in which at least two people rated some of the same cells.
    judge
        A judge to hold against the people; "" for none.

    Returns
    -------
    DataFrame
        A row for each `dimension` and `rater`, with `is_judge` and `n`. `lean`, from `lean_low` to `lean_high`, is
        the rater's mean minus the other people's on the same cells: in steps of the scale, or in share accepted.
        A scale with no order has no rows.

    Examples
    --------
    >>> import skinlab as sl
    >>> sorted(set(sl.leanings(sl.Study.open("skincare"))["rater"]))
    ['chemist', 'consumer', 'dermatologist']
    """
    whole = panel(study, judge)
    rows = []
    for dimension in study.dimensions:
        some = whole.only(dimension)
        generosity = _generosity(some, np.column_stack([some.codes, some.judge]))
        people = np.arange(len(some.raters))
        for at, rater in enumerate([*some.raters, judge]):
            others = np.ma.masked_invalid(generosity[:, people[people != at]])
            gaps = generosity[:, at] - others.mean(axis=1).filled(np.nan)
            if n := int(np.isfinite(gaps).sum()):
                who = {"dimension": dimension, "rater": rater, "is_judge": at == len(people), "n": n}
                rows.append(who | _lean(some, gaps).columns("lean"))
    return pd.DataFrame(rows, columns=["dimension", "rater", "is_judge", "n", *LEAN])


@remembered
def intraclass(study: Study) -> pd.DataFrame:
    """The people's ICC on each ordered dimension, on implied scores if they reviewed. It takes no sampling weights."""
    whole = panel(study)
    rows = []
    for name, scale in study.dimensions.items():
        some = whole.only(name)
        if scale.ordered and len(some.cells):
            as_scores = replace(some, reviews=False, scales={name: scale})
            estimate = icc(_generosity(as_scores, some.scores))
            rows.append({"dimension": name, **estimate.columns("icc", ""), "n": estimate.n, "note": estimate.note})
    return pd.DataFrame(rows, columns=["dimension", "icc", "low", "high", "n", "note"])
