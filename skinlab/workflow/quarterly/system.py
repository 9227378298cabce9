"""The report's figures about the system's current run."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from skinlab.result import for_view
from skinlab.skincare.lint import Stake
from skinlab.study.folder import Study
from skinlab.study.guide import edited_guides
from skinlab.study.memory import remembered
from skinlab.study.splits import golden_set
from skinlab.text import shortened
from skinlab.workflow.catalogue import audit_routines, lint_run
from skinlab.workflow.shipping.anchors import AnchorState, check_anchors
from skinlab.workflow.shipping.carrying import Carried, carry
from skinlab.workflow.shipping.cases import CELL, at_risk, can_be_costly, golden_cases, usual_baseline
from skinlab.workflow.shipping.failures import causes, shortfalls, verdicts
from skinlab.workflow.shipping.gate import Gate, gate
from skinlab.workflow.shipping.rate import CatalogueRate, catalogue_rate
from skinlab.workflow.shipping.reconciliation import Reconciliation, reconcile, second_run


@dataclass(frozen=True)
class Costly:
    """Costly mistakes in the golden set, by the people's word. `unsettled` cases could yet prove costly."""

    declared: bool  # whether the rubric calls any mistake costly
    at_risk: int
    unsettled: int
    unseen: int  # items outside the golden set
    cases: pd.DataFrame  # item, dimension, given, truth


@dataclass(frozen=True)
class Rules:
    """What the study's rules find, counted in products. `by_rule` counts open findings."""

    blocked: int
    unsafe: int  # blocked by a safety rule
    doubtful: int  # only warned of by one
    unchecked: int
    waived: int  # findings
    by_rule: pd.DataFrame  # rule, severity, kind, findings, products
    safety: pd.DataFrame  # the findings behind `unsafe`


@dataclass(frozen=True)
class Routines:
    """Every profile's routine, made from the published scores and held against the rules."""

    routines: int
    unsafe: int
    with_gap: int
    gaps: dict[str, int]


@dataclass(frozen=True)
class Publishing:
    """The run against its repeat, counted in items. `held_for` counts each under its worst reason."""

    second: str
    published: int
    held: int
    unscored: int
    held_for: dict[str, int]
    dimensions: pd.DataFrame
    reconciliation: Reconciliation = for_view()


@dataclass(frozen=True)
class System:
    """How good the current run is. A part that the study cannot measure is None."""

    run: str
    text: bool
    gate: Gate | None
    costly: Costly
    rules: Rules | None
    routines: Routines | None
    anchors: dict[str, int]  # cells held, moved, missing and stale
    anchors_off: pd.DataFrame
    publishing: Publishing | None
    rate: CatalogueRate | None
    verdicts: pd.DataFrame
    baseline: str
    carried: dict[str, int]  # cells still_right, fixed, newly_wrong and so on, against the baseline
    shortfalls: dict[str, int]
    causes: pd.DataFrame
    quarter: str  # the one in which the run was made
    carry: Carried | None = for_view()

    @property
    def has_risks(self) -> bool:
        """Whether people found a costly mistake, or the rules an unsafe product or routine."""
        return any([len(self.costly.cases), self.rules and self.rules.unsafe, self.routines and self.routines.unsafe])


def is_graded(study: Study) -> bool:
    """Whether the current run's answers can pass or fail: text needs a pass rule."""
    return bool(study.run()) and (not study.gives_text(study.run()) or bool(study.settings.pass_rule))


@remembered
def current_gate(study: Study) -> Gate | None:
    """The gate's decision on the current run; None if no gate is set, or an edited guide awaits its answer."""
    if not study.settings.gate or edited_guides(study):
        return None
    is_own_baseline = usual_baseline(study, study.run()) == study.run()
    return gate(study, baseline=[""] if is_own_baseline else None)


def held_items(study: Study) -> int:
    """How many items of the current run wait for review."""
    if second_run(study):
        return int(reconcile(study).queue["item"].nunique())
    return int(lint_run(study).blocking["item"].nunique()) if study.settings.rules else 0


def measure_system(study: Study) -> System:
    """Measure the study's current run."""
    run = study.run()
    baseline = usual_baseline(study, run)
    text = study.gives_text(run)
    second = second_run(study, run)
    anchors = check_anchors(study)
    off = anchors.cells[anchors.cells["state"] != AnchorState.HELD]
    carried = _carried(study, run, baseline)
    return System(
        run=run,
        text=text,
        gate=current_gate(study),
        costly=_costly(study, run, text),
        rules=_rules(study) if study.settings.rules else None,
        routines=_routines(study) if study.settings.rules and second else None,
        anchors=anchors.counts,
        anchors_off=_with_names(study, off.iloc[np.lexsort((off["state"] != AnchorState.MOVED, ~off["costly"]))]),
        publishing=_publishing(study) if second else None,
        rate=catalogue_rate(study) if is_graded(study) else None,
        verdicts=verdicts(study, run),
        baseline=baseline,
        carried=carried.counts if carried else {},
        shortfalls=shortfalls(study, run) if text else {},
        causes=causes(study, run),
        quarter=study.sources[run].quarter,
        carry=carried,
    )


def _with_names(study: Study, rows: pd.DataFrame) -> pd.DataFrame:
    """Add `name`, the start of the first column that raters see, unless the id holds it."""
    rows = rows.reset_index(drop=True)
    if not study.settings.shown:
        return rows.assign(name="")
    names = study.items[study.settings.shown[0]].reindex(rows["item"], fill_value="")
    return rows.assign(name=["" if name in str(item) else shortened(name) for item, name in names.items()])


def _carried(study: Study, run: str, baseline: str) -> Carried | None:
    if baseline in ("", run) or study.gives_text(baseline) != study.gives_text(run):
        return None
    if edited_guides(study) or not is_graded(study) or not len(golden_set(study)):
        return None
    return carry(study, run, earlier=baseline)


def _costly(study: Study, run: str, text: bool) -> Costly:
    cases = golden_cases(study, run)
    return Costly(
        declared=can_be_costly(study, text=text),
        at_risk=int(at_risk(cases).sum()),
        unsettled=int(cases["may_cost"].sum()),
        unseen=int((~study.items.index.isin(cases["item"])).sum()),
        cases=_with_names(study, cases.loc[cases["costly"], [*CELL, "given", "truth"]]),
    )


def _rules(study: Study) -> Rules:
    lint = lint_run(study)
    found = lint.findings[~lint.findings["waived"]]
    blocking = lint.blocking
    unsafe = blocking["item"][blocking["kind"] == Stake.SAFETY].nunique()
    by_rule = found.groupby(["rule", "severity", "kind"], sort=False, as_index=False)
    return Rules(
        blocked=blocking["item"].nunique(),
        unsafe=unsafe,
        doubtful=found["item"][found["kind"] == Stake.SAFETY].nunique() - unsafe,
        unchecked=len(lint.unchecked),
        waived=len(lint.findings) - len(found),
        by_rule=by_rule.agg(findings=("item", "size"), products=("item", "nunique")),
        safety=_with_names(study, blocking.loc[blocking["kind"] == Stake.SAFETY, ["rule", *CELL, "evidence"]]),
    )


def _routines(study: Study) -> Routines:
    audit = audit_routines(study)
    gaps = audit.gaps.groupby("gap")["routine"].nunique().sort_values(ascending=False, kind="stable")
    return Routines(audit.routines, audit.unsafe, audit.gaps["routine"].nunique(), gaps.to_dict())


def _publishing(study: Study) -> Publishing:
    result = reconcile(study)
    return Publishing(
        second=result.second,
        published=result.published["item"].nunique(),
        held=held_items(study),
        unscored=result.unscored,
        held_for=result.held_for,
        dimensions=result.dimensions,
        reconciliation=result,
    )
