"""What a judge or a run said, how far the judge can be trusted, and what to do next."""

import math
from collections.abc import Mapping

import pandas as pd

from skinlab.analysis.calibration import Calibration
from skinlab.analysis.summary import Rule, Summary
from skinlab.text import command, counted, joined, listed
from skinlab.views import blocks as b
from skinlab.views import calibration as calibration_view
from skinlab.views import outlook as outlook_view
from skinlab.views import triage as triage_view
from skinlab.views.calibration_steps import what_would_settle
from skinlab.views.figures import left_out
from skinlab.views.forecast import money
from skinlab.views.phrases import SIMULATED

MOST_CAUSES = 8
MOST_ITEMS_NAMED = 4
_RULES = {
    Rule.REVIEWS: "Items with every value accepted: {0:,}; with a rejection: {1:,}; not known: {2:,}.",
    Rule.PASS_RULE: "Under the pass rule, {0:,} pass, {1:,} fail and {2:,} are not known.",
    Rule.ANSWER_KEY: "Against the people's labels, {0:,} pass on every dimension, {1:,} fail and {2:,} are not known.",
}


def headline(result: Summary) -> str:
    """How much the source holds."""
    text = f"{result.source} covers {counted(result.items, 'item')}"
    if result.examples:
        text += f", besides {counted(result.examples, 'few-shot example')}"
    return text


def finding(result: Summary) -> str:
    """Passes and fails; "" where nothing decides them."""
    if not (result.passed or result.failed):
        return ""
    return _RULES[result.rule].format(result.passed, result.failed, result.unknown)


def causes(counts: Mapping[str, int], errors: pd.DataFrame | None = None) -> b.Bullets:
    """Why items have no answer, a line for each cause. It names the first of the items that `errors` lists."""
    lines = []
    for cause, count in counts.items():
        line = f"Error on {counted(count, 'item')}"
        if errors is not None and len(items := errors["item"][errors["reason"] == cause]):
            line += f" ({'' if len(items) == count else 'among them '}{listed(items, MOST_ITEMS_NAMED)})"
        lines.append(f"{line}: {cause or 'no cause was stored'}")
    return b.bullets(lines, most=MOST_CAUSES)


def tallies(result: Summary) -> list[b.Block]:
    """Passes and fails, each dimension, the floor and the cost."""
    rows = result.dimensions
    blocks = [b.Heading(headline(result)), b.Paragraph(finding(result))]
    if result.stale:
        blocks.append(b.Paragraph(f"Stale, and left out: {counted(result.stale, 'item')}. Run it again to redo them."))
    columns = {
        "Dimension": rows["dimension"],
        "Answers": rows["n"],
        "Rejected": rows["rejected"],
        "Mean": rows["mean"].map("{:.2f}".format, na_action="ignore"),
        "Commonest": rows["commonest"],
        "Lowest value": rows["at_floor"],
    }
    blocks.append(b.table(columns))
    if rows["mean"].notna().any() and result.context.has_not_applicable:
        blocks.append(b.aside('The mean and the lowest value leave out "does not apply".'))
    return [*blocks, b.Paragraph(_floor(result)), b.Paragraph(_cost(result))]


def _floor(result: Summary) -> str:
    items = result.floor["item"].unique()
    if not len(items):
        return ""
    where = "Items with the lowest value on some dimension"
    if len(result.floor) < result.dimensions["at_floor"].sum():
        where += ", outside the test set"
    return f"{where}: {listed(items, 3)}. All are under `floor`, in Python and in the JSON."


def _cost(result: Summary) -> str:
    text = f"Cost of its stored replies: {money(result.cost)}."
    if not math.isnan(result.latency_ms):
        text += f" Median latency: {result.latency_ms:,.0f} ms."
    return text


def trust(result: Summary) -> list[b.Block]:
    """For a judge, its kappa and permission."""
    measured = result.calibration
    if measured is None:
        return []
    limits = [calibration_view.where_not(measured), "" if result.triage else what_would_settle(measured)]
    return [*calibration_view.brief(measured), b.paragraph(*limits, left_out(measured.overall))]


def next_steps(result: Summary) -> list[b.Block]:
    """What follows a run or a judge, given what the study already holds."""
    if result.calibration is None:
        return [_after_a_run(result)]
    if result.triage:
        return triage_view.standing(result.triage)
    usual = _after_a_judge(result, result.calibration)
    if result.outlook is None:
        return [usual]
    if not outlook_view.commands(result.outlook):
        return [b.Paragraph(outlook_view.sentence(result.outlook)), usual]
    steps = outlook_view.brief(result.outlook)
    if result.calibration.part == "dev":
        compare = command("compare", result.context.folder, result.source)
        steps.append(b.NextStep("Go on tuning it, starting from what it fixed and broke.", [compare], opening="Or"))
    return steps


def _after_a_judge(result: Summary, measured: Calibration) -> b.NextStep:
    folder = result.context.folder
    if not measured.overall.counts.n:
        return b.NextStep("Have people label the same items.", [command("sheet", folder, "--rater", "NAME")])
    if measured.part == "test":
        return b.NextStep("Write the report.", [command("report", folder)])
    if not result.context.has_test_part:
        return b.NextStep("Make a test set, which a permission needs.", [command("split", folder)])
    return _towards_the_test(result)


def _after_a_run(result: Summary) -> b.NextStep:
    context = result.context
    is_current = context.current_run in (result.source, *context.repeats)
    which_run = [] if is_current else ["--run", result.source]
    label = command("carry" if context.has_labels else "sample", context.folder, *which_run)
    current = f"The current run is {context.current_run}."
    if context.repeats:
        reconcile = command("reconcile", context.folder, *which_run)
        return b.NextStep(f"Reconcile it with its repeat, and have it labelled. {current}", [reconcile, label])
    return b.NextStep(f"Have it labelled. To publish scores, score again under a new --name. {current}", [label])


def _towards_the_test(result: Summary) -> b.NextStep:
    folder, source = result.context.folder, result.context.source
    compare = command("compare", folder, source.name)
    advice = "Compare it with the version before. When the tuning is done,"
    if "fit" in source.details:
        members = joined(source.details["fit"]["members"])
        return b.NextStep(
            f"Compare it with its best member. It is measured once {members} have judged the test set.", [compare]
        )
    if "parts" not in source.details:
        return b.NextStep(f"{advice} import its verdicts on the test set.", [compare])
    which_run = ["--run", source.run] if source.run else []
    test = command("judge", folder, "--name", source.name, "--as-made", *which_run, "--part", "test")
    return b.NextStep(f"{advice} measure it once on the test set.", [compare, test])


def brief(result: Summary) -> list[b.Block]:
    """Passes and fails, and for a judge its permission."""
    return [b.Heading(headline(result)), b.Paragraph(finding(result)), *trust(result)]


def full(result: Summary) -> list[b.Block]:
    """The tallies, the errors, the permission and the next step."""
    blocks = [*tallies(result), causes(result.causes, result.errors), *trust(result), *next_steps(result)]
    if result.context.simulated:
        blocks.append(b.aside(SIMULATED))
    return blocks
