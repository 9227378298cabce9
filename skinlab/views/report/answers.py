"""The decision, and a manager's questions answered in counts."""

import math
from typing import NamedTuple

from skinlab.analysis.calibration import Calibration
from skinlab.analysis.ceiling import Diagnosis
from skinlab.analysis.permission import Permission, Shortfall
from skinlab.text import counted, joined, percent, plural, shortened
from skinlab.views import calibration as calibration_view
from skinlab.views import ceiling as ceiling_view
from skinlab.views import gate as gate_view
from skinlab.views import outlook as outlook_view
from skinlab.views import triage as triage_view
from skinlab.views.blocks import sentences
from skinlab.views.check import DECISIONS
from skinlab.views.figures import left_out
from skinlab.views.phrases import named
from skinlab.views.theme import BAD, FAIR, GOOD, NOT_MEASURED, UNKNOWN, UNSURE, Label
from skinlab.workflow.quarterly.figures import Report
from skinlab.workflow.quarterly.system import Rules, System
from skinlab.workflow.shipping.checks import Check, CheckName, Decision
from skinlab.workflow.shipping.drifting import Shift

_SHIPPING = {
    Decision.PASS: "Run “{}” may ship",
    Decision.FAIL: "Do not ship run “{}”",
    Decision.CANNOT_TELL: "Run “{}” is not yet cleared",
}
_TARGET = {
    Decision.PASS: Label("Meets the target", GOOD),
    Decision.FAIL: Label("Below the target", BAD),
    Decision.CANNOT_TELL: DECISIONS[Decision.CANNOT_TELL],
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


class Answer(NamedTuple):
    """A verdict in a word or two, the counts behind it, and what qualifies them."""

    label: Label
    lead: str
    rest: str = ""


class Question(NamedTuple):
    """A question of the first page, and the section that has its evidence."""

    section: str
    text: str
    answer: Answer


def questions(report: Report) -> list[Question]:
    """What the first page asks. The first two are about the run, if there is one."""
    asked = []
    if system := report.system:
        asked.append(Question("safety", "Could anyone be hurt?", harm(report, system)))
        asked.append(
            Question("quality", f"Are the {plural(output_unit(report, system))} good?", quality(report, system))
        )
    asked.append(Question("calibration", "Can the judge be trusted?", trust(report)))
    asked.append(Question("ceiling", "Where do the experts disagree?", experts(report)))
    return asked


def decision(report: Report) -> Headline:
    """The gate's if the study sets one; else the judge's permission; else whether the people agree."""
    system = report.system
    judge = report.calibration
    if system and report.settings.gate:
        return _of_gate(report, system)
    is_measured = judge is not None and bool(judge.overall.counts.n or len(judge.ranking))
    found = _of_judge(report, judge) if judge and is_measured else _of_people(report)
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
        caution = "The people disagree too much among themselves, so mend the rubric"
        return f"{advice} {caution}." if judge.permission.grants else f"{caution} before tuning any judge."
    if judge.permission != Permission.UNRELIABLE:
        return advice
    if report.triage and report.triage.shown:
        return (
            f"With triage, {report.triage.judge} may still settle the {plural(report.settings.noun)} it is surest of."
        )
    if diagnosis == Diagnosis.JUDGE_PROBLEM:
        return f"“{shortened(judge.judge)}” agrees with the people less than they do with each other."
    return "Keep people on this work for now."


def _among_judges(report: Report, judge: Calibration) -> str:
    if len(report.judges) < 2:
        return ""
    text = f"This page is about “{shortened(judge.judge)}”"
    if not report.settings.current.judge:
        text += ", the best outside the test set"
    text += f". The {len(report.judges)} judges are compared further on."
    if granted := [other.judge for other in report.judges if other.permission.grants and other.judge != judge.judge]:
        text += f" Others with a permission: {joined(granted)}."
    return text


def output_unit(report: Report, system: System) -> str:
    """What one of the run's outputs is called."""
    return "answer" if system.text else report.settings.unit


def check_of(system: System, name: CheckName) -> Check | None:
    """One of the gate's checks, if the study sets it."""
    if system.gate is None or system.gate[name].decision == Decision.NOT_SET:
        return None
    return system.gate[name]


def harm(report: Report, system: System) -> Answer:
    """Could anyone be hurt, and what was not checked?"""
    costly = system.costly
    rules = system.rules
    if not rules and not costly.declared:
        return Answer(NOT_MEASURED, "The rubric calls no mistake costly, and the study has no safety rules.")
    check = check_of(system, CheckName.COSTLY_ERRORS)
    found = [_costly_mistakes(report, system)]
    rest = []
    if system.publishing and (len(costly.cases) or (rules and rules.unsafe)):
        rest.append("What is blocked or known to be costly is held back.")
    if check and costly.cases.empty and not math.isnan(check.bound):
        rest.append(f"A sample of this size leaves room for a rate of up to {check.bound:.1%}.")
    if rules:
        found.append(_safety_rules(report, rules))
    if rules and rules.waived:
        rest.append(f"Findings waived: {rules.waived:,}.")
    if system.routines and system.routines.unsafe:
        found.append(f"Unsafe routines: {system.routines.unsafe:,} of {system.routines.routines:,}.")
    if unchecked := _unchecked(report, system):
        rest.append(f"Not checked: {'; '.join(unchecked)}.")

    if system.has_risks:
        label = Label("Risks found", BAD)
    elif not rules and costly.at_risk == costly.unsettled:
        label = NOT_MEASURED
    elif unchecked or (rules and (rules.doubtful or rules.waived)) or (check and not check.shown):
        label = Label("None found so far", UNSURE)
    else:
        label = Label("None found", FAIR)
    return Answer(label, sentences(*found), sentences(*rest))


def _costly_mistakes(report: Report, system: System) -> str:
    costly = system.costly
    unit = output_unit(report, system)
    if costly.at_risk == costly.unsettled:
        return f"People have settled no {unit} that is at risk of a costly mistake." if costly.declared else ""
    mistakes = counted(len(costly.cases), "costly mistake") if len(costly.cases) else "no costly mistake"
    text = f"People found {mistakes} in {counted(costly.at_risk, unit)} at risk of one"
    return f"{text}, and have yet to settle {costly.unsettled:,} of those." if costly.unsettled else f"{text}."


def _safety_rules(report: Report, rules: Rules) -> str:
    blocked = f"{rules.unsafe:,}" if rules.unsafe else "none"
    text = f"The safety rules block {blocked} of {counted(report.items, report.settings.noun)}"
    return f"{text} and warn of {rules.doubtful:,}." if rules.doubtful else f"{text}."


def _unchecked(report: Report, system: System) -> list[str]:
    noun = report.settings.noun
    gaps = []
    if system.costly.unsettled:
        gaps.append(f"{counted(system.costly.unsettled, output_unit(report, system))} that could yet prove costly")
    if system.rules and system.rules.unchecked:
        gaps.append(f"{counted(system.rules.unchecked, noun)} with no usable ingredient list")
    if system.rules and not system.routines:
        gaps.append("customers' routines")
    if system.costly.unseen:
        gaps.append(f"{counted(system.costly.unseen, noun)} that no expert has seen")
    return gaps


def quality(report: Report, system: System) -> Answer:
    """Are the scores good, and is the change since last quarter real?"""
    if not system.rate:
        return Answer(NOT_MEASURED, "The run gives text, and the study has no pass rule to grade it by.")
    tally = system.verdicts.sum(numeric_only=True)
    unit = output_unit(report, system)
    settled = tally["passed"] + tally["failed"]
    if not settled:
        return Answer(NOT_MEASURED, f"People have settled none of this run's {plural(unit)}.")
    unknown = tally.sum() - settled
    lead = f"People accept {tally['passed']:,} of {counted(tally.sum(), f'sampled {unit}')}"
    lead += f", reject {tally['failed']:,} and have yet to settle {unknown:,}." if unknown else "."
    rate = system.rate.people_alone
    if not math.isnan(rate.low):
        lead += f" That puts the acceptable rate at {percent(rate.value)} ({percent(rate.low)} to {percent(rate.high)})"
        lead += ", with the unsettled ones counted as bad." if unknown else "."
    check = check_of(system, CheckName.OVERALL_RATE)
    if not check:
        return Answer(Label("No target set", UNKNOWN), lead, _change(report))
    if not math.isnan(check.threshold):
        lead += f" The target is {percent(check.threshold)}."
    label = _TARGET[check.decision] if check.shown else Label("Target met, not shown", UNSURE)
    return Answer(label, lead, _change(report))


def _change(report: Report) -> str:
    if not (drift := report.drift):
        return "No earlier run is at hand to compare with."
    if not (gain := drift.system.estimate):
        return f"This run cannot be compared with that of {drift.earlier}."
    limits = "" if math.isnan(gain.low) else f" ({100 * gain.low:+z.1f} to {100 * gain.high:+z.1f} points)"
    if drift.system.answer == Shift.CHANGED:
        return f"The {'gain' if gain.low > 0 else 'loss'} since {drift.earlier} is real{limits}."
    if drift.system.answer == Shift.NOT_SHOWN:
        return f"Any change since {drift.earlier} could be chance{limits}."
    return f"It takes more ratings to tell what changed since {drift.earlier}{limits}."


def trust(report: Report) -> Answer:
    """Can the judge be trusted, where not, and what would make it useful?"""
    if not (judge := report.calibration):
        return Answer(NOT_MEASURED, "The study has no judge.")
    rest = [
        calibration_view.permission(judge),
        calibration_view.where_not(judge),
        calibration_view.costly_values(judge),
    ]
    if judge.permission == Permission.UNRELIABLE and not judge.held_out:
        rest.append("It was not measured on held-out items.")
    rest.append(left_out(judge.overall))
    if report.triage and report.triage.shown:
        rest += [f"With triage: {triage_view.headline(report.triage)}.", triage_view.promise(report.triage)]
        if report.triage.left_out:
            rest.append(f"That leaves out {named(report.triage.left_out)}.")
    if report.outlook:
        rest.append(outlook_view.sentence(report.outlook))
    return Answer(calibration_view.label(judge), calibration_view.finding(judge), sentences(*rest))


def experts(report: Report) -> Answer:
    """Where do the experts disagree?"""
    people = report.ceiling
    diagnosis = people.overall.diagnosis
    label = ceiling_view.DIAGNOSES[diagnosis]
    if people.vague and diagnosis != Diagnosis.RUBRIC_PROBLEM:
        label = Label(f"On {counted(len(people.vague), 'dimension')}", UNSURE)
    elif diagnosis in (Diagnosis.AT_CEILING, Diagnosis.PEOPLE_AGREE):
        label = Label("They agree over all", label.colour)
    elif diagnosis == Diagnosis.JUDGE_PROBLEM:
        label = Label("No weak spot shown", UNKNOWN)
    why = "" if diagnosis == Diagnosis.NOT_ENOUGH_DATA and people.vague else ceiling_view.diagnosis(people)
    return Answer(label, ceiling_view.finding(people), sentences(why, ceiling_view.where_people_differ(people)))
