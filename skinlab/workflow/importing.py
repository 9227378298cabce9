"""Add a table to a study: all of it, or none."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from skinlab.errors import SkinlabError
from skinlab.study.feedback import add_feedback
from skinlab.study.folder import Study
from skinlab.study.guard import record_looks
from skinlab.study.guide import note_wording, require_answered
from skinlab.study.labels import Problems, check_against_study, check_ids, checked_labels, scores_under_review
from skinlab.study.ratings import Added, Kind, Source
from skinlab.study.shapes import DEFAULT_LAYOUT, HEADINGS, TEXT, File, Layout, Long, lengthen, with_ids
from skinlab.study.sheets import STAMP, source_for, stamps
from skinlab.study.spelling import GAPS, counted, label_key, listed, name_key, number, respell, shortened
from skinlab.study.store import file_stem
from skinlab.study.table import Table

KINDS: dict[str, Kind] = {
    "run": "system",
    "labels": "human",
    "judge": "judge",
    "anchors": "anchor",
    "feedback": "feedback",
}
_CALLS = {
    "latency_ms": ("latency_ms", "latency (ms)"),
    "input_tokens": ("input_tokens", "prompt_tokens"),
    "output_tokens": ("output_tokens", "completion_tokens"),
    "cost": ("cost", "cost_usd", "cost ($)"),
}


@dataclass(frozen=True)
class Imported:
    """What an import changed. `notes` says what was assumed, left out or made stale."""

    added: list[Added]
    notes: list[str]


def import_table(
    study: Study,
    file: File,
    kind: str,
    *,
    name: str | None = None,
    run: str | None = None,
    person: str | None = None,
    replace: bool = False,
    layout: Layout = DEFAULT_LAYOUT,
    data: bytes | None = None,
) -> Imported:
    """Import `file` as items, run, labels, judge, anchors or feedback.

    A source is named by `name`, or else by the table's raters, or else by the file. `person` says whose later round
    it is. `replace` lets the table overrule ratings that the source already has.
    """
    if kind not in ("items", *KINDS):
        raise SkinlabError(f'A table cannot be imported as "{kind}". Give one of items, {listed(KINDS)}.')
    table = layout.read(file, data=data, also=study.dimensions)
    with study.writing():
        if kind == "items":
            return add_items(study, with_ids(table, layout))
        if kind == "feedback":
            added, left_out = add_feedback(study, with_ids(table, layout), name or Path(table.name).stem)
            notes = ["These items are candidates for the next sample. Feedback enters no figure."]
            return Imported([added], notes + [f"Columns left out: {listed(left_out)}."] * bool(left_out))
        rated = table.find(*HEADINGS["value"], *HEADINGS["dimension"], *study.dimensions) or layout.value
        if kind == "run" and table.find(*TEXT) and not rated:
            return add_text_run(study, with_ids(table, layout), name or Path(table.name).stem, replace=replace)
        run = "" if kind == "run" else study.run(run)
        under_review = bool(run) and study.outputs(run).empty
        long = lengthen(table, layout, dimensions=study.dimensions, under_review=under_review)
        return add_labels(
            study, long, KINDS[kind], name=name, run=run, person=person, replace=replace, judges=layout.judges
        )


def add_items(study: Study, table: Table) -> Imported:
    """Update the items by id. Columns and items that the table lacks stay as they are."""
    problems, old = Problems(table.name), study.items
    cells = table.cells.rename(columns={table.find(column): column for column in [*old.columns, *study.settings.shown]})
    new = _one_row_each(cells, problems)
    if absent := [
        column for column in study.settings.shown if column not in new and not new.index.isin(old.index).all()
    ]:
        raise SkinlabError(
            f"{table.name} has new items but no {listed(absent)}, which raters are shown. "
            "Add that, or change `shown` in study.toml."
        )
    problems.stop()
    before = {name: int(study.ratings(name)["stale"].sum()) for name in study.sources}
    seen = study.seen()
    items = old.reindex(
        index=old.index.union(new.index, sort=False), columns=old.columns.union(new.columns, sort=False), fill_value=""
    )
    items.loc[new.index, new.columns] = new
    if study.settings.rules == "skincare" and "group" not in new:
        from skinlab.skincare.screening import formula_groups

        items["group"] = formula_groups(items)
    items["group"] = items["group"].mask(items["group"] == "", items.index)
    study.save("items.csv", _regrouped(study, old, items).rename_axis("item"))

    again = new.index.intersection(old.index)
    changed = (study.items.loc[again] != old.reindex(index=again, columns=items.columns, fill_value="")).any(axis=1)
    stale = {name: int(study.ratings(name)["stale"].sum()) - count for name, count in before.items()}
    notes = []
    if len(shown := seen.index[seen != study.seen().reindex(seen.index)]):
        losses = listed(f"{count:,} of {name}" for name, count in stale.items() if count > 0) or "none"
        notes.append(
            f"What raters see changed on {counted(len(shown), 'item')}: {listed(shown)}. "
            f"Ratings that became stale: {losses}."
        )
    return Imported([Added("items", len(new) - len(again), int((~changed).sum()), int(changed.sum()))], notes)


def _regrouped(study: Study, old: pd.DataFrame, items: pd.DataFrame) -> pd.DataFrame:
    """New groups must not join items that the split has parted."""
    parts = study.parts[study.parts != ""]
    spans = parts.groupby(items["group"].reindex(parts.index)).transform("nunique") > 1
    if (moved := spans & (items["group"].reindex(parts.index) != old["group"].reindex(parts.index))).any():
        twins = listed(f"{item} ({part})" for item, part in parts[spans].items())
        raise SkinlabError(
            f"{listed(parts.index[moved])} would join a group that lies in another part: {twins}. "
            "Move them to one part first."
        )
    return items


def _one_row_each(cells: pd.DataFrame, problems: Problems) -> pd.DataFrame:
    """A table indexed by id. An id may repeat only with the same content."""
    problems.add(cells, cells["item"] == "", lambda row: "the item's id is blank.")
    cells = cells.drop_duplicates()
    rows = cells[["item"]].assign(first=cells.index.to_series().groupby(cells["item"]).transform("min"))
    problems.add(
        rows,
        rows["first"] != rows.index,
        lambda r: (
            f'"{shortened(r.item)}" is in row {r.first} too, with other content. Keep one, or give each its own id.'
        ),
    )
    return cells.drop_duplicates("item").set_index("item")


def add_text_run(study: Study, table: Table, name: str, *, replace: bool = False) -> Imported:
    """Store a run's free text. Ratings of a text that is replaced become stale."""
    problems, old = Problems(table.name), study.outputs(name)
    if name in study.sources and len(study.ratings(name)):
        raise SkinlabError(f'"{name}" already holds values, not text. Use a new --name.')
    rows = pd.DataFrame({"item": table.cells["item"], "text": table.cells[table.require(*TEXT)]})
    check_ids(study, rows, problems)
    new, was = _one_row_each(rows, problems)["text"], old.reindex(rows["item"]).fillna("").array
    problems.add(
        rows,
        (rows["text"] != was) & (was != "") & (not replace),
        lambda r: f'"{name}" already has another text for {r.item}. Use another --name, or --replace.',
    )
    calls = _calls(table, problems)
    problems.stop()
    study.add_ratings(Source(name=name, kind="system"), pd.DataFrame())
    study.save(f"outputs/{file_stem(name)}.csv", new.combine_first(old).rename("text").rename_axis("item").to_frame())
    _save_calls(study, name, calls)
    known, same = new.index.isin(old.index), new == old.reindex(new.index)
    blank = [f"{counted((new == '').sum(), 'item')} came with no text, and cannot pass."] * bool((new == "").any())
    return Imported([Added(name, int((~known).sum()), int(same.sum()), int((known & ~same).sum()))], blank)


def add_labels(
    study: Study,
    long: Long,
    kind: Kind,
    *,
    name: str | None = None,
    run: str = "",
    person: str | None = None,
    replace: bool = False,
    judges: tuple[str, ...] = (),
) -> Imported:
    """Check ratings and store them, in one source for each rater. The raters named in `judges` are judges."""
    problems, long = Problems(long.file), _for_one_study(study, long, kind, name, run)
    raters = long.rows["rater"].unique().tolist()
    require_raters(long, judges)
    require_answered(study)
    sheets = stamps(study, long, run)
    kinds: dict[str, Kind] = {rater: "judge" if rater in judges else kind for rater in raters}
    models = [rater for rater in raters if kinds[rater] in ("judge", "system")]
    rows = checked_labels(long, study.dimensions, problems, models=models, explained=kind == "human")
    rows = check_against_study(study, rows, run, problems)
    calls = _calls(long.fields, problems) if len(raters) == 1 and models else pd.DataFrame()
    hashed = (rows["seen"] != "").all()
    if not hashed:
        _check_shown(study, long.fields, run, problems)
    problems.stop()
    if rows.empty:
        raise SkinlabError(f"{long.file} has no ratings: every answer is blank.")

    added, notes = [], []
    for rater, own in rows.groupby("rater", sort=False):
        known = {name_key(source): source for source in study.sources}
        wanted = name or (source_for(study, person or rater, sheets[rater]) if rater in sheets else rater)
        source, details = known.get(name_key(wanted), wanted), {STAMP: sheets[rater]} if rater in sheets else {}
        about = run if long.reviews or not study.outputs(run).empty else ""
        who = person or (rater if kinds[rater] == "human" and rater != source else "")
        added.append(
            study.add_ratings(
                Source(name=source, kind=kinds[rater], rater=who, run=about, details=details),
                own,
                replace=replace,
                file=long.file,
            )
        )
        _save_calls(study, source, calls)
        if stale := int(study.ratings(source)["stale"].sum()):
            notes.append(f"{source} has {counted(stale, 'stale rating')}: the item or the rubric has changed since.")
    if not hashed and kind != "system":
        notes.append(
            "The file has no hashes, so its ratings are taken to be about the items and the rubric as they are now."
        )
    for count, what in (
        (len(long.rows) - len(rows), "blank or repeated, and left out"),
        ((rows["status"] == "error").sum(), "blank or an error, and stored as failed calls"),
    ):
        notes += [f"{counted(count, 'answer')}: {what}."] * bool(count)
    note_wording(study)
    if looks := record_looks(study):
        notes.append(f"Logged as a look at the test part: {listed(looks)}.")
    if not hashed:
        notes += _add_fields(study, long.fields, describes_items=not models or len(raters) > 1)
    return Imported(added, notes)


def require_raters(long: Long, names: tuple[str, ...]) -> None:
    """A misspelt judge must not be counted as a person."""
    raters = long.rows["rater"].unique().tolist()
    if absent := [name for name in names if name not in raters]:
        raise SkinlabError(f"{long.file} has no rater {listed(absent)}. Its raters are {listed(raters, 30)}.")


def _for_one_study(study: Study, long: Long, kind: Kind, name: str | None, run: str) -> Long:
    """Fill in what the table leaves to the options: who rated, and which scores were under review."""
    rows, raters = long.rows, long.rows["rater"].unique().tolist()
    if raters == [""]:
        rows = rows.assign(rater=name or Path(long.file).stem)
    elif name and len(raters) > 1:
        rows = rows[respell(rows["rater"], name_key) == name_key(name)]
        if rows.empty:
            raise SkinlabError(
                f"{long.file} has several raters: {listed(raters)}. Leave out --name, or give one of them."
            )
    if (rows["dimension"] == "").all() and len(study.dimensions) > 1:
        raise SkinlabError(
            f'{long.file} needs a column "dimension", or one column for each of {listed(study.dimensions)}.'
        )
    if long.reviews and run and (rows["reviewed"] == "").all() and (rows["verdict"] != "").any():
        rows = rows.assign(reviewed=np.where(rows["verdict"] != "", scores_under_review(study, run, rows), ""))
    if kind == "system" and (rows["reviewed"] != "").any():
        raise SkinlabError(f"{long.file} holds reviews, not a run. Import it with --as labels or --as judge.")
    return replace(long, rows=rows)


def _check_shown(study: Study, table: Table, run: str, problems: Problems) -> None:
    """Where the table repeats what the rater saw, that must be what the study holds."""
    held = {table.find(column): study.items[column] for column in study.settings.shown if column in study.items}
    if not study.outputs(run).empty:
        held.setdefault(table.find(*TEXT), study.outputs(run))
    for column in filter(None, held):
        typed, stored = table.cells[column], held[column].reindex(table.cells["item"]).set_axis(table.cells.index)
        rows = table.cells[["item"]].assign(column=column, typed=typed, stored=stored)
        rows = rows[(typed != stored) & (typed != "") & stored.notna()].drop_duplicates(["item", "typed"])
        differs = respell(rows["typed"], label_key) != respell(rows["stored"], label_key)
        problems.add(
            rows,
            differs,
            lambda r: f'"{r.column}" of {r.item} differs from the study. Import the new text first, as items or a run.',
        )


def item_fields(table: Table) -> tuple[pd.DataFrame, list[str]]:
    """The columns that have one value for each item, by id; and the names of the others."""
    cells = table.cells[table.cells["item"] != ""]
    by_item = cells.drop(columns="item").replace("", np.nan).groupby(cells["item"], sort=False)
    varying = [column for column, most in by_item.nunique().max().items() if most > 1]
    fields = by_item.first().fillna("").astype("str").drop(columns=varying)
    for column in {table.find("group"), table.find(*TEXT)} & set(varying):
        problems = Problems(table.name)
        _one_row_each(cells[cells[column] != ""][["item", column]], problems)
        problems.stop()
    return fields, varying


def _add_fields(study: Study, table: Table, *, describes_items: bool) -> list[str]:
    """Keep the table's other columns as item fields, and name those that cannot be."""
    taken = {table.find(name) for name in (*study.items.columns, *TEXT, "model", *sum(_CALLS.values(), ()))}
    other = [column for column in table.cells if column not in taken and column != "item"]
    fields, left_out = (
        item_fields(Table(table.name, table.cells[["item", *other]]))
        if other and describes_items
        else (pd.DataFrame(), other)
    )
    if len(fields.columns):
        study.save("items.csv", study.items.join(fields).fillna(""))
    kept = [f"Added to the items: {listed(fields.columns)}."] * bool(len(fields.columns))
    return kept + [f"Columns left out: {listed(left_out)}."] * bool(left_out)


def _calls(table: Table, problems: Problems) -> pd.DataFrame:
    """Latency, tokens and cost by item. Figures that differ among an item's rows are separate calls, and add up."""
    calls = {}
    for name, headings in _CALLS.items():
        if column := table.find(*headings):
            typed = respell(table.cells[column], lambda text: label_key(text.strip("$ ")))
            numbers = pd.to_numeric(typed.where(typed.map(number).notna()))
            rows = table.cells[["item"]].assign(column=column, typed=table.cells[column])
            problems.add(
                rows,
                ~typed.isin(GAPS) & ~(numbers >= 0),
                lambda r: f'{r.column} is "{shortened(r.typed)}". Give a number, 0 or more.',
            )
            # 1,250 ms is a thousand times 1.25 ms, and either may be meant.
            problems.add(
                rows,
                rows["typed"].str.fullmatch(r"[1-9]\d{0,2},\d{3}") & (name != "cost"),
                lambda r: f'{r.column} is "{r.typed}", which reads two ways. Write it with no comma.',
            )
            by_item = numbers.groupby(table.cells["item"], sort=False)
            calls[name] = by_item.sum(min_count=1) if by_item.nunique().max() > 1 else by_item.first()
    if calls and (column := table.find("model")):
        calls["model"] = table.cells[column].groupby(table.cells["item"], sort=False).first()
    return pd.DataFrame(calls)


def _save_calls(study: Study, name: str, calls: pd.DataFrame) -> None:
    if len(calls):
        old = study.calls(name)
        study.save(
            f"calls/{file_stem(name)}.csv",
            pd.concat([old.drop(calls.index, errors="ignore"), calls]).rename_axis("item"),
        )
