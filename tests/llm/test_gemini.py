"""The real SDK against a loopback server."""

import json
import os
import signal
import subprocess
import sys
import time
import traceback

import pytest

import skinlab as sl
from skinlab.llm.cache import cached_replies
from tests.llm.server import KEY, refusal, said

A_CALL = (1000 * 0.3 + 100 * 2.5) / 1e6


def quota(name, delay):
    violations = {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": name}]}
    pause = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}
    return refusal(429, "RESOURCE_EXHAUSTED", details=[violations, pause])


def everything_in(study):
    return "".join(file.read_text() for file in study.path.rglob("*") if file.is_file())


def test_a_run_records_its_calls_and_a_rerun_is_free(study, server, command):
    first = json.loads(command("score", study.path, "--name", "one", "--json").stdout)
    assert [first[key] for key in ("items", "ok", "errors", "cached")] == [10, 10, 0, 0]
    assert first["cost"] == pytest.approx(10 * A_CALL)
    assert set(server.requests[0]["generationConfig"]) == {"responseMimeType", "responseJsonSchema"}
    calls = sl.Study.open(study.path).calls("one")
    assert calls[["input_tokens", "output_tokens", "model"]].drop_duplicates().to_numpy().tolist() == [
        [1000, 100, "gemini-3.5-flash-lite"]
    ]
    assert (calls["latency_ms"] > 0).all()
    again = json.loads(command("score", study.path, "--name", "one", "--json").stdout)
    assert (again["ok"], again["cached"], again["cost"], len(server.requests)) == (10, 10, 0, 10)
    assert KEY not in everything_in(study)


def test_settings_are_sent_when_they_are_set(study, server):
    sl.score(study, "one", temperature=0, thinking="low", max_output_tokens=500, model="gemini-3.5-flash")
    sent = server.requests[0]["generationConfig"]
    assert (sent["temperature"], sent["maxOutputTokens"], *sent["thinkingConfig"].values()) == (0, 500, "LOW")
    assert server.requests[0]["path"].endswith("/models/gemini-3.5-flash:generateContent")


def test_passing_faults_are_retried(study, server):
    faults = [refusal(503, "UNAVAILABLE"), "hang", "drop", (200, "<html>Sign in</html>", {}), (502, "<html>", {})]
    server.script = {f"of i{at}": [fault] for at, fault in enumerate(faults)}
    assert sl.score(study, "one", timeout=1).ok == 10
    assert all(len(server.asked(f"of i{at}")) >= 2 for at in range(len(faults)))


@pytest.mark.parametrize(
    "busy", [quota("RequestsPerMinute", "0.4s"), refusal(429, "RESOURCE_EXHAUSTED", headers={"Retry-After": 0.4})]
)
def test_it_waits_as_long_as_the_server_asks(study, server, busy):
    server.script = {"of i3": [busy]}
    assert sl.score(study, "one").ok == 10
    first, second = server.asked("of i3")
    assert second["at"] - first["at"] >= 0.4


def test_bad_replies_become_error_rows_and_only_they_are_asked_again(study, server, command):
    server.script = {
        "of i0": [{"promptFeedback": {"blockReason": "SAFETY"}}],
        "of i1": [said('{"fit": {"evidence": "te', "MAX_TOKENS")],
        "of i2": [said('{"fit": {"evidence": "te')],
        "of i3": [said('{"fit": {"evidence": "", "reason": "Good.", "value": 40}}')],
        "of i4": [{"candidates": [{"finishReason": "SAFETY"}]}],
        "of i5": [refusal(400, "INVALID_ARGUMENT", f"Too long, {KEY}.")],
        "of i6": [refusal(503, "UNAVAILABLE")] * 5,
    }
    result = command("score", study.path, "--name", "one")
    assert (result.exit_code, len(server.requests)) == (3, 14)
    rows = sl.Study.open(study.path).ratings("one").set_index("item")
    causes = ["prompt was blocked", "cut short", "whole JSON", '"40"', "SAFETY", "Too long", "503"]
    for at, cause in enumerate(causes):
        assert rows.loc[f"i{at}", ["status", "value"]].tolist() == ["error", ""]
        assert cause in rows.loc[f"i{at}", "reason"]
        assert cause in result.output
    assert KEY not in result.output + everything_in(study)
    assert (command("score", study.path, "--name", "one").exit_code, len(server.requests)) == (0, 21)
    assert set(sl.Study.open(study.path).ratings("one")["status"]) == {"ok"}


@pytest.mark.parametrize("used_up", [quota("GenerateRequestsPerDayPerProject", "1s"), quota("Other", "7200s")])
def test_a_daily_quota_stops_the_run_and_keeps_what_came(study, server, command, used_up):
    server.script = {"of i3": [used_up]}
    result = command("score", study.path, "--name", "one", "--concurrency", 1, "--json")
    counts = json.loads(result.stdout)
    assert (result.exit_code, counts["ok"], counts["errors"], counts["not_tried"]) == (3, 3, 7, 7)
    assert len(server.requests) == 4
    assert sl.score(study, "one").cached == 3


def test_a_bad_key_stops_at_once_and_is_not_repeated(study, server, monkeypatch):
    wrong = "another-" + "secret"
    monkeypatch.setenv("GEMINI_API_KEY", wrong)
    with pytest.raises(sl.SkinlabError, match="refused the key") as raised:
        sl.score(study, "one", concurrency=2)
    assert len(server.requests) <= 2
    assert wrong not in "".join(traceback.format_exception(raised.value)) + everything_in(study)
    assert not study.sources


def test_an_unknown_model_stops_at_once(study, server, command):
    server.script = {"text": [refusal(404, "NOT_FOUND")] * 10}
    result = command("score", study.path, "--name", "one", "--model", "gemini-99", "--concurrency", 1)
    assert (result.exit_code, len(server.requests)) == (2, 1)
    assert "does not know the model" in result.output


def test_a_missing_or_mangled_key_gets_one_sentence(study, command, monkeypatch):
    result = command("score", study.path, "--name", "one")
    assert (result.exit_code, result.output.count("\n")) == (2, 1)
    assert "Set GEMINI_API_KEY" in result.output
    monkeypatch.setenv("GEMINI_API_KEY", "two\nlines")
    result = command("score", study.path, "--name", "one")
    assert result.exit_code == 2
    assert "lines" not in result.output


@pytest.mark.parametrize("line", ['base_url = "http://127.0.0.1:1"', 'model = "../files?x="', 'api_key = "abc"'])
def test_a_study_cannot_choose_the_address(study, server, command, line):
    study.save("study.toml", f"{study.text('study.toml')}\n[scorer]\n{line}\n")
    assert (command("score", study.path, "--name", "one").exit_code, server.requests) == (2, [])


def test_vertex_is_switched_on_by_the_environment(study, server, monkeypatch):
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
    assert sl.score(study, "one").ok == 10
    assert "publishers/google/models/" in server.requests[0]["path"]
    with pytest.raises(sl.SkinlabError, match="leave out --batch"):
        sl.score(study, "two", batch=True)


def test_another_model_version_is_a_new_measurement(labelled, server):
    sl.judge(labelled, "one")
    server.version = "gemini-3.5-flash-lite-002"
    mixed = sl.judge(labelled, "one", part="test", concurrency=1)
    assert (mixed.ok, len(server.requests)) == (0, 5)
    assert "cannot mix model versions" in mixed.stopped
    assert len(labelled.ratings("one")) == 4
    assert 'differs from "one" in: model version' in sl.judge(labelled, "two").notes[0]
    one, two = labelled.sources["one"], labelled.sources["two"]
    assert (one.fingerprint == two.fingerprint, one.identity == two.identity) == (True, False)


def test_the_cap_holds_with_many_calls_in_flight(study, server):
    rated = sl.score(study, "one", max_cost=4.5 * A_CALL, concurrency=32)
    assert (rated.ok, len(server.requests)) == (4, 4)
    assert "spending cap" in rated.stopped


def test_an_unknown_price_is_unknown_and_takes_no_cap(study, server, command):
    server.version = "gemini-99"
    words = ("score", study.path, "--name", "one", "--model", "gemini-99")
    result = command(*words, "--max-cost", 5)
    assert (result.exit_code, server.requests) == (2, [])
    counts = json.loads(command(*words, "--json").stdout)
    assert (counts["ok"], counts["cost"], counts["summary"]["cost"]) == (10, None, None)


def test_an_estimate_needs_no_key_and_changes_nothing(study, command):
    before = everything_in(study)
    words = ("score", study.path, "--name", "one", "--estimate", "--json")
    live, batch = (json.loads(command(*words, *more).stdout) for more in ([], ["--batch"]))
    assert live["calls"] == 10
    assert live["cost"] == pytest.approx((live["input_tokens"] * 0.3 + live["output_tokens"] * 2.5) / 1e6, rel=0.01)
    assert batch["cost"] == pytest.approx(live["cost"] / 2)
    assert everything_in(study) == before


@pytest.mark.parametrize(("how", "code"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_kill_loses_only_the_calls_in_flight(study, server, how, code):
    server.script = {"of i6": ["hang"], "of i7": ["hang"]}
    program = "import signal; signal.signal(2, signal.default_int_handler); from skinlab.cli import main; main()"
    words = [sys.executable, "-c", program, "score", study.path, "--name", "one", "--concurrency", "2"]
    with subprocess.Popen(words, env=os.environ, stderr=subprocess.DEVNULL) as running:
        while len(server.requests) < 8 and running.poll() is None:
            time.sleep(0.02)
        try:
            with pytest.raises(sl.SkinlabError, match="Another command"):
                sl.score(study, "one")
        finally:
            running.send_signal(how)
        assert running.wait(20) == code
    with (study.path / ".cache/one.jsonl").open("ab") as cache:
        cache.write(b'\n["half a li')
    rated = sl.score(study, "one")
    assert (rated.ok, rated.cached, len(server.requests), len(cached_replies(study, "one"))) == (10, 6, 12, 10)
