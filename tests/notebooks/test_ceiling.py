from playwright.sync_api import expect


def test_it_names_the_vague_dimension_and_exports_it(lab):
    page = lab.open("ceiling", "skincare")
    expect(page.get_by_role("row").filter(has_text="Rubric problem")).to_contain_text("dullness")
    expect(page.get_by_role("row").filter(has_text="Judge problem")).to_contain_text("fine")
    assert lab.download("Download these dimensions")["dimension"].tolist() == ["dullness"]
    page.get_by_text("Run the test").click()
    expect(page.get_by_text("accepts everything")).to_be_visible()
    page.get_by_role("combobox").first.select_option("(none)")
    expect(page.get_by_role("row").filter(has_text="Judge problem")).to_have_count(0)


def test_with_one_person_it_says_what_to_add(run_notebook):
    page, _ = run_notebook("ceiling", "shopping")
    assert "Have a second person rate" in page
