"""A manager's questions answered in counts."""

import math
from typing import NamedTuple

from skinlab.analysis.ceiling import Diagnosis
from skinlab.analysis.outlook import Outlook
from skinlab.analysis.permission import Permission
from skinlab.analysis.routing import Measure
from skinlab.analysis.triage import Triage
from skinlab.text import counted, percent, plural
from skinlab.views import calibration as calibration_view
from skinlab.views import ceiling as ceiling_view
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

HURT = "Could anyone be hurt?"
TRUSTED = "Can the judge be trusted?"
TAKES_OVER = "How much work can the judge take over?"
DISAGREE = "Where do the experts disagree?"
_TARGET = {
    Decision.PASS: Label("Meets the target", GOOD),
    Decision.FAIL: Label("Below the target", BAD),
    Decision.CANNOT_TELL: DECISIONS[Decision.CANNOT_TELL],
}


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
        asked.append(Question("safety", HURT, harm(report, system)))
        asked.append(Question("quality", quality_question(report), quality(report, system)))
    if report.promise:
        asked.append(Question("triage", TAKES_OVER, work_saved(report.promise)))
    asked.append(Question("calibration", TRUSTED, trust(report)))
    if report.outlook:
        asked.append(Question("triage", TAKES_OVER, work_to_save(report.outlook)))
    asked.append(Question("ceiling", DISAGREE, experts(report)))
    return asked


def quality_question(report: Report) -> str:
    """For example "Are the scores good?"."""
    return f"Are the {plural(output_unit(report, report.system))} good?" if report.system else ""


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
    blocked = f"{rules.blocked:,}" if rules.blocked else "none"
    text = f"The hard rules block {blocked} of {counted(report.items, report.settings.noun)}"
    if rules.blocked:
        text += f", {rules.unsafe or 'none'} of them for safety"
    return f"{text}, and give a safety warning on {rules.doubtful:,}." if rules.doubtful else f"{text}."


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
        return Answer(Label("No target set", UNKNOWN), lead, change(report))
    if not math.isnan(check.threshold):
        lead += f" The target is {percent(check.threshold)}."
    label = _TARGET[check.decision] if check.shown else Label("Target met, not shown", UNSURE)
    return Answer(label, lead, change(report))


def change(report: Report) -> str:
    """Whether the acceptable rate has moved since the last quarter."""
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


def work_saved(triage: Triage) -> Answer:
    """What a triage that holds guarantees."""
    share = triage.hours_saved / (triage.hours + triage.hours_saved) if triage.items else triage.settles
    rest = [f"That leaves out {named(triage.left_out)}."] if triage.left_out else []
    if triage.measure is Measure.KAPPA:
        short = [name for name, kappa in triage.dimensions.items() if kappa < triage.goal]
        rest.append(f"Taken alone, {named(short)} came out under the goal." if short else "")
    if triage.checked_values:
        rest.append(f"On {named(triage.checked_values)}, any value that could be costly goes to people.")
    return Answer(Label(f"{percent(share)} of the work", GOOD), triage_view.guarantee(triage), sentences(*rest))


def work_to_save(outlook: Outlook) -> Answer:
    """What triage could save, where none is guaranteed yet."""
    if math.isnan(outlook.to_people):
        return Answer(Label("None yet", UNSURE), outlook_view.forecast(outlook))
    how = "triage" if outlook.kept else "a fitted judge and triage"
    lead = f"With {how}, people would rate about {percent(outlook.to_people)} of the {plural(outlook.noun)}"
    if outlook.has_costly_pairs:
        lead += ", besides those on which a mistake would be costly"
    rest = f"The judge would settle the rest, for a kappa of {outlook.goal:.2f}. Nothing is guaranteed yet."
    return Answer(Label("Only a forecast", UNKNOWN), f"{lead}.", rest)


def trust(report: Report) -> Answer:
    """Can the judge be trusted, and where not?"""
    if not (judge := report.calibration):
        return Answer(NOT_MEASURED, "The study has no judge.")
    rest = [calibration_view.plain_permission(judge), calibration_view.where_not(judge)]
    if judge.permission == Permission.UNRELIABLE and not judge.held_out:
        rest.append("It was not measured on held-out items.")
    rest.append(left_out(judge.overall))
    return Answer(calibration_view.label(judge), calibration_view.plain_finding(judge), sentences(*rest))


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
    why = "" if diagnosis == Diagnosis.NOT_ENOUGH_DATA and people.vague else ceiling_view.plain_diagnosis(people)
    where = ceiling_view.where_people_differ(people, with_bound=False)
    return Answer(label, sentences(where, ceiling_view.finding(people)), why)
