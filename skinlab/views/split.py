"""What a split did, and what follows."""

from skinlab.study.splits import Split
from skinlab.text import command, joined
from skinlab.views import blocks as b
from skinlab.views.phrases import SET_NAMES


def brief(result: Split) -> list[b.Block]:
    """What each part gained and holds."""
    holds = f"The sets now hold {_by_part(result.parts)} items."
    if not any(result.added.values()):
        found = [b.paragraph("Every labelled item is in a set already.", holds)]
    elif result.added == result.parts:
        found = [b.paragraph(holds)]
    else:
        found = [b.paragraph(f"Added {_by_part(result.added)} items; no other item moved.", holds)]
    if in_time := [judge for judge in result.looks if judge not in result.too_late]:
        found.append(
            b.paragraph(
                f"The test items already have verdicts from {joined(in_time)}. That is normal, and needs nothing from "
                "you. The log counts the judges that are measured on the test set: the more there are, the more "
                "cautious the bounds, so that none passes by luck."
            )
        )
    warnings = list(result.notes)
    if result.too_late:
        warnings.append(
            f"{joined(result.too_late)} cannot earn a permission on this test set: verdicts on it could be read "
            "before the judge was made. It needs fresh test items."
        )
    return [*found, *(b.Note(text, b.Tone.WARN) for text in warnings)]


def full(result: Split) -> list[b.Block]:
    """The same, with the next command."""
    return [*brief(result), _next_step(result)]


def _by_part(counts: dict[str, int]) -> str:
    return joined(f"{count:,} {SET_NAMES[part]}" for part, count in counts.items())


def _next_step(result: Split) -> b.NextStep:
    if not result.judge:
        return b.NextStep("Add a judge.", [command("judge", result.folder, "--name", "JUDGE")])
    if result.added["test"] and result.judge not in result.looks:
        return b.NextStep(
            "Run the judge on the new test items. Until then they count against it.",
            [command("judge", result.folder, "--name", result.judge, "--part", "test")],
        )
    return b.NextStep("See what the judge may do.", [command("trust", result.folder)])
