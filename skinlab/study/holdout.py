"""Held out means unread: which verdicts may be listed, and which items may vouch for a judge."""

import re
import unicodedata
from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from skinlab.errors import SkinlabError
from skinlab.study import readings
from skinlab.study.folder import Study, now
from skinlab.study.memory import remembered
from skinlab.study.ratings import COLUMNS, Source
from skinlab.study.spelling import among
from skinlab.study.store import file_stem
from skinlab.study.weights import grows_by_draws

# Logged events, with their details.
LOOK = "test_look"  # judge, identity, items
READ = "test_read"  # judge, items
MOVE = "move"  # to, items, and `left`: those of them that were in the test set, or had no part
SET_ASIDE = "set_aside"  # items
EARLY_LOOK = "early_look"  # judge, identity: its figures counted the items set aside

ANSWERED = ("ok", "uncut")
_FEWEST_TEXTS = 20
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")
_ONE_COMMAND = timedelta(minutes=1)


@remembered
def twin_codes(study: Study) -> np.ndarray:
    """A number for each item, shared by its twins: items that read the same under another id."""
    items = study.items
    shown = study.settings.shown if len(items) else ()
    text = pd.Series("", index=items.index, dtype="str")
    for column in shown:
        which, spellings = pd.factorize(items[column])
        text += pd.array([_as_read(spelling) + "\x1f" for spelling in spellings.tolist()], dtype="str").take(which)
    twin, texts = pd.factorize(text)
    # Columns with a few different values, such as a category alone, describe kinds of item and make no twins.
    are_kinds = len(texts) < max(min(_FEWEST_TEXTS, len(items) / 2), 2)
    is_blank = text.str.len() == len(shown)
    return np.where(is_blank | are_kinds, -1 - np.arange(len(items)), twin)


@remembered
def families(study: Study) -> pd.Series:
    """A number for each item, shared by its group and by its twins."""
    family = pd.Series(pd.factorize(study.items["group"])[0], index=study.items.index)
    twin = twin_codes(study)
    while not (joined := family.groupby(twin).transform("min").groupby(family).transform("min")).equals(family):
        family = joined
    return family


def _as_read(text: str) -> str:
    """A text without what a reader would not notice: case, spacing, and how its letters are encoded."""
    if not text.isascii():
        text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text))
    return "".join(text.casefold().split())


def with_families(study: Study, items: pd.Index) -> pd.Index:
    """These items with their groups and twins, in the study's order."""
    if items.empty:
        return study.items.index[:0]
    family = families(study)
    return study.items.index[family.isin(family[among(family.index, items)])]


@remembered
def items_in(study: Study, *parts: str) -> pd.Index:
    """The items of these parts; "" stands for no part."""
    return study.items.index[study.parts.isin(parts)]


def _logged(study: Study, event: str) -> pd.Index:
    return pd.Index([item for entry in study.events(event) for item in entry["items"]], dtype="str").unique()


def set_aside_items(study: Study) -> pd.Index:
    """The items that wait for `split` to take them for the test set."""
    waiting = items_in(study, "")
    return waiting[among(waiting, _logged(study, SET_ASIDE))]


def moved_items(study: Study) -> pd.Index:
    """The items that a user took out of the test set, or out of the running for it."""
    left = []
    for move in study.events(MOVE):
        if "left" in move:
            left += move["left"]
        elif move["to"] == "dev":
            left += move["items"]
    return study.items.index[among(study.items.index, pd.Index(left, dtype="str"))]


def _stored_rows(study: Study, source: str) -> pd.DataFrame:
    """A source's rows as its file has them. Unlike `Study.ratings`, they are not worked out again after each save."""
    return study.table(f"ratings/{file_stem(source)}.csv", COLUMNS)


def _answered_items(study: Study, *sources: str) -> pd.Index:
    is_answered = np.zeros(len(study.items), dtype=bool)
    for source in sources:
        rows = _stored_rows(study, source)
        is_answered |= among(study.items.index, rows["item"][rows["status"].isin(ANSWERED)].unique())
    return study.items.index[is_answered]


def _labelled_items(study: Study) -> pd.Index:
    return _answered_items(study, *study.names("human"))


@remembered
def sealed_items(study: Study) -> pd.Index:
    """The items on which a judge's verdicts may be counted but not listed, with their groups and twins.

    They are the test set and the items set aside for it. Once there is either, new items of the golden set are
    sealed too until they have a part, since they may become test items.
    """
    sealed = items_in(study, "test").union(set_aside_items(study).difference(_logged(study, READ)))
    if sealed.empty:
        return study.items.index[:0]
    sizes = study.split["stratum_size"]
    golden = sizes.index[sizes != 0] if grows_by_draws(study) else _labelled_items(study)
    waiting = golden.intersection(items_in(study, ""))
    if len(waiting):
        in_the_open = items_in(study, "dev", "fewshot").union(readable_items(study))
        sealed = sealed.union(waiting.difference(with_families(study, in_the_open)))
    return with_families(study, sealed)


def _looked_at(study: Study, judge: str) -> set[str]:
    """The test items that a judge was asked about; none if it answered on none."""
    rows = _stored_rows(study, judge)[["item", "status"]]
    rows = rows[among(rows["item"], items_in(study, "test"))]
    return set(rows["item"].unique().tolist()) if rows["status"].isin(ANSWERED).any() else set()


@remembered
def looks(study: Study) -> dict[str, set[str]]:
    """For each distinct judge, the test items that it was measured on. The log keeps judges that were deleted."""
    measured = [(entry["identity"], entry["items"]) for entry in study.events(LOOK)]
    measured += [(study.sources[name].identity, _looked_at(study, name)) for name in study.names("judge")]
    found: dict[str, set[str]] = {}
    for identity, items in measured:
        found.setdefault(identity, set()).update(items)
    return {identity: items for identity, items in found.items() if items}


def measured_on(study: Study, items: pd.Index) -> set[str]:
    """The identities of the judges that were measured on any of these test items, also while those were set aside."""
    found = {identity for identity, measured in looks(study).items() if not measured.isdisjoint(items)}
    early = {entry["identity"] for entry in study.events(EARLY_LOOK)}
    return found | early if early and among(items, _logged(study, SET_ASIDE)).any() else found


def judges_tried(study: Study, items: pd.Index) -> int:
    """How many those are; at least 1."""
    return max(len(measured_on(study, items)), 1)


def record_looks(study: Study) -> list[str]:
    """Log, and name, each judge with answers on test items that the log does not know of.

    It also notes the items whose verdicts have become readable. Call it before and after ratings or parts change.
    """
    with study.writing():
        new = {}
        known = [(entry["identity"], set(entry["items"])) for entry in study.events(LOOK)]
        for name in study.names("judge"):
            identity = study.sources[name].identity
            if items := _looked_at(study, name).difference(*(items for whose, items in known if whose == identity)):
                new[name] = items
                known.append((identity, items))
        _note_readable(study)
        _note_early_looks(study)
        for name, items in new.items():
            study.record(LOOK, judge=name, identity=study.sources[name].identity, items=sorted(items))
    return list(new)


def _note_early_looks(study: Study) -> None:
    """Log the judges with answers on items set aside, so that one that is replaced before the split still counts."""
    if not study.events(SET_ASIDE) or (waiting := set_aside_items(study)).empty:
        return
    for name in study.names("judge"):
        identity = study.sources[name].identity
        is_new = all(entry["identity"] != identity for entry in study.events(EARLY_LOOK))
        if is_new and among(waiting, _answered_items(study, name)).any():
            study.record(EARLY_LOOK, judge=name, identity=identity)


def _note_readable(study: Study) -> None:
    """Add to read.csv the items that were read, and those that can be read though they could vouch for a judge."""
    if not study.names("judge"):
        return
    judged = _answered_items(study, *study.names("judge"))
    moved = judged.intersection(moved_items(study)).difference(sealed_items(study))
    unsplit = judged.intersection(items_in(study, "")).intersection(_labelled_items(study))
    unsplit = unsplit.difference(sealed_items(study))
    since = pd.concat(
        [
            _logged_readings(study),
            pd.Series(now(), index=moved, dtype="str"),
            pd.Series(_first_readable(study) if len(unsplit) else "", index=unsplit, dtype="str"),
        ]
    )
    since = since[~since.index.duplicated() & ~among(since.index, readings.readable_since(study).index)]
    if len(since):
        rows = pd.concat([readings.readings(study), readings.labels_at(study, since)], ignore_index=True)
        study.save(readings.FILE, rows.fillna(""))


def _first_readable(study: Study) -> str:
    """Now; or, in a study that has kept no record yet, just after it first had both a label and a verdict."""
    if len(readings.readable_since(study)):
        return now()
    first = [min(study.sources[name].created for name in study.names(kind)) for kind in ("human", "judge")]
    try:
        return min(now(), (datetime.fromisoformat(max(first)) + _ONE_COMMAND).isoformat(timespec="microseconds"))
    except ValueError:
        return now()


def _logged_readings(study: Study) -> pd.Series:
    """When each item was first revealed."""
    first = {item: entry["when"] for entry in reversed(study.events(READ)) for item in entry["items"]}
    return pd.Series(list(first.values()), index=pd.Index(list(first), dtype="str"), dtype="str")


@remembered
def read_since(study: Study) -> pd.Series:
    """For each item on which a judge's verdicts were read, or could be, since when."""
    since = pd.concat([readings.readable_since(study), _logged_readings(study)]).sort_values(kind="stable")
    return since[~since.index.duplicated()]


def readable_items(study: Study) -> pd.Index:
    """The items that might have been held out, but on which a judge's verdicts were read or could be."""
    return read_since(study).index


def tunable_items(study: Study) -> pd.Index:
    """Those of them on which a judge could still be measured, so that new answers there could be tuned ones."""
    return readable_items(study).difference(items_in(study, "dev", "fewshot").difference(moved_items(study)))


def read_items(study: Study) -> pd.Index:
    """The readable items that are still in the test set."""
    test = items_in(study, "test")
    return test[among(test, readable_items(study))]


def labels_when_read(study: Study, items: pd.Index) -> pd.DataFrame:
    """The rows of read.csv for these items, with rows made now for a reading that only the log knows of."""
    rows = readings.readings(study)
    rows = rows[among(rows["item"], items)]
    since = read_since(study)
    unnoted = since[among(since.index, items) & ~among(since.index, rows["item"])]
    return pd.concat([rows, readings.labels_at(study, unnoted)], ignore_index=True) if len(unnoted) else rows


def record_reading(study: Study, judge: str, *, why: str, who: str | None = None) -> list[str]:
    """Log that someone reads this judge's verdicts on the labelled test items, and name the items that this spends."""
    if not why.strip():
        raise SkinlabError("Say why the test verdicts are read, with --why. It goes in the log.")
    with study.writing():
        identity = study.source(judge, "judge").identity
        tested = items_in(study, "test").intersection(list(looks(study).get(identity, ())))
        waiting = set_aside_items(study).intersection(_answered_items(study, judge))
        items = sorted(tested.union(waiting).intersection(_labelled_items(study)))
        if not items:
            raise SkinlabError(f'"{judge}" has no verdicts on labelled test items, so there is nothing to read.')
        study.record(READ, who=who, why=why, judge=judge, items=items)
        record_looks(study)
    return items


def _fit(source: Source) -> dict[str, list[str]]:
    return dict(source.details.get("fit", {}))


@remembered
def taught_items(study: Study, judge: str) -> pd.Index:
    """The items that a judge was shown as examples or was fitted on, with their groups and twins."""
    source = study.source(judge, "judge")
    taught = [*source.examples, *_fit(source).get("fitted_on", ())]
    for member in _fit(source).get("members", ()):
        if member in study.names("judge") and member != judge:
            taught += study.sources[member].examples
    return with_families(study, pd.Index(taught, dtype="str"))


def _made(study: Study, judge: str) -> str:
    """When a judge was made. A fitted judge stands as its members do, unless it learnt from moved items."""
    source = study.source(judge, "judge")
    own = min(other.created for other in study.sources.values() if other.identity == source.identity)
    members = _fit(source).get("members", [])
    if not members or judge in members or not set(members) <= set(study.names("judge")):
        return own
    if moved_items(study).intersection(readable_items(study)).isin(_fit(source).get("fitted_on", ())).any():
        return own
    return max(_made(study, member) for member in members)


@remembered
def spent_items(study: Study, judge: str) -> pd.Index:
    """The items on which some judge's verdicts could be read before this judge was made, with their twins."""
    since = read_since(study)
    return with_families(study, since.index[since <= _made(study, judge)])


def spent_test_items(study: Study, judge: str) -> pd.Index:
    """Those of them that are in the test set."""
    return items_in(study, "test").intersection(spent_items(study, judge))


@remembered
def leaked_items(study: Study) -> pd.Index:
    """The test items whose group or twins lie in dev or few-shot, as after an edit by hand."""
    return items_in(study, "test").intersection(with_families(study, items_in(study, "dev", "fewshot")))


@remembered
def held_out_items(study: Study, judge: str) -> pd.Index:
    """The items that may vouch for a judge.

    They are the test set, and the items that left it after the judge was measured on them or after a reading, so
    that moving its mistakes away gains nothing. Those that were read before it was made, that taught it, or that
    have leaked into another part are not.
    """
    looked = pd.Index(list(looks(study).get(study.source(judge, "judge").identity, ())), dtype="str")
    held = items_in(study, "test").union(looked)
    for reading in study.events(READ):
        if len(held.intersection(reading["items"])):
            held = held.union(reading["items"])
    for barred in (spent_items(study, judge), taught_items(study, judge), leaked_items(study)):
        held = held.difference(barred)
    return study.items.index[among(study.items.index, held)]
