"""The one long table that every shape and every export becomes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from skinlab.importing.exports import Export, Ids
from skinlab.importing.exports.export import RATING_COLUMNS
from skinlab.study.ratings import COLUMNS
from skinlab.study.spelling import GAPS, label_key, number
from skinlab.study.table import Table

FAILURE = r"(error|exception|timeout|timed out)\b"
ABSTAINS = frozenset(
    {"abstain", "abstained", "skip", "skipped", "unsure", "not sure", "cannot tell", "can't tell", "?"}
)
UNNAMED = "rater"  # and a number


@dataclass(frozen=True, kw_only=True)
class Long:
    """Ratings as they were typed, and the table's other columns. Both are indexed by the row in the file."""

    rows: pd.DataFrame  # `rater` and the columns of a rating; rater and dimension are "" where the table has none
    fields: Table  # `item` and the other columns
    reviews: bool = False
    judges: tuple[str, ...] = ()
    unnamed: bool = False  # the people's names only number an item's ratings
    roles: Mapping[str, str] = field(default_factory=dict)  # column -> the field of Layout that would name it
    beside_ratings: tuple[str, ...] = ()  # fields that hold more of a rater's answer, such as a judge's whole reply
    notes: tuple[str, ...] = ()
    export: Export | None = None

    @property
    def file(self) -> str:
        """The name for messages."""
        return self.fields.name

    @cached_property
    def raters(self) -> list[str]:
        """Everyone who rated, in the table's order."""
        return list(self.rows["rater"].unique())

    @cached_property
    def used(self) -> pd.DataFrame:
        """Each rater's labels on each dimension: `size`, first `row`, `key`, `number`, and what kind of label it is."""
        rows = self.rows
        answered = ~rows["status"].isin(["error", "uncut"]).to_numpy()
        parts = [
            rows[["dimension", "rater"]].assign(label=rows[column], row=np.arange(len(rows)))[answered]
            for column in (["value", "reviewed"] if self.reviews else ["value"])
        ]
        by_label = pd.concat(parts).groupby(["dimension", "rater", "label"], sort=False)
        used = by_label["row"].agg(size="size", row="min").reset_index()
        which, labels = pd.factorize(used["label"])
        keys = [label_key(label) for label in labels]
        numbers = np.array([np.nan if (value := number(key)) is None else float(value) for key in keys])
        key = pd.Series(keys, dtype="str").take(which).reset_index(drop=True)
        return used.assign(
            row=rows.index[used["row"]],
            key=key,
            number=numbers[which],
            judge=used["rater"].isin(self.judges),
            failure=key.str.match(FAILURE),
            answer=~key.isin(GAPS | ABSTAINS) & ~key.str.match(FAILURE),
        )

    def with_rows(self, rows: pd.DataFrame, *notes: str) -> "Long":
        """The same table with other ratings, and what to say about that."""
        return replace(self, rows=rows, notes=(*self.notes, *filter(None, notes)))


def with_every_column(rows: pd.DataFrame) -> pd.DataFrame:
    """Ratings with a blank for each column that they lack."""
    blank = pd.array([""], dtype="str").take(np.zeros(len(rows), dtype=np.intp))
    return rows.fillna("").assign(**{column: blank for column in ["rater", *COLUMNS] if column not in rows})


def numbered(positions: pd.Series, name: str = UNNAMED) -> pd.Series:
    """Names such as "rater 1", from positions that start at 0."""
    return f"{name} " + (positions + 1).astype("str")


def from_export(export: Export) -> Long:
    """A tool's export, whose roles are known."""
    cells = export.fields.drop(columns="item", errors="ignore").rename_axis("item").reset_index()
    return Long(
        rows=with_every_column(export.ratings),
        fields=Table(export.name, cells.set_axis(cells.index + 1)),
        judges=export.judges,
        unnamed=export.unnamed,
        notes=export.notes,
        export=export,
    )


def as_export(long: Long, fields: pd.DataFrame) -> Export:
    """A plain table with its items' `fields`, in the form that can be joined with others."""
    extra = [column for column in long.rows if column not in RATING_COLUMNS and (long.rows[column] != "").any()]
    rows = long.rows.assign(status=long.rows["status"].replace("", "ok"))
    return Export(
        tool="",
        name=long.file,
        ratings=rows[[*RATING_COLUMNS, *extra]],
        fields=fields,
        answers=pd.Series(dtype="str"),
        ids=Ids.GIVEN if "item" in long.roles.values() else Ids.ROW,
        hidden=tuple(name for name in long.beside_ratings if name in fields),
        judges=long.judges,
        unnamed=long.unnamed,
        notes=long.notes,
    )
