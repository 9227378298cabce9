"""Add a table to a study: all of it, or none."""

import contextlib
import dataclasses
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, get_args

from skinlab.errors import SkinlabError
from skinlab.importing.choices import offering
from skinlab.importing.exports import Export
from skinlab.importing.feedback import add_feedback
from skinlab.importing.items import add_items
from skinlab.importing.labels import Target, add_labels, for_study
from skinlab.importing.layout import DEFAULT_LAYOUT, HEADINGS, Layout
from skinlab.importing.long import from_export
from skinlab.importing.reading import Reading, long_table
from skinlab.importing.rows import with_ids
from skinlab.importing.runs import add_text_run, holds_labels, text_column
from skinlab.importing.settling import studys_id, with_studys_ids
from skinlab.importing.sources import Files, Sources, Uploads
from skinlab.result import Result, for_view
from skinlab.study.folder import Study
from skinlab.study.missing import imported_judges
from skinlab.study.ratings import Added, Kind
from skinlab.study.table import Table
from skinlab.text import listed

TableKind = Literal["items", "run", "labels", "judge", "anchors", "feedback"]

_SOURCE_KINDS: dict[str, Kind] = {"run": "system", "labels": "human", "judge": "judge", "anchors": "anchor"}


@dataclasses.dataclass(frozen=True)
class Imported(Result):
    """What an import changed. `notes` says what was assumed, left out or made stale."""

    added: list[Added]
    notes: list[str]
    reading: Reading | None = for_view(None)  # of a table of ratings
    kind: str = for_view("")
    folder: str = for_view("")
    people: int = for_view(0)  # in the study, as are the next two
    has_unsplit_sample: bool = for_view(False)
    made_verdicts_stale: bool = for_view(False)  # of judges that were imported, and so cannot be run again


class _TrialEnded(Exception):
    """Raised to undo an import that was only a trial."""


def import_table(
    study: Study,
    file: Files,
    kind: TableKind,
    *,
    name: str | None = None,
    run: str | None = None,
    person: str | None = None,
    replace: bool = False,
    layout: Layout = DEFAULT_LAYOUT,
    data: Uploads | None = None,
) -> Imported:
    """Check a table, and add all of it to a study or none.

    Parameters
    ----------
    study
        A study of your own.
    file
        A file or a DataFrame; for ratings, also a folder or a list.
    kind
        What the table holds.
    name
        The source to add to. By default it is named by the table's raters, or else by the file.
    run
        The run that was rated; by default the current one.
    person
        Whose later round these labels are.
    replace
        Let the table overrule ratings that the source already has.
    layout
        What the table does not say for itself.
    data
        An upload's content, in place of the file on disk.

    Returns
    -------
    Imported
        The new, unchanged and replaced rows of each source.

    Examples
    --------
    >>> import pandas as pd
    >>> import skinlab as sl
    >>> study = sl.study_from(pd.DataFrame({"item": ["a", "b"], "mira": ["yes", "no"]}))
    >>> sl.import_table(study, pd.DataFrame({"item": ["a", "b"], "value": [True, True]}), "judge", name="bot").added
    [Added(source='bot', new=2, unchanged=0, replaced=0)]
    """
    if kind not in get_args(TableKind):
        raise SkinlabError(f'A table cannot be imported as "{kind}". Give one of {listed(get_args(TableKind))}.')
    if layout.scale:
        raise SkinlabError("An import cannot set a scale. Change the dimension's values in study.toml instead.")
    sources = Sources(file, data, expect=study.dimensions)
    name = name and unicodedata.normalize("NFC", name)

    def add(stated: Layout) -> Imported:
        with study.writing():
            if not (stated.item or stated.rows):
                parts = sources.read(stated) if kind in ("labels", "judge", "anchors") else [sources.only(stated)]
                stated = stated.but(item=studys_id(study.items, parts))
            if kind in ("items", "feedback"):
                return _add_unrated(study, sources, stated, kind, name, replace)
            about = "" if kind == "run" else study.run(run)
            target = Target(kind=_SOURCE_KINDS[kind], name=name, run=about, person=person, replace=replace)
            return _add_answers(study, sources, stated, target)

    def trial(stated: Layout) -> None:
        with contextlib.suppress(_TrialEnded), study.writing():
            add(stated)
            raise _TrialEnded

    return dataclasses.replace(
        offering(add, layout, trial),
        kind=kind,
        folder=study.argument,
        people=len({study.sources[source].rater for source in study.names("human")}),
        has_unsplit_sample=bool((study.split["part"] == "").any()),
    )


def _add_unrated(
    study: Study, sources: Sources, layout: Layout, kind: TableKind, name: str | None, replace: bool
) -> Imported:
    found = sources.only(layout)
    table = from_export(found).fields if isinstance(found, Export) else with_ids(found, layout)
    if kind == "items":
        stale_before = _stale_verdicts(study)
        added, notes = add_items(study, table, replace=replace)
        return Imported([added], notes, made_verdicts_stale=_stale_verdicts(study) > stale_before)
    added, left_out = add_feedback(study, table, name or Path(table.name).stem)
    notes = ["The next sample can include these items. The feedback itself counts in no figure."]
    if left_out:
        notes.append(f"Columns left out: {listed(left_out)}.")
    return Imported([added], notes)


def _stale_verdicts(study: Study) -> int:
    return sum(int(study.ratings(name)["stale"].sum()) for name in imported_judges(study))


def _add_answers(study: Study, sources: Sources, layout: Layout, target: Target) -> Imported:
    """Ratings, or else the free text of a run."""
    if target.kind == "system":
        found = sources.only(layout)
        if isinstance(found, Export):
            if found.answers.empty:
                raise SkinlabError(f"{found.name} holds no answers of a system. Import it with --as labels.")
            answers = found.answers.rename("answer").rename_axis("item").reset_index()
            return _add_text(study, Table(found.name, answers.set_axis(answers.index + 1)), "answer", (), target)
        if text := text_column(study, found, layout):
            if not found.find(*HEADINGS["dimension"]) and not holds_labels(study, found.cells[text]):
                return _add_text(study, with_ids(found, layout), text, layout.fields, target)
            layout = layout.but(value=text)
    under_review = bool(target.run) and not study.gives_text(target.run)
    long = long_table(sources, layout, list(study.dimensions), under_review=under_review)
    long = with_studys_ids(study.items, long)
    added, notes, reading = add_labels(study, for_study(study, long, layout, target), layout, target, sources)
    return Imported(added, notes, reading)


def _add_text(study: Study, table: Table, column: str, fields: Sequence[str], target: Target) -> Imported:
    table = table.with_cells(table.cells.drop(columns=[*map(table.require, fields)]))
    name = target.name or Path(table.name).stem
    added, notes = add_text_run(study, table, column, name, person=target.person, replace=target.replace)
    return Imported([added], notes)
