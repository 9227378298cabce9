"""Where do they disagree, and why?

A kappa says how much two sides differ. The cases say why. Click a cell of the matrix, and read what each side wrote.
"""

import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="Disagreements · skinlab", css_file="lab.css")

with app.setup:
    import math

    import marimo as mo
    import pandas as pd

    import skinlab as sl
    from skinlab.text import command, counted, joined, percent, shortened
    from skinlab.views import bias as bias_view
    from skinlab.views import disagreements as view
    from skinlab.views import notebook as nb
    from skinlab.views import theme
    from skinlab.views.blocks import aside
    from skinlab.views.draft import Draft, kept, kept_choice

    PEOPLE = "the people"
    EVERY_CASE = "Every case"
    CASES_A_PAGE = 6
    MOST_CHOICES = 60
    LONGEST_CHOICE = 40
    MOST_SLICES = 12
    MOST_FITTED_COLUMNS = 8  # a wider matrix scrolls, where a narrower one shrinks to fit a phone


@app.cell
def _():
    study = nb.current_study()
    nb.header(study, __file__)
    return (study,)


@app.cell(hide_code=True)
def _(study):
    _names = [name for name in study.names("judge", "human", "system") if len(study.ratings(name))]
    nb.needs(
        len(_names) > 1,
        "A comparison needs two sets of ratings: people's and a judge's, or two people's. Add some:",
        command("import", study.argument, "FILE", "--as", "labels"),
    )
    _first = sl.leading_judge(study) or _names[0]
    _second = next(name for name in _names if name != _first)
    if study.names("human") and _first not in study.names("human"):
        _second = PEOPLE
    _parts = {"all items": "all"} | {f"the {name} set": name for name in ("dev", "test") if (study.parts == name).any()}
    _dimensions = {name: name for name in study.dimensions}

    source = kept_choice(study, "cases source", "Compare", _names, _first)
    reference = kept_choice(study, "cases reference", "with", [PEOPLE, *_names], _second)
    dimensions = mo.ui.multiselect(label="only on", **kept(study, "cases dimensions", [], _dimensions))
    part = kept_choice(study, "cases part", "in", _parts)
    _controls = [source, reference]
    if len(study.dimensions) > 1:
        _controls.append(dimensions)
    if len(_parts) > 1:
        _controls.append(part)
    nb.row(*_controls)
    return dimensions, part, reference, source


@app.cell
def _(dimensions, part, reference, source, study):
    nb.needs(source.value != reference.value, "Choose two different sides.")
    with nb.explained():
        found = sl.disagreements(
            study, source.value, reference=reference.value, part=part.value, dimensions=dimensions.value
        )
    mo.stop(found.figures.counts.uncut > 0, nb.lacks_a_cut())
    return (found,)


@app.cell(hide_code=True)
def _(study):
    # The chosen cells of the matrix, each as (truth, given). A click sets them, and so does a dropdown.
    place = Draft(study, "cases cells", {"cells": []})
    chosen_cells, choose_cells = mo.state(place["cells"])
    return choose_cells, chosen_cells, place


@app.cell(hide_code=True)
def _(choose_cells, chosen_cells, found):
    nb.needs(found.figures.counts.n, "These two have rated nothing in common here. Choose another side or set.")

    def _on_click(_):
        points = matrix.selections.get("cell", {}).get("vlPoint", {}).get("or", [])
        choose_cells([(str(point["truth"]), str(point["given"])) for point in points])

    _chart = view.chart(found, clickable=True)
    if _cells := in_matrix(found, chosen_cells()):
        _chart.params[0].value = [{"truth": truth, "given": given} for truth, given in _cells]
    _plot = _chart.properties(title="")
    _columns = found.confusion["given"].nunique()
    _room = "none"
    if _columns <= MOST_FITTED_COLUMNS:
        _plot = _plot.properties(width="container", autosize={"type": "fit-x", "contains": "padding"})
        _room = f"{_columns * _chart.width['step'] + 140}px"
    matrix = mo.ui.altair_chart(_plot, chart_selection=False, legend_selection=False, on_change=_on_click)
    nb.stack(nb.note(view.finding(found)), nb.caption(_chart), matrix.style(max_width=_room))
    return


@app.cell(hide_code=True)
def _(choose_cells, chosen_cells, found):
    mo.stop(not found.figures.counts.n)
    _counts = found.confusion.groupby(["truth", "given"], sort=False)["count"].sum()
    _fullest = _counts[_counts > 0].nlargest(MOST_CHOICES).index
    _options = {"every disagreement": []} | {cell_name(*cell): [cell] for cell in _fullest}
    _cells = in_matrix(found, chosen_cells())
    _shown = next((name for name, cells in _options.items() if cells == _cells), "what you clicked")
    cell_list = mo.ui.dropdown(_options | {_shown: _cells}, value=_shown, label="List", on_change=choose_cells)
    cell_list
    return


@app.cell
def _(source, study):
    biases = sl.bias(study, source.value) if source.value in study.names("judge") else None
    return (biases,)


@app.cell(hide_code=True)
def _(biases, study):
    _rows = biases.found.itertuples() if biases else []
    # A finding is kept by its words, since its number stands for another finding under another judge.
    findings = {bias_view.finding(row): row.Index for row in _rows}
    _options = {words: words for words in [EVERY_CASE, *findings]}
    finding = mo.ui.radio(
        label="Choose a finding to list its cases.", **kept(study, "cases bias", EVERY_CASE, _options)
    )
    return finding, findings


@app.cell(hide_code=True)
def _(biases, finding, found):
    mo.stop(biases is None or not found.figures.counts.n)
    nb.stack(
        mo.md("## Where the judge is biased"),
        finding if len(biases.found) else bias_view.nothing_found(biases, biases.judges[0]),
        nb.show(aside(bias_view.explained(biases, biases.judges[0]), bias_view.small_print(biases))),
    )
    return


@app.cell(hide_code=True)
def _(study):
    _columns = {"(nothing)": None, "item": "item"} | {name: name for name in study.items}
    column = kept_choice(study, "cases column", "Filter by", _columns)
    search = mo.ui.text(
        placeholder="words in a reason", label="Search", debounce=150, **kept(study, "cases search", "")
    )
    order = kept_choice(
        study, "cases order", "Rank", {"most harmful first": "harm", "people most split first": "split"}
    )
    return column, order, search


@app.cell(hide_code=True)
def _(column, study):
    _key = f"cases filter {column.value}"
    _values = sorted(set(study.items.get(column.value, [])) - {""})
    if 0 < len(_values) <= MOST_CHOICES and max(map(len, _values)) <= LONGEST_CHOICE:
        wanted = kept_choice(study, _key, "is", {"(any)": ""} | {value: value for value in _values})
    else:
        wanted = mo.ui.text(label="contains", debounce=150, **kept(study, _key, ""))
    return (wanted,)


@app.cell(hide_code=True)
def _(column, found, order, search, wanted):
    mo.stop(not found.figures.counts.n)
    _filter = [column, wanted] if column.value else [column]
    nb.stack(mo.md("## The cases"), nb.row(*_filter, search, order))
    return


@app.cell
def _(column, found, search, wanted):
    filtered = found.where(
        {column.value: wanted.value} if column.value and wanted.value else {}, mentioning=search.value
    )
    return (filtered,)


@app.function(hide_code=True)
def cell_name(truth, given):
    """Where a cell lies in the matrix."""
    return f"row “{truth}”, column “{given}”"


@app.function(hide_code=True)
def in_matrix(found, cells):
    """Those of these (truth, given) cells that the matrix has."""
    present = set(zip(found.confusion["truth"], found.confusion["given"], strict=True))
    return [cell for cell in cells if cell in present]


@app.function(hide_code=True)
def in_cells(rows, cells):
    """The rows in these (truth, given) cells of the matrix; with none, every disagreement."""
    if not cells:
        return rows[rows["truth"] != rows["given"]]
    return rows[pd.MultiIndex.from_frame(rows[["truth", "given"]]).isin(cells)]


@app.function(hide_code=True)
def listing(found, selection, cells):
    """How many cases are listed, and why the matrix's other cases are not."""
    total = in_cells(found.confusion, cells)["count"].sum()
    listable = len(in_cells(found.cases, cells))
    whole = counted(total, "disagreement")
    if cells:
        places = joined(cell_name(*cell) for cell in cells)
        whole = f"{counted(total, 'case')} in {places}"
    text = f"Listing {len(selection):,} of {whole}."
    if listable > len(selection):
        text += f" The filters hide {listable - len(selection):,}."
    if total > listable:
        text += (
            f" The test set holds {total - listable:,}, which are counted but never listed: a judge tuned on them "
            "could no longer be tested on them."
        )
    return text


@app.cell(hide_code=True)
def _(biases, chosen_cells, filtered, finding, findings, found, order, place):
    mo.stop(not found.figures.counts.n)
    place["cells"] = chosen_cells()
    _cells = in_matrix(found, chosen_cells())
    selection = in_cells(filtered.cases, _cells).sort_values(order.value, ascending=False, kind="stable")
    if finding.value != EVERY_CASE:
        selection = selection[selection["cell"].isin(biases.cells[findings[finding.value]])]

    page = mo.ui.number(1, math.ceil(len(selection) / CASES_A_PAGE) or 1, step=1, value=1, label="Page")
    _controls = []
    if len(selection) > CASES_A_PAGE:
        _controls.append(page)
    if len(selection):
        _controls.append(nb.download(lambda: found.to_frame(selection), "cases.csv", "Download these cases"))
    nb.stack(listing(found, selection, _cells), nb.row(*_controls))
    return page, selection


@app.cell(hide_code=True)
def _(found, page, selection):
    _first = (int(page.value or 1) - 1) * CASES_A_PAGE
    nb.show(*view.cases(found, selection[_first : _first + CASES_A_PAGE]))
    return


@app.cell(hide_code=True)
def _(study):
    _columns = [name for name in study.items if 1 < study.items[name].nunique() <= len(study.items) / 2]
    if len(study.dimensions) > 1 or not _columns:
        _columns.insert(0, "dimension")
    if study.settings.causes:
        _columns.append("cause")
    slicing = kept_choice(study, "cases slicing", "Slice by", _columns)
    return (slicing,)


@app.cell(hide_code=True)
def _(found, slicing):
    mo.stop(not found.cases["harm"].any())
    nb.stack(
        mo.md("""
        ## Where it gathers

        Disagreement is seldom spread evenly. If one slice or one cause holds most of it, one change to a guide or a
        prompt may remove most of it. The chart follows the filter and the search above.
        """),
        slicing,
    )
    return


@app.cell
def _(filtered, slicing):
    slices = filtered.slices(slicing.value)
    return (slices,)


@app.function(hide_code=True)
def slice_bars(slices):
    """The slices that hold most disagreements, each with its own rate."""
    import altair as alt

    rows = slices[slices["disagreements"] > 0].head(MOST_SLICES)
    rows = rows.assign(
        slice=rows["slice"].replace("", "(none)"),
        note=[f"{row.disagreements:,} of {row.cells:,} ({percent(row.rate)})" for row in rows.itertuples()],
    )
    base = alt.Chart(rows).encode(
        x=alt.X("disagreements:Q", title="Disagreements", axis={"tickMinStep": 1, "tickCount": 6, "format": ",d"}),
        y=alt.Y("slice:N", sort=None, title=None),
    )
    bars = alt.layer(base.mark_bar(), base.mark_text(align="left", dx=6).encode(text="note:N"))
    top = rows.iloc[0]
    total = counted(slices["disagreements"].sum(), "disagreement")
    return theme.styled(
        bars.properties(width=theme.WIDTH, height={"step": 24}),
        f"“{shortened(top['slice'])}” holds {top['disagreements']:,} of {total}",
        "Beside each bar: disagreements out of the slice's own cases. A large slice can lead by size alone.",
    )


@app.cell(hide_code=True)
def _(found, slices, slicing, study):
    mo.stop(not found.cases["harm"].any())
    nb.needs(slices["disagreements"].any(), "No disagreement passes the filter.")
    _stages = "; ".join(f"{cause}: {stage}" for cause, stage in study.settings.causes.items())
    nb.stack(slice_bars(slices), f"What to mend for each cause. {_stages}." if slicing.value == "cause" else "")
    return


if __name__ == "__main__":
    app.run()
