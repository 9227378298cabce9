"""When a catalogue's screening is kept in the study's cache, and what makes it stale."""

import hashlib
from collections.abc import Callable, Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import pyarrow as pa

from skinlab.study.cache import code_key, kept_table
from skinlab.study.folder import Study

FEWEST_PRODUCTS = 1_000  # A smaller catalogue is screened in a moment.


def content_key(tables: Iterable[pd.DataFrame], *texts: str) -> str:
    """A hash of these tables and texts, and of the code that applies the rules."""
    content = hashlib.sha256(repr([_rules_code(), *texts]).encode())
    for frame in tables:
        table = pa.Table.from_pandas(frame).combine_chunks()
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, table.schema) as stream:
            stream.write_table(table)
        content.update(sink.getvalue())
    return content.hexdigest()


@cache
def _rules_code() -> str:
    return " ".join([code_key(Path(__file__).parent), version("skinlab"), version("ftfy")])


def is_cached(study: Study) -> bool:
    """Whether the study is large enough to gain, and has a folder that may be written to."""
    return len(study.items) >= FEWEST_PRODUCTS and study.cache_home is not None


def cached_table(study: Study, name: str, key: str, make: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    """The table that the study keeps under this name and key, or else `make()`."""
    return kept_table(study.cache_home or study.path, f"{study.path.name}-{name}" if study.frozen else name, key, make)
