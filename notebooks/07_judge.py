"""How can the judge do better?

Read where it goes wrong on the dev set, which is there for tuning. Change one thing, run it, and compare. Measure on
the held-out test set once, at the end. Nothing costs money, or touches the test set, until you press a button.
"""

import marimo

app = marimo.App(width="medium", app_title="Judge · skinlab", css_file="lab.css")

with app.setup:
    import marimo as mo

    import skinlab as sl
    from skinlab.llm import background, makers, tuning
    from skinlab.study.guide import ratings_at_stake
    from skinlab.text import command
    from skinlab.views import blocks, cases, desk, disagreements, guide_change
    from skinlab.views import notebook as nb
    from skinlab.views.draft import Draft, kept_choice
    from skinlab.views.guide_form import GuideForm


@app.cell
def _(news, opened):
    news()  # a button has changed the study, so it is read again
    study = nb.reread(opened)
    part = "dev" if (study.parts != "").any() else "all"
    nb.header(study, __file__)
    return part, study


@app.cell(hide_code=True)
def _():
    opened = nb.current_study()
    # What the last button did, under the name of the step that shows it.
    news, tell = mo.state({})
    # The forms follow states of their own, so that nothing else on the page can clear what is being typed.
    draft_reloaded, reload_draft = mo.state("keep edits")
    guide_reloaded, reload_guide = mo.state(None)
    # What is chosen, and the draft as it is typed with the saved one that it began from.
    place = Draft(opened, "judge place", {"version": "", "case": None, "afresh": False})
    typed = Draft(opened, "judge draft", {"edit": None})
    job_now, follow_job = mo.state(background.running(opened))

    def attempt(step, change):
        """Make a change, and show what it returns or why it was refused. True if it was made."""
        try:
            tell({step: nb.note(change(), "good")})
        except (sl.SkinlabError, OSError) as error:
            tell({step: nb.note(str(error), "bad")})
            return False
        return True

    mo.Html("""<style>
        .judge-job { display: flex; flex-wrap: wrap; gap: 0.4rem 1rem; align-items: center; }
        .judge-job progress { flex: 1 1 8rem; height: 0.6rem; accent-color: var(--blue); }
    </style>""")
    return (
        attempt,
        draft_reloaded,
        follow_job,
        guide_reloaded,
        job_now,
        news,
        opened,
        place,
        reload_draft,
        reload_guide,
        tell,
        typed,
    )


@app.cell(hide_code=True)
def _(place, study):
    _judges = study.names("judge")
    nb.needs(_judges, "This study has no judge yet. Write the first one below.")
    _tie = place.control("version", {name: name for name in _judges})
    version = mo.ui.dropdown(label="Version", **_tie | {"value": _tie["value"] or study.judge() or _judges[-1]})
    nb.stack(mo.md("## 1. Read the disagreements"), version)
    return (version,)


@app.cell(hide_code=True)
def _(study, version):
    restore = mo.ui.run_button(label="Replace the draft", kind="warn")
    _warning = (
        "The draft in step 2, typed or saved, gives way to this version's instructions, model and examples. "
        "A draft that you have never run is then lost."
    )
    _has_prompt = "instructions" in study.sources[version.value].details
    nb.warned("Edit from this version", _warning, restore) if _has_prompt else None
    return (restore,)


@app.cell
def _(part, study, version):
    with nb.explained():
        found = sl.disagreements(study, version.value, part=part)
    nb.lacks_a_cut() if found.figures.counts.uncut else nb.show(*disagreements.brief(found))
    return (found,)


@app.cell(hide_code=True)
def _(found, news, place, version):
    # The same judge may have rated another run under another name. Only this version's own cases are listed.
    _its_own = found.opinions["case"][found.opinions["rater"] == version.value]
    wrong = found.cases[(found.cases["harm"] > 0) & found.cases.index.isin(_its_own)]
    mo.stop(wrong.empty, nb.note(f"{version.value} has no disagreement of its own to read here.", "lacks"))
    _rows = wrong[["item", "dimension", "reviewed"]].assign(
        people=wrong["truth"],
        judge=wrong["given"],
        harm=[cases.HARMS[harm].name for harm in wrong["harm"]],
        cause=wrong["cause"],
    )
    # After a promotion no case is picked, so a second press has nothing to act on.
    _listed = list(zip(wrong["item"], wrong["dimension"], strict=True))
    _picked = [_listed.index(place["case"]) if place["case"] in _listed else 0]
    picked = nb.table(
        _rows.loc[:, (_rows != "").any()].reset_index(drop=True),
        selection="single",
        initial_selection=[] if "promoted" in news() else _picked,
        page_size=6,
    )
    picked
    return picked, wrong


@app.cell(hide_code=True)
def _(found, news, part, picked, place, study, version, wrong):
    mo.stop(not len(picked.value), news().get("promoted"))
    case = wrong.iloc[picked.value.index]
    place["case"] = (case["item"].iloc[0], case["dimension"].iloc[0])
    case_card = nb.show(*cases.case_blocks(case, found.opinions, found.shown))
    with desk.own_controls():  # a press that was meant for the case before does nothing
        promote = mo.ui.run_button(label="Make it an example; it leaves dev for good")
    _export = nb.download(
        lambda: sl.side_by_side(study, version.value), "side-by-side.csv", "Download all, side by side"
    )
    nb.stack(case_card, nb.row(promote, _export) if part == "dev" else _export)
    return case, case_card, promote


@app.cell
def _(case, case_card, promote, reload_draft, study, tell):
    mo.stop(not promote.value)
    _item = case["item"].iloc[0]
    with nb.explained():
        _moved = sl.promote(study, _item)
    _done = nb.note(f"{_item} is now an example. Out of dev: {', '.join(_moved)}. Pick another case above.", "good")
    tell({"promoted": nb.stack(case_card, _done), "draft": nb.note(f"The examples now include {_item}.")})
    reload_draft("keep edits")
    return


@app.cell(hide_code=True)
def _(attempt, reload_draft, restore, study, version):
    def _restore():
        tuning.restore(study, version.value)
        return f"The draft now has the instructions and examples of {version.value}."

    if restore.value and attempt("draft", _restore):
        reload_draft("drop edits")
    return


@app.cell(hide_code=True)
def _(news):
    nb.stack(mo.md("## 2. Change one thing"), news().get("draft"))
    return


@app.cell(hide_code=True)
def _(draft_reloaded, opened, typed):
    _study = nb.reread(opened)
    with nb.explained():
        saved = tuning.saved_draft(_study)
    _shown = saved
    if draft_reloaded() == "keep edits" and typed["edit"]:
        _edited, _start = typed["edit"]
        _shown = _edited.rebased(_start, saved)
    _few_shot = dict.fromkeys([*_shown.examples, *_study.parts.index[_study.parts == "fewshot"]])
    instructions = mo.ui.text_area(_shown.instructions, label="Instructions", rows=8, full_width=True, debounce=False)
    model = mo.ui.text(_shown.model, label="Model")
    examples = mo.ui.multiselect(list(_few_shot), value=_shown.examples, label="Examples")
    save = mo.ui.run_button(label="Save the draft")
    nb.stack(
        instructions,
        nb.row(model, examples, save),
        nb.show(blocks.aside("A model is openai/NAME, anthropic/NAME, ollama/NAME, or a Gemini model's bare name.")),
    )
    return examples, instructions, model, save, saved


@app.cell(hide_code=True)
def _(examples, instructions, model, saved, typed):
    draft = tuning.Draft(model.value.strip(), instructions.value, examples.value)
    typed["edit"] = (draft, saved)
    return (draft,)


@app.cell(hide_code=True)
def _(attempt, draft, opened, reload_draft, save, saved):
    def _save():
        tuning.save_draft(nb.reread(opened), draft, saved)
        return "Saved under [judge] in study.toml."

    if save.value:
        attempt("draft", _save)
        reload_draft("keep edits")
    return


@app.cell(hide_code=True)
def _(opened):
    _dimensions = {"(no dimension)": ""} | {name: name for name in opened.dimensions}
    dimension = kept_choice(opened, "judge reworded", "Or reword the guide of", _dimensions)
    dimension
    return (dimension,)


@app.cell(hide_code=True)
def _(dimension, guide_reloaded, opened):
    guide_reloaded()
    mo.stop(not dimension.value)
    with desk.own_controls():
        words = GuideForm(nb.reread(opened), dimension.value)
    boxes = words.boxes
    meaning = mo.ui.dropdown(
        {"No, it is only clearer": False, "Yes: its ratings go stale": True},
        label="Did the meaning change? People read this guide too.",
    )
    reword = mo.ui.run_button(label="Save the guide")
    nb.stack(words.layout(), meaning)
    return boxes, meaning, reword, words


@app.cell(hide_code=True)
def _(boxes, meaning, opened, reword, words):
    boxes  # the warning follows what is typed
    _warning = None
    if meaning.value:
        try:
            _stakes = ratings_at_stake(nb.reread(opened), words.name, **words.typed())
            _warning = nb.note(guide_change.warning(words.name, _stakes), "warn")
        except sl.SkinlabError as _error:
            _warning = nb.note(str(_error), "warn")
    nb.stack(_warning, nb.row(reword))
    return


@app.cell(hide_code=True)
def _(attempt, meaning, opened, reload_guide, reword, words):
    def _reword():
        study = nb.reread(opened)
        ratings_at_stake(study, words.name, **words.typed())  # refuses if no word has changed
        change = sl.edit_guide(study, words.name, meaning_changed=meaning.value, replacing=words.was, **words.typed())
        words.draft.discard()
        return str(change)

    mo.stop(not reword.value)
    nb.needs(meaning.value is not None, "Say first whether the meaning changed.")
    words.draft.keep()
    attempt("guide", _reword)
    reload_guide(None)
    return


@app.cell(hide_code=True)
def _(news, part, place):
    # The button does not depend on the draft, so that a click straight after typing is not lost.
    run = mo.ui.run_button(label="Run on dev" if part == "dev" else "Run", kind="success")
    afresh = mo.ui.checkbox(label="Ask afresh, under a new name", **place.control("afresh"))
    nb.stack(news().get("guide"), mo.md("## 3. See the prompt and its cost, and run it"))
    return afresh, run


@app.cell
def _(afresh, draft, study):
    _settings = {"model": draft.model, "instructions": draft.instructions, "examples": draft.examples}
    with nb.explained():
        name = tuning.version_name(study, draft, afresh=afresh.value)
        prompt = sl.prompt_for(study, tuning.sample_item(study), **_settings)
        forecast = sl.estimate_cost(study, "judge", name, **_settings)
    return forecast, name, prompt


@app.cell(hide_code=True)
def _(afresh, draft, forecast, name, prompt, run, study):
    _is_stored = name in study.sources
    _status = "This draft is the stored version" if _is_stored else "This draft will be stored as"
    _lack = makers.missing_setup(draft.model)
    _button = mo.ui.run_button(label="Run", disabled=True) if _lack else run
    nb.stack(
        mo.accordion({"The exact prompt, for one of the items": prompt}),
        nb.row(_button, nb.html("<span>{text}</span>", text=f"{_status} {name}. {forecast}")),
        afresh if afresh.value or _is_stored else None,
        nb.note(f"{_lack} A key is read when the lab starts.", "lacks") if _lack else None,
    )
    return


@app.cell
def _(afresh, draft, follow_job, job_now, place, reload_draft, run, saved, study, tell):
    mo.stop(not run.value or job_now())
    try:
        tuning.save_draft(study, draft, saved)
        _name = tuning.version_name(study, tuning.saved_draft(study), afresh=afresh.value)
        # This is sl.judge(study, name), on a thread so that Stop can be pressed.
        follow_job(background.start(sl.judge, study, _name))
        place["afresh"] = False
    except (sl.SkinlabError, OSError) as _error:
        tell({"dev": nb.note(str(_error), "bad")})
    reload_draft("keep edits")
    return


@app.cell(hide_code=True)
def _(job_now):
    job = job_now()
    stop = mo.ui.run_button(label="Stop, and keep what came", kind="danger")
    ticker = mo.ui.refresh(default_interval="0.5s")
    return job, stop, ticker


@app.cell(hide_code=True)
def _(follow_job, job, place, stop, tell, ticker):
    ticker.value
    job_panels = {}
    if job:
        _step = job.options.get("part", "dev")
        if stop.value:
            job.stop.set()
        if job.is_running:
            _bar = nb.html(
                '<div class="judge-job"><span>{job.name}: {job.done} of {job.calls} calls</span>'
                '<progress value="{job.done}" max="{job.calls}"></progress>{stop}<span hidden>{ticker}</span></div>',
                job=job,
                stop=stop,
                ticker=ticker,
            )
            job_panels[_step] = nb.stack(_bar, nb.note(job.waiting, "warn") if job.waiting else None)
        else:
            if job.result and job.result.ok:
                place["version"] = job.name
            tell({_step: job.result or nb.note(job.problem, "bad")})
            follow_job(None)
    return (job_panels,)


@app.cell(hide_code=True)
def _(job_panels, news):
    job_panels.get("dev", news().get("dev"))
    return


@app.cell(hide_code=True)
def _(study, version):
    _rivals = {"the version before": None} | {rival: rival for rival in tuning.other_versions(study, version.value)}
    _rivals["accepting everything"] = "accept everything"
    earlier = kept_choice(study, "judge rival", "against", _rivals)
    nb.stack(mo.md("## 4. Compare"), nb.row(nb.html("<b>{name}</b>", name=version.value), earlier))
    return (earlier,)


@app.cell
def _(earlier, study, version):
    with nb.explained():
        comparison = sl.compare_judges(study, version.value, earlier.value)
    comparison
    return (comparison,)


@app.cell(hide_code=True)
def _(comparison):
    mo.stop(comparison.cases.empty)
    _rows = comparison.cases[["item", "dimension", "change", "reason_before", "reason_after"]]
    _table = nb.table(_rows, page_size=6, wrapped_columns=["reason_before", "reason_after"])
    mo.accordion({"Both judges' reasons on those cases": _table})
    return


@app.cell
def _(study, version):
    is_measured = version.value in tuning.measured_on_test(study)
    calibration = sl.calibration(study, version.value, part="test") if is_measured else None
    nb.stack(mo.md("## 5. Measure once on the test set"), nb.note(str(calibration)) if calibration else None)
    return calibration, is_measured


@app.cell(hide_code=True)
def _(calibration, is_measured, study, version):
    if not (study.parts == "test").any():
        _step = blocks.NextStep("set a test set aside.", [command("split", study.argument)])
        mo.stop(True, nb.show(_step))
    if not tuning.can_be_asked(study, version.value):
        mo.stop(is_measured)
        nb.needs(False, f"No model that can be called made {version.value}, so it cannot be measured from here.")
    _source = study.sources[version.value]
    with nb.explained():
        _forecast = sl.estimate_cost(study, "judge", version.value, run=_source.run, part="test", as_made=True)
    mo.stop(is_measured and not _forecast.calls and not calibration.overall.counts.missing)
    _lack = makers.missing_setup(_source.model)
    measure = mo.ui.run_button(
        label="Finish measuring on test" if is_measured else "Measure on test", kind="warn", disabled=bool(_lack)
    )
    _warning = (
        "This is logged, and each further judge measured on the test set must clear a higher bar. "
        f"Do this when you have stopped tuning {version.value}."
    )
    if is_measured:
        _warning = "Some test items have no verdict yet. Asking for them does not raise the bar."
    nb.stack(nb.note(f"{_warning} {_forecast}", "warn"), nb.row(measure), nb.note(_lack, "lacks") if _lack else None)
    return (measure,)


@app.cell
def _(follow_job, measure, study, version):
    mo.stop(not measure.value)
    nb.needs(not background.running(study), "A judge is still running. Let it end or stop it, then press again.")
    _run = study.sources[version.value].run
    follow_job(background.start(sl.judge, study, version.value, run=_run, part="test", as_made=True))
    return


@app.cell(hide_code=True)
def _(job_panels, news):
    job_panels.get("test", news().get("test"))
    return


@app.cell(hide_code=True)
def _(is_measured, study, version):
    mo.stop(not is_measured)
    adopt = mo.ui.run_button(label="Make it the study's judge", disabled=version.value == study.settings.current.judge)
    nb.row(adopt)
    return (adopt,)


@app.cell(hide_code=True)
def _(adopt, attempt, study, version):
    def _adopt():
        tuning.adopt(study, version.value)
        return f"Reports and the gate now use {version.value}."

    if adopt.value:
        attempt("test", _adopt)
    return


if __name__ == "__main__":
    app.run()
