"""Make a study of one's own: a copy of a bundled one, or a new one from a table of labels."""

import atexit
import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import tomlkit

from skinlab.bundled import GOLDEN, STUDIES
from skinlab.errors import SkinlabError
from skinlab.importing.conversation import with_conversations
from skinlab.importing.items import add_items
from skinlab.importing.labels import Target, store
from skinlab.importing.layout import DEFAULT_LAYOUT, TEXT, Layout
from skinlab.importing.orders import pair_columns
from skinlab.importing.reading import Reading, reading_from, stating
from skinlab.importing.runs import add_text_run
from skinlab.importing.shown import shown_columns
from skinlab.importing.sources import Files, Uploads
from skinlab.importing.validation import item_fields
from skinlab.result import Result, for_view
from skinlab.study.answer_key import stacked
from skinlab.study.folder import Study
from skinlab.study.guide import note_wording
from skinlab.study.missing import Missing, missing_text
from skinlab.study.settings import FORMAT, Dimension
from skinlab.study.spelling import among, name_key
from skinlab.study.splits import set_aside
from skinlab.study.table import Table
from skinlab.text import counted, listed

ONLY_DIMENSION = "label"
_HEAD = """\
# skinlab inferred this rubric from {file}. Check each scale, and add the question and a guide for each value.
format = {format}
name = {name}
noun = "item"  # what reports call one item
# The item columns that raters see. A rating becomes stale when one of them, or this list, changes.
shown = {shown}

[current]
judge = {judge}  # the judge that reports lead with; if blank, the best on dev

# An item passes only with at least these values, if you set any.
[pass_rule]
"""
_DIMENSION = """
[dimensions.{name}]
values = {values}{advice}
ordered = {ordered}{more}
question = ""
safety = false
costly = []  # pairs of [truth, given] that do harm
guide = {{}}  # value = "what it means"
"""


@dataclass(frozen=True)
class Started(Result):
    """A new study, and what was assumed in making it. `reading` says how its table was read, if it had one."""

    study: Study
    notes: list[str]
    reading: Reading | None = for_view(None)
    set_aside: int = for_view(0)  # items
    missing: Missing | None = for_view(None)  # of the items that people have yet to label


def init(
    path: str | Path,
    start: Files | Reading = "skincare",
    *,
    judges: Sequence[str] = (),
    scale: Sequence[object] | None = None,
    cut: float | Sequence[float] | None = None,
    layout: Layout = DEFAULT_LAYOUT,
    empty: bool = False,
    data: Uploads | None = None,
) -> Started:
    """Make a study in a new or empty folder.

    Parameters
    ----------
    path
        The folder.
    start
        A bundled study's name; or labels, as a file, a folder, a DataFrame, a list of them, or a `Reading`.
    judges, scale, cut, layout, data
        How to read the labels, as for `agree`.
    empty
        Take only a bundled study's rubric.

    Returns
    -------
    Started
        The study, and what was assumed in making it.

    Examples
    --------
    >>> import skinlab as sl
    >>> list(sl.init("routing", "invoices", empty=True).study.dimensions)
    ['queue']
    """
    target = Path(path).resolve()
    if (target / "study.toml").exists():
        raise SkinlabError(f"{path} is already a study. Add to it with `skinlab import`, or choose another folder.")
    reading = None
    if not (isinstance(start, str) and start in STUDIES and data is None):
        reading = reading_from(start, stating(layout, judges=judges, scale=scale, cut=cut), data)
    # The study is built aside and moved in whole, so a failure leaves nothing behind.
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch, "study")
        if reading is None:
            notes, sealed = _copy(GOLDEN / str(start), draft, target.name, empty), 0
        else:
            notes = _from_reading(reading, draft, target.name)
            sealed = len(set_aside(Study.open(draft)))
        (draft / ".lock").unlink(missing_ok=True)
        (draft / ".gitignore").write_text(".cache/\n.lock\n")
        if (target / ".gitignore").exists():
            (draft / ".gitignore").unlink()
        if taken := [entry.name for entry in draft.iterdir() if (target / entry.name).exists()]:
            raise SkinlabError(f"{path} already holds {listed(taken)}, which a study needs. Choose another folder.")
        target.mkdir(parents=True, exist_ok=True)
        for entry in sorted(draft.iterdir(), key=lambda entry: entry.name == "study.toml"):
            shutil.move(entry, target / entry.name)
    study = Study.open(target)
    return Started(study, notes, reading, sealed, _missing_on_unlabelled(study) if reading else None)


def _missing_on_unlabelled(study: Study) -> Missing:
    items = study.items.index
    return missing_text(study, items[~among(items, stacked(study, "human")["item"])], study.run())


def study_from(
    files: Files | Reading,
    *,
    judges: Sequence[str] = (),
    scale: Sequence[object] | None = None,
    cut: float | Sequence[float] | None = None,
    layout: Layout = DEFAULT_LAYOUT,
    name: str | None = None,
    data: Uploads | None = None,
) -> Study:
    """A study that needs no folder. Each call makes a fresh one, which lasts until Python ends; `init` keeps one.

    Parameters
    ----------
    files
        Labels, as a DataFrame, a file, a folder, a list of them, or a `Reading`.
    judges, scale, cut, layout, data
        How to read them, as for `agree`.
    name
        What reports call the study; by default, what the file is called.

    Returns
    -------
    Study

    Examples
    --------
    >>> import pandas as pd
    >>> import skinlab as sl
    >>> labels = pd.DataFrame({"item": [1, 2, 3], "mira": ["good", "bad", "bad"], "gpt": ["good", "bad", "good"]})
    >>> sl.study_from(labels, judges=["gpt"]).judge()
    'gpt'
    """
    reading = reading_from(files, stating(layout, judges=judges, scale=scale, cut=cut), data)
    scratch = tempfile.mkdtemp(prefix="skinlab-")
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    study = init(Path(scratch, "study"), reading).study
    with study.editing() as settings:
        settings["name"] = name or _stem(reading)
    return study


def _stem(reading: Reading) -> str:
    if reading.arguments:
        return Path(reading.arguments[0]).resolve().stem
    return "labels" if reading.file == "the table" else Path(reading.file).stem


def _copy(bundled: Path, draft: Path, name: str, empty: bool) -> list[str]:
    if not empty:
        shutil.copytree(bundled, draft, copy_function=shutil.copyfile)
        note_wording(Study.open(draft))
        return ["Its data are simulated. For the rubric alone, use --empty."]
    draft.mkdir()
    text = (bundled / "study.toml").read_text(encoding="utf-8")
    # The remarks on the simulation, and its current run and judge, do not hold for a new study.
    text = re.sub(r"(?m)^simulated = .*\n| The stored .* simulated;.*|^#.*\n\[current\]\n(.+\n)*\n", "", text)
    (draft / "study.toml").write_text(text, encoding="utf-8")
    with Study.open(draft).editing() as settings:
        settings["name"] = name
        for section in ("scorer", "judge"):
            settings.get(section, {}).pop("examples", None)
    vague = re.findall(r"vague on purpose.*\n\[dimensions\.(\w+)", text)
    return [f"The guide of {dimension} is vague on purpose, as an example. Rewrite it first." for dimension in vague]


def _from_reading(reading: Reading, draft: Path, name: str) -> list[str]:
    long = reading.long
    fields, left_out = item_fields(long.fields)
    fields = with_conversations(fields)
    shown = shown_columns(reading, fields)
    # Beside a question or other input, an answer is the system's output; alone, the text is the item.
    text = long.fields.find(*TEXT[1:]) if len(shown) > 1 and not long.export else None
    answers = long.export.answers if long.export else pd.Series(dtype="str")
    if text in shown:
        answers = fields.pop(text)
        shown.remove(text)

    draft.mkdir()
    (draft / "study.toml").write_text(_settings(reading, name, shown), encoding="utf-8")
    study = Study.open(draft)
    rows = reading.ratings.replace({"dimension": {"": ONLY_DIMENSION}})
    with study.writing():
        items = fields.reset_index()
        # An item with nothing to show still has its ratings.
        add_items(study, Table(long.file, items.set_axis(items.index + 1)), is_first=True)
        if len(answers):
            run = "answers" if "system" in map(name_key, long.raters) else "system"
            add_text_run(
                study, Table(long.file, answers.rename("answer").rename_axis("item").reset_index()), "answer", run
            )
        notes = store(study, long, rows, Target(kind="human", run=study.run()))[1]
        if reading.notes:
            study.record("read", file=long.file, notes=reading.notes)

    if len(fields.columns) or len(answers):
        note = f"Raters see: {listed([*shown, *([text or 'the answer'] if len(answers) else [])]) or 'nothing'}."
        if hidden := [column for column in fields if column not in (*shown, "group")]:
            note += f" Kept, but not shown: {listed(hidden)}."
        notes.append(note)
    notes += _lacking(study)
    if left_out:
        notes.append(f"Columns left out, as they differ among an item's rows: {listed(left_out)}.")
    return notes


def _lacking(study: Study) -> list[str]:
    """Notes on the items that have nothing to show, and on each shown column that others lack."""
    missing = missing_text(study, study.items.index, study.run())
    notes = []
    if len(missing.blank):
        notes.append(
            f"There is nothing for raters to see on {counted(len(missing.blank), 'item')}: {listed(missing.blank, 5)}."
        )
    for column, items in missing.by_column.items():
        if len(items) > len(missing.blank):
            notes.append(f'"{column}" is blank on {len(items):,} of {len(study.items):,} items: {listed(items, 3)}.')
    return notes


def _settings(reading: Reading, name: str, shown: list[str]) -> str:
    judge = reading.judges[0] if len(reading.judges) == 1 else ""
    head = _HEAD.format(file=reading.file, format=FORMAT, name=_toml(name), shown=_toml(shown), judge=_toml(judge))
    sections = [_section(name or ONLY_DIMENSION, scale, shown) for name, scale in reading.scales.items()]
    return head + "".join(sections)


def _toml(value: object) -> str:
    return str(tomlkit.item(value).as_string())


def _section(name: str, scale: Dimension, shown: list[str]) -> str:
    advice = "  # add any that nobody used"
    more = ""
    if not scale.ordered:
        advice = "  # if they have an order, list the lowest first and set ordered = true"
    elif scale.order_inferred:
        more = "\norder_inferred = true  # set it to false if the numbers are steps, and not codes for categories"
    if pair := pair_columns(scale, shown):
        more += f"\npair = {_toml(list(pair))}  # the answers that a and b name"
    return _DIMENSION.format(
        name=tomlkit.key(name).as_string(),
        values=_toml(list(scale.values)),
        advice=advice,
        ordered=_toml(scale.ordered),
        more=more,
    )
