"""The form that takes a user's files in a notebook: how they were read, and controls to correct that."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import marimo as mo

from skinlab.errors import SkinlabError
from skinlab.importing.choices import Unclear
from skinlab.importing.layout import NO_GROUP, Layout
from skinlab.importing.reading import Reading
from skinlab.importing.shapes import separate
from skinlab.result import Result
from skinlab.text import counted, joined, shortened
from skinlab.views import blocks
from skinlab.views import notebook as nb
from skinlab.views.draft import Draft, kept

_UNSTATED = ""
# Each role under its name on the page. A role is the field of `Layout` that lists the column.
_ROLES = {
    "(leave it to skinlab)": _UNSTATED,
    "Item's id": "item",
    "Describes the item": "fields",
    "A person's labels": "raters",
    "A judge's labels": "judges",
    "Rater's name": "rater",
    "Dimension's name": "dimension",
    "The label": "value",
    "One dimension's labels": "dimensions",
    "Group of related items": "group",
}
_FOR_ONE_COLUMN = ("rater", "dimension", "value", "group")
# The boxes to type in, by the field of `Layout` that they fill: a name and an example.
_BOXES = {
    "scale": ("Scale, lowest first", "poor, fair, good"),
    "map": ("Read labels as others", "Good=pass, Bad=fail"),
    "gaps": ("Stands for no rating", "skip, -"),
    "failed": ("Stands for a failed call", "-1"),
    "cut": ("Judge's score that passes", "0.5"),
}
# The dropdowns for a table's shape, likewise: a name and the options.
_SHAPES = {
    "header": ("First row", {"Names the columns": None, "Holds labels too": "none"}),
    "rows": (
        "Each row is",
        {
            "(leave it to skinlab)": None,
            "An item of its own": "items",
            "Several items": "several",
            "One rater's answers": "raters",
            "An unnamed rater's rating": "ratings",
            "Counts of votes": "counts",
        },
    ),
}
# Messages name a command's options. On a page, these controls do the same.
_CONTROLS = (
    {role: name for name, role in _ROLES.items()}
    | {field: name for field, (name, _) in (_BOXES | _SHAPES).items()}
    | {"field": "Describes the item", "judge": "Judges", "gap": _BOXES["gaps"][0], "weights": "Weights"}
)
_OPTION = re.compile(r"(?<![\w-])--(?P<name>[a-z]+)")
_WITHOUT_A_CONTROL = re.compile(rf"[^.]*--group {NO_GROUP}\.")  # the whole sentence
_MOST_COLUMNS = 60
_MOST_RATERS = 200
_STYLE = """<style>
.import-choice { display: flex; gap: 0.8rem; align-items: baseline; max-width: 46rem; }
.import-choice > span { min-width: 0; overflow-wrap: anywhere; }
.import-form { max-width: 46rem; padding: 0.7rem 1rem; border: 1px solid var(--rule); border-radius: 6px; }
.import-form summary { color: var(--blue); cursor: pointer; }
.import-form .grid { display: grid; grid-template-columns: repeat(auto-fill, minmax(13rem, 1fr)); gap: 0.7rem 1rem; }
.import-form .grid { margin: 0.9rem 0; }
.import-form .name { display: block; font-size: 0.9rem; font-weight: 600; overflow-wrap: anywhere; }
</style>"""


def drop_area(page: str = "") -> mo.ui.file:
    """A place to drop one or more files. The `page` of this name finds them again after a reload."""
    on_change = kept(None, f"{page} files", ())["on_change"]
    label = "Drop your files here, or click to choose them"
    return mo.ui.file(kind="area", multiple=True, label=label, on_change=on_change)


def dropped(area: mo.ui.file, page: str = "") -> dict[str, bytes]:
    """The dropped files' contents by name. Until there are some, this stops the cell and all that use it."""
    uploads = area.value or kept(None, f"{page} files", ())["value"]
    mo.stop(not uploads)
    files = {file.name: file.contents for file in uploads}
    nb.needs(len(files) == len(uploads), "Two of these files have the same name. Rename one, and drop them again.")
    return files


def dropped_before(area: mo.ui.file, files: Mapping[str, bytes]) -> mo.Html | None:
    """A reminder of the files, where a reload has left their area empty."""
    return None if area.value else nb.note(f"You dropped {joined(files)} earlier. Drop files again to replace that.")


def draft_for(files: Mapping[str, bytes], form: str, saved: Mapping[Any, Any]) -> Draft:
    """A draft that belongs to these files, and to no others."""
    return Draft(None, (form, hash(tuple(files.items()))), saved)


def last_layout(files: Mapping[str, bytes]) -> Layout:
    """How these files were last read, corrections and all."""
    layout: Layout = draft_for(files, "layout", {"layout": Layout()})["layout"]
    return layout


@contextmanager
def explained() -> Iterator[None]:
    """Stop the cell with the message of a SkinlabError raised inside, in the form's words."""
    try:
        yield
    except (SkinlabError, OSError) as error:
        nb.needs(False, in_the_forms_words(str(error)))


def show(result: Result) -> mo.Html:
    """A result from dropped files, without its advice for the command line: no command can reach those files."""
    return nb.show(*(_for_a_page(block) for block in result.blocks() if not isinstance(block, blocks.NextStep)))


def in_the_forms_words(message: str) -> str:
    """A message with each command-line option replaced by the name of its control."""
    message = _WITHOUT_A_CONTROL.sub("", message)
    return _OPTION.sub(lambda option: f"“{_CONTROLS.get(option['name'], option['name'].capitalize())}”", message)


class Form:
    """What `read_labels` returned or raised, with controls that hand a corrected layout to `set_layout`.

    Corrections, applied or not, are kept for the `files` that were read, and outlast a reload.

    Keep it in a variable: marimo forgets controls that nothing refers to.
    """

    def __init__(
        self,
        reading: Reading | SkinlabError,
        layout: Layout,
        set_layout: Callable[[Layout], Any],
        files: Mapping[str, bytes] | None = None,
    ) -> None:
        files = files or {}
        draft_for(files, "layout", {})["layout"] = layout
        self._reading = reading
        self._layout = layout
        self._set_layout = set_layout
        self._roles = _roles(reading, layout)
        judges = reading.judges if isinstance(reading, Reading) else layout.judges
        others = [name for name in dict.fromkeys([*judges, *_may_be_judges(reading)]) if name not in self._roles]
        self._as_read: dict[Any, Any] = {
            "judges": [name for name in others if name in judges],
            **{("role", column): role for column, role in self._roles.items()},
            **{field: getattr(layout, field) for field in _SHAPES},
            **{field: _typed(layout, field) for field in _BOXES},
        }
        self._draft = draft = draft_for(files, "corrections", self._as_read)
        self._dropdowns = {
            column: mo.ui.dropdown(**draft.control(("role", column), _ROLES))
            for column in list(self._roles)[:_MOST_COLUMNS]
        }
        self._others: dict[str, Any] = {}
        if not (isinstance(reading, Reading) and reading.long.export):
            for field, (name, options) in _SHAPES.items():
                self._others[name] = mo.ui.dropdown(**draft.control(field, options))
        if others:
            self._others["Judges"] = mo.ui.multiselect(**draft.control("judges", {name: name for name in others}))
        for field, (name, example) in _BOXES.items():
            self._others[name] = mo.ui.text(
                placeholder=f"e.g. {example}", full_width=True, debounce=False, **draft.control(field)
            )
        self._apply = mo.ui.button(label="Read it this way", on_click=self._on_apply)
        self._undo = mo.ui.button(label="Undo my corrections", on_click=self._on_undo)
        choices = reading.choices if isinstance(reading, Unclear) else []
        self._choices = [
            (choice.meaning, mo.ui.button(label="Choose", on_click=partial(self._choose, choice.layout)))
            for choice in choices
        ]

    @property
    def is_pending(self) -> bool:
        """Whether the controls hold a correction that the reading does not have yet."""
        return any(self._draft[field] != value for field, value in self._as_read.items())

    def show(self, *, with_reading: bool = True) -> mo.Html:
        """The form. Leave the reading out where the page goes on to show a result that opens with it."""
        reading = self._reading
        if isinstance(reading, Reading):
            account: list[Any] = [show(reading)] if with_reading else []
        else:
            message = reading.question if isinstance(reading, Unclear) else str(reading)
            account = [nb.note(in_the_forms_words(message), "warn"), *map(_choice, self._choices)]
        return nb.stack(*account, self._controls())

    def _controls(self) -> mo.Html:
        unlisted = len(self._roles) - len(self._dropdowns)
        is_stuck = isinstance(self._reading, SkinlabError) and not self._choices
        return nb.html(
            '{style}<details class="import-form" {state}><summary>Correct how it is read</summary>'
            "{roles}{more}{others}{buttons}</details>",
            style=mo.Html(_STYLE),
            state="open" if is_stuck or self.is_pending or self._layout.stated else "",
            roles=_grid(self._dropdowns) if self._dropdowns else "",
            more=f"The other {counted(unlisted, 'column')} stay as they are." if unlisted else "",
            others=_grid(self._others),
            buttons=nb.row(self._apply, self._undo),
        )

    def _choose(self, layout: Layout, _clicks: object) -> None:
        self._set_layout(layout)

    def _on_undo(self, _clicks: object) -> None:
        self._draft.discard()
        self._set_layout(Layout())

    def _on_apply(self, _clicks: object) -> None:
        try:
            layout = self.corrected()
        except SkinlabError as error:
            mo.status.toast("Not changed", nb.html("{error}", error=str(error)).text, kind="danger")
        else:
            self._draft.discard()
            self._set_layout(layout)

    def corrected(self) -> Layout:
        """The layout that the controls state now."""
        typed = {field: _parsed(field, self._draft[field]) for field in _BOXES}
        shape = {field: self._draft[field] for field in _SHAPES}
        rows = {shape["rows"], self._layout.rows}
        if shape["header"] != self._layout.header or (len(rows) > 1 and rows & {"several", "raters"}):
            # The table will have other columns, so their roles are found anew.
            return Layout(sheet=self._layout.sheet, path=self._layout.path, **shape, **typed)
        roles = {column: self._draft["role", column] for column in self._roles}
        judges = [*(column for column, role in roles.items() if role == "judges"), *self._draft["judges"]]
        layout = replace(self._layout, judges=judges, **shape, **typed)
        return layout if roles == self._roles else _with_roles(layout, roles)


def _roles(reading: Reading | SkinlabError, layout: Layout) -> dict[str, str]:
    """Each column's role as it was read, or else as it was stated. A tool's export has none to correct."""
    if isinstance(reading, Reading):
        if layout.rows == "raters":
            return {}
        found = {column: "fields" if role == "field" else role for column, role in reading.roles.items()}
        return found | {judge: "judges" for judge in reading.judges if judge in found}
    roles = dict.fromkeys(reading.columns if isinstance(reading, Unclear) else (), _UNSTATED)
    is_export = not roles and not (layout.item or layout.raters or layout.rater or layout.value)
    if is_export:
        return {}
    for role, given in layout.stated.items():
        if role in _FOR_ONE_COLUMN:
            roles[given] = role
        elif role in _ROLES.values() and role != "judges":
            roles |= dict.fromkeys(given, role)
    return roles | {judge: "judges" for judge in layout.judges if judge in roles or layout.raters}


def _may_be_judges(reading: Reading | SkinlabError) -> list[str]:
    if not isinstance(reading, Reading):
        return []
    people = [] if reading.unnamed else reading.people[:_MOST_RATERS]
    return [*people, *(reading.long.export.fields if reading.long.export else ())]


def _with_roles(layout: Layout, roles: dict[str, str]) -> Layout:
    stated: dict[str, Any] = {}
    for name, role in _ROLES.items():
        columns = [column for column, chosen in roles.items() if chosen == role]
        if role in _FOR_ONE_COLUMN:
            if len(columns) > 1:
                raise SkinlabError(f"Only one column can be “{name}”, not {joined(columns)}.")
            stated[role] = next(iter(columns), None)
        elif role not in (_UNSTATED, "judges"):
            stated[role] = columns
    return replace(layout, **stated)


def _typed(layout: Layout, field: str) -> str:
    """A layout's field as someone would type it."""
    given = getattr(layout, field)
    if field == "map":
        return ", ".join(f"{old}={new}" for old, new in given)
    return ", ".join(f"{one:g}" if field == "cut" else one for one in given)


def _parsed(field: str, typed: str) -> Any:
    """The reverse of `_typed`."""
    parts = list(filter(None, separate([typed])))
    name, example = _BOXES[field]
    try:
        if field == "map":
            return {old.strip(): new.strip() for old, new in (part.rsplit("=", 1) for part in parts)}
        return [float(part) for part in parts] if field == "cut" else parts
    except ValueError:
        raise SkinlabError(f'“{name}” takes something like "{example}", not "{shortened(typed)}".') from None


def _for_a_page(block: blocks.Block) -> blocks.Block:
    if isinstance(block, blocks.Paragraph):
        sentences = re.split(r"(?<=\.) ", block.text)
        return replace(block, text=" ".join(sentence for sentence in sentences if not _OPTION.search(sentence)))
    if isinstance(block, blocks.Bullets):
        return replace(block, lines=list(map(in_the_forms_words, block.lines)))
    return block


def _choice(choice: tuple[str, mo.ui.button]) -> mo.Html:
    meaning, button = choice
    return nb.html('<div class="import-choice">{button}<span>{meaning}</span></div>', button=button, meaning=meaning)


def _grid(controls: dict[str, Any]) -> mo.Html:
    cell = '<div role="group" aria-label="{name}"><span class="name">{name}</span>{control}</div>'
    cells = [nb.html(cell, name=name or "(no heading)", control=control) for name, control in controls.items()]
    return nb.html('<div class="grid">{cells}</div>', cells=cells)
