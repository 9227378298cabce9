"""May this change ship?

A gate is the set of checks that a change must pass to ship. Turn "it should be accurate" into one in four steps, and
watch it stop a change that looks better than it is.
"""

import marimo

app = marimo.App(width="medium", app_title="Gate · skinlab", css_file="lab.css")

with app.setup:
    import altair as alt
    import marimo as mo
    import pandas as pd

    import skinlab as sl
    import skinlab.views.notebook as nb
    from skinlab.bundled import GOLDEN
    from skinlab.text import command
    from skinlab.views import blocks, calibration, theme
    from skinlab.views.draft import kept, kept_choice, kept_slider


@app.cell(hide_code=True)
def _():
    study = nb.current_study()
    nb.header(study, __file__)
    return (study,)


@app.cell(hide_code=True)
def _():
    nb.note(
        nb.html(
            "The four steps use the bundled invoices study, which is simulated. "
            '<a href="#own-gate" target="_self">The open study\'s own gate</a> follows them.'
        )
    )
    return


@app.cell
def _():
    invoices = nb.reread(sl.Study.open(GOLDEN / "invoices"))
    routers = {run: sl.gate(invoices, run, "baseline") for run in ("baseline", "improved", "cheaper")}
    return invoices, routers


@app.cell(hide_code=True)
def _(invoices, routers):
    # What a run can be ranked on: its check, how to write the figure, and how to find the best.
    _measures = {
        "the share routed right": ("overall_rate", "{:.1%}", max),
        "costly mistakes among the cases at risk": ("costly_errors", "{:.1%}", min),
        "cases broken since the baseline": ("regressions", "{:,.0f}", min),
        "95th-percentile latency": ("latency", "{:,.0f} ms", min),
        "cost a case": ("cost", "${:.4f}", min),
    }
    measure = kept_choice(None, "gate measure", "Rank on", _measures)
    nb.stack(
        nb.prose(
            """
            ## 1. Turn "it should be accurate" into metrics
            A router sends each invoice to one of {queues} queues. Most mistakes cost a clerk a minute, but one
            costs real money: an invoice that needs legal review goes to auto-approval. So {at_risk} of the
            golden set's {items} invoices are legal cases, and the average is weighted back to the real mix.

            Here are three versions of the router. Which is best depends on what you count.
            """,
            queues=len(invoices.dimensions["queue"].values),
            items=routers["baseline"].golden_items,
            at_risk=routers["baseline"]["costly_errors"].n,
        ),
        measure,
    )
    return (measure,)


@app.cell(hide_code=True)
def _(measure, routers):
    _check, _form, _best = measure.value
    _runs = pd.DataFrame({"run": run, "value": result[_check].value} for run, result in routers.items())
    _wins = _runs["value"] == _best(_runs["value"])
    _runs["text"] = _runs["value"].map(_form.format)
    _runs["colour"] = _wins.map({True: theme.GOOD, False: theme.UNKNOWN})

    _base = alt.Chart(_runs).encode(y=alt.Y("run:N", sort=None, title=None), x=alt.X("value:Q", axis=None))
    _bars = _base.mark_bar(size=18).encode(color=alt.Color("colour:N", scale=None))
    _figures = _base.mark_text(align="left", dx=6).encode(text="text:N")
    _winners = " and ".join(_runs["run"][_wins])
    _finding = f"{_winners} wins" if _wins.sum() == 1 else f"{_winners} tie"
    _chart = (_bars + _figures).properties(width=theme.WIDTH, height=90)
    nb.stack(theme.styled(_chart, f"On {measure.selected_key}, {_finding}"))
    return


@app.cell
def _(invoices):
    clerks = sl.ceiling(invoices, judge="").overall
    return (clerks,)


@app.cell(hide_code=True)
def _(clerks):
    wish = mo.ui.slider(50, 100, label="Target, % right", debounce=True, **kept_slider("gate wish", 95))
    nb.stack(
        nb.prose(
            """
            ## 2. Measure how far the clerks agree
            Two clerks routed the same {clerks.items} invoices, each alone. They chose the same queue for
            {clerks.agreement.value:.0%} of them (kappa {clerks.people.value:.2f}, {clerks.people.low:.2f} to
            {clerks.people.high:.2f}). Now a manager names a target for the router. Can these labels show it?
            """,
            clerks=clerks,
        ),
        wish,
    )
    return (wish,)


@app.cell(hide_code=True)
def _(clerks, wish):
    _agreed = clerks.agreement.value
    if wish.value > 100 * _agreed:
        _note = nb.note(
            f"{wish.value}% is more than the {_agreed:.0%} on which the clerks agree. Against one clerk's labels, even "
            "the other clerk would miss it. Ask for their own agreement, or settle every dispute, as this study did.",
            "warn",
        )
    else:
        _note = nb.note(
            f"{wish.value}% is within the {_agreed:.0%} on which the clerks agree, so their labels can show it.", "good"
        )
    _note
    return


@app.cell(hide_code=True)
def _():
    idle = mo.ui.switch(label="Swap in a judge that accepts everything", **kept(None, "gate idle", False))
    nb.stack(
        nb.prose(
            """
            ## 3. Calibrate a judge
            A model can review the routings that no clerk has seen, but only once it has shown, on held-out cases,
            that it rejects what the clerks reject. Until then the gate queues those cases for a person.
            """
        ),
        idle,
    )
    return (idle,)


@app.cell
def _(invoices):
    judge = sl.calibration(invoices)
    return (judge,)


@app.cell
def _(judge):
    # The clerks' verdicts on the test set, against a judge that never rejects.
    counts = judge.overall.counts
    verdicts = ["reject"] * counts.bad + ["accept"] * counts.good
    idle_kappa = sl.kappa(verdicts, ["accept"] * len(verdicts))
    return counts, idle_kappa


@app.cell(hide_code=True)
def _(counts, idle, idle_kappa, judge):
    if idle.value:
        _view = nb.note(
            f"That judge caught 0 of {counts.bad} bad routings. It still agrees with the clerks on "
            f"{counts.good / counts.n:.0%}, but its kappa is {idle_kappa.value:z.2f}, so it may settle nothing.",
            "bad",
        )
    else:
        _view = nb.stack(nb.show(*calibration.brief(judge)), judge.chart())
    _view
    return


@app.cell(hide_code=True)
def _(routers):
    _usual = routers["cheaper"]
    _changes = {name: name for name in ("cheaper", "improved")}

    def _budget(label, usual, *limits):
        return mo.ui.slider(*limits, label=label, debounce=True, **kept_slider(f"gate {label}", usual))

    change = mo.ui.radio(label="The change", inline=True, **kept(None, "gate change", "cheaper", _changes))
    average_only = mo.ui.switch(label="Check only the average", **kept(None, "gate average only", False))
    use_wish = mo.ui.switch(label="Use the manager's target", **kept(None, "gate use wish", False))
    costly = _budget("Costly mistakes, %", 100 * _usual["costly_errors"].threshold, 0.5, 10, 0.5)
    seconds = _budget("Latency, seconds", _usual["latency"].threshold / 1000, 1, 8, 0.25)
    cents = _budget("Cost, cents", 100 * _usual["cost"].threshold, 0.5, 8, 0.5)
    nb.stack(
        nb.prose(
            """
            ## 4. Set the gate
            Someone proposes the cheaper router, which lifts the average. Check only the average and it ships.
            Each rate must be *shown*, by its one-sided 95% bound, so tighten a budget to see "cannot tell".
            """
        ),
        nb.row(change, average_only, use_wish),
        nb.row(costly, seconds, cents),
    )
    return average_only, cents, change, costly, seconds, use_wish


@app.cell
def _(average_only, cents, change, costly, invoices, seconds, use_wish, wish):
    target = wish.value / 100 if use_wish.value else "people"
    if average_only.value:
        limits = sl.Limits(target=target)
    else:
        limits = sl.Limits(
            target=target,
            costly=costly.value / 100,
            regressions=True,
            latency_ms=1000 * seconds.value,
            cost=cents.value / 100,
        )
    played = sl.gate(invoices, change.value, "baseline", settings=limits)
    return (played,)


@app.cell(hide_code=True)
def _(played):
    # The next step is left out: its command would change a bundled study.
    _checks = [block for block in played.blocks() if not isinstance(block, blocks.NextStep)]
    nb.stack(nb.show(*_checks), nb.prose("### The sentence for the contract"), nb.note(played.acceptance))
    return


@app.cell(hide_code=True)
def _(study):
    nb.html('<div id="own-gate">{title}</div>', title=nb.prose("## The gate of {name}", name=study.name))
    return


@app.cell(hide_code=True)
def _(study):
    _runs = study.names("system")
    _adding = command("import", study.argument, "FILE", "--as", "run")
    nb.needs(_runs, "This study has no run to gate yet. Add one:", _adding)
    candidate = kept_choice(study, "gate candidate", "Candidate", _runs, study.run())
    _baselines = {"(the study's own)": None} | {run: run for run in _runs}
    baseline = kept_choice(study, "gate baseline", "Baseline", _baselines)
    nb.row(candidate, baseline)
    return baseline, candidate


@app.cell
def _(baseline, candidate, study):
    with nb.explained():
        result = sl.gate(study, candidate.value, baseline.value)
    result
    return (result,)


@app.cell(hide_code=True)
def _(result):
    _at_fault = [check.cases.assign(check=check.title) for check in result.checks if check.items]
    nb.stack(
        nb.download(pd.concat(_at_fault), "cases.csv", "Download all the cases") if _at_fault else None,
        mo.accordion({"As a contract": nb.note(result.acceptance)}),
    )
    return


if __name__ == "__main__":
    app.run()
