"""The coefficients against other libraries, on tables that Hypothesis makes up."""

import krippendorff
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.metrics import cohen_kappa_score, matthews_corrcoef
from statsmodels.stats import inter_rater

import skinlab.stats as sl

pytestmark = pytest.mark.filterwarnings("ignore:::sklearn", "ignore:::statsmodels", "ignore:::krippendorff")
examples = settings(max_examples=60, deadline=None, derandomize=True, database=None)
SCALE = [0, 1, 2, 3, 7]


def panels(most_raters, gaps=False):
    values = st.sampled_from(SCALE + [np.nan] * gaps)
    return arrays(float, st.tuples(st.integers(2, 25), st.integers(2, most_raters)), elements=values, fill=st.nothing())


def assert_matches(estimate, expected):
    assert estimate.value == pytest.approx(expected, abs=1e-9, nan_ok=True)
    if np.isnan(estimate.value) or estimate.n < 2:
        assert estimate.note
    else:
        assert estimate.low <= estimate.value <= estimate.high <= 1


@examples
@given(panels(2), st.sampled_from([None, "linear", "quadratic"]), st.integers(0, 9))
def test_kappa_matches_scikit_learn(frame, weights, seed):
    a, b = frame.T
    sample_weight = np.random.default_rng(seed).uniform(0.1, 5, len(a)) if seed else None
    expected = cohen_kappa_score(a, b, labels=SCALE, weights=weights, sample_weight=sample_weight)
    assert_matches(sl.kappa(a, b, scale=SCALE, weights=weights, sample_weight=sample_weight), expected)


@examples
@given(panels(2), arrays(float, (5, 5), elements=st.integers(1, 9)))
def test_kappa_with_costs_matches_statsmodels(frame, costs):
    np.fill_diagonal(costs, 0)
    table = np.histogram2d(*frame.T, bins=[*SCALE, 8])[0]
    expected = inter_rater.cohens_kappa(table, weights=costs, return_results=False)
    assert_matches(sl.kappa(*frame.T, scale=SCALE, weights=costs), expected)


@examples
@given(panels(2))
def test_mcc_matches_scikit_learn_where_it_is_defined(frame):
    expected = matthews_corrcoef(*frame.T) if np.ptp(frame, axis=0).all() else np.nan
    assert_matches(sl.mcc(*frame.T), expected)


@examples
@given(panels(5))
def test_fleiss_matches_statsmodels(frame):
    assert_matches(sl.fleiss(frame), inter_rater.fleiss_kappa(inter_rater.aggregate_raters(frame)[0]))


@examples
@given(panels(5, gaps=True), st.sampled_from(["nominal", "ordinal", "interval"]), st.sampled_from([None, SCALE]))
def test_alpha_matches_krippendorff(frame, level, scale):
    pairable = frame[(~np.isnan(frame)).sum(axis=1) > 1]
    expected = np.nan
    if len(set(pairable[~np.isnan(pairable)])) > 1:
        expected = krippendorff.alpha(frame.T, level_of_measurement=level, value_domain=SCALE)
    assert_matches(sl.alpha(frame, level=level, scale=scale), expected)


@examples
@given(panels(3, gaps=True), st.integers(0, 99), st.sets(st.sampled_from(["groups", "dimensions", "sample_weight"])))
def test_the_order_of_the_rows_changes_nothing(frame, seed, given):
    rng = np.random.default_rng(seed)
    beside = {
        "groups": rng.choice(list("pqrstuvw"), len(frame)),
        "dimensions": rng.choice(list("xyz"), len(frame)),
        "sample_weight": rng.choice([0, 0.1, 1 / 3, 7.7], len(frame)),
    }

    def results(order):
        options, rows = {name: beside[name][order] for name in given}, frame[order]
        found = [sl.kappa(rows[:, 0], rows[:, 1], **options), sl.alpha(rows, level="ordinal", **options)]
        return [(result.value, result.low, result.high) for result in found]

    np.testing.assert_array_equal(results(np.arange(len(frame))), results(rng.permutation(len(frame))))
