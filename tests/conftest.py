import os
from pathlib import Path

# Before numpy loads. The tests fill every core, so its own threads would only wait for each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pandas as pd
import pytest
from click.testing import CliRunner

from skinlab.cli import main
from skinlab.startup import collect_seldom, skip_unused_imports
from skinlab.study.folder import Study
from skinlab.study.ratings import Source

collect_seldom()
skip_unused_imports()


@pytest.fixture(scope="session")
def reference_data():
    """The folder of other people's data that the checks against published results need."""
    folder = os.environ.get("SKINLAB_REFERENCE_DATA")
    if not folder:
        pytest.skip("SKINLAB_REFERENCE_DATA does not name the folder of reference data")
    return Path(folder)


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Run a skinlab command in an empty folder. A crash is raised, not returned."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


@pytest.fixture
def make_study(tmp_path):
    """A study with this rubric and items i0, i1 ..., each with its own shown text."""

    def make(rubric, items=10):
        folder = tmp_path / "made"
        folder.mkdir()
        (folder / "study.toml").write_text('format = 1\nshown = ["text"]\n' + rubric)
        study = Study.open(folder)
        ids = [f"i{at}" for at in range(items)]
        study.save("items.csv", pd.DataFrame({"item": ids, "text": [f"text of {item}" for item in ids]}))
        return study

    return make


@pytest.fixture
def rate():
    """Store a source that says one thing about each of i0, i1 ...: a value, "error", None for no row, or a review.

    A review is (score,) to accept it and (score, correction) to reject it.
    """

    def row(said):
        if isinstance(said, tuple):
            verdict = "accept" if len(said) == 1 else "reject"
            return {"reviewed": str(said[0]), "verdict": verdict, "value": "".join(map(str, said[1:]))}
        return {"status": "error"} if said == "error" else {"value": str(said)}

    def store(study, name, kind, answers, dimension=None, **source):
        dimension = dimension or next(iter(study.dimensions))
        rows = [
            {"item": f"i{at}", "dimension": dimension, **row(said)}
            for at, said in enumerate(answers)
            if said is not None
        ]
        return study.add_ratings(Source(name=name, kind=kind, **source), pd.DataFrame(rows))

    return store
