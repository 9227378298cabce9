"""How many cases do you need?

Every figure from a sample is a range, and only more cases narrow it. Find out what a decision will cost in labels
before you ask an expert for them.
"""

import marimo

app = marimo.App(width="medium", app_title="Sizing · skinlab", css_file="lab.css")

with app.setup:
    import math

    import altair as alt
    import marimo as mo
    import numpy as np
    import pandas as pd

    import skinlab as sl
    import skinlab.views.notebook as nb
    from skinlab.analysis.sizing import Goal, Prospect, bounds_by_size, intervals_by_size
    from skinlab.stats import exact_bound
    from skinlab.text import command, counted, plural
    from skinlab.views import blocks, theme
    from skinlab.views import calibration as calibration_view
    from skinlab.views.draft import kept_choice, kept_slider
    from skinlab.views.interval_chart import interval_chart

    SIZES = (10, 20, 30, 40, 50, 75, 100, 150, 200, 300, 400, 500, 750, 1000, 1500, 2000, 3000, 5000)
    PLOT = {"width": theme.WIDTH + 160, "height": 200}
    PROSPECTS = {
        Prospect.SHOWN: theme.Label("Shown", theme.GOOD),
        Prospect.MORE_NEEDED: theme.Label("Needs more labels", theme.UNSURE),
        Prospect.TOO_NEAR: theme.Label("Too near to say", theme.UNKNOWN),
        Prospect.TOO_FEW: theme.Label("Keep labelling", theme.UNKNOWN),
        Prospect.UNDEFINED: theme.Label("Not measured", theme.UNKNOWN),
        Prospect.HELD_BACK: theme.Label("Held back for another reason", theme.UNSURE),
        Prospect.FAILING: theme.Label("Too many failed calls", theme.BAD),
        Prospect.BELOW: theme.Label("Needs a better judge", theme.BAD),
    }
    GOALS = {
        Goal.SUPERVISED: "work alone, except on safety",
        Goal.GATE: "gate every change",
        Goal.ALONE: "work alone on {} too",
    }


@app.cell
def _():
    study = nb.current_study()
    nb.header(study, __file__)
    return (study,)


@app.cell(hide_code=True)
def _():
    rate = mo.ui.slider(1, 99, label="Pass rate, %", **kept_slider("sizing rate", 72))
    size = mo.ui.slider(steps=SIZES, label="Cases", **kept_slider("sizing size", 40))
    nb.stack(
        mo.md("""
        ## 1. A rate is a range
        A system passes 29 of 40 cases. It is tempting to report 72%, but another 40 would give another figure. Add
        cases, and see how slowly the range closes: to halve it takes four times as many.
        """),
        nb.row(size, rate),
    )
    return rate, size


@app.cell
def _(rate, size):
    passed = round(rate.value / 100 * size.value)
    seen = sl.proportion(passed, size.value)
    nb.stack(narrowing(seen))
    return


@app.function(hide_code=True)
def narrowing(seen):
    """Wilson's interval against the number of cases, marked at the estimate that was seen."""
    rows = intervals_by_size(seen.value, SIZES)
    here = alt.Chart(rows[rows["n"] == seen.n])
    x = alt.X("n:Q", title="Cases (log scale)", scale={"type": "log", "nice": False})
    x = x.axis(values=[10, 20, 40, 100, 200, 400, 1000, 2000, 5000], format=",")
    y = alt.Y("low:Q", title="Pass rate", scale={"domain": [0, 1]}, axis={"format": "%", "tickCount": 5})
    chart = alt.layer(
        alt.Chart(rows).mark_area(opacity=0.25).encode(x=x, y=y, y2="high:Q"),
        here.mark_rule(strokeWidth=3, color=theme.INK).encode(x=x, y=y, y2="high:Q"),
        here.mark_point(filled=True, size=90, opacity=1, color=theme.INK).encode(x=x, y="value:Q"),
    )
    passing = f"{seen.value * seen.n:,.0f} of {seen.n:,}"
    finding = f"With {passing} passing, the true rate may be anywhere from {seen.low:.0%} to {seen.high:.0%}"
    return theme.styled(chart.properties(**PLOT), finding, "The band is Wilson's 95% interval.")


@app.cell(hide_code=True)
def _():
    margin = mo.ui.slider(1, 15, label="Margin, in points", **kept_slider("sizing margin", 3))
    nb.stack(
        mo.md("""
        ## 2. Start from the margin
        Turn the question round. Decide how far off you can afford to be, and that sets the number of cases. Rates near
        50% take the most cases, so set the pass rate above to 50 if you have no idea of yours.
        """),
        margin,
    )
    return (margin,)


@app.cell
def _(margin, rate):
    to_measure = sl.cases_for_margin(rate.value / 100, margin.value / 100)
    return (to_measure,)


@app.cell(hide_code=True)
def _(margin, rate, study, to_measure):
    _minutes = study.settings.minutes_per_item
    _hours = max(round(to_measure * _minutes / 60), 1)
    nb.note(
        f"Measuring a rate near {rate.value}% to within {counted(margin.value, 'point')} takes "
        f"{counted(to_measure, 'case')}. At {_minutes:g} minutes each, that is about {counted(_hours, 'expert hour')}."
    )
    return


@app.cell(hide_code=True)
def _():
    old = mo.ui.slider(1, 99, label="Old system, %", **kept_slider("sizing old", 72))
    new = mo.ui.slider(1, 99, label="New system, %", **kept_slider("sizing new", 78))
    nb.stack(
        mo.md("""
        ## 3. Is the new one better?
        A new prompt scores 78% where the old one scored 72%. On a hundred cases each, that could well be luck. Small
        gains are expensive to prove. These counts are for separate samples; running both systems on the *same* cases
        usually takes fewer.
        """),
        nb.row(old, new),
    )
    return new, old


@app.cell
def _(new, old):
    mo.stop(old.value == new.value, nb.note("The two rates are equal, so no number of cases tells them apart."))
    to_tell_apart = sl.cases_to_tell_apart(old.value / 100, new.value / 100)
    nb.stack(told_apart(old.value / 100, new.value / 100, to_tell_apart))
    return


@app.function(hide_code=True)
def told_apart(first, second, needed):
    """Two systems' intervals at a usual size, and at the size that tells them apart."""
    rows = pd.concat(
        intervals_by_size(rate, [n]).assign(label=f"{name}, {counted(n, 'case')}", colour=colour)
        for n in sorted({100, needed})
        for name, rate, colour in (("Old", first, theme.MUTED), ("New", second, theme.PALETTE[0]))
    )
    rows = rows.assign(note=[f"{row.low:.0%} to {row.high:.0%}" for row in rows.itertuples()])
    chart = interval_chart(rows, axis="Pass rate", domain=(rows["low"].min(), rows["high"].max()), number=".0%")
    finding = f"Telling {first:.0%} from {second:.0%} takes about {counted(needed, 'case')} for each system"
    how = "That finds the difference four times in five. The two intervals may still overlap."
    return theme.styled(chart, finding, how)


@app.cell(hide_code=True)
def _():
    budget = mo.ui.slider(
        steps=[0.1, 0.2, 0.5, 1, 2, 3, 5, 10, 20], label="Budget, %", **kept_slider("sizing budget", 2)
    )
    errors = mo.ui.slider(0, 10, label="Errors seen", **kept_slider("sizing errors", 0))
    nb.stack(
        mo.md(f"""
        ## 4. No errors seen is not no errors
        A hundred cases without one costly mistake still leave room for a true rate of {exact_bound(0, 100):.2%}. That
        is the **rule of three**: none in *n* allows about 3 in *n*. Only the cases *at risk* count. To show that harsh
        peels are not offered to sensitive skin you need harsh peels, however many moisturisers you test.
        """),
        nb.row(budget, errors),
    )
    return budget, errors


@app.cell
def _(budget, errors):
    at_risk = sl.cases_for_budget(budget.value / 100, errors=errors.value)
    nb.stack(budget_curve(budget.value / 100, errors.value, at_risk))
    return


@app.function(hide_code=True)
def budget_curve(budget, errors, needed):
    """The upper bound on an error rate as cases are added, against the budget."""
    sizes = np.unique(np.linspace(needed / 3, needed * 2, 40).round()).astype(int).tolist()
    x = alt.X("n:Q", title="Cases at risk", scale={"nice": False, "zero": True}, axis={"tickCount": 8})
    y = alt.Y("bound:Q", title="The error rate may be as high as", axis={"format": ".1~%", "tickCount": 5})
    met = alt.Chart(pd.DataFrame({"n": [needed], "bound": [budget]}))
    chart = alt.layer(
        alt.Chart(bounds_by_size(errors, sizes)).mark_line().encode(x, y),
        met.mark_rule(color=theme.MUTED, strokeDash=[4, 3]).encode(y),
        met.mark_point(filled=True, size=90, opacity=1, color=theme.INK).encode(x, y),
    )
    seen = counted(errors, "error") if errors else "no error"
    finding = f"With {seen}, showing a rate of at most {budget * 100:g}% takes {needed:,} cases at risk"
    how = "The line is the exact one-sided 95% bound. Dashed: the budget."
    return theme.styled(chart.properties(**PLOT), finding, how)


@app.cell(hide_code=True)
def _():
    mo.md("""
    ## 5. What this study's judge still needs
    The sums above treat cases as independent. Your labels may not be: answers about one item, or one group of items,
    tend to go wrong together. This forecast takes the judge's own errors and your study's own groups, and asks when the
    lower bound of its kappa would clear each threshold. Only *held-out* items count: those of the test set, on which
    the judge was never tuned.
    """)
    return


@app.cell(hide_code=True)
def _(study):
    nb.needs(
        study.judge(),
        "This study has no judge yet. Add one:",
        command("import", study.argument, "FILE", "--as", "judge", "--name", "NAME"),
    )
    judge = kept_choice(study, "sizing judge", "Judge", study.names("judge"), sl.calibration(study).judge)
    people = mo.ui.slider(1, 5, label="Experts on each item", **kept_slider("sizing people", 1))
    nb.row(judge, people)
    return judge, people


@app.cell
def _(judge, study):
    result = sl.calibration(study, judge.value)
    mo.stop(result.overall.counts.uncut > 0, nb.lacks_a_cut())
    needed = sl.labels_needed(study, judge.value)
    return needed, result


@app.cell(hide_code=True)
def _(needed, people, result, study):
    _noun = study.settings.noun
    _minutes = study.settings.minutes_per_item
    _rows = needed.assign(
        aim=[GOALS[row.goal].format(row.dimension.replace("_", " ")) for row in needed.itertuples()],
        hours=np.ceil(needed["more_items"] * people.value * _minutes / 60),
    )
    _columns = {
        "To let the judge": [aim[0].upper() + aim[1:] for aim in _rows["aim"]],
        "Needs": map(two_decimals, _rows["threshold"]),
        "Kappa": map(two_decimals, _rows["kappa"]),
        "Lower bound": map(two_decimals, _rows["lower"]),
        "Where it stands": [PROSPECTS[state] for state in _rows["state"]],
        f"More {plural(_noun)}": _rows["more_items"],
        "Expert hours": _rows["hours"],
    }
    _has_safety = (needed["goal"] == Goal.ALONE).any()
    nb.show(
        blocks.Note(next_goal(_rows, _noun)),
        blocks.table(_columns),
        *calibration_view.brief(result),
        blocks.aside(
            "A safety dimension takes the gate's bound as well as its own." if _has_safety else "",
            "The forecast holds if new items behave like the old. It is the size at which a typical sample just "
            "clears the line, so plan for more.",
            f"An item takes {_minutes:g} minutes: set minutes_per_item in study.toml.",
        ),
    )
    return


@app.function(hide_code=True)
def two_decimals(figure):
    """A figure for a table, or a dash."""
    return "–" if math.isnan(figure) else f"{figure:z.2f}"


@app.function(hide_code=True)
def next_goal(rows, noun):
    """The cheapest permission that more labels would earn, or why there is none."""
    within_reach = rows[rows["state"] == Prospect.MORE_NEEDED]
    if len(within_reach):
        row = within_reach.loc[within_reach["more_items"].idxmin()]
        # Labels that would be enough, were they held out, say only that no more than as many are needed.
        about = "At most" if row["lower"] > row["threshold"] else "About"
        cost = f"{counted(row['more_items'], f'more held-out {noun}')}, or {counted(row['hours'], 'expert hour')}"
        return f"{about} {cost}, should show that the judge may {row['aim']}."
    if (rows["state"] == Prospect.SHOWN).all():
        return "Every threshold is cleared. More labels would narrow the figures, and change no permission."
    if rows["state"].isin([Prospect.UNDEFINED, Prospect.TOO_FEW]).all():
        return "There are too few labels to go by. Have people label more of the items that the judge rated."
    if (rows["state"] == Prospect.HELD_BACK).any():
        return "The test set is large enough. Something else holds the judge back, as said below."
    return "As the estimates stand, more labels would earn no further permission. Fit the judge, or mend the rubric."


if __name__ == "__main__":
    app.run()
