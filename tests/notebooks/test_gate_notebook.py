from playwright.sync_api import expect


def test_the_walk_stops_the_cheaper_router_unless_only_the_average_is_checked(lab):
    page = lab.open("gate", "shopping")
    expect(page.get_by_text("cheaper must not ship")).to_be_visible()
    expect(page.get_by_text("The version cheaper does not meet these terms")).to_be_visible()
    expect(page.get_by_text("95% is more than the 72% on which the clerks agree")).to_be_visible()
    expect(page.get_by_text("v2 may ship")).to_be_visible()
    page.get_by_role("switch", name="Swap in a judge").click()
    expect(page.get_by_text("That judge caught 0 of")).to_be_visible()
    page.get_by_role("switch", name="Check only the average").click()
    expect(page.get_by_text("cheaper may ship")).to_be_visible()
    page.get_by_role("switch", name="Use the manager").click()
    expect(page.get_by_text("The target is 95.0%, above the")).to_be_visible()
