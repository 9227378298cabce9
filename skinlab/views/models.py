"""What scoring, judging and comparing judges found, in plain text."""

import math
from typing import TYPE_CHECKING, Any

import pandas as pd

from skinlab.study.spelling import counted, listed, shortened
from skinlab.views.terminal import columns, interval

if TYPE_CHECKING:
    from skinlab.analysis.comparison import Comparison, Repeatability
    from skinlab.analysis.summary import Summary
    from skinlab.llm.job import Forecast
    from skinlab.workflow.models import Rated

_RULES = {
    "reviews": "Items with every value accepted: {0:,}; with a rejection: {1:,}; not known: {2:,}.",
    "pass rule": "Under the pass rule, {0:,} pass, {1:,} fail and {2:,} are not known.",
    "answer key": "Against the people's labels, {0:,} pass on every dimension, {1:,} fail and {2:,} are not known.",
}
_VERDICTS = {"better": "is better than", "worse": "is worse than", "cannot_tell": "is not shown to differ from"}


def money(dollars: float) -> str:
    """US dollars; what is unknown is never 0."""
    if math.isnan(dollars):
        return "unknown"
    return f"${dollars:,.2f}" if dollars >= 0.1 or not dollars else f"${max(dollars, 0.0001):.4f}"


def forecast_text(ahead: "Forecast") -> str:
    """The calls that a job needs, and their cost."""
    if not ahead.calls:
        return f"No call is needed for these {counted(ahead.items, 'item')}."
    cost = "its price is not known" if math.isnan(ahead.cost) else f"roughly {money(ahead.cost)}"
    tokens = f"about {ahead.input_tokens:,} tokens in and {ahead.output_tokens:,} out"
    return f"{counted(ahead.calls, 'call')} to {ahead.model}, {tokens}: {cost}."


def rated_lines(rated: "Rated") -> list[str]:
    """What became of a job, and what to do if it is not finished."""
    lines = {
        f"{rated.source}: {rated.ok:,} of {counted(rated.items, 'item')} done ({rated.cached:,} needed no call), "
        f"{counted(rated.errors - rated.not_tried, 'error')}. Spent now: {money(rated.cost)}.": True,
        f"Answered by {rated.model_version}.": rated.model_version,
        f"Stopped. {rated.stopped}": rated.stopped,
        f"No reply yet for {counted(rated.not_tried, 'item')}.": rated.not_tried,
        f"In a batch: {counted(rated.waiting, 'item')}. Run the same command later to collect.": rated.waiting,
        f'Left out, as "{rated.run}" has no current answer: {counted(rated.skipped, "item")}.': rated.skipped,
        f"Quotations that are not in the input, marked in `evidence`: {rated.misquoted:,}.": rated.misquoted,
        "The study has no split, so the judge took the items that people rated.": rated.part == "labelled",
        "Running it again under this name asks only for what is missing.": rated.errors,
    }
    return [line for line, holds in lines.items() if holds] + rated.notes


def _cell(value: Any) -> str:
    return "" if pd.isna(value) else shortened(value) if isinstance(value, str) else f"{value:,.0f}"


def _table(frame: pd.DataFrame) -> str:
    """Aligned columns, less those that are empty."""
    frame = frame.map(_cell)
    frame = frame.loc[:, (frame != "").any()]
    return columns([[name.replace("_", " ") for name in frame], *frame.to_numpy().tolist()])


def summary_text(result: "Summary") -> str:
    """Passes and fails, each dimension, the floor, errors and cost."""
    lines = [f"{result.source} holds {counted(result.items, 'item')}."]
    if result.rule:
        lines[0] += " " + _RULES[result.rule].format(result.passed, result.failed, result.unknown)
    if result.stale:
        lines.append(f"Stale, and left out: {counted(result.stale, 'item')}. Run it again to redo them.")
    means = result.dimensions["mean"].map("{:.2f}".format, na_action="ignore")
    lines += ["", _table(result.dimensions.assign(mean=means)), ""]
    if len(result.floor):
        sealed = " (outside the test part)" * (len(result.floor) < int(result.dimensions["at_floor"].sum()))
        lines.append(f"At the floor of some dimension{sealed}: {listed(result.floor['item'].unique())}")
    causes = list(result.errors.groupby("reason", sort=False)["item"])
    lines += [f"Error on {listed(items, 4)}: {reason or 'no cause was stored'}" for reason, items in causes[:8]]
    if causes[8:]:
        lines.append(f"Other errors: {sum(len(items) for _, items in causes[8:]):,}. --json lists them all.")
    latency = "" if math.isnan(result.latency_ms) else f" Median latency: {result.latency_ms:,.0f} ms."
    return "\n".join([*lines, f"Cost of its stored replies: {money(result.cost)}.{latency}"])


def comparison_finding(result: "Comparison") -> str:
    """Fixed and broken, then the difference in kappa."""
    gap, pair = result.difference, f'"{result.judge}" and "{result.earlier}"'
    if not (cells := int(result.sides["n"].iloc[0])):
        return f"{pair} have no answer in common that people rated ({result.part} items)."
    change = interval(gap.value, gap.low, gap.high) + (f". {gap.note}" if math.isnan(gap.low) else ".")
    return (
        f'"{result.judge}" {_VERDICTS[result.verdict]} "{result.earlier}": of {counted(cells, "answer")} '
        f"on {result.part} items it fixed {result.fixed:,} and broke {result.broken:,}. Change in kappa: {change}"
    )


def sides_table(result: "Comparison") -> pd.DataFrame:
    """A line of text for each judge and the baseline."""
    sides = result.sides

    def out_of(part: str, whole: str) -> list[str]:
        return ["" if pd.isna(n) else f"{k:,.0f} of {n:,.0f}" for k, n in zip(sides[part], sides[whole], strict=True)]

    table = sides[["judge"]].assign(
        kappa=list(map(interval, sides["kappa"], sides["low"], sides["high"])),
        agrees=out_of("exact", "n"),
        caught=out_of("caught", "bad"),
        **{"false alarms": out_of("false_alarms", "good"), "no answer": out_of("failed", "calls")},
    )
    return table.loc[:, (table != "").any()]


def comparison_text(result: "Comparison") -> str:
    """The finding, each side, and the first cases that were broken and fixed."""
    lines = [comparison_finding(result), *result.notes, "", _table(sides_table(result))]
    if len(shown := result.cases.groupby("change").head(8).drop(columns=["reason_before", "reason_after"])):
        lines += ["", _table(shown.rename(columns={"truth": "people"}))]
    if len(shown) < len(result.cases):
        lines.append(f"--json lists all {len(result.cases):,}, with reasons.")
    if len(result.cases) < result.fixed + result.broken:
        lines.append("Cases in the test part are counted, never listed.")
    return "\n".join(lines)


def repeatability_finding(result: "Repeatability") -> str:
    """How often repeat runs differ."""
    differ, kappa = int(result.dimensions["differ"].sum()), result.kappa
    unanswered = f" Answered by fewer than two, and left out: {result.unanswered:,}." * bool(result.unanswered)
    return (
        f"{listed(result.sources)} differ on {differ:,} of {counted(result.same.n, 'answer')}. "
        f"Kappa between the runs: {interval(kappa.value, kappa.low, kappa.high)}.{unanswered}"
    )


def repeatability_text(result: "Repeatability") -> str:
    """The finding, and each dimension."""
    rows = result.dimensions
    kappas = list(map(interval, rows["kappa"], rows["low"], rows["high"]))
    return f"{repeatability_finding(result)}\n\n{_table(rows[['dimension', 'n', 'differ']].assign(kappa=kappas))}"
