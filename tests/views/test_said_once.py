"""A view says each thing once, and warns of what a rater cannot do."""

import re

import numpy as np
import pandas as pd
import pytest

import skinlab as sl
from skinlab.views import bias, gate
from skinlab.views.render import terminal


def printed(result):
    return terminal.render(result.blocks())


def scored_labels():
    random = np.random.default_rng(0)
    truth = random.random(200) < 0.5
    scores = (0.3 + 0.4 * truth + random.normal(0, 0.1, 200)).clip(0, 1).round(3)
    return pd.DataFrame({"item": range(200), "mira": np.where(truth, "pass", "fail"), "gpt": scores})


@pytest.fixture
def failing_gate():
    return sl.gate(sl.Study.open("shopping"), "v1", ["v2"])


def test_a_case_that_fails_several_checks_is_listed_under_the_narrowest(failing_gate):
    cases = {row.key: row.cases for row in gate.checks_block(failing_gate).rows}
    assert printed(failing_gate).count("Q10:") == 1
    assert cases["costly_errors"][0].startswith("Q10:")
    assert cases["regressions"][-1] == "8 cases: see Costly mistakes"
    assert cases["overall_rate"][-2:] == ["8 cases: see Costly mistakes", "6 cases: see Regressions"]
    assert len(cases["overall_rate"][:-2]) + 8 + 6 == 50 - 30


def test_for_a_ci_server_each_check_keeps_all_its_cases(failing_gate):
    counts = {row.key: len(row.cases) for row in gate.checks_block(failing_gate, most=None).rows}
    assert (counts["overall_rate"], counts["costly_errors"], counts["regressions"]) == (20, 8, 14)


def test_a_judge_that_is_harsh_everywhere_is_called_so_once():
    (line,) = bias.findings(sl.bias(sl.Study.open("summaries")), "harsh").lines
    assert re.fullmatch(r"Harsh: .* by 1.01 steps .* all 3 dimensions, and most on coverage: 1.13 steps .*", line)


def test_a_bias_against_the_overall_one_keeps_its_own_line():
    truth = np.random.default_rng(0).integers(2, 5, 200)
    shifts = {"facts": -1, "style": -1, "length": -1, "tone": 1}
    labels = pd.concat(
        pd.DataFrame({"item": range(200), "dimension": name, "mira": truth, "gpt": truth + shift})
        for name, shift in shifts.items()
    )
    study = sl.study_from(labels, judges=["gpt"], scale=[1, 2, 3, 4, 5])
    lines = bias.findings(sl.bias(study), "gpt").lines
    assert [line.partition(":")[0] for line in lines] == ["Harsh", "Lenient on tone"]


@pytest.mark.parametrize("is_split", [False, True])
def test_a_judge_that_needs_a_cut_gets_one_next_step(is_split):
    study = sl.study_from(scored_labels(), judges=["gpt"])
    if is_split:
        sl.split(study)
    text = printed(sl.trust(study))
    assert text.count("Next:") == 1
    assert re.findall(r"(?m)^skinlab (\w+)", text) == (["fit"] if is_split else ["split", "fit"])


def test_a_calibration_gives_its_figures_in_a_table():
    text = printed(sl.trust(sl.Study.open("shopping")))
    for row in ("Same answer +125 of 132", r"Bad questions caught \(pass rule\) +8 of 11", "Permission +Not yet shown"):
        assert re.search(row, text)
    assert (text.count("Next:"), text.count("simulated")) == (1, 1)


def test_items_with_no_text_are_named_by_init_and_counted_by_their_sheet(tmp_path):
    texts = [f"A long enough answer, number {number}, for a person to read." for number in range(8)]
    labels = pd.DataFrame({"item": list("abcdefghij"), "text": [*texts, "", ""], "mira": ["good", "bad"] * 5})
    started = sl.init(tmp_path / "study", labels.assign(otto=labels["mira"]))
    assert "nothing for raters to see on 2 items: i, j." in printed(started)
    with_blank, whole = (
        sl.write_sheets(started.study, "Zoe", items=items, out=tmp_path / "sheets")[0]
        for items in (["a", "i"], ["a", "b"])
    )
    assert "nothing to read on 1 item for Zoe" in printed(with_blank)
    assert "nothing to read" not in printed(whole)


def test_agree_offers_a_fit_as_the_other_way_to_a_cut(tmp_path):
    scored_labels().to_csv(tmp_path / "labels.csv", index=False)
    text = printed(sl.agree(tmp_path / "labels.csv", judges=["gpt"]))
    assert re.findall(r"(?m)^(Next|Or): (\w+)", text) == [("Next", "To"), ("Or", "Fitting")]
