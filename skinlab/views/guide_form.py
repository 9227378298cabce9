"""The boxes in which the Ceiling and Judge notebooks reword a dimension."""

from typing import Any

import marimo as mo

from skinlab.study.folder import Study
from skinlab.views import notebook as nb
from skinlab.views.draft import Draft

_QUESTION = ""  # the field that is no value's guide


class GuideForm:
    """A dimension's question, and the guide of each value. A cell that names `boxes` runs again at each key."""

    def __init__(self, study: Study, name: str) -> None:
        self.name = name
        self.was = study.dimensions[name]
        self._saved = {_QUESTION: self.was.question}
        self._saved |= {value: self.was.guide.get(value, "") for value in self.was.values}
        self.draft = Draft(study, ("guide", name), self._saved)
        self.boxes = mo.ui.array(
            [
                mo.ui.text_area(rows=3, full_width=True, debounce=False, **self.draft.control(field))
                for field in self._saved
            ]
        )

    def typed(self) -> dict[str, Any]:
        """What is on screen, as `edit_guide` takes it."""
        return {"question": self.draft[_QUESTION], "guide": {value: self.draft[value] for value in self.was.values}}

    def layout(self) -> mo.Html:
        """A line for each field. Where the typed words differ, the saved ones stand under them."""
        line = '<div role="group" aria-label="{name}"><b>{name}</b><div>{box}<p class="aside">{saved}</p></div></div>'
        lines = []
        for (field, saved), box in zip(self._saved.items(), self.boxes.elements, strict=True):
            reminder = "" if self.draft[field] == saved else f"Saved: {saved}"
            lines.append(nb.html(line, name=field or "Question", box=box, saved=reminder))
        return nb.html('<div class="lab-wording">{lines}</div>', lines=lines)
