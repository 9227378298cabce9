import pandas as pd
import pytest

from skinlab import SkinlabError, Study
from skinlab.importing.starting import init
from skinlab.study.ratings import Source

RUBRIC = "[dimensions.tone]\nvalues = [1, 2, 3]\nordered = true\n"


def test_a_source_grows_ignores_repeats_and_refuses_conflicts(make_study, rate):
    study = make_study(RUBRIC)
    rate(study, "ann", "human", [1, 2])
    added = rate(study, "ann", "human", [1, 2, 3])
    assert (added.new, added.unchanged, added.replaced) == (1, 2, 0)
    with pytest.raises(SkinlabError, match='already has value "2", not "3", for i1'):
        rate(study, "ann", "human", [1, 3, 3, 1])
    assert Study.open(study.path).ratings("ann")["value"].tolist() == ["1", "2", "3"]


def test_a_models_source_refuses_another_fingerprint(make_study, rate):
    study = make_study(RUBRIC)
    rate(study, "v1", "judge", [1], fingerprint="a")
    with pytest.raises(SkinlabError, match="another fingerprint"):
        rate(study, "v1", "judge", [None, 2], fingerprint="b")


def test_only_what_raters_see_makes_a_label_stale(make_study, rate):
    study = make_study(RUBRIC, items=3)
    rate(study, "ann", "human", [1, 2, 3])
    study.save("items.csv", study.items.assign(price="9", text=["new text", *study.items["text"][1:]]))
    with study.editing() as settings:
        settings["dimensions"]["tone"]["guide"] = {"1": "reworded"}
    assert study.ratings("ann")["stale"].tolist() == [True, False, False]
    with study.editing() as settings:
        settings["dimensions"]["tone"]["version"] = 2
    assert study.ratings("ann")["stale"].all()


def test_a_failed_change_saves_nothing(make_study, rate):
    study = make_study(RUBRIC)
    with pytest.raises(SkinlabError, match="not on the scale"), study.writing():
        rate(study, "ann", "human", [1])
        rate(study, "bob", "human", [7])
    assert not study.sources
    assert not (study.path / "ratings").exists()


@pytest.mark.parametrize("name", ["../out", "/tmp/out", "a/../../out", "..\\out", ".hidden", "", "a\nb"])
def test_a_name_cannot_leave_the_study(make_study, rate, name):
    with pytest.raises(SkinlabError, match="cannot be a name"):
        rate(make_study(RUBRIC), name, "human", [1])


def test_a_models_name_may_hold_a_slash(make_study, rate):
    study = make_study(RUBRIC)
    rate(study, "openai/gpt:4", "judge", [1])
    assert Study.open(study.path).judge() == "openai/gpt:4"


def test_a_quarters_name_cannot_leave_the_study(make_study):
    with pytest.raises(SkinlabError, match="cannot name a quarter"):
        Study.open(make_study(RUBRIC).path, quarter="../..")


def test_a_bundled_study_is_never_written():
    with pytest.raises(SkinlabError, match="skinlab init"):
        Study.open("shopping").add_ratings(Source(name="me", kind="human"), pd.DataFrame())


def test_a_stored_table_survives_a_spreadsheet(make_study, rate):
    study = make_study(RUBRIC)
    rate(study, "ann", "human", [1, 2])
    file = study.path / "ratings" / "ann.csv"
    file.write_bytes(file.read_text().replace(",", ";").replace("\n", "\r\n").encode("utf-16"))
    ratings = Study.open(study.path).ratings("ann")
    assert ratings["code"].tolist() == [0, 1]
    assert not ratings["stale"].any()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format = 3\n" + RUBRIC, "Upgrade skinlab"),
        ("format = 1\n" + RUBRIC + "saftey = true", r"\[dimensions.tone\]: unknown key `saftey`"),
        ("format = 1\n" + RUBRIC + "costly = [[1, 4]]", "mentions 4"),
        ("format = 1\n" + RUBRIC + "[pass_rule]\ntone = 5", "pass_rule"),
        ("format = 1\n" + RUBRIC + "[thresholds]\ngate = 70", "thresholds.gate"),
        ('format = 1\n[dimensions.a]\nvalues = ["not ok", "not_ok"]', "different labels"),
        ("format = 1\nname = unquoted", "line 2"),
    ],
)
def test_a_bad_rubric_names_its_cause(tmp_path, text, message):
    (tmp_path / "study.toml").write_text(text)
    with pytest.raises(SkinlabError, match=message):
        Study.open(tmp_path)


def test_a_write_keeps_only_what_was_read_from_unchanged_files(tmp_path, monkeypatch):
    study = init(tmp_path, "shopping").study
    run, (person, *_) = study.run(), study.names("human")
    rows = len(study.ratings(person))
    study.ratings(run)
    with monkeypatch.context() as patch:
        patch.setattr("skinlab.study.folder.check_stored", lambda file, rows: pytest.fail(f"{file} was read again"))
        study.record("remark")
        assert not study.ratings(person)["stale"].all()

    elsewhere, file = Study.open(tmp_path), f"ratings/{person}.csv"
    elsewhere.save(file, elsewhere.table(file, ["item"]).iloc[1:])
    study.record("remark")
    assert len(study.ratings(person)) == rows - 1
    elsewhere.save("items.csv", elsewhere.items.assign(**dict.fromkeys(study.settings.shown, "Reworded")))
    study.record("remark")
    assert study.ratings(person)["stale"].all()


def test_a_reopened_study_reads_only_what_has_changed(make_study, rate, monkeypatch):
    study = make_study(RUBRIC)
    rate(study, "ann", "human", [1, 2])
    rate(study, "bob", "human", [1])
    rate(Study.open(study.path), "bob", "human", [1, 3])
    read = []
    monkeypatch.setattr("skinlab.study.folder.check_stored", lambda file, rows: read.append(file))
    fresh = study.reopened()
    assert [len(one.ratings(name)) for one in (study, fresh) for name in ("ann", "bob")] == [2, 1, 2, 2]
    assert read == ["ratings/bob.csv"]
