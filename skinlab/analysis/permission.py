"""What a judge's answers on some cells permit it to do. A permission is for the decision that the judge will make."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from skinlab.analysis.pairing import ACCEPT, REJECT, Guess, Pairs, State, as_results
from skinlab.stats import Draws, Estimate, draw
from skinlab.stats.estimate import ONE_SIDED
from skinlab.study.answer_key import Array
from skinlab.study.settings import Thresholds

FEWEST_TO_CONDEMN = 20  # items; with fewer, a low kappa asks for more labels and not for another judge
FEW_UNKNOWN = 0.05  # of the sample; labelling fewer will hardly narrow an interval that is too wide without them
FAILED = (State.ERROR, State.ABSTAIN, State.MISSING)


class Permission(StrEnum):
    """What a judge may do, least first."""

    UNRELIABLE = "unreliable"
    NOT_HELD_OUT = "not_held_out"
    NOT_SHOWN = "not_shown"
    SUPERVISED = "supervised"
    GATE = "gate"

    @property
    def grants(self) -> bool:
        """Whether the judge may work alone anywhere."""
        return self in GRANTS

    @property
    def rank(self) -> int:
        """Higher for a permission that allows more."""
        return list(Permission).index(self)


GRANTS = (Permission.SUPERVISED, Permission.GATE)


class Aspect(StrEnum):
    """The things that a judge must get right. Each has a kappa, and the weakest decides."""

    LEVEL = "level"
    APPLIES = "applies"  # whether the dimension applies at all
    PASS_RULE = "pass_rule"
    EXACT = "exact"  # plain kappa, while a scale's order is only inferred


class Shortfall(StrEnum):
    """Why a judge has no permission, or may not work alone on a dimension."""

    NONE = ""
    NOT_MEASURED = "not_measured"
    NO_CUT = "no_cut"  # its scores are on a scale of its own
    LOW_KAPPA = "low_kappa"
    NOT_HELD_OUT = "not_held_out"
    FAILED_CALLS = "failed_calls"
    UNKNOWN_CASES = "unknown_cases"  # the test set lacks labels, or a stratum
    OPEN_CASES = "open_cases"  # it rests on cells where the people are split
    ORDER_INFERRED = "order_inferred"  # it falls short only if the numbers are codes, and nobody has said
    FEW_LABELS = "few_labels"
    COSTLY = "costly"
    SAFETY = "safety"  # a person reviews its safety verdicts


@dataclass(frozen=True)
class Counts:
    """Plain counts of cells. Those that do not apply to the scale are None."""

    n: int  # compared
    items: int
    exact: int
    within_one: int | None
    too_high: int | None
    too_low: int | None
    bad: int | None  # the people rejected these, or failed them under the pass rule
    caught: int | None
    good: int | None
    false_alarms: int | None
    costly: int  # costly mistakes that the judge made or accepted
    calls: int
    failed: int  # errors, abstentions and missing answers among the calls
    missing: int  # those of them with no row at all: the judge was never asked
    stale: int
    open: int
    uncut: int  # scores on the judge's own scale

    def too_many_failed(self, thresholds: Thresholds) -> bool:
        """Whether too few calls gave an answer for any permission."""
        return not self.calls or self.failed / self.calls > thresholds.failed_calls


@dataclass(frozen=True)
class Figures:
    """Agreement on one dimension, or within all. Coefficients use the sampling weights."""

    counts: Counts
    kappa: Estimate  # quadratic on ordered scales, where both sides say that the dimension applies
    mcc: Estimate
    applies: Estimate | None  # kappa on whether it applies, if the scale has a value for "does not"
    lower: float  # one-sided 95% bounds of the weakest kappa; the lower allows for the number of judges tried
    upper: float
    permission: Permission
    looks_like: str  # the permission that the estimates alone would suggest; "" if they leave it open
    more_items: int | None  # about how many more would settle `looks_like`; None when too near to say
    plain: Estimate | None  # plain kappa, while a scale's order is only inferred
    weakest: Aspect
    shortfall: Shortfall
    quadratic: bool  # whether `kappa` gives part credit for a near miss on some scale
    weighted: bool  # whether the sampling weights differ, so that the counts alone give another kappa


def counts(pairs: Pairs) -> Counts:
    """What happened on these cells, in plain counts."""
    cells = pairs.compared
    scales = list(pairs.scales.values())
    states = pairs.cells["state"].value_counts().to_dict()
    truth = cells["truth"].to_numpy()
    given = cells["given"].to_numpy()
    off = np.array([scale.off_code for scale in scales])[cells["on"]]
    steps = np.where((truth == given) | ((truth != off) & (given != off)), given.astype(int) - truth, np.nan)
    ordered = all(scale.ordered for scale in scales)

    def cells_if(applies: bool, hits: Array) -> int | None:
        return int(hits.sum()) if applies else None

    def cells_in(*kinds: State) -> int:
        return sum(states.get(kind, 0) for kind in kinds)

    return Counts(
        n=len(cells),
        items=cells["item"].nunique(),
        exact=int((truth == given).sum()),
        within_one=cells_if(ordered and all(len(scale.values) > 2 for scale in scales), np.abs(steps) <= 1),
        too_high=cells_if(ordered, steps > 0),
        too_low=cells_if(ordered, steps < 0),
        bad=cells_if(pairs.has_bad_class, truth == REJECT),
        caught=cells_if(pairs.has_bad_class, (truth == REJECT) & (given == REJECT)),
        good=cells_if(pairs.has_bad_class, truth == ACCEPT),
        false_alarms=cells_if(pairs.has_bad_class, (truth == ACCEPT) & (given == REJECT)),
        costly=int(cells["costly"].sum()),
        calls=cells_in(State.COMPARED, State.OPEN, State.UNRATED, State.UNCUT, *FAILED),
        failed=cells_in(*FAILED),
        missing=cells_in(State.MISSING),
        stale=cells_in(State.STALE),
        open=cells_in(State.OPEN),
        uncut=cells_in(State.UNCUT),
    )


def deciding_kappas(pairs: Pairs, guess: Guess | None = None) -> dict[Aspect, Draws]:
    """The kappas that must each earn a permission. With a `guess`, unknown cells count that way."""
    scales = pairs.scales
    kappas = {Aspect.LEVEL: draw(pairs.tables("level", guess))}
    if any(scale.not_applicable for scale in scales.values()):
        applies = draw(pairs.tables("applies", guess))
        # Where both sides always find that it applies, there is no such decision to get wrong.
        if not math.isnan(applies.value):
            kappas[Aspect.APPLIES] = applies
    if any(lowest != scales[name].values[0] for name, lowest in pairs.rule.items()):
        kappas[Aspect.PASS_RULE] = draw(as_results(pairs).tables("level", guess))
    if any(scale.ordered and scale.order_inferred and len(scale.values) > 2 for scale in scales.values()):
        kappas[Aspect.EXACT] = draw(pairs.tables("unordered", guess))
    return kappas


def figures(pairs: Pairs, thresholds: Thresholds, *, tried: int = 1, held_out: bool = False) -> Figures:
    """Counts, coefficients, and the permission that these cells earn by themselves."""
    tally = counts(pairs)
    tail = ONE_SIDED / tried
    kappas = deciding_kappas(pairs)
    at_worst = deciding_kappas(pairs, "worst") if pairs.with_unknown else kappas
    at_best = deciding_kappas(pairs, "best") if pairs.with_unknown else kappas
    lowers = {aspect: kappa.lower(tail) for aspect, kappa in kappas.items()}
    # A guess can lower a bound, but cannot stand in for one that the labels leave undefined.
    lower = float(np.min([*lowers.values(), *(at_worst.get(aspect, kappas[aspect]).lower(tail) for aspect in kappas)]))
    upper = float(np.fmax(_lowest_upper(kappas), _lowest_upper(at_best)))
    looks_like = _looks_like(kappas, thresholds)

    earned = _band(lower, thresholds)
    if upper < thresholds.supervised and tally.items >= FEWEST_TO_CONDEMN:
        permission, shortfall = Permission.UNRELIABLE, Shortfall.LOW_KAPPA
    elif held_out and earned in GRANTS and not tally.too_many_failed(thresholds):
        permission, shortfall = Permission(earned), Shortfall.NONE
    else:
        permission = Permission.NOT_SHOWN if held_out else Permission.NOT_HELD_OUT
        shortfall = _shortfall(pairs, tally, thresholds, held_out, lowers, kappas)

    if looks_like in GRANTS:
        # The next decision is first whether it may run at all, then whether it may gate.
        aims_to_gate = looks_like == Permission.GATE and lower >= thresholds.supervised
        times = growth(kappas.values(), thresholds.gate if aims_to_gate else thresholds.supervised, tail)
    elif looks_like:
        times = growth(kappas.values(), thresholds.supervised, ONE_SIDED, above=False)
    else:
        times = math.inf
    weights = pairs.compared["weight"]
    return Figures(
        counts=tally,
        kappa=kappas[Aspect.LEVEL].estimate(),
        mcc=draw(pairs.tables("plain"), "mcc").estimate(),
        applies=_applies(pairs, kappas),
        lower=lower,
        upper=upper,
        permission=permission,
        looks_like=looks_like,
        more_items=_more_items(tally.items, times),
        plain=kappas[Aspect.EXACT].estimate() if Aspect.EXACT in kappas else None,
        weakest=_weakest(kappas, lowers, permission),
        shortfall=shortfall,
        quadratic=any(scale.ordered and len(scale.values) > 2 for scale in pairs.scales.values()),
        weighted=bool(weights.max() - weights.min() > 1e-6),
    )


def _looks_like(kappas: dict[Aspect, Draws], thresholds: Thresholds) -> str:
    every = _band(float(np.min([kappa.value for kappa in kappas.values()])), thresholds)
    as_steps = _band(float(np.min([kappas[aspect].value for aspect in kappas.keys() - {Aspect.EXACT}])), thresholds)
    return "" if as_steps in GRANTS and every not in GRANTS else every


def _lowest_upper(kappas: dict[Aspect, Draws]) -> float:
    """Plain kappa condemns no judge, since the numbers may well be steps."""
    return float(np.fmin.reduce([kappa.upper() for aspect, kappa in kappas.items() if aspect != Aspect.EXACT]))


def _applies(pairs: Pairs, kappas: dict[Aspect, Draws]) -> Estimate | None:
    if not any(scale.not_applicable for scale in pairs.scales.values()):
        return None
    return (kappas.get(Aspect.APPLIES) or draw(pairs.tables("applies"))).estimate()


def _weakest(kappas: dict[Aspect, Draws], lowers: dict[Aspect, float], permission: Permission) -> Aspect:
    if permission == Permission.UNRELIABLE:
        condemning = [aspect for aspect in kappas if aspect != Aspect.EXACT]
        return min(condemning, key=lambda aspect: float(np.nan_to_num(kappas[aspect].upper(), nan=np.inf)))
    return min(lowers, key=lambda aspect: float(np.nan_to_num(lowers[aspect], nan=-np.inf)))


def _shortfall(
    pairs: Pairs,
    tally: Counts,
    thresholds: Thresholds,
    held_out: bool,
    lowers: dict[Aspect, float],
    kappas: dict[Aspect, Draws],
) -> Shortfall:
    """`lowers` are the bounds of `kappas`, which are from the cells that have an agreed label."""
    if not tally.n:
        return Shortfall.NO_CUT if tally.uncut else Shortfall.NOT_MEASURED
    if not held_out:
        return Shortfall.NOT_HELD_OUT
    if tally.too_many_failed(thresholds):
        return Shortfall.FAILED_CALLS
    short = {aspect for aspect, lower in lowers.items() if not lower >= thresholds.supervised}
    if _unknown_share(pairs) > (FEW_UNKNOWN if short else 0):
        return Shortfall.UNKNOWN_CASES
    if not short:
        return Shortfall.OPEN_CASES
    if short == {Aspect.EXACT} and kappas[Aspect.EXACT].value < thresholds.supervised:
        return Shortfall.ORDER_INFERRED
    return Shortfall.FEW_LABELS


def _unknown_share(pairs: Pairs) -> float:
    if not pairs.with_unknown or pairs.with_unknown.cells.empty:
        return 0
    cells = pairs.with_unknown.cells
    return float((cells["weight"] * (cells["state"] == State.UNKNOWN)).mean() / cells["weight"].mean())


def _band(kappa: float, thresholds: Thresholds) -> str:
    if math.isnan(kappa):
        return ""
    if kappa > thresholds.gate:
        return Permission.GATE.value
    return (Permission.SUPERVISED if kappa >= thresholds.supervised else Permission.UNRELIABLE).value


def growth(kappas: Collection[Draws], threshold: float, tail: float, *, above: bool = True) -> float:
    """How many times as many items would show all these kappas above a threshold, or one below it; inf if none."""
    times = [(kappa.groups_needed(threshold, tail, above=above) or math.inf) / max(kappa.groups, 1) for kappa in kappas]
    return max(times) if above else min(times)


def _more_items(items: int, times: float) -> int | None:
    if math.isinf(times):
        return None
    more = max(round(items * (times - 1)), 1) if times > 1 else 0
    return max(more, FEWEST_TO_CONDEMN - items)


def on_dimension(own: Figures, overall: Figures, *, safety: bool, thresholds: Thresholds) -> Figures:
    """A dimension's figures with the permission that it takes from the judge's, which its own must bear out."""
    if own.permission in (Permission.UNRELIABLE, Permission.NOT_HELD_OUT):
        return own
    if not overall.permission.grants:
        shortfall = own.shortfall or overall.shortfall
        return replace(own, permission=Permission.NOT_SHOWN, shortfall=shortfall)
    is_borne_out = own.lower >= thresholds.floor and own.looks_like in GRANTS
    if not is_borne_out or own.counts.too_many_failed(thresholds):
        return replace(own, permission=Permission.NOT_SHOWN, shortfall=own.shortfall or Shortfall.FEW_LABELS)
    if safety and (own.lower < thresholds.supervised or overall.permission == Permission.SUPERVISED):
        return replace(own, permission=Permission.SUPERVISED, shortfall=Shortfall.SAFETY)
    return replace(own, permission=overall.permission, shortfall=Shortfall.NONE)
