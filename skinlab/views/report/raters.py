"""The report's sections on the measuring instrument: the judges, and the people whom they are held against."""

import math
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

import pandas as pd

from skinlab.analysis.calibration import Calibration
from skinlab.analysis.ceiling import Diagnosis
from skinlab.analysis.outlook import Outlook
from skinlab.analysis.permission import Permission
from skinlab.text import counted, joined, plural, shortened
from skinlab.views import bias as bias_view
from skinlab.views import blocks as b
from skinlab.views import calibration as calibration_view
from skinlab.views import calibration_steps, calibration_tables
from skinlab.views import ceiling as ceiling_view
from skinlab.views import outlook as outlook_view
from skinlab.views import ranking as ranking_view
from skinlab.views import rater_pairs as pairs_view
from skinlab.views import second_opinion as second_opinion_view
from skinlab.views import triage as triage_view
from skinlab.views.cases import case_blocks
from skinlab.views.figures import agreement, count_columns, left_out, lost_columns
from skinlab.views.phrases import kappa_text, named
from skinlab.views.report import answers
from skinlab.views.report.layout import lacking, section
from skinlab.workflow.quarterly.figures import Report, Worst

JUDGE = "the judge"
MOST_FITTED = 2
MOST_LEANS = 3
MOST_MATRICES = 12
MOST_CONFUSIONS_LISTED = 10
LONGEST_REASON = 400
MOST_DIMENSIONS_DRAWN = 6
STANDS_OUT = 1.25  # times the mistakes on an average dimension


@section(answers.TRUSTED, about=JUDGE)
def calibration(report: Report) -> Iterator[Any]:
    """The leading judge's permission and its kappas; in the appendix, its counts and confusion matrices."""
    if not (result := report.calibration):
        yield lacking("The study has no judge.")
        return
    if not result.overall.counts.n and result.ranking.empty:
        yield lacking(b.sentences(calibration_view.finding(result), left_out(result.overall)))
        return
    yield b.paragraph(
        f"{calibration_view.headline(result)}.",
        calibration_view.plain_finding(result),
        calibration_view.costly_values(result),
        calibration_steps.what_would_settle(result),
    )
    pictures = [b.Chart(lambda: calibration_view.chart(result, report.ceiling)), *_confusion(result)]
    if len(result.dimensions) == 1:  # One kappa makes a poor picture.
        pictures.reverse()
    yield pictures[0]
    details = [
        b.paragraph(calibration_view.finding(result), calibration_view.permission(result)),
        b.paragraph(calibration_view.where_not(result)),
        calibration_tables.table(result),
        b.aside(calibration_view.small_print(result), *_other_figures(result)),
        *pictures[1:],
    ]
    yield b.Folded("The judge's figures", details)


def _other_figures(result: Calibration) -> Iterator[str]:
    if len(result.sources) > 1:
        yield f"{joined(result.sources)} are one judge, so their verdicts count together."
    if result.implied_scores:
        yield agreement(result.implied_scores, result.unit, f"Taking each review as the {result.unit} it implies, it")
    if len(result.dimensions) > 1 and result.overall.counts.n:
        yield f"All dimensions in one table, which can flatter a judge, give {kappa_text(result.pooled_kappa)}."


def _confusion(result: Calibration) -> Iterator[b.Block]:
    if not result.overall.counts.n:
        return
    cells = result.confusion
    is_whole = len(cells) == (cells.groupby("dimension")["truth"].nunique() ** 2).sum()  # A long scale's has no zeros.
    if is_whole and len(result.dimensions) <= MOST_MATRICES:
        yield b.Chart(lambda: result.confusion_chart(by_dimension=len(result.dimensions) > 1))
        return
    wrong = cells.query("truth != given and count > 0").nlargest(MOST_CONFUSIONS_LISTED, "count")
    yield b.table(wrong.set_axis(["Dimension", "The people said", "The judge said", "Times"], axis=1))


@section("Which judge is best?", about=JUDGE)
def judges(report: Report) -> Iterator[Any]:
    """The judges ranked, if there are several; in the appendix, each one's counts and permission."""
    if not (ranking := report.ranking):
        return
    yield b.paragraph(f"{ranking_view.headline(ranking)}.", ranking_view.finding(ranking), *_fitted(report))
    if ranking.table["kappa"].notna().any():
        yield b.Chart(ranking.chart)
    details = [ranking_view.table(ranking), b.aside(ranking_view.small_print(ranking)), *_side_by_side(report)]
    yield b.Folded("Each judge's figures", details)


def _fitted(report: Report) -> Iterator[str]:
    for fit in report.fitted[-MOST_FITTED:]:
        items = counted(fit.items, f"labelled {report.settings.noun}")
        yield (
            f"“{fit.judge}” is a fitted judge: it learnt from {items} how to turn the verdicts of "
            f"{joined(fit.members)} into the answer that people would give. It calls no model itself, so each new "
            f"{report.settings.noun} still needs those verdicts."
        )


def _side_by_side(report: Report) -> list[b.Block]:
    results = report.judges
    rows = pd.DataFrame([asdict(result.overall.counts) for result in results])
    kappas = [result.overall.kappa for result in results]
    columns = {
        "Judge": [result.judge for result in results],
        "Part": [result.part if report.record.parts else "" for result in results],
        **count_columns(rows),
        "Kappa": [b.Interval(kappa.value, kappa.low, kappa.high) for kappa in kappas],
        **lost_columns(rows),
        "Permission": map(calibration_view.label, results),
    }
    are_alike = len({(result.part, result.reviews, result.overall.counts.n) for result in results}) == 1
    return [b.table(columns), b.aside("" if are_alike else "These judges were not all measured on the same cases.")]


@section(answers.TAKES_OVER, about=JUDGE)
def triage(report: Report) -> Iterator[Any]:
    """What the last logged triage guarantees, or else a forecast; in the appendix, the figures behind either."""
    if result := report.triage:
        yield b.paragraph(
            f"{triage_view.headline(result)}.",
            triage_view.guarantee(result),
            triage_view.time_taken(result),
            triage_view.at_random(result),
        )
        yield from triage_view.exceptions(result)
        findings = triage_view.findings(result)
        yield from (block for block in findings if isinstance(block, b.Chart))
        shown_above = [findings[0], *triage_view.exceptions(result)]
        details = [block for block in findings if not isinstance(block, b.Chart) and block not in shown_above]
        yield b.Folded("The queue, and what the guarantee assumes", details)
    if outlook := report.outlook:
        basis = counted(outlook.items, f"labelled {outlook.noun}")
        yield b.paragraph(outlook_view.forecast(outlook), f"This is only a forecast, from {basis}.")
        if not report.triage:
            yield _shares(outlook)
        yield b.Folded("How to try the forecast", outlook_view.brief(outlook))


def _shares(outlook: Outlook) -> b.Table:
    """Who would rate how much. The forecast does not count what goes to people for being costly."""
    if math.isnan(outlook.to_people) or outlook.has_costly_pairs:
        return b.Table({})
    people = round(100 * outlook.to_people)
    return b.table(
        {"Rated by": ["People", "The judge"], f"Of 100 {plural(outlook.noun)}": b.bars([people, 100 - people])}
    )


@section("Where does the judge go wrong?", about=JUDGE)
def disagreements(report: Report) -> Iterator[Any]:
    """The pattern in the judge's mistakes, and where it leans; in the appendix, its worst cases with every reason."""
    if not (worst := report.worst) or not (report.calibration and report.calibration.overall.counts.n):
        return
    yield b.paragraph(_how_often(report, worst), _pattern(report, worst))
    if report.bias:
        yield bias_view.findings(report.bias, report.bias.judges[0], most=MOST_LEANS)
    yield _mistakes(report, worst)
    sealed = "Cases that are set aside to test the judge are never listed, so that nobody can tune it on them."
    if len(worst.cases):
        yield b.Folded("The worst cases, with everyone's reasons", [*_cases(worst), b.aside(sealed)])
    if report.bias and len(report.bias.table):
        yield b.Folded("Where the judge is biased", bias_view.full(report.bias))


def _how_often(report: Report, worst: Worst) -> str:
    cells = counted(worst.listable, report.settings.unit)
    if not worst.listable:
        return "Apart from held-out items, it shares no case with the people."
    if not worst.disagreements:
        return f"It agrees with the people on all {cells} that are not held out."
    return f"It differs from the people on {worst.disagreements:,} of the {cells} that are not held out."


def _pattern(report: Report, worst: Worst) -> str:
    if not worst.disagreements:
        return ""
    found = []
    if len(report.settings.dimensions) > 1:
        most = max(worst.by_dimension.values())
        leading = [name for name, count in worst.by_dimension.items() if count == most]
        stands_out = most >= STANDS_OUT * worst.disagreements / len(report.settings.dimensions)
        found.append(f"It differs most on {named(leading)}." if stands_out else "No dimension stands out.")
    first = worst.confusions.iloc[0]
    found.append(f"In the commonest kind of mistake ({counted(first['count'], 'time')}), {_confused(first)}.")
    if worst.costly:
        found.append(f"Costly mistakes: {worst.costly:,}.")
    return b.sentences(*found)


def _confused(row: pd.Series) -> str:
    return f"the people said “{shortened(row['truth'])}” and the judge “{shortened(row['given'])}”"


def _mistakes(report: Report, worst: Worst) -> b.Table:
    """Its mistakes by dimension; if there is only one, by kind."""
    if len(report.settings.dimensions) > 1:
        columns = {"Dimension": [name.replace("_", " ") for name in worst.by_dimension]}
        return b.table(columns | {"Mistakes": b.bars(worst.by_dimension.values())}, most=MOST_DIMENSIONS_DRAWN)
    kinds = [_confused(row) for _, row in worst.confusions.iterrows()]
    return b.table({"What happened": kinds, "Mistakes": b.bars(worst.confusions["count"])})


def _cases(worst: Worst) -> list[b.Case]:
    """The worst cases, with long reasons cut short."""
    shown = pd.DataFrame(worst.cases["shown"].tolist(), index=worst.cases.index).fillna("")
    blocks = []
    for case in case_blocks(worst.cases, worst.opinions, shown):
        opinions = [replace(side, reason=shortened(side.reason, LONGEST_REASON)) for side in case.opinions]
        blocks.append(replace(case, opinions=opinions))
    return blocks


@section(answers.DISAGREE, about="the experts")
def ceiling(report: Report) -> Iterator[Any]:
    """The people's own agreement; in the appendix, each dimension, each pair and the alternative annotator test."""
    result = report.ceiling
    if result.overall.diagnosis == Diagnosis.NO_PANEL:
        yield lacking(b.sentences(ceiling_view.finding(result), ceiling_view.DIAGNOSES[Diagnosis.NO_PANEL].advice))
        return
    yield b.paragraph(
        f"{ceiling_view.verdict(result)}.", ceiling_view.finding(result), pairs_view.stricter(report.pairs)
    )
    pictures = [
        b.Chart(result.chart),
        b.Chart(lambda: pairs_view.chart(report.pairs, result.thresholds, people=len(result.raters))),
    ]
    if len(result.dimensions) == 1 and 1 < len(report.pairs) <= pairs_view.MOST_PAIRS:
        pictures.reverse()
    yield pictures[0]
    details = [
        b.paragraph(ceiling_view.diagnosis(result), ceiling_view.where_people_differ(result)),
        ceiling_view.table(result, report.icc),
        ceiling_view.small_print(result, weighted=report.weighted, with_icc=bool(len(report.icc))),
        pictures[1],
    ]
    yield b.Folded("The experts' figures", details)
    if report.calibration and report.second_opinions:
        opinion = report.second_opinions[report.calibration.judge]
        yield b.Folded("Is the judge as good as one person?", [*second_opinion_view.brief(opinion), _lucky(report)])


def _lucky(report: Report) -> b.Paragraph:
    unreliable = [result.judge for result in report.judges if result.permission == Permission.UNRELIABLE]
    passing = joined(name for name in unreliable if report.second_opinions[name].judge.passed)
    return b.paragraph(f"These pass that test, and are unreliable all the same: {passing}." if passing else "")
