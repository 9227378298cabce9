"""Has the mix of items changed between two quarters?"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import ndtri

from skinlab.stats.estimate import TWO_SIDED
from skinlab.study.answer_key import Array, run_codes
from skinlab.study.folder import Study
from skinlab.study.spelling import among
from skinlab.study.weights import sampling_weights
from skinlab.text import counted, listed
from skinlab.workflow.shipping.drifting import Answer, Shift

MOST_CLASSES = 30  # a column with more distinct values does not describe a mix
SMALLEST_SHIFT = 0.03  # in a class's share of the items
MOST_NAMED = 5


def mix_drift(earlier: Study, later: Study) -> tuple[Answer, pd.DataFrame]:
    """The share of each class, in every column that has few, among the items that each quarter's run answered."""
    before = _answered(earlier)
    after = _answered(later)
    table = pd.DataFrame(
        _shares(earlier, later, before, after), columns=["column", "value", "earlier", "later", "error"]
    )
    shift = (table["later"] - table["earlier"]).abs()
    by_chance = -ndtri(TWO_SIDED / max(len(table), 1)) * table.pop("error")
    table["shifted"] = (shift >= SMALLEST_SHIFT) & (shift > by_chance)

    came = len(after.index.difference(before.index))
    went = len(before.index.difference(after.index))
    summary = f"{counted(came, 'item')} added and {went:,} removed."
    if before.empty or after.empty or (table.empty and came + went):
        return Answer(Shift.CANNOT_COMPARE, f"{summary} No column sorts both quarters' items into classes."), table
    table = table.loc[shift.sort_values(ascending=False, kind="stable").index].reset_index(drop=True)
    moved = [
        f"{row.column} {row.value or '(blank)'} {row.earlier:.0%} to {row.later:.0%}"
        for row in table.itertuples()
        if row.shifted
    ]
    if moved:
        return Answer(Shift.CHANGED, f"{summary} Shares that moved: {listed(moved, MOST_NAMED)}."), table
    return Answer(Shift.NOT_SHOWN, summary), table


def _shares(
    earlier: Study, later: Study, before: pd.Series, after: pd.Series
) -> Iterator[tuple[str, str, float, float, float]]:
    """For each class: its column, its value, its share in each quarter, and the standard error of their difference."""
    both = before.index.union(after.index)
    weight_then = before.reindex(both, fill_value=0).to_numpy()
    weight_now = after.reindex(both, fill_value=0).to_numpy()
    items_then = earlier.items.loc[before.index]
    items_now = later.items.loc[after.index]
    aligned_then = items_then.reindex(both)
    aligned_now = items_now.reindex(both)
    for column in earlier.items.columns.intersection(later.items.columns).drop("group"):
        classes = pd.concat([items_then[column], items_now[column]]).unique()
        if not 2 <= len(classes) <= min(MOST_CLASSES, len(both) / 2):
            continue
        for value in classes:
            share_then, pull_then = _share((aligned_then[column] == value).to_numpy(), weight_then)
            share_now, pull_now = _share((aligned_now[column] == value).to_numpy(), weight_now)
            # An item that is in both quarters pulls both shares alike, so only the turnover adds to the error.
            yield column, value, share_then, share_now, float(np.linalg.norm(pull_now - pull_then))


def _share(is_in_class: Array, weights: Array) -> tuple[float, Array]:
    """A weighted share, and how far each item pulls it."""
    share = float(weights @ is_in_class)
    return share, weights * (is_in_class - share)


def _answered(study: Study) -> pd.Series:
    """Weights that add up to 1, for the items of the current run. Strata count only if they cover every item."""
    items = study.items.index
    if run := study.run():
        scored = (run_codes(study, run) >= 0).reshape(len(items), len(study.dimensions)).any(axis=1)
        items = items[scored | among(items, study.outputs(run).index)]
    weights = pd.Series(sampling_weights(study, items) if among(items, study.split.index).all() else 1.0, index=items)
    return weights / weights.sum()
