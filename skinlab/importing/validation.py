"""Ratings as they were typed, checked against their scales and their study. Every problem is found in one pass."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from skinlab.errors import TableError
from skinlab.importing.layout import STATUS_WORDS, Keep
from skinlab.importing.long import ABSTAINS, FAILURE, Long
from skinlab.study.answer_key import Array
from skinlab.study.folder import Study
from skinlab.study.ratings import codes, is_usable, labels
from skinlab.study.settings import Dimension
from skinlab.study.spelling import GAPS, among, label_key, number, respell, unify
from skinlab.study.table import Table
from skinlab.text import counted, listed, shortened

# An "x" is a tick to some and a cross to others, so it is neither.
_VERDICTS = {
    **dict.fromkeys("y yes ok okay accept accepted acceptable pass true 1 good correct ✓ ✔ ✅ ☑ √".split(), "accept"),
    **dict.fromkeys("n no reject rejected unacceptable fail false 0 bad wrong incorrect ✗ ✘ ❌ ✖".split(), "reject"),
    **dict.fromkeys(["not acceptable", "not ok"], "reject"),
    **dict.fromkeys(ABSTAINS, "abstain"),
    "error": "error",
    **dict.fromkeys(GAPS, ""),
}
_MOST_OF_A_KIND = 200
_MOST_STRANGERS = 10  # ids that are listed one by one, where the study knows none
_MOST_REPEATS_SHOWN = 3


class Repeats(TableError):
    """The only fault is that raters gave two labels for one cell, `count` times."""

    def __init__(self, problems: list[str], count: int, summary: str) -> None:
        super().__init__(problems)
        self.count = count
        self.summary = summary


class Problems:
    """The faults of one table, by row, and notes on what was put right."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.notes: list[str] = []
        self._found: list[tuple[Any, str]] = []
        self._repeats: list[tuple[Any, str]] = []
        self._repeat_count = 0

    def add(self, rows: pd.DataFrame, where: Any, message: Callable[[Any], str]) -> None:
        """Note a fault on the rows where it holds. `message` gets each as a named tuple."""
        if where.any():
            self._found += self._lines(rows[where], message, _MOST_OF_A_KIND)

    def add_repeats(self, rows: pd.DataFrame, message: Callable[[Any], str]) -> None:
        """Note the rows that contradict an earlier one. A wrong id column makes thousands, so few are shown."""
        self._repeats += self._lines(rows, message, _MOST_REPEATS_SHOWN)
        self._repeat_count += len(rows)

    def _lines(self, rows: pd.DataFrame, message: Callable[[Any], str], most: int) -> list[tuple[Any, str]]:
        lines = [(row.Index, f"{self.file}, row {row.Index}: {message(row)}") for row in rows[:most].itertuples()]
        if len(rows) > most:
            lines.append((rows.index[most - 1], f"{self.file}: {len(rows) - most:,} more rows have this fault."))
        return lines

    def stop(self) -> None:
        """Raise them all, if there are any."""
        in_order = sorted([*self._found, *self._repeats], key=lambda found: found[0])
        lines = list(dict.fromkeys(text for _, text in in_order))
        if self._found:
            raise TableError(lines)
        if self._repeats:
            summary = self._repeats[0][1].removesuffix(" Keep one.")
            if self._repeat_count > 1:
                summary += f" {self._repeat_count:,} ratings differ from an earlier one in this way."
            raise Repeats(lines, self._repeat_count, summary)


def checked_labels(
    long: Long,
    dimensions: Mapping[str, Dimension],
    problems: Problems,
    *,
    models: Collection[str] = (),
    explained: bool = False,
    keep: Keep | None = None,
) -> pd.DataFrame:
    """The ratings in the rubric's spelling, with `on`, `code`, `reviewed_code` and a number for each item, `unit`.

    A person's blank is left out, and a blank from one of the `models` is a failed call. Where reviews must be
    `explained`, a person's rejection needs a correction and a reason.
    """
    rows = long.rows
    if len(dimensions) == 1 and (rows["dimension"] == "").all():
        rows = rows.assign(dimension=next(iter(dimensions)))
    on = pd.Index(dimensions).get_indexer(rows["dimension"])
    rows = rows.assign(
        on=on, code=codes(rows["value"], on, dimensions), reviewed_code=codes(rows["reviewed"], on, dimensions)
    )
    typed = respell(rows["value"], label_key).mask(rows["code"] >= 0, "label")
    verdict = respell(rows["verdict"], lambda text: _VERDICTS.get(label_key(text).rstrip("\ufe0f.!"), "unclear"))
    review = (rows["reviewed"] != "") | (rows["verdict"] != "")
    status = _status(stated_status(rows, problems), typed, verdict, review, rows["rater"].isin(models))
    kept, filled = status != "", ~typed.isin(GAPS)
    ok = (status == "ok") & (on >= 0)

    problems.add(rows, kept & (rows["item"] == ""), lambda r: "the item's id is blank.")
    problems.add(rows, kept & (rows["rater"] == ""), lambda r: "the rater's name is blank.")
    problems.add(
        rows,
        kept & (on < 0),
        lambda r: f'the dimension is "{shortened(r.dimension)}". Give one of {listed(dimensions)}.',
    )
    problems.add(rows, ok & filled & (rows["code"] < 0), lambda r: _off_the_scale(r, dimensions))
    if review.any():
        needs_reasons = ~rows["rater"].isin(models) & explained
        reviews = rows.assign(ruling=verdict, is_corrected=filled, needs_reasons=needs_reasons)[ok & review]
        _check_reviews(reviews, dimensions, problems)
    code = np.where(ok & (verdict != "accept"), rows["code"], -1)
    rows = rows.assign(
        unit=pd.factorize(rows["item"])[0],
        status=status,
        code=code,
        verdict=verdict.where(ok, ""),
        value=labels(code, on, dimensions),
        reviewed=labels(rows["reviewed_code"].to_numpy(), on, dimensions),
    )
    kept &= (on >= 0) & (rows["item"] != "")
    return _once(rows if kept.all() else rows[kept], problems, keep)


def _off_the_scale(row: Any, dimensions: Mapping[str, Dimension]) -> str:
    scale = f'the scale of "{row.dimension}"' if row.dimension else "the scale"
    return f'"{shortened(row.value)}" is not on {scale}. Give one of {listed(dimensions[row.dimension].values)}.'


def _check_reviews(rows: pd.DataFrame, dimensions: Mapping[str, Dimension], problems: Problems) -> None:
    def scale(row: Any) -> str:
        return listed(dimensions[row.dimension].values)

    def name(row: Any) -> str:
        return f'"{row.dimension}"' if row.dimension else "the score"

    def add(where: pd.Series, message: Callable[[Any], str]) -> None:
        problems.add(rows, where, message)

    accepted, rejected = rows["ruling"] == "accept", rows["ruling"] == "reject"
    same = (rows["code"] == rows["reviewed_code"]) & (rows["code"] >= 0)
    add(rows["ruling"] == "unclear", lambda r: f'"{shortened(r.verdict)}" is not a verdict. Give yes, no or abstain.')
    add(rows["ruling"] == "", lambda r: f"{name(r)} has a corrected score but no verdict. Give yes or no.")
    add(rows["reviewed"] == "", lambda r: f"there is no score under review for {name(r)}.")
    add(
        (rows["reviewed"] != "") & (rows["reviewed_code"] < 0),
        lambda r: f'the score under review is "{r.reviewed}", which is not one of {scale(r)}.',
    )
    add(
        accepted & (rows["code"] >= 0) & ~same,
        lambda r: f"{name(r)} is accepted, but also corrected to {r.value}. Keep one of the two.",
    )
    add(rejected & same, lambda r: f"{name(r)} is rejected, but the correction is the same score, {r.value}.")
    add(
        rejected & rows["needs_reasons"] & ~rows["is_corrected"],
        lambda r: f"{name(r)} is rejected but has no corrected score. Give one of {scale(r)}.",
    )
    add(
        rejected & rows["needs_reasons"] & (rows["reason"] == ""),
        lambda r: f"{name(r)} is rejected but has no reason. Add a line that says why.",
    )


def stated_status(rows: pd.DataFrame, problems: Problems) -> pd.Series:
    """What a table's own `status` says: ok, abstain, error or ""."""
    stated = respell(rows["status"], lambda text: STATUS_WORDS.get(label_key(text), "?" if text else ""))
    if (unknown := stated == "?").any():
        advice = "Give one of ok, abstain, error, or use --field status if it describes the item."
        problems.add(
            rows, unknown & ~rows["status"].duplicated(), lambda r: f'the status is "{shortened(r.status)}". {advice}'
        )
    return stated


def _status(stated: pd.Series, typed: pd.Series, verdict: pd.Series, review: pd.Series, model: pd.Series) -> pd.Series:
    """ok, abstain or error; "" for a blank that is left out."""
    which, keys = pd.factorize(typed)
    blank = keys.isin(GAPS)[which] & (verdict == "")
    failed = (verdict == "error") | (~review & keys.str.match(FAILURE)[which]) | (blank & model)
    abstains = (verdict == "abstain") | (~review & keys.isin(ABSTAINS)[which])
    found = pd.array(["error", "abstain", "", "ok"], dtype="str").take(
        np.select([failed, abstains, blank], [0, 1, 2], 3)
    )
    is_stated = (stated != "") & (stated != "ok")
    return stated.where(is_stated, found) if is_stated.any() else pd.Series(found, index=stated.index)


def _once(rows: pd.DataFrame, problems: Problems, keep: Keep | None) -> pd.DataFrame:
    """One row for each rater and cell. A repeat is dropped, and so is a failed call that was tried again."""
    if not _has_repeats(rows):
        return rows
    key = ["unit", "on", "rater", "reviewed_code"]
    if (rows["order"] != "").any():
        in_both = rows.groupby(key, sort=False)["order"].transform("nunique") > 1
        rows_by = rows.assign(order=rows["order"].where(in_both, ""))
        cell = rows_by.groupby([*key, "order"], sort=False).ngroup().to_numpy()
    else:
        cell = rows.groupby(key, sort=False).ngroup().to_numpy()
    if cell.max(initial=-1) + 1 == len(rows):
        return rows
    position = np.arange(len(rows))
    order = np.lexsort((-position if keep == "last" else position, rows["status"] == "error", cell))
    first = order[np.searchsorted(cell[order], cell)]
    answer = (rows["verdict"] + " " + rows["value"]).str.strip().where(rows["status"] == "ok", rows["status"])
    answer = answer.mask(rows["raw"] != "", rows["raw"])
    both = rows.assign(answer=answer, earlier=answer.array.take(first), earlier_row=rows.index[first])
    differing = both[(both["answer"] != both["earlier"]) & (rows["status"] != "error")]
    if keep:
        problems.notes.append(
            f"A rater's {keep} label counts: {counted((first != position).sum(), 'repeat')} left out."
        )
    else:
        problems.add_repeats(differing, _contradiction)
    return rows[first == position]


def _has_repeats(rows: pd.DataFrame) -> bool:
    """Sorting one number a row is much quicker than grouping by several columns."""
    parts = [rows["unit"].to_numpy(), rows["on"].to_numpy(), pd.factorize(rows["rater"])[0]]
    cells = np.sort(np.ravel_multi_index(parts, [part.max(initial=0) + 1 for part in parts]))
    return bool((cells[1:] == cells[:-1]).any())


def _contradiction(row: Any) -> str:
    cell = f"{shortened(row.item)} on {row.dimension}" if row.dimension else shortened(row.item)
    return f'{row.rater} gives "{row.answer}" for {cell}, but "{row.earlier}" in row {row.earlier_row}. Keep one.'


def one_row_each(cells: pd.DataFrame, problems: Problems) -> pd.DataFrame:
    """A table indexed by id. An id may repeat only with the same content."""
    problems.add(cells, cells["item"] == "", lambda row: "the item's id is blank.")
    cells = cells.drop_duplicates()
    rows = cells[["item"]].assign(first=cells.index.to_series().groupby(cells["item"].array).transform("first").array)
    problems.add(
        rows,
        rows["first"] != rows.index,
        lambda r: f'"{r.item}" is in row {r.first} too, with other content. Keep one, or give each its own id.',
    )
    return cells.drop_duplicates("item").set_index("item")


def item_fields(table: Table) -> tuple[pd.DataFrame, list[str]]:
    """The columns that have one value for each item, by id, and the names of the others."""
    cells, problems = table.cells[table.cells["item"] != ""], Problems(table.name)
    by_item = cells.drop(columns="item").replace("", np.nan).groupby(pd.Index(cells["item"]), sort=False)
    varying = [column for column, most in by_item.nunique().max().items() if most > 1]
    if "group" in varying:
        one_row_each(cells[cells["group"] != ""][["item", "group"]], problems)
    problems.stop()
    return by_item.first().fillna("").astype("str").drop(columns=varying), varying


def scores_under_review(study: Study, run: str, rows: pd.DataFrame) -> Array:
    """The run's current value for each row's item and dimension; "" where it has none."""
    given = study.ratings(run)
    given = given[is_usable(given)][["item", "dimension", "value"]]
    asked = rows[["item", "dimension"]]
    if len(study.dimensions) == 1:
        asked = asked.assign(dimension=next(iter(study.dimensions)))
    return np.asarray(asked.merge(given, how="left", on=["item", "dimension"])["value"].fillna(""))


def check_ids(study: Study, rows: pd.DataFrame, problems: Problems) -> None:
    """Every id must be the study's. Spreadsheets drop leading zeros and round long numbers, so say when it looks so."""
    unknown = ~among(rows["item"], study.items.index) & (rows["item"] != "")
    if not unknown.any():
        return
    ids = rows["item"][unknown].drop_duplicates()
    alike = {label_key(item): item for item in study.items.index}
    if unknown.all() and len(ids) > _MOST_STRANGERS and label_key(ids.iloc[0]) not in alike:
        advice = "Import the items first, with --as items, or name the right column with --item."
        if columns := [name for name, cells in study.items.items() if ids.isin(cells).mean() > 0.5]:
            advice = f'They are in its column "{columns[0]}": make the study with --item {columns[0]}.'
        fault = f"{problems.file}: the study has none of these {len(ids):,} ids ({listed(ids, 3)})."
        raise TableError([f"{fault} {advice}"])

    def message(row: Any) -> str:
        hint = "Import it first, with --as items, or correct the id."
        if near := alike.get(label_key(row.item)):
            hint = f'Was it "{near}"? Keep the column as text in a spreadsheet.'
        elif number(row.item) is not None and "e" in row.item.lower():
            hint = "A spreadsheet has rounded the id. Keep the column as text."
        return f'the study has no item "{shortened(row.item, 200)}". {hint}'

    problems.add(rows, unknown & ~rows["item"].duplicated(), message)


def check_against_study(study: Study, rows: pd.DataFrame, run: str, problems: Problems) -> pd.DataFrame:
    """Check that the rows are about this study's items and this run, and give causes the rubric's spelling."""
    check_ids(study, rows, problems)
    known, reviewed = among(rows["item"], study.items.index), rows["reviewed"] != ""
    current = (rows["seen"] == "") | (rows["seen"] == study.seen(run).reindex(rows["item"]).array)
    if run and reviewed.any():
        both = rows.assign(score=scores_under_review(study, run, rows))
        versions = rows["dimension"].map({name: str(d.version) for name, d in study.dimensions.items()})
        reviewed &= (rows["version"] == "") | (respell(rows["version"], label_key) == versions)
        problems.add(
            both,
            known & current & reviewed & (both["score"] != both["reviewed"]),
            lambda r: (
                f'the score under review is {r.reviewed}, but run "{run}" gave {r.score or "none"} for {r.item} '
                f"on {r.dimension}. Restore it if it was edited, or name the right run with --run."
            ),
        )
    for other in study.names("system") if not current.all() else ():
        elsewhere = ~current & (rows["seen"] == study.seen(other).reindex(rows["item"]).array)
        problems.add(
            rows.assign(run=other),
            elsewhere,
            lambda r: f'this is about the text of run "{r.run}". Import it with --run {r.run}.',
        )
    problems.add(
        rows,
        ~rows["seen"].str.fullmatch("(h[0-9a-f]{12})?"),
        lambda r: f'the column "seen", which skinlab fills in, was changed to "{shortened(r.seen)}". Restore it.',
    )
    causes = study.settings.causes
    rows = rows.assign(cause=unify(rows["cause"], known=causes), version=respell(rows["version"], label_key))
    problems.add(
        rows,
        ~rows["cause"].isin([*causes, ""]) & bool(causes),
        lambda r: f'the cause is "{shortened(r.cause)}". Give one of {listed(causes)}, or none.',
    )
    return rows
