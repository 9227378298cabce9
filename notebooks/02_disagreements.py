"""Where do they disagree, and why?

A kappa says how much two sides differ. The cases say why. Click a cell of the matrix, and read what each side wrote.
"""

import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="Disagreements · skinlab", css_file="lab.css")

with app.setup:
    import math

    import marimo as mo

    from skinlab.analysis.calibration import figures
    from skinlab.analysis.disagreements import cases, opinions, slices
    from skinlab.analysis.pairing import PEOPLE, paired, same_judge
    from skinlab.views import cases_page
    from skinlab.views import notebook as nb

    PAGE = 6


@app.cell
def _():
    study = nb.current_study()
    nb.header(study, __file__)
    return (study,)


@app.cell
def _(study):
    _names = [name for name in study.names("judge", "human", "system") if len(study.ratings(name))]
    nb.needs(
        len(_names) > 1,
        "A comparison needs two sets of ratings: people's and a judge's, or two people's. Add some:",
        "skinlab import STUDY FILE --as labels",
    )
    _first = study.judge() or _names[0]
    _other = PEOPLE if _first not in study.names("human") and study.names("human") else None
    source = nb.choice("Compare", _names, _first)
    reference = nb.choice("with", [PEOPLE, *_names], _other or next(name for name in _names if name != _first))
    dimensions = mo.ui.multiselect(list(study.dimensions), label="only on")
    part = nb.choice("in", {"all parts": "all"} | {p: p for p in ("dev", "test") if (study.parts == p).any()})
    nb.row(source, reference, *[dimensions] * (len(study.dimensions) > 1), *[part] * (len(part.options) > 1))
    return dimensions, part, reference, source


@app.cell
def _(dimensions, part, reference, source, study):
    nb.needs(source.value != reference.value, "Choose two different sides.")
    _chosen = [name for name in study.dimensions if name in dimensions.value or not dimensions.value]
    with nb.explained():
        pairs = paired(study, source.value, part.value, reference=reference.value).only(*_chosen)
    nb.needs(len(pairs.compared), "These two have rated nothing in common here. Choose another side or another part.")
    listable = cases(study, source.value, part.value, reference=reference.value)
    listable = listable[listable["dimension"].isin(_chosen)]
    said = opinions(study, listable, *same_judge(study, source.value), reference.value)
    _chart = cases_page.matrix(pairs, source.value, reference.value)
    matrix = mo.ui.altair_chart(_chart, chart_selection=False, legend_selection=False)
    _figures = figures(pairs, study.settings.thresholds)
    nb.stack(nb.note(cases_page.comparison(study, _figures, source.value, reference.value)), matrix)
    return listable, matrix, pairs, said


@app.cell
def _(study):
    column = nb.choice("Filter by", {"(nothing)": None, "item": "item"} | {name: name for name in study.items})
    search = mo.ui.text(placeholder="words in a reason", label="Search", debounce=150)
    order = nb.choice("Rank", cases_page.ORDERS)
    return column, order, search


@app.cell
def _(column, order, search, study):
    _values = cases_page.choices(study, column.value)
    wanted = mo.ui.dropdown(_values, label="is") if _values else mo.ui.text(label="contains", debounce=150)
    nb.stack(mo.md("## The cases"), nb.row(column, *[wanted] * bool(column.value), search, order))
    return (wanted,)


@app.cell
def _(column, listable, search, said, study, wanted):
    filtered = cases_page.mentioning(
        cases_page.narrowed(study, listable, column.value, wanted.value), said, search.value
    )
    return (filtered,)


@app.cell
def _(filtered, listable, matrix, order, pairs, said, study):
    _cell = cases_page.clicked(matrix.selections)
    selection = cases_page.in_cell(filtered, _cell).sort_values(order.value, ascending=False, kind="stable")
    page = mo.ui.number(1, math.ceil(len(selection) / PAGE) or 1, step=1, value=1, label="Page")
    nb.stack(
        cases_page.listing(pairs, listable, selection, _cell),
        nb.row(
            *[page] * (len(selection) > PAGE),
            nb.download(lambda: cases_page.with_opinions(study, selection, said), "cases.csv", "Download these cases"),
        )
        if len(selection)
        else "",
    )
    return page, selection


@app.cell
def _(page, said, selection, study):
    _from = (int(page.value or 1) - 1) * PAGE
    nb.stack(cases_page.cards(study, selection[_from : _from + PAGE], said))
    return


@app.cell
def _(listable, study):
    mo.stop(not listable["harm"].any())
    slicing = nb.choice("Slice by", cases_page.slice_columns(study, listable))
    nb.stack(
        mo.md("""
        ## Where it gathers
        Disagreement is seldom spread evenly. If one slice or one cause holds most of it, one change to a guide or a
        prompt may remove most of it. The chart follows the filter and the search above.
        """),
        slicing,
    )
    return (slicing,)


@app.cell
def _(filtered, slicing, study):
    nb.needs(filtered["harm"].any(), "No disagreement passes the filter.")
    _stages = [f"{cause}: {stage}" for cause, stage in study.settings.causes.items() if slicing.value == "cause"]
    nb.stack(
        cases_page.slice_bars(slices(study, filtered, slicing.value), slicing.value),
        f"What to mend for each cause. {'; '.join(_stages)}." * bool(_stages),
    )
    return


if __name__ == "__main__":
    app.run()
