"""The gate's checks. Each takes a trial of the candidate, and counts the cases with no verdict both ways."""

import math
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np
import pandas as pd

from skinlab.result import Result
from skinlab.stats import Estimate
from skinlab.study.answer_key import Outcome
from skinlab.workflow.shipping.cases import CASE, PROBLEMS


class Decision(StrEnum):
    """What a check, or the whole gate, comes to. An earlier one outranks a later."""

    FAIL = "fail"
    CANNOT_TELL = "cannot_tell"
    PASS = "pass"
    NOT_SET = "not_set"


class CheckName(StrEnum):
    """The checks, in the order in which they are shown."""

    ANCHORS = "anchors"
    LINT = "lint"
    OVERALL_RATE = "overall_rate"
    COSTLY_ERRORS = "costly_errors"
    REGRESSIONS = "regressions"
    LATENCY = "latency"
    COST = "cost"
    GOLDEN_SET = "golden_set"


class Step(StrEnum):
    """A way to settle a check."""

    LABEL = "label"  # rate the golden cases that have no verdict from people
    LABEL_BASELINE = "label_baseline"  # rate the baseline's answers where the candidate fails
    ADJUDICATE = "adjudicate"
    DRAW = "draw"  # sample more of the study's items, and label them
    ADD_ITEMS = "add_items"  # the study has too few left to draw
    REPEAT_BASELINE = "repeat_baseline"


@dataclass(frozen=True)
class Remedy:
    """The cheapest step towards settling a check: about how many items people must label, and their hours."""

    step: Step
    items: int = 0
    hours: float = 0
    quotas: dict[str, int] = field(default_factory=dict)  # for a draw, as `sample` takes them


@dataclass(frozen=True)
class Check(Result):
    """One check's decision. Figures that do not apply are NaN or None."""

    name: CheckName
    decision: Decision
    summary: str
    # Each case has item, dimension, given and problem. A check that passes may have cases, but no items at fault.
    cases: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=[*CASE, "problem", "by_judge"]))
    items: list[str] = field(default_factory=list)
    value: float = math.nan  # with unknown cases counted against it
    bound: float = math.nan  # one-sided 95%; for latency, on the share of calls over budget
    threshold: float = math.nan
    n: int = 0
    needed: int | None = None  # about how many cases in all would show it; None if they cannot be had
    shown: bool = True  # False where the observed figure meets the threshold, and only the sample's size is lacking
    waived: list[str] = field(default_factory=list)
    withheld: int = 0  # cases not listed, as that would show a judge's verdict on the test set
    judged: int = 0  # cases that rest on the judge
    kappa: Estimate | None = None  # that judge's
    remedy: Remedy | None = None  # None where no labels would settle it, or none are needed

    @property
    def title(self) -> str:
        """The check's name in words."""
        return str(self._view.title(self))


def decided(*, is_shown: bool, is_possible: bool) -> Decision:
    """A threshold passes if the bound meets it, and fails if it is missed even with every unknown case good."""
    if is_shown:
        return Decision.PASS
    return Decision.CANNOT_TELL if is_possible else Decision.FAIL


def with_problem(rows: pd.DataFrame, problem: str | pd.Series) -> pd.DataFrame:
    """Rows as a check lists them, costly ones first."""
    listed = rows.reindex(columns=CASE, fill_value="").assign(problem=problem, by_judge=rows.get("by_judge", False))
    if "costly" not in rows:
        return listed
    return listed.iloc[np.argsort(~rows["costly"], kind="stable")]


def explained(cases: pd.DataFrame) -> pd.DataFrame:
    """Golden cases as a check lists them: with the right answer, or why there is no verdict."""
    has_truth = (cases["truth"] != "") & ~cases["by_judge"]
    wrong = ("should be " + cases["truth"]).where(has_truth, "not acceptable")
    wrong = wrong + np.where(cases["costly"], " (costly)", "") + np.where(cases["by_judge"], ", says the judge", "")
    return with_problem(cases, wrong.where(cases["outcome"] == Outcome.FAIL, cases["why"].map(PROBLEMS)))
