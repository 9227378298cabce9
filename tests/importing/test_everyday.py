"""Shapes that analysts' own files and frames have: each is read rightly, at once or by the first choice."""

import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest

import skinlab as sl
from tests.importing.tools import result, task

N = 60
RANDOM = np.random.default_rng(0)
IDS = [f"q{number}" for number in range(N)]
TRUTH, NOISE = RANDOM.integers(0, 2, (2, N))
CLOSE = np.where(np.arange(N) % 10, TRUTH, 1 - TRUTH)
STEPS = RANDOM.integers(1, 6, N)


def csv(**columns):
    return pd.DataFrame(columns).to_csv(index=False).encode()


def read(data, **options):
    return sl.read_labels(list(data), data=data, **options)


def choices(data, **options):
    with pytest.raises(sl.Unclear) as refusal:
        read(data, **options)
    return [choice.layout for choice in refusal.value.choices]


def by_first_choice(data, **options):
    return read(data, layout=choices(data, **options)[0])


@pytest.mark.parametrize(
    ("columns", "people", "judges", "dimensions"),
    [
        ({"human": TRUTH, "gpt": CLOSE, "cached": NOISE}, ["human"], ["gpt"], [""]),
        ({"mira": TRUTH, "otto": CLOSE, "holdout": np.arange(N) % 2}, ["mira", "otto"], [], [""]),
        ({"human_tone": TRUTH, "human_facts": NOISE}, ["human"], [], ["facts", "tone"]),
        ({"gpt4_tone": TRUTH, "gpt4_facts": NOISE}, [], ["gpt4"], ["facts", "tone"]),
        ({"mira_accuracy": TRUTH, "otto_accuracy": CLOSE}, ["mira_accuracy", "otto_accuracy"], [], [""]),
        ({"human_tone": TRUTH, "gpt_tone": CLOSE, "gpt_facts": NOISE}, ["human_tone"], ["gpt_tone"], [""]),
    ],
)
def test_a_flag_or_a_dimension_is_not_taken_for_a_rater(columns, people, judges, dimensions):
    reading = by_first_choice({"labels.csv": csv(id=IDS, **columns)})
    assert (reading.people, reading.judges, list(reading.scales)) == (people, judges, dimensions)


def test_the_one_column_that_shares_the_judges_labels_is_the_person():
    reading = by_first_choice({"a.csv": csv(task_id=IDS, is_pass=TRUTH, gpt4=CLOSE, llama=NOISE)})
    assert (reading.people, reading.judges) == (["is_pass"], ["gpt4", "llama"])


def test_columns_on_plainly_different_scales_are_asked_about():
    assert choices({"labels.csv": csv(id=IDS, zing=STEPS, pop=TRUTH)})[0].value == "zing"


def test_the_model_that_wrote_an_answer_is_part_of_the_item_and_a_judges_file_joins():
    item = {"target_id": IDS[:30] * 2, "generated_by": ["gpt-4"] * 30 + ["human"] * 30}
    people = csv(**item, tone_1=TRUTH, facts_1=NOISE, tone_2=CLOSE, facts_2=NOISE)
    reading = by_first_choice({"people.csv": people, "judge.csv": csv(**item, qwen_tone=CLOSE, qwen_facts=TRUTH)})
    assert (reading.items, reading.people, reading.judges) == (N, ["1", "2"], ["qwen"])
    assert len(reading.ratings) == 6 * N


def test_columns_that_two_files_share_are_dimensions():
    mira = csv(review_id=IDS, hedging=TRUTH, social_proof=NOISE)
    otto = csv(review_id=IDS, hedging=CLOSE, social_proof=NOISE, raw=[f"reply {item}" for item in IDS])
    reading = by_first_choice({"mira.csv": mira, "otto.csv": otto})
    assert (reading.people, list(reading.scales)) == (["mira", "otto"], ["hedging", "social_proof"])


def test_a_column_with_the_labels_of_the_questions_beside_it_is_one_too():
    data = {"a.csv": csv(id=IDS, style=TRUTH, clarity=CLOSE, mood=NOISE)}
    assert list(by_first_choice(data).scales) == ["clarity", "mood", "style"]


def test_headings_that_differ_in_a_sign_are_different_dimensions():
    columns = {"ana_tone.1": TRUTH, "ana_tone.-1": 1 - TRUTH, "ben_tone.1": TRUTH, "ben_tone.-1": 1 - TRUTH}
    layout = sl.Layout(raters=["ana", "ben"], dimensions=["tone.1", "tone.-1"])
    ratings = read({"labels.csv": csv(id=IDS, **columns)}, layout=layout).ratings
    assert ratings.query("rater == 'ana' and dimension == 'tone.1'")["value"].astype(int).tolist() == TRUTH.tolist()


def test_a_balanced_column_is_part_of_the_item_whatever_its_name():
    design = pd.MultiIndex.from_product([["ana", "ben"], IDS[:10], list("xyz")], names=["coder", "system", "primitive"])
    reading = by_first_choice({"codes.csv": csv(**design.to_frame(index=False), present=TRUTH)})
    assert (reading.items, reading.people) == (30, ["ana", "ben"])


def test_one_persons_labels_get_no_reading_in_which_a_topic_is_the_item():
    texts = [f"the text of {item}" for item in IDS]
    assert choices({"a.csv": csv(risk_text=texts, category=list("abc") * 20, score=STEPS)})[0].item == ("risk_text",)


def test_a_table_inside_a_cell_does_not_decide_the_separator():
    answer = "Sizes:\n| case | value |\n| small | low |\n| large | high | note |"
    data = {"a.csv": csv(trace=IDS[:4], body=[answer] * 4, mira=TRUTH[:4], otto=CLOSE[:4])}
    assert read(data, layout=sl.Layout(raters=["mira", "otto"])).items == 4


def test_a_row_that_names_the_judge_is_no_header():
    writers = ["a", "b", "c", "gpt"] + ["d"] * 4
    data = {"a.csv": csv(trace_id=IDS[:8], writer=writers, body=["word " * 7_000] * 8, mira=TRUTH[:8], bot=CLOSE[:8])}
    assert read(data, judges=["gpt"], layout=sl.Layout(item=["trace_id"], rater="writer", value="mira")).items == 8


def test_a_summary_sheet_is_not_taken_for_the_labels():
    book = io.BytesIO()
    with pd.ExcelWriter(book) as sheets:
        pd.DataFrame({"metric": ["rows"], "value": [N]}).to_excel(sheets, sheet_name="summary", index=False)
        pd.DataFrame({"trace_id": IDS, "mira": TRUTH, "otto": CLOSE}).to_excel(sheets, sheet_name="all", index=False)
    assert by_first_choice({"book.xlsx": book.getvalue()}).people == ["mira", "otto"]


def test_a_first_name_that_a_model_has_too_is_never_silently_a_judge():
    def long(*raters):
        return {"a.csv": csv(id=IDS * 3, rater=np.repeat(raters, N), value=[*TRUTH, *CLOSE, *CLOSE])}

    assert read(long("Claude", "Gemma", "Bert")).judges == []
    assert [layout.judges for layout in choices(long("Ana", "Claude", "gpt"))] == [("gpt", "Claude"), ("gpt",)]
    assert read(long("Ana", "Claude", "gpt"), judges=["gpt"]).people == ["Ana", "Claude"]
    assert read(long("human", "J1_claude", "gpt")).judges == ["J1_claude", "gpt"]


@pytest.mark.parametrize("index", [pd.Index(IDS), pd.Index(IDS, name="trace"), pd.RangeIndex(5, 5 + N, name="doc")])
def test_a_frames_index_is_the_id(index):
    study = sl.study_from(pd.DataFrame({"mira": TRUTH, "bot": CLOSE}, index=index), judges=["bot"])
    assert study.items.index.tolist() == list(map(str, index))


def test_an_ordered_categorical_declares_the_scale():
    order = ["poor", "fair", "good", "great"]
    frame = pd.DataFrame({"mira": order[:3] * 4, "bot": order[2::-1] * 4}, dtype=pd.CategoricalDtype(order, True))
    scale = sl.read_labels(frame, judges=["bot"]).scales[""]
    assert (list(scale.values), scale.ordered) == (order, True)


def test_a_zip_archive_is_read_as_a_folder():
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        for name, labels in (("mira", TRUTH), ("otto", CLOSE)):
            rows = [{"id": at, "text": f"t{at}", "label": [str(one)], "Comments": []} for at, one in enumerate(labels)]
            files.writestr(f"{name}.jsonl", "\n".join(map(json.dumps, rows)))
    reading = read({"export.zip": archive.getvalue()})
    assert (reading.tool, reading.people, reading.items) == ("doccano", ["mira", "otto"], N)
    with pytest.raises(sl.SkinlabError, match="cannot be opened"):
        read({"export.zip": archive.getvalue()[:-30]})


@pytest.mark.parametrize("item", [(), ("answer_id",)])
def test_an_export_joins_a_table_on_a_field_of_its_own(item):
    # The tasks' own numbers overlap the user's ids, and mean other items.
    tasks = [
        task(at, {"answer_id": at + 5, "text": f"t{at}"}, (1, result("verdict", choices=[str(label)])))
        for at, label in enumerate(TRUTH)
    ]
    data = {"project.json": json.dumps(tasks).encode(), "bot.csv": csv(answer_id=range(6, 5 + N), score=TRUTH[1:])}
    reading = read(data, judges=["bot"], layout=sl.Layout(item=item))
    assert reading.ratings.groupby("item")["value"].nunique().tolist() == [1] * N
    (event,) = sl.study_from(reading).events("read")
    assert any(note.startswith("No match for 1 item of project.json") for note in event["notes"])


def test_a_table_with_none_of_the_studys_ids_gets_one_line():
    study = sl.study_from(pd.DataFrame({"item": range(N), "answer_id": IDS, "mira": TRUTH}))
    with pytest.raises(sl.SkinlabError, match=r'^[^\n]*none of these 60 ids[^\n]*column "answer_id"[^\n]*$'):
        sl.import_table(study, pd.DataFrame({"item": IDS, "value": CLOSE}), "judge", name="bot")


def test_a_judges_grown_file_is_the_same_judge():
    study = sl.study_from(pd.DataFrame({"item": IDS, "mira": TRUTH}))
    verdicts = pd.DataFrame({"item": IDS, "value": CLOSE})
    sl.import_table(study, verdicts[:40], "judge", name="bot")
    sl.split(study)
    before = study.sources["bot"].identity
    sl.import_table(study, verdicts, "judge", name="bot")
    assert study.sources["bot"].identity == before


def test_two_unknown_headings_that_hardly_agree_are_queried():
    assert "--dimensions x,y" in " ".join(read({"a.csv": csv(id=IDS, x=TRUTH, y=NOISE)}).notes)
    assert not read({"a.csv": csv(id=IDS, x=TRUTH, y=CLOSE)}).notes
    assert not read({"a.csv": csv(id=IDS, rater1=TRUTH, rater2=NOISE)}).notes


@pytest.mark.parametrize(("zeros", "is_first"), [(1, True), (20, False)])
def test_a_judges_zero_may_be_the_end_of_the_peoples_long_scale(zeros, is_first):
    people = np.random.default_rng(0).permutation(np.arange(300) % 100 + 1)
    data = {"a.csv": csv(id=[f"q{at}" for at in range(300)], mira=people, gpt=np.where(people <= zeros, 0, people))}
    one_scale = choices(data, judges=["gpt"])[0 if is_first else 1]
    assert one_scale.options()[-2:] == ["--scale", "0..100"]
    assert read(data, layout=one_scale).scales[""].values == tuple(map(str, range(101)))
