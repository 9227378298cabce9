"""A judge's part in the gate: its verdicts on a run, and the cases that it may settle with them."""

import numpy as np
import pandas as pd

from skinlab.analysis.leading import leading_judge
from skinlab.analysis.pairing import same_judge
from skinlab.analysis.settling import may_settle
from skinlab.study.answer_key import Array, costly_pairs, implied, passes, run_codes
from skinlab.study.folder import Study
from skinlab.study.holdout import sealed_items
from skinlab.study.memory import remembered
from skinlab.study.ratings import is_usable

PASSED = 1
FAILED = 0
NO_VERDICT = -1


def chosen_judge(study: Study, judge: str | None) -> str:
    """The judge of this name, the study's own for None, and none for ""."""
    return "" if judge == "" else leading_judge(study, judge)


@remembered
def judge_answers(study: Study, judge: str, run: str) -> tuple[Array, Array]:
    """A judge's verdict on each row of `outcomes` (1 passes, 0 fails, -1 none), and the code it gives each cell.

    Its first answer counts, as in its calibration, so that asking it again gains nothing.
    """
    given = run_codes(study, run)
    count = len(study.dimensions)
    verdicts = np.full(len(given), NO_VERDICT, dtype=np.int8)
    values = np.full(len(given), -1, dtype=np.int8)
    for name in sorted(same_judge(study, judge), key=lambda name: study.sources[name].created, reverse=True):
        rows = study.ratings(name)
        usable = is_usable(rows)
        usable &= rows["seen"] == study.seen(run).array.take(rows["cell"].to_numpy() // count)
        usable &= (rows["reviewed_code"] < 0) | (rows["reviewed_code"] == given[rows["cell"]])
        rows = rows[["cell", "verdict", "code", "reviewed_code"]][usable]
        values[rows["cell"]] = implied(rows)
        verdicts[rows["cell"]] = implied(rows) == given[rows["cell"]]
    if study.gives_text(run):
        return passes(study, values.reshape(-1, count)), values
    return np.where(given >= 0, verdicts, NO_VERDICT), values


def settled_by_judge(study: Study, run: str, judge: str, cases: pd.DataFrame, unrated: Array) -> pd.DataFrame:
    """Rows of `outcomes`, with the judge's verdicts on the `unrated` ones where it may work unattended."""
    if not unrated.any():
        return cases
    verdicts, _ = judge_answers(study, judge, run)
    if (verdicts[cases.index[unrated]] == NO_VERDICT).all():
        return cases

    settle = _on_texts if study.gives_text(run) else _on_values
    verdicts, costly, may_cost = settle(study, run, judge, cases)
    settled = unrated & (verdicts != NO_VERDICT)
    cases = cases.copy()
    cases.loc[settled, "outcome"] = np.where(verdicts[settled] == PASSED, "pass", "fail")
    cases.loc[settled, "by_judge"] = True
    cases.loc[settled & ~may_cost, ["why", "may_cost"]] = ["", False]
    cases.loc[settled & costly & (verdicts == FAILED), ["costly", "at_risk"]] = True
    return cases


def _on_values(study: Study, run: str, judge: str, cases: pd.DataFrame) -> tuple[Array, Array, Array]:
    """The verdicts that may stand, which of them find a costly error, and which leave that open."""
    cell = cases.index.to_numpy()
    on = cell % len(study.dimensions)
    verdicts, values = (answers[cell] for answers in judge_answers(study, judge, run))
    # A value that is costly by what people said is theirs to settle.
    may_stand = may_settle(study, judge)[on, values] & ~cases["may_cost"].to_numpy()
    costly = costly_pairs(study)[on, values, run_codes(study, run)[cell]] & (values >= 0)
    return np.where(may_stand, verdicts, NO_VERDICT), costly, np.zeros(len(cell), dtype=bool)


def _on_texts(study: Study, run: str, judge: str, cases: pd.DataFrame) -> tuple[Array, Array, Array]:
    """The same for texts, which the pass rule settles from the judge's ratings."""
    _, values = judge_answers(study, judge, run)
    values = values.reshape(len(study.items), -1)[cases.index]
    on = np.arange(len(study.dimensions))
    values = np.where(may_settle(study, judge)[on, values], values, -1)

    ruled = pd.Index(study.dimensions).isin(list(study.settings.pass_rule))
    # A part of the rule can only fail a text, so on a sealed item being settled would give the verdict away.
    values[cases["item"].isin(sealed_items(study)) & (values[:, ruled] < 0).any(axis=1)] = -1
    safety = ruled & [dimension.safety for dimension in study.dimensions.values()]
    costly = passes(study, np.where(safety, values, -1)) == FAILED
    return passes(study, values), costly, (values[:, safety] < 0).any(axis=1) & ~costly
