"""What the report says, in good quarters and bad, without a kernel."""

import json
import re
import shutil

import pandas as pd
import pytest

import skinlab as sl
from skinlab.analysis.disagreements import cases
from skinlab.study.holdout import sealed_items
from skinlab.study.ratings import Source
from skinlab.views import plan
from skinlab.views.render.json import to_json
from skinlab.views.theme import FAIR, GOOD
from skinlab.workflow.labelling.freezing import freeze
from skinlab.workflow.quarterly.targets import faults
from skinlab.workflow.quarterly.tasks import Task, Work
from skinlab.workflow.shipping.checks import Check, CheckName, Decision
from tests.views.conftest import PARTS

SCALE = "[dimensions.quality]\nvalues = [1, 2, 3]\nordered = true\n"
ANSWERS = [1, 2, 3] * 20
FOR_ANALYSTS = re.compile(
    r"(?i) --?[a-z]|\.toml|fingerprint|\b[0-9a-f]{12}\b|annotator test|fleiss|\bMCC|\bICC|quadratic|one-sided"
    r"|lower bound|\bdev\b|cross-validated|to gate|weighted|gold label"
)


def held_out(study, items):
    study.save("split.csv", pd.DataFrame({"item": [f"i{at}" for at in range(items)], "part": "test"}))


def tasks(study):
    return {task.kind: task for task in sl.report_figures(study).tasks}


def test_the_first_page_gives_the_figures_of_the_analyses(read, skincare_report):
    study, front = sl.Study.open("skincare"), read(skincare_report, "first_page").text
    tally, outcomes = sl.calibration(study).overall.counts, sl.outcomes(study, study.run())
    assert f"caught {tally.caught} of {tally.bad} bad scores and wrongly flagged {tally.false_alarms} of" in front
    assert f"People found {outcomes['costly'].sum()} costly mistakes" in front
    assert re.search(r"Simulated data.*Do not ship.*hurt.*gain since 2026Q3 is real.*fine lines.*dullness", front)
    assert "it clears the 0.60 needed" in front
    assert (
        f"at least {sl.calibration(study).overall.lower:.2f} (one-sided)" in read(skincare_report, "calibration").text
    )
    assert len(front.split()) < 500


def test_the_headline_has_the_judges_caveat_and_agrees_with_the_rules_count(read, skincare_report):
    page = read(skincare_report, "first_page")
    why = page.select_one(".decision p").text
    assert re.search("alone on 7 of 11 dimensions .*redness.*, but a person must check any “3” or “4”", why)
    assert not re.search("anchor|golden", why)
    assert "the hard rules block 3 products" in why
    assert "The hard rules block 3 of 800 products, 1 of them for safety" in page.text


def test_each_task_names_its_object(read, skincare_report):
    page = read(skincare_report, "first_page")
    rules, _, costly, anchors, _, changed, review = (line.text for line in page.select("ol li"))
    assert re.search(r"P401 \(a strong AHA.*P288 \(scored, but delisted.*P296 \(a reason cites", rules)
    assert "Fix products P109 and P175 (on redness)" in costly
    assert "product P706 (on normal)" in anchors
    assert "product P706 (on normal)" in changed
    assert "on dry, redness, fine lines and dullness, and on any “3” or “4”" in review
    assert "Experts: 39 hours or more" in page.text


def test_a_task_counts_the_cases_that_the_gate_withholds():
    check = Check(CheckName.REGRESSIONS, Decision.FAIL, "", withheld=2)
    task = Task(Work.MEND_RUN, (check.name,), 0, 0, 0, faults([check]))
    assert plan.text(task, "item").endswith("Worse than before: 2 cases of the test set, which cannot be named.")


def test_each_question_has_a_section_in_the_same_words_that_opens_with_its_answer(read, skincare_report):
    page = read(skincare_report, appendix=False)
    for link in page.select(".answer h3 a"):
        assert page.find(id=link["href"][1:]).text.startswith(link.text)
    openings = {
        "gate": "No.",
        "calibration": "The judge may work alone on 7",
        "anchors": "None is known to have moved, but 1 of 100",
        "quality": "Meets the target.",
        "ceiling": "The people agree too little on dullness",
    }
    for name, opening in openings.items():
        assert page.find(id=name).find_next("p").text.startswith(opening)


def test_the_judges_mistakes_are_counted_by_dimension_and_kind(read, skincare_report):
    wrong = cases(sl.Study.open("skincare"), "judge-v3").query("truth != given")
    assert skincare_report.worst.by_dimension == wrong["dimension"].value_counts().to_dict()
    missed = (wrong["truth"] == "reject").sum()
    text = read(skincare_report, "disagreements", appendix=False).text
    assert f"most on fine lines. In the commonest kind of mistake ({missed} times), the people said “reject”" in text


def test_a_bad_quarter_reads_as_bad_and_knows_nothing_of_later_ones(read):
    report = sl.report_figures(sl.Study.open("skincare", quarter="2026Q3"))
    page = read(report, "first_page")
    assert [badge.text for badge in page.select(".badge")][:3] == ["Risks found", "Below the target", "Unreliable"]
    assert "it changes 2 answers that experts had fixed" in page.text
    assert "2026Q4" not in to_json(report)


def test_a_good_quarter_may_ship_and_says_what_is_not_shown(read):
    assert read(sl.Study.open("invoices"), "first_page").h1.text == "Run “improved” may ship"
    small = read(sl.Study.open("shopping"), "first_page").text
    assert "may ship" in small
    assert "too small to show" in small
    assert "None found so far" in small
    assert "more questions in the test set" in small


def test_no_verdict_of_a_judge_on_a_sealed_item_is_listed(read, skincare_report):
    sealed = set(sealed_items(sl.Study.open("skincare")))
    figures = json.loads(to_json(skincare_report))
    assert len(figures["worst"]["cases"]) == 6
    about_judges = [figures[key] for key in ("worst", "calibration", "judges", "second_opinions", "drift", "record")]
    page = read(skincare_report, "calibration", "judges", "disagreements", "ceiling", "provenance")
    assert not sealed & set(re.findall(r"P\d{3}", json.dumps(about_judges) + str(page)))


def test_a_case_of_text_shows_the_answer_that_was_rated_and_both_reasons():
    study = sl.Study.open("shopping")
    worst = sl.report_figures(study).worst
    runs = set()
    for case in worst.cases.itertuples():
        [run] = [name.removeprefix("answer of ") for name in case.shown if name.startswith("answer of ")]
        said = worst.opinions[worst.opinions["case"] == case.Index].set_index("kind")
        for kind, source in {"judge": f"judge-on-{run}", "human": f"person-on-{run}"}.items():
            stored = study.ratings(source).set_index(["item", "dimension"]).loc[case.item, case.dimension]
            assert said.loc[kind, "reason"] == stored["reason"]
        runs.add(run)
    assert "v1" in runs


def test_a_perfect_judge_without_a_test_part_earns_nothing(read, make_study, rate):
    study = make_study(SCALE, 60)
    rate(study, "ann", "human", ANSWERS)
    rate(study, "model", "judge", ANSWERS)
    page = read(study, charts=True)
    assert page.h1.text == "The judge has earned no permission yet"
    assert "not measured on held-out items" in page.text
    assert not [badge for badge in page.select(".badge") if GOOD in badge["style"] or FAIR in badge["style"]]
    assert "split_labels" in tasks(study)
    held_out(study, 60)
    assert read(study, "first_page").h1.text == "The judge may gate changes"


def test_a_judge_with_a_permission_still_leaves_a_task_for_its_costly_values(read, make_study, rate):
    study = make_study(SCALE + "costly = [[1, 3]]\n", 60)
    rate(study, "ann", "human", [1, 1, *[2, 3] * 29])
    rate(study, "model", "judge", [1, 1, *[2, 3] * 29])
    held_out(study, 60)
    page = read(study, "first_page")
    assert page.h1.text.endswith("but a person must check any “3”")
    assert "review the judge's verdicts on any “3”. Hours unknown" in page.ol.text


def test_failed_open_and_stale_cells_are_counted(read, make_study, rate):
    study = make_study("[dimensions.colour]\nvalues = ['red', 'blue']\n", 60)
    answers = ["red", "blue"] * 30
    held_out(study, 60)
    rate(study, "ann", "human", answers)
    rate(study, "bob", "human", ["blue", "red", *answers[2:]])
    rate(study, "model", "judge", [*answers[:50], *["error"] * 7, *answers[57:]])
    items = study.items.copy()
    items.loc[["i10", "i11", "i12"], "text"] = "rewritten"
    study.save("items.csv", items)
    front = read(study, "first_page").text
    assert re.search(
        "7 where the judge failed.*2 where the people are split; 3 where the item or the guide changed", front
    )
    assert "no usable answer on 7 of 57" in front
    assert "run_judge" in tasks(study)
    assert "settle the split votes for items i0 and i1 (on colour)" in front


def test_winning_the_annotator_test_is_not_taken_for_reliability(read, make_study, rate):
    study = make_study("[dimensions.fine]\nvalues = ['yes', 'no']\n", 120)
    for shift, person in enumerate(["ann", "bob", "cat"]):
        rate(study, person, "human", ["no" if at % 12 in (shift, shift + 1) else "yes" for at in range(120)])
    rate(study, "model", "judge", ["yes"] * 120)
    page = read(study)
    assert page.h1.text == "The judge cannot be trusted to work alone"
    assert re.search("passes the alternative annotator test.*and passes too. Passing does not make it", page.text)
    assert "mend the rubric before" in page.text


def test_a_judge_that_cannot_tell_what_applies_is_not_told_to_stop_tuning(read, make_study, rate):
    study = make_study("[dimensions.level]\nvalues = [0, 1, 2, 3]\nordered = true\nnot_applicable = 0\n", 200)
    for person in ("ann", "bob"):
        rate(study, person, "human", [0, 1, 2, 3] * 50)
    rate(study, "model", "judge", [2, 1, 2, 3] * 50)
    page = read(study)
    assert page.h1.text == "The judge cannot be trusted to work alone"
    assert "On 50 they differ over whether the dimension applies" in page.text
    assert "Stop tuning" not in page.text


SPARSE = {
    "nothing": [],
    "one person": [("ann", "human", ANSWERS)],
    "two people": [("ann", "human", ANSWERS), ("bob", "human", ANSWERS)],
    "a judge alone": [("model", "judge", ANSWERS)],
    "a run alone": [("run", "system", ANSWERS)],
    "one answer to everything": [
        (name, kind, [3] * 60) for name, kind in zip("abcd", ["human", "human", "judge", "system"], strict=True)
    ],
    "one item": [(name, kind, [2]) for name, kind in zip("abcd", ["human", "human", "judge", "system"], strict=True)],
    "only errors": [("ann", "human", ANSWERS), *((kind, kind, ["error"] * 60) for kind in ("judge", "system"))],
    "no overlap": [
        ("ann", "human", [1, 2]),
        ("bob", "human", [1, 2]),
        ("model", "judge", [None, None, 1]),
        ("old", "judge", [None, None, 2]),
    ],
    "anchors alone": [("run", "system", ANSWERS), ("fixed", "anchor", [1, 1])],
}


@pytest.mark.parametrize("sources", SPARSE.values(), ids=SPARSE)
def test_what_was_not_measured_says_so(read, make_study, rate, sources):
    study = make_study(SCALE + "costly = [[1, 3]]\n[gate]\ntarget = 0.9\n", 60)
    for source in sources:
        rate(study, *source)
    report = sl.report_figures(study)
    page = read(report, charts=True)
    assert "Not measured" in page.text
    assert not re.search(r"\b(nan|inf|None\b(?! found| of| has))", page.get_text(" "))
    assert "may work alone" not in read(report, "first_page").text
    assert json.loads(to_json(report))["items"] == 60


def test_a_study_without_items_has_a_report(read, make_study):
    assert read(make_study(SCALE, 0)).h1.text == "No decision can be made yet"


def test_text_without_a_pass_rule_is_not_graded(read, make_study, rate):
    study = make_study(SCALE, 60)
    study.save("outputs/run.csv", pd.DataFrame({"item": study.items.index, "text": "an answer"}))
    study.add_ratings(Source(name="run", kind="system"), pd.DataFrame())
    rate(study, "ann", "human", ANSWERS, run="run")
    assert "no pass rule to grade it by" in read(study).text


def test_a_frozen_quarter_keeps_its_figures_whatever_follows(read, make_study, rate, tmp_path, monkeypatch):
    study = make_study(f'[current]\nquarter = "2026Q1"\n{SCALE}[gate]\nanchors = true\n', 60)
    rate(study, "first", "system", ANSWERS)
    rate(study, "ann", "human", ANSWERS)
    rate(study, "fixed", "anchor", [1])
    freeze(study, why="closed")
    rate(study, "second", "system", [2] * 30 + ANSWERS[30:])
    with study.editing() as settings:
        settings["current"]["run"] = "second"
    sl.waive_check(study, "anchors", "i0", why="agreed")
    freeze(study, why="closed")
    before = sl.report_figures(sl.Study.open(study.path, quarter="2026Q2"))
    assert "The loss since 2026Q1 is real" in read(before, charts=True).text

    rate(study, "model", "judge", ANSWERS)
    with study.editing() as settings:
        settings["current"]["quarter"] = "2025Q4"
    freeze(study, why="filed late, under an earlier name", then="2026Q3")
    monkeypatch.setattr("skinlab.workflow.shipping.waivers.now", lambda: "2099-01-01")
    moved = shutil.copytree(study.path, tmp_path / "elsewhere")
    assert to_json(sl.report_figures(sl.Study.open(moved, quarter="2026Q2"))) == to_json(before)


def test_a_quarter_pays_for_what_an_older_source_gained_and_people_by_the_cell(make_study, rate):
    study = make_study(f'[current]\nquarter = "2026Q1"\n{SCALE}{SCALE.replace("quality", "tone")}', 60)
    rate(study, "model", "judge", ANSWERS)
    rate(study, "ann", "human", ANSWERS[:12])
    study.save("calls/model.csv", pd.DataFrame({"item": ["i0", "i1"], "cost": [1, 2]}))
    freeze(study, why="closed")
    study.save("calls/model.csv", pd.DataFrame({"item": ["i0", "i1", "i2"], "cost": [1, 4, 8]}))
    rate(study, "ann", "human", ANSWERS)
    spending = sl.report_figures(study).spending.set_index("source")
    assert (spending.at["model", "cost"], spending.at["ann", "hours"]) == (12, 48 / 2 * 5 / 60)


def test_results_show_themselves_in_a_notebook():
    study = sl.Study.open("invoices")
    assert "The judge is not yet shown to be reliable" in sl.calibration(study)._repr_html_()
    assert "72% of the time" in sl.ceiling(study)._repr_html_()
    assert "may ship" in sl.report_figures(study)._repr_html_()
    table = pd.DataFrame({"item": range(8), "<b>ann": [1, 2] * 4, "bob": [1, 2] * 4})
    html = sl.agree(table)._repr_html_()
    assert "&lt;b&gt;ann and bob" in html
    assert "1.00" in html


def test_the_managers_part_is_short_and_has_nothing_for_analysts_only(read, skincare_report):
    page = read(skincare_report, *PARTS.split(), charts=True, appendix=False)
    assert len(page.get_text(" ").split()) <= 1_500
    assert len(page.select("svg, table, .case")) == len(page.select("h2"))
    assert not FOR_ANALYSTS.search(page.get_text(" ") + read(skincare_report, "first_page").get_text(" "))
    assert re.search("Fingerprint.*", read(skincare_report, "provenance").text)


@pytest.fixture
def after_freeze(make_study, rate):
    """A frozen quarter with a run, a judge and labels, and a new quarter with nothing yet."""
    study = make_study(f'[current]\nquarter = "2026Q4"\nrun = "old"\n{SCALE}[gate]\nregressions = true\n', 60)
    rate(study, "old", "system", ANSWERS)
    rate(study, "ann", "human", ANSWERS)
    rate(study, "model", "judge", ANSWERS)
    freeze(study, why="closed")
    return study


def test_after_a_freeze_the_report_is_about_the_new_run(after_freeze, rate):
    rate(after_freeze, "new", "system", [2] * 30 + ANSWERS[30:])
    report = sl.report_figures(after_freeze)
    assert (report.quarter, report.system.run, report.system.gate.baselines) == ("2027Q1", "new", ["old"])
    assert report.drift.system.estimate.value == pytest.approx(-1 / 3)
    trends = report.trends.set_index("quarter")
    assert trends["rate"].notna().all()
    assert trends["kappa"].notna().to_dict() == {"2026Q4": True, "2027Q1": False}
    rate(after_freeze, "again", "judge", ANSWERS)
    assert sl.report_figures(after_freeze).trends["kappa"].notna().all()


def test_a_run_is_never_compared_with_itself(read, after_freeze, rate):
    report = sl.report_figures(after_freeze)
    assert report.drift is None
    assert report.system.gate.baselines == []
    assert report.trends[["rate", "kappa", "people"]].iloc[-1].isna().all()
    assert "This run is from 2026Q4" in read(report, "first_page").text
    rate(after_freeze, "new", "system", ANSWERS)
    with after_freeze.editing() as settings:
        settings["current"]["baseline"] = "old"
    chosen = sl.report_figures(after_freeze, run="old")
    assert (chosen.system.run, chosen.system.gate.baselines, chosen.drift) == ("old", [], None)


def test_the_best_judge_on_dev_leads_unless_another_is_chosen(read, make_study, rate):
    study = make_study(SCALE, 60)
    rate(study, "ann", "human", ANSWERS)
    for name, answers in {"first": [2] * 30 + ANSWERS[30:], "best": ANSWERS, "last": ANSWERS[::-1]}.items():
        rate(study, name, "judge", answers)
    page = read(study)
    assert "on this page is “best”, which leads" in page.text
    assert "“best” leads the 3 judges" in page.text
    report = sl.report_figures(study, judge="last")
    assert {report.calibration.judge, report.ceiling.judge, *report.bias.judges} == {"last"}
    assert "mend_judge" in {task.kind for task in report.tasks}


def test_a_harsh_judge_is_called_so_and_is_no_dead_end(read, make_study, rate):
    study = make_study("[dimensions.quality]\nvalues = [1, 2, 3, 4, 5]\nordered = true\n", 120)
    rate(study, "ann", "human", [3, 4, 5] * 40)
    rate(study, "model", "judge", [1, 2, 3] * 40)
    front = read(study, "first_page").text
    assert re.search(r"cannot be trusted.*With a fitted judge and triage, people would rate.*skinlab fit", front)
    text = read(study, appendix=False).text
    assert re.search("Fitting model to .* would lift kappa from 0.25 to about 1.00", text)
    assert "Harsh: it scores lower than the people, by 2.00 steps" in text
    assert not FOR_ANALYSTS.search(text)


def test_three_labels_ask_for_more_labels_and_not_for_a_better_judge(read, make_study, rate):
    study = make_study(SCALE, 60)
    rate(study, "run", "system", ANSWERS)
    rate(study, "ann", "human", [(1,), (2,), (3,)], run="run")
    rate(study, "model", "judge", [(1, 3), (2, 1), (3,)], run="run")
    assert list(tasks(study)) == ["keep_labelling"]
    study.save("split.csv", pd.DataFrame({"item": study.items.index, "part": "test", "stratum_size": 60}))
    assert [(task.kind, task.items) for task in tasks(study).values()] == [("label_drawn", 57)]
    page = read(study)
    assert "Keep labelling" in page.select_one("ol").text
    assert not re.search("(?i)unreliable|cannot be trusted|better judge", page.text)


def test_the_first_page_and_the_gate_count_the_same_cases_at_risk(read, skincare_report):
    at_risk = skincare_report.system.gate["costly_errors"].n
    assert f"in {at_risk} scores at risk of one" in read(skincare_report, "first_page").text


def test_a_task_names_what_an_unsettled_check_lacks(read, make_study, rate):
    study = make_study(f"{SCALE}[gate]\nanchors = true\nregressions = true\nlatency_ms = 900\n", 60)
    rate(study, "fixed", "anchor", [1, 2])
    study.save("items.csv", study.items.replace("text of i0", "rewritten"))
    rate(study, "run", "system", [*ANSWERS[:59], "error"])
    rate(study, "ann", "human", [None, *ANSWERS[1:]])
    todo = read(study, "first_page").ol.text
    for words in (
        "(anchors) for item i0 (on quality)",
        "earlier run as the baseline",
        "how long each",
        "again for item i59",
    ):
        assert words in todo


def test_every_kind_of_task_has_its_words():
    assert set(plan.WORDINGS) == set(Work)


def test_a_fitted_judge_and_a_logged_promise_are_shown(read, tmp_path):
    study = sl.init(tmp_path / "study", "summaries").study
    unfitted = sl.report_figures(study)
    assert unfitted.tasks[-1].kind == "fit_judge"
    assert "No dimension stands out" in read(unfitted, "disagreements").text
    sl.fit(study, "fitted")
    promised = sl.triage(study, kappa=0.7)
    before = study.store.hashes()
    report = sl.report_figures(study)
    assert study.store.hashes() == before
    assert (report.tasks[0].kind, report.tasks[0].items) == ("rate_queue", promised.to_people)
    assert report.tasks[0].hours == promised.people * promised.hours
    page = read(report, appendix=False)
    assert page.h1.text.startswith(f"People rate {promised.to_people:,} of")
    assert re.search("saves.*Without triage, the judge is not yet shown", page.select_one(".decision p").text)
    assert all(len(re.findall(r"kappa (?:of at least )?\d", row.text)) <= 1 for row in page.select(".answer"))
    assert not FOR_ANALYSTS.search(page.get_text(" "))
    assert "“fitted” is a fitted judge: it learnt" in page.text
    assert "How much work can the judge take over?" in page.text


def test_a_judge_on_its_own_scale_gets_an_auc_and_no_verdict_against_it(read):
    labels = pd.DataFrame({"item": range(80), "mira": [0, 1] * 40, "bot": [at % 2 * 40 + at % 50 for at in range(80)]})
    report = sl.report_figures(sl.study_from(labels, judges=["bot"]))
    page = read(report)
    assert re.search(r"needs a cut.*AUC 0.9\d.*Fitting bot to the people's labels would give a kappa", page.text)
    assert not re.search("(?i)unreliable|cannot be trusted|failed", page.text)
    assert report.tasks[0].kind == "cut_scores"
