"""How often the intervals hold the truth, in seeded simulations. Run this file to print a table from more samples."""

from functools import cache

import numpy as np
import pytest
from scipy.special import ndtr

import skinlab.stats as sl

# name: (items, dimensions, the share of each class, the raters' mean chance of a slip)
DESIGNS = {
    "30 x 1, 90% accepted": (30, 1, (0.1, 0.9), 0.15),
    "30 x 1, five values": (30, 1, (0.05, 0.1, 0.2, 0.4, 0.25), 0.25),
    "90 x 1, 90% accepted": (90, 1, (0.1, 0.9), 0.15),
    "30 x 11, three values": (30, 11, (0.15, 0.25, 0.6), 0.25),
    "90 x 11, 90% accepted": (90, 11, (0.1, 0.9), 0.15),
}
# name: (the statistic, its weights, the raters it compares, whether chance is taken inside each dimension)
COEFFICIENTS = {
    "kappa": ("kappa", None, 2, False),
    "linear kappa": ("kappa", "linear", 2, False),
    "quadratic kappa": ("kappa", "quadratic", 2, False),
    "within-dimension kappa": ("kappa", "quadratic", 2, True),
    "MCC": ("mcc", None, 2, False),
    "Fleiss": ("kappa", None, 3, False),
    "nominal alpha": ("alpha", None, 3, False),
    "ordinal alpha": ("ordinal_alpha", None, 3, False),
    "interval alpha": ("alpha", "quadratic", 3, False),
    "AC1": ("ac1", None, 3, False),
    "exact agreement": ("exact", None, 2, False),
    "difference of kappas": ("difference", None, 3, False),
}


def ratings(rng, items, dimensions, shares, slip):
    """Three raters. An item's cells share a quality and a difficulty, and dimensions differ in prevalence."""
    quality = np.sqrt(0.4) * rng.normal(size=(items, 1, 1)) + np.sqrt(0.6) * rng.normal(size=(items, dimensions, 1))
    shift = np.linspace(-0.3, 0.3, dimensions)[:, None] * (dimensions > 1)
    slips = rng.random((items, dimensions, 3)) < rng.beta(1, 1 / slip - 1, (items, 1, 1))
    seen = np.where(slips, rng.normal(size=slips.shape), quality) + shift
    return np.searchsorted(np.cumsum(shares)[:-1], ndtr(seen)).reshape(-1, 3)


def measure(codes, dimensions, size, statistic, weights, raters, within):
    groups, dimension = np.divmod(np.arange(len(codes)), dimensions)
    costs = sl.disagreement(size, weights)
    options = {"costs": [costs] * dimensions, "dimension": dimension} if within else {"costs": costs}
    if statistic == "difference":
        return sl.draw_difference(*(sl.tables(codes[:, 0], b, groups=groups, **options) for b in codes.T[1:]))
    return sl.draw(sl.tables(*(codes.T[:2] if raters == 2 else [codes]), groups=groups, **options), statistic)


@cache
def population(design):
    _, dimensions, shares, slip = DESIGNS[design]
    return ratings(np.random.default_rng(0), 300_000 // dimensions, dimensions, shares, slip)


def coverage(design, coefficient, samples):
    """The share of intervals that hold the population's value, and the share of samples that have no value."""
    items, dimensions, shares, _ = DESIGNS[design]
    everything, how = population(design), (dimensions, len(shares), *COEFFICIENTS[coefficient])
    truth, rng = measure(everything, *how).value, np.random.default_rng(1)
    by_item = everything.reshape(-1, dimensions, 3)
    results = [measure(rng.choice(by_item, items).reshape(-1, 3), *how).estimate() for _ in range(samples)]
    held = [result.low <= truth <= result.high for result in results if not np.isnan(result.value)]
    return np.mean(held), 1 - len(held) / samples


def applies(design, coefficient):
    """Leave out what would repeat another row: weights on two values, and dimensions where there is one."""
    _, dimensions, shares, _ = DESIGNS[design]
    statistic, weights, _, within = COEFFICIENTS[coefficient]
    return dimensions > 1 if within else len(shares) > 2 or not (weights or statistic == "ordinal_alpha")


def weighted_coverage(samples):
    """Sample 45 items that one rater rejected and 45 that they accepted, and weight them back."""
    everything, rng = population("90 x 1, 90% accepted")[:, :2], np.random.default_rng(3)
    truth, strata = sl.kappa(*everything.T).value, [everything[everything[:, 0] == code] for code in (0, 1)]
    weights = np.repeat([len(stratum) for stratum in strata], 45)
    drawn = (np.vstack([rng.choice(stratum, 45) for stratum in strata]) for _ in range(samples))
    return np.mean([k.low <= truth <= k.high for k in (sl.kappa(*rows.T, sample_weight=weights) for rows in drawn)])


def rate_coverage(cells, rate, judged, samples):
    """Of the interval and the lower bound, on 30 items from each of three unequal strata. The judge is lenient."""
    rng = np.random.default_rng(2)
    sizes = {0: 100, 1: 700, 2: 3200}
    stratum = np.repeat(list(sizes), list(sizes.values()))
    chance = (1 - rate) * np.array([4, 2, 0.6875])[stratum]
    bad = rng.random((len(stratum), cells)) < rng.beta(4 * chance, 4 * (1 - chance))[:, None]
    flagged = rng.random(bad.shape) < np.where(bad, 0.65, 0.01)
    y, f = 1 - bad.mean(axis=1), 1 - flagged.mean(axis=1)
    held = []
    for _ in range(samples):
        drawn = np.concatenate([rng.choice(np.flatnonzero(stratum == at), 30, replace=False) for at in sizes])
        options = {"strata": stratum[drawn], "sizes": sizes, "judge_rate": f.mean(), "cells": cells}
        result = sl.corrected_rate(y[drawn], f[drawn] if judged else None, **options)
        held.append((result.estimate().low <= y.mean() <= result.estimate().high, result.lower() <= y.mean()))
    return np.mean(held, axis=0)


RATES = [(cells, rate, judged) for cells in (1, 11) for rate in (0.8, 0.9, 0.97) for judged in (True, False)]


@pytest.mark.parametrize(("design", "coefficient"), [(d, c) for d in DESIGNS for c in COEFFICIENTS if applies(d, c)])
def test_coefficients_are_covered(design, coefficient):
    held, undefined = coverage(design, coefficient, 400)
    assert held >= 0.93
    assert undefined < 0.1


def test_kappa_is_covered_under_stratified_sampling():
    assert weighted_coverage(400) >= 0.93


@pytest.mark.parametrize(("cells", "rate", "judged"), RATES)
def test_the_corrected_rate_is_covered(cells, rate, judged):
    assert min(rate_coverage(cells, rate, judged, 500)) >= 0.93


def main(samples=2000):
    print("| |", " | ".join(DESIGNS), "|")
    for coefficient in COEFFICIENTS:
        found = [coverage(design, coefficient, samples) if applies(design, coefficient) else None for design in DESIGNS]
        shown = [f"{at[0]:.1%}" + f" ({at[1]:.1%})" * (at[1] > 0) if at else "" for at in found]
        print(f"| {coefficient} |", " | ".join(shown), "|", flush=True)
    print(f"kappa under stratified sampling: {weighted_coverage(samples):.1%}")
    for cells, rate, judged in RATES:
        interval, bound = rate_coverage(cells, rate, judged, samples)
        print(f"rate {rate:.0%}, {cells} verdicts an item, judge {judged}: {interval:.1%}, lower bound {bound:.1%}")


if __name__ == "__main__":
    main()
