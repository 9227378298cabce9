"""What is typed or chosen in a notebook, kept for as long as the lab runs."""

import time
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import marimo as mo

from skinlab.study.folder import Study

DOUBLE_CLICK_SECONDS = 0.4
_TYPED: dict[str, dict[Hashable, Any]] = {}  # by form


class Draft:
    """A form's values. They outlive a redraw of the form and a reload of the page, for as long as the lab runs.

    `key` names the form, and `saved` has each field's value in the study. Make each control with
    `**draft.control(field)`, and read it as `draft[field]`. With no `study`, the values hold for every study.
    """

    def __init__(self, study: Study | None, key: Hashable, saved: Mapping[Any, Any]) -> None:
        # A study that was made anew in the place of another is told from it by the folder's inode.
        self._key = repr((study and (study.path, study.path.stat().st_ino), key))
        self._saved = dict(saved)
        self._typed = dict(_TYPED.get(self._key, {}))
        self._drawn = time.monotonic()
        self._is_touched = False

    def __getitem__(self, field: Hashable) -> Any:
        return self._typed.get(field, self._saved[field])

    def __setitem__(self, field: Hashable, value: Any) -> None:
        self._typed[field] = value
        self.keep()

    def control(self, field: Hashable, options: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """The arguments that tie a marimo control to a field.

        A dropdown, a radio or a multiselect also takes its `options`, from what is shown to its value. If what was
        chosen is no longer among them, the saved value is shown. A multiselect's saved value is a list.
        """

        def on_change(value: Any) -> None:
            self[field] = value
            self._is_touched = True

        if options is None:
            return {"value": self[field], "on_change": on_change}
        shown: str | list[str] | None
        if isinstance(self._saved[field], list):
            shown = [label for label, value in options.items() if value in self[field]]
        else:
            wanted = (self[field], self._saved[field])
            shown = next((label for one in wanted for label, value in options.items() if value == one), None)
        return {"options": options, "value": shown, "on_change": on_change}

    @property
    def is_echo(self) -> bool:
        """Whether a press is the second half of a double click, which lands on the form that the first half drew."""
        return not self._is_touched and time.monotonic() - self._drawn < DOUBLE_CLICK_SECONDS

    def keep(self) -> None:
        """Let the next form of this name start from these values."""
        _TYPED[self._key] = dict(self._typed)

    def discard(self) -> None:
        """Forget what was typed, once it is saved."""
        _TYPED.pop(self._key, None)


def kept(study: Study | None, key: str, usual: Any, options: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """The arguments for a control that is a draft on its own, as in `mo.ui.slider(1, 9, **kept(study, "size", 3))`."""
    return Draft(study, key, {key: usual}).control(key, options)


def kept_choice(
    study: Study | None, key: str, label: str, options: Iterable[str] | dict[str, Any], first: Any = None
) -> mo.ui.dropdown:
    """A dropdown like `notebook.choice` that stays as it was left, for as long as that option is on offer."""
    named = options if isinstance(options, dict) else {option: option for option in options}
    usual = first if first in named.values() else next(iter(named.values()))
    return mo.ui.dropdown(label=label, **kept(study, key, usual, named))


def kept_slider(key: str, usual: float) -> dict[str, Any]:
    """The arguments for a slider that shows its value, and stays where it was put in every study."""
    return kept(None, key, usual) | {"show_value": True}
