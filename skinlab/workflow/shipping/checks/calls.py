"""The checks on a run's calls: how long they took, and what they cost."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from skinlab.stats import cases_to_show, mean
from skinlab.stats.estimate import ONE_SIDED
from skinlab.study.weights import drawn, population, sampling_weights
from skinlab.text import counted
from skinlab.workflow.shipping.answers import answered_items
from skinlab.workflow.shipping.bounds import Tally, Unseen
from skinlab.workflow.shipping.checks import Check, CheckName, Decision, decided, with_problem
from skinlab.workflow.shipping.checks.trial import Trial

SLOW_SHARE = 0.05
NO_CALLS = "The run has no calls."


def latency(trial: Trial, budget: float) -> Check:
    """The 95th percentile is within budget when at most 5% of the calls are over it."""
    calls = _calls(trial, CheckName.LATENCY)
    if calls.empty:
        return Check(CheckName.LATENCY, Decision.CANNOT_TELL, NO_CALLS)
    is_slow = calls["latency_ms"] > budget
    is_untimed = calls["latency_ms"].isna()
    stands_for = calls["stands_for"].to_numpy()
    tally = Tally.of(calls, is_slow | is_untimed, Unseen(stands_for - 1, stands_for))
    percentile = float(calls["latency_ms"].quantile(1 - SLOW_SHARE, interpolation="higher"))
    slow_share = round(float(np.average(is_slow, weights=stands_for)), 14)

    summary = f"{is_slow.sum():,} of {counted((~is_untimed).sum(), 'timed call')} took over {budget:,g} ms; 5% may."
    if not np.isclose(slow_share, is_slow.mean()):
        summary += f" Weighted for the sampling, {slow_share:.1%} do."
    if not is_untimed.all():
        summary = f"The 95th percentile is {percentile:,.0f} ms. {summary}"
    check = Check(
        CheckName.LATENCY,
        decided(is_shown=tally.upper() <= SLOW_SHARE and not is_untimed.any(), is_possible=slow_share <= SLOW_SHARE),
        summary,
        with_problem(calls[is_slow], calls["latency_ms"][is_slow].map("{:,.0f} ms".format)),
        value=percentile,
        bound=tally.upper(),
        threshold=budget,
        n=len(calls),
    )
    alike = cases_to_show(slow_share, SLOW_SHARE)
    needed = alike and math.ceil(alike * stands_for.max() / stands_for.mean())
    return _with_doubts(check, with_problem(calls[is_untimed], "no timing"), needed)


def cost(trial: Trial, budget: float) -> Check:
    """The mean cost of a call, with Student's bound."""
    calls = _calls(trial, CheckName.COST)
    if calls.empty:
        return Check(CheckName.COST, Decision.CANNOT_TELL, NO_CALLS)
    is_dear = calls["cost"] > budget
    is_unpriced = calls["cost"].isna()
    spent = mean(calls["cost"], sample_weight=calls["stands_for"], tail=ONE_SIDED)
    at_best = np.average(calls["cost"].fillna(0), weights=calls["stands_for"])

    summary = f"The budget is ${budget:g}."
    if spent.n > 1:
        summary = f"${spent.value:.4f} a case (upper bound ${spent.high:.4f}). {summary}"
    elif spent.n:
        summary = f"${spent.value:.4f} a case. {summary}"
    check = Check(
        CheckName.COST,
        decided(
            is_shown=round(spent.high, 12) <= budget and not is_unpriced.any(), is_possible=round(at_best, 12) <= budget
        ),
        summary,
        with_problem(calls[is_dear], calls["cost"][is_dear].map("${:.4f}".format)),
        value=spent.value,
        bound=spent.high,
        threshold=budget,
        n=len(calls),
    )
    needed = None
    if spent.value < budget and spent.n > 1:
        needed = math.ceil(len(calls) * ((spent.high - spent.value) / (budget - spent.value)) ** 2)
    return _with_doubts(check, with_problem(calls[is_unpriced], "no cost"), needed)


def _calls(trial: Trial, name: CheckName) -> pd.DataFrame:
    """A row for every item that the candidate answered.

    Where it answered only a part of the catalogue, its calls on drawn items stand for the rest, by their weights.
    """
    study = trial.study
    items = study.calls(trial.candidate).index.union(study.items.index[answered_items(study, trial.candidate)])
    calls = study.calls(trial.candidate).reindex(items.rename("item"))
    stands_for = pd.Series(1.0, index=items)
    sampled = items.intersection(drawn(study).index)
    if len(sampled) and population(study) > len(items):
        weights = sampling_weights(study, sampled)
        stands_for[sampled] += (population(study) - len(items)) * weights / weights.sum()
    calls = calls.assign(stands_for=stands_for, group=items, by_judge=False)
    return trial.unwaived(name, calls.reset_index())


def _with_doubts(check: Check, lacking: pd.DataFrame, needed: int | None) -> Check:
    """Say why the calls do not settle the check: some are `lacking` their figure, or more are `needed`."""
    if check.decision is not Decision.CANNOT_TELL:
        return check
    if len(lacking):
        doubt = f"It depends on {counted(len(lacking), 'case')}: {lacking['problem'].iloc[0]}."
        return replace(check, summary=f"{check.summary} {doubt}", cases=pd.concat([lacking, check.cases]))
    doubt = f"At this rate, showing it takes about {counted(needed, 'call')}." if needed else "It is not shown."
    return replace(check, summary=f"{check.summary} {doubt}", shown=False, needed=needed)
