"""The scales that a table's labels imply, when nobody has declared any."""

import math
from collections.abc import Collection, Sequence
from decimal import Decimal

import pandas as pd

from skinlab.errors import SkinlabError, TableError
from skinlab.study.labels import ABSTAINS, ERRORS
from skinlab.study.rubric import MOST_VALUES, Dimension
from skinlab.study.shapes import Long
from skinlab.study.spelling import GAPS, label_key, listed, number, shortened, unify

# Among words these may be answers ("none", "NA" for North America), so they stay on the scale.
_WORDS_TOO = {"na", "n/a", "none"}


def declared(scale: Sequence[object]) -> Dimension:
    """A scale as the user gave it, lowest first."""
    values = tuple(
        label_key(text) if number(text) is not None else text for text in (str(value).strip() for value in scale)
    )
    if not 2 <= len(values) <= MOST_VALUES or len({*map(label_key, values)} - {""}) < len(values):
        raise SkinlabError(f"A scale lists 2 to {MOST_VALUES} different values, lowest first, as in 1,2,3.")
    return Dimension(values=values, ordered=True)


def scales(long: Long, *, scale: Sequence[object] | None = None, judges: Collection[str] = ()) -> dict[str, Dimension]:
    """Each dimension's scale: the declared one, or else numbers in order with no gaps, or words in no order."""
    rows = long.rows
    names = rows["dimension"].unique().tolist()
    names = sorted(
        [name for name in names if name or len(names) == 1],
        key=lambda name: (number(name) is None, number(name) or 0, name.casefold()),
    )
    if scale is not None:
        return dict.fromkeys(names, declared(scale))
    said = [
        rows[["dimension", "rater"]].assign(label=rows[column], row=rows.index)
        for column in ["value", *["reviewed"] * long.reviews]
    ]
    used = (
        pd.concat(said).groupby(["dimension", "rater", "label"], sort=False)["row"].agg(["size", "min"]).reset_index()
    )
    if used["label"].nunique() > 20 * MOST_VALUES * len(names):
        raise _too_many(long.file, used["label"].unique())
    used = used.assign(key=[label_key(label) for label in used["label"]])
    used = used.assign(label=unify(used["label"], label_key), numeric=[number(key) is not None for key in used["key"]])
    return {name: _inferred(long.file, name, used[used["dimension"] == name], judges) for name in names}


def _inferred(file: str, name: str, used: pd.DataFrame, judges: Collection[str]) -> Dimension:
    where = f'{file}, dimension "{name}"' if name else file
    words = used[~used["numeric"] & ~used["key"].isin(GAPS | ERRORS | ABSTAINS)]
    if used["size"][used["numeric"]].sum() > words["size"].sum():
        if len(words):
            raise TableError(
                f'{file}, row {row.min}: "{shortened(row.label)}" is not a number, as most labels are. '
                "Correct it, or declare the values with --scale."
                for row in words.sort_values("min").itertuples()
            )
        return Dimension(values=_steps(where, {Decimal(key) for key in used["key"][used["numeric"]]}), ordered=True)
    # "error" from a judge is a failed call; from a person it is an answer.
    failed = used["key"].isin(ERRORS) & used["rater"].isin(judges)
    used = used[~failed & ~used["key"].isin(GAPS - _WORDS_TOO | {"abstain"})].drop_duplicates("key").sort_values("key")
    if used.empty:
        raise SkinlabError(f"{where} has no labels.")
    if len(used) > MOST_VALUES:
        raise _too_many(where, used["label"])
    return Dimension(values=tuple(used["label"].mask(used["numeric"], used["key"])))


def _steps(where: str, numbers: set[Decimal]) -> tuple[str, ...]:
    """From the lowest to the highest, in steps of 1, or of the fraction that they have in common."""
    unit = 10**30
    step = Decimal(math.gcd(unit, *(int((value - min(numbers)) * unit) for value in numbers))) / unit
    if (steps := int((max(numbers) - min(numbers)) / step)) >= MOST_VALUES:
        raise SkinlabError(
            f"{where}: the labels run from {min(numbers)} to {max(numbers)} in steps of {step:f}, which is more than "
            f"{MOST_VALUES} values. Round them, or declare the values with --scale."
        )
    return tuple(label_key(f"{min(numbers) + at * step:f}") for at in range(steps + 1))


def _too_many(where: str, labels: Collection[str]) -> SkinlabError:
    return SkinlabError(
        f"{where} has {len(labels):,} different labels ({listed(list(labels)[:3])}, ...); the limit is {MOST_VALUES}. "
        "Free text and measurements are not labels: name the right column with --value, or round them."
    )
