"""The Label notebook in a browser."""

import re

import pytest
from playwright.sync_api import expect

import skinlab as sl
from tests.notebooks.conftest import PHONE
from tests.shop import catalogue, shop

ITEMS, TRUTH, RUN = catalogue(40)
ODD = "<img src=x> $5/$6 {a}"
TITLE = ".label-item h3"


@pytest.fixture
def study(tmp_path):
    study = shop(tmp_path / "shop", ITEMS.assign(name=ITEMS["name"] + ODD), RUN)
    sl.sample(study, 20)
    return study


def begin(page, name="Zoe"):
    """Give a name, and return the first item's id."""
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")
    expect(page.get_by_role("radio").first).to_be_visible()
    return page.locator(TITLE).inner_text()


def saved(lab, name="Zoe"):
    return lab.study().ratings(name)[["item", "verdict", "value", "reason"]].to_numpy().tolist()


def press(page, *keys):
    page.get_by_text("Save and go on").wait_for()  # a form's text is drawn before its controls
    for key in keys:
        page.keyboard.press(key)


def test_from_the_keyboard_alone_and_corrected_after_a_reload_and_another_name(lab, study):
    page = lab.open("label", study)
    item = begin(page)
    expect(page.locator(".label-item")).to_contain_text(ODD)
    press(page, "Enter", "y", "Enter", "Enter", "Enter")
    expect(page.get_by_role("status").filter(has_text=f"Saved, but {item} has no answer yet on oily")).to_be_visible()
    expect(page.locator(".label-start")).to_be_focused()
    right = str((RUN.loc[item, "oily"] + 1) % 4)
    press(page, "Enter", "Enter", "ArrowRight", "Tab", right, "Enter", "Enter")
    expect(page.get_by_role("alert")).to_contain_text('"oily" is rejected but has no reason')
    assert saved(lab) == [[item, "accept", "", ""]]
    press(page, "Shift+Tab")
    page.keyboard.type("Too rich.\n\n")
    expect(page.locator(".label-progress")).to_contain_text(re.compile(f"1 of 20.*Saved {item}"))
    assert saved(lab) == [[item, "accept", "", ""], [item, "reject", right, "Too rich."]]
    expect(page.locator(".label-start")).to_be_focused()
    press(page, "Enter", "a", "Enter", "a", "Enter", "Enter")
    expect(page.locator(".label-progress")).to_contain_text("2 of 20")

    reasons = page.get_by_placeholder("Reason")
    reasons.first.fill("Half a thought")
    begin(page, "Xia")
    expect(page.locator(".label-progress")).to_contain_text("0 of 20")
    expect(page.get_by_text("Correct it")).to_have_count(0)
    expect(reasons.first).to_have_value("")
    begin(page, "zoe")
    expect(reasons.first).to_have_value("Half a thought")
    lab.reload()
    page.get_by_label("Your earlier labels").select_option(item)
    page.get_by_text("Correct it").click()
    expect(page.locator(TITLE)).to_have_text(item)
    expect(reasons.last).to_have_value("Too rich.")
    expect(page.get_by_role("radio", name="no", exact=True).last).to_be_checked()
    reasons.last.fill("Far too rich.")
    page.get_by_text("Save and go on").click()
    expect(reasons.first).to_have_value("Half a thought")
    assert saved(lab)[:2] == [[item, "accept", "", ""], [item, "reject", right, "Far too rich."]]


def test_a_double_click_acts_once_a_second_tab_is_told_and_nothing_reaches_the_next_item(lab, study):
    first, second, third, fourth = sl.assignment(study, "Yan").cells["item"].unique()[:4]
    page = lab.open("label", study)
    assert begin(page, "Yan") == first
    page.get_by_placeholder("Reason").first.fill("Later")
    lab.double_click("Skip for now")
    expect(page.locator(TITLE)).to_have_text(second)

    elsewhere = lab.study()
    sl.save_labels(elsewhere, sl.assignment(elsewhere, "Yan"), second, {"redness": {"acceptable": "abstain"}})
    for button in page.get_by_role("radio", name="yes").all():
        with lab.rerun():
            button.click()
    lab.double_click("Save and go on")
    expect(page.get_by_role("status").filter(has_text="another tab")).to_be_visible()
    expect(page.get_by_text("Your saved answer: abstain")).to_be_visible()
    assert saved(lab, "Yan") == [[second, "", "", ""]]

    with elsewhere.writing():  # the save has to wait, and the rater goes on typing and pressing
        page.get_by_text("Save and go on").click()
        for act in (lambda: page.get_by_placeholder("Reason").first.fill("Late"), page.get_by_text("Skip for").click):
            with page.expect_response("**/set_ui_element_value"):
                act()
        expect(page.locator(TITLE)).to_have_text(second)
    expect(page.locator(TITLE)).to_have_text(third)
    press(page, "Enter", "y", "Enter", "y", "Enter", "Enter")
    expect(page.locator(TITLE)).to_have_text(fourth)
    assert saved(lab, "Yan") == [[item, "accept", "", ""] for item in (second, second, third, third)]


def test_a_pair_stands_side_by_side_on_a_phone_and_the_task_keeps_the_focus(lab, tmp_path):
    rubric = '[dimensions.better]\npair = ["one", "two"]\nvalues = ["a", "b", "tie"]'
    (tmp_path / "study.toml").write_text(f'format = 2\nshown = ["name", "one", "two"]\n{rubric}')
    study = sl.Study.open(tmp_path)
    study.save("items.csv", ITEMS.assign(one="Poor " + "x" * 90, two="Good " + ITEMS.index))
    sl.sample(study, 5)
    lab.page.set_viewport_size(PHONE)
    page = lab.open("label", study)
    begin(page)
    with lab.rerun():
        page.get_by_label("Task").press("ArrowDown")
    page.get_by_role("radio").first.wait_for()
    expect(page.get_by_label("Task")).to_be_focused()
    item = page.locator(TITLE).inner_text()
    left, right = (side.bounding_box() for side in page.locator(".label-side").all())
    assert left["y"] == right["y"] and left["x"] + left["width"] <= right["x"] <= 390 - right["width"]
    expect(page.locator(".label-item")).not_to_contain_text("Good")
    side = page.locator(".label-side", has_text="Good").locator("b").inner_text()
    page.get_by_role("radio", name=side).click()
    page.get_by_text("Save and go on").click()
    expect(page.locator(".label-progress")).to_contain_text("1 of 5")
    stored = lab.study().ratings("Zoe")[["item", "value", "order"]].to_numpy().tolist()
    assert stored == [[item, "b", "ba" if side == "left" else "ab"]]


def test_a_page_that_has_lost_the_lab_says_so_and_a_reload_brings_the_answers_back(lab, study):
    banner = 'getComputedStyle(document.getElementById("App"), "::before").content'
    with lab.second_tab() as tab:
        tab.page.add_init_script("WebSocket = class extends WebSocket { opened = (window.socket = this) }")
        page = tab.open("label", study)
        begin(page)
        with tab.rerun():
            page.get_by_placeholder("Reason").first.fill("Half a thought")
        assert page.evaluate(banner) == "none"
        page.evaluate("WebSocket = class extends EventTarget {}; socket.close()")  # and no new one opens
        page.wait_for_function(f'{banner}.includes("nothing more is saved")')
        tab.reload()
        expect(page.get_by_placeholder("Reason").first).to_have_value("Half a thought")
