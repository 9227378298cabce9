"""What may be published: two runs side by side, and why the other items wait."""

from typing import TYPE_CHECKING

import pandas as pd

from skinlab.text import counted, percent
from skinlab.views import blocks as b
from skinlab.views.interval_chart import interval_chart
from skinlab.views.phrases import SIMULATED, named
from skinlab.views.theme import BAD, GOOD, UNKNOWN, UNSURE, Label, styled
from skinlab.workflow.shipping.anchors import AnchorState
from skinlab.workflow.shipping.reconciliation import Hold, Reconciliation

if TYPE_CHECKING:
    import altair as alt

MOST_ROWS = 20
NARROWEST_AXIS = 0.05
HOLDS: dict[str, Label] = {
    Hold.SAFETY_FINDING: Label("A safety rule blocks it", BAD),
    Hold.COSTLY: Label("A costly mistake, known or possible", BAD),
    Hold.MOVED_ANCHOR: Label("An anchor moved", BAD),
    Hold.SAFETY_DISAGREEMENT: Label("The runs differ on a safety dimension", UNSURE),
    Hold.FINDING: Label("Another rule blocks it", UNSURE),
    Hold.REJECTED: Label("People rejected an answer", UNSURE),
    Hold.MISSING: Label("An answer is missing or stale", UNKNOWN),
    Hold.DISAGREE: Label("The runs differ", UNKNOWN),
}
ANCHORS: dict[str, Label] = {
    AnchorState.HELD: Label("Held", GOOD),
    AnchorState.MOVED: Label("Moved", BAD),
    AnchorState.MISSING: Label("Missing", UNSURE),
    AnchorState.STALE: Label("Stale", UNSURE),
}


def headline(result: Reconciliation) -> str:
    """How many items can be published, and how many wait."""
    published = result.published["item"].nunique()
    held = result.queue["item"].nunique()
    return f"{published:,} of {counted(published + held, result.noun)} can be published, and {held:,} wait for review."


def finding(result: Reconciliation) -> str:
    """How often the two runs differ."""
    differ = result.dimensions["disagree"].sum()
    answers = counted(result.dimensions["cells"].sum(), "answer")
    text = f"Two runs, {result.run} and {result.second}, differ on {differ:,} of {answers}."
    if result.unscored:
        text += f" That leaves out {counted(result.unscored, result.noun)} for which neither run has any answer."
    return text


def reasons(held_for: dict[str, int]) -> b.Table:
    """How many items wait for each reason."""
    return b.table(
        {"Why it waits (the worst reason)": [HOLDS[why].name for why in held_for], "Held": b.bars(held_for.values())}
    )


def queue(result: Reconciliation) -> pd.DataFrame:
    """The review queue in words: item, dimension, why and detail."""
    rows = result.queue
    given = "the runs gave " + rows["first"].replace("", "none") + " and " + rows["second"].replace("", "none")
    given = given.where(rows["first"] + rows["second"] != "", "")
    return rows[["item", "dimension"]].assign(
        why=rows["why"].map({why: label.name for why, label in HOLDS.items()}),
        detail=(given + "; " + rows["detail"]).str.strip("; "),
    )


def anchors_off(cells: pd.DataFrame, *, most: int = MOST_ROWS) -> b.Table:
    """The anchors that did not hold, moved ones first."""
    off = cells[cells["state"] != AnchorState.HELD]
    off = off.sort_values("state", key=lambda state: state != AnchorState.MOVED, kind="stable")
    columns = {
        "Item": off["item"],
        "Dimension": off["dimension"],
        "Anchor": off["anchor"],
        "The run gave": off["given"],
    }
    return b.table(columns | {"State": [ANCHORS[state] for state in off["state"]]}, most=most)


def _most_differing_first(dimensions: pd.DataFrame) -> pd.DataFrame:
    return dimensions.sort_values("rate_applying", ascending=False, kind="stable")


def disagreement_chart(dimensions: pd.DataFrame) -> "alt.TopLevelMixin":
    """How often the runs differ on each of a reconciliation's `dimensions`, where it applies."""
    rows = _most_differing_first(dimensions)
    rows = rows.assign(
        label=rows["dimension"],
        value=rows["rate_applying"],
        colour=GOOD,
        note=list(map(str, b.out_of(rows["disagree"], rows["applying"]))),
    )
    title = "The two runs never differ"
    if rows["disagree"].any():
        title = f"The two runs differ most on {named(rows['label'][:1])}: {percent(rows['value'].iloc[0])} of the time"
    picture: alt.TopLevelMixin = styled(
        interval_chart(rows, axis="Share on which the two runs differ", domain=(0, NARROWEST_AXIS), number=".0%"),
        title,
        "Where either says that the dimension applies, with 95% intervals. A high share hints at a vague guide.",
    )
    return picture


def chart(result: Reconciliation) -> "alt.TopLevelMixin":
    """How often the runs differ on each dimension."""
    return disagreement_chart(result.dimensions)


def _disagreement(result: Reconciliation) -> b.Table:
    rows = _most_differing_first(result.dimensions)

    def shares(wholes: pd.Series) -> list[str]:
        pairs = zip(rows["disagree"], wholes, strict=True)
        return [f"{part / whole:.1%} of {whole:,}" if whole else "none" for part, whole in pairs]

    return b.table(
        {
            "Dimension": rows["dimension"],
            "Differ": rows["disagree"],
            "Of all answers": shares(rows["cells"]),
            "Where it applies": shares(rows["applying"]),
        }
    )


def brief(result: Reconciliation) -> list[b.Block]:
    """The counts."""
    return [b.paragraph(headline(result), finding(result), SIMULATED if result.simulated else "")]


def full(result: Reconciliation) -> list[b.Block]:
    """The counts, the anchors, the disagreement on each dimension, and the head of the queue."""
    blocks = [*brief(result), b.paragraph(result.anchors.summary), anchors_off(result.anchors.cells)]
    blocks += [_disagreement(result), b.Chart(result.chart)]
    if len(result.queue):
        waiting = queue(result).rename(columns=str.capitalize)
        blocks += [b.Heading("Waiting for review, worst first"), b.table(waiting, most=MOST_ROWS)]
    return blocks
