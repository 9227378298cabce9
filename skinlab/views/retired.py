"""What left the test set, and what took its place."""

from skinlab.text import command, counted
from skinlab.views import blocks as b
from skinlab.views import sample
from skinlab.workflow.labelling.sampling import Retired


def brief(result: Retired) -> list[b.Block]:
    """How many moved, and how many were drawn."""
    return [_moved(result), *(sample.brief(result.sample) if result.sample else [])]


def full(result: Retired) -> list[b.Block]:
    """The same, with the new draw in full."""
    if result.sample:
        return [_moved(result), *sample.full(result.sample)]
    commands = [command("import", result.folder, "FILE", "--as", "items"), command("sample", result.folder)]
    return [_moved(result), b.NextStep("Add items, and draw a new test set from them.", commands)]


def _moved(result: Retired) -> b.Paragraph:
    replaced = "New ones take their place." if result.sample else "No new item was drawn to replace them."
    return b.paragraph(f"Moved {counted(len(result.items), 'item')} from test to dev.", replaced)
