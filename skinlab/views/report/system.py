"""The report's sections on the system's current run."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from skinlab.skincare.lint import RULES, Severity
from skinlab.study.settings import PASS
from skinlab.text import counted, joined, plural
from skinlab.views import audit as audit_view
from skinlab.views import blocks as b
from skinlab.views import carried as carried_view
from skinlab.views import catalogue_rate as rate_view
from skinlab.views import check as check_view
from skinlab.views import gate as gate_view
from skinlab.views import lint as lint_view
from skinlab.views import reconciliation as reconciliation_view
from skinlab.views.report import answers
from skinlab.views.report.layout import lacking, section
from skinlab.workflow.quarterly.figures import Report
from skinlab.workflow.quarterly.system import Routines, Rules, System
from skinlab.workflow.shipping.anchors import AnchorState
from skinlab.workflow.shipping.checks import CheckName, Decision

SYSTEM = "the system"
MOST_IN_BRIEF = 4
MOST_LISTED = 12
MOST_GAPS = 3
_SHIPS = {Decision.PASS: "Yes.", Decision.FAIL: "No.", Decision.CANNOT_TELL: "Not yet."}


@section("May this run ship?", about=SYSTEM)
def gate(report: Report) -> Iterator[Any]:
    """The result of each check; in the appendix, its figures and the cases at fault."""
    if not report.system:
        return
    if (result := report.system.gate) is None:
        if report.settings.gate:
            yield lacking("A guide was edited. Nothing is checked until someone says whether its meaning changed.")
        else:
            yield lacking("The study sets no checks that a run must pass.")
        return
    golden = counted(result.golden_items, report.settings.noun)
    checked = f"Run “{result.candidate}” was checked on the {golden} that are set for experts to label (the golden set)"
    if result.baselines:
        checked += f", against {joined(f'“{run}”' for run in result.baselines)}"
    yield b.paragraph(_SHIPS[result.decision], gate_view.finding(result), f"{checked}.")
    asked = [f"{check_view.title(check)}: {check_view.QUESTIONS[check.name]}" for check in result.used]
    yield b.table({"Check": asked, "Result": map(check_view.label, result.used)})
    yield b.Folded("Each check, with its cases", [gate_view.checks_block(result), *gate_view.remarks(result)])


@section(answers.HURT, about=SYSTEM)
def safety(report: Report) -> Iterator[Any]:
    """The first risks that were found; in the appendix, all the rules' findings and the audit of routines."""
    if not (system := report.system):
        return
    answer = answers.harm(report, system)
    yield b.paragraph(f"{answer.label.name}.", answer.lead)
    risks = _risks(report, system)
    yield b.table(risks, most=MOST_IN_BRIEF) or _at_risk(report, system)
    details: list[b.Block] = []
    if len(risks) > MOST_IN_BRIEF:
        details.append(b.table(risks, most=MOST_IN_BRIEF + 2 * MOST_LISTED))
    if system.rules:
        details += [*_rules(report, system.rules), b.Heading("Routines"), _routines(system.routines)]
    yield b.Folded("Risks, and what the rules found" if system.rules else "All the risks", details)


def _at_risk(report: Report, system: System) -> b.Table:
    """What was looked at, where nothing was found."""
    costly = system.costly
    if not costly.at_risk:
        return b.Table({})
    counts = {"No costly mistake": costly.at_risk - costly.unsettled, "Not yet settled": costly.unsettled, "Costly": 0}
    unit = plural(answers.output_unit(report, system))
    return b.table({"What people found": counts.keys(), f"{unit.capitalize()} at risk": b.bars(counts.values())})


def _risks(report: Report, system: System) -> pd.DataFrame:
    """What the safety rules block, then the costly mistakes."""
    costly = system.costly.cases
    given = "The run's answer is costly"
    if not system.text:
        given = "The run gave " + costly["given"]
    found = [costly.assign(why=given + ("; it should be " + costly["truth"]).where(costly["truth"] != "", ""))]
    if system.rules:
        unsafe = system.rules.safety
        found.insert(0, unsafe.assign(why=[lint_view.meaning(RULES[rule]) for rule in unsafe["rule"]]))
    rows = pd.concat(found, ignore_index=True)
    return pd.DataFrame(
        {
            report.settings.noun.capitalize(): [f"{row.item} {row.name}".strip() for row in rows.itertuples()],
            "Dimension": rows["dimension"].replace(PASS, ""),
            "What is wrong": rows["why"],
        }
    )


def _rules(report: Report, rules: Rules) -> Iterator[b.Block]:
    yield b.Heading(f"The hard rules block {counted(rules.blocked, report.settings.noun)}, {rules.unsafe:,} for safety")
    rows = rules.by_rule
    yield b.table(
        {
            "Finding": [lint_view.meaning(RULES[rule]) for rule in rows["rule"]],
            "Kind": rows["kind"],
            "Effect": [lint_view.SEVERITIES[Severity(severity)] for severity in rows["severity"]],
            "Findings": rows["findings"],
        }
    )
    yield b.bullets(lint_view.lines(rules.safety), most=MOST_LISTED)


def _routines(routines: Routines | None) -> b.Block:
    if not routines:
        return lacking("Routines are made from published scores, which need a second run.")
    tally = audit_view.tally(routines.routines, routines.unsafe, routines.with_gap)
    gaps = "; ".join(f"{gap} ({count:,})" for gap, count in list(routines.gaps.items())[:MOST_GAPS])
    return b.paragraph(tally, f"The commonest gaps: {gaps}." if gaps else "")


@section("Did the anchors hold?", about=SYSTEM)
def anchors(report: Report) -> Iterator[Any]:
    """The answers that must never move."""
    if not (system := report.system):
        return
    tally = system.anchors
    if not (total := sum(tally.values())):
        yield b.Folded("Anchors", [lacking("The study has no anchors: answers that no run may move.")])
        return
    yield b.paragraph(
        _whether_held(tally, total),
        "Anchors are answers that experts have fixed, and that every run must give.",
        "A stale one is about an item or a guide that has changed since." if tally[AnchorState.STALE] else "",
    )
    found = {state: count for state, count in tally.items() if count}
    yield b.table({"State": [reconciliation_view.ANCHORS[state] for state in found], "Anchors": b.bars(found.values())})
    yield b.Folded("The anchors that did not hold", [reconciliation_view.anchors_off(system.anchors_off)])


def _whether_held(tally: dict[str, int], total: int) -> str:
    if moved := tally[AnchorState.MOVED]:
        return f"No: {moved:,} of {total:,} moved."
    if unknown := total - tally[AnchorState.HELD]:
        return f"None is known to have moved, but {unknown:,} of {total:,} could not be checked."
    return f"Yes: {total:,} of {total:,} held."


@section("What can be published?", about=SYSTEM)
def reconciliation(report: Report) -> Iterator[Any]:
    """The run against an independent repeat."""
    if not (system := report.system) or system.text:
        return
    if not system.publishing:
        why = "Only what two independent runs agree on is published, and this run has no repeat."
        yield b.Folded("What can be published", [lacking(why)])
        return
    result = system.publishing.reconciliation
    yield b.paragraph(reconciliation_view.headline(result), reconciliation_view.finding(result))
    yield reconciliation_view.reasons(result.held_for)
    if result.dimensions["disagree"].any():
        yield b.Folded("Where the two runs differ", [b.Chart(result.chart)])


@section(answers.quality_question, about=SYSTEM)
def quality(report: Report) -> Iterator[Any]:
    """The acceptable rate; in the appendix, the people's verdicts on each dimension and the causes of rejection."""
    if not (system := report.system):
        return
    rate = system.rate
    if not rate or system.verdicts.empty:
        yield lacking(answers.quality(report, system).lead)
        return
    answer = answers.quality(report, system)
    yield b.paragraph(f"{answer.label.name}.", answer.lead, _commonest_cause(system.causes))
    if not math.isnan(rate.corrected.value):
        check = answers.check_of(system, CheckName.OVERALL_RATE)
        yield b.Chart(lambda: rate_view.chart(rate, target=check.threshold if check else math.nan))
    details = [
        b.paragraph(rate_view.headline(rate), rate_view.finding(rate), *rate.notes),
        b.paragraph(carried_view.finding(system.carry) if system.carry else ""),
        _verdicts(system.verdicts),
        *_causes(system),
    ]
    yield b.Folded("Verdicts, and causes of rejection", details)


def _commonest_cause(causes: pd.DataFrame) -> str:
    named = causes[causes["cause"] != ""]
    if named.empty:
        return ""
    first = named.iloc[0]
    share = b.OutOf(first["failures"], causes["failures"].sum())
    return f"The commonest cause of rejection is “{first['cause'].replace('_', ' ')}” ({share})."


def _verdicts(rows: pd.DataFrame) -> b.Table:
    unknown = {
        "Not yet rated": rows["unrated"],
        "People split": rows["open"],
        "Stale": rows["stale"],
        "Missing or failed": rows["unanswered"],
    }
    columns = {
        "Dimension": rows["dimension"].replace(PASS, "The pass rule"),
        "Accepted": rows["passed"],
        "Rejected": b.bars(rows["failed"]),
    }
    return b.table(columns | {name: counts for name, counts in unknown.items() if counts.any()})


def _causes(system: System) -> Iterator[b.Block]:
    if short := joined(f"{count:,} on {name}" for name, count in system.shortfalls.items() if count):
        yield b.paragraph(f"Answers that fall short of the pass rule: {short}.")
    causes = system.causes
    if causes["cause"].any():
        names = [cause.replace("_", " ") or "none given" for cause in causes["cause"]]
        yield b.table({"Cause": names, "Stage to mend": causes["stage"], "Rejections": b.bars(causes["failures"])})
    elif rejections := causes["failures"].sum():
        yield lacking(f"Nobody named a cause for the {counted(rejections, 'rejection')}.")
