import numpy as np
import pytest
from scipy import stats

import skinlab.stats as sl
from skinlab.errors import SkinlabError


def two_raters(table, **options):
    table = np.asarray(table)
    a, b = np.divmod(np.repeat(np.arange(table.size), table.ravel()), len(table))
    return sl.tables(a, b, costs=sl.disagreement(len(table)), **options)


def slow_limits(a, b, groups, dimension, sizes, weights):
    """The interval of quadratic kappa as docs/reference/statistics.md states it, with no shortcut."""
    rng, draws, count = np.random.default_rng(0), 8000, groups.max() + 1
    weights = weights / weights.mean()
    mass = np.bincount(groups, weights)
    strength = (mass @ mass / mass.sum()) ** (2 / 3)
    level = stats.norm.cdf(np.sqrt((count + 1) / (count - 1)) * stats.t.ppf(0.025, count - 1))
    reweighting = rng.exponential(size=(draws, count))
    limits = []
    for disagreeing, agreeing, quantile in [(1, 0.5, level), (0.5, 1, 1 - level)]:
        observed = expected = 0
        for at, size in enumerate(sizes):
            tables, here = np.zeros((count, size, size)), dimension == at
            np.add.at(tables, (groups[here], a[here], b[here]), weights[here])
            shapes = np.where(np.eye(size), agreeing / size, disagreeing / size / (size - 1)) / len(sizes)
            summed = np.tensordot(reweighting, tables, 1) + strength * rng.gamma(shapes, size=(draws, size, size))
            costs = sl.disagreement(size, "quadratic")
            observed += (summed * costs).sum(axis=(1, 2))
            expected += ((summed.sum(axis=2) @ costs) * summed.sum(axis=1)).sum(axis=1) / summed.sum(axis=(1, 2))
        limits.append(np.quantile(1 - observed / expected, quantile))
    return limits


@pytest.mark.parametrize(
    ("table", "low", "high", "tolerance"),
    [
        ([[6, 4], [2, 88]], 0.305, 0.849, 0.02),
        ([[18, 4], [3, 15]], 0.330, 0.843, 0.02),
        ([[3, 0], [0, 27]], 0.397, 1, 0.05),
    ],
)
def test_known_limits(table, low, high, tolerance):
    result = sl.draw(two_raters(table)).estimate()
    assert (result.low, result.high) == pytest.approx((low, high), abs=tolerance)


@pytest.mark.parametrize(
    ("count", "sizes", "weighted"),
    [(30, [5], False), (60, [3], True), (20, [2, 3, 5], False), (90, [4] * 5, True), (600, [3, 5, 5], True)],
)
def test_the_shortcuts_give_the_limits_of_the_plain_method(count, sizes, weighted):
    rng = np.random.default_rng(count)
    groups, dimension = np.divmod(np.arange(count * len(sizes)), len(sizes))
    a, noise = rng.integers(0, np.array(sizes)[dimension], (2, len(groups)))
    b = np.where(rng.random(len(a)) < 0.7, a, noise)
    weights = rng.choice([1.0, 4.0] if weighted else [1.0], count)[groups]
    costs = [sl.disagreement(size, "quadratic") for size in sizes]
    grouped = groups if len(sizes) > 1 else None
    result = sl.draw(
        sl.tables(a, b, costs=costs, dimension=dimension, groups=grouped, sample_weight=weights)
    ).estimate()
    low, high = slow_limits(a, b, groups, dimension, sizes, weights)
    assert (result.low, result.high) == pytest.approx((low, high), abs=0.05 * (high - low))


def test_copies_inside_a_group_add_no_certainty():
    table = np.array([[18, 4], [3, 15]])
    alone = sl.draw(two_raters(table)).lower()
    assert sl.draw(two_raters(10 * table, groups=np.arange(400) // 10)).lower() == pytest.approx(alone, abs=0.04)
    assert sl.draw(two_raters(10 * table)).lower() > alone + 0.15


def test_a_smaller_tail_gives_a_lower_bound():
    draws = sl.draw(two_raters([[18, 4], [3, 15]]))
    assert draws.lower(0.005) < draws.estimate().low < draws.lower() < draws.value < draws.upper()
    with pytest.raises(SkinlabError, match="tail"):
        draws.lower(0.95)


def test_groups_needed_is_about_where_the_bound_clears():
    table = np.array([[9, 1], [1, 9]])
    needed = sl.draw(two_raters(table)).groups_needed(0.7)
    assert sl.draw(two_raters(round(needed / 20) * table)).lower() == pytest.approx(0.7, abs=0.015)
    assert sl.draw(two_raters(table)).groups_needed(0.9) is None


def test_people_against_a_judge_count_every_pair():
    people, judge = np.array([[0, 0], [0, 1], [1, 1], [1, 1], [0, 0]]), np.array([0, 1, 1, 0, 0])
    expected = sl.kappa(people.ravel(), np.repeat(judge, 2)).value
    assert sl.draw(sl.tables(people, judge, costs=sl.disagreement(2))).value == pytest.approx(expected)


def test_a_share_leaves_gaps_out():
    result = sl.share([1, 1, 0, sl.GAP], sample_weight=[1, 1, 6, 9]).estimate()
    assert (result.value, result.n) == (0.25, 3)


def test_a_mean_has_students_interval_over_groups():
    values = [1.0, 4, 2, 8, 5]
    expected = tuple(stats.ttest_1samp(values, 0).confidence_interval())
    for result in sl.mean([*values, np.nan]), sl.mean(np.repeat(values, 3), groups=np.arange(15) // 3):
        assert (result.low, result.high) == pytest.approx(expected)
