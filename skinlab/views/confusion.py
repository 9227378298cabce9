"""Confusion matrices as Altair charts, from the table that `pairing.confusion` makes."""

from typing import Any

import numpy as np
import pandas as pd

from skinlab.text import counted, shortened
from skinlab.views.theme import BAD, GOOD, INK, MUTED, styled

MOST_CLASSES = 20  # a longer scale is drawn in bands
BANDS = 10
LETTER_WIDTH = 6.5
MATRIX_WIDTH = 270  # With short labels it fits a phone.


def cell_selection() -> Any:
    """A click on a confusion matrix. It selects by `truth` and `given`, as `disagreements.cases` names them."""
    import altair as alt

    return alt.selection_point(name="cell", fields=["truth", "given"])


def confusion_matrix(
    confusion: pd.DataFrame, *, judge: str = "the judge", reference: str = "the people", selection: Any = None
) -> Any:
    """All dimensions, summed by label. `selection` is a `cell_selection()`, and needs each value drawn by itself."""
    cells = confusion.assign(dimension="")
    cells = _whole(cells) if selection is None else _summed(cells)
    size = int(np.clip(MATRIX_WIDTH / max(cells["truth"].nunique(), 1), 26, 84))
    how_to_read = "Blue agrees and orange disagrees. A darker tile holds more of its row."
    return styled(
        _matrix(cells, reference, judge, size, selection), commonest(confusion, reference, judge), how_to_read
    )


def confusion_matrices(confusion: pd.DataFrame, *, judge: str = "the judge", reference: str = "the people") -> Any:
    """A small matrix for each dimension."""
    import altair as alt

    cells = pd.concat([_whole(own) for _, own in confusion.groupby("dimension", sort=False)], ignore_index=True)
    classes = cells.groupby("dimension")["truth"].nunique().max()
    size = 44 if classes <= 3 else 30
    label_width = min(cells["truth"].str.len().max() * LETTER_WIDTH, 190)
    across = max(int(700 // (size * classes + label_width + 36)), 1)
    grid = _matrix(cells, "", "", size).facet(
        alt.Facet("dimension:N", sort={"field": "order", "op": "min"}, title=None, header={"labelLimit": 170}),
        columns=across,
    )
    how_to_read = f"Rows: {reference}. Columns: {shortened(judge)}. Blue agrees and orange disagrees."
    finding = commonest(confusion, reference, judge)
    return styled(grid.resolve_scale(x="independent", y="independent"), finding, how_to_read)


def commonest(confusion: pd.DataFrame, reference: str, judge: str) -> str:
    """The commonest disagreement, in a line."""
    wrong = confusion[confusion["truth"] != confusion["given"]].groupby(["truth", "given"], sort=False)["count"].sum()
    if not wrong.sum():
        total = confusion["count"].sum()
        return f"No disagreement in {counted(total, 'cell')}" if total else "Nothing to compare"
    truth, given = map(shortened, wrong.idxmax())
    return (
        f"In {wrong.max():,} of {counted(wrong.sum(), 'disagreement')}, "
        f"{shortened(reference)} said “{truth}” and {shortened(judge)} said “{given}”"
    )


def _summed(cells: pd.DataFrame) -> pd.DataFrame:
    return cells.groupby(["dimension", "truth", "given"], sort=False, as_index=False)["count"].sum()


def _whole(cells: pd.DataFrame) -> pd.DataFrame:
    """One dimension with a row for every pair, in the scale's order. A long scale of numbers goes into bands."""
    values = pd.Index(cells["truth"].unique())
    names = pd.Series(values, index=values)
    if len(values) > MOST_CLASSES and pd.to_numeric(names, errors="coerce").notna().all():
        band = np.minimum(np.arange(len(values)) // (len(values) // BANDS), BANDS - 1)
        names = names.groupby(band).transform(lambda own: f"{own.iloc[0]} to {own.iloc[-1]}")
    elif len(values) > MOST_CLASSES:
        return _summed(cells)
    counts = cells.groupby([cells["truth"].map(names), cells["given"].map(names)])["count"].sum()
    every = pd.MultiIndex.from_product([names.unique()] * 2, names=["truth", "given"])
    return counts.reindex(every, fill_value=0).reset_index().assign(dimension=cells["dimension"].iloc[0])


def _matrix(cells: pd.DataFrame, reference: str, judge: str, size: int, selection: Any = None) -> Any:
    import altair as alt

    totals = cells.groupby(["dimension", "truth"])["count"].transform("sum")
    cells = cells.assign(
        order=np.arange(len(cells)),
        shade=np.sqrt(cells["count"] / totals).fillna(0) * 0.6 + 0.04,
        colour=np.select([cells["count"] == 0, cells["truth"] == cells["given"]], [MUTED, GOOD], BAD),
        text=[f"{count:,}" if count else "" for count in cells["count"]],
    )
    # Every value has a row, but in a sparse table not every value has a column in the first row.
    cells["column"] = cells["given"].map(cells.groupby("truth")["order"].min())
    are_labels_long = cells["given"].str.len().max() * LETTER_WIDTH > size
    base = alt.Chart(cells).encode(
        x=alt.X(
            "given:N",
            sort={"field": "order" if cells["dimension"].nunique() > 1 else "column", "op": "min"},
            title=judge,
            axis={"labelAngle": -40 if are_labels_long else 0},
        ),
        y=alt.Y("truth:N", sort={"field": "order", "op": "min"}, title=reference),
    )
    tiles = base.mark_rect(stroke="white", strokeWidth=2).encode(
        fill=alt.Fill("colour:N", scale=None),
        fillOpacity=alt.FillOpacity("shade:Q", scale=None),
        tooltip=[alt.Tooltip("truth:N", title=reference), alt.Tooltip("given:N", title=judge), "count:Q"],
    )
    if selection is not None:
        outline = alt.condition(selection, alt.value(INK), alt.value("white"), empty=False)
        on_top = alt.condition(selection, alt.value(1), alt.value(0), empty=False)
        tiles = tiles.mark_rect(strokeWidth=2, cursor="pointer").encode(stroke=outline, order=on_top)
        tiles = tiles.add_params(selection)
    numbers = base.mark_text(fontSize=12 if size > 36 else 11).encode(text="text:N")
    return alt.layer(tiles, numbers).properties(width={"step": size}, height={"step": min(size, 44) * 0.8})
