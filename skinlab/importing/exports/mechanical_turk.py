"""Amazon Mechanical Turk: a batch's results, with a row for each assignment."""

import re
from collections import defaultdict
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
)

_NUMBERED = re.compile(r"(?P<stem>\D+?)[_.-]?(?P<slot>\d+)")
_TICKS = ("true", "false")
_FEWEST_RETURNS = 20
_FEWEST_SLOTS = 3  # two numbered inputs are more often a pair than two items


def is_assignment(record: Record) -> bool:
    """Whether this row has a task's inputs or id, and a worker's answers."""
    has_task = "HITId" in record or any(name.startswith("Input.") for name in record)
    return has_task and any(name.startswith("Answer.") for name in record)


def read(name: str, rows: Records) -> Export:
    """A HIT is an item, or several if its inputs and answers are numbered alike. Rejected work is skipped."""
    found = Gathering("Mechanical Turk", name, Ids.TOOL if "HITId" in headings(rows) else Ids.POSITION)
    answers = {row: _answers(record) for row, record in rows.items()}
    answers = _with_ticks_as_choices(answers)
    slots = _slots(headings(answers), list(_prefixed(next(iter(rows.values())), "Input.")))
    tasks: dict[tuple[str, ...], int] = {}
    given: defaultdict[str, list[tuple[int, str, Any, Any]]] = defaultdict(list)
    for row, record in rows.items():
        if record.get("AssignmentStatus") == "Rejected":
            found.skip("assignment", "that the requester rejected")
            continue
        inputs = _prefixed(record, "Input.")
        task = record.get("HITId") or tasks.setdefault(tuple(inputs.values()), len(tasks) + 1)
        for slot in slots or [""]:
            fields = _in_slot(inputs, slot, with_shared=True)
            found.presented.update(fields)
            item = found.item(f"{task} | {slot}" if slot else task, fields)
            for question, value in _in_slot(answers[row], slot, with_shared=False).items():
                given[question].append((row, item, record.get("WorkerId"), value))
    for question in headings(answers) if slots else ():
        if not _NUMBERED.fullmatch(question):
            found.leave_out(question)
    for question, responses in given.items():
        values = [value for *_, value in responses]
        if kind := next(filter(None, map(region_kind, values)), ""):
            found.leave_out(question, holds=kind)
        elif _is_measurement(question, values) or _is_about_the_worker(responses):
            found.leave_out(question)
        elif is_free_text(question, map(text, values)):
            for response in responses:
                found.comment(*response)
        else:
            for row, item, worker, value in responses:
                found.rate(row, item, worker, question, value)
    return found.export()


def _is_measurement(question: str, values: list[Any]) -> bool:
    """Whether a form's script filled this in, as it does for the time taken."""
    if any(isinstance(value, dict) for value in values):
        return True
    words = re.findall(r"[A-Z]?[a-z]+", question)
    return bool({word.lower() for word in words} & {"time", "timer", "duration", "elapsed", "id", "submit"})


def _is_about_the_worker(responses: list[tuple[int, str, Any, Any]]) -> bool:
    """Whether workers who met this question again always answered the same, as they do about their language."""
    answered = [(worker, text(value)) for _, _, worker, value in responses if worker and value]
    workers = {worker for worker, _ in answered}
    return len(answered) - len(workers) >= _FEWEST_RETURNS and len(set(answered)) == len(workers)


def _prefixed(record: Record, prefix: str) -> Record:
    return {name.removeprefix(prefix): value for name, value in record.items() if name.startswith(prefix)}


def _answers(record: Record) -> Record:
    """A worker's answers by question. Crowd forms may pack them all in one cell of JSON."""
    answers = {name: parsed(value) for name, value in _prefixed(record, "Answer.").items()}
    for packed in answers.pop("taskAnswers", None) or []:
        for question, value in packed.items():
            if isinstance(value, dict) and not region_kind(value):
                answers |= {f"{question}.{option}": part for option, part in value.items()}
            else:
                answers[question] = value
    # A classifier's answer is called "sentiment.label".
    return {
        question.removesuffix(".label").removesuffix(".labels"): _as_meant(value) for question, value in answers.items()
    }


def _as_meant(value: Any) -> Any:
    """Several ticked boxes are joined by a bar, and an untouched text box is an empty object."""
    if isinstance(value, str) and re.fullmatch(r"[\w -]+(\|[\w -]+)+", value):
        return value.split("|")
    return "" if value == {} else value


def _with_ticks_as_choices(answers: dict[int, Record]) -> dict[int, Record]:
    """Radio buttons come as a column for each option, such as "tone.rude", that is true or false."""
    options: defaultdict[str, list[str]] = defaultdict(list)
    for column in headings(answers):
        if "." in column:
            options[column.rpartition(".")[0]].append(column)
    for question, columns in options.items():
        cells = {text(record.get(column)).lower() for record in answers.values() for column in columns}
        for record in answers.values():
            if len(columns) == 1:
                record[question] = record.pop(columns[0], "")
            elif cells <= {"", *_TICKS}:
                ticked = [column for column in columns if text(record.pop(column, "")).lower() == "true"]
                record[question] = [column.rpartition(".")[2] for column in ticked]
    return answers


def _slots(questions: list[str], inputs: list[str]) -> list[str]:
    """The numbers that both the inputs and the questions end in, if a HIT holds several items."""

    def numbers(names: list[str]) -> set[str]:
        return {match["slot"] for match in map(_NUMBERED.fullmatch, names) if match}

    slots = numbers(questions)
    return sorted(slots, key=int) if len(slots) >= _FEWEST_SLOTS and slots == numbers(inputs) else []


def _in_slot(record: Record, slot: str, *, with_shared: bool) -> Record:
    """The entries that are about one of a HIT's items, without their number."""
    if not slot:
        return record
    entries = {}
    for name, value in record.items():
        match = _NUMBERED.fullmatch(name)
        if match and match["slot"] == slot:
            entries[match["stem"]] = value
        elif with_shared and not match:
            entries[name] = value
    return entries
