"""The Partition notebook, in a browser."""

import pytest
from playwright.sync_api import expect

import skinlab as sl
from tests.shop import catalogue, shop


@pytest.fixture
def study(tmp_path):
    items, _, run = catalogue(200)
    study = shop(tmp_path / "shop", items, run)
    sl.sample(study, 20)
    sl.split(study)
    return study


def test_a_double_click_draws_or_splits_once_and_choices_stay(lab, study):
    page = lab.open("partition", study)
    lab.shows("Neither step can be undone")
    lab.choose("Set", "dev")
    with lab.rerun():
        page.get_by_label("New items").first.fill("20")
        page.keyboard.press("Tab")
    lab.double_click("Draw them")
    expect(page.get_by_text("Drew 20 items")).to_be_visible()
    lab.choose("Balance on", "verdict")
    expect(page.get_by_text("To draw more")).to_have_count(0)
    lab.press("Draw them")
    expect(page.get_by_text("To draw more, say how many.")).to_be_visible()
    expect(page.get_by_text("Nobody has labelled the dev set yet.")).to_be_visible()
    assert len(lab.study().split) == 40

    lab.double_click("Split the 20")
    expect(page.get_by_text("2 few-shot, 9 dev and 9 test")).to_be_visible()
    assert len(lab.study().events("split")) == 2


def test_a_tab_that_is_out_of_date_is_told_and_does_nothing(lab, study):
    lab.open("partition", study)
    with lab.second_tab() as other:
        other.open("partition")
        other.press("Draw them")
    lab.press("Draw them")
    lab.shows("The sets were changed elsewhere")
    assert len(lab.study().split) == 70


def test_retiring_says_first_what_it_costs(lab, tmp_path):
    study = sl.init(tmp_path / "read", "shopping").study
    sl.reveal(study, study.judge(), why="to learn from it")
    read = sl.partition(study).read
    page = lab.open("partition", study)
    page.get_by_text("Retire the test items that were read").press("Enter")
    lab.shows(f"This moves {read} test")
    lab.press("Retire them")
    lab.shows("Say why")
    assert sl.partition(lab.study()).read == read
    page.get_by_label("Why").fill("It was read.")
    lab.double_click("Retire them")
    expect(page.get_by_text("Retire the test items")).to_have_count(0)
    assert not sl.partition(lab.study()).read
