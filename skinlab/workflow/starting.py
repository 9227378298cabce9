"""Make a study of one's own: a copy of a bundled one, or a new one from a table of labels."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import tomlkit

from skinlab.bundled import GOLDEN, STUDIES
from skinlab.errors import SkinlabError
from skinlab.study.folder import Study
from skinlab.study.guide import note_wording
from skinlab.study.rubric import FORMAT, Dimension
from skinlab.study.scales import scales
from skinlab.study.shapes import DEFAULT_LAYOUT, TEXT, File, Layout, lengthen
from skinlab.study.spelling import listed, name_key
from skinlab.study.table import Table
from skinlab.workflow.importing import add_items, add_labels, add_text_run, item_fields, require_raters

ONLY_DIMENSION = "label"
TEXT_RUN = "system"
_PLAINLY_JUDGES = ("judge", "llm", "llm_judge")
_HEAD = """\
# skinlab inferred this rubric from {file}. Check each scale, and add the question and a guide for each value.
format = {format}
name = {name}
noun = "item"  # what reports call one item
# The item columns that raters see. A rating becomes stale when one of them, or this list, changes.
shown = {shown}

[current]
judge = {judge}  # the judge that reports lead with

# An item passes only with at least these values, if you set any.
[pass_rule]
"""
_DIMENSION = """
[dimensions.{name}]
values = {values}{advice}
ordered = {ordered}
question = ""
safety = false
costly = []  # pairs of [truth, given] that do harm
guide = {{}}  # value = "what it means"
"""


@dataclass(frozen=True)
class Started:
    """A new study, and what was assumed in making it."""

    study: Study
    notes: list[str]


def init(
    path: str | Path,
    start: File = "skincare",
    *,
    scale: Sequence[object] | None = None,
    layout: Layout = DEFAULT_LAYOUT,
    empty: bool = False,
) -> Started:
    """Make a study in a new or empty folder, from a bundled study's name (only its rubric, if `empty`) or a table."""
    target = Path(path).resolve()
    if (target / "study.toml").exists():
        raise SkinlabError(f"{path} is already a study. Add to it with `skinlab import`, or choose another folder.")
    # The study is built aside and moved in whole, so a failure leaves nothing behind.
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch, "study")
        if isinstance(start, str) and start in STUDIES:
            notes = _copy(GOLDEN / start, draft, target.name, empty)
        else:
            notes = _from_table(layout.read(start), draft, target.name, scale, layout)
        (draft / ".lock").unlink(missing_ok=True)
        (draft / ".gitignore").write_text(".cache/\n.lock\n")
        if (target / ".gitignore").exists():
            (draft / ".gitignore").unlink()
        if taken := [entry.name for entry in draft.iterdir() if (target / entry.name).exists()]:
            raise SkinlabError(f"{path} already holds {listed(taken)}, which a study needs. Choose another folder.")
        target.mkdir(parents=True, exist_ok=True)
        for entry in sorted(draft.iterdir(), key=lambda entry: entry.name == "study.toml"):
            shutil.move(entry, target / entry.name)
    return Started(Study.open(target), notes)


def _copy(bundled: Path, draft: Path, name: str, empty: bool) -> list[str]:
    if not empty:
        shutil.copytree(bundled, draft, copy_function=shutil.copyfile)
        note_wording(Study.open(draft))
        return ["Its data are simulated. For the rubric alone, use --empty."]
    draft.mkdir()
    shutil.copyfile(bundled / "study.toml", draft / "study.toml")
    with Study.open(draft).editing() as settings:
        settings["name"], settings["simulated"] = name, False
        settings.pop("current", None)
        for section in ("scorer", "judge"):
            settings.get(section, {}).pop("examples", None)
    return []


def _from_table(table: Table, draft: Path, name: str, scale: Sequence[object] | None, layout: Layout) -> list[str]:
    long = lengthen(table, layout)
    require_raters(long, layout.judges)
    raters = long.rows["rater"].unique().tolist()
    judges = layout.judges or tuple(rater for rater in raters if name_key(rater) in _PLAINLY_JUDGES)
    if (long.rows["dimension"] == "").all():
        long = replace(long, rows=long.rows.assign(dimension=ONLY_DIMENSION))
    dimensions = scales(long, scale=scale, judges=judges)
    fields, left_out = item_fields(long.fields)
    # Beside a question or other input, an answer is the system's output; alone, the text is the item.
    text = long.fields.find(*TEXT[1:]) if len(fields.columns.difference(["group"])) > 1 else None
    items = fields.drop(columns=[text] if text else [])
    shown = [column for column in items if column != "group"]

    draft.mkdir()
    head = _HEAD.format(
        file=table.name, format=FORMAT, name=_toml(name), shown=_toml(shown), judge=_toml(next(iter(judges), ""))
    )
    (draft / "study.toml").write_text(head + "".join(map(_section, dimensions.items())), encoding="utf-8")
    study = Study.open(draft)
    with study.writing():
        add_items(study, Table(table.name, items.reset_index()))
        if text:
            add_text_run(study, Table(table.name, fields[[text]].reset_index()), TEXT_RUN)
        only_ids = Table(table.name, long.fields.cells[["item"]])
        imported = add_labels(study, replace(long, fields=only_ids), "human", run=study.run(), judges=judges)
    notes = [note for note in imported.notes if "no hashes" not in note]
    return notes + [f"Columns left out, as they differ among an item's rows: {listed(left_out)}."] * bool(left_out)


def _toml(value: object) -> str:
    return str(tomlkit.item(value).as_string())


def _section(entry: tuple[str, Dimension]) -> str:
    name, dimension = entry
    advice = (
        "  # add any that nobody used"
        if dimension.ordered
        else "  # if they have an order, list the lowest first and set ordered = true"
    )
    return _DIMENSION.format(
        name=tomlkit.key(name).as_string(),
        values=_toml(list(dimension.values)),
        advice=advice,
        ordered=_toml(dimension.ordered),
    )
