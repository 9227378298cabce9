import json
import math

import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import skinlab as sl
from skinlab.study.table import read_table

RUBRIC = '[dimensions.fit]\nvalues = [0, 1, 2, 3, 4]\nordered = true\nnot_applicable = "0"\n'
YES, NO = (3,), (3, 1)


def split(study, **sizes):
    parts = [part for part, size in sizes.items() for _ in range(size)]
    study.save("split.csv", pd.DataFrame({"item": study.items.index, "part": parts}))


@pytest.fixture
def study(make_study, rate):
    """People reject i0 to i19 of 100. `old` catches 8 of them; `new` catches 18, and wrongly flags i99."""
    study = make_study(RUBRIC, 100)
    rate(study, "run", "system", [3] * 100)
    rate(study, "chemist", "human", [NO] * 20 + [YES] * 80, run="run")
    rate(study, "old", "judge", [NO] * 8 + [YES] * 92, run="run", fingerprint="a")
    rate(study, "new", "judge", [NO] * 18 + [YES] * 81 + [NO], run="run", fingerprint="b")
    return study


def test_the_paired_difference_and_the_cases(study):
    result, truth = sl.compare_judges(study, "new", "old"), [1] * 20 + [0] * 80
    kappas = [cohen_kappa_score(truth, given) for given in ([1] * 18 + [0] * 81 + [1], [1] * 8 + [0] * 92)]
    assert result.sides["kappa"].tolist() == pytest.approx([*kappas, 0])
    assert result.difference.value == pytest.approx(kappas[0] - kappas[1])
    assert 0 < result.difference.low < result.difference.value < result.difference.high
    assert (result.verdict, result.fixed, result.broken, result.part) == ("better", 10, 1, "all")
    assert result.cases.iloc[0].tolist()[:7] == ["i99", "fit", "broken", "3", "accept", "accept", "reject"]
    assert sl.compare_judges(study, "old", "new").verdict == "worse"
    assert result.sides["kappa"][0] == sl.calibration(study, "new").overall.kappa.value


def test_the_baseline_agrees_often_and_catches_nothing(study):
    result = sl.compare_judges(study, "old")
    baseline = result.sides.iloc[-1]
    assert baseline[["judge", "exact", "kappa", "caught", "bad"]].tolist() == ["accept everything", 80, 0, 0, 20]
    assert (result.earlier, result.fixed, result.broken, len(result.sides)) == ("accept everything", 8, 0, 2)
    assert (baseline["low"], baseline["high"]) == (0, 0)
    assert result.difference == sl.calibration(study, "old").overall.kappa


def test_a_judge_cannot_win_by_failing_on_hard_items(study, rate):
    rate(study, "shy", "judge", [NO] * 20 + [YES] * 60 + ["error"] * 20, run="run", fingerprint="c")
    result = sl.compare_judges(study, "shy", "old")
    assert result.difference.low > 0
    assert (result.verdict, result.difference.n, result.sides["failed"][0]) == ("cannot_tell", 80, 20)
    assert "flatter" in result.notes[0]


def test_judges_with_nothing_in_common(study, rate, command):
    rate(study, "other", "judge", [(2,)] * 100, fingerprint="d")
    result = sl.compare_judges(study, "other", "old")
    assert (math.isnan(result.difference.value), result.verdict) == (True, "cannot_tell")
    assert "no answer in common" in command("compare", study.path, "other", "old").output
    rate(study, "direct", "judge", [2] * 100)
    assert command("compare", study.path, "direct", "old").exit_code == 2


def test_nothing_lists_a_verdict_on_the_test_part(study, rate, command, tmp_path):
    split(study, test=15, dev=85)
    study.save("items.csv", study.items.assign(group=study.items["group"].replace({"i15": "i0"})))
    rate(study, "again", "judge", [YES] * 100, run="run", fingerprint="b")
    assert sl.compare_judges(study, "new", "old", part="test").fixed == 7
    listings = [
        sl.compare_judges(study, "new", "old", part="all").cases,
        sl.repeatability(study, "new").cases,
        sl.summary(study, "new").floor,
    ]
    assert [set(listing["item"]) for listing in listings] == [{"i16", "i17", "i99"}] * 3
    command("summary", study.path, "new", "--export", "out.csv")
    assert read_table(tmp_path / "out.csv").cells["item"].tolist() == [f"i{at}" for at in range(16, 100)]


def test_repeatability(study, rate, command):
    assert "has no repeat" in command("repeatability", study.path, "new").output
    rate(study, "again", "judge", [NO] * 16 + [YES] * 83 + ["error"], run="run", fingerprint="b")
    result = sl.repeatability(study, "new")
    expected = sl.fleiss(pd.DataFrame({"a": [1] * 18 + [0] * 81, "b": [1] * 16 + [0] * 83}))
    assert (result.sources, result.unanswered, result.same.value) == (["new", "again"], 1, pytest.approx(97 / 99))
    assert result.kappa.value == pytest.approx(expected.value)
    assert result.cases["answers"].tolist() == [["reject", "accept"]] * 2
    assert "differ on 2 of 99 answers" in command("repeatability", study.path, "new").output
    assert sl.compare_judges(study, "again", "new").broken == 2


def test_the_summary_of_reviews(study, command):
    result = json.loads(command("summary", study.path, "new", "--json").stdout)
    assert [result[key] for key in ("passed", "failed", "unknown", "cost")] == [81, 19, 0, None]
    assert result["dimensions"][0] == {
        "dimension": "fit",
        "n": 100,
        "rejected": 19,
        "mean": pytest.approx(2.62),
        "commonest": "3",
        "at_floor": 19,
    }
    assert (sl.summary(study, "run").passed, sl.summary(study, "run").failed) == (80, 20)


def test_direct_ratings_with_a_pass_rule(make_study, rate):
    study = make_study(RUBRIC + "[pass_rule]\nfit = 3\n", 5)
    rate(study, "person", "human", [0, 1, 2, 4, 4])
    rate(study, "model", "judge", [0, 1, 3, 4, "error"])
    result = sl.summary(study, "model")
    assert (result.passed, result.failed, result.unknown, len(result.errors)) == (3, 1, 1, 1)
    assert (result.dimensions["mean"][0], result.floor["item"].tolist()) == (pytest.approx(8 / 3), ["i1"])
    sides = sl.compare_judges(study).sides
    assert sides[["exact", "caught", "bad"]].to_numpy().tolist() == [[3, 1, 2], [1, 0, 2]]


def test_the_export_puts_values_and_reasons_side_by_side(study, command, tmp_path):
    for name in ("chemist", "new"):
        rows = study.table(f"ratings/{name}.csv", ["item"])
        study.save(f"ratings/{name}.csv", rows.assign(reason=f"={name} on " + rows["item"]))
    assert command("summary", study.path, "new", "--export", "out.csv").exit_code == 0
    row = read_table(tmp_path / "out.csv").cells.set_index("item").loc["i19"]
    assert row[["agree", "people verdict", "people value", "judge verdict"]].tolist() == ["no", "reject", "1", "accept"]
    assert row[["judge reason", "chemist: reason", "item text"]].tolist() == [
        "=new on i19",
        "=chemist on i19",
        "text of i19",
    ]
    assert ",=" not in (tmp_path / "out.csv").read_text()


def test_the_default_is_the_previous_version_on_the_same_run(study, rate):
    rate(study, "elsewhere", "judge", [YES] * 100, fingerprint="c")
    rate(study, "again", "judge", [YES] * 100, run="run", fingerprint="b")
    assert [sl.compare_judges(study, name).earlier for name in ("new", "again")] == ["old", "old"]


def test_few_shot_items_are_in_no_figure_about_a_judge(study, rate):
    split(study, fewshot=10, dev=90)
    rate(study, "again", "judge", [YES] * 10 + [NO] * 8 + [YES] * 81 + [NO], run="run", fingerprint="b")
    new, again = (sl.summary(study, name) for name in ("new", "again"))
    assert (new.items, new.examples, new.failed) == (again.items, again.examples, again.failed) == (90, 10, 9)
    assert new.dimensions.equals(again.dimensions) and sl.summary(study, "run").items == 100
    assert (sl.repeatability(study, "new").same.value, sl.repeatability(study, "new").same.n) == (1, 90)


def test_a_judge_that_falls_short_is_told_what_a_fit_would_give_and_the_fit_can_be_compared(command):
    study = sl.init("study", "summaries").study
    forecast = sl.summary(study, study.judge()).outlook
    assert forecast.fitted > forecast.before
    assert "skinlab fit study --name fitted" in command("summary", "study", study.judge()).output
    sl.fit(study, "fitted")
    result = sl.compare_judges(study, "fitted")
    assert (result.earlier, result.verdict) == (forecast.best, "better")
    assert "its answers are cross-validated" in result.notes[-1]
    assert "fitted covers" in command("summary", "study", "fitted", "--export", "out.csv").output


def test_a_judge_that_looks_good_gets_no_forecast(study):
    assert sl.summary(study, "new").outlook is None


def test_results_print_briefly_and_a_comparison_draws_itself(study):
    result = sl.compare_judges(study, "new", "old")
    assert repr(result).splitlines()[0] == '"new" is better than "old"'
    assert result.chart().to_dict()["title"]["text"] == ["Where new differs from old"]
    assert "81; with a rejection: 19" in sl.summary(study, "new")._repr_html_()
