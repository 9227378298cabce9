"""The share of a whole catalogue's answers that people would accept, corrected for the judge and for the sampling."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from skinlab.analysis.calibration import calibration
from skinlab.analysis.pairing import in_part
from skinlab.result import ChartedResult, for_view
from skinlab.stats import Estimate, corrected_rate
from skinlab.stats.estimate import TWO_SIDED
from skinlab.study.answer_key import Array, Outcome, stacked
from skinlab.study.folder import Study
from skinlab.study.holdout import held_out_items
from skinlab.study.memory import remembered
from skinlab.study.spelling import among
from skinlab.study.weights import STRATUM, Record, chances, design, drawn, population, sampling_weights
from skinlab.text import counted
from skinlab.workflow.shipping.answers import answered_items, cases_by_item
from skinlab.workflow.shipping.bounds import Tally, unseen
from skinlab.workflow.shipping.cases import NO_LABEL, golden_cases, required_run
from skinlab.workflow.shipping.judging import NO_VERDICT, chosen_judge, judge_answers

LEAST_COVERED = 0.99  # of the catalogue, by strata that have a rated item
NOT_COVERED = "People have not yet rated answers on every kind of item that was sampled."


@dataclass(frozen=True)
class CatalogueRate(ChartedResult):
    """A run's acceptable rate. Estimates count items.

    A sampled cell that people have not settled counts as bad in the value and the lower limit, and as good in `at_best`
    and the upper limit. `notes` says what was left out, and why the judge was not used if it was not.
    """

    run: str
    judge: str
    corrected: Estimate
    at_best: float
    unknown: int
    people_alone: Estimate  # from the whole sample, weighted, with no judge
    reliance: float  # how far `corrected` leans on the judge, from 0 to 1
    judge_rate: float  # the share of its verdicts that accept, with no correction; NaN if it gave none
    judged: int  # items
    kappa: Estimate | None
    notes: list[str]
    noun: str = for_view()
    simulated: bool = for_view()


@dataclass(frozen=True)
class Rated:
    """A rate with its unknown cases counted as bad, and its value if they are good."""

    estimate: Estimate
    at_best: float = math.nan
    reliance: float = 0


@remembered
def catalogue_rate(study: Study, run: str | None = None, judge: str | None = None) -> CatalogueRate:
    """Estimate the share of a run's answers that people would accept.

    It rests on people's verdicts on the sample, weighted for the sampling. A judge's verdicts on everything narrow it,
    as far as they match the people's on the test set.

    Parameters
    ----------
    study
        A study with a run and people's labels.
    run
        By default, the current run.
    judge
        The judge that may help; "" for none. By default, the study's.

    Returns
    -------
    CatalogueRate
        The `corrected` rate with its 95% interval, beside the people's alone and the judge's raw figure.

    References
    ----------
    Angelopoulos et al. (2023), "PPI++: Efficient Prediction-Powered Inference", arXiv:2311.01453.

    Examples
    --------
    >>> import skinlab as sl
    >>> round(sl.catalogue_rate(sl.Study.open("invoices")).corrected.value, 3)
    0.926
    """
    run = required_run(study, run)
    judge = chosen_judge(study, judge)
    answered = answered_items(study, run)
    cases = golden_cases(study, run)
    cases = cases[(cases["stands_for"] > 0) & among(cases["item"], study.items.index[answered])]
    sample = _by_item(study, cases[cases["sampled"]])
    notes = _on_the_sample(study, cases, answered)

    weighted = _weighted(study, sample)
    people = helped = _over_the_catalogue(study, run, cases, _estimate(weighted))
    verdicts = _judges_verdicts(study, run, judge) if judge else pd.Series(dtype=float)
    if verdicts.count():
        held_out = _weighted(study, sample[sample.index.isin(held_out_items(study, judge))], within=sample)
        if reason := _why_not_the_judge(study, judge, answered, verdicts, weighted, held_out):
            notes.append(f"The estimate does not use the judge, as {reason}.")
        else:
            sharpened = _estimate(weighted, *_held_out_verdicts(verdicts, weighted, held_out))
            helped = _over_the_catalogue(study, run, cases, sharpened)
    if later := unseen(study, run, cases_by_item(study, run)).unreached:
        notes.append(
            f"The interval allows for {counted(later, 'answer')} on items that were added after the last sample."
        )
    if not answered.all():
        notes.append(f"The run has no answer on {counted((~answered).sum(), 'item')}, which the rate leaves out.")

    return CatalogueRate(
        run=run,
        judge=judge,
        corrected=helped.estimate,
        at_best=helped.at_best,
        unknown=int((~cases["outcome"].isin([Outcome.PASS, Outcome.FAIL])).sum()) if len(weighted) else 0,
        people_alone=people.estimate,
        reliance=helped.reliance,
        judge_rate=float(verdicts.mean()),
        judged=int(verdicts.count()),
        kappa=calibration(study, judge).overall.kappa if verdicts.count() else None,
        notes=notes,
        noun=study.settings.noun,
        simulated=study.settings.simulated,
    )


def _by_item(study: Study, cases: pd.DataFrame) -> pd.DataFrame:
    """The sampled items with their strata, their share of good cells at worst and at best, and whether any is rated."""
    cases = cases.assign(
        worst=cases["outcome"] == Outcome.PASS,
        best=cases["outcome"] != Outcome.FAIL,
        cells=1,
        rated=~cases["why"].isin(NO_LABEL),
    )
    items = cases.groupby("item").agg({"worst": "mean", "best": "mean", "cells": "sum", "rated": "any"})
    if drawn(study).empty:
        return items.assign(draw="", stratum="")
    return drawn(study)[STRATUM].join(items, how="inner")


def _on_the_sample(study: Study, cases: pd.DataFrame, answered: Array) -> list[str]:
    if design(study).record is Record.NOTHING:
        assumption = "No strata are on record, so the rated items are taken to be a simple random sample."
        return [assumption] if len(cases) else []
    rated = study.items.index[answered].intersection(stacked(study, "human")["item"].unique())
    by_hand = rated.difference(design(study).stands_for.index)
    return [f"Left out {counted(len(by_hand), 'rated item')} that no sample drew."] if len(by_hand) else []


def _weighted(study: Study, some: pd.DataFrame, *, within: pd.DataFrame | None = None) -> pd.DataFrame:
    """The items with their weights; none if some stratum, of theirs or of the sample `within`, has no rated item."""
    strata = (some if within is None else within)[STRATUM].drop_duplicates()
    rated = some.loc[some["rated"], STRATUM].drop_duplicates()
    frame = chances(study).query("chance > 0")
    if len(frame):
        is_covered = frame.merge(rated)["item"].nunique() >= LEAST_COVERED * frame["item"].nunique()
    else:
        # Each draw samples the whole, so one that covers its strata is enough.
        lacking = strata.merge(rated, how="left_anti")["draw"]
        is_covered = not strata["draw"].isin(lacking).all()
    if not is_covered:
        return some[:0].assign(weight=1.0)
    return some.assign(weight=sampling_weights(study, some.index))


def _judges_verdicts(study: Study, run: str, judge: str) -> pd.Series:
    """The share of each item's cases that the judge accepts, on the items that may count in its figures."""
    verdicts, _ = judge_answers(study, judge, run)
    verdicts = np.where(verdicts == NO_VERDICT, np.nan, verdicts).reshape(len(study.items), -1)
    return pd.DataFrame(verdicts, index=study.items.index)[in_part(study, "all", judge)].mean(axis=1)


def _why_not_the_judge(
    study: Study, judge: str, answered: Array, verdicts: pd.Series, sample: pd.DataFrame, held_out: pd.DataFrame
) -> str:
    """Why the judge cannot narrow the estimate; "" if it can."""
    # Strata that add up to more than items.csv stand for a population that the judge has not seen.
    size = np.fmax(len(study.items), population(study)) - (~answered | ~in_part(study, "all", judge)).sum()
    if verdicts.count() < (1 - study.settings.thresholds.failed_calls) * size:
        return f"it has seen only {verdicts.count():,} of {size:,.0f} items"
    if len(sample) > size / 2:
        return "people have rated most of the items"
    if math.isnan(_estimate(held_out).estimate.low):
        return "too few test items have people's verdicts"
    if verdicts.reindex(_beyond_the_draws(study)).count() > (1 - LEAST_COVERED) * size:
        return "it has judged items that no sample could draw"
    return ""


def _beyond_the_draws(study: Study) -> pd.Index:
    """The items that came after the last draw, or were labelled before the first."""
    sample = design(study)
    if sample.record is not Record.CHANCES:
        return study.items.index[:0]
    return sample.unreached.append(sample.stands_for.index.difference(drawn(study).index))


def _held_out_verdicts(verdicts: pd.Series, sample: pd.DataFrame, held_out: pd.DataFrame) -> tuple[Array, float]:
    """The judge's mean verdict on each sampled item, and its rate on everything.

    Every label then counts, but only test items tell how the judge errs: on the rest it stands at its own rate. Each
    test item's distance from that rate is scaled by how many sampled items it stands for, so that they average to 0.
    """
    stands_for = (held_out["weight"] / sample["weight"]).reindex(sample.index)
    rate = float(verdicts.mean())
    distance = (verdicts.reindex(sample.index) - rate) * stands_for / stands_for.max()
    return (rate + distance).clip(0, 1).to_numpy(), rate


def _estimate(sample: pd.DataFrame, judge: Array | None = None, judge_rate: float | None = None) -> Rated:
    """The rate over the items that the draws could reach."""
    if sample.empty:
        return Rated(Estimate.undefined(0, NOT_COVERED))
    strata = sample.groupby([*STRATUM, sample["weight"].round(6).to_numpy()])
    worst, best = (
        corrected_rate(
            sample[side].to_numpy(),
            judge,
            strata=strata.ngroup().to_numpy(),
            sizes=strata["weight"].transform("sum").to_numpy(),
            judge_rate=judge_rate,
            cells=sample["cells"].mean(),
        )
        for side in ("worst", "best")
    )
    high = float(np.maximum(worst.estimate().high, best.estimate().high))
    return Rated(replace(worst.estimate(), high=high), max(best.value, worst.value), worst.reliance)


def _over_the_catalogue(study: Study, run: str, cases: pd.DataFrame, reached: Rated) -> Rated:
    """Add what no draw could reach: items labelled before the first, and later items, which count both ways."""
    rate = reached.estimate
    if math.isnan(rate.value):
        return reached
    known = cases[~cases["sampled"]]
    size = cases["stands_for"].sum()
    in_draws = size - len(known)
    at_worst = (known["outcome"] == Outcome.PASS).sum()
    at_best = (known["outcome"] != Outcome.FAIL).sum()
    outside = unseen(study, run, cases_by_item(study, run))
    whole = size + outside.unreached

    low = (in_draws * rate.low + at_worst) / whole
    high = (in_draws * rate.high + at_best + outside.unreached) / whole
    failures = Tally.of(cases, cases["outcome"] != Outcome.PASS, outside)
    if failures.is_thin:
        low = np.minimum(low, 1 - failures.upper(TWO_SIDED))
    value = round(float((in_draws * rate.value + at_worst) / size), 14)
    best = round(float((in_draws * reached.at_best + at_best) / size), 14)
    return Rated(replace(rate, value=value, low=float(low), high=float(high)), best, reached.reliance)
