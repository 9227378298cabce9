"""Is it the judge, or the rubric?

A judge cannot be shown to agree with the experts better than they agree with each other. Find that ceiling first, and
you know which of the two needs the work.
"""

import marimo

app = marimo.App(width="medium", app_title="Ceiling · skinlab", css_file="lab.css")

with app.setup:
    from dataclasses import dataclass

    import altair as alt
    import marimo as mo
    import numpy as np
    import pandas as pd

    import skinlab as sl
    import skinlab.views.notebook as nb
    from skinlab.analysis.leading import leading_judge
    from skinlab.analysis.panel import intraclass
    from skinlab.study.guide import edited_guides, ratings_at_stake
    from skinlab.text import command, counted, joined, shortened
    from skinlab.views import agenda, blocks, ceiling, desk, guide_change, rater_pairs, suspect_labels, theme
    from skinlab.views.cases import HARMS
    from skinlab.views.draft import Draft, kept, kept_choice
    from skinlab.views.guide_form import GuideForm
    from skinlab.workflow.labelling.adjudication import arguments, decision, decisions

    MOST_PEOPLE = 16  # in a chart
    MOST_CASES = 500  # in the dropdown; the search reaches the rest
    CASES_AHEAD = 5
    MOST_CHECKBOXES = 8
    DISAGREEMENTS = "Where the people disagree"
    SUSPECTS = "Labels that the judges doubt"
    SETTLED = "Settled cases"


@app.cell
def _():
    study = nb.current_study()
    nb.header(study, __file__)
    return (study,)


@app.cell(hide_code=True)
def _(study):
    # A cell that calls one of these runs again after each decision, or after each edit of the guide.
    last_decision, decided = mo.state(Outcome())
    last_edit, edited = mo.state(Outcome())
    # The cases to open, by title: the first of them that is listed.
    place = Draft(study, "ceiling case", {"titles": ()})
    return decided, edited, last_decision, last_edit, place


@app.cell(hide_code=True)
def _(study):
    _judges = {name: name for name in study.names("judge")} | {"(none)": ""}
    judge = kept_choice(study, "ceiling judge", "Judge", _judges, leading_judge(study))
    _dimensions = {"All dimensions": None} | {name: name for name in study.dimensions}
    dimension = kept_choice(study, "ceiling dimension", "Dimension", _dimensions)
    nb.stack(
        mo.md("""
        ## First, the people
        Leave the judge out for a moment. Take two people who saw the same thing, before anyone settled their
        differences, and ask how often they gave the same answer. That is their inter-rater agreement.
        """),
        desk.style(),
    )
    return dimension, judge


@app.cell
def _(last_edit, study):
    last_edit()
    people = sl.ceiling(study, judge="")
    nb.needs(
        people.raters,
        "No two people have labels on the same thing, so this study has no ceiling, and the cause of a low kappa is "
        "unknown. Have a second person rate some of the same items:",
        command("sheet", study.argument, "--rater", "NAME", "--panel", 40),
    )
    nb.note(blocks.sentences(ceiling.finding(people), ceiling.diagnosis(people), ceiling.where_people_differ(people)))
    return (people,)


@app.cell(hide_code=True)
def _(judge, people):
    nb.stack(
        nb.prose(
            """
            ## Then the judge, on equal terms
            Now put the judge in the chair of one of the {n} people. It is compared with single people, as they are with
            each other: matching their *joint* answer is easier, and would flatter it. A better prompt can help only
            where the people agree and the judge trails them.
            """,
            n=len(people.raters),
        ),
        judge,
    )
    return


@app.cell
def _(judge, people, study):
    result = sl.ceiling(study, judge=judge.value) if judge.value else people  # shown alone, it gives its whole view
    return (result,)


@app.cell(hide_code=True)
def _(people, result):
    _is_news = ceiling.diagnosis(result) != ceiling.diagnosis(people)
    _advice = ceiling.DIAGNOSES[result.overall.diagnosis].advice
    nb.show(
        blocks.Note(blocks.sentences(ceiling.diagnosis(result) if _is_news else "", _advice)),
        *ceiling.details(result),
    )
    return


@app.cell(hide_code=True)
def _(result, study):
    mo.stop(not any(scale.ordered for scale in study.dimensions.values()))

    def _with_icc():
        return nb.show(ceiling.table(result, intraclass(study)), ceiling.small_print(result, with_icc=True))

    mo.accordion({"The same, with the intraclass correlation": _with_icc}, lazy=True)
    return


@app.cell(hide_code=True)
def _(dimension, people):
    nb.stack(
        nb.prose(
            """
            ## Who agrees with whom
            An average over {n} people can hide one who reads the guide differently. If every low pair has the same
            name in it, talk to that person. If all pairs are low, mend the guide.
            """,
            n=len(people.raters),
        ),
        dimension if len(dimension.options) > 2 else None,
    )
    return


@app.cell
def _(dimension, result, study):
    pairs = sl.rater_pairs(study, result.judge, dimension.value, most_people=MOST_PEOPLE)
    nb.stack(rater_pairs.chart(pairs, result.thresholds, people=len(result.raters)))
    return


@app.cell
def _(result, study):
    leanings = sl.leanings(study, result.judge)
    return (leanings,)


@app.cell(hide_code=True)
def _(leanings, result):
    nb.stack(
        mo.md("""
        ## Who is stricter, and on what
        Two people can rank everything alike and still draw the line in different places. That is the easiest
        disagreement to cure: put an example from each side of the line in the guide.
        """),
        strictness_chart(leanings, result.reviews)
        if len(leanings)
        else "Nobody counts as stricter on a scale with no order. If it has one, set ordered = true in study.toml.",
    )
    return


@app.cell(hide_code=True)
def _(people):
    _advice = nb.note("Nowhere: the people's estimate reaches the threshold wherever it could be measured.", "good")
    if people.unsure:
        _advice = nb.stack(
            nb.note(f"Soften the wording on {joined(people.unsure, 20)}.", "warn"),
            nb.download(unsure_table(people), "unsure-dimensions.csv", "Download these dimensions"),
        )
    nb.stack(
        mo.md("""
        ## Where the product should sound less sure
        Where experts cannot agree, the product should not speak as if they did. Hedge what customers read on
        those dimensions, and keep plain statements for the rest.
        """),
        _advice,
    )
    return


@app.cell(hide_code=True)
def _(result):
    mo.stop(not result.judge)
    mo.md("""
    ## A second opinion
    The alternative annotator test (Calderon, Reichart and Dror, 2025) leaves each person out in turn, and asks
    whether the judge matches the others as well as that person does.
    """)
    return


@app.cell
def _(result, study):
    mo.stop(not result.judge)
    mo.accordion({"Run the test": lambda: sl.second_opinion(study, result.judge)}, lazy=True)
    return


@app.cell(hide_code=True)
def _(study):
    _first = DISAGREEMENTS if sl.ceiling(study, judge="").raters else SUSPECTS
    listing = kept_choice(study, "ceiling list", "List", [DISAGREEMENTS, SUSPECTS, SETTLED], _first)
    search = mo.ui.text(label="Search", placeholder="Item or dimension", **kept(study, "ceiling search", ""))
    nb.stack(
        mo.md("""
        ## Settle the hard cases
        Take the people through their disagreements, most harmful first. With one expert, go through the labels that
        the judges most firmly contradict. For each case, agree on the acceptable values and write the sentence that
        the guide lacked. The decision becomes the gold label; the ceiling still rests on what each person said alone.
        """),
        nb.row(listing, search),
    )
    return listing, search


@app.cell
def _(last_decision, last_edit, listing, study):
    last_decision(), last_edit()
    with nb.explained():
        if listing.value == DISAGREEMENTS:
            cases = Cases.of_agenda(sl.agenda(study))
        elif listing.value == SUSPECTS:
            cases = Cases.of_suspects(sl.suspect_labels(study))
        else:
            cases = Cases.of_decisions(decisions(study))
    nb.note(cases.finding)
    return (cases,)


@app.cell(hide_code=True)
def _(cases, last_decision, place, search):
    listed = cases.matching(search.value, keep=last_decision().refused)
    _titles = dict(zip(listed["title"], listed.index, strict=True))
    _first = next((_titles[title] for title in place["titles"] if title in _titles), None)
    case = nb.choice("Case", _titles, _first) if _titles else None
    return case, listed


@app.cell(hide_code=True)
def _(case, last_decision, listed, place, study):
    mo.stop(case is None, nb.stack(last_decision().note, "No case is listed."))
    ahead = listed.loc[case.value :]
    place["titles"] = tuple(ahead["title"][:1])
    with desk.own_controls():
        form = DecisionForm(study, ahead["item"].iloc[0], ahead["dimension"].iloc[0])
        record = mo.ui.run_button(label="Record the decision", kind="success")
    nb.stack(
        nb.show(blocks.table(ahead.drop(columns="title").rename(columns=str.capitalize), most=CASES_AHEAD)),
        f"The list stops at {MOST_CASES} cases. Search to reach the others." if len(listed) == MOST_CASES else None,
        case,
        form.layout(),
        record,
        last_decision().note,
    )
    return ahead, form, record


@app.cell
def _(ahead, decided, form, place, record, study):
    mo.stop(not record.value or form.draft.is_echo)
    try:
        # With `replacing`, a decision that was made meanwhile in another tab is not overwritten.
        sl.decide(study, form.item, form.dimension, form.values(), sentence=form.sentence(), replacing=form.stored)
    except sl.SkinlabError as refusal:
        form.draft.keep()
        decided(Outcome(nb.note(str(refusal), "bad"), refused=ahead.head(1)))
    else:
        form.draft.discard()
        place["titles"] = tuple(ahead["title"][1:])
        _settled = f"Settled {form.item} on {form.dimension}. To correct that, choose “{SETTLED}” under List."
        decided(Outcome(nb.note(_settled, "good")))
    return


@app.cell(hide_code=True)
def _(study):
    _dimensions = {"(choose a dimension)": ""} | {name: name for name in study.dimensions}
    reworded = kept_choice(study, "ceiling reworded", "Reword", _dimensions, next(iter(edited_guides(study)), ""))
    mo.md("""
    ## The labelling guide
    The rubric and those sentences make the guide for the next round. If a decision calls for other words in the
    rubric itself, say whether its meaning changes: only then do that dimension's labels and scores go stale.
    """)
    return (reworded,)


@app.cell
def _(reworded, study):
    nb.row(mo.download(lambda: sl.labelling_guide(study).encode(), "guide.txt", label="Download the guide"), reworded)
    return


@app.cell(hide_code=True)
def _(last_edit, reworded, study):
    _by_hand = None
    if _names := edited_guides(study):
        _by_hand = nb.note(f"The guide of {joined(_names)} was edited in study.toml. Did its meaning change?", "warn")
    mo.stop(not reworded.value, _by_hand)
    with desk.own_controls():
        words = GuideForm(study, reworded.value)
        same = mo.ui.run_button(label="Save: the meaning is the same")
        different = mo.ui.run_button(label="Save: the meaning changed", kind="warn")
    nb.stack(_by_hand, words.layout(), nb.row(same, different), last_edit().note)
    return different, same, words


@app.cell(hide_code=True)
def _(different, study, words):
    confirm = mo.ui.run_button(label="Yes, the meaning changed", kind="danger")
    cancel = mo.ui.run_button(label="Cancel")
    if different.value:
        with nb.explained():
            _at_stake = ratings_at_stake(study, words.name, **words.typed())
        mo.output.replace(
            nb.stack(nb.note(guide_change.warning(words.name, _at_stake), "bad"), nb.row(confirm, cancel))
        )
    return cancel, confirm


@app.cell
def _(cancel, confirm, edited, same, study, words):
    if cancel.value:
        edited(Outcome())
    mo.stop(not (same.value or confirm.value) or words.draft.is_echo)
    try:
        ratings_at_stake(study, words.name, **words.typed())  # refuses if no word has changed
        change = sl.edit_guide(study, words.name, meaning_changed=confirm.value, replacing=words.was, **words.typed())
    except sl.SkinlabError as problem:
        words.draft.keep()
        edited(Outcome(nb.note(str(problem), "bad")))
    else:
        words.draft.discard()
        edited(Outcome(nb.note(str(change), "good")))
    return


@app.class_definition(hide_code=True)
@dataclass(frozen=True, eq=False)
class Outcome:
    """What became of the last press of a button."""

    note: mo.Html | None = None
    refused: pd.DataFrame | None = None  # a case whose decision was not saved, and which must stay in view


@app.class_definition(hide_code=True)
@dataclass(frozen=True)
class Cases:
    """Cases to decide on: `rows` has item, dimension, and whatever else the list shows."""

    finding: str
    rows: pd.DataFrame

    @classmethod
    def of_agenda(cls, disputes):
        waiting = disputes[disputes["agreed"] == ""]
        rows = waiting[["item", "dimension"]].assign(harm=[HARMS[harm] for harm in waiting["harm"]])
        return cls(agenda.finding(disputes), rows.assign(answers=waiting["answers"]))

    @classmethod
    def of_suspects(cls, suspects):
        shown = pd.DataFrame(suspect_labels.table(suspects, most=None).columns).iloc[:, 2:]
        return cls(str(suspects), suspects.table[["item", "dimension"]].join(shown))

    @classmethod
    def of_decisions(cls, settled):
        return cls(f"{counted(len(settled), 'case')} settled. Record a new decision to correct one.", settled[::-1])

    def matching(self, words, keep=None):
        """The rows that hold these words, each with a `title`. The row `keep` is put back if it has left the list."""
        rows = self.rows.assign(title=self.rows["item"] + " · " + self.rows["dimension"])
        if keep is not None and keep.columns.equals(rows.columns) and not keep["title"].isin(rows["title"]).any():
            rows = pd.concat([keep, rows])
        texts = rows.select_dtypes("str")
        holds = [texts[column].str.contains(words.strip(), case=False, regex=False) for column in texts]
        return rows[np.any(holds, axis=0)].head(MOST_CASES).reset_index(drop=True)


@app.class_definition(hide_code=True)
class DecisionForm:
    """One case's acceptable values and sentence. It starts from the decision that holds, if there is one."""

    def __init__(self, study, item, dimension):
        self.study = study
        self.item = item
        self.dimension = dimension
        self.scale = study.dimensions[dimension]
        self.stored = decision(study, item, dimension)
        agreed, sentence = self.stored
        saved = {("value", value): value in agreed for value in self.scale.values}
        saved |= {"sentence": sentence, "several": agreed}
        self.draft = Draft(study, ("decision", item, dimension, self.scale.version), saved)
        self.text = mo.ui.text(
            placeholder="The sentence that settles it",
            full_width=True,
            debounce=False,
            **self.draft.control("sentence"),
        )
        if len(self.scale.values) <= MOST_CHECKBOXES:
            self.boxes = [
                mo.ui.checkbox(label=literal(value), **self.draft.control(("value", value)))
                for value in self.scale.values
            ]
        else:
            self.boxes = [mo.ui.multiselect(list(self.scale.values), **self.draft.control("several"))]

    def values(self):
        """The chosen values. Those that were agreed before keep their order, since the first is the best."""
        if len(self.scale.values) > MOST_CHECKBOXES:
            return self.draft["several"]
        in_order = dict.fromkeys([*self.stored[0], *self.scale.values])
        return [value for value in in_order if self.draft["value", value]]

    def sentence(self):
        return self.draft["sentence"]

    def layout(self):
        """The item beside its guide, what each person said, and the controls."""
        answers = arguments(self.study, self.item, self.dimension)
        columns = {"Rater": "rater", "Score": "reviewed", "Answer": "answer", "Reason": "reason"}
        parts = [nb.show(blocks.table({heading: answers[column] for heading, column in columns.items()}))]
        agreed, sentence = self.stored
        if agreed:
            parts.append(nb.note(f"Settled as {' or '.join(agreed)}: {sentence}"))
        parts.append(nb.stack(nb.row(nb.html("<span>Acceptable values</span>"), *self.boxes), self.text))
        pair = {
            name: self.study.items.at[self.item, column] for name, column in zip("ab", self.scale.pair, strict=False)
        }
        card = desk.item_card(self.study, self.item, self.study.run(), without=self.scale.pair)
        return desk.desk(card, [desk.cell(self.dimension, self.scale, *parts, pair=pair)], key=str(id(self)))


@app.function(hide_code=True)
def literal(text):
    """A control's label is read as Markdown, so every character of a study's text goes in by its number."""
    return "".join(f"&#{ord(character)};" for character in text)


@app.function(hide_code=True)
def unsure_table(people):
    """The dimensions on which the product should sound less sure, for its developers."""
    rows = people.dimensions[people.dimensions["dimension"].isin(people.unsure)]
    columns = {"agreement": "same_answer", "people": "kappa", "people_low": "low", "people_high": "high"}
    table = rows[["dimension", *columns, "items"]].rename(columns=columns).round(3)
    return table.assign(evidence=np.where(rows["dimension"].isin(people.vague), "shown", "likely"))


@app.function(hide_code=True)
def strictness_chart(leanings, reviews):
    """A grid of who gives less than the others, on what. Only clear leanings are coloured."""
    busiest = leanings.groupby("rater")["n"].sum().nlargest(MOST_PEOPLE).index
    rows = leanings[leanings["rater"].isin(busiest)].sort_values(["is_judge", "rater"])
    is_clear = (rows["lean_high"] < 0) | (rows["lean_low"] > 0)
    strength = rows["lean"].abs() / (rows["lean"].abs().max() or 1)
    rows = rows.assign(
        clear=is_clear,
        text=[f"{lean * 100:+z.0f}" if reviews else f"{lean:+z.2f}" for lean in rows["lean"]],
        colour=np.where(rows["lean"] < 0, theme.PALETTE[1], theme.PALETTE[4]),
        shade=np.where(is_clear, 0.25 + 0.65 * strength, 0),
    )
    raters = list(rows["rater"].unique())
    is_crowded = len(raters) > 4
    base = alt.Chart(rows).encode(
        x=alt.X("rater:N", sort=raters, title=None, axis={"orient": "top", "labelAngle": -30 if is_crowded else 0}),
        y=alt.Y("dimension:N", sort=list(leanings["dimension"].unique()), title=None),
        tooltip=[
            "rater:N",
            "dimension:N",
            "n:Q",
            *(alt.Tooltip(f"lean_{end}:Q", format=".2f") for end in ("low", "high")),
        ],
    )
    tiles = base.mark_rect(stroke="white", strokeWidth=2).encode(
        fill=alt.Fill("colour:N", scale=None), fillOpacity=alt.FillOpacity("shade:Q", scale=None)
    )
    ink = alt.condition("datum.clear", alt.value(theme.INK), alt.value(theme.MUTED))
    grid = alt.layer(tiles, base.mark_text().encode(text="text:N", color=ink))

    finding = "No person is clearly stricter than the others"
    strict = rows[is_clear & ~rows["is_judge"] & (rows["lean"] < 0)]
    if len(strict):
        strictest = strict.loc[strict["lean"].idxmin()]
        finding = f"The strictest person is “{shortened(strictest['rater'])}”, on {strictest['dimension']}"
    unit = "share accepted, in points" if reviews else "mean score, in steps of the scale"
    how_to_read = (
        f"Each rater's {unit}, minus the other people's on the same cases. Orange is stricter and blue more "
        "generous; a grey figure may be chance."
    )
    if leanings["rater"].nunique() > MOST_PEOPLE:
        how_to_read += f" Only the {MOST_PEOPLE} busiest raters are drawn."
    # A width in pixels shrinks to fit a phone. With many raters, the grid scrolls instead.
    width = 80 * len(raters) if len(raters) <= 8 else {"step": 48}
    return theme.styled(grid.properties(width=width, height={"step": 26}), finding, how_to_read)


if __name__ == "__main__":
    app.run()
