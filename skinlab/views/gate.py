"""May this change ship? The decision, every check, and what would settle the rest."""

import math

from skinlab.text import command, counted, joined, listed
from skinlab.views import check as check_view
from skinlab.views import waiver as waiver_view
from skinlab.views.blocks import (
    Block,
    CheckRow,
    Checks,
    NextStep,
    Note,
    Paragraph,
    Standing,
    Tone,
    aside,
    paragraph,
    sentences,
)
from skinlab.views.check import CHECKS, DECISIONS, MOST_CASES
from skinlab.views.phrases import hours_text
from skinlab.workflow.shipping.checks import Check, CheckName, Decision, Remedy, Step
from skinlab.workflow.shipping.gate import Gate

_TONES = {Decision.PASS: Tone.GOOD, Decision.FAIL: Tone.BAD, Decision.CANNOT_TELL: Tone.WARN}
_MEETS = {Decision.PASS: "meets", Decision.FAIL: "does not meet", Decision.CANNOT_TELL: "has not been shown to meet"}
_FIRST_IN_QUEUE = 5


def headline(result: Gate) -> str:
    """The decision, with the checks that it turns on."""
    run = result.candidate
    if result.decision is Decision.PASS:
        parts = [f"{run} may ship."]
        if unshown := [check for check in result.checks if not check.shown]:
            parts.append(
                f"It meets the limits on {subjects(unshown)}, but the sample is too small to show that this will hold."
            )
        if waived := [check for check in result.checks if check.waived]:
            parts.append(f"That rests on waivers for {subjects(waived)}.")
        return sentences(*parts)
    deciding = [check for check in result.checks if check.decision is result.decision]
    if result.decision is Decision.FAIL:
        return f"{run} must not ship. It fails on {subjects(deciding)}."
    why = f"Not settled: {subjects(deciding)}." if deciding else "The study sets no check."
    return f"It is not shown that {run} may ship. {why}"


def subjects(checks: list[Check]) -> str:
    """Checks inside a sentence: "costly mistakes and regressions"."""
    return joined((CHECKS[check.name].subject for check in checks), most=len(CHECKS))


def finding(result: Gate) -> str:
    """How many checks pass or fail, and what stays in doubt, for a reader who does not know the checks' names."""
    used = result.used
    if not used:
        return "The gate sets no check."
    failed = [check for check in used if check.decision is Decision.FAIL]
    passed = [check for check in used if check.decision is Decision.PASS]
    if failed:
        faults = joined((check_view.fault(check, result.noun) for check in failed), most=len(CHECKS))
        parts = [f"It fails {len(failed)} of {len(used)} checks: {faults}."]
    elif len(passed) == len(used):
        parts = [f"It passes all {len(used)} checks."]
    else:
        parts = [f"It passes {len(passed)} of {len(used)} checks."]

    if unsettled := [check for check in used if check.decision is Decision.CANNOT_TELL]:
        parts.append(f"{counted(len(unsettled), 'more check')} cannot be settled yet.")
    if not failed and (unshown := [check for check in passed if not check.shown]):
        parts.append(f"On {subjects(unshown)}, the sample is too small to show that this will hold.")
    if waived := [check for check in used if check.waived]:
        parts.append(f"Some cases are waived on {subjects(waived)}.")
    return sentences(*parts)


def compared(result: Gate) -> str:
    """What was held against what."""
    study = f"{result.study} (simulated)" if result.simulated else result.study
    if not result.baselines:
        return f"{study}: {result.candidate}"
    return f"{study}: {result.candidate} against {listed(result.baselines)}"


def checks_block(result: Gate, *, most: int | None = MOST_CASES, with_unset: bool = True) -> Checks:
    """Every check, with up to `most` of its cases. With none set, one row keeps a CI server from seeing a pass."""
    rows = check_view.rows(result.checks if with_unset else result.used, most=most)
    if not result.used:
        unsure = DECISIONS[Decision.CANNOT_TELL]
        rows.append(CheckRow("any_check_set", "Any check", Standing.UNSETTLED, unsure, "The study sets no check."))
    return Checks(f"skinlab gate, {compared(result)}", rows)


def waiting(result: Gate) -> str:
    """The size of the people's queue; "" if it is empty."""
    if result.queue.empty:
        return ""
    urgent = result.queue["safety"].sum()
    return f"Waiting for a person: {counted(len(result.queue), 'case')} ({urgent:,} on safety or possibly costly)."


def remarks(result: Gate) -> list[Paragraph]:
    """What the checks do not say: flaky cases, the people's queue, the waivers in force and what is assumed."""
    lines = []
    if result and not all(check.shown for check in result.checks):
        lines.append(
            'This pass rests on decide_on = "observed", and carries no 95% assurance: '
            "a run just on the wrong side of a limit would pass about half of the time."
        )
    if result.flaky:
        lines.append(f"Items on which the baseline's runs differ (flaky): {listed(result.flaky)}.")
    if len(result.queue):
        lines.append(f"{waiting(result)} First: {listed(result.queue['item'].unique(), _FIRST_IN_QUEUE)}.")
    lines += [waiver_view.finding(waiver) for waiver in result.waivers if not waiver.expired]
    return [aside(line) for line in [*lines, *result.notes]]


def remedy_text(remedy: Remedy, checks: list[Check], noun: str) -> str:
    """What to do to settle these checks, and the experts' time that it takes."""
    items = counted(remedy.items, noun)
    match remedy.step:
        case Step.LABEL:
            work = f"have people rate the unsettled answers on {items}"
        case Step.LABEL_BASELINE:
            work = f"have people rate the baseline's answers on {items}"
        case Step.ADJUDICATE:
            work = f"have people settle their split votes on {items}"
        case Step.DRAW if any(remedy.quotas.values()):
            work = f"draw and label about {items} more, from those on which the run gives the answer that can be costly"
        case Step.DRAW:
            work = f"draw and label about {items} more"
        case Step.ADD_ITEMS:
            work = f"add about {items} at random, with the run's answers, and label them"
        case Step.REPEAT_BASELINE:
            return f"To settle {subjects(checks)}, fix the cases, or run the baseline again and add it as a baseline."
    return f"To settle {subjects(checks)}, {work} ({hours_text(remedy.hours)})."


def _commands(result: Gate, remedy: Remedy) -> list[str]:
    run = ("--run", result.candidate)
    sheet = command("carry", result.folder, *run, "--rater", "NAME")
    match remedy.step:
        case Step.LABEL:
            return [sheet]
        case Step.LABEL_BASELINE:
            return [command("carry", result.folder, "--run", result.baselines[0], "--rater", "NAME")]
        case Step.ADJUDICATE:
            return [command("adjudicate", result.folder, *run)]
        case Step.DRAW:
            quotas = [word for quota, count in remedy.quotas.items() for word in ("--quota", f"{quota}:{count}")]
            return [command("sample", result.folder, *run, "-n", remedy.items, *quotas), sheet]
    return []


def remedies(result: Gate) -> list[tuple[Remedy, list[Check]]]:
    """For each kind of step, the largest that an unsettled check asks for, and the checks that it serves."""
    found = []
    for step in Step:
        checks = [check for check in result.checks if check.remedy and check.remedy.step is step]
        asked = [check.remedy for check in checks if check.remedy]
        if asked:
            found.append((max(asked, key=lambda remedy: remedy.items), checks))
    return found


def next_steps(result: Gate) -> list[NextStep]:
    """What to mend, or else the labels that would settle the gate most cheaply."""
    advice = DECISIONS[result.decision].advice
    if result.decision is Decision.FAIL:
        return [NextStep(advice, _waiving(result))]
    steps = [
        NextStep(remedy_text(remedy, checks, result.noun), _commands(result, remedy))
        for remedy, checks in remedies(result)
    ]
    if not steps and result.decision is Decision.CANNOT_TELL and result.used:
        return [NextStep(advice)]
    return steps


def _waiving(result: Gate) -> list[str]:
    """The command for the first case that could be waived."""
    for check in result.checks:
        if check.decision is Decision.FAIL and check.items and check.name is not CheckName.OVERALL_RATE:
            runs = ["--candidate", result.candidate]
            runs += [word for baseline in result.baselines for word in ("--baseline", baseline)]
            return [command("waive-check", result.folder, check.name, check.items[0], *runs, "--why", "REASON")]
    return []


def acceptance(result: Gate) -> str:
    """The checks as a clause for a contract, with what was measured on this candidate."""
    used = [check for check in result.used if CHECKS[check.name].term]
    if not used or any(check.decision is Decision.CANNOT_TELL and not check.n for check in used):
        return "There is no acceptance sentence until every check that is set has been measured."
    terms = [_term(check) for check in used]
    if len(terms) > 1:
        terms[-1] = f"and {terms[-1]}"
    basis = "met as observed" if result.decide_on == "observed" else "shown with one-sided 95% confidence"
    verdict = f"The version {result.candidate} {_MEETS[result.decision]} these terms"
    if any(check.waived for check in result.checks):
        verdict += ", with logged waivers"
    golden = counted(result.golden_items, result.noun)
    return (
        f"The system is accepted if, on a golden set of {golden}, it {'; '.join(terms)}. "
        f"Each rate must be {basis}. {verdict}."
    )


def _term(check: Check) -> str:
    wording = CHECKS[check.name]
    term = wording.term.format(**vars(check))
    if not wording.measured:
        return term
    if math.isnan(check.value):
        return f"{term} (not measured)"
    return f"{term} (measured: {wording.measured.format(**vars(check))})"


def _decision(result: Gate) -> Note:
    return Note(f"{DECISIONS[result.decision].name.upper()}. {headline(result)}", _TONES[result.decision])


def brief(result: Gate) -> list[Block]:
    """The decision, and each check that stands in the way with its items."""
    blocks: list[Block] = [_decision(result)]
    for check in result.checks:
        if check.decision in (Decision.FAIL, Decision.CANNOT_TELL):
            blocks.append(paragraph(str(check), listed(check.items, MOST_CASES)))
    return [*blocks, *map(aside, result.notes)]


def full(result: Gate, *, most: int | None = MOST_CASES) -> list[Block]:
    """The decision, every check with up to `most` of its cases, and the next steps."""
    checks = checks_block(result, most=most)
    return [_decision(result), aside(compared(result)), checks, *remarks(result), *next_steps(result)]
