"""A table of ratings in any shape (long, wide or nested) as one row a rating."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from skinlab.errors import SkinlabError
from skinlab.study.ratings import COLUMNS
from skinlab.study.rubric import MOST_VALUES
from skinlab.study.spelling import GAPS, label_key, listed, name_key, respell, unify
from skinlab.study.table import Table, read_table

MOST_RATERS = 200
MOST_DIMENSIONS = 200
TEXT = ("text", "answer", "response", "output")
HEADINGS = {
    "item": ("item", "item_id", "id", "case_id", "case", "product_id", "sku", ""),
    "rater": ("rater", "annotator", "reviewer", "grader", "coder", "labeller", "labeler"),
    "dimension": ("dimension", "criterion", "aspect"),
    "value": ("value", "score", "label", "rating", "grade"),
    "verdict": ("verdict", "acceptable", "acceptable?"),
    "reviewed": ("reviewed",),
    "reason": ("reason", "rationale", "explanation"),
    **{name: (name,) for name in ("evidence", "cause", "status", "seen", "version")},
}
_IN_REVIEWS = {"value": ("correction", "corrected_score", "right_score", "value"), "reviewed": ("reviewed", "score")}
_NEVER_RATINGS = {
    *TEXT,
    "group",
    "query",
    "question",
    "prompt",
    "input",
    "name",
    "title",
    "notes",
    "note",
    "comment",
    "date",
}
_SUMS = ("total", "totals", "grand_total", "sum", "average", "mean")
_NESTED = re.compile(
    r"(?P<rater>.+?)[_ ](?P<kind>scores?|labels?|ratings?|reasons?)\.(?P<dimension>[^.]+)(\.(?P<part>\w+))?", re.I
)

Spread = dict[tuple[str, str], dict[str, str]]  # (rater, dimension) -> {role: the table's column}
File: TypeAlias = str | Path | pd.DataFrame | Table


@dataclass(frozen=True, kw_only=True)
class Layout:
    """What the user says about a table, where its headings do not. Several `item` columns make one id together."""

    item: tuple[str, ...] = ()
    rater: str | None = None
    dimension: str | None = None
    value: str | None = None
    group: str | None = None
    fields: tuple[str, ...] = ()  # a wide table's columns that describe the item
    judges: tuple[str, ...] = ()
    sheet: str | None = None

    def read(self, file: File, *, data: bytes | None = None, also: Collection[str] = ()) -> Table:
        """Read a table, with these headings and the usual ones as the sign of its header row."""
        named = [*self.item, *self.judges, *filter(None, (self.rater, self.dimension, self.value, self.group))]
        usual = [heading for headings in HEADINGS.values() for heading in headings]
        table = read_table(file, expect=[*named, *also, *usual], data=data, sheet=self.sheet)
        if table.cells.empty:
            raise SkinlabError(f"{table.name} has headings but no rows.")
        return table


DEFAULT_LAYOUT = Layout()


@dataclass(frozen=True)
class Long:
    """Ratings as they were typed, and the table's other columns. Both are indexed by the row in the file."""

    file: str
    rows: pd.DataFrame  # `rater` and the columns of a rating; rater and dimension are "" where the table has none
    fields: Table  # `item` and the other columns
    reviews: bool


def with_ids(table: Table, layout: Layout) -> Table:
    """The table with its ids in `item` and its groups, if it has any, in `group`."""
    columns = [table.require(name) for name in layout.item] or [table.require(*HEADINGS["item"], option="--item")]
    ids = table.cells[columns[0]]
    for column in columns[1:]:
        ids = ids + " | " + table.cells[column]
    if ids.str.contains("[\t\n\u00a0\u202f\u200b\ufeff]|  ").any():
        ids = respell(ids, lambda text: " ".join(re.sub("[\u200b\ufeff]", "", text).split()))
    if name_key(ids.iloc[-1]).rstrip(":") in _SUMS and (ids == ids.iloc[-1]).sum() == 1:
        raise SkinlabError(
            f'{table.at(ids.index[-1])}: "{ids.iloc[-1]}" looks like a sum, not an item. Remove the row.'
        )
    group = table.require(layout.group) if layout.group else table.find("group")
    spent = {"", table.find("item"), table.find("group"), *([] if layout.item else columns)}
    cells = table.cells[[column for column in table.cells if column not in spent]]
    return Table(table.name, cells.assign(item=ids, **({"group": table.cells[group]} if group else {})))


def lengthen(table: Table, layout: Layout, *, dimensions: Collection[str] = (), under_review: bool = False) -> Long:
    """Find a table's shape. Give a study's `dimensions`, and say whether it has a run of values `under_review`."""
    table = with_ids(table, layout)
    reviews = table.find(*HEADINGS["verdict"]) is not None and (under_review or table.find("reviewed") is not None)
    headings = HEADINGS | (_IN_REVIEWS if reviews else {"value": (*HEADINGS["value"], "verdict"), "verdict": ()})
    named = {"rater": layout.rater, "dimension": layout.dimension, "value": layout.value}
    found = {
        role: table.require(name) if (name := named.get(role)) else table.find(*usual)
        for role, usual in headings.items()
    }
    roles = {role: column for role, column in found.items() if column is not None}
    if "status" in roles and not {"ok", "abstain", "error"} & set(
        map(label_key, table.cells[roles["status"]].unique())
    ):
        del roles["status"]  # the item's status, not a rating's
    if "seen" not in roles:
        roles.pop("version", None)

    spread = _nested(table)
    is_long = reviews or ("value" in roles and ("rater" in roles or bool(dimensions) or bool(layout.value)))
    if is_long and not spread:
        spread = {("", ""): {}}
    else:
        # "reviewer" may head one rater's labels; it names the raters only if an item has several rows.
        if table.cells["item"].is_unique and not layout.rater and table.find("rater") is None:
            roles.pop("rater", None)
        roles = {
            role: column
            for role, column in roles.items()
            if role in ("item", "rater", "dimension", "status", "seen", "version")
        }
        spread = spread or _by_dimension(table, dimensions) or _by_label(table, layout, roles)

    frames, used = [], {*roles.values()} - {"item"}
    for (rater, dimension), own in spread.items():
        frame = pd.DataFrame({role: table.cells[column] for role, column in (roles | own).items()})
        frames.append(
            frame.assign(**{role: name for role, name in (("rater", rater), ("dimension", dimension)) if name})
        )
        used |= {*own.values()}
    rows = pd.concat(frames)
    rows = rows.assign(**{column: "" for column in ["rater", *COLUMNS] if column not in rows}).fillna("")
    rows = rows.assign(
        rater=unify(rows["rater"], known=layout.judges), dimension=unify(rows["dimension"], known=dimensions)
    )
    for role, most in (("rater", MOST_RATERS), ("dimension", MOST_DIMENSIONS)):
        if (count := rows[role].nunique()) > most:
            raise SkinlabError(
                f"{table.name} has {count:,} {role}s; the limit is {most}. Is --{role} the right column?"
            )
    return Long(table.name, rows, Table(table.name, table.cells.drop(columns=list(used))), reviews)


def _nested(table: Table) -> Spread:
    """Columns such as human_scores.tone and judge_scores.tone.reason, as nested JSON gives them."""
    spread: Spread = {}
    for match in filter(None, map(_NESTED.fullmatch, table.cells.columns)):
        part = name_key(match["part"] or match["kind"]).removesuffix("s")
        if role := next((role for role in ("value", "reason", "evidence") if part in HEADINGS[role]), None):
            spread.setdefault((match["rater"], match["dimension"]), {})[role] = match.string
    return {key: own for key, own in spread.items() if "value" in own}


def _with_reason(table: Table, column: str) -> dict[str, str]:
    beside = {role: table.find(f"{column} {role}", f"{column}.{role}") for role in ("reason", "evidence")}
    return {"value": column} | {role: found for role, found in beside.items() if found}


def _by_dimension(table: Table, dimensions: Collection[str]) -> Spread:
    found = {name: table.find(name, f"{name} score", f"scores.{name}") for name in dimensions}
    return {("", name): _with_reason(table, column) for name, column in found.items() if column}


def _by_label(table: Table, layout: Layout, roles: dict[str, str]) -> Spread:
    """A wide table's columns of labels: one for each rater, or for each dimension if a column names the raters."""
    described = {table.require(name) for name in layout.fields} | {*roles.values(), *map(table.find, layout.item)}
    judges = {table.find(name) for name in layout.judges}
    labels, spare = {}, []
    for column, cells in table.cells.items():
        key = name_key(column)
        if column in judges or not (
            column in described or key in _NEVER_RATINGS or re.search(r"[_.](reason|evidence)$", key)
        ):
            counts = cells[cells != ""].value_counts()
            if column in judges or (len(counts) <= 3 * MOST_VALUES and (counts.index.str.len() <= 60).all()):
                labels[column] = counts.groupby(counts.index.map(label_key)).sum().drop(list(GAPS), errors="ignore")
            else:
                spare.append(column)
    # Raters share labels; a price or a brand shares none with them.
    users = pd.concat([counts.clip(upper=1) for counts in labels.values()] or [pd.Series()]).groupby(level=0).sum()
    sharing = [
        column
        for column, counts in labels.items()
        if column in judges or 4 * counts[users[counts.index] > 1].sum() >= counts.sum()
    ]
    chosen = sharing if len(sharing) > 1 and "rater" not in roles else list(labels)
    if not chosen:
        many = f" {listed(spare)}: long text, or more than {MOST_VALUES} different values." if spare else ""
        raise SkinlabError(
            f"{table.name} has no column of labels.{many} Give the columns item, rater and value, "
            "or item and then one for each rater; or name them with --rater and --value."
        )
    return {("", column) if "rater" in roles else (column, ""): _with_reason(table, column) for column in chosen}
