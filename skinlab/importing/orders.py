"""Verdicts on pairs: the winners' names, and a judge's two orders as one rating."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import pandas as pd

from skinlab.errors import SkinlabError
from skinlab.importing import headings
from skinlab.importing.long import Long
from skinlab.study.pairs import ORDERS, TIE, A, B, combined
from skinlab.study.settings import Dimension
from skinlab.study.spelling import label_key, respell
from skinlab.text import counted, listed

_WINNERS = {"a": A, "1": A, "b": B, "2": B, "tie": TIE, "draw": TIE, "equal": TIE}
_CELL = ["rater", "item", "dimension"]


def with_winners(long: Long) -> Long:
    """Where a table gives orders, spell the winners a, b and tie. Whoever answered in both orders is a judge."""
    rows = long.rows
    if (rows["order"] == "").all():
        return long
    rows = rows.assign(order=respell(rows["order"], lambda order: order.lower() if order.lower() in ORDERS else ""))
    is_pair = rows["dimension"].isin(rows["dimension"][rows["order"] != ""].unique())
    labels = long.used[long.used["answer"] & long.used["dimension"].isin(rows["dimension"][is_pair].unique())]["label"]
    winners = {label: _WINNERS.get("".join(headings.words(label)[-1:])) for label in labels.unique()}
    if strange := [label for label, winner in winners.items() if winner is None]:
        raise SkinlabError(
            f"{long.file}: a pair's winner must be a, b or tie, but the file has {listed(strange)}. Say which is "
            f"which, as in --map {strange[0]}=tie."
        )
    rows = rows.assign(value=rows["value"].mask(is_pair, rows["value"].replace(winners)))
    in_both = rows[rows["order"] != ""].groupby(_CELL, sort=False)["order"].nunique() > 1
    mostly = in_both.groupby("rater", sort=False).mean() > 0.5
    return replace(long, rows=rows, judges=tuple(dict.fromkeys([*long.judges, *mostly.index[mostly]])))


def in_one_row(
    rows: pd.DataFrame, scales: Mapping[str, Dimension], judges: Collection[str]
) -> tuple[pd.DataFrame, str]:
    """Checked ratings, with a judge's two orders of a pair in `ab` and `ba` of one row; and what to say about it."""
    if (rows["order"] == "").all():
        return rows, ""
    is_ordered = (rows["order"] != "") & rows["rater"].isin(judges)
    has_both = (
        rows["order"].where(is_ordered).groupby([rows["rater"].array, rows["dimension"].array]).transform("nunique") > 1
    )
    twice = rows[is_ordered & has_both]
    if twice.empty:
        return rows, ""
    winners = twice.pivot(index=_CELL, columns="order", values="value").fillna("")
    pairs = twice.drop_duplicates(_CELL)
    winners = winners.reindex(pd.MultiIndex.from_frame(pairs[_CELL]))
    ab, ba = (winners[order].tolist() for order in ORDERS)
    values = [scales[name].values for name in pairs["dimension"]]
    verdicts, statuses = zip(*map(combined, ab, ba, values), strict=True)
    codes = [
        [*map(label_key, scale)].index(verdict) if verdict else -1
        for verdict, scale in zip(verdicts, values, strict=True)
    ]
    pairs = pairs.assign(ab=ab, ba=ba, value=verdicts, status=statuses, code=codes, order="", confidence="")
    flips = int(((pairs["ab"] != pairs["ba"]) & (pairs["status"] != "error")).sum())
    note = (
        f"A judge's two orders count as one verdict. The winner changed with the order {counted(flips, 'time')}; "
        "that is a tie where the scale has one, and else an abstention."
    )
    return pd.concat([rows[~(is_ordered & has_both)], pairs]), note


def pair_columns(scale: Dimension, columns: Collection[str]) -> tuple[str, ...]:
    """The two item columns that a preference's a and b name, such as answer_a and answer_b, if they are plain."""
    if not {A, B} <= set(scale.values) <= {A, B, TIE}:
        return ()
    by_words = {headings.words(column): column for column in columns}
    pairs = [
        (column, by_words[*parts[:-1], second])
        for parts, column in by_words.items()
        for first, second in (("a", "b"), ("1", "2"))
        if parts[-1:] == (first,) and (*parts[:-1], second) in by_words and not headings.may_be_counter(column)
    ]
    pairs = [pair for pair in pairs if headings.words(pair[0])[0] not in ("model", "system")]
    return pairs[0] if len(pairs) == 1 else ()
