"""The errors that skinlab raises for input it cannot use."""

from collections.abc import Iterable

MOST_PROBLEMS_SHOWN = 500


class SkinlabError(ValueError):
    """Input that cannot be used. The message says where, what, and what to do."""


class TableError(SkinlabError):
    """Everything that is wrong with one table; `problems` holds a sentence for each."""

    def __init__(self, problems: Iterable[str]) -> None:
        self.problems = list(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        lines = self.problems[:MOST_PROBLEMS_SHOWN]
        if hidden := len(self.problems) - len(lines):
            lines.append(f"... and {hidden:,} more problems.")
        return "\n".join(lines)
