import doctest
import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import skinlab.stats as sl
from skinlab.errors import SkinlabError
from skinlab.stats import raters, rates

A, B = [1, 1, 0, 0, 1, 1], [1, 0, 0, 0, None, None]


def pairs(table):
    table = np.asarray(table)
    return np.divmod(np.repeat(np.arange(table.size), table.ravel()), len(table))


def test_a_value_that_nobody_used_keeps_its_place_on_the_scale():
    a, b = [0, 2, 3, 4, 0, 2], [2, 2, 3, 3, 0, 0]
    assert sl.kappa(a, b, scale=range(5), weights="quadratic").value == pytest.approx(40 / 67)
    assert sl.alpha({"a": a, "b": b}, scale=range(5), level="ordinal").value == pytest.approx(0.7481, abs=1e-4)


def test_words_are_weighted_in_their_declared_order():
    a, b, order = ["low", "mid", "high", "high"], ["mid", "mid", "high", "mid"], ["low", "mid", "high"]
    assert sl.kappa(a, b, scale=order, weights="quadratic").value == pytest.approx(3 / 7)
    ordered = [pd.Categorical(values, order, ordered=True) for values in (a, b)]
    assert sl.kappa(*ordered, weights="quadratic").value == pytest.approx(3 / 7)
    for unordered in [(a, b), map(pd.Categorical, (a, b))]:
        with pytest.raises(SkinlabError, match="order of the values"):
            sl.kappa(*unordered, weights="quadratic")


@pytest.mark.parametrize("scale", [None, ["ok", "bad"]])
def test_constant_ratings_are_undefined(scale):
    same = ["ok"] * 3
    frame = {"a": same, "b": same}
    results = [f(same, same, scale=scale) for f in (sl.kappa, sl.mcc)]
    results += [sl.fleiss(frame, scale=scale), sl.alpha(frame, scale=scale), sl.ac1(frame)]
    results += [sl.alpha([[2, 2]] * 3, level=level) for level in ("ordinal", "interval")]
    for result in results:
        assert np.isnan([result.value, result.low, result.high]).all()
        assert "is the same" in result.note


def test_a_judge_that_accepts_everything():
    people, judge = [0] * 10 + [1] * 90, [1] * 100
    assert sl.kappa(people, judge).value == 0
    assert math.isnan(sl.mcc(people, judge).value)
    assert "single value" in sl.mcc(people, judge).note
    assert sl.agreement(people, judge).value == 0.9
    assert sl.ac1({"people": people, "judge": judge}).value == pytest.approx(0.89, abs=0.005)


def test_small_tables():
    assert sl.kappa(*pairs([[6, 4], [2, 88]])).value == pytest.approx(0.634, abs=5e-4)
    assert sl.mcc(*pairs([[6, 4], [2, 88]])).value == pytest.approx(0.639, abs=5e-4)
    assert sl.kappa(*pairs([[18, 4], [3, 15]])).value == pytest.approx(0.648, abs=5e-4)


@pytest.mark.parametrize("table", [[[9, 0], [0, 1]], [[18, 1], [0, 1]]])
def test_one_rare_case_gives_a_wide_interval_inside_the_range(table):
    result = sl.kappa(*pairs(table))
    assert -1 <= result.low < 0.2 < 0.9 < result.high <= 1


def test_a_panel_with_a_gap():
    frame = [[1, 1, 1], [1, 0, None], [0, 0, 0], [1, 1, 0], [None, 1, None]]
    assert sl.fleiss(frame).value == pytest.approx(0.161, abs=5e-4)
    assert sl.alpha(frame).value == pytest.approx(1 / 3)
    assert (sl.alpha(frame).n, sl.alpha(frame).note[:15]) == (4, "Left out 1 item")


def test_a_failed_call_is_not_a_zero():
    result = sl.kappa([1, 1, 1, 0, 0, 0], [1, 1, None, 0, 0, 0])
    assert (result.value, result.n) == (1, 5)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (tuple(A), iter(B)),
        (np.array(A), np.array(B, dtype=float)),
        (np.array(A, dtype=np.uint8), np.ma.masked_invalid(np.array(B, dtype=float))),
        (pd.Series(A), pd.Series(B, dtype="Int64")),
        (pd.Series(A, dtype="category"), pd.Series(B, dtype="int64[pyarrow]")),
        (np.array(A, dtype=bool), pd.Series(B, dtype="boolean")),
        ([bool(value) for value in A], [1.0, 0, False, 0, pd.NA, math.nan]),
        (["1", "1.0", "0", " 0", "1", "1"], B),
        (np.array(["ok", "OK", "bad", "bad", " ok", "ok"]), pd.Series(["ok", "bad", "Bad", "bad", "", None])),
        (dict(enumerate(A)), dict(enumerate(B))),
    ],
)
def test_every_container_and_kind_of_gap_gives_the_same(a, b):
    assert sl.kappa(a, b) == sl.kappa(A, B)
    assert (sl.kappa(A, B).value, sl.kappa(A, B).n) == (0.5, 4)


def test_a_scale_may_tell_letter_case_apart():
    assert sl.kappa(list("aAaA"), list("AaAa"), scale=["a", "A"]).value == -1


@pytest.mark.parametrize("index", [list("pqrstu"), pd.MultiIndex.from_product([["x", "y"], [1, 2, 3]])])
def test_series_are_joined_on_their_index(index):
    a = pd.Series([0, 0, 0, 1, 1, 1], index=index)
    groups = pd.Series(list("gghhii"), index=index)
    assert sl.kappa(a, a[::-1]).value == 1
    assert sl.kappa(a, a[::-1], groups=groups[::-1]) == sl.kappa(a.tolist(), a.tolist(), groups=groups.tolist())
    partial = sl.kappa(a.iloc[1:], a.iloc[:-1], groups=groups)
    assert (partial.value, partial.n, partial.note) == (1, 4, "Left out 2 not in every index.")
    frame = pd.DataFrame({"a": a, "b": [0, 1, 0, 1, 1, 0]})
    assert sl.fleiss(frame, groups=groups.sample(frac=1, random_state=1)) == sl.fleiss(frame, groups=groups)


def test_a_labelled_cost_matrix_is_read_by_its_labels():
    a, b = list("xxyyzzxy"), list("xyyzzxxy")
    costs = pd.DataFrame([[0, 1, 9], [2, 0, 1], [1, 5, 0]], index=list("xyz"), columns=list("xyz"))
    expected = sl.kappa(a, b, scale=list("xyz"), weights=costs.to_numpy())
    assert sl.kappa(a, b, scale=list("xyz"), weights=costs.iloc[::-1, [1, 0, 2]]) == expected


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sl.kappa([1, 2, 7], [1, 2, 2], scale=[1, 2, 3]), "a has 7 in row 2, which is not on the scale"),
        (lambda: sl.fleiss(pd.DataFrame({"x": [1], "y": [4]}, index=["p"]), scale=[1, 2]), "'y' has 4 in row 'p'"),
        (lambda: sl.kappa([1, 2, 3], [1, 2]), "a has 3 values but b has 2"),
        (lambda: sl.kappa(A, A, groups=[1, 2]), "groups has 2"),
        (lambda: sl.kappa(A, A, groups=B), "groups has no value in row 4"),
        (lambda: sl.kappa(A, A, dimensions=B), "dimensions has no value"),
        (lambda: sl.kappa(A, A, sample_weight=[-1] * 6), "sample_weight is -1"),
        (lambda: sl.kappa(A, A, weights="linear"), "order of the values"),
        (lambda: sl.kappa(A, A, scale=[0, 1], weights="cubic"), "weights is 'cubic'"),
        (lambda: sl.kappa(A, A, scale=[0, 1], weights=A), "sample_weight"),
        (lambda: sl.kappa(A, A, scale=[0, 1], weights=np.eye(2)), "0 on the diagonal"),
        (lambda: sl.kappa(A, A, scale=[0, 1, 1]), "each value once"),
        (lambda: sl.kappa(A, A, scale=5), "List every value"),
        (lambda: sl.kappa(A, A, scale={"x": [0, 1]}, dimensions=list("xxxyyy")), "none for 'y'"),
        (lambda: sl.kappa(A, [0.91, 0.8, 0.1, 0.3, 0.7, 0.6]), "b holds 0.91"),
        (lambda: sl.kappa(A, [math.inf] * 6), "b holds inf"),
        (lambda: sl.kappa(range(500), range(500)), "500 different values"),
        (lambda: sl.kappa(["ok"] * 30, [f"I liked number {at}." for at in range(30)]), "free text"),
        (lambda: sl.kappa(A, ["yes", "no"] * 3), "b holds words but a holds numbers"),
        (lambda: sl.kappa("abc", "abd"), "must be a list"),
        (lambda: sl.kappa(np.eye(2), np.eye(2)), "must be a list"),
        (lambda: sl.kappa([[1], [2]], [1, 2]), "holds lists"),
        (lambda: sl.kappa(pd.Series([1, 2], list("pp")), pd.Series([1, 2], list("pq"))), "'p' more than once"),
        (lambda: sl.kappa(pd.Series([1], ["1"]), pd.Series([1], [1])), "no item in common"),
        (lambda: sl.kappa(pd.Series(A), pd.Series(A)[::-1], groups=A), "groups cannot be matched by position"),
        (lambda: sl.fleiss(A), "two or more raters"),
        (lambda: sl.alpha([[1, 2]], level="ratio"), "level is 'ratio'"),
        (lambda: sl.alpha([["low", "high"]], level="ordinal"), "order of the values"),
        (lambda: sl.agreement(A, A, within=1), "order of the values"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(SkinlabError, match=message):
        call()


@pytest.mark.parametrize("options", [{}, {"groups": []}, {"dimensions": []}, {"sample_weight": []}])
def test_no_items_is_undefined(options):
    result = sl.kappa([], [], **options)
    assert (result.n, str(result)) == (0, "undefined (n = 0). No item has ratings to compare.")


def test_one_group_has_a_value_but_no_interval():
    result = sl.kappa(A, B, groups=["p"] * 6)
    assert result.value == 0.5
    assert math.isnan(result.low)
    assert "two independent" in result.note


def test_chance_is_taken_inside_each_dimension():
    a, b = np.hstack([pairs([[81, 9], [9, 1]]), pairs([[1, 9], [9, 81]])])
    assert sl.kappa(a, b).value == pytest.approx(0.64)
    assert sl.kappa(a, b, dimensions=["x"] * 100 + ["y"] * 100).value == 0


def test_each_dimension_may_have_its_own_scale():
    a, b = [1, 2, 3, 3, "no", "yes", "yes"], [2, 2, 3, 2, "no", "yes", "no"]
    scale = {"depth": [1, 2, 3], "safe": ["no", "yes"]}
    result = sl.kappa(a, b, scale=scale, weights="quadratic", dimensions=["depth"] * 4 + ["safe"] * 3)
    assert result.value == pytest.approx(1 - (0.5 + 1) / (0.875 + 5 / 3))


def test_agreement_within_one():
    a, b = [1, 2, 3, 5, None], [1, 3, 5, 5, 1]
    assert sl.agreement(a, b).value == 0.5
    assert sl.agreement(a, b, within=1, scale=range(1, 6)).value == 0.75
    assert math.isnan(sl.agreement(A, B, within=1, scale=[0, 1]).value)


def test_a_difference_uses_only_items_that_all_three_rated():
    truth, first = pairs([[18, 4], [3, 15]])
    result = sl.kappa_difference([*truth, 0], [*first, 1], [*truth, None])
    assert result.value == pytest.approx(sl.kappa(truth, first).value - 1)
    assert result.n == 40
    assert result.low < result.value < result.high < 0


@pytest.mark.parametrize("module", [raters, rates])
def test_docstring_examples(module):
    result = doctest.testmod(module)
    assert result.attempted
    assert not result.failed


def test_kappa_and_the_gates_statistics_load_nothing_heavy():
    program = (
        "import sys, skinlab.stats as s; s.kappa([0, 1], [0, 1]); s.cases_for_budget(0.02); s.cases_to_show(0.1, 0.2);"
        "s.regression_chance(1, 1, 3); s.corrected_rate([1, 0, 1]).lower();"
        "print([name for name in ('statsmodels', 'pingouin', 'scipy.stats') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
