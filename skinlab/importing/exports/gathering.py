"""What the readers of exports share: collecting items and ratings, and telling labels from free text."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from skinlab.errors import SkinlabError
from skinlab.importing.conversation import as_conversation
from skinlab.importing.exports.export import RATING_COLUMNS, Export, Ids
from skinlab.study.spelling import name_key, number, respell
from skinlab.study.table import cell_text
from skinlab.text import counted, joined

Record = dict[str, Any]
Records = Mapping[int, Record]  # by their row or place in the file

_ID_FIELDS = ("item", "item_id", "id", "sample_id", "case_id", "example_id", "test_id", "trace_id", "uid")
_COMMENT_WORDS = frozenset(
    "comment comments note notes reason reasons reasoning rationale explanation explain feedback remark remarks "
    "justification critique why".split()
)
_EVERY_DIMENSION = ""
_FEWEST_TEXTS = 5  # fewer different values than this may be labels that nobody repeated


class Gathering:
    """An export in the making. A reader adds what it finds, and `export` checks and completes it."""

    def __init__(self, tool: str, name: str, ids: Ids = Ids.GIVEN) -> None:
        self.tool = tool
        self.name = name
        self.ids = ids
        self.doubtful: list[str] = []
        self.presented: set[str] = set()
        self.notes: list[str] = []
        self._fields: dict[str, dict[str, str]] = {}
        self._answers: dict[str, str] = {}
        self._ratings: list[tuple[int, str, str, str, str, str, str]] = []
        self._comments: defaultdict[tuple[int, str, str], list[str]] = defaultdict(list)
        self._skipped: Counter[tuple[str, str]] = Counter()
        # These are sets that keep their order.
        self._hidden: dict[str, None] = {}
        self._judges: dict[str, None] = {}
        self._left_out: dict[str, None] = {}
        self._unsupported: dict[str, None] = {}

    def item(self, item: Any, shown: Record, *, hidden: Record | None = None, answer: Any = None) -> str:
        """Add an item, unless it is there already, and give its id as text."""
        key = text(item)
        if key not in self._fields:
            kept = {name: value for name, value in (hidden or {}).items() if name not in shown}
            self._fields[key] = {text(name): as_conversation(text(value)) for name, value in (shown | kept).items()}
            self._hidden |= dict.fromkeys(map(text, kept))
            if answer is not None:
                self._answers[key] = as_conversation(text(answer))
        return key

    def rate(self, row: int, item: str, rater: Any, dimension: str, value: Any, reason: Any = "") -> None:
        """Add a rating, unless it is blank. A list is a set of labels, and a rater without a name is ""."""
        label = json.dumps(sorted(map(text, value)), ensure_ascii=False) if isinstance(value, list) else text(value)
        if label:
            self._ratings.append((row, item, text(rater), text(dimension), label, text(reason), "ok"))

    def fail(self, row: int, item: str, judge: str, dimension: str, reason: Any) -> None:
        """Add a judge's call that gave no verdict."""
        self._ratings.append((row, item, text(judge), text(dimension), "", text(reason), "error"))

    def abstain(self, row: int, item: str, rater: Any) -> None:
        """Add that a person skipped an item."""
        self._ratings.append((row, item, text(rater), _EVERY_DIMENSION, "", "", "abstain"))

    def comment(self, row: int, item: str, rater: Any, words: Any) -> None:
        """Add free text, which becomes the reason for that person's ratings of the item."""
        if words := text(words):
            self._comments[row, item, text(rater)].append(words)

    def judge(self, name: Any) -> str:
        """Mark a rater as a judge, and give its name as text."""
        self._judges[text(name)] = None
        return text(name)

    def leave_out(self, name: str, *, holds: str = "") -> None:
        """Name a column or question that is not read. It `holds` "spans", say, if that is why."""
        self._left_out[f"{text(name)} ({holds})" if holds else text(name)] = None
        if holds:
            self._unsupported[holds] = None

    def skip(self, noun: str, why: str) -> None:
        """Count a record that is not read, such as an "assignment" "that the requester rejected"."""
        self._skipped[noun, why] += 1

    def export(self) -> Export:
        """All that was gathered. A file with no rating is refused."""
        ratings = self._long_table()
        nameless = ratings["rater"] == ""
        turns = ratings[nameless].groupby(["item", "dimension"]).cumcount() + 1
        unnamed = bool((turns > 1).any())
        if nameless.any():
            ratings.loc[nameless, "rater"] = ("rater " + turns.astype("str")).array if unnamed else Path(self.name).stem
        fields = pd.DataFrame(list(self._fields.values()), index=list(self._fields), dtype="str").fillna("")
        answers = pd.Series(self._answers, dtype="str")
        ids = self.ids
        if ids is not Ids.GIVEN and (column := _users_ids(fields)):
            given = fields.pop(column)
            ratings["item"] = given.reindex(ratings["item"]).array
            answers.index = pd.Index(given.reindex(answers.index))
            fields = fields.set_axis(given)[~given.duplicated().to_numpy()]
            ids = Ids.GIVEN
        raters = set(ratings["rater"].unique())
        return Export(
            tool=self.tool,
            name=self.name,
            ratings=with_whole_sets(ratings),
            fields=fields.rename_axis("item"),
            answers=answers.rename_axis("item"),
            ids=ids,
            hidden=tuple(name for name in self._hidden if name in fields),
            presented=tuple(name for name in fields if name in self.presented),
            judges=tuple(name for name in self._judges if name in raters),
            unnamed=unnamed,
            doubtful=tuple(self.doubtful),
            left_out=tuple(self._left_out),
            notes=(*self.notes, *self._skips()),
        )

    def _skips(self) -> list[str]:
        return [f"Skipped {counted(count, noun)} {why}." for (noun, why), count in self._skipped.items()]

    def _long_table(self) -> pd.DataFrame:
        rated = {(item, rater) for _, item, rater, *_, status in self._ratings if status == "ok"}
        if not rated:
            raise SkinlabError(self._why_empty())
        asked = dict.fromkeys(
            dimension for _, _, rater, dimension, *_ in self._ratings if dimension and rater not in self._judges
        )
        rows = []
        for row, item, rater, dimension, value, reason, status in self._ratings:
            reason = reason or "\n".join(self._comments.get((row, item, rater), ()))
            if dimension != _EVERY_DIMENSION:
                rows.append((row, item, rater, dimension, value, reason, status))
            elif (item, rater) not in rated:
                rated.add((item, rater))
                rows += [(row, item, rater, name, value, reason, status) for name in asked]
        table = pd.DataFrame(rows, columns=["row", *RATING_COLUMNS]).set_index("row").rename_axis(None).astype("str")
        # A choice that was made in a list is a plain label, unless someone made several.
        is_list = table["value"].str.startswith('["') | (table["value"] == "[]")
        several = table.loc[is_list & table["value"].str.contains('", "', regex=False), "dimension"]
        single = is_list & ~table["dimension"].isin(several.unique())
        table.loc[single, "value"] = respell(table.loc[single, "value"], _only_label).array
        return table[(table["value"] != "") | (table["status"] != "ok")]

    def _why_empty(self) -> str:
        if self._unsupported:
            return (
                f"{self.name} is an export from {self.tool} that holds only {joined(self._unsupported)}. skinlab "
                "compares labels and ratings of whole items, and cannot compare these."
            )
        message = f"{self.name} is an export from {self.tool}, but it holds no rating."
        if self._left_out:
            message += f" Not ratings: {joined(self._left_out)}."
        if self._skipped:
            return " ".join([message, *self._skips()])
        return f"{message} Export it again once the items have been rated."


def _only_label(cell: str) -> str:
    labels = parsed(cell)
    return "".join(labels) if isinstance(labels, list) else cell


def with_whole_sets(ratings: pd.DataFrame) -> pd.DataFrame:
    """Ratings in which a dimension that has any set of labels has only sets."""
    is_set = ratings["value"].str.startswith('["') | (ratings["value"] == "[]")
    lone = ~is_set & (ratings["value"] != "") & ratings["dimension"].isin(ratings.loc[is_set, "dimension"].unique())
    if not lone.any():
        return ratings
    sets = respell(ratings["value"], lambda label: json.dumps([label], ensure_ascii=False))
    return ratings.assign(value=ratings["value"].mask(lone.to_numpy(), sets.array))


def _users_ids(fields: pd.DataFrame) -> str | None:
    """The field in which the user gave each item an id of their own, if there is one."""
    headings: dict[str, str] = {name_key(column): column for column in fields}
    for column in filter(None, map(headings.get, _ID_FIELDS)):
        ids = fields[column]
        # The same item may have been loaded once for each person.
        is_twin = ids.duplicated() & fields.duplicated() & (len(fields.columns) > 1)
        if (ids != "").all() and ids[~is_twin].is_unique:
            return column
    return None


def text(value: Any) -> str:
    """Any JSON value as a table's cell."""
    return cell_text(value).strip()


def parsed(cell: Any) -> Any:
    """The list or object that a table's cell spells in JSON; anything else as it is."""
    if isinstance(cell, str) and cell.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
    return cell


def is_free_text(name: str, values: Iterable[str]) -> bool:
    """Whether people typed these answers rather than chose them: they are words, and mostly occur once."""
    counts = Counter(filter(None, values))
    if all(number(value) is not None for value in counts):
        return False
    once = sum(count == 1 for count in counts.values())
    if _COMMENT_WORDS & set(name_key(name).strip("?:").replace(".", "_").split("_")):
        return 2 * once >= len(counts)
    return once >= _FEWEST_TEXTS and 2 * once > counts.total()


def region_kind(value: Any) -> str:
    """What a value marks if it marks part of an item: "spans" or "boxes". Otherwise ""."""
    parts = value if isinstance(value, list) else [value]
    for part in parts:
        if isinstance(part, list) and part and isinstance(part[0], int):
            return "spans"
        if isinstance(part, dict) and part.keys() & {"start", "startToken", "start_offset", "startOffset", "ranges"}:
            return "spans"
        if isinstance(part, dict) and part.keys() & {"x", "left", "points", "rle", "sequence", "boundingBoxes"}:
            return "boxes"
    return ""


def without(record: Record, names: Collection[str]) -> Record:
    """A record's other entries."""
    return {name: value for name, value in record.items() if name not in names}


def headings(records: Records) -> list[str]:
    """Every key that the records have, in the order of first use."""
    return list(dict.fromkeys(name for record in records.values() for name in record))
