"""A fitted judge in words: what it gains, what it does with its members' answers, and what each is worth."""

import math
from typing import Any

import pandas as pd

from skinlab.analysis.fit import Fit
from skinlab.text import command, counted, joined, percent, plural, shortened
from skinlab.views import theme
from skinlab.views.blocks import (
    Block,
    Chart,
    Folded,
    Heading,
    NextStep,
    Note,
    Tone,
    aside,
    bullets,
    intervals,
    paragraph,
    table,
)
from skinlab.views.outlook import COPY, FITTED
from skinlab.views.phrases import SIMULATED, kappa_text, named

MOST_READINGS = 4
ADDS_LITTLE = 0.005
_STAGES = {"before": "Before", "after": "Fitted"}


def headline(fit: Fit) -> str:
    """What the fit gains over its best member."""
    best = shortened(fit.best)
    if math.isnan(fit.kappa.value):
        return "The fit's kappa is undefined"
    if not fit.best:
        return f"The fit turns the scores into values, at kappa {fit.kappa.value:z.2f}"
    if fit.kept:
        return f"A fit does not beat {best}, so it keeps that judge's answers"
    if round(fit.kappa.value, 2) <= round(fit.before.value, 2):
        return f"The fit is about level with {best}"
    return f"The fit lifts kappa from {fit.before.value:z.2f} to {fit.kappa.value:z.2f}"


def finding(fit: Fit) -> str:
    """The figures, and what they rest on."""
    where = " of the dev set" if fit.part == "dev" else ""
    text = f"Cross-validated on {counted(fit.items, fit.noun)}{where}: {kappa_text(fit.kappa)}."
    if math.isnan(fit.kappa.value):
        text += f" {fit.kappa.note}"
    if fit.best and not fit.kept:
        alone = "The best member, {}," if len(fit.members) > 1 else "As it was, {}"
        text += f" {alone.format(shortened(fit.best))} has {kappa_text(fit.before)}."
        if fit.before.value > fit.kappa.value:
            text += (
                " That figure is optimistic, as the member was picked for being the best. Tested fairly, the fit "
                "does better."
            )
    return text


def doings(fit: Fit) -> list[str]:
    """What the fit does with its members' answers."""
    if fit.kept:
        others = fit.members["judge"][fit.members["judge"] != fit.best]
        return [f"Triage uses {joined(others)} to tell where {shortened(fit.best)} is in doubt."] if len(others) else []
    lines = []
    for (judge, dimension, is_reversed), cuts in fit.cuts.groupby(["judge", "dimension", "reversed"], sort=False):
        direction = "down" if is_reversed else "up"
        steps = ", ".join(f"{cut.value} from {cut.score:.4g} {direction}" for cut in cuts.itertuples())
        lines.append(f"Cuts {shortened(str(judge))}'s score{_on(fit, str(dimension))}: {steps}.")
    for (judge, dimension), rows in list(fit.readings.groupby(["judge", "dimension"], sort=False))[:MOST_READINGS]:
        turns = sorted(f"{row.said} to {row.read_as}" for row in rows.head(MOST_READINGS).itertuples())
        lines.append(f"Mostly changes {shortened(str(judge))}'s answers{_on(fit, str(dimension))}: {joined(turns)}.")
    heeded = fit.members[fit.members["say"] > 0]
    if len(heeded) > 1:
        lines.append(f"Combines {len(heeded)} judges, and gives {shortened(heeded['judge'].iloc[0])} the most weight.")
    if len(ignored := fit.members["judge"][fit.members["say"] == 0]):
        lines.append(f"Ignores {joined(ignored)}.")
    return lines


def brief(fit: Fit) -> list[Block]:
    """The gain."""
    return [Heading(headline(fit)), paragraph(finding(fit), SIMULATED if fit.simulated else "")]


def full(fit: Fit) -> list[Block]:
    """The gain, what the fit does, its members, and the next step."""
    return [*brief(fit), *details(fit), next_step(fit)]


def details(fit: Fit) -> list[Block]:
    """All between the finding and the next step."""
    blocks: list[Block] = [bullets(doings(fit)), Chart(lambda: chart(fit)), *members(fit)]
    if len(fit.dimensions) > 1:
        columns = {
            "Dimension": fit.dimensions["dimension"],
            "Before": intervals(fit.dimensions, "before") if fit.best else [""] * len(fit.dimensions),
            "Fitted": intervals(fit.dimensions, "kappa"),
        }
        blocks.append(Folded("Kappa on each dimension", [table(columns)]))
    return blocks


def members(fit: Fit) -> list[Block]:
    """What each member adds and costs, and which the fit is waiting for."""
    rows = fit.members
    blocks: list[Block] = []
    if len(rows) > 1:
        columns = {
            "Member": rows["judge"],
            "Kappa alone": intervals(rows, "kappa", ""),
            "Weight": map(percent, rows["say"]),
            "Kappa added": ["" if math.isnan(adds) else f"{adds:+z.2f}" for adds in rows["adds"]],
            f"Cost of 1,000 {plural(fit.noun)}": [
                "" if math.isnan(cost) else f"${1000 * cost:,.2f}" for cost in rows["cost"]
            ],
        }
        advice = "“Kappa added” is what the fit would lose without that member."
        if len(idle := rows[rows["adds"] < ADDS_LITTLE].sort_values(["cost", "adds"], ascending=[False, True])):
            advice += f" You could drop {shortened(idle['judge'].iloc[0])} first."
        blocks += [table(columns), aside(advice)]
    for row in rows[rows["waiting"] > 0].to_dict("records"):
        lacking = f"{shortened(row['judge'])} has not answered {counted(row['waiting'], fit.noun)}"
        blocks.append(
            Note(
                f"{lacking}. The fit has no answer there either. Have it judge them, or fit without it.",
                Tone.LACKS,
            )
        )
    return blocks


def next_step(fit: Fit) -> NextStep:
    """Store the fit, split the study, or triage."""
    folder = COPY if fit.bundled else fit.folder
    name = fit.judge or FITTED
    steps = []
    if fit.bundled:
        steps.append(command("init", COPY, "--from", fit.folder))
    if fit.part != "dev":
        steps.append(command("split", folder))
    if not fit.judge:
        chosen = [word for judge in fit.members["judge"] for word in ("--judge", judge)]
        steps.append(command("fit", folder, "--name", name, *chosen))
    text = f'It is stored as "{name}".' if fit.judge else "Nothing is stored yet."
    if fit.part == "dev":
        text += " Measure it on the test set, which shows what it may do and how much work it can take over."
    else:
        text += " To earn a permission it needs a test set, of items that it was not fitted on."
    return NextStep(
        text, [*steps, command("trust", folder, "--judge", name), command("triage", folder, "--judge", name)]
    )


def chart(fit: Fit, dimension: str | None = None) -> Any:
    """The people's values against the best member's, and against the fit's: on one dimension, or on all alike."""
    import altair as alt

    cells, scope = _matrix(fit, dimension)
    values = list(dict.fromkeys(cells["truth"]))
    side = min(max(31 * len(values), 110), 190)
    base = alt.Chart().encode(
        x=alt.X("given:N", sort=values, title="The judge said", axis={"labelAngle": 0 if len(values) < 8 else -60}),
        y=alt.Y("truth:N", sort=values, title="People said"),
    )
    colour = alt.Color("agrees:N", scale={"domain": [True, False], "range": [theme.GOOD, theme.BAD]}, legend=None)
    shade = alt.Opacity("count:Q", scale={"type": "sqrt", "domainMin": 0, "range": [0.03, 0.62]}, legend=None)
    layers = [
        base.mark_rect(stroke="white").encode(color=colour, opacity=shade, tooltip=["truth:N", "given:N", "count:Q"])
    ]
    if len(values) <= 8:
        layers.append(base.transform_filter("datum.count > 0").mark_text().encode(text="count:Q"))
    stages = list(dict.fromkeys(cells["stage"]))
    matrices = alt.layer(*layers, data=cells).properties(width=side, height=side)
    faceted = matrices.facet(column=alt.Column("stage:N", sort=stages, title=None))
    agreeing = cells[cells["agrees"]].groupby("stage")["count"].sum() / cells.groupby("stage")["count"].sum()
    *before, after = (percent(share) for share in agreeing.reindex(stages).fillna(0))
    finding = f"The fit gives the people's exact value {after} of the time"
    if before:
        finding += f", against {before[0]} before"
    return theme.styled(faceted, finding, f"Cross-validated answers{scope}. Blue agrees with the people.")


def _matrix(fit: Fit, dimension: str | None) -> tuple[pd.DataFrame, str]:
    """The counts to draw, summed over the dimensions that have the first one's scale, and which those are."""
    cells = fit.confusion if fit.best else fit.confusion[fit.confusion["stage"] == "after"]
    scales = cells.groupby("dimension", sort=False)["truth"].agg(tuple)
    alike = [dimension] if dimension else [name for name, scale in scales.items() if scale == scales.iloc[0]]
    cells = cells[cells["dimension"].isin(alike)].groupby(["stage", "truth", "given"], sort=False)["count"].sum()
    counts = cells.reset_index()
    titles = _STAGES | {"before": f"Before ({shortened(fit.best, 24)})"}
    counts = counts.assign(stage=counts["stage"].map(titles), agrees=counts["truth"] == counts["given"])
    return counts, "" if len(scales) == 1 else f" on {named(map(str, alike), len(scales))}"


def _on(fit: Fit, dimension: str) -> str:
    return f" on {named([dimension])}" if len(fit.dimensions) > 1 else ""
