"""Can the judge be trusted?

A model that checks another model's work is useful only if it agrees with your experts. These notebooks find out
whether it does, on your own study.
"""

import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="Start · skinlab", css_file="lab.css")

# `skinlab lab` sends this page as plain HTML, so it can have no control and no chart.
with app.setup:
    import marimo as mo

    import skinlab as sl
    import skinlab.views.notebook as nb
    from skinlab.text import counted, joined
    from skinlab.views import calibration as calibration_view
    from skinlab.views import outlook as outlook_view
    from skinlab.views import plan as plan_view
    from skinlab.views.blocks import sentences


@app.cell(hide_code=True)
def _():
    study = nb.current_study()
    nb.header(study, __file__)
    return (study,)


@app.cell
def _(study):
    with nb.explained():
        calibration = sl.calibration(study) if study.judge() else None
    return (calibration,)


@app.function(hide_code=True)
def contents(study):
    """What the study holds."""
    held = {
        study.settings.noun: len(study.items),
        "dimension": len(study.dimensions),
        "run": len(study.names("system")),
        "human rater": len({study.sources[name].rater for name in study.names("human")}),
        "judge": len(study.names("judge")),
    }
    return f"The study has {joined(counted(count, noun) for noun, count in held.items() if count)}."


@app.cell(hide_code=True)
def _(calibration, study):
    _parts = []
    if calibration:
        _parts.append(nb.prose("## {headline}", headline=calibration_view.headline(calibration)))
        _parts.append(
            sentences(
                calibration_view.finding(calibration),
                calibration_view.permission(calibration),
                calibration_view.where_not(calibration),
                calibration_view.costly_values(calibration),
            )
        )
    nb.stack(*_parts, contents(study))
    return


@app.cell
def _(study):
    with nb.explained():
        plan = sl.next_steps(study)
    return (plan,)


@app.function(hide_code=True)
def step_note(task, plan, *, is_first):
    """A task, with the notebook or the commands that do it."""
    notebook = plan_view.notebook(task, plan)
    step = nb.html(
        "<b>{lead}</b> {text} {time} {link}{commands}",
        lead="Next step." if is_first else "Then.",
        text=plan_view.text(task, plan.noun),
        time=f"({plan_view.time(task)})" if task.people else "",
        link=nb.link(notebook, f"Open {notebook.capitalize()}") if notebook else "",
        commands=[nb.html("<pre>{command}</pre>", command=command) for command in plan_view.commands(task, plan)],
    )
    return nb.note(step, "warn" if is_first else "lacks")


@app.cell(hide_code=True)
def _(plan):
    _notes = [step_note(_task, plan, is_first=_at == 0) for _at, _task in enumerate(plan.tasks)]
    nb.stack(
        outlook_view.sentence(plan.outlook) if plan.outlook else nb.show(*plan_view.way_on(plan)),
        *_notes or [nb.note(plan_view.NOTHING_TO_DO, "good")],
    )
    return


@app.cell(hide_code=True)
def _():
    _card = '<a href="{target}" target="_self"><small>{name}</small><b>{page.question}</b>{page.summary}</a>'
    _cards = [
        nb.html(_card, target=nb.address(_page), name=_page.name.capitalize(), page=_page)
        for _page in nb.notebooks()
        if _page.name != "start"
    ]
    nb.stack(
        mo.md("## Which notebook answers which question"), nb.html('<div class="lab-guide">{cards}</div>', cards=_cards)
    )
    return


if __name__ == "__main__":
    app.run()
