"""A fitted judge: what it gains, what it may never see, and how it follows its members."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import skinlab as sl
from skinlab.analysis.outlook import table_outlook
from skinlab.errors import SkinlabError
from skinlab.study import fitted
from skinlab.study.ratings import Source
from skinlab.views import fit as view
from tests.analysis.judged import BINARY, ORDERED, add, harsh_study, split


def answers(study, name="fitted"):
    return study.ratings(name).set_index("item")["value"]


@pytest.fixture
def harsh(make_study):
    return harsh_study(make_study)


def test_a_harsh_judge_is_lifted_and_the_fit_says_how(harsh):
    study, truth = harsh
    result = sl.fit(study, "fitted", ["harsh"])
    assert result.before.value < 0.55
    assert sl.calibration(study, "fitted").overall.kappa.value > 0.7
    assert view.doings(result)[0] == "Mostly changes harsh's answers: 1 to 2, 2 to 4, 3 to 5 and 4 to 5."
    assert len(answers(study)) == len(truth)


def test_a_judge_that_guesses_adds_nothing(harsh):
    study, truth = harsh
    add(study, "coin", "judge", np.random.default_rng(5).integers(1, 6, len(truth)))
    members = sl.fit(study).members.set_index("judge")
    assert members.at["coin", "say"] < 0.1
    assert members.at["coin", "adds"] < 0.02 < members.at["harsh", "adds"]


def test_changing_the_test_part_changes_no_fitted_number(harsh, tmp_path):
    study, _ = harsh
    other = sl.Study.open(shutil.copytree(study.path, tmp_path / "other"))
    is_test = other.parts == "test"
    for name in ("ann", "harsh"):
        rows = pd.read_csv(other.path / f"ratings/{name}.csv", dtype=str)
        other.save(f"ratings/{name}.csv", rows.assign(value=rows["value"].mask(rows["item"].map(is_test), "1")))
    first, second = (sl.fit(own, "fitted") for own in (study, other))
    assert study.sources["fitted"].details == other.sources["fitted"].details
    assert first.kappa == second.kappa
    assert first.curve.equals(second.curve)
    assert sl.outlook(study) == sl.outlook(other)
    assert sl.suspect_labels(study).table.equals(sl.suspect_labels(other).table)
    assert set(study.parts[list(study.sources["fitted"].details["fit"]["fitted_on"])]) == {"dev"}


def test_stored_answers_on_dev_are_the_cross_validated_ones(harsh):
    study, _ = harsh
    result = sl.fit(study, "fitted")
    assert fitted.refresh(study) == []
    assert sl.calibration(study, "fitted", part="dev").overall.kappa.value == pytest.approx(result.kappa.value)


def test_with_no_split_it_grants_nothing_even_after_one(make_study):
    study = make_study(ORDERED, 80)
    truth = np.random.default_rng(0).integers(2, 6, 80)
    add(study, "ann", "human", truth)
    add(study, "harsh", "judge", truth - 1)
    assert sl.fit(study, "fitted").kappa.value == 1
    sl.split(study)
    assert not sl.calibration(study, "fitted").permission.grants
    assert not sl.triage(study).shown


def test_the_best_member_is_kept_if_the_fit_does_not_beat_it(harsh):
    study, truth = harsh
    add(study, "perfect", "judge", truth)
    result = sl.fit(study, "fitted")
    assert (result.kept, result.best) == (True, "perfect")
    assert answers(study).equals(answers(study, "perfect"))


def test_it_answers_for_new_items_once_all_its_members_have(harsh, tmp_path):
    study, _ = harsh
    sl.fit(study, "fitted")
    before = answers(study)
    sl.import_table(study, pd.DataFrame({"item": ["new"], "text": ["a new one"]}), "items")
    for name, value in (("harsh", 4), ("second", 5)):
        assert "new" not in answers(study)
        sl.import_table(study, pd.DataFrame({"item": ["new"], "value": [value]}), "judge", name=name)
    assert answers(study).to_dict() == before.to_dict() | {"new": "5"}


def test_a_failed_call_is_a_gap_and_never_a_vote(make_study):
    study = make_study(ORDERED, 100)
    truth = np.random.default_rng(0).integers(2, 6, 100)
    truth[-2:] = 5
    add(study, "ann", "human", truth[:90])
    for name, failed in (("a", 2), ("b", 1), ("c", 1)):
        add(study, name, "judge", [*(truth - 1)[:-failed], *["error"] * failed])
    sl.fit(study, "fitted")
    rows = study.ratings("fitted").set_index("item")
    assert rows.loc[["i98", "i99"], ["value", "status"]].to_numpy().tolist() == [["5", "ok"], ["", "error"]]


@pytest.mark.parametrize(("direction", "word"), [(1, "up"), (-1, "down")])
def test_it_finds_the_cut_on_a_judges_own_scale(make_study, direction, word):
    study = make_study(BINARY, 200)
    score = np.random.default_rng(0).integers(0, 101, 200)
    add(study, "ann", "human", np.where(direction * (score - 70) > 0, "yes", "no"))
    add(study, "scores", "judge", [""] * 200, raw=score, status="uncut")
    result = sl.fit(study, "fitted")
    assert result.kappa.value > 0.95
    assert result.cuts["score"].item() == pytest.approx(70, abs=1.5)
    assert view.doings(result)[0].endswith(f" {word}.")
    with pytest.raises(SkinlabError, match="scale of its own"):
        sl.triage(study, "scores")


def test_confidence_decides_between_judges_that_differ(make_study):
    study = make_study(BINARY, 300)
    rng = np.random.default_rng(0)
    truth = rng.random(300) < 0.5
    add(study, "ann", "human", np.where(truth, "yes", "no"))
    for name in "ab":
        sure = rng.choice([0.55, 0.98], 300)
        add(study, name, "judge", np.where(truth == (rng.random(300) < sure), "yes", "no"), confidence=sure)
    result = sl.fit(study)
    assert result.kappa.value > result.before.value + 0.1


def test_repeats_are_further_inputs(make_study):
    study = make_study(ORDERED, 300)
    rng = np.random.default_rng(0)
    truth = rng.integers(1, 6, 300)
    add(study, "ann", "human", truth)
    kappas = []
    for name in ("first", "again", "third"):
        rows = pd.DataFrame(
            {"item": study.items.index, "dimension": "q", "value": (truth + rng.integers(-2, 3, 300)).clip(1, 5)}
        )
        study.add_ratings(Source(name=name, kind="judge", fingerprint="same"), rows)
        kappas.append(sl.fit(study).kappa.value)
    assert kappas[2] > kappas[0] + 0.1


def test_does_not_apply_stays_off_the_scale(make_study):
    study = make_study("[dimensions.q]\nvalues = [0, 1, 2, 3, 4]\nordered = true\nnot_applicable = 0\n", 120)
    truth = np.random.default_rng(0).choice([0, 2, 3, 4], 120)
    add(study, "ann", "human", truth[:80])
    add(study, "harsh", "judge", np.where(truth, truth - 1, 0))
    sl.fit(study, "fitted")
    assert answers(study).astype(int).tolist() == truth.tolist()


def test_it_follows_its_members_to_another_run_of_text(tmp_path):
    study = sl.init(tmp_path / "shop", "shopping").study
    sl.fit(study, "fitted")
    other = study.sources["fitted-on-v1"]
    assert (other.run, other.identity) == ("v1", study.sources["fitted"].identity)
    assert not study.ratings("fitted-on-v1")["stale"].any()
    assert answers(study, "fitted-on-v1").tolist() == answers(study, "judge-on-v1").tolist()


def test_reviews_are_fitted_as_verdicts_with_their_corrections(tmp_path):
    study = sl.init(tmp_path / "skin", "skincare").study
    assert sl.fit(study, "fitted").kept
    columns = ["item", "dimension", "reviewed", "verdict", "value", "status"]
    ours, theirs = (set(study.ratings(name)[columns].itertuples(index=False)) for name in ("fitted", "judge-v3"))
    assert {row for row in theirs if row.status == "ok"} <= ours


def test_the_fingerprint_covers_the_members_and_an_outdated_fit_promises_nothing(harsh):
    study, _ = harsh
    sl.fit(study, "fitted")
    assert sl.fit(study, "fitted", ["second", "harsh"]).judge == "fitted"
    with study.writing():
        study.revise("harsh")
    with pytest.raises(SkinlabError, match="already has another source"):
        sl.fit(study, "fitted")
    with pytest.raises(SkinlabError, match='"harsh" has changed'):
        sl.triage(study, "fitted")


def test_what_cannot_be_fitted_says_why(make_study):
    study = make_study(ORDERED, 30)
    assert sl.outlook(study) is None
    with pytest.raises(SkinlabError, match="no judge"):
        sl.fit(study)
    add(study, "judge", "judge", [3] * 30)
    add(study, "ann", "human", [1, 2, 3])
    with pytest.raises(SkinlabError, match="3 items with answers from both"):
        sl.fit(study)
    with pytest.raises(SkinlabError, match="skinlab split"):
        sl.suspect_labels(study)
    add(study, "bob", "human", [None] * 3 + [3] * 27)
    assert sl.fit(study).kept


def test_a_scale_of_one_value_has_nothing_to_forecast_or_promise(make_study):
    study = make_study('[dimensions.q]\nvalues = ["fine"]\n', 60)
    split(study, dev=25, test=25)
    add(study, "ann", "human", ["fine"] * 50)
    add(study, "judge", "judge", ["fine"] * 60)
    assert sl.outlook(study) is None
    assert "undefined" in str(sl.fit(study, "fitted"))
    assert not sl.triage(study).shown


def test_a_table_gets_the_forecast_that_its_study_would(make_study):
    study, _ = harsh_study(make_study, parts=False)
    rows = pd.concat(study.ratings(name).assign(rater=name) for name in study.sources)
    of_table, of_study = table_outlook(rows, study.dimensions, ["harsh", "second"]), sl.outlook(study)
    assert of_table == of_study
    assert of_table.fitted > of_table.before + 0.15
    assert "would lift kappa" in str(of_table)


def test_a_planted_slip_heads_the_suspects_until_it_is_settled(make_study):
    study = make_study(ORDERED, 150)
    truth = np.random.default_rng(0).integers(2, 6, 150)
    truth[[7, 120]] = 5
    add(study, "ann", "human", np.where(np.isin(range(150), [7, 120]), 4, truth))
    add(study, "harsh", "judge", truth - 1)
    split(study, dev=100, test=50)
    assert sl.suspect_labels(study).table[["item", "label", "likelier"]].to_numpy().tolist() == [["i7", "4", "5"]]
    sl.decide(study, "i7", "q", ["4"], sentence="It is a 4.")
    assert sl.suspect_labels(study).table.empty


def test_the_command(command):
    assert "Nothing is stored yet" in command("fit", "summaries").output
    command("init", "mine", "--from", "summaries")
    figures = json.loads(command("fit", "mine", "--name", "fitted", "--json").output)
    assert figures["before"]["value"] < 0.5 < 0.7 < figures["kappa"]["value"]
    assert command("fit", "mine", "--name", "again", "--judge", "fitted").exit_code == 2


def test_on_summeval_it_beats_the_best_judge(reference_data):
    from tests.benchmarks import bench_fit, real_labels

    everything, panel = real_labels.load("summeval", reference_data)
    kappas = bench_fit.held_out_kappas(everything, {"best": bench_fit.best_judge, "fit": bench_fit.skinlab_fit})
    assert kappas["best"] < 0.35
    assert kappas["fit"] >= 0.55
    assert min(bench_fit.wrong_among_suspects(everything, panel, expert=0)) >= 2.5
