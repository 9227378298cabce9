"""Time `skinlab report` on the bundled studies, and on the skincare study grown to 5,000 products in both quarters."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

import skinlab as sl
from skinlab.study.folder import MANIFEST
from skinlab.study.ratings import COLUMNS


def grow(folder, size):
    """Add variants of the products, each with a list of its own, and every run's and judge's answers on them."""
    study = sl.Study.open(folder)
    originals = study.items.index.to_series().sample(size - len(study.items), replace=True, random_state=0)
    new = pd.DataFrame({"item": originals.array, "copy": [f"X{at}" for at in range(len(originals))]})
    added = study.items.loc[new["item"]].set_axis(new["copy"].rename("item"))
    added = added.assign(group=added.index, ingredients=added["ingredients"] + ", Extract " + added.index)
    with study.writing():
        for name in study.names("system", "judge"):
            rows = study.ratings(name)[COLUMNS]
            if rows["item"].nunique() > len(study.split):
                copies = rows.merge(new).assign(item=lambda copies: copies["copy"], seen="")
                study.save("items.csv", pd.concat([study.items, added[~added.index.isin(study.items.index)]]))
                study.add_ratings(study.sources[name], copies[COLUMNS])


def large_study(folder, size):
    study = sl.init(folder / "study", "skincare").study
    frozen, draft = study.path / "quarters" / "2026Q3", folder / "draft"
    frozen.rename(draft)
    (draft / MANIFEST).unlink()
    grow(draft, size)
    (draft / MANIFEST).write_text(json.dumps({"files": sl.Study.open(draft).store.hashes()}))
    draft.rename(frozen)
    grow(study.path, size)
    return study.path


def timed(study, out):
    command = [Path(sys.executable).with_name("skinlab"), "report", study, "--out", out]
    wall, cpu = time.perf_counter(), sum(os.times()[2:4])
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - wall, sum(os.times()[2:4]) - cpu, (out / "report.html").stat().st_size / 1000


def main():
    with tempfile.TemporaryDirectory() as scratch:
        studies = {name: name for name in ("shopping", "invoices", "skincare")}
        studies["5,000 products"] = large_study(Path(scratch), 5_000)
        print(f"{'skinlab report':16}{'seconds':>9}{'CPU':>7}{'page, kB':>10}")
        for name, study in studies.items():
            print("{:16}{:9.1f}{:7.1f}{:10.0f}".format(name, *timed(study, Path(scratch, "out"))))


if __name__ == "__main__":
    main()
