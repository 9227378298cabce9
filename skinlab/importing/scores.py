"""A judge that scores on a scale of its own, the cut that turns its scores into labels, and its confidence."""

from collections.abc import Mapping
from enum import Enum, auto

import numpy as np
import pandas as pd

from skinlab.errors import SkinlabError
from skinlab.importing import headings
from skinlab.importing.choices import Choice, Unclear
from skinlab.importing.columns import NO, YES
from skinlab.importing.layout import Layout
from skinlab.importing.long import Long
from skinlab.importing.scales import strays
from skinlab.study.answer_key import Array
from skinlab.study.settings import MOST_VALUES, Dimension
from skinlab.study.spelling import label_key, number, respell
from skinlab.text import joined, listed

_NOTABLE = 0.1  # of a rater's numbers
_FEWEST_OFF_SCALE = 3
_ENOUGH_TO_KNOW_A_SCALE = 20
_LONGEST_OFFERED = 12  # steps of a scale
_MOST_OF_A_SCALE = 0.75
_MOST_COMPARED = 12  # people
_HIGH = YES | {*"good ok okay acceptable positive relevant safe right supported faithful helpful valid".split()}
_LOW = NO | {*"bad unacceptable negative irrelevant unsafe wrong unsupported unfaithful unhelpful invalid".split()}


class Fit(Enum):
    """How one rater's numbers sit on the scale of the others."""

    SAME = auto()
    OWN = auto()
    UNCLEAR = auto()


def _fit(theirs: pd.DataFrame, steps: Array, *, is_declared: bool, is_known: bool) -> Fit:
    """`theirs` has each number with its `size`. `steps` are the others' numbers, and empty if they use words."""
    numbers, sizes = theirs["number"].to_numpy(), theirs["size"].to_numpy()
    if not len(steps):
        return Fit.OWN if sizes.sum() >= _FEWEST_OFF_SCALE else Fit.SAME
    low, high = steps.min(), steps.max()

    def are_many(which: Array) -> bool:
        return bool(sizes[which].sum() >= max(_FEWEST_OFF_SCALE, _NOTABLE * sizes.sum()) and which.sum() > 1)

    off = ~np.isin(numbers, steps)
    is_narrow = len(numbers) > 1 and sizes.sum() >= _ENOUGH_TO_KNOW_A_SCALE and high > 1 and numbers.min() >= 0
    if (is_declared or (low, high, len(steps)) == (0, 1, 2)) and are_many(off):
        return Fit.OWN
    if is_narrow and numbers.max() <= high / 4 and not is_declared:
        return Fit.OWN
    if (steps * 2 % 1 == 0).all():
        between = numbers * 2 % 1 != 0
    else:
        between = (numbers < low / 2) | (np.round(numbers, 1) != numbers) & off & (np.round(steps, 1) == steps).all()
    if are_many(between) or (are_many(numbers > high) and numbers.max() >= 2 * high and is_known):
        return Fit.OWN
    is_half = is_narrow and numbers.max() == high / 2 and high >= 10
    is_past_yes = (low, high) == (0, 1) and off.any() and len(steps) == 2
    if not is_declared and is_known and (are_many(numbers > high) or is_half or is_past_yes):
        return Fit.UNCLEAR
    return Fit.SAME


def _numbers_of(labels: pd.DataFrame) -> pd.DataFrame:
    """A rater's numbers with their counts; nothing if most of the labels are words."""
    numbers = labels.dropna(subset="number")
    if 2 * numbers["size"].sum() <= labels["size"].sum():
        numbers = numbers[:0]
    return numbers.groupby("number", as_index=False)["size"].sum()


def _one_scale(layout: Layout, steps: pd.DataFrame, theirs: pd.DataFrame) -> list[Choice]:
    """The choice that one rater's numbers are on the others' scale, if it would be short or the others span it."""
    numbers = np.unique(np.concatenate([steps["number"], theirs["number"]]))
    is_spanned = np.ptp(steps["number"]) >= _MOST_OF_A_SCALE * np.ptp(numbers)
    if not (numbers % 1).any() and _LONGEST_OFFERED < np.ptp(numbers) < MOST_VALUES and is_spanned:
        low, high = int(numbers[0]), int(numbers[-1])
        return [Choice(f"all share one scale, {low} to {high}", layout.but(scale=[f"{low}..{high}"]))]
    if not (numbers % 1).any() and np.ptp(numbers) <= _LONGEST_OFFERED:
        numbers = np.arange(numbers[0], numbers[-1] + 1)
    elif len(numbers) > _LONGEST_OFFERED or not (numbers % 1).any():
        return []
    return [Choice("all share one scale", layout.but(scale=[label_key(str(value)) for value in numbers]))]


def ask_about_people(long: Long, layout: Layout) -> None:
    """A "person" whose numbers are on another scale than everyone else's is more likely a judge, or no rater."""
    people = long.used[long.used["answer"] & ~long.used["judge"]]
    if not 1 < people["rater"].nunique() <= _MOST_COMPARED or long.unnamed:
        return
    for _, labels in people.groupby("dimension", sort=False):
        if labels["key"].value_counts().min() >= labels["rater"].nunique():
            continue  # everyone uses every label
        by_rater = {str(rater): _numbers_of(theirs) for rater, theirs in labels.groupby("rater", sort=False)}
        for rater in sorted(by_rater, key=lambda name: (not headings.may_be_judge(name), -len(by_rater[name]))):
            others = labels[labels["rater"] != rater]
            is_known = others["size"].sum() >= _ENOUGH_TO_KNOW_A_SCALE
            if by_rater[rater].empty or others.empty or not is_known:
                continue
            steps = _numbers_of(others)
            if len(steps):
                steps = steps.drop(strays(steps).index)
            if _fit(by_rater[rater], steps["number"].to_numpy(), is_declared=False, is_known=True) is not Fit.OWN:
                continue
            choices = [Choice(f"{rater} is a judge that scores on a scale of its own", layout.adding(judges=[rater]))]
            if long.roles.get(rater) == "raters" and not layout.raters:
                choices.append(Choice(f'"{rater}" is no rater', layout.adding(fields=[rater])))
            if len(steps):
                choices += _one_scale(layout, steps, by_rater[rater])
            raise Unclear(
                f"{long.file}: {_range(rater, by_rater[rater])}, but the others {listed(others['label'].unique(), 6)}.",
                choices,
            )


def _range(rater: str, numbers: pd.DataFrame) -> str:
    return f"{rater} gives {numbers['number'].min():g} to {numbers['number'].max():g}"


def with_raw_scores(long: Long, layout: Layout, declared: Mapping[str, Dimension]) -> Long:
    """Move the numbers of each judge that has a scale of its own from `value` to `raw`."""
    if not long.judges:
        return long
    used = long.used[long.used["answer"]]
    fits = {}
    for (dimension, judge), labels in used[used["judge"]].groupby(["dimension", "rater"], sort=False):
        theirs = _numbers_of(labels)
        people = used[~used["judge"] & (used["dimension"] == dimension)]
        if theirs.empty or (people.empty and dimension not in declared):
            continue
        steps = _numbers_of(people)
        if dimension in declared:
            values = [number(value) for value in declared[str(dimension)].values]
            steps = pd.DataFrame({"number": [float(value) for value in values if value is not None]}, dtype=float)
        is_known = people["size"].sum() >= _ENOUGH_TO_KNOW_A_SCALE
        fit = _fit(theirs, steps["number"].to_numpy(), is_declared=dimension in declared, is_known=is_known)
        if not layout.cut and layout.labels != "scores" and dimension not in declared and fit is not Fit.OWN:
            _ask_about_judge(long, layout, str(judge), theirs, steps, fit, is_known)
        fits[dimension, judge] = fit
    scoring = [cell for cell, fit in fits.items() if fit is Fit.OWN]
    if layout.labels == "scores" or (layout.cut and not scoring):
        scoring = list(fits)
    if not scoring:
        return long
    rows = long.rows
    raw = respell(rows["value"], lambda cell: "" if number(cell) is None else label_key(cell))
    is_score = pd.MultiIndex.from_frame(rows[["dimension", "rater"]]).isin(scoring) & (raw != "")
    is_score &= ~rows["status"].isin(["error", "abstain"])
    return long.with_rows(
        rows.assign(
            raw=raw.where(is_score, ""),
            value=rows["value"].mask(is_score, ""),
            status=rows["status"].mask(is_score, "uncut"),
        )
    )


def _ask_about_judge(
    long: Long, layout: Layout, judge: str, theirs: pd.DataFrame, steps: pd.DataFrame, fit: Fit, is_known: bool
) -> None:
    if steps.empty:
        return
    lowest, numbers = steps["number"].min(), theirs["number"]
    below = numbers[(numbers < lowest) & (numbers <= 0)]
    is_marker = len(below) == 1 and (below.iloc[0] < 0 <= lowest or (lowest == 1 and is_known))
    if not is_marker and fit is Fit.SAME:
        return
    one_scale = _one_scale(layout, steps, theirs)
    its_own = Choice(f"{judge} scores on a scale of its own", layout.but(labels="scores"))
    question = f"{long.file}: {_range(judge, theirs)}, and the people {lowest:g} to {steps['number'].max():g}."
    if not is_marker:
        is_fraction = (numbers % 1).any() or len(steps) == 2
        raise Unclear(question, [its_own, *one_scale] if is_fraction else [*one_scale, its_own])
    marker = label_key(str(below.iloc[0]))
    failed = Choice(f"{marker} marks a failed call", layout.adding(failed=[marker]))
    if np.ptp(steps["number"]) > _LONGEST_OFFERED and _is_a_tail(theirs):
        raise Unclear(question, [*one_scale, failed, its_own])
    raise Unclear(question, [failed, *one_scale, its_own])


def _is_a_tail(theirs: pd.DataFrame) -> bool:
    """Whether a judge's lowest number is 0, and about as rare as those just above it. Failed calls would pile up."""
    lowest = theirs.iloc[0]
    near = theirs["size"][theirs["number"].between(1, _LONGEST_OFFERED)]
    return bool(lowest["number"] == 0 and len(near) and lowest["size"] <= 2 * near.max())


def ordered_for_scores(long: Long, layout: Layout, scales: dict[str, Dimension]) -> dict[str, Dimension]:
    """A score can be set against words only once it is known which is the higher."""
    ordered = dict(scales)
    for name in long.rows["dimension"][long.rows["raw"] != ""].unique():
        scale = scales[name]
        if scale.ordered or len(scale.values) < 2:
            continue
        values = sorted(scale.values, key=_height)
        if len(values) > 2 or _height(values[0]) == _height(values[1]):
            choices = [
                Choice(f"a high score means {order[-1]}", layout.but(scale=order))
                for order in ([values, values[::-1]] if len(values) == 2 else [])
            ]
            advice = "" if choices else " List them from the lowest, with --scale."
            raise Unclear(f"{long.file}: a judge gives scores, but {joined(values)} have no order.{advice}", choices)
        ordered[name] = Dimension(values=tuple(values), ordered=True)
    return ordered


def _height(label: str) -> int:
    key = label_key(label)
    return (key in _HIGH) - (key in _LOW or key.startswith("not "))


def cut(long: Long, layout: Layout, scales: Mapping[str, Dimension]) -> Long:
    """Give each raw score its value: a score at a cut, or above it, takes the higher."""
    rows, cuts = long.rows, layout.cuts
    if not cuts:
        return long
    is_uncut = (rows["status"] == "uncut").to_numpy()
    if not is_uncut.any():
        raise SkinlabError(f"{long.file}: --cut needs a judge that gives numbers. Name one with --judge.")
    scores = pd.to_numeric(rows["raw"].mask(~is_uncut)).to_numpy(dtype=float, na_value=np.nan)
    by_judge = pd.Series(scores).groupby(rows["rater"].to_numpy())
    # A cut meant for scores from 0 to 1 says nothing of another judge's 0 to 100.
    spans = ((by_judge.transform("min") <= cuts[-1]) & (by_judge.transform("max") >= cuts[0])).to_numpy()
    if not (is_cut := is_uncut & spans).any():
        raise SkinlabError(
            f"{long.file}: the scores run from {np.nanmin(scores):g} to {np.nanmax(scores):g}. Give a --cut in that "
            "range."
        )
    values = rows["value"].to_numpy(dtype=object, copy=True)
    for name in rows["dimension"][is_cut].unique():
        scale = [value for value in scales[name].values if value != scales[name].not_applicable]
        if len(scale) != len(cuts) + 1:
            raise SkinlabError(
                f"The scale {listed(scale)} needs a cut between each value and the next. Give --cut {len(scale) - 1} "
                "in all, with commas between them."
            )
        if len(scale) == 2 and not scales[name].ordered:
            scale.sort(key=_height)
        here = is_cut & (rows["dimension"] == name).to_numpy()
        values[here] = np.array(scale, dtype=object)[np.searchsorted(cuts, scores[here], side="right")]
    rows = rows.assign(value=pd.array(values, dtype="str"), status=rows["status"].mask(is_cut, "ok"))
    judges = joined(rows["rater"][is_cut].unique())
    return long.with_rows(rows, f"The scores of {judges} are cut at {joined(f'{at:g}' for at in cuts)}.")


def with_confidence(long: Long) -> Long:
    """A judge's confidence, from 0 to 1. A person's, or one on any other scale, is left out."""
    rows = long.rows
    if (rows["confidence"] == "").all():
        return long

    def chance(cell: str) -> str:
        value = number(cell.removesuffix("%"))
        if value is None:
            return ""
        return label_key(str(value / 100 if cell.endswith("%") else value))

    confidence = respell(rows["confidence"], chance).where(rows["rater"].isin(long.judges), "")
    chances = pd.to_numeric(confidence.mask(confidence == ""))
    off_scale = rows["rater"][(chances < 0) | (chances > 1)].unique()
    note = f"The confidence of {joined(off_scale)} is not from 0 to 1, and is left out." if len(off_scale) else ""
    return long.with_rows(rows.assign(confidence=confidence.mask(rows["rater"].isin(off_scale), "")), note)
