"""Tables that take long to read or work out, kept in a study's .cache folder while their sources are unchanged."""

import hashlib
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

import pandas as pd
import pyarrow as pa

LONGEST_WAIT = 60  # seconds; after that, a process makes the table itself


@cache
def code_key(package: Path) -> str:
    """A hash of a package's modules, so that nothing outlives the code that made it."""
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(package.glob("*.py")))).hexdigest()


def kept_table(folder: Path, name: str, key: str, make: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    """The table that a study's folder keeps under this name if it has this key, and else `make()`, which replaces it.

    A cache that cannot be read or written only costs time. A table that another process is making is waited for.
    """
    file = folder / ".cache" / f"{name}.parquet"
    with _alone_with(file):
        with suppress(OSError, pa.ArrowException, ValueError):
            kept = pd.read_parquet(file, page_checksum_verification=True)
            if kept.attrs.pop("key", None) == key:
                return kept
        table = make()
        with suppress(OSError):
            _keep(table, key, file)
        return table


@contextmanager
def _alone_with(file: Path) -> Iterator[None]:
    from filelock import FileLock

    with ExitStack() as locks:
        with suppress(OSError):
            file.parent.mkdir(exist_ok=True)
            locks.enter_context(FileLock(file.with_suffix(".lock"), timeout=LONGEST_WAIT))
            (file.parent / ".gitignore").write_text("*\n")
        yield


def _keep(table: pd.DataFrame, key: str, file: Path) -> None:
    keyed = table.copy(deep=False)
    keyed.attrs = {"key": key}
    with tempfile.TemporaryDirectory(dir=file.parent) as drafts:
        draft = Path(drafts, file.name)
        keyed.to_parquet(draft, write_page_checksum=True)
        draft.replace(file)
