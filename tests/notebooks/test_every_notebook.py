"""Every notebook in the folder runs on every kind of study, on a phone and by keyboard.

A cell that raises fails the test.
"""

import re
from pathlib import Path

import pytest

from skinlab.bundled import STUDIES
from skinlab.importing.starting import init
from skinlab.views.lab import notebooks
from tests.notebooks.conftest import PHONE

ODD = "<img src=x> $5/$6 {a}"
INSPECT = Path(__file__).with_name("inspect.js").read_text(encoding="utf-8")
WITHOUT_CHARTS = ("start", "import", "label")
ON_WORDY = ("start", "import", "kappa", "disagreements", "fit", "ceiling")
IS_DRAWN = """!document.querySelector("[data-status=running], [data-status=queued]")
    && [...document.querySelectorAll("marimo-vega, marimo-mime-renderer")]
    .every((chart) => chart.shadowRoot?.querySelector("svg.marks, canvas"))"""


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studies")
    rows = [f"{n},{ODD},{1 + n % 3},{1 + n % 3 * (n % 7 > 0)},{1 + n % 2}" for n in range(40)]
    (folder / "labels.csv").write_text("\n".join([f"item,dimension,ann,{ODD},judge", *rows]))
    return {
        **{name: init(folder / name, name).study for name in STUDIES},
        "table": init(folder / "table", folder / "labels.csv").study,
        "empty": init(folder / "empty", "skincare", empty=True).study,
    }


@pytest.mark.parametrize("notebook", notebooks(), ids=lambda notebook: notebook.name)
@pytest.mark.parametrize("kind", [*STUDIES, "table", "empty"])
def test_it_runs_and_changes_nothing(notebook, kind, studies, run_notebook):
    study = studies[kind]
    before = study.store.hashes()
    page, _ = run_notebook(notebook.name, study)
    assert 'class="lab-head"' in page
    assert ('class="lab-mark">simulated' in page) == (kind in STUDIES)
    assert "<img src=x>" not in page
    assert not re.search(r"\bSTUDY\b", page)
    assert study.store.hashes() == before


@pytest.fixture
def wordy(tmp_path):
    """A study as real files make them: ids that are sentences, long names, and a scale of five."""
    rows = [
        f"A rather long sentence that serves as the id of item {n},{1 + n % 5},{1 + (n + (n % 4 == 0)) % 5},{1 + n % 3}"
        for n in range(80)
    ]
    (tmp_path / "labels.csv").write_text("\n".join(["item,ann@example.org,benedict@example.org,judge", *rows]))
    return init(tmp_path / "wordy", tmp_path / "labels.csv").study


def unreached_by_tab(page, controls):
    """Press Tab until it has been to every control, or has had ample time to."""
    for _ in range(controls):
        for _ in range(4):
            page.keyboard.press("Tab")
        if not (unreached := page.evaluate("unreachedControls()")):
            break
    return [f"no Tab reaches {control}" for control in unreached]


def test_every_page_fits_a_phone_and_tab_reaches_all_of_it(lab, wordy):
    lab.page.set_viewport_size(PHONE)
    others = [notebook.name for notebook in notebooks() if notebook.name not in ON_WORDY]
    faults = {}
    for study, names in ((wordy, ON_WORDY), ("skincare", others)):
        for name in names:
            page = lab.open(name, study if name == names[0] else None)
            page.wait_for_function(IS_DRAWN)
            seen = page.evaluate(INSPECT)
            assert seen["hasCharts"] or name in WITHOUT_CHARTS, name
            faults[name] = seen["faults"] + unreached_by_tab(page, seen["controls"])
    assert not {name: found for name, found in faults.items() if found}
