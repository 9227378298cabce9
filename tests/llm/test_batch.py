import json
import shutil

import pytest

import skinlab as sl
from skinlab.llm import batch
from tests.llm.server import refusal, said


def test_submit_leave_and_collect(study, server, command):
    words = ("score", study.path, "--name", "later", "--batch", "--json")
    server.state = "RUNNING"
    for _ in range(2):
        result = command(*words)
        assert (result.exit_code, json.loads(result.stdout)["waiting"]) == (3, 10)
        shutil.rmtree(study.path / ".cache")
    assert sl.score(study, "later").waiting == 10
    server.state = "SUCCEEDED"
    assert [command(*words).exit_code for _ in range(2)] == [0, 0]
    assert (len(server.jobs), server.requests) == (1, [])

    sl.score(study, "now")
    later, now = (study.ratings(name).set_index("item")["value"].to_dict() for name in ("later", "now"))
    assert later == now
    assert len(set(now.values())) > 1
    assert sl.summary(study, "later").cost == pytest.approx(sl.summary(study, "now").cost / 2)
    assert study.calls("later")["latency_ms"].isna().all()


def test_only_failed_items_are_submitted_again(study, server):
    server.script = {"of i1": [refusal(13, "INTERNAL")], "of i2": [said("{")]}
    sl.score(study, "later", batch=True)
    collected = sl.score(study, "later", batch=True)
    assert (collected.ok, collected.errors, len(server.jobs)) == (8, 2, 1)
    assert sl.score(study, "later", batch=True).waiting == 2
    assert sl.score(study, "later", batch=True).ok == 10


@pytest.mark.parametrize("arrived", [True, False])
def test_a_lost_receipt_never_means_a_second_job(study, server, arrived):
    server.receipt = "drop"
    assert "did not confirm the batch" in sl.score(study, "later", batch=True).stopped
    server.receipt = None
    if not arrived:
        server.jobs.clear()
        assert "never reached" in sl.score(study, "later", batch=True).notes[0]
        assert sl.score(study, "later", batch=True).waiting == 10
    assert (sl.score(study, "later", batch=True).ok, len(server.jobs)) == (10, 1)


def test_a_large_job_is_divided(study, server, monkeypatch):
    monkeypatch.setattr(batch, "MOST_BYTES", 6000)
    sl.score(study, "later", batch=True)
    sizes = [len(json.dumps(job)) for job in server.jobs]
    assert len(sizes) > 1
    assert max(sizes) < 6000
    assert sl.score(study, "later", batch=True).ok == 10


def test_an_expired_job_is_reported(study, server):
    sl.score(study, "later", batch=True)
    server.state = "EXPIRED"
    rated = sl.score(study, "later", batch=True)
    assert (rated.errors, rated.waiting, len(server.jobs)) == (10, 0, 1)
    assert "expired" in rated.notes[0]


def test_a_batch_is_collected_as_it_was_submitted(labelled, server):
    sl.judge(labelled, "later", part="test", batch=True)
    with pytest.raises(sl.SkinlabError, match="--part test"):
        sl.judge(labelled, "later", batch=True)
    with pytest.raises(sl.SkinlabError, match="settings and rubric"):
        sl.judge(labelled, "later", part="test", batch=True, instructions="Be strict.")
    assert sl.judge(labelled, "later", part="test", batch=True).ok == 4
    assert len(labelled.events("test_look")) == 1


def test_a_reply_about_an_item_that_changed_since_is_not_stored(study, server):
    sl.score(study, "later", batch=True)
    study.save("items.csv", study.items.replace({"text of i4": "a new formula"}))
    assert sl.score(study, "later", batch=True).ok == 9
    assert "i4" not in set(study.ratings("later")["item"])


def test_a_batch_over_the_cap_is_not_submitted(study, server):
    assert "not submitted" in sl.score(study, "later", batch=True, max_cost=0.0001).stopped
    assert server.jobs == []
