"""The kappa lesson: its figures, its replies, and a walk through it in a browser."""

import pytest
from playwright.sync_api import expect

from skinlab.analysis import lesson
from skinlab.views import lesson_page

STEPS = lesson_page.by_hand(lesson.worked(lesson.CLERKS))


@pytest.mark.parametrize("caught, false_alarms", [(6, 2), (0, 0), (10, 0), (0, 90), (10, 90)])
def test_the_formula_and_the_tiles_agree_with_the_library(caught, false_alarms):
    steps, (bad, flagged) = lesson.judged(caught, false_alarms), lesson.tiles(caught, false_alarms)
    assert (steps.observed - steps.chance) / (1 - steps.chance) == pytest.approx(steps.kappa.value)
    assert ((bad & flagged).sum(), (~bad & flagged).sum(), bad.sum()) == (caught, false_alarms, 10)
    assert lesson_page.against_thresholds(steps.kappa).to_dict()["title"]


def test_the_lessons_claims_hold():
    assert lesson.shuffles(*lesson.tiles(6, 2), 300)[1].mean() == pytest.approx(83.6, abs=0.3)
    curve = lesson.as_bad_scores_get_rarer(0.8, 0.02).set_index("bad")["kappa"]
    assert curve[[10, 2]].round(2).tolist() == [0.79, 0.56]
    near, far = lesson.misses(1)[1], lesson.misses(3)[1]
    assert near["plain"].value == far["plain"].value
    assert far["quadratic"].value < far["linear"].value < far["plain"].value < near["quadratic"].value
    assert lesson.judged(10, 12).observed < 0.9 and lesson.judged(10, 12).kappa.value > 0.5
    assert lesson.judged(3, 0).mcc.value > lesson.judged(3, 0).kappa.value
    assert lesson.third_clerk(20)["Fleiss' kappa"].value < lesson.third_clerk(0)["Fleiss' kappa"].value


@pytest.mark.parametrize(
    "step, typed, reply",
    [
        *[(0, typed, "Right") for typed in ("33/40", "82.5%", "82.5 %", "0,83", " .825 ")],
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
    assert reply in lesson_page.feedback(STEPS[step], typed).text


def test_a_learner_walks_through(lab):
    page = lab.open("kappa", "invoices")
    expect(page.get_by_role("heading", name="What to take away")).to_be_visible()
    expect(page.locator(".katex-html")).to_contain_text("0.63")
    expect(page.get_by_text("accepts everything without")).to_have_count(0)
    for choice, reply in {
        "Perhaps none": "Yes. This judge accepts everything",
        "About 50": "Not so. Most tiles",
        "It falls": "from 0.79 to 0.56",
        "There is none": "0 / 0",
        "They are equal": "MCC is higher",
    }.items():
        page.get_by_role("radio", name=choice).click()
        expect(page.get_by_text(reply)).to_be_visible()

    page.get_by_placeholder("your answer").first.fill("33/40")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Right: (18 + 15) / 40")).to_be_visible()

    assert lab.slide_to_both_ends() == 7
    expect(page.locator(".katex-html")).to_contain_text("=0.00")

    def upload(text):
        page.locator("input[type=file]").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": text})

    upload(b"item,rater,value\n1,ann,a\n2,ann,b\n")
    expect(page.get_by_text("needs two raters")).to_be_visible()
    upload(b"item,=ann,<img src=//x.example/a>\n1,a,a\n2,b,b\n3,a,b\n4,b,b\n")
    expect(page.get_by_text("<img src=//x.example/a>").first).to_be_visible()
    figures = lab.download("Download these figures")
    assert figures.set_index("statistic").at["cohen", "value"] == "0.5"
