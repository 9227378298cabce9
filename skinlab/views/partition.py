"""How worn the test set is, and what wore it."""

from skinlab.study.holdout import LOOK, MOVE, READ, SET_ASIDE
from skinlab.text import command, counted, listed
from skinlab.views import blocks as b
from skinlab.workflow.labelling.partition import Partition

MOST_EVENTS = 20
ACTS = {
    SET_ASIDE: "set aside {items}",
    LOOK: "measured {judge} on {items}",
    READ: "read the verdicts of {judge} on {items}",
    MOVE: "moved {items} to {to}",
}


def brief(result: Partition) -> list[b.Block]:
    """The judges that were tried on the test set, the readings, and any leak."""
    found: list[b.Block] = [_wear(result)]
    if result.crossing:
        text = (
            "These items share a group or a text, but are in different sets, which inflates the figures. Move them "
            f"to one set: {listed(result.crossing)}."
        )
        found.append(b.Note(text, b.Tone.BAD))
    return found


def full(result: Partition) -> list[b.Block]:
    """The same, with the log of looks, readings and moves."""
    events = result.history
    acts = [
        ACTS[event["event"]].format_map(event | {"items": counted(event["items"], result.noun)})
        for event in events.to_dict("records")
    ]
    days = [when[: len("2026-01-31")] for when in events["when"]]
    history = b.table({"When": days, "Who": events["who"], "What": acts, "Why": events["why"]}, most=MOST_EVENTS)
    if result.sizes["test"] or not result.waiting:
        return [*brief(result), history]
    return [*brief(result), history, b.NextStep("Make a test set.", [command("split", result.folder)])]


def _wear(result: Partition) -> b.Note:
    test = result.sizes["test"]
    if not test:
        aside = f"{counted(result.set_aside, result.noun)} are set aside for it." if result.set_aside else ""
        return b.Note(b.sentences("The study has no test set yet.", aside), b.Tone.LACKS)
    tried = {0: "No judge has", 1: "One judge has"}.get(result.judges_tried, f"{result.judges_tried} judges have")
    items = counted(test, result.noun)
    if result.read:
        text = f"Verdicts could be read on {result.read:,} of its {items}."
    else:
        text = f"The verdicts on its {items} have stayed hidden."
    return b.Note(f"{tried} been measured on the test set. {text}", b.Tone.WARN if result.read else b.Tone.GOOD)
