"""The share of a catalogue's answers that people would accept."""

import math
from typing import TYPE_CHECKING

import pandas as pd

from skinlab.stats import Estimate
from skinlab.text import counted, percent
from skinlab.views.blocks import Block, Chart, paragraph, sentences
from skinlab.views.interval_chart import interval_chart
from skinlab.views.phrases import SIMULATED, kappa_text
from skinlab.views.theme import JUDGE, MUTED, PEOPLE, styled
from skinlab.workflow.shipping.rate import CatalogueRate

if TYPE_CHECKING:
    import altair as alt

MARGIN = 0.03  # left of the lowest mark


def _limits(rate: Estimate) -> str:
    return "no interval" if math.isnan(rate.low) else f"{rate.low:.1%} to {rate.high:.1%}"


def headline(result: CatalogueRate) -> str:
    """The rate. With unsettled answers it is a range, from all of them bad to all good."""
    rate = result.corrected
    if math.isnan(rate.value):
        return f"The acceptable rate of {result.run} is not known. {rate.note}"
    share = f"{rate.value:.1%}"
    if share != f"{result.at_best:.1%}":
        share = f"between {share} and {result.at_best:.1%}"
    basis = f"a sample of {counted(rate.n, result.noun)}"
    if result.reliance:
        basis += " and the judge's verdicts on the rest"
    return f"People would accept {share} of the answers of {result.run} ({_limits(rate)}), going by {basis}."


def finding(result: CatalogueRate) -> str:
    """What the figure rests on, and the judge's raw one."""
    parts = []
    if result.unknown:
        parts.append(
            f"People have yet to settle {counted(result.unknown, 'sampled answer')}; the range runs from all of them "
            "bad to all good."
        )
    if result.reliance:
        alone = result.people_alone
        parts.append(f"The sample alone, without the judge, gives {alone.value:.1%} ({_limits(alone)}).")
    if result.kappa:
        judged = counted(result.judged, result.noun)
        judge = f"{result.judge} ({kappa_text(result.kappa)})"
        parts.append(f"Uncorrected, {judge} accepts {result.judge_rate:.1%} on {judged}.")
    return sentences(*parts)


def chart(result: CatalogueRate, *, target: float = math.nan) -> "alt.TopLevelMixin":
    """The people's figure, the one that the judge narrows and the judge's own, beside a target if there is one."""
    estimates = [{"label": "From the people's sample", **result.people_alone.columns("value", ""), "colour": PEOPLE}]
    if result.reliance:
        estimates.append({"label": "With the judge's help", **result.corrected.columns("value", ""), "colour": JUDGE})
    if result.kappa:
        estimates.append({"label": "The judge, uncorrected", "value": result.judge_rate, "colour": MUTED})
    rows = pd.DataFrame(estimates)
    rows["of_people"] = rows["colour"] == PEOPLE
    rows["note"] = ["not known" if math.isnan(value) else f"{value:.1%}" for value in rows["value"]]

    lines = [] if math.isnan(target) else [target]
    lowest = pd.Series([*rows["low"], *rows["value"], *lines, 1]).min()
    how_to_read = sentences(
        "With 95% intervals.",
        "Dashed: the target." if lines else "",
        "The judge helps by adding its verdicts on the rest, corrected for its mistakes." if result.reliance else "",
    )
    picture: alt.TopLevelMixin = styled(
        interval_chart(rows, axis="Share acceptable", lines=lines, domain=(max(lowest - MARGIN, 0), 1), number=".0%"),
        _chart_title(result),
        how_to_read,
    )
    return picture


def _chart_title(result: CatalogueRate) -> str:
    rate = result.corrected.value
    if math.isnan(rate):
        return "The acceptable rate is not known"
    or_more = " or more" if result.unknown else ""
    if result.reliance:
        alone = result.people_alone.value
        return f"The people's sample gives {alone:.1%}{or_more}; with the judge's help, {rate:.1%}{or_more}"
    return f"People would accept about {percent(rate)}{or_more} of all answers"


def brief(result: CatalogueRate) -> list[Block]:
    """The rate, and what it rests on."""
    return [paragraph(headline(result), finding(result), *result.notes, SIMULATED if result.simulated else "")]


def full(result: CatalogueRate) -> list[Block]:
    """The same, with the picture."""
    blocks = brief(result)
    if not math.isnan(result.corrected.value):
        blocks.append(Chart(result.chart))
    return blocks
