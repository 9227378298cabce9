"""Which items a judge may settle with a shown kappa or agreement, and which go to people."""

import math
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np
import pandas as pd

from skinlab.analysis.effort import hours
from skinlab.analysis.error_share import MOST_COSTLY, costly_share
from skinlab.analysis.evidence import Evidence, evidence
from skinlab.analysis.examples import is_split
from skinlab.analysis.leading import required_judge
from skinlab.analysis.panel import each_person
from skinlab.analysis.permission import growth
from skinlab.analysis.queueing import Cutoff, final_answers, queue_of
from skinlab.analysis.risk import Risks, risks_of
from skinlab.analysis.routing import FEWEST_SETTLED, LEAST_OWN_KAPPA, Measure, Routing, tail_for
from skinlab.errors import SkinlabError
from skinlab.result import ChartedResult, for_view
from skinlab.stats import cases_to_show, draw, exact_bound
from skinlab.stats.estimate import ONE_SIDED
from skinlab.study.fitted import is_fitted
from skinlab.study.folder import Study
from skinlab.study.holdout import measured_on
from skinlab.study.splits import golden_set
from skinlab.study.weights import TRIAGE

_WORTH_HAVING = 0.2  # the share of items settled, for which more labels are counted


class Obstacle(StrEnum):
    """Why nothing is promised."""

    NONE = ""
    NO_SPLIT = "no_split"
    NOT_HELD_OUT = "not_held_out"  # no labelled test item can vouch for this judge
    FAILED_CALLS = "failed_calls"  # it lacks answers on test items far more often than on others
    NEAR_CHANCE = "near_chance"
    UNKNOWN_CASES = "unknown_cases"  # the test set lacks labels, or a stratum
    FEW_LABELS = "few_labels"
    OUT_OF_REACH = "out_of_reach"  # even its surest answers miss the goal
    NO_DIMENSION = "no_dimension"  # each dimension, or each item, needs a person for a reason of its own


@dataclass(frozen=True)
class Triage(ChartedResult):
    """What a judge may settle on one run. It gives the judge no say in the gate.

    Attributes
    ----------
    shown
        Whether the judge may settle any item. If not, `obstacle` says why, and `more_items` about how many more test
        items would help (None if more would not).
    items, to_people
        The items that people have not labelled, and how many of them are in the `queue`.
    hours, hours_saved
        The experts' time that is still needed, for the queue and the dimensions `left_out`, and the time spared.
    measure, goal, value, lower
        What is promised; and its figure and lower bound on the `test_items`, at a tail of 5% over the number `tried`.
    dimensions
        The final answers' kappa on the test items, by dimension. The goal holds for the dimensions together.
    people, one_person
        How many people rated a typical test item. If several did, the goal assumes their joint answer on the queue
        too, and `one_person` estimates the kappa if just one of them rates it; else that is NaN.
    cutoff, settles
        The judge settles the items whose risk is at most this, which is that share of all outside the test set.
    at_random
        The share of items that people would need for the same goal, if those were picked at random.
    left_out, checked_values
        The dimensions that people rate on every item; and by dimension, the values that send an item to them.
    queue
        item, why and risk, riskiest first. With no promise its order is random, so that any part of it is a sample.
    answers
        Every item's final `value` on each `dimension`, and `by` whom: people, judge, waiting (for people), or held_out
        (the judge's, but not listed, as the item duplicates a test item).
    curve
        From the dev set, cross-validated: to_people (a share), hours, kappa, low, high, agreement, kappa_at_random.
    """

    judge: str
    shown: bool
    items: int
    to_people: int
    hours: float
    hours_saved: float
    run: str
    measure: Measure
    goal: float
    value: float
    lower: float
    dimensions: dict[str, float]
    people: int
    one_person: float
    cutoff: float
    settles: float
    at_random: float
    test_items: int
    tried: int
    left_out: list[str]
    checked_values: dict[str, list[str]]
    obstacle: Obstacle
    more_items: int | None
    unlabelled: int  # test items that lack a label
    lacking: list[str]  # strata with no test item
    logged: bool
    reviews: bool
    simulated: bool
    curve: pd.DataFrame
    queue: pd.DataFrame = for_view()
    answers: pd.DataFrame = for_view()
    is_fitted: bool = for_view()
    order_inferred: bool = for_view()
    noun: str = for_view()
    folder: str = for_view()


@dataclass(frozen=True)
class _Goal:
    measure: Measure
    level: float
    tail: float


@dataclass(frozen=True)
class _Plan:
    """A cut-off, with the exceptions that it needs."""

    cutoff: float
    left_out: list[str] = field(default_factory=list)
    checked_values: dict[str, list[str]] = field(default_factory=dict)
    value: float = math.nan
    lower: float = math.nan
    settles: float = 0  # a share of the items
    work: float = 1  # the share of all rating that is left to people
    final: Routing | None = None  # the weakest count of the test set, with the exceptions made


def triage(
    study: Study, judge: str | None = None, *, kappa: float | None = None, agreement: float | None = None
) -> Triage:
    """Let a judge settle the items that it is surest of, and queue the rest for people.

    The risks and the curve come from the dev set. The promise comes from the test set, at 95% confidence, and is
    logged: each further judge or goal that is tried on the same items makes every promise on them more careful. So
    choose the goal from the curve of `fit`, first. The promise assumes that an item sent to people is rated as the
    test items were, and that the other items are like the sample.

    Parameters
    ----------
    study
        A study with a split. A bundled one is not logged to.
    judge
        By default the newest fitted judge, or else the current one.
    kappa
        The goal for the final answers, the judge's and the people's together. By default `thresholds.gate`, 0.7.
    agreement
        In place of `kappa`: the share of the judge's answers on settled items that must equal the people's.

    Returns
    -------
    Triage
        The promise or its obstacle, the `queue`, and the hours saved.

    References
    ----------
    Angelopoulos, Bates, Candès, Jordan and Lei (2021), "Learn then Test", arXiv:2110.01052: testing in a fixed order.

    Examples
    --------
    >>> import skinlab as sl
    >>> study = sl.init("mine", "summaries").study
    >>> fitted = sl.fit(study, "fitted")
    >>> result = sl.triage(study, kappa=0.7)
    >>> result.shown, result.to_people < result.items / 2
    (True, True)
    """
    if kappa is not None and agreement is not None:
        raise SkinlabError("Give one goal: a kappa or an agreement.")
    measure, level = (Measure.KAPPA, kappa) if agreement is None else (Measure.AGREEMENT, agreement)
    if level is not None and not (isinstance(level, int | float) and 0 < level < 1):
        raise SkinlabError(f"The goal for {measure} is {level!r}. Give a number between 0 and 1, such as 0.8.")
    if study.bundled:
        return _triage(study, judge, measure, level, may_log=False)
    with study.writing():
        return _triage(study, judge, measure, level, may_log=True)


def logged_triage(study: Study) -> Triage | None:
    """The last triage of the current run, as it stands now. None if there is none, or its judge has changed since."""
    entry = next((entry for entry in reversed(study.events(TRIAGE)) if entry["run"] == study.run()), None)
    if entry is None or entry["judge"] not in study.names("judge"):
        return None
    measure = Measure(entry["measure"])
    try:
        risks = risks_of(study, entry["judge"], plain=measure is Measure.AGREEMENT)
    except SkinlabError:
        return None
    if (study.sources[entry["judge"]].identity, risks.fingerprint) != (entry["identity"], entry["risk"]):
        return None
    return replace(_triage(study, entry["judge"], measure, float(entry["goal"]), may_log=False), logged=True)


def standing_triage(study: Study) -> Triage | None:
    """The same, if it lets the judge settle anything."""
    last = logged_triage(study)
    return last if last and last.shown else None


def _triage(study: Study, name: str | None, measure: Measure, level: float | None, *, may_log: bool) -> Triage:
    level = float(level or study.settings.thresholds.gate)
    judge = _judge(study, name)
    risks = risks_of(study, judge, plain=measure is Measure.AGREEMENT)
    found = [version for version in evidence(study, judge) if version.held_out] if is_split(study) else []
    tests = [risks.on_test(version.pairs) for version in found]
    tests = [test for test in tests if len(test.pairs.compared)]
    tests.sort(key=lambda test: draw(test.pairs.tables()).value)  # the figures shown are the weakest's
    test_items = sorted({item for test in tests for item in test.pairs.compared["item"]})
    attempt = {"identity": study.sources[judge].identity, "risk": risks.fingerprint}
    attempt |= {"measure": measure.value, "goal": repr(level)}
    tried = _tried(study, judge, risks, attempt, test_items)
    goal = _Goal(measure, level, tail_for(ONE_SIDED / tried, len(test_items), int((study.parts == "").sum())))

    obstacle = _refusal(study, tests, goal)
    plan = None if obstacle else _best_plan(study, risks, tests, goal)
    more_items = None
    if plan is None and obstacle in (Obstacle.NONE, Obstacle.NEAR_CHANCE):
        obstacle, more_items = _shortfall(found, tests, goal, obstacle)
    promised = plan or _Plan(math.nan)
    cutoff = Cutoff(plan.cutoff, plan.left_out, plan.checked_values) if plan else None
    queue = queue_of(study, risks, cutoff)
    by_dimension, people, one_person = _in_practice(study, promised, measure)
    items = int(risks.is_open.sum())
    still_rated = len(queue) + (items - len(queue)) * len(promised.left_out) / len(study.dimensions)
    is_logged = bool(tests) and may_log
    if is_logged:
        outcome = {"shown": plan is not None, "cutoff": plan and plan.cutoff, "left_out": promised.left_out}
        _log(study, {"judge": judge, "run": risks.run, **attempt, **outcome, "queued": len(queue), "items": test_items})
    return Triage(
        judge=judge,
        shown=plan is not None,
        items=items,
        to_people=len(queue),
        hours=hours(study, still_rated),
        hours_saved=hours(study, items - still_rated),
        run=risks.run,
        measure=measure,
        goal=level,
        value=promised.value,
        lower=promised.lower,
        dimensions=by_dimension,
        people=people,
        one_person=one_person,
        cutoff=promised.cutoff,
        settles=promised.settles,
        at_random=tests[0].at_random(measure, level, goal.tail) if tests else math.nan,
        test_items=len(test_items),
        tried=tried,
        left_out=promised.left_out,
        checked_values=promised.checked_values,
        obstacle=obstacle,
        more_items=more_items,
        unlabelled=max((version.unlabelled for version in found), default=0),
        lacking=sorted({stratum for version in found for stratum in version.lacking}),
        logged=is_logged,
        reviews=risks.reviews,
        simulated=study.settings.simulated,
        curve=risks.curve.assign(hours=risks.curve["to_people"] * hours(study, items)),
        queue=queue,
        answers=final_answers(study, risks, cutoff, queue),
        is_fitted=is_fitted(study, judge),
        order_inferred=not risks.reviews and any(d.order_inferred and d.ordered for d in study.dimensions.values()),
        noun=study.settings.noun,
        folder=study.argument,
    )


def _judge(study: Study, name: str | None) -> str:
    fitted = [judge for judge in study.names("judge") if is_fitted(study, judge)]
    if not name and fitted:
        of_this_run = [judge for judge in fitted if study.sources[judge].run in ("", study.run())]
        return (of_this_run or fitted)[-1]
    return required_judge(study, name)


def _tried(study: Study, judge: str, risks: Risks, attempt: dict[str, str], items: list[str]) -> int:
    """The attempts on these test items, this one included, and the judges that this one could have been picked from.

    A fit's members are no rivals of it, since it weighs them on dev alone. Other fits are.
    """
    tested = set(items)
    is_about_run = risks.reviews or study.gives_text(risks.run)  # a rating of the item itself is the same in every run
    earlier = [
        entry
        for entry in study.events(TRIAGE)
        if (entry["run"] == risks.run or not is_about_run) and tested.intersection(entry["items"])
    ]
    attempts = {tuple(entry[key] for key in attempt) for entry in [*earlier, attempt]}
    rivals = measured_on(study, pd.Index(items))
    if is_fitted(study, judge):
        rivals -= {study.sources[name].identity for name in study.names("judge") if not is_fitted(study, name)}
    return len(attempts) + len(rivals - {entry["identity"] for entry in [*earlier, attempt]})


def _log(study: Study, entry: dict[str, object]) -> None:
    if not any(entry.items() <= earlier.items() for earlier in study.events(TRIAGE)[-1:]):
        if len(golden := golden_set(study)) > len(study.split):  # labels from before the queue are still a sample
            study.save("split.csv", golden)
        study.record(TRIAGE, who=None, why="", **entry)


def _refusal(study: Study, tests: list[Routing], goal: _Goal) -> Obstacle:
    """What rules out any promise, whatever the cut-off."""
    if not tests:
        return Obstacle.NOT_HELD_OUT if is_split(study) else Obstacle.NO_SPLIT
    for test in tests:
        is_unanswered = np.isinf(test.pairs.cells.drop_duplicates("item")["risk"])
        least = exact_bound(int(is_unanswered.sum()), len(is_unanswered), upper=False)
        if least > np.isinf(test.population).mean() + study.settings.thresholds.failed_calls:
            return Obstacle.FAILED_CALLS
        if not draw(test.pairs.tables()).lower(goal.tail) >= LEAST_OWN_KAPPA:
            return Obstacle.NEAR_CHANCE
    return Obstacle.NONE


def _shown(tests: list[Routing], goal: _Goal) -> list[float]:
    """The cut-offs that reach the goal however the test labels are counted, the boldest first."""
    each = [set(test.shown(goal.measure, goal.level, goal.tail)) for test in tests]
    return sorted(set.intersection(*each), reverse=True)


def _best_plan(study: Study, risks: Risks, tests: list[Routing], goal: _Goal) -> _Plan | None:
    """The boldest cut-off; or a more careful one, if that saves more work by needing fewer exceptions."""
    best = None
    for cutoff in _shown(tests, goal):
        if best and tests[0].sent(cutoff) >= best.work:
            break
        plan = _plan(study, risks, tests, goal, cutoff)
        if plan and plan.work < (best.work if best else 1):
            best = plan
    return best


def _plan(study: Study, risks: Risks, tests: list[Routing], goal: _Goal, cutoff: float) -> _Plan | None:
    """Hold each dimension to its own floor and to the rule on costly pairs, then check the goal on what is left."""
    thresholds = study.settings.thresholds
    left_out = []
    checked_values = {}
    for name, dimension in study.dimensions.items():
        floor = thresholds.supervised if dimension.safety else thresholds.floor
        alone = [test.only(name) for test in tests]
        costly = [costly_share(study, test.settled(cutoff)) for test in alone] if dimension.costly else []
        is_weak = not all(test.lower(Measure.KAPPA, cutoff, goal.tail) >= floor for test in alone)
        if is_weak or any(share.lower > MOST_COSTLY for share in costly):
            left_out.append(name)
        elif any(share.upper > MOST_COSTLY for share in costly):
            given_side = {given for _, given in dimension.costly}
            checked_values[name] = [value for value in dimension.values if value in given_side]
    kept = [name for name in study.dimensions if name not in left_out]
    if not kept:
        return None
    checked = risks.sending(study, checked_values)
    final = [checked.on_test(test.pairs).only(*kept) for test in tests]
    lower = float(np.min([test.lower(goal.measure, cutoff, goal.tail) for test in final]))
    if not lower >= goal.level:
        return None
    settles = 1 - final[0].sent(cutoff)
    work = 1 - settles * len(kept) / len(study.dimensions)
    return _Plan(cutoff, left_out, checked_values, final[0].value(goal.measure, cutoff), lower, settles, work, final[0])


def _in_practice(study: Study, plan: _Plan, measure: Measure) -> tuple[dict[str, float], int, float]:
    """Each dimension's kappa, the people behind a test label, and the kappa if one of them rated the queue."""
    if plan.final is None:
        return {}, 0, math.nan
    final = plan.final
    by_dimension = {name: final.only(name).value(Measure.KAPPA, plan.cutoff) for name in final.pairs.scales}
    persons = each_person(study, final.pairs)
    if len(persons) == 1 or measure is not Measure.KAPPA:
        return by_dimension, len(persons), math.nan
    return by_dimension, len(persons), float(np.mean([final.kappa_with(codes, plan.cutoff) for codes in persons]))


def _shortfall(
    found: list[Evidence], tests: list[Routing], goal: _Goal, so_far: Obstacle
) -> tuple[Obstacle, int | None]:
    """Why no cut-off is shown, and about how many more test items would let the judge settle a fifth of the items."""
    test = tests[0]
    items = test.pairs.compared["item"].nunique()
    if so_far is Obstacle.NEAR_CHANCE:
        return so_far, _more(items, growth([draw(test.pairs.tables())], LEAST_OWN_KAPPA, goal.tail))
    if any(version.unlabelled or version.unreached for version in found):
        return Obstacle.UNKNOWN_CASES, None
    if _shown(tests, goal) or not test.cutoffs:
        return Obstacle.NO_DIMENSION, None
    cutoffs = [cutoff for cutoff in test.cutoffs if 1 - test.sent(cutoff) >= _WORTH_HAVING] or test.cutoffs[-1:]
    if goal.measure is Measure.KAPPA:
        times = growth(test.kappas(cutoffs[0]), goal.level, goal.tail)
    else:
        times = min(_times_for_agreement(test, goal, cutoff) for cutoff in cutoffs)
    return Obstacle.OUT_OF_REACH if math.isinf(times) else Obstacle.FEW_LABELS, _more(items, times)


def _times_for_agreement(test: Routing, goal: _Goal, cutoff: float) -> float:
    settled = test.settled(cutoff).compared["item"].nunique()
    value = test.value(Measure.AGREEMENT, cutoff)
    needed = cases_to_show(value, goal.level, upper=False) if value > goal.level else None
    return max(needed, FEWEST_SETTLED) / settled if needed else math.inf


def _more(items: int, times: float) -> int | None:
    return None if math.isinf(times) else max(math.ceil(items * (times - 1)), 10)
