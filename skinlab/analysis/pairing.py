"""Two sides' answers, lined up on the cells where both saw the same thing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from skinlab.analysis.counting import Counting, Scales, counted_as
from skinlab.errors import SkinlabError
from skinlab.stats import GAP, Tables
from skinlab.study.answer_key import (
    BASES,
    FAILS,
    GOOD,
    UNDECIDED,
    Array,
    Basis,
    answer_key,
    costly_pairs,
    first_that_holds,
    implied,
    stacked,
    standing,
    under_rule,
)
from skinlab.study.folder import PARTS, Study
from skinlab.study.holdout import families, items_in, taught_items, with_families
from skinlab.study.memory import remembered
from skinlab.study.ratings import VERDICTS, is_usable
from skinlab.study.settings import PASS, Dimension
from skinlab.study.spelling import among
from skinlab.study.weights import sampling_weights

PEOPLE = "the people"
UNIT = ["cell", "reviewed_code", "seen"]
_ANSWER = [*UNIT, "reviewed", "verdict", "code", "raw", "status", "stale"]  # a rating without its long texts
ACCEPT, REJECT = 0, 1
MOST_VALUES_IN_FULL = 12  # a confusion table of a longer scale lists only the pairs that occur

Guess = Literal["worst", "best"]


class State(StrEnum):
    """Whether a cell is compared, or why not."""

    COMPARED = "compared"
    ERROR = "error"
    ABSTAIN = "abstain"
    MISSING = "missing"  # the other side gave nothing
    UNCUT = "uncut"  # it gave a score on a scale of its own
    STALE = "stale"
    OPEN = "open"  # the people are split
    UNRATED = "unrated"
    UNKNOWN = "unknown"  # the sample needs a label here and has none; only in `Pairs.with_unknown`


@dataclass(frozen=True)
class Pairs:
    """A reference and another side on the same cells.

    In `cells`, `truth` and `given` are the two sides' codes on the scale of dimension number `on` (-1 for none),
    `truth_value` and `given_value` the scores that their verdicts imply, and `state` a `State`.
    """

    cells: pd.DataFrame
    scales: Scales
    has_bad_class: bool  # then code 1 is the bad class: a rejection, or a failed pass rule
    rule: Mapping[str, str] = field(default_factory=dict)  # the pass rule, where the cells are direct ratings
    with_unknown: "Pairs | None" = None  # the whole sample, if some of it has no label or no agreed one

    @cached_property
    def compared(self) -> pd.DataFrame:
        """The cells that both sides answered."""
        return self.cells[(self.cells["truth"].to_numpy() >= 0) & (self.cells["given"].to_numpy() >= 0)]

    def only(self, *dimensions: str) -> "Pairs":
        """The same, on some of the dimensions."""
        on = pd.Index(dimensions).get_indexer(list(self.scales))[self.cells["on"]]
        return replace(
            self,
            cells=self.cells[on >= 0].assign(on=on[on >= 0]),
            scales={name: self.scales[name] for name in dimensions},
            rule={name: lowest for name, lowest in self.rule.items() if name in dimensions},
            with_unknown=self.with_unknown and self.with_unknown.only(*dimensions),
        )

    def tables(self, how: Counting = "level", guess: Guess | None = None) -> Tables:
        """The cells as count tables for `stats.draw`; see `counted_as`.

        With a `guess`, the unknown cells count too, as the worst disagreements that they could be or as agreements.
        """
        cells = (self.with_unknown if guess and self.with_unknown else self).cells
        counted = counted_as(how, cells, self.scales, cells["truth"].to_numpy(), cells["given"].to_numpy())
        return _guessed(counted, cells, guess) if guess and self.with_unknown else counted


def _guessed(counted: Tables, cells: pd.DataFrame, guess: Guess) -> Tables:
    on = cells["on"].to_numpy()
    is_unknown = (cells["state"] == State.UNKNOWN).to_numpy()
    sizes = np.array(counted.sizes)[on]
    # Where the other side has not answered either, take each of its answers in turn.
    is_unasked = is_unknown & (cells["given"] < 0).to_numpy()
    given = np.where(is_unasked, np.where(cells["group"] % 2, sizes - 1, 0), np.asarray(counted.b))
    worst = counted.costs.argmax(axis=1)[on, given]
    truth = np.where(is_unknown & (given >= 0), worst if guess == "worst" else given, counted.a[:, 0])
    return replace(counted, a=truth[:, None].astype(np.int8), b=given.astype(np.int8))


def scales_of(study: Study, *, reviews: bool) -> Scales:
    """The scale that each dimension's answers are on: its own, or accept and reject."""
    verdicts = {name: Dimension(values=VERDICTS, safety=d.safety) for name, d in study.dimensions.items()}
    return verdicts if reviews else study.dimensions


def are_reviews(rows: pd.DataFrame) -> bool:
    """Whether these ratings are, for the most part, reviews."""
    return bool(2 * (rows["reviewed"] != "").sum() > len(rows))


def answers(rows: pd.DataFrame, *, reviews: bool) -> Array:
    """The rows' codes as verdicts or as scores; -1 for a row that is stale or has no answer."""
    usable = is_usable(rows)
    return np.where(usable, rows["verdict"] == "reject" if reviews else implied(rows), GAP)


@remembered
def group_codes(study: Study) -> Array:
    """A number for each item's group."""
    return np.asarray(pd.factorize(study.items["group"])[0])


def in_part(study: Study, part: str, *sources: str) -> Array:
    """Which items count: those of a part, or "all".

    No figure about a judge has few-shot items or its own examples, and none on the test set has what it was fitted on.
    """
    if part not in (*PARTS, "all"):
        raise SkinlabError(f'There is no part "{part}". Give dev, test or all.')
    counts = np.asarray((study.parts == part) | (part == "all"))
    for judge in set(sources).intersection(study.names("judge")):
        taught = taught_items(study, judge) if part == "test" else pd.Index(study.sources[judge].examples, dtype="str")
        counts = counts & ~study.items.index.isin(with_families(study, items_in(study, "fewshot").union(taught)))
    return counts


def located(study: Study, cells: pd.DataFrame, counts: Array | bool = True) -> pd.DataFrame:
    """Add `item`, `dimension`, `on`, `group` and `weight`. The rows where `counts` holds stand for the catalogue.

    Twins are one group, since a copy of an item is no further evidence.
    """
    item, on = np.divmod(cells["cell"].to_numpy(), len(study.dimensions))
    ids = study.items.index.take(item)
    counts = np.broadcast_to(counts, len(cells))
    weight = np.ones(len(cells))
    weight[counts] = sampling_weights(study, ids[counts])
    names = pd.Index(study.dimensions, dtype="str").take(on)
    group = families(study).to_numpy()[item]
    return cells.assign(item=ids, dimension=names, on=on, group=group, weight=weight).reset_index(drop=True)


def same_judge(study: Study, name: str) -> list[str]:
    """A source, then the other sources of the same judge, newest first. They share one permission."""
    source = study.source(name)
    twins = [other for other in reversed(study.names("judge")) if study.sources[other].identity == source.identity]
    return [name, *(other for other in twins if other != name and source.kind == "judge")]


@remembered
def paired(study: Study, source: str, part: str = "all", *, reference: str = PEOPLE, alone: bool = False) -> Pairs:
    """A source against the people's value, or against another source.

    A judge's other sources with the same fingerprint fill in the cells that this one lacks, unless it is `alone`.
    Where one side reviews and the other is a source of direct ratings, the reviews stand for their implied scores.
    """
    return paired_on(study, source, in_part(study, part, source, reference), reference=reference, alone=alone)


@remembered
def paired_where_labelled(study: Study, source: str, part: str = "all") -> Pairs:
    """A source against the people's value, without the many items of a catalogue that nobody has labelled."""
    labelled = pd.concat([stacked(study, kind)["item"] for kind in ("human", "adjudication", "anchor")])
    return paired_on(study, source, in_part(study, part, source) & among(study.items.index, labelled))


def paired_on(study: Study, source: str, counts: Array, *, reference: str = PEOPLE, alone: bool = False) -> Pairs:
    """The same, on the items where `counts` holds."""
    names = [source] if alone or reference != PEOPLE else same_judge(study, source)
    return _paired(study, names, counts, reference)


def first_answers(study: Study, judge: str, counts: Array) -> Pairs:
    """A judge against the people, by its first answer on each cell, so that nobody can pick the luckiest repeat."""
    reviews = are_reviews(study.ratings(judge))
    sources = [study.sources[name] for name in same_judge(study, judge) if are_reviews(study.ratings(name)) == reviews]
    names = [source.name for source in sorted(sources, key=lambda source: source.created)]
    return _paired(study, names, counts, PEOPLE)


def _paired(study: Study, names: list[str], counts: Array, reference: str) -> Pairs:
    """Of several sources' rows on one cell, the first that is not a failed call counts."""
    reviews = all(are_reviews(study.ratings(name)) for name in (names[0], reference) if name != PEOPLE)
    counted_cells = np.repeat(counts, len(study.dimensions))
    cells = pd.concat([_against(study, name, reference, counted_cells, reviews) for name in names], ignore_index=True)
    if len(names) > 1:
        is_lost = (cells["state"] == State.ERROR).sort_values(kind="stable")
        cells = cells.loc[is_lost.index].drop_duplicates(UNIT).sort_index()
    return assembled(study, cells, reviews=reviews)


def assembled(study: Study, cells: pd.DataFrame, *, reviews: bool) -> Pairs:
    """Pairs from rows with the columns of UNIT, both sides' codes and values, and `state`."""
    is_missing = cells["state"] == State.MISSING
    cells = cells[~is_missing | ~cells["cell"].isin(cells["cell"][~is_missing])]
    cells = located(study, cells, (cells["truth"] >= 0).to_numpy())
    upheld = np.where((cells["given"] == ACCEPT) | (not reviews), cells["given_value"], GAP)
    is_costly = costly_pairs(study)[cells["on"], cells["truth_value"], upheld]
    is_costly &= (upheld >= 0) & (cells["truth_value"] >= 0) & (cells["state"] == State.COMPARED)
    rule = {} if reviews else dict(study.settings.pass_rule)
    return Pairs(cells.assign(costly=is_costly), scales_of(study, reviews=reviews), reviews, rule)


def unanswered(cells: Array, state: State) -> pd.DataFrame:
    """Rows for `assembled`, for cells on which the other side has no row."""
    gaps = dict.fromkeys(["reviewed_code", "truth", "given", "truth_value", "given_value"], GAP)
    return pd.DataFrame({"cell": cells}).assign(**gaps, seen="", state=state.value)


def _against(study: Study, name: str, reference: str, counts: Array, reviews: bool) -> pd.DataFrame:
    run = study.sources[name].run
    rows = study.ratings(name)[_ANSWER]
    rows = _comparable(rows[(rows["cell"] >= 0) & counts[rows["cell"]]], reviews)
    if reference == PEOPLE:
        truth, value, is_voted = _peoples(study, run, rows, reviews)
        ever_rated = stacked(study, "human")["cell"]
        # Anchors alone do not oblige a judge to answer: they may lie outside the sample.
        expected = np.flatnonzero(answer_key(study, run).value >= 0)
        expected = expected[np.isin(expected, standing(study, "human", run)["cell"])]
    else:
        other = _comparable(study.ratings(reference)[_ANSWER], reviews)
        ever_rated = other["cell"]
        other = other[~other["stale"]]
        at = positions(rows, other)
        truth = np.append(answers(other, reviews=reviews), [GAP])[at]
        value = np.append(answers(other, reviews=False), [GAP])[at]
        is_voted = at >= 0
        expected = other["cell"].to_numpy()[answers(other, reviews=reviews) >= 0]
    is_stale = rows["stale"].to_numpy()
    was_rated = rows["cell"].isin(ever_rated).to_numpy()
    states = {
        State.STALE: is_stale | ((rows["status"] == "ok") & (truth < 0) & ~is_voted & was_rated),
        State.ABSTAIN: rows["status"] == "abstain",
        State.UNCUT: rows["status"] == "uncut",
        State.ERROR: rows["status"] != "ok",
        State.COMPARED: truth >= 0,
        State.OPEN: is_voted,
    }
    cells = rows[UNIT].assign(
        truth=np.where(is_stale, GAP, truth),
        given=answers(rows, reviews=reviews),
        truth_value=np.where(is_stale, GAP, value),
        given_value=answers(rows, reviews=False),
        state=first_that_holds(states, State.UNRATED),
    )
    if states[State.UNCUT].any():
        cells["raw"] = pd.to_numeric(rows["raw"], errors="coerce")
    absent = np.unique(expected[counts[expected] & ~np.isin(expected, rows["cell"])])
    return pd.concat([cells, unanswered(absent, State.MISSING)], ignore_index=True)


def _comparable(rows: pd.DataFrame, reviews: bool) -> pd.DataFrame:
    """The rows as reviews, or as scores with one row a cell."""
    if reviews or not (rows["reviewed"] != "").any():
        return rows[(rows["reviewed"] != "") == reviews]
    scores = rows.assign(code=implied(rows), verdict="", reviewed_code=GAP)
    return scores.sort_values("stale", ascending=False, kind="stable").drop_duplicates("cell", keep="last")


def positions(rows: pd.DataFrame, other: pd.DataFrame, on: Sequence[str] = tuple(UNIT)) -> Array:
    """For each row, the position of the last row of `other` about the same thing; -1 where there is none."""
    found = other[list(on)].assign(at=np.arange(len(other))).drop_duplicates(list(on), keep="last")
    return np.asarray(rows[list(on)].merge(found, how="left", on=list(on))["at"].fillna(-1), dtype=int)


def _peoples(study: Study, run: str, rows: pd.DataFrame, reviews: bool) -> tuple[Array, Array, Array]:
    """For each row: the people's answer, the score it implies, and whether anyone voted on this very question."""
    key = answer_key(study, run)
    cell = rows["cell"].to_numpy()
    asked = (rows["reviewed_code"] if reviews else rows["code"]).to_numpy()
    state = np.where(asked >= 0, key.state[cell, asked], 0)
    value = np.where(state == GOOD, asked, key.value[cell])
    if not reviews:
        return value, value, key.basis[cell] > 0
    # A verdict is compared with verdicts on the same score, never with a correction of some other score.
    votes = standing(study, "human", run)
    votes = votes.assign(lead=np.where(votes["verdict"] == "accept", 1, -1)).groupby(UNIT, as_index=False)["lead"].sum()
    at = positions(rows, votes)
    is_direct = key.basis[cell] > BASES.index(Basis.REVIEWS)
    lead = np.where(is_direct, state, np.append(votes["lead"].to_numpy(), [0])[at])
    verdict = np.select([lead > 0, lead < 0], [ACCEPT, REJECT], GAP)
    return verdict, np.where(lead > 0, asked, value), is_direct | (at >= 0)


def implied_scores(study: Study, pairs: Pairs) -> Pairs:
    """Reviews as the scores that they imply: the accepted value, or the correction."""
    cells = pairs.compared
    return Pairs(cells.assign(truth=cells["truth_value"], given=cells["given_value"]), study.dimensions, False)


def pass_rule(study: Study, pairs: Pairs) -> Pairs:
    """Direct ratings as each item's result under the study's pass rule."""
    return as_results(replace(pairs, rule=study.settings.pass_rule))


def as_results(pairs: Pairs) -> Pairs:
    """Direct ratings as each item's result under their own rule."""
    cells = pairs.cells
    which, _ = pd.factorize(cells["item"] + cells["seen"])
    sides = {}
    for side in ("truth", "given"):
        codes = np.full((which.max(initial=-1) + 1, len(pairs.scales)), GAP)
        codes[which, cells["on"]] = cells[side]
        result = under_rule(pairs.rule, pairs.scales, codes)
        sides[side] = np.where(result == UNDECIDED, GAP, result == FAILS)
    is_unknown = (cells["state"] == State.UNKNOWN) & cells["dimension"].isin(list(pairs.rule))
    items = cells.assign(unknown=is_unknown).groupby(which)
    results = items.agg({"item": "first", "group": "first", "weight": "first", "costly": "any", "unknown": "any"})
    states = {
        State.UNKNOWN: results.pop("unknown") & (sides["truth"] < 0),
        State.UNRATED: sides["truth"] < 0,
        State.ERROR: sides["given"] < 0,
    }
    return Pairs(
        results.assign(**sides, on=0, dimension=PASS, state=first_that_holds(states, State.COMPARED)),
        {PASS: Dimension(values=("pass", "fail"))},
        has_bad_class=True,
        with_unknown=pairs.with_unknown and as_results(replace(pairs.with_unknown, rule=pairs.rule)),
    )


def confusion(pairs: Pairs) -> pd.DataFrame:
    """How often each pair of answers occurs: dimension, truth, given, count.

    A pair that never occurs has a 0. On a scale of more than 12 values it is left out, unless both sides are the same.
    """
    size = max(len(scale.values) for scale in pairs.scales.values())
    counts = np.zeros((len(pairs.scales), size, size), dtype=int)
    cells = pairs.compared
    np.add.at(counts, (cells["on"].to_numpy(), cells["truth"].to_numpy(), cells["given"].to_numpy()), 1)
    rows = []
    for table, (name, scale) in zip(counts, pairs.scales.items(), strict=True):
        values = scale.values
        table = table[: len(values), : len(values)]
        is_listed = (table > 0) | np.eye(len(values), dtype=bool) | (len(values) <= MOST_VALUES_IN_FULL)
        rows += [(name, values[row], values[column], table[row, column]) for row, column in np.argwhere(is_listed)]
    return pd.DataFrame(rows, columns=["dimension", "truth", "given", "count"])
