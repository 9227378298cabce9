"""Raters are shown what was rated, and nothing of a judge's answer."""

import numpy as np
import pandas as pd
import pytest

import skinlab as sl

N = 40
WINNERS = np.arange(N) % 2 + 1


def texts(start):
    return [f"{start} number {at}, which is long enough to be taken for a text and not a label." for at in range(N)]


def shown(files, **layout):
    return sl.study_from(files, layout=sl.Layout(**layout)).settings.shown


@pytest.mark.parametrize(
    "layout",
    [
        {"raters": ["label"], "orders": ["first.winner", "second.winner"]},
        {"raters": ["label", "first.winner"], "judges": ["first.winner"]},
    ],
)
def test_a_judges_replies_in_either_order_are_hidden(layout):
    runs = {
        f"{run}.{key}": cells
        for run in ("first", "second")
        for key, cells in (("winner", WINNERS), ("raw", texts("As")))
    }
    assert shown(pd.DataFrame({"id": range(N), "input": texts("Ask"), "label": WINNERS, **runs}), **layout) == (
        "input",
    )


@pytest.mark.parametrize("is_joined", [False, True])
def test_a_heading_that_starts_with_a_judges_is_hidden(is_joined):
    people = pd.DataFrame({"id": range(N), "mira": WINNERS})
    judge = pd.DataFrame({"id": range(N), "body": texts("Ask"), "gpt4_score": WINNERS, "gpt4_raw": texts("As")})
    files = [people, judge] if is_joined else people.merge(judge)
    assert shown(files, raters=["mira", "gpt4_score"], judges=["gpt4_score"]) == ("body",)


def test_what_a_model_wrote_is_shown_beside_a_models_score():
    labels = pd.DataFrame({"id": range(N), "llm_output": texts("Say"), "human": WINNERS, "llm_score": WINNERS})
    assert shown(labels, raters=["human", "llm_score"]) == ("llm_output",)


def test_a_hits_text_is_shown_whatever_it_is_called():
    inputs = {"Input.story_id": range(N), "Input.explanation": texts("As"), "Input.gold_reason": texts("So")}
    assert shown(pd.DataFrame({**inputs, "Answer.clear": WINNERS})) == ("explanation",)
