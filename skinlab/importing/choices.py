"""A refusal that a choice would cure, and the search for choices that really work."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from skinlab.errors import SkinlabError, TableError
from skinlab.importing.layout import Layout
from skinlab.text import listed

MOST_CHOICES = 4
_MOST_QUESTIONS = 8  # that one choice may settle in turn

T = TypeVar("T")


@dataclass(frozen=True)
class Choice:
    """One way to read a table: what it means in words, and the whole layout that states it."""

    meaning: str
    layout: Layout


class Unclear(TableError):
    """A table that could be read in more than one way, or that looks wrong as it stands.

    `question` says what is unclear. `choices` holds up to four readings, the likeliest first, each of which was tried:
    call again with `layout=choice.layout`. `columns` has the table's headings.

    >>> import pandas as pd
    >>> import skinlab as sl
    >>> labels = pd.DataFrame({"item": [1, 1, 1, 2, 2], "rater": list("aabab"), "value": [0, 1, 1, 0, 0]})
    >>> try:
    ...     sl.agree(labels)
    ... except sl.Unclear as unclear:
    ...     print([choice.layout for choice in unclear.choices])
    [Layout(keep='first'), Layout(keep='last')]
    """

    def __init__(self, question: str, choices: Iterable[Choice] = (), columns: Iterable[str] = ()) -> None:
        super().__init__([question])
        self.question = question
        self.choices = list(choices)
        self.columns = list(columns)

    def __reduce__(self) -> tuple[type["Unclear"], tuple[str, list[Choice], list[str]]]:
        return Unclear, (self.question, self.choices, self.columns)

    def __str__(self) -> str:
        return self.with_lines([f"layout=sl.{choice.layout!r}" for choice in self.choices])

    def with_lines(self, lines: Sequence[str]) -> str:
        """The question, what each choice means, and then a line to paste for each."""
        if not self.choices:
            return self.question
        meanings = [choice.meaning for choice in self.choices]
        if len(meanings) == 1:
            return "\n".join([self.question, f"If {meanings[0]}, use:", *lines])
        numbered = [f"  {number}. {meaning}" for number, meaning in enumerate(meanings, start=1)]
        return "\n".join(
            [
                self.question,
                "Which is right?",
                *numbered,
                "Use the line for that choice (they are in the same order):",
                *lines,
            ]
        )


def offering(read: Callable[[Layout], T], layout: Layout, trial: Callable[[Layout], object] | None = None) -> T:
    """Read with this layout; or else refuse, with only those choices that `trial` (by default, `read`) gets through."""
    try:
        return read(layout)
    except Unclear as unclear:
        search = _Search(trial or read, tried={layout})
        choices = search.working(unclear.choices, MOST_CHOICES)
        question = unclear.question
        if not choices:
            question = "\n".join(filter(None, [question, search.first_fault, _advice(unclear.columns)]))
        raise Unclear(question, choices, unclear.columns) from None


def _advice(columns: list[str]) -> str:
    if not columns:
        return ""
    return (
        f"Its columns are {listed(columns, 20)}. Name the ids with --item, and then either a column for each rater "
        "with --raters, or the raters' names and their labels with --rater and --value."
    )


@dataclass
class _Search:
    trial: Callable[[Layout], object]
    tried: set[Layout]
    first_fault: str = ""

    def working(self, choices: Sequence[Choice], wanted: int, depth: int = 0) -> list[Choice]:
        """The first choices that work. One that raises a further question is completed by that one's answers."""
        ranked: list[tuple[int, Choice]] = []
        for rank, choice in enumerate(choices):
            if sum(earlier <= rank for earlier, _ in ranked) >= wanted:
                break
            further = wanted if len(choices) == 1 else max(wanted // (2 + rank), 1)
            ranked += [(rank + at, found) for at, found in enumerate(self._completed(choice, further, depth))]
        return [choice for _, choice in sorted(ranked, key=lambda entry: entry[0])][:wanted]

    def _completed(self, choice: Choice, wanted: int, depth: int) -> list[Choice]:
        if choice.layout in self.tried or depth > _MOST_QUESTIONS:
            return []
        self.tried.add(choice.layout)
        try:
            self.trial(choice.layout)
        except Unclear as further:
            answers = self.working(further.choices, wanted, depth + 1)
            return [Choice(f"{choice.meaning}; {answer.meaning}", answer.layout) for answer in answers]
        except SkinlabError as error:
            self.first_fault = self.first_fault or f"If {choice.meaning}: {str(error).splitlines()[0]}"
            return []
        return [choice]
