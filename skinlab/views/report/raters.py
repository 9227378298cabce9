"""The report's sections on the measuring instrument: the judges, and the people whom they are held against."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import pandas as pd

from skinlab.analysis.calibration import Calibration
from skinlab.analysis.ceiling import Diagnosis
from skinlab.analysis.permission import Permission
from skinlab.text import counted, joined, shortened
from skinlab.views import bias as bias_view
from skinlab.views import blocks as b
from skinlab.views import calibration as calibration_view
from skinlab.views import calibration_steps, calibration_tables
from skinlab.views import ceiling as ceiling_view
from skinlab.views import ranking as ranking_view
from skinlab.views import rater_pairs as pairs_view
from skinlab.views import second_opinion as second_opinion_view
from skinlab.views import triage as triage_view
from skinlab.views.cases import case_blocks
from skinlab.views.figures import agreement, count_columns, left_out, lost_columns
from skinlab.views.phrases import kappa_text
from skinlab.views.report.layout import lacking, section
from skinlab.workflow.quarterly.figures import Report, Worst

JUDGE = "the judge"
MOST_FITTED = 2
MOST_LEANS = 3
MOST_MATRICES = 12
MOST_CONFUSIONS_LISTED = 10
LONGEST_REASON = 400
LONGEST_IN_BRIEF = 140
MOST_OPINIONS_IN_BRIEF = 5
MOST_FIELDS_IN_BRIEF = 4


@section("Can the judge be trusted?", about=JUDGE)
def calibration(report: Report) -> Iterator[Any]:
    """The leading judge's permission and its kappas; in the appendix, its counts and confusion matrices."""
    if not (result := report.calibration):
        yield lacking("The study has no judge.")
        return
    if not result.overall.counts.n and result.ranking.empty:
        yield lacking(b.sentences(calibration_view.finding(result), left_out(result.overall)))
        return
    yield b.paragraph(
        calibration_view.finding(result),
        calibration_steps.what_would_settle(result),
    )
    pictures = [b.Chart(lambda: calibration_view.chart(result, report.ceiling)), *_confusion(result)]
    if len(result.dimensions) == 1:  # One kappa makes a poor picture.
        pictures.reverse()
    yield pictures[0]
    details = [
        b.paragraph(calibration_view.permission(result), calibration_view.where_not(result)),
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
        yield f"“{fit.judge}” is a fitted judge, made from the verdicts of {joined(fit.members)} and {items}."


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


@section("How much work can the judge take over?", about=JUDGE)
def triage(report: Report) -> Iterator[Any]:
    """What the last logged triage promises; in the appendix, why items go to people and what the promise assumes."""
    if not (result := report.triage):
        return
    yield from triage_view.brief(result)
    findings = triage_view.findings(result)[len(triage_view.brief(result)) :]
    yield from (block for block in findings if isinstance(block, b.Chart))
    details = [block for block in findings if not isinstance(block, b.Chart)]
    yield b.Folded("The queue, and what the promise assumes", details)


@section("Where does the judge go wrong?", about=JUDGE)
def disagreements(report: Report) -> Iterator[Any]:
    """Where the judge leans, and its worst case; in the appendix, more cases with every side's reasons."""
    if not (worst := report.worst) or not (report.calibration and report.calibration.overall.counts.n):
        return
    yield b.paragraph(_how_often(report, worst))
    if report.bias:
        yield bias_view.findings(report.bias, report.bias.judges[0], most=MOST_LEANS)
    yield from _cases(worst, in_brief=True)
    sealed = "Cases that are set aside to test the judge are never listed, so that nobody can tune it on them."
    if len(worst.cases):
        yield b.Folded("The worst cases, with everyone's reasons", [*_cases(worst, in_brief=False), b.aside(sealed)])
    if report.bias and len(report.bias.table):
        yield b.Folded("Where the judge is biased", bias_view.full(report.bias))


def _how_often(report: Report, worst: Worst) -> str:
    cells = counted(worst.listable, report.settings.unit)
    if not worst.listable:
        return "Apart from held-out items, it shares no case with the people."
    if not worst.disagreements:
        return f"It agrees with the people on all {cells} that are not held out."
    return f"It differs from the people on {worst.disagreements:,} of the {cells} that are not held out."


def _cases(worst: Worst, *, in_brief: bool) -> list[b.Case]:
    """All the worst cases; in brief, the very worst with its texts cut short."""
    cases = worst.cases.head(1) if in_brief else worst.cases
    shown = pd.DataFrame(cases["shown"].tolist(), index=cases.index).fillna("")
    longest = LONGEST_IN_BRIEF if in_brief else LONGEST_REASON
    blocks = []
    for case in case_blocks(cases, worst.opinions, shown):
        fields = list(case.shown.items())
        opinions = list(case.opinions)
        if in_brief:
            fields = _ends(fields, MOST_FIELDS_IN_BRIEF)
            opinions = _ends(opinions, MOST_OPINIONS_IN_BRIEF)
        blocks.append(
            b.Case(
                case.title,
                {heading: shortened(text, longest) for heading, text in fields},
                [b.Opinion(side.who, side.answer, shortened(side.reason, longest)) for side in opinions],
                case.label,
            )
        )
    return blocks


def _ends(parts: list[Any], most: int) -> list[Any]:
    """The first few and the last, which is the run's answer among fields and the judge's among opinions."""
    return [*parts[:-1][: most - 1], *parts[-1:]]


@section("How well do the experts agree?", about="the experts")
def ceiling(report: Report) -> Iterator[Any]:
    """The people's own agreement; in the appendix, each dimension, each pair and the alternative annotator test."""
    result = report.ceiling
    if result.overall.diagnosis == Diagnosis.NO_PANEL:
        yield lacking(b.sentences(ceiling_view.finding(result), ceiling_view.DIAGNOSES[Diagnosis.NO_PANEL].advice))
        return
    yield b.paragraph(ceiling_view.finding(result), pairs_view.stricter(report.pairs))
    pictures = [
        b.Chart(result.chart),
        b.Chart(lambda: pairs_view.chart(report.pairs, result.thresholds, people=len(result.raters))),
    ]
    if len(result.dimensions) == 1 and 1 < len(report.pairs) <= pairs_view.MOST_PAIRS:
        pictures.reverse()
    yield pictures[0]
    details = [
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
