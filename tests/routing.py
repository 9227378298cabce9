"""Small studies, built in a line or two, for the tests of the gate and its neighbours."""

import json
import shutil

import pandas as pd

from skinlab.study.folder import MANIFEST, Study
from skinlab.study.ratings import Source

QUEUE = '[dimensions.queue]\nvalues = ["auto", "finance", "legal"]\ncostly = [["legal", "auto"]]\n'
SCORES = (
    "[dimensions.redness]\nvalues = [0, 1, 2, 3, 4]\nordered = true\nnot_applicable = 0\nsafety = true\n"
    "costly = [[1, 4]]\n[dimensions.oily]\nvalues = [0, 1, 2, 3, 4]\nordered = true\n"
)


def ids(count):
    return [f"c{number:03}" for number in range(count)]


def new_study(path, items, *, gate="", rubric=QUEUE, **columns):
    path.mkdir(parents=True, exist_ok=True)
    head = 'format = 1\nshown = ["text"]\n[current]\nquarter = "2026Q3"\n'
    (path / "study.toml").write_text(f"{head}[gate]\n{gate}\n{rubric}")
    study = Study.open(path)
    study.save("items.csv", pd.DataFrame({"item": items, "text": items, **columns}))
    return study


def rate(study, name, kind, values, **about):
    """Add direct ratings: {item: value} on the first dimension, or {(item, dimension): value}. None is an error."""
    first = next(iter(study.dimensions))
    rows = [
        (*(key if isinstance(key, tuple) else (key, first)), *(("", "error") if value is None else (str(value), "ok")))
        for key, value in values.items()
    ]
    rows = pd.DataFrame(rows, columns=["item", "dimension", "value", "status"])
    study.add_ratings(Source(name=name, kind=kind, **about), rows)


def review(study, name, kind, verdicts, **about):
    """Add reviews on the first dimension: {item: (reviewed, right value)}."""
    rows = [
        (item, next(iter(study.dimensions)), seen, *(("accept", "") if seen == right else ("reject", right)))
        for item, (seen, right) in verdicts.items()
    ]
    rows = pd.DataFrame(rows, columns=["item", "dimension", "reviewed", "verdict", "value"])
    study.add_ratings(Source(name=name, kind=kind, **about), rows)


def split(study, parts, strata=None, sizes=None):
    table = pd.DataFrame({"item": list(parts), "part": list(parts.values()), "draw": "1"})
    if strata:
        table["stratum"] = table["item"].map(strata)
        table["stratum_size"] = table["stratum"].map(sizes)
    study.save("split.csv", table)


def change_text(study, *items):
    table = study.items.copy()
    table.loc[list(items), "text"] += " changed"
    study.save("items.csv", table)


def next_quarter(study, name="2026Q4"):
    """Freeze the study, move it on to the next quarter, and return the frozen one."""
    folder = study.path / "quarters" / study.quarter
    study.record("freeze", quarter=study.quarter)
    shutil.copytree(study.path, folder, ignore=shutil.ignore_patterns("quarters", ".*"))
    (folder / MANIFEST).write_text(json.dumps({"files": study.store.hashes()}))
    with study.editing() as settings:
        settings["current"]["quarter"] = name
    return Study.open(folder)
