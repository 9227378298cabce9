"""Carry the people's labels forward to a new run: what they still settle, and what needs an expert again."""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from skinlab.errors import SkinlabError
from skinlab.result import Result, for_view
from skinlab.study.answer_key import (
    Outcome,
    Why,
    outcomes_of_items,
)
from skinlab.study.folder import Study
from skinlab.study.guide import require_answered
from skinlab.study.memory import remembered
from skinlab.study.spelling import among
from skinlab.study.splits import with_labelled
from skinlab.study.weights import in_sample, sampling_weights
from skinlab.workflow.shipping.cases import required_run, usual_baseline
from skinlab.workflow.shipping.reconciliation import repeats


class Change(StrEnum):
    """What became of a cell. It is plain right or wrong where the earlier run's outcome is not known."""

    STILL_RIGHT = "still_right"
    FIXED = "fixed"
    RIGHT = "right"
    STILL_WRONG = "still_wrong"
    NEWLY_WRONG = "newly_wrong"
    WRONG = "wrong"
    UNKNOWN = "unknown"


_FROM_AND_TO = {
    Change.STILL_RIGHT: ("pass", "pass"),
    Change.FIXED: ("fail", "pass"),
    Change.RIGHT: ("unknown", "pass"),
    Change.STILL_WRONG: ("fail", "fail"),
    Change.NEWLY_WRONG: ("pass", "fail"),
    Change.WRONG: ("unknown", "fail"),
}


@dataclass(frozen=True)
class Carried(Result):
    """A run on the golden set, beside an earlier one. For a run of text, a cell is an item under the pass rule.

    The weighted acceptable rate lies from `low`, if every unknown cell is wrong, to `high`, if all that the run
    answered are right.
    """

    run: str
    earlier: str
    counts: dict[str, int]  # by `Change`
    why_unknown: dict[str, int]  # as in `outcomes`
    low: float
    high: float
    cells: pd.DataFrame  # item, dimension, before, given, truth, state, why, costly
    folder: str = for_view()


@remembered
def carry(study: Study, run: str | None = None, *, earlier: str | None = None) -> Carried:
    """Judge a new run by the labels at hand, and say which cells need an expert again.

    Parameters
    ----------
    study
        A study with people's labels.
    run
        By default, the current run.
    earlier
        The run to compare it with: by default the current run, the baseline, or the run before, but never a repeat.

    Returns
    -------
    Carried
        The `counts` of cells that are still right, fixed, newly wrong and so on, and the `cells` themselves.

    Examples
    --------
    >>> import skinlab as sl
    >>> sl.carry(sl.Study.open("invoices"), "cheaper", earlier="baseline").counts["newly_wrong"]
    7
    """
    require_answered(study)
    run = required_run(study, run)
    if study.gives_text(run) and not study.settings.pass_rule:
        raise SkinlabError("study.toml has no [pass_rule], so no text is right or wrong. Add one.")
    if (golden := with_labelled(study).index).empty:
        raise SkinlabError("There are no labels to carry forward. Start with `skinlab sample`.")
    earlier = study.run(earlier) if earlier else _usual_earlier(study, run)
    if study.gives_text(run) != study.gives_text(earlier or run):
        raise SkinlabError(f'Of "{run}" and "{earlier}", one gave values and one text. Name another with --earlier.')

    is_golden = among(study.items.index, golden)
    now = outcomes_of_items(study, run, is_golden)
    before = outcomes_of_items(study, earlier, is_golden) if earlier else now.assign(outcome="unknown", given="")
    changes = [(before["outcome"] == start) & (now["outcome"] == end) for start, end in _FROM_AND_TO.values()]
    state = np.select(changes, list(_FROM_AND_TO), Change.UNKNOWN)
    cells = now.assign(before=before["given"], state=state).reset_index(drop=True)

    weight = sampling_weights(study, cells["item"]) * in_sample(study, cells["item"])
    is_right = cells["outcome"] == Outcome.PASS
    may_be_right = (cells["outcome"] != Outcome.FAIL) & ~cells["why"].isin([Why.MISSING, Why.ERROR])
    low, high = (float(weight @ side / weight.sum()) if weight.sum() else math.nan for side in (is_right, may_be_right))
    return Carried(
        run=run,
        earlier=earlier,
        counts={change.value: int((state == change).sum()) for change in Change},
        why_unknown=cells["why"][state == Change.UNKNOWN].value_counts().to_dict(),
        low=low,
        high=high,
        cells=cells[["item", "dimension", "before", "given", "truth", "state", "why", "costly"]],
        folder=study.argument,
    )


def _usual_earlier(study: Study, run: str) -> str:
    runs = study.names("system")
    older = runs[: runs.index(run)]
    usual = [usual_baseline(study, run), *reversed(older)]
    if study.run() in older:
        usual.insert(0, study.run())
    return next((name for name in usual if name not in ("", run, *repeats(study, run))), "")
