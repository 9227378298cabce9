"""Where judges are biased."""

import math
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import pandas as pd

from skinlab.analysis.bias import Bias
from skinlab.analysis.bias_trials import FEWEST_GROUPS, Kind
from skinlab.analysis.judge_errors import Measure
from skinlab.text import counted, joined, percent, shortened
from skinlab.views import blocks as b
from skinlab.views.interval_chart import interval_chart
from skinlab.views.phrases import SIMULATED, named
from skinlab.views.theme import BAD, MUTED, styled

MOST_FINDINGS = 8  # for each judge
MOST_DRAWN = 16
KINDS = {
    Kind.LEVEL: "the values that it gives",
    Kind.LENGTH: "length",
    Kind.POSITION: "the order of a pair",
    Kind.SLICE: "slices of the items",
    Kind.OWN_MODEL: "its own model",
}
_AXES = {
    Measure.STEPS: "Steps of the scale (below 0 is harsh)",
    Measure.PASSES: "Difference in the share passed (below 0 is harsh)",
    Measure.SHARE: "Difference in share",
    Measure.MISTAKES: "Difference in the share of mistakes",
    Measure.LONGER: "Difference in the share won by the longer answer",
    Measure.FLIPS: "Share of pairs whose winner changes with the order",
}


def headline(result: Bias) -> str:
    """How many judges are biased."""
    biased = result.found["judge"].unique()
    if result.table.empty:
        return "Bias could not be measured"
    if len(result.judges) > 1:
        return f"Bias was found in {len(biased) or 'none'} of {len(result.judges)} judges"
    judge = shortened(result.judges[0])
    return f"“{judge}” is biased" if len(biased) else f"No bias was found in “{judge}”"


def finding(row: Any) -> str:
    """One row of the table as a sentence, with its direction, size and interval."""
    if row.kind == Kind.POSITION:
        return _position(row)
    if row.measure == Measure.LONGER:
        taste, often = ("longer", "more") if row.value > 0 else ("shorter", "less")
        return f"Favours {taste} answers: it picks the longer one {often} often than people do, by {_size(row)}."
    if row.kind == Kind.LENGTH:
        return f"Biased by length: on the longest texts {_does(row)} than on the shortest, by {_size(row)}."
    if row.kind == Kind.LEVEL:
        return f"{_temper(row)}{_scope(row)}: {_does(row)} than the people, by {_size(row)}."
    column, _, value = row.slice.partition("=")
    where = f"{shortened(column)} is “{shortened(value)}”" if value else f"{shortened(column)} is blank"
    opening = f"On its own model's answers ({where})" if row.kind == Kind.OWN_MODEL else f"Where {where}"
    return f"{opening}, {_does(row)} than elsewhere, by {_size(row)}."


def findings(result: Bias, judge: str, most: int = MOST_FINDINGS) -> b.Bullets:
    """What was found in one judge. A bias on single dimensions comes last, unless it only repeats the overall one."""
    rows = result.found[result.found["judge"] == judge]
    is_narrower = (rows["kind"] == Kind.LEVEL) & (rows["slice"] != "")
    narrower: list[Any] = list(rows[is_narrower].itertuples())
    narrower.sort(key=lambda row: -abs(row.value))
    lines = []
    for row in rows[~is_narrower].itertuples():
        repeats = [other for other in narrower if _repeats(other, row)]
        narrower = [other for other in narrower if not _repeats(other, row)]
        lines.append(b.sentences(finding(row), _where_most(row, repeats)))
    return b.bullets([*lines, *map(finding, narrower)], most=most)


def _repeats(narrower: Any, overall: Any) -> bool:
    """Whether a bias on one dimension is the overall one again."""
    return bool(
        overall.kind == Kind.LEVEL
        and set(narrower.dimensions) <= set(overall.dimensions)
        and narrower.value * overall.value > 0
    )


def _where_most(overall: Any, repeats: list[Any]) -> str:
    if not repeats:
        return ""
    where = named((name for row in repeats for name in row.dimensions), len(overall.dimensions))
    most = f", and most{_scope(repeats[0])}" if len(repeats) > 1 else ""
    return f"This shows on {where}{most}: {_size(repeats[0])}."


def brief(result: Bias) -> list[b.Block]:
    """The first findings about the leading judge."""
    first = result.judges[0]
    blocks: list[b.Block] = [b.Heading(headline(result))]
    if len(result.judges) > 1:
        blocks.append(b.paragraph(f"“{shortened(first)}”:"))
    return [*blocks, findings(result, first, most=3) or b.paragraph(nothing_found(result, first))]


def full(result: Bias) -> list[b.Block]:
    """Each judge's findings, what only seems to be one, and what was tried."""
    blocks: list[b.Block] = [b.Heading(headline(result))]
    for judges, about in _by_findings(result):
        if len(result.judges) > 1:
            blocks.append(b.Heading(joined(judges, len(judges))))
        blocks += about
    if result.table["value"].notna().any():
        blocks.append(b.Chart(lambda: chart(result)))
    return [*blocks, b.aside(small_print(result))]


def _by_findings(result: Bias) -> Iterator[tuple[list[str], list[b.Block]]]:
    """What there is to say of each judge. Neighbours of which it is the same share an entry."""

    def about(judge: str) -> list[b.Block]:
        return [findings(result, judge) or b.paragraph(nothing_found(result, judge)), b.aside(explained(result, judge))]

    for blocks, judges in groupby(result.judges, about):
        yield list(judges), blocks


def explained(result: Bias, judge: str) -> str:
    """The biases that a pull to the middle accounts for; "" if there are none."""
    rows = result.table[result.table["explained"] & (result.table["judge"] == judge)]
    if rows.empty:
        return ""
    return (
        f"It also seems to be biased by {joined(dict.fromkeys(map(_label, rows.itertuples())))}, but that is not "
        "shown among items that the people rated alike. A judge that only drifts to the middle would look the same."
    )


def small_print(result: Bias) -> str:
    """What the figures rest on."""
    return b.sentences(
        f"Measured on {counted(result.items, 'labelled item')} outside the test set, with 95% intervals.",
        "Findings are corrected for multiple comparisons.",
        SIMULATED if result.simulated else "",
    )


def chart(result: Bias) -> Any:
    """The leading judge's biases in its commonest unit, those that were found first."""
    rows = result.table[result.table["value"].notna()]
    if rows.empty:
        return styled(interval_chart(pd.DataFrame(columns=["label", "value", "low", "high", "colour", "note"])))
    rows = rows[rows["judge"] == rows["judge"].iloc[0]]
    strongest = rows.sort_values("found", ascending=False, kind="stable").iloc[0]
    rows = rows[rows["measure"] == strongest["measure"]]
    drawn = rows.sort_values("found", ascending=False, kind="stable").head(MOST_DRAWN).sort_index()
    drawn = drawn.assign(
        label=list(map(_label, drawn.itertuples())),
        colour=drawn["found"].map({True: BAD, False: MUTED}),
        note=drawn["found"].map({True: "Found", False: ""}),
    )
    picture = interval_chart(
        drawn[["label", "value", "low", "high", "colour", "note"]],
        axis=_AXES[strongest["measure"]],
        lines=[0],
        domain=(min(drawn["low"].min(), -0.05), 0.05),
        number=".2~f",
    )
    judge = shortened(strongest["judge"])
    title = f"{judge}. {finding(strongest)}" if strongest["found"] else f"No bias was found in {judge}"
    return styled(picture, title, "Its values are compared with the people's, and a slice with the other items.")


def _label(row: Any) -> str:
    if row.kind in (Kind.LENGTH, Kind.POSITION):
        return KINDS[row.kind]
    return shortened(row.slice.replace("=", ": ", 1)) if row.slice else "all cases"


def nothing_found(result: Bias, judge: str) -> str:
    """What was tried on a judge in which no bias was found."""
    rows = result.table[result.table["judge"] == judge]
    if rows.empty:
        return "Outside the test set, it gave no value that can be compared with a person's label."
    tried = joined(KINDS[kind] for kind in rows["kind"].unique())
    return (
        f"Nothing stands out. The checks covered {tried}. A small bias could go unseen, and slices of under "
        f"{FEWEST_GROUPS} items are not tested."
    )


def _position(row: Any) -> str:
    place, count = ("first", row.to_first) if row.to_first >= row.to_second else ("second", row.to_second)
    return (
        f"Favours the {place} answer: the winner changes with the order in {row.flipped:,} of "
        f"{counted(row.n, 'pair')} ({percent(row.value)}, {percent(row.low)} to {percent(row.high)}), and goes to "
        f"the {place} place in {count:,} of them."
    )


def _temper(row: Any) -> str:
    if row.measure in (Measure.STEPS, Measure.PASSES):
        return "Lenient" if row.value > 0 else "Harsh"
    return "Biased"


def _scope(row: Any) -> str:
    return f" on {named(row.dimensions)}" if row.slice.startswith("dimension=") else ""


def _does(row: Any) -> str:
    if row.measure == Measure.STEPS:
        return "it scores higher" if row.value > 0 else "it scores lower"
    often = "more often" if row.value > 0 else "less often"
    if row.measure == Measure.MISTAKES:
        return f"it is wrong {often}"
    return f"it says “{shortened(row.toward)}” {often}"


def _size(row: Any) -> str:
    """The bias without its sign, which the words give."""
    sign = math.copysign(1, row.value)
    value, (low, high) = abs(row.value), sorted([sign * row.low, sign * row.high])
    scale, digits, unit = (1, 2, "steps") if row.measure == Measure.STEPS else (100, 0, "in 100")
    size = f"{scale * value:.{digits}f} {unit}"
    return size if math.isnan(low) else f"{size} ({scale * low:z.{digits}f} to {scale * high:z.{digits}f})"
