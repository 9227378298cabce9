"""How well the people agree with each other, and so whether the rubric or the judge needs the work."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal

import numpy as np
import pandas as pd

from skinlab.analysis.leading import leading_judge
from skinlab.analysis.pairing import ACCEPT
from skinlab.analysis.panel import Panel, panel
from skinlab.result import ChartedResult, Result, for_view
from skinlab.stats import AltTest, Draws, Estimate, alt_test, draw, draw_difference
from skinlab.study.answer_key import Array
from skinlab.study.folder import Study
from skinlab.study.memory import remembered
from skinlab.study.settings import Thresholds

EXPERT_EPSILON = 0.2
FEWEST_SPLITS = 3  # cells on which people differ; with fewer, a low kappa says only that one answer is rare

Question = Literal["level", "applies"]


class Diagnosis(StrEnum):
    """Whether the rubric or the judge needs the work, from the most pressing answer to the least."""

    RUBRIC_PROBLEM = "rubric_problem"
    JUDGE_PROBLEM = "judge_problem"
    NO_PANEL = "no_panel"  # no two people share a cell
    NOT_ENOUGH_DATA = "not_enough_data"
    PEOPLE_AGREE = "people_agree"  # and no judge shares their cells
    AT_CEILING = "at_ceiling"


@dataclass(frozen=True)
class PanelFigures:
    """People against people, beside judge against people, on one dimension or within all."""

    diagnosis: Diagnosis
    leans: Diagnosis  # the diagnosis on the estimates alone
    about: Question  # what it rests on: the level given, or whether the dimension applies at all
    lower: float  # the one-sided 95% bounds of the people's kappa that it rests on
    upper: float
    items: int
    agreement: Estimate  # the share of people's pairs that give the same answer
    fleiss: Estimate  # unweighted
    people: Estimate  # kappa of people's pairs, quadratic on ordered scales; the same whichever judge is named
    judge: Estimate  # the same for (person, judge) pairs, on the panel's cells that the judge rated
    gap: Estimate  # judge minus people, both on those cells
    applies: Estimate | None  # the people's kappa on whether the dimension applies


@dataclass(frozen=True)
class Ceiling(ChartedResult):
    """The diagnosis over all dimensions, and in `dimensions` the same fields for each, flat."""

    judge: str
    raters: tuple[str, ...]
    reviews: bool
    simulated: bool
    overall: PanelFigures
    dimensions: pd.DataFrame
    unit: str = for_view()
    thresholds: Thresholds = for_view()

    @property
    def vague(self) -> list[str]:
        """The dimensions on which the people are shown to disagree."""
        return list(self.dimensions["dimension"][self.dimensions["diagnosis"] == Diagnosis.RUBRIC_PROBLEM])

    @property
    def unsure(self) -> list[str]:
        """The dimensions on which the people disagree, or seem to: the product should sound less sure there."""
        return list(self.dimensions["dimension"][self.dimensions["leans"] == Diagnosis.RUBRIC_PROBLEM])


@remembered
def ceiling(study: Study, judge: str | None = None) -> Ceiling:
    """Find how well the people agree with each other, and hold a judge against that.

    It takes the cells that two or more people rated, before any adjudication. The judge is compared with one
    person at a time, as the people are with each other.

    Parameters
    ----------
    study
        A study in which at least two people rated some of the same cells.
    judge
        The judge's name. By default the current judge; "" for the people alone.

    Returns
    -------
    Ceiling
        `overall` has the diagnosis, the people's kappa and the judge's. `dimensions` has a row of the same for
        each dimension, and `chart()` draws them.

    Examples
    --------
    >>> import skinlab as sl
    >>> result = sl.ceiling(sl.Study.open("skincare"))
    >>> result.vague
    ['dullness']
    """
    judge = "" if judge == "" else leading_judge(study, judge)
    whole = panel(study, judge)
    thresholds = study.settings.thresholds
    overall = diagnose(whole, thresholds)
    rows = [
        _row(name, diagnose(whole.only(name), thresholds) if len(study.dimensions) > 1 else overall)
        for name in study.dimensions
    ]
    return Ceiling(
        judge=judge,
        raters=whole.raters,
        reviews=whole.reviews,
        simulated=study.settings.simulated,
        overall=overall,
        dimensions=pd.DataFrame(rows),
        unit=study.settings.unit,
        thresholds=thresholds,
    )


def _row(dimension: str, figures: PanelFigures) -> dict[str, Any]:
    applies = figures.applies or Estimate.undefined(0, "")
    return {
        "dimension": dimension,
        "diagnosis": figures.diagnosis.value,
        "leans": figures.leans.value,
        "about": figures.about,
        "lower": figures.lower,
        "upper": figures.upper,
        "items": figures.items,
        **figures.agreement.columns("agreement"),
        **figures.fleiss.columns("fleiss"),
        **figures.people.columns("people"),
        **figures.judge.columns("judge"),
        **figures.gap.columns("gap"),
        **applies.columns("applies"),
        "n": figures.people.n,
        "note": figures.people.note if math.isnan(figures.people.low) else "",
    }


def diagnose(whole: Panel, thresholds: Thresholds) -> PanelFigures:
    """Diagnose the levels given and, where a scale has "does not apply", that question too. The worse one stands."""
    level = _facet(whole, "level", thresholds)
    applies = None
    if any(scale.not_applicable for scale in whole.scales.values()):
        applies = _facet(whole, "applies", thresholds)
    worse = level
    if applies and not math.isnan(applies.people.value) and applies.rank < level.rank:
        worse = applies
    plain = whole.tables("plain")
    return PanelFigures(
        diagnosis=worse.diagnosis if len(whole.cells) else Diagnosis.NO_PANEL,
        leans=worse.leans if len(whole.cells) else Diagnosis.NO_PANEL,
        about=worse.question,
        lower=worse.people.lower(),
        upper=worse.people.upper(),
        items=whole.cells["item"].nunique(),
        agreement=draw(plain, "exact").estimate(),
        fleiss=draw(plain).estimate(),
        people=level.people.estimate(),
        judge=level.judge.estimate(),
        gap=level.gap.estimate(),
        applies=applies.people.estimate() if applies else None,
    )


@dataclass(frozen=True)
class _Facet:
    question: Question
    diagnosis: Diagnosis
    leans: Diagnosis
    people: Draws
    judge: Draws
    gap: Draws

    @property
    def rank(self) -> tuple[int, int]:
        worst_first = list(Diagnosis)
        return worst_first.index(self.diagnosis), worst_first.index(self.leans)


def _facet(whole: Panel, question: Question, thresholds: Thresholds) -> _Facet:
    """The first that holds, on one-sided 95% bounds: the people disagree, the judge is worse, or it is as good."""
    everyone = whole.tables(question)
    people = draw(everyone)
    is_judged = np.asarray(whole.tables(question, judge=True).b) >= 0
    judged = whole.take(is_judged) if is_judged.any() else whole
    among = judged.tables(question)
    against = judged.tables(question, judge=True)
    gap = draw_difference(against, among)

    def diagnosis(people_low: float, people_high: float, gap_low: float, gap_high: float) -> Diagnosis:
        if people_high < thresholds.ceiling:
            return Diagnosis.RUBRIC_PROBLEM
        if gap_high < 0:
            return Diagnosis.JUDGE_PROBLEM
        if people_low >= thresholds.ceiling and not is_judged.any():
            return Diagnosis.PEOPLE_AGREE
        if people_low >= thresholds.ceiling and gap_low > -thresholds.ceiling_margin:
            return Diagnosis.AT_CEILING
        return Diagnosis.NOT_ENOUGH_DATA

    leans = diagnosis(people.value, people.value, gap.value, gap.value + thresholds.ceiling_margin)
    if leans is Diagnosis.RUBRIC_PROBLEM and _splits(everyone.a) < FEWEST_SPLITS:
        leans = Diagnosis.NOT_ENOUGH_DATA
    return _Facet(
        question=question,
        diagnosis=diagnosis(people.lower(), people.upper(), gap.lower(), gap.upper()),
        leans=leans,
        people=people,
        judge=draw(against.take((among.a >= 0).sum(axis=1) >= 2)),
        gap=gap,
    )


def _splits(codes: Array) -> int:
    """On how many cells the people gave different answers."""
    highest = codes.max(axis=1, keepdims=True, initial=0)
    return int(((codes >= 0) & (codes != highest)).any(axis=1).sum())


@dataclass(frozen=True)
class SecondOpinion(Result):
    """The alternative annotator test of a judge, and of one that gives `constant_answer` to everything."""

    judge: AltTest
    constant: AltTest
    constant_answer: str
    reviews: bool = for_view(False)


@remembered
def second_opinion(study: Study, judge: str | None = None) -> SecondOpinion:
    """Ask whether the judge is as good as one of the people, by the alternative annotator test.

    It grants no permission, since a constant answer can pass where one label prevails. A constant judge is therefore
    tested beside the real one.

    Parameters
    ----------
    study
        A study in which two or more people and the judge rated the same cells.
    judge
        The judge's name. By default the current judge.

    Returns
    -------
    SecondOpinion
        `judge` and `constant` each have `passed`, and a row for each person in `people`.

    References
    ----------
    Calderon, Reichart and Dror (2025), "The Alternative Annotator Test for LLM-as-a-Judge".

    Examples
    --------
    >>> import skinlab as sl
    >>> len(sl.second_opinion(sl.Study.open("invoices")).judge.people)
    2
    """
    whole = panel(study, leading_judge(study, judge))
    judged = whole.take(whole.judge >= 0)
    if not len(judged.cells):
        untested = AltTest(
            math.nan, math.nan, pd.DataFrame(), 0, "No case has both a judge's verdict and two people's labels."
        )
        return SecondOpinion(untested, untested, "")
    people = pd.DataFrame(np.where(judged.codes < 0, np.nan, judged.codes), columns=list(judged.raters))
    is_numeric = all(scale.ordered and not scale.not_applicable for scale in judged.scales.values())

    def tested(codes: Array) -> AltTest:
        answers = pd.Series(codes, dtype=float)
        return alt_test(people, answers, scoring="neg_rmse" if is_numeric else "accuracy", epsilon=EXPERT_EPSILON)

    if judged.reviews:
        return SecondOpinion(tested(judged.judge), tested(np.full(len(people), ACCEPT)), "accept", reviews=True)
    return SecondOpinion(tested(judged.judge), tested(_commonest(judged)), "the commonest value")


def _commonest(some: Panel) -> Array:
    """For each cell, the code that people gave most often on its dimension."""
    on = some.cells["on"].to_numpy()
    cell, rater = np.nonzero(some.codes >= 0)
    counts = pd.crosstab(on[cell], some.codes[cell, rater])
    return np.asarray(counts.idxmax(axis=1).reindex(on))
