"""The report's first page: the decision, and five questions answered in counts."""

import math
from collections.abc import Iterator

from markupsafe import Markup

from skinlab.analysis.calibration import GRANTS
from skinlab.study.spelling import counted, shortened
from skinlab.views import sentences
from skinlab.views.blocks import NOTHING, badge, page, paragraph
from skinlab.views.report.section import Section
from skinlab.views.sentences import ADVICE, joined, named, percent, said, unit
from skinlab.views.theme import BAD, DECISIONS, DIAGNOSES, FAIR, GOOD, NOT_MEASURED, PERMISSIONS, UNKNOWN, UNSURE, Label
from skinlab.workflow.report import Report
from skinlab.workflow.report.system import System
from skinlab.workflow.report.tasks import Task

Answer = tuple[Label, str]

TASKS = {
    "mend_run": "Hold this run, and mend what fails: {checks}.",
    "review_held": "Review {items} that cannot be published yet, worst harm first.",
    "more_cases": "Label about {more} to settle {checks}.",
    "settle_checks": "Supply what the gate lacks to settle {checks}.",
    "label_changed": "Label what is new or changed on {items}.",
    "label_sample": "Have an expert label a sample of {items}.",
    "adjudicate": "Have {people} people settle the split votes on {items}.",
    "mend_rubric": "Mend the guide{on}, then have {people} people rate {items} again.",
    "second_person": "Have a second person rate {items}, to learn how far people agree.",
    "larger_panel": "Have {people} people rate {more} alike, to tell the rubric's faults from the judge's.",
    "mend_judge": "Keep a person on the judge's verdicts{on} until it is improved or replaced.",
    "run_judge": "Run the judge on the labelled cases where it has no usable answer.",
    "larger_test": "Label {more} for the test part, to settle the judge's permission.",
    "test_judge": "Measure the judge once on the test part.",
    "hold_out": "Label a fresh test part of {items}, on which the judge can earn a permission.",
}


def title(report: Report) -> str:
    """The study and its quarter."""
    return f"{report.study}, {report.quarter}" + " (simulated)" * report.simulated


def decision(report: Report) -> tuple[str, str, str]:
    """The headline, the sentences under it, and its colour: the gate's if there is one, or else the judge's."""
    judge, people = report.calibration, report.ceiling.overall.diagnosis
    if report.system and (gate := report.system.gate) is not None:
        run, used = shortened(gate.candidate), [check for check in gate.checks if check.decision != "not_set"]
        headlines = {"pass": f"Run {run} may ship", "fail": f"Do not ship run {run}"}
        outcomes = {
            "It fails on {}.": [check for check in used if check.decision == "fail"],
            "Not settled: {}.": [check for check in used if check.decision == "cannot_tell"],
            "Met on the observed figures, but not shown: {}.": [
                c for c in used if c.decision == "pass" and not c.shown
            ],
            "Some cases are waived on {}.": [check for check in used if check.waived],
        }
        passed = sum(check.decision == "pass" for check in used)
        why = said(
            f"It passes {'all' if passed == len(used) > 1 else f'{passed} of'} {counted(len(used), 'check')}."
            if used
            else "The gate sets no check.",
            *(text.format(joined([c.title.lower() for c in some], 8)) for text, some in outcomes.items() if some),
            f"{sentences.headline(judge)}." if judge else "",
        )
        return (
            headlines.get(gate.decision, f"Run {run} is not yet cleared to ship"),
            why,
            DECISIONS[gate.decision].colour,
        )
    ungated = "The study sets no gate, so this report does not say whether the run may ship." * bool(report.system)
    if judge and judge.overall.counts.n:
        first = "The people disagree too much among themselves, so mend the rubric before the judge."
        why = first if people == "rubric_problem" else ADVICE[judge.permission]
        if people == "judge_problem" and judge.permission == "unreliable":
            why = f"It agrees with the people less than they do with each other. {ADVICE[people]}"
        return (
            sentences.headline(judge),
            said(why, _other_judges(report), ungated),
            PERMISSIONS[judge.permission].colour,
        )
    headline = {
        "rubric_problem": "The people disagree too much: mend the rubric first",
        "people_agree": "The people agree well enough to measure a judge against",
        "not_enough_data": "It is not yet shown that the people agree",
    }.get(people, "No decision can be made yet")
    lack = "The judge shares no case with the people." if judge else "The study has no judge."
    return headline, said(lack, ungated), DIAGNOSES[people].colour


def _other_judges(report: Report) -> str:
    others = [result for result in report.judges if result is not report.calibration]
    if not others or not report.calibration:
        return ""
    about = f"This is about {shortened(report.calibration.judge)}, one of {len(others) + 1} judges"
    if all(result.permission == "unreliable" for result in report.judges):
        return f"{about}, and every one is unreliable."
    granted = [result.judge for result in others if result.permission in GRANTS]
    return f"{about}. " + (
        f"A permission is also held by {joined(granted)}." if granted else "No other has a permission."
    ).replace("also held", "also held" if report.calibration.permission in GRANTS else "held")


def harm(report: Report, system: System) -> Answer:
    """Could anyone be hurt, and what was not checked?"""
    costly, rules, routines = system.costly, system.rules, system.routines
    noun, word = report.settings.noun, "answer" if system.text else unit(report.settings)
    if not rules and not costly.declared:
        return NOT_MEASURED, "The rubric calls no mistake costly, and the study has no safety rules."
    found, unchecked = [], []
    if rules:
        found.append(f"A safety rule blocks {rules.unsafe or 'none'} of {counted(rules.products, noun)}.")
        unchecked += [f"{counted(rules.unchecked, noun)} with no usable ingredient list"] * bool(rules.unchecked)
    if costly.at_risk > costly.unsettled:
        mistakes = counted(len(costly.cases), "costly mistake") if len(costly.cases) else "no costly mistake"
        found.append(f"People found {mistakes} in {counted(costly.at_risk - costly.unsettled, word)} at risk of one.")
    elif costly.declared:
        found.append(f"People have settled no {word} that is at risk of a costly mistake.")
    harms = len(costly.cases) + (rules.unsafe if rules else 0)
    found += [f"Those {noun}s are held back from publishing."] * bool(harms and system.publishing)
    if routines:
        found.append(f"{routines.unsafe or 'None'} of {counted(routines.routines, 'routine')} break a safety rule.")
    if rules and (rules.doubtful or rules.waived):
        found.append(f"Safety warnings stand on {counted(rules.doubtful, noun)}." * bool(rules.doubtful))
        found.append(f"Findings waived: {rules.waived:,}." * bool(rules.waived))
    unchecked += [f"{counted(costly.unsettled, word)} that could yet prove costly"] * bool(costly.unsettled)
    unchecked += [f"{counted(costly.unseen, noun)} that no expert has seen"] * bool(costly.unseen)
    text = said(*found, f"Not checked: {'; '.join(unchecked)}." * bool(unchecked))
    if harms or (routines and routines.unsafe):
        return Label("Risks found", BAD), text
    if not rules and costly.at_risk == costly.unsettled:
        return NOT_MEASURED, text
    doubts = unchecked or (rules and (rules.doubtful or rules.waived))
    return Label("None found so far", UNSURE) if doubts else Label("None found", FAIR), text


def quality(report: Report, system: System) -> Answer:
    """Are the scores good?"""
    tally, word = system.verdicts.sum(numeric_only=True), "answer" if system.text else unit(report.settings)
    if not system.rate:
        return NOT_MEASURED, "The run gives text, and the study has no pass rule to grade it by."
    if not (settled := tally["passed"] + tally["failed"]):
        return NOT_MEASURED, f"People have settled none of this run's {word}s."
    rate, unknown = system.rate.corrected, tally.sum() - settled
    text = (
        f"People accept {tally['passed']:,} of {counted(tally.sum(), f'sampled {word}')} and reject {tally['failed']:,}"
    )
    text += f"; the other {unknown:,} {'is' if unknown == 1 else 'are'} not settled." if unknown else "."
    if not math.isnan(rate.low):
        least = "at least " if system.rate.unknown else "about "
        text += (
            f" That puts the true rate at {least}{percent(rate.value)} ({percent(rate.low)} to {percent(rate.high)})."
        )
    check = system.gate["overall_rate"] if system.gate is not None else None
    if not check or check.decision == "not_set":
        return Label("No target set", UNKNOWN), text
    text += "" if math.isnan(check.threshold) else f" The target is {percent(check.threshold)}."
    names = {"pass": "Meets the target" if check.shown else "Met, not shown", "fail": "Below the target"}
    colour = DECISIONS[check.decision].colour if check.shown else UNSURE
    return Label(names.get(check.decision, "Cannot tell"), colour), text


def change(report: Report) -> str:
    """Is the change since last quarter real?"""
    if not (drift := report.drift):
        return "There is no earlier quarter to compare with."
    if not (gain := drift.system.estimate):
        return f"It cannot be compared with {drift.earlier}. {drift.cannot_compare or drift.system.summary}"
    limits = f" ({100 * gain.low:+z.1f} to {100 * gain.high:+z.1f} points)" * (not math.isnan(gain.low))
    return {
        "changed": f"The {'gain' if gain.low > 0 else 'loss'} since {drift.earlier} is real{limits}.",
        "no_change_shown": f"Any change since {drift.earlier} could be chance{limits}.",
        "cannot_compare": f"It takes more ratings to tell whether it changed since {drift.earlier}{limits}.",
    }[drift.system.answer]


def _trust(report: Report) -> Answer:
    if not (judge := report.calibration):
        return NOT_MEASURED, "The study has no judge."
    overall, settings = judge.overall, report.settings
    return PERMISSIONS[judge.permission] if overall.counts.n else NOT_MEASURED, said(
        sentences.finding(overall, unit(settings)),
        sentences.permission(judge, settings),
        sentences.where_not(judge),
        "It was not measured on held-out items." * (judge.permission == "unreliable" and not judge.held_out),
        sentences.left_out(overall),
    )


def _experts(report: Report) -> Answer:
    ceiling, label = report.ceiling, DIAGNOSES[report.ceiling.overall.diagnosis]
    vague = (ceiling.dimensions["diagnosis"] == "rubric_problem").sum()
    if vague and label.colour == GOOD:
        label = Label(f"On {counted(vague, 'dimension')}", UNSURE)
    return label, said(
        sentences.people_finding(ceiling, unit(report.settings)),
        sentences.diagnosis(ceiling, report.settings),
        sentences.where_people_differ(ceiling),
    )


def hours_text(hours: float) -> str:
    """Hours as roughly as they are known."""
    return "under 1 hour" if hours < 0.75 else counted(round(hours), "hour")


def _task(task: Task, noun: str) -> Markup:
    text = TASKS[task.kind].format(
        checks=joined([name.lower() for name in task.names], 8),
        on=f" on {named(task.names)}" * bool(task.names),
        items=counted(task.items, noun),
        more=counted(task.items, f"more {noun}") if task.items else f"many more {noun}s",
        people=task.people,
    )
    time = hours_text(task.hours) if task.hours else "hours unknown" * bool(task.people)
    return Markup('<li>{} <b class="figure">{}</b></li>').format(text, time.capitalize())


def _answers(report: Report) -> Iterator[tuple[str, str, Label, str]]:
    if system := report.system:
        label, text = quality(report, system)
        word = "answer" if system.text else unit(report.settings)
        yield "Could anyone be hurt?", "safety", *harm(report, system)
        yield f"Are the {word}s good?", "quality", label, said(text, change(report))
    yield "Can the judge be trusted?", "calibration", *_trust(report)
    yield "Where do the experts disagree?", "ceiling", *_experts(report)


def first_page(report: Report) -> Section:
    """The page that a manager reads."""
    row = Markup('<div class="answer"><div><h3>{}</h3>{}</div><div>{}</div></div>')
    rows = [
        row.format(Markup('<a href="#{}">{}</a>').format(anchor, question), badge(label), paragraph(text))
        for question, anchor, label, text in _answers(report)
    ]
    noun, total = report.settings.noun, sum(task.hours for task in report.tasks)
    unknown = any(task.people and not task.hours for task in report.tasks)
    time = Label(hours_text(total).capitalize() + " or more" * unknown + " of experts", UNKNOWN)
    listed = Markup("<ol>{}</ol>").format(NOTHING.join(_task(task, noun) for task in report.tasks))
    todo = listed if report.tasks else paragraph("These figures leave nothing open.")
    rows.append(row.format("What has to be decided?", badge(time) if total else "", todo))
    headline, why, colour = decision(report)
    front = Markup(
        '<div class="front"><div class="masthead"><span><b>{}</b> · {}{} · {}</span>{}</div>'
        '<div class="decision" style="border-color:{}"><h1>{}</h1><p>{}</p></div>{}{}</div>'
    ).format(
        report.study,
        report.quarter,
        ", frozen" * report.frozen,
        f"{counted(report.items, noun)}, {counted(len(report.settings.dimensions), 'dimension')}",
        Markup('<span class="simulated">Simulated data</span>') * report.simulated,
        colour,
        headline,
        why,
        NOTHING.join(rows),
        paragraph(
            "Not measured: whether a system's output is safe or good. The study has no run." * (not report.system),
            "Kappa is agreement beyond chance: 0 is guessing and 1 is perfect. Ranges are 95% intervals.",
            f"Hours assume {report.settings.minutes_per_item:g} minutes for each {noun} that a person looks at."
            * bool(total),
            kind="aside",
        ),
    )
    return Section([page(with_style=True), front])
