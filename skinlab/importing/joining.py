"""Several exports about the same items, as one. Items are matched by id or by text, and never by position."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import product
from pathlib import Path

import pandas as pd

from skinlab.errors import SkinlabError
from skinlab.importing import headings
from skinlab.importing.exports import Export, Ids
from skinlab.importing.exports.export import OVERALL, TOOLS_ID
from skinlab.importing.exports.gathering import with_whole_sets
from skinlab.importing.exports.label_studio import NUMBERED
from skinlab.study.spelling import among, name_key, respell
from skinlab.text import counted, joined, listed, shortened

_ANSWER = "the system's answer"  # the column for the system's answers, beside fields of any name
_ANSWER_FIELDS = ("output", "response", "completion", "model_output", "model_response", "model_answer", "answer")
_INPUT_FIELDS = ("text", "query", "question", "prompt", "input")
_UNNAMED_DIMENSION = "label"
_FEWEST_TEXTS = 10  # a column with this many different texts is no label


@dataclass(frozen=True)
class _Match:
    """Which items of a second export are items of the first."""

    items: pd.Series  # the first's id, by the second's
    columns: dict[str, str]  # the first's column, by the second's that holds the same texts
    how: str


def join(exports: Sequence[Export], *, judges: Collection[str] = (), dimension: str | None = None) -> Export:
    """One or more exports as one, with the judges' verdicts on the dimensions that people rated.

    `judges` names raters, or fields that hold verdicts. `dimension` says which dimension an overall verdict is on,
    where people rated several. An item that only one export has is kept, and the notes name it.
    """
    people_first = sorted((export.with_judges(judges) for export in exports), key=_has_only_judges)
    whole = reduce(_joined, _with_distinct_raters(people_first)).settled()
    tools = dict.fromkeys(export.tool for export in people_first if export.tool)
    whole = replace(whole, tool=joined(tools), name=joined(export.name for export in people_first))
    is_blank = whole.ratings["dimension"] == ""
    if is_blank.all() or not (whole.tool or is_blank.any()):
        return whole  # plain tables name their dimensions as the user means them
    return _with_named_dimensions(whole).aligned(dimension)


def _has_only_judges(export: Export) -> bool:
    return all(map(headings.is_model, export.by_people["rater"].unique()))


def _with_named_dimensions(export: Export) -> Export:
    """A plain table may name no dimension. Its people rated the only one that other people did, if there is one."""
    ratings = export.ratings
    asked = [name for name in export.by_people["dimension"].unique() if name]
    is_blank = (ratings["dimension"] == "").to_numpy()
    is_judge = ratings["rater"].isin(export.judges).to_numpy()
    names = ratings["dimension"].mask(is_blank & is_judge, OVERALL)
    names = names.mask(is_blank & ~is_judge, asked[0] if len(asked) == 1 else _UNNAMED_DIMENSION)
    return replace(export, ratings=ratings.assign(dimension=names.array))


def _with_distinct_raters(exports: list[Export]) -> list[Export]:
    """Name people after their files where each file has one, whom it only numbers: all may be number 1."""
    people = [export.by_people["rater"].unique().tolist() for export in exports]
    alone = [at for at, names in enumerate(people) if len(names) == 1 and names[0].startswith(NUMBERED)]
    stems = [Path(exports[at].name).stem for at in alone]
    if len(set(stems)) < max(len(stems), 2):
        return exports
    renamed = list(exports)
    for at, stem in zip(alone, stems, strict=True):
        ratings = exports[at].ratings
        renamed[at] = replace(exports[at], ratings=ratings.assign(rater=ratings["rater"].replace(people[at][0], stem)))
    renamed[0] = renamed[0].noting(f"Each of these files is read as one person's labels: {listed(stems)}.")
    return renamed


def _joined(first: Export, second: Export) -> Export:
    match = _match(first, second)
    is_more_of_the_same = first.tool == second.tool and first.by_people.empty == second.by_people.empty
    if match.items.empty and not is_more_of_the_same:
        raise SkinlabError(_why_none(first, second, match.columns))
    notes = _notes(first, second, match)
    if first.ids is not Ids.GIVEN and second.ids is Ids.GIVEN:
        first, match = _under_the_users_ids(first, second, match)
    ids = _new_ids(first, second, match)
    ours, theirs = _texts(first), _texts(second).rename(index=ids)
    names = {column: _common_name(column, match.columns, ours) for column in theirs}
    # Where the second knows a column to be the system's answers, so does the whole.
    ours = ours.rename(columns={match.columns.get(_ANSWER, _ANSWER): _ANSWER})
    theirs = theirs.rename(columns=names)
    items = ours.index.append(theirs.index.difference(ours.index, sort=False))
    columns = ours.columns.union(theirs.columns, sort=False)
    texts = ours.mask(ours == "").combine_first(theirs).reindex(index=items, columns=columns).fillna("").astype("str")
    hidden = [*first.hidden, *(names[column] for column in second.hidden if names[column] not in ours)]
    inputs = first.fields.columns.difference([*first.hidden, *_id_columns(first.fields)])
    if theirs.columns.intersection(inputs).intersection(ours.columns).size:
        hidden += list(theirs.columns.difference(ours.columns))  # both have the input, and people saw no more
    answers = texts.pop(_ANSWER) if _ANSWER in texts else pd.Series(dtype="str")
    ratings = second.ratings.assign(item=respell(second.ratings["item"], lambda item: ids[item]))
    return Export(
        tool=first.tool or second.tool,
        name=f"{first.name} and {second.name}",
        ratings=with_whole_sets(pd.concat([first.ratings, _after(first, second, ratings)])),
        fields=texts.rename_axis("item"),
        answers=answers[answers != ""].rename(None).rename_axis("item"),
        ids=first.ids,
        hidden=tuple(column for column in texts if column in hidden),
        presented=(*first.presented, *(names[column] for column in second.presented if column in names)),
        judges=tuple(dict.fromkeys([*first.judges, *second.judges])),
        unnamed=first.unnamed or second.unnamed,
        doubtful=tuple(dict.fromkeys([*first.doubtful, *second.doubtful])),
        left_out=tuple(dict.fromkeys([*first.left_out, *second.left_out])),
        notes=(*dict.fromkeys([*first.notes, *second.notes]), *notes),
    )


def _after(first: Export, second: Export, ratings: pd.DataFrame) -> pd.DataFrame:
    """The second export's ratings. Where both only number an item's raters, its numbers follow the first's."""
    if not (first.unnamed and second.unnamed):
        return ratings
    taken = first.by_people["rater"].nunique()
    people = second.by_people["rater"].unique()
    return ratings.replace({"rater": {name: f"rater {taken + turn}" for turn, name in enumerate(people, 1)}})


def _common_name(column: str, paired: dict[str, str], ours: pd.DataFrame) -> str:
    if column == _ANSWER:
        return column
    alike = (name for name in ours if name_key(name) == name_key(column))
    return paired.get(column) or next(alike, column)


def _under_the_users_ids(first: Export, second: Export, match: _Match) -> tuple[Export, _Match]:
    """The first export with the ids that the user gave in the second, in place of a tool's or a row's numbers."""
    given = dict(zip(match.items, match.items.index, strict=True))
    ids = pd.Series(_apart(first, taken=second) | given, dtype="str")
    if first.ids is Ids.TOOL and (ids != ids.index).any():
        first = replace(first, fields=first.fields.assign(**{TOOLS_ID: first.fields.index}))
    return first.renamed(ids), replace(match, items=match.items.index.to_series())


def _new_ids(first: Export, second: Export, match: _Match) -> dict[str, str]:
    """The id in the whole for each item of the second export."""
    return _apart(second, taken=first) | dict(match.items.items())


def _apart(export: Export, taken: Export) -> dict[str, str]:
    """An id for each item that keeps it apart from the other export's: its own, unless that is taken."""
    ids = set(taken.fields.index)
    return {item: f"{item} | {Path(export.name).stem}" if item in ids else item for item in export.fields.index}


def _id_columns(fields: pd.DataFrame) -> list[str]:
    """The fields that the ids were taken from."""
    return [name for name in fields if (fields[name] == fields.index).all()]


def _texts(export: Export) -> pd.DataFrame:
    """An export's fields, and its answers if it has any."""
    if export.answers.empty:
        return export.fields
    return export.fields.assign(**{_ANSWER: export.answers.reindex(export.fields.index, fill_value="")})


def _comparable(export: Export) -> pd.DataFrame:
    """The same without differences of white space, which tools and spreadsheets make."""
    texts = _texts(export)
    plain = {name: respell(column, lambda cell: " ".join(cell.split())) for name, column in texts.items()}
    return pd.DataFrame(plain, index=texts.index)


def _match(first: Export, second: Export) -> _Match:
    ours, theirs = _comparable(first), _comparable(second)
    columns = _paired_columns(ours, theirs)
    our_keys, their_keys = _keys(ours, list(columns.values())), _keys(theirs, list(columns))
    shared = theirs.index[among(theirs.index, ours.index)]
    # The same id with another text is another item, or another answer to the same question.
    mine, other = ours.loc[shared, list(columns.values())].to_numpy(), theirs.loc[shared, list(columns)].to_numpy()
    confirmed = shared[((mine == other) | (mine == "") | (other == "")).all(axis=1)]
    by_id = pd.Series(confirmed, index=confirmed, dtype="str")
    by_text = _by_text(our_keys, their_keys) if columns else by_id[:0]
    if _ids_mean_the_same(first, second) and len(by_id) >= len(by_text):
        named = [name for name in _id_columns(theirs) if name in columns]
        return _Match(by_id, columns, f"by {next(iter(named), 'id')}")
    if first.tool == second.tool and len(by_text) and by_text.equals(by_id.reindex(by_text.index)):
        return _Match(by_id, columns, "by id")  # the texts show that both come from one project
    are_ids = bool(columns) and all(map(headings.may_be_id, columns))
    return _Match(by_text, columns, f"by {joined(columns)}" if are_ids else "by their text")


def _ids_mean_the_same(first: Export, second: Export) -> bool:
    kinds = {first.ids, second.ids}
    if Ids.POSITION in kinds:
        return False
    return kinds == {Ids.GIVEN} or "" in (first.tool, second.tool)


def _by_text(ours: pd.Series, theirs: pd.Series) -> pd.Series:
    """Items whose texts are the same, and are no other item's."""
    our_own, their_own = (keys[~keys.duplicated(keep=False) & (keys.str.strip("\n") != "")] for keys in (ours, theirs))
    found = their_own[among(their_own, our_own)]
    return pd.Series(our_own.index[pd.Index(our_own).get_indexer(found)], index=found.index, dtype="str")


def _keys(texts: pd.DataFrame, columns: list[str]) -> pd.Series:
    keys = pd.Series("", index=texts.index, dtype="str")
    for column in columns:
        keys = keys + "\n" + texts[column]
    return keys


def _paired_columns(ours: pd.DataFrame, theirs: pd.DataFrame) -> dict[str, str]:
    """Our column for each of theirs that holds the same thing, as shown by its name or by the texts in common."""
    our_texts = {name: set(column) - {""} for name, column in ours.items()}
    their_texts = {name: set(column) - {""} for name, column in theirs.items()}
    candidates = []
    for mine, other in product(our_texts, their_texts):
        common = our_texts[mine] & their_texts[other]
        fewer = min(len(our_texts[mine]), len(their_texts[other]))
        is_namesake = name_key(mine) == name_key(other)
        are_words = any(character.isalpha() for cell in common for character in cell)
        tells_items_apart = fewer >= min(_FEWEST_TEXTS, len(ours), len(theirs))
        are_ids = is_namesake and headings.may_be_id(mine)
        is_alike = (are_words or are_ids) and 2 * len(common) >= fewer and tells_items_apart
        is_content = is_namesake and name_key(mine) in (*_INPUT_FIELDS, *_ANSWER_FIELDS, name_key(_ANSWER))
        are_answers = _ANSWER in (mine, other) and name_key(mine if other == _ANSWER else other) in _ANSWER_FIELDS
        if fewer and (is_alike or is_content or are_answers):
            candidates.append(((is_namesake, is_alike, len(common), are_answers), mine, other))
    paired: dict[str, str] = {}
    for _, mine, other in sorted(candidates, reverse=True):
        if other not in paired and mine not in paired.values():
            paired[other] = mine
    return paired


def _notes(first: Export, second: Export, match: _Match) -> list[str]:
    matched = f"Matched {counted(len(match.items), 'item')} of {second.name} {match.how}"
    ours = first.fields.index[~among(first.fields.index, match.items)]
    theirs = second.fields.index[~among(second.fields.index, match.items.index)]
    # Judges usually rate more than people did. That is no fault, provided that every labelled item was found.
    if len(theirs) and ours.empty and _has_only_judges(second) and not _has_only_judges(first):
        return [f"{matched}; {len(theirs):,} more {'has' if len(theirs) == 1 else 'have'} no labels yet."]
    notes = [f"{matched}."]
    for export, alone in ((first, ours), (second, theirs)):
        if len(alone):
            notes.append(f"No match for {counted(len(alone), 'item')} of {export.name}: {listed(alone, most=5)}.")
    if first.ids is second.ids is Ids.GIVEN and len(twice := theirs[among(theirs, ours)]):
        notes.append(
            f"The files have different texts under {counted(len(twice), 'id')}: {listed(twice, most=5)}. These are "
            f'kept as separate items, such as "{_apart(second, taken=first)[twice[0]]}". If they are the same, '
            "make the texts equal, or drop them from one file."
        )
    return notes


def _why_none(first: Export, second: Export, columns: dict[str, str]) -> str:
    lines = [f"No item of {first.name} matches one of {second.name}, by id or by text."]
    for export, compared in ((first, list(columns.values())), (second, list(columns))):
        texts = _texts(export)
        example = texts.iloc[0][compared or texts.columns[:2]]
        cells = [f'{name} "{shortened(cell, 40)}"' for name, cell in example.items()]
        lines.append(f"The first in {export.name} has {joined([f'the id {texts.index[0]}', *cells])}.")
    lines.append("Give each item the same id in both tools, and check that people rated this run's answers.")
    return "\n".join(lines)
