"""Who agrees with whom, from the table that `sl.rater_pairs` returns."""

from typing import Any

import numpy as np
import pandas as pd

from skinlab.study.settings import Thresholds
from skinlab.text import joined
from skinlab.views.interval_chart import interval_chart
from skinlab.views.theme import JUDGE, PEOPLE, styled

MOST_PAIRS = 15
MOST_RATERS = 16
MOST_PAIRS_NAMED = 3
_USUAL = Thresholds()
_ONLY_BUSIEST = f" Only the {MOST_RATERS} busiest people are drawn."


def stricter(pairs: pd.DataFrame) -> str:
    """Which people mark harder than others; "" on scales with no order."""
    people = pairs[~pairs["with_judge"].astype(bool)]
    if people["lean_low"].isna().all():
        return ""
    shown = people[people["stricter"] != ""]
    if shown.empty:
        return "No person is shown to be stricter than another."
    milder = shown["second"].where(shown["stricter"] == shown["first"], shown["first"])
    if len(shown) <= MOST_PAIRS_NAMED:
        return f"Who marks harder: {'; '.join(shown['stricter'] + ' is stricter than ' + milder)}."
    return (
        f"In {len(shown):,} of {len(people):,} pairs, one side is shown to mark harder. Most often that is "
        f"{joined(shown['stricter'].mode())}, and the milder side is most often {joined(milder.mode())}."
    )


def headline(pairs: pd.DataFrame) -> str:
    """The range of the people's kappas."""
    kappas = pairs["kappa"][~pairs["with_judge"].astype(bool)].dropna()
    if kappas.empty:
        return "No pair has a kappa"
    if len(kappas) == 1:
        return f"The one pair of people has kappa {kappas.min():z.2f}"
    return f"Pairs of people range from kappa {kappas.min():z.2f} to {kappas.max():z.2f}"


def chart(pairs: pd.DataFrame, thresholds: Thresholds = _USUAL, *, people: int = 0) -> Any:
    """The kappa of each pair: on intervals if they are few, and else as a grid. `people` counts the whole panel."""
    pairs = pairs.astype({"kappa": float, "low": float, "high": float, "with_judge": bool})
    pairs = pairs.sort_values(["with_judge", "kappa"], ascending=[True, False], kind="stable")
    if len(pairs) > MOST_PAIRS:
        return _grid(pairs, people)
    rows = pairs.rename(columns={"kappa": "value"}).assign(
        label=[f"{first} and {second}" for first, second in zip(pairs["first"], pairs["second"], strict=True)],
        of_people=~pairs["with_judge"],
        colour=np.where(pairs["with_judge"], JUDGE, PEOPLE),
        note=[f"same on {exact:,} of {n:,}" for exact, n in zip(pairs["exact"], pairs["n"], strict=True)],
    )
    how_to_read = "With 95% intervals."
    if pairs["with_judge"].any():
        how_to_read += " Pairs with the judge come last, in purple."
    if people > MOST_RATERS:
        how_to_read += _ONLY_BUSIEST
    return styled(interval_chart(rows, lines=[thresholds.ceiling]), headline(pairs), how_to_read)


def _grid(pairs: pd.DataFrame, people: int) -> Any:
    import altair as alt

    both_ways = pd.concat([pairs, pairs.rename(columns={"first": "second", "second": "first"})])
    judges = list(pairs["second"][pairs["with_judge"]].unique())
    busiest = both_ways.groupby("first")["n"].sum().drop(judges).nlargest(MOST_RATERS).index
    order = [*sorted(busiest), *judges]
    figures = [alt.Tooltip(f"{field}:Q", format=".2f") for field in ("kappa", "low", "high")]
    base = alt.Chart(both_ways[both_ways["first"].isin(order) & both_ways["second"].isin(order)]).encode(
        x=alt.X("second:N", scale={"domain": order}, title=None, axis={"labelAngle": -40}),
        y=alt.Y("first:N", scale={"domain": order}, title=None),
        tooltip=["first:N", "second:N", "n:Q", *figures],
    )
    shades = {"domain": [0, 1], "range": ["#f4f7fa", "#5aa9d6"], "clamp": True, "interpolate": "rgb"}
    grid = alt.layer(
        base.mark_rect(stroke="white").encode(color=alt.Color("kappa:Q", scale=shades, legend=None)),
        base.mark_text(fontSize=11).encode(text=alt.Text("kappa:Q", format=".2f")),
    ).transform_filter("isValid(datum.kappa)")
    how_to_read = "Kappa of each pair; a blank has none. Small overlaps vary most."
    if judges:
        how_to_read += " The judge comes last."
    if people > MOST_RATERS or both_ways["first"].nunique() > len(order):
        how_to_read += _ONLY_BUSIEST
    return styled(grid.properties(width=34 * len(order), height=26 * len(order)), headline(pairs), how_to_read)
