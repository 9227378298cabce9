"""Hand work to raters as Excel workbooks."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

import pandas as pd

from skinlab.analysis.effort import hours
from skinlab.errors import SkinlabError
from skinlab.result import Result, for_view
from skinlab.study.folder import Study
from skinlab.study.missing import Missing, missing_text
from skinlab.study.spelling import name_key
from skinlab.study.store import file_stem, write_file
from skinlab.workflow.labelling.sheets import QUESTION, Assignment, assignment
from skinlab.workflow.labelling.workbook import workbook


@dataclass(frozen=True)
class Sheet(Result):
    """One rater's workbook. It has no `file` if nothing is left for them to label."""

    rater: str
    file: Path | None
    run: str
    items: int
    cells: int
    unscored: int
    hours: float
    only_ids: bool  # the study has nothing to show of an item
    missing: Missing = for_view()
    folder: str = for_view()


def write_sheets(
    study: Study,
    raters: str | Sequence[str],
    *,
    out: str | Path = "sheets",
    run: str | None = None,
    direct: bool = False,
    panel: int | None = None,
    relabel: int | None = None,
    unknown: bool = False,
    items: Sequence[str] | None = None,
    seed: int = 0,
) -> list[Sheet]:
    """Write each rater a workbook of the cases that they have not labelled yet.

    No file is overwritten, and if one workbook cannot be written, none is. Take the answers back with
    `import_table(study, file, "labels")`.

    Parameters
    ----------
    study
        A study with a golden set, unless `items` are given.
    raters
        One name, or several.
    out
        The folder for the workbooks.
    run, direct, panel, relabel, unknown, items, seed
        Which cases to ask about, and how: see `assignment`.

    Returns
    -------
    list of Sheet
        For each rater, the `file`, its `items` and `cells`, and about how many `hours` it will take.

    Examples
    --------
    >>> import skinlab as sl
    >>> (sheet,) = sl.write_sheets(sl.Study.open("skincare"), "Zoe", panel=10)
    >>> sheet.items, sheet.hours
    (10, 1.0)
    """
    works: dict[str, Assignment] = {}
    for rater in [raters] if isinstance(raters, str) else raters:
        work = assignment(
            study, rater, run=run, direct=direct, panel=panel, relabel=relabel, unknown=unknown, items=items, seed=seed
        )
        works.setdefault(name_key(work.rater), work)
    files: dict[str, Path] = {}
    try:
        for work in works.values():
            if not work.cells["done"].all():
                files[work.rater] = _written(study, work, Path(out))
    except SkinlabError:
        for file in files.values():
            file.unlink()
        raise
    return [_sheet(study, work, files.get(work.rater)) for work in works.values()]


def _written(study: Study, work: Assignment, folder: Path) -> Path:
    rounds = [source.name for source in study.sources.values() if source.rater == work.rater]
    asked = work.cells.loc[~work.cells["done"], [*QUESTION, "done"]]
    stem = file_stem(work.rater)
    names = chain([f"{stem}.xlsx"], (f"{stem}-{number}.xlsx" for number in count(2)))
    file = next(folder / name for name in names if not (folder / name).exists())
    write_file(file, workbook(study, work, work.stamp(study.quarter, *rounds, asked.to_csv())))
    return file


def _sheet(study: Study, work: Assignment, file: Path | None) -> Sheet:
    cells = work.cells[~work.cells["done"]]
    has_pair = any(dimension.pair for dimension in study.dimensions.values())
    shows_more = has_pair or study.gives_text(work.run)
    return Sheet(
        rater=work.rater,
        file=file,
        run=work.run,
        items=cells["item"].nunique(),
        cells=len(cells),
        unscored=work.unscored,
        hours=hours(study, len(cells) / len(study.dimensions)),
        only_ids=not (study.settings.shown or shows_more),
        missing=missing_text(study, pd.Index(cells["item"].unique()), work.run),
        folder=study.argument,
    )
