"""One judge against another: what it fixed, what it broke, and whether that is more than chance."""

import math
from typing import TYPE_CHECKING, Any

from skinlab.analysis.comparison import BASELINE, Change, Comparison, Verdict
from skinlab.text import counted, shortened
from skinlab.views import blocks as b
from skinlab.views.interval_chart import interval_chart
from skinlab.views.phrases import SIMULATED
from skinlab.views.theme import BAD, GOOD, UNKNOWN, Label, styled

if TYPE_CHECKING:
    import altair as alt

VERDICTS = {
    Verdict.BETTER: Label("Better", GOOD),
    Verdict.WORSE: Label("Worse", BAD),
    Verdict.CANNOT_TELL: Label("Cannot tell", UNKNOWN),
}
CHANGES = {Change.FIXED: Label("fixed", GOOD), Change.BROKEN: Label("broken", BAD)}
_RELATIONS = {
    Verdict.BETTER: "is better than",
    Verdict.WORSE: "is worse than",
    Verdict.CANNOT_TELL: "is not shown to differ from",
}
MOST_CASES = 8  # of each kind of change


def _shared_cells(result: Comparison) -> int:
    return int(result.sides["n"].iloc[0])


def headline(result: Comparison) -> str:
    """Which judge is the better."""
    if not _shared_cells(result):
        return f'"{result.judge}" and "{result.earlier}" have no answer in common that people rated'
    return f'"{result.judge}" {_RELATIONS[result.verdict]} "{result.earlier}"'


def finding(result: Comparison) -> str:
    """Fixed and broken, then the difference in kappa."""
    if not _shared_cells(result):
        return f"They were compared on {result.part} items."
    difference = result.difference
    return b.sentences(
        f"Of {counted(_shared_cells(result), 'answer')} on {result.part} items it fixed {result.fixed:,} and broke "
        f"{result.broken:,}.",
        f"Change in kappa: {b.Interval(difference.value, difference.low, difference.high)}.",
        difference.note if math.isnan(difference.low) else "",
    )


def sides_table(result: Comparison) -> b.Table:
    """A line for each judge, and for the baseline."""
    sides = result.sides
    return b.table(
        {
            "Judge": sides["judge"],
            "Kappa": b.intervals(sides, "kappa", ""),
            "Agrees": b.out_of(sides["exact"], sides["n"]),
            "Bad ones caught": b.out_of(sides["caught"], sides["bad"]),
            "False alarms": b.out_of(sides["false_alarms"], sides["good"]),
            "No answer": b.out_of(sides["failed"], sides["calls"]),
        }
    )


def _cases(result: Comparison) -> list[b.Block]:
    first = result.cases.groupby("change").head(MOST_CASES)
    table = b.table(
        {
            "Item": first["item"],
            "Dimension": first["dimension"],
            "Change": [CHANGES[change] for change in first["change"]],
            "Reviewed": first["reviewed"],
            "People": first["truth"],
            "Before": first["before"],
            "After": first["after"],
        }
    )
    remarks = []
    if len(first) < len(result.cases):
        remarks.append(f"All {len(result.cases):,} are under “cases”, in Python and in the JSON, with reasons.")
    if len(result.cases) < result.fixed + result.broken:
        remarks.append("Cases in the test set are counted, but never listed.")
    return [b.Folded("The cases that changed", [table]), b.aside(*remarks)]


def chart(result: Comparison) -> "alt.TopLevelMixin":
    """The change in kappa on each dimension."""
    rows = result.dimensions.rename(columns={"dimension": "label", "difference": "value"})
    colour = rows["label"].map(lambda _: UNKNOWN).mask(rows["low"] > 0, GOOD).mask(rows["high"] < 0, BAD)
    notes = [f"{row.fixed} fixed, {row.broken} broken" for row in rows.itertuples()]
    picture: Any = interval_chart(
        rows.assign(colour=colour, note=notes), axis="Change in kappa", lines=[0], domain=(-0.5, 0.5)
    )
    against = "accepting everything" if result.earlier == BASELINE else shortened(result.earlier)
    title = f"Where {shortened(result.judge)} differs from {against}"
    titled: alt.TopLevelMixin = styled(picture, title, "Lines are 95% intervals. Grey ones include 0.")
    return titled


def brief(result: Comparison) -> list[b.Block]:
    """The verdict and its figures."""
    return [b.Heading(headline(result), VERDICTS[result.verdict]), b.Paragraph(finding(result))]


def full(result: Comparison) -> list[b.Block]:
    """The verdict, each side, each dimension, and the first cases that were broken and fixed."""
    blocks = [*brief(result), b.paragraph(*result.notes)]
    if _shared_cells(result):
        blocks.append(sides_table(result))
    if len(result.dimensions) > 1 and result.dimensions["difference"].notna().any():
        blocks.append(b.Chart(lambda: chart(result)))
    blocks += _cases(result)
    if result.simulated:
        blocks.append(b.aside(SIMULATED))
    return blocks
