"""What a report says of earlier quarters and of its own sources. Nothing here depends on today's date."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from skinlab.analysis.calibration import calibration
from skinlab.analysis.ceiling import ceiling
from skinlab.analysis.leading import leading_judge
from skinlab.analysis.pairing import same_judge
from skinlab.stats import Estimate
from skinlab.study.folder import FREEZE, Study
from skinlab.study.guide import EDIT
from skinlab.study.holdout import LOOK, READ
from skinlab.study.settings import digest
from skinlab.study.store import file_stem
from skinlab.workflow.labelling.adjudication import decisions
from skinlab.workflow.quarterly.system import is_graded
from skinlab.workflow.shipping.rate import catalogue_rate

MOST_QUARTERS = 3  # earlier ones in a trend
EVENTS = {
    "guides": (EDIT,),
    "waivers": ("waiver", "gate_waiver"),
    "test_part": (LOOK, READ, "move"),
    "freezes": (FREEZE,),
}


@dataclass(frozen=True)
class Record:
    """Where the figures come from. `events` holds the log's entries under the keys of EVENTS."""

    digest: str  # of all the files
    files: dict[str, str]
    parts: dict[str, int]
    sources: pd.DataFrame
    events: dict[str, list[dict[str, Any]]]
    rulings: pd.DataFrame  # dimension, sentence, cases: the adjudications that hold, commonest first
    readings: list[str]  # what was assumed or left out when the study's files were read


def quarter_of(study: Study) -> str:
    """A frozen quarter keeps the name that it was frozen under, wherever its folder is."""
    if not study.frozen:
        return study.quarter
    return study.settings.current.quarter or next(reversed(_frozen(study)), study.path.name)


def _frozen(study: Study) -> list[str]:
    return list(dict.fromkeys(entry["quarter"] for entry in study.events(FREEZE) if entry.get("quarter")))


def earlier_quarters(study: Study) -> list[Study]:
    """The last quarters that were frozen before this one, oldest first. Its own log names them, so none joins later."""
    names = [*_frozen(study), quarter_of(study)]
    folder = study.path.parent if study.frozen else study.path / "quarters"
    before = [folder / name for name in names[: names.index(names[-1])][-MOST_QUARTERS:]]
    return [Study.open(path) for path in before if path.is_dir()]


def quarter_to_compare(study: Study, earlier: list[Study]) -> Study | None:
    """The last of the earlier quarters that does not hold this very run, which would be compared with itself."""
    return next((quarter for quarter in reversed(earlier) if study.run() not in quarter.sources), None)


def trends(quarters: list[Study]) -> pd.DataFrame:
    """Each quarter's headline estimates: the acceptable rate, the judge's kappa and the people's.

    A quarter in which there was no new run, verdict or label has no estimate of that kind.
    """
    befores = [next(reversed(earlier_quarters(quarters[0])), None), *quarters[:-1]]
    return pd.DataFrame([_trend(study, before) for study, before in zip(quarters, befores, strict=True)])


def _trend(study: Study, before: Study | None) -> dict[str, Any]:
    undefined = Estimate.undefined(0, "")
    judge = leading_judge(study)
    row: dict[str, Any] = {"quarter": quarter_of(study), "run": "", "judge": "", "permission": ""}
    row |= undefined.columns("rate") | undefined.columns("kappa") | undefined.columns("people")
    if study.run() and _has_grown(study, before, [study.run()]):
        row["run"] = study.run()
        if is_graded(study):
            row |= catalogue_rate(study).people_alone.columns("rate")
    if judge and _has_grown(study, before, same_judge(study, judge)):
        result = calibration(study, judge)
        row |= {"judge": judge, "permission": result.permission, **result.overall.kappa.columns("kappa")}
    if _has_grown(study, before, study.names("human")):
        row |= ceiling(study, judge).overall.people.columns("people")
    return row


def _has_grown(study: Study, before: Study | None, sources: Iterable[str]) -> bool:
    """Whether any of these sources is new, or has other ratings, since the quarter before."""
    if before is None:
        return True
    for name in sources:
        file = f"ratings/{file_stem(name)}.csv"
        if name not in before.sources or study.store.plain(file) != before.store.plain(file):
            return True
    return False


def record(study: Study) -> Record:
    """Hashes, sources and logged events. An event counts its items and does not name them."""
    files = study.store.hashes()
    sources = pd.DataFrame([_source_row(study, name) for name in study.sources])
    plain = ("event", "when", "who", "why", "item", "dimension", "meaning_changed", "version")
    kept = (*plain, "rule", "check", "until", "judge", "quarter", "to")
    events = {
        topic: [
            {key: entry[key] for key in kept if key in entry} | {"items": len(entry.get("items", ()))}
            for entry in study.log
            if entry.get("event") in kinds
        ]
        for topic, kinds in EVENTS.items()
    }
    parts = study.parts[study.parts != ""].value_counts().sort_index().to_dict()
    rulings = decisions(study).groupby(["dimension", "sentence"]).size().sort_values(ascending=False, kind="stable")
    readings = [note for entry in study.events("read") for note in entry["notes"]]
    return Record(
        digest(*files, *files.values()), files, parts, sources, events, rulings.reset_index(name="cases"), readings
    )


def _source_row(study: Study, name: str) -> dict[str, Any]:
    source = study.sources[name]
    ratings = study.ratings(name)
    return {
        "source": name,
        "kind": source.kind,
        "quarter": source.quarter,
        "rows": len(ratings) or len(study.outputs(name)),
        "stale": int(ratings["stale"].sum()),
        "failed": int(ratings["status"].isin(["error", "abstain"]).sum()),
        "model": source.model_version or source.model,
        "fingerprint": source.fingerprint,
    }
