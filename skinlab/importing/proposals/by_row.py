"""Proposals in which a row is one rater's."""

from collections.abc import Iterator, Sequence
from typing import Any

from skinlab.importing import headings
from skinlab.importing.choices import MOST_CHOICES, Choice
from skinlab.importing.columns import Column, Holds, families, sharing_labels, together
from skinlab.importing.doubts import derivation, describes_rater
from skinlab.importing.layout import HEADINGS, MOST_RATERS
from skinlab.importing.proposals.keys import item_keys
from skinlab.importing.proposals.survey import STACKED, Survey, alike, clause, follows_from_others, names
from skinlab.importing.rows import numbered_columns
from skinlab.study.answer_key import Array
from skinlab.study.spelling import name_key

_LONGEST_NAME = 80


def _could_name_raters(survey: Survey) -> list[Column]:
    numbered = [column for family in families(survey.labels) for column in family]
    return [
        column
        for column in survey.free
        if column not in numbered
        and column.holds not in (Holds.TIMES, Holds.LISTS, Holds.OBJECTS)
        and 1 < len(column.distinct) < len(column.cells)
        and column.filled > 0.9
        and not any(hint(column.name) for hint in (headings.may_be_value, headings.is_quality, headings.may_be_derived))
        and max(map(len, column.distinct[:MOST_RATERS])) <= _LONGEST_NAME
    ]


def rater_columns(survey: Survey) -> list[Column]:
    """The columns whose heading, or whose cells, suggest that they name the raters."""
    layout = survey.layout
    if layout.rater or layout.raters:
        return [survey.stated(layout.rater)] if layout.rater else []
    sharing = sharing_labels(survey.labels)
    judges = set(map(name_key, layout.judges))
    found = []
    for column in _could_name_raters(survey):
        cells = column.distinct[:MOST_RATERS]
        has_a_judge = not judges.isdisjoint(map(name_key, cells))
        has_raters = 2 * sum(map(headings.may_be_rater, cells)) > len(cells) and not all(map(headings.is_model, cells))
        # "human" beside "gpt" heads labels, not names.
        heads_labels = column in sharing and (column.is_yes_or_no or len(sharing) == 2 or not column.is_numeric)
        is_headed = (headings.may_name_raters(column.name) or column.name in STACKED) and not heads_labels
        if has_a_judge or has_raters or is_headed:
            is_plain = headings.may_be_id(column.name) or len(headings.words(column.name)) == 1
            found.append(((not has_a_judge, column.name in STACKED, not is_plain), column))
    columns = [column for _, column in sorted(found, key=lambda entry: entry[0])]
    return [column for column in columns[:2] if column.name not in STACKED] or columns[:1]


def possible_rater_columns(survey: Survey) -> list[Column]:
    """Columns with a few words that nothing else explains, such as "nom" over first names."""
    sharing = sharing_labels(survey.labels)
    return [
        column
        for column in _could_name_raters(survey)
        if headings.may_name_raters(column.name)
        or (
            column.holds is Holds.LABELS
            and not (column.is_numeric or column.is_yes_or_no or column in sharing or column in survey.asked)
            and (name_key(column.name) in ("name", "source") or not headings.may_describe_item(column.name))
        )
    ][:2]


def with_rater(survey: Survey, rater: Column | None) -> Iterator[Choice]:
    """A row for each rater and item. With no `rater`, the rows of an item are unnamed raters'."""
    layout = survey.layout
    if layout.raters or layout.rows not in (None, "ratings"):
        return
    columns = [column for column in survey.free if column is not rater]
    has_keys = False
    for dimension in survey.dimension_columns(columns):
        others = [column for column in columns if column is not dimension and column.name not in STACKED]
        keys = [list(map(survey.stated, layout.item))] if layout.item else item_keys(others, rater, dimension)
        has_keys |= bool(keys)
        for key in keys if rater else keys[:1]:
            yield from _with_key(survey, rater, dimension, key, [column for column in others if column not in key])
    if rater and rater.name in STACKED and not has_keys and len(set(rater.counts.values())) == 1:
        in_order = f"each {rater.name} holds one rater's labels, with the items in the same order"
        for meaning, stated in _selections(survey, survey.asked or survey.labels):
            yield survey.choice([in_order, meaning], rater=rater.name, rows="items", **stated)


def _with_key(
    survey: Survey, rater: Column | None, dimension: Column | None, key: list[Column], others: list[Column]
) -> Iterator[Choice]:
    clauses = ["each row holds the labels of an unnamed rater"]
    changes: dict[str, Any] = {"rows": "ratings"}
    if rater:
        clauses = [f'"{rater.name}" names the rater']
        judges = [name for name in rater.distinct[:MOST_RATERS] if headings.may_be_judge(name)]
        changes = {"rater": rater.name, "judges": judges if len(judges) < len(rater.distinct) else []}
    if names(key) != [survey.known_id]:
        clauses.append(clause(names(key), "is the item", "together are the item"))
        changes["item"] = names(key)
    answers = _answers(survey, others, [*key, dimension] if dimension else key, rater)
    if dimension:
        clauses.append(f'"{dimension.name}" names the dimension')
        changes["dimension"] = dimension.name
        answers = _values(answers)[:1]
    # Beside the people's rows, a column may hold a judge's verdict on the item.
    beside = [c for c in survey.labels if c in others and c not in answers and headings.may_be_judge(c.name)]
    for meaning, stated in _selections(survey, answers):
        if "value" in stated and beside and not changes.get("judges"):
            yield survey.choice([*clauses, meaning], **changes | {"judges": names(beside)}, **stated)
        yield survey.choice([*clauses, meaning], **changes, **stated)


def _answers(survey: Survey, columns: Sequence[Column], cell: Sequence[Column], rater: Column | None) -> list[Column]:
    """The columns that may hold what a row's rater said."""
    cells = together(cell)
    possible = [
        column
        for column in columns
        if (column in survey.labels or (column.holds is Holds.LISTS and headings.may_be_value(column.name)))
        and not (follows_from_others(column) and not _is_own_key(column, cells))
        and not survey.is_judge(column)
        and not (rater and describes_rater(column, rater))
        and (headings.may_be_value(column.name) or not headings.may_be_rater(column.name))
    ]
    debated = [column for column in possible if column.varies_within(cells)]
    if not debated:
        return [column for column in possible if rater and headings.may_be_value(column.name)]
    # A question on which all agree has a heading like the others', and in JSON stands beside them.
    numbered = [column for family in families(possible) if set(family) & set(debated) for column in family]
    objects = {column.name.rpartition(".")[0] for column in debated}
    agreed = [c for c in possible if headings.is_quality(c.name) and c.name.rpartition(".")[0] in objects]
    asked = [c for c in possible if c in debated or c in numbered or (c in agreed and c.is_numeric)]
    numeric = [column for column in asked if column.is_numeric]
    # If a sum follows from its parts, each part follows from the sum too; the sum usually comes last.
    derived: list[Column] = []
    for column in reversed(numeric):
        if derivation(column, [other for other in numeric if other not in (column, *derived)]):
            derived.append(column)
    on_one_scale = alike(asked) if len(alike(asked)) > 1 else []
    describing = [c for c in asked if headings.may_describe_item(c.name) and c not in on_one_scale]
    describing += [column for column in asked if headings.may_describe_rater(column.name)]
    return [column for column in asked if column not in (*derived, *describing)] or asked


def _is_own_key(column: Column, cells: Array) -> bool:
    """A "gold" label that differs among an item's rows is each rater's own, and no consensus."""
    return headings.may_be_answer_key(column.name) and column.varies_within(cells)


def _values(answers: Sequence[Column]) -> list[Column]:
    hints = (headings.may_be_value, headings.may_be_answer_key)
    return [column for hint in hints for column in answers if hint(column.name)] or list(answers)


def _selections(survey: Survey, answers: Sequence[Column]) -> Iterator[tuple[str, dict[str, Any]]]:
    """All the columns that may be answers, then those on one scale, then each alone, the likeliest first."""
    if survey.layout.value or survey.layout.dimensions:
        yield "", {}
        return
    values = _values(answers)
    selections = [answers, alike(answers) if len(alike(answers)) > 1 else [], values[:1]]
    if len(values) == 1 and name_key(values[0].name) in HEADINGS["value"]:
        selections.insert(0, values)
    selections += [[column] for column in (*values[1:], *answers)[:MOST_CHOICES]]
    for chosen in map(names, filter(None, selections)):
        stated = {"value": chosen[0]} if len(chosen) == 1 else {"dimensions": chosen}
        yield clause(chosen, "holds the labels", "are dimensions"), stated


def several_items(survey: Survey) -> Iterator[Choice]:
    """As crowd tasks have it: numbered texts, which several raters saw, and a numbered answer to each."""
    firsts = [survey.columns[next(iter(columns.values()))] for columns in numbered_columns(survey.table).values()]
    texts = [c for c in firsts if c.holds is Holds.TEXT and c.filled == 1 and 3 * len(c.distinct) < 2 * len(c.cells)]
    if texts and any(column in survey.labels for column in firsts) and not survey.layout.rows:
        yield survey.choice(["each row holds several items, in numbered columns"], rows="several")


def row_for_each_rater(survey: Survey) -> Iterator[Choice]:
    """As a survey tool writes: a row for each person, and a column for each item."""
    items = sharing_labels(survey.labels)
    are_items = not any(headings.may_be_rater(c.name) or headings.is_quality(c.name) for c in items)
    is_wide = len(items) > max(len(survey.table.cells) / (4 if are_items else 1), 2)
    if is_wide and not survey.layout.rows:
        left_out = names([column for column in survey.labels if column not in items])
        yield survey.choice(["each row is a rater, and each column an item"], rows="raters", fields=left_out)
