"""Is the test set fit to judge by?

Labelled items have three jobs: to teach the judge, to tune it, and to test it. An item can do only one of them, and
the test is worth only as much as it is fair, large enough and unseen.
"""

import marimo

app = marimo.App(width="medium", app_title="Partition · skinlab", css_file="lab.css")

with app.setup:
    import altair as alt
    import marimo as mo

    import skinlab as sl
    import skinlab.views.notebook as nb
    from skinlab.text import command, counted, listed, shortened
    from skinlab.views import blocks, theme
    from skinlab.views.draft import Draft, kept, kept_choice

    PARTS = ["fewshot", "dev", "test"]
    MOST_SLICES = 30
    ENOUGH = {
        "yes": theme.Label("Measurable", theme.GOOD),
        "rough": theme.Label("Only roughly", theme.UNSURE),
        "no": theme.Label("Too few", theme.BAD),
    }


@app.cell(hide_code=True)
def _():
    opened = nb.current_study()
    # What the last button did, under the name of the section that shows it.
    news, tell = mo.state({})
    return news, opened, tell


@app.cell
def _(news, opened):
    news()  # a button has changed the study, so it is read again
    study = nb.reread(opened)
    nb.header(study, __file__)
    return (study,)


@app.cell(hide_code=True)
def _(study):
    nb.needs(
        len(study.items),
        "This study has no items yet. Add some:",
        command("import", study.argument, "FILE", "--as", "items"),
    )
    return


@app.cell
def _(study):
    mo.stop(study.items.empty)
    parts = sl.partition(study)
    return (parts,)


@app.cell(hide_code=True)
def _(news, parts, study):
    golden = sum(parts.sizes.values()) + parts.waiting
    has_spare_items = golden < len(study.items)
    typed = Draft(study, "partition size", {"size": 50 if golden else 200})
    size = mo.ui.number(step=1, label="New items", **typed.control("size"))
    draw = mo.ui.run_button(label="Draw them")
    deal = mo.ui.run_button(label=f"Split the {parts.waiting:,} that are in no set", kind="success")
    nb.stack(
        nb.prose(
            """
            ## The golden set
            These are the items for people to label: **{golden:,}** of {items}. The few-shot set has **{fewshot:,}** to
            put in the judge's prompt, the dev set **{dev:,}** to read and tune on, and the held-out test set
            **{test:,}** to count and never read.

            Draw more at random whenever you need them. Split them among the three sets once they are labelled, so that
            each gets its share of the rejections. **Neither step can be undone**, and neither moves an earlier item.
            Until people have labelled the new items, a check of the gate that passes today may say "cannot tell".
            """,
            golden=golden,
            items=counted(len(study.items), study.settings.noun),
            **parts.sizes,
        ),
        nb.row(size, draw) if has_spare_items else "Every item is in the golden set, so none is left to draw.",
        nb.row(deal) if parts.waiting else None,
        news().get("golden"),
    )
    return deal, draw, golden, has_spare_items, size, typed


@app.cell(hide_code=True)
def _(study, tell):
    shown_split = study.split

    def act(section, change):
        """Make a change and say what it did, unless the sets are no longer those on this page."""
        with nb.explained():
            if sl.Study.open(study.path).split.equals(shown_split):
                tell({section: nb.note(str(change()), "good")})
            else:
                stale = "The sets were changed elsewhere, so nothing was done. The page now shows how they stand."
                tell({section: nb.note(stale, "warn")})

    return (act,)


@app.cell
def _(act, deal, draw, parts, size, study, typed):
    if draw.value and size.value:
        act("golden", lambda: sl.sample(study, int(size.value)))
        typed["size"] = None  # a second press finds nothing to draw
    if deal.value and parts.waiting:
        act("golden", lambda: sl.split(study))
    return


@app.cell(hide_code=True)
def _(draw, size):
    mo.stop(not draw.value or size.value)
    nb.note("To draw more, say how many.", "lacks")
    return


@app.cell(hide_code=True)
def _(golden, parts):
    mo.stop(not golden)
    _leaks = parts.leaks.dropna()
    _shares = _leaks.set_index("split")["leaked"]
    _finding = f"A split by row would have leaked {_shares['by row']:.0%} of the test rows"
    if "this split" in _shares:
        _finding += f"; this one leaks {_shares['this split']:.0%}"
    _base = alt.Chart(_leaks).encode(
        x=alt.X("leaked:Q", title=None, scale={"domain": [0, 1]}, axis={"format": "%", "tickCount": 5}),
        y=alt.Y("split:N", sort=None, title=None),
    )
    _numbers = _base.mark_text(align="left", dx=5).encode(text=alt.Text("leaked:Q", format=".0%"))
    _chart = theme.styled(
        (_base.mark_bar(color=theme.BAD) + _numbers).properties(width=theme.WIDTH + 120, height=90),
        _finding,
        "Test rows whose item, group or duplicate is also in another set. The first two are averages over all splits.",
    )
    nb.stack(
        mo.md("""
        ## What a split by row would have leaked
        A table of labels has a row for each item and dimension. Shuffle the rows, and the judge is tested on items it
        was tuned on. Even a split by item leaks where two items are one thing under two names. So whole groups move.
        """),
        nb.show(blocks.Chart(lambda: _chart)),
    )
    return


@app.cell(hide_code=True)
def _(parts, study):
    mo.stop(not any(parts.sizes.values()))
    by = kept_choice(study, "partition by", "Balance on", parts.slicings)
    part = kept_choice(study, "partition part", "Set", ["test", "dev"])
    nb.stack(
        mo.md("## Are the sets alike?\nWhat you learn on dev carries over to test only if their mix is the same."), by
    )
    return by, part


@app.cell
def _(by, study):
    balance = sl.partition(study, by=by.value).balance
    return (balance,)


@app.cell(hide_code=True)
def _(balance):
    _shares = balance.pivot(index="slice", columns="part", values="share")
    _points = (100 * (_shares["dev"] - _shares["test"])).abs().dropna().round()
    if _points.empty:
        _finding = "Dev and test cannot be compared while one is empty"
    elif len(_points) == 1:
        _finding = "Every item is of one kind here, so this says nothing about the mix"
    elif _points.max():
        _finding = f"Dev and test differ by at most {counted(_points.max(), 'point')}, on {shortened(_points.idxmax())}"
    else:
        _finding = "Dev and test have the same mix"
    _order = balance.groupby("slice")["items"].sum().nlargest(MOST_SLICES).index.tolist()
    _colours = {"domain": PARTS, "range": ["#b8bfc7", theme.PALETTE[1], theme.PALETTE[0]]}
    _bars = (
        alt.Chart(balance[balance["slice"].isin(_order)].dropna())
        .mark_bar()
        .encode(
            x=alt.X("share:Q", title="Share of the set's items", axis={"format": "%", "tickCount": 6}),
            y=alt.Y("slice:N", sort=_order, title=None),
            yOffset=alt.YOffset("part:N", sort=PARTS),
            color=alt.Color("part:N", scale=_colours, title=None),
            tooltip=["slice:N", "part:N", "items:Q"],
        )
        .properties(width=theme.WIDTH + 120, height=30 * len(_order))
    )
    _how_to_read = "Few-shot is small, so its mix is rougher. It enters no figure about a judge."
    nb.show(blocks.Chart(lambda: theme.styled(_bars, _finding, _how_to_read)))
    return


@app.cell(hide_code=True)
def _(part):
    nb.stack(
        mo.md("""
        ## Can each dimension be measured?
        Kappa rests on the rare answers. Ninety accepted scores and two rejected ones say little about a judge's eye for
        a bad score, and a judge works alone only on the dimensions that bear it out. Where one is thin, draw more with
        a quota (`skinlab sample --quota`).
        """),
        part,
    )
    return


@app.cell
def _(part, study):
    measurable = sl.partition(study, part=part.value).measurable
    return (measurable,)


@app.cell(hide_code=True)
def _(measurable, part):
    _rows = measurable.sort_values("rarer", ascending=False, kind="stable")
    _thin = _rows["dimension"][_rows["enough"] == "no"]
    _enough = f"{(_rows['enough'] == 'yes').sum()} of {counted(len(_rows), 'dimension')}"
    _finding = f"In the {part.value} set, {_enough} have at least 30 cases outside the commonest answer."
    if not _rows["labelled"].any():
        _finding = f"Nobody has labelled the {part.value} set yet."
    elif len(_thin):
        _finding += f" A kappa of its own will say little on {listed(_thin)}."
    _columns = {
        "Dimension": _rows["dimension"],
        "Labelled": _rows["labelled"],
        "Applies": _rows["applies"],
        "Outside the commonest answer": _rows["rarer"],
        "On its own": [ENOUGH[enough] for enough in _rows["enough"]],
    }
    if _rows["applies"].equals(_rows["labelled"]):
        del _columns["Applies"]
    nb.show(blocks.Note(_finding), blocks.table(_columns))
    return


@app.cell(hide_code=True)
def _(golden):
    mo.stop(not golden)
    mo.md("""
    ## How much has the test set been used?
    The best of many judges looks better than it is, so each one measured here tightens the bound that all must
    clear. Reading a judge's verdicts costs more: no later judge earns a permission from those items.
    """)
    return


@app.cell
def _(golden, study):
    mo.stop(not golden)
    sl.partition(study)
    return


@app.cell(hide_code=True)
def _(has_spare_items, news, parts, study):
    why = mo.ui.text(label="Why", debounce=False, **kept(study, "partition why", ""))
    retire = mo.ui.run_button(label="Retire them", kind="danger")
    _warning = blocks.sentences(
        f"This moves {counted(parts.read, f'test {study.settings.noun}')} to the dev set for good.",
        "As many new ones are drawn, and people must label them before any judge can be measured on them."
        if has_spare_items
        else "No item is left to take their place, so import more before you measure a judge again.",
    )
    nb.stack(
        nb.warned("Retire the test items that were read", _warning, why, retire) if parts.read else None,
        news().get("wear"),
    )
    return retire, why


@app.cell
def _(act, has_spare_items, parts, retire, study, why):
    if retire.value and parts.read:
        nb.needs(why.value.strip(), "Say why, for the log.")
        act("wear", lambda: sl.retire(study, why=why.value, n=None if has_spare_items else 0))
    return


if __name__ == "__main__":
    app.run()
