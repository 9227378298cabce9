"""Add a long table of ratings to a study, in one source for each rater."""

import difflib
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from skinlab.errors import SkinlabError
from skinlab.importing import scores
from skinlab.importing.beside import add_fields, check_shown
from skinlab.importing.calls import read_calls, save_calls
from skinlab.importing.layout import MOST_RATERS, Layout
from skinlab.importing.long import Long, numbered
from skinlab.importing.orders import in_one_row
from skinlab.importing.reading import Reading, named_judges, reading_of, stop, tidied
from skinlab.importing.runs import holds_labels
from skinlab.importing.sources import Sources
from skinlab.importing.validation import Problems, check_against_study, checked_labels, scores_under_review
from skinlab.study import fitted
from skinlab.study.folder import Study
from skinlab.study.guide import note_wording, require_answered
from skinlab.study.holdout import record_looks, tunable_items
from skinlab.study.ratings import KEY, Added, Kind, Source
from skinlab.study.spelling import among, name_key, respell
from skinlab.study.stamps import STAMP, source_for, stamps
from skinlab.text import counted, listed


@dataclass(frozen=True, kw_only=True)
class Target:
    """Where ratings go. `kind` is that of every rater who is not known to be a judge."""

    kind: Kind
    name: str | None = None
    run: str = ""
    person: str | None = None
    replace: bool = False


def for_study(study: Study, long: Long, layout: Layout, target: Target) -> Long:
    """Fill in what the table leaves to the options and the study: who rated, on what, and what they reviewed."""
    long = _with_raters(long, layout, target)
    is_one_question = len(study.dimensions) == 1 and long.rows["dimension"].nunique() == 1
    if is_one_question and (long.export or layout.dimensions or (long.rows["dimension"] == "").all()):
        long = long.with_rows(long.rows.assign(dimension=next(iter(study.dimensions))))
    long = tidied(long, layout, study.dimensions)
    rows = long.rows
    if (rows["dimension"] == "").all():
        raise SkinlabError(
            f'{long.file} needs a column "dimension", or one column for each of {listed(study.dimensions)}.'
        )
    _check_misspelt_dimensions(study, long)
    if long.reviews and target.run and (rows["reviewed"] == "").all() and (rows["verdict"] != "").any():
        rows = rows.assign(reviewed=scores_under_review(study, target.run, rows))
    if target.kind == "system" and (rows["reviewed"] != "").any():
        raise SkinlabError(f"{long.file} holds reviews, not a run. Import it with --as labels or --as judge.")
    return scores.cut(long.with_rows(rows), layout, study.dimensions)


def _with_raters(long: Long, layout: Layout, target: Target) -> Long:
    rows = long.rows
    if long.raters == [""]:
        long = long.with_rows(rows.assign(rater=target.name or Path(long.file).stem))
    elif target.name and len(long.raters) > 1:
        rows = rows[respell(rows["rater"], name_key) == name_key(target.name)]
        if rows.empty:
            raise SkinlabError(
                f"{long.file} has several raters: {listed(long.raters)}. Leave out --name, or give one of them."
            )
        long = long.with_rows(rows)
    if target.kind == "human" or layout.judges:
        long = named_judges(long, layout)
    if target.kind == "judge" and not (long.export and long.export.judges):
        long = replace(long, judges=tuple(long.raters))
    return long


def _check_misspelt_dimensions(study: Study, long: Long) -> None:
    rated = set(long.rows["dimension"].unique())
    absent = [dimension for dimension in study.dimensions if dimension not in rated]
    for column in long.fields.cells.columns.difference([*study.items.columns, "item"]):
        near = difflib.get_close_matches(name_key(column), absent, cutoff=0.8)
        if near and holds_labels(study, long.fields.cells[column]):
            raise SkinlabError(f'{long.file}: the study has no dimension "{column}". Is it "{near[0]}"?')


def add_labels(
    study: Study, long: Long, layout: Layout, target: Target, sources: Sources
) -> tuple[list[Added], list[str], Reading]:
    """Check ratings against the study and store them. Gives what was added, notes on it, and how it was read."""
    require_answered(study)
    problems = Problems(long.file)
    sheets = stamps(study, long.fields, long.rows["rater"], target.run)
    models = long.raters if target.kind == "system" else long.judges
    rows = checked_labels(
        long, study.dimensions, problems, models=models, explained=target.kind == "human", keep=layout.keep
    )
    rows = check_against_study(study, rows, target.run, problems)
    calls = read_calls(long.fields, problems) if len(long.raters) == 1 and models else pd.DataFrame()
    is_hashed = (rows["seen"] != "").all()
    if not is_hashed:
        check_shown(study, long.fields, target.run, problems)
    stop(problems, sources, layout, len(long.rows))
    if rows.empty:
        raise SkinlabError(f"{long.file} has no ratings: every answer is blank.")

    notes = []
    if not is_hashed and target.kind != "system":
        notes.append(
            "The file does not record which wording the raters saw, so its ratings are taken to be about the items "
            "and the rubric as they are now."
        )
    if left_out := len(long.rows) - len(rows):
        notes.append(f"{counted(left_out, 'answer')}: blank or repeated, and left out.")
    if failed := (rows["status"] == "error").sum():
        notes.append(f"{counted(failed, 'answer')}: blank or an error, and counted as failed.")
    rows, on_orders = in_one_row(rows, study.dimensions, long.judges)
    added, on_storing = store(study, long, rows, target, sheets=sheets, calls=calls)
    notes += on_storing
    if not sheets:
        describes_items = not is_hashed and (not models or len(long.raters) > 1)
        notes += add_fields(study, long.fields, describes_items=describes_items)
    rated = {name: scale for name, scale in study.dimensions.items() if (rows["dimension"] == name).any()}
    return added, notes, reading_of(long.with_rows(long.rows, *problems.notes, on_orders), rows, rated, layout)


def store(
    study: Study,
    long: Long,
    rows: pd.DataFrame,
    target: Target,
    *,
    sheets: dict[str, str] | None = None,
    calls: pd.DataFrame | None = None,
) -> tuple[list[Added], list[str]]:
    """Store the checked `rows` of a table. `sheets` has the stamp of each rater's sheet."""
    added, notes = [], []
    if (people := len(long.raters) - len(long.judges)) > MOST_RATERS:
        rows = _by_turn(rows, long.judges)
        notes.append(
            f"The {people:,} people are stored without names: an item's first label as rater 1, its second as rater "
            "2, and so on."
        )
    record_looks(study)
    for rater, theirs in rows.groupby("rater", sort=False):
        source = _source(study, long, str(rater), target, (sheets or {}).get(str(rater)))
        added.append(_add(study, source, theirs, pd.DataFrame() if calls is None else calls, target, long.file))
        if stale := int(study.ratings(source.name)["stale"].sum()):
            changed = "the item or the rubric has changed since"
            notes.append(f"{source.name} has {counted(stale, 'stale rating')}: {changed}.")
    note_wording(study)
    fitted.refresh(study)
    if looks := record_looks(study):
        notes.append(f"These judges have now been measured on the test set, which is logged: {listed(looks)}.")
    return added, notes


def _by_turn(rows: pd.DataFrame, judges: tuple[str, ...]) -> pd.DataFrame:
    """A crowd of thousands would be thousands of files."""
    is_person = ~rows["rater"].isin(judges).to_numpy()
    turn = rows.groupby([is_person, rows["item"].array, rows["dimension"].array], sort=False).cumcount()
    return rows.assign(rater=rows["rater"].mask(is_person, numbered(turn)))


def _source(study: Study, long: Long, rater: str, target: Target, stamp: str | None) -> Source:
    kind = target.kind
    if rater in long.judges:
        kind = "judge"
    elif kind == "judge":
        kind = "human"  # an export that names its judges may hold people too
    wanted = target.name or (source_for(study, target.person or rater, stamp) if stamp else rater)
    name = {name_key(source): source for source in study.sources}.get(name_key(wanted), wanted)
    return Source(
        name=name,
        kind=kind,
        rater=target.person or (rater if kind == "human" and rater != name else ""),
        run=target.run if long.reviews or study.gives_text(target.run) else "",
        details={STAMP: stamp} if stamp else {},
    )


def _add(study: Study, source: Source, rows: pd.DataFrame, calls: pd.DataFrame, target: Target, file: str) -> Added:
    """Add one source's rows and calls. A judge whose answers could have been tuned to the test set is a new judge."""
    old = study.ratings(source.name) if source.name in study.sources else rows[:0]
    if source.kind == "judge" and len(old) and (old["reviewed"] != "").any() != (rows["reviewed"] != "").any():
        raise SkinlabError(
            f'One judge cannot both review a run\'s values and give ratings of its own, and "{source.name}" holds '
            "the other kind. Use a new --name."
        )
    both = rows.merge(old, on=KEY, suffixes=("", "_was"))
    anew = both[
        (both["value"] != both["value_was"])
        | (both["verdict"] != both["verdict_was"])
        | (both["raw"] != both["raw_was"])
    ]
    new = rows[KEY].merge(old[KEY], how="left_anti", on=KEY)
    touched = pd.concat([new["item"], anew["item"]])
    is_tunable = source.kind == "judge" and among(touched, tunable_items(study)).any()
    added = study.add_ratings(source, rows, replace=target.replace, file=file)
    save_calls(study, source.name, calls, answered_anew=pd.Index(anew["item"].unique()), replace=target.replace)
    may_be_tuned = is_tunable or (anew["status_was"] != "error").any()
    if source.kind == "judge" and (added.new or added.replaced) and may_be_tuned:
        study.revise(source.name)
    return added
