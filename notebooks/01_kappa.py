"""What is kappa, and why not just count agreement?

A lesson of about twenty minutes, for someone who has never met it. Guess first, then look: a wrong guess teaches
most. Its raters are made up, until the last step, which takes your own file.
"""

import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="Kappa · skinlab", css_file="lab.css")

with app.setup:
    import math
    import re
    from dataclasses import dataclass
    from typing import NamedTuple

    import altair as alt
    import marimo as mo
    import numpy as np
    import pandas as pd

    import skinlab as sl
    import skinlab.views.notebook as nb
    from skinlab.views import blocks, import_form, theme
    from skinlab.views.draft import kept, kept_choice, kept_slider
    from skinlab.views.interval_chart import interval_chart

    SCORES = 100
    BAD_SCORES = 10
    WORK_ALONE = 0.6
    GATE = 0.7


@app.cell(hide_code=True)
def _():
    _style = """<style>
    .lesson-tiles { display: flex; flex-wrap: wrap; align-items: center; gap: 1rem 2rem; }
    .lesson-tiles .hundred { display: grid; grid-template-columns: repeat(20, 1fr); gap: 3px; width: min(497px, 100%); }
    .lesson-tiles ul { font-size: 0.95rem; line-height: 1.7; }
    .lesson-tiles li { display: flex; align-items: center; gap: 0.5rem; }
    .lesson-tiles li i { width: 22px; }
    .lesson-tiles i { display: block; aspect-ratio: 1; border-radius: 18%; background-color: #cfe3f1; }
    .lesson-tiles i.bad { background-color: var(--orange); border-radius: 50%; }
    .lesson-tiles i.flagged { background-image: radial-gradient(circle, var(--ink) 29%, transparent 35%); }
    .lesson-equation { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0 0.3rem; }
    .lesson-equation > * { display: block; padding: 0.5rem 0; }
    .lesson-ruler { display: flex; max-width: 46rem; height: 1.6rem; border: 1px solid var(--grey); }
    .lesson-ruler .chance { background: #c9ced4; }
    .lesson-ruler .earned { background: var(--blue); }
    .lesson-ask { max-width: 46rem; padding: 0.7rem 1rem; border: 1px dashed var(--blue); border-radius: 6px; }
    .lesson-ask { font-size: 1rem; }
    .lesson-ask > b { color: var(--blue); }
    .lesson-counts { width: fit-content; font-size: 0.95rem; font-variant-numeric: tabular-nums; }
    .lesson-counts :is(th, td) { padding: 0.3rem 0 0.3rem 1rem; border-bottom: 1px solid var(--rule); text-align: end; }
    .lesson-counts th:first-child { padding-left: 0; text-align: start; }
    </style>"""
    nb.html("{style}{header}", style=mo.Html(_style), header=nb.header(nb.current_study(), __file__))
    return


@app.cell(hide_code=True)
def _():
    ninety = guess("ninety", "About nine", "At least five", "Perhaps none", right="Perhaps none")
    nb.stack(
        mo.md("""
        ## 1. A judge that is right 90% of the time
        A system has scored 100 products, and an expert has checked every score. Ten are bad. You would like a model,
        the *judge*, to do the checking from now on.
        """),
        tiles(expert_labels()),
        ask("A judge agrees with the expert on 90 of the 100. How many of the ten bad scores did it catch?", ninety),
    )
    return (ninety,)


@app.cell
def _():
    expert = expert_labels()  # "good" or "bad", for each of 100 scores
    lazy_judge = ["good"] * 100
    lazy_agreement = sl.agreement(expert, lazy_judge)
    return expert, lazy_agreement, lazy_judge


@app.cell(hide_code=True)
def _(expert, lazy_agreement, lazy_judge, ninety):
    mo.stop(ninety.value is None)
    nb.stack(
        reveal(
            ninety.value,
            "This judge accepts everything without reading it. It catches nothing, and still agrees "
            f"{lazy_agreement.value:.0%} of the time, because 90% of the scores are good. When one answer is common, "
            "agreement is cheap.",
        ),
        tiles(expert, lazy_judge),
    )
    return


@app.cell(hide_code=True)
def _(expert):
    careful_judge = judge_labels(caught=6, false_alarms=2)
    lucky = guess("lucky", "About 50", "About 84", "About 94", right="About 84")
    times = mo.ui.slider(1, 300, label="Shuffles", **kept_slider("kappa times", 1))
    nb.stack(
        mo.md("""
        ## 2. How much agreement is free?
        Here is a judge that does read. A dot marks each score that it flags. It catches six and raises two false
        alarms, so it agrees with the expert on 94. To learn how much of that is skill, take the skill away.
        """),
        tiles(expert, careful_judge),
        ask("Scatter its eight flags at random. On how many of the 100 does it still agree?", lucky),
    )
    return careful_judge, lucky, times


@app.cell(hide_code=True)
def _(careful_judge, expert, lucky, times):
    mo.stop(lucky.value is None)
    nb.stack(
        reveal(
            lucky.value,
            "Most tiles are good and most go unflagged, so the two meet by luck. Drag the slider to shuffle again, and "
            f"watch the average settle near {chance_agreement(expert, careful_judge):.1%}. That is chance agreement: "
            "90% × 92% for both accepting, plus 10% × 8% for both rejecting.",
        ),
        times,
    )
    return


@app.cell(hide_code=True)
def _(careful_judge, expert, lucky, times):
    mo.stop(lucky.value is None)
    _deals = shuffled(careful_judge, times.value)
    nb.stack(tiles(expert, _deals[-1]), luck_chart((_deals == expert).sum(axis=1)))
    return


@app.cell(hide_code=True)
def _():
    caught = mo.ui.slider(0, 10, label="Caught", **kept_slider("kappa caught", 6))
    false_alarms = mo.ui.slider(0, 90, label="False alarms", **kept_slider("kappa false_alarms", 2))
    nb.stack(
        mo.md("""
        ## 3. Kappa is the share of the rest
        Luck gives some agreement for nothing. **Cohen's kappa** asks how much of the *remainder* the judge earned: 0 is
        no better than luck, and 1 is perfect. In Python it is `sl.kappa(expert, judge)`, on two lists of labels.

        Build a judge of your own. Can you find one that agrees less than 90% of the time, and still has a kappa above
        0.5?
        """),
        nb.row(caught, false_alarms),
    )
    return caught, false_alarms


@app.cell
def _(caught, expert, false_alarms):
    judge = judge_labels(caught.value, false_alarms.value)
    agreement = sl.agreement(expert, judge)
    kappa = sl.kappa(expert, judge)  # .value, and its 95% interval from .low to .high
    return agreement, judge, kappa


@app.cell(hide_code=True)
def _(agreement, expert, judge, kappa):
    _praise = None
    if agreement.value < 0.9 and kappa.value > 0.5:
        _praise = nb.note(
            f"You found one. It agrees on only {agreement.value:.0%}, less than the judge that reads nothing, and has "
            f"a kappa of {kappa.value:.2f}: it catches the bad scores, and pays with false alarms.",
            "good",
        )
    nb.stack(tiles(expert, judge), formula(agreement.value, chance_agreement(expert, judge), kappa.value), _praise)
    return


@app.cell(hide_code=True)
def _():
    size = mo.ui.slider(100, 3000, step=100, label="Scores checked", **kept_slider("kappa size", 100))
    nb.stack(
        mo.md("""
        Another hundred scores would give another kappa: with only ten bad ones, a single catch moves it a long way. So
        read the **interval** first: the range in which the true kappa probably lies. skinlab lets a judge work alone
        once the *low* end clears 0.6, and decide whether a change may ship once it clears 0.7. Keep your judge as good
        as it is, give it more scores, and watch the interval close.
        """),
        size,
    )
    return (size,)


@app.cell
def _(expert, judge, size):
    copies = size.value // SCORES
    kappa_on_more = sl.kappa(np.tile(expert, copies), np.tile(judge, copies))
    return (kappa_on_more,)


@app.cell(hide_code=True)
def _(kappa_on_more):
    estimates_chart(
        {f"{kappa_on_more.n:,} scores": kappa_on_more}, what_it_rules_out(kappa_on_more), with_thresholds=True
    )
    return


@app.cell(hide_code=True)
def _():
    rarer = guess("rarer", "It falls", "It stays the same", "It rises", right="It falls")
    share_bad = mo.ui.slider(1, 50, label="Bad scores in 100", **kept_slider("kappa share_bad", 10))
    curve = as_bad_scores_get_rarer(catch_rate=0.8, false_alarm_rate=0.02)
    nb.stack(
        mo.md("""
        ## 4. The same judge, a better system
        A judge catches 80% of bad scores and wrongly flags 2% of good ones. Then the system improves, and bad scores
        drop from ten in a hundred to two. Nobody touches the judge.
        """),
        ask("What happens to its kappa?", rarer),
    )
    return curve, rarer, share_bad


@app.cell(hide_code=True)
def _(curve, rarer, share_bad):
    mo.stop(rarer.value is None)
    _kappa = curve.set_index("bad")["kappa"]
    nb.stack(
        reveal(
            rarer.value,
            f"It falls from {_kappa[10]:.2f} to {_kappa[2]:.2f}. There is less to catch and as many false alarms, so "
            "over half of its flags are now wrong. Kappa describes a judge on one mix of cases. That is why skinlab "
            "always gives the counts caught and falsely flagged beside it.",
        ),
        share_bad,
    )
    return


@app.cell(hide_code=True)
def _(curve, rarer, share_bad):
    mo.stop(rarer.value is None)
    rarity_chart(curve, share_bad.value)
    return


@app.cell(hide_code=True)
def _():
    mo.md("""
    ## 5. Work one by hand
    Kappa needs no judge: any two raters will do. Two clerks, Ana and Ben, each sorted the same 40 invoices. Type
    each answer as a decimal, a percentage or a fraction, and press Enter. Type **?** to see the working.
    """)
    return


@app.cell
def _():
    ana = ["approves"] * 22 + ["holds"] * 18
    ben = ["approves"] * 18 + ["holds"] * 4 + ["approves"] * 3 + ["holds"] * 15
    clerks_kappa = sl.kappa(ana, ben)
    return ana, ben, clerks_kappa


@app.cell(hide_code=True)
def _(ana, ben, clerks_kappa):
    steps = steps_by_hand(ana, ben, clerks_kappa.value)
    counts_table(ana, ben, rows="Ana {}", columns="Ben {}")
    return (steps,)


@app.cell(hide_code=True)
def _(steps):
    # Each box has a cell of its own, apart from its reply. A cell that runs again takes the keyboard's place away.
    first_answer = answer_box(1)
    ask(steps[0].question, first_answer, "Step 1.")
    return (first_answer,)


@app.cell(hide_code=True)
def _(first_answer, steps):
    feedback(steps[0], first_answer.value)
    return


@app.cell(hide_code=True)
def _(steps):
    second_answer = answer_box(2)
    ask(steps[1].question, second_answer, "Step 2.")
    return (second_answer,)


@app.cell(hide_code=True)
def _(second_answer, steps):
    feedback(steps[1], second_answer.value)
    return


@app.cell(hide_code=True)
def _(steps):
    third_answer = answer_box(3)
    ask(steps[2].question, third_answer, "Step 3.")
    return (third_answer,)


@app.cell(hide_code=True)
def _(third_answer, steps):
    feedback(steps[2], third_answer.value)
    return


@app.cell(hide_code=True)
def _(steps):
    fourth_answer = answer_box(4)
    ask(steps[3].question, fourth_answer, "Step 4.")
    return (fourth_answer,)


@app.cell(hide_code=True)
def _(fourth_answer, steps):
    feedback(steps[3], fourth_answer.value)
    return


@app.cell(hide_code=True)
def _():
    unanimous = guess("unanimous", "Exactly 1", "Exactly 0", "There is none", right="There is none")
    nb.stack(
        mo.md("""
        ## 6. When there is no kappa
        The next day brings 30 spotless invoices, and both clerks approve every one.
        """),
        ask("What is their kappa?", unanimous),
    )
    return (unanimous,)


@app.cell
def _():
    spotless = ["approves"] * 30
    one_held = ["approves"] * 29 + ["holds"]
    no_kappa = sl.kappa(spotless, spotless)  # its value is NaN, and its note says why
    thin_kappa = sl.kappa(one_held, one_held)
    return no_kappa, thin_kappa


@app.cell(hide_code=True)
def _(no_kappa, thin_kappa, unanimous):
    mo.stop(unanimous.value is None)
    reveal(
        unanimous.value,
        "Agreement is 1 and so is chance, and the formula reads 0 / 0. The day says nothing about whether they would "
        f"agree on a bad invoice. skinlab answers: “{no_kappa.note}” An undefined kappa never passes a check. Had both "
        f"held one and the same invoice, it would be perfect and prove little: kappa {with_limits(thin_kappa)}.",
    )
    return


@app.cell(hide_code=True)
def _():
    cautious = guess("cautious", "Kappa", "MCC", "They are equal", right="MCC")
    nb.stack(
        mo.md("""
        ## 7. A second coefficient: MCC
        The **Matthews correlation** uses the same four counts, and asks only whether the judge's flags go with the bad
        scores. Kappa also minds whether the judge flags as *many* as the expert.
        """),
        ask("A cautious judge flags only three scores, and all three are bad. Which is higher?", cautious),
    )
    return (cautious,)


@app.cell
def _(expert):
    judges = {
        "Balanced": judge_labels(caught=7, false_alarms=3),
        "Cautious": judge_labels(caught=3, false_alarms=0),
        "Jumpy": judge_labels(caught=10, false_alarms=20),
        "Accepts everything": judge_labels(caught=0, false_alarms=0),
    }
    kappas = [sl.kappa(expert, labels) for labels in judges.values()]
    mccs = [sl.mcc(expert, labels) for labels in judges.values()]
    return judges, kappas, mccs


@app.cell(hide_code=True)
def _(cautious, expert, judges, kappas, mccs):
    mo.stop(cautious.value is None)
    _flags = np.array(list(judges.values())) == "bad"
    _columns = {
        "Judge": judges,
        "Caught, of 10": _flags[:, expert == "bad"].sum(axis=1),
        "False alarms": _flags[:, expert == "good"].sum(axis=1),
        "Kappa": map(with_limits, kappas),
        "MCC": map(with_limits, mccs),
    }
    nb.stack(
        reveal(
            cautious.value,
            "MCC is higher. The two are equal when the judge flags as many as the expert. So an MCC well above kappa "
            "is a clue: the judge sees the right thing, and draws its line in the wrong place.",
        ),
        nb.show(blocks.table(_columns)),
    )
    return


@app.cell(hide_code=True)
def _():
    distance = mo.ui.slider(1, 3, label="Steps missed by", **kept_slider("kappa distance", 1))
    nb.stack(
        mo.md("""
        ## 8. Near misses and far misses
        On a scale from 1 to 4, calling a 1 a 2 is a quibble, and calling it a 4 could hurt someone. Plain kappa counts
        both as one miss. **Weighted kappa** charges by the distance (linear) or by its square (quadratic, which
        skinlab uses on ordered scales). This judge misses 8 of 40. Before you move the misses further out, decide
        which of the three will stay put.
        """),
        distance,
    )
    return (distance,)


@app.cell
def _(distance):
    expert_scores, judge_scores = scores_with_misses(distance.value)
    weighted = {
        "plain": sl.kappa(expert_scores, judge_scores),
        "linear": sl.kappa(expert_scores, judge_scores, scale=[1, 2, 3, 4], weights="linear"),
        "quadratic": sl.kappa(expert_scores, judge_scores, scale=[1, 2, 3, 4], weights="quadratic"),
    }
    return expert_scores, judge_scores, weighted


@app.cell(hide_code=True)
def _(expert_scores, judge_scores, weighted):
    nb.stack(
        counts_table(expert_scores, judge_scores, rows="Expert: {}", columns="Judge: {}"),
        estimates_chart(
            weighted,
            f"Plain kappa is {weighted['plain'].value:.2f}; quadratic kappa is {weighted['quadratic'].value:.2f}",
        ),
    )
    return


@app.cell(hide_code=True)
def _():
    slips = mo.ui.slider(0, 20, label="Cai's slips", **kept_slider("kappa slips", 4))
    nb.stack(
        mo.md("""
        ## 9. A third rater
        Cai joins the clerks, and answers as Ana does but for some slips. Three people make three pairs. **Fleiss'
        kappa** and **Krippendorff's alpha** each put all pairs into one figure, even where a rater skipped items.
        Make Cai careless: the panel's figure falls, but only the pairs say who is the cause.
        """),
        slips,
    )
    return (slips,)


@app.cell
def _(ana, ben, slips):
    cai = with_slips(ana, slips.value)
    panel = pd.DataFrame({"Ana": ana, "Ben": ben, "Cai": cai})
    panel_figures = {
        "Ana and Ben": sl.kappa(ana, ben),
        "Ana and Cai": sl.kappa(ana, cai),
        "Ben and Cai": sl.kappa(ben, cai),
        "Fleiss' kappa": sl.fleiss(panel),
        "Krippendorff's alpha": sl.alpha(panel),
    }
    return (panel_figures,)


@app.cell(hide_code=True)
def _(panel_figures):
    _panel = panel_figures["Fleiss' kappa"].value
    _pair = panel_figures["Ana and Ben"].value
    estimates_chart(panel_figures, f"The panel is at {_panel:.2f}, while Ana and Ben stay at {_pair:.2f}")
    return


@app.cell(hide_code=True)
def _():
    upload = import_form.drop_area("kappa")
    weights = kept_choice(
        None, "kappa weights", "Weights", {"none": None, "linear": "linear", "quadratic": "quadratic"}
    )
    nb.stack(
        nb.prose(
            """
            ## 10. Your own labels
            Give a spreadsheet of labels, a labelling tool's export, or a file for each rater. It stays on this
            machine, and is not added to the study: {importing} makes a study of it.
            """,
            importing=nb.link("import"),
        ),
        upload,
    )
    return upload, weights


@app.cell(hide_code=True)
def _(upload):
    files = import_form.dropped(upload, "kappa")
    layout, set_layout = mo.state(import_form.last_layout(files))
    import_form.dropped_before(upload, files)
    return files, layout, set_layout


@app.cell
def _(files, layout):
    try:
        reading = sl.read_labels(list(files), data=files, layout=layout())
    except sl.SkinlabError as refusal:
        reading = refusal
    return (reading,)


@app.cell(hide_code=True)
def _(files, layout, reading, set_layout):
    form = import_form.Form(reading, layout(), set_layout, files)
    form.show(with_reading=False)
    return


@app.cell(hide_code=True)
def _(reading, weights):
    mo.stop(isinstance(reading, sl.SkinlabError))
    weights
    return


@app.cell
def _(reading, weights):
    mo.stop(isinstance(reading, sl.SkinlabError))
    with import_form.explained():
        yours = sl.agree(reading, weights=weights.value)
    import_form.show(yours)
    return (yours,)


@app.cell(hide_code=True)
def _(yours):
    nb.download(yours.table, "agreement.csv", "Download these figures")
    return


@app.cell(hide_code=True)
def _():
    nb.prose(
        """
        ## What to take away
        Four habits cover most of it.

        - Agreement flatters when one answer is common. Kappa counts only what luck would not give.
        - Read the counts first, the interval second, and the estimate last.
        - Compare kappas only on the same mix of cases.
        - A low kappa does not say whose fault it is. {ceiling} does, and {sizing} says how many labels you need.
        """,
        ceiling=nb.link("ceiling", "The Ceiling page"),
        sizing=nb.link("sizing"),
    )
    return


@app.function(hide_code=True)
def expert_labels():
    """The hundred scores, of which ten are bad."""
    return judge_labels(caught=BAD_SCORES, false_alarms=0)


@app.function(hide_code=True)
def judge_labels(caught, false_alarms):
    """A judge's labels for the hundred scores. Each flag keeps its place as the counts change."""
    place = np.random.default_rng(11).permutation(SCORES)
    is_false_alarm = (place >= BAD_SCORES) & (place < BAD_SCORES + false_alarms)
    return np.where((place < caught) | is_false_alarm, "bad", "good")


@app.function(hide_code=True)
def shuffled(labels, times):
    """The labels dealt out at random, a row for each deal."""
    return labels[np.random.default_rng(1).random((times, len(labels))).argsort(axis=1)]


@app.function(hide_code=True)
def chance_agreement(first, second):
    """How often two raters would agree if each kept their own shares and answered blindly."""
    return np.equal.outer(first, second).mean()


@app.function(hide_code=True)
def as_bad_scores_get_rarer(catch_rate, false_alarm_rate):
    """One judge's agreement and kappa, where 1 to 50 scores in 100 are bad."""
    bad = np.arange(1, 51) / 100
    flagged = bad * catch_rate + (1 - bad) * false_alarm_rate
    observed = bad * catch_rate + (1 - bad) * (1 - false_alarm_rate)
    chance = bad * flagged + (1 - bad) * (1 - flagged)
    return pd.DataFrame({"bad": range(1, 51), "agreement": observed, "kappa": (observed - chance) / (1 - chance)})


@app.function(hide_code=True)
def scores_with_misses(steps):
    """An expert's and a judge's forty scores from 1 to 4, of which eight differ by this many steps."""
    truth = np.repeat([1, 2, 3, 4], 10)
    given = truth.copy()
    given[np.flatnonzero(truth == 1)[:4]] = 1 + steps
    given[np.flatnonzero(truth == 1 + steps)[:4]] = 1
    return truth, given


@app.function(hide_code=True)
def with_slips(answers, count):
    """A clerk's answers with this many turned round."""
    other = {"approves": "holds", "holds": "approves"}
    places = np.random.default_rng(2).permutation(len(answers))
    return [other[answer] if place < count else answer for answer, place in zip(answers, places, strict=True)]


@app.function(hide_code=True)
def guess(name, *options, right):
    """Answers to choose from. Its value is a `Guess`, or None until there is one."""
    guesses = {option: Guess(option, option == right) for option in options}
    return mo.ui.radio(inline=True, **kept(None, f"guess {name}", None, guesses))


@app.class_definition(hide_code=True)
class Guess(NamedTuple):
    """What the learner predicted."""

    words: str
    is_right: bool


@app.function(hide_code=True)
def answer_box(number):
    """A box whose answer is kept while the learner is on another page."""
    return mo.ui.text(placeholder="your answer", **kept(None, f"kappa step {number}", ""))


@app.function(hide_code=True)
def ask(question, control, lead="Predict."):
    """A question above the control that answers it."""
    box = '<div class="lesson-ask"><b>{lead}</b> {question}<div>{control}</div></div>'
    return nb.html(box, lead=lead, question=question, control=control)


@app.function(hide_code=True)
def reveal(chosen, explanation):
    """The reply to a guess."""
    if chosen.is_right:
        return nb.note(f"Yes. {explanation}", "good")
    return nb.note(f"Not so. {explanation}", "warn")


@app.function(hide_code=True)
def tiles(truth, given=None):
    """A tile for each score, with a key that counts each kind. Without the judge's labels, only the expert's view."""
    if given is None:
        names = {"bad": "bad", "good": "good"}
        kinds = list(truth)
    else:
        names = {
            "bad flagged": "bad, and caught",
            "bad": "bad, but missed",
            "good flagged": "good, but flagged: false alarms",
            "good": "good, and accepted",
        }
        kinds = [f"{label} flagged" if flag == "bad" else label for label, flag in zip(truth, given, strict=True)]
    grid = "".join(f'<i class="{kind}"></i>' for kind in kinds)
    key = "".join(f'<li><i class="{kind}"></i><b>{kinds.count(kind)}</b>{name}</li>' for kind, name in names.items())
    return mo.Html(
        f'<div class="lesson-tiles"><div class="hundred" aria-hidden="true">{grid}</div><ul>{key}</ul></div>'
    )


@app.function(hide_code=True)
def formula(observed, chance, value):
    """Kappa's formula with these numbers in it, above a bar that shows the same."""
    in_words = r"\kappa = \frac{\text{agreement} - \text{chance}}{1 - \text{chance}}"
    in_numbers = rf"\frac{{{observed:.3f} - {chance:.3f}}}{{1 - {chance:.3f}}} = {value:z.2f}"
    ruler = nb.html(
        '<div class="lesson-ruler"><i class="chance" style="width:{luck:.1%}"></i>'
        '<i class="earned" style="width:{earned:.1%}"></i></div>',
        luck=min(chance, observed),
        earned=max(observed - chance, 0),
    )
    key = "Grey: luck. Blue: agreement beyond luck. White: disagreement. Kappa is blue's share of blue and white."
    if value < 0:
        key = "This judge agrees less often than luck would, so there is no blue, and kappa is below 0."
    halves = [mo.md(rf"$\displaystyle {half}$") for half in (in_words, f"= {in_numbers}")]
    equation = nb.html('<div class="lesson-equation">{halves}</div>', halves=halves)
    return nb.stack(equation, ruler, nb.show(blocks.aside(key)))


@app.function(hide_code=True)
def counts_table(first, second, *, rows, columns):
    """Two raters' answers, counted. `rows` and `columns` word a heading, with {} for the answer."""
    counts = pd.crosstab(np.array(first), np.array(second)).rename(index=rows.format, columns=columns.format)
    return mo.Html(counts.rename_axis(index=None, columns=None).to_html(border=0, classes="lesson-counts"))


@app.function(hide_code=True)
def with_limits(estimate):
    """An estimate as a table's cell, which reads "0.63 (0.31 to 0.85)"."""
    return blocks.Interval(estimate.value, estimate.low, estimate.high)


@app.function(hide_code=True)
def what_it_rules_out(estimate):
    """Where a kappa's interval lies among the two thresholds."""
    if estimate.high < WORK_ALONE:
        return "The whole interval is below both thresholds"
    if estimate.low > GATE:
        return "The whole interval is above both thresholds"
    if estimate.low >= WORK_ALONE:
        return f"The interval clears {WORK_ALONE}, but not {GATE}"
    if estimate.high >= GATE:
        return "The interval spans both thresholds: this judge may be poor or good"
    return f"The interval spans {WORK_ALONE}"


@app.function(hide_code=True)
def estimates_chart(estimates, finding, *, with_thresholds=False):
    """Some coefficients on their 95% intervals."""
    rows = pd.DataFrame(
        {"label": label, **estimate.columns("value", ""), "note": str(with_limits(estimate)), "colour": theme.GOOD}
        for label, estimate in estimates.items()
    )
    how_to_read = "With 95% intervals."
    lines = ()
    if with_thresholds:
        how_to_read += f" Dashed: {WORK_ALONE} to work alone, {GATE} to decide what ships."
        lines = (WORK_ALONE, GATE)
    return nb.show(blocks.Chart(lambda: theme.styled(interval_chart(rows, lines=lines), finding, how_to_read)))


@app.function(hide_code=True)
def luck_chart(agreements):
    """How many shuffles reached each level of agreement."""
    rows = pd.Series(agreements).value_counts().rename_axis("agree").reset_index()
    x = alt.X("agree:Q", scale={"domain": [50, 100]}, title="Scores on which the shuffled judge agrees, of 100")
    y = alt.Y("count:Q", title="Shuffles", axis={"tickMinStep": 1, "tickCount": 4, "format": "d"})
    chart = alt.Chart(rows).mark_bar(size=14).encode(x, y).properties(width=theme.WIDTH + 120, height=110)
    deals = "In one shuffle" if len(agreements) == 1 else f"Over {len(agreements)} shuffles"
    finding = f"{deals}, luck alone agrees on {agreements.mean():.1f} of 100"
    return nb.show(blocks.Chart(lambda: theme.styled(chart, finding)))


@app.function(hide_code=True)
def rarity_chart(measures, percent):
    """Agreement and kappa of one judge against the share of bad scores, marked at one share."""
    rows = measures.melt("bad", var_name="measure")
    place = {
        "x": alt.X("bad:Q", title="Bad scores in every 100", scale={"domain": [0, 50]}),
        "y": alt.Y("value:Q", title=None, scale={"domain": [0, 1]}),
        "color": alt.Color("measure:N", scale={"range": [theme.MUTED, theme.GOOD]}, legend=None),
    }
    chart = alt.layer(
        alt.Chart(rows).mark_line().encode(**place),
        alt.Chart(rows[rows["bad"] == percent]).mark_point(filled=True, size=110, opacity=1).encode(**place),
        alt.Chart(rows[rows["bad"] == 50]).mark_text(align="left", dx=10).encode(text="measure:N", **place),
    ).properties(width=theme.WIDTH + 120, height=200)
    here = measures.set_index("bad").loc[percent]
    finding = f"With {percent} in 100 bad, agreement is {here['agreement']:.0%} and kappa is {here['kappa']:.2f}"
    return nb.show(blocks.Chart(lambda: theme.styled(chart, finding, "The judge is the same all along the line.")))


@app.class_definition(hide_code=True)
@dataclass(frozen=True)
class Step:
    """One step of working kappa by hand, with the usual slips and what to say to each."""

    question: str
    answer: float
    hint: str
    working: str
    usual_slips: dict[float, str]
    leeway: float = 0.006  # for rounding to two places


@app.function(hide_code=True)
def steps_by_hand(first, second, value):
    """The steps to this kappa for Ana and Ben, who approve or hold invoices."""
    (both, ana_only), (ben_only, neither) = pd.crosstab(np.array(first), np.array(second)).to_numpy()
    n = len(first)
    anas = (both + ana_only) / n
    bens = (both + ben_only) / n
    observed = (both + neither) / n
    chance = chance_agreement(first, second)
    beyond_chance = observed - chance
    return [
        Step(
            "On what share of the invoices do they agree?",
            observed,
            f"Add the two counts where they say the same, and divide by {n}.",
            f"({both} + {neither}) / {n} = {observed:.3f}",
            {both / n: "Those are the invoices that both approve. Holding the same one is agreement too."},
        ),
        Step(
            "What share does Ana approve?",
            anas,
            f"Add Ana's first row, and divide by {n}.",
            f"({both} + {ana_only}) / {n} = {anas:.3f}. Likewise Ben approves ({both} + {ben_only}) / {n} = {bens:.3f}",
            {bens: "That is Ben's share. Ana's answers are the rows."},
        ),
        Step(
            "If each kept their own share but answered blindly, how often would they agree?",
            chance,
            "Multiply their shares of approvals, multiply their shares of holds, and add the two.",
            f"{anas:.3f} × {bens:.3f} + {1 - anas:.3f} × {1 - bens:.3f} = {chance:.4f}",
            {anas * bens: "That is the chance that both approve. Add the chance that both hold."},
        ),
        Step(
            "So what is kappa?",
            value,
            "Take chance from agreement, and divide by 1 minus chance.",
            f"({observed:.3f} − {chance:.4f}) / (1 − {chance:.4f}) = {value:.3f}",
            {beyond_chance: "That is the agreement beyond chance. Divide it by the room there was: 1 minus chance."},
            leeway=0.013,
        ),
    ]


@app.function(hide_code=True)
def typed_share(typed):
    """The share that 0.825, 82.5%, 33/40, "33 of 40" or "33/40 = 82.5%" spells; NaN for anything else."""
    number = r"\s*(\d+\.?\d*|\.\d+)\s*"
    last = typed.lower().replace(",", ".").rpartition("=")[2].replace("%", "/100").rstrip(" .")
    match = re.fullmatch(rf"{number}(?:(?:/|÷|(?:out )?of){number})?", last)
    if not match or float(match[2] or 1) == 0:
        return math.nan
    return float(match[1]) / float(match[2] or 1)


@app.function(hide_code=True)
def feedback(step, typed):
    """The reply to a typed answer. A question mark asks for the working."""
    if not typed.strip():
        return None
    if typed.strip() == "?":
        return nb.note(f"{step.working}.")
    share = typed_share(typed)
    if not share <= 1:
        return nb.note("Give a share, such as 0.25, 25% or 10/40.", "warn")
    if abs(share - step.answer) <= step.leeway:
        return nb.note(f"Right: {step.working}.", "good")
    for slip, reply in step.usual_slips.items():
        if abs(share - slip) <= step.leeway:
            return nb.note(reply, "warn")
    return nb.note(f"Not yet. {step.hint}", "warn")


if __name__ == "__main__":
    app.run()
