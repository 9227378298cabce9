"""The tests of whether a judge leans, each on its errors and before any correction for their number."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np
import pandas as pd

from skinlab.analysis.disagreements import rated_texts
from skinlab.analysis.judge_errors import Errors, LikeDimensions, Measure
from skinlab.analysis.pairing import group_codes
from skinlab.stats import share
from skinlab.stats.leans import Lean, mean_lean, slope
from skinlab.study.answer_key import Array
from skinlab.study.folder import Study
from skinlab.study.spelling import name_key

MOST_SLICES = 30
FEWEST_GROUPS = 10  # on each side of a comparison
_LENGTH_HEADINGS = ("length", "words", "word_count", "characters", "tokens")


class Kind(StrEnum):
    """What a judge may lean with."""

    LEVEL = "level"
    LENGTH = "length"
    POSITION = "position"
    SLICE = "slice"
    OWN_MODEL = "own_model"


@dataclass(frozen=True)
class Trial:
    """One test. `held_fixed` is the same lean among cells on which the people gave one value."""

    kind: Kind
    lean: Lean
    errors: Errors
    shows: Array  # which cells err in the lean's direction
    n: int
    slice: str = ""
    held_fixed: Lean | None = None
    column: str = ""
    inside: Array | None = None
    counts: dict[str, int] = field(default_factory=dict)

    @property
    def chance(self) -> float:
        """A lean must show with and without the people's value held fixed, and in one direction.

        A judge that only regresses to the middle fails the second test; one beside noisy people, the first.
        """
        if self.held_fixed is None:
            return self.lean.p
        if not self.lean.value * self.held_fixed.value > 0:
            return 1.0
        # The first test gives the direction, so the second is one-sided.
        return max(self.lean.p, self.held_fixed.p / 2)


def label_trials(study: Study, alike: LikeDimensions, families: Mapping[str, pd.Series]) -> Iterator[Trial]:
    """Every test that needs the people's labels. `families` marks the items of the judge's own model."""
    signed = alike.signed()
    if signed is not None and signed.cells.empty:
        return
    # Which of two answers is called "a" is arbitrary, so a slice of pairs is known by its mistakes.
    has_direction = signed is not None and not alike.is_preference
    errors = signed if signed is not None and has_direction else alike.mistakes()
    if has_direction:
        yield from _level_trials(errors)
    elif len(alike.scale.values) <= MOST_SLICES:
        labels = alike.scale.values[:1] if len(alike.scale.values) == 2 else alike.scale.values
        yield from (_level_trial(alike.of_label(label), f"value={label}") for label in labels)

    if alike.is_preference and signed is not None:
        yield from _longer_answer_trials(study, alike, signed)
    else:
        yield from _length_trials(study, errors)

    yield from _slice_trials(study, errors)
    for name, is_own in families.items():
        about = signed or errors
        if trial := slice_trial(about, is_own.reindex(about.cells["item"]).to_numpy()):
            yield replace(trial, kind=Kind.OWN_MODEL, slice=name)


def _level_trials(errors: Errors) -> Iterator[Trial]:
    yield _level_trial(errors, "")
    dimensions = errors.cells["dimension"]
    if 1 < dimensions.nunique() <= MOST_SLICES:
        for name in dimensions.unique():
            yield _level_trial(errors.take((dimensions == name).to_numpy()), f"dimension={name}")


def _level_trial(errors: Errors, name: str) -> Trial:
    lean = mean_lean(errors.values, errors.cells["group"].to_numpy(), errors.cells["weight"].to_numpy())
    return Trial(Kind.LEVEL, lean, errors, errors.values * lean.value > 0, len(errors.values), name)


def _slope_trial(kind: Kind, errors: Errors, cause: Array) -> Trial:
    cells = errors.cells
    dimension = cells["on"].to_numpy()
    truth = cells["truth"].to_numpy().astype(int)
    groups, weights = cells["group"].to_numpy(), cells["weight"].to_numpy()
    lean = slope(errors.values, cause, dimension, groups, weights)
    held_fixed = slope(errors.values, cause, dimension * (truth.max() + 1) + truth, groups, weights)
    shows = errors.values * (cause - cause.mean()) * lean.value > 0
    return Trial(kind, lean, errors, shows, len(cause), held_fixed=held_fixed)


def _length_trials(study: Study, errors: Errors) -> Iterator[Trial]:
    """The slope is from the shortest text to the longest."""
    lengths = _lengths(study, errors.cells)
    known = lengths.notna().to_numpy()
    errors = errors.take(known)
    if errors.cells["group"].nunique() >= 2 * FEWEST_GROUPS and lengths.nunique() > 1:
        yield _slope_trial(Kind.LENGTH, errors, lengths[known].rank(pct=True).to_numpy())


def _lengths(study: Study, cells: pd.DataFrame) -> pd.Series:
    """Of the run's text; or else as an item column gives it; or else of the longest column that raters see."""
    texts = rated_texts(study, cells)
    if (texts != "").any():
        return texts.str.len().where(texts != "")
    items = study.items
    if stated := [column for column in items if name_key(column) in _LENGTH_HEADINGS]:
        return cells["item"].map(pd.to_numeric(items[stated[0]], errors="coerce"))
    shown = [items[column].str.len() for column in study.settings.shown]
    longest = max(shown, key=lambda lengths: lengths.mean(), default=pd.Series(dtype=float))
    return cells["item"].map(longest).astype(float)


def _longer_answer_trials(study: Study, alike: LikeDimensions, errors: Errors) -> Iterator[Trial]:
    """How much more often than the people the judge prefers the longer answer."""
    items = study.items
    headings = {name_key(column): column for column in items}
    if alike.scale.pair:
        first, second = (items[column].str.len() for column in alike.scale.pair)
    elif "length_a" in headings and "length_b" in headings:
        first, second = (pd.to_numeric(items[headings[key]], errors="coerce") for key in ("length_a", "length_b"))
    else:
        return
    a_is_longer = errors.cells["item"].map(np.sign(first - second)).fillna(0).to_numpy()
    errors = replace(errors, measure=Measure.LONGER, toward="").take(a_is_longer != 0)
    if errors.cells["group"].nunique() >= 2 * FEWEST_GROUPS:
        yield _slope_trial(Kind.LENGTH, errors, a_is_longer[a_is_longer != 0])


def _slice_trials(study: Study, errors: Errors) -> Iterator[Trial]:
    rows = study.items.index.get_indexer(errors.cells["item"])
    for column, cells in study.items.items():
        codes, values = pd.factorize(cells.take(rows), sort=True)
        if column == "group" or not 1 < len(values) <= MOST_SLICES:
            continue
        for code, value in enumerate(values):
            if trial := slice_trial(errors, codes == code):
                yield replace(trial, slice=f"{column}={value}", column=str(column))


def slice_trial(errors: Errors, inside: Array) -> Trial | None:
    """A slice against the rest; None where either has too few independent items."""
    groups = errors.cells["group"].to_numpy()
    if min(len(np.unique(groups[side])) for side in (inside, ~inside)) < FEWEST_GROUPS:
        return None
    trial = _slope_trial(Kind.SLICE, errors, inside.astype(float))
    return replace(trial, n=int(inside.sum()), inside=inside, shows=trial.shows & inside)


def position_trials(study: Study, judge: str) -> Iterator[Trial]:
    """It needs no label and names no verdict, so the test set counts too."""
    rows = study.ratings(judge)
    rows = rows[~rows["stale"] & (rows["ab"] != "") & (rows["ba"] != "")]
    if rows.empty:
        return
    first_wins = (rows["ab"] == "a").to_numpy(int) + (rows["ba"] == "b").to_numpy(int)
    second_wins = (rows["ab"] == "b").to_numpy(int) + (rows["ba"] == "a").to_numpy(int)
    to_first = np.sign(first_wins - second_wins)
    flipped = (rows["ab"] != rows["ba"]).to_numpy()
    groups = group_codes(study)[rows["cell"].to_numpy() // len(study.dimensions)]
    flips = share(flipped, groups=groups).estimate()
    # Noise flips pairs too, but both ways. A taste for one place is found by their direction.
    direction = mean_lean(to_first.astype(float), groups, np.ones(len(rows)))
    yield Trial(
        Kind.POSITION,
        Lean(flips.value, flips.low, flips.high, direction.p),
        Errors(rows, to_first, Measure.FLIPS),
        flipped,
        len(rows),
        counts={
            "flipped": int(flipped.sum()),
            "to_first": int((to_first > 0).sum()),
            "to_second": int((to_first < 0).sum()),
        },
    )
