"""How people spell the same thing: headings, names and labels."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skinlab.matching import meaning

# Label keys that stand for no answer, unless they are on the scale.
GAPS = frozenset({"", "nan", "null", "#n/a", "<na>", "na", "n/a", "n.a", "none", "-", "--", "–", "—"})

# 1,250 is a thousand times 1.25, and either may be meant.
TWO_WAYS = r"[1-9]\d{0,2},\d{3}"


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """What all spellings of a heading or a name share: "Fine lines" and "fine_lines" have one key."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", name).casefold().strip().rstrip("."))


def number(label: str) -> Decimal | None:
    """The number that a label spells, with a decimal point or comma; None for a word."""
    value = meaning(label)
    return value if isinstance(value, Decimal) else None


def label_key(label: str) -> str:
    """What all spellings of a label share: 3, 3.0 and 3,0 have one key, and so have ok and OK."""
    value = meaning(label)
    return format(value.normalize() + 0, "f") if isinstance(value, Decimal) else value


def respell(column: pd.Series, spell: Callable[[str], str]) -> pd.Series:
    """Apply `spell` to a column of text, once for each distinct cell."""
    codes, distinct = pd.factorize(column)
    spelt = pd.array([spell(text) for text in distinct], dtype="str")
    if column.dtype == "str" and (spelt == distinct.array).all() and not column.hasnans:
        return column.rename(None)
    return pd.Series(spelt.take(codes), index=column.index)


def unify(column: pd.Series, key: Callable[[str], str] = name_key, known: Iterable[str] = ()) -> pd.Series:
    """One spelling for each key: the known one, or else the commonest in the column."""
    counts = column.value_counts().sort_index(ascending=False).sort_values(kind="stable")
    exact = list(known)
    spelling = {key(text): text for text in [*counts.index, *exact]}
    return respell(column, lambda text: text if text in exact else spelling[key(text)])


def positions_in(ids: Iterable[str], known: Iterable[str]) -> np.ndarray:
    """Where each id first stands among the known ones, or -1. pandas' own lookups are slow on much text."""
    found = pc.index_in(_as_arrow(ids), value_set=_as_arrow(known))
    return np.asarray(found.fill_null(-1), dtype=np.intp)


def among(ids: Iterable[str], known: Iterable[str]) -> np.ndarray:
    """Which ids are known."""
    return positions_in(ids, known) >= 0


def _as_arrow(ids: Iterable[str]) -> pa.Array:
    return pa.array(pd.Series(ids if hasattr(ids, "dtype") else list(ids), dtype="str", copy=False))
