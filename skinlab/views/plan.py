"""What to do next, in words."""

from typing import NamedTuple

from skinlab.text import command, counted, joined, plural
from skinlab.views import blocks as b
from skinlab.views import outlook, triage
from skinlab.views.check import CHECKS
from skinlab.views.phrases import hours_text, named
from skinlab.workflow.quarterly.tasks import OPTIONAL, Plan, Task, Work
from skinlab.workflow.shipping.checks import CheckName

NOTHING_TO_DO = "These figures call for no further work."


class Wording(NamedTuple):
    """A kind of task in a sentence, and the notebook in which it is done."""

    text: str
    notebook: str = ""


WORDINGS = {
    Work.ADD_ITEMS: Wording("Add the {nouns} that the system works on."),
    Work.ANSWER_EDIT: Wording(
        "Say whether the edit to the guide{on} changed its meaning: if so, its labels are stale."
    ),
    Work.MEND_RUN: Wording("Hold this run, and fix or waive what fails on {checks}.", "gate"),
    Work.REVIEW_HELD: Wording("Review {items} that cannot be published yet, worst first."),
    Work.MORE_CASES: Wording("Label about {more} to settle {checks}, or accept the risk.", "gate"),
    Work.MORE_CALLS: Wording("Measure about {count} calls in all to settle {checks}, or accept the risk.", "gate"),
    Work.TOO_NEAR: Wording("Improve the run on {checks}, or accept the risk: more labels cannot settle it.", "gate"),
    Work.RERUN: Wording("Run the system again on the {items} for which it has no current answer.", "gate"),
    Work.REPEAT_BASELINE: Wording("Run the baseline once more, to tell what got worse from what only varies.", "gate"),
    Work.CONFIRM_ANCHORS: Wording(
        "Have an expert confirm the anchors on {items}, where something has changed.", "gate"
    ),
    Work.RESTORE_CASES: Wording("Restore or waive what the golden set lacks on {items}: {names}.", "gate"),
    Work.SETTLE_CHECKS: Wording("{lack}", "gate"),
    Work.MEND_RUBRIC: Wording("Clarify the guide{on}, then have {people} people rate {items} again.", "ceiling"),
    Work.SECOND_PERSON: Wording("Have a second person rate {items}, to learn how far people agree.", "label"),
    Work.LARGER_PANEL: Wording("Have the same {people} people rate {more}, to firm up their agreement.", "label"),
    Work.LABEL_SAMPLE: Wording("Have an expert label a sample of {items}.", "label"),
    Work.LABEL_DRAWN: Wording("Keep labelling: the sample has {items} still to do.", "label"),
    Work.LABEL_CHANGED: Wording("Label what is new or changed on {items}.", "label"),
    Work.KEEP_LABELLING: Wording("Keep labelling: the figures need about {more} to mean much.", "label"),
    Work.ADJUDICATE: Wording("Have {people} people settle the split votes on {items}.", "ceiling"),
    Work.TRY_JUDGE: Wording("Try a judge on the labelled {nouns}.", "judge"),
    Work.MEND_JUDGE: Wording(
        "Have a person review the judge's verdicts{on}, and read those it gets wrong.", "disagreements"
    ),
    Work.FIT_JUDGE: Wording(
        "Fit the judge to the labels (skinlab fit), then send only the doubtful {nouns} to people (skinlab triage).",
        "fit",
    ),
    Work.TRIAGE: Wording("Send only the {nouns} on which the judge is least sure to people (skinlab triage).", "fit"),
    Work.RATE_QUEUE: Wording("Have an expert rate the {items} in the triage queue{and_everywhere}.", "fit"),
    Work.CUT_SCORES: Wording("Find the cut that turns the judge's scores into verdicts (skinlab fit).", "fit"),
    Work.RUN_JUDGE: Wording("Ask the judge about the labelled cases on which it has no usable answer.", "judge"),
    Work.LARGER_TEST: Wording("Keep labelling: {more} in the test set would settle the judge's permission.", "sizing"),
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
    return WORDINGS[task.kind].text.format(
        nouns=plural(noun),
        count=f"{task.items:,}",
        items=counted(task.items, noun),
        more=counted(task.items, f"more {noun}") if task.items else f"many more {plural(noun)}",
        people=task.people,
        names=joined(task.names),
        on=f" on {named(task.names)}" if task.names else "",
        and_everywhere=f", and {named(task.names)} on every {noun}" if task.names else "",
        checks=joined([CHECKS[check].subject for check in checks], len(CHECKS)),
        lack=_LACKS.get(checks[0]) if checks else "",
    )


def time(task: Task) -> str:
    """The experts' hours for a task; "" if it needs no expert."""
    if not task.people:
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
