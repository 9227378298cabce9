"""Has anything got worse? The candidate against the baseline's runs, which may differ among themselves."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pandas as pd

from skinlab.analysis.settling import missed_failures
from skinlab.stats import regression_chance
from skinlab.stats.estimate import ONE_SIDED
from skinlab.study.answer_key import Array, Outcome
from skinlab.text import counted, percent
from skinlab.workflow.shipping.cases import NO_ANSWER
from skinlab.workflow.shipping.checks import Check, CheckName, Decision, Remedy, Step, explained
from skinlab.workflow.shipping.checks.trial import Trial

# The count of flaky failures is a second test, so it is held to less than the first one's 5%.
FLAKY_TAIL = 0.01


@dataclass(frozen=True)
class Baseline:
    """How the baseline's runs fared, as runs x cases."""

    passed: Array
    failed: Array
    costly: Array
    answered: Array
    by_judge: Array
    same_answer: Array  # as the candidate's

    @classmethod
    def of(cls, now: pd.DataFrame, before: list[pd.DataFrame]) -> "Baseline":
        """From the runs' golden cases, on the rows of `now`."""
        runs = [run.loc[now.index] for run in before]

        def stacked(rows: list[pd.Series]) -> Array:
            return np.array(rows, dtype=bool).reshape(len(runs), len(now))

        answered = stacked([~run["why"].isin(NO_ANSWER) for run in runs])
        return cls(
            passed=stacked([run["outcome"] == Outcome.PASS for run in runs]),
            failed=stacked([run["outcome"] == Outcome.FAIL for run in runs]),
            costly=stacked([run["costly"] for run in runs]),
            answered=answered,
            by_judge=stacked([run["by_judge"] for run in runs]),
            same_answer=stacked([run["given"] == now["given"] for run in runs]) & answered,
        )

    def people_found(self, fault: Array) -> Array:
        """The cases with this fault in some run. A judge's word excuses nothing, since it may be a false alarm."""
        return np.asarray((fault & ~self.by_judge).any(axis=0))

    @property
    def flaky(self) -> Array:
        """The cases that pass in one run and fail in another."""
        return np.asarray(self.passed.any(axis=0) & self.failed.any(axis=0))


@dataclass(frozen=True)
class Finding:
    """What one test of the candidate comes to, and the cases that it names."""

    decision: Decision
    sentence: str
    cases: Array


def regressions(trial: Trial) -> Check:
    """No case that the baseline passed may fail now."""
    if not trial.baselines:
        how = f'Name one under [current] in study.toml. A first run can be its own: baseline = "{trial.candidate}"'
        return Check(CheckName.REGRESSIONS, Decision.CANNOT_TELL, f"There is no baseline. {how}.")
    # What the baseline never saw cannot have got worse, but a new costly error fails wherever it is.
    newer = trial.newer_than_baseline & ~trial.now["costly"] & ~trial.now["may_cost"]
    cases = trial.without_waived_gaps(trial.unwaived(CheckName.REGRESSIONS, trial.now[~newer]))
    if not trial.now["outcome"].isin([Outcome.PASS, Outcome.FAIL]).any():
        return Check(CheckName.REGRESSIONS, Decision.CANNOT_TELL, "There is no labelled case to compare.")
    check = against_baseline(trial, cases)
    if not newer.any():
        return check
    not_compared = f"Not compared: {counted(newer.sum(), 'case')} that the baseline never saw."
    return replace(check, summary=f"{check.summary} {not_compared}")


def against_baseline(trial: Trial, now: pd.DataFrame, *, anchored: bool = False) -> Check:
    """Hold some cases against the baseline's runs, whose own flakiness may explain a failure.

    Nothing excuses a costly error that no baseline run made or, if `anchored`, a case that no baseline run passed.
    """
    baseline = Baseline.of(now, trial.before)
    fails = (now["outcome"] == Outcome.FAIL).to_numpy()
    new_harm = now["costly"].to_numpy() & ~baseline.costly.any(axis=0)
    inexcusable = new_harm | (fails & ~baseline.passed.any(axis=0) & anchored)

    broken = _broken(now, baseline)
    harm = f"Costly mistakes that the baseline did not make: {new_harm.sum():,}." if new_harm.any() else ""
    certain = Finding(Decision.FAIL if inexcusable.any() else Decision.PASS, harm, inexcusable)
    flaky = _among_flaky(now, baseline)
    unknown = _unknown(now, baseline, aside=broken.cases | inexcusable)
    unconfirmed = _passed_by_judge(trial, now, baseline)
    findings = [broken, certain, flaky, unknown, unconfirmed]

    decision = next(decision for decision in Decision if any(found.decision is decision for found in findings))
    named = np.any([found.cases for found in findings if found.decision is decision], axis=0) | broken.cases
    by_judge = now["by_judge"] | baseline.by_judge.any(axis=0)
    cases = explained(now[named])
    cases["by_judge"] = (by_judge & ~(new_harm & ~now["by_judge"]))[cases.index]
    cases.loc[cases.index.isin(now.index[unknown.cases & fails]), "problem"] += (
        "; nobody has rated the baseline's answer"
    )
    cases.loc[cases.index.isin(now.index[unconfirmed.cases]), "problem"] = "passed by the judge alone"

    worse = broken.cases | inexcusable
    if flaky.decision is Decision.FAIL:
        worse = worse | flaky.cases
    remedy = None
    if decision is Decision.CANNOT_TELL:
        remedy = _labelling_baseline(trial, now.index[unknown.cases & fails]) or trial.labelling(now[named])
        if remedy is None and broken.decision is Decision.CANNOT_TELL:
            remedy = Remedy(Step.REPEAT_BASELINE)
    return Check(
        CheckName.REGRESSIONS,
        decision,
        " ".join(found.sentence for found in findings if found.sentence),
        cases,
        value=float(worse.sum()),
        threshold=0,
        n=len(now),
        judged=int(by_judge.sum()),
        remedy=remedy,
    )


def _labelling_baseline(trial: Trial, rows: pd.Index) -> Remedy | None:
    """The work of having people rate the baseline's answers on these cases."""
    remedy = trial.labelling(trial.before[0].loc[rows])
    return replace(remedy, step=Step.LABEL_BASELINE) if remedy and remedy.step is Step.LABEL else None


def _broken(now: pd.DataFrame, baseline: Baseline) -> Finding:
    """The cases that passed every baseline run and fail now.

    An item's cells flip together, so the test counts items: those that only this run breaks, against those that only
    one of the baseline's runs broke.
    """
    runs = len(baseline.passed)
    always_passed = baseline.passed.all(axis=0)
    broken = (now["outcome"] == Outcome.FAIL).to_numpy() & always_passed
    where = "every baseline run" if runs > 1 else "the baseline"
    sentence = f"{broken.sum():,} of {counted(always_passed.sum(), 'case')} that passed in {where} fail now."
    if not broken.any():
        return Finding(Decision.PASS, sentence, broken)

    passed_by_the_others = (now["outcome"] == Outcome.PASS).to_numpy() & (baseline.passed.sum(axis=0) == runs - 1)
    lone_slips = baseline.answered & ~baseline.passed & passed_by_the_others
    slips = sum(now["item"][run].nunique() for run in lone_slips)
    if runs < 2 or regression_chance(now["item"][broken].nunique(), slips, runs) < ONE_SIDED:
        return Finding(Decision.FAIL, sentence, broken)
    if slips:
        excuse = f"Flakiness could explain it: {counted(slips, 'item')} broke in just one of {runs} baseline runs."
    else:
        excuse = f"A case that seldom fails could have passed {runs} baseline runs by chance."
    return Finding(Decision.CANNOT_TELL, f"{sentence} {excuse}", broken)


def _among_flaky(now: pd.DataFrame, baseline: Baseline) -> Finding:
    """The candidate may fail flaky cases, but no more of them than a baseline run does."""
    flaky = baseline.flaky
    not_passed = flaky & (now["outcome"] != Outcome.PASS).to_numpy()
    if not not_passed.any():
        return Finding(Decision.PASS, "", not_passed)

    items = now["item"]
    fails = (now["outcome"] == Outcome.FAIL).to_numpy()
    theirs = [items[run & flaky].nunique() for run in baseline.failed]
    at_best = items[flaky & fails].nunique()
    at_worst = items[not_passed].nunique()
    usual = f"{min(theirs):,} to {max(theirs):,}" if min(theirs) < max(theirs) else f"{max(theirs):,}"
    count = f"{at_best:,} to {at_worst:,}" if at_best < at_worst else f"{at_best:,}"
    sentence = (
        f"Of {counted(items[flaky].nunique(), 'item')} with a flaky case, it fails {count}; "
        f"a baseline run fails {usual}."
    )
    stands_out = _chance_of_as_many(items, np.vstack([fails, baseline.failed])) < FLAKY_TAIL
    if at_best > max(theirs) and stands_out:
        return Finding(Decision.FAIL, sentence, flaky & fails)
    if at_worst > max(theirs) or stands_out:
        return Finding(Decision.CANNOT_TELL, sentence, not_passed)
    return Finding(Decision.PASS, sentence, np.zeros_like(flaky))


def _chance_of_as_many(items: pd.Series, failed: Array) -> float:
    """The chance that the first of these runs fails so many of the items on which they differ, if all are alike."""
    differ = failed.any(axis=0) & ~failed.all(axis=0)
    by_item = pd.DataFrame(failed.T[differ]).groupby(items.to_numpy()[differ]).any()
    chances = reduce(np.convolve, ([1 - share, share] for share in by_item.mean(axis=1)), np.ones(1))
    return float(chances[by_item[0].sum() :].sum())


def _unknown(now: pd.DataFrame, baseline: Baseline, *, aside: Array) -> Finding:
    """The new answers that may be worse, since one side has no verdict."""
    may_be_broken = (now["outcome"] != Outcome.PASS).to_numpy() & ~baseline.people_found(baseline.failed)
    may_be_harm = (now["may_cost"] | now["costly"]).to_numpy() & ~baseline.people_found(baseline.costly)
    unknown = (may_be_broken | may_be_harm) & ~baseline.same_answer.any(axis=0) & ~aside
    if not unknown.any():
        return Finding(Decision.PASS, "", unknown)
    return Finding(Decision.CANNOT_TELL, f"The outcome is not known for {counted(unknown.sum(), 'case')}.", unknown)


def _passed_by_judge(trial: Trial, now: pd.DataFrame, baseline: Baseline) -> Finding:
    """One regression is enough to fail, so it gets past the judge as often as the judge misses a failure."""
    is_new = ~baseline.same_answer.any(axis=0) & ~baseline.people_found(baseline.failed)
    passed = (now["by_judge"] & (now["outcome"] == Outcome.PASS)).to_numpy() & is_new
    if passed.any():
        missed = missed_failures(trial.study, trial.judge, trial.candidate).value
        if not missed <= ONE_SIDED:
            record = "has met no failure" if np.isnan(missed) else f"missed {percent(missed)} of failures"
            sentence = f"The judge passed {counted(passed.sum(), 'new answer')}, but it {record} in its test."
            return Finding(Decision.CANNOT_TELL, sentence, passed)
    return Finding(Decision.PASS, "", np.zeros_like(passed))
