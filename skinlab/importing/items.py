"""Import items: update them by id, and say what that made stale."""

import re

import pandas as pd

from skinlab.errors import SkinlabError
from skinlab.importing.layout import TEXT
from skinlab.importing.validation import Problems, one_row_each
from skinlab.study.folder import Study
from skinlab.study.ratings import Added
from skinlab.study.spelling import among, label_key, number, respell
from skinlab.study.table import Table
from skinlab.text import counted, listed


def add_items(study: Study, table: Table, *, replace: bool = False, is_first: bool = False) -> tuple[Added, list[str]]:
    """Columns and items that the table lacks stay as they are. Only `replace` lets it blank what raters are shown.

    The first items of a study come with their ratings, so none of them is a footer.
    """
    problems = Problems(table.name)
    old = study.items
    cells, notes = _in_the_studys_terms(study, table)
    if not is_first:
        _check_rows(study, cells, problems, replace)
    new = one_row_each(cells, problems)
    problems.stop()
    stale_before = _stale(study)
    seen = study.seen()

    index, columns = old.index.union(new.index, sort=False), old.columns.union(new.columns, sort=False)
    was = old.reindex(index=index, columns=columns, fill_value="")
    items = was.copy()
    for column, cell in new.items():
        items.loc[new.index, column] = _unless_respelt(was.loc[new.index, column], cell)
    if study.settings.rules == "skincare" and "group" not in new and "ingredients" in new:
        from skinlab.skincare.screening import formula_groups

        derived = (items["group"] == "") | (items["group"] == index) | items["group"].str.startswith("formula-")
        items.loc[derived, "group"] = formula_groups(items[derived])
    items["group"] = items["group"].mask(items["group"] == "", index)
    _check_groups(study, was["group"], items["group"])
    study.save("items.csv", items.rename_axis("item"))

    again = new.index.intersection(old.index)
    changed = (items.loc[again] != was.loc[again]).any(axis=1)
    if len(shown := seen.index[seen != study.seen().reindex(seen.index)]):
        lost = _stale(study) - stale_before
        notes.append(
            f"What raters see changed on {counted(len(shown), 'item')}: {listed(shown)}. Ratings that became stale: "
            f"{listed(f'{count:,} of {name}' for name, count in lost[lost > 0].items()) or 'none'}."
        )
    if len(old) / 2 < len(again) < len(old):
        absent = old.index.difference(again)
        note = f"Not in this file, and still in the study: {listed(absent)}."
        if study.settings.rules:
            note += ' To stop offering them, import them with the status "delisted".'
        notes.append(note)
    return Added("items", len(new) - len(again), int((~changed).sum()), int(changed.sum())), notes


def _stale(study: Study) -> pd.Series:
    return pd.Series({name: study.ratings(name)["stale"].sum() for name in study.sources}, dtype=int)


def _in_the_studys_terms(study: Study, table: Table) -> tuple[pd.DataFrame, list[str]]:
    """The table under the study's own headings. A study's first items settle which of `shown` there are."""
    notes = []
    shown = study.settings.shown
    found = {column: table.find(column) for column in [*study.items.columns, *shown]}
    if study.settings.rules == "skincare":
        from skinlab.skincare.screening import HEADINGS

        found |= {name: table.find(*HEADINGS[name]) for name in shown if name in HEADINGS}
    cells = table.cells.rename(columns={theirs: ours for ours, theirs in found.items()})
    if absent := [name for name in shown if name not in cells and not among(cells["item"], study.items.index).all()]:
        if len(study.items) or len(absent) == len(shown) or "ingredients" in absent:
            raise SkinlabError(
                f"{table.name} has new items but no {listed(absent)}, which raters are shown. Its columns are "
                f"{listed(cells.columns)}. Add or rename one, or change `shown` in study.toml."
            )
        with study.editing() as settings:
            settings["shown"] = [name for name in shown if name not in absent]
        notes.append(f"The file has no {listed(absent)}, so raters are shown only {listed(study.settings.shown)}.")
    outputs = study.outputs(study.run())
    if not outputs.empty and (text := table.find(*TEXT[1:])) and text not in found.values():
        stored = outputs.reindex(cells["item"])
        if (stored.notna() & (stored != cells[text].array)).any():
            raise SkinlabError(
                f'{table.name}: "{text}" holds new answers, which belong to a run and not to the items. '
                "Import them with --as run --name NAME, and the items without that column."
            )
        cells = cells.drop(columns=text)
        if stored.isna().any():
            notes.append(f'"{text}" belongs to a run: import the file again with --as run.')
    return cells, notes


def _check_rows(study: Study, cells: pd.DataFrame, problems: Problems, replace: bool) -> None:
    """Catch what a spreadsheet does to an export: footers, rows cut short, and ids turned into numbers."""
    rows = cells[["item"]]
    known = among(cells["item"], study.items.index)
    shown = [column for column in study.settings.shown if column in cells]
    old = study.items.reindex(columns=shown, fill_value="")
    if shown:
        blank = (cells.drop(columns="item") == "").all(axis=1)
        problems.add(rows, ~known & blank, lambda r: f'"{r.item}" has nothing for raters to see. Remove the row.')
        erased = (cells[shown] == "") & (old.reindex(cells["item"], fill_value="") != "").to_numpy()
        problems.add(
            rows.assign(column=erased.idxmax(axis=1)),
            erased.any(axis=1) & (not replace),
            lambda r: f'"{r.column}" is blank, but the study has it for {r.item}. Fill it in, or use --replace.',
        )
    if len(old) and not known.all():
        unlisted = {label_key(item): item for item in old.index.difference(cells["item"]) if number(item) is not None}
        rows = rows.assign(near=respell(rows["item"], lambda item: unlisted.get(label_key(item), "")))
        same = (old.reindex(rows["near"]) == cells[shown].to_numpy()).any(axis=1).to_numpy() | (not shown)
        problems.add(
            rows,
            ~known & (rows["near"] != "") & same,
            lambda r: f'"{r.item}" looks like the study\'s "{r.near}". Keep the ids as text in a spreadsheet.',
        )


def _unless_respelt(old: pd.Series, new: pd.Series) -> pd.Series:
    """50.0 for 50, or TRUE for true, is no change, and must not make labels stale."""

    def meaning(text: str) -> str:
        amount = re.sub(r"(?<=\d),(?=\d{3}\b)|[$€£]", "", text)
        return (
            label_key(amount)
            if number(amount) is not None or text.lower() in ("true", "false")
            else " ".join(text.split())
        )

    differs = (old != new) & (old != "")
    return new.mask(
        (respell(old[differs], meaning) == respell(new[differs], meaning)).reindex(new.index, fill_value=False), old
    )


def _check_groups(study: Study, old: pd.Series, new: pd.Series) -> None:
    """New groups must not join items that the split has parted."""
    parts = study.parts[study.parts != ""]
    spans = parts.groupby(new.reindex(parts.index)).transform("nunique") > 1
    if (moved := spans & (new != old).reindex(parts.index)).any():
        twins = listed(f"{item} ({part})" for item, part in parts[spans].items())
        raise SkinlabError(
            f"{listed(parts.index[moved])} would share a group or a text with items in another set: {twins}. Put them "
            "in one set first, with `skinlab move`."
        )
