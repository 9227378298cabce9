import math

import numpy as np
import pytest

import skinlab.stats as sl
from skinlab.errors import SkinlabError

# Shrout and Fleiss (1979), as reprinted in the R package psych: ICC(2,1) is 0.29 and ICC(1,1) is 0.17.
SCORES = np.array([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]], dtype=float)


def test_rows_with_a_gap_are_left_out_and_counted():
    result = sl.icc(np.vstack([SCORES, [1, 9, np.nan, 1]]))
    assert (result.value, result.low, result.high) == pytest.approx((0.29, 0.019, 0.761), abs=1e-3)
    assert (result.n, result.note) == (6, "Left out 1 item with a gap.")


def test_a_rotating_panel_gets_the_one_way_form():
    rotating = [np.roll([*row, np.nan, np.nan], at) for at, row in enumerate(SCORES)]
    result = sl.icc(rotating)
    assert result.value == pytest.approx(0.166, abs=1e-3)
    assert "ICC(1,1)" in result.note


@pytest.mark.parametrize(
    "matrix", [SCORES[:2], np.ones((9, 2)), [[1, 2]] * 9, np.full((9, 2), np.nan), np.ones((0, 2))]
)
def test_undefined_with_a_reason(matrix):
    result = sl.icc(matrix)
    assert math.isnan(result.value)
    assert result.note


def test_perfect_agreement_is_not_given_an_interval_of_no_width():
    result = sl.icc([[1, 1], [2, 2], [4, 4]])
    assert result.value == 1
    assert math.isnan(result.low)


def test_words_need_their_order():
    words = [["low", "mid"], ["mid", "mid"], ["high", "high"], ["low", "low"]]
    assert sl.icc(words, scale=["low", "mid", "high"]) == sl.icc([[0, 1], [1, 1], [2, 2], [0, 0]])
    with pytest.raises(SkinlabError, match="'low' in row 0"):
        sl.icc(words)
