"""What one judge or run said: its tallies, and its answers beside the people's."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd

from skinlab.analysis.calibration import Calibration, calibration
from skinlab.analysis.disagreements import opinions
from skinlab.analysis.leading import leading_judge
from skinlab.analysis.outlook import Outlook, outlook
from skinlab.analysis.pairing import UNIT, answers, are_reviews, in_part, paired, positions
from skinlab.analysis.permission import GRANTS, Permission
from skinlab.analysis.repeatability import same_identity
from skinlab.analysis.triage import Triage, standing_triage
from skinlab.errors import SkinlabError
from skinlab.result import Result, for_view
from skinlab.stats import GAP
from skinlab.study.answer_key import outcomes, passes
from skinlab.study.folder import Study
from skinlab.study.holdout import sealed_items
from skinlab.study.ratings import OPTIONAL, Source, labels
from skinlab.study.settings import Dimension
from skinlab.study.spelling import among, number

PASSED, FAILED, UNKNOWN = 1, 0, GAP  # as `passes` codes an item


class Rule(StrEnum):
    """What decides whether an item passes."""

    NONE = ""
    REVIEWS = "reviews"  # no value is rejected
    PASS_RULE = "pass rule"
    ANSWER_KEY = "answer key"  # of a run: people found no value bad


@dataclass(frozen=True)
class Context:
    """What the study holds besides, which decides the next step."""

    folder: str
    source: Source
    current_run: str
    repeats: list[str]  # the quarter's other sources of the same identity
    has_labels: bool
    has_test_part: bool
    has_not_applicable: bool
    simulated: bool


@dataclass(frozen=True)
class Summary(Result):
    """A source's current rows. A review stands for the accepted value, or its correction.

    `passed`, `failed` and `unknown` count items, by `rule`; where there is none they are None. Of a judge, `floor`
    and `errors` list no item that is held out, while the counts and `causes` cover them all.
    """

    source: str
    items: int
    examples: int  # a judge's few-shot items and their groups, which are left out
    stale: int  # items that changed since, and are left out
    rule: Rule
    passed: int | None
    failed: int | None
    unknown: int | None
    dimensions: pd.DataFrame  # dimension, n, rejected, mean (of numbers, less "does not apply"), commonest, at_floor
    floor: pd.DataFrame  # item, dimension, reason
    errors: pd.DataFrame  # item, reason
    causes: dict[str, int]  # the reasons for errors, commonest first, with the number of items
    cost: float  # of the stored replies, in US dollars; NaN unless every answered item's is known
    latency_ms: float  # the median
    calibration: Calibration | None  # of a judge
    outlook: Outlook | None  # what a fit and triage would give, if the judge falls short
    triage: Triage | None  # one that has been done and holds, in place of the outlook
    context: Context = for_view()


def summary(study: Study, source: str, *, run: str | None = None) -> Summary:
    """Tally what a judge or a run said.

    Parameters
    ----------
    study
        Any study.
    source
        A judge, or a run that gives values.
    run
        The run whose reviews count. By default, the one that the judge was made on.

    Returns
    -------
    Summary
        Passes and fails, each dimension's mean and floor, errors, cost and latency; and for a judge, how far it can
        be trusted.

    Examples
    --------
    >>> import skinlab as sl
    >>> result = sl.summary(sl.Study.open("shopping"), "judge-on-v2")
    >>> result.passed + result.failed == result.items
    True
    """
    described = study.source(source, "judge", "system")
    if study.gives_text(source):
        raise SkinlabError(f'The run "{source}" is text, and has no values to tally. Name a judge that rated it.')
    stored = study.ratings(source)
    reviews = are_reviews(stored)
    current = stored[~stored["stale"]]
    run = run or described.run
    if reviews and run in study.names("system"):
        values = study.ratings(run)
        current = current[positions(current, values.assign(reviewed_code=values["code"])) >= 0]
    rows = current[in_part(study, "all", source)[current["cell"] // len(study.dimensions)]]
    rows = rows.assign(on=rows["cell"] % len(study.dimensions), answer=answers(rows, reviews=False))

    rule, results = _results(study, described, rows, reviews=reviews)
    passed, failed, unknown = (
        None if rule is Rule.NONE else int((results == state).sum()) for state in (PASSED, FAILED, UNKNOWN)
    )
    floors = np.array([_floor(scale) for scale in study.dimensions.values()])
    rows = rows.assign(at_floor=(rows["answer"] >= 0) & (rows["answer"] == floors[rows["on"]]))
    dimensions = [
        {"dimension": name, **_tally(scale, rows[rows["on"] == on], reviews=reviews)}
        for on, (name, scale) in enumerate(study.dimensions.items())
    ]
    errors = current.loc[current["status"] == "error", ["item", "reason"]].drop_duplicates("item")
    current_items = pd.Index(current["item"].unique())
    calls = study.calls(source)
    paid_for = calls["cost"].dropna().index.union(current["item"][current["status"] != "error"].unique())
    measured = calibration(study, source) if described.kind == "judge" else None
    needs_help = measured is not None and _falls_short(measured) and described.run in ("", study.run())
    done = standing_triage(study) if needs_help else None
    return Summary(
        source=source,
        items=rows["item"].nunique(),
        examples=len(current_items) - rows["item"].nunique(),
        stale=int((~among(stored["item"][stored["stale"]].drop_duplicates(), current_items)).sum()),
        rule=rule,
        passed=passed,
        failed=failed,
        unknown=unknown,
        dimensions=pd.DataFrame(dimensions),
        floor=_listable(study, source, rows[rows["at_floor"]])[["item", "dimension", "reason"]],
        errors=_listable(study, source, errors),
        causes=errors["reason"].value_counts().to_dict(),
        cost=float(calls["cost"].reindex(paid_for).sum(skipna=False, min_count=1)),
        latency_ms=float(calls["latency_ms"].dropna().median()),
        calibration=measured,
        outlook=outlook(study) if needs_help and not done else None,
        triage=done,
        context=_context(study, described),
    )


def _falls_short(measured: Calibration) -> bool:
    """A judge that looks good on dev does not: it has yet to be tested."""
    awaits_test = measured.permission == Permission.NOT_HELD_OUT and measured.overall.looks_like in GRANTS
    return not (measured.permission.grants or awaits_test)


def _results(study: Study, source: Source, rows: pd.DataFrame, *, reviews: bool) -> tuple[Rule, np.ndarray]:
    """The rule that applies, and each item's result under it."""
    item, items = pd.factorize(rows["item"])
    if reviews:
        verdicts = rows["verdict"].where(rows["status"] == "ok")
        return Rule.REVIEWS, _by_item(item, good=verdicts == "accept", bad=verdicts == "reject")
    if study.settings.pass_rule:
        codes = np.full((len(items), len(study.dimensions)), GAP)
        codes[item, rows["on"]] = rows["answer"]
        return Rule.PASS_RULE, passes(study, codes)
    if source.kind == "system" and len(rows):
        outcome = outcomes(study, source.name)["outcome"].iloc[rows["cell"]]
        return Rule.ANSWER_KEY, _by_item(item, good=outcome == "pass", bad=outcome == "fail")
    return Rule.NONE, np.array([])


def _by_item(item: np.ndarray, *, good: pd.Series, bad: pd.Series) -> np.ndarray:
    """An item fails on any bad cell, and passes only if all are good."""
    return np.select([np.bincount(item, bad) > 0, np.bincount(item, ~good) == 0], [FAILED, PASSED], UNKNOWN)


def _floor(scale: Dimension) -> int:
    """The code of an ordered scale's lowest value, other than "does not apply"."""
    if not scale.ordered:
        return GAP
    return 1 if scale.off_code == 0 else 0


def _tally(scale: Dimension, rows: pd.DataFrame, *, reviews: bool) -> dict[str, Any]:
    is_ok = rows["status"] == "ok"
    tally = np.bincount(rows["answer"][rows["answer"] >= 0], minlength=len(scale.values))
    applies = np.arange(len(scale.values)) != scale.off_code
    mean = np.nan
    if scale.ordered and tally[applies].any():
        points = np.array([number(value) for value in scale.values], dtype=float)
        mean = np.average(points[applies], weights=tally[applies])
    return {
        "n": int(is_ok.sum()),
        "rejected": int((is_ok & (rows["verdict"] == "reject")).sum()) if reviews else None,
        "mean": mean,
        "commonest": scale.values[tally.argmax()] if tally.any() else "",
        "at_floor": int(rows["at_floor"].sum()) if scale.ordered else None,
    }


def _context(study: Study, source: Source) -> Context:
    alike = [study.sources[name] for name in same_identity(study, source.name) if name != source.name]
    return Context(
        folder=study.argument,
        source=source,
        current_run=study.run(),
        repeats=[other.name for other in alike if other.quarter == source.quarter],
        has_labels=bool(study.names("human")),
        has_test_part=bool((study.parts == "test").any()),
        has_not_applicable=any(scale.not_applicable for scale in study.dimensions.values()),
        simulated=study.settings.simulated,
    )


def _listable(study: Study, source: str, rows: pd.DataFrame) -> pd.DataFrame:
    if study.sources[source].kind != "judge":
        return rows
    return rows[~rows["item"].isin(sealed_items(study))]


def side_by_side(study: Study, judge: str | None = None) -> pd.DataFrame:
    """Put a judge's answers and reasons beside the people's.

    Parameters
    ----------
    study
        Any study.
    judge
        A judge or a run. By default the judge that study.toml names, or else the best on dev.

    Returns
    -------
    DataFrame
        A row for each current rating: the item, whether the two agree, the people's joint answer, the judge's, each
        person's, and what was shown. Items that people rated come first. Of a judge, none is held out.

    Examples
    --------
    >>> import skinlab as sl
    >>> sorted(sl.side_by_side(sl.Study.open("shopping"))["part"].unique())
    ['dev', 'fewshot']
    """
    source = study.source(judge or leading_judge(study), "judge", "system")
    pairs = paired(study, source.name, alone=True)
    rows = study.ratings(source.name)
    rows = _listable(study, source.name, rows[~rows["stale"]]).sort_values("cell", ignore_index=True)
    at = positions(rows, pairs.cells)
    on = rows["cell"].to_numpy() % len(study.dimensions)
    truth, value, given = (np.append(pairs.cells[name], [GAP])[at] for name in ("truth", "truth_value", "given"))
    reviews = pairs.has_bad_class
    answer_columns = ["verdict", "value", "reason"] if reviews else ["value", "reason"]

    table = rows[["item", "dimension", "reviewed"] if reviews else ["item", "dimension"]]
    table = table.assign(
        part=study.parts.reindex(rows["item"]).array,
        agree=np.select([(truth < 0) | (given < 0), truth == given], ["", "yes"], "no"),
    )
    if reviews:
        table["people verdict"] = labels(truth, on, pairs.scales)
    table["people value"] = labels(value, on, study.dimensions)
    in_use = [name for name in OPTIONAL if (rows[name] != "").any()]
    its_own = rows[[*answer_columns, "evidence", "status", *in_use]].add_prefix(f"{source.kind} ")
    people = _each_persons(study, rows, answer_columns)
    table = pd.concat([table, its_own, *people, _shown(study, source, rows)], axis=1).fillna("")
    rated = table["item"][truth >= 0]
    return table.sort_values("item", key=lambda items: ~items.isin(rated), kind="stable", ignore_index=True)


def _each_persons(study: Study, rows: pd.DataFrame, columns: list[str]) -> list[pd.DataFrame]:
    everyone = opinions(study, rows[["item", *UNIT]])
    return [
        theirs.drop_duplicates("case", keep="last").set_index("case")[columns].add_prefix(f"{rater}: ")
        for rater, theirs in everyone[everyone["kind"] != "system"].groupby("rater", sort=False)
    ]


def _shown(study: Study, source: Source, rows: pd.DataFrame) -> pd.DataFrame:
    shown = study.items[list(study.settings.shown)]
    if study.gives_text(source.run):
        shown = shown.assign(**{"graded text": study.outputs(source.run)})
    return shown.reindex(rows["item"]).set_axis(rows.index).add_prefix("item ")
