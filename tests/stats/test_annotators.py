import math

import numpy as np
import pandas as pd
import pytest

import skinlab.stats as sl
from skinlab.errors import SkinlabError

rng = np.random.default_rng(0)
TRUTH = pd.Series(rng.integers(0, 5, 120))
PEOPLE = pd.DataFrame({name: TRUTH.where(rng.random(120) < 0.7, 2) for name in ("ann", "<b>bo", "cy")})


@pytest.mark.parametrize("scoring", ["accuracy", "neg_rmse"])
def test_a_good_judge_passes_and_a_blind_one_does_not(scoring):
    good = sl.alt_test(PEOPLE, TRUTH[::-1], scoring=scoring, epsilon=0.2)
    blind = sl.alt_test(PEOPLE, TRUTH.to_numpy()[::-1], scoring=scoring, epsilon=0.2)
    assert (good.passed, good.winning_rate, blind.passed, blind.winning_rate) == (True, 1, False, 0)
    assert good.advantage > blind.advantage


def test_a_person_with_few_items_is_skipped_and_named():
    result = sl.alt_test(PEOPLE.assign(di=TRUTH[:29]), TRUTH, scoring="accuracy", epsilon=0.2)
    assert result.people["person"].tolist() == list(PEOPLE)
    assert "Skipped di" in result.note


@pytest.mark.parametrize("items", [0, 29])
def test_too_few_items_pass_nothing(items):
    result = sl.alt_test(PEOPLE[:items], TRUTH[:items], scoring="neg_rmse", epsilon=0.2)
    assert math.isnan(result.winning_rate)
    assert not result.passed
    assert "undefined" in str(result)


def test_the_result_reads_as_a_sentence_and_keeps_names_as_text():
    result = sl.alt_test(PEOPLE, TRUTH, scoring="accuracy", epsilon=0.2)
    assert str(result).startswith("The judge could stand in for 3 of 3 people")
    assert "&lt;b&gt;bo" in result._repr_html_()


@pytest.mark.parametrize(
    ("people", "options", "message"),
    [
        (PEOPLE, {"scoring": "rmse"}, "scoring is"),
        (PEOPLE, {"epsilon": 20}, "epsilon is"),
        (PEOPLE[["ann"]], {}, "two or more"),
        (PEOPLE.assign(ann="good"), {}, "Give numbers"),
    ],
)
def test_bad_input_is_named(people, options, message):
    with pytest.raises(SkinlabError, match=message):
        sl.alt_test(people, TRUTH, **{"scoring": "neg_rmse", "epsilon": 0.2, **options})
