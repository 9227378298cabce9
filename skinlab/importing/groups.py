"""Items that share a source text, such as the summaries of one article, are no independent draws."""

import shlex
from dataclasses import replace

import pandas as pd

from skinlab.importing import headings
from skinlab.importing.columns import LONGEST_LABEL
from skinlab.importing.layout import NO_GROUP, TEXT, Layout
from skinlab.importing.long import Long
from skinlab.study.spelling import GAPS, name_key
from skinlab.study.table import Table

_CELLS_MEASURED = 300
_FEWEST_TEXTS = 6  # fewer are templates, such as a rubric or a system prompt
_FEWEST_GROUPS = 20  # fewer may be either, and are too few for a useful interval
_MOST_TEXTS = 0.9  # for each item that has one; with more, they hardly repeat
_LARGEST_GROUP = 0.25  # of the items


def with_groups(long: Long, layout: Layout) -> Long:
    """The table with its items in groups: by the column that the layout names, or else by a text that they share."""
    fields = long.fields
    if layout.group == NO_GROUP:
        return long
    if layout.group:
        if not long.export or (fields.find(layout.group) is None and "group" in fields.cells):
            return long  # a plain table was given its groups as it was read
        return _grouped(long, fields.cells[fields.require(layout.group)])
    if "group" in fields.cells:
        return long
    sizes = {name: shared for name in _texts(long) if len(shared := _sharing(fields, name))}
    enough = [name for name, shared in sizes.items() if _make_groups(shared)]
    if enough:
        name = min(enough, key=lambda name: len(sizes[name]))
        note = (
            f"Items with the same {name} are related, so intervals count {len(sizes[name]):,} groups, not "
            f"{sizes[name].sum():,} items. To turn that off, add --group {NO_GROUP}."
        )
        texts = fields.cells[name]
        return _grouped(long, texts.where(texts.isin(sizes[name].index), ""), note)
    if sizes:
        name = max(sizes, key=lambda name: len(sizes[name]))
        note = (
            f'{sizes[name].sum():,} items share {len(sizes[name]):,} texts in "{name}", yet each counts by '
            f"itself. If items with one text are related, intervals are too narrow: add --group {shlex.quote(name)}."
        )
        return long.with_rows(long.rows, note)
    return long


def _grouped(long: Long, groups: pd.Series, *notes: str) -> Long:
    fields = long.fields.with_cells(long.fields.cells.assign(group=groups))
    return replace(long, fields=fields, notes=(*long.notes, *notes))


def _texts(long: Long) -> list[str]:
    """The columns that may hold what an answer is about. The same answer to two questions relates nothing."""
    hidden = long.export.hidden if long.export else long.beside_ratings
    found = []
    for name, cells in long.fields.cells.items():
        is_answer = not set(TEXT[1:]).isdisjoint(headings.words(name)) or name_key(name) == TEXT[0]
        if name == "item" or name in hidden or is_answer or headings.keeps_books(name):
            continue
        first = cells[cells != ""][:_CELLS_MEASURED]
        if first.empty or 2 * first.map(_is_prose).sum() <= len(first):
            continue
        if first.str.len().median() > LONGEST_LABEL or headings.is_source(name):
            found.append(name)
    return found


def _is_prose(cell: str) -> bool:
    """Whether a cell is no identifier, address or JSON. Some scripts use no spaces."""
    return (" " in cell or not cell.isascii()) and not cell.startswith(("[", "{"))


def _sharing(fields: Table, name: str) -> pd.Series:
    """How many items have each text of a column; empty unless the text belongs to the item, and many share theirs."""
    pairs = fields.cells.loc[fields.cells[name] != "", ["item", name]].drop_duplicates()
    sizes = pairs[name].value_counts()
    sizes = sizes[~sizes.index.str.lower().isin(GAPS)]
    are_shared = pairs["item"].is_unique and _FEWEST_TEXTS <= len(sizes) <= _MOST_TEXTS * sizes.sum()
    return sizes if are_shared else sizes[:0]


def _make_groups(sizes: pd.Series) -> bool:
    return len(sizes) >= _FEWEST_GROUPS and sizes.max() <= _LARGEST_GROUP * sizes.sum()
