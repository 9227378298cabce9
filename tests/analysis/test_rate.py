import math

import numpy as np
import pandas as pd
import pytest

from skinlab.workflow.labelling.sampling import sample
from skinlab.workflow.shipping.rate import _estimate, _held_out_verdicts, catalogue_rate
from tests.routing import ids, new_study, rate, review, split

ITEMS = ids(1000)
STRATA = {item: "hard" if at < 100 else "easy" for at, item in enumerate(ITEMS)}
# Half of the 100 hard items are wrong, and a tenth of the 900 easy ones: the true rate is 86%.
TRUTH = {item: "legal" if at % (2 if at < 100 else 10) == 0 else "finance" for at, item in enumerate(ITEMS)}
DRAWN = ITEMS[:60] + ITEMS[100:160]


@pytest.fixture
def study(tmp_path):
    study = new_study(tmp_path, ITEMS)
    rate(study, "run", "system", dict.fromkeys(ITEMS, "finance"))
    split(study, dict.fromkeys(DRAWN, "test"), STRATA, {"hard": 100, "easy": 900})
    review(study, "clerk", "human", {item: ("finance", TRUTH[item]) for item in DRAWN})
    return study


def lenient(items):
    """A judge that misses half of the mistakes on easy items."""
    return {
        item: ("finance", "finance" if int(item[1:]) >= 100 and int(item[1:]) % 20 else TRUTH[item]) for item in items
    }


def test_the_rate_is_corrected_for_a_lenient_judge_and_for_the_sampling(study):
    review(study, "judge", "judge", lenient(ITEMS))
    result = catalogue_rate(study)
    assert result.judge_rate == pytest.approx(0.905)
    assert result.corrected.value == pytest.approx(0.86)
    assert result.reliance > 0.9
    assert result.corrected.high - result.corrected.low < result.people_alone.high - result.people_alone.low
    assert "86.0%" in str(result)
    assert f"to {result.kappa.high:.2f}) accepts 90.5%" in str(result)


def test_a_judge_never_widens_the_interval_and_its_examples_are_in_none_of_its_figures(study):
    parts = {item: "fewshot" if at % 6 == 0 else "dev" if at % 6 < 4 else "test" for at, item in enumerate(DRAWN)}
    split(study, parts, STRATA, {"hard": 100, "easy": 900})
    review(study, "judge", "judge", lenient(ITEMS))
    examples = {item: ("finance", "auto") for item in DRAWN if parts[item] == "fewshot"}
    review(study, "other", "judge", lenient(ITEMS) | examples)
    result, other = (catalogue_rate(study, judge=name) for name in ("judge", "other"))
    assert (result.judge_rate, result.judged, result.corrected) == (other.judge_rate, 980, other.corrected)
    assert (result.corrected.n, result.reliance > 0) == (120, True)
    assert result.corrected.high - result.corrected.low < result.people_alone.high - result.people_alone.low


def test_a_judge_that_saw_only_the_sample_is_not_used(study):
    review(study, "judge", "judge", lenient(DRAWN))
    result = catalogue_rate(study)
    assert (result.corrected, result.reliance) == (result.people_alone, 0)
    assert result.corrected.value == pytest.approx(0.86)
    assert "120 of 1,000" in str(result)


def test_anchors_and_items_picked_by_hand_do_not_move_it(study):
    rate(study, "anchors", "anchor", dict.fromkeys(ITEMS[500:600], "finance"))
    rate(study, "complaints", "human", dict.fromkeys(ITEMS[700:750], "legal"))
    result = catalogue_rate(study)
    assert result.corrected.value == pytest.approx(0.86)
    assert "50 rated items that no sample drew" in str(result)


def test_unsettled_answers_count_both_ways(study):
    rate(study, "new", "system", dict.fromkeys(ITEMS, "finance") | dict.fromkeys(ITEMS[101:107], "auto"))
    result = catalogue_rate(study, "new")
    assert (result.corrected.value, result.at_best, result.unknown) == (pytest.approx(0.77), pytest.approx(0.86), 6)
    assert result.corrected.high > 0.86


def test_a_stratum_that_nobody_rated_leaves_the_rate_unknown(study):
    split(study, dict.fromkeys([*ITEMS[:60], "c900"], "test"), STRATA, {"hard": 100, "easy": 900})
    result = catalogue_rate(study)
    assert math.isnan(result.corrected.value)
    assert "every kind of item" in str(result)


def test_the_interval_covers_the_truth_under_stratified_sampling():
    random, sizes, held = np.random.default_rng(7), np.array([100, 700, 3200]), 0
    stratum = np.repeat([0, 1, 2], sizes)
    for _ in range(200):
        good = random.random(4000) < np.array([0.6, 0.85, 0.95])[stratum]
        judge = pd.Series(random.random(4000) < np.where(good, 0.98, 0.35), dtype=float)
        drawn = np.concatenate([random.choice(np.flatnonzero(stratum == at), 30, replace=False) for at in range(3)])
        rated = pd.DataFrame({"stratum": stratum, "weight": sizes[stratum] / 30, "worst": good * 1.0}).iloc[drawn]
        test = rated.iloc[np.r_[:25, 30:45, 60:68]]
        test = test.assign(weight=sizes[test["stratum"]] / np.array([25, 15, 8])[test["stratum"]])
        rated = rated.assign(draw="1", best=rated["worst"], cells=1)
        estimate = _estimate(rated, *_held_out_verdicts(judge, rated, test)).estimate
        held += estimate.low <= good.mean() <= estimate.high
    assert held / 200 >= 0.93


def test_two_draws_of_the_sampler_stand_for_the_catalogue(tmp_path):
    study = new_study(tmp_path, ITEMS, category=list(STRATA.values()))
    rate(study, "run", "system", dict.fromkeys(ITEMS, "finance"))
    for seed in (1, 2):
        drawn = sample(study, 100, quotas={"category=hard": 50}, seed=seed).items
        rate(
            study, f"clerk-{seed}", "human", {item: "legal" if STRATA[item] == "hard" else "finance" for item in drawn}
        )
        assert catalogue_rate(study).corrected.value == pytest.approx(0.9)
