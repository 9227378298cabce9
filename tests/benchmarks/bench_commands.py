"""Whole commands, start-up included, on the bundled skincare study and on larger copies of it."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import skinlab as sl
from skinlab.study.table import to_csv

SKINLAB = str(Path(sys.executable).with_name("skinlab"))
SIZES = (800, 5_000, 50_000)
COMMANDS = (
    "screen items.csv",
    "import study run.csv --as run --name imported",
    "lint study",
    "reconcile study",
    "recommend study --skin dry",
    "audit study",
    "summary study judge-v3",
    "compare study",
    "rate study",
    "carry study",
    "drift study",
    "gate study",
    "report study",
    "trust study",
    "bias study",
    "repeatability study",
    "adjudicate study --suspect",
    "guide study",
    "fit study --name fitted",
    "triage study --answers answers.csv",
    "sample study --n 200",
    "sheet study --rater ann",
    "split study",
    "freeze study --why benchmark",
)
# A child's peak memory starts at its parent's, so a small process stands between this one and the command.
METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(f"{time.perf_counter() - start:.2f} s, {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024:,} MB")
sys.exit(code)
"""


def timed(*words, folder=None):
    """Wall seconds, and the peak memory of the largest process."""
    done = subprocess.run([sys.executable, "-c", METER, *words], cwd=folder, capture_output=True, text=True)
    if done.returncode == 2 or "Traceback" in done.stderr:
        raise RuntimeError(f"{words}: {done.stderr}")
    return done.stdout.strip()


def grow(folder, size):
    """The bundled study with `size` products. Runs and the judge cover them all; each copy has its own formula."""
    study = sl.init(folder / "study", "skincare").study
    copies = -(-size // len(study.items))
    extra = pd.concat([study.items.assign(copy=str(copy)) for copy in range(copies)]).reset_index()[
        len(study.items) : size
    ]
    extra = extra.assign(
        original=extra["item"],
        item=extra["item"] + "-" + extra["copy"],
        group=extra["group"] + "-" + extra["copy"],
        name=extra["name"] + " " + extra["copy"],
        ingredients=extra["ingredients"] + ", Hexapeptide-" + extra["copy"],
    )
    whole = {name: study.ratings(name) for name in [*study.names("system"), study.judge()]}
    with study.writing():
        study.save("items.csv", pd.concat([study.items, extra.set_index("item")[study.items.columns]]))
        for name, rows in whole.items() if len(extra) else ():
            rows = rows[~rows["stale"]].rename(columns={"item": "original"}).drop(columns="seen")
            study.add_ratings(study.sources[name], extra[["original", "item"]].merge(rows, on="original"))
    (folder / "run.csv").write_bytes(to_csv(study.ratings(study.run())[["item", "dimension", "value", "reason"]]))
    shutil.copy(folder / "study" / "items.csv", folder)
    return study


def labels(folder, rows):
    """A long and a wide table of simulated labels, each with this many rows."""
    rng = np.random.default_rng()
    truth = rng.integers(1, 6, rows)
    said = {name: np.where(rng.random(rows) < 0.7, truth, rng.integers(1, 6, rows)) for name in ("a", "b", "c", "d")}
    wide = pd.DataFrame({"item": [f"sku-{at}" for at in rng.permutation(rows)], **said})
    wide.drop(columns="d").to_csv(folder / "wide.csv", index=False)
    long = wide[: rows // 4].assign(item=lambda t: "sku-" + (t.index // 5).astype(str), dimension=lambda t: t.index % 5)
    long.melt(["item", "dimension"], var_name="rater").sample(frac=1).to_csv(folder / "long.csv", index=False)


def awkward(folder):
    """A simulated crowd of 3,000 on 30,000 items, and a small workbook with one stray cell far down."""
    import xlsxwriter

    rng = np.random.default_rng()
    item = np.repeat(np.arange(30_000), 5)
    worker = (rng.integers(0, 3_000, 30_000)[item] + np.tile(np.arange(5), 30_000) * 7) % 3_000
    value = np.where(rng.random(len(item)) < 0.7, item % 3, rng.integers(0, 3, len(item)))
    pd.DataFrame({"item": item, "rater": worker, "value": value}).to_csv(folder / "crowd.csv", index=False)
    with xlsxwriter.Workbook(folder / "stray.xlsx") as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([("item", "mira", "otto"), *((f"t{n}", n % 3, n % 4 % 3) for n in range(200))]):
            sheet.write_row(at, 0, row)
        sheet.write(40_000, 700, " ")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        labels(folder, 1_000_000)
        awkward(folder)
        starts = {
            "import skinlab": timed(sys.executable, "-c", "import skinlab"),
            "skinlab --help": timed(SKINLAB, "--help"),
            "agree, a million rows, long": timed(SKINLAB, "agree", "long.csv", folder=folder),
            "agree, a million rows, three raters wide": timed(SKINLAB, "agree", "wide.csv", folder=folder),
            "agree, 3,000 workers on 30,000 items": timed(SKINLAB, "agree", "crowd.csv", folder=folder),
            "agree, a workbook with a stray cell": timed(SKINLAB, "agree", "stray.xlsx", folder=folder),
        }
        if data := os.environ.get("SKINLAB_REFERENCE_DATA"):
            starts["agree summeval.csv"] = timed(SKINLAB, "agree", f"{data}/labels/summeval.csv")
        print(pd.Series(starts).to_string(), end="\n\n")
        table = {}
        for size in SIZES:
            grow(folder / str(size), size)
            table[f"{size:,} products"] = {
                line.split()[0]: timed(SKINLAB, *line.split(), folder=folder / str(size)) for line in COMMANDS
            }
        print(pd.DataFrame(table).to_string())


if __name__ == "__main__":
    main()
