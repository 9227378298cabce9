"""The judges, best first."""

from typing import Any

import pandas as pd

from skinlab.analysis.ranking import Ranking
from skinlab.text import counted, joined, percent, shortened
from skinlab.views import blocks as b
from skinlab.views.calibration import NO_CUT
from skinlab.views.calibration_chart import dashed
from skinlab.views.figures import PERMISSIONS
from skinlab.views.interval_chart import interval_chart
from skinlab.views.phrases import SIMULATED
from skinlab.views.theme import GOOD, MUTED, Label, styled

MOST_JUDGES = 20


def brief(result: Ranking) -> list[b.Block]:
    """The best judge, and those that may be as good."""
    return [b.Heading(headline(result)), b.paragraph(finding(result))]


def full(result: Ranking) -> list[b.Block]:
    """The same, with every judge's figures."""
    return [*brief(result), b.Chart(lambda: chart(result)), table(result), b.aside(small_print(result))]


def headline(result: Ranking) -> str:
    """Who leads."""
    if result.table["kappa"].isna().all():
        return "The judges cannot be ranked yet"
    if len(result.table) == 1:
        return f"“{shortened(result.best)}” is the only judge"
    return f"“{shortened(result.best)}” leads the {len(result.table)} judges"


def finding(result: Ranking) -> str:
    """Which judges cannot be told from the best, and whether one of them is cheaper."""
    rows = result.table
    best, others = rows.iloc[0], rows.iloc[1:]
    if rows["kappa"].isna().all():
        return "None has a kappa on labelled items outside the test set."
    close = others[others["as_good"]]
    apart = others["judge"][others["gap_high"].isna()]
    sentences = []
    if len(close):
        sentences.append(
            f"On {counted(result.items, 'item')}, {joined(close['judge'])} may be just as good: the gap could be "
            "chance."
        )
    elif len(apart) < len(others):
        rivals = "each judge that it can be compared with" if len(apart) else "every other judge"
        sentences.append(f"On {counted(result.items, 'item')}, it is ahead of {rivals}.")
    if (close["cost"] < best["cost"]).any():
        cheapest = close.loc[close["cost"].idxmin()]
        saving = percent(1 - cheapest["cost"] / best["cost"])
        sentences.append(f"“{shortened(cheapest['judge'])}” costs {saving} less than “{shortened(result.best)}”.")
    if len(apart):
        sentences.append(f"It cannot be compared with {joined(apart)}.")
    if len(partial := rows["judge"][~rows["complete"] & rows["kappa"].notna()]) and best["complete"]:
        sentences.append(f"Ranked last because too many answers are missing: {joined(partial)}.")
    return b.sentences(*sentences)


def table(result: Ranking) -> b.Table:
    """A row for each judge."""
    rows = result.table
    gaps = b.intervals(rows, "gap")
    columns = {
        "Judge": rows["judge"],
        "Kappa on dev": b.intervals(rows, "kappa", ""),
        "Gap to the best": [gap if gap.limits else None for gap in gaps],
        "$ per 1,000 items": rows["cost"],
        "Kappa on test": [None if pd.isna(kappa) else f"{kappa:z.2f}" for kappa in rows["test_kappa"]],
        "Permission": _labels(rows),
    }
    return b.table(columns, most=MOST_JUDGES)


def small_print(result: Ranking) -> str:
    """What the order rests on."""
    sentences = [
        "The ranking uses the labelled items outside the test set (“dev”). Only the test set earns a permission."
    ]
    if result.table["reviews"].nunique() > 1:
        sentences.append(
            "Some of these judges accept or reject a run's values, and others rate the items, so their kappas are "
            "not comparable."
        )
    if result.table["cost"].isna().all():
        sentences.append("No judge's cost is known.")
    if result.simulated:
        sentences.append(SIMULATED)
    return b.sentences(*sentences)


def chart(result: Ranking) -> Any:
    """Each judge's kappa on dev, with those that may be the best in colour."""
    rows = result.table.head(MOST_JUDGES)
    best = "May be the best" if result.table["as_good"].sum() > 1 else "Leads"
    drawn = rows[["low", "high"]].assign(
        label=rows["judge"],
        value=rows["kappa"],
        colour=rows["as_good"].map({True: GOOD, False: MUTED}),
        note=rows["as_good"].map({True: best, False: ""}),
    )
    lines = [result.thresholds.supervised, result.thresholds.gate]
    how_to_read = f"Against the people, on the items kept for tuning, with 95% intervals. {dashed(result.thresholds)}"
    return styled(interval_chart(drawn, lines=lines), headline(result), how_to_read)


def _labels(rows: pd.DataFrame) -> list[Label]:
    return [NO_CUT if row.needs_cut else PERMISSIONS[row.permission] for row in rows.itertuples()]
