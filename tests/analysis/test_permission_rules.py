"""The rules against a false permission, each on the smallest study that shows it."""

import math
import re

import numpy as np
import pandas as pd
import pytest

import skinlab as sl
from skinlab.analysis.settling import may_settle, missed_costly, missed_failures
from skinlab.study import holdout
from skinlab.study.ratings import Source
from skinlab.study.splits import set_aside
from skinlab.views import calibration as view
from skinlab.views.calibration_steps import what_would_settle
from skinlab.views.render import terminal
from tests.promise.judged import World, held_out, judged_at, long, rng, truths

FIVE = "values = [1, 2, 3, 4, 5]\nordered = true"
QUEUES = 'values = ["auto", "finance", "legal"]\ncostly = [["legal", "auto"]]'


def text(result):
    return terminal.render(result.blocks())


def queues(items, shares=(0.6, 0.37, 0.03)):
    return truths(rng(0), items, shares=shares, values=["auto", "finance", "legal"])


@pytest.fixture
def weak(tmp_path):
    """A judge at about 0.45 on 200 held-out items, and its answers."""
    truth = truths(rng(0), 200)
    answers = judged_at(0.45, truth, rng(1))
    return held_out(tmp_path / "s", truth, answers), answers


def test_a_judge_that_calls_a_3_a_4_fails_on_the_pass_rule(tmp_path):
    truth = truths(rng(0), 400, shares=(0.04, 0.04, 0.12, 0.4, 0.4), values=[1, 2, 3, 4, 5])
    result = held_out(tmp_path / "s", truth, truth.replace(3, 4), FIVE, "[pass_rule]\nd0 = 4").calibration()
    assert result.overall.kappa.value > 0.9
    assert result.pass_rule.kappa.value < 0.6
    assert not result.permission.grants
    assert not result.dimensions["unattended"].any()
    assert "on the pass rule" in text(result)


def test_a_pass_rule_that_nothing_failed_shows_nothing(tmp_path):
    truth = truths(rng(0), 200, shares=(0.5, 0.5), values=[4, 5])
    result = held_out(tmp_path / "s", truth, truth, FIVE, "[pass_rule]\nd0 = 4").calibration()
    assert (result.permission, result.overall.shortfall) == ("not_shown", "few_labels")


def test_failures_just_under_the_line_set_the_share_that_is_missed(tmp_path):
    truth = truths(rng(0), 300, shares=(0.2, 0.2, 0.02, 0.29, 0.29), values=[1, 2, 3, 4, 5])
    world = World(tmp_path / "s", truth, FIVE + "\nsafety = true", "[pass_rule]\nd0 = 4")
    sl.import_table(world.study, pd.DataFrame({"item": truth.index, "text": "An answer"}), "run", name="v1")
    world.label()
    world.all_for_test()
    world.judge(truth.replace(3, 4))
    assert world.calibration().permission == "gate"
    assert missed_failures(world.study, "judge", "v1").value == 1
    assert missed_costly(world.study, "judge", "v1").value == 1


def test_a_judge_that_sends_every_legal_item_to_auto_may_not_work_alone(tmp_path):
    truth = queues(700)
    world = held_out(tmp_path / "s", truth, truth.replace("legal", "auto"), QUEUES)
    result = world.calibration()
    assert result.overall.kappa.value > 0.9
    assert (result.permission, result.overall.shortfall) == ("unreliable", "costly")
    assert not may_settle(world.study, "judge").any()


def test_nor_may_it_or_a_new_one_once_the_legal_items_are_retired(tmp_path):
    truth = queues(1000)
    answers = truth.replace("legal", "auto")
    world = World(tmp_path / "s", truth, QUEUES, kind=truth["d0"].to_numpy())
    sl.sample(world.study, 200, quotas={"kind=legal": 40})
    world.all_for_test()
    world.label()
    world.judge(answers)
    sl.reveal(world.study, why="To look.")
    sl.retire(world.study, why="They were read.")
    world.label()
    world.judge(answers.loc[world.part("test")], "new")
    assert not (truth.loc[world.part("test"), "d0"] == "legal").any()
    assert not world.calibration().dimensions["unattended"].any()
    new = world.calibration("new")
    assert (new.overall.kappa.value, new.permission, new.overall.shortfall) == (1, "not_shown", "unknown_cases")
    assert new.unreached == pytest.approx((truth["d0"] == "legal").mean())


@pytest.mark.parametrize(("legal", "auto_stands"), [(0.02, False), (0.1, True)])
def test_the_given_side_of_a_costly_pair_goes_to_people_until_it_is_shown(tmp_path, legal, auto_stands):
    truth = queues(300, (0.6, 0.4 - legal, legal))
    world = held_out(tmp_path / "s", truth, truth, QUEUES)
    assert world.calibration().dimensions["unattended"].all()
    assert may_settle(world.study, "judge")[0].tolist() == [auto_stands, True, True, False]


def test_costly_cases_from_a_thickly_sampled_stratum_show_little(tmp_path):
    truth = queues(3000)
    world = World(tmp_path / "s", truth, QUEUES, kind=truth["d0"].to_numpy())
    sl.sample(world.study, 200, quotas={"kind=legal": 40})
    world.all_for_test()
    world.label()
    world.judge(truth)
    row = world.calibration().dimensions.iloc[0]
    assert (row["at_risk"], row["costly"], row["to_people"]) == (40, 0, ("auto",))


def test_weak_dimensions_do_not_ride_on_good_ones(tmp_path):
    truth = truths(rng(0), 200, 100, (0.95, 0.05))
    answers = pd.concat(
        [judged_at(0.95, truth.iloc[:, :70], rng(1)), judged_at(0.4, truth.iloc[:, 70:], rng(2))], axis=1
    )
    result = held_out(tmp_path / "s", truth, answers).calibration()
    assert result.permission.grants
    assert result.dimensions["unattended"][70:].sum() <= 1
    assert result.dimensions["unattended"][:70].sum() > 60


@pytest.mark.parametrize(("inferred", "permission"), [("true", "not_shown"), ("false", "gate")])
def test_numbers_that_may_be_codes_need_plain_kappa_too(tmp_path, inferred, permission):
    truth = truths(rng(0), 300, shares=[1 / 8] * 8, values=range(1, 9))
    answers = truth.mask(rng(1).random(truth.shape) < 0.6, truth + np.where(truth % 2, 1, -1))
    scale = f"values = {list(range(1, 9))}\nordered = true\norder_inferred = {inferred}"
    result = held_out(tmp_path / "s", truth, answers, scale).calibration()
    assert result.permission == permission
    assert result.overall.shortfall == ("order_inferred" if inferred == "true" else "")
    assert re.search(r"Quadratic kappa +0\.9", text(result))
    assert bool(re.search(r"Plain kappa +0\.3", text(result))) == (inferred == "true")


@pytest.mark.parametrize("to", ["dev", "fewshot"])
@pytest.mark.parametrize("reads", [True, False])
def test_moving_the_misses_away_changes_nothing(weak, to, reads):
    world, answers = weak
    before = world.calibration()
    if reads:
        sl.reveal(world.study, why="To look.")
    sl.move(world.study, world.misses(answers), to, why="They are odd.")
    after = world.calibration()
    assert (after.permission, after.overall.kappa) == ("unreliable", before.overall.kappa)
    assert after.moved == len(world.misses(answers))


@pytest.mark.parametrize("by_released_code", [False, True])
def test_adjudicating_its_way_after_a_reading_changes_nothing(weak, by_released_code):
    world, answers = weak
    before = world.calibration()
    sl.reveal(world.study, why="To look.")
    with world.study.writing():
        for item in world.misses(answers)[:12]:
            sl.decide(world.study, item, "d0", [answers.loc[item, "d0"]], sentence="The judge has a point.")
    if by_released_code:
        (world.study.path / "read.csv").unlink()
    after = sl.calibration(sl.Study.open(world.study.path))
    assert (after.permission, after.as_read) == ("unreliable", True)
    assert after.overall.kappa.value == pytest.approx(before.overall.kappa.value)


def test_editing_the_misses_so_that_they_go_stale_changes_nothing(weak):
    world, answers = weak
    sl.reveal(world.study, why="To look.")
    edited = pd.DataFrame({"item": world.misses(answers), "text": "Edited " + world.misses(answers)})
    sl.import_table(world.study, edited, "items", replace=True)
    assert world.calibration().permission == "unreliable"


def test_a_label_changed_after_a_reading_can_lower_a_permission(tmp_path):
    truth = truths(rng(0), 200)
    world = held_out(tmp_path / "s", truth, truth)
    sl.reveal(world.study, why="To look.")
    assert world.calibration().permission == "gate"
    world.label(answers=judged_at(0.3, truth, rng(1)), replace=True)
    assert world.calibration().permission == "unreliable"


def test_labels_changed_while_the_verdicts_are_sealed_count_as_usual(weak):
    world, answers = weak
    world.label(answers=answers, replace=True)
    assert world.calibration().permission == "gate"


def test_a_judge_made_earlier_is_not_spared_the_misses_of_the_one_that_was_read(weak):
    world, answers = weak
    extra = pd.DataFrame({"item": ["other"], "text": "Another"})
    sl.import_table(world.study, extra, "items")
    twin = Source(name="twin", kind="judge", fingerprint="h1")
    world.study.add_ratings(twin, pd.DataFrame({"item": ["other"], "dimension": "d0", "value": "1"}))
    sl.reveal(world.study, "judge", why="To look.")
    sl.move(world.study, world.misses(answers), "dev", why="They are odd.")
    world.study.add_ratings(twin, long(answers.loc[world.part("test")]))
    assert world.calibration("twin").overall.shortfall == "failed_calls"


def test_before_a_split_the_first_judge_is_held_out_and_a_later_one_is_not(tmp_path):
    truth = truths(rng(0), 90)
    world = World(tmp_path / "s", truth)
    world.label()
    world.judge(truth)
    world.judge(truth, "later")
    assert sl.split(world.study, shares=(0, 0, 1)).too_late == ["later"]
    assert world.calibration().permission == "gate"
    later = world.calibration("later")
    assert (later.permission, later.spent, later.fresh_items) == ("not_held_out", 90, 90)
    assert "about 90 fresh test items (8 hours)" in text(later)


@pytest.fixture
def started(tmp_path):
    """A study as init leaves it, and the items that it set aside."""
    truth = truths(rng(0), 300)
    world = World(tmp_path / "s", truth)
    world.label()
    world.judge(judged_at(0.45, truth, rng(1)))
    return world, set_aside(world.study)


def test_items_set_aside_count_are_never_listed_and_become_the_test_part(started):
    world, aside = started
    assert holdout.sealed_items(world.study).tolist() == aside
    assert (world.calibration().overall.counts.items, world.calibration().held_out) == (300, False)
    world.judge(world.truth, "later")
    assert sl.split(world.study, seed=7).parts == {"fewshot": 20, "dev": 140, "test": 140}
    assert world.part("test").tolist() == aside
    assert world.calibration("later").permission == "gate"


def test_asking_to_see_them_costs_later_judges_their_test(started):
    world, aside = started
    assert sorted(sl.reveal(world.study, why="To see all.").cases["item"]) == aside
    assert holdout.sealed_items(world.study).empty
    world.judge(world.truth, "later")
    sl.split(world.study)
    assert (world.calibration().held_out, world.calibration("later").permission) == (True, "not_held_out")


def test_new_labels_stay_sealed_until_they_have_a_part(tmp_path):
    truth = truths(rng(0), 400)
    world = World(tmp_path / "s", truth)
    sl.sample(world.study, 100)
    world.all_for_test()
    world.judge(truth)
    drawn = sl.sample(world.study, 100).items
    world.label()
    assert set(drawn) <= set(holdout.sealed_items(world.study))
    world.judge(truth, "later")
    world.all_for_test()
    assert world.calibration("later").overall.counts.items == 200


def fitted(world, answers, fitted_on):
    fit = {"members": ["judge"], "fitted_on": list(fitted_on)}
    source = Source(name="fitted", kind="judge", fingerprint="h2", details={"fit": fit})
    world.study.add_ratings(source, long(answers))


def test_a_fitted_judge_stands_as_its_members_do_and_is_not_measured_on_what_it_learnt(weak):
    world, _ = weak
    sl.reveal(world.study, why="To look.")
    fitted(world, world.truth, world.truth.index[:50])
    items = holdout.held_out_items(world.study, "fitted")
    assert items.tolist() == world.truth.index[50:].tolist()


def test_a_judge_fitted_on_moved_misses_is_not_tested_on_the_hits_that_are_left(weak):
    world, answers = weak
    sl.reveal(world.study, why="To look.")
    sl.move(world.study, world.misses(answers), "dev", why="They are odd.")
    fitted(world, answers, world.misses(answers))
    assert holdout.held_out_items(world.study, "fitted").empty


def test_unlabelled_test_items_count_both_ways(tmp_path):
    truth = truths(rng(0), 400)
    world = World(tmp_path / "s", truth)
    sl.sample(world.study, 200)
    world.all_for_test()
    world.judge(truth)
    world.label(world.part("test")[:120])
    result = world.calibration()
    assert (result.overall.kappa.value, result.permission, result.unlabelled) == (1, "not_shown", 80)
    assert "Label the 80 remaining test items (7 hours)." in text(result)
    world.label()
    assert world.calibration().permission == "gate"
    sl.sample(world.study, 100)
    world.all_for_test()
    assert world.calibration().permission == "gate"


def test_three_labelled_items_ask_for_more_labels(tmp_path):
    truth = truths(rng(0), 3, 11) * 0
    result = held_out(tmp_path / "s", truth, truths(rng(1), 3, 11)).calibration()
    assert result.permission == "not_shown"
    assert "unreliable" not in result.dimensions["permission"].tolist()
    assert what_would_settle(result).startswith("Keep labelling")


def test_a_judge_whose_every_call_failed_is_no_look(weak):
    world, _ = weak
    failed = pd.DataFrame({"item": world.truth.index, "dimension": "d0", "status": "error"})
    world.study.add_ratings(Source(name="down", kind="judge"), failed)
    assert holdout.record_looks(world.study) == []
    assert world.calibration().judges_tried == 1
    assert world.calibration("down").part != "test"


@pytest.mark.parametrize("space", ["\u00a0", "\t", "\r\n", "\u2003", " \u200b"])
def test_twins_that_differ_in_their_spacing_are_one_group(make_study, space):
    study = make_study("[dimensions.a]\nvalues = [0, 1]", items=40)
    texts = [f"{start}no. {at}" for at in range(20) for start in (f"Café{space}", "cafe\u0301 ")]
    study.save("items.csv", study.items.assign(text=texts))
    assert holdout.families(study).value_counts().tolist() == [2] * 20


def test_copies_of_a_few_items_are_no_further_evidence(tmp_path):
    truth = truths(rng(0), 25)
    answers = truth.copy()
    answers.iloc[:2] = 1 - answers.iloc[:2]
    ids = pd.Index([f"{item}-{copy}" for item in truth.index for copy in range(20)], name="item")
    truth, answers = (frame.loc[frame.index.repeat(20)].set_axis(ids) for frame in (truth, answers))
    world = World(tmp_path / "s", truth, text=ids.str[:6])
    world.label()
    world.all_for_test()
    world.judge(answers)
    assert world.calibration().permission == "not_shown"


def test_kappa_says_when_it_is_weighted_and_the_headline_names_the_exceptions():
    assert "(kappa 0.77, 0.52 to 0.90, weighted for the sampling)" in str(sl.calibration(sl.Study.open("invoices")))
    headline = view.headline(sl.calibration(sl.Study.open("skincare")))
    assert headline.endswith(
        "on 7 of 11 dimensions (not on dry, redness, fine lines and dullness), but a person must check any “3” or “4”"
    )


@pytest.mark.parametrize(
    ("scale", "statistic"), [("values = [0, 1]", "auc"), ("values = [0, 1, 2]\nordered = true", "rank_correlation")]
)
def test_a_judge_on_its_own_scale_is_ranked_and_not_condemned(tmp_path, scale, statistic):
    truth = truths(rng(0), 200, shares=(0.5, 0.5) if statistic == "auc" else (0.3, 0.3, 0.4))
    world = World(tmp_path / "s", truth, scale)
    world.label()
    world.all_for_test()
    raw = (30 * truth["d0"] + rng(1).normal(20, 10, 200)).round(1)
    rows = pd.DataFrame({"item": truth.index, "dimension": "d0", "raw": raw.astype(str).array, "status": "uncut"})
    world.study.add_ratings(Source(name="judge", kind="judge"), rows)
    result = world.calibration()
    found = result.ranking.iloc[0]
    assert found["statistic"] == statistic
    assert 0.8 < found["low"] < found["value"] < found["high"]
    assert math.isnan(result.overall.kappa.value)
    assert (result.permission, result.overall.counts.failed) == ("not_shown", 0)
    assert "cannot be trusted" not in text(result)
    assert "skinlab fit" in text(result)
    assert result.chart().to_dict()


def test_slices_never_hold_a_test_verdict(tmp_path):
    truth = truths(rng(0), 200)
    answers = judged_at(0.6, truth, rng(1))
    world = World(tmp_path / "s", truth, Shop=["north", "south"] * 100)
    world.label()
    sl.split(world.study, shares=(0, 1, 1))
    world.judge(answers)
    dev = world.part("dev")
    slices = sl.calibration(world.study, by="shop").slices.set_index("slice")
    north = dev[world.study.items.loc[dev, "Shop"] == "north"]
    assert slices["n"].sum() == len(dev)
    assert slices.loc["north", "kappa"] == pytest.approx(
        sl.kappa(truth.loc[north, "d0"], answers.loc[north, "d0"]).value
    )
    with pytest.raises(sl.SkinlabError, match='no column "colour"'):
        sl.calibration(world.study, by="colour")


def test_a_long_scale_has_a_short_confusion_table_and_a_banded_chart(tmp_path):
    truth = truths(rng(0), 100, shares=[1 / 101] * 101)
    result = held_out(
        tmp_path / "s", truth, judged_at(0.5, truth, rng(1)), f"values = {list(range(101))}"
    ).calibration()
    assert len(result.confusion) <= 201
    assert result.confusion["count"].sum() == 100
    tiles = next(iter(result.confusion_chart().to_dict()["datasets"].values()))
    assert (len(tiles), sum(tile["count"] for tile in tiles), tiles[-1]["truth"]) == (100, 100, "90 to 100")


def test_the_cases_on_which_people_are_split_are_not_forgiven(tmp_path):
    truth = truths(rng(0), 300, shares=(0.5, 0.5))
    is_hard = np.arange(300)[:, None] < 140
    world = World(tmp_path / "s", truth)
    world.label()
    sl.import_table(world.study, long(truth.mask(is_hard, 1 - truth)), "labels", name="second")
    world.all_for_test()
    world.judge(truth.mask(is_hard, judged_at(0, truth, rng(1))))
    result = world.calibration()
    assert (result.overall.kappa.value, result.permission, result.overall.shortfall) == (1, "not_shown", "open_cases")
    assert "skinlab adjudicate" in text(result)


def test_the_luckiest_repeat_of_a_judge_is_not_its_figure(weak):
    world, answers = weak
    for name, given in (("first", answers), ("repeat", world.truth)):
        world.study.add_ratings(Source(name=name, kind="judge", fingerprint="h1"), long(given))
    assert world.calibration("repeat").permission == world.calibration("first").permission == "unreliable"


def test_one_abstention_does_not_cost_a_good_judge_its_permission(tmp_path):
    truth = truths(rng(0), 200, shares=[0.25] * 4, values=[1, 2, 3, 4])
    world = World(tmp_path / "s", truth, "values = [0, 1, 2, 3, 4]\nordered = true\nnot_applicable = 0")
    world.label(answers=truth.astype(str).mask(np.arange(200)[:, None] == 0, "unsure"))
    world.all_for_test()
    world.judge(truth)
    assert (world.calibration().permission, world.calibration().unlabelled) == ("gate", 1)


def test_a_reviewer_is_held_to_the_verdicts_as_they_stood(make_study, rate):
    study = make_study("[dimensions.a]\nvalues = [1, 2, 3]\nordered = true", items=100)
    rate(study, "chemist", "human", [(3, 1)] * 40 + [(3,)] * 60)
    rate(study, "judge", "judge", [(3, 1)] * 10 + [(3,)] * 90)
    sl.split(study, shares=(0, 0, 1))
    sl.reveal(study, why="To look.")
    rate(study, "chemist-again", "human", [None] * 10 + [(3,)] * 30, rater="chemist")
    result = sl.calibration(study)
    assert (result.permission, result.overall.counts.caught, result.overall.counts.bad) == ("unreliable", 10, 40)


def test_labels_on_a_text_are_held_as_they_stood(tmp_path):
    truth = truths(rng(0), 200)
    answers = judged_at(0.4, truth, rng(1))
    world = World(tmp_path / "s", truth)
    sl.import_table(world.study, pd.DataFrame({"item": truth.index, "text": "An answer"}), "run", name="v1")
    world.label()
    world.judge(answers)
    world.label(answers=answers, replace=True)
    world.all_for_test()
    assert (world.calibration().permission, world.calibration().as_read) == ("unreliable", True)


def test_a_copy_of_an_item_that_was_read_is_no_fresh_item(weak):
    world, _ = weak
    sl.reveal(world.study, why="To look.")
    copies = world.truth.set_axis(world.truth.index + "-copy")
    sl.import_table(world.study, pd.DataFrame({"item": copies.index, "text": "ABOUT " + world.truth.index}), "items")
    world.label(copies.index, copies)
    world.all_for_test()
    world.judge(copies, "later")
    assert not world.calibration("later").held_out


@pytest.mark.parametrize("leaks", ["hits", "misses"])
def test_a_test_item_with_a_relative_in_dev_can_only_lower_a_permission(tmp_path, leaks):
    truth = truths(rng(0), 301)
    answers = truth.copy()
    answers.iloc[1:61] = 1 - truth.iloc[1:61] if leaks == "misses" else truth.iloc[1:61]
    world = held_out(tmp_path / "s", truth, answers)
    study = world.study
    study.save("split.csv", study.split.assign(part=["dev"] + ["test"] * 300))
    study.save("items.csv", study.items.assign(group=["one"] * 61 + [""] * 240))
    result = world.calibration()
    assert len(holdout.held_out_items(study, "judge").intersection(truth.index[1:61])) == 0
    assert result.permission.grants == (leaks == "hits")
