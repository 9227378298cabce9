"""Can skinlab read your labels?

Drop a file of labels, check how it was read, and make a study of it. The other pages then work on your own data.
"""

import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="Import · skinlab", css_file="lab.css")

with app.setup:
    import shlex
    from pathlib import Path

    import marimo as mo

    import skinlab as sl
    import skinlab.views.notebook as nb
    from skinlab.views import import_form

    ROWS_SHOWN = 1_000


@app.cell(hide_code=True)
def _():
    current_study, set_study = mo.state(nb.current_study())
    return current_study, set_study


@app.cell(hide_code=True)
def _(current_study):
    nb.header(current_study(), __file__)
    return


@app.cell(hide_code=True)
def _():
    upload = import_form.drop_area("import")
    nb.stack(
        mo.md("""
        ## 1. Drop your files
        A spreadsheet or CSV file of labels will do, and so will an export from Label Studio, Prodigy, doccano,
        Argilla, Mechanical Turk, Google Forms, Qualtrics or Langfuse. Drop several at once if there is one for each
        person, or if a judge's verdicts are in a file of their own, as from promptfoo or inspect-ai. They stay on this
        machine.
        """),
        upload,
    )
    return (upload,)


@app.cell(hide_code=True)
def _(upload):
    files = import_form.dropped(upload, "import")
    layout, set_layout = mo.state(import_form.last_layout(files))
    nb.stack(import_form.dropped_before(upload, files), mo.md("## 2. Check how they were read"))
    return files, layout, set_layout


@app.cell
def _(files, layout):
    try:
        # From disk, this is sl.read_labels("labels.csv", judges=["gpt"]).
        reading = sl.read_labels(list(files), data=files, layout=layout())
    except sl.SkinlabError as refusal:
        reading = refusal
    return (reading,)


@app.cell(hide_code=True)
def _(files, layout, reading, set_layout):
    form = import_form.Form(reading, layout(), set_layout, files)
    form.show()
    return (form,)


@app.cell(hide_code=True)
def _(reading):
    mo.stop(isinstance(reading, sl.SkinlabError))
    # A judge's verdicts are not listed: some of these items will be held out to test it.
    _by_people = reading.ratings[reading.ratings["rater"].isin(reading.people)]
    mo.stop(_by_people.empty)
    _ratings = _by_people.head(ROWS_SHOWN)[["item", "dimension", "rater", "value", "reason"]]
    _used = _ratings.loc[:, (_ratings != "").any()].reset_index(drop=True)
    nb.stack("The people's first ratings, as they will be stored:", nb.table(_used, page_size=5))
    return


@app.cell(hide_code=True)
def _(files):
    _draft = import_form.draft_for(files, "folder", {"name": free_folder(Path(next(iter(files))).stem)})
    folder = mo.ui.text(label="Folder", debounce=False, **_draft.control("name"))
    make = mo.ui.run_button(label="Make the study", kind="success")
    made = {}  # by folder: the reading that went into it, and the study
    return folder, made, make


@app.cell(hide_code=True)
def _(folder, make, reading):
    mo.stop(isinstance(reading, sl.SkinlabError))
    _advice = None
    if not reading.judges:
        _advice = nb.note("No rater is marked as a judge. If one is a model, correct that above first.", "warn")
    nb.stack(
        nb.prose(
            """
            ## 3. Make the study
            A study is a folder of plain files. It will be made in {here}, and your own files stay as they are.
            """,
            here=Path.cwd(),
        ),
        _advice,
        nb.row(folder, make),
    )
    return


@app.cell
def _(folder, form, made, make, reading, set_study):
    mo.stop(isinstance(reading, sl.SkinlabError))
    if make.value and made.get(folder.value, [None])[0] is not reading:
        nb.needs(folder.value.strip(), "Give the folder a name.")
        nb.needs(not form.is_pending, "A correction above is not applied. Press “Read it this way” first, or undo it.")
        with import_form.explained():
            _study = sl.init(folder.value.strip(), reading).study
        made[folder.value] = (reading, _study)
        nb.switch_study(_study)
        set_study(_study)
    return


@app.cell(hide_code=True)
def _(current_study, made):
    mo.stop(not any(_study is current_study() for _, _study in made.values()))
    _study = current_study()
    _next = nb.html(
        "Every page now works on it. {start} says where it stands, and {disagreements} shows where the raters differ.",
        start=nb.link("start"),
        disagreements=nb.link("disagreements"),
    )
    if mo.app_meta().mode == "edit":
        _next = "The editor keeps to the study that it was opened on."
    nb.note(
        nb.html(
            "Made the study {name}. {next} To open it another day:<pre>{command}</pre>",
            name=_study.name,
            next=_next,
            command=shlex.join(["skinlab", "lab", _study.argument]),
        ),
        "good",
    )
    return


@app.function(hide_code=True)
def free_folder(name):
    """A name for the study's folder that nothing here has yet."""
    candidate = f"{name}-study"
    number = 1
    while Path(candidate).exists():
        number += 1
        candidate = f"{name}-study-{number}"
    return candidate


if __name__ == "__main__":
    app.run()
