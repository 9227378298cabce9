"""Cells that hold more than one label, or a label and more: lists, sets, and a verdict with prose after it."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from skinlab.errors import SkinlabError
from skinlab.importing.choices import Choice, Unclear
from skinlab.importing.columns import Columns, listed_in
from skinlab.importing.layout import MOST_RATERS, Layout
from skinlab.importing.long import ABSTAINS, UNNAMED, Long
from skinlab.study.spelling import GAPS, label_key, name_key, number
from skinlab.study.table import cell_text
from skinlab.text import counted, shortened

_SEPARATORS = ";|,"
_CELLS_READ = 2_000
_AS_SETS = "a cell is a set of labels, and each label a yes or no dimension"


def one_label_each(long: Long, layout: Layout, dimensions: Collection[str], on_scale: Collection[str]) -> Long:
    """Unpack lists and sets. `dimensions` and `on_scale` are the names and labels that a study or a scale declares."""
    if layout.labels == "whole":
        return long
    cells = long.rows["value"].unique()
    lists = {cell: entries for cell in cells[cells.astype(str) != ""] if (entries := _entries(cell)) is not None}
    if layout.labels == "sets":
        separator = _separator(cells, is_stated=True)
        split = {cell: [part.strip() for part in cell.split(separator) if part.strip()] for cell in cells}
        answers = {cell: labels for cell, labels in split.items() if label_key(cell) not in GAPS | ABSTAINS}
        return _as_dimensions(long, answers | lists, dimensions)
    if not lists:
        if not on_scale and (separator := _separator(cells[:_CELLS_READ])):
            example = next(cell for cell in cells if separator in cell)
            choices = [
                Choice(_AS_SETS, layout.but(labels="sets")),
                Choice("a cell is one label", layout.but(labels="whole")),
            ]
            raise Unclear(f'{long.file}: cells such as "{shortened(example)}" may hold several labels.', choices)
        return long
    several = {cell: entries for cell, entries in lists.items() if len(entries) > 1}
    if not several and layout.labels != "lists":
        only = {cell: next(iter(entries), "") for cell, entries in lists.items()}
        return long.with_rows(long.rows.assign(value=long.rows["value"].replace(only)))
    is_signed = long.export is not None or "rater" in long.roles.values()
    repeats = any(len(set(entries)) < len(entries) for entries in several.values())
    if layout.labels == "lists" or (repeats and not is_signed):
        return _as_raters(long, lists)
    are_words = any(number(entry) is None for entries in several.values() for entry in entries)
    if (is_signed and not repeats) or (are_words and len(long.raters) > 1 and not repeats):
        return _as_dimensions(long, lists, dimensions)
    choices = [Choice(_AS_SETS, layout.but(labels="sets"))]
    filled = long.rows["value"][long.rows["value"] != ""]
    if repeats or filled.isin(list(lists)).mean() > 0.5:
        choices.insert(0, Choice("a list holds the labels of several raters", layout.but(labels="lists")))
    raise Unclear(f"{long.file}: cells such as {shortened(next(iter(several)))} hold several labels.", choices)


def _entries(cell: str) -> list[str] | None:
    entries = listed_in(cell) if cell.startswith("[") else None
    return None if entries is None else [cell_text(entry).strip() for entry in entries]


def _separator(cells: Collection[str], *, is_stated: bool = False) -> str:
    """The mark between the labels of a set. Unless sets are stated, each part must occur in another cell too."""
    for separator in _SEPARATORS:
        sets = [[label_key(part) for part in cell.split(separator)] for cell in cells if number(cell) is None]
        several = [parts for parts in sets if len(parts) > 1]
        uses = Counter(part for parts in sets for part in set(parts))
        familiar = [parts for parts in several if all(uses[part] > 1 for part in parts)]
        if several and (is_stated or 2 * len(familiar) > len(several)):
            return separator
    return _SEPARATORS[0] if is_stated else ""


def _as_raters(long: Long, lists: dict[str, list[str]]) -> Long:
    """Each entry of a list is one rater's. A list of names beside it says whose."""
    rows = long.rows.assign(row=long.rows.index).reset_index(drop=True)
    is_list = rows["value"].isin(list(lists))
    entries = rows["value"][is_list].map(lists).explode().dropna().astype("str")
    spread = rows.loc[entries.index].assign(value=entries)
    position = entries.groupby(level=0).cumcount()
    owner = spread["rater"].where(spread["rater"].isin(long.judges) | (spread["rater"].nunique() > 1), UNNAMED)
    names = owner + " " + (position + 1).astype("str")
    unnamed = True
    for column in (column for column in Columns(long.fields).every() if column.lists_names):
        by_row = column.cells.map(lambda cell: _entries(cell) or []).reindex(spread["row"])
        if (by_row.map(len).to_numpy() == entries.groupby(level=0).transform("size").to_numpy()).all():
            names = pd.Series(
                [who[at] for who, at in zip(by_row, position, strict=True)], index=names.index, dtype="str"
            )
            unnamed = False
    judges = (*long.judges, *names[spread["rater"].isin(long.judges)].unique())
    scalars = rows[~is_list & ((rows["value"] != "") | ~rows["rater"].isin(spread["rater"].unique()))]
    rows = pd.concat([spread.assign(rater=names), scalars]).set_index("row").rename_axis(None)
    judges = tuple(judge for judge in judges if (rows["rater"] == judge).any())
    return replace(long, rows=rows, unnamed=unnamed, judges=judges)


def _as_dimensions(long: Long, sets: dict[str, list[str]], dimensions: Collection[str]) -> Long:
    """A yes or no dimension for each label of the dimensions that hold sets."""
    rows = long.rows
    keys = {cell: {*map(label_key, labels)} for cell, labels in sets.items()}
    has_several = rows["value"].isin([cell for cell in keys if len(keys[cell]) > 1])
    asked = rows["dimension"][has_several].unique() if has_several.any() else rows["dimension"].unique()
    known = {name_key(name): name for name in dimensions}
    rest = rows[~rows["dimension"].isin(asked)]
    only = {cell: next(iter(labels), "") for cell, labels in sets.items()}
    parts = [rest.assign(value=rest["value"].replace(only))]
    for dimension in asked:
        these = rows[rows["dimension"] == dimension]
        which, cells = pd.factorize(these["value"])
        chosen = [sets.get(cell, None if label_key(cell) in GAPS | ABSTAINS else [cell]) for cell in cells]
        labels = {label_key(label): label for each in chosen for label in each or ()}
        if len(labels) > MOST_RATERS:
            raise SkinlabError(
                f"{long.file}: the sets have {len(labels):,} different labels; the limit is {MOST_RATERS}."
            )
        for key, label in sorted(labels.items()):
            name = label if rows["dimension"].nunique() == 1 else f"{dimension}: {label}"
            says = [cell if each is None else _yes_or_no(key, each) for cell, each in zip(cells, chosen, strict=True)]
            parts.append(these.assign(dimension=known.get(name_key(name), name), value=np.array(says)[which]))
    note = f"Cells hold sets of labels, so each label is a yes or no dimension: {counted(len(parts) - 1, 'label')}."
    return long.with_rows(pd.concat(parts), note)


def _yes_or_no(key: str, chosen: Collection[str]) -> str:
    return "yes" if key in map(label_key, chosen) else "no"
