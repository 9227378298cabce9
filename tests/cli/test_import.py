import json
from pathlib import Path

import pytest

import skinlab as sl

RUBRIC = """
[causes]
wrong_level = "scoring prompt"
[dimensions.redness]
values = [0, 1, 2, 3, 4]
ordered = true
[dimensions.fine_lines]
values = [0, 1, 2, 3, 4]
ordered = true
"""
CASES = [
    {
        "id": f"q{at}",
        "query": f"Tent {at}?",
        "answer": f"Yes, {at}.",
        "human_scores": {"tone": 1 + at % 2, "facts": 3 - at % 3},
        "judge_scores": {"tone": {"score": 1 + at % 2, "reason": "=fine"}},
    }
    for at in range(6)
]


@pytest.fixture
def add(command, make_study):
    study = make_study(RUBRIC, items=3)

    def run(text, kind, *options):
        Path("table.csv").write_text(text)
        before = study.store.hashes()
        result = command("import", study.path, "table.csv", "--as", kind, *options)
        assert result.exit_code == 0 or (result.exit_code == 2 and study.store.hashes() == before)
        return result.output

    run.study = lambda: sl.Study.open(study.path)
    run(
        "item,Redness,Fine lines,redness reason,latency_ms,cost\n"
        "i0,3,2,Calming,900,$0.01\ni1,1,0,,1200,0.02\ni2,2,,,,\n",
        "run",
        "--name",
        "r1",
    )
    return run


def test_a_wide_run_with_reasons_calls_and_a_blank(add):
    ratings = add.study().ratings("r1").set_index(["item", "dimension"])
    assert ratings.loc[("i0", "redness"), ["value", "reason"]].tolist() == ["3", "Calming"]
    assert ratings.loc[("i2", "fine_lines"), "status"] == "error"
    assert add.study().calls("r1")["cost"].fillna(-1).tolist() == [0.01, 0.02, -1]
    assert list(add.study().items) == ["text", "group"]


def test_reviews_take_the_runs_scores_and_a_blank_is_no_accept(add):
    text = (
        "item,dimension,verdict,correction,reason,cause\n"
        "i0,redness,No,0,Not for it,Wrong level\ni1,redness,✓,,,\ni2,redness,,,,\n"
    )
    assert "2 new" in add(text, "labels", "--name", "chemist")
    rows = add.study().ratings("chemist")[["reviewed", "verdict", "value", "cause"]]
    assert rows.to_numpy().tolist() == [["3", "reject", "0", "wrong_level"], ["1", "accept", "", ""]]
    before = add.study().store.hashes()
    assert "0 new, 2 unchanged" in add(text, "labels", "--name", "chemist")
    assert add.study().store.hashes() == before


def test_every_problem_of_a_review_is_listed_by_row(add):
    rows = [
        "i0,redness,3,no,,Why",
        "i0,fine_lines,2,no,2,Why",
        "i1,redness,1,no,2,",
        "i1,fine_lines,4,yes,,",
        "i2,redness,2,x,,",
        "i9,redness,2,yes,,",
    ]
    lines = add("\n".join(["item,dimension,score,verdict,correction,reason", *rows]), "labels").splitlines()
    faults = ["no corrected score", "the same score", "no reason", 'run "r1" gave 0', "not a verdict", 'no item "i9"']
    for row, fault in enumerate(faults, start=2):
        assert any(line.startswith(f"table.csv, row {row}:") and fault in line for line in lines), fault


def test_mangled_ids_are_listed(add):
    add("item,text\n0012345,a\n9900000000000001,b\n", "items")
    message = add("item,rater,redness\n12345,ann,1\n9.9E+15,ann,1\ni0,ann,1\n", "labels")
    assert 'Was it "0012345"?' in message
    assert "rounded the id" in message
    assert not add.study().names("human")


def test_a_conflict_needs_replace(add):
    assert "--replace" in add("item,redness\ni0,4\n", "run", "--name", "r1")
    assert "1 replaced" in add("item,redness\ni0,4\n", "run", "--name", "r1", "--replace")


def test_items_update_by_id_and_name_what_became_stale(add):
    assert "stale" not in add("item,price\ni0,9\n", "items")
    assert "Ratings that became stale: 2 of r1" in add("item,text\ni1,new formula\n", "items")
    assert add.study().items.loc["i0", ["text", "price"]].tolist() == ["text of i0", "9"]
    assert "row 2 too" in add("item,text\ni5,a\ni5,b\n", "items")


def test_a_label_about_other_text_is_refused(add):
    assert "differs from the study" in add("item,text,rater,redness\ni0,an older text,ann,1\n", "labels")


def test_init_from_nested_cases(command):
    Path("cases.json").write_text(json.dumps(CASES))
    assert command("init", "s", "--from", "cases.json").exit_code == 0
    study = sl.Study.open("s")
    assert {name: d.values for name, d in study.dimensions.items()} == {"facts": ("1", "2", "3"), "tone": ("1", "2")}
    assert (study.settings.shown, study.outputs(study.run())["q1"]) == (("query",), "Yes, 1.")
    assert study.ratings("judge")["reason"].tolist() == ["=fine"] * 6
    result = sl.calibration(study)
    assert (result.overall.kappa.value, result.permission) == (1, "not_held_out")

    Path("new.csv").write_text("item,answer\nq1,Another answer.\n")
    assert command("import", "s", "new.csv", "--as", "run", "--name", study.run(), "--replace").exit_code == 0
    assert sl.calibration(sl.Study.open("s")).overall.counts.stale == 1


def test_a_failed_init_leaves_nothing_and_a_study_is_never_overwritten(command):
    Path("bad.csv").write_text("item,rater,value\n1,a,1\n1,a,2\n")
    assert command("init", "s", "--from", "bad.csv").exit_code == 2
    assert not Path("s").exists()
    assert command("init", "s", "--from", "shopping").exit_code == 0
    assert "already a study" in command("init", "s", "--from", "invoices").stderr


def test_an_empty_copy_has_the_rubric_and_no_simulated_data(command):
    assert command("init", "s", "--from", "skincare", "--empty").exit_code == 0
    study = sl.Study.open("s")
    assert (len(study.dimensions), len(study.items), study.sources, study.settings.simulated) == (11, 0, {}, False)
