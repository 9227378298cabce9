"""Estimates as dots on their intervals: the picture that calibration, the ceiling and comparisons share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from skinlab.views.theme import MUTED, WIDTH

ALL = "All dimensions"
KAPPA_AXIS = "Kappa (0 is chance, 1 is perfect)"
FURTHEST_OVERHANG = 0.2  # how far a wide interval may stretch the axis below the lowest estimate


def interval_chart(
    rows: pd.DataFrame,
    *,
    axis: str = KAPPA_AXIS,
    lines: Sequence[float] = (),
    domain: tuple[float, float] = (0, 1),
    number: str = ".1f",
) -> Any:
    """A row for each label, ready for `theme.styled`.

    `rows` has label, value, low, high, colour and note, the words at the right. Rows marked `of_people` are diamonds,
    and those marked `beside` are hollow and lie under the main one. `lines` are thresholds; `domain` widens to hold
    every estimate.
    """
    import altair as alt

    rows = rows.assign(beside=rows.get("beside", False), of_people=rows.get("of_people", False))
    ends = _ends(rows, domain)
    is_paired = bool(rows["beside"].any())
    rows = rows.assign(
        start=rows["low"].clip(*ends),
        end=rows["high"].clip(*ends),
        shift=np.where(rows["beside"], 5, -4 if is_paired else 0),
        shape=np.where(rows["of_people"], "diamond", "circle"),
        fill=rows["colour"].mask(rows["beside"], "white"),
    )
    labels = list(dict.fromkeys(rows["label"]))
    x: dict[str, Any] = {
        "type": "quantitative",
        "scale": {"domain": list(ends), "nice": False},
        "title": axis,
        "axis": {"format": number, "tickCount": 5, "labelFlush": False},
    }
    base = alt.Chart(rows).encode(y=alt.Y("label:N", scale={"domain": labels}, title=None, axis={"style": "rows"}))
    colour = alt.Color("colour:N", scale=None)
    shift = alt.ExprRef("datum.shift")
    thresholds = alt.Chart(pd.DataFrame({"at": list(lines)}, dtype=float)).encode(x=alt.X("at", **x))
    return alt.layer(
        thresholds.mark_rule(style="threshold", color=MUTED, strokeDash=[4, 3]),
        base.mark_rule(strokeWidth=2, opacity=0.6, yOffset=shift, y2Offset=shift).encode(
            x=alt.X("start", **x), x2="end:Q", color=colour
        ),
        base.mark_point(size=64, opacity=1, strokeWidth=1.5, yOffset=shift).encode(
            x=alt.X("value", **x),
            stroke=alt.Stroke("colour:N", scale=None),
            fill=alt.Fill("fill:N", scale=None),
            shape=alt.Shape("shape:N", scale=None),
            tooltip=["label:N", *(alt.Tooltip(f"{field}:Q", format=".2f") for field in ("value", "low", "high"))],
        ),
        base.mark_text(style="note", x=alt.ExprRef("width")).encode(text="note:N", color=colour),
    ).properties(width=WIDTH, height={"step": 30 if is_paired else 24})


def estimates(rows: pd.DataFrame, field: str) -> pd.DataFrame:
    """The columns dimension, FIELD, FIELD_low and FIELD_high, under the names that `interval_chart` takes."""
    columns = {"dimension": "label", field: "value", f"{field}_low": "low", f"{field}_high": "high"}
    return rows[list(columns)].rename(columns=columns)


def _ends(rows: pd.DataFrame, domain: tuple[float, float]) -> tuple[float, float]:
    lowest = float(np.nanmin([domain[0], *rows["value"]]))
    left = np.nanmin([lowest, *rows["low"].clip(lower=lowest - FURTHEST_OVERHANG)])
    right = np.nanmax([domain[1], *rows["value"], *rows["high"]])
    return float(left), float(right)
