import json

import pandas as pd
import pytest

from skinlab.errors import SkinlabError
from skinlab.importing.conversation import as_conversation, with_conversations
from skinlab.importing.exports import WhichDimensionError
from skinlab.importing.joining import join
from tests.importing.tools import from_csv, from_json, grade, inspect_log, promptfoo, result, said, sample, task

YES, NO = result("right", choices=["pass"]), result("right", choices=["fail"])


def people(*data, name="people.json", first=1, more=()):
    return from_json([task(at, one, (1, YES, *more), (2, NO)) for at, one in enumerate(data, first)], name)


def test_items_are_matched_by_their_text_in_any_order():
    rated = people({"q": "Why?", "reply": "So."}, {"q": "How  so?", "reply": "Thus."}, {"q": "Who?", "reply": "Me."})
    tests = [
        ({"question": "How so?"}, "Thus.\n", grade("llm-rubric", False)),
        ({"question": "When?"}, "Now.", grade("llm-rubric", False)),
        ({"question": "Why?"}, "So.", grade("llm-rubric", True)),
    ]
    export = join([from_json(promptfoo(*tests), "run.json"), rated])
    verdicts = {item: value for (item, rater, _), value in said(export).items() if rater == "llm-rubric"}
    assert verdicts == {"1": "pass", "2": "fail", "test 2": "fail"}
    assert set(export.ratings["dimension"]) == {"right"}
    assert export.answers.to_dict() == {"1": "So.", "2": "Thus.", "3": "Me.", "test 2": "Now."}
    assert export.fields.columns.difference(export.hidden).tolist() == ["q"]
    assert "No match for 1 item of people.json: 3." in export.notes
    assert "No match for 1 item of run.json: test 2." in export.notes


def test_items_are_matched_by_the_users_ids():
    rated = people({"sample_id": "b", "url": "b.png"}, {"sample_id": "a", "url": "a.png"})
    log = from_json(inspect_log(sample("a", "Why?", "So.", fact="C"), sample("b", "How?", "Thus.", fact="I")))
    assert said(join([rated, log]))["b", "fact", "right"] == "fail"


def test_two_tools_counts_are_never_matched():
    log = from_json(inspect_log(sample(1, "Why?", "So.", fact="C"), sample(2, "How?", "Thus.", fact="I")))
    with pytest.raises(SkinlabError, match=r"No item of people\.json matches"):
        join([people({"url": "a.png"}, {"url": "b.png"}), log])


@pytest.mark.parametrize("ids", [({}, {}), ({"id": "a"}, {"id": "b"})])
def test_a_verdict_on_another_answer_is_not_matched(ids):
    rated = people({"input": "Why?", "output": "So.", **ids[0]}, {"input": "How?", "output": "Thus.", **ids[1]})
    log = inspect_log(sample("a", "Why?", "So.", fact="C"), sample("b", "How?", "Otherwise.", fact="I"))
    export = join([rated, from_json(log)])
    both = export.ratings.groupby("item")["rater"].nunique() == 3
    assert export.fields.loc[both.index[both], "input"].tolist() == ["Why?"]
    with pytest.raises(SkinlabError, match="this run's answers"):
        join([rated, from_json(inspect_log(sample("a", "Why?", "No idea.", fact="C")))])


def test_a_text_that_two_items_have_matches_neither():
    tests = [({"q": "Why?"}, answer, grade("llm-rubric", True)) for answer in ("So.", "Thus.")]
    with pytest.raises(SkinlabError, match="No item"):
        join([people({"q": "Why?"}), from_json(promptfoo(*tests))])


def test_the_user_says_which_of_several_dimensions_was_graded():
    rated = people({"input": "Why?"}, more=[result("stars", rating=3)])
    log = from_json(inspect_log(sample("a", "Why?", "So.", fact="C")))
    with pytest.raises(WhichDimensionError) as refusal:
        join([rated, log])
    assert refusal.value.dimensions == ["right", "stars"]
    assert said(join([rated, log], dimension="Stars"))["a", "fact", "stars"] == "pass"


def test_one_export_for_each_person():
    head = ["annotation_id", "annotator", "created_at", "id", "lead_time", "aisle", "text", "tone"]
    mira = [[1, 1, "t", 1, 2, "x", "A", "good"], [2, 1, "t", 2, 2, "x", "B", "bad"], [3, 1, "t", 3, 2, "y", "C", "bad"]]
    otto = [[1, 1, "t", 1, 2, "y", "C", "bad"], [2, 1, "t", 2, 2, "x", "A", "bad"], [3, 1, "t", 3, 2, "x", "B", "bad"]]
    export = join([from_csv([head, *mira], "mira.csv"), from_csv([head, *otto], "otto.csv")])
    wide = export.ratings.pivot(index="item", columns=["rater", "dimension"], values="value")
    assert wide.to_dict("list") == {("mira", "tone"): ["good", "bad", "bad"], ("otto", "tone"): ["bad"] * 3}


def test_exports_of_separate_batches_are_put_together():
    export = join([people({"text": "A"}), people({"text": "B"}, name="later.json")])
    assert export.fields["text"].to_dict() == {"1": "A", "1 | later": "B"}


def test_chat_messages_become_a_conversation():
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "What is this?"}, {"type": "image_url"}]},
        {"role": "assistant", "tool_calls": [{"function": {"name": "look", "arguments": '{"at": 1}'}}]},
        {"from": "gpt", "value": "A jar.\x1b"},
    ]
    fields = pd.DataFrame({"messages": [json.dumps(messages), "plain"]}, dtype="str")
    assert with_conversations(fields)["messages"].tolist() == [
        "System: Be brief.\n\nUser: What is this?\n[image]\n\n"
        'Assistant: [calls look with {"at": 1}]\n\nAssistant: A jar.␛',
        "plain",
    ]


@pytest.mark.parametrize("cell", ["[]", "[1, 2]", '[{"role": "cook"}]', "[sic] Hello", '{"role": "user"}'])
def test_other_text_is_no_conversation(cell):
    assert as_conversation(cell) == cell
