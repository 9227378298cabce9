from datetime import date, timedelta

import pandas as pd
import pytest

import skinlab as sl
from skinlab.stats import exact_bound
from skinlab.study.guide import note_wording
from skinlab.study.ratings import Source
from skinlab.views.render.json import to_json
from skinlab.views.report.front import decision as first_lines
from skinlab.workflow.shipping import waivers
from skinlab.workflow.shipping.waiving import waive_check
from tests.routing import SCORES, change_text, ids, new_study, next_quarter, rate, review, split

ITEMS = ids(300)
TRUTH = {item: "legal" if at < 160 else "finance" for at, item in enumerate(ITEMS)}
BASE = TRUTH | dict.fromkeys(ITEMS[280:], "auto")
USUAL = "target = 0.85\nregressions = true"


@pytest.fixture
def make(tmp_path):
    def make(gate=USUAL, new=None, truth=TRUTH):
        study = new_study(tmp_path, ITEMS, gate=gate)
        rate(study, "clerk", "human", truth)
        rate(study, "base", "system", BASE)
        rate(study, "new", "system", BASE if new is None else new)
        return study

    return make


def gate(study):
    return sl.gate(study, "new", "base")


def decided(study, check):
    found = gate(study)[check]
    return found.decision, found.items


def test_a_better_run_passes_and_unset_checks_say_so(make):
    result = gate(make(new=TRUTH))
    assert result
    result.require()
    assert [check.name for check in result.checks if check.decision == "not_set"] == [
        "anchors",
        "lint",
        "latency",
        "cost",
    ]
    assert not any(check.items for check in result.checks)


@pytest.mark.parametrize("section", ["", "costly = false\nregressions = false"])
def test_a_study_that_sets_no_check_cannot_pass(make, section):
    result = gate(make(section))
    assert (result.decision, {check.decision for check in result.checks}) == ("cannot_tell", {"not_set"})


@pytest.mark.parametrize("line", ["target = 85", "latency = 4000", "costly = 2", 'target = "clerks"', "cost = 0"])
def test_a_slip_in_the_settings_is_refused(make, line):
    with pytest.raises(sl.SkinlabError, match=rf"\[gate\].*{line.split()[0]}"):
        gate(make(line))


def test_a_better_average_does_not_excuse_costly_errors_and_the_failure_names_them(make):
    result = gate(make(new=TRUTH | dict.fromkeys(ITEMS[:4], "auto")))
    assert result["overall_rate"].decision == "pass"
    assert (result["costly_errors"].decision, result["costly_errors"].n) == ("fail", 160)
    assert result["costly_errors"].items == result["regressions"].items == ITEMS[:4]
    assert not result
    assert "c000, c001" in repr(result)
    with pytest.raises(AssertionError, match=r"Costly mistakes: fail\. 4 in 160 .* c003"):
        result.require()


def test_a_rate_that_is_met_but_not_shown_asks_for_more_cases(make):
    check = gate(make("costly = 0.02", TRUTH | {"c000": "auto"}))["costly_errors"]
    assert (check.decision, check.items) == ("cannot_tell", ["c000"])
    assert exact_bound(check.needed / 160, check.needed) == pytest.approx(0.02, abs=1e-4)


def test_a_small_study_may_decide_on_observed_figures(make):
    result = gate(make('target = 0.93\ndecide_on = "observed"'))
    assert (result.decision, result["overall_rate"].shown) == ("pass", False)
    assert "the sample is too small to show that this will hold" in result.summary


@pytest.mark.parametrize("decide_on", ["bounds", "observed"])
@pytest.mark.parametrize("fault", ["missing", "error", "changed", "removed", "unlabelled", "added"])
def test_an_incomplete_golden_set_never_passes(make, fault, decide_on):
    rest = {item: value for item, value in TRUTH.items() if item != "c290"}
    new = {"missing": rest, "error": TRUTH | {"c290": None}}.get(fault, TRUTH)
    study = make(f'{USUAL}\ndecide_on = "{decide_on}"', new)
    if fault == "changed":
        change_text(study, "c290")
    elif fault == "removed":
        study.save("items.csv", study.items.drop("c290"))
    elif fault == "unlabelled":
        next_quarter(study)
        study.save("ratings/clerk.csv", study.table("ratings/clerk.csv", ["item"]).query("item != 'c290'"))
    elif fault == "added":
        study.save("ratings/base.csv", study.table("ratings/base.csv", ["item"]).query("item != 'c290'"))
    assert gate(study).decision == "cannot_tell"
    assert decided(study, "golden_set") == ("cannot_tell", ["c290"])


def test_a_fail_outranks_a_cannot_tell(make):
    assert gate(make(new=BASE | {"c200": None, "c201": "auto"})).decision == "fail"


def test_the_rate_is_weighted_and_anchors_do_not_move_it(make):
    study = make("target = 0.9", truth={item: TRUTH[item] for item in ITEMS[:160] + ITEMS[200:]})
    split(study, dict.fromkeys(ITEMS[:160] + ITEMS[200:], "test"), TRUTH, {"legal": 200, "finance": 1800})
    rate(study, "anchors", "anchor", {item: TRUTH[item] for item in ITEMS[160:200]})
    check = gate(study)["overall_rate"]
    assert (check.decision, check.n, check.value) == ("fail", 260, pytest.approx(0.1 + 0.9 * 0.8))


def test_labels_that_no_sample_drew_move_neither_the_rate_nor_its_target(make):
    study, sample = make('target = "people"'), ITEMS[200:]
    rate(study, "other", "human", TRUTH | dict.fromkeys(ITEMS[200:210], "auto"))
    rate(study, "ruling", "adjudication", TRUTH)
    split(study, dict.fromkeys(sample, "test"), TRUTH, {"finance": 5000})
    check = gate(study)["overall_rate"]
    assert (check.n, check.value, check.threshold) == (100, pytest.approx(0.8), pytest.approx(0.9))
    split(study, {"c299": "test"}, TRUTH, {"finance": 5000})
    assert sl.ceiling(study).overall.people.n == 300


def test_no_more_cases_are_asked_for_than_the_catalogue_holds(make):
    study = make("costly = 0.02", TRUTH | dict.fromkeys(ITEMS[:3], "auto"))
    split(study, dict.fromkeys(ITEMS, "test"), dict.fromkeys(ITEMS, "all"), {"all": 400})
    check, report = gate(study)["costly_errors"], sl.report_figures(study)
    assert (check.decision, check.needed, "whole catalogue" in check.summary) == ("cannot_tell", None, True)
    assert "too_near" in [task.kind for task in report.tasks]
    split(study, dict.fromkeys(ITEMS, "test"), dict.fromkeys(ITEMS, "all"), {"all": 400_000})
    larger = sl.report_figures(study)
    assert larger.hours == report.hours < 1000 < max(task.hours for task in larger.tasks)


def test_last_quarters_run_is_the_baseline_and_what_it_never_saw_is_no_gap(make):
    study = make()
    assert 'baseline = "new"' in sl.gate(study)["regressions"].summary
    sl.freeze(study, why="closed", run="base")
    with study.editing() as settings:
        settings["current"].pop("baseline", None)
    change_text(study, "c000", "c200")
    rate(study, "clerk-again", "human", {"c000": "legal", "c200": "finance"}, rater="clerk")
    rate(study, "next", "system", BASE | {"c200": "auto"})
    result = sl.gate(study, "next")
    assert (result.decision, result.baselines) == ("pass", ["base"])
    assert "2 cases that the baseline never saw" in result["regressions"].summary
    rate(study, "harmful", "system", BASE | {"c000": "auto"})
    assert sl.gate(study, "harmful")["regressions"].items == ["c000"]
    change_text(study, *ITEMS)
    rate(study, "clerk-anew", "human", TRUTH, rater="clerk")
    rate(study, "anew", "system", BASE)
    assert sl.gate(study, "anew")["golden_set"].decision == "cannot_tell"


def test_nothing_is_decided_while_an_edited_guide_awaits_its_answer(make):
    study = make()
    for question in ("Which queue?", "Which desk?"):
        with study.editing() as settings:
            settings["dimensions"]["queue"]["question"] = question
        note_wording(study)
    with pytest.raises(sl.SkinlabError, match="Did the meaning change"):
        gate(study)
    report = sl.report_figures(study)
    assert (report.system.gate, report.tasks[0].kind) == (None, "answer_edit")
    assert first_lines(report).text == "Run “new” is not yet cleared"


def test_a_sample_rich_in_cases_that_the_run_gets_right_does_not_flatter_its_costly_rate(make):
    study = make("costly = 0.02", TRUTH | {"c000": "auto"})
    strata = {item: "flagged" if 10 <= at < 160 else "rest" for at, item in enumerate(ITEMS)}
    split(study, dict.fromkeys(ITEMS, "test"), strata, {"flagged": 150, "rest": 3000})
    check = gate(study)["costly_errors"]
    assert (check.decision, check.value) == ("fail", pytest.approx(20 / (150 + 10 * 20)))


def test_reported_items_count_as_regressions_and_in_no_rate(make):
    study = make(new=BASE | {"c200": "auto"})
    strata = {item: "reported" if item == "c200" or at >= 280 else "all" for at, item in enumerate(ITEMS)}
    split(study, dict.fromkeys(ITEMS, "dev"), strata, {"reported": 0, "all": 3000})
    assert (gate(study)["overall_rate"].value, gate(study)["regressions"].items) == (1, ["c200"])
    assert sl.catalogue_rate(study).corrected.value == 1


def test_the_people_set_the_target_or_are_named_beside_a_higher_one(make):
    study = make('target = "people"')
    assert decided(study, "overall_rate")[0] == "cannot_tell"
    rate(study, "other", "human", TRUTH | dict.fromkeys(ITEMS[160:235], "auto"))
    rate(study, "ruling", "adjudication", TRUTH)
    assert (gate(study)["overall_rate"].threshold, gate(study).decision) == (0.75, "pass")
    with study.editing() as settings:
        settings["gate"]["target"] = 0.8
    assert "above the 75.0% on which the people agree" in gate(study)["overall_rate"].summary


def test_anchors_come_first_and_one_that_is_off_fails_whatever_the_baseline_did(make):
    study = make("target = 0.5", BASE | dict.fromkeys(ITEMS[281:], "finance"))
    rate(study, "anchors", "anchor", {"c000": "legal", "c280": "finance"})
    first = gate(study).checks[0]
    assert (first.name, first.decision, first.items) == ("anchors", "fail", ["c280"])


@pytest.mark.parametrize(
    ("broken", "decision"),
    [
        ({"c200": "auto"}, "pass"),
        ({"c250": "auto"}, "cannot_tell"),
        (dict.fromkeys(ITEMS[250:260], "auto"), "fail"),
        ({"c000": "auto"}, "fail"),
    ],
)
def test_repeat_runs_tell_flakiness_from_a_regression(make, broken, decision):
    study = make(new=BASE | broken)
    rate(study, "base-2", "system", BASE | {"c200": "auto", "c201": "auto"}, rater="base")
    rate(study, "base-3", "system", BASE | {"c202": "auto", "c000": "finance"}, rater="base")
    result = gate(study)
    assert (result["regressions"].decision, result.flaky) == (decision, ["c000", "c200", "c201", "c202"])
    assert result["regressions"].items == ([] if decision == "pass" else list(broken))


def test_a_flaky_anchor_is_excused_only_by_the_baselines_own_runs(make):
    study = make(new=BASE | {"c200": "auto"})
    rate(study, "anchors", "anchor", {"c200": "finance"})
    assert decided(study, "anchors") == ("fail", ["c200"])
    rate(study, "again", "system", BASE | {"c200": "auto"})
    assert sl.gate(study, "new", ["base", "again"])["anchors"].decision == "pass"


@pytest.mark.parametrize(
    ("slow", "blank", "decision"), [(8, 0, "pass"), (9, 0, "cannot_tell"), (16, 0, "fail"), (0, 1, "cannot_tell")]
)
def test_latency_and_cost(make, slow, blank, decision):
    study = make("latency_ms = 4000\ncost = 0.04")
    assert [decided(study, name)[0] for name in ("latency", "cost")] == ["cannot_tell"] * 2
    calls = pd.DataFrame({"item": ITEMS, "latency_ms": 900, "cost": 0.025})
    calls.loc[: slow - 1, ["latency_ms", "cost"]] = [4001, 0.35]
    study.save("calls/new.csv", calls[: 300 - blank])
    assert [decided(study, name)[0] for name in ("latency", "cost")] == [decision] * 2


@pytest.fixture
def judged(tmp_path):
    """People reviewed the baseline's 2s, and a perfect judge has reviewed the candidate's 3s too."""

    def make(dimension, held_out=True):
        rubric = f"[dimensions.fit]\nvalues = [1, 2, 3, 4]\nordered = true\n{dimension}"
        study = new_study(tmp_path, ITEMS, gate="target = 0.5\nregressions = true\ncostly = false", rubric=rubric)
        split(study, {item: "test" if held_out and at >= 100 else "dev" for at, item in enumerate(ITEMS)})
        verdicts = {item: ("2", "2" if at % 5 else "1") for at, item in enumerate(ITEMS)}
        rate(study, "base", "system", dict.fromkeys(ITEMS, 2))
        review(study, "clerk", "human", verdicts)
        review(study, "judge", "judge", verdicts, fingerprint="f")
        rate(study, "new", "system", dict.fromkeys(ITEMS, 2) | {"c001": 3, "c002": 3, "c101": 3, "c005": 4})
        again = {"c001": ("3", "3"), "c002": ("3", "2"), "c101": ("3", "2"), "c005": ("4", "4")}
        review(study, "judge-again", "judge", again, fingerprint="f")
        return study

    return make


def test_a_permitted_judge_settles_cases_with_its_kappa_but_sealed_ones_are_only_counted(judged):
    result = gate(judged("costly = [[1, 4]]"))
    check = result["regressions"]
    assert (check.decision, check.items, check.withheld, check.judged) == ("fail", ["c002"], 1, 3)
    assert "kappa 1.00" in check.summary
    assert "kappa 1.00" in result["overall_rate"].summary
    assert "c101" not in to_json(result)
    assert result.queue[["item", "safety"]].to_numpy().tolist() == [["c005", True]]


def test_a_judge_with_no_permission_settles_nothing(judged):
    result = gate(judged("", held_out=False))
    assert (result.decision, result["regressions"].judged, len(result.queue)) == ("cannot_tell", 0, 4)
    assert result["overall_rate"].decision == "pass"


def test_safety_verdicts_of_a_supervised_judge_wait_for_a_person(judged):
    result = gate(judged("safety = true\n[thresholds]\ngate = 0.99"))
    assert (result.decision, result.queue["safety"].tolist()) == ("cannot_tell", [True] * 4)


def test_text_is_held_to_the_pass_rule_and_a_new_text_needs_a_new_rating(tmp_path):
    section = 'target = 0.5\nregressions = true\ncostly = false\ndecide_on = "observed"\n[pass_rule]\nredness = 3'
    study = new_study(tmp_path, ITEMS[:3], gate=section, rubric=SCORES)
    for run, last in (("base", "Yes."), ("new", "No.")):
        sl.import_table(study, pd.DataFrame({"item": ITEMS[:3], "answer": ["One.", "Two.", last]}), "run", name=run)
    rate(study, "clerk", "human", dict.fromkeys(ITEMS[:3], 4), run="base")
    assert decided(study, "regressions") == ("cannot_tell", ["c002"])
    rate(study, "clerk-again", "human", {"c002": 2}, run="new", rater="clerk")
    assert decided(study, "regressions") == ("fail", ["c002"])


def test_which_sealed_texts_stay_unknown_does_not_show_the_judges_verdicts(tmp_path):
    rubric = "".join(f"[dimensions.{name}]\nvalues = [1, 2]\nordered = true\n" for name in "abc")
    section = "target = 0.5\n[pass_rule]\na = 2\nc = 2"
    study = new_study(tmp_path, ITEMS, gate=section, rubric=rubric)
    split(study, {item: "test" if at >= 100 else "dev" for at, item in enumerate(ITEMS)})
    for run in ("base", "new"):
        study.save(f"outputs/{run}.csv", pd.DataFrame({"item": ITEMS, "text": run}))
        study.add_ratings(Source(name=run, kind="system"), pd.DataFrame())
    said = {(item, name): 2 if at % 4 else 1 for at, item in enumerate(ITEMS) for name in "abc"}
    rate(study, "clerk", "human", said, run="base")
    for run in ("base", "new"):
        rate(study, f"on-{run}", "judge", said | {(item, "c"): 2 for item in ITEMS[::8]}, run=run, fingerprint="f")
    with study.editing() as settings:
        settings["dimensions"]["c"]["safety"] = True
    result = gate(study)
    assert result["overall_rate"].judged == 25
    assert set(ITEMS[100:]) <= set(result["overall_rate"].items) & set(result.queue["item"])


def test_a_waiver_covers_only_its_cases_with_their_answers(make):
    study = make(new=BASE | {"c200": "auto", "c201": "auto"})
    with pytest.raises(sl.SkinlabError, match="nothing to waive for c202"):
        waive_check(study, "regressions", "c202", why="agreed", baseline="base")
    waive_check(study, "regressions", "c200", why="agreed", baseline="base")
    assert decided(study, "regressions") == ("fail", ["c201"])
    waive_check(study, "regressions", "c201", why="agreed", baseline="base")
    assert (gate(study).decision, gate(study)["regressions"].waived) == ("pass", ["c200", "c201"])
    rate(study, "other", "system", BASE | {"c200": "legal"})
    assert sl.gate(study, "other", "base")["regressions"].items == ["c200"]


def test_a_waiver_expires_but_not_in_a_frozen_quarter(make, monkeypatch):
    study = make(new=BASE | {"c200": "auto"})
    until = waive_check(study, "regressions", "c200", why="agreed", baseline="base").until
    frozen = next_quarter(study)
    monkeypatch.setattr(waivers, "now", until.isoformat)
    assert gate(study)
    monkeypatch.setattr(waivers, "now", (until + timedelta(1)).isoformat)
    assert f"expired on {until}" in str(gate(study))
    assert (gate(study).decision, gate(frozen).decision) == ("fail", "pass")
    with pytest.raises(sl.SkinlabError, match="cannot end"):
        waive_check(study, "regressions", "c200", why="agreed", until=date(2020, 1, 1))


def test_waiving_a_gap_in_the_golden_set_hides_no_costly_error(make):
    study = make(new=BASE | {"c000": "auto", "c200": None})
    study.save("ratings/base.csv", study.table("ratings/base.csv", ["item"])[1:])
    waive_check(study, "golden_set", ["c000", "c200"], why="known", baseline="base")
    assert decided(study, "golden_set") == ("pass", [])
    assert decided(study, "regressions") == ("fail", ["c000"])
