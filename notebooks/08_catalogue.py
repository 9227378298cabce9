"""Is the catalogue safe to publish?

Hard rules check every product, two runs check each other, and only what passes both reaches a customer's routine. No
model is asked at any step.
"""

import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="Catalogue · skinlab", css_file="lab.css")

with app.setup:
    import marimo as mo

    import skinlab as sl
    import skinlab.views.notebook as nb
    from skinlab.skincare.lint import RULES
    from skinlab.skincare.products import SKIN_TYPES
    from skinlab.skincare.routines import MOST_CONCERNS
    from skinlab.text import command
    from skinlab.views import lint as lint_view
    from skinlab.views import reconciliation as reconciliation_view
    from skinlab.views import routine as routine_view
    from skinlab.views.draft import Draft, kept, kept_choice
    from skinlab.workflow import catalogue

    MOST_CARDS = 12


@app.cell(hide_code=True)
def _():
    study = nb.current_study()
    nb.header(study, __file__)
    return (study,)


@app.cell(hide_code=True)
def _(study):
    nb.needs(
        study.settings.rules == "skincare",
        'This notebook is for skincare catalogues. If the items have ingredient lists, put rules = "skincare" in '
        "study.toml. To see it at work on the bundled catalogue:",
        "skinlab lab skincare",
    )
    nb.needs(
        study.run(),
        "The catalogue has no scores yet. Add a run:",
        command("import", study.argument, "FILE", "--as", "run", "--name", "NAME"),
    )
    run = kept_choice(study, "catalogue run", "Run", study.names("system"), study.run())
    nb.stack(
        nb.row(run),
        mo.md("""
        ## 1. What the rules found
        A strong peel recommended for redness does harm, however good the other scores are. So plain code reads every
        ingredient list and holds each score against it. The words that set a rule off are marked.
        """),
    )
    return (run,)


@app.cell
def _(run, study):
    with nb.explained():
        lint = sl.lint_run(study, run.value)
    return (lint,)


@app.cell(hide_code=True)
def _(lint, study):
    _chosen = Draft(study, "catalogue rule", {"rule": ""})
    _counts = lint.findings["rule"].value_counts().to_dict()
    _options = {f"all rules ({len(lint.findings):,})": ""}
    for _name in RULES:
        if _name in _counts or _name == _chosen["rule"]:
            _options[f"{_name.replace('_', ' ')} ({_counts.get(_name, 0):,})"] = _name
    rule = mo.ui.dropdown(label="Show", **_chosen.control("rule", _options))
    nb.stack(nb.show(*lint_view.brief(lint)), nb.row(rule, nb.download(lint.findings, "findings.csv", "Download all")))
    return (rule,)


@app.function(hide_code=True)
def highlighted(text, matches):
    """The text, with the matched words marked."""
    pieces = []
    done = 0
    for start, end in sorted((match.start, match.end) for match in matches):
        if end > done:
            pieces += [text[done:start], nb.html("<mark>{words}</mark>", words=text[max(start, done) : end])]
            done = end
    return nb.html("{pieces}", pieces=[*pieces, text[done:]])


@app.function(hide_code=True)
def finding_card(finding, products, reason):
    """One finding, with its product's list and the run's own reason."""
    rule = RULES[finding.rule]
    fields = {"Rule": finding.rule, "Evidence": finding.evidence}
    if reason:
        fields["The run said"] = reason
    if finding.item in products.index:
        product = products.loc[finding.item]
        for heading, field in (("Product", "name"), ("Ingredients", "text")):
            matches = [match for match in product["matches"] if match.field == field and match.family in rule.families]
            fields[heading] = highlighted(product[field], matches)
    return nb.html(
        '<article class="lab-card"><h3><span>{title}</span>'
        '<span class="badge" style="color:{label.colour}">{label.name}</span></h3><dl>{fields}</dl></article>',
        title=" · ".join(filter(None, [finding.item, finding.dimension, rule.meaning])),
        label=lint_view.WAIVED if finding.waived else lint_view.SEVERITIES[rule.severity],
        fields=[nb.html("<dt>{name}</dt><dd>{text}</dd>", name=name, text=text) for name, text in fields.items()],
    )


@app.cell(hide_code=True)
def _(lint, rule, study):
    products = catalogue.products(study)
    _findings = lint.findings[lint.findings["rule"] == rule.value] if rule.value else lint.findings
    _first = _findings.head(MOST_CARDS)
    _scores = study.ratings(lint.run)
    _reasons = _scores[_scores["item"].isin(_first["item"])].groupby(["item", "dimension"])["reason"].last()
    _parts = [finding_card(_row, products, _reasons.get((_row.item, _row.dimension))) for _row in _first.itertuples()]
    if len(_findings) > MOST_CARDS:
        _parts.append(f"And {len(_findings) - MOST_CARDS:,} more: choose a rule, or download them all.")
    if len(lint.blocking):
        _parts.append(nb.show(lint_view.next_step(lint)))
    if lint.unchecked:
        _unchecked = products.reindex(lint.unchecked)[["name", "text"]].rename(columns={"text": "ingredients"})
        _parts.append(mo.accordion({"The products that could not be checked": nb.table(_unchecked)}))
    nb.stack(*_parts)
    return (products,)


@app.cell(hide_code=True)
def _(run):
    nb.prose(
        """
        ## 2. What waits for a person
        A product is published only if {run} and a second, independent run give it the same scores, and nothing blocks
        it. The rest queue here, the worst harm first.
        """,
        run=run.value,
    )
    return


@app.cell
def _(run, study):
    with nb.explained():
        reconciled = sl.reconcile(study, run.value)
    return (reconciled,)


@app.cell(hide_code=True)
def _(products, reconciled):
    _queue = reconciliation_view.queue(reconciled)
    _queue.insert(1, "name", products["name"].reindex(_queue["item"], fill_value="").array)
    _parts = [nb.show(*reconciliation_view.brief(reconciled))]
    if len(_queue):
        _parts.append(nb.table(_queue, page_size=8, wrapped_columns=["name", "detail"]))
        _parts.append(nb.download(_queue, "queue.csv", "Download the queue"))
    nb.stack(
        *_parts,
        mo.md("""
        ## 3. Which questions are badly put
        A scorer that answers differently when asked twice has been asked something vague. A dimension at the top of
        this chart needs a sharper guide more than it needs a better model.
        """),
    )
    return


@app.cell
def _(reconciled):
    nb.stack(reconciled.chart())
    return


@app.cell(hide_code=True)
def _(study):
    mo.stop(study.settings.rules != "skincare" or not study.run())
    _concerns = {_name.replace("_", " "): _name for _name in catalogue.concerns(study)}
    skin = kept_choice(study, "customer skin", "Skin", SKIN_TYPES)
    concerns = mo.ui.multiselect(
        max_selections=MOST_CONCERNS, label="Concerns", **kept(study, "customer concerns", [], _concerns)
    )
    sensitive = mo.ui.checkbox(
        label="Sensitive (no strong AHAs or abrasives)", **kept(study, "customer sensitive", False)
    )
    pregnant = mo.ui.checkbox(label="Pregnant (no retinoids)", **kept(study, "customer pregnant", False))
    nb.stack(
        mo.md("""
        ## 4. What a customer would be offered
        Be a customer. The routine comes from the published scores alone, and leaves out any product that works
        against you, that a rule excludes, or whose safety for you is unknown. Click a runner-up to read about it.
        """),
        nb.row(skin, concerns, sensitive, pregnant),
    )
    return concerns, pregnant, sensitive, skin


@app.cell
def _(concerns, pregnant, run, sensitive, skin, study):
    customer = sl.Profile(skin.value, tuple(concerns.value), sensitive=sensitive.value, pregnant=pregnant.value)
    with nb.explained():
        routine = sl.recommend(study, customer, run=run.value)
    return (routine,)


@app.function(hide_code=True)
def step_card(step, offers, why_empty):
    """A step's best product with its points, and the runners-up by name."""
    shown = [
        nb.html(
            "<details {state}><summary>{offer.name} <small>{offer.brand}</small></summary><ul>{points}</ul></details>",
            state="open" if offer.rank == 1 else "",
            offer=offer,
            points=[nb.html("<li>{point}</li>", point=point) for point in offer.points],
        )
        for offer in offers.itertuples()
    ]
    if not shown:
        shown = nb.html("<p>Left empty: {why}.</p>", why=why_empty)
    return nb.html('<article class="lab-card"><small>{step}</small>{shown}</article>', step=step, shown=shown)


@app.cell(hide_code=True)
def _(routine):
    _cards = {}
    for _time, _step, _offers, _why_empty in routine_view.steps(routine):
        _cards.setdefault(_time, []).append(step_card(_step, _offers, _why_empty))
    _columns = [
        nb.html("<section><h3>{time}</h3>{cards}</section>", time=_time.capitalize(), cards=_steps)
        for _time, _steps in _cards.items()
    ]
    nb.stack(
        nb.note(routine_view.finding(routine)), nb.html('<div class="lab-routine">{columns}</div>', columns=_columns)
    )
    return


if __name__ == "__main__":
    app.run()
