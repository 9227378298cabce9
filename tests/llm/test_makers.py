"""Each maker through its real SDK, against the loopback server."""

import json
import subprocess
import sys

import pytest

import skinlab as sl
from skinlab.llm import makers
from tests.llm.server import KEY, MODELS, anthropic_said, error, ollama_said, openai_said, said

OTHERS = ["openai", "anthropic", "ollama"]
A_CALL = {"openai": (1000 * 0.15 + 100 * 0.6) / 1e6, "anthropic": (1000 * 1 + 100 * 5) / 1e6, "ollama": 0}
HALF = '{"fit": {"evidence": "te'
CUT_OFF = {
    "openai": openai_said(HALF, "length"),
    "anthropic": anthropic_said(HALF, "max_tokens"),
    "ollama": ollama_said(HALF, "length"),
}


def stored_text(study):
    return "".join(file.read_text() for file in study.path.rglob("*") if file.is_file())


@pytest.mark.parametrize("maker", OTHERS)
def test_it_judges_prices_and_resumes(labelled, server, command, maker):
    words = ("judge", labelled.path, "--name", "one", "--model", MODELS[maker], "--json")
    first, again = (json.loads(command(*words).stdout) for _ in range(2))
    assert (first["ok"], first["cost"]) == (4, pytest.approx(4 * A_CALL[maker]))
    assert (again["cached"], len(server.requests)) == (4, 4)
    assert server.requests[0]["model"] == MODELS[maker].partition("/")[2]
    assert first["model_version"].startswith(server.requests[0]["model"])
    assert KEY not in stored_text(labelled)
    sl.judge(labelled, "gemini")
    one, gemini = (labelled.ratings(name)[["item", "verdict", "value"]] for name in ("one", "gemini"))
    assert one.to_numpy().tolist() == gemini.to_numpy().tolist()


def test_settings_reach_each_maker_under_its_own_names(study, server):
    sent = {}
    for maker in OTHERS:
        sl.judge_item(study, "i0", model=MODELS[maker], temperature=1, thinking="low", max_output_tokens=5000)
        sent[maker] = server.requests[-1]
    assert [sent["openai"][key] for key in ("temperature", "reasoning_effort", "max_completion_tokens")] == [
        1,
        "low",
        5000,
    ]
    assert sent["openai"]["response_format"]["json_schema"]["strict"] is True
    assert (sent["anthropic"]["max_tokens"], sent["anthropic"]["thinking"]["type"]) == (5000, "enabled")
    assert (sent["ollama"]["options"]["num_predict"], sent["ollama"]["think"]) == (5000, "low")


@pytest.mark.parametrize("maker", OTHERS)
def test_passing_faults_are_retried_by_the_runner_alone(study, server, maker):
    page = (200, "<html>Sign in</html>", {"Content-Type": "text/html"})
    faults = [error(maker, 529, "Overloaded"), error(maker, 429, "Slow down"), "drop", page, (200, "<html>", {})]
    server.script = {f"of i{at}": [fault] for at, fault in enumerate(faults)}
    server.script["of i9"] = [error(maker, 500, "Broken inside")] * 9
    rated = sl.score(study, "one", model=MODELS[maker], attempts=2)
    assert (rated.ok, rated.causes, len(server.requests)) == (9, {"500: Broken inside": 1}, 16)


@pytest.mark.parametrize("maker", ["openai", "anthropic"])
def test_it_waits_as_long_as_the_server_asks(study, server, maker):
    server.script = {"of i3": [error(maker, 429, "Slow down", {"Retry-After": 0.3})]}
    assert sl.score(study, "one", model=MODELS[maker]).ok == 10
    first, second = server.asked("of i3")
    assert second["at"] - first["at"] >= 0.3


@pytest.mark.parametrize("maker", OTHERS)
def test_the_servers_message_and_a_cut_off_reply_are_named(study, server, command, maker):
    server.script = {"of i1": [error(maker, 400, "prompt is too long")], "of i2": [CUT_OFF[maker]]}
    result = command("score", study.path, "--name", "one", "--model", MODELS[maker])
    assert result.exit_code == 3
    assert "Error on 1 item: 400: prompt is too long" in result.output
    assert "Error on 1 item: The reply was cut short" in result.output


@pytest.mark.parametrize(
    ("maker", "reply", "cause"),
    [
        ("openai", openai_said(None, refusal="I cannot help."), "The model refused: I cannot help."),
        ("openai", openai_said(None, "content_filter"), "content filter"),
        ("anthropic", anthropic_said("", "refusal"), "The model refused"),
    ],
)
def test_a_refusal_is_named(study, server, maker, reply, cause):
    server.always = reply
    [row] = sl.judge_item(study, "i0", model=MODELS[maker]).itertuples()
    assert row.status == "error"
    assert cause in row.reason


@pytest.mark.parametrize("maker", ["openai", "anthropic"])
def test_a_bad_key_stops_at_once_and_is_not_repeated(study, server, command, monkeypatch, maker):
    monkeypatch.setenv(f"{maker.upper()}_API_KEY", "another-secret")
    result = command("score", study.path, "--name", "one", "--model", MODELS[maker], "--concurrency", 1)
    assert (result.exit_code, len(server.requests)) == (2, 1)
    assert "refused the key" in result.output
    assert "another-secret" not in result.output


@pytest.mark.parametrize(
    ("maker", "reply", "message"),
    [
        ("ollama", error("ollama", 404, "model 'llama3.2:3b' not found"), "does not know the model.*not found"),
        ("openai", error("openai", 429, "Check your plan.", kind="insufficient_quota"), "no credit left"),
    ],
)
def test_what_waiting_cannot_mend_stops_at_once(study, server, maker, reply, message):
    server.always = reply
    with pytest.raises(sl.SkinlabError, match=message):
        sl.score(study, "one", model=MODELS[maker], concurrency=1)
    assert len(server.requests) == 1


@pytest.mark.parametrize("maker", ["openai", "anthropic"])
def test_the_cap_holds(study, server, maker):
    rated = sl.score(study, "one", model=MODELS[maker], max_cost=4.5 * A_CALL[maker], concurrency=32)
    assert (rated.ok, len(server.requests)) == (4, 4)


def test_cached_input_costs_less(study, server):
    server.always = openai_said(json.dumps({"fit": {"reason": "", "value": 1}}), cached=800)
    cost = sl.score(study, "one", model=MODELS["openai"]).cost
    assert cost == pytest.approx(10 * (200 * 0.15 + 800 * 0.075 + 100 * 0.6) / 1e6)


def test_ollama_is_given_a_context_that_holds_the_prompt(study, server):
    server.longest_context = 131_072
    assert sl.score(study, "one", model=MODELS["ollama"], instructions="Be fair. " * 2500).ok == 10
    assert {request["options"]["num_ctx"] for request in server.requests} == {16_384}
    assert len(server.requests) == 10


@pytest.mark.parametrize(("maker", "context"), [("ollama", 4096), ("ollama", 5000), ("openai", 131_072)])
def test_a_prompt_that_the_server_cut_is_an_error(study, server, maker, context):
    server.longest_context = context
    rated = sl.score(study, "one", model=MODELS[maker], instructions="Be fair. " * 2500)
    [cause] = rated.causes
    assert (rated.ok, cause.startswith("The server cut the prompt to")) == (0, True)


def test_a_whole_prompt_of_a_suspect_length_is_a_rating(study, server):
    server.longest_context = 4096
    prompt = sl.prompt_for(study, "i0", instructions="x")
    instructions = "x" * (4 * 2050 - len(prompt.system + prompt.text) + 1)
    assert sl.judge_item(study, "i0", model=MODELS["ollama"], instructions=instructions)["status"].tolist() == ["ok"]
    assert len(server.requests) == 2


def test_a_compatible_server_needs_no_key(study, server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    study.save("study.toml", study.text("study.toml") + '[scorer]\nmodel = "openai/org/local-model"\n')
    assert sl.score(study, "one").ok == 10
    assert server.requests[0]["model"] == "org/local-model"


@pytest.mark.parametrize(
    ("model", "advice"),
    [
        ("gpt-4o-mini", "Write openai/gpt-4o-mini"),
        ("openai/gpt-4o-mini", "Set OPENAI_API_KEY"),
        ("anthropic/claude-haiku-4-5", "Set ANTHROPIC_API_KEY"),
    ],
)
def test_what_is_missing_is_named(study, command, model, advice):
    result = command("score", study.path, "--name", "one", "--model", model)
    assert (result.exit_code, advice in result.output, "GEMINI_API_KEY" in result.output) == (2, True, False)


def test_without_the_extra_the_message_gives_the_install_command(study, server, monkeypatch):
    monkeypatch.setattr(makers, "find_spec", lambda _: None)
    with pytest.raises(sl.SkinlabError, match=r'pip install "skinlab\[models\]"'):
        sl.score(study, "one", model=MODELS["ollama"])


def test_only_gemini_takes_a_batch(study, server):
    with pytest.raises(sl.SkinlabError, match="Only Gemini takes a batch"):
        sl.score(study, "one", model=MODELS["openai"], batch=True)


def test_no_sdk_loads_until_a_call_is_needed():
    program = (
        "import sys, skinlab as sl; sl.estimate_cost(sl.Study.open('invoices'), model='openai/gpt-4o-mini');"
        "print([name for name in ('any_llm', 'openai', 'google.genai') if name in sys.modules])"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[]\n"


@pytest.mark.parametrize("maker", MODELS)
def test_check_makes_one_call_with_no_item_and_stores_nothing(labelled, server, command, maker):
    before = stored_text(labelled)
    result = command("judge", labelled.path, "--check", "--model", MODELS[maker])
    assert (result.exit_code, len(server.requests), stored_text(labelled)) == (0, 1, before)
    assert f"{MODELS[maker]} works" in result.output
    assert "text of" not in str(server.requests) and "verdict" in str(server.requests)


@pytest.mark.parametrize(
    ("reply", "code", "words"),
    [
        (said("Sure, here you go."), 3, "did not follow the JSON schema"),
        (error("gemini", 503, "Overloaded."), 3, "503: Overloaded."),
        (error("gemini", 400, "Thinking level is not supported."), 2, "Thinking level is not supported."),
        (error("gemini", 404, "No such model."), 2, "does not know the model"),
    ],
)
def test_check_says_what_is_wrong(server, command, reply, code, words):
    server.always = reply
    result = command("judge", "shopping", "--check")
    assert (result.exit_code, words in result.output, len(server.requests)) == (code, True, 1)
