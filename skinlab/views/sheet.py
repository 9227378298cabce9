"""Workbooks for raters, and the commands that take them back."""

from collections.abc import Sequence
from dataclasses import replace

from skinlab.text import command, counted, joined
from skinlab.views import blocks as b
from skinlab.views.missing import adding_text, missing_columns
from skinlab.views.phrases import hours_text
from skinlab.workflow.labelling.handout import Sheet

ONLY_IDS = 'Raters see only ids. A column is shown once it is imported, and listed under "shown" in study.toml.'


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
    if imports:
        blocks += [b.Note(text, b.Tone.WARN) for text in ([ONLY_IDS] if first.only_ids else _lacking(sheets))]
    if first.unscored:
        blocks.append(
            b.aside(f"Left out {counted(first.unscored, 'case')} on which {first.run} has no current answer.")
        )
    if imports:
        return [*blocks, *_next_steps(sheets, imports)]
    return [
        *blocks,
        b.NextStep("Split the labelled items into few-shot, dev and test sets.", [command("split", first.folder)]),
    ]


def _lacking(sheets: Sequence[Sheet]) -> list[str]:
    """The items with nothing to read, and each column that further items lack."""
    notes = []
    blank = {sheet.rater: len(sheet.missing.blank) for sheet in sheets if sheet.missing.blank}
    if blank:
        where = joined(f"{counted(count, 'item')} for {rater}" for rater, count in blank.items())
        notes.append(f"Raters have nothing to read on {where}.")
    for column in missing_columns([sheet.missing for sheet in sheets]):
        counts = [(len(items), sheet) for sheet in sheets if (items := sheet.missing.by_column.get(column))]
        if sum(count for count, _ in counts) > sum(blank.values()):
            where = joined(f"{count:,} of {counted(sheet.items, 'item')} for {sheet.rater}" for count, sheet in counts)
            notes.append(f'"{column}" is blank on {where}.')
    return notes


def _next_steps(sheets: Sequence[Sheet], imports: list[str]) -> list[b.NextStep]:
    """Text comes first where an item has none, or a whole sheet lacks a column."""
    missing = [sheet.missing for sheet in sheets]
    take_back = b.NextStep("Import the sheets as they come back.", imports)
    if not (sheets[0].only_ids or missing_columns(missing)):
        return [take_back]
    add = adding_text(sheets[0].folder, missing, "Then write the sheets again.")
    lacks_a_column = any(len(items) == sheet.items for sheet in sheets for items in sheet.missing.by_column.values())
    if sheets[0].only_ids or lacks_a_column or any(one.blank for one in missing):
        return [add, b.NextStep("If raters can do without it, import the sheets as they come back.", imports, "Or")]
    return [take_back, replace(add, opening="Or")]


def _import_command(sheet: Sheet) -> str:
    """It names the run, since another may be current by the time that the sheet is back."""
    run = ["--run", sheet.run] if sheet.run else []
    return command("import", sheet.folder, sheet.file, "--as", "labels", *run)
