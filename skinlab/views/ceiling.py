"""The people's own agreement, and whether the rubric or the judge needs the work."""

import math
from typing import Any

import pandas as pd

from skinlab.analysis.ceiling import Ceiling, Diagnosis, PanelFigures
from skinlab.text import counted, joined, percent, shortened
from skinlab.views import blocks as b
from skinlab.views.interval_chart import ALL, estimates, interval_chart
from skinlab.views.phrases import SIMULATED, bound, kappa_text, named, on_dimensions, the_judge
from skinlab.views.theme import BAD, GOOD, JUDGE, NOT_MEASURED, UNKNOWN, UNSURE, Label, styled

POOR_AGREEMENT = 0.4
MOST_DIMENSIONS_NAMED = 20
DIAGNOSES = {
    Diagnosis.RUBRIC_PROBLEM: Label(
        "Rubric problem", UNSURE, "Clarify the guide, and have the people rate again, before tuning the judge."
    ),
    Diagnosis.JUDGE_PROBLEM: Label("Judge problem", BAD, "Work on the judge's prompt, examples or model."),
    Diagnosis.NO_PANEL: NOT_MEASURED._replace(advice="Have a second person rate some of the same items."),
    Diagnosis.NOT_ENOUGH_DATA: Label("Not enough data", UNKNOWN, "Have the people rate more of the same items."),
    Diagnosis.PEOPLE_AGREE: Label("People agree", GOOD, "The labels are firm enough to measure a judge against."),
    Diagnosis.AT_CEILING: Label("At ceiling", GOOD, "Stop tuning the judge: these labels cannot show a better one."),
}
_PLAINLY = {
    Diagnosis.RUBRIC_PROBLEM: "Over all, the people agree too little",
    Diagnosis.JUDGE_PROBLEM: "Over all, the judge agrees with a person less than people do with each other",
    Diagnosis.PEOPLE_AGREE: "Over all, the people agree well enough",
    Diagnosis.AT_CEILING: "Over all, the judge agrees with a person about as well as people do, or better",
}
_LEANINGS = {
    Diagnosis.RUBRIC_PROBLEM: "The estimates point to a rubric problem.",
    Diagnosis.JUDGE_PROBLEM: "The estimates point to a judge problem.",
    Diagnosis.PEOPLE_AGREE: "On the estimates alone, they agree well enough.",
    Diagnosis.AT_CEILING: "On the estimates alone, the judge is near the people's level or above it.",
}


def brief(result: Ceiling) -> list[b.Block]:
    """The people's agreement, the diagnosis, and what to do."""
    return [*_summary(result), b.aside(SIMULATED if result.simulated else "")]


def full(result: Ceiling) -> list[b.Block]:
    """The same, with the picture and the figures on each dimension."""
    if result.overall.diagnosis is Diagnosis.NO_PANEL:
        return brief(result)
    return [*_summary(result), *details(result), b.aside(SIMULATED if result.simulated else "")]


def details(result: Ceiling) -> list[b.Block]:
    """The picture, and the diagnosis and figures on each dimension."""
    return [
        b.Chart(lambda: chart(result)),
        remedies(result),
        b.Folded("The figures on each dimension", [table(result), small_print(result)]),
    ]


def _summary(result: Ceiling) -> list[b.Block]:
    return [
        b.Heading(headline(result)),
        b.paragraph(finding(result), diagnosis(result), DIAGNOSES[result.overall.diagnosis].advice),
        b.paragraph(where_people_differ(result)),
    ]


def headline(result: Ceiling) -> str:
    """The diagnosis over all dimensions, in a line."""
    subject = "The people's ceiling" if not result.judge else f"{the_judge(result.judge)} against the people's ceiling"
    return f"{subject}: {DIAGNOSES[result.overall.diagnosis].name.lower()}"


def finding(result: Ceiling) -> str:
    """How often the people agree with each other."""
    overall = result.overall
    if overall.diagnosis is Diagnosis.NO_PANEL:
        return (
            "No two people rated the same thing, so inter-rater agreement is unknown. A low kappa could be the "
            "rubric's fault or the judge's."
        )
    answer = "verdict" if result.reviews else result.unit
    who = "The two people" if len(result.raters) == 2 else f"Pairs of the {len(result.raters)} people"
    kappa = kappa_text(overall.people)
    if overall.people.n != overall.agreement.n:
        kappa += f", on the {overall.people.n:,} where the dimension applies"
    shared = counted(overall.agreement.n, f"shared {result.unit}")
    return f"{who} gave the same {answer} {percent(overall.agreement.value)} of the time, on {shared} ({kappa})."


def diagnosis(result: Ceiling) -> str:
    """Whether the rubric or the judge needs the work, over all dimensions."""
    overall = result.overall
    needed = result.thresholds.ceiling
    usable = f"and a usable rubric needs {needed:.2f}"
    match overall.diagnosis:
        case Diagnosis.RUBRIC_PROBLEM if overall.about == "applies":
            return "The people differ too often on whether a dimension applies at all."
        case Diagnosis.JUDGE_PROBLEM if overall.about == "applies":
            return "The judge does worse than the people on whether a dimension applies at all."
        case Diagnosis.RUBRIC_PROBLEM:
            sentence = f"That kappa is at most {bound(overall.upper, needed)} (one-sided), {usable}."
            return b.sentences(sentence, _if_poor(overall))
        case Diagnosis.JUDGE_PROBLEM:
            return f"{_judge_agrees(result, 'less')} than people do with each other, by {-overall.gap.value:z.2f}."
        case Diagnosis.AT_CEILING:
            return f"{_judge_agrees(result, 'about as well')} as people do with each other, or better."
        case Diagnosis.PEOPLE_AGREE:
            return f"That kappa is at least {bound(overall.lower, needed)} (one-sided), {usable}."
        case Diagnosis.NOT_ENOUGH_DATA:
            return _cannot_tell(overall)
    return ""


def plain_diagnosis(result: Ceiling) -> str:
    """The same for a reader who is no analyst, without the bounds."""
    overall = result.overall
    if overall.diagnosis not in _PLAINLY or overall.about == "applies":
        return diagnosis(result)
    text = _PLAINLY[overall.diagnosis]
    if overall.diagnosis is Diagnosis.RUBRIC_PROBLEM:
        return b.sentences(f"{text}: a usable rubric needs {result.thresholds.ceiling:.2f}.", _if_poor(overall))
    return f"{text}."


def _if_poor(overall: PanelFigures) -> str:
    is_poor = round(overall.people.value, 2) <= POOR_AGREEMENT
    return "Until the guide is clearer, figures about a judge mean little." if is_poor else ""


def _judge_agrees(result: Ceiling, how_well: str) -> str:
    judge = result.overall.judge
    subject = "The judge"
    if judge.n != result.overall.people.n:
        subject = f"On the {counted(judge.n, result.unit)} that it rated too, the judge"
    return f"{subject} agrees {how_well} with a person (kappa {judge.value:z.2f})"


def _cannot_tell(overall: PanelFigures) -> str:
    question = (
        "the people agree well enough" if math.isnan(overall.judge.value) else "the rubric or the judge needs work"
    )
    return b.sentences(f"These data cannot tell whether {question}.", _LEANINGS.get(overall.leans, ""))


def where_people_differ(result: Ceiling, *, with_bound: bool = True) -> str:
    """The dimensions on which the people disagree, or seem to, weakest first."""
    rows = result.dimensions.sort_values("people", kind="stable")
    if len(rows) == 1 or result.overall.diagnosis is Diagnosis.NO_PANEL:
        return ""

    def names(chosen: pd.Series) -> str:
        return named(rows["dimension"][chosen], len(rows))

    is_shown = rows["diagnosis"] == Diagnosis.RUBRIC_PROBLEM
    is_likely = ~is_shown & (rows["leans"] == Diagnosis.RUBRIC_PROBLEM)
    found = []
    if is_shown.any():
        highest = f" (kappa at most {rows['upper'][is_shown].max():z.2f}, one-sided)" if with_bound else ""
        found.append(f"The people agree too little on {names(is_shown)}{highest}.")
    if is_likely.any():
        looks = "also looks" if is_shown.any() else "looks"
        found.append(f"Their agreement {looks} weak on {names(is_likely)}, though that is not certain.")
    if rows["people"].isna().any():
        found.append(f"They have no kappa on {names(rows['people'].isna())}.")
    return b.sentences(*found) or "The people's agreement does not look weak on any dimension."


def remedies(result: Ceiling) -> b.Table:
    """The dimensions under each diagnosis, the most pressing first, with what to do. Empty for one dimension."""
    if len(result.dimensions) == 1:
        return b.Table({})
    dimensions = result.dimensions.groupby("diagnosis")["dimension"].agg(list)
    found = [diagnosis for diagnosis in Diagnosis if diagnosis in dimensions]
    return b.table(
        {
            "Diagnosis": [DIAGNOSES[diagnosis] for diagnosis in found],
            "Dimensions": [joined(dimensions[diagnosis], MOST_DIMENSIONS_NAMED) for diagnosis in found],
            "What to do": [DIAGNOSES[diagnosis].advice for diagnosis in found],
        }
    )


def table(result: Ceiling, icc: pd.DataFrame | None = None) -> b.Table:
    """The people's agreement, the judge's beside it, and the diagnosis on each dimension."""
    rows = result.dimensions
    columns: dict[str, Any] = {
        "Dimension": rows["dimension"],
        "Items": rows["items"],
        "Same answer": ["" if pd.isna(share) else percent(share) for share in rows["agreement"]],
        "People's kappa": b.intervals(rows, "people"),
    }
    if rows["judge"].notna().any():
        columns["Judge's kappa"] = b.intervals(rows, "judge")
    if _fleiss_differs(result):
        columns["Fleiss"] = _decimals(rows["fleiss"])
    if icc is not None and len(icc):
        columns["ICC"] = _decimals(icc.set_index("dimension")["icc"].reindex(rows["dimension"]))
    columns["Diagnosis"] = [DIAGNOSES[diagnosis] for diagnosis in rows["diagnosis"]]
    return b.table(columns)


def _fleiss_differs(result: Ceiling) -> bool:
    return not result.dimensions["fleiss"].equals(result.dimensions["people"])


def _decimals(values: pd.Series) -> list[str]:
    return [f"{value:z.2f}" if pd.notna(value) else "–" for value in values]


def small_print(result: Ceiling, *, weighted: bool = False, with_icc: bool = False) -> b.Paragraph:
    """How to read the table."""
    overall = result.overall
    notes = [
        "These are the people's own answers, before adjudication.",
        "A diagnosis rests on one-sided 95% bounds, which lie a little inside the intervals shown.",
    ]
    if weighted:
        notes.append("Shares and kappas are weighted for the sampling; counts are as sampled.")
    if overall.judge.n:
        notes.append(
            "The judge is compared with one person at a time, which is harder than matching their joint answer."
        )
    if 0 < overall.judge.n < overall.people.n:
        notes.append(f"Its diagnosis compares it with the people on the {overall.judge.n:,} cases that it rated too.")
    if _fleiss_differs(result):
        notes.append("Fleiss' kappa gives no credit for a near miss.")
    if with_icc:
        notes.append(f"The ICC takes the {'implied scores' if result.reviews else 'scores'} as numbers.")
    return b.aside(*notes)


def with_overall(result: Ceiling) -> pd.DataFrame:
    """The dimensions from the best agreed to the worst, under a row for all of them if there are several."""
    rows = result.dimensions.sort_values("people", ascending=False, kind="stable")
    if len(rows) == 1:
        return rows
    overall = result.overall
    top: dict[str, Any] = {"dimension": ALL, "diagnosis": overall.diagnosis.value}
    top |= overall.people.columns("people") | overall.judge.columns("judge")
    return pd.concat([pd.DataFrame([top]), rows], ignore_index=True)


def chart(result: Ceiling) -> Any:
    """On each dimension, a person against a person, and the judge against a person."""
    rows = with_overall(result)
    needed = result.thresholds.ceiling
    labels = [DIAGNOSES[row["diagnosis"]] if pd.notna(row["people"]) else NOT_MEASURED for _, row in rows.iterrows()]
    drawn = estimates(rows, "people").assign(
        beside=False, of_people=True, colour=[label.colour for label in labels], note=[label.name for label in labels]
    )
    how_to_read = f"Diamonds: one person against another, with 95% intervals. Dashed: the {needed:.2f} a rubric needs."
    if rows["judge"].notna().any():
        drawn = pd.concat([drawn, estimates(rows, "judge").assign(beside=True, of_people=False, colour=JUDGE, note="")])
        how_to_read += f" Dots: {shortened(result.judge)} against one person, on the cases that it rated too."
    return styled(interval_chart(drawn, lines=[needed]), verdict(result), how_to_read)


def verdict(result: Ceiling) -> str:
    """Who falls short and where, in a line."""
    rows = result.dimensions
    if rows["people"].isna().all():
        return "The people's own agreement could not be measured"
    problems = []
    if result.vague:
        problems.append(f"people agree too little {on_dimensions(result.vague, len(rows))}")
    trailing = rows["dimension"][rows["diagnosis"] == Diagnosis.JUDGE_PROBLEM]
    if len(trailing):
        problems.append(f"judge trails the people {on_dimensions(trailing, len(rows))}")
    if problems:
        return "The " + "; the ".join(problems)
    if result.overall.diagnosis is Diagnosis.NOT_ENOUGH_DATA:
        return "These data cannot tell whether the rubric or a judge needs work"
    return _PLAINLY[result.overall.diagnosis]
