import json

import pytest

import skinlab as sl

GROUNDS = {"evidence": "", "reason": "Because."}


@pytest.mark.parametrize(
    "reply",
    [
        {"score": 40},
        {"fit": GROUNDS},
        {"fit": GROUNDS | {"value": 40}},
        {"fit": GROUNDS | {"value": 2.5}},
        {"fit": GROUNDS | {"value": True}},
        {"fit": {"value": 3}},
        {"fit": None},
        "[]",
        "",
        '{"fit": {"evidence": "", "reason": "\\ud800", "value": 3}}',
    ],
)
def test_an_invalid_rating_is_an_error_row(study, model, reply):
    model.reply = reply
    assert sl.judge_item(study, "i0", **model.options)[["status", "value"]].to_numpy().tolist() == [["error", ""]]


@pytest.mark.parametrize(
    ("said", "stored"),
    [
        ({}, ["error", "", ""]),
        ({"verdict": "maybe"}, ["error", "", ""]),
        ({"verdict": "reject", "correction": "3"}, ["error", "", ""]),
        ({"verdict": "reject", "correction": "9"}, ["error", "", ""]),
        ({"verdict": "reject", "correction": "1", "reason": " "}, ["error", "", ""]),
        ({"verdict": "Reject", "correction": 1.0}, ["ok", "reject", "1"]),
        ({"verdict": "reject", "correction": None}, ["ok", "reject", ""]),
        ({"verdict": "accept", "correction": "2"}, ["ok", "accept", ""]),
    ],
)
def test_reviews(labelled, model, said, stored):
    model.reply = f"```json\n{json.dumps({'fit': GROUNDS | said})}\n```"
    assert sl.judge_item(labelled, "i2", **model.options).loc[0, ["status", "verdict", "value"]].tolist() == stored


@pytest.mark.parametrize(
    ("evidence", "flagged"),
    [("“Text  of i0.”", False), ("text … i0", False), ("free returns", False), ("", False), ("text of i1", True)],
)
def test_a_quotation_that_is_not_in_the_input_is_flagged(study, model, evidence, flagged):
    study.save("study.toml", 'reference = "We offer free returns."\n' + study.text("study.toml"))
    model.reply = {"fit": GROUNDS | {"evidence": evidence, "value": "3"}}
    assert sl.judge_item(study, "i0", **model.options)["evidence"][0] == "[not in the input] " * flagged + evidence


def test_awkward_reasons_are_stored_as_text(study, model):
    reason = '=1+1, "<script>"\n![](x) $5/$6 {{x}}'
    model.reply = {"fit": {"evidence": "made\0up", "reason": reason, "value": 3}}
    assert sl.score(study, "one", **model.options).misquoted == 10
    assert set(sl.Study.open(study.path).ratings("one")["reason"]) == {reason}
