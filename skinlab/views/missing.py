"""How to add the text that raters are meant to see."""

from collections.abc import Sequence

from skinlab.study.missing import Missing
from skinlab.text import command, joined
from skinlab.views import blocks as b


def missing_columns(missing: Sequence[Missing]) -> list[str]:
    """The shown columns that any item lacks."""
    return list(dict.fromkeys(column for one in missing for column in one.by_column))


def judges_again(folder: str) -> str:
    """The command that renews imported verdicts."""
    return command("import", folder, "JUDGES_FILE", "--as", "judge", "--replace")


def adding_text(folder: str, missing: Sequence[Missing], then: str = "") -> b.NextStep:
    """How to add the text that items lack."""
    columns = joined(["item", *(missing_columns(missing) or ["the text"])])
    sentences = [f"Add the text that raters need, from a FILE with the columns {columns}."]
    commands = [command("import", folder, "FILE", "--as", "items")]
    if any(one.has_imported_verdicts for one in missing):
        sentences.append("That makes the ratings of those items stale, so import the judges' file again too.")
        commands.append(judges_again(folder))
    else:
        sentences.append("Any ratings of those items become stale.")
    return b.NextStep(" ".join(filter(None, [*sentences, then])), commands)
