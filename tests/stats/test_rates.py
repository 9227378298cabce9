import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

import skinlab.stats as sl
from skinlab.errors import SkinlabError


@pytest.mark.parametrize(
    ("successes", "n", "low", "high"), [(29, 40, 57, 84), (72, 100, 63, 80), (288, 400, 67, 76), (720, 1000, 69, 75)]
)
def test_wilson(successes, n, low, high):
    result = sl.proportion(np.int64(successes), n)
    assert (round(100 * result.low), round(100 * result.high), result.n) == (low, high, n)


def test_wilson_at_the_ends():
    assert sl.proportion(20, 20).low == pytest.approx(0.8389, abs=1e-4)
    assert (sl.proportion(20, 20).high, sl.proportion(0, 20).low) == (1, 0)
    assert math.isnan(sl.proportion(0, 0).value)


@pytest.mark.parametrize(("errors", "n"), [(0, 100), (1, 236), (7, 9), (9, 9), (0.4, 33.3)])
def test_exact_bounds_match_statsmodels(errors, n):
    found = sl.exact_bound(errors, n, upper=False), sl.exact_bound(errors, n)
    assert found == pytest.approx(proportion_confint(errors, n, alpha=0.1, method="beta"))


def test_no_cases_show_nothing():
    assert (sl.exact_bound(0, 0, upper=False), sl.exact_bound(0, 0)) == (0, 1)


def test_sizes():
    assert sl.cases_for_margin(0.72, 0.03) == 861
    assert [sl.cases_for_budget(0.02, errors) for errors in range(3)] == [149, 236, 313]
    assert sl.cases_to_tell_apart(0.72, 0.78) == sl.cases_to_tell_apart(0.78, 0.72) == 815


def test_cases_to_show():
    assert sl.cases_to_show(0, 0.02) == sl.cases_to_show(1, 0.98, upper=False) == 149
    n = sl.cases_to_show(0.01, 0.02)
    assert sl.exact_bound(0.01 * n, n) <= 0.02 < sl.exact_bound(0.01 * (n - 1), n - 1)
    assert sl.cases_to_show(0.02, 0.02) is sl.cases_to_show(0.03, 0.02) is None


def test_design_effect():
    assert sl.design_effect([1, 0, 0, 1], [1] * 4) == 1
    assert sl.design_effect([0] * 50, [8] * 50) == pytest.approx(4)
    assert sl.design_effect([8] * 10 + [0] * 40, [8] * 50) == pytest.approx(8, abs=0.2)
    assert sl.design_effect([1] * 50, [8] * 50) == 1
    assert sl.design_effect([], []) == 1


@pytest.mark.parametrize(("x", "y", "runs"), [(0, 0, 3), (1, 0, 1), (5, 2, 3), (3, 12, 4)])
def test_regression_chance_is_the_binomial_tail(x, y, runs):
    assert sl.regression_chance(x, y, runs) == pytest.approx(stats.binom.sf(x - 1, x + y, 1 / (runs + 1)))


def test_the_corrected_rate_weights_each_stratum_by_its_size():
    y, strata = [1, 1, 1, 0, 0, 1, None], list("aaaabbb")
    result = sl.corrected_rate(y, strata=strata, sizes={"a": 900, "b": 100})
    assert (result.value, result.n) == (0.725, 6)
    assert result.standard_error**2 == pytest.approx(0.81 * 0.25 / 4 + 0.01 * 0.5 / 2 + (0.81 / 4 + 0.01 / 2) ** 2 / 2)
    assert sl.corrected_rate(y, strata=strata, sizes=[900] * 4 + [100] * 3) == result


def test_a_good_judge_narrows_the_rate_and_a_useless_one_is_ignored():
    y = np.tile([1, 1, 1, 0], 25)
    alone, helped = sl.corrected_rate(y), sl.corrected_rate(y, y, judge_rate=0.8)
    assert (helped.value, helped.reliance) == pytest.approx((0.8, 1))
    assert helped.standard_error < alone.standard_error / 3
    assert sl.corrected_rate(y, 1 - y, judge_rate=0.3) == sl.corrected_rate(y, [1] * 100, judge_rate=0.9) == alone


def test_a_stratum_without_verdicts_leaves_the_rate_undefined():
    result = sl.corrected_rate(pd.Series([1, 1]), strata=["a", "a"], sizes={"a": 5, "b": 5})
    assert np.isnan([result.value, result.lower(), result.upper()]).all()
    assert "stratum b" in result.estimate().note


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sl.proportion(41, 40), "successes is 41"),
        (lambda: sl.proportion(math.nan, 40), "successes is nan"),
        (lambda: sl.proportion(1, "40"), "n is '40'"),
        (lambda: sl.cases_for_margin(72, 3), "rate is 72"),
        (lambda: sl.cases_for_budget(0), "budget is 0"),
        (lambda: sl.cases_to_tell_apart(0.5, 0.5), "two different rates"),
        (lambda: sl.design_effect([3], [2]), "no more errors than cells"),
        (lambda: sl.regression_chance(1, 1, 0), "at least one run"),
        (lambda: sl.corrected_rate([1, 0], [1, 0]), "judge_rate"),
        (lambda: sl.corrected_rate([1, 4]), "from 0 to 1"),
        (lambda: sl.corrected_rate([1, 0], strata=["a", "b"]), "together"),
        (lambda: sl.corrected_rate([1, 0], strata=["a", "a"], sizes=[5, 6]), "Stratum 'a' has no single size"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(SkinlabError, match=message):
        call()
