"""The test part: which judges were measured on it, and who has read their verdicts."""

import pandas as pd

from skinlab.study.folder import Study, remembered

LOOK = "test_look"  # judge, identity, items
READ = "test_read"  # judge, items


def _test_items(study: Study, judge: str) -> set[str]:
    return set(study.ratings(judge)["item"].unique()) & set(study.parts.index[study.parts == "test"])


@remembered
def looks(study: Study) -> dict[str, set[str]]:
    """For each distinct judge, the test items that it was measured on. The log keeps judges that were deleted."""
    measured = [(entry["identity"], entry["items"]) for entry in study.events(LOOK)]
    measured += [(study.sources[name].identity, _test_items(study, name)) for name in study.names("judge")]
    found: dict[str, set[str]] = {}
    for identity, items in measured:
        found.setdefault(identity, set()).update(items)
    return {identity: items for identity, items in found.items() if items}


def record_looks(study: Study) -> list[str]:
    """Log, and name, each judge with answers on test items that the log does not know of. Call it after any change."""
    judges = []
    with study.writing():
        for name in study.names("judge"):
            identity = study.sources[name].identity
            known = {item for entry in study.events(LOOK) if entry["identity"] == identity for item in entry["items"]}
            if new := _test_items(study, name) - known:
                study.record(LOOK, judge=name, identity=identity, items=sorted(new))
                judges.append(name)
    return judges


def judges_tried(study: Study, items: pd.Index) -> int:
    """How many distinct judges were measured on any of these test items; at least 1."""
    return max(sum(not measured.isdisjoint(items) for measured in looks(study).values()), 1)


def spent_items(study: Study, judge: str) -> set[str]:
    """The test items on which some judge's verdicts had been read before this judge was made."""
    identity = study.source(judge, "judge").identity
    made = min(source.created for source in study.sources.values() if source.identity == identity)
    return {item for entry in study.events(READ) if entry["when"] <= made for item in entry["items"]}


def sealed_items(study: Study) -> pd.Index:
    """The items on which a judge's verdicts may be counted but not listed: the test part, with its whole groups."""
    groups = study.items["group"]
    return groups.index[groups.isin(groups[study.parts == "test"])]
