"""Workbooks for raters, and the commands that take them back."""

from collections.abc import Sequence

from skinlab.text import command, counted, joined
from skinlab.views import blocks as b
from skinlab.views.phrases import hours_text
from skinlab.workflow.labelling.handout import Sheet

ONLY_IDS = (
    'Raters see only ids. To show them text, import it with --as items, and list its column under "shown" in '
    "study.toml."
)


def brief(result: Sheet) -> list[b.Block]:
    """The workbook, with its size and its run."""
    if not result.file:
        return [b.Paragraph(f"There is nothing for {result.rater} to label.")]
    size = f"{counted(result.cells, 'case')} of {counted(result.items, 'item')}"
    if result.run:
        size += f" in run {result.run}"
    return [b.Paragraph(f"Wrote {result.file}: {size}, about {hours_text(result.hours)}.")]


def full(result: Sheet) -> list[b.Block]:
    """The same, and how to take it back."""
    return together([result])


def together(sheets: Sequence[Sheet]) -> list[b.Block]:
    """The workbooks of one call to `write_sheets`."""
    if not sheets:
        return []
    first = sheets[0]
    blocks = [block for sheet in sheets for block in brief(sheet)]
    imports = [_import_command(sheet) for sheet in sheets if sheet.file]
    if imports and first.only_ids:
        blocks.append(b.Note(ONLY_IDS, b.Tone.WARN))
    elif any(sheet.blank for sheet in sheets):
        blocks.append(b.Note(_no_text(sheets), b.Tone.WARN))
    if first.unscored:
        blocks.append(
            b.aside(f"Left out {counted(first.unscored, 'case')} on which {first.run} has no current answer.")
        )
    if imports:
        return [*blocks, b.NextStep("Import the sheets as they come back.", imports)]
    return [
        *blocks,
        b.NextStep("Split the labelled items into few-shot, dev and test sets.", [command("split", first.folder)]),
    ]


def _no_text(sheets: Sequence[Sheet]) -> str:
    where = joined(f"{counted(sheet.blank, 'item')} for {sheet.rater}" for sheet in sheets if sheet.blank)
    return (
        f"Raters have nothing to read on {where}. Import their text with --as items, and write the sheets again. "
        "Ratings that those items already have will go stale."
    )


def _import_command(sheet: Sheet) -> str:
    """It names the run, since another may be current by the time that the sheet is back."""
    run = ["--run", sheet.run] if sheet.run else []
    return command("import", sheet.folder, sheet.file, "--as", "labels", *run)
