"""A study's stored tables, as text. A large one is parsed once for each content."""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd

from skinlab.errors import SkinlabError
from skinlab.study.cache import code_key, kept_table
from skinlab.study.settings import digest
from skinlab.study.spelling import TWO_WAYS
from skinlab.study.store import Store
from skinlab.study.table import read_table
from skinlab.text import listed

LARGE_FILE = 4_000_000  # bytes


def stored_table(store: Store, file: str, columns: list[str], cache_home: Path | None) -> pd.DataFrame:
    """A file's cells, with at least these columns; empty if there is no such file."""
    if (data := store.read(file)) is None:
        return _with_blanks(pd.DataFrame(index=pd.RangeIndex(0)), columns)

    def parsed() -> pd.DataFrame:
        table = read_table(file, expect=columns, data=data)
        table.require(columns[0])
        return table.cells.rename(columns={table.find(column): column for column in columns})

    if cache_home is None or len(data) < LARGE_FILE:
        return _with_blanks(parsed(), columns)
    name = digest((store.path / file).relative_to(cache_home).as_posix())
    key = digest(hashlib.sha256(data).hexdigest(), code_key(Path(__file__).parent), *columns)
    cells = kept_table(cache_home, f"file-{name}", key, parsed)
    return _with_blanks(cells, columns, emptied=[name for name, column in cells.items() if (column == "").all()])


def _with_blanks(cells: pd.DataFrame, columns: list[str], emptied: list[str] | None = None) -> pd.DataFrame:
    """With these columns. Those that are added or `emptied` share their memory: a ratings table has many such."""
    blank = pd.Series("", index=cells.index, dtype="str")
    absent = [column for column in columns if column not in cells]
    return cells.assign(**dict.fromkeys([*absent, *(emptied or ())], blank))


def numbers(file: str, column: pd.Series) -> pd.Series:
    """A stored column of amounts, NaN where it is blank."""
    amounts = pd.to_numeric(column.str.replace(",", "."), errors="coerce").astype(float)
    unclear = column.str.fullmatch(TWO_WAYS) & (column.name != "cost")
    if (bad := unclear | (column != "") & ~amounts.between(0, np.inf, inclusive="left")).any():
        raise SkinlabError(f"{file}: {column.name} must be a plain number, 0 or more, for {listed(column.index[bad])}.")
    return amounts
