"""Where Gemini's service is harder than a simple mock: its docs and issue threads, played by the loopback server."""

import json
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

import skinlab as sl
from skinlab.llm import batch, planning, runner
from tests.llm.server import refusal, said

BUSY = refusal(429, "RESOURCE_EXHAUSTED", "Resource exhausted. Please try again later.")
NO_FREE_TIER = refusal(
    429,
    "RESOURCE_EXHAUSTED",
    "Quota exceeded for metric: generate_content_free_tier_requests, limit: 0",
    [{"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel-FreeTier"}]}],
)


def test_a_batch_sends_the_schema_that_batches_honour(labelled, server):
    sl.judge(labelled, "later", batch=True)
    config = server.jobs[0]["inputConfig"]["requests"]["requests"][0]["request"]["generationConfig"]
    answer = config["responseSchema"]["properties"]["fit"]
    order = answer.get("propertyOrdering") or answer["property_ordering"]
    assert "responseJsonSchema" not in config
    assert order == ["evidence", "reason", "verdict", "correction", "request_id"]
    assert answer["properties"]["correction"] == {"type": "STRING", "enum": ["0", "1", "2", "4"], "nullable": True}
    assert sl.judge(labelled, "later", batch=True).ok == 4


def test_a_long_throttle_uses_up_no_attempts_and_is_shown(study, server):
    server.script = {f"of i{at}": [BUSY] * 8 for at in range(10)}
    shown = []
    bar = SimpleNamespace(update=lambda: None, set_postfix_str=shown.append)
    assert sl.score(study, "one", attempts=2, progress=lambda _: nullcontext(bar)).ok == 10
    assert any("Resource exhausted" in text for text in shown)


def test_a_throttle_that_never_lifts_stops_the_job(study, server, monkeypatch):
    monkeypatch.setattr(runner, "LONGEST_WAIT", 0.2)
    server.always = BUSY
    rated = sl.score(study, "one")
    assert (rated.not_tried, "turned every call away" in rated.stopped, list(study.sources)) == (10, True, [])


def test_a_rejected_setting_stops_early_and_leaves_the_name_free(make_study, server, command):
    study = make_study('[scorer]\nthinking = "minimal"\n[dimensions.fit]\nvalues = [1, 2]\n', items=800)
    server.always = refusal(400, "INVALID_ARGUMENT", "Thinking level MINIMAL is not supported for this model.")
    result = command("score", study.path, "--name", "one")
    assert (result.exit_code, list(sl.Study.open(study.path).sources)) == (2, [])
    assert "Thinking level MINIMAL is not supported" in result.output
    assert len(server.requests) < runner.REJECTED_AFTER + 8


def test_items_that_are_rejected_for_themselves_hold_up_no_others(study, server):
    too_long = refusal(400, "INVALID_ARGUMENT", "The input token count exceeds the maximum.")
    server.script = {f"of i{at}": [too_long] for at in range(7)}
    assert sl.score(study, "one", concurrency=1).ok == 3
    server.script = {f"of i{at}": [refusal(400, "INVALID_ARGUMENT")] for at in range(6)}
    assert sl.score(study, "one", concurrency=1).ok == 4


def test_thinking_may_be_xhigh(study, server):
    sl.judge_item(study, "i0", thinking="xhigh")
    assert list(server.requests[0]["generationConfig"]["thinkingConfig"].values()) == ["XHIGH"]


def test_a_batch_over_the_queues_limit_is_not_called_submitted(study, server, monkeypatch):
    monkeypatch.setattr(batch, "MOST_BYTES", 8000)
    server.state = "RUNNING"
    server.queue_limit = 2200
    rated = sl.score(study, "later", batch=True)
    accepted = len(server.jobs[0]["inputConfig"]["requests"]["requests"])
    assert (len(server.jobs), rated.waiting, rated.not_tried) == (1, accepted, 10 - accepted)
    assert "The server refused a batch of 4 items" in rated.stopped
    server.state = "SUCCEEDED"
    assert [sl.score(study, "later", batch=True).ok for _ in range(3)] == [accepted, accepted, 10]


@pytest.mark.parametrize("answer", [NO_FREE_TIER, refusal(400, "FAILED_PRECONDITION", "Precondition check failed.")])
def test_the_free_tier_takes_no_batch(study, server, answer):
    server.receipt = answer
    with pytest.raises(sl.SkinlabError, match=r"refused a batch.*leave out --batch"):
        sl.score(study, "one", batch=True)
    assert sl.score(study, "one").ok == 10


def test_batch_replies_without_metadata_still_reach_their_items(study, server):
    server.keeps_metadata = False
    server.script = {"of i4": [said("{")]}
    sl.score(study, "later", batch=True)
    collected = sl.score(study, "later", batch=True)
    assert (collected.ok, collected.not_tried) == (9, 1)
    assert "1 reply with no item's id" in collected.notes[0]
    assert collected.cost == pytest.approx(sl.score(study, "now").cost / 2)
    later, now = (study.ratings(name).set_index("item")["value"] for name in ("later", "now"))
    assert later.to_dict() == now.drop("i4").to_dict()


def test_cached_input_costs_less(study, server):
    server.always = said(json.dumps({"fit": {"reason": "", "value": 1}}))
    server.always["usageMetadata"]["cachedContentTokenCount"] = 800
    assert sl.score(study, "one").cost == pytest.approx(10 * (200 * 0.3 + 800 * 0.03 + 100 * 2.5) / 1e6)


def test_a_quota_of_zero_is_no_reason_to_wait(study, server):
    server.always = NO_FREE_TIER
    with pytest.raises(sl.SkinlabError, match=r"waiting will not help. Set up billing"):
        sl.score(study, "one")


def test_a_temperature_that_is_ignored_makes_no_new_judge(labelled, server):
    first = sl.judge(labelled, "one")
    again = sl.judge(labelled, "one", temperature=0)
    assert (again.fingerprint, again.cached) == (first.fingerprint, 4)
    assert again.notes == ["gemini-3.5-flash-lite ignores temperature, so setting it changes nothing."]


def test_a_judge_stored_with_that_temperature_keeps_its_fingerprint(labelled, server, monkeypatch):
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(planning, "ignores_temperature", lambda _: False)
        stored = sl.judge(labelled, "one", temperature=0)
    assert sl.judge(labelled, "one", part="test", temperature=0).fingerprint == stored.fingerprint
    assert sl.judge(labelled, "repeat", temperature=0).fingerprint == stored.fingerprint
    assert sl.judge(labelled, "plain").fingerprint != stored.fingerprint
