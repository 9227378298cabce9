"""What an import changed, and what usually follows."""

from skinlab.importing.adding import Imported
from skinlab.text import command
from skinlab.views import reading as reading_view
from skinlab.views.blocks import Block, Bullets, NextStep, Paragraph
from skinlab.views.missing import judges_again

_MOST_SOURCES = 12


def brief(imported: Imported) -> list[Block]:
    """The rows that each source gained, and the notes."""
    added = imported.added
    lines = [f"{a.source}: {a.new:,} new, {a.unchanged:,} unchanged, {a.replaced:,} replaced." for a in added]
    if len(lines) > _MOST_SOURCES:
        lines[_MOST_SOURCES:] = [f"And {len(added) - _MOST_SOURCES:,} more sources."]
    return [Paragraph(line) for line in [*lines, *imported.notes]]


def full(imported: Imported) -> list[Block]:
    """The same, after what was read and before the next step."""
    read: list[Block] = []
    if reading := imported.reading:
        read = [Paragraph(reading_view.headline(reading)), Bullets(reading_view.details(reading, imported.kind))]
    return [*read, *brief(imported), next_step(imported)]


def next_step(imported: Imported) -> NextStep:
    """What usually follows this kind of import."""
    folder, kind = imported.folder, imported.kind
    report = command("report", folder)
    if imported.made_verdicts_stale:
        return NextStep(
            "If the judges' verdicts hold for the items as they are now, import them again.", [judges_again(folder)]
        )
    if kind == "items":
        ways = [command("score", folder, "--name", "RUN"), command("import", folder, "FILE", "--as", "run")]
        return NextStep("Have a model score the items, or import your system's answers as a run.", ways)
    if kind == "run" and imported.people:
        return NextStep(
            "See how this run does on the labels that you already have.",
            [command("carry", folder, "--run", imported.added[0].source)],
        )
    if kind == "run":
        return NextStep("Draw items to label.", [command("sample", folder, "--run", imported.added[0].source)])
    if kind == "feedback":
        return NextStep("Draw items to label.", [command("sample", folder)])
    if kind == "labels" and imported.has_unsplit_sample:
        return NextStep(
            "Once the sample is labelled, split it into few-shot, dev and test sets.", [command("split", folder)]
        )
    if kind == "labels" and imported.people > 1:
        return NextStep(
            "Settle the people's disagreements, or read the report.", [command("adjudicate", folder), report]
        )
    return NextStep("Read the report.", [report])
