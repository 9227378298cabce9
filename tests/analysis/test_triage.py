"""Triage: the promise, the queue, and the ways in which a user might come by a false yes."""

import json

import numpy as np
import pandas as pd
import pytest

import skinlab as sl
from skinlab.analysis.routing import Measure
from skinlab.analysis.triage import Obstacle, logged_triage
from skinlab.errors import SkinlabError
from skinlab.study.folder import Study
from skinlab.study.ratings import Source
from skinlab.study.table import read_table
from tests.analysis.judged import BINARY, ORDERED, add, harsh_study, split
from tests.benchmarks import bench_triage


def final_kappa(study, truth, result):
    """Of the unlabelled items, once people have rated the queue."""
    given = study.ratings(result.judge).set_index("item")["code"].reindex(study.items.index) + 1
    final = np.where(study.items.index.isin(result.queue["item"]), truth, given)
    return sl.kappa(truth[200:], final[200:], scale=range(1, 6), weights="quadratic").value


@pytest.fixture
def harsh(make_study):
    study, truth = harsh_study(make_study)
    sl.fit(study, "fitted")
    return study, truth


def test_the_promise_holds_and_the_queue_has_only_unlabelled_items(harsh):
    study, truth = harsh
    result = sl.triage(study, kappa=0.85)
    assert (result.judge, result.shown, result.items, result.tried) == ("fitted", True, 400, 1)
    assert 0 < result.to_people == len(result.queue) < 300
    assert final_kappa(study, truth, result) >= 0.85
    assert set(study.parts[result.queue["item"]]) == {""}
    assert result.queue["risk"].is_monotonic_decreasing
    assert "spot_check" in set(result.queue["why"])
    assert result.hours + result.hours_saved == pytest.approx(400 * 5 / 60)


def test_asking_the_same_is_free_and_each_other_try_costs(harsh):
    study, _ = harsh
    first = sl.triage(study, kappa=0.85)
    assert sl.triage(study, kappa=0.85).queue.equals(first.queue)
    assert len(study.events("triage")) == 1
    assert sl.triage(study, kappa=0.8).tried == 2
    assert sl.triage(study, agreement=0.6).tried == 3
    sl.fit(study, "another", ["harsh"])
    again = sl.triage(study, "fitted", kappa=0.85)
    assert again.tried == 4
    assert again.to_people > first.to_people
    assert logged_triage(study).queue.equals(again.queue)


def test_a_judge_picked_from_several_pays_for_the_others(harsh):
    assert sl.triage(harsh[0], "harsh").tried == 3


def test_once_the_queue_is_labelled_nothing_is_left(harsh):
    study, truth = harsh
    queue = sl.triage(study, kappa=0.85).queue
    add(study, "bob", "human", np.where(study.items.index.isin(queue["item"]), truth, None))
    after = sl.triage(study, kappa=0.85)
    assert (after.shown, after.to_people, after.items) == (True, 0, 400 - len(queue))


def test_a_coin_gets_no_promise(make_study):
    study = make_study(BINARY, 900)
    rng = np.random.default_rng(0)
    split(study, dev=100, test=600)
    add(study, "ann", "human", rng.choice(["no", "yes"], 700))
    add(study, "coin", "judge", rng.choice(["no", "yes"], 900))
    result = sl.triage(study, kappa=0.3)
    assert (result.shown, result.obstacle, result.to_people) == (False, Obstacle.NEAR_CHANCE, 200)


def test_few_labels_say_how_many_more(make_study):
    study = make_study(BINARY, 200)
    truth = np.random.default_rng(0).choice(["no", "yes"], 200)
    split(study, dev=30, test=20)
    add(study, "ann", "human", truth[:50])
    add(study, "judge", "judge", truth)
    result = sl.triage(study, agreement=0.9)
    assert (result.obstacle, result.more_items) == (Obstacle.FEW_LABELS, 30)


def test_failed_calls_go_to_people_and_vouch_for_nothing(make_study):
    study, truth = harsh_study(make_study)
    said = study.ratings("harsh")["value"].to_numpy(dtype=object)
    add(study, "flaky", "judge", np.where(np.arange(600) % 10 == 0, "error", said))
    result = sl.triage(study, sl.fit(study, "fitted", ["flaky", "second"]).judge)
    assert set(result.queue["item"][result.queue["why"] == "unanswered"]) == {f"i{at}" for at in range(200, 600, 10)}

    is_test_miss = (study.parts == "test").to_numpy() & (np.abs(said.astype(int) - truth) > 1)
    add(study, "pruned", "judge", np.where(is_test_miss, "error", said))
    assert sl.triage(study, "pruned").obstacle is Obstacle.FAILED_CALLS


def test_a_test_part_full_of_doubtful_items_promises_no_more(make_study):
    """The judge is in doubt on a tenth of all items, but on most of the test items."""
    study = make_study('[dimensions.q]\nvalues = ["a", "b", "c", "d"]\n', 2000)
    rng = np.random.default_rng(0)
    is_doubtful = rng.random(2000) < np.where((np.arange(2000) >= 200) & (np.arange(2000) < 500), 0.7, 0.1)
    given = np.where(is_doubtful, "d", rng.choice(list("abc"), 2000))
    truth = np.where(rng.random(2000) < np.where(is_doubtful, 0.9, 0.45), rng.choice(list("abc"), 2000), given)
    split(study, dev=200, test=300)
    add(study, "ann", "human", truth[:500])
    add(study, "judge", "judge", given)
    result = sl.triage(study)
    final = np.where(study.items.index.isin(result.queue["item"]), truth, given)
    assert sl.kappa(truth[500:], final[500:]).value >= 0.7


@pytest.mark.parametrize("gap", [None, "abstain"])
def test_drawn_items_with_no_label_count_against_the_judge(make_study, gap):
    study = make_study(BINARY, 600)
    truth = np.random.default_rng(0).choice(["no", "yes"], 600)
    split(study, dev=50, test=150, draw="first", stratum="all", stratum_size=600)
    add(study, "judge", "judge", truth)
    add(study, "ann", "human", [*truth[:140], *[gap] * 60])
    result = sl.triage(study)
    assert (result.shown, result.obstacle, result.unlabelled) == (False, Obstacle.UNKNOWN_CASES, 60)
    assert result.queue["risk"][result.queue["why"] == "sample"].isna().all()
    add(study, "ann", "human", truth[:200])
    assert sl.triage(study).shown


def test_a_stratum_with_no_test_item_is_not_vouched_for(make_study):
    study = make_study(BINARY, 600)
    truth = np.random.default_rng(0).choice(["no", "yes"], 600)
    split(study, dev=50, test=150, draw="first", stratum=["odd"] * 20 + ["usual"] * 180, stratum_size=300)
    add(study, "judge", "judge", truth)
    add(study, "ann", "human", truth[:200])
    result = sl.triage(study)
    assert (result.shown, result.lacking) == (False, ["odd"])


def test_labels_mended_after_a_reading_gain_nothing(harsh):
    study, _ = harsh
    before = sl.triage(study, kappa=0.85)
    sl.reveal(study, "fitted", why="To see its misses.")
    fitted = study.ratings("fitted")["value"].to_numpy(dtype=object)
    add(study, "decided", "adjudication", np.where(study.parts == "test", fitted, None))
    assert sl.triage(study, kappa=0.85).to_people >= before.to_people


def test_a_weak_dimension_is_left_out_by_name_and_its_hours_count(make_study):
    study = make_study("".join(ORDERED.replace(".q", f".{name}") for name in ("a", "b", "c", "d", "weak")), 500)
    rng = np.random.default_rng(0)
    split(study, dev=100, test=100)
    for name in study.dimensions:
        truth = rng.integers(4 if name == "weak" else 1, 6, 500)
        add(study, "ann", "human", truth[:200], name)
        add(study, "judge", "judge", rng.permutation(truth) if name == "weak" else truth, name)
    result = sl.triage(study)
    assert result.left_out == ["weak"]
    assert result.hours >= 300 / 5 * 5 / 60
    assert "leaves out weak" in str(result)


@pytest.mark.parametrize(("misses", "shown"), [(0, True), (8, False)])
def test_costly_values_go_to_people_until_mistakes_are_shown_to_be_rare(make_study, misses, shown):
    study = make_study('[dimensions.q]\nvalues = ["a", "b", "c", "legal"]\ncostly = [["legal", "a"]]\n', 600)
    truth = np.random.default_rng(0).choice(list("abc"), 600).astype(object)
    truth[100:108] = "legal"
    given = truth.copy()
    given[100 : 100 + misses] = "a"
    split(study, dev=100, test=200)
    add(study, "ann", "human", truth[:300])
    add(study, "judge", "judge", given)
    result = sl.triage(study)
    assert set(study.items.index[300:][given[300:] == "a"]) <= set(result.queue["item"])
    assert result.shown or not shown


def test_an_inferred_order_must_be_earned_by_plain_kappa(make_study):
    study = make_study(ORDERED.replace("1, 2, 3, 4, 5", "1, 2, 3, 4, 5, 6, 7, 8") + "order_inferred = true\n", 600)
    rng = np.random.default_rng(0)
    truth = rng.integers(8, size=600)
    given = np.where(rng.random(600) < 0.6, truth ^ 1, truth)
    split(study, dev=100, test=100)
    add(study, "ann", "human", truth[:200] + 1)
    add(study, "judge", "judge", given + 1)
    final = np.where(study.items.index.isin(sl.triage(study).queue["item"]), truth, given)
    assert sl.kappa(truth[200:], final[200:]).value >= 0.7


def test_a_promise_gives_the_judge_no_permission(harsh):
    study, _ = harsh
    before = sl.calibration(study, "harsh").permission
    assert sl.triage(study, "harsh").shown
    assert sl.calibration(study, "harsh").permission == before == "unreliable"


def test_bad_goals_are_refused(harsh):
    for goals in ({"kappa": 70}, {"agreement": 0}, {"kappa": 0.7, "agreement": 0.9}, {"kappa": float("nan")}):
        with pytest.raises(SkinlabError, match="goal"):
            sl.triage(harsh[0], **goals)


def test_errors_that_hide_in_a_thin_stratum_seldom_break_the_promise():
    sent, failed = np.transpose(bench_triage.uneven(5, 3, 0.3, 20, Measure.KAPPA, [0.7], trials=40))
    assert failed.mean() <= 0.05
    assert sent.mean() < 0.5


def test_the_command_writes_the_queue_and_the_sheets(command):
    command("init", "mine", "--from", "summaries")
    command("fit", "mine", "--name", "fitted")
    done = command("triage", "mine", "--queue", "queue.csv", "--rater", "Ana", "--rater", "Ben", "--json")
    figures, queue = json.loads(done.output), pd.read_csv("queue.csv")
    assert (figures["judge"], figures["shown"], figures["items"]) == ("fitted", True, 800)
    assert len(queue) == figures["to_people"] < 400
    listed = [
        item
        for name in ("Ana", "Ben")
        for item in read_table(f"sheets/{name}.xlsx", sheet="Labels").cells["item"].unique()
    ]
    assert sorted(listed) == sorted(queue["item"])


def test_the_final_answers_say_whose_each_is_and_follow_the_queue(harsh, command):
    study, truth = harsh
    result = sl.triage(study, kappa=0.85)
    answers = result.answers.set_index("item")
    queued = result.queue["item"]
    assert answers["by"].value_counts().to_dict() == {"people": 200, "judge": 400 - len(queued), "waiting": len(queued)}
    assert set(answers.loc[queued, "value"]) == {""}
    settled = answers[answers["by"] == "judge"]
    assert settled["value"].equals(study.ratings("fitted").set_index("item")["value"][settled.index])

    values = pd.Series(truth, index=study.items.index).astype(str)
    rows = pd.DataFrame({"item": queued, "dimension": answers["dimension"].iloc[0], "value": values[queued].array})
    study.add_ratings(Source(name="later", kind="human"), rows)
    output = command("triage", study.path, "--kappa", "0.85", "--answers", "answers.csv").output
    assert "The queue is empty" in output
    saved = read_table("answers.csv").cells.set_index("item")
    assert set(saved["by"]) == {"people", "judge"}
    assert saved["value"][queued].tolist() == values[queued].tolist()
    assert sl.trust(Study.open(study.path), "harsh").outlook is None
    assert "--answers" in command("summary", study.path, "harsh").output


def test_without_a_guarantee_or_on_a_duplicate_of_a_test_item_the_judge_gives_no_final_answer(harsh):
    study, _ = harsh
    result = sl.triage(study, kappa=0.85)
    duplicate, sibling = result.answers["item"][result.answers["by"] == "judge"].iloc[:2]
    tested = study.parts.index[study.parts == "test"][0]
    rows = {name: study.ratings(name).drop(columns="seen") for name in study.names("judge")}
    items = study.items
    items.loc[duplicate, "text"] = items.loc[tested, "text"]
    items.loc[sibling, "group"] = tested
    study.save("items.csv", items)
    for name in rows:
        study.add_ratings(study.sources[name], rows[name], replace=True)
    answers = sl.triage(study, kappa=0.85).answers.set_index("item")
    assert answers.loc[[duplicate, sibling], "by"].tolist() == ["held_out", "judge"]
    assert answers.loc[duplicate, "value"] == ""
    assert set(sl.triage(study, kappa=0.999).answers["by"]) == {"people", "waiting"}


def test_a_guarantee_from_three_peoples_labels_says_what_one_person_loses(harsh):
    study, truth = harsh
    assert (sl.triage(study, kappa=0.85).people, "people rate the queue" in str(logged_triage(study))) == (1, False)
    (dimension,) = study.dimensions
    for name, step in {"strict": -1, "lenient": 1}.items():
        values = np.clip(truth[:200] + step, 1, 5).astype(str)
        rows = pd.DataFrame({"item": study.items.index[:200], "dimension": dimension, "value": values})
        study.add_ratings(Source(name=name, kind="human"), rows)
    result = sl.triage(study, kappa=0.85)
    assert result.people == 3
    assert result.one_person < result.value - 0.02
    assert "if 3 people rate the queue" in str(result)
    assert "the goal is not guaranteed" in str(result)
