"""read.csv: since when a judge's verdicts on an item could be read, and what the people's labels were then.

It has a row for each item, and one more for each text of a run that people rated. A label is JSON: the dimension's
version and the people's value, then the good and the bad values unless that value alone is good and all others bad.
"""

import json
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from skinlab.study.answer_key import BAD, GOOD, AnswerKey, Array, answer_key, voted_key
from skinlab.study.folder import Study
from skinlab.study.memory import remembered
from skinlab.study.settings import Dimension

FILE = "read.csv"
ROW = ["item", "seen"]
DECISION = "adjudication"  # a logged event


class Label(NamedTuple):
    """What the people had said of a cell. `good` is None where `value` alone is good, and all others are bad."""

    version: int
    value: str
    good: list[str] | None = None
    bad: list[str] | None = None

    def state_of(self, value: str) -> int:
        """GOOD, BAD, or 0 where they had said nothing of this value."""
        if self.good is None or self.bad is None:
            return GOOD if value == self.value else BAD
        if value in self.good:
            return GOOD
        return BAD if value in self.bad else 0


def parsed(label: str) -> Label:
    """A label as read.csv holds it."""
    return Label(*json.loads(label))


def label_columns(study: Study) -> list[str]:
    """A column for each dimension, named so that none is taken for `item`, `seen` or `when`."""
    return [f"label:{name}" for name in study.dimensions]


def readings(study: Study) -> pd.DataFrame:
    """The rows of read.csv."""
    rows = study.table(FILE, [*ROW, "when"])
    return rows.assign(**{column: "" for column in label_columns(study) if column not in rows})


@remembered
def readable_since(study: Study) -> pd.Series:
    """For each item of read.csv, when its verdicts became readable."""
    return readings(study)[["item", "when"]].drop_duplicates("item").set_index("item")["when"]


def labels_now(study: Study, items: pd.Index, key: Callable[[Study, str], AnswerKey] = answer_key) -> pd.DataFrame:
    """The answer key on these items, indexed by `item` and `seen`. A cell that nobody rated is blank."""
    positions = study.items.index.get_indexer(items)
    positions = np.sort(positions[positions >= 0])
    frames = [_in_words(study, "", key(study, ""), positions)]
    for run in filter(study.gives_text, study.names("system")):
        rows = _in_words(study, run, key(study, run), positions)
        frames.append(rows[(rows != "").any(axis=1)])
    rows = pd.concat(frames)
    return rows[~rows.index.duplicated()]


def labels_at(study: Study, since: pd.Series) -> pd.DataFrame:
    """Rows for read.csv: the labels of the items in the index of `since`, without the decisions made after it."""
    rows = labels_now(study, since.index)
    later = [
        decision
        for decision in study.events(DECISION)
        if decision["item"] in since.index and decision["when"] > since[decision["item"]]
    ]
    if later:
        votes = labels_now(study, since.index, voted_key).reindex(rows.index, fill_value="")
        for decision in later:
            if (column := f"label:{decision['dimension']}") in rows:
                is_decided = rows.index.get_level_values("item") == decision["item"]
                rows[column] = rows[column].mask(is_decided, votes[column])
    rows = rows.reset_index()
    rows.insert(len(ROW), "when", rows["item"].map(since))
    return rows


def _in_words(study: Study, run: str, key: AnswerKey, items: Array) -> pd.DataFrame:
    columns = {}
    for on, (column, dimension) in enumerate(zip(label_columns(study), study.dimensions.values(), strict=True)):
        cells = items * len(study.dimensions) + on
        # Few cells differ in what is known of them, so each pattern is put into words once.
        known = np.column_stack([key.basis[cells] > 0, key.value[cells], key.state[cells]]).astype(np.int8)
        _, examples, pattern = np.unique(known.view(f"V{known.shape[1]}").ravel(), True, True)
        words = [_label(dimension, key, cell) for cell in cells[examples]]
        columns[column] = pd.array(words, dtype="str").take(pattern)
    rows = pd.MultiIndex.from_arrays([study.items.index.take(items), study.seen(run).array.take(items)], names=ROW)
    return pd.DataFrame(columns, index=rows)


def _label(dimension: Dimension, key: AnswerKey, cell: int) -> str:
    if not key.basis[cell]:
        return ""
    states = dict(zip(dimension.values, key.state[cell], strict=False))
    value = dimension.values[key.value[cell]] if key.value[cell] >= 0 else ""
    good = [own for own, state in states.items() if state == GOOD]
    bad = [own for own, state in states.items() if state == BAD]
    is_usual = good == [value] and len(bad) == len(states) - 1
    return json.dumps([dimension.version, value] if is_usual else [dimension.version, value, good, bad])
