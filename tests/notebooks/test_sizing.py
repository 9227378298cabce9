"""The sizing notebook, and its forecast of the labels that a judge needs."""

import pytest
from playwright.sync_api import expect

from skinlab.analysis.calibration import calibration
from skinlab.analysis.sizing import labels_needed
from skinlab.importing.starting import init
from skinlab.study.folder import Study
from tests.analysis.judged import ORDERED, add, split


def test_the_page_gives_the_known_sizes(run_notebook):
    page, _ = run_notebook("sizing", "skincare")
    assert all(finding in page for finding in ("57% to 84%", "861 cases", "815 cases", "149 cases"))


def held_out_study(folder, blocks, *, copies=1, failed=0):
    """A judge at kappa 0.7, on `blocks` x 20 groups of `copies` identical items, all in the test part."""
    pattern = [("a", "a")] * 9 + [("b", "b")] * 8 + [("a", "b")] * 2 + [("b", "a")]
    cells = pattern * blocks + [("a", "error")] * failed
    rows = [f"{g}-{c},g{g},{truth},{given}" for g, (truth, given) in enumerate(cells) for c in range(copies)]
    folder.mkdir()
    (folder / "labels.csv").write_text("\n".join(["item,group,ann,judge", *rows]))
    study = init(folder / "study", folder / "labels.csv").study
    study.save("split.csv", study.items[[]].assign(part="test"))
    return study


def test_the_forecast_comes_true(tmp_path):
    needed = labels_needed(held_out_study(tmp_path / "now", 3)).iloc[0]
    assert needed["state"] == "more_needed"
    blocks = (60 + needed["more_items"]) / 20
    assert calibration(held_out_study(tmp_path / "enough", int(blocks) + 2)).permission == "supervised"
    assert calibration(held_out_study(tmp_path / "short", int(blocks) - 1)).permission == "not_shown"


def test_the_forecast_counts_items_and_allows_for_their_groups(tmp_path):
    single, tripled = (labels_needed(held_out_study(tmp_path / str(n), 3, copies=n)).iloc[0] for n in (1, 3))
    assert tripled["more_items"] == pytest.approx(3 * single["more_items"], rel=0.2)


def test_labels_do_not_mend_failed_calls(tmp_path):
    assert labels_needed(held_out_study(tmp_path / "failing", 20, failed=40))["state"][0] == "failing"


def test_nothing_is_shown_that_calibration_withholds(make_study):
    """The judge's one fault is to call a 3 a 4, which is where the pass rule lies."""
    study = make_study(ORDERED + "[pass_rule]\nq = 4\n", 300)
    truth = [1, 2, 3, 3, 4, 5] * 50
    split(study, dev=0, test=300)
    add(study, "ann", "human", truth)
    add(study, "judge", "judge", [4 if value == 3 else value for value in truth])
    assert set(labels_needed(study)["state"]) == {"below"}


def test_a_safety_dimension_waits_for_the_gate():
    needed = labels_needed(Study.open("skincare")).set_index("goal")
    assert needed["state"].tolist()[:2] == ["shown", "more_needed"]
    assert needed.at["alone", "more_items"] >= needed.at["gate", "more_items"] > 0


def test_every_slider_survives_both_ends(lab):
    page = lab.open("sizing", "skincare")
    expect(page.get_by_text("takes 861 cases")).to_be_visible()
    expect(page.get_by_text("more held-out products")).to_be_visible()
    assert lab.slide_to_both_ends() == 8
    expect(page.get_by_text("near 1% to within 1 point takes 454 cases")).to_be_visible()
    expect(page.get_by_text("The two rates are equal")).to_be_visible()
    lab.reload()
    lab.shows("The two rates are equal")
