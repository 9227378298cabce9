"""From a user's files to checked ratings: the steps in order, and the account of what was read."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

import pandas as pd

from skinlab.errors import SkinlabError
from skinlab.importing import headings, joining, scores, spellings
from skinlab.importing.cells import one_label_each
from skinlab.importing.choices import Choice, Unclear, offering
from skinlab.importing.exports import Export, WhichDimensionError
from skinlab.importing.groups import with_groups
from skinlab.importing.layout import DEFAULT_LAYOUT, HEADINGS, Layout
from skinlab.importing.long import Long, as_export, from_export
from skinlab.importing.orders import in_one_row, with_winners
from skinlab.importing.proposals import proposals
from skinlab.importing.proposals.survey import Survey, clause, names
from skinlab.importing.scales import declared, dimension_names, in_given_order, inferred_scales
from skinlab.importing.settling import shared_id, with_known_dimensions
from skinlab.importing.shapes import lengthen, separate
from skinlab.importing.sources import Files, Sources, Uploads, by_file, for_one_of_several
from skinlab.importing.validation import Problems, Repeats, checked_labels, item_fields
from skinlab.result import Result, for_view
from skinlab.study.settings import Dimension
from skinlab.study.spelling import label_key, name_key, unify
from skinlab.study.table import Table
from skinlab.text import joined, listed

_MANY_REPEATS = 0.2  # of the ratings; then the id is likelier to be at fault than the raters


@dataclass(frozen=True, kw_only=True)
class Reading(Result):
    """How a table of labels was read. `agree`, `init` and `study_from` take it in place of the files."""

    file: str
    tool: str  # that exported it, or ""
    encoding: str
    items: int
    ratings: pd.DataFrame  # rater, and the columns of a rating
    scales: dict[str, Dimension]
    people: list[str]
    judges: list[str]
    unnamed: bool  # the people's names only number an item's ratings
    roles: dict[str, str]  # each column's part, named as the fields of Layout are
    left_out: list[str]  # the columns that hold no ratings
    notes: list[str]
    layout: Layout = for_view()
    long: Long = for_view()
    arguments: Sequence[str] = for_view(())  # the files as a command would name them, if they are on disk


def read_labels(
    files: Files, *, judges: Sequence[str] = (), layout: Layout = DEFAULT_LAYOUT, data: Uploads | None = None
) -> Reading:
    """Read a table of labels, and say how it was read.

    Parameters
    ----------
    files
        A file, a folder, a DataFrame, or a list of them.
    judges
        The raters that are models.
    layout
        What the table does not say for itself.
    data
        The content of an upload, or of several by name, in place of files on disk.

    Returns
    -------
    Reading
        The checked ratings, with their raters and scales.

    Raises
    ------
    Unclear
        If the table could be read in several ways. It holds the choices.

    Examples
    --------
    >>> import pandas as pd
    >>> import skinlab as sl
    >>> labels = pd.DataFrame({"item": [1, 2, 3], "mira": ["yes", "no", "no"], "bot": [True, False, True]})
    >>> reading = sl.read_labels(labels, judges=["bot"])
    >>> reading.people, reading.judges, reading.scales[""].values
    (['mira'], ['bot'], ('no', 'yes'))
    """
    return reading_from(files, stating(layout, judges=judges), data)


def stating(
    layout: Layout,
    *,
    judges: Sequence[str] = (),
    scale: Sequence[object] | None = None,
    cut: float | Sequence[float] | None = None,
) -> Layout:
    """The layout with the options that public functions also take by themselves."""
    return layout.adding(judges=Layout(judges=judges).judges).but(scale=scale, cut=cut)


def reading_from(
    files: Files | Reading,
    layout: Layout,
    data: Uploads | None = None,
    check: Callable[[Reading], None] = lambda reading: None,
) -> Reading:
    """Read files, or take a reading as it is. `check` raises for one that its caller cannot use, so it is no choice."""
    if isinstance(files, Reading):
        if layout.stated.items() - files.layout.stated.items():
            raise SkinlabError("This table is already read. Give the judges, scale, cut and layout to read_labels.")
        check(files)
        return files
    sources = Sources(files, data)

    def usable(stated: Layout) -> Reading:
        reading = read(sources, stated)
        check(reading)
        return reading

    return offering(usable, layout)


def read(sources: Sources, layout: Layout) -> Reading:
    """One reading, with no study to say what the dimensions and scales are."""
    long = with_groups(long_table(sources, layout), layout)
    if long.raters == [""] and not layout.rater and "rater" not in long.roles.values():
        long = long.with_rows(long.rows.assign(rater=next(iter(layout.judges), sources.title)))
    long = named_judges(long, layout)
    scale = declared(separate(list(map(str, layout.scale)))) if layout.scale else None
    long = tidied(long, layout, dict.fromkeys(dimension_names(long), scale) if scale else {})
    if scale:
        scales = dict.fromkeys(dimension_names(long), scale)
    else:
        spellings.ask_about_words(long, layout)
        rated = [column for column, role in long.roles.items() if role in ("raters", "dimensions", "value")]
        scales = in_given_order(inferred_scales(long, layout), sources.orders(rated))
        scales = scores.ordered_for_scores(long, layout, scales)
    long = scores.cut(long, layout, scales)
    problems = Problems(long.file)
    rows = checked_labels(long, scales, problems, models=long.judges, keep=layout.keep)
    stop(problems, sources, layout, len(long.rows))
    if rows.empty:
        raise SkinlabError(f"{long.file} has no ratings: every answer is blank.")
    rows, on_orders = in_one_row(rows, scales, long.judges)
    return reading_of(long.with_rows(long.rows, *problems.notes, on_orders), rows, scales, layout, sources.arguments)


def reading_of(
    long: Long, rows: pd.DataFrame, scales: Mapping[str, Dimension], layout: Layout, arguments: Sequence[str] = ()
) -> Reading:
    """The account of a table whose checked ratings are `rows`."""
    raters = rows["rater"].unique().tolist()
    return Reading(
        file=long.file,
        tool=long.export.tool if long.export else "",
        encoding=long.fields.encoding,
        items=rows["unit"].nunique(),
        ratings=rows,
        scales=dict(scales),
        people=[rater for rater in raters if rater not in long.judges],
        judges=[rater for rater in raters if rater in long.judges],
        unnamed=long.unnamed,
        roles=dict(long.roles),
        left_out=_left_out(long),
        notes=list(long.notes),
        layout=layout,
        long=long,
        arguments=arguments,
    )


def _left_out(long: Long) -> list[str]:
    fields = [name for name in long.fields.cells if name not in ("item", "group") and long.roles.get(name) != "item"]
    return [*fields, *(long.export.left_out if long.export else ())]


def long_table(sources: Sources, layout: Layout, dimensions: Sequence[str] = (), *, under_review: bool = False) -> Long:
    """The sources' ratings as one long table, still as they were typed."""
    if not layout.item:
        layout = layout.but(item=shared_id(sources.read(layout)))
    parts = sources.read(layout)
    if len(parts) == 1 and isinstance(parts[0], Table):
        stated = with_known_dimensions(parts[0], by_file(parts[0], layout), dimensions)
        return lengthen(parts[0], stated, dimensions=dimensions, under_review=under_review)
    tables = [part for part in parts if isinstance(part, Table)]
    tables_with = Counter(name for table in tables for name in table.cells)
    shared = [name for name, count in tables_with.items() if count > 1]
    asked = [name for part in parts if isinstance(part, Export) for name in part.by_people["dimension"].unique()]
    exports = [
        part if isinstance(part, Export) else _as_one_of_several(part, layout, dimensions, title, shared, asked)
        for part, title in zip(parts, sources.titles(), strict=True)
    ]
    try:
        long = from_export(joining.join(exports, judges=layout.judges, dimension=_graded(parts, layout)))
    except WhichDimensionError as which:
        choices = [Choice(f"the judges graded {name}", layout.but(dimension=name)) for name in which.dimensions]
        raise Unclear(str(which), choices) from None
    rows = long.rows.assign(
        rater=unify(long.rows["rater"], known=layout.judges), dimension=unify(long.rows["dimension"], known=dimensions)
    )
    if all(isinstance(part, Export) for part in parts):
        rows = _only(rows, "rater", [*separate(layout.raters), *layout.judges] if layout.raters else [], long.file)
        rows = _only(rows, "dimension", separate(layout.dimensions), long.file)
    judges = [rater for rater in rows["rater"].unique() if name_key(rater) in map(name_key, long.judges)]
    return replace(long, rows=rows, judges=tuple(judges))


def _graded(parts: list[Table | Export], layout: Layout) -> str | None:
    """Where no table has the column that --dimension names, it names what the judges graded."""
    tables = [part for part in parts if isinstance(part, Table)]
    return None if layout.dimension and any(table.find(layout.dimension) for table in tables) else layout.dimension


def _only(rows: pd.DataFrame, role: str, wanted: list[str], file: str) -> pd.DataFrame:
    """In a tool's export, --raters and --dimensions choose among those that it has."""
    if not wanted:
        return rows
    present = {name_key(name): name for name in rows[role].unique()}
    if absent := [name for name in wanted if name_key(name) not in present]:
        raise SkinlabError(f"{file} has no {role} {listed(absent)}. It has {listed(present.values(), 30)}.")
    return rows[rows[role].isin([present[name_key(name)] for name in wanted])]


def _as_one_of_several(
    table: Table, layout: Layout, dimensions: Sequence[str], title: str, shared: list[str], asked: list[str]
) -> Export:
    """A file that does not say who rated is one rater's, who is named after it.

    Other tables have the `shared` headings, and people in the tools' exports rated the `asked` dimensions.
    """
    stated = with_known_dimensions(table, for_one_of_several(table, layout), [*dimensions, *asked])
    is_unsigned = not (stated.rater or stated.raters or table.find(*HEADINGS["rater"]))
    is_wide = any(map(headings.may_be_rater, table.cells)) or any(map(table.find, layout.judges))
    if is_unsigned and not is_wide and not stated.dimensions and (value := table.find(*HEADINGS["value"])):
        stated = stated.but(value=stated.value or value)
    try:
        long = lengthen(table, stated, dimensions=dimensions)
    except Unclear as unclear:
        offered = [*_as_dimensions(unclear.choices, shared), *unclear.choices]
        choices = [Choice(c.meaning, _with_changes(layout, stated, c.layout)) for c in offered]
        raise Unclear(unclear.question, choices, unclear.columns) from None
    long = long.with_rows(long.rows.assign(rater=long.rows["rater"].replace("", Path(title).name)))
    return as_export(long, item_fields(long.fields)[0])


def _as_dimensions(choices: list[Choice], shared: list[str]) -> list[Choice]:
    """Columns that alone might be raters' are likelier to be dimensions if another file has them too."""
    return [
        Choice(
            f"each file holds one rater's labels; {clause(raters, 'is a dimension', 'are dimensions')}",
            choice.layout.but(raters=(), dimensions=raters),
        )
        for choice in choices
        if (raters := choice.layout.raters) and set(raters) <= set(shared)
    ]


def _shared_as_dimensions(tables: list[Table], layout: Layout) -> list[Choice]:
    """Raters who rated the same items in every file may be dimensions."""
    if len(tables) < 2 or layout.raters or layout.dimensions or any(t.find(*HEADINGS["rater"]) for t in tables):
        return []
    labels = names(Survey(tables[0], for_one_of_several(tables[0], layout)).labels)
    shared = [name for name in labels if all(table.find(name) for table in tables) and not headings.may_be_rater(name)]
    return _as_dimensions([Choice("", layout.but(raters=shared))], shared) if len(shared) > 1 else []


def _with_changes(layout: Layout, before: Layout, after: Layout) -> Layout:
    """The layout of all the files, with what one of them needs. The raters and dimensions of the others stay."""
    changes = {name: given for name, given in after.stated.items() if before.stated.get(name) != given}
    more = {name: changes.pop(name) for name in ("raters", "dimensions", "fields") if name in changes}
    return layout.but(**changes).adding(**more)


def named_judges(long: Long, layout: Layout) -> Long:
    """Settle who is a judge. A misspelt one must not be counted as a person."""
    for name in layout.judges:
        if name not in long.raters:
            near = [rater for rater in long.raters if name_key(name) in name_key(rater)]
            others = [judge for judge in layout.judges if judge != name]
            choices = [
                Choice(f"the judge is {rater}", replace(layout, judges=[*others, rater]))
                for rater in near or get_close_matches(name, long.raters, cutoff=0.6)
            ]
            raise Unclear(f"{long.file} has no rater {name}. Its raters are {listed(long.raters, 30)}.", choices)
    stated = dict.fromkeys([*layout.judges, *long.judges])
    plain = [name for name in headings.models_among(long.raters) if name not in stated]
    if len(stated) + len(plain) == len(long.raters):
        plain = []
    notes = (
        [f"Read as judges because of their names: {listed(plain)}. If another rater is a model, name it with --judge."]
        if plain
        else []
    )
    if either := [name for name in long.raters if headings.is_person_or_model(name) and name not in (*stated, *plain)]:
        if plain:
            judges = [*layout.judges, *plain]
            choices = [
                Choice(clause(either, "is a judge", "are judges"), layout.but(judges=[*judges, *either])),
                Choice(clause(either, "is a person", "are people"), layout.but(judges=judges)),
            ]
            raise Unclear(f"{long.file}: {joined(either)} may be a person's name, or a model's.", choices)
        notes.append(f"Read as people: {listed(either)}. If one is a model, name it with --judge.")
    return replace(long, judges=(*stated, *plain), notes=(*long.notes, *notes))


def tidied(long: Long, layout: Layout, scales: Mapping[str, Dimension]) -> Long:
    """One label in each cell, spelt one way, and judges' own scores set apart. `scales` are the declared ones."""
    on_scale = {label_key(value) for scale in scales.values() for value in scale.values}
    if not long.reviews:
        long = one_label_each(long, layout, scales, on_scale)
    long = spellings.as_stated(long, layout, on_scale)
    if not long.reviews:
        long = spellings.paired(with_winners(long), scales)
        spellings.ask_about_prose(long, layout, on_scale)
        if not scales:
            scores.ask_about_people(long, layout)
        long = scores.with_raw_scores(long, layout, scales)
    return scores.with_confidence(long)


def stop(problems: Problems, sources: Sources, layout: Layout, ratings: int) -> None:
    """Raise the table's faults. If they are all repeats, ask whether the id is wrong or a rater changed their mind."""
    try:
        problems.stop()
    except Repeats as repeats:
        keeping = [Choice(f"a rater's {which} label counts", layout.but(keep=which)) for which in ("first", "last")]
        tables = [part for part in sources.read(layout) if isinstance(part, Table)]
        other_ids = [
            choice
            for choice in (proposals(tables[0], layout) if len(tables) == 1 else [])
            if (choice.layout.item, choice.layout.dimension, choice.layout.rows)
            != (layout.item, layout.dimension, layout.rows)
            and choice.layout.rows != "ratings"
        ]
        choices = other_ids + keeping if repeats.count > _MANY_REPEATS * ratings else keeping + other_ids[:1]
        raise Unclear(repeats.summary, [*_shared_as_dimensions(tables, layout), *choices]) from None
