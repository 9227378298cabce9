"""What a user can state about a table, and the headings that need no statement."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, get_args

from skinlab.errors import SkinlabError

MOST_RATERS = 200  # and dimensions
NO_GROUP = "none"  # in place of a column, so that no groups are inferred
TEXT = ("text", "answer", "response", "output", "completion")
INPUT = ("query", "question", "prompt", "input")
STATUS_WORDS = {
    **dict.fromkeys("ok success succeeded successful done complete completed finished 200".split(), "ok"),
    **dict.fromkeys([*"error failed failure timeout blocked truncated invalid".split(), "timed out"], "error"),
    **dict.fromkeys(["abstain", "abstained", "skipped"], "abstain"),
    "uncut": "uncut",
}
# Columns that keep the books: nobody's labels, and not for a rater to see.
BOOKKEEPING = re.compile(
    r"(.*[_.])?(group|notes?|comments?|reason(ing)?s?|rationale|explanation|evidence|split|date|time(stamp)?"
    r"|critiques?|feedback|justification|remarks?|seconds|ms|latency|cost|tokens|conf(idence)?|id|index|row"
    r"|duration|(created|updated|submitted)_at)|unnamed:_\d+|record_number"
)
HEADINGS = {
    "item": ("item", "item_id", "id", "case_id", "case", "product_id", "sku", ""),
    "rater": ("rater", "annotator", "reviewer", "grader", "coder", "labeller", "labeler", "rater_id", "annotator_id"),
    "dimension": ("dimension", "criterion", "aspect"),
    "value": ("value", "score", "label", "rating", "grade"),
    "verdict": ("verdict", "acceptable", "acceptable?"),
    "reviewed": ("reviewed",),
    "reason": ("reason", "rationale", "explanation", "reasoning"),
    **{name: (name,) for name in ("evidence", "cause", "status", "seen", "version", "confidence", "order")},
}

RowKind = Literal["items", "ratings", "raters", "counts", "several"]
CellKind = Literal["whole", "first-word", "sets", "lists", "rounded", "scores"]
Keep = Literal["first", "last"]

_WORDS: dict[str, Any] = {
    "rows": RowKind,
    "labels": CellKind,
    "keep": Keep,
    "na": Literal["label", "gap"],
    "header": Literal["none"],
}
_OPTIONS = {"fields": "field", "judges": "judge", "gaps": "gap"}
_WITH_COMMAS = ("raters", "dimensions", "orders", "scale", "cut")


@dataclass(frozen=True, kw_only=True, repr=False)
class Layout:
    """What you state about a table, where it does not speak for itself. Each field is a command-line option too.

    Parameters
    ----------
    item
        The column of ids. Several make one id together.
    rater, dimension, value, group
        The column that names the rater, names the dimension, holds the label, or marks related items. Items
        that share a source text are related by default, unless `group` is "none".
    raters, dimensions
        The columns that each hold one rater's labels, or one dimension's. With both, a heading is made of one of
        each, as in "mira_tone".
    fields
        Columns that describe the item, and hold no labels.
    judges
        The raters that are models.
    rows
        What a row is. "items": an item of its own, whatever its id. "ratings": the ratings of one unnamed rater.
        "raters": one rater, with a column for each item. "counts": a count of votes for each label.
        "several": several items, in numbered columns such as text1, label1, text2 and label2.
    header
        "none" if the first row holds labels too. The columns are then "column 1", "column 2" and so on.
    sheet, path
        A workbook's sheet, or where the rows are in JSON, as in "data.annotations". "*" takes all.
    labels
        What a cell holds. "whole": one label. "first-word": a label and then prose. "sets": several labels, each to
        be a yes or no dimension. "lists": the labels of several unnamed raters. "rounded": a number to round.
        "scores": from a judge, a score on a scale of its own.
    map
        Labels to read as others, as in {"Tie": "0"}.
    gaps, failed
        What stands for no rating; what stands for a judge's failed call, or a column that marks one.
    na
        Whether NA and N/A are a "label" or a "gap" among words.
    keep
        Whether the "first" or the "last" counts, where a rater gave two labels for one cell.
    orders
        The two columns with a judge's winner of a pair, as given and swapped.
    scale, cut
        Every value, lowest first; the judge's score from which each higher value starts.

    Examples
    --------
    >>> import skinlab as sl
    >>> sl.Layout(raters=["mira", "otto"], map={"Tie": 0}).options()
    ['--raters', 'mira,otto', '--map', 'Tie=0']
    """

    item: Sequence[str] = ()
    rater: str | None = None
    dimension: str | None = None
    value: str | None = None
    group: str | None = None
    raters: Sequence[str] = ()
    dimensions: Sequence[str] = ()
    fields: Sequence[str] = ()
    judges: Sequence[str] = ()
    rows: RowKind | None = None
    header: Literal["none"] | None = None
    sheet: str | None = None
    path: str | None = None
    labels: CellKind | None = None
    map: Mapping[str, object] | Sequence[tuple[str, object]] = ()
    gaps: Sequence[str] = ()
    failed: Sequence[str] = ()
    na: str | None = None
    keep: Keep | None = None
    orders: Sequence[str] = ()
    scale: Sequence[object] = ()
    cut: float | Sequence[float] = ()

    def __post_init__(self) -> None:
        for field in fields(self):
            given = getattr(self, field.name)
            if field.name == "map":
                object.__setattr__(self, "map", tuple((str(old), str(new)) for old, new in dict(given).items()))
            elif field.default == ():
                several = [given] if isinstance(given, str | int | float) else given
                kind = float if field.name == "cut" else str
                object.__setattr__(self, field.name, tuple(kind(one) for one in (() if several is None else several)))
            elif field.name in _WORDS and given not in (None, *get_args(_WORDS[field.name])):
                raise SkinlabError(f"{field.name} is {given!r}. Give one of {', '.join(get_args(_WORDS[field.name]))}.")

    def __repr__(self) -> str:
        return f"Layout({', '.join(f'{name}={given!r}' for name, given in self.stated.items())})"

    @property
    def stated(self) -> dict[str, Any]:
        """The fields that are set."""
        return {field.name: given for field in fields(self) if (given := getattr(self, field.name)) != field.default}

    @property
    def cuts(self) -> tuple[float, ...]:
        """The cuts, from the lowest."""
        return tuple(sorted(self.stated.get("cut", ())))

    def but(self, **changes: Any) -> "Layout":
        """This layout with some fields changed. A change to None changes nothing."""
        return replace(self, **{name: given for name, given in changes.items() if given is not None})

    def adding(self, **more: Any) -> "Layout":
        """This layout with more in the fields that hold several things."""
        return self.but(**{name: tuple(dict.fromkeys([*getattr(self, name), *new])) for name, new in more.items()})

    def options(self) -> list[str]:
        """The same, as words of a command."""
        words = []
        for name, given in self.stated.items():
            texts = [given] if isinstance(given, str) else [_option_text(one) for one in given]
            if name in _WITH_COMMAS and not any("," in text for text in texts):
                texts = [",".join(texts)]
            for text in texts:
                words += [f"--{_OPTIONS.get(name, name)}", text]
        return words


def _option_text(given: object) -> str:
    if isinstance(given, tuple):
        return "=".join(given)
    return str(given).removesuffix(".0") if isinstance(given, float) else str(given)


DEFAULT_LAYOUT = Layout()
