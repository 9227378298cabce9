"""What to do next in a study, and the experts' time that it would take. The report and the Start notebook show this."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pandas as pd

from skinlab.analysis.calibration import Calibration, calibration
from skinlab.analysis.ceiling import Ceiling, Diagnosis, ceiling
from skinlab.analysis.effort import hours, most_labels
from skinlab.analysis.leading import leading_judge
from skinlab.analysis.outlook import Outlook, outlook
from skinlab.analysis.permission import FEWEST_TO_CONDEMN, Permission, Shortfall
from skinlab.analysis.triage import Triage, logged_triage
from skinlab.result import Result, for_view
from skinlab.study.answer_key import Why, answer_key, standing
from skinlab.study.folder import Study
from skinlab.study.guide import edited_guides
from skinlab.study.memory import remembered
from skinlab.study.spelling import among
from skinlab.workflow.quarterly.system import current_gate, held_items, is_graded
from skinlab.workflow.quarterly.targets import Target, faults, target
from skinlab.workflow.shipping.anchors import AnchorState, check_anchors
from skinlab.workflow.shipping.cases import NO_ANSWER, NO_LABEL, PROBLEMS, golden_cases
from skinlab.workflow.shipping.checks import Check, CheckName, Decision, Step

# Usual sizes, in items.
SAMPLE = 200
TEST_PART = 90
PANEL = 40
PANEL_PEOPLE = 3
ADJUDICATORS = 2


class Work(StrEnum):
    """The kinds of task."""

    ADD_ITEMS = "add_items"
    ANSWER_EDIT = "answer_edit"
    MEND_RUN = "mend_run"
    REVIEW_HELD = "review_held"
    MORE_CASES = "more_cases"
    MORE_CALLS = "more_calls"
    TOO_NEAR = "too_near"
    RERUN = "rerun"
    REPEAT_BASELINE = "repeat_baseline"
    CONFIRM_ANCHORS = "confirm_anchors"
    RESTORE_CASES = "restore_cases"
    SETTLE_CHECKS = "settle_checks"  # one check, which has nothing to measure
    MEND_RUBRIC = "mend_rubric"
    SECOND_PERSON = "second_person"
    LARGER_PANEL = "larger_panel"
    LABEL_SAMPLE = "label_sample"
    LABEL_DRAWN = "label_drawn"
    LABEL_CHANGED = "label_changed"
    KEEP_LABELLING = "keep_labelling"
    ADJUDICATE = "adjudicate"
    TRY_JUDGE = "try_judge"
    MEND_JUDGE = "mend_judge"
    CHECK_JUDGE = "check_judge"  # what its permission does not cover
    FIT_JUDGE = "fit_judge"
    TRIAGE = "triage"
    RATE_QUEUE = "rate_queue"
    CUT_SCORES = "cut_scores"
    RUN_JUDGE = "run_judge"
    LARGER_TEST = "larger_test"
    CONFIRM_ORDER = "confirm_order"
    COVER_STRATA = "cover_strata"
    SMALL_CATALOGUE = "small_catalogue"
    TEST_JUDGE = "test_judge"
    SPLIT_LABELS = "split_labels"
    HOLD_OUT = "hold_out"
    SET_GATE = "set_gate"


OPTIONAL = (Work.MORE_CASES,)  # The doubt can be accepted instead.
_REVIEWS = (Work.MEND_JUDGE, Work.CHECK_JUDGE, Work.SMALL_CATALOGUE)  # They last as long as the judge is used.


@dataclass(frozen=True)
class Task:
    """Something to do. `hours` is for `people` to look at `items` each; it is 0 where no expert is needed."""

    kind: Work
    names: tuple[str, ...]  # the dimensions, checks or strata that it concerns
    items: int
    people: int
    hours: float
    targets: tuple[Target, ...] = ()
    reviewed_dimensions: tuple[str, ...] = ()  # where a person must review a judge that has a permission
    reviewed_values: tuple[str, ...] = ()  # likewise, on the other dimensions

    @property
    def is_untimed(self) -> bool:
        """Whether it takes the experts' time, and no figure says how much."""
        return not self.hours and (self.people > 0 or self.kind in _REVIEWS)


@dataclass(frozen=True)
class Plan(Result):
    """A study's open tasks, most urgent first.

    `triage` is the last one that was logged for the current run. Where the judge falls short and that promises nothing,
    `outlook` says what a fit and triage would give.
    """

    tasks: list[Task]
    outlook: Outlook | None
    triage: Triage | None
    noun: str = for_view()
    folder: str = for_view()
    has_rules: bool = for_view()

    @property
    def hours(self) -> int:
        """The experts' time for the tasks that are no matter of choice, each rounded up."""
        return sum(math.ceil(task.hours) for task in self.tasks if task.kind not in OPTIONAL)


class _Need(NamedTuple):
    kind: Work
    names: Sequence[str] = ()
    items: int = 0
    people: int = 0
    targets: tuple[Target, ...] = ()
    reviewed_dimensions: tuple[str, ...] = ()
    reviewed_values: tuple[str, ...] = ()


@remembered
def next_steps(study: Study) -> Plan:
    """Work out what to do next: about the run, then a triage's queue, the rubric, the labels, and last the judge.

    Parameters
    ----------
    study
        A live study or a frozen quarter.

    Returns
    -------
    Plan
        Its `tasks`, most urgent first, and the experts' `hours` for them.

    Examples
    --------
    >>> import skinlab as sl
    >>> print(sl.next_steps(sl.Study.open("skincare")).tasks[0].kind)
    mend_run
    """
    name = leading_judge(study)
    judge = calibration(study, name) if name else None
    triage = logged_triage(study)
    promise = triage if triage and triage.shown else None
    forecast = outlook(study) if judge and _falls_short(judge) and not promise else None
    if len(study.items):
        urgent = [_Need(Work.ANSWER_EDIT, edited)] if (edited := edited_guides(study)) else []
        urgent += _of_run(study)
        later = _needs(study, judge, forecast)
    else:
        urgent, later = [_Need(Work.ADD_ITEMS)], []
    tasks = [_timed(study, need) for need in urgent]
    if promise and not (judge and judge.permission.grants):  # The queue takes the place of reviewing everything.
        later = [need for need in later if need.kind != Work.MEND_JUDGE]
    if promise and promise.hours:
        people = max(promise.people, 1)  # The guarantee holds only if as many rate the queue as rated the test set.
        tasks.append(Task(Work.RATE_QUEUE, tuple(promise.left_out), promise.to_people, people, people * promise.hours))
    tasks += [_timed(study, need) for need in later]
    return Plan(
        tasks, forecast, triage, noun=study.settings.noun, folder=study.argument, has_rules=bool(study.settings.rules)
    )


def _timed(study: Study, need: _Need) -> Task:
    fields = need._replace(names=tuple(map(str, need.names)))._asdict()
    return Task(**fields, hours=hours(study, need.items * need.people))


def _needs(study: Study, judge: Calibration | None, forecast: Outlook | None) -> list[_Need]:
    people = ceiling(study, judge.judge if judge else "")
    labelling = list(_of_labels(study))
    if people.overall.diagnosis == Diagnosis.RUBRIC_PROBLEM:  # A new guide would make the settled votes stale.
        labelling = [need for need in labelling if need.kind != Work.ADJUDICATE]
    if any(need.kind in (Work.LABEL_SAMPLE, Work.LABEL_DRAWN, Work.KEEP_LABELLING) for need in labelling):
        # Labels that are still to come may settle the rest, so only what is already certain joins them.
        certain = {Work.MEND_RUBRIC, Work.MEND_JUDGE, Work.CHECK_JUDGE, Work.FIT_JUDGE, Work.TRIAGE, Work.CUT_SCORES}
        if judge and judge.overall.counts.failed:
            certain.add(Work.RUN_JUDGE)
        others = [*_of_panel(study, people, judge), *_of_judge(study, judge, forecast)]
        return [*labelling, *(need for need in others if need.kind in certain)]
    for_judge = list(_of_judge(study, judge, forecast))
    if people.overall.diagnosis == Diagnosis.NO_PANEL:  # A second person can wait until the judge has been tried.
        return [*labelling, *for_judge, *_of_panel(study, people, judge)]
    return [*_of_panel(study, people, judge), *labelling, *for_judge]


def _of_run(study: Study) -> Iterator[_Need]:
    if not study.run():
        return
    gate = current_gate(study)
    checks = [] if gate is None else gate.checks
    if failed := [check for check in checks if check.decision == Decision.FAIL]:
        yield _Need(Work.MEND_RUN, [check.name for check in failed], targets=faults(failed))
    if held := held_items(study):
        yield _Need(Work.REVIEW_HELD, items=held, people=1)
    unsettled = [check for check in checks if check.decision == Decision.CANNOT_TELL]
    yield from _for_larger_samples(unsettled)
    yield from dict.fromkeys(need for check in unsettled if check.shown for need in _for_gaps(study, check))


def _for_larger_samples(unsettled: list[Check]) -> Iterator[_Need]:
    draws = {c.name: c.remedy.items for c in unsettled if c.remedy and c.remedy.step in (Step.DRAW, Step.ADD_ITEMS)}
    if draws:
        yield _Need(Work.MORE_CASES, list(draws), max(draws.values()), people=1)
    unshown = [check for check in unsettled if not check.shown and not check.remedy]
    calls = {c.name: c.needed for c in unshown if c.needed and c.name in (CheckName.LATENCY, CheckName.COST)}
    if calls:
        yield _Need(Work.MORE_CALLS, list(calls), max(calls.values()))
    if near := [check for check in unshown if check.name not in calls]:
        yield _Need(Work.TOO_NEAR, [check.name for check in near], targets=faults(near))


def _for_gaps(study: Study, check: Check) -> Iterator[_Need]:
    """What a check lacks, other than labels: those are asked for whether or not there is a gate."""
    if check.remedy and check.remedy.step == Step.REPEAT_BASELINE:
        yield _Need(Work.REPEAT_BASELINE)
    problems = check.cases["problem"]
    if check.name == CheckName.GOLDEN_SET:
        is_unanswered = problems.isin([PROBLEMS[why] for why in NO_ANSWER])
        is_lost = ~problems.isin(PROBLEMS.values())
        if is_unanswered.any():
            yield _on_cases(Work.RERUN, check.cases[is_unanswered])
        if is_lost.any():
            yield _on_cases(Work.RESTORE_CASES, check.cases[is_lost], names=tuple(problems[is_lost].unique()))
    elif check.name == CheckName.ANCHORS and len(anchors := check_anchors(study).cells):
        if len(stale := anchors[anchors["state"] == AnchorState.STALE]):
            yield _on_cases(Work.CONFIRM_ANCHORS, stale, people=1)
    elif check.name in (CheckName.LATENCY, CheckName.COST) or not (check.remedy or len(problems)):
        yield _Need(Work.SETTLE_CHECKS, (check.name,))


def _on_cases(kind: Work, cases: pd.DataFrame, *, names: Sequence[str] = (), people: int = 0) -> _Need:
    where = target(cases)
    return _Need(kind, names, where.count, people, (where,))


def _of_labels(study: Study) -> Iterator[_Need]:
    run = study.run()
    labelled = standing(study, "human", run)["item"].unique()
    if is_graded(study) and len(cases := golden_cases(study, run)):
        cases = cases[among(cases["item"], study.items.index)]
        undone = cases["item"][cases["why"].isin(NO_LABEL)].nunique()
        changed = cases[cases["why"].isin([Why.UNRATED, Why.CHANGED])]
        split = cases[cases["why"] == Why.OPEN]
    else:
        key = answer_key(study, run)
        undone = len(study.split.index.difference(labelled))
        changed = pd.DataFrame()
        at, on = np.divmod(np.flatnonzero((key.basis > 0) & (key.value < 0)), len(study.dimensions))
        split = pd.DataFrame({"item": study.items.index[at], "dimension": pd.Index(study.dimensions)[on]})
    if undone:
        yield _Need(Work.LABEL_DRAWN if len(labelled) else Work.LABEL_SAMPLE, items=undone, people=1)
    if len(changed):
        yield _on_cases(Work.LABEL_CHANGED, changed, people=1)
    if not undone and changed.empty and len(labelled) < min(FEWEST_TO_CONDEMN, len(study.items)):
        kind = Work.KEEP_LABELLING if len(labelled) else Work.LABEL_SAMPLE
        yield _Need(kind, items=min(SAMPLE, len(study.items)) - len(labelled), people=1)
    if len(split):
        yield _on_cases(Work.ADJUDICATE, split, people=ADJUDICATORS)


def _of_panel(study: Study, people: Ceiling, judge: Calibration | None) -> Iterator[_Need]:
    diagnosis = people.overall.diagnosis
    items = min(PANEL, len(study.items))
    panel = min(len(people.raters), PANEL_PEOPLE)
    is_small = people.overall.items <= 2 * PANEL  # Beyond that, one more round would change little.
    if diagnosis == Diagnosis.RUBRIC_PROBLEM:
        yield _Need(Work.MEND_RUBRIC, (), items, panel)
    elif people.vague:
        yield _Need(Work.MEND_RUBRIC, people.vague, items, panel)
    elif diagnosis == Diagnosis.NO_PANEL and study.names("human"):
        yield _Need(Work.SECOND_PERSON, items=items, people=1)
    elif diagnosis == Diagnosis.NOT_ENOUGH_DATA and is_small and not (judge and judge.permission.grants):
        yield _Need(Work.LARGER_PANEL, items=PANEL, people=panel)


def _falls_short(judge: Calibration) -> bool:
    """Whether the judge is, or on enough items seems, too weak to work alone."""
    overall = judge.overall
    if judge.permission == Permission.UNRELIABLE or overall.shortfall == Shortfall.NO_CUT:
        return True
    return overall.looks_like == Permission.UNRELIABLE and overall.counts.items >= FEWEST_TO_CONDEMN


def _of_judge(study: Study, judge: Calibration | None, forecast: Outlook | None) -> Iterator[_Need]:
    if not judge:
        yield _Need(Work.TRY_JUDGE)
        return
    if judge.overall.shortfall == Shortfall.NO_CUT:
        yield _Need(Work.CUT_SCORES)
        return
    yield from _for_review(judge)
    if forecast and not math.isnan(forecast.to_people):
        yield _Need(Work.TRIAGE if forecast.stored or forecast.kept else Work.FIT_JUDGE)
    if judge.overall.counts.too_many_failed(study.settings.thresholds) or not judge.overall.counts.n:
        yield _Need(Work.RUN_JUDGE)
    elif judge.overall.shortfall == Shortfall.ORDER_INFERRED:
        yield _Need(Work.CONFIRM_ORDER)
    elif judge.overall.shortfall == Shortfall.OPEN_CASES:
        return  # Settling the people's split votes is a task already.
    elif judge.permission == Permission.NOT_SHOWN:
        yield _for_larger_test(study, judge)
    elif judge.permission == Permission.NOT_HELD_OUT:
        yield _for_holding_out(judge)
    elif judge.permission.grants and not study.settings.gate:
        yield _Need(Work.SET_GATE)


def _for_review(judge: Calibration) -> Iterator[_Need]:
    """Where the judge is weak, and which of its verdicts a person must see."""
    rows = judge.dimensions
    is_weak = rows["permission"] == Permission.UNRELIABLE
    if judge.permission == Permission.UNRELIABLE:
        yield _Need(Work.MEND_JUDGE)
    elif judge.permission.grants:
        is_weak |= rows["looks_like"] == Permission.UNRELIABLE
        dimensions = tuple(rows["dimension"][~rows["unattended"]])
        values = tuple(rows["to_people"][rows["unattended"]].explode().dropna().unique())
        if is_weak.any() or dimensions or values:
            kind = Work.MEND_JUDGE if is_weak.any() else Work.CHECK_JUDGE
            weak = rows["dimension"][is_weak].tolist()
            yield _Need(kind, weak, reviewed_dimensions=dimensions, reviewed_values=values)
    elif is_weak.any():
        yield _Need(Work.MEND_JUDGE, rows["dimension"][is_weak].tolist())


def _for_larger_test(study: Study, judge: Calibration) -> _Need:
    if judge.overall.shortfall == Shortfall.UNKNOWN_CASES and judge.unlabelled:
        return _Need(Work.LARGER_TEST, items=judge.unlabelled, people=1)
    if judge.overall.shortfall == Shortfall.UNKNOWN_CASES:
        return _Need(Work.COVER_STRATA, judge.lacking_strata, people=1)
    more = judge.overall.more_items or 0
    if more > most_labels(study) - len(study.split):
        return _Need(Work.SMALL_CATALOGUE)
    return _Need(Work.LARGER_TEST, items=more, people=1)


def _for_holding_out(judge: Calibration) -> _Need:
    if judge.part == "test":
        return _Need(Work.HOLD_OUT, items=judge.fresh_items or TEST_PART, people=1)
    return _Need(Work.TEST_JUDGE if judge.has_test_part else Work.SPLIT_LABELS)
