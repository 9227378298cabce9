"""What would earn a judge a permission."""

from skinlab.analysis.calibration import Calibration
from skinlab.analysis.permission import FEWEST_TO_CONDEMN, Aspect, Shortfall
from skinlab.text import command, counted, joined, plural
from skinlab.views import blocks as b
from skinlab.views.phrases import hours_text


def what_would_settle(result: Calibration) -> str:
    """The labels that would settle a permission that is open, and their cost; "" if it is not for want of labels."""
    overall = result.overall
    if overall.shortfall == Shortfall.UNKNOWN_CASES and result.unlabelled:
        return f"Label the {_work(result, result.unlabelled, 'remaining test')}."
    if overall.shortfall == Shortfall.UNKNOWN_CASES:
        return f"Add test {plural(result.noun)} from {joined(result.lacking_strata, 3)}; import more if none is left."
    if overall.shortfall == Shortfall.NOT_HELD_OUT and result.part == "test":
        if result.fresh_items is None:
            return (
                f"It needs fresh test {plural(result.noun)}, though on these figures it may earn no permission there "
                "either."
            )
        return f"It needs about {_work(result, result.fresh_items, 'fresh test')}."
    if overall.shortfall == Shortfall.ORDER_INFERRED:
        return "Confirm that the numbers are steps on a scale, if they are."
    if overall.shortfall == Shortfall.OPEN_CASES:
        return f"Have the people settle the {counted(overall.counts.open, 'test case')} on which they are split."
    if overall.shortfall != Shortfall.FEW_LABELS:
        return ""
    if not overall.more_items:
        return "Keep labelling. These figures cannot say how many more labels would settle its permission."
    return f"Keep labelling: about {_work(result, overall.more_items, 'more test')} would settle its permission."


def _work(result: Calibration, items: int, kind: str) -> str:
    return f"{counted(items, f'{kind} {result.noun}')} ({hours_text(items * result.minutes_per_item / 60)})"


def next_steps(result: Calibration) -> list[b.NextStep]:
    """What would earn the judge a permission, with the commands."""
    overall = result.overall
    folder = result.folder
    text = what_would_settle(result)
    match overall.shortfall:
        case Shortfall.NO_CUT:
            text = (
                "Let skinlab find the cut from the labels. Or import the scores again with a cut of your own, as in "
                "--cut 0.5."
            )
            commands = [command("fit", folder, "--name", f"{result.judge}-cut", "--judge", result.judge)]
            if not result.has_test_part:
                commands.insert(0, command("split", folder))
        case Shortfall.UNKNOWN_CASES if result.unlabelled:
            commands = [command("sheet", folder, "--rater", "NAME")]
        case Shortfall.NOT_HELD_OUT if result.part == "test":
            size = result.fresh_items or overall.counts.items
            commands = [command("retire", folder, "--why", "Its verdicts could be read.", "-n", size)]
        case Shortfall.NOT_HELD_OUT if not result.has_test_part:
            text = "Make a test set."
            commands = [command("split", folder)]
        case Shortfall.ORDER_INFERRED:
            text = "In study.toml, set order_inferred = false. If the numbers are codes, set ordered = false too."
            commands = []
        case Shortfall.OPEN_CASES:
            commands = [command("adjudicate", folder)]
        case Shortfall.FEW_LABELS | Shortfall.UNKNOWN_CASES:
            size = overall.more_items or max(overall.counts.items, FEWEST_TO_CONDEMN)
            commands = [command("sample", folder, "-n", size), command("split", folder, "--shares", "0,0,1")]
        case _:
            commands = []
    steps = [b.NextStep(text, commands)] if text else []
    if overall.weakest == Aspect.EXACT and overall.shortfall in (Shortfall.FEW_LABELS, Shortfall.NOT_HELD_OUT):
        steps.append(
            b.NextStep("If the numbers are steps on a scale, set order_inferred = false in study.toml.", opening="Also")
        )
    return steps
