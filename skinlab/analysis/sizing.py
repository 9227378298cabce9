"""How large a study must be: intervals against their number of cases, and the labels that a judge still needs."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from skinlab.analysis.calibration import calibration, deciding, deciding_pairs, growth
from skinlab.analysis.pairing import Pairs
from skinlab.stats import draw, exact_bound, proportion
from skinlab.stats.estimate import ONE_SIDED
from skinlab.study.folder import Study, remembered

STATES = ("shown", "more_needed", "too_near", "undefined", "failing", "below")  # best first


def intervals_by_size(rate: float, sizes: Iterable[int]) -> pd.DataFrame:
    """Wilson's interval if this rate is seen in samples of these sizes: n, value, low, high."""
    return pd.DataFrame({"n": n, **proportion(rate * n, n).columns("value", "")} for n in sizes)


def bounds_by_size(errors: int, sizes: Iterable[int]) -> pd.DataFrame:
    """The highest error rate that this many errors leave possible, in samples of these sizes: n, bound."""
    return pd.DataFrame({"n": n, "bound": exact_bound(errors, n)} for n in sizes if n >= errors)


@remembered
def labels_needed(study: Study, judge: str | None = None) -> pd.DataFrame:
    """How many more held-out items each permission takes, if the judge's rates and the grouping stay as they are.

    A row for "supervised", for "gate", and for "alone" on each safety dimension, which takes the gate's bound as well
    as its own: goal, dimension, threshold, kappa, lower, items (so far), state (one of STATES) and more_items, which
    is NaN where labels would not help. Items that were not held out tell the rates, but do not count.
    """
    result, limits = calibration(study, judge), study.settings.thresholds
    pairs, tally = deciding_pairs(study, result.judge)[0], result.overall.counts

    def row(goal: str, dimension: str, threshold: float) -> dict[str, Any]:
        some = pairs.only(dimension) if dimension else pairs
        needed = _needed(some, threshold, ONE_SIDED / result.judges_tried, result.held_out)
        if needed["state"] in ("shown", "more_needed") and tally.too_many_failed(limits):
            needed |= {"state": "failing", "more_items": math.nan}
        return {"goal": goal, "dimension": dimension, "threshold": threshold, **needed}

    supervised, gate = row("supervised", "", limits.supervised), row("gate", "", limits.gate)
    alone = [row("alone", name, limits.supervised) for name, scale in pairs.scales.items() if scale.safety]
    for own in alone:
        own["state"] = max(own["state"], gate["state"], key=STATES.index)
        own["more_items"] = np.maximum(own["more_items"], gate["more_items"])
    return pd.DataFrame([supervised, gate, *alone])


def _needed(pairs: Pairs, threshold: float, tail: float, held_out: bool) -> dict[str, Any]:
    both, items = deciding(draw(pairs.tables()), draw(pairs.tables("applies"))), pairs.compared["item"].nunique()
    kappa, lower = min(draws.value for draws in both), min(draws.lower(tail) for draws in both)
    times = growth(both, threshold, tail)
    more = math.nan
    if math.isnan(lower):
        state = "undefined"
    elif held_out and lower > threshold:
        state, more = "shown", 0
    elif math.isinf(times):
        state = "below" if kappa < threshold else "too_near"
    else:
        state, more = "more_needed", max(round(items * (times - held_out)), 1)
    return {"kappa": kappa, "lower": lower, "items": items, "state": state, "more_items": more}
