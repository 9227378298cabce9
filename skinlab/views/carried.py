"""A new run, judged by the labels at hand."""

import math

from skinlab.study.answer_key import Why
from skinlab.text import command, counted, joined
from skinlab.views import blocks as b
from skinlab.views.theme import BAD, GOOD, UNKNOWN, Label
from skinlab.workflow.shipping.carrying import Carried, Change

MOST_ROWS = 10
STATES: dict[str, Label] = {
    Change.STILL_RIGHT: Label("still right", GOOD),
    Change.FIXED: Label("fixed", GOOD),
    Change.RIGHT: Label("right (not known before)", GOOD),
    Change.STILL_WRONG: Label("still wrong", BAD),
    Change.NEWLY_WRONG: Label("newly wrong", BAD),
    Change.WRONG: Label("wrong (not known before)", BAD),
    Change.UNKNOWN: Label("unknown", UNKNOWN),
}
WHY_UNKNOWN: dict[str, str] = {
    Why.UNRATED: "nobody has rated this answer, or not since the item or the guide changed",
    Why.OPEN: "the people are split; settle that with `skinlab adjudicate`",
    Why.STALE: "the item or the guide changed after the run; score the item again",
    Why.MISSING: "the run has no answer, which counts as wrong",
    Why.ERROR: "the run failed, which counts as wrong",
}


def tally(counts: dict[str, int]) -> str:
    """For example "230 still right, 46 fixed and 3 newly wrong"."""
    return (
        joined((f"{count:,} {STATES[state].name}" for state, count in counts.items() if count), len(STATES)) or "none"
    )


def finding(result: Carried) -> str:
    """The counts, and the acceptable rate that they leave possible."""
    subject = f"{result.run} on the golden set's {counted(len(result.cells), 'case')}"
    if result.earlier:
        subject += f", against {result.earlier}"
    counts = f"{subject}: {tally(result.counts)}."
    if math.isnan(result.low):
        return counts
    rate = f"{result.low:.1%}" if result.low == result.high else f"between {result.low:.1%} and {result.high:.1%}"
    return f"{counts} Weighted for the sampling, {rate} of them are acceptable."


def details(result: Carried) -> list[b.Block]:
    """Why cells are unknown, and those that went wrong."""
    unknown = b.bullets(f"{count:,} unknown: {WHY_UNKNOWN[why]}." for why, count in result.why_unknown.items())
    broken = result.cells[result.cells["state"] == Change.NEWLY_WRONG]
    if broken.empty:
        return [unknown]
    broken = broken.sort_values("costly", ascending=False, kind="stable")
    columns = {
        "Item": broken["item"],
        "Dimension": broken["dimension"],
        "Before": broken["before"],
        "Now": broken["given"],
        "Gold label": broken["truth"],
        "Costly": broken["costly"].map({True: "yes", False: ""}),
    }
    return [unknown, b.Heading("Newly wrong"), b.table(columns, most=MOST_ROWS)]


def next_step(result: Carried) -> b.NextStep:
    """A sheet for the cells that nobody has rated, or else the gate."""
    if Why.UNRATED in result.why_unknown:
        sheet = command("carry", result.folder, "--run", result.run, "--rater", "NAME")
        return b.NextStep("Write a sheet of the unknown cases.", [sheet])
    return b.NextStep("See whether it may ship.", [command("gate", result.folder, "--candidate", result.run)])


def brief(result: Carried) -> list[b.Block]:
    """The counts."""
    return [b.paragraph(finding(result))]


def full(result: Carried) -> list[b.Block]:
    """The counts, the cells to look at, and the next step."""
    return [*brief(result), *details(result), next_step(result)]
