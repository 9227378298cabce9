"""The two checks on a share of the catalogue: the overall rate, and costly errors."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from skinlab.analysis.panel import panel
from skinlab.analysis.settling import missed_costly, missed_failures
from skinlab.stats import draw, exact_bound
from skinlab.study.answer_key import Outcome
from skinlab.study.weights import Record, design
from skinlab.text import counted, percent
from skinlab.workflow.shipping.answers import answered_items, cases_by_item, could_be_costly
from skinlab.workflow.shipping.bounds import Tally, unseen
from skinlab.workflow.shipping.cases import PROBLEMS, at_risk
from skinlab.workflow.shipping.checks import Check, CheckName, Decision, decided, explained
from skinlab.workflow.shipping.checks.more_labels import first_sample, larger_sample
from skinlab.workflow.shipping.checks.trial import Trial

WEIGHTED = " when weighted for the sampling"
UNEVEN_TAIL = 0.001  # the chance that a random sample is taken for one that was picked by hand


@dataclass(frozen=True)
class Faults:
    """A share of faults against the most that is allowed. `worst` counts the unknown cases as faults."""

    best: Tally
    worst: Tally
    allowed: float
    leeway: float = 0  # how far too high `allowed` may be, where it is itself an estimate

    @property
    def highest_bound(self) -> float:
        """The bound that would show it. The two margins of error add as the sides of a right triangle do."""
        gap = self.allowed - self.worst.share
        if gap <= self.leeway or not self.leeway:
            return self.allowed - self.leeway
        return self.worst.share + math.sqrt(gap**2 - self.leeway**2)

    @property
    def is_shown(self) -> bool:
        """Whether the bound is within the limit."""
        return self.worst.upper() <= self.highest_bound

    @property
    def decision(self) -> Decision:
        """What the bound and the figure at best come to."""
        return decided(is_shown=self.is_shown, is_possible=self.best.share <= self.allowed)

    @property
    def lacks_only_size(self) -> bool:
        """Whether the figure is met, by a sample that is sound but too small to show it."""
        return not self.is_shown and self.worst.share_with_misses <= self.allowed and not self.worst.is_thin


def overall_rate(trial: Trial, target: float | Literal["people"]) -> Check:
    """The share of the catalogue's cases that pass. Anchors and other items picked by hand stand for none of it."""
    study = trial.study
    cases = trial.now[trial.now["stands_for"] > 0]
    if cases.empty:
        summary = "No sampled case has been labelled yet."
        return Check(CheckName.OVERALL_RATE, Decision.CANNOT_TELL, summary, remedy=first_sample(trial))
    agreement = draw(panel(study).tables("plain"), "exact")
    people = agreement.value
    threshold = people if isinstance(target, str) else target
    if math.isnan(threshold):
        summary = "The target is the people's agreement, but no two people have rated the same case."
        return Check(CheckName.OVERALL_RATE, Decision.CANNOT_TELL, summary)

    passed = cases["outcome"] == Outcome.PASS
    failed = cases["outcome"] == Outcome.FAIL
    unknown = cases[~passed & ~failed]
    caught = 1 - missed_failures(study, trial.judge, trial.candidate).upper if cases["by_judge"].any() else 1
    outside = unseen(study, trial.candidate, cases_by_item(study, trial.candidate))
    best = Tally.of(cases, failed, outside, caught=caught)
    leeway = float(np.fmin(agreement.upper(), 1)) - people if isinstance(target, str) else 0
    faults = Faults(best, Tally.of(cases, ~passed, outside, caught=caught), round(1 - threshold, 14), leeway)
    value = round(1 - faults.worst.share, 14)
    bound = 1 - faults.worst.upper()

    summary = f"{passed.sum():,} of {counted(len(cases), 'case')} pass"
    if len(unknown):
        summary += f", with {len(unknown):,} unknown: {value:.1%} to {1 - best.share:.1%}"
    else:
        summary += f": {value:.1%}"
    if faults.worst.is_weighted:
        summary += WEIGHTED
    summary += f" (lower bound {bound:.1%}). The target is {threshold:.1%}"
    if isinstance(target, str):
        summary += f", the people's own agreement, which could be up to {people + leeway:.1%}"
    elif threshold > people:
        summary += f", above the {people:.1%} on which the people agree"

    check = Check(
        CheckName.OVERALL_RATE,
        faults.decision,
        f"{summary}.",
        explained(cases[failed]),
        value=value,
        bound=bound,
        threshold=threshold,
        n=len(cases),
        judged=int(cases["by_judge"].sum()),
    )
    return _with_doubts(trial, check, faults, cases, unknown)


def costly_errors(trial: Trial, budget: float) -> Check:
    """Costly errors as a share of the catalogue's cases at risk."""
    study = trial.study
    cases = trial.unwaived(CheckName.COSTLY_ERRORS, trial.now[at_risk(trial.now)])
    is_sampled = cases["stands_for"] > 0
    if not is_sampled.any():
        summary = (
            "No sampled case is at risk of a costly mistake."
            if len(cases)
            else "No case in the golden set is at risk of a costly mistake."
        )
        found = explained(cases[cases["costly"]])
        return Check(CheckName.COSTLY_ERRORS, Decision.CANNOT_TELL, summary, found, threshold=budget, n=len(cases))

    # An error on a case that was picked by hand is still one of the catalogue's. A success there shows nothing.
    could_cost = cases["costly"] | cases["may_cost"]
    cases = cases.assign(stands_for=cases["stands_for"].mask(~is_sampled & could_cost & ~cases["reported"], 1))
    # On a run of values, the judge settles nothing that could be costly by the people's labels.
    rests_on_judge = study.gives_text(trial.candidate) and cases["by_judge"].any()
    caught = 1 - missed_costly(study, trial.judge, trial.candidate).upper if rests_on_judge else 1
    stratum = _only_stratum(trial, cases[is_sampled])
    outside = unseen(study, trial.candidate, could_be_costly(study, trial.candidate), stratum=stratum)
    best = Tally.of(cases, cases["costly"], outside, caught=caught)
    faults = Faults(best, Tally.of(cases, could_cost, outside, caught=caught), budget)
    unknown = cases[cases["may_cost"]].assign(outcome="unknown", by_judge=False)
    bound = faults.worst.upper()

    summary = f"{cases['costly'].sum():,} in {counted(len(cases), 'case')} at risk"
    if len(unknown):
        summary += f" ({len(unknown):,} not yet settled)"
    summary += f": {best.share:.1%}"
    if f"{faults.worst.share:.1%}" != f"{best.share:.1%}":
        summary += f" to {faults.worst.share:.1%}"
    if not np.isclose(faults.worst.share, could_cost.mean()):
        summary += WEIGHTED
    summary += f" (upper bound {bound:.2%}). The budget is {100 * budget:g}%."
    if not is_sampled.all():
        summary += f" The bound leaves out {counted((~is_sampled).sum(), 'case')} that came from no random sample."
    if stratum is not None:
        summary += f' This assumes that only the stratum "{stratum}" of split.csv has cases at risk.'

    check = Check(
        CheckName.COSTLY_ERRORS,
        faults.decision,
        summary,
        explained(cases[cases["costly"]]),
        value=faults.worst.share,
        bound=bound,
        threshold=budget,
        n=len(cases),
        judged=int(cases["by_judge"].sum()),
    )
    if check.decision is not Decision.FAIL and (doubt := _picked_unevenly(trial)):
        check = replace(check, summary=f"{summary} {doubt}", bound=math.nan, remedy=first_sample(trial))
        return replace(check, decision=Decision.CANNOT_TELL)
    return _with_doubts(trial, check, faults, cases, unknown)


def _picked_unevenly(trial: Trial) -> str:
    """Labels with no sample on record are taken to be random, unless the run's own answers show that they are not."""
    study = trial.study
    if design(study).record is not Record.NOTHING:
        return ""
    is_exposed = could_be_costly(study, trial.candidate) > 0
    is_answered = answered_items(study, trial.candidate)
    is_labelled = study.items.index.isin(trial.now["item"][trial.now["sampled"]].unique()) & is_answered
    if not is_labelled.any():
        return ""
    overall = is_exposed[is_answered].mean()
    at_most = exact_bound(int(is_exposed[is_labelled].sum()), int(is_labelled.sum()), tail=UNEVEN_TAIL)
    if at_most >= overall:
        return ""
    return (
        "That holds only for a random sample, and this is not one: the run gives an answer that can be costly on "
        f"{percent(overall)} of all items, but on {percent(is_exposed[is_labelled].mean())} of the labelled ones. "
        "Draw a sample, or give the strata in split.csv."
    )


def _only_stratum(trial: Trial, cases: pd.DataFrame) -> str | None:
    """In the user's own design with several strata, the one that holds all the cases at risk."""
    sample = design(trial.study)
    if sample.record is not Record.STRATA or not sample.is_users_own or len(sample.undrawn) == 1:
        return None
    strata = trial.study.split["stratum"].reindex(cases["item"]).unique()
    return str(strata[0]) if len(strata) == 1 else None


def _with_doubts(trial: Trial, check: Check, faults: Faults, cases: pd.DataFrame, unknown: pd.DataFrame) -> Check:
    """Say what the bound allows for and, if it does not settle the check, what would."""
    worst = faults.worst
    sentences = [check.summary]
    if worst.caught < 1:
        sentences.append(f"The bound allows for a judge that misses up to {percent(1 - worst.caught)} of failures.")
    if check.decision != Decision.FAIL:
        check = replace(check, cases=pd.concat([explained(unknown), check.cases]))
    if check.decision != Decision.CANNOT_TELL:
        return replace(check, summary=" ".join(sentences))

    by_people = replace(worst, caught=1)
    limit = faults.highest_bound
    depends_on_unknown = worst.share > faults.allowed or replace(faults.best, caught=1).upper() <= limit
    remedy = None
    if len(unknown) and depends_on_unknown:
        problems = "; ".join(unknown["why"].map(PROBLEMS).unique())
        sentences.append(f"It depends on {counted(len(unknown), 'case')}: {problems}.")
        remedy = trial.labelling(unknown)
    if remedy is None and worst.caught < 1:
        remedy = trial.labelling(cases[cases["by_judge"]])
    if worst.unseen.unreached:
        later = counted(worst.unseen.unreached, "case")
        sentences.append(f"It counts {later} as bad, as those items were added after the last sample.")
    elif worst.is_thin:
        sentences.append("The sample has too few of the items on which this run could go wrong.")

    needed = None
    if limit <= worst.share < faults.allowed:
        sentences.append("To pin down the target, have a second person rate more of the cases.")
    elif worst.share <= faults.allowed and by_people.upper() > limit:
        is_costly = check.name is CheckName.COSTLY_ERRORS
        more, needed = larger_sample(trial, by_people, limit, may_aim=is_costly)
        remedy = remedy or more
        if needed is None:
            sentences.append("At this rate, the whole catalogue has too few cases to show it.")
        elif not worst.is_thin:
            sentences.append(f"At this rate, showing it takes about {counted(needed, 'case')}.")
    return replace(check, summary=" ".join(sentences), shown=not faults.lacks_only_size, needed=needed, remedy=remedy)
