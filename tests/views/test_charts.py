import pandas as pd
import pytest

from skinlab.views import charts, sentences
from skinlab.views.theme import svg


def title(chart):
    return " ".join(chart.to_dict()["title"]["text"])


def test_charts_are_valid_and_titled_with_their_finding(skincare_report):
    report = skincare_report
    assert "unreliable on fine lines" in title(charts.kappa_by_dimension(report.calibration, report.ceiling))
    assert "people agree too little on dullness" in title(charts.people_beside_judge(report.ceiling))
    assert title(charts.judges_compared(report.judges)).startswith("1 of 3 judges has a permission")
    assert "“reject” and the judge said “accept”" in title(charts.confusion_matrices(report.calibration.confusion))


def test_a_confusion_matrix_keeps_the_order_of_its_scale_and_takes_a_click():
    values = ["low", "high"]
    cells = pd.DataFrame({"dimension": "d", "truth": ["low", "low", "high", "high"], "given": values * 2})
    chart = charts.confusion_matrix(cells.assign(count=[5, 2, 1, 9]), selection=charts.cell_selection())
    assert title(chart) == "In 2 of 3 disagreements, the people said “low” and the judge said “high”"
    assert chart.to_dict()["params"][0]["select"]["fields"] == ["truth", "given"]
    assert svg(chart).index(">low<") < svg(chart).index(">high<")


def test_control_characters_in_a_label_do_not_stop_the_picture():
    values = ["a\x07\x08\x0b\uffff", "C:\\big"]
    cells = pd.DataFrame({"dimension": "d", "truth": values, "given": values, "count": 1})
    assert ">C:\\big<" in svg(charts.confusion_matrix(cells))


def test_many_pairs_become_a_grid_of_the_busiest_raters():
    rows = [(f"r{a}", f"r{b}", False, a + b, 0, 0.5, 0.4, 0.6) for a in range(20) for b in range(a)]
    columns = ["first", "second", "with_judge", "n", "exact", "kappa", "low", "high"]
    picture = svg(charts.rater_pairs(pd.DataFrame(rows, columns=columns)))
    assert ">r19<" in picture
    assert ">r0<" not in picture
    assert "busiest" in picture


@pytest.mark.parametrize(
    ("share", "text"), [(0, "0%"), (0.0002, "under 0.1%"), (0.004, "0.4%"), (0.996, "99.6%"), (1, "100%")]
)
def test_a_share_is_never_rounded_to_none_or_all(share, text):
    assert sentences.percent(share) == text
