"""One look for every chart, and the names that readers see. The colours are after Okabe and Ito's."""

import json
import re
import textwrap
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

if TYPE_CHECKING:
    import altair as alt

INK, MUTED, RULE = "#1d2733", "#5b6673", "#e2e6eb"
GOOD, FAIR, UNSURE, BAD, UNKNOWN = "#0062a3", "#2a85b8", "#a86f00", "#c4460a", "#6f7883"
PEOPLE, JUDGE = INK, "#a8508c"
PALETTE = ["#0072b2", "#e69f00", "#cc79a7", "#009e73", "#56b4e9", "#d55e00", "#6f7883"]
FONT = "Helvetica, Arial, 'Liberation Sans', sans-serif"
WIDTH = 400  # of a plot; with its labels it fits an A4 page
PHONE_WIDTH = 350  # of a whole chart
ROW_HEADING = 17  # the height of the line that holds a row's label and note, on a phone


class Label(NamedTuple):
    """What a state is called, its colour, and what to do about it. The name always goes with the colour."""

    name: str
    colour: str
    advice: str = ""


NOT_MEASURED = Label("Not measured", UNKNOWN)

_TEXT = {"labelColor": INK, "labelFontSize": 12, "titleColor": MUTED, "titleFontSize": 12, "titleFontWeight": "normal"}
CONFIG: dict[str, Any] = {
    "font": FONT,
    "background": "white",
    "view": {"stroke": None},
    "title": {
        "anchor": "start",
        "color": INK,
        "fontSize": 15,
        "offset": 14,
        "subtitleColor": MUTED,
        "subtitleFontSize": 12,
        "subtitlePadding": 6,
    },
    "axis": {**_TEXT, "domain": False, "ticks": False, "gridColor": RULE, "labelPadding": 6, "labelLimit": 190},
    "legend": {**_TEXT, "orient": "bottom", "labelLimit": 260},
    "header": {**_TEXT, "labelFontWeight": "bold"},
    "mark": {"color": GOOD},
    "text": {"color": INK, "fontSize": 12},
    "range": {"category": PALETTE},
    "style": {"rows": {"labelPadding": 10}, "note": {"align": "left", "dx": 12, "limit": 170}},
}
# On a phone, the label and the note of an `interval_chart` stand above their row, and the plot takes the whole width.
_PHONE_STYLES = {
    "rows": {"labelAlign": "left", "labelPadding": 0, "labelOffset": -ROW_HEADING, "labelLimit": 180},
    "note": {"align": "right", "dy": -ROW_HEADING, "limit": 145},
    "threshold": {"opacity": 0.45},  # It passes behind the labels.
}

# Characters that XML refuses, as JSON spells them. An escaped backslash is matched too, so that it starts no escape.
_NOT_XML = re.compile(r"(\\\\)|\\(?:[bf]|u00[01].|ufff[ef])")

Chart = TypeVar("Chart", bound="alt.TopLevelMixin")


def styled(chart: Chart, finding: str = "", how_to_read: str = "") -> Chart:
    """The chart in skinlab's look, titled with what it shows. Do this last: a styled chart cannot be layered."""
    title = {"text": textwrap.wrap(finding, 82), "subtitle": textwrap.wrap(how_to_read, 112)}
    chart = chart.copy(deep=False)
    chart["config"] = CONFIG
    if finding:
        chart["title"] = {key: lines for key, lines in title.items() if lines}
    return chart


def untitled(chart: Chart) -> tuple[Chart, str, str]:
    """The chart without the title that `styled` gave it, then its finding and how to read it, for a page to wrap."""
    from altair import Undefined

    if not isinstance(chart.title, dict):
        return chart, "", ""
    finding, how_to_read = (" ".join(chart.title.get(part, [])) for part in ("text", "subtitle"))
    plot = chart.copy(deep=False)
    plot["title"] = Undefined
    return plot, finding, how_to_read


def svg(chart: "alt.TopLevelMixin") -> str:
    """The chart as a picture, which needs no script and no network."""
    return _drawn(chart.to_dict(validate=False))


def wide_and_narrow(chart: "alt.TopLevelMixin") -> tuple[str, str]:
    """The picture, and one for a phone with text of the same size; "" if the chart cannot narrow."""
    spec = chart.to_dict(validate=False)
    narrow = _for_phone(spec)
    return _drawn(spec), _drawn(narrow) if narrow else ""


def _for_phone(spec: dict[str, Any]) -> dict[str, Any] | None:
    """Only a plot of the usual width narrows. Tiles with figures in them would overlap."""
    if "facet" in spec:
        return spec | {"columns": 1}
    if spec.get("width") != WIDTH:
        return None
    narrow = spec | {
        "width": PHONE_WIDTH,
        "autosize": {"type": "fit-x", "contains": "padding"},
        "config": spec.get("config", {}) | {"style": _PHONE_STYLES},
    }
    if isinstance(height := spec.get("height"), dict):  # It has rows.
        narrow["height"] = {"step": height["step"] + ROW_HEADING}
    return narrow


def _drawn(spec: dict[str, Any]) -> str:
    import vl_convert

    text = _NOT_XML.sub(lambda found: found[1] or " ", json.dumps(spec))
    return vl_convert.vegalite_to_svg(text, allowed_base_urls=[])
