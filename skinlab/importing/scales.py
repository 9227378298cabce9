"""The scales that a table's labels imply, when nobody has declared any."""

import math
import re
from collections.abc import Collection, Sequence
from decimal import Decimal

import numpy as np
import pandas as pd

from skinlab.errors import SkinlabError, TableError
from skinlab.importing.choices import Choice, Unclear
from skinlab.importing.layout import Layout
from skinlab.importing.long import ABSTAINS, Long
from skinlab.study.settings import MOST_VALUES, Dimension
from skinlab.study.spelling import GAPS, label_key, number, unify
from skinlab.text import joined, listed, shortened

_NA = {"na", "n/a"}
_RANGE = re.compile(r"(-?\d{1,9})\.\.(-?\d{1,9})")
_LONGEST_LABEL = 200
_MOST_STRAYS = 6  # different ones, for which a choice is offered


def declared(scale: Sequence[object]) -> Dimension:
    """A scale as the user gave it, lowest first. "0..100" stands for the whole numbers from one to the other."""
    texts = [str(value).strip() for value in scale]
    if len(texts) == 1 and (ends := _RANGE.fullmatch(texts[0])):
        texts = [str(step) for step in range(int(ends[1]), int(ends[2]) + 1)[: MOST_VALUES + 1]]
    values = tuple(text if number(text) is None else label_key(text) for text in texts)
    if not 2 <= len(values) <= MOST_VALUES or len(set(values) - {""}) < len(values):
        raise SkinlabError(f"A scale lists 2 to {MOST_VALUES} different values, lowest first, as in 1,2,3 or 0..100.")
    return Dimension(values=values, ordered=True)


def dimension_names(long: Long) -> list[str]:
    """The table's dimensions in order; "" only if it has no other."""
    names = long.rows["dimension"].unique().tolist()
    return sorted(
        [name for name in names if name or len(names) == 1],
        key=lambda name: (number(name) is None, number(name) or 0, name.casefold()),
    )


def inferred_scales(long: Long, layout: Layout) -> dict[str, Dimension]:
    """Each dimension's scale: numbers in order with no gaps, or words in no order."""
    used, names = long.used, dimension_names(long)
    lengths = used["label"].str.len().where(used["answer"], 0)
    if lengths.max() > _LONGEST_LABEL:
        raise SkinlabError(
            f"{long.file}, row {used['row'][lengths.idxmax()]}: a label is over {_LONGEST_LABEL} characters. "
            "Is --value the right column?"
        )
    words = used["label"][used["number"].isna() & used["answer"]].unique()
    if len(words) > 20 * MOST_VALUES * len(names):
        raise _too_many(long.file, words)
    used = used.assign(label=unify(used["label"], label_key))
    _check_spelt_alike(long.file, used[used["answer"]], layout)
    return {name: _inferred(long.file, name, used[used["dimension"] == name], layout) for name in names}


def in_given_order(scales: dict[str, Dimension], orders: Sequence[Sequence[object]]) -> dict[str, Dimension]:
    """An inferred scale gives way to a declared order that has all its values."""
    ordered = dict(scales)
    for order in (declared(order) for order in orders if 1 < len(order) <= MOST_VALUES):
        keys = set(map(label_key, order.values))
        ordered |= {name: order for name, scale in scales.items() if keys.issuperset(map(label_key, scale.values))}
    return ordered


def _check_spelt_alike(file: str, used: pd.DataFrame, layout: Layout) -> None:
    """One rater's good and bad beside another's 1 and 0 would read as total disagreement."""
    if used["rater"].nunique() < 2:
        return
    is_shared = (used.groupby("key")["rater"].transform("nunique") > 1) | used["number"].notna()
    alone = used[~is_shared.groupby(used["rater"]).transform("any")]
    for rater, theirs in reversed(list(alone.groupby("rater", sort=False))):
        labels = theirs.sort_values("size", ascending=False)["label"].unique().tolist()
        if not 1 < len(labels) < theirs["size"].sum() / 2:
            continue
        others = used[used["rater"] != rater].sort_values("size", ascending=False)["label"].unique().tolist()
        choices = []
        if len(labels) == len(others) == 2:
            for meant in (others, others[::-1]):
                pairs = list(zip(labels, meant, strict=True))
                choices.append(Choice(joined(f"{old} means {new}" for old, new in pairs), layout.adding(map=pairs)))
        choices.append(Choice(f'"{rater}" is no rater', layout.adding(fields=[rater])))
        raise Unclear(
            f"{file}: only {rater} uses {listed(labels)}; the others use {listed(others)}. Spell the labels alike.",
            choices,
        )


def _inferred(file: str, name: str, used: pd.DataFrame, layout: Layout) -> Dimension:
    where = f'{file}, dimension "{name}"' if name else file
    key, numeric = used["key"], used["number"].notna()
    words = used[~numeric & used["answer"]]
    if used["size"][numeric].sum() > words["size"].sum():
        _ask_about(file, words, "is not a number, as most labels are", used, layout)
        _ask_about(file, strays(used[numeric]), "lies far from the other labels", used, layout)
        steps = _steps(where, {Decimal(key) for key in key[numeric]}, layout)
        return Dimension(values=steps, ordered=True, order_inferred=True)

    # "None" or "error" is an answer if a person gave it, and a failed call if only a judge did.
    by_people = key.isin(key[~used["judge"]])
    if words["key"].nunique() > 1 and used["rater"][~used["judge"]].nunique() > 1:
        # One rater's "error" beside a full scale is a failed call too, though nobody said that they are a judge.
        by_people &= ~used["failure"] | (used.groupby("key")["rater"].transform("nunique") > 1)
    answers = {"none"}
    if (key == "+").any():
        answers.add("-")
    if layout.na == "label":
        answers |= _NA
    if layout.na is None and len(unclear := used[key.isin(_NA) & by_people]):
        label = unclear["label"].iloc[0]
        raise Unclear(
            f'{file}, row {unclear["row"].iloc[0]}: "{label}" may be a label, or may stand for no rating.',
            [
                Choice(f"{label} is no rating", layout.but(na="gap")),
                Choice(f"{label} is a label", layout.but(na="label")),
            ],
        )
    kept = np.where(key.isin(answers) | used["failure"], by_people, ~key.isin(GAPS | ABSTAINS))
    used = used[kept].drop_duplicates("key").sort_values("key")
    if used.empty:
        raise SkinlabError(f"{where} has no labels.")
    if len(used) > MOST_VALUES:
        raise _too_many(where, used["label"])
    return Dimension(values=tuple(used["label"].mask(used["number"].notna(), used["key"])))


def strays(used: pd.DataFrame) -> pd.DataFrame:
    """A rare 40 on a scale to 4, or -1 for "no answer", would stretch the scale and ruin a weighted kappa."""
    value = used["number"]
    usual = np.quantile(value.abs(), 0.9, weights=used["size"], method="inverted_cdf")
    is_marker = (value < 0) & (value[value < 0].nunique() == 1) & (value.max() > 1) & ~(value == 0).any()
    nines = value.isin([99, 999, -99, -999]) & (value[value.abs() < 99].abs().max() <= 10)
    return used[(value.abs() > max(10, 4 * usual)) | is_marker | nines]


def _ask_about(file: str, odd: pd.DataFrame, fault: str, used: pd.DataFrame, layout: Layout) -> None:
    """A few odd labels among numbers may be gaps, failed calls or steps of the scale. Many are mistakes."""
    if odd.empty:
        return
    labels = odd["label"].unique().tolist()
    faults = [f'{file}, row {label.row}: "{shortened(label.label)}" {fault}.' for label in odd.itertuples()]
    if len(labels) > _MOST_STRAYS:
        raise TableError(f"{fault} Correct it, or declare the values with --scale." for fault in faults)
    if odd["judge"].all():
        choices = [Choice(f"{joined(labels)} marks a failed call", layout.adding(failed=labels))]
    else:
        choices = [Choice(f"{joined(labels)} is no rating", layout.adding(gaps=labels))]
    # A word from a rater who never gives one of the others' numbers may be that number, as Tie may be 0.
    word = odd.loc[odd["size"].idxmax()]
    numbers = used[used["number"].notna()]
    unused = set(numbers["key"]) - set(numbers["key"][numbers["rater"] == word["rater"]])
    if len(unused) == 1 and pd.isna(word["number"]) and word["size"] > 1:
        meant = unused.pop()
        choices.insert(0, Choice(f"{word['label']} means {meant}", layout.adding(map=[(word["label"], meant)])))
    steps = used[used["answer"]].sort_values("number")["label"].unique().tolist()
    if len(steps) <= 2 * _MOST_STRAYS:
        choices.append(Choice(f"the scale is {listed(steps)}", layout.but(scale=steps)))
    raise Unclear(f"{faults[0]} Correct it if it is a slip.", choices)


def _steps(where: str, numbers: set[Decimal], layout: Layout) -> tuple[str, ...]:
    """From the lowest to the highest, in steps of 1, or of the fraction that they have in common."""
    unit, lowest, highest = 10**30, min(numbers), max(numbers)
    step = Decimal(math.gcd(unit, *(int((value - lowest) * unit) for value in numbers))) / unit
    if (steps := int((highest - lowest) / step)) < MOST_VALUES:
        return tuple(label_key(f"{lowest + at * step:f}") for at in range(steps + 1))
    choices = []
    if len(numbers) <= 2 * _MOST_STRAYS:
        values = [label_key(f"{value:f}") for value in sorted(numbers)]
        choices.append(Choice(f"the scale is {listed(values)}", layout.but(scale=values)))
    if highest - lowest > 1 and step < 1:
        choices.append(Choice("each label is rounded to a whole number", layout.but(labels="rounded")))
    raise Unclear(
        f"{where}: the labels run from {lowest} to {highest} in more than {MOST_VALUES} steps. Round them.", choices
    )


def _too_many(where: str, labels: Collection[str]) -> SkinlabError:
    return SkinlabError(
        f"{where} has {len(labels):,} different labels ({listed(list(labels)[:3])}, ...); the limit is {MOST_VALUES}. "
        "Free text and measurements are not labels: name the right column with --value, or round them."
    )
