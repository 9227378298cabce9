"""The kappa lesson: its figures, its replies, and a walk through it in a browser."""

import runpy
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

import skinlab as sl
from skinlab.bundled import NOTEBOOKS
from tests.notebooks.conftest import DESKTOP

lesson = SimpleNamespace(**runpy.run_path(str(NOTEBOOKS / "01_kappa.py")))
EXPERT = lesson.expert_labels()
ANA = ["approves"] * 22 + ["holds"] * 18
BEN = ["approves"] * 18 + ["holds"] * 4 + ["approves"] * 3 + ["holds"] * 15
STEPS = lesson.steps_by_hand(ANA, BEN, sl.kappa(ANA, BEN).value)


@pytest.mark.parametrize("caught, false_alarms", [(6, 2), (0, 0), (10, 0), (0, 90), (10, 90)])
def test_the_formula_and_the_tiles_agree_with_the_library(caught, false_alarms):
    judge = lesson.judge_labels(caught, false_alarms)
    chance = lesson.chance_agreement(EXPERT, judge)
    assert ((judge == EXPERT).mean() - chance) / (1 - chance) == pytest.approx(sl.kappa(EXPERT, judge).value)
    key = lesson.tiles(EXPERT, judge).text
    assert f"<b>{caught}</b>bad, and caught" in key
    assert f"<b>{false_alarms}</b>good, but flagged" in key


def test_the_lessons_claims_hold(run_notebook):
    _, found = run_notebook("kappa", "invoices")
    assert (found["ana"], found["ben"]) == (ANA, BEN)
    assert (lesson.shuffled(found["careful_judge"], 300) == EXPERT).mean() == pytest.approx(0.836, abs=0.003)
    curve = found["curve"].set_index("bad")["kappa"]
    assert curve[[10, 2]].round(2).tolist() == [0.79, 0.56]
    assert curve[50] == pytest.approx(sl.kappa([1] * 50 + [0] * 50, [1] * 40 + [0] * 59 + [1]).value)
    near = {name: estimate.value for name, estimate in found["weighted"].items()}
    far = lesson.scores_with_misses(3)
    assert sl.kappa(*far).value == pytest.approx(near["plain"])
    assert (
        sl.kappa(*far, scale=[1, 2, 3, 4], weights="quadratic").value
        < near["plain"]
        < near["linear"]
        < near["quadratic"]
    )
    cautious = list(found["judges"]).index("Cautious")
    assert found["mccs"][cautious].value > found["kappas"][cautious].value
    assert sl.kappa(ANA, lesson.with_slips(ANA, 20)).value < found["panel_figures"]["Ana and Cai"].value


@pytest.mark.parametrize(
    "step, typed, reply",
    [
        *[(0, typed, "Right") for typed in ("33/40", "82.5%", "82.5 %", "0,83", " .825 ", "33 out of 40", "33/40=83%")],
        (0, "18/40", "agreement too"),
        (1, "0.525", "That is Ben"),
        (2, "0.29", "both hold"),
        (3, "0.66", "Right"),
        (3, "0.9", "Not yet"),
        (3, "?", "= 0.648"),
        *[(0, typed, "Give a share") for typed in ("33", "1/0", "many", "1/2/3", "<b>", "1e999")],
    ],
)
def test_each_typed_answer_gets_its_reply(step, typed, reply):
    assert reply in lesson.feedback(STEPS[step], typed).text


def test_a_learner_walks_through(lab):
    page = lab.open("kappa", "invoices")
    expect(page.get_by_role("heading", name="What to take away")).to_be_visible()
    formula = page.locator(".katex-html")
    expect(formula.last).to_contain_text("0.63")
    page.set_viewport_size({"width": 340, "height": 800})  # the formula takes two lines, which must not overlap
    above, below = formula.get_by_text("chance").last.bounding_box(), formula.get_by_text("0.940").first.bounding_box()
    assert above["y"] + above["height"] < below["y"]
    page.set_viewport_size(DESKTOP)
    expect(page.get_by_text("accepts everything without")).to_have_count(0)
    page.get_by_role("radio").first.press("p")
    expect(page.get_by_text("Yes. This judge accepts everything")).to_be_visible()
    for choice, reply in {
        "About 50": "Not so. Most tiles",
        "It falls": "from 0.79 to 0.56",
        "There is none": "0 / 0",
        "They are equal": "MCC is higher",
    }.items():
        page.get_by_role("radio", name=choice).click()
        expect(page.get_by_text(reply)).to_be_visible()

    # The challenge: catch all ten, at the price of twelve false alarms.
    expect(page.get_by_text("You found one")).to_have_count(0)
    caught, false_alarms = page.get_by_role("slider").all()[1:3]
    with lab.rerun():
        caught.press("End")
    false_alarms.press("PageUp")
    expect(page.get_by_text("You found one. It agrees on only 88%")).to_be_visible()

    assert lab.slide_to_both_ends() == 7
    expect(page.locator(".katex-html").last).to_contain_text("=0.00")

    def upload(text):
        page.locator("input[type=file]").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": text})

    upload(b"item,rater,value\n1,ann,a\n2,ann,b\n")
    expect(page.get_by_text("two raters").last).to_be_visible()
    answers = {"=ann": "abab", "<img src=//x.example/a>": "abbb"}
    rows = [f"{item},{rater},{value}" for rater, values in answers.items() for item, value in enumerate(values)]
    upload("\n".join(["item,rater,value", *rows]).encode())
    figures = lab.download("Download these figures")
    assert figures.set_index("statistic").at["cohen", "value"] == "0.5"
    text = page.locator("#App").inner_text().partition("10. Your own labels")[2].lower()
    assert "<img src=//x.example/a>" in text
    assert "mcc" in text.partition("fleiss")[0]  # the pair's table comes before the panel's
    assert " --" not in text

    # Typed answers take the keyboard, and everything outlasts a link and Back.
    boxes = page.get_by_placeholder("your answer")
    boxes.first.click()
    for typed, reply in {"82.5%": "Right: (18 + 15) / 40", "22/40": "Right: (18 + 4) / 40"}.items():
        page.keyboard.type(typed)
        page.keyboard.press("Enter")
        expect(page.get_by_text(reply)).to_be_visible()
        page.keyboard.press("Tab")
    expect(boxes.nth(2)).to_be_focused()

    page.get_by_role("link", name="The Ceiling page").click()
    expect(page.locator(".lab-head a.here")).to_have_text("Ceiling")
    with lab.loading():
        page.go_back()
    expect(page.locator(".katex-html").last).to_contain_text("=0.00")
    lab.shows("You dropped a.csv earlier")
    expect(page.get_by_text("Right: (18 + 4) / 40")).to_be_visible()
    assert [box.input_value() for box in boxes.all()] == ["82.5%", "22/40", "", ""]
