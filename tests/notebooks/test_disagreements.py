"""The matrix counts every case; the list and the download never hold a judge's verdict on a test item."""

from playwright.sync_api import expect

import skinlab as sl
from skinlab.study.holdout import sealed_items
from tests.leaning import leaning_study


def test_a_cell_lists_its_cases_and_no_choice_undoes_another(lab):
    page, study = lab.open("disagreements", "skincare"), lab.study()
    found, cell = sl.disagreements(study), "truth == 'reject' and given == 'accept'"
    missed, counted = found.cases.query(cell), found.confusion.query(cell)["count"].sum()
    assert 0 < len(missed) < counted

    page.locator("marimo-vega canvas").first.click(position={"x": 135, "y": 95})
    expect(page.get_by_text(f"Listing {len(missed)} of {counted} cases in row “reject”")).to_be_visible()
    expect(page.get_by_text(f"The test set holds {counted - len(missed)},")).to_be_visible()
    expect(page.locator(".case").first).to_contain_text(missed["item"].iloc[0])
    saved = lab.download("Download these cases")
    assert set(saved["item"]) == set(missed["item"])
    assert set(saved["item"]).isdisjoint(sealed_items(study))
    assert {"judge", "human"} <= set(saved["kind"])

    page.get_by_placeholder("words in a reason").press_sequentially("no such words (", delay=20)
    expect(page.get_by_text(f"The filters hide {len(missed)}.")).to_be_visible()
    expect(page.locator(".case")).to_have_count(0)
    page.get_by_placeholder("words in a reason").clear()
    lab.shows(f"Listing {len(missed)} of {counted} cases")

    # The dropdown follows the matrix, and does the same for those with no mouse.
    expect(page.get_by_label("List", exact=True)).to_have_value("row “reject”, column “accept”")
    lab.choose("in", "the dev set")
    lab.shows(f"Listing {len(missed)} of {len(missed)} cases in row “reject”")
    lab.choose("List", "every disagreement")
    with lab.rerun():
        page.get_by_role("radio", name="Lenient on fine lines").press("Space")
    lab.choose("in", "all items")
    expect(page.get_by_role("radio", name="Lenient on fine lines")).to_be_checked()
    with lab.rerun():
        page.get_by_role("radio", name="Every case").click()

    serums = found.where({"category": "serum"}).cases.query("harm > 0")
    lab.choose("Filter by", "category")
    lab.choose("is", "serum")
    expect(page.get_by_text(f"Listing {len(serums)} of")).to_be_visible()
    lab.choose("Rank", "people most split first")
    with lab.rerun():
        page.get_by_placeholder("words in a reason").fill(" ")
    assert set(lab.download("Download these cases")["category"]) == {"serum"}
    lab.reload()
    lab.shows(f"Listing {len(serums)} of")


def test_clicking_a_bias_lists_its_cases(lab, tmp_path):
    page = lab.open("disagreements", leaning_study(tmp_path, on_slice=1.2))
    with lab.rerun():
        page.get_by_text("Where topic is “t0”, it scores higher").click()
    saved = lab.download("Download these cases")
    assert set(saved["topic"]) == {"t0"}
    assert (saved["source_said"] > saved["reference_said"]).all()
    expect(page.locator(".case").first).to_contain_text("The people together")


def test_filters_and_search_narrow_the_list():
    study = sl.Study.open("skincare")
    found = sl.disagreements(study)
    assert set(study.items["category"][found.where({"category": "serum"}).cases["item"]]) == {"serum"}
    with_retinol = found.where({"ingredients": " RETINOL"}).cases
    assert 0 < len(with_retinol) < len(found.cases)
    assert study.items["ingredients"][with_retinol["item"]].str.contains("retinol", case=False).all()
    mentioned = found.opinions["case"][found.opinions["reason"].str.contains("retinol")]
    assert set(mentioned) <= set(found.where(mentioning="Retinol").cases.index) < set(found.cases.index)


def test_a_studys_text_stays_text_in_the_browser(lab, tmp_path):
    odd = "<img src=//x.example/a> ![](//x.example/b) $5/$6 {x}"
    rows = [f"{n},{rater},{value},{odd},{odd}!" for n in range(3) for rater, value in (("ann", "yes"), (odd, odd))]
    (tmp_path / "labels.csv").write_text("\n".join(["item,rater,value,reason,title", *rows]))
    page = lab.open("disagreements", sl.init(tmp_path / "study", tmp_path / "labels.csv").study)
    expect(page.locator(".case .shown").first).to_contain_text(odd)
    expect(page.locator(".case .opinion").filter(has_text=odd).first).to_be_visible()
    expect(page.get_by_role("heading", name="Where it gathers")).to_be_visible()


def test_each_case_shows_the_text_that_was_rated_and_the_judges_answer():
    study = sl.Study.open("shopping")
    found = sl.disagreements(study)
    judged = found.to_frame().query("kind == 'judge'")
    assert len(judged) == len(found.cases) and judged["rater"].nunique() == 2
    for row in judged.itertuples():
        assert (row.output, row.value) == (study.outputs(study.sources[row.rater].run)[row.item], row.source_said)
