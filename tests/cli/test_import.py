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


def test_timings_are_neither_overwritten_nor_kept_for_another_answer(add):
    assert "other timings" in add("item,redness,latency_ms\ni1,1,5\n", "run", "--name", "r1")
    add("item,redness,input_tokens\ni1,1,70\n", "run", "--name", "r1")
    assert add.study().calls("r1").loc["i1", ["latency_ms", "input_tokens"]].tolist() == [1200, 70]
    add("item,redness\ni0,4\n", "run", "--name", "r1", "--replace")
    assert "i0" not in add.study().calls("r1").index


def test_rows_that_are_calls_add_up_and_a_blank_is_unknown(add):
    rows = ["i0,redness,1,500,0.01", "i0,fine_lines,1,700,0.01", "i1,redness,1,500,0.01", "i1,fine_lines,1,,0.01"]
    add("\n".join(["item,dimension,value,latency_ms,cost", *rows]), "run", "--name", "r2")
    assert add.study().calls("r2")[["latency_ms", "cost"]].fillna(-1).to_numpy().tolist() == [[1200, 0.02], [-1, 0.02]]
    assert "could be a decimal point or a thousands separator" in add(
        "item;redness;latency_ms;cost\ni0;1;1.301;0,002\n", "run", "--name", "r3"
    )


def test_a_text_run_takes_the_answer_and_drops_a_failed_call(add):
    add("item,text,answer,status\ni0,text of i0,Yes.,ok\ni1,text of i1,Rate limit,error\n", "run", "--name", "t")
    assert add.study().outputs("t").to_dict() == {"i0": "Yes.", "i1": ""}
    add("item,text\ni0,Perhaps.\n", "run", "--name", "u")
    assert add.study().outputs("u").to_dict() == {"i0": "Perhaps."}
    assert "--as run" in add("item,answer\ni0,No.\n", "items")


def test_a_judges_blank_review_is_a_failed_review(add):
    add("item,dimension,verdict\ni0,redness,accept\ni1,redness,\ni2,redness,\n", "judge", "--name", "j")
    assert add.study().ratings("j")["reviewed"].tolist() == ["3", "1", "2"]
    assert "reject" not in add("item,dimension,verdict\ni0,redness,reject\n", "judge", "--name", "j")
    assert "cannot both review a run's values and give ratings" in add("item,redness\ni0,1\n", "judge", "--name", "j")


def test_answers_imported_after_a_reveal_are_a_new_judge(command):
    command("init", "s", "--from", "invoices")
    sl.outcomes(sl.Study.open("s"), "baseline")[["item", "truth"]].to_csv("key.csv", index=False)
    assert command("import", "s", "key.csv", "--as", "judge", "--name", "v1").exit_code == 0
    command("reveal", "s", "--judge", "v1", "--why", "to tune")
    command("import", "s", "key.csv", "--as", "judge", "--name", "v2", "--person", "v1")
    assert [sl.calibration(sl.Study.open("s"), name).permission for name in ("v1", "v2")] == ["gate", "not_held_out"]


def test_items_that_a_spreadsheet_has_saved(add):
    add('item,text\n007,"$3,374.75"\n008,true\n', "items")
    assert "2 unchanged" in add("item,text\n007,3374.75\n008,TRUE\n", "items")
    assert 'the study\'s "007"' in add('item,text\n7,"$3,374.75"\n', "items")
    assert "nothing for raters" in add("item,text\n007,new\nExported by Ana\n", "items")
    assert "--replace" in add("item,price,text\n007,9\n", "items")
    assert "Not in this file, and still in the study: 007, 008" in add("item,price\ni0,1\ni1,1\ni2,1\n", "items")


def test_a_misspelt_dimension_is_no_item_field(add):
    assert 'Is it "fine_lines"?' in add("item,rater,redness,finelines\ni0,ann,1,2\n", "labels")


def test_a_real_catalogue_goes_into_the_skincare_rubric_and_keeps_its_groups(command):
    command("init", "s", "--from", "skincare", "--empty")
    formula = '"Aqua, Glycerin, Niacinamide, Panthenol, Phenoxyethanol"'
    Path("a.csv").write_text(f"sku,Product name,INCI\n1,Day,{formula}\n2,Night,{formula}\n3,Noon,{formula}\n")
    assert "shown only name, ingredients" in command("import", "s", "a.csv", "--as", "items").output
    Path("b.csv").write_text("sku,group\n3,mine\n")
    command("import", "s", "b.csv", "--as", "items")
    command("import", "s", "a.csv", "--as", "items")
    first, second, third = sl.Study.open("s").items["group"]
    assert (first, third) == (second, "mine")


def test_raters_are_not_shown_each_others_notes(command):
    extra = {"human_notes": "I gave 1", "model": "A", "human_scores": {"1.2 facts": 1}}
    Path("cases.json").write_text(json.dumps([case | extra for case in CASES]))
    assert "Raters see: query, answer." in command("init", "s", "--from", "cases.json").output
    assert "1.2 facts" in sl.Study.open("s").dimensions
    assert "I gave 1" not in command("prompt", "s", "q1").output


def test_cases_with_an_object_for_each_rater(command):
    cases = [
        {
            "id": at,
            "query": f"q{at}",
            "critique": "Too curt",
            "human": {"tone": at % 2, "notes": "Hm"},
            "judge": {"tone": 1},
        }
        for at in range(4)
    ]
    Path("cases.json").write_text(json.dumps(cases))
    command("init", "s", "--from", "cases.json", "--judge", "judge")
    study = sl.Study.open("s")
    assert (list(study.dimensions), study.settings.shown) == (["tone"], ("query",))
    assert study.ratings("human")["reason"].tolist() == ["Hm"] * 4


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


def test_a_text_run_can_be_a_repeat_and_carry_the_items_status(add):
    add("item,answer\ni0,Yes.\n", "run", "--name", "t")
    add("item,answer,status\ni0,Yes!,active\n", "run", "--name", "again", "--person", "t", "--field", "status")
    sources = add.study().sources
    assert sources["again"].identity == sources["t"].identity
