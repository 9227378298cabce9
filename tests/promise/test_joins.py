"""False yeses that lie between features: a triage's queue, later draws, and a judge in the gate."""

import shlex

import numpy as np
import pandas as pd
import pytest

import skinlab as sl
from skinlab.views.gate import next_steps
from tests.promise import passes
from tests.promise.judged import World, long, rng, truths


@pytest.fixture
def triaged(tmp_path):
    """A judge with a true kappa of 0.55, and its queue: the few items that it fails, where it is mostly right."""
    random = rng(5)
    answers = truths(random, 3000, shares=(0.1, 0.9))
    truth = answers.where(random.random(answers.shape) < np.where(answers, 0.9, 0.85), 1 - answers)
    world = World(tmp_path / "s", truth, "values = [0, 1]\nordered = false")
    world.label(truth.index[:400])
    world.judge(answers)
    sl.split(world.study)
    result = sl.triage(world.study, agreement=0.8)
    assert result.shown
    return world, answers, result.queue["item"]


def test_the_labels_of_a_queue_move_no_rate_and_no_permission(triaged):
    world, answers, queue = triaged
    study = world.study
    sl.import_table(study, long(answers * 0), "run", name="zeros")  # right on most of the queue, and on little else

    def figures():
        rate = sl.gate(study, settings=sl.Limits(target=0.3))["overall_rate"]
        return rate.decision, rate.value, sl.catalogue_rate(study).people_alone.value, world.calibration().overall.lower

    before = figures()
    world.label(queue)
    assert "not a random sample" in " ".join(sl.split(study).notes)
    assert figures() == before
    sl.move(study, queue, "dev", why="For the fit to learn from.")
    assert figures()[:3] == before[:3]
    assert before[0] == "fail"


def test_a_new_run_does_not_wipe_out_the_goals_that_were_tried(triaged):
    world, answers, _ = triaged
    sl.import_table(world.study, long(answers), "run", name="new")
    assert sl.triage(world.study, agreement=0.81).tried == 2


def test_asking_the_judge_again_does_not_get_a_run_past_it(tmp_path):
    true = passes.scores(rng(0), 300, 0.3, [2, 3])
    worse = np.where(np.arange(len(true)) == true.argmax(), 2, true)
    study = passes.judged_texts(tmp_path, 0, "regressions = true", true, worse, lambda scores: scores)
    lucky = dict(zip(passes.ids(len(true)), true, strict=True))
    passes.rate(study, "again", "judge", lucky, run="new", fingerprint="f")
    assert sl.gate(study, "new", judge="again")["regressions"].decision == "fail"


def test_the_sheet_that_the_gate_asks_for_has_the_cases_that_no_sample_drew(tmp_path):
    truth = truths(rng(0), 60)
    world = World(tmp_path / "s", truth, "values = [0, 1]\nordered = true", head="[pass_rule]\nd0 = 1")
    for run in ("old", "new"):
        sl.import_table(world.study, pd.DataFrame({"item": truth.index, "answer": run + truth.index}), "run", name=run)
    sl.sample(world.study, 20)
    world.label(truth.index, run="old")
    waiting = sl.gate(world.study, "new", "old").queue
    assert len(waiting) == len(sl.assignment(world.study, "Ana", run="new", unknown=True).cells) == 60
    assert sl.carry(world.study, "new").counts["unknown"] == 60


def test_a_later_judge_is_not_measured_only_on_what_the_queue_left(tmp_path):
    truth = truths(rng(0), 900, shares=(0.5, 0.5))
    world = World(tmp_path / "s", truth)
    is_hard = np.arange(len(truth)) % 4 == 0
    answers = truth.mask(is_hard[:, None], 1 - truth)
    world.judge(answers)
    sl.sample(world.study, 20)
    sl.split(world.study, shares=(0, 1, 0))
    world.label(truth.index[is_hard])
    sl.sample(world.study, 300)
    world.all_for_test()
    world.label()
    world.judge(answers, "later")
    assert not world.calibration("later").permission.grants


def test_with_no_promise_the_top_of_the_queue_is_a_random_sample(tmp_path):
    truth = truths(rng(0), 600)
    world = World(tmp_path / "s", truth)
    world.label(truth.index[:100])
    world.judge(truth.where(rng(1).random(truth.shape) < 0.8, 1 - truth))
    result = sl.triage(world.study)
    given = world.study.ratings("judge").set_index("item")["code"]
    assert not result.shown
    assert given[result.queue["item"][:100]].mean() == pytest.approx(given.mean(), abs=0.15)


def test_a_false_alarm_on_the_baseline_hides_no_regression(tmp_path, command, monkeypatch):
    monkeypatch.chdir(tmp_path)
    true = passes.scores(rng(0), 300, 0.3, [2, 3])
    study = passes.judged_texts(tmp_path / "s", 0, "regressions = true", true, true, lambda scores: scores)
    items = passes.ids(len(true))
    worse = true.copy()
    worse[true.argmax()] = 2
    for run in ("before", "after"):
        sl.import_table(study, pd.DataFrame({"item": items, "answer": f"{run} on " + items}), "run", name=run)
    scores = dict(zip(items, worse, strict=True))
    passes.rate(study, "on-before", "judge", scores, run="before", fingerprint="f")
    passes.rate(study, "clerk-after", "human", scores, run="after")

    result = sl.gate(study, "after", "before", settings=sl.Limits(regressions=True, costly=False))
    assert (result.decision, result["regressions"].remedy.step) == ("cannot_tell", "label_baseline")
    (line,) = next_steps(result)[0].commands
    assert "--run before" in line
    assert command(*shlex.split(line)[1:]).exit_code == 0
    passes.rate(study, "clerk-before", "human", dict(zip(items, true, strict=True)), run="before")
    assert sl.gate(study, "after", "before")["regressions"].items == [items[true.argmax()]]


def test_each_cut_that_is_tried_on_the_items_set_aside_counts(tmp_path):
    truth = truths(rng(0), 120)["d0"]
    scores = pd.DataFrame({"item": truth.index, "value": (35 + 30 * truth + rng(1).normal(0, 12, 120)).round().array})
    table = scores.assign(human=truth.array).rename(columns={"value": "judge"})
    study = sl.init(tmp_path / "s", table, judges=["judge"], cut=40).study
    for cut in (45, 50):
        sl.import_table(study, scores, "judge", name="judge", replace=True, layout=sl.Layout(cut=(cut,)))
    assert not sl.calibration(study).held_out
    sl.split(study)
    assert sl.calibration(study).judges_tried == sl.triage(study).tried == 3
