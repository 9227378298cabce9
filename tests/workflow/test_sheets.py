"""Workbooks, as they go out and as they come back."""

import zipfile

import openpyxl
import pandas as pd
import pytest

import skinlab as sl
from skinlab.study.answer_key import answer_key
from tests.shop import catalogue, fill, reviews, rows_of, shop

ITEMS, TRUTH, RUN = catalogue(40)


@pytest.fixture
def study(tmp_path):
    study = shop(tmp_path / "shop", ITEMS, RUN)
    sl.sample(study, 24)
    return study


def sheet(study, rater="ann", **which):
    return sl.write_sheets(study, rater, out=study.path.parent / "out", **which)[0].file


def test_a_sheet_is_blank_blind_and_has_dropdowns(study):
    sl.import_table(study, fill(sheet(study, "bob"), TRUTH), "labels")
    sl.split(study)
    file = sheet(study)
    rows = rows_of(file)
    assert (rows[["acceptable", "correction", "reason", "cause"]] == "").all(axis=None)
    assert (rows["item"] != rows["item"].shift()).sum() == 24 and len(rows) == 48
    assert "1: It irritates." in rows["guide"][0]
    with zipfile.ZipFile(file) as parts:
        words = "".join(parts.read(name).decode() for name in parts.namelist() if "theme" not in name)
    assert not [word for word in ("first<", '"first', "bob", "fewshot", ">test<", ">dev<", "Off.") if word in words]
    book = openpyxl.load_workbook(file)
    lists = {str(rule.sqref).split()[0][:2]: rule.formula1 for rule in book["Labels"].data_validations.dataValidation}
    assert lists["F2"] == '"yes,no,abstain"'
    choices = {at: [cell.value for (cell,) in book["Rubric"][lists[at].split("!")[1]]] for at in ("G3", "I2")}
    assert choices == {"G3": ["0", "1", "2", "3"], "I2": ["misread formula", "wrong level"]}


def test_users_text_stays_text(tmp_path):
    odd = ["=1+1", "{=A1}", "http://example.org", "@x"]
    items = ITEMS[:4].set_axis(pd.Index(odd, name="item")).assign(name=odd)
    run = RUN[:4].set_axis(items.index)
    study = shop(tmp_path / "odd", items, run.assign(redness_reason=odd))
    sl.sample(study, 4)
    file = sheet(study, "=me")
    cells = [cell for tab in openpyxl.load_workbook(file) for row in tab.rows for cell in row if cell.value]
    assert {cell.data_type for cell in cells} == {"s"} and not any(cell.hyperlink for cell in cells)
    assert set(rows_of(file)["explanation"]) == {*odd, ""}
    sl.import_table(study, fill(file, run), "labels")
    assert set(study.ratings("=me")["item"]) == set(odd)
    assert "\n=1+1" not in (study.path / "ratings" / "=me.csv").read_text()


def test_a_sheet_comes_back_in_parts_sorted_and_as_csv(study, tmp_path):
    rows = rows_of(fill(sheet(study), TRUTH)).sort_values(["score", "item"])
    rows.loc[rows["acceptable"] == "yes", "acceptable"] = (["y", "Yes", "OK ", "✓"] * 12)[
        : (rows["acceptable"] == "yes").sum()
    ]
    part = rows.copy()
    part.loc[part.index[30:], ["acceptable", "correction", "reason"]] = ""
    for table, counts in ((part, (30, 0)), (rows, (18, 30)), (rows, (0, 48))):
        table.to_csv(tmp_path / "back.csv", sep=";", index=False, encoding="utf-8-sig")
        (added,) = sl.import_table(study, tmp_path / "back.csv", "labels").added
        assert (added.source, added.new, added.unchanged) == ("ann", *counts)
    assert "0" in set(study.ratings("ann")["value"])
    assert answer_key(study, "first").value.reshape(-1, 2)[ITEMS.index.isin(study.split.index)].tolist() == (
        TRUTH[ITEMS.index.isin(study.split.index)].to_numpy().tolist()
    )
    assert list(study.items.columns) == ["group", "name", "category"]
    assert sheet(study) is None


def test_every_problem_is_listed_by_row_and_nothing_is_imported(study):
    def spoil(rows):
        for row in rows[:3]:
            row["acceptable"].value, row["reason"].value = "no", "Off."
            row["correction"].value = (int(row["score"].value) + 1) % 4
        rows[0]["correction"].value = rows[1]["reason"].value = None
        rows[2]["correction"].value = rows[2]["score"].value
        rows[3]["score"].value = (int(rows[3]["score"].value) + 1) % 4
        rows[4]["item"].value = int(rows[4]["item"].value)

    files = study.store.hashes()
    with pytest.raises(sl.TableError) as error:
        sl.import_table(study, fill(sheet(study), TRUTH, spoil), "labels")
    for row, words in enumerate(["no corrected score", "no reason", "the same score", "Restore it", "Was it"], 2):
        assert any(f"ann.xlsx, row {row}:" in problem and words in problem for problem in error.value.problems)
    assert study.store.hashes() == files


def test_a_sheet_of_another_run_is_caught_even_where_the_scores_are_equal(study):
    file = fill(sheet(study), TRUTH)
    sl.import_table(study, RUN, "run", name="second")
    with pytest.raises(sl.SkinlabError, match="--run first"):
        sl.import_table(study, file, "labels")
    assert sl.import_table(study, file, "labels", run="first").added[0].new == 48


def test_text_is_rated_directly_with_a_source_for_each_run(tmp_path):
    study = shop(tmp_path / "text", ITEMS)
    for run in ("v1", "v2"):
        sl.import_table(study, pd.DataFrame({"text": ITEMS["name"] + f" is {run[1]}."}), "run", name=run)
    sl.sample(study, 6)
    files = {run: sheet(study, run=run) for run in ("v1", "v2")}
    assert "score" not in rows_of(files["v1"]) and rows_of(files["v1"])["about"][0].endswith(" is 1.")
    for run, file in files.items():
        sl.import_table(study, fill(file, TRUTH), "labels", run=run)
    assert [(s.rater, s.run) for s in map(study.source, study.names("human"))] == [("ann", "v1"), ("ann", "v2")]


def test_a_relabel_round_is_blind_and_a_new_source_of_the_same_person(study):
    sl.import_table(study, fill(sheet(study), TRUTH), "labels")
    sl.import_table(study, TRUTH, "run", name="mended")
    file = sheet(study, "Ann", relabel=5)
    assert file.name == "ann-2.xlsx" and set(rows_of(file)["acceptable"]) == {""}
    (added,) = sl.import_table(study, fill(file, RUN), "labels", run="first").added
    source = study.source(added.source)
    assert (added.new, source.name, source.rater, source.round) == (10, "ann-2026Q3", "ann", 2)
    assert len(study.ratings("ann")) == 48


def test_sheets_name_their_run_and_each_import(study, command):
    assert "The run is first." in command("sample", study.path, "-n", 2).output
    study.save("study.toml", study.text("study.toml").replace('shown = ["name", "category"]', ""))
    said = command("sheet", study.path, "--rater", "ann", "--rater", "bob", "--direct").output
    assert all(words in said for words in ("ann.xlsx --as labels", "bob.xlsx --as labels", "only ids"))


def test_the_agenda_gives_whole_ids_and_a_freeze_counts_what_is_open(tmp_path, command):
    ids = pd.Index(["x" * 70 + item for item in ITEMS.index[:3]], name="item")
    study = shop(tmp_path / "long", ITEMS[:3].set_axis(ids))
    for name, value in (("ann", 1), ("bob", 2)):
        sl.import_table(study, pd.DataFrame({"dimension": "oily", "value": value}, ids), "labels", name=name)
    assert ids[2] in command("adjudicate", study.path).output
    assert "still disagree on 3 cases" in command("freeze", study.path, "--why", "Done").output


def test_the_panel_stays_the_same_as_the_golden_set_grows(study):
    first = sl.write_sheets(study, ["ann", "bob"], out=study.path.parent, panel=8)
    for written in first:
        sl.import_table(study, fill(written.file, TRUTH), "labels")
    sl.sample(study, 12)
    items = [set(rows_of(file)["item"]) for file in (first[0].file, first[1].file, sheet(study, "cy", panel=8))]
    assert items[0] == items[1] == items[2] and len(items[0]) == 8


def test_abstaining_is_stored_and_settles_nothing(study):
    def abstain(rows):
        for row in rows:
            row["acceptable"].value, row["correction"].value = "abstain", None

    sl.import_table(study, fill(sheet(study), TRUTH, abstain), "labels")
    assert set(study.ratings("ann")["status"]) == {"abstain"}
    assert (sl.carry(study).low, sl.carry(study).high) == (0, pytest.approx(1))


def test_the_carried_rate_takes_only_items_that_were_drawn(tmp_path):
    study = shop(tmp_path / "early", ITEMS, RUN)
    sl.import_table(study, reviews(RUN, (RUN[:10] + 1) % 4), "labels", name="ann")
    sl.sample(study, 10)
    sl.import_table(study, reviews(RUN, RUN.loc[study.split.query("stratum_size > 0").index]), "labels", name="bob")
    assert sl.carry(study).counts["wrong"] == 20 and sl.carry(study).low == pytest.approx(1)


def test_a_sheet_from_before_a_changed_meaning_is_stale_on_that_dimension_only(study):
    file = fill(sheet(study), TRUTH)
    sl.edit_guide(study, "oily", question="Is it matte?", meaning_changed=True)
    sl.import_table(study, file, "labels")
    assert study.ratings("ann").groupby("dimension")["stale"].mean().to_dict() == {"oily": 1, "redness": 0}


def test_feedback_needs_only_an_item_and_enters_no_figure(study, tmp_path):
    (tmp_path / "clicks.csv").write_text("item,dimension,comment\n0001,,\n0002,Oily,Greasy\n0002,oily,=Shiny\n")
    assert sl.import_table(study, tmp_path / "clicks.csv", "feedback").added[0].new == 2
    files = study.store.hashes()
    sl.import_table(study, tmp_path / "clicks.csv", "feedback")
    assert study.store.hashes() == files
    assert study.ratings("clicks")["reason"].tolist() == ["", "Greasy | =Shiny"]
    assert (answer_key(study, "first").basis == 0).all()
    with pytest.raises(sl.TableError, match="no item"):
        sl.import_table(study, pd.DataFrame({"item": ["9999"]}), "feedback")
