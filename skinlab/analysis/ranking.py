"""Which judge is best, and which cannot be told from it."""

import math
from dataclasses import dataclass

import pandas as pd

from skinlab.analysis.calibration import calibration
from skinlab.analysis.comparison import shared_cells
from skinlab.analysis.leading import NO_JUDGE, distinct_judges, merit, open_pairs
from skinlab.errors import SkinlabError
from skinlab.result import ChartedResult, for_view
from skinlab.stats import Estimate, draw, draw_difference
from skinlab.stats.estimate import ONE_SIDED, TWO_SIDED
from skinlab.study.fitted import is_fitted
from skinlab.study.folder import Study
from skinlab.study.memory import remembered
from skinlab.study.settings import Thresholds


@dataclass(frozen=True)
class Ranking(ChartedResult):
    """The judges, best first, by their kappa with the people outside the test set.

    `table` has a row for each: judge; `n` cells with kappa, low and high; `gap` to the best on the cells that they
    share, with gap_low and gap_high; `as_good`, if it cannot be told from the best; `complete`, if it answered nearly
    every cell; `cost` in dollars for 1,000 items; and its `permission`, with `test_kappa` if it has been tested.
    """

    table: pd.DataFrame
    best: str
    items: int
    simulated: bool
    thresholds: Thresholds = for_view()


@remembered
def rank_judges(study: Study) -> Ranking:
    """Rank a study's judges against the people, with paired intervals.

    The order comes from the labelled items outside the test set, so that choosing the winner does not flatter its
    test figure. A judge that left many cells unanswered ranks behind those that did not.

    Parameters
    ----------
    study
        A study with people's labels and one or more judges.

    Returns
    -------
    Ranking
        `best` names the first judge, and `table` has them all. With many judges the gaps' intervals are wider than
        95%, so that the truly best is called worse in about 5% of studies at most.

    Examples
    --------
    >>> import skinlab as sl
    >>> ranking = sl.rank_judges(sl.Study.open("skincare"))
    >>> bool(ranking.table["as_good"].iloc[0])
    True
    """
    judges = sorted(distinct_judges(study), key=lambda judge: merit(study, judge), reverse=True)
    if not judges:
        raise SkinlabError(NO_JUDGE)
    best = judges[0]
    tail = min(TWO_SIDED, ONE_SIDED / max(len(judges) - 1, 1))
    rows = []
    for judge in judges:
        kappa = draw(open_pairs(study, judge).tables()).estimate()
        gap = Estimate.undefined(0, "") if judge == best else _gap(study, judge, best, tail)
        tested = calibration(study, judge)
        rows.append(
            {
                "judge": judge,
                "n": kappa.n,
                **kappa.columns("kappa", ""),
                **gap.columns("gap"),
                "as_good": judge == best or gap.high >= 0,
                "complete": merit(study, judge)[0],
                "cost": _cost_per_thousand(study, judge),
                "test_kappa": tested.overall.kappa.value if tested.part == "test" else math.nan,
                "permission": tested.permission,
                "reviews": tested.reviews,
                "needs_cut": not tested.ranking.empty,
            }
        )
    return Ranking(
        table=pd.DataFrame(rows),
        best=best,
        items=open_pairs(study, best).compared["item"].nunique(),
        simulated=study.settings.simulated,
        thresholds=study.settings.thresholds,
    )


def _gap(study: Study, judge: str, best: str, tail: float) -> Estimate:
    """A judge's kappa minus the best one's, on the cells that both answered."""
    ours, theirs = open_pairs(study, judge), open_pairs(study, best)
    if ours.has_bad_class != theirs.has_bad_class:
        return Estimate.undefined(0, "One reviews values, and the other rates.")
    ours, theirs = shared_cells(study, ours, theirs)
    gap = draw_difference(ours.tables(), theirs.tables())
    return Estimate(gap.value, gap.lower(tail), gap.upper(tail), gap.n)


def _cost_per_thousand(study: Study, judge: str) -> float:
    """NaN where it is unknown. A fitted judge costs what its members do."""
    if is_fitted(study, judge):
        members = study.sources[judge].details["fit"]["members"]
        return sum(_cost_per_thousand(study, member) if member in study.sources else math.nan for member in members)
    return 1000 * float(study.calls(judge)["cost"].mean())
