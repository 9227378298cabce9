"""A table of ratings in any shape (long, wide or nested) as one row a rating. A shape is stated, or recognised."""

import re
import shlex
from collections.abc import Collection, Sequence
from dataclasses import replace
from fnmatch import fnmatch
from itertools import product

import pandas as pd

from skinlab.errors import SkinlabError
from skinlab.importing import doubts, headings
from skinlab.importing.choices import Choice, Unclear
from skinlab.importing.columns import LONGEST_LABEL, Column, Columns, Holds, families, sharing_labels
from skinlab.importing.doubts import Doubt
from skinlab.importing.layout import BOOKKEEPING, HEADINGS, INPUT, MOST_RATERS, STATUS_WORDS, TEXT, Layout
from skinlab.importing.long import Long, numbered, with_every_column
from skinlab.importing.proposals import proposals
from skinlab.importing.proposals.survey import alike
from skinlab.importing.rows import PLACE, from_counts, from_rows_of_raters, from_several, id_columns, with_ids
from skinlab.study.json_rows import PATH_KEY
from skinlab.study.pairs import ORDERS
from skinlab.study.settings import MOST_VALUES
from skinlab.study.spelling import GAPS, label_key, name_key, respell, unify
from skinlab.study.table import Table
from skinlab.text import joined, listed, shortened

_IN_REVIEWS = {"value": ("correction", "corrected_score", "right_score", "value"), "reviewed": ("reviewed", "score")}
_ABOUT_THE_ITEM = (*TEXT, *INPUT, *"name title category brand price topic difficulty language".split())
_FOR_THE_WHOLE_ROW = ("item", "rater", "dimension", "status", "seen", "version", "order", "confidence")
_BESIDE = {
    "reason": (*HEADINGS["reason"], "notes", "comment", "critique"),
    "evidence": ("evidence",),
    "confidence": ("confidence", "conf"),
    "failed": ("failed", "error"),
}
_FEW_REPEATS = 0.05  # of the ids; so few are rows that were rated again
_NO_FAILURE = GAPS | {"0", "false", "no", "n", "ok", "success"}
NESTED = re.compile(
    r"(?P<rater>.+?)(?:[_ ](?P<kind>scores?|labels?|ratings?|reasons?)|(?<=human)|(?<=judge))\.(?P<dimension>.+?)"
    rf"(\.(?P<part>{'|'.join([*HEADINGS['value'], *HEADINGS['reason'], 'evidence', 'confidence'])}))?",
    re.I,
)

Roles = dict[str, str]  # the part of a rating -> the table's column
Spread = dict[tuple[str, str], Roles]  # (rater, dimension) -> its own columns; "" where a column says which


def lengthen(table: Table, layout: Layout, *, dimensions: Collection[str] = (), under_review: bool = False) -> Long:
    """Find a table's shape. Give a study's `dimensions`, and say whether it has a run of values `under_review`."""
    try:
        return _lengthened(table, layout, dimensions, under_review)
    except Doubt as doubt:
        raise Unclear(f"{table.name}: {doubt}", proposals(table, layout), table.cells.columns) from None


def _lengthened(table: Table, layout: Layout, dimensions: Collection[str], under_review: bool) -> Long:
    if layout.rows == "raters":
        long = _Shape(from_rows_of_raters(table, layout), Layout(judges=layout.judges), dimensions).long(False)
        return replace(long, roles=dict.fromkeys(long.rows["item"].unique(), "item"))
    if layout.rows == "several":
        table, layout = from_several(table), replace(layout, rows=None)
    is_unheaded = not layout.stated and not any(table.find(*filter(None, names)) for names in HEADINGS.values())
    if is_unheaded:
        _check_headings(table)
    if table.repeated and not (layout.raters or layout.dimensions or layout.value):
        raise Doubt(f'it has two columns called "{table.repeated[0]}". Rename one, unless a reading below is right.')
    if not id_columns(table, layout) and not layout.rows:
        layout = layout.but(item=_only_id(table, layout))
    ids = id_columns(table, layout)
    if not ids and not layout.rows:
        if not _is_plainly_wide(table, layout):
            raise Doubt("no heading says which column holds the items' ids.")
        layout = layout.but(rows="items")
    identified = with_ids(table, layout)
    if layout.rows == "counts":
        identified, layout = from_counts(identified, layout), layout.but(rows="ratings", value="value")
    long = _Shape(identified, layout, dimensions).long(under_review)
    roles = {column: long.roles.get(column, "field") for column in table.cells} | dict.fromkeys(ids, "item")
    if (group := table.find(layout.group or "group")) is not None:
        roles[group] = "group"
    return replace(long, roles=roles)


def _check_headings(table: Table) -> None:
    columns = Columns(table.with_cells(table.cells[:1000])).every()
    if fault := doubts.about_headings(columns):
        raise SkinlabError(f"{table.name}: {fault}")
    if doubts.lack_headings(columns):
        question = "its first row looks like labels, not like headings. Add a row that names the columns."
        raise Unclear(f"{table.name}: {question}", [Choice("it has no header", Layout(header="none"))])


def _only_id(table: Table, layout: Layout) -> str | None:
    """Once it is stated who rated, the only column such as "trace_id" is the id, if no two rows share a cell."""
    is_stated = layout.raters or layout.value or any(map(table.find, layout.judges))
    ids = [name for name in table.cells if headings.words(name)[-1:] == ("id",)]
    if not is_stated or len(ids) != 1 or layout.rater or table.find(*HEADINGS["rater"]):
        return None
    return ids[0] if Columns(table)[ids[0]].is_unique and not headings.may_be_rater(ids[0]) else None


def _is_plainly_wide(table: Table, layout: Layout) -> bool:
    """With no id, a row is an item if the raters are named, or if there is nothing but its text and raters' labels."""
    if layout.rater or layout.dimension or table.find(*HEADINGS["rater"], *HEADINGS["dimension"]):
        return False
    if layout.raters:
        return not any(headings.may_name_dimensions(name) for name in table.cells if name not in layout.fields)
    if layout.header:
        return False
    judges = set(map(table.find, layout.judges))
    others = [column for column in Columns(table).every() if column.name not in judges]
    people = [c for c in others if not (name_key(c.name) in (*TEXT, *INPUT) and c.is_unique)]
    if not all(column.holds is Holds.LABELS and not headings.may_be_id(column.name) for column in people):
        return False
    is_numbered = all(headings.may_be_rater(column.name) and headings.stem(column.name) for column in people)
    return len(people) + len(judges) > 1 and (is_numbered or len(alike(people)) == len(people))


def named_columns(table: Table, names: Sequence[str]) -> list[str]:
    """The columns that names such as "mira,otto" or "annotator*" stand for."""
    found = []
    for name in names:
        if table.find(name) is None and "," in name:
            found += named_columns(table, [part.strip() for part in name.split(",")])
        elif table.find(name) is None and "*" in name:
            matching = [column for column in table.cells if fnmatch(name_key(column), name_key(name))]
            found += matching or [table.require(name)]
        else:
            found.append(table.require(name))
    return list(dict.fromkeys(found))


def separate(names: Sequence[str]) -> list[str]:
    """Names that were given one by one, or with commas between them."""
    return [part.strip() for part in names[0].split(",")] if len(names) == 1 else list(names)


def grid_columns(table: Table, layout: Layout) -> dict[tuple[str, str], str]:
    """The column of each stated rater and dimension that has one."""
    by_words: dict[tuple[str, ...], list[str]] = {}
    for column in table.cells:
        by_words.setdefault(headings.words(column), []).append(column)
    found = {}
    for rater, dimension in product(separate(layout.raters), separate(layout.dimensions)):
        who, what = headings.words(rater), headings.words(dimension)
        columns = by_words.get(who + what) or by_words.get(what + who) or []
        if len(columns) > 1:  # "tone 1" and "tone -1" have the same words
            columns = [column for column in columns if rater in column and dimension in column]
        if len(columns) == 1:
            found[rater, dimension] = columns[0]
    return found


class _Shape:
    """Which columns of a table with ids play which part."""

    def __init__(self, table: Table, layout: Layout, dimensions: Collection[str]) -> None:
        self.table = table
        self.layout = layout
        self.dimensions = dimensions
        self.columns = Columns(table)
        self.fields = {*map(table.require, layout.fields), *map(table.find, layout.item)}
        self.judges = [column for column in map(table.find, layout.judges) if column is not None]
        self.is_stated = bool(layout.raters or layout.dimensions or layout.value)

    def long(self, under_review: bool) -> Long:
        table = self.table
        has_verdicts = table.find(*HEADINGS["verdict"]) is not None and not self.layout.raters
        reviews = has_verdicts and (under_review or table.find("reviewed") is not None)
        roles = self._roles(reviews)
        by_dimension = {} if "dimension" in roles or self.is_stated else self._by_dimension()
        reviews = reviews and not (by_dimension and len(self.dimensions) > 1)
        spread = {("", ""): {}} if reviews else self._spread(roles, by_dimension)
        if spread.get(("", "")) != {}:
            roles = {role: column for role, column in roles.items() if role in _FOR_THE_WHOLE_ROW}
        if "rater" in roles or self.layout.rows == "ratings":
            spread |= {(judge, ""): self._with_neighbours(judge) for judge in self.judges}
        used = {column for columns in [roles, *spread.values()] for column in columns.values()} - {"item"}
        used |= {*self._orders(), *filter(None, map(table.find, self.layout.failed))}
        self._check_ids(roles, used)

        rows = self._rows(roles, spread)
        if (count := rows["dimension"].nunique()) > MOST_RATERS:
            raise SkinlabError(f"{table.name} has {count:,} dimensions; the limit is {MOST_RATERS}. Check --dimension.")
        parts = {column: role for role, column in roles.items() if role in ("rater", "dimension", "value")}
        for (rater, dimension), columns in spread.items():
            if rater or dimension:
                parts[columns["value"]] = "raters" if rater else "dimensions"
        return Long(
            rows=rows,
            fields=table.with_cells(table.cells.drop(columns=list(used))),
            reviews=reviews,
            unnamed=self.layout.rows == "ratings",
            roles=parts,
            notes=self._second_thoughts([rater for rater, _ in spread if rater], roles),
            beside_ratings=headings.siblings([*parts, *self._orders()], table.cells.columns.drop(list(used))),
        )

    def _second_thoughts(self, raters: list[str], roles: Roles) -> tuple[str, ...]:
        """Two people may agree that little, so it is no reason to refuse the table."""
        is_inferred = not (self.is_stated or self.judges or self.dimensions or "dimension" in roles)
        columns = [self.columns[name] for name in raters if name in self.table.cells]
        if not (is_inferred and doubts.may_be_two_dimensions(columns)):
            return ()
        option = shlex.join(Layout(dimensions=raters).options())
        return (f"{joined(raters)} are read as two people, who hardly agree. If they are dimensions, add {option}.",)

    def _frame(self, columns: Roles, rater: str, dimension: str) -> pd.DataFrame:
        """The ratings in one column of labels."""
        layout, cells = self.layout, self.table.cells
        frame = pd.DataFrame({role: cells[column] for role, column in columns.items()})
        flags = [frame.pop("failed")] if "failed" in frame else []
        is_judge = name_key(rater) in map(name_key, layout.judges) or headings.is_model(rater)
        if rater and layout.judges and not is_judge:
            # Beside people's labels, a row's status is the judge's.
            frame = frame.drop(columns="status", errors="ignore")
        else:
            flags += [cells[column] for column in map(self.table.find, layout.failed) if column is not None]
        for flag in flags:
            has_failed = ~respell(flag, label_key).isin(_NO_FAILURE)
            frame["status"] = frame.get("status", pd.Series("", index=frame.index)).mask(has_failed, "error")
        if rater:
            frame["rater"] = rater
        elif layout.rows == "ratings":
            cell = [frame[role].array for role in ("item", "dimension") if role in frame]
            frame["rater"] = numbered(frame.groupby(cell, sort=False).cumcount())
        return frame.assign(dimension=dimension) if dimension else frame

    def _rows(self, roles: Roles, spread: Spread) -> pd.DataFrame:
        layout, cells = self.layout, self.table.cells
        frames = [self._frame(roles | columns, rater, dimension) for (rater, dimension), columns in spread.items()]
        judge = next((name for name in layout.judges if self.table.find(name) is None), "judge")
        for order, column in zip(ORDERS, self._orders(), strict=False):
            frames.append(pd.DataFrame({"item": cells["item"], "rater": judge, "value": cells[column], "order": order}))
        rows = with_every_column(pd.concat(frames))
        return rows.assign(
            rater=unify(rows["rater"], known=layout.judges), dimension=unify(rows["dimension"], known=self.dimensions)
        )

    def _orders(self) -> list[str]:
        columns = named_columns(self.table, self.layout.orders)
        if len(columns) not in (0, len(ORDERS)):
            raise SkinlabError("--orders names two columns: the winner in the given order, and in the swapped one.")
        return columns

    def _roles(self, reviews: bool) -> Roles:
        """The columns whose heading, or an option, says what they are."""
        table, layout = self.table, self.layout
        usual = HEADINGS | (_IN_REVIEWS if reviews else {"value": (*HEADINGS["value"], "verdict"), "verdict": ()})
        stated = {"rater": layout.rater, "dimension": layout.dimension, "value": layout.value}
        roles = {role: table.require(name) for role, name in stated.items() if name}
        taken = {*self.fields, *roles.values()} - {"item"}
        taken |= {table.find(name) for name in (*separate(layout.raters), *separate(layout.dimensions))}
        for role, names in usual.items():
            if role not in roles and (column := table.find(*names)) is not None and column not in taken:
                roles[role] = column
        if layout.raters or layout.rows == "ratings":
            roles.pop("rater", None)
        if layout.dimensions:
            roles.pop("dimension", None)
        if "status" in roles and not STATUS_WORDS.keys() & self.columns[roles["status"]].counts:
            del roles["status"]  # the item's, not a rating's
        if "order" in roles and not {"ab", "ba"} >= self.columns[roles["order"]].counts.keys():
            del roles["order"]
        if "seen" not in roles:
            roles.pop("version", None)
        if "rater" in roles and not layout.rater and self._heads_labels(self.columns[roles["rater"]]):
            del roles["rater"]
        return roles

    def _heads_labels(self, column: Column) -> bool:
        """With one row an item, "reviewer" may head someone's labels. It does if another column has the same ones."""
        if not self.columns["item"].is_unique or len(column.counts) < 2:
            return False
        others = [other for other in self.columns.every() if other.name not in ("item", column.name)]
        return any(2 * len(column.counts.keys() & other.counts.keys()) > len(column.counts) for other in others)

    def _spread(self, roles: Roles, by_dimension: Spread) -> Spread:
        layout = self.layout
        if layout.raters and layout.dimensions:
            return self._grid()
        if layout.raters:
            columns = [*named_columns(self.table, layout.raters), *self.judges]
            return {(column, ""): self._with_neighbours(column) for column in columns}
        if layout.dimensions:
            return self._as_dimensions(named_columns(self.table, layout.dimensions))
        has_raters = "rater" in roles or layout.rows == "ratings"
        if "value" in roles and (has_raters or layout.value) and len(by_dimension) < 2:
            return {("", ""): {}}
        if spread := self._nested() or by_dimension:
            return spread
        if "value" in roles and self.dimensions:
            return {("", ""): {}}
        return self._by_label(roles, has_raters)

    def _with_neighbours(self, column: str) -> Roles:
        """A column of labels, and those such as "mira reason" that belong to it."""
        starts = [column, re.sub(r"(?i)[ _.](score|label|rating|verdict)$", "", column)]
        beside = {
            role: self.table.find(*(start + mark + word for start in starts for word in words for mark in " ."))
            for role, words in _BESIDE.items()
        }
        return {"value": column} | {role: found for role, found in beside.items() if found}

    def _as_dimensions(self, columns: list[str]) -> Spread:
        """Of nested headings such as scores.tone.all and scores.facts.all, only the parts that differ are names."""
        paths = [column.split(".") for column in columns]
        for end in (0, -1):
            while all(len(path) > 1 and path[end] == paths[0][end] for path in paths):
                if len(paths) == 1 and (end or " " in columns[0] or paths[0][-1].isdecimal()):
                    break
                paths = [path[1:] if end == 0 else path[:-1] for path in paths]
        names = [".".join(path) for path in paths]
        return {("", name): self._with_neighbours(column) for name, column in zip(names, columns, strict=True)}

    def _grid(self) -> Spread:
        spread = {key: self._with_neighbours(column) for key, column in grid_columns(self.table, self.layout).items()}
        found = {name for key in spread for name in key}
        if absent := [n for n in (*separate(self.layout.raters), *separate(self.layout.dimensions)) if n not in found]:
            raise SkinlabError(
                f"{self.table.name} has no heading made of a rater and a dimension with {listed(absent)}. "
                f"Its columns are {listed(self.table.cells.columns)}."
            )
        return spread

    def _nested(self) -> Spread:
        """Columns such as human_scores.tone, human.tone and judge_scores.tone.reason, as nested JSON gives them."""
        spread: Spread = {}
        for match in filter(None, map(NESTED.fullmatch, self.table.cells.columns)):
            part, dimension = name_key(match["part"] or match["kind"] or "value").removesuffix("s"), match["dimension"]
            is_bare = not match["kind"] and not match["part"]
            if (is_bare and BOOKKEEPING.fullmatch(name_key(dimension))) or match.string in self.fields:
                continue
            if role := next((r for r in ("value", "reason", "evidence", "confidence") if part in HEADINGS[r]), None):
                spread.setdefault((match["rater"], dimension), {})[role] = match.string
        spread = {key: self._with_neighbours(key[0]) | columns for key, columns in spread.items() if "value" in columns}
        if who := [dimension for _, dimension in spread if headings.may_be_rater(dimension)]:
            raise Doubt(f"{joined(who)} may be raters, not dimensions.")
        if not self.layout.labels and any(self.columns[c["value"]].holds is Holds.OBJECTS for c in spread.values()):
            raise Doubt("its rows hold lists of further rows.")
        return spread

    def _by_dimension(self) -> Spread:
        found = {name: self.table.find(name, f"{name} score", f"scores.{name}") for name in self.dimensions}
        return {("", name): self._with_neighbours(column) for name, column in found.items() if column}

    def _by_label(self, roles: Roles, has_raters: bool) -> Spread:
        """A wide table's columns of labels: one for each rater, or for each dimension if the rows say who rated."""
        free = self._unexplained(roles)
        if any(column.holds is Holds.OBJECTS for column in free) and len(sharing_labels(free)) < 2:
            raise Doubt("its rows hold lists of further rows.")
        labels = [column for column in free if column.name in self.judges or _has_few_short_cells(column)]
        if has_raters:
            labels = [column for column in labels if column.name not in self.judges]
        elif lists := [column for column in free if column.lists_repeat]:
            return self._by_list(lists, labels)
        if not labels:
            raise Doubt("no column plainly holds labels: each has long text, or too many different values.")
        if not has_raters:
            return self._by_rater(labels, free)
        raters = self.columns[roles["rater"]] if "rater" in roles else None
        if doubt := doubts.about_dimensions(labels, self.columns["item"].codes, raters):
            raise Doubt(doubt)
        return self._as_dimensions([column.name for column in labels])

    def _unexplained(self, roles: Roles) -> list[Column]:
        """The judges' columns, and those that no option and no usual heading gives another part."""
        table = self.table
        explained = {*self.fields, *map(table.find, (*_ABOUT_THE_ITEM, *self.layout.failed)), *self._orders()}
        explained |= {column for role, column in roles.items() if role in _FOR_THE_WHOLE_ROW}
        explained |= {column for column in table.cells if BOOKKEEPING.fullmatch(name_key(column))}
        for column in table.cells if len(table.cells.columns) <= MOST_RATERS else ():
            explained |= {beside for role, beside in self._with_neighbours(column).items() if role != "value"}
        return [self.columns[name] for name in table.cells if name in self.judges or name not in explained]

    def _by_rater(self, labels: list[Column], free: list[Column]) -> Spread:
        sharing = sharing_labels(labels)
        chosen = [column for column in labels if column in sharing or column.name in self.judges]
        people = [column for column in chosen if column.name not in self.judges]
        if len(people) < (1 if self.judges else 2):
            chosen = labels
        if len(chosen) > MOST_RATERS:
            raise Doubt(f"it has {len(chosen):,} columns of labels, which is many for raters.")
        passed_over = [c for c in free if c not in chosen and c.holds in (Holds.LABELS, Holds.NUMBERS, Holds.OBJECTS)]
        if missed := [c.name for c in passed_over if headings.may_be_rater(c.name) or headings.may_be_judge(c.name)]:
            raise Doubt(f'"{missed[0]}" shares no labels with the other columns, yet may be a rater.')
        ids = self.table.cells["item"]
        are_names = len(chosen) > len(ids) and all(map(headings.may_be_rater, ids))
        if are_names or (len(chosen) > 2 * len(ids) and not families(chosen)):
            raise Doubt("it has more columns than rows, so a row may be a rater.")
        if doubt := doubts.about_raters(chosen, self.judges):
            raise Doubt(doubt)
        return {(column.name, ""): self._with_neighbours(column.name) for column in chosen}

    def _by_list(self, lists: list[Column], labels: list[Column]) -> Spread:
        others = [c for c in labels if c not in lists and not headings.may_be_derived(c.name) and len(c.counts) > 1]
        if others or not all(headings.may_be_value(column.name) for column in lists):
            raise Doubt(f"{joined(column.name for column in lists)} may list several raters' labels.")
        return self._as_dimensions([column.name for column in lists])

    def _check_ids(self, roles: Roles, used: set[str]) -> None:
        """The rows that share an id must be about the same thing, and ids must not merely number the ratings."""
        items, layout = self.columns["item"], self.layout
        if self.dimensions:
            return  # a study checks the ids against its own
        if items.is_unique:
            if "rater" not in roles or layout.item or layout.rows:
                return
            if any(choice.layout.item for choice in proposals(self.table, layout.but(rater=roles["rater"]))):
                raise Doubt("every row has an id of its own, so no item would have two raters.")
            return
        may_repeat = roles.keys() & {"rater", "dimension", "status"} or layout.rows == "ratings" or layout.keep
        if not may_repeat:
            ids = self.table.cells.drop_duplicates()["item"]
            again = ids[ids.duplicated() & (ids != "")]
            if len(again) > _FEW_REPEATS * len(ids):
                raise Doubt(f'an id is repeated: "{shortened(again.iloc[0])}" is on several rows that differ.')
        for name in self.table.cells if not layout.item else ():
            # Beside a dimension, a question may be the dimension's own.
            is_input = name_key(name) in INPUT and "dimension" not in roles
            if name in used or not (is_input or name_key(name) in TEXT or self._says_what_was_rated(name, roles)):
                continue
            if self.columns[name].varies_within(items.codes):
                raise Doubt(f'rows with one id have other content in "{name}", so the id may not be the item\'s.')

    def _says_what_was_rated(self, name: str, roles: Roles) -> bool:
        """A "model" that never changes for a rater is that judge's own."""
        if name == PLACE or name.startswith(PATH_KEY):
            return True
        hints = (headings.may_name_system, headings.may_name_dimensions)
        if name_key(name) not in ("turn", "summary") and not any(hint(name) for hint in hints):
            return False
        if "dimension" in roles and not self.columns[name].varies_within(self.columns[roles["dimension"]].codes):
            return False
        return "rater" not in roles or self.columns[name].varies_within(self.columns[roles["rater"]].codes)


def _has_few_short_cells(column: Column) -> bool:
    if column.holds is Holds.OBJECTS or len(column.distinct) > 3 * MOST_VALUES:
        return False
    return bool((column.distinct.str.len() <= LONGEST_LABEL).all()) or column.holds is Holds.LISTS
