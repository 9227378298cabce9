"""Agreement in a table of labels: the best judge first, then the people, then the pairs."""

import math
from dataclasses import replace
from typing import Any

import pandas as pd

from skinlab.analysis.agreeing import Agreement
from skinlab.analysis.agreement import LEVELS
from skinlab.study.settings import Thresholds
from skinlab.text import command, shortened
from skinlab.views import blocks as b
from skinlab.views import reading as reading_view

STATISTICS = {
    "cohen_within": "kappa within dimensions",
    "cohen": "kappa",
    "mcc": "MCC",
    "auc": "AUC",
    "spearman": "rank correlation",
    "fleiss": "Fleiss' kappa",
    "alpha": "Krippendorff's alpha",
}
_OF_PANEL = ("fleiss", "alpha")
_OF_SCORES = ("auc", "spearman")
_ALL = "All dimensions"
_FOLDER = "my-study"
_MOST_PAIRS = 45  # rows; past that, only the whole table's pairs are shown


def brief(result: Agreement) -> list[b.Block]:
    """What was read, and the finding."""
    return [*reading_view.brief(result.reading), b.Heading(headline(result)), b.aside(_small_print(result))]


def full(result: Agreement) -> list[b.Block]:
    """The same, with every table and the next step."""
    pairs, panel = _pairs(result), _panel(result)
    return [
        *reading_view.brief(result.reading),
        b.Heading(headline(result)),
        _judges(result),
        *([*pairs, panel] if len(result.reading.people) == 2 else [panel, *pairs]),
        b.aside(_small_print(result)),
        *_next_steps(result),
    ]


def _figure(row: Any) -> str:
    return f"{STATISTICS[row.statistic]} {b.Interval(row.value, row.low, row.high)}"


def _leader(result: Agreement) -> Any:
    """The judge with the highest kappa; if none has one, the one whose scores rank best on its weakest dimension."""
    judges = result.judges
    with_kappa = judges[~judges["statistic"].isin(_OF_SCORES) & judges["value"].notna()]
    measured = judges.dropna(subset="value")
    weakest = measured[~measured["raters"].str[0].duplicated(keep="last")] if len(measured) else judges
    return next((with_kappa if len(with_kappa) else weakest).itertuples(), None)


def headline(result: Agreement) -> str:
    """The best judge against the people; with no judge, the people among themselves."""
    people = result.reading.people
    if best := _leader(result):
        judge = shortened(best.raters[0])
        if len(result.reading.judges) > 1:
            judge = f"The best of {len(result.reading.judges)} judges, {judge},"
        against = shortened(people[0]) if len(people) == 1 else "the people"
        where = (
            f" on its weakest dimension, {shortened(best.dimension)}"
            if pd.notna(best.dimension) and len(result.scales) > 1
            else ""
        )
        return f"{judge} has {_figure(best)} with {against}{where}."
    table = result.table
    whole = table if len(result.scales) == 1 else table[table["dimension"].isna()]
    is_pair = len(people) + len(result.reading.judges) == 2 and not result.reading.unnamed
    if is_pair and len(whole):
        row = next(whole.itertuples())
        return f"{' and '.join(map(shortened, row.raters))} have {_figure(row)}."
    alphas = table[(table["statistic"] == "alpha") & table["value"].notna()]
    if len(result.scales) == 1 and len(alphas):
        return f"The people have {_figure(next(alphas.itertuples()))}."
    alphas = alphas.dropna(subset="dimension").sort_values("value")
    if len(alphas) > 1:
        low, high = alphas.iloc[0], alphas.iloc[-1]
        return (
            f"The people's alpha runs from {low['value']:z.2f} on {shortened(low['dimension'])} "
            f"to {high['value']:z.2f} on {shortened(high['dimension'])}."
        )
    return "Agreement"


def _wide(rows: pd.DataFrame, result: Agreement, raters: str | None, most: int | None = None) -> b.Table:
    """A line for each dimension and set of raters, with a column for each statistic."""
    lines: dict[tuple[str, str], dict[str, Any]] = {}
    for row in rows.itertuples():
        dimension = _dimension_name(row, result)
        who = _raters_name(row, raters)
        line = lines.setdefault((dimension, who), {"dimension": dimension, raters or "": who, "cases": row.n})
        line[STATISTICS[str(row.statistic)]] = b.Interval(row.value, row.low, row.high)
    columns = [name for name in ("dimension", raters, "cases", *STATISTICS.values()) if name]
    return b.table({name: [line.get(name, "") for line in lines.values()] for name in columns}, most=most)


def _dimension_name(row: Any, result: Agreement) -> str:
    if len(result.scales) == 1:
        return ""
    return _ALL if pd.isna(row.dimension) else str(row.dimension)


def _raters_name(row: Any, heading: str | None) -> str:
    if heading == "judge":
        return str(row.raters[0])
    return " and ".join(row.raters) if heading else ""


def _judges(result: Agreement) -> b.Table:
    """One judge and one person are a pair, which is shown anyway."""
    is_worth_a_table = len(result.reading.people) > 1 or len(result.reading.judges) > 1
    judges = result.judges if is_worth_a_table else result.judges[:0]
    if judges["dimension"].isna().all():
        return b.Table(
            {name: cells for name, cells in _wide(judges, result, "judge").columns.items() if name != "dimension"}
        )
    return _wide(judges, result, "judge")


def _panel(result: Agreement) -> b.Table:
    """Pooled over dimensions, alpha would gain from their different levels, so it is left to the JSON."""
    rows = result.table[result.table["statistic"].isin(_OF_PANEL)]
    if len(result.scales) > 1:
        rows = rows.dropna(subset="dimension")
    table = _wide(rows, result, None)
    if not table:
        return table
    people = "unnamed" if result.reading.unnamed else f"{len(result.reading.people):,}"
    columns = dict(table.columns)
    first = {"dimension": columns.pop("dimension")} if "dimension" in columns else {}
    return b.Table({**first, "people": [people] * len(table.rows), **columns})


def _pairs(result: Agreement) -> list[b.Block]:
    reading, table = result.reading, result.table
    rows = table[~table["statistic"].isin(_OF_PANEL)]
    judges = rows["raters"].map(lambda raters: sum(rater in reading.judges for rater in raters))
    if not result.all_pairs and reading.people:
        is_in_judges_table = len(reading.people) == 1 and len(reading.judges) > 1 and len(result.scales) == 1
        rows = rows[judges < (1 if is_in_judges_table else 2)]
    if len(result.scales) > 1:
        rows = rows[rows["dimension"].notna() | (rows["statistic"] == "cohen_within")]
        rows = rows.replace({"statistic": {"cohen_within": "cohen"}})
    every = _wide(rows, result, "pair")
    if result.all_pairs or len(every.rows) <= _MOST_PAIRS:
        return [every]
    if len(result.scales) > 1:
        rows = rows[rows["dimension"].isna()]
    shown = _wide(rows, result, "pair", most=_MOST_PAIRS // 2)
    return [shown, b.aside("For every pair on every dimension, add --all-pairs.")]


def _small_print(result: Agreement) -> str:
    """Which kappa it is, and why a figure is undefined."""
    table = result.table
    statistics = {*table["statistic"], *result.judges["statistic"]}
    lines = ["Intervals are 95%."]
    if statistics & {"cohen", "cohen_within"}:
        if result.weights:
            lines.append(f"Kappa is Cohen's, with {result.weights} weights.")
        elif any(scale.ordered and len(scale.values) > 2 for scale in result.scales.values()):
            lines.append(
                "Kappa is Cohen's, unweighted: a near miss counts as a miss. "
                "A study's report weights an ordered scale, as --weights quadratic does."
            )
        else:
            lines.append("Kappa is Cohen's, unweighted.")
    if "cohen_within" in statistics:
        lines.append("For all dimensions together, chance agreement is worked out within each.")
    if "alpha" in statistics:
        lines.append(f"Krippendorff's alpha treats the labels as {LEVELS[result.weights]}.")
    if len(result.judges) and len(result.reading.people) > 1:
        lines.append("A judge is compared with each person's label.")
    if "auc" in statistics:
        lines.append("AUC is the chance that an item with the higher label has the higher score: 0.5 is guessing.")
    undefined = table["note"][table["value"].isna() & ~table["statistic"].isin(_OF_PANEL)].unique()
    return b.sentences(*lines, *(f"Undefined: {note}" for note in undefined[:3]))


def _next_steps(result: Agreement) -> list[b.Block]:
    """One step, and a second only where it is another way on."""
    ratings = result.reading.ratings
    uncut = ratings["raw"][ratings["status"] == "uncut"].astype(float).tolist()
    way_on = _fit_step(result, has_uncut=bool(uncut)) or _report_step(result)
    if not uncut:
        return [way_on] if way_on else []
    cut = _cut_step(result, min(uncut), max(uncut))
    if isinstance(way_on, b.NextStep):
        return [cut, replace(way_on, opening="Or")]
    return [way_on, cut] if way_on else [cut]


def _cut_step(result: Agreement, lowest: float, highest: float) -> b.NextStep:
    """The example cuts the judges' scores into equal ranges."""
    reading = result.reading
    sizes = {len(scale.values) for scale in result.scales.values()}
    values = max(sizes)
    scores = "score" if values == 2 else "scores"
    text = f"To get a kappa, say at which {scores} one label turns into the next, with --cut."
    if not reading.arguments or reading.layout.cut or len(sizes) > 1:
        return b.NextStep(text)
    cuts = [float(f"{lowest + (highest - lowest) * step / values:.2g}") for step in range(1, values)]
    example = command("agree", *reading.arguments, *reading.layout.but(cut=cuts).options())
    return b.NextStep(f"{text} For example:", [example])


def _fit_step(result: Agreement, *, has_uncut: bool) -> b.Block | None:
    """What a fit and triage would give, if the best judge falls short."""
    best = _leader(result)
    if not best or math.isnan(best.value):
        return None
    falls_short = has_uncut or best.statistic in _OF_SCORES or best.value < Thresholds().gate
    outlook = result.outlook if falls_short else None
    if not outlook:
        return None
    from skinlab.views import outlook as outlook_view

    files, layout = result.reading.arguments, result.reading.layout
    steps = outlook_view.commands(outlook, _FOLDER)
    if not files or not steps:
        return b.Paragraph(outlook_view.sentence(outlook))
    # The forecast takes the values as steps, so the study that it leads to must do so too.
    scales = {scale.values for scale in result.scales.values()}
    if outlook.order_inferred and len(scales) == 1 and not math.isnan(outlook.to_people):
        layout = layout.but(scale=scales.pop())
    starts = [word for file in files for word in ("--from", file)]
    return b.NextStep(outlook_view.sentence(outlook), [command("init", _FOLDER, *starts, *layout.options()), *steps])


def _report_step(result: Agreement) -> b.NextStep | None:
    reading = result.reading
    if not reading.arguments or (reading.judges and not reading.people):
        return None
    report = command("report", *reading.arguments, *reading.layout.options())
    if not reading.judges:
        return b.NextStep("If a rater is a model, name it with --judge. For a report:", [report])
    return b.NextStep(f"See what the {'judge' if len(reading.judges) == 1 else 'judges'} may do.", [report])
