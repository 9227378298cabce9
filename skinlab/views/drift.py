"""What changed between two quarters: the system, a rater, the judge, or the mix of items."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import pandas as pd

from skinlab.text import counted, joined, listed
from skinlab.views import blocks as b
from skinlab.views.interval_chart import interval_chart
from skinlab.views.phrases import SIMULATED
from skinlab.views.theme import GOOD, UNKNOWN, UNSURE, Label, styled
from skinlab.workflow.shipping.drift import Drift
from skinlab.workflow.shipping.drifting import Answer, Shift

if TYPE_CHECKING:
    import altair as alt

SHIFTS = {
    Shift.CHANGED: Label("Changed", UNSURE),
    Shift.NOT_SHOWN: Label("No change shown", GOOD),
    Shift.CANNOT_COMPARE: Label("Cannot compare", UNKNOWN),
}
_STANDINGS = {
    Shift.CHANGED: b.Standing.FAILED,
    Shift.NOT_SHOWN: b.Standing.PASSED,
    Shift.CANNOT_COMPARE: b.Standing.UNSETTLED,
}
NARROWEST_AXIS = 0.05  # on each side of no change


def _answers(result: Drift) -> dict[str, Answer]:
    return {"system": result.system, "raters": result.raters, "judge": result.judge, "mix": result.mix}


def headline(result: Drift) -> str:
    """Which of the four changed."""
    span = f"From {result.earlier} to {result.later}"
    answers = _answers(result)
    if changed := [f"the {name}" for name, found in answers.items() if found.answer is Shift.CHANGED]:
        return f"{span}, {joined(changed)} changed"
    if steady := [f"the {name}" for name, found in answers.items() if found.answer is Shift.NOT_SHOWN]:
        return f"{span}, no change is shown in {joined(steady)}"
    return f"{span}, nothing can be compared"


def finding(result: Drift) -> str:
    """What the quarters have in common."""
    shared = result.cannot_compare or f"The quarters share {counted(result.shared_items, 'unchanged item')}."
    left_out = f"Dimensions left out, as their meaning changed: {listed(result.left_out)}." if result.left_out else ""
    return b.sentences(shared, left_out)


def answers_block(result: Drift) -> b.Checks:
    """The four questions, each with its answer and its figures."""
    rows = [
        b.CheckRow(name, name.capitalize(), _STANDINGS[found.answer], SHIFTS[found.answer], found.summary)
        for name, found in _answers(result).items()
    ]
    return b.Checks(f"skinlab drift, {result.earlier} to {result.later}", rows)


def _rows(answers: dict[str, Answer], written: Callable[[float], str]) -> pd.DataFrame:
    """The answers that have a figure, as `interval_chart` takes them."""
    rows = [
        {
            "label": name,
            **found.estimate.columns("value", ""),
            "colour": SHIFTS[found.answer].colour,
            "note": f"{written(found.estimate.value)}, {SHIFTS[found.answer].name.lower()}",
        }
        for name, found in answers.items()
        if found.estimate and not math.isnan(found.estimate.value)
    ]
    return pd.DataFrame(rows, columns=["label", "value", "low", "high", "colour", "note"])


def _gain(result: Drift) -> pd.DataFrame:
    return _rows({"The system": result.system}, lambda gain: f"{100 * gain:+z.1f} points")


def _steadiness(result: Drift) -> pd.DataFrame:
    return _rows(result.by_rater | {"The judge": result.judge}, "{:z.2f}".format)


def chart(result: Drift) -> "alt.TopLevelMixin":
    """The system's gain, above how well each rater and the judge agree with their own earlier answers."""
    import altair as alt

    panels = []
    gain = _gain(result)
    steadiness = _steadiness(result)
    if len(gain) or steadiness.empty:
        domain = (-NARROWEST_AXIS, NARROWEST_AXIS)
        panels.append(
            interval_chart(gain, axis="Change in the acceptable rate", lines=[0], domain=domain, number=".0%")
        )
    if len(steadiness):
        panels.append(interval_chart(steadiness, axis="Kappa with the earlier answers", lines=[result.steady]))
    return styled(
        alt.vconcat(*panels, spacing=24), headline(result), "On the cases that both quarters have, with 95% intervals."
    )


def brief(result: Drift) -> list[b.Block]:
    """What changed."""
    return [b.paragraph(f"{headline(result)}.", finding(result), SIMULATED if result.simulated else "")]


def full(result: Drift) -> list[b.Block]:
    """The four answers, with their figures and the picture."""
    blocks = [*brief(result), answers_block(result)]
    if len(_gain(result)) or len(_steadiness(result)):
        blocks.append(b.Chart(result.chart))
    return blocks
