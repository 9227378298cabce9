"""The report's first lines: the decision, and why."""

from typing import NamedTuple

from skinlab.analysis.calibration import Calibration
from skinlab.analysis.ceiling import Diagnosis
from skinlab.analysis.permission import Permission, Shortfall
from skinlab.analysis.triage import Triage
from skinlab.text import joined, shortened
from skinlab.views import calibration as calibration_view
from skinlab.views import ceiling as ceiling_view
from skinlab.views import gate as gate_view
from skinlab.views import triage as triage_view
from skinlab.views.blocks import sentences
from skinlab.views.check import DECISIONS
from skinlab.views.phrases import named
from skinlab.views.theme import FAIR
from skinlab.workflow.quarterly.figures import Report
from skinlab.workflow.quarterly.system import System
from skinlab.workflow.shipping.checks import Decision

_MEND_RUBRIC = "The people disagree too much among themselves, so mend the rubric"
_SHIPPING = {
    Decision.PASS: "Run “{}” may ship",
    Decision.FAIL: "Do not ship run “{}”",
    Decision.CANNOT_TELL: "Run “{}” is not yet cleared",
}
_OF_PEOPLE = {
    Diagnosis.RUBRIC_PROBLEM: "The people disagree too much: mend the rubric first",
    Diagnosis.PEOPLE_AGREE: "The people agree well enough to measure a judge against",
    Diagnosis.NOT_ENOUGH_DATA: "It is not yet shown that the people agree",
}


class Headline(NamedTuple):
    """The report's first lines."""

    text: str
    why: str
    colour: str


def decision(report: Report) -> Headline:
    """The gate's; else a triage that holds; else the judge's permission; else whether the people agree."""
    system = report.system
    judge = report.calibration
    if system and report.settings.gate:
        return _of_gate(report, system)
    is_measured = judge is not None and bool(judge.overall.counts.n or len(judge.ranking))
    if judge and report.promise:
        found = _of_triage(report, report.promise, judge)
    elif judge and is_measured:
        found = _of_judge(report, judge)
    else:
        found = _of_people(report)
    if not system:
        return found
    ungated = "The study sets no gate, so this report does not say whether the run may ship."
    return found._replace(why=sentences(found.why, ungated, _older_run(report, system), _risks(system)))


def _of_gate(report: Report, system: System) -> Headline:
    gate = system.gate
    if gate is None:
        outcome = Decision.CANNOT_TELL
        why = [f"The guide on {named(report.edited_guides)} was edited, so the labels may no longer hold."]
    else:
        outcome = gate.decision
        why = [gate_view.finding(gate)]
    if outcome != Decision.FAIL:
        why.append(_risks(system))
    if gate is not None and report.calibration:
        why.append(f"{calibration_view.headline(report.calibration)}.")
    if gate is not None and report.promise:
        why += [f"With triage: {triage_view.headline(report.promise)}.", _left_to_people(report.promise)]
    text = _SHIPPING[outcome].format(shortened(system.run))
    return Headline(text, sentences(*why, _older_run(report, system)), DECISIONS[outcome].colour)


def _older_run(report: Report, system: System) -> str:
    is_frozen_already = system.quarter != report.quarter and system.quarter in report.trends["quarter"].tolist()
    return f"This run is from {system.quarter}, and is not new in {report.quarter}." if is_frozen_already else ""


def _risks(system: System) -> str:
    return "Risks to people were found: see below." if system.has_risks else ""


def _of_people(report: Report) -> Headline:
    diagnosis = report.ceiling.overall.diagnosis
    lack = "The study has no judge."
    if report.calibration:
        lack = "The judge has no answer that can be compared with the people's."
    return Headline(
        _OF_PEOPLE.get(diagnosis, "No decision can be made yet"), lack, ceiling_view.DIAGNOSES[diagnosis].colour
    )


def _of_triage(report: Report, triage: Triage, judge: Calibration) -> Headline:
    """The saving comes first. It gives the judge no permission, so its own standing follows."""
    alone = calibration_view.headline(judge)
    why = [
        _left_to_people(triage),
        f"The guarantee needs {triage.people} people." if triage.people > 1 and triage.hours else "",
        triage_view.time_taken(triage),
        _among_judges(report, judge),
        f"Without triage, {alone[0].lower()}{alone[1:]}.",
    ]
    if report.ceiling.overall.diagnosis == Diagnosis.RUBRIC_PROBLEM:
        why.append(f"{_MEND_RUBRIC}.")
    return Headline(triage_view.headline(triage), sentences(*why), FAIR)


def _left_to_people(triage: Triage) -> str:
    return f"People also rate {named(triage.left_out)} on every {triage.noun}." if triage.left_out else ""


def _of_judge(report: Report, judge: Calibration) -> Headline:
    label = calibration_view.label(judge)
    text = calibration_view.headline(judge)
    count = len(report.judges)
    if count > 1 and all(other.permission == Permission.UNRELIABLE for other in report.judges):
        subject = "Neither judge" if count == 2 else f"None of the {count} judges"
        text = f"{subject} can be trusted to work alone"
    return Headline(text, sentences(_advice(report, judge), _among_judges(report, judge)), label.colour)


def _advice(report: Report, judge: Calibration) -> str:
    if judge.overall.shortfall == Shortfall.NO_CUT:
        return "A cut is the score at which one verdict ends and the next begins. The labels can show where it lies."
    advice = calibration_view.label(judge).advice
    diagnosis = report.ceiling.overall.diagnosis
    if diagnosis == Diagnosis.RUBRIC_PROBLEM:
        return f"{advice} {_MEND_RUBRIC}." if judge.permission.grants else f"{_MEND_RUBRIC} before tuning any judge."
    if judge.permission != Permission.UNRELIABLE:
        return advice
    if diagnosis == Diagnosis.JUDGE_PROBLEM:
        return f"“{shortened(judge.judge)}” agrees with the people less than they do with each other."
    return "Keep people on this work for now."


def _among_judges(report: Report, judge: Calibration) -> str:
    if len(report.judges) < 2:
        return ""
    leads = report.ranking is not None and report.ranking.best == judge.judge and report.ranking.table["kappa"].count()
    standing = "which leads" if leads else "one of"
    text = f"The judge on this page is “{shortened(judge.judge)}”, {standing} the {len(report.judges)} judges."
    if granted := [other.judge for other in report.judges if other.permission.grants and other.judge != judge.judge]:
        text += f" Others with a permission: {joined(granted)}."
    return text
