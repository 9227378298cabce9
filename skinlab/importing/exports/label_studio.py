"""Label Studio: JSON, which has the tasks whole, and JSON-MIN and CSV, which have a row for each annotation."""

import re
from typing import Any

from skinlab.importing.exports.export import Export, Ids
from skinlab.importing.exports.gathering import (
    Gathering,
    Record,
    Records,
    headings,
    is_free_text,
    parsed,
    region_kind,
    text,
    without,
)

TOOL = "Label Studio"
NUMBERED = "annotator "  # the start of the name of a person whom the export only numbers
_BOOKKEEPING = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement", "history")
_RATING_KEYS = ("choices", "rating", "number", "taxonomy", "selected")
_SIDES = {"left": "a", "right": "b"}
_LONGEST_LABEL = 60
# An uploaded file gets a prefix that is another in every project.
_UPLOAD = re.compile(r"^/data/upload/\d+/[0-9a-f]{8}-")


def is_tasks(record: Record) -> bool:
    """Whether this is a task of the JSON export."""
    annotations = record.get("annotations", record.get("completions"))
    if not isinstance(record.get("data"), dict) or not isinstance(annotations, list):
        return False
    return all(isinstance(annotation, dict) and "result" in annotation for annotation in annotations)


def read_tasks(name: str, tasks: Records) -> Export:
    """A task is an item, a control is a dimension, and a model version's predictions are a judge."""
    found = Gathering(TOOL, name, Ids.TOOL)
    was_prefilled = False
    for row, task in tasks.items():
        item = found.item(task.get("id", row), _data(task["data"]))
        for annotation in task.get("annotations", task.get("completions")) or []:
            person = _person(annotation.get("completed_by"))
            was_prefilled = was_prefilled or bool(annotation.get("parent_prediction"))
            if annotation.get("was_cancelled") or annotation.get("skipped"):
                found.abstain(row, item, person)
            else:
                _add_results(found, row, item, person, annotation["result"])
        for prediction in task.get("predictions") or []:
            if isinstance(prediction, dict):  # otherwise the export has only its id
                judge = found.judge(prediction.get("model_version") or "prediction")
                _add_results(found, row, item, judge, prediction["result"])
    if was_prefilled:
        found.notes.append("People started from the predictions, so they may agree with them more than they would.")
    return found.export()


def _add_results(found: Gathering, row: int, item: str, rater: str, results: list[Record] | None) -> None:
    for result in results or []:
        if "from_name" in result:  # a relation between spans has none
            found.presented.add(text(result.get("to_name")))
            _add_value(found, row, item, rater, result["from_name"], result["value"])


def _add_value(found: Gathering, row: int, item: str, rater: str, control: str, value: Record) -> None:
    key = next((key for key in _RATING_KEYS if key in value), None)
    if kind := region_kind(value):
        found.leave_out(control, holds=kind)
    elif key == "taxonomy":
        found.rate(row, item, rater, control, [" > ".join(path) for path in value[key]])
    elif key == "selected":
        found.rate(row, item, rater, control, _SIDES.get(value[key], value[key]))
    elif key:
        found.rate(row, item, rater, control, value[key])
    elif "text" in value:
        lines = value["text"] if isinstance(value["text"], list) else [value["text"]]
        found.comment(row, item, rater, "\n".join(map(text, lines)))
    else:
        found.leave_out(control, holds="rankings" if "ranker" in value else "")


def is_rows(record: Record) -> bool:
    """Whether this is a row of JSON-MIN or CSV."""
    return {"id", "annotator", "annotation_id"} <= record.keys() and bool({"lead_time", "created_at"} & record.keys())


def read_rows(name: str, rows: Records) -> Export:
    """These exports mix a task's data with its annotation, so a column's cells must show which it is."""
    found = Gathering(TOOL, name, Ids.TOOL)
    columns = [column for column in headings(rows) if column not in _BOOKKEEPING]
    data = [column for column in columns if _is_data(column, rows)]
    controls = [column for column in columns if column not in data]
    comments = [column for column in controls if is_free_text(column, _plain_cells(column, rows))]
    found.doubtful = [
        column
        for column in controls
        if column not in comments and not _is_structured(column, rows) and not _varies(column, rows)
    ]
    for row, record in rows.items():
        item = found.item(record["id"], _data(without(record, [*_BOOKKEEPING, *controls])))
        if not text(record.get("annotation_id")):  # a task that nobody has annotated
            continue
        person = _person(record.get("annotator"))
        for control in controls:
            values = _structured(record.get(control))
            for value in values:
                _add_value(found, row, item, person, control, value)
            if control in comments and not values:
                found.comment(row, item, person, record.get(control))
            elif not values:
                found.rate(row, item, person, control, record.get(control))
    return found.export()


def _is_data(column: str, rows: Records) -> bool:
    """Whether a column surely belongs to the tasks. One that may hold labels does not."""
    if any(text(record.get(column)) for record in rows.values() if not text(record.get("annotation_id"))):
        return True
    if _is_structured(column, rows) or _varies(column, rows):
        return False
    cells = list({text(record["id"]): text(record.get(column)) for record in rows.values()}.values())
    if not any(cells) or max(map(len, cells)) > _LONGEST_LABEL:
        return all(cells) or not any(cells)  # a text that only some tasks have is a comment
    is_different_for_each = len(set(cells)) == len(cells) > 2 and all(cells)
    return is_different_for_each or (all(cells) and is_free_text(column, cells))


def _varies(column: str, rows: Records) -> bool:
    """Whether any task has rows that differ in this column."""
    cells = {(text(record["id"]), text(record.get(column))) for record in rows.values()}
    return len(cells) > len({task for task, _ in cells})


def _is_structured(column: str, rows: Records) -> bool:
    return any(_structured(record.get(column)) for record in rows.values())


def _plain_cells(column: str, rows: Records) -> list[str]:
    return [text(record.get(column)) for record in rows.values() if not _structured(record.get(column))]


def _structured(cell: Any) -> list[Record]:
    """The values in a cell such as [{"rating": 4}]. A single choice or text stands in its cell bare."""
    value = parsed(cell)
    values = value if isinstance(value, list) else [value]
    return [
        part
        for part in values
        if isinstance(part, dict)
        and (
            region_kind(part)
            or (len(part) == 1 and part.keys() & {*_RATING_KEYS, "ranker"})
            or isinstance(part.get("text"), list)
        )
    ]


def _data(data: Record) -> Record:
    return {name: _UPLOAD.sub("", value) if isinstance(value, str) else value for name, value in data.items()}


def _person(who: Any) -> str:
    name = text(who.get("email") or who.get("id")) if isinstance(who, dict) else text(who)
    return NUMBERED + name if name.isdecimal() else name
