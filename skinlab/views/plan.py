"""What to do next, in words."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from skinlab.skincare.lint import RULES
from skinlab.text import command, counted, joined, plural
from skinlab.views import blocks as b
from skinlab.views import outlook, triage
from skinlab.views.calibration import any_value
from skinlab.views.check import CHECKS
from skinlab.views.phrases import MOST_NAMED, hours_text, named
from skinlab.workflow.quarterly.targets import Target
from skinlab.workflow.quarterly.tasks import OPTIONAL, Plan, Task, Work
from skinlab.workflow.shipping.checks import CheckName

NOTHING_TO_DO = "These figures call for no further work."
MOST_DIMENSIONS = 3
MOST_LISTED = 12
MOST_RULES = 3


class Wording(NamedTuple):
    """A kind of task in a sentence, and the notebook in which it is done."""

    text: str
    notebook: str = ""


WORDINGS = {
    Work.ADD_ITEMS: Wording("Add the {nouns} that the system works on."),
    Work.ANSWER_EDIT: Wording(
        "Say whether the edit to the guide{on} changed its meaning: if so, its labels are stale."
    ),
    Work.MEND_RUN: Wording("Hold this run, and fix or waive what fails. {faults}", "gate"),
    Work.REVIEW_HELD: Wording("Review {items} that cannot be published yet, worst first."),
    Work.MORE_CASES: Wording("Label about {more} to settle {checks}, or accept the risk.", "gate"),
    Work.MORE_CALLS: Wording("Measure about {count} calls in all to settle {checks}, or accept the risk.", "gate"),
    Work.TOO_NEAR: Wording("More labels cannot settle {checks}. {improve}, or accept the risk.", "gate"),
    Work.RERUN: Wording("Run the system again for {cases}, where it has no current answer.", "gate"),
    Work.REPEAT_BASELINE: Wording("Run the baseline once more, to tell what got worse from what only varies.", "gate"),
    Work.CONFIRM_ANCHORS: Wording(
        "Have an expert confirm the fixed answers (anchors) for {cases}: the {noun} or its guide has changed.", "gate"
    ),
    Work.RESTORE_CASES: Wording("Restore or waive what the checks lack for {cases}: {names}.", "gate"),
    Work.SETTLE_CHECKS: Wording("{lack}", "gate"),
    Work.MEND_RUBRIC: Wording("Clarify the guide{on}, then have {people} people rate {items} again.", "ceiling"),
    Work.SECOND_PERSON: Wording("Have a second person rate {items}, to learn how far people agree.", "label"),
    Work.LARGER_PANEL: Wording("Have the same {people} people rate {more}, to firm up their agreement.", "label"),
    Work.LABEL_SAMPLE: Wording("Have an expert label a sample of {items}.", "label"),
    Work.LABEL_DRAWN: Wording("Keep labelling: the sample has {items} still to do.", "label"),
    Work.LABEL_CHANGED: Wording("Label what is new or changed for {cases}.", "label"),
    Work.KEEP_LABELLING: Wording("Keep labelling: the figures need about {more} to mean much.", "label"),
    Work.ADJUDICATE: Wording("Have {people} people settle the split votes for {cases}.", "ceiling"),
    Work.TRY_JUDGE: Wording("Try a judge on the labelled {nouns}.", "judge"),
    Work.MEND_JUDGE: Wording(
        "Have a person review the judge's verdicts{reviewed}. Read those that it gets wrong{on}.", "disagreements"
    ),
    Work.CHECK_JUDGE: Wording("Have a person review the judge's verdicts{reviewed}.", "disagreements"),
    Work.FIT_JUDGE: Wording(
        "Fit the judge to the labels (skinlab fit), then send only the doubtful {nouns} to people (skinlab triage).",
        "fit",
    ),
    Work.TRIAGE: Wording("Send only the {nouns} on which the judge is least sure to people (skinlab triage).", "fit"),
    Work.RATE_QUEUE: Wording("Have {raters} rate the {items} in the triage queue{and_everywhere}.", "fit"),
    Work.CUT_SCORES: Wording("Find the cut that turns the judge's scores into verdicts (skinlab fit).", "fit"),
    Work.RUN_JUDGE: Wording("Ask the judge about the labelled cases on which it has no usable answer.", "judge"),
    Work.LARGER_TEST: Wording(
        "Keep labelling: {more} in the test set would show if the judge may work alone.", "sizing"
    ),
    Work.CONFIRM_ORDER: Wording("Confirm that the labels' numbers are steps on a scale, and not codes for categories."),
    Work.COVER_STRATA: Wording("Label {nouns} for the test set from {names}, where it has none.", "partition"),
    Work.SMALL_CATALOGUE: Wording(
        "Have a person review the judge's verdicts: too little is left to label to settle its permission.", "sizing"
    ),
    Work.TEST_JUDGE: Wording("When the judge is tuned, measure it once on the test set.", "judge"),
    Work.SPLIT_LABELS: Wording(
        "Set some labelled {nouns} aside as a test set, on which a judge can earn a permission.", "partition"
    ),
    Work.HOLD_OUT: Wording("Label a fresh test set of {items}, on which the judge can earn a permission.", "partition"),
    Work.SET_GATE: Wording("Put the judge to work: set what a change must meet before it ships.", "gate"),
}
# What counts against each check.
_FAULTS = {
    CheckName.ANCHORS: "Fixed answers that moved",
    CheckName.LINT: "Broken rules",
    CheckName.OVERALL_RATE: "Rejected answers",
    CheckName.COSTLY_ERRORS: "Costly mistakes",
    CheckName.REGRESSIONS: "Worse than before",
    CheckName.LATENCY: "Too slow",
    CheckName.COST: "Too expensive",
    CheckName.GOLDEN_SET: "Missing answers or labels",
}
# What to do about a check that has nothing to measure.
_LACKS = {
    CheckName.ANCHORS: "Have an expert pin some clear answers as anchors, or drop that check.",
    CheckName.LINT: "Name the hard rules that the study follows, or drop that check.",
    CheckName.OVERALL_RATE: "Have people label a random sample of this run, so that its acceptable rate is known.",
    CheckName.COSTLY_ERRORS: "Name the costly mistakes in the rubric, and label cases where one could be made.",
    CheckName.REGRESSIONS: "Name an earlier run as the baseline, and label cases that both runs have answered.",
    CheckName.LATENCY: "Record how long each of the run's calls took.",
    CheckName.COST: "Record what each of the run's calls cost.",
}


def brief(result: Plan) -> list[b.Block]:
    """The tasks, in order."""
    lines = [
        b.sentences(f"{number}.", text(task, result.noun), time(task)) for number, task in enumerate(result.tasks, 1)
    ]
    return [b.paragraph(line) for line in lines or [NOTHING_TO_DO]]


def full(result: Plan) -> list[b.Block]:
    """The same, and the way on from a judge that falls short."""
    return [*brief(result), *way_on(result)]


def way_on(result: Plan) -> list[b.Block]:
    """What triage has promised, or else what a fit and triage would give."""
    if result.triage and result.triage.shown:
        return triage.brief(result.triage)
    return outlook.brief(result.outlook) if result.outlook else []


def text(task: Task, noun: str) -> str:
    """The task, as an instruction."""
    checks = [CheckName(name) for name in task.names if name in CHECKS]
    cases = " and ".join(filter(None, (_cases(target, noun) for target in task.targets)))
    return WORDINGS[task.kind].text.format(
        noun=noun,
        nouns=plural(noun),
        cases=cases,
        improve=f"Fix {cases}" if cases else "Improve the run",
        faults=_faults(task.targets, noun),
        reviewed=_reviewed(task),
        count=f"{task.items:,}",
        items=counted(task.items, noun),
        more=counted(task.items, f"more {noun}") if task.items else f"many more {plural(noun)}",
        people=task.people,
        raters="an expert" if task.people == 1 else f"{task.people} people each",
        names=joined(task.names),
        on=f" on {_every(task.names)}" if task.names else "",
        and_everywhere=f", and {_every(task.names)} on every {noun}" if task.names else "",
        checks=joined([CHECKS[check].subject for check in checks], len(CHECKS)),
        lack=_LACKS.get(checks[0]) if checks else "",
    )


def _every(dimensions: Sequence[str]) -> str:
    """Dimensions by name, even where a finding would only count them."""
    if len(dimensions) <= MOST_NAMED:
        return named(dimensions)
    return joined((name.replace("_", " ") for name in dimensions), MOST_LISTED)


def _items(target: Target, noun: str) -> str:
    """For example "products P1 and P2", or "12 products such as P1, P2 and P3"."""
    if target.count > len(target.items):
        return f"{counted(target.count, noun)} such as {joined(target.items)}"
    return f"{noun if target.count == 1 else plural(noun)} {joined(target.items)}"


def _cases(target: Target, noun: str) -> str:
    """The items, with their rule or dimensions in brackets; "" if there are none."""
    found = [_items(target, noun) + _detail(target)] if target.count else []
    if target.withheld:
        found.append(f"{counted(target.withheld, 'case')} of the test set, which cannot be named")
    return " and ".join(found)


def _detail(target: Target) -> str:
    if target.rule:
        return f" ({RULES[target.rule].meaning})"
    if len(target.dimensions) > MOST_DIMENSIONS:
        return f" (most often on {named(target.dimensions[:1])})"
    return f" (on {named(target.dimensions)})" if target.dimensions else ""


def _faults(targets: Sequence[Target], noun: str) -> str:
    """A sentence for each check."""
    found = []
    for check, own in groupby((target for target in targets if target.check), lambda target: target.check):
        places = [_cases(target, noun) for target in own]
        if len(places) > MOST_RULES:
            places[MOST_RULES - 1 :] = [f"and {len(places) - MOST_RULES + 1} more rules"]
        found.append(f"{_FAULTS[CheckName(check)]}: {'; '.join(places) or 'the run as a whole'}.")
    return b.sentences(*found)


def _reviewed(task: Task) -> str:
    """Which of the judge's verdicts; "" for all."""
    parts = []
    if task.reviewed_dimensions:
        parts.append(f" on {_every(task.reviewed_dimensions)}")
    if task.reviewed_values:
        parts.append(f" on {any_value(task.reviewed_values)}")
    return ", and".join(parts)


def time(task: Task) -> str:
    """The experts' hours for a task; "" if it needs no expert."""
    if not task.people and not task.is_untimed:
        return ""
    hours = hours_text(task.hours) if task.hours else "Hours unknown"
    return f"{hours}, optional" if task.kind in OPTIONAL else hours


def notebook(task: Task, result: Plan) -> str:
    """The name of the notebook in which a task is done; "" if there is none."""
    if task.kind == Work.REVIEW_HELD and result.has_rules:
        return "catalogue"
    return WORDINGS[task.kind].notebook


def commands(task: Task, result: Plan) -> list[str]:
    """Commands for a task that no notebook does."""
    match task.kind:
        case Work.ADD_ITEMS:
            return [command("import", result.folder, "items.csv", "--as", "items")]
        case Work.ANSWER_EDIT:
            return [command("guide", result.folder)]
        case Work.REVIEW_HELD if not result.has_rules:
            return [command("reconcile", result.folder)]
    return []
