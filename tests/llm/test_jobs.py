"""Scoring and judging through a Python function."""

import json
import math
import shutil
import threading

import httpx2
import pandas as pd
import pytest

import skinlab as sl
from tests.llm.server import answer


def test_models_and_runs_share_no_replies(study, model):
    for name, which in [("a", "A"), ("b", "B"), ("one", "A"), ("two", "A")]:
        assert sl.score(study, name, provider=model, model=which).cached == 0
    assert len(model.prompts) == 40
    for file in study.path.glob("ratings/a.*"):
        file.unlink()
    assert sl.score(study, "a", provider=model, model="B").cached == 0
    for file in study.path.glob("ratings/a.*"):
        file.unlink()
    assert sl.score(study, "a", provider=model, model="A").cached == 10


def test_a_rerun_redoes_only_the_items_that_changed(labelled, model):
    sl.score(labelled, "one", **model.options)
    sl.judge(labelled, "judge", run="acme-run", **model.options)
    shutil.rmtree(labelled.path / ".cache")
    labelled.save("items.csv", labelled.items.replace({"text of i4": "a new formula"}).assign(price="9"))
    assert sl.summary(labelled, "one").stale == 1
    assert sl.score(labelled, "one", **model.options).cached == 9
    assert "a new formula" in model.prompts[-1].text
    assert (len(model.prompts), labelled.ratings("one")["stale"].sum(), len(labelled.calls("one"))) == (15, 0, 10)
    assert sl.judge(labelled, "judge", run="acme-run", **model.options).skipped == 1


def test_an_item_that_changes_during_the_call_is_stale(study):
    def provider(prompt):
        other = sl.Study.open(study.path)
        other.save("items.csv", other.items.replace({"text of i4": "a new formula"}))
        return answer(prompt.schema)

    sl.score(study, "one", provider=provider, model="own", concurrency=1)
    assert study.ratings("one").query("stale")["item"].tolist() == ["i4"]


def test_a_failed_call_never_overwrites_a_rating(make_study, model, rate):
    study = make_study("[dimensions.a]\nvalues = [1, 2]\n[dimensions.b]\nvalues = [1, 2]\n", items=1)
    for run, dimension, value in [("old", "a", 1), ("old", "b", 1), ("new", "a", 1), ("new", "b", 2)]:
        rate(study, run, "system", [value], dimension)
    sl.judge(study, "one", run="old", part="all", **model.options)
    model.reply = "{"
    assert sl.judge(study, "one", run="new", part="all", **model.options).errors == 1
    assert study.ratings("one")["status"].tolist() == ["ok", "ok", "error"]
    assert [len(sl.summary(study, "one", run=run).errors) for run in ("old", "new")] == [0, 1]


def test_dev_is_the_default_and_a_look_at_test_is_logged_once(labelled, model):
    assert (sl.judge(labelled, "one", **model.options).items, labelled.events("test_look")) == (4, [])
    assert "test set is logged" in sl.judge(labelled, "one", part="test", **model.options).notes[0]
    assert sl.judge(labelled, "one", part="all", **model.options).cached == 8
    assert [look["items"] for look in labelled.events("test_look")] == [["i6", "i7", "i8", "i9"]]
    assert labelled.sources["one"].examples == ("i0", "i1")
    with pytest.raises(sl.SkinlabError, match="test set"):
        sl.judge_item(labelled, "i7", **model.options)


def test_without_a_split_or_a_run_the_judge_rates_what_people_rated(study, model, rate):
    with pytest.raises(sl.SkinlabError, match="--part all"):
        sl.judge(study, "one", **model.options)
    rate(study, "chemist", "human", [1, 2, 3])
    with pytest.raises(sl.SkinlabError, match="no dev set"):
        sl.judge(study, "one", part="dev", **model.options)
    assert sl.judge(study, "one", **model.options).part == "labelled"
    assert sl.calibration(study).overall.counts.n == 3
    assert set(study.ratings("one")["verdict"]) == {""}


@pytest.mark.parametrize("name", ["chemist", "acme-run", "Chemist", "../out", ""])
def test_a_name_that_cannot_be_used_costs_nothing(labelled, model, name):
    with pytest.raises(sl.SkinlabError, match="name"):
        sl.judge(labelled, name, **model.options)
    assert model.prompts == []


def test_a_function_needs_a_name_and_has_no_price_unless_given_one(study, model):
    with pytest.raises(sl.SkinlabError, match="Name the model"):
        sl.score(study, "one", provider=model)
    model.reply = sl.Reply(json.dumps({"fit": {"reason": "", "value": 1}}), input_tokens=1000, output_tokens=100)
    assert math.isnan(sl.score(study, "one", provider=model, model="gemini-3.5-flash").cost)
    assert sl.score(study, "two", price=(1, 10), **model.options).cost == pytest.approx(0.02)
    model.reply = None
    capped = sl.score(study, "three", price=(1, 10), max_cost=0.005, **model.options)
    assert 0 < capped.ok < 10
    assert math.isnan(capped.cost)
    assert "cap used estimates" in capped.notes[-1]


def status(code):
    request = httpx2.Request("POST", "http://127.0.0.1/")
    return httpx2.HTTPStatusError("No.", request=request, response=httpx2.Response(code))


@pytest.mark.parametrize(
    ("error", "calls"),
    [
        (ConnectionResetError(), 30),
        (httpx2.ReadTimeout(""), 30),
        (status(503), 30),
        (KeyError(), 10),
    ],
)
def test_only_a_functions_passing_faults_are_retried(study, error, calls):
    made = []

    def provider(prompt):
        made.append(prompt)
        raise error

    assert (sl.score(study, "one", provider=provider, model="own", attempts=3).errors, len(made)) == (10, calls)


def test_a_functions_error_gives_no_key_away(study, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "from-the-environment")

    def provider(_):
        raise ValueError("from-the-environment, Bearer abc123, sk-typed-in-code, http://me:pass@127.0.0.1/?key=xyz")

    sl.score(study, "one", provider=provider, model="own")
    hidden = "ValueError: [hidden], Bearer [hidden] [hidden], http://[hidden]@127.0.0.1/?key=[hidden]"
    assert set(study.ratings("one")["reason"]) == {hidden}


def test_a_function_that_hangs_times_out(study):
    release = threading.Event()
    sl.score(study, "one", provider=lambda _: release.wait(), model="own", timeout=0.05, attempts=1)
    release.set()
    assert set(study.ratings("one")["reason"]) == {"No reply within 0.05 s."}


def test_calls_run_together_up_to_the_limit(study):
    together, flying, most = threading.Barrier(5, timeout=20), [], []

    def provider(prompt):
        flying.append(1)
        most.append(len(flying))
        together.wait()
        flying.pop()
        return answer(prompt.schema)

    assert (sl.score(study, "one", provider=provider, model="own", concurrency=5).ok, max(most)) == (10, 5)


def test_a_server_that_is_down_ends_the_run(study):
    def provider(_):
        raise ConnectionRefusedError

    study.save("items.csv", pd.DataFrame({"item": range(100), "text": range(100)}))
    rated = sl.score(study, "one", provider=provider, model="own", concurrency=1)
    assert (rated.errors, rated.not_tried) == (100, 80)
    assert "seems to be down" in rated.stopped


def test_a_split_does_not_change_the_scorer(labelled):
    assert "note on" not in sl.prompt_for(labelled, "i3", role="scorer").system
    assert "note on i1" in sl.prompt_for(labelled, "i3", role="scorer", examples=["i1"]).system


def test_an_old_run_takes_new_items_with_the_prompt_that_it_had(study, model):
    sl.score(study, "one", instructions="Old words.", **model.options)
    study.save("study.toml", study.text("study.toml") + '[scorer]\ninstructions = "New words."\ntemperature = 1\n')
    study.save("items.csv", study.items.replace({"text of i4": "a new formula"}))
    with pytest.raises(sl.SkinlabError, match="--as-made"):
        sl.score(study, "one", **model.options)
    assert sl.score(study, "one", provider=model, as_made=True).cached == 9
    assert "Old words." in model.prompts[-1].system and model.prompts[-1].settings.temperature is None


def test_the_commands_name_their_run_and_say_what_follows(labelled, server, command):
    def run(*words):
        return command(words[0], labelled.path, *words[1:]).output

    assert "The current run is one." in run("score", "--name", "one")
    assert "The current run is one.\nskinlab reconcile made" in run("score", "--name", "two")
    assert "differ on 0 of 10" in run("repeatability")
    dev = run("judge", "--name", "j", "--run", "acme-run")
    assert all(words in dev for words in ("j, on run acme-run:", "of 2 bad scores", "--run acme-run --part test"))
    test = run("judge", "--name", "j", "--run", "acme-run", "--part", "test")
    assert "The judge " in test and "kappa " in test and test.splitlines()[-1] == "skinlab report made"
    assert "differ on 0 of 10" in run("repeatability")


def test_a_judge_whose_every_call_failed_is_neither_current_nor_a_look(labelled, model):
    sl.judge(labelled, "good", **model.options)
    model.reply = "{"
    failed = sl.judge(labelled, "broken", part="all", instructions="Other.", **model.options)
    assert failed.causes == {"Invalid reply: it is not one whole JSON object.": 10}
    assert sl.judge(labelled, "good", part="test", **model.options).errors == 4
    assert (labelled.judge(), labelled.events("test_look")) == ("good", [])
    assert sl.compare_judges(labelled).judge == "good"
    model.reply = None
    sl.judge(labelled, "good", part="test", **model.options)
    assert sl.calibration(labelled, "good").judges_tried == 1


def test_errors_on_held_out_items_are_counted_and_not_listed(labelled, model, command):
    model.reply = {"fit": {"reason": "", "verdict": "reject"}}
    sl.judge(labelled, "one", part="all", **model.options)
    result = sl.summary(labelled, "one")
    assert (list(result.causes.values()), set(result.errors["item"])) == ([10], {f"i{at}" for at in range(6)})
    assert "i7" not in command("summary", labelled.path, "one", "--json").output


def test_a_judge_made_by_a_function_says_how_to_add_to_it(labelled, model, server, command):
    sl.judge(labelled, "one", **model.options)
    for more in ([], ["--as-made"]):
        result = command("judge", labelled.path, "--name", "one", "--part", "test", *more)
        assert result.exit_code == 2
        assert "Python function" in result.output and "give --as-made" not in result.output
    assert sl.judge(labelled, "one", part="test", provider=model, as_made=True).ok == 4


def test_as_made_is_not_offered_where_it_cannot_help(labelled, model):
    sl.judge(labelled, "one", **model.options)
    sl.edit_guide(labelled, "fit", question="Is it right for dry skin?", meaning_changed=False)
    with pytest.raises(sl.SkinlabError, match=r"rubric\. That makes a new version, so use a new --name\.$"):
        sl.judge(labelled, "one", **model.options)


def test_stop_ends_a_hung_job_and_keeps_what_came(study):
    stop, release = threading.Event(), threading.Event()

    def provider(prompt):
        if "of i3" in prompt.text:
            stop.set()
            release.wait()
        return answer(prompt.schema)

    rated = sl.score(study, "one", provider=provider, model="own", concurrency=1, stop=stop)
    release.set()
    assert (rated.ok, rated.not_tried, len(study.ratings("one"))) == (3, 7, 3)
    assert rated.stopped == "You asked it to stop."


def test_a_fitted_judge_answers_wherever_its_member_comes_to(make_study, rate):
    study = make_study("[dimensions.fit]\nvalues = [1, 2, 3, 4]\nordered = true\n", items=60)
    rate(study, "person", "human", [2, 3, 4] * 15)

    def harsh(prompt):
        number = int(prompt.text.partition("text of i")[2].split()[0])
        return {"fit": {"reason": "", "value": number % 3 + 1}}

    sl.judge(study, "harsh", provider=harsh, model="own")
    sl.fit(study, "fitted")
    sl.judge(study, "harsh", part="all", provider=harsh, model="own")
    assert study.ratings("fitted").set_index("item")["value"][["i57", "i58", "i59"]].tolist() == ["2", "3", "4"]
    with pytest.raises(sl.SkinlabError, match="that this command did not make"):
        sl.judge(study, "fitted", provider=harsh, model="own")
