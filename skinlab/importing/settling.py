"""What a table leaves open, and another file or a study settles: its ids, and the two sides of its headings."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import pandas as pd

from skinlab.importing import headings
from skinlab.importing.columns import Columns, together
from skinlab.importing.exports import Export, Ids
from skinlab.importing.exports.export import TOOLS_ID
from skinlab.importing.layout import HEADINGS, Layout
from skinlab.importing.long import Long
from skinlab.importing.proposals.survey import Survey
from skinlab.importing.shapes import NESTED
from skinlab.study.spelling import among, name_key, respell
from skinlab.study.table import Table

Part = Table | Export


def shared_id(parts: Sequence[Part]) -> str | None:
    """The one field such as "answer_id" that tells the items apart in every file, where some file has no id yet."""
    if len(parts) < 2 or all(map(_has_own_ids, parts)):
        return None
    found = []
    for name in _cells(parts[0]):
        if not name or not headings.may_be_id(name) or headings.may_name_raters(name):
            continue
        first, *others = (_ids_in(part, name) for part in parts)
        if all(among(first, ids).any() for ids in others):
            found.append(name)
    return found[0] if len(found) == 1 else None


def studys_id(items: pd.DataFrame, parts: Sequence[Part]) -> str | None:
    """The field that a study took its ids from, if these files have it too."""
    for name in items.columns.drop("group") if len(items) else ():
        if all(_column(part, name) is not None for part in parts) and (items[name] == items.index).all():
            return None if all(_has_ids_of(items, part) for part in parts) else str(name)
    return None


def with_studys_ids(items: pd.DataFrame, long: Long) -> Long:
    """A tool's later export under the user's ids, where the study took those in place of the tool's numbers."""
    if not long.export or long.export.ids is not Ids.TOOL or TOOLS_ID not in items:
        return long
    own = dict(zip(items[TOOLS_ID], items.index, strict=True))

    def renamed(rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(item=respell(rows["item"], lambda number: own.get(number, f"task {number}")))

    return replace(long, rows=renamed(long.rows), fields=long.fields.with_cells(renamed(long.fields.cells)))


def _cells(part: Part) -> pd.DataFrame:
    return part.cells if isinstance(part, Table) else part.fields


def _column(part: Part, name: str) -> str | None:
    return next((column for column in _cells(part) if name_key(column) == name_key(name)), None)


def _has_own_ids(part: Part) -> bool:
    return part.find(*HEADINGS["item"]) is not None if isinstance(part, Table) else part.ids is Ids.GIVEN


def _has_ids_of(items: pd.DataFrame, part: Part) -> bool:
    """Whether a table's usual id column holds a study's ids, as a rater's sheet does."""
    column = part.find(*HEADINGS["item"]) if isinstance(part, Table) else None
    return column is not None and bool(among(_cells(part)[column], items.index).any())


def _ids_in(part: Part, name: str) -> pd.Index:
    """A field's values if each stands for one item of this file; otherwise none."""
    column = _column(part, name)
    if column is None:
        return pd.Index([], dtype="str")
    ids = pd.Index(_cells(part)[column], dtype="str")
    is_id = ids.is_unique or (isinstance(part, Table) and _has_a_row_for_each_rating(part, column))
    return ids.unique() if is_id and (ids != "").all() else ids[:0]


def _has_a_row_for_each_rating(table: Table, column: str) -> bool:
    """Whether the rows of one id differ in their rater or dimension, and not in what they are about."""
    columns = Columns(table)
    key = [column, *filter(None, (table.find(*HEADINGS[role]) for role in ("rater", "dimension")))]
    if together(columns[name] for name in key).max() + 1 < len(table.cells):
        return False
    about_the_item = [name for name in table.cells if name not in key and headings.may_describe_item(name)]
    return not any(columns[name].varies_within(columns[column].codes) for name in about_the_item)


def with_known_dimensions(table: Table, layout: Layout, dimensions: Collection[str]) -> Layout:
    """The layout with its raters and dimensions, if each column of labels names a judge and one of `dimensions`."""
    if table.find(*HEADINGS["rater"], *HEADINGS["dimension"]) or any(map(NESTED.fullmatch, table.cells)):
        return layout  # its rows or its nested headings say who rated what
    is_stated = layout.raters or layout.dimensions or layout.rater or layout.value or layout.rows
    if is_stated or not dimensions or not (layout.item or _has_own_ids(table)):
        return layout
    known = {headings.words(name): name for name in dimensions}
    stated = {name_key(name) for name in layout.judges}
    labels = Survey(table, layout).labels
    pairs = {}
    for column in labels:
        sides = [pair for split in headings.splits(column.name) for pair in (split, split[::-1])]
        found = [(who, known[headings.words(what)]) for who, what in sides if headings.words(what) in known]
        if len(found) == 1 and (headings.is_model(found[0][0]) or name_key(found[0][0]) in stated):
            pairs[column] = found[0]
    given = {key for column in pairs for key in column.counts}
    hints = (headings.may_be_rater, headings.may_be_judge, headings.may_be_value, headings.is_quality)
    others = [column for column in labels if column not in pairs and not headings.may_describe_item(column.name)]
    may_be_more = any(given & column.counts.keys() or any(hint(column.name) for hint in hints) for column in others)
    if may_be_more or len({dimension for _, dimension in pairs.values()}) < 2:
        return layout
    raters, asked = zip(*pairs.values(), strict=True)
    return layout.adding(raters=raters, dimensions=asked)
