"""What a user hands over (a file, a folder, a DataFrame, or several of them) as tables and tools' exports."""

import io
import zipfile
import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from skinlab.errors import SkinlabError
from skinlab.importing import headings
from skinlab.importing.choices import Choice, Unclear
from skinlab.importing.exports import Export, recognise, recognise_table
from skinlab.importing.layout import HEADINGS, Layout
from skinlab.importing.shapes import grid_columns
from skinlab.study.json_rows import EVERY, SeveralTables
from skinlab.study.sides import by_identity
from skinlab.study.spelling import name_key
from skinlab.study.table import JSON_FILES, MOST_BYTES, WORKBOOKS, Table, content, read_table, stacked
from skinlab.text import joined

File: TypeAlias = str | Path | pd.DataFrame | Table
Files: TypeAlias = File | Sequence[File]
Uploads: TypeAlias = bytes | Mapping[str, bytes]

_TABLES = (".csv", ".tsv", ".parquet", ".eval", *JSON_FILES, *WORKBOOKS)
_USUAL = [heading for role, names in HEADINGS.items() for heading in names if role not in ("order", "confidence")]


class Sources:
    """Files that are read once, however many layouts are tried on them."""

    def __init__(self, files: Files, data: Uploads | None = None, *, expect: Collection[str] = ()) -> None:
        given = list(files) if isinstance(files, list | tuple) else [files]
        if not given or not all(isinstance(file, str | Path | pd.DataFrame | Table) for file in given):
            raise SkinlabError(f"Give a file, a folder, a DataFrame or a list of them, not {files!r:.60}.")
        if data is None or isinstance(data, Mapping):
            self.uploads = dict(data or {})
        else:
            self.uploads = {str(given[0]): data}
        self.files = [inside for file in given for inside in self._within(file)]
        self.expect = expect
        are_on_disk = data is None and all(isinstance(file, str | Path) for file in given)
        self.arguments = list(map(str, given)) if are_on_disk else []
        self._parts: dict[object, Table | Export] = {}
        self._read: dict[object, list[Table | Export]] = {}

    def _within(self, file: File) -> list[File]:
        if not isinstance(file, str | Path):
            return [file]
        if Path(file).suffix.lower() == ".zip":
            unpacked = _unpacked(Path(file), self._data(file) or b"")
            self.uploads |= unpacked
            return list(unpacked)
        if str(file) in self.uploads or not Path(file).is_dir():
            return [file]
        if Path(file, "study.toml").exists():
            raise SkinlabError(f"{file} is a study, not a table of labels.")
        visible = [path for path in sorted(Path(file).iterdir()) if not path.name.startswith((".", "~$"))]
        tables: list[File] = [path for path in visible if path.suffix.lower() in _TABLES]
        if not tables:
            raise SkinlabError(f"The folder {file} holds no table.")
        return tables

    def read(self, layout: Layout) -> list[Table | Export]:
        """Each file's table or export. Files with the same headings come as one table, with a column "file"."""
        # Among several files, --item and --value are about the plain tables.
        has_roles = bool(layout.rater or layout.rows or (layout.value and len(self.files) == 1))
        key = (layout.sheet, layout.path, layout.header, has_roles, layout.item)
        if key not in self._read:
            parts = [self._one(file, layout, has_roles) for file in self.files]
            tables = [part for part in parts if isinstance(part, Table)]
            if len(tables) == len(parts) > 1 and _are_alike(tables):
                by_name = dict(zip(self.titles(), tables, strict=True))
                parts = [stacked(joined((table.name for table in tables), 3), by_name, "file")]
            self._read[key] = parts
        return self._read[key]

    def only(self, layout: Layout) -> Table | Export:
        """The one file, for what holds no ratings. A table is taken as it is, whichever tool wrote it."""
        if len(self.files) > 1:
            raise SkinlabError("Give one file at a time.")
        file = self.files[0]
        data = self._data(file)
        export = recognise(Path(str(file)).name, data) if data is not None else None
        if export and layout.item:
            export = export.with_ids(layout.item)
        return export or self._table(file, layout).without_repeats()

    def orders(self, columns: Collection[str]) -> list[list[object]]:
        """The categories, lowest first, of those of these columns that a DataFrame declares to be ordered."""
        frames = [file for file in self.files if isinstance(file, pd.DataFrame)]
        kinds = [kind for frame in frames for name, kind in frame.dtypes.items() if str(name) in columns]
        return [list(kind.categories) for kind in kinds if isinstance(kind, pd.CategoricalDtype) and kind.ordered]

    @property
    def title(self) -> str:
        """A name for all of it."""
        first = self.arguments[0] if self.arguments else self.files[0]
        return Path(first).resolve().stem if isinstance(first, str | Path) else "labels"

    def titles(self) -> list[str]:
        """A different name for each file, such as its rater might have."""
        paths = [Path(f if isinstance(f, str | Path) else f"table {at}") for at, f in enumerate(self.files, start=1)]
        for titles in ([p.stem for p in paths], [p.parent.name for p in paths], [p.name for p in paths]):
            if len(set(map(name_key, titles)) - {""}) == len(paths):
                return titles
        raise SkinlabError(f"The files need different names: {joined(paths)}.")

    def _data(self, file: File) -> bytes | None:
        if not isinstance(file, str | Path):
            return None
        if str(file) not in self.uploads:
            self.uploads[str(file)] = content(Path(file))
        return self.uploads[str(file)]

    def _one(self, file: File, layout: Layout, has_roles: bool) -> Table | Export:
        ids = isinstance(file, pd.DataFrame) and layout.item
        key = (id(file), layout.sheet, layout.path, layout.header, has_roles, ids)
        if key not in self._parts:
            self._parts[key] = self._parsed(file, layout, has_roles)
        part = self._parts[key]
        if isinstance(part, Table) or not layout.item:
            return part
        if identified := part.with_ids(layout.item):
            return identified
        return part if len(self.files) > 1 else self._one(file, layout, has_roles=True)

    def _parsed(self, file: File, layout: Layout, has_roles: bool) -> Table | Export:
        data = self._data(file)
        if data is not None and not has_roles and not layout.path and (export := recognise(Path(str(file)).name, data)):
            return export
        table = self._table(file, layout)
        return (None if has_roles else recognise_table(table)) or by_identity(table)

    def _table(self, file: File, layout: Layout) -> Table:
        named = [
            *layout.item,
            *layout.judges,
            *filter(None, (layout.rater, layout.dimension, layout.value, layout.group)),
        ]
        expect = [*named, *self.expect, *_USUAL]
        if isinstance(file, pd.DataFrame) and not (layout.item or layout.rows or layout.rater):
            file = _with_index_as_id(file)
        try:
            table = read_table(
                file,
                expect=expect,
                data=self._data(file),
                sheet=layout.sheet,
                path=layout.path,
                keep_repeats=True,
                has_header=not layout.header,
            )
        except SeveralTables as several:
            choices = [
                Choice(
                    "all of them are read as one table" if name == EVERY else f'the labels are in "{name}"',
                    layout.but(**{several.option: name}),
                )
                for name in several.names[:8]
            ]
            raise Unclear(several.finding, choices) from None
        if table.cells.empty:
            raise SkinlabError(f"{table.name} has headings but no rows.")
        return table


def _with_index_as_id(frame: pd.DataFrame) -> pd.DataFrame:
    """An index that has a name, or holds words, is the id unless a heading says otherwise."""
    index = frame.index
    name = str(index.name or "")
    has_id = any(name_key(str(heading)) in HEADINGS["item"] for heading in frame.columns)
    if has_id or index.nlevels > 1 or not index.is_unique or name in frame.columns:
        return frame
    if not (name or index.inferred_type == "string") or headings.may_name_raters(name):
        return frame
    return frame.rename_axis("item")


def _unpacked(archive: Path, data: bytes) -> dict[str, bytes]:
    """The tables in a zip archive, such as doccano's, by the paths that they would have in a folder."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as opened:
            visible = [entry for entry in opened.infolist() if not Path(entry.filename).name.startswith((".", "~$"))]
            tables = [entry for entry in visible if Path(entry.filename).suffix.lower() in _TABLES]
            if not tables:
                raise SkinlabError(f"{archive.name} holds no table.")
            if sum(entry.file_size for entry in tables) > MOST_BYTES:
                raise SkinlabError(f"{archive.name} holds more than the limit of {MOST_BYTES // 10**6:,} MB.")
            return {f"{archive}/{entry.filename}": opened.read(entry) for entry in tables}
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise SkinlabError(f"{archive.name} cannot be opened ({error}). Unpack it, and name the folder.") from None


def _are_alike(tables: list[Table]) -> bool:
    """The same headings, apart from notes and the like that some raters added."""
    kinds = {frozenset(name_key(name) for name in table.cells if not headings.keeps_books(name)) for table in tables}
    return len(kinds) == 1 and all(table.find("file") is None for table in tables)


def by_file(table: Table, layout: Layout) -> Layout:
    """Files that rate the same items, and do not say who rated, are each one rater's."""
    if table.cells.index.dtype != "str" or table.find("file") is None or table.find(*HEADINGS["rater"]):
        return layout
    if layout.rater or layout.raters or layout.dimension or layout.rows or any(map(headings.may_be_rater, table.cells)):
        return layout
    order = table.find("order")
    if order and table.cells[order].groupby(table.cells["file"]).nunique().max() == 1 < table.cells[order].nunique():
        return layout  # a file for each order of the pairs
    ids = table.find(*layout.item[:1] or HEADINGS["item"])
    if ids is None or table.cells[ids].is_unique:
        return layout
    labels = [name for name in table.cells if name not in (ids, "file") and not headings.keeps_books(name)]
    labels = [name for name in labels if not headings.may_describe_item(name)]
    is_plain = len(labels) == 1 or table.find(*HEADINGS["value"]) or all(map(headings.may_be_dimension, labels))
    return layout.but(rater="file") if is_plain or layout.value or layout.dimensions else layout


def for_one_of_several(table: Table, layout: Layout) -> Layout:
    """Options name columns of whichever files have them."""
    absent: dict[str, object] = {}
    for name in ("rater", "dimension", "value", "group"):
        if (column := getattr(layout, name)) and table.find(column) is None:
            absent[name] = None
    for name in ("item", "raters", "dimensions", "fields", "orders"):
        parts = [part for column in getattr(layout, name) for part in (column, *column.split(","))]
        absent[name] = [part for part in dict.fromkeys(parts) if table.find(part.strip()) is not None]
    if pairs := grid_columns(table, layout):
        absent["raters"] = dict.fromkeys(rater for rater, _ in pairs)
        absent["dimensions"] = dict.fromkeys(dimension for _, dimension in pairs)
    return replace(layout, **absent)  # type: ignore[arg-type]
