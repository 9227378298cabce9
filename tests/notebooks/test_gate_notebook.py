from playwright.sync_api import expect


def test_the_walk_stops_the_cheaper_router_unless_only_the_average_is_checked(lab):
    page = lab.open("gate", "shopping")
    expect(page.get_by_text("cheaper must not ship")).to_be_visible()
    expect(page.get_by_text("The version cheaper does not meet these terms")).to_be_visible()
    expect(page.get_by_text("95% is more than the 72% on which the clerks agree")).to_be_visible()
    expect(page.get_by_text("v2 may ship")).to_be_visible()
    expect(page.get_by_text("waive-check invoices")).to_have_count(0)
    page.get_by_role("switch", name="Swap in a judge").click()
    expect(page.get_by_text("That judge caught 0 of")).to_be_visible()
    page.get_by_role("switch", name="Check only the average").click()
    expect(page.get_by_text("cheaper may ship")).to_be_visible()
    page.get_by_role("switch", name="Use the manager").click()
    expect(page.get_by_text("The target is 95.0%, above the")).to_be_visible()
    # The walk's controls stay as they are left, in every study.
    for switch in page.get_by_role("switch").all():
        with lab.rerun():
            switch.press("Space")


def test_the_budgets_read_as_plain_numbers_and_choices_stay(lab):
    page = lab.open("gate", "invoices")
    expect(page.get_by_text("improved may ship")).to_be_visible()
    lab.choose("Baseline", "cheaper")
    lab.choose("Candidate", "baseline")
    with lab.rerun():
        page.get_by_role("slider").last.press("Home")
    lab.reload()
    expect(page.get_by_text("The budget is $0.005.")).to_be_visible()
    expect(page.get_by_text("baseline against cheaper")).to_be_visible()
    expect(page.get_by_text("e-3")).to_have_count(0)
    assert "regressions" in set(lab.download("Download all the cases")["check"].str.lower())
