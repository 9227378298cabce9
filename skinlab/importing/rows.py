"""A table's rows with an id each, and the tables whose rows are raters or counts, turned the usual way round."""

import re

import numpy as np
import pandas as pd

from skinlab.errors import SkinlabError
from skinlab.importing import headings
from skinlab.importing.columns import Columns, Holds
from skinlab.importing.layout import HEADINGS, NO_GROUP, Layout
from skinlab.importing.long import numbered
from skinlab.study.spelling import name_key, respell
from skinlab.study.table import Table

PLACE = "place key"  # heads the numbers of the several items that shared a row
_NUMBERED = re.compile(r"(\D+?)[ _.-]?(\d+)")
_SUMS = ("total", "totals", "grand_total", "sum", "average", "mean")
_MOST_VOTES = 20_000_000


def id_columns(table: Table, layout: Layout) -> list[str]:
    """The columns that make an item's id; none where rows are numbered, or no heading says."""
    if layout.item:
        return [table.require(name) for name in layout.item]
    known = table.find(*HEADINGS["item"])
    return [] if known is None or layout.rows == "items" else [known]


def with_ids(table: Table, layout: Layout) -> Table:
    """The table with its ids in `item` and its groups, if it has any, in `group`."""
    columns = id_columns(table, layout)
    if columns:
        ids = _joined_ids(table, columns)
    elif layout.rows:
        ids = _row_numbers(table, layout)
    else:
        ids = table.cells[table.require(*HEADINGS["item"], option="--item")]
    group = table.require(layout.group) if layout.group and layout.group != NO_GROUP else table.find("group")
    spent = {"", table.find("item"), table.find("group"), *([] if layout.item else columns)}
    cells = table.cells[[column for column in table.cells if column not in spent]].assign(item=ids)
    return table.with_cells(cells.assign(group=table.cells[group]) if group is not None else cells)


def _joined_ids(table: Table, columns: list[str]) -> pd.Series:
    ids = table.cells[columns[0]]
    for column in columns[1:]:
        ids = ids + " | " + table.cells[column]
    if ids.str.contains("[\t\n\u00a0\u202f\u200b\ufeff]|  ").any():
        ids = respell(ids, lambda text: " ".join(re.sub("[\u200b\ufeff]", "", text).split()))
    last = ids.iloc[-1]
    if name_key(last).rstrip(":") in _SUMS and (ids == last).sum() == 1:
        raise SkinlabError(f'{table.at(ids.index[-1])}: "{last}" looks like a sum, not an item. Remove the row.')
    return ids


def _row_numbers(table: Table, layout: Layout) -> pd.Series:
    """Where a column names the raters, each rater's rows are taken to be in the same order."""
    positions = pd.Series(np.arange(len(table.cells)), index=table.cells.index)
    if layout.rater:
        positions = positions.groupby(table.cells[table.require(layout.rater)]).cumcount()
    return numbered(positions, "item")


def _label_columns(table: Table, layout: Layout, *taken: str | None) -> list[str]:
    described = {*map(table.require, layout.fields), *taken}
    return [
        column.name
        for column in Columns(table).every()
        if column.holds in (Holds.LABELS, Holds.NUMBERS, Holds.LISTS)
        and column.name not in described
        and not headings.keeps_books(column.name)
    ]


def from_rows_of_raters(table: Table, layout: Layout) -> Table:
    """A long table from one that has a row for each rater and a column for each item."""
    rater = table.require(layout.rater) if layout.rater else table.find(*HEADINGS["rater"], "name", "")
    names = numbered(pd.Series(np.arange(len(table.cells)), index=table.cells.index))
    if rater is not None:
        names = table.cells[rater]
    items = table.cells[_label_columns(table, layout, rater)].set_axis(names.index)
    parts = [pd.DataFrame({"item": item, "rater": names, "value": cells}) for item, cells in items.items()]
    if not parts:
        raise SkinlabError(f"{table.name} has no column of labels.")
    return Table(table.name, pd.concat(parts), table.encoding)


def numbered_columns(table: Table) -> dict[str, dict[str, str]]:
    """Headings such as text1, text2, label1 and label2, by name and then by number. All have the same numbers."""
    by_name: dict[str, dict[str, str]] = {}
    for match in filter(None, map(_NUMBERED.fullmatch, table.cells.columns)):
        by_name.setdefault(match[1], {})[match[2]] = match.string
    several = {name: columns for name, columns in by_name.items() if len(columns) > 1 and table.find(name) is None}
    usual = max(map(set, several.values()), key=[set(columns) for columns in several.values()].count, default=None)
    return {name: columns for name, columns in several.items() if set(columns) == usual}


def from_several(table: Table) -> Table:
    """A row for each item, from a table whose rows hold several in numbered columns."""
    by_name = numbered_columns(table)
    if not by_name:
        raise SkinlabError(f"{table.name} has no numbered columns, such as label1 and label2.")
    shared = table.cells.drop(columns=[column for columns in by_name.values() for column in columns.values()])
    parts = [
        shared.assign(**{PLACE: number}, **{name: table.cells[columns[number]] for name, columns in by_name.items()})
        for number in next(iter(by_name.values()))
    ]
    return table.with_cells(pd.concat(parts))


def from_counts(table: Table, layout: Layout) -> Table:
    """A row for each vote, from a table with `item` and a column of counts for each label."""
    columns = Columns(table)
    labels = [name for name in _label_columns(table, layout, "item", "group") if columns[name].is_numeric]
    if len(labels) < 2:
        raise SkinlabError(f"{table.name} needs a column of counts for each label, and at least two.")
    votes = np.column_stack([np.where(table.cells[name] == "", 0, columns[name].numbers) for name in labels])
    if (odd := ~((votes >= 0) & (votes % 1 == 0))).any():
        row, at = np.argwhere(odd)[0]
        raise SkinlabError(f'{table.at(table.cells.index[row])}: "{labels[at]}" is not a count of votes.')
    if votes.sum() > _MOST_VOTES:
        raise SkinlabError(f"{table.name} counts {votes.sum():,.0f} votes; the limit is {_MOST_VOTES:,}.")
    row, at = np.divmod(np.repeat(np.arange(votes.size), votes.astype(int).ravel()), len(labels))
    described = table.cells.drop(columns=[*labels, *filter(None, [table.find("value")])], errors="ignore")
    return table.with_cells(described.iloc[row].assign(value=pd.array(labels, dtype="str").take(at)))
