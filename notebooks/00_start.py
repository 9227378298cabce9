"""Can the judge be trusted?

A model that checks another model's work is useful only if it agrees with your experts. These notebooks find out
whether it does, on your own study.
"""

import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="Start · skinlab", css_file="lab.css")

with app.setup:
    import marimo as mo

    from skinlab.analysis.calibration import calibration
    from skinlab.views import notebook as nb
    from skinlab.views import sentences, start_page


@app.cell
def _():
    study = nb.current_study()
    nb.header(study, __file__)
    return (study,)


@app.cell
def _(study):
    mo.stop(not study.judge(), nb.stack(start_page.contents(study)))
    _result = calibration(study)
    nb.stack(
        nb.prose("## {headline}", headline=sentences.headline(_result)),
        sentences.said(
            sentences.finding(_result.overall, sentences.unit(study.settings), f"“{_result.judge}”"),
            sentences.permission(_result, study.settings),
            sentences.where_not(_result),
        ),
        start_page.contents(study),
    )
    return


@app.cell
def _(study):
    with nb.explained():
        _first, *_later = map(start_page.shown, start_page.next_steps(study))
    nb.stack(
        nb.note(nb.html("<b>Next step.</b> {step}", step=_first), "warn"),
        *(nb.note(nb.html("<b>Then.</b> {step}", step=_step), "lacks") for _step in _later),
    )
    return


@app.cell
def _():
    nb.stack(mo.md("## Which notebook answers which question"), start_page.guide())
    return


if __name__ == "__main__":
    app.run()
