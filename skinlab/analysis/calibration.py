"""A judge against the people's value, and what that permits it to do."""

import math
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from skinlab.analysis.error_share import MOST_COSTLY, ErrorShare, costly_share
from skinlab.analysis.evidence import Evidence, evidence
from skinlab.analysis.leading import required_judge
from skinlab.analysis.pairing import (
    Pairs,
    State,
    as_results,
    confusion,
    implied_scores,
    in_part,
    paired_on,
    same_judge,
)
from skinlab.analysis.permission import GRANTS, Figures, Permission, Shortfall, counts, figures, on_dimension
from skinlab.errors import SkinlabError
from skinlab.result import ChartedResult, for_view
from skinlab.stats import Estimate, auc, draw, rank_correlation
from skinlab.stats.counts import MOST_CLASSES
from skinlab.study import holdout
from skinlab.study.folder import Study
from skinlab.study.memory import remembered
from skinlab.study.settings import Dimension, Thresholds
from skinlab.study.spelling import among, name_key
from skinlab.text import listed

if TYPE_CHECKING:
    import altair as alt

MOST_UNREACHED = 0.01  # of the catalogue; costly cases are rare, so more than this could hold them all
MOST_SLICES = 30
RANKING = ["dimension", "statistic", "towards", "value", "low", "high", "n"]


@dataclass(frozen=True)
class Calibration(ChartedResult):
    """How far one judge can be trusted.

    Attributes
    ----------
    permission
        What it may do: gate, supervised, not_shown, not_held_out or unreliable.
    overall
        Its `counts`, `kappa` and `mcc` over all dimensions. `lower` and `upper` are the bounds that decide, and
        `shortfall` is the reason for having no permission.
    dimensions
        A row for each: `dimension`; `n` cells compared, of which `exact` agree (for reviews, `caught` of `bad`, and
        `false_alarms` among `good`); `kappa`, with `low` and `high`; `permission` and `shortfall`; `unattended`,
        whether it may decide alone; `to_people`, the values that a person must still check; and `costly` mistakes
        among the cases `at_risk`, with the bound `costly_upper` on that share.
    confusion
        dimension, truth (the people's answer), given (the judge's) and count.
    part, held_out
        The items that it was measured on, and whether they can earn it a permission.
    judges_tried
        How many judges were measured on the same test items. The lower bounds allow for them.
    pass_rule, implied_scores
        Figures like `overall`: for each item's result under the pass rule, and for the scores that reviews imply.
    """

    judge: str
    sources: list[str]  # those that share its identity, and so its figures
    part: str
    held_out: bool
    reviews: bool
    simulated: bool
    judges_tried: int
    spent: int  # test items that cannot vouch for this judge, as verdicts on them were readable before it was made
    overall: Figures
    dimensions: pd.DataFrame
    confusion: pd.DataFrame
    pooled_kappa: Estimate  # all dimensions in one table; for comparison only
    pass_rule: Figures | None
    implied_scores: Figures | None
    ranking: pd.DataFrame  # for scores on the judge's own scale: AUC or a rank correlation on each dimension
    slices: pd.DataFrame | None  # the figures for each value of `by`, on the items that may be listed
    by: str
    cross_validated: bool  # a fitted judge's answers on the items that it learnt from were made without them
    moved: int  # items that left the test set and still count
    as_read: bool  # labels that changed after verdicts were read count as they stood
    unlabelled: int  # held-out items that lack a label, and count both ways
    unreached: float  # the share of the catalogue that no held-out item stands for
    lacking_strata: list[str]
    has_test_part: bool = for_view()
    noun: str = for_view()
    unit: str = for_view()
    thresholds: Thresholds = for_view()
    minutes_per_item: float = for_view()
    folder: str = for_view()

    @property
    def permission(self) -> Permission:
        """What the judge may do, taken over all dimensions."""
        return self.overall.permission

    @property
    def fresh_items(self) -> int | None:
        """About how many fresh test items a judge that is not held out needs; None if its figures promise nothing."""
        overall = self.overall
        if self.held_out or overall.looks_like not in GRANTS or overall.more_items is None:
            return None
        return overall.counts.items + overall.more_items

    def confusion_chart(self, *, by_dimension: bool = False) -> "alt.TopLevelMixin":
        """The confusion matrix as an Altair chart: all dimensions summed, or a small one for each."""
        picture: alt.TopLevelMixin = self._view.confusion_chart(self, by_dimension=by_dimension)
        return picture


@dataclass(frozen=True)
class _Measured:
    """What one way of counting grants."""

    evidence: Evidence
    tried: int
    overall: Figures
    dimensions: pd.DataFrame


@remembered
def calibration(
    study: Study,
    judge: str | None = None,
    *,
    part: Literal["test", "dev", "all"] | None = None,
    by: str | None = None,
) -> Calibration:
    """Measure a judge against the people's value, and find what it may do. Only held-out items earn a permission.

    Parameters
    ----------
    study
        An open study.
    judge
        The judge's name. By default the one that study.toml names, or else the best on dev.
    part
        The items to measure it on. By default the test set; failing that dev; failing that all.
    by
        A column of the items. `slices` then has the figures for each of its values, and never from the test set.

    Returns
    -------
    Calibration
        `permission`, the figures in `overall` and `dimensions`, and the charts `chart()` and `confusion_chart()`.

    Examples
    --------
    >>> import skinlab as sl
    >>> result = sl.calibration(sl.Study.open("skincare"), "judge-v3")
    >>> print(result.permission, result.dimensions["unattended"].sum())
    supervised 7

    References
    ----------
    Cohen (1968), "Weighted kappa", Psychological Bulletin 70(4).
    """
    judge = required_judge(study, judge)
    measured = _weakest([_measured(study, judge, own) for own in evidence(study, judge, part)])
    used = measured.evidence
    pairs = used.pairs
    settings = study.settings
    test = holdout.items_in(study, "test")

    def beside(other: Pairs) -> Figures:
        return figures(other, settings.thresholds, tried=measured.tried, held_out=used.held_out)

    return Calibration(
        judge=judge,
        sources=same_judge(study, judge),
        part=used.part,
        held_out=used.held_out,
        reviews=pairs.has_bad_class,
        simulated=settings.simulated,
        judges_tried=measured.tried,
        spent=len(holdout.spent_test_items(study, judge)) if used.part == "test" else 0,
        overall=measured.overall,
        dimensions=measured.dimensions,
        confusion=confusion(pairs),
        pooled_kappa=_pooled_kappa(pairs),
        pass_rule=beside(as_results(pairs)) if pairs.rule else None,
        implied_scores=beside(implied_scores(study, pairs)) if pairs.has_bad_class else None,
        ranking=_ranking(pairs),
        slices=None if by is None else _slices(study, judge, _column(study, by)),
        by="" if by is None else _column(study, by),
        cross_validated="fit" in study.sources[judge].details and used.part != "test",
        moved=len(pd.Index(pairs.compared["item"].unique()).difference(test)) if used.held_out else 0,
        as_read=used.as_read,
        unlabelled=used.unlabelled,
        unreached=used.unreached,
        lacking_strata=list(used.lacking),
        has_test_part=bool(len(test)),
        noun=settings.noun,
        unit=settings.unit,
        thresholds=settings.thresholds,
        minutes_per_item=settings.minutes_per_item,
        folder=study.argument,
    )


def _measured(study: Study, judge: str, used: Evidence) -> _Measured:
    pairs = used.pairs
    thresholds = study.settings.thresholds
    tried = holdout.judges_tried(study, pairs.cells["item"].unique()) if used.part == "test" else 1
    overall = figures(pairs, thresholds, tried=tried, held_out=used.held_out)
    rows = []
    barred = []
    for name, scale in study.dimensions.items():
        cells = pairs.only(name)
        own = figures(cells, thresholds, tried=tried, held_out=used.held_out) if len(pairs.scales) > 1 else overall
        own = on_dimension(own, overall, safety=scale.safety, thresholds=thresholds)
        costly = costly_share(study, cells) if scale.costly else None
        if costly and own.permission.grants:
            own = _given_costly(own, costly, used)
            if not own.permission.grants:
                barred.append(own)
        rows.append(_row(name, scale, own, costly))
    dimensions = pd.DataFrame(rows)
    # A permission that costly mistakes have left with no dimension to work on is none.
    if barred and not dimensions["permission"].isin(GRANTS).any():
        overall = replace(overall, permission=barred[0].permission, shortfall=barred[0].shortfall)
    return _Measured(used, tried, overall, dimensions)


def _given_costly(own: Figures, costly: ErrorShare, used: Evidence) -> Figures:
    if costly.lower > MOST_COSTLY:
        return replace(own, permission=Permission.UNRELIABLE, shortfall=Shortfall.COSTLY)
    if used.unreached > MOST_UNREACHED:
        return replace(own, permission=Permission.NOT_SHOWN, shortfall=Shortfall.UNKNOWN_CASES)
    return own


def _row(name: str, scale: Dimension, own: Figures, costly: ErrorShare | None) -> dict[str, Any]:
    undefined = Estimate.undefined(0, "")
    is_unproven = costly is not None and costly.upper > MOST_COSTLY
    given_side = {given for _, given in scale.costly}
    return {
        "dimension": name,
        "safety": scale.safety,
        **asdict(own.counts),
        **own.kappa.columns("kappa", ""),
        **own.mcc.columns("mcc"),
        **(own.applies or undefined).columns("applies"),
        **(own.plain or undefined).columns("plain"),
        "note": own.kappa.note if math.isnan(own.kappa.low) else "",
        "lower": own.lower,
        "upper": own.upper,
        "weakest": own.weakest.value,
        "looks_like": own.looks_like,
        "more_items": own.more_items,
        "permission": own.permission.value,
        "shortfall": own.shortfall.value,
        "unattended": own.permission.grants and own.shortfall == Shortfall.NONE,
        "at_risk": costly.cases if costly else 0,
        "costly_upper": costly.upper if costly else math.nan,
        "more_at_risk": costly.more_cases(MOST_COSTLY) if costly else 0,
        "to_people": tuple(value for value in scale.values if is_unproven and value in given_side),
    }


def _weakest(versions: list[_Measured]) -> _Measured:
    """The figures that grant least, with no dimension allowed more than any of the versions allows it."""

    def generosity(own: _Measured) -> tuple[int, bool, float]:
        return own.overall.permission.rank, own.evidence.with_moved, float(np.nan_to_num(own.overall.lower, nan=-2))

    def row_generosity(row: pd.Series) -> tuple[int, bool, bool]:
        return Permission(row["permission"]).rank, row["unattended"], not row["to_people"]

    if len(versions) == 1:
        return versions[0]
    versions = sorted(versions, key=generosity)
    rows = [
        min((own.dimensions.iloc[at] for own in versions), key=row_generosity).to_dict()
        for at in range(len(versions[0].dimensions))
    ]
    return replace(versions[0], dimensions=pd.DataFrame(rows))


def _pooled_kappa(pairs: Pairs) -> Estimate:
    if len({value for scale in pairs.scales.values() for value in scale.values}) > MOST_CLASSES:
        return Estimate.undefined(0, "The scales differ.")
    return draw(pairs.tables("pooled")).estimate()


def _ranking(pairs: Pairs) -> pd.DataFrame:
    """How well scores on the judge's own scale order the people's values. `towards` is where high scores lead."""
    scored = pairs.cells[(pairs.cells["state"] == State.UNCUT) & (pairs.cells["truth"] >= 0)]
    rows = []
    for name, cells in scored.groupby("dimension", sort=False):
        scale = pairs.scales[str(name)]
        cells = cells[cells["truth"] != scale.off_code]
        values = [value for value in scale.values if value != scale.not_applicable]
        beside = {"groups": cells["group"], "sample_weight": cells["weight"]}
        statistic, towards = "rank_correlation", values[-1]
        if len(values) == 2:
            statistic = "auc"
            found = auc(cells["truth"] == scale.values.index(towards), cells["raw"], **beside)
            if not scale.ordered and found.value < 0.5:
                towards = values[0]
                found = auc(cells["truth"] == scale.values.index(towards), cells["raw"], **beside)
        elif scale.ordered:
            found = rank_correlation(cells["truth"], cells["raw"], **beside)
        else:
            found = Estimate.undefined(len(cells), "The values have no order.")
        rows.append((name, statistic, towards, found.value, found.low, found.high, found.n))
    return pd.DataFrame(rows, columns=RANKING)


def _column(study: Study, by: str) -> str:
    columns = {name_key(column): str(column) for column in study.items.columns}
    if name_key(by) not in columns:
        raise SkinlabError(f'The items have no column "{by}". They have {listed(study.items.columns, 40)}.')
    return columns[name_key(by)]


def _slices(study: Study, judge: str, by: str) -> pd.DataFrame:
    """Small slices would give single verdicts away, so no sealed item is in any."""
    may_be_listed = in_part(study, "all", judge) & ~among(study.items.index, holdout.sealed_items(study))
    pairs = paired_on(study, judge, may_be_listed)
    values = pairs.cells["item"].map(study.items[by])
    names = values[pairs.compared.index].value_counts().index
    if len(names) > MOST_SLICES:
        raise SkinlabError(f'"{by}" has {len(names):,} different values. Slice by a column with at most {MOST_SLICES}.')
    rows = []
    for name in names:
        cells = replace(pairs, cells=pairs.cells[values == name])
        kappa = draw(cells.tables()).estimate()
        mcc = draw(cells.tables("plain"), "mcc").estimate()
        rows.append({"slice": name} | asdict(counts(cells)) | kappa.columns("kappa", "") | mcc.columns("mcc"))
    return pd.DataFrame(rows, columns=None if rows else ["slice", "n", "items", "kappa", "low", "high"])
