"""A run against an independent second run: what may be published, and what must wait."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from skinlab.analysis.pairing import group_codes
from skinlab.errors import SkinlabError
from skinlab.result import ChartedResult, for_view
from skinlab.stats import share
from skinlab.study.answer_key import (
    Array,
    Basis,
    Outcome,
    answer_key,
    costly_pairs,
    outcomes_at,
    run_codes,
)
from skinlab.study.folder import Study
from skinlab.study.memory import remembered
from skinlab.study.ratings import labels
from skinlab.study.spelling import among
from skinlab.workflow.shipping.anchors import Anchors, check_anchors
from skinlab.workflow.shipping.answers import answered_items
from skinlab.workflow.shipping.cases import CELL, required_run


class Hold(StrEnum):
    """Why an item is held back, worst first."""

    SAFETY_FINDING = "safety_finding"
    COSTLY = "costly"
    MOVED_ANCHOR = "moved_anchor"
    SAFETY_DISAGREEMENT = "safety_disagreement"
    FINDING = "finding"
    REJECTED = "rejected"
    MISSING = "missing"
    DISAGREE = "disagree"


RANK = {why: rank for rank, why in enumerate(Hold)}
NOT_HELD = -1


@dataclass(frozen=True)
class Reconciliation(ChartedResult):
    """Two runs, cell by cell.

    `published` has item, dimension, value and reason. `queue` has a row for each reason to hold an item back, worst
    item first: item, dimension, why (a `Hold`), first, second, detail. In `dimensions`, `rate` is the disagreement
    over all cells that both answered, and `rate_applying` (with `low` and `high`) where either says that it applies.
    """

    run: str
    second: str
    anchors: Anchors
    published: pd.DataFrame
    queue: pd.DataFrame
    dimensions: pd.DataFrame
    unscored: int  # items that neither run has
    noun: str = for_view()
    simulated: bool = for_view()

    @property
    def held_for(self) -> dict[str, int]:
        """How many items wait for each reason, counting each under its worst."""
        counts = self.queue.drop_duplicates("item")["why"].value_counts()
        return {why.value: int(counts[why]) for why in Hold if why in counts}


def repeats(study: Study, run: str) -> list[str]:
    """The quarter's other runs of the same system, newest first: same fingerprint, or failing that the same rater."""
    source = study.source(run, "system")
    others = (study.sources[name] for name in reversed(study.names("system")) if name != run)
    return [other.name for other in others if (other.identity, other.quarter) == (source.identity, source.quarter)]


def second_run(study: Study, run: str | None = None) -> str:
    """A run's newest repeat, or else the quarter's only other run if that may be one; "" when there is none."""
    if not (run := study.run(run)) or study.gives_text(run):
        return ""
    if again := repeats(study, run):
        return again[0]
    source = study.sources[run]
    others = (study.sources[name] for name in study.names("system") if name != run)
    alike = [
        other.name for other in others if (other.fingerprint, other.quarter) == (source.fingerprint, source.quarter)
    ]
    if len(alike) == 1 and study.settings.current.baseline not in (run, *alike):
        return alike[0]
    return ""


def blocking_findings(study: Study, run: str) -> pd.DataFrame:
    """The findings of the study's rules that block a run's items, and are not waived."""
    from skinlab.workflow.catalogue import lint_run  # studies with no rules need not load them

    return lint_run(study, run).blocking


def reconcile(study: Study, run: str | None = None, second: str | None = None) -> Reconciliation:
    """Publish the items on which two runs agree, unless a rule blocks them or people know a value to be wrong.

    Parameters
    ----------
    study
        A study with two runs of values.
    run
        The run to publish. By default, the current run.
    second
        An independent run of the same system. By default, the newest repeat of `run`.

    Returns
    -------
    Reconciliation
        The values that may be `published`, the `queue` for review, the `anchors`, and the disagreement on each of the
        `dimensions`.

    Examples
    --------
    >>> import skinlab as sl
    >>> result = sl.reconcile(sl.Study.open("skincare"))
    >>> result.second, result.queue["why"][0]
    ('2026Q4-b', 'safety_finding')
    """
    run = required_run(study, run)
    second = study.run(second) if second else second_run(study, run)
    if study.gives_text(run) or study.gives_text(second):
        raise SkinlabError("Runs of free text cannot be compared case by case. Use `skinlab gate` for them.")
    if second in ("", run):
        raise SkinlabError(
            f'"{run}" needs an independent second run. Score again under a new name, or name one with --second.'
        )
    return _reconciled(study, run, second)


@remembered
def _reconciled(study: Study, run: str, second: str) -> Reconciliation:
    scored = answered_items(study, run) | answered_items(study, second)
    held = [_held_cells(study, run, second, scored)]
    if study.settings.rules and len(findings := blocking_findings(study, run)):
        held.append(_held_by_rules(findings))
    queue = _worst_first(pd.concat(held))
    return Reconciliation(
        run=run,
        second=second,
        anchors=check_anchors(study, run),
        published=_published(study, run, queue["item"]),
        queue=queue,
        dimensions=_disagreement(study, run_codes(study, run), run_codes(study, second)),
        unscored=int((~scored).sum()),
        noun=study.settings.noun,
        simulated=study.settings.simulated,
    )


def _held_cells(study: Study, run: str, second_name: str, scored: Array) -> pd.DataFrame:
    """The cells that stand against their item, each with the `rank` of its worst reason."""
    first = run_codes(study, run)
    second = run_codes(study, second_name)
    dimensions = list(study.dimensions.values())
    on = np.arange(len(first)) % len(dimensions)
    costly = costly_pairs(study)
    rated = outcomes_at(study, run, np.flatnonzero(answer_key(study, run).basis))
    failed = rated[rated["outcome"] == Outcome.FAIL]
    cells = np.arange(len(first))

    both = (first >= 0) & (second >= 0)
    differ = both & (first != second)
    fails = np.isin(cells, failed.index)
    one_is_costly = differ & (costly[on, first, second] | costly[on, second, first])
    reasons = {
        Hold.COSTLY: np.isin(cells, failed.index[failed["costly"]]) | one_is_costly,
        Hold.MOVED_ANCHOR: np.isin(cells, failed.index[failed["basis"] == Basis.ANCHOR]),
        Hold.SAFETY_DISAGREEMENT: differ & np.array([dimension.safety for dimension in dimensions])[on],
        Hold.REJECTED: fails,
        Hold.MISSING: ~both & scored.repeat(len(dimensions)),
        Hold.DISAGREE: differ,
    }
    rank = np.select(list(reasons.values()), [RANK[why] for why in reasons], NOT_HELD)
    at = np.flatnonzero(rank != NOT_HELD)
    held = outcomes_at(study, run, at)
    is_ordered = np.array([dimension.ordered for dimension in dimensions])[on[at]]
    return held[CELL].assign(
        rank=rank[at],
        first=held["given"],
        second=labels(second[at], on[at], study.dimensions),
        detail=("people give " + held["truth"]).where(fails[at] & (held["truth"] != ""), ""),
        gap=np.where(differ[at] & is_ordered, np.abs(first[at] - second[at]), 0),
    )


def _held_by_rules(findings: pd.DataFrame) -> pd.DataFrame:
    rank = np.where(findings["kind"] == "safety", RANK[Hold.SAFETY_FINDING], RANK[Hold.FINDING])
    detail = findings["rule"] + ": " + findings["evidence"]
    return findings[CELL].assign(rank=rank, first="", second="", detail=detail, gap=0)


def _worst_first(held: pd.DataFrame) -> pd.DataFrame:
    by_item = held.groupby("item")
    held = held.assign(worst=by_item["rank"].transform("min"), widest=-by_item["gap"].transform("max"))
    held = held.sort_values(["worst", "widest", "item", "rank"], ignore_index=True)
    why = pd.array([why.value for why in Hold], dtype="str").take(held["rank"].to_numpy())
    return held.assign(why=why)[[*CELL, "why", "first", "second", "detail"]]


def _published(study: Study, run: str, held: pd.Series) -> pd.DataFrame:
    """The run's values on the items that are not held, in the order of the cells."""
    rows = study.ratings(run)
    cell = rows["cell"].to_numpy()
    is_held = among(study.items.index, held)
    kept = np.flatnonzero((cell >= 0) & ~is_held[cell // len(study.dimensions)])
    kept = kept[np.argsort(cell[kept], kind="stable")]
    published = rows[[*CELL, "reason"]].iloc[kept].reset_index(drop=True)
    values = labels(run_codes(study, run)[cell[kept]], cell[kept] % len(study.dimensions), study.dimensions)
    published.insert(len(CELL), "value", values)
    return published


def _disagreement(study: Study, first_run: Array, second_run: Array) -> pd.DataFrame:
    count = len(study.dimensions)
    groups = group_codes(study)
    rows = []
    for on, (name, dimension) in enumerate(study.dimensions.items()):
        first = first_run[on::count]
        second = second_run[on::count]
        both = (first >= 0) & (second >= 0)
        differ = first != second
        applying = both & ((first != dimension.off_code) | (second != dimension.off_code))
        rate = share(differ[applying], groups=groups[applying]).estimate()
        counts = {"cells": both.sum(), "applying": applying.sum(), "disagree": differ[both].sum()}
        rows.append({"dimension": name, **counts, **rate.columns("rate_applying", "")})
    table = pd.DataFrame(rows)
    return table.assign(rate=table["disagree"] / table["cells"])
