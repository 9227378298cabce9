"""What would you say?

Label the golden set one item at a time. This page shows no judge and no other rater. Each item is saved as you go, so
you can stop at any time and come back under the same name.
"""

import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="Label · skinlab", css_file="lab.css")

with app.setup:
    from dataclasses import dataclass, replace
    from uuid import uuid4

    import marimo as mo

    import skinlab as sl
    import skinlab.views.notebook as nb
    from skinlab.text import joined
    from skinlab.views import desk
    from skinlab.views.draft import Draft
    from skinlab.workflow.labelling.answering import labelled_by, questions

    # Each task's options for sl.assignment.
    TASKS = {
        "The whole golden set": {},
        "The panel's 40 items": {"panel": 40},
        "Only what is unknown of this run": {"unknown": True},
        "My own values, with no score shown": {"direct": True},
    }
    MOST_BUTTONS = 8  # a longer scale is a dropdown


@app.cell
def _():
    study = nb.current_study()
    nb.header(study, __file__)
    return (study,)


@app.cell(hide_code=True)
def _(study):
    # The name and the task are kept in the page's address, so that a reload goes on where the rater was.
    _address = mo.query_params()
    _asked = _address.get("task")
    name = mo.ui.text(
        str(_address.get("name") or ""), label="Your name", on_change=lambda typed: _address.set("name", typed)
    )
    task = mo.ui.dropdown(
        list(TASKS),
        value=_asked if _asked in list(TASKS) else next(iter(TASKS)),
        label="Task",
        allow_select_none=False,
        on_change=lambda chosen: _address.set("task", chosen),
    )
    _who = nb.html('<div class="label-who">{controls}</div>', controls=nb.row(name, task))
    nb.stack(_who, desk.style(), form_style(), enter_goes_on())
    return name, task


@app.cell(hide_code=True)
def _(name, study, task):
    # Another name or another task starts afresh.
    _ = task.value
    nb.needs(not study.frozen, "This quarter is frozen, so it takes no labels. Open the lab on the live study.")
    nb.needs(name.value.strip(), "Type your name and press Enter to begin, or to go on where you stopped.")
    place, go_to = mo.state(Place(takes_focus=False))
    return go_to, place


@app.cell
def _(name, place, study, task):
    # The cases that this person is asked about, with the answers that they have given so far.
    with nb.explained():
        work = sl.assignment(study, name.value, **TASKS[task.value])
        asked = sl.assignment(study, name.value, **place().correcting) if place().correcting else work
    item = place().item if (asked.cells["item"] == place().item).any() else work.next_item(place().skipped)
    return asked, item, work


@app.cell(hide_code=True)
def _(asked, item, place, study, work):
    with desk.own_controls():
        form = Form(study, asked, item)
        earlier = earlier_items(study, work.rater)
        save = mo.ui.run_button(label="Save and go on", kind="success")
        skip = mo.ui.run_button(label="Leave it as it is" if place().correcting else "Skip for now")
        correct = mo.ui.run_button(label="Correct it")
    nb.stack(
        progress(work, place()),
        form.layout(takes_focus=place().takes_focus)
        if form.questions
        else nb.note("Nothing is left to label.", "good"),
        nb.html('<div class="label-save">{buttons}</div>', buttons=nb.row(save, skip)) if form.questions else None,
    )
    return correct, earlier, form, save, skip


@app.cell
def _(asked, form, go_to, item, place, save, study):
    mo.stop(not save.value)
    try:
        sl.save_labels(study, asked, item, form.answers())  # as in {"redness": {"acceptable": "yes"}}
    except (sl.TableError, OSError) as problems:
        mo.stop(True, nb.html('<div role="alert">{note}</div>', note=nb.note(str(problems), "bad")))
    except sl.SkinlabError as refusal:  # the study has changed meanwhile: show it, with what was typed
        form.draft.keep()
        go_to(replace(place(), item=item, warning=str(refusal), saved="", takes_focus=True))
    else:
        form.draft.discard()
        go_to(after_saving(form, place()))
    return


@app.cell(hide_code=True)
def _(correct, earlier):
    nb.stack(
        None if earlier is None else nb.row(earlier, correct),
        nb.html(
            '<p class="aside">By keyboard: Enter goes to the next question, and at last to Save. A first letter, a '
            "digit or an arrow chooses an answer. Tab reaches the rest.</p>"
        ),
    )
    return


@app.cell(hide_code=True)
def _(correct, earlier, form, go_to, item, place, skip):
    _skipped = place().skipped
    if skip.value and place().correcting:
        form.draft.discard()
        go_to(Place(skipped=_skipped))
    elif skip.value:
        go_to(Place(skipped=(*_skipped, item)))
    elif correct.value:
        go_to(Place(skipped=_skipped, item=earlier.value["items"][0], correcting=earlier.value))
    return


@app.class_definition(hide_code=True)
@dataclass(frozen=True)
class Place:
    """Where the rater is: at `item`, or else at the next open one."""

    skipped: tuple = ()
    item: str | None = None
    correcting: dict | None = None  # the options of sl.assignment that bring an earlier item back
    saved: str = ""  # the item that has just been saved
    warning: str = ""
    takes_focus: bool = True  # not while the name or the task is being chosen


@app.function(hide_code=True)
def after_saving(form, place):
    """An item with an open question stays the next one, so the page says why."""
    still_open = form.unanswered()
    if not still_open or place.correcting:
        return Place(skipped=place.skipped, saved=form.item)
    warning = f"Saved, but {form.item} has no answer yet on {joined(still_open)}. Answer, or skip it for now."
    return Place(skipped=place.skipped, warning=warning)


@app.class_definition(hide_code=True)
class Form:
    """One item's controls. They start from the saved answers, and from whatever was typed and not saved."""

    def __init__(self, study, work, item):
        self.study = study
        self.work = work
        self.item = item
        self.questions = questions(study, work, item) if item else []
        saved = {
            (question.dimension, field): text for question in self.questions for field, text in question.answer.items()
        }
        asked = tuple((question.dimension, question.scale.version, question.score) for question in self.questions)
        self.draft = Draft(study, ("label", work.rater, work.run, item, asked), saved)
        self.controls = {question.dimension: self._controls(question) for question in self.questions}

    def answers(self):
        """What is on screen, as sl.save_labels takes it."""
        return {
            question.dimension: {field: self.draft[question.dimension, field] for field in question.answer}
            for question in self.questions
        }

    def unanswered(self):
        """The dimensions with no answer, on screen or saved."""
        typed = self.answers()
        return [
            question.dimension
            for question in self.questions
            if not any([*typed[question.dimension].values(), *question.answer.values()])
        ]

    def layout(self, *, takes_focus):
        """The item beside its questions. A button above it can take the focus."""
        # A pair's columns are named only where another question needs them: the names tell which side is which.
        unnamed = set.intersection(*(set(question.scale.pair) for question in self.questions))
        card = desk.item_card(self.study, self.item, self.work.run, without=unnamed)
        start = '<div><button class="label-start" {focus} aria-label="Label {item}"></button>{card}</div>'
        card = nb.html(start, item=self.item, card=card, focus="autofocus" if takes_focus else "")
        return desk.desk(card, [self._cell(question) for question in self.questions], key=uuid4().hex)

    def _controls(self, question):
        def kept(field, options=None):
            tie = self.draft.control((question.dimension, field))
            return tie if options is None or tie["value"] in options else tie | {"value": None}

        def buttons(field, options):
            return mo.ui.radio(options, inline=True, **kept(field, options))

        def dropdown(field, options, label):
            return mo.ui.dropdown(options, label=label, **kept(field, options))

        values = list(question.scale.values)
        hint = "Reason, if you reject" if self.work.reviews else "Reason, if any"
        reason = mo.ui.text(placeholder=hint, full_width=True, debounce=False, **kept("reason"))
        if not self.work.reviews:
            ratings = list(dict.fromkeys([*values, "abstain"]))
            is_short = len(values) <= MOST_BUTTONS
            return [buttons("rating", ratings) if is_short else dropdown("rating", ratings, "Rating"), reason]
        choices = [buttons("acceptable", ["yes", "no", "abstain"]), dropdown("correction", values, "If not, it is")]
        if causes := list(self.study.settings.causes):
            choices.append(dropdown("cause", causes, "Cause"))
        return [*choices, reason]

    def _cell(self, question):
        *choices, reason = self.controls[question.dimension]
        parts = []
        if question.score:
            asks = '<p class="score">Is <b>{question.score}</b> acceptable? <span>{question.explanation}</span></p>'
            parts.append(nb.html(asks, question=question))
        if saved := ", ".join(filter(None, question.answer.values())):
            parts.append(nb.html('<p class="saved">Your saved answer: {saved}</p>', saved=saved))
        parts += [nb.html('<div class="controls">{choices}</div>', choices=choices), reason]
        return desk.cell(question.dimension, question.scale, *parts, score=question.score, pair=question.pair)


@app.function(hide_code=True)
def earlier_items(study, rater):
    """A dropdown of the items that this person has labelled, latest first; None if there are none."""
    labelled = labelled_by(study, rater)
    is_ambiguous = labelled["item"].duplicated(keep=False)
    options = {}
    for (item, run, direct), needs_more in zip(labelled.to_numpy().tolist(), is_ambiguous, strict=True):
        kind = f"{'own values' if direct else 'review'} {run}".strip()
        options[f"{item} ({kind})" if needs_more else item] = {"items": [item], "run": run, "direct": direct}
    if not options:
        return None
    return mo.ui.dropdown(options, value=next(iter(options)), label="Your earlier labels", allow_select_none=False)


@app.function(hide_code=True)
def progress(work, place):
    """A bar beside the assignment's own words, and what became of the last save."""
    return nb.html(
        '<div role="status"><p class="label-progress"><progress value="{done}" max="{cells}"></progress>'
        "<span>{words}</span><b>{saved}</b></p>{warning}</div>",
        done=work.cells["done"].sum(),
        cells=len(work.cells),
        words=str(work),
        saved=f"Saved {place.saved}" if place.saved else "",
        warning=nb.note(place.warning, "warn") if place.warning else "",
    )


@app.function(hide_code=True)
def form_style():
    """The look of this page's own parts."""
    return mo.Html("""<style>
    .label-progress { display: flex; flex-wrap: wrap; align-items: center; gap: 0 0.8rem; color: var(--grey); }
    .label-progress { scroll-margin-top: 0.8rem; }
    .label-progress b { color: var(--ink); }
    .label-progress progress { flex: 0 1 14rem; height: 0.6rem; accent-color: var(--blue); }
    .label-progress + .lab-note { margin-top: 0.9rem; }
    .label-start { display: block; width: 1px; height: 1px; outline: none; }
    .label-cell .score b { padding: 0.05rem 0.5rem; border-radius: 4px; background: var(--ink); color: white; }
    .label-cell .score span { color: var(--grey); font-style: italic; }
    .label-cell .saved { color: var(--blue); font-size: 0.85rem; }
    .label-cell .controls { display: flex; flex-wrap: wrap; gap: 0.3rem 1rem; align-items: center; margin: 0.4rem 0; }
    </style>""")


@app.function(hide_code=True)
def enter_goes_on():
    """Make Enter go to the next question, and bring a new item to the top. Only a frame may run a script."""
    script = """<script>
    const nameInAddress = () => new URLSearchParams(parent.location.search).get("name");
    parent.document.addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
      if (event.key !== "Enter" || !event.target.matches("body, .label-start, :is(.label-who, .label-cell) *")) return;
      const stops = [...parent.document.querySelectorAll(".label-cell, .label-save")];
      const next = stops[stops.indexOf(event.target.closest(".label-cell")) + 1];
      const name = event.composedPath()[0];
      const isNewName = name.matches("input") && event.target.closest(".label-who") && name.value !== nameInAddress();
      if (!next || isNewName) return;
      const inside = next.querySelector("marimo-radio, marimo-dropdown, marimo-button").shadowRoot;
      (inside.querySelector("[aria-checked=true]") ?? inside.querySelector("button, select")).focus();
      event.preventDefault();
      event.stopPropagation();
    }, true);
    parent.document.addEventListener("focusin", (event) => {
      if (event.target.matches(".label-start")) parent.document.querySelector(".label-progress").scrollIntoView();
    });
    </script>"""
    return nb.html("<div hidden>{frame}</div>", frame=mo.iframe(script))


if __name__ == "__main__":
    app.run()
