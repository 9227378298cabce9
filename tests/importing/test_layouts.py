"""Every shape gives its figure at once, or by a command that its refusal offers; and every offer works when pasted."""

import json
import math
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import skinlab as sl

LAYOUTS = Path(__file__).with_name("layouts")
EXPECTED = pd.read_csv(LAYOUTS / "expected.csv", dtype=str, keep_default_na=False)


def offers(result):
    """The commands that end a refusal, as lists of words."""
    assert (result.exit_code, result.stdout) == (2, "")
    lines = result.stderr.splitlines()
    commands = [line for line in lines if line.startswith("skinlab ")]
    assert len(commands) <= 4
    assert lines[len(lines) - len(commands) :] == commands
    assert len(lines) <= 12
    return [shlex.split(line)[1:] for line in commands]


@pytest.fixture
def readings(command):
    """The rows that agree gives at once, or else by each command that it offers."""

    def read(*words):
        first = command("agree", *words, "--json")
        results = [command(*offer) for offer in offers(first)] if first.exit_code else [first]
        assert [result.stderr for result in results if result.exit_code] == []
        return [json.loads(result.stdout) for result in results]

    return read


def figure(rows, statistic, dimension=None):
    found = [row for row in rows if row["statistic"] == statistic and dimension in (None, row["dimension"])]
    return found[0]["value"] if found else math.nan


@pytest.mark.parametrize("case", list(EXPECTED[EXPECTED["right"] != ""].itertuples()), ids=lambda case: case.file)
def test_the_likeliest_reading_of_a_layout_is_right(readings, case):
    found = [figure(rows, case.statistic) for rows in readings(LAYOUTS / case.file, *shlex.split(case.options))]
    if case.file == "both-orders.jsonl":
        assert found.pop(0) == 1  # both orders combined come first
    assert found[0] == pytest.approx(float(case.right), abs=5e-3 if case.right == "0.52" else 5e-4)


@pytest.mark.parametrize(("file", "cause"), [("labelstudio-norating.csv", "no rating"), ("run-log.json", "one rater")])
def test_layouts_with_nothing_to_compare(command, file, cause):
    result = command("agree", LAYOUTS / file)
    assert offers(result) == []
    assert cause in result.stderr


def test_a_judge_on_its_own_scale_has_no_kappa_until_there_is_a_cut(readings):
    (rows,) = readings(LAYOUTS / "judge-tenth.csv", "--judge", "bot")
    assert [row["statistic"] for row in rows] == ["spearman"]
    assert rows[0]["low"] < rows[0]["value"] < rows[0]["high"]
    (rows,) = readings(LAYOUTS / "judge-fraction.csv", "--judge", "bot", "--cut", "0.5")
    assert (figure(rows, "auc"), figure(rows, "cohen")) == pytest.approx((0.861, 0.667), abs=5e-4)


@pytest.mark.parametrize("file", ["judge-0-to-100.csv", "judge-1-to-5.csv", "judge-tenth.csv", "verdict-in-prose.csv"])
def test_a_judge_that_nobody_named_is_offered(command, file):
    assert "--judge bot" in shlex.join(offers(command("agree", LAYOUTS / file))[0])


@pytest.mark.parametrize(
    ("file", "options", "statistic", "dimension", "right"),
    [
        ("ai2d-rst.csv", [], "cohen", None, [0.726]),
        ("nq301-human.tsv", [], "alpha", None, [0.731]),
        ("llmrubric-human.tsv", ["--weights", "linear", "--dimensions", "Q0"], "alpha", "Q0", [0.072]),
        ("hanna-user-study.csv", [], "alpha", "a-5-unsubstantiated", [0.253]),
        ("judgebench-recipes.json", ["--weights", "linear"], "alpha", "grammar", [0.415]),
        ("llmbar-gpt4.json", [], "cohen", None, [0.957, 0.898]),
    ],
)
def test_files_as_their_makers_saved_them(readings, reference_data, file, options, statistic, dimension, right):
    found = [figure(rows, statistic, dimension) for rows in readings(reference_data / "exports" / file, *options)]
    assert found[: len(right)] == pytest.approx(right, abs=5e-4)


def test_offers_complete_the_command_that_was_typed(command):
    Path("my labels.csv").write_bytes((LAYOUTS / "consensus-column.csv").read_bytes())
    (first, _) = offers(command("init", "my study", "--from", "my labels.csv"))
    assert first == ["init", "my study", "--from", "my labels.csv", "--raters", "mira,otto"]
    assert "skinlab report 'my study'" in command(*first).stdout
    assert sl.Study.open("my study").settings.shown == ()  # the consensus would give the answer away

    Path("bot.csv").write_text("item,value\nt00,Yes\nt01,Yes\nt01,No\nt02,No\nt03,No\nt04,No\n")
    before = sl.Study.open("my study").store.hashes()
    (_, last, *_) = offers(command("import", "my study", "bot.csv", "--as", "judge", "--name", "bot"))
    assert sl.Study.open("my study").store.hashes() == before
    assert command(*last).exit_code == 0
    assert sl.Study.open("my study").ratings("bot").set_index("item")["value"]["t01"] == "No"


# Two people on 40 items and two dimensions, simulated, to be written in many shapes.
RNG = np.random.default_rng(3)
TRUTH = RNG.integers(1, 6, (2, 40))
LONG = pd.DataFrame(
    [
        (f"s{at // 2}", f"sys{at % 2}", f"The answer numbered {at}, at some length.", who, what, int(label))
        for who in ("mira", "otto")
        for what, truth in zip(("fluency", "tone"), TRUTH, strict=True)
        for at, label in enumerate(np.where(RNG.random(40) < 0.7, truth, RNG.integers(1, 6, 40)))
    ],
    columns=["story_id", "system", "body", "who", "what", "given"],
)
KEY = ["story_id", "system", "body"]
BY_DIMENSION = LONG.pivot(index=[*KEY, "who"], columns="what", values="given").reset_index()
GRID = LONG.pivot(index=KEY, columns=["who", "what"], values="given")
FLUENCY = GRID.xs("fluency", axis=1, level="what").reset_index()
ALPHA = sl.alpha(FLUENCY[["mira", "otto"]]).value


def grid(pattern):
    return GRID.set_axis([pattern.format(who=who, what=what) for who, what in GRID], axis=1).reset_index()


def by_item(entry):
    return [{"body": body, **entry(rows)} for body, rows in BY_DIMENSION.groupby("body")]


SHAPES = {
    "unknown headings": LONG.rename(columns={"who": "worker", "what": "metric", "given": "points"}),
    "an id for each row": BY_DIMENSION.rename(columns={"who": "annotator"}).rename_axis("id").reset_index(),
    "an id that needs the system": BY_DIMENSION.rename(columns={"who": "rater", "story_id": "id"}),
    "times and ages": BY_DIMENSION.assign(
        item=BY_DIMENSION["body"],
        rater=BY_DIMENSION["who"],
        elapsed=RNG.integers(5, 90, 80),
        seniority=BY_DIMENSION["who"].map({"mira": 1, "otto": 2}),
        both=BY_DIMENSION["fluency"] + BY_DIMENSION["tone"],
    ).drop(columns=[*KEY, "who"]),
    "a crowd, and an id that needs the system": BY_DIMENSION.assign(rater=[f"w{at % 17}" for at in range(80)])
    .rename(columns={"story_id": "id", "system": "model"})
    .drop(columns=["who", "body"]),
    "names beside numbered labels": FLUENCY.assign(annotator_1="mira", annotator_2="otto")
    .rename(columns={"mira": "label_1", "otto": "label_2"})
    .drop(columns=KEY),
    "no raters' names": BY_DIMENSION.drop(columns="who"),
    "rater and dimension": grid("{who}_{what}").drop(columns=KEY).rename_axis("item").reset_index(),
    "dimension and rater": grid("{what} ({who})"),
    "a counter": FLUENCY.drop(columns=KEY).assign(retries=RNG.integers(1, 4, 40)).rename_axis("id").reset_index(),
    "a sum": FLUENCY.drop(columns=KEY).assign(x=FLUENCY["mira"] + FLUENCY["otto"]).rename_axis("id").reset_index(),
    "a row for each rater": FLUENCY[["mira", "otto"]].T.add_prefix("Story ").rename_axis("rater").reset_index(),
    "lists in cells": FLUENCY.assign(labels=FLUENCY[["mira", "otto"]].to_numpy().tolist())[[*KEY, "labels"]],
    "objects in a list": by_item(lambda rows: {"annotations": rows[["who", "fluency", "tone"]].to_dict("records")}),
    "unnamed objects": by_item(lambda rows: {"expert_annotations": rows[["fluency", "tone"]].to_dict("records")}),
    "names beside labels": by_item(lambda rows: {"annotators": list(rows["who"]), "labels": rows["fluency"].tolist()}),
    "an object for each rater": by_item(
        lambda rows: {"ratings": rows.set_index("who")[["fluency", "tone"]].to_dict("index")}
    ),
    "a list for each rater": {
        who: rows[["body", "fluency", "tone"]].to_dict("records") for who, rows in BY_DIMENSION.groupby("who")
    },
    "lists of labels by rater": {who: FLUENCY[who].tolist() for who in ("mira", "otto")},
    "pandas' own JSON": json.loads(FLUENCY[["mira", "otto"]].to_json()),
}


@pytest.mark.parametrize("name", SHAPES)
def test_the_likeliest_reading_of_a_shape_is_right(readings, command, name):
    shape = SHAPES[name]
    file = Path("labels.csv" if isinstance(shape, pd.DataFrame) else "labels.json")
    file.write_text(shape.to_csv(index=False) if isinstance(shape, pd.DataFrame) else json.dumps(shape))
    rows = readings(file)[0]
    assert {row["dimension"] for row in rows} <= {None, "fluency", "tone", "labels"}
    assert (figure(rows, "alpha"), max(row["n"] for row in rows if row["dimension"] == rows[0]["dimension"])) == (
        pytest.approx(ALPHA),
        40,
    )
    made = command("init", "s", "--from", file)
    assert (command(*offers(made)[0]) if made.exit_code else made).exit_code == 0
    assert len(sl.Study.open("s").items) == 40


def test_a_file_or_a_sheet_for_each_rater(readings):
    Path("people").mkdir()
    with pd.ExcelWriter("people.xlsx") as book:
        for who, rows in BY_DIMENSION.groupby("who"):
            rows.drop(columns="who").to_csv(f"people/{who}.csv", index=False)
            rows.drop(columns="who").to_excel(book, sheet_name=who, index=False)
            rows[["fluency"]].to_csv(f"{who}.csv", index=False)
    for files in (["people"], ["people/mira.csv", "people/otto.csv"], ["people.xlsx"], ["mira.csv", "otto.csv"]):
        rows = readings(*files)[0]
        assert (figure(rows, "alpha"), rows[0]["raters"]) == (pytest.approx(ALPHA), ["mira", "otto"])


def test_merged_cells(readings):
    BY_DIMENSION.rename(columns={"body": "item", "who": "rater"}).set_index(["item", "rater"])[["fluency"]].to_excel(
        "down.xlsx"
    )
    GRID.reset_index(drop=True).rename_axis(columns=[None, None]).to_excel("across.xlsx")
    for file in ("down.xlsx", "across.xlsx"):
        assert figure(readings(file)[0], "alpha") == pytest.approx(ALPHA)


def test_people_in_one_file_and_a_judge_in_another(readings):
    wide = FLUENCY[["mira", "otto"]].rename_axis("id")
    wide[["mira"]].to_csv("people.csv")
    wide["otto"].rename("score").to_csv("bot.csv")
    (rows,) = readings("people.csv", "bot.csv", "--judge", "bot")
    assert rows[0]["value"] == pytest.approx(sl.kappa(wide["mira"], wide["otto"]).value)


def test_one_raters_dimensions_are_never_offered_as_raters(command):
    mira = BY_DIMENSION[BY_DIMENSION["who"] == "mira"][["fluency", "tone"]]
    mira.rename_axis("id").to_csv("mira.csv")
    assert offers(command("agree", "mira.csv")) == []
    assert offers(command("init", "s", "--from", "mira.csv"))[0][-2:] == ["--dimensions", "fluency,tone"]


def test_perfect_agreement_is_no_ground_for_doubt(command):
    FLUENCY[["mira"]].assign(otto=FLUENCY["mira"], pia=FLUENCY["mira"]).rename_axis("item").to_csv("wide.csv")
    rows = BY_DIMENSION.assign(item=BY_DIMENSION["body"], rater=BY_DIMENSION["who"], pace=np.repeat(TRUTH[0], 2))
    rows[["item", "rater", "fluency", "pace"]].to_csv("long.csv", index=False)
    assert [command("agree", file).exit_code for file in ("wide.csv", "long.csv")] == [0, 0]


def test_a_slip_of_one_letter_is_asked_about(command):
    labels = ["good", "bad"] * 6
    pd.DataFrame({"a": labels, "b": ["godo", *labels[1:]]}).rename_axis("item").to_csv("labels.csv")
    mended, kept = (json.loads(command(*offer).stdout) for offer in offers(command("agree", "labels.csv", "--json")))
    assert figure(mended, "cohen") == 1 > figure(kept, "cohen")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (",no,yes\nno,25,4\nyes,5,26\n", "looks like a confusion matrix"),
        ("".join(f"{at},{'yes' if at % 2 else 'no'},{'yes' if at % 3 else 'no'}\n" for at in range(9)), "first row"),
        ("id,model_a_score,model_b_score\n1,1,2\n2,2,2\n3,1,1\n", "model_a_score"),
    ],
)
def test_tables_that_hold_no_raters_labels(command, text, cause):
    Path("labels.csv").write_text(text)
    result = command("agree", "labels.csv")
    assert result.exit_code == 2
    assert cause in result.stderr


@pytest.mark.parametrize(
    "name",
    ["<img src=x> $5/$6 {a}", "Dr. Anna van der Berg", "ana@example.com", "Florence", "Max", "senior_chemist", "李明"],
)
def test_a_rater_may_have_any_name(name):
    frame = FLUENCY[["mira", "otto"]].rename(columns={"otto": name}).rename_axis("item")
    assert sl.read_labels(frame).people == ["mira", name]
