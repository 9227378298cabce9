import pandas as pd
import pytest

from skinlab.errors import SkinlabError
from skinlab.skincare.lint import FINDING, lint
from skinlab.skincare.products import CONCERNS, SKIN_TYPES, describe
from skinlab.study.ratings import Source
from skinlab.workflow.catalogue import judge_by_rules, lint_run, waive


def linted(items, scores):
    return lint(describe(items), scores.reset_index(), SKIN_TYPES + CONCERNS)


def places(result):
    return {(row.rule, row.item, row.dimension) for row in result.findings.itertuples()}


def test_a_clean_run_has_no_findings_but_counts_what_was_not_checked(items, scores):
    result = linted(items, scores)
    assert result.findings.empty and list(result.findings) == FINDING
    assert result.unchecked == ["mystery"]
    assert "1 product could not be checked" in result.summary


CELLS = [
    ("peel", "redness", "3", "Smooths.", "strong_aha_for_redness"),
    ("peel", "redness", "2", "Fine.", "strong_aha_scored_two"),
    ("toner", "redness", "4", "Allantoin calms.", "unknown_for_redness"),
    ("scrub", "redness", "4", "Glycerin calms.", "abrasive_for_redness"),
    ("butter", "oily", "3", "Softens.", "rich_for_oily"),
    ("cream", "oily", "1", "Too heavy with oils and water for this skin.", "ungrounded_one"),
    ("cream", "oily", "1", "", "ungrounded_one"),
    ("cream", "dry", "4", "n/a", "no_reason"),
    ("cream", "dry", "2", "", "two_without_reason"),
    ("cream", "dry", "5", "Superb.", "off_scale"),
    ("cream", "dry", "", "", "missing_score"),
    ("mystery", "dry", "3", "Ceramides help.", "no_usable_list"),
    ("cream", "dry", "3", "Ceramides repair the barrier.", "wrong_ingredient"),
    ("cream", "dry", "3", "No fragrance, but shea butter softens.", "wrong_ingredient"),
    ("cream", "dry", "3", "Betaine draws in water.", "wrong_ingredient"),
    ("cream", "dry", "3", "5% glycerin hydrates.", "wrong_percentage"),
    ("retinol", "fine_lines", "3", "Retinol at 1% smooths.", "wrong_percentage"),
    ("peel", "pores", "3", "10% niacinamide refines pores.", "wrong_percentage"),
    ("peel", "redness", "1", "10% glycolic acid stings.", None),
    ("peel", "dullness", "4", "A 10% AHA with niacinamide (2 %).", None),
    ("retinol", "fine_lines", "4", "A retinoid, 0.5% retinol, boosts collagen.", None),
    ("butter", "redness", "1", "Not suitable because of its fragrance.", None),
    ("butter", "oily", "1", "Shea is heavy.", None),
    ("butter", "dry", "3", "Shea butter and vitamin E nourish.", None),
    ("cream", "dry", "3", "Hyaluronic acid hydrates; fragrance-free, with no retinol or glycolic acid.", None),
    ("cream", "pores", "2", "It lacks niacinamide. Preservative is under 1%.", None),
]


@pytest.mark.parametrize(("item", "dimension", "value", "reason", "rule"), CELLS)
def test_each_fault_gives_its_finding_and_no_other(items, scores, item, dimension, value, reason, rule):
    scores.loc[item, dimension] = [value, reason]
    assert places(linted(items, scores)) == ({(rule, item, dimension)} if rule else set())


def test_rules_about_the_catalogue_and_the_whole_run(items, scores):
    items.loc["twin"] = ["Cream, large", "Moisturizer", items.loc["cream", "ingredients"].upper()]
    items.loc["unscored"] = items.loc["retired"] = items.loc["sun"]
    items["Status"] = pd.Series({"wash": "delisted", "sun": "In stock", "peel": "not available", "retired": "delisted"})
    copies = [scores.loc[["cream"]].rename({"cream": name}) for name in ("twin", "ghost")]
    scores = pd.concat([scores, *copies]).sort_index()
    scores.loc["twin", "dry"] = ["3", "Glycerin."]
    for item in ("wash", "sun", "peel", "toner", "scrub"):
        scores.loc[item, "pores"] = ["4", "Glycerin."]
    assert places(linted(items, scores)) == {
        ("not_in_catalogue", "ghost", ""),
        ("not_for_sale", "wash", ""),
        ("not_for_sale", "peel", ""),
        ("missing_score", "unscored", ""),
        ("too_many_fours", "", "pores"),
        ("formula_scored_two_ways", "cream", "dry"),
        ("formula_scored_two_ways", "twin", "dry"),
    }


def test_an_empty_run_or_a_catalogue_without_lists_is_not_clean(items, scores):
    assert len(linted(items, scores[:0]).blocking) == len(items)
    assert len(linted(items[["name"]], scores).unchecked) == len(items)


def test_a_waiver_is_logged_and_lapses_with_the_formula(items, scores, make_study):
    scores.loc["peel", "redness"] = ["3", "Smooths."]
    study = make_study(items, scores)
    for rule, item, why in [
        ("nonsense", "peel", "x"),
        ("no_reason", "peel", "x"),
        ("strong_aha_for_redness", "peel", " "),
    ]:
        with pytest.raises(SkinlabError):
            waive(study, rule, item, why=why)
    waive(study, "strong_aha_for_redness", "peel", why="Buffered to pH 6", who="chemist")
    assert [(entry["who"], entry["why"]) for entry in study.log] == [("chemist", "Buffered to pH 6")]
    study.save("items.csv", study.items.assign(price="12"))
    assert lint_run(study).blocking.empty and lint_run(study).findings["waived"].tolist() == [True]

    study.save("items.csv", study.items.replace("Aqua, Glycolic Acid,", "Aqua, Glycolic Acid, Menthol,", regex=True))
    assert ("stale_score", "peel", "") in places(lint_run(study))
    study.add_ratings(Source(name="third", kind="system"), scores.reset_index())
    result = lint_run(study, "third")
    assert result.blocking["rule"].tolist() == ["strong_aha_for_redness"] and result.lapsed_waivers == 1


def test_the_rules_are_stored_as_a_judge(items, scores, make_study):
    scores.loc["peel", "redness"] = ["4", ""]
    scores.loc["mystery", "dry"] = ["4", "Lovely."]
    study = make_study(items, scores)
    with pytest.raises(SkinlabError, match="--part all"):
        judge_by_rules(study)
    done = judge_by_rules(study, part="all")
    assert (done.items, done.accepted, done.rejected, done.abstained) == (10, 98, 2, 10)
    rows = study.ratings(study.judge())
    rejected = rows.loc[rows["verdict"] == "reject", ["item", "reviewed", "value"]]
    assert rejected.to_numpy().tolist() == [["mystery", "4", "2"], ["peel", "4", "1"]]
    assert judge_by_rules(study, part="all") == done
