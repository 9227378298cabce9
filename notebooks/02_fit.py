"""Can a judge that falls short still save work?

Often it is right about the order and wrong about the level. Fit it to the experts' labels, with no model call, and send
only the items that it doubts to people.
"""

import marimo

app = marimo.App(width="medium", app_title="Fit · skinlab", css_file="lab.css")

with app.setup:
    import tempfile

    import marimo as mo

    import skinlab as sl
    import skinlab.views.notebook as nb
    from skinlab.analysis.examples import candidates, default_members
    from skinlab.analysis.triage import logged_triage
    from skinlab.text import command, counted, percent, plural
    from skinlab.views import blocks, theme
    from skinlab.views import fit as fit_view
    from skinlab.views import triage as triage_view
    from skinlab.views.draft import Draft, kept

    KAPPAS = (0.6, 0.7, 0.75, 0.8, 0.85, 0.9)
    AGREEMENTS = (0.8, 0.85, 0.9, 0.95)


@app.cell(hide_code=True)
def _():
    opened = nb.current_study()
    last_split, was_split = mo.state(None)
    return last_split, opened, was_split


@app.cell
def _(last_split, opened):
    last_split()  # the page starts again after a split
    study = nb.reread(opened)
    nb.header(study, __file__)
    return (study,)


@app.cell(hide_code=True)
def _(study):
    nb.needs(
        candidates(study),
        "This study has no judge yet. Add one:",
        command("import", study.argument, "FILE", "--as", "judge", "--name", "NAME"),
    )
    _usual = default_members(study)
    _ticks = kept(study, "fit members", {})
    members = mo.ui.dictionary(
        {name: mo.ui.checkbox(_ticks["value"].get(name, name in _usual)) for name in candidates(study)},
        on_change=_ticks["on_change"],
    )
    _boxes = [
        nb.html(
            '<label style="display: flex; gap: 0.4rem; align-items: center">{box} {name}</label>', box=box, name=name
        )
        for name, box in members.items()
    ]
    _shows_little = study.settings.simulated and len(_usual) == 1
    nb.stack(
        mo.md("""
        ## 1. Fit the judges to the labels
        A judge that gives a 3 wherever the experts give a 5 has a poor kappa, yet it knows which items are better. And
        different judges make different mistakes. A fit moves their scale to the people's, and weighs them if there are
        several. Untick one to see whether it is missed.
        """),
        nb.row(*_boxes),
        nb.show(blocks.aside("The bundled study “summaries” has a harsh judge to try this on."))
        if _shows_little
        else None,
    )
    return (members,)


@app.cell
def _(members, study):
    chosen = [name for name, is_ticked in members.value.items() if is_ticked]
    nb.needs(chosen, "Tick at least one judge.")
    with nb.explained():
        tried = sl.fit(study, judges=chosen)  # with no name, nothing is stored
    nb.show(*fit_view.brief(tried), blocks.bullets(fit_view.doings(tried)), *fit_view.members(tried))
    return chosen, tried


@app.cell(hide_code=True)
def _(study):
    _options = {"All that share a scale": None} | {name: name for name in study.dimensions}
    dimension = mo.ui.dropdown(label="Dimension", **kept(study, "fit dimension", None, _options))
    dimension if len(study.dimensions) > 1 else None
    return (dimension,)


@app.cell
def _(dimension, tried):
    nb.stack(fit_view.chart(tried, dimension.value))  # on all dimensions, this is tried.chart()
    return


@app.cell(hide_code=True)
def _(study, tried):
    nb.needs(len(tried.curve), "These judges have answered no labelled item in full, so there is no curve.")
    share = mo.ui.slider(0, 95, step=5, label="To people, %", show_value=True, **kept(study, "fit share", 30))
    nb.stack(
        nb.prose(
            """
            ## 2. Send the doubtful ones to people
            The fit also knows where it is likely to be wrong. Let people rate those {items}, and the judge settle the
            rest. This curve does not use the held-out test set, so move along it as much as you like.
            """,
            items=plural(tried.noun),
        ),
        share,
    )
    return (share,)


@app.cell
def _(share, tried):
    point = tried.curve.iloc[(tried.curve["to_people"] - share.value / 100).abs().argmin()]
    return (point,)


@app.cell(hide_code=True)
def _(point, tried):
    _hours = f" ({counted(point['hours'], 'hour')})" if tried.unlabelled else ""
    _finding = f"With people rating {percent(point['to_people'])}{_hours}, kappa would be about {point['kappa']:z.2f}"
    _how = (
        f"Random checks would give {point['kappa_at_random']:z.2f}. The band is the 95% interval: its lower edge "
        "has to reach the goal."
    )
    if tried.curve["kappa"].iloc[0] < tried.kappa.value - 0.01:
        _how += " The curve starts below the kappa of step 1, as it follows the lowest kappa that has to pass."
    nb.show(
        blocks.Chart(lambda: theme.styled(triage_view.curve_chart(tried.curve, at=point["to_people"]), _finding, _how))
    )
    return


@app.cell(hide_code=True)
def _(tried):
    split = mo.ui.run_button(label="Split the labels", kind="success")
    _lack = nb.note(
        "This study has no test set yet. A split holds some of the labelled items out for one, and cannot be undone. "
        "From then on, the judge's verdicts on those items are counted but never listed.",
        "lacks",
    )
    nb.stack(
        mo.md("""
        ## 3. Check it on the test set, and get the queue
        The test set shows how much the judge may settle at your goal. Each try is logged, and trying several fits or
        goals sends more to people. So choose from the curve first, and ask once.
        """),
        None if tried.part == "dev" else nb.stack(_lack, split),
    )
    return (split,)


@app.cell
def _(split, study, was_split):
    if split.value:
        with nb.explained():
            was_split(sl.split(study))
    return


@app.cell(hide_code=True)
def _(study, tried):
    mo.stop(tried.part != "dev")
    _usual = study.settings.thresholds.gate
    _goals = {f"Kappa {level:g}": {"kappa": level} for level in sorted({*KAPPAS, _usual})}
    _goals |= {f"{level:.0%} agreement where the judge settles": {"agreement": level} for level in AGREEMENTS}
    goal = mo.ui.dropdown(label="Goal", **kept(study, "fit goal", {"kappa": _usual}, _goals))
    name = mo.ui.text(label="Name of the fit", debounce=False, **kept(study, "fit name", "fitted"))
    ask = mo.ui.run_button(label="Store the fit, and check it on the test set")
    nb.stack(nb.row(goal, name), ask)
    return ask, goal, name


@app.cell
def _(ask, chosen, goal, name, study):
    if ask.value:
        with nb.explained():
            stored = sl.fit(study, name.value.strip(), chosen)
            sl.triage(study, stored.judge, **goal.value)
    result = logged_triage(study)
    return (result,)


@app.cell(hide_code=True)
def _(result):
    mo.stop(result is None)
    nb.stack(
        nb.prose("### The last check, of “{judge}”", judge=result.judge),
        nb.show(*triage_view.findings(result), triage_view.remedy(result)),
        nb.download(result.queue, "queue.csv", "Download the queue") if result.to_people else None,
        nb.download(result.answers, "answers.csv", "Download the final answers") if result.shown else None,
    )
    return


@app.cell(hide_code=True)
def _(result, study):
    mo.stop(result is None or not result.to_people)
    # No other cell names the box, so typing in it never redraws the button that is about to be pressed.
    typed = Draft(study, "fit rater", {"rater": "expert"})
    rater = mo.ui.text(label="Rater", debounce=False, **typed.control("rater"))

    def _workbook():
        with tempfile.TemporaryDirectory() as folder:
            (sheet,) = sl.write_queue_sheets(study, result, typed["rater"].strip() or "expert", out=folder)
            return sheet.file.read_bytes()

    nb.row(rater, mo.download(_workbook, filename="queue.xlsx", label="Download it as that rater's workbook"))
    return


if __name__ == "__main__":
    app.run()
