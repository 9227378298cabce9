"""What every tool's export is read into."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

import pandas as pd

from skinlab.errors import SkinlabError
from skinlab.study.spelling import among, name_key
from skinlab.text import joined, listed

RATING_COLUMNS = ["item", "rater", "dimension", "value", "reason", "status"]
TOOLS_ID = "tool id"  # the field that keeps a tool's number for an item, once the item has the user's id
OVERALL = "pass"  # the dimension of a grader's verdict that names none


class Ids(StrEnum):
    """Where the items' ids come from, which settles whether another file can mean the same by them."""

    GIVEN = "given"  # by the user
    TOOL = "tool"  # the tool's own count, which a user may have copied into a table
    ROW = "row"  # the number of a plain table's row, which stands for an id as the user said that a row is an item
    POSITION = "position"  # the order of the file


@dataclass(frozen=True, kw_only=True)
class Export:
    """A tool's export as one long table of ratings, with the items that they are about. Every cell is text."""

    tool: str  # for example "Label Studio"; "" for a plain table that is to be joined with an export
    name: str  # the file's, for messages
    # RATING_COLUMNS, indexed by the row or record in the file. A set of labels is a JSON list.
    # A status is "ok", or else "abstain" or "error" beside a blank value.
    ratings: pd.DataFrame
    fields: pd.DataFrame  # indexed by item
    answers: pd.Series  # the system's answer, by item; empty where the tool keeps none apart
    ids: Ids = Ids.GIVEN
    hidden: tuple[str, ...] = ()  # the fields that raters must not be shown, such as the model's name
    presented: tuple[str, ...] = ()  # the fields that the tool put before its raters, whatever they are called
    judges: tuple[str, ...] = ()  # the raters that are models or programs
    unnamed: bool = False  # the file does not say who rated, so `rater` only numbers an item's ratings
    doubtful: tuple[str, ...] = ()  # dimensions that the file does not tell from the items' fields
    left_out: tuple[str, ...] = ()  # columns and questions that hold no rating
    notes: tuple[str, ...] = ()  # sentences on what else was skipped or assumed

    @property
    def by_people(self) -> pd.DataFrame:
        """The ratings that are not a judge's."""
        return self.ratings[~self.ratings["rater"].isin(self.judges)]

    def noting(self, *notes: str) -> Self:
        """The export with these further notes."""
        return replace(self, notes=(*self.notes, *notes))

    def with_ids(self, names: Sequence[str]) -> Self | None:
        """The export with these fields as its ids; None unless it has them, and they tell its items apart."""
        columns = {name_key(column): column for column in self.fields}
        if not all(name_key(name) in columns for name in names):
            return None
        ids = self.fields[[columns[name_key(name)] for name in names]].agg(" | ".join, axis=1).astype("str")
        if not ids.is_unique or (ids == "").any():
            return None
        return self.renamed(ids)

    def renamed(self, ids: pd.Series) -> Self:
        """The export with the user's own `ids`, which are indexed by its present ones."""
        return replace(
            self,
            ratings=self.ratings.assign(item=ids.reindex(self.ratings["item"]).array),
            fields=self.fields.rename(index=ids),
            answers=self.answers.rename(index=ids),
            ids=Ids.GIVEN,
        )

    def with_judges(self, names: Collection[str]) -> Self:
        """The export in which these are judges: raters, or fields such as a verdict among a task's data."""
        keys = set(map(name_key, names))
        export = self._as_fields([name for name in self.doubtful if name_key(name) in keys])
        raters = [rater for rater in self.by_people["rater"].unique() if name_key(rater) in keys]
        export = replace(export, judges=(*self.judges, *raters))
        columns = [column for column in export.fields if name_key(column) in keys]
        if not columns:
            return export
        verdicts = export.fields[columns].rename_axis("item").reset_index()
        verdicts.index += 1
        verdicts = verdicts.melt("item", var_name="rater", ignore_index=False).query("value != ''")
        return replace(
            export,
            ratings=pd.concat([export.ratings, verdicts.assign(dimension=OVERALL, reason="", status="ok")]),
            fields=export.fields.drop(columns=columns),
            hidden=tuple(name for name in export.hidden if name not in columns),
            judges=(*export.judges, *columns),
        )

    def settled(self) -> Self:
        """The export without its doubts, if people rated the same items: what never differs is a field."""
        rated = self.by_people[self.by_people["dimension"].isin(self.doubtful)]
        counts = rated.groupby(["dimension", "item"])["value"].agg(["size", "nunique"])
        most = counts.groupby("dimension").max()
        if not (most["size"] > 1).any():
            return self
        constant = most.index[(most["size"] > 1) & (most["nunique"] == 1)].tolist()
        if self.by_people["dimension"].isin(constant).all():
            raise SkinlabError(
                f"{self.name} does not say whether {joined(constant)} holds ratings or describes the items, and it "
                "never differs between people. Export the project as JSON, which says so."
            )
        notes = self.notes
        if constant:
            notes += (
                "Read as describing the items, not as ratings, as it never differs between people: "
                f"{listed(constant)}.",
            )
        return replace(self._as_fields(constant), doubtful=(), notes=notes)

    def aligned(self, dimension: str | None = None) -> Self:
        """The export with its judges on the people's dimensions. `dimension` says which an overall verdict is on."""
        is_judge = self.ratings["rater"].isin(self.judges)
        asked = {name_key(name): name for name in self.by_people["dimension"].unique()}
        if not asked or not is_judge.any():
            return self
        graded = list(self.ratings.loc[is_judge, ["rater", "dimension"]].drop_duplicates().itertuples(index=False))
        # A grader may bear the name of what it grades.
        placed = {pair: asked.get(name_key(pair.dimension)) or asked.get(name_key(pair.rater)) for pair in graded}
        names = list(dict.fromkeys(pair.dimension for pair in graded))
        notes = self.notes
        if dimension is not None or not any(placed.values()):
            target = self._only_dimension(asked, names, dimension)
            source = names[0] if len(names) == 1 else OVERALL
            moved = [pair for pair in graded if pair.dimension == source]
            placed |= dict.fromkeys(moved, target)
            notes += (f'The verdicts of {joined(pair.rater for pair in moved)} are taken to be on "{target}".',)
        ratings = self.ratings.copy()
        pairs = zip(ratings.loc[is_judge, "rater"], ratings.loc[is_judge, "dimension"], strict=True)
        ratings.loc[is_judge, "dimension"] = [placed[pair] or "" for pair in pairs]
        if unplaced := [f"{pair.rater} on {pair.dimension}" for pair in graded if not placed[pair]]:
            notes += (f"Left out, as people rated no such dimension: {listed(unplaced)}.",)
        judges = tuple(dict.fromkeys(pair.rater for pair in graded if placed[pair]))
        return replace(self, ratings=ratings[ratings["dimension"] != ""], judges=judges, notes=notes)

    def _only_dimension(self, asked: dict[str, str], graded: list[str], chosen: str | None) -> str:
        if len(graded) > 1 and OVERALL not in graded:
            raise SkinlabError(
                f"In {self.name}, people rated {joined(asked.values())}, and the judges {joined(graded)}. "
                "Give the same name to what they both rated."
            )
        if chosen is None and len(asked) == 1:
            return next(iter(asked.values()))
        if chosen is None or name_key(chosen) not in asked:
            raise WhichDimensionError(self.name, list(asked.values()))
        return asked[name_key(chosen)]

    def _as_fields(self, dimensions: list[str]) -> Self:
        """The export in which these dimensions describe the items. Raters are not shown what may be a label."""
        moving = among(self.ratings["dimension"], pd.Index(dimensions, dtype="str"))
        values = self.ratings[moving].groupby(["dimension", "item"])["value"].first()
        columns = {name: values[name].reindex(self.fields.index, fill_value="") for name in dimensions}
        return replace(
            self,
            ratings=self.ratings[~moving],
            fields=self.fields.assign(**columns),
            hidden=(*self.hidden, *dimensions),
            doubtful=tuple(name for name in self.doubtful if name not in dimensions),
        )


class WhichDimensionError(SkinlabError):
    """People rated several dimensions, and nothing says which of them a judge's verdict is on."""

    def __init__(self, name: str, dimensions: list[str]) -> None:
        self.dimensions = dimensions
        super().__init__(f"In {name}, people rated {joined(dimensions)}. Which of them did the judges grade?")
