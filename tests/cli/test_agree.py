import json
from pathlib import Path

import pandas as pd
import pytest

import skinlab as sl


@pytest.fixture
def agree(command):
    def run(text, *options):
        Path("labels.csv").write_text(text)
        result = command("agree", "labels.csv", "--json", *options)
        if result.exit_code:
            assert (result.exit_code, result.stdout) == (2, "")
            return result.stderr
        return {(row["dimension"], row["statistic"], *row["raters"]): row for row in json.loads(result.stdout)}

    return run


def wide(**raters):
    return pd.DataFrame(raters).rename_axis("item").to_csv()


def test_an_unused_level_stays_on_an_inferred_scale(agree):
    rows = agree(wide(a=[0, 2, 3, 4, 0, 2], b=[2, 2, 3, 3, 0, 0]), "--weights", "quadratic")
    assert rows[None, "cohen", "a", "b"]["value"] == pytest.approx(40 / 67)
    assert list(rows[None, "cohen", "a", "b"]) == [
        "dimension",
        "statistic",
        "raters",
        "value",
        "low",
        "high",
        "n",
        "note",
    ]


def test_words_are_weighted_only_in_a_declared_order(agree):
    text = wide(a=["low", "mid", "high", "high"], b=["mid", "mid", "high", "mid"])
    assert "--scale" in agree(text, "--weights", "quadratic")
    assert agree(text, "--weights", "quadratic", "--scale", "low, mid, high")[None, "cohen", "a", "b"][
        "value"
    ] == pytest.approx(3 / 7)


def test_undefined_is_null_with_its_reason(agree):
    for row in agree(wide(a=["ok", "OK", " ok"], b=["ok"] * 3)).values():
        assert (row["value"], row["low"], row["n"]) == (None, None, 3)
        assert "same" in row["note"]


def test_spellings_of_a_number_are_one_class(agree):
    rows = agree("item;a;b\n1;3;3.0\n2;1,5;1.50\n3;2;+2\n4;NA;2\n")
    assert (rows[None, "cohen", "a", "b"]["value"], rows[None, "cohen", "a", "b"]["n"]) == (1, 3)


def test_ids_and_raters_are_text(agree):
    ids = ["007", "7", "1e3", "1000", "NA", "12345678901234567890", "12345678901234567891"]
    text = "item,rater,value\n" + "".join(
        f"{item},{rater},{at % 2}\n" for at, item in enumerate(ids) for rater in (9, 10)
    )
    assert agree(text)[None, "cohen", "10", "9"]["n"] == 7


def test_judges_enter_the_pairs_only(agree):
    rows = agree(wide(a=[1, 1, 0, 1], b=[1, 0, 0, 1], c=[1, None, 0, 0], gpt=[1, "error", 0, 1]), "--judge", "GPT")
    assert rows[None, "fleiss", "a", "b", "c"]["value"] == pytest.approx(0.161, abs=5e-4)
    assert rows[None, "alpha", "a", "b", "c"]["value"] == pytest.approx(1 / 3)
    assert (rows[None, "cohen", "GPT", "a"]["value"], rows[None, "cohen", "GPT", "a"]["n"]) == (1, 3)


def test_chance_is_taken_within_dimensions(agree):
    common, rare = ([1] * 9 + [0]) * 10, [1] * 90 + [0] * 10
    rows = [
        (at, name, a ^ flip, b ^ flip)
        for name, flip in (("x", 0), ("y", 1))
        for at, (a, b) in enumerate(zip(common, rare, strict=True))
    ]
    found = agree(pd.DataFrame(rows, columns=["item", "dimension", "a", "b"]).to_csv(index=False))
    assert found["x", "cohen", "a", "b"]["value"] == found[None, "cohen_within", "a", "b"]["value"] == 0
    assert (found[None, "cohen", "a", "b"]["value"], found[None, "cohen", "a", "b"]["n"]) == (pytest.approx(0.64), 200)


def test_a_wide_table_may_hold_text_and_prices(agree):
    rows = agree(wide(question=list("wxyz"), price=[9.5, 12.25, 30, 7], a=[1, 2, 1, 2], b=[1, 2, 2, 2]))
    assert {key[2:] for key in rows} == {("a", "b")}


def test_which_columns_of_a_wide_table_are_raters(agree):
    a, b = [1, 2, 3, 4, 1, 2], [1, 2, 3, 3, 2, 2]
    rows = agree(wide(id=range(1, 7), difficulty=b, a=a, b=b, constant=[5] * 6, b_notes=list("uvwxyz")))
    assert (None, "fleiss", "a", "b", "constant") in rows
    assert agree(wide(rater=a, llm=b))[None, "cohen", "llm", "rater"]["n"] == 6


def test_gaps_among_words(agree):
    text = wide(a=["yes", "no", "NA", "yes"], b=["yes", "no", "NA", "no"])
    assert agree(text).endswith("--na gap\nskinlab agree labels.csv --json --na label\n")
    assert [agree(text, "--na", na)[None, "cohen", "a", "b"]["n"] for na in ("label", "gap")] == [4, 3]
    text = wide(a=["+", "-", "+", "-"], b=["+", "-", "None", "ERROR: timeout"])
    assert agree(text, "--judge", "b")[None, "cohen", "a", "b"]["n"] == 2


def test_error_is_a_label_only_where_people_use_it_so(agree):
    assert agree(wide(a=["yes", "no", "yes"], b=["yes", "no", "error"]))[None, "cohen", "a", "b"]["n"] == 2
    assert agree(wide(a=["ok", "ok", "ok"], b=["ok", "ok", "error"]))[None, "cohen", "a", "b"]["n"] == 3


def test_a_failed_calls_fallback_value_is_not_scored(agree):
    text = wide(a=[1, 1, 0, 0], b=[1, 0, 0, 0], status=["success", "timeout", "success", "success"])
    assert agree(text, "--judge", "b")[None, "cohen", "a", "b"]["value"] == 1


def test_ratings_of_different_things_are_not_paired(agree):
    assert agree("item,rater,value,seen\n1,a,1,x\n1,b,2,y\n2,a,1,z\n2,b,1,z\n")[None, "cohen", "a", "b"]["n"] == 1
    assert "other content" in agree("item,rater,value,answer\n1,a,1,x\n1,b,2,y\n")


def test_every_problem_comes_at_once(agree):
    message = agree("item,rater,value\n1,a,1\n1,b,5\n,a,2\n1,a,2\n2,,1\n", "--scale", "1,2,3")
    assert message.splitlines() == [
        'labels.csv, row 3: "5" is not on the scale. Give one of 1, 2, 3.',
        "labels.csv, row 4: the item's id is blank.",
        'labels.csv, row 5: a gives "2" for 1, but "1" in row 2. Keep one.',
        "labels.csv, row 6: the rater's name is blank.",
    ]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (wide(a=[1, 2], b=[1, 2]), ["--judge", "gtp"], "no rater gtp"),
        (wide(a=[1, 2]), [], "needs two raters"),
        (wide(a=[1, 2, 3], b=[1, 2, "two"]), [], 'row 4: "two" is not a number'),
        (wide(a=[0.123, 0.9], b=[0.123, 0.9]), [], "Round them"),
        (wide(a=[1, 2], b=[1, 2]) + "Total,3,3", [], "looks like a sum"),
        ("item,rater,value\n" + "".join(f"{at},{at % 2},note {at}\n" for at in range(300)), [], "300 different labels"),
        (wide(a=[1, 2, 3] * 9, b=[40, 2, 3] + [1, 2, 3] * 8), [], 'row 2: "40" lies far'),
        (wide(a=[1, 2, 3], b=[-1, 2, 3]), ["--judge", "b"], "--failed -1"),
        (wide(a=[1, 0] * 4, b=["up", "down"] * 4), [], "--map up="),
        ("story,a,b\nx,1,1\n", [], "--raters a,b"),
    ],
)
def test_refusals(agree, text, options, message):
    assert message in agree(text, *options)


def test_the_published_empathy_kappas_from_the_file_and_from_a_study(agree, command, reference_data):
    file = reference_data / "labels" / "empathy-lend-an-ear.csv"
    rows = agree(file.read_text(), "--weights", "quadratic")
    command("init", "s", "--from", file, "--judge", "gemini", "--judge", "gpt", "--judge", "claude")
    study = sl.Study.open("s")
    expected = pd.read_csv(reference_data / "labels" / "expected-empathy-kappa.csv").query("file == @file.name")
    assert len(expected) == 24
    for row in expected.itertuples():
        pair = sorted([row.rater_a, row.rater_b])
        if pair[1] == "median of experts":
            found = sl.calibration(study, pair[0]).dimensions.set_index("dimension")["kappa"][row.dimension]
        else:
            found = rows[row.dimension, "cohen", *pair]["value"]
        assert found == pytest.approx(row.on_declared_scale)


def test_the_text_form_shows_the_scale_and_the_interval(command):
    Path("a.csv").write_text(wide(a=[1] * 10 + [0] * 90, b=[1] * 6 + [0] * 4 + [1] * 2 + [0] * 88))
    printed = command("agree", "a.csv").stdout
    assert "Scale: 0, 1 (ordered)" in printed
    assert "0.63 (0.3" in printed


def test_the_statistics_and_the_reader_match_labels_alike():
    a, b = ["not ok", "ok", "Not-OK", "ok"], ["not_ok", "OK.", "not_ok", "ok"]
    assert sl.kappa(a, b).value == sl.agree(pd.DataFrame({"item": range(4), "a": a, "b": b})).table["value"][0] == 1


def test_the_text_says_which_kappa_it_is(command):
    Path("a.csv").write_text(wide(a=[1, 2, 3, 3], b=[1, 3, 3, 2]))
    assert "unweighted" in command("agree", "a.csv").stdout
    assert "with quadratic weights" in command("agree", "a.csv", "--weights", "quadratic").stdout


def test_the_best_judge_leads_and_judges_are_paired_only_on_request():
    truth = [0, 1] * 20
    frame = pd.DataFrame({"mira": truth, "weak": [0, 1, 1, 1] * 10, "strong": [1, *truth[1:]]})
    result = sl.agree(frame, judges=["weak", "strong"])
    assert "The best of 2 judges, strong, has kappa 0.95" in str(result)
    assert ["strong", "weak"] not in result.table["raters"].tolist()
    assert ["strong", "weak"] in sl.agree(frame, judges=["weak", "strong"], all_pairs=True).table["raters"].tolist()


def test_a_judge_that_falls_short_gets_a_forecast_with_commands_that_run(command):
    truth = [1, 2, 3, 4] * 30
    Path("a.csv").write_text(wide(mira=truth, harsh=[max(score - 1, 1) for score in truth]))
    printed = command("agree", "a.csv", "--judge", "harsh").stdout
    assert "This forecast is cross-validated" in printed
    steps = [line.split()[1:] for line in printed.splitlines() if line.startswith("skinlab ")]
    assert [step[0] for step in steps[:3]] == ["init", "split", "fit"]
    assert [command(*step).exit_code for step in steps[:3]] == [0, 0, 0]


def test_a_crowd_gets_alpha_on_one_screen(command):
    rows = [(item, f"w{(7 * item + turn) % 300}", (item + turn // 2) % 3) for item in range(200) for turn in range(3)]
    frame = pd.DataFrame(rows, columns=["item", "rater", "value"])
    frame.to_csv("crowd.csv", index=False)
    alpha = sl.agree("crowd.csv").table.set_index("statistic")["value"]["alpha"]
    assert alpha == pytest.approx(sl.alpha(frame.pivot(index="item", columns="rater", values="value")).value)
    assert len(command("agree", "crowd.csv").stdout.splitlines()) < 20
    assert sl.study_from(frame).names("human") == ["rater 1", "rater 2", "rater 3"]


def test_a_frame_of_texts_and_labels_needs_no_id():
    frame = pd.DataFrame({"text": list("wxyz"), "mira": [1, 1, 0, 0], "otto": [1, 1, 0, 1], "bot": [1, 1, 0, 0]})
    reading = sl.agree(frame, judges=["bot"]).reading
    assert (reading.items, reading.people, reading.judges) == (4, ["mira", "otto"], ["bot"])
    with pytest.raises(sl.Unclear):
        sl.agree(pd.DataFrame({"story": [1, 1, 2, 2], "worker": [1, 2, 1, 2], "score": [1, 2, 2, 1]}))
