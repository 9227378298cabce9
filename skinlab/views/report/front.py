"""The report's first page: the decision, the answers, and what has to be done."""

from markupsafe import Markup

from skinlab.text import counted, plural
from skinlab.views import blocks as b
from skinlab.views import plan as plan_view
from skinlab.views.phrases import SIMULATED, hours_text
from skinlab.views.render import html
from skinlab.views.report.answers import Question, questions
from skinlab.views.report.headline import decision
from skinlab.views.report.layout import Section
from skinlab.views.theme import UNKNOWN, Label
from skinlab.workflow.quarterly.figures import Report

TO_DO = "What has to be decided?"
_ROW = Markup('<div class="answer"><div><h3>{}</h3>{}</div><div>{}</div></div>')


def title(report: Report) -> str:
    """The study and its quarter."""
    text = f"{report.study}, {report.quarter}"
    return f"{text} (simulated)" if report.simulated else text


def brief(report: Report) -> list[b.Block]:
    """The decision, and why."""
    headline = decision(report)
    return [b.Heading(headline.text), b.paragraph(headline.why, SIMULATED if report.simulated else "")]


def full(report: Report) -> list[b.Block]:
    """The first page, as blocks."""
    blocks = [b.aside(title(report)), *brief(report)]
    for _, question, answer in questions(report):
        blocks += [b.Heading(question, answer.label), b.paragraph(answer.lead, answer.rest)]
    return [*blocks, b.Heading(TO_DO, _experts_time(report)), *plan_view.brief(report.plan), _small_print(report)]


def first_page(report: Report) -> Section:
    """The same, laid out as the page that a manager reads."""
    rows = [*map(_answered, questions(report)), _ROW.format(TO_DO, html.badge(_experts_time(report)), _tasks(report))]
    page = Markup(
        '<div class="front {kind}"><div class="masthead"><span><b>{study}</b> · {about}</span> {mark}</div>'
        '<div class="decision" style="border-color:{decision.colour}"><h1>{decision.text}</h1><p>{decision.why}</p>'
        "</div>{rows}{small_print}</div>"
    ).format(
        decision=decision(report),
        kind="whole-page" if report.system else "",
        study=report.study,
        about=_about(report),
        mark=Markup('<span class="simulated">Simulated data</span>') if report.simulated else "",
        rows=html.NOTHING.join(rows),
        small_print=html.render([_small_print(report)]),
    )
    return Section([html.page([], with_style=True), page], [])


def _about(report: Report) -> str:
    quarter = f"{report.quarter}, frozen" if report.frozen else report.quarter
    return f"{quarter} · {counted(report.items, report.settings.noun)}"


def _answered(question: Question) -> Markup:
    label, lead, rest = question.answer
    text = html.render([b.paragraph(lead)])
    if rest:
        text += Markup('<p class="rest">{}</p>').format(rest)
    return _ROW.format(Markup('<a href="#{}">{}</a>').format(question.section, question.text), html.badge(label), text)


def _tasks(report: Report) -> Markup:
    if not report.tasks:
        return html.render(plan_view.brief(report.plan))
    line = Markup('<li>{} <b class="figure">{}</b></li>')
    lines = (line.format(plan_view.text(task, report.settings.noun), plan_view.time(task)) for task in report.tasks)
    return Markup("<ol>{}</ol>").format(html.NOTHING.join(lines))


def _experts_time(report: Report) -> Label | None:
    if not report.hours:
        return None
    text = f"Experts: {hours_text(report.hours)}"
    if any(task.is_untimed for task in report.tasks):
        text += " or more"
    return Label(text, UNKNOWN)


def _small_print(report: Report) -> b.Paragraph:
    notes = []
    if not report.system:
        notes.append("Not measured: whether a system's output is safe or good, as the study has no run.")
    if report.record.readings:
        notes.append("The appendix says how the files were read, under “Where these figures come from”.")
    notes.append("Kappa is agreement beyond chance: 0 is guessing, 1 is perfect. Ranges are 95% intervals.")
    if report.calibration and report.calibration.held_out:
        notes.append(f"Held-out {plural(report.settings.noun)} are kept back to test the judge.")
    if any(task.hours for task in report.tasks):
        notes.append(f"Hours assume {report.settings.minutes_per_item:g} minutes per {report.settings.noun}.")
    return b.aside(*notes)
