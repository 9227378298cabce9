"""An export of some labelled items, beside judges' scores on all of them."""

import json

import numpy as np
import pandas as pd
import pytest

import skinlab as sl
from skinlab.views.render import terminal
from tests.importing.tools import result, task

ITEMS = pd.DataFrame(
    [
        {"summary_id": f"a{a}-m{m}", "article": f"Article number {a}", "summary": f"Summary {m} of article {a}."}
        for m in range(6)
        for a in range(30)
    ]
)
IDS = ITEMS["summary_id"].tolist()
LABELLED = 120
STEPS = np.random.default_rng(0).integers(1, 4, (2, len(ITEMS)))
SCORES = ITEMS.assign(gpt4o_tone=STEPS[0], gpt4o_facts=STEPS[1], llama3_tone=STEPS[0], llama3_facts=STEPS[1])
STATED = sl.Layout(item=["summary_id"], raters=["gpt4o", "llama3"], dimensions=["tone", "facts"])


def export(items=ITEMS, person=1):
    tasks = [
        task(900 + at, data, (person, result("tone", rating=int(tone)), result("facts", rating=int(facts))))
        for at, (data, tone, facts) in enumerate(zip(items[:LABELLED].to_dict("records"), *STEPS, strict=False))
    ]
    return json.dumps(tasks).encode()


def csv(frame):
    return frame.to_csv(index=False).encode()


@pytest.fixture
def start(tmp_path):
    def started(scores=SCORES, items=ITEMS, order=1, **options):
        data = {"export.json": export(items), "scores.csv": csv(scores)}
        return sl.init(tmp_path / "study", list(data)[::order], data=data, **options)

    return started


def said(shown):
    return " ".join(terminal.render(shown.blocks()).split())


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("layout", [STATED, sl.Layout()])
def test_a_shared_id_is_found_kept_and_named(start, layout, order):
    started = start(SCORES.drop(columns="article"), layout=layout, order=order)
    assert started.study.items.index.tolist() == IDS
    assert started.study.settings.shown == ("article", "summary")
    assert (started.reading.judges, set(started.reading.scales)) == (["gpt4o", "llama3"], {"tone", "facts"})
    assert "Matched 120 items of scores.csv by summary_id; 60 more have no labels yet." in started.reading.notes
    assert "No match" not in said(started)


def test_ids_of_one_file_replace_task_numbers_and_a_later_export_still_fits(start):
    texts = ITEMS.drop(columns="summary_id")
    study = start(SCORES.rename(columns={"summary_id": "id"}), texts).study
    assert study.items.index.tolist() == IDS
    sl.import_table(study, "later.json", "labels", data=export(texts, person=2))
    assert study.ratings("annotator 2")["item"].unique().tolist() == IDS[:LABELLED]


def test_a_later_export_is_read_by_the_studys_id_field(start):
    study = start().study
    sl.import_table(study, "later.json", "labels", data=export(person=2))
    assert study.ratings("annotator 2")["item"].unique().tolist() == IDS[:LABELLED]


def test_a_blank_text_is_no_other_text_and_another_text_is_named(start):
    scores = SCORES.copy()
    scores.loc[: LABELLED - 1, "article"] = ""
    scores.loc[0, "summary"] = "Something else."
    started = start(scores)
    assert started.study.items.index.tolist() == [*IDS[:LABELLED], "a0-m0 | scores", *IDS[LABELLED:]]
    assert "different texts under 1 id: a0-m0" in said(started)


@pytest.mark.parametrize(
    "scores",
    [
        SCORES.assign(other_id=IDS[::-1]),
        SCORES.rename(columns={"llama3_tone": "baseline_tone", "llama3_facts": "baseline_facts"}),
        SCORES.assign(gpt4o_style=STEPS[0]),
    ],
)
def test_what_the_export_does_not_settle_is_asked(start, scores):
    with pytest.raises(sl.Unclear):
        start(scores, ITEMS.assign(other_id=IDS))


def test_an_id_that_several_items_have_is_not_taken(start):
    with pytest.raises(sl.SkinlabError, match="ids"):
        start(SCORES.assign(summary_id=["x", "y"] * 90), ITEMS.assign(summary_id=["x", "y"] * 90))


def test_missing_text_is_named_and_the_offered_steps_add_it(start, tmp_path):
    scores = SCORES.drop(columns="article")
    started = start(scores)
    study = started.study
    assert '"article" is blank on 60 of 180 items' in said(started)
    (sheet,) = sl.write_sheets(study, "Zoe", items=IDS[-5:], out=tmp_path)
    assert '"article" is blank on 5 of 5 items for Zoe. Next: Add the text' in said(sheet)
    assert "FILE --as items" in said(sheet)

    imported = sl.import_table(study, ITEMS[["summary_id", "article"]], "items")
    assert "--as judge --replace" in said(imported)
    sl.import_table(study, scores, "judge", replace=True)
    assert not any(study.ratings(name)["stale"].any() for name in study.sources)
    (sheet,) = sl.write_sheets(study, "Zoe", items=IDS[-5:], out=tmp_path)
    assert "blank" not in said(sheet)
    assert "Next: Import the sheets" in said(sheet)


def test_with_nothing_to_read_the_next_step_is_the_text(start, tmp_path):
    study = start(SCORES.drop(columns=["article", "summary"])).study
    (sheet,) = sl.write_sheets(study, "Zoe", items=[IDS[0], IDS[-1]], out=tmp_path)
    assert "nothing to read on 1 item for Zoe. Next: Add the text" in said(sheet)


@pytest.mark.parametrize(("group", "groups"), [(None, 30), ("article", 30), ("none", 180)])
def test_summaries_of_one_article_are_a_group(start, group, groups):
    started = start(layout=sl.Layout(group=group))
    assert started.study.items["group"].nunique() == groups
    assert ("30 groups, not 180 items" in said(started)) == (group is None)


def test_a_group_may_be_a_field_of_the_export_alone(start):
    study = start(SCORES.drop(columns="article"), layout=sl.Layout(group="article")).study
    assert study.items["group"][:LABELLED].nunique() == 30


def test_a_shared_text_widens_the_interval_as_a_stated_group_does():
    labels = ITEMS.assign(id=IDS, mira=np.arange(180) % 2, otto=(np.arange(180) + (np.arange(180) % 30 < 6)) % 2)
    found, stated, none = (
        sl.agree(labels, layout=sl.Layout(raters=["mira", "otto"], group=group)).table.query("statistic == 'kappa'")
        for group in (None, "article", "none")
    )
    pd.testing.assert_frame_equal(found, stated)
    assert (found["low"] < none["low"]).all()


@pytest.mark.parametrize(
    ("column", "texts", "is_said"), [("prompt", 3, False), ("prompt", 10, True), ("answer", 30, False)]
)
def test_a_few_instructions_or_a_stock_answer_make_no_groups(column, texts, is_said):
    labels = pd.DataFrame({"id": IDS, column: [f"{'word ' * 20}{at % texts}" for at in range(180)], "mira": STEPS[0]})
    reading = sl.read_labels(labels)
    assert sl.study_from(reading).items["group"].is_unique
    assert any("--group" in note for note in reading.notes) == is_said


def test_init_leads_to_a_split_that_alarms_nobody(start):
    started = start()
    assert "skinlab split" in said(started)
    assert "already have verdicts from gpt4o and llama3. That is normal" in said(sl.split(started.study))


def test_a_long_identifier_is_no_source_text():
    labels = pd.DataFrame({"id": IDS, "experiment": [f"{'run_' * 20}{at % 30}" for at in range(180)], "mira": STEPS[0]})
    assert sl.study_from(labels).items["group"].is_unique
