"""How large a study must be: intervals against their number of cases, and the labels that a judge still needs."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from enum import StrEnum

import numpy as np
import pandas as pd

from skinlab.analysis.calibration import Calibration, calibration
from skinlab.analysis.evidence import versions
from skinlab.analysis.pairing import Pairs
from skinlab.analysis.permission import FEWEST_TO_CONDEMN, Permission, deciding_kappas, growth
from skinlab.stats import exact_bound, proportion
from skinlab.stats.estimate import ONE_SIDED
from skinlab.study.folder import Study
from skinlab.study.memory import remembered


class Prospect(StrEnum):
    """Where a permission stands, best first."""

    SHOWN = "shown"
    MORE_NEEDED = "more_needed"
    TOO_NEAR = "too_near"
    TOO_FEW = "too_few"  # labels to go by
    UNDEFINED = "undefined"
    HELD_BACK = "held_back"  # by something other than the number of items, such as costly mistakes or missing labels
    FAILING = "failing"
    BELOW = "below"


class Goal(StrEnum):
    """A permission to be earned."""

    SUPERVISED = "supervised"
    GATE = "gate"
    ALONE = "alone"  # on a safety dimension


@dataclass(frozen=True)
class _Need:
    kappa: float
    lower: float
    items: int
    state: Prospect
    more_items: float = math.nan


def intervals_by_size(rate: float, sizes: Iterable[int]) -> pd.DataFrame:
    """Wilson's interval if this rate is seen in samples of these sizes: n, value, low, high."""
    return pd.DataFrame({"n": n, **proportion(rate * n, n).columns("value", "")} for n in sizes)


def bounds_by_size(errors: int, sizes: Iterable[int]) -> pd.DataFrame:
    """The highest error rate that this many errors leave possible, in samples of these sizes: n, bound."""
    return pd.DataFrame({"n": n, "bound": exact_bound(errors, n)} for n in sizes if n >= errors)


@remembered
def labels_needed(study: Study, judge: str | None = None) -> pd.DataFrame:
    """How many more held-out items each permission takes, if the judge's rates and the grouping stay as they are.

    Parameters
    ----------
    study
        An open study. Items that were not held out tell the rates, but do not count.
    judge
        By default the one that study.toml names, or else the best on dev.

    Returns
    -------
    DataFrame
        A row for the goals "supervised" and "gate", and for "alone" on each safety dimension, which takes the gate's
        bound as well as its own. The columns are goal, dimension, threshold, kappa, lower, items (so far), state (a
        value of `Prospect`) and more_items, which is NaN where labels would not help.

    Examples
    --------
    >>> import skinlab as sl
    >>> sl.labels_needed(sl.Study.open("skincare"))["state"].tolist()[:2]
    ['shown', 'more_needed']
    """
    result = calibration(study, judge)
    thresholds = study.settings.thresholds
    counted = versions(study, result.judge)

    def need(dimension: str, threshold: float, is_granted: bool) -> _Need:
        measured = [pairs.only(dimension) if dimension else pairs for pairs in counted]
        found = _worst([_need(pairs, threshold, result) for pairs in measured])
        is_hopeful = found.state in (Prospect.SHOWN, Prospect.MORE_NEEDED)
        if is_hopeful and result.overall.counts.too_many_failed(thresholds):
            return replace(found, state=Prospect.FAILING, more_items=math.nan)
        if found.state is Prospect.SHOWN and not is_granted:
            return replace(found, state=Prospect.HELD_BACK, more_items=math.nan)
        return found

    may_gate = result.permission == Permission.GATE
    gate = need("", thresholds.gate, may_gate)
    rows = [
        (Goal.SUPERVISED, "", thresholds.supervised, need("", thresholds.supervised, result.permission.grants)),
        (Goal.GATE, "", thresholds.gate, gate),
    ]
    for row in result.dimensions[result.dimensions["safety"]].to_dict("records"):
        by_itself = need(row["dimension"], thresholds.supervised, row["unattended"] or not may_gate)
        more_items = float(np.maximum(by_itself.more_items, gate.more_items))
        both = replace(by_itself, state=_worst([by_itself, gate]).state, more_items=more_items)
        rows.append((Goal.ALONE, row["dimension"], thresholds.supervised, both))
    return pd.DataFrame(
        {
            "goal": goal.value,
            "dimension": dimension,
            "threshold": threshold,
            **asdict(found),
            "state": found.state.value,
        }
        for goal, dimension, threshold, found in rows
    )


def _worst(needs: list[_Need]) -> _Need:
    return max(needs, key=lambda need: (list(Prospect).index(need.state), need.more_items))


def _need(pairs: Pairs, threshold: float, result: Calibration) -> _Need:
    tail = ONE_SIDED / result.judges_tried
    kappas = deciding_kappas(pairs).values()
    items = pairs.compared["item"].nunique()
    kappa = float(np.min([draws.value for draws in kappas]))
    lower = float(np.min([draws.lower(tail) for draws in kappas]))
    if math.isnan(lower):
        return _Need(kappa, lower, items, Prospect.UNDEFINED)
    if result.held_out and lower > threshold:
        return _Need(kappa, lower, items, Prospect.SHOWN, 0)
    times = growth(kappas, threshold, tail)
    if math.isfinite(times):
        counting = items if result.held_out else 0
        return _Need(kappa, lower, items, Prospect.MORE_NEEDED, max(round(items * times - counting), 1))
    if items < FEWEST_TO_CONDEMN:
        return _Need(kappa, lower, items, Prospect.TOO_FEW)
    return _Need(kappa, lower, items, Prospect.BELOW if kappa < threshold else Prospect.TOO_NEAR)
