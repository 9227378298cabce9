"""Can the judge be trusted? The views of its calibration, its rank and the ceiling, in that order."""

from dataclasses import replace

from skinlab.analysis.permission import Shortfall
from skinlab.analysis.trusting import Trust
from skinlab.text import command, shortened
from skinlab.views import blocks as b
from skinlab.views import calibration, calibration_steps, ceiling, outlook, ranking, triage
from skinlab.views.theme import BAD, GOOD, Label

_MET = {True: (b.Standing.PASSED, Label("Met", GOOD)), False: (b.Standing.FAILED, Label("Not met", BAD))}


def brief(result: Trust) -> list[b.Block]:
    """The permission, and whether it is the one required."""
    return [*calibration.brief(result.calibration), *requirement(result)]


def full(result: Trust) -> list[b.Block]:
    """The permission on each dimension, the other judges, the people's agreement, and what to do next."""
    blocks = calibration.findings(result.calibration)
    # The first view has said whether the data are simulated.
    if len(result.ranking.table) > 1:
        blocks += ranking.full(replace(result.ranking, simulated=False))
    blocks += ceiling.brief(replace(result.ceiling, simulated=False))
    return [*blocks, b.Heading("What to do"), *what_to_do(result), *requirement(result)]


def what_to_do(result: Trust) -> list[b.Block]:
    """One next step. A fit is offered beside it only where that is another way on."""
    steps = calibration_steps.next_steps(result.calibration)
    see_bias = b.NextStep("See where the judge is biased.", [command("bias", result.folder, "--judge", result.judge)])
    if result.triage:
        why = "That is needed only for the judge to work alone."
        alone = [replace(step, text=b.sentences(step.text, why), opening="Also") for step in steps[:1]]
        return [*triage.standing(result.triage), *alone]
    if result.outlook is None:
        return [*(steps or [see_bias])]
    fit = b.NextStep(outlook.sentence(result.outlook), outlook.commands(result.outlook))
    if result.calibration.overall.shortfall == Shortfall.NO_CUT:  # its own step is a fit already
        return [b.Paragraph(fit.text), *steps]
    if not fit.commands:
        return [*steps] if steps else [b.Paragraph(fit.text), see_bias]
    if not steps:
        return [fit]
    first, *others = steps
    if first.commands and set(first.commands) <= set(fit.commands):
        return [replace(fit, text=b.sentences(first.text, fit.text)), *others]
    return [*steps, replace(fit, opening="Or")]


def requirement(result: Trust) -> list[b.Block]:
    """The check that a CI server reads; nothing if no permission is required."""
    if result.met is None:
        return []
    standing, label = _MET[result.met]
    measured = result.calibration
    row = b.CheckRow(
        key="permission",
        title=f"{shortened(result.judge)} must be {result.required}",
        standing=standing,
        label=label,
        finding=f"{calibration.headline(measured)}.",
        cases=[] if result.met else [calibration.permission(measured), calibration.where_not(measured)],
    )
    return [b.Checks("trust", [row])]
