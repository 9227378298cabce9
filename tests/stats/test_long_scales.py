import numpy as np
import pytest

from skinlab.stats import disagreement, draw, draw_difference, moments, sampler, tables


def rated(sizes, groups, spread, seed=0):
    """Two raters near a truth that lies within `spread` of a quarter of the way up each scale."""
    rng = np.random.default_rng(seed)
    group, on = np.divmod(np.arange(groups * len(sizes)), len(sizes))
    top = np.array(sizes)[on] - 1
    truth = np.random.default_rng(9).normal(0.25, spread, len(on))
    a, b = (np.rint((truth + rng.normal(0, spread / 2, len(on))).clip(0, 1) * top).astype(int) for _ in range(2))
    return tables(a, b, costs=[disagreement(size, "quadratic") for size in sizes], dimension=on, groups=group)


@pytest.mark.parametrize(("sizes", "spread"), [((101,), 0.2), ((101,), 0.01), ((21, 5, 2), 0.2)])
def test_three_classes_give_the_limits_of_the_whole_scale(sizes, spread, monkeypatch):
    def figures():
        first, second = rated(sizes, 40, spread), rated(sizes, 40, spread, seed=1)
        draws = [draw(first), draw(first, "alpha"), draw_difference(first, second)]
        limits = [limit for one in draws for limit in (one.lower(), one.upper())]
        return limits, [one.groups_needed(one.value - 0.03) for one in draws]

    limits, needed = figures()
    monkeypatch.setattr(moments, "LONG_SCALE", 1_000)
    assert figures() == (pytest.approx(limits, abs=1e-5), pytest.approx(needed, abs=1))


def test_many_groups_on_many_long_scales_get_nearly_the_large_sample_limits(monkeypatch):
    weighed = draw(rated((101,) * 8, 320, 0.3)).estimate()
    monkeypatch.setattr(sampler, "_MOST_CORRELATED", 10_000)
    approximate = draw(rated((101,) * 8, 320, 0.3)).estimate()
    assert (weighed.low, weighed.high) != (approximate.low, approximate.high)
    assert (weighed.low, weighed.high) == pytest.approx((approximate.low, approximate.high), abs=0.003)
