"""What a judge may settle, what is guaranteed for that, and what goes to people."""

import math
from pathlib import Path
from typing import Any

import pandas as pd

from skinlab.analysis.queueing import Answerer, Reason
from skinlab.analysis.routing import LEAST_OWN_KAPPA, Measure
from skinlab.analysis.triage import Obstacle, Triage
from skinlab.text import command, counted, joined, percent, plural, shortened
from skinlab.views import theme
from skinlab.views.blocks import (
    Block,
    Chart,
    Heading,
    NextStep,
    Note,
    Paragraph,
    Tone,
    aside,
    paragraph,
    sentences,
    table,
)
from skinlab.views.outlook import FITTED
from skinlab.views.phrases import SIMULATED, bound, hours_text, named
from skinlab.views.theme import Label

SHOWN = Label("Shown", theme.GOOD)
NOT_SHOWN = Label("Not shown", theme.UNSURE)
REASONS = {
    Reason.UNANSWERED: "The judge, or one of its members, gave no answer",
    Reason.SAMPLE: "In the test set, and not labelled yet",
    Reason.DOUBTFUL: "The judge is in doubt",
    Reason.COSTLY: "A mistake in its value would be costly",
    Reason.NO_PROMISE: "Nothing is guaranteed, so every item does",
    Reason.SPOT_CHECK: "A random check on what the judge settles",
}
ANSWERERS = {
    Answerer.PEOPLE: "answered by people",
    Answerer.JUDGE: "by the judge",
    Answerer.WAITING: "blank until people rate or settle them",
    Answerer.HELD_OUT: "blank, since they duplicate test items, on which the judge's answers are not listed",
}
OBSTACLES = {
    Obstacle.NO_SPLIT: "A guarantee needs a test set, and the study has none yet.",
    Obstacle.NOT_HELD_OUT: (
        "No test item can be used to measure this judge. Each lacks the judge's answer or a person's label, or its "
        "verdicts could be read before the judge was made."
    ),
    Obstacle.FAILED_CALLS: (
        "The judge lacks answers on the test set far more often than elsewhere, so those that it gave may be the "
        "easy ones. Have it, or its members, answer the rest."
    ),
    Obstacle.NEAR_CHANCE: (
        f"The judge's own kappa is not shown to be above {LEAST_OWN_KAPPA}, so it may be little better than guessing."
    ),
    Obstacle.UNKNOWN_CASES: (
        "The test set lacks some labels or some kinds of item, and the judge could be wrong on all of those."
    ),
    Obstacle.FEW_LABELS: "The goal looks within reach, but the test set is too small to show it.",
    Obstacle.OUT_OF_REACH: "Even the judge's surest answers miss the goal, so more labels would not help.",
    Obstacle.NO_DIMENSION: (
        "The goal is within reach, but people would still have to see everything: no dimension is shown to be good "
        "enough by itself, or every answer could be a costly mistake. More test labels may change that."
    ),
}
_NOTICEABLE = 0.005  # of kappa
_MENDED_BY_LABELS = (Obstacle.NOT_HELD_OUT, Obstacle.NO_DIMENSION)


def headline(triage: Triage) -> str:
    """How much of the work the judge may take."""
    judge = shortened(triage.judge)
    if not triage.shown:
        return f"{judge} may not settle any {triage.noun} yet"
    if not triage.items:
        return f"{judge} may settle {percent(triage.settles)} of such {plural(triage.noun)}, but all are labelled"
    if not triage.to_people:
        return f"The queue is empty, and {judge} settles the {counted(triage.items, f'unlabelled {triage.noun}')}"
    share = percent(triage.to_people / triage.items)
    rated = f"{triage.to_people:,} of {counted(triage.items, f'unlabelled {triage.noun}')}"
    return f"People rate {rated} ({share}), and {judge} settles the rest"


def guarantee(triage: Triage) -> str:
    """What is guaranteed, on what terms; or why nothing is."""
    if not triage.shown:
        return f"{_goal(triage).capitalize()} cannot be guaranteed. {OBSTACLES[triage.obstacle]}"
    if triage.measure is Measure.AGREEMENT:
        return f"At least {100 * triage.goal:g}% of the answers that the judge settles match the people's."
    claim = f"The final answers have a kappa of at least {triage.goal:g}"
    if len(triage.dimensions) > 1:
        claim += " over all dimensions together"
    if triage.people > 1:
        claim += f", if {triage.people} people rate the queue, as they did the test set"
    return f"{claim}."


def promise(triage: Triage) -> str:
    """The guarantee, the figures behind it, and what it saves."""
    if not triage.shown:
        return guarantee(triage)
    if triage.measure is Measure.KAPPA:
        figures = f"{triage.value:z.2f}, lower bound {bound(triage.lower, triage.goal)}"
    else:
        figures = f"{triage.value:.1%}, lower bound {triage.lower:.1%}"
    tested = counted(triage.test_items, f"test {triage.noun}")
    return sentences(guarantee(triage), f"On {tested}: {figures}.", time_taken(triage))


def time_taken(triage: Triage) -> str:
    """The experts' hours that are still needed, and those saved."""
    if not triage.shown or not triage.items:
        return ""
    saved = counted(round(triage.hours_saved), "hour")
    if not triage.hours:
        return f"That saves the experts {saved}."
    if triage.people > 1:
        return f"That takes each of them about {hours_text(triage.hours)}, and saves each {saved}."
    return f"That takes about {hours_text(triage.hours)} of the experts' time, and saves {saved}."


def brief(triage: Triage) -> list[Block]:
    """The guarantee, and what it leaves out."""
    return [
        Heading(headline(triage), SHOWN if triage.shown else NOT_SHOWN),
        paragraph(promise(triage), at_random(triage), SIMULATED if triage.simulated else ""),
        *_unconfirmed_order(triage),
        *exceptions(triage),
    ]


def findings(triage: Triage) -> list[Block]:
    """All but the next step."""
    blocks = brief(triage)
    if triage.shown and triage.to_people:
        tally = triage.queue["why"].value_counts()
        reasons = [reason for reason in REASONS if reason in tally]
        why = {"Why it goes to people": map(REASONS.get, reasons), plural(triage.noun).capitalize(): tally[reasons]}
        blocks.append(table(why))
    if len(triage.curve):
        blocks.append(Chart(lambda: chart(triage)))
    return [*blocks, small_print(triage)]


def full(triage: Triage) -> list[Block]:
    """The guarantee, the queue's make-up, the curve, and what to do next."""
    return [*findings(triage), next_step(triage)]


def next_step(triage: Triage) -> Block:
    """Get a guarantee, hand out the queue, or collect the answers."""
    if not triage.shown:
        return remedy(triage)
    again = ["triage", triage.folder, "--judge", triage.judge, f"--{triage.measure}", f"{triage.goal:g}"]
    if not triage.to_people:
        return NextStep("Save the final answers.", [command(*again, "--answers", "answers.csv")])
    text = "Save the queue. Add --rater NAME to get a workbook for that person."
    return NextStep(text, [command(*again, "--queue", "queue.csv")])


def standing(triage: Triage) -> list[Block]:
    """A triage that holds, for a page that is about something else."""
    return [Paragraph(f"Triage has been done. {headline(triage)}."), next_step(triage)]


def answers_saved(triage: Triage, file: Path) -> Block:
    """Where the final answers went, and whose they are."""
    tally = triage.answers["by"].value_counts()
    parts = [f"{tally[answerer]:,} {words}" for answerer, words in ANSWERERS.items() if answerer in tally]
    return Paragraph(f"Wrote {counted(len(triage.answers), 'case')} to {file}: {'; '.join(parts)}.")


def queue_saved(triage: Triage, file: Path) -> Block:
    """Where the queue went."""
    order = "riskiest first" if triage.shown else "in random order"
    return Paragraph(f"Wrote {counted(triage.to_people, triage.noun)} to {file}, {order}.")


def remedy(triage: Triage) -> Block:
    """What would get a guarantee; nothing if there is one."""
    folder = triage.folder
    if triage.shown:
        return Paragraph("")
    if triage.obstacle is Obstacle.NO_SPLIT:
        return NextStep("Make a test set, then run triage again.", [command("split", folder)])
    if triage.obstacle is Obstacle.UNKNOWN_CASES:
        wants = (
            [f"Label the {counted(triage.unlabelled, f'test {triage.noun}')} that lack a label."]
            if triage.unlabelled
            else []
        )
        if triage.lacking:
            wants.append(f"Draw and label test {plural(triage.noun)} from {joined(triage.lacking)}.")
        return NextStep(" ".join(wants))
    if triage.more_items:
        more = counted(triage.more_items, f"more test {triage.noun}")
        text = (
            f"About {more} would help, if the rates stay as they are. Draw twice as many, as about half go to the "
            "test set, and have them labelled."
        )
        return NextStep(text, [command("sample", folder, "-n", 2 * triage.more_items), command("split", folder)])
    if triage.obstacle in _MENDED_BY_LABELS:
        return NextStep(
            f"Draw and label fresh {plural(triage.noun)}.", [command("sample", folder), command("split", folder)]
        )
    if not triage.is_fitted and triage.obstacle is not Obstacle.FAILED_CALLS:
        return NextStep("A fitted judge may do better.", [command("fit", folder, "--name", FITTED)])
    return Paragraph("")


def small_print(triage: Triage) -> Block:
    """What the guarantee assumes, and what makes it more careful."""
    lines = []
    if triage.shown:
        about = f"run {triage.run}" if triage.run else "these answers"
        lines.append(
            "The guarantee holds with 95% confidence if people rate the whole queue, and the other "
            f"{plural(triage.noun)} are like the labelled sample. It covers only {about}, and does not let the judge "
            "settle cases for the gate."
        )
    if triage.tried > 1:
        lines.append(
            f"The bound is corrected for the {triage.tried} judges or goals tried on these test {plural(triage.noun)}."
        )
    if triage.test_items and not triage.logged:
        lines.append("This triage is not logged, as a bundled study never changes.")
    return aside(*lines)


def chart(triage: Triage) -> Any:
    """The curve from the dev set, with the share that the test set shows."""
    share = triage.to_people / triage.items if triage.shown and triage.items else math.nan
    goal = triage.goal if triage.measure is Measure.KAPPA else math.nan
    lines = curve_chart(triage.curve, at=share, goal=goal)
    if not math.isnan(share):
        lines += _guaranteed(triage, share)
    how = "The curves are estimates. A guarantee takes more work than they suggest, as it allows for bad luck."
    return theme.styled(lines, headline(triage), how)


def _guaranteed(triage: Triage, share: float) -> Any:
    """Names the work that the guarantee takes, and marks what it would take with random checks."""
    import altair as alt

    marks = pd.DataFrame(
        {
            "work": [_whole_work(triage.curve) * part for part in (share, triage.at_random)],
            "label": [f"Triage: {percent(share)}", f"At random: {percent(triage.at_random)}"],
            "height": [170, 190],
        }
    ).dropna()
    rule = alt.Chart(marks[1:]).mark_rule(color=theme.UNKNOWN, size=2).encode(x="work:Q")
    is_late = f"datum.work > {_whole_work(triage.curve) / 2}"
    names = alt.Chart(marks).mark_text(
        align=alt.ExprRef(f"{is_late} ? 'right' : 'left'"), dx=alt.ExprRef(f"{is_late} ? -5 : 5")
    )
    return rule + names.encode(x="work:Q", y=alt.Y("height:Q", scale=None), text="label:N")


def _whole_work(curve: pd.DataFrame) -> float:
    """The hours that rating every item takes; 1 where the curve is in shares."""
    return float((curve["hours"] / curve["to_people"]).max()) if curve["hours"].max() > 0 else 1.0


def curve_chart(curve: pd.DataFrame, *, at: float = math.nan, goal: float = math.nan) -> Any:
    """Kappa against the experts' work, ready for `theme.styled`. `at` marks a share of items, and `goal` a kappa."""
    import altair as alt

    in_hours = bool(curve["hours"].max() > 0)
    whole = _whole_work(curve)
    end = pd.DataFrame({"to_people": [1.0], "kappa": 1.0, "low": 1.0, "high": 1.0, "kappa_at_random": 1.0})
    points = pd.concat([curve, end], ignore_index=True).assign(work=lambda rows: rows["to_people"] * whole)
    ways = {"kappa": "The most doubtful go to people", "kappa_at_random": "Random checks"}
    lines = points.melt("work", list(ways), "way", "figure").assign(way=lambda rows: rows["way"].map(ways))
    x = alt.X(
        "work:Q",
        title="Experts' hours" if in_hours else "Share that goes to people",
        scale={"domain": [0, whole], "nice": False},
        axis={"format": ",.0f" if in_hours else ".0%", "tickCount": 6},
    )
    lowest = math.floor(10 * min(points[["low", "kappa_at_random"]].min().min(), 0.6)) / 10
    y: dict[str, Any] = {
        "title": "Kappa of the final answers",
        "scale": {"domain": [lowest, 1]},
        "axis": {"tickCount": 5},
    }
    colour = alt.Color("way:N", title=None, scale={"domain": list(ways.values()), "range": [theme.GOOD, theme.UNKNOWN]})
    layers = [
        alt.Chart(points).mark_area(opacity=0.12, color=theme.GOOD).encode(x=x, y=alt.Y("low:Q", **y), y2="high:Q"),
        alt.Chart(lines).mark_line().encode(x=x, y=alt.Y("figure:Q", **y), color=colour),
    ]
    if not math.isnan(goal):
        level = alt.Chart(pd.DataFrame({"goal": [goal]})).mark_rule(color=theme.MUTED, strokeDash=[4, 3])
        layers.append(level.encode(y=alt.Y("goal:Q", **y)))
    if not math.isnan(at):
        layers.append(alt.Chart(pd.DataFrame({"work": [at * whole]})).mark_rule(color=theme.JUDGE, size=2).encode(x=x))
    return alt.layer(*layers).properties(width=theme.WIDTH, height=220)


def _goal(triage: Triage) -> str:
    if triage.measure is Measure.KAPPA:
        return f"a kappa of {triage.goal:g}"
    return f"{100 * triage.goal:g}% agreement"


def at_random(triage: Triage) -> str:
    """The work that the same goal takes with no triage, for comparison."""
    if math.isnan(triage.at_random) or (triage.at_random == 1 and not triage.shown):
        return ""
    nouns = plural(triage.noun)
    text = f"If people checked {nouns} at random instead, the goal would take {percent(triage.at_random)} of them"
    if triage.at_random < 1 and (triage.left_out or triage.checked_values):
        text += ", plus the exceptions below"
    return f"{text}."


def _weakest_dimension(triage: Triage) -> str:
    short = {name: kappa for name, kappa in triage.dimensions.items() if kappa < triage.goal}
    if triage.measure is not Measure.KAPPA or not short:
        return ""
    figures = [f"{shortened(name)} ({short[name]:z.2f})" for name in sorted(short, key=short.__getitem__)]
    return f"Taken one by one, these dimensions came out under the goal: {joined(figures)}."


def _unconfirmed_order(triage: Triage) -> list[Block]:
    if not (triage.order_inferred and triage.measure is Measure.KAPPA and triage.test_items):
        return []
    text = (
        "Nobody has confirmed that the scale's values are steps, so a near miss counted as a miss. That sends "
        "far more to people. If they are steps, set order_inferred = false in study.toml, and run triage again."
    )
    return [Note(text, Tone.WARN)]


def exceptions(triage: Triage) -> list[Block]:
    """What the guarantee does not cover."""
    notes: list[Block] = [Paragraph(_weakest_dimension(triage))]
    if (loss := triage.value - triage.one_person) >= _NOTICEABLE:
        text = (
            f"With only one person's answer on each queued {triage.noun}, kappa is about {loss:.2f} lower, and the "
            "goal is not guaranteed."
        )
        notes.append(Note(text, Tone.WARN))
    if triage.left_out:
        text = (
            f"The guarantee leaves out {joined(triage.left_out, len(triage.left_out))}, where the answers are not "
            f"shown to be good enough. People rate this on every {triage.noun}, in the queue or not, and the hours "
            "include it."
        )
        notes.append(Note(text, Tone.WARN))
    if triage.checked_values:
        values = joined(dict.fromkeys(value for values in triage.checked_values.values() for value in values))
        text = (
            f"The test set has too few cases to show that costly mistakes are rare on {named(triage.checked_values)}. "
            f"So every {triage.noun} that gets such a value ({values}) goes to people."
        )
        notes.append(Note(text, Tone.WARN))
    return notes
