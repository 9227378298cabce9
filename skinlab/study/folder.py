"""A study: a folder of plain files, loaded on first use and saved safely."""

import copy
import getpass
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from types import MappingProxyType
from typing import Any

import msgspec
import numpy as np
import pandas as pd
import tomlkit

from skinlab.bundled import GOLDEN, STUDIES
from skinlab.errors import SkinlabError
from skinlab.study.memory import Memory, not_a_study, read_from, remembered
from skinlab.study.migration import upgraded
from skinlab.study.ratings import COLUMNS, OPTIONAL, Added, Kind, Source, check_stored, codes, completed, merged
from skinlab.study.settings import Dimension, Settings, checked, digest, parse_settings, parse_toml
from skinlab.study.spelling import among, name_key, positions_in
from skinlab.study.store import Store, checked_quarter, file_stem, require_portable
from skinlab.study.stored import numbers, stored_table
from skinlab.study.table import decode, to_csv
from skinlab.text import listed, shortened

MANIFEST = "frozen.json"
FREEZE = "freeze"  # a logged event: quarter, run, judge, next
PARTS = ("fewshot", "dev", "test")
SPLIT = ["item", "part", "draw", "stratum", "stratum_size"]
CALLS = ["item", "latency_ms", "input_tokens", "output_tokens", "cost", "model"]

_ITEM_FILES = ("study.toml", "items.csv")
_CONFLICT = re.compile(r"^<{7} .*^={7}\r?$.*^>{7} ", re.MULTILINE | re.DOTALL)


def now() -> str:
    """The time in UTC, as text that sorts."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


def _event(row: int, line: str) -> dict[str, Any]:
    try:
        return dict(json.loads(line))
    except (ValueError, TypeError):
        raise SkinlabError(f"log.jsonl, row {row}, is damaged: {shortened(line)}") from None


def _source_files(name: str) -> list[str]:
    return [f"ratings/{file_stem(name)}.{ending}" for ending in ("csv", "toml")]


class Study:
    """Items, a rubric, and what each source said. It reads a file once; open it again to see another's changes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.store = Store(path)
        self._memory = Memory()
        self._stamps = self.store.stamps()  # nothing in memory is older than these

    def __repr__(self) -> str:
        return f"Study.open({str(self.path)!r})"

    @classmethod
    def open(cls, path: str | Path | None = None, *, quarter: str | None = None) -> "Study":
        """Open a folder, a bundled study by name, or a frozen quarter. The default is this folder, or else skincare."""
        if path is None:
            path = "." if Path("study.toml").is_file() else GOLDEN / "skincare"
        if not isinstance(path, str | PathLike):
            raise not_a_study(path)
        folder = GOLDEN / path if path in STUDIES and not Path(path, "study.toml").exists() else Path(path)
        if not (folder / "study.toml").is_file():
            raise SkinlabError(f"{path} is not a study: it has no study.toml. Make one with `skinlab init`.")
        study = cls(folder.resolve())
        study.store.recover()
        if quarter and checked_quarter(quarter) in study.quarters:
            return cls.open(study.path / "quarters" / quarter)
        study._check_frozen()
        if quarter not in (None, "", study.settings.current.quarter):
            known = listed(dict.fromkeys([*study.quarters, study.quarter]))
            raise SkinlabError(f"The study has no quarter {quarter}. It has {known}.")
        return study

    @property
    @read_from("study.toml")
    def settings(self) -> Settings:
        """The content of study.toml."""
        return parse_settings(upgraded(self.text("study.toml")))

    @property
    def dimensions(self) -> dict[str, Dimension]:
        """The rubric."""
        return dict(self.settings.dimensions)

    @property
    def name(self) -> str:
        """What reports call the study."""
        return self.settings.name or self.path.name

    @property
    def argument(self) -> str:
        """What to type for this study in a command."""
        if self.path.parent == GOLDEN and not Path(self.path.name, "study.toml").exists():
            return self.path.name
        here = Path.cwd()
        return str(self.path.relative_to(here) if self.path.is_relative_to(here) else self.path)

    @property
    def quarter(self) -> str:
        """The quarter that new ratings belong to: the one set in study.toml, or else today's."""
        return self.settings.current.quarter or str(pd.Timestamp.now().to_period("Q"))

    @property
    def quarters(self) -> list[str]:
        """The frozen quarters, by name."""
        return sorted(file.parent.name for file in self.path.glob("quarters/[!.]*/study.toml"))

    @property
    def frozen(self) -> bool:
        """Whether this is a frozen quarter."""
        inside = self.path.parent.name == "quarters" and (self.path.parent.parent / "study.toml").exists()
        return inside or (self.path / MANIFEST).exists()

    @property
    def bundled(self) -> bool:
        """Whether this study ships with skinlab."""
        return self.path.is_relative_to(GOLDEN)

    @property
    def cache_home(self) -> Path | None:
        """The folder whose .cache serves this study: a frozen quarter uses its study's. None if there is none."""
        home = self.path.parent.parent if self.frozen else self.path
        return home if not self.bundled and (home / "study.toml").is_file() else None

    @property
    @read_from(*_ITEM_FILES)
    def items(self) -> pd.DataFrame:
        """The items' columns as text, indexed by id. An item with no group is its own."""
        items = self._by_item("items.csv", ["item", "group"])
        shown = {name_key(column): column for column in self.settings.shown}
        items = items.rename(columns=lambda column: shown.get(name_key(column), column))
        if absent := [column for column in self.settings.shown if column not in items and len(items)]:
            raise SkinlabError(f"study.toml shows {listed(absent)}, which items.csv does not have.")
        return items.assign(group=items["group"].mask(items["group"] == "", items.index))

    @property
    @read_from(*_ITEM_FILES, "split.csv")
    def split(self) -> pd.DataFrame:
        """The sampled items, indexed by id: part ("" until they are split), draw, stratum and stratum_size."""
        split = self._by_item("split.csv", SPLIT)
        split = split.assign(part=split["part"].str.lower())
        if len(odd := split.index[~split["part"].isin([*PARTS, ""]) | ~among(split.index, self.items.index)]):
            raise SkinlabError(f"split.csv: {listed(odd)} must be in items.csv, with a part out of {listed(PARTS)}.")
        return split.assign(stratum_size=numbers("split.csv", split["stratum_size"]))

    @property
    @read_from(*_ITEM_FILES, "split.csv")
    def parts(self) -> pd.Series:
        """Every item's part, or "". An item that was not drawn has no part, even if its group has."""
        return self.split["part"].reindex(self.items.index, fill_value="")

    @property
    @read_from("ratings/*.toml")
    def sources(self) -> MappingProxyType[str, Source]:
        """Every source by name, oldest first."""
        files = [name for name in self.store.names() if name.startswith("ratings/") and name.endswith(".toml")]
        found = [checked(parse_toml(file, self.text(file)), Source, file) for file in files]
        for file, source in zip(files, found, strict=True):
            if file != f"ratings/{file_stem(source.name)}.toml":
                raise SkinlabError(f'{file} gives the name "{source.name}". The file and the name must match.')
        found.sort(key=lambda source: (source.quarter, source.created, source.round, source.name))
        return MappingProxyType({source.name: source for source in found})

    def names(self, *kinds: Kind) -> list[str]:
        """The names of the sources of these kinds, oldest first."""
        return [name for name, source in self.sources.items() if source.kind in kinds]

    def source(self, name: str, *kinds: Kind) -> Source:
        """One source, which must be of one of these kinds if any are given."""
        known = self.names(*kinds) if kinds else list(self.sources)
        if name not in known:
            what = " or ".join(kinds).replace("system", "run") or "source"
            raise SkinlabError(f'The study has no {what} "{name}". It has {listed(known) or "none yet"}.')
        return self.sources[name]

    def run(self, name: str | None = None) -> str:
        """This run's name, checked; by default the current run. "" when there is none.

        The current run is the one that study.toml names, until that is frozen and a later quarter has a run. Else it
        is the newest. A repeat in the same quarter stands behind the run that it repeats.
        """
        name = name or self._current_run()
        return name and self.source(name, "system").name

    def judge(self, name: str | None = None) -> str:
        """This judge's name, checked; by default the one that study.toml names, or else the newest that has answered.

        "" when there is none.
        """
        newest = (judge for judge in reversed(self.names("judge")) if self.has_answered(judge))
        name = name or self.settings.current.judge or next(newest, "")
        return name and self.source(name, "judge").name

    def has_answered(self, name: str) -> bool:
        """Whether a source holds anything but failed calls."""
        return bool((self.table(f"ratings/{file_stem(name)}.csv", COLUMNS)["status"] != "error").any())

    @read_from("outputs/*")
    def outputs(self, run: str) -> pd.Series:
        """A run's free text by item; empty for a run that gives values."""
        return (
            self._by_item(f"outputs/{file_stem(run)}.csv", ["item", "text"])["text"] if run else pd.Series(dtype="str")
        )

    def gives_text(self, run: str) -> bool:
        """Whether a run's answers are free text, and not values on the rubric's scales."""
        return not self.outputs(run).empty

    @remembered
    def calls(self, name: str) -> pd.DataFrame:
        """A source's latency, tokens and cost by item, NaN where unknown, and the model that answered."""
        file = f"calls/{file_stem(name)}.csv"
        calls = self._by_item(file, CALLS)
        return calls.assign(**{column: numbers(file, calls[column]) for column in CALLS[1:-1]})

    @read_from(*_ITEM_FILES, "outputs/*")
    def seen(self, run: str = "") -> pd.Series:
        """For each item, a hash of what a rater sees now: shown columns, reference text, and this run's text if any."""
        outputs = self.outputs(run)
        if run and outputs.empty:
            return self.seen("")
        shown = self.items.reindex(columns=sorted(set(self.settings.shown)))
        columns = [
            *(column.tolist() for _, column in shown.items()),
            outputs.reindex(shown.index, fill_value="").tolist(),
        ]
        reference = digest(self.settings.reference.strip())
        return pd.Series(
            [digest(reference, *texts) for texts in zip(*columns, strict=True)], index=shown.index, dtype="str"
        )

    @read_from(*_ITEM_FILES, "outputs/*", own=_source_files)
    def ratings(self, name: str) -> pd.DataFrame:
        """A source's rows, with `stale` and three codes, which are -1 where they do not apply.

        `cell` is the item's position x the number of dimensions + the dimension's position. `code` and
        `reviewed_code` are the positions of `value` and `reviewed` on their scale.
        """
        file, run = f"ratings/{file_stem(name)}.csv", self.source(name).run
        rows = self.table(file, COLUMNS)
        item = positions_in(rows["item"], self.items.index)
        on = positions_in(rows["dimension"], self.dimensions)
        versions = pd.array([*(str(dimension.version) for dimension in self.dimensions.values()), ""], dtype="str")
        known = (item >= 0) & (on >= 0)
        same = (rows["seen"] == self.seen(run).array.take(item, allow_fill=True)) & (
            rows["version"] == versions.take(on)
        )
        rows = rows.assign(
            stale=~(known & same),
            cell=np.where(known, item * len(self.dimensions) + on, -1),
            code=codes(rows["value"], on, self.dimensions),
            reviewed_code=codes(rows["reviewed"], on, self.dimensions),
        )
        check_stored(file, rows)
        return rows

    @property
    @remembered
    def log(self) -> list[dict[str, Any]]:
        """Every logged event, oldest first: `event`, `when`, `who`, `why` and its own details."""
        lines = enumerate(self.text("log.jsonl").split("\n"), start=1)
        return [_event(row, line) for row, line in lines if line.strip()]

    def events(self, event: str) -> list[dict[str, Any]]:
        """The logged events of one kind."""
        return [entry for entry in self.log if entry.get("event") == event]

    def text(self, file: str) -> str:
        """A text file of the study; "" if it has none."""
        text = decode(file, self.store.read(file) or b"")
        if conflict := _CONFLICT.search(text):
            row = text.count("\n", 0, conflict.start()) + 1
            raise SkinlabError(f"{file}, row {row}: git left a conflict here. Keep one side, and remove the markers.")
        return text

    @read_from(own=lambda file: [file])
    def table(self, file: str, columns: list[str]) -> pd.DataFrame:
        """A table of the study as text, with at least these columns; empty if there is no such file."""
        return stored_table(self.store, file, columns, self.cache_home)

    def reopened(self) -> "Study":
        """The study as it is on disk now, without reading again what this one has read from unchanged files."""
        fresh = Study.open(self.path)
        with self.store.threads:  # during a change, the memory holds what may never be saved
            fresh._memory = copy.copy(self._memory)
            fresh._memory.forget(self._changed(fresh._stamps))
        return fresh

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Lock the study and read it afresh. What is saved inside reaches the disk at the end, or not at all."""
        if self.frozen:
            raise SkinlabError(f"{self.path.name} is a frozen quarter and cannot change. Use the live study.")
        if self.bundled:
            raise SkinlabError(
                f"A bundled study is never changed. Make a copy: skinlab init DIR --from {self.path.name}"
            )
        try:
            with self.store.changing() as outermost:
                if outermost:
                    stamps = self.store.stamps()
                    self._memory.forget(self._changed(stamps))
                    self._stamps = stamps
                yield
                if outermost:
                    self._upgrade()
        except BaseException:
            self._memory = Memory()
            raise

    def save(self, file: str, content: pd.DataFrame | str) -> None:
        """Replace one file with a table (its index too, if that has a name) or with text."""
        with self.writing():
            if isinstance(content, str):
                self.store.write(file, content.encode())
            else:
                self.store.write(file, to_csv(content.reset_index(drop=content.index.name is None)))
            self._memory.forget([file])

    @contextmanager
    def editing(self) -> Iterator[Any]:
        """Change study.toml through a tomlkit document. Comments stay, and the result is checked."""
        with self.writing():
            document = tomlkit.parse(upgraded(self.text("study.toml")))
            yield document
            parse_settings(document.as_string())
            self.save("study.toml", document.as_string())

    def record(self, event: str, *, who: str | None = None, why: str = "", **details: Any) -> None:
        """Add an event to the log."""
        entry = {"event": event, "when": now(), "who": who or getpass.getuser(), "why": why, **details}
        with self.writing():
            self.save("log.jsonl", "".join(json.dumps(line) + "\n" for line in [*self.log, entry]))

    def add_ratings(
        self, source: Source, rows: pd.DataFrame, *, replace: bool = False, file: str = "the table"
    ) -> Added:
        """Add rows to a new or live source. Columns left out are blank, or current for `seen` and `version`."""
        stem = f"ratings/{file_stem(source.name)}"
        with self.writing():
            source = self._described(source)
            old = self.table(f"{stem}.csv", COLUMNS)
            new = completed(rows, self.seen(source.run), self.dimensions)
            rows, added = merged(source, old, new, replace=replace, file=file)
            if added.new or added.replaced:
                unused = [column for column in OPTIONAL if (rows[column] == "").all()]
                self.save(f"{stem}.csv", rows.drop(columns=unused))
            if source != self.sources.get(source.name):
                self._save_source(source)
            self.ratings(source.name)
            return added

    def revise(self, name: str) -> None:
        """Count an imported judge as a new one, made now."""
        source = self.source(name, "judge")
        latest = max(other.revision for other in self.sources.values() if other.rater == source.rater)
        self._save_source(msgspec.structs.replace(source, revision=latest + 1, created=now()))

    @remembered
    def _current_run(self) -> str:
        runs = [self.sources[name] for name in self.names("system")]
        named = self.settings.current.run
        if not runs:
            return named
        newest = runs[-1]
        if named:
            is_frozen = any(entry.get("run") == named for entry in self.events(FREEZE))
            if not is_frozen or newest.quarter <= self.source(named, "system").quarter or self.frozen:
                return named
        return next(run.name for run in runs if (run.identity, run.quarter) == (newest.identity, newest.quarter))

    def _changed(self, stamps: dict[str, object]) -> set[str]:
        """The files that may differ from what is in memory, going by their present stamps."""
        before = self._stamps | self.store.last_saved
        return {file for file, _ in before.items() ^ stamps.items()}

    def _upgrade(self) -> None:
        """What is saved now may need the present format, so a study that changes takes it."""
        text = self.text("study.toml")
        if self.store.is_changed and (present := upgraded(text)) != text:
            self.save("study.toml", present)

    def _save_source(self, source: Source) -> None:
        self.save(f"ratings/{file_stem(source.name)}.toml", tomlkit.dumps(msgspec.to_builtins(source)))

    def _described(self, source: Source) -> Source:
        """A new source with its blanks filled in, or the stored one if this may add to it."""
        stored = next(
            (other for other in self.sources.values() if other.name.casefold() == source.name.casefold()), None
        )
        if stored is None:
            require_portable(source.name)
            known = {name_key(other.rater): other.rater for other in self.sources.values()}
            rater = known.get(name_key(source.rater or source.name), source.rater or source.name)
            rounds = [other.round for other in self.sources.values() if other.rater == rater]
            blanks = {"quarter": self.quarter, "round": max(rounds, default=0) + 1, "created": now()}
            return msgspec.structs.replace(
                source, rater=rater, **{key: getattr(source, key) or value for key, value in blanks.items()}
            )
        fixed = ["name", "kind", "fingerprint"]
        if self.gives_text(source.run) or self.gives_text(stored.run):
            fixed.append("run")
        if source.rater:
            fixed.append("rater")
        for key in fixed:
            if (was := getattr(stored, key)) != getattr(source, key):
                raise SkinlabError(
                    f'"{stored.name}" already exists with another {key} ({was or "none"}). Use a new --name.'
                )
        return msgspec.structs.replace(
            stored, model_version=source.model_version or stored.model_version, details=stored.details | source.details
        )

    def _by_item(self, file: str, columns: list[str]) -> pd.DataFrame:
        table = self.table(file, columns).set_index("item")
        if not table.index.is_unique:
            raise SkinlabError(
                f"{file} lists {listed(table.index[table.index.duplicated()])} twice. Keep one row each."
            )
        return table

    def _check_frozen(self) -> None:
        if not self.frozen:
            return
        try:
            frozen = dict(json.loads(self.text(MANIFEST))["files"])
        except (ValueError, KeyError, TypeError):
            frozen = self.store.hashes() | {MANIFEST: ""}
        if edited := sorted({name for name, _ in frozen.items() ^ self.store.hashes().items()}):
            raise SkinlabError(
                f"The frozen quarter {self.path.name} was changed: {listed(edited)}. Restore it from a copy."
            )
