import re

import pandas as pd
import pytest

import skinlab as sl
from skinlab.study.settings import Thresholds
from skinlab.text import percent
from skinlab.views import calibration, confusion, rater_pairs
from skinlab.views.theme import PHONE_WIDTH, svg, untitled, wide_and_narrow


def title(chart):
    return " ".join(chart.to_dict()["title"]["text"])


def test_charts_are_valid_and_titled_with_their_finding():
    study = sl.Study.open("skincare")
    assert "unreliable on fine lines" in title(sl.calibration(study).chart())
    assert "people agree too little on dullness" in title(sl.ceiling(study).chart())
    assert title(sl.rank_judges(study).chart()) == "“judge-v3” leads the 3 judges"
    assert "“reject” and judge-v3 said “accept”" in title(sl.calibration(study).confusion_chart(by_dimension=True))
    assert "Lenient on fine lines" in title(sl.bias(study).chart())


def marks(chart):
    """The rows that an interval chart draws."""
    return pd.DataFrame(max(chart.to_dict(validate=False)["datasets"].values(), key=len))


def test_people_are_diamonds_and_the_judge_a_dot_in_every_chart(skincare_report):
    of_judge = marks(calibration.chart(skincare_report.calibration, skincare_report.ceiling))
    of_people = marks(skincare_report.ceiling.chart())
    assert of_judge.groupby("beside")["shape"].agg(set).to_dict() == {False: {"circle"}, True: {"diamond"}}
    assert of_people.groupby("beside")["shape"].agg(set).to_dict() == {False: {"diamond"}, True: {"circle"}}


def test_a_charts_notes_agree_with_the_words_above_it(skincare_report):
    notes = marks(skincare_report.calibration.chart()).set_index("label")["note"].drop("All dimensions")
    assert (notes["redness"], (notes == "Supervised").sum()) == ("A person reviews", 7)
    assert marks(skincare_report.ranking.chart())["note"].tolist() == ["Leads", "", ""]


def test_a_phones_picture_is_narrow_with_the_same_words_at_the_same_size(skincare_report):
    wide, narrow = wide_and_narrow(untitled(skincare_report.ceiling.chart())[0])
    assert int(re.search(r'width="(\d+)"', narrow)[1]) == PHONE_WIDTH
    assert set(re.findall(r'font-size="(\w+)"', narrow)) == {"12px"}
    assert re.findall(">([^<]+)</text>", narrow) == re.findall(">([^<]+)</text>", wide)


def test_a_confusion_matrix_keeps_the_order_of_its_scale_and_takes_a_click():
    values = ["low", "high"]
    cells = pd.DataFrame({"dimension": "d", "truth": ["low", "low", "high", "high"], "given": values * 2})
    chart = confusion.confusion_matrix(cells.assign(count=[5, 2, 1, 9]), selection=confusion.cell_selection())
    assert title(chart) == "In 2 of 3 disagreements, the people said “low” and the judge said “high”"
    assert chart.to_dict()["params"][0]["select"]["fields"] == ["truth", "given"]
    assert svg(chart).index(">low<") < svg(chart).index(">high<")


def test_control_characters_in_a_label_do_not_stop_the_picture():
    values = ["a\x07\x08\x0b\uffff", "C:\\big"]
    cells = pd.DataFrame({"dimension": "d", "truth": values, "given": values, "count": 1})
    assert ">C:\\big<" in svg(confusion.confusion_matrix(cells))


def test_many_pairs_become_a_grid_of_the_busiest_raters():
    rows = [(f"r{a}", f"r{b}", False, a + b, 0, 0.5, 0.4, 0.6) for a in range(20) for b in range(a)]
    columns = ["first", "second", "with_judge", "n", "exact", "kappa", "low", "high"]
    picture = svg(rater_pairs.chart(pd.DataFrame(rows, columns=columns), Thresholds()))
    assert ">r19<" in picture
    assert ">r0<" not in picture
    assert "busiest" in picture


@pytest.mark.parametrize(
    ("share", "text"), [(0, "0%"), (0.0002, "under 0.1%"), (0.004, "0.4%"), (0.996, "99.6%"), (1, "100%")]
)
def test_a_share_is_never_rounded_to_none_or_all(share, text):
    assert percent(share) == text
