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
CHARTS_ARE_DRAWN = """[...document.querySelectorAll("marimo-vega, marimo-mime-renderer")]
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


def test_every_page_fits_a_phone_and_tab_reaches_all_of_it(lab):
    lab.page.set_viewport_size(PHONE)
    faults = {}
    for notebook in notebooks():
        page = lab.open(notebook.name, None if faults else "skincare")
        page.wait_for_function("!document.querySelector('[data-status=running], [data-status=queued]')")
        page.wait_for_function(CHARTS_ARE_DRAWN)
        seen = page.evaluate(INSPECT)
        assert seen["hasCharts"] or notebook.name in WITHOUT_CHARTS, notebook.name
        for _ in range(10):
            for _ in range(seen["controls"] // 2):
                page.keyboard.press("Tab")
            if not (unreached := page.evaluate("unreachedControls()")):
                break
        faults[notebook.name] = seen["faults"] + [f"no Tab reaches {control}" for control in unreached]
    assert not {name: found for name, found in faults.items() if found}
