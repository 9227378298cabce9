"""Coefficients with their intervals, beside statsmodels, scikit-learn and evalica.

    python -m tests.benchmarks stats

Times are milliseconds on simulated ratings, and every call gets ratings it has not seen. "First" empties skinlab's
caches of random draws before each call, and is what the targets are held to; "warm" keeps them. A peer gets the same
number of raters, but no groups or dimensions, which none of them takes.
"""

import gc
import time
from statistics import median

import evalica
import numpy as np
import pandas as pd
from sklearn.metrics import cohen_kappa_score, matthews_corrcoef
from statsmodels.stats import inter_rater

import skinlab.stats as sl
from skinlab.stats import sampler

SCALE = range(5)
WORDS = np.array(["awful", "poor", "fair", "good", "superb"], dtype=object)
rng = np.random.default_rng(0)


def ratings(items, raters, words=False):
    truth = rng.choice(5, (items, 1), p=[0.05, 0.1, 0.2, 0.4, 0.25])
    codes = np.where(rng.random((items, raters)) < 0.75, truth, rng.integers(0, 5, (items, raters)))
    return pd.DataFrame(WORDS[codes] if words else codes)


def forget():
    for function in vars(sampler).values():
        if hasattr(function, "cache_clear"):
            function.cache_clear()


def timed(function, *shape, repeats=5, before=gc.collect):
    times = []
    for _ in range(repeats):
        frame = ratings(*shape)
        before()
        start = time.perf_counter()
        function(frame)
        times.append(1000 * (time.perf_counter() - start))
    return median(times)


def pair(function, **options):
    return lambda frame: function(frame[0], frame[1], **options)


def by_product(frame):
    return sl.kappa(frame[0], frame[1], groups=np.arange(len(frame)) // 11)


def by_dimension(frame):
    groups, dimensions = np.divmod(np.arange(len(frame)), 11)
    return sl.kappa(frame[0], frame[1], scale=SCALE, weights="quadratic", groups=groups, dimensions=dimensions)


def statsmodels_kappa(frame):
    return inter_rater.cohens_kappa(inter_rater.to_table(frame.to_numpy())[0], return_results=False)


def statsmodels_fleiss(frame):
    return inter_rater.fleiss_kappa(inter_rater.aggregate_raters(frame.to_numpy())[0])


# name: (function, raters, the peers that give the bare estimate)
COEFFICIENTS = {
    "kappa": (pair(sl.kappa), 2, {"statsmodels": statsmodels_kappa, "scikit-learn": pair(cohen_kappa_score)}),
    "mcc": (pair(sl.mcc), 2, {"scikit-learn": pair(matthews_corrcoef)}),
    "fleiss": (sl.fleiss, 3, {"statsmodels": statsmodels_fleiss}),
    "alpha": (sl.alpha, 3, {"evalica": lambda frame: evalica.alpha(frame.T)}),
}
OTHERS = {
    "ordinal alpha": (lambda frame: sl.alpha(frame, level="ordinal"), 3),
    "ac1": (sl.ac1, 3),
    "kappa, groups of 11": (by_product, 2),
    "kappa, 11 dimensions": (by_dimension, 2),
}


def show(name, function, shape, peer, theirs, target):
    warm = timed(function, *shape, before=lambda: function(ratings(*shape)))
    first = timed(function, *shape, before=forget)
    verdict = "met" if theirs / first >= target else "MISSED"
    print(
        f"{name:22}{shape[0]:>10,}{first:8.1f}{warm:8.1f}  {peer:24}{theirs:9.0f}{theirs / first:8.1f}"
        f"{target:>7} {verdict}",
        flush=True,
    )


def main():
    frame, start = ratings(990, 2), time.perf_counter()
    sl.kappa(frame[0], frame[1])
    print(f"The very first kappa of this process, on 990 items: {1000 * (time.perf_counter() - start):.1f} ms")
    print(f"{'':22}{'items':>10}{'first':>8}{'warm':>8}  {'peer':24}{'its time':>9}{'ratio':>8}{'target':>7}")
    for items, target, repeats in [(990, 3, 3), (55_000, 100, 1)]:
        theirs = {
            raters: timed(lambda f: evalica.alpha_bootstrap(f.T, n_resamples=4000), items, raters, repeats=repeats)
            for raters in (2, 3)
        }
        for name, (function, raters, *_) in (COEFFICIENTS | OTHERS).items():
            show(name, function, (items, raters), "evalica alpha_bootstrap", theirs[raters], target)
    for words in (False, True):
        for name, (function, raters, peers) in COEFFICIENTS.items():
            shape = (1_000_000, raters, words)
            if words and name == "alpha":  # evalica takes over a minute on words; statsmodels' Fleiss is the nearest
                peers = COEFFICIENTS["fleiss"][2]
            times = {peer: timed(bare, *shape, repeats=1 if words else 3) for peer, bare in peers.items()}
            fastest = min(times, key=times.get)
            show(name + ", words" * words, function, shape, f"{fastest}, bare", times[fastest], 2)


if __name__ == "__main__":
    main()
