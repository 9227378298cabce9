"""May this change ship? Every check that the study sets, on a candidate run against its baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from skinlab.analysis.calibration import calibration
from skinlab.errors import SkinlabError
from skinlab.result import Result, for_view
from skinlab.study.folder import Study
from skinlab.study.guide import require_answered
from skinlab.study.holdout import sealed_items
from skinlab.study.weights import Record, design
from skinlab.text import counted, listed
from skinlab.workflow.shipping.answers import answered_items
from skinlab.workflow.shipping.cases import CASE, FOR_PEOPLE, PROBLEMS, golden_cases, required_run, usual_baseline
from skinlab.workflow.shipping.checks import Check, CheckName, Decision, calls, rates, regressions, rules
from skinlab.workflow.shipping.checks.trial import Trial
from skinlab.workflow.shipping.judging import chosen_judge
from skinlab.workflow.shipping.limits import Limits, limits
from skinlab.workflow.shipping.reconciliation import repeats
from skinlab.workflow.shipping.waivers import Waiver, waivers


@dataclass(frozen=True)
class Gate(Result):
    """The decision (pass, fail or cannot_tell) and every check. It is true only if it passes.

    `result["costly_errors"]` is one check. `queue` holds the cases that wait for a person, safety first: item,
    dimension, given, problem, safety.
    """

    decision: Decision
    study: str
    simulated: bool
    candidate: str
    baselines: list[str]
    golden_items: int
    decide_on: str
    checks: list[Check]
    queue: pd.DataFrame
    flaky: list[str]
    waivers: list[Waiver]
    notes: list[str]
    folder: str = for_view()
    noun: str = for_view()

    def __bool__(self) -> bool:
        return self.decision is Decision.PASS

    def __getitem__(self, name: str) -> Check:
        return {str(check.name): check for check in self.checks}[name]

    @property
    def used(self) -> list[Check]:
        """The checks that the study sets."""
        return [check for check in self.checks if check.decision is not Decision.NOT_SET]

    @property
    def summary(self) -> str:
        """The decision, as a sentence."""
        return str(self._view.headline(self))

    @property
    def acceptance(self) -> str:
        """The checks as a clause for a contract, with what was measured on this candidate."""
        return str(self._view.acceptance(self))

    def require(self) -> None:
        """Raise an AssertionError that names the checks and the cases, unless the gate passes."""
        __tracebackhide__ = True  # pytest then shows the caller's line
        if not self:
            raise AssertionError(str(self))


def gate(
    study: Study | str | Path | None = None,
    candidate: str | None = None,
    baseline: str | Sequence[str] | None = None,
    *,
    judge: str | None = None,
    settings: Limits | None = None,
) -> Gate:
    """Decide whether a run may ship. No model is called.

    Parameters
    ----------
    study
        A study, its folder, or the name of a bundled one.
    candidate
        The run to test. By default, the current run.
    baseline
        The run to beat, or several runs of it. By default, the study's baseline or the last frozen quarter's run.
    judge
        The judge that may settle new answers where its permission allows; "" for none. By default, the study's.
    settings
        The checks to run, in place of the study's [gate].

    Returns
    -------
    Gate
        The decision and every check. A rate passes only if its one-sided 95% bound meets the threshold. A check that
        cannot tell has a `remedy`, where labels would settle it.

    References
    ----------
    Fay and Feuer (1997), "Confidence intervals for directly standardized rates", Statistics in Medicine 16.

    Examples
    --------
    >>> import skinlab as sl
    >>> print(sl.gate("invoices", "improved", "baseline").decision)
    pass
    >>> sl.gate("invoices", "cheaper", "baseline")["costly_errors"].value
    0.04375
    """
    if not isinstance(study, Study):
        study = Study.open(study)
    require_answered(study)
    candidate = required_run(study, candidate)
    settings = settings or limits(study)
    judge = chosen_judge(study, judge)
    baselines = _baselines(study, candidate, baseline)
    now, *before = (golden_cases(study, run, judge) for run in (candidate, *baselines))
    trial = Trial(study, candidate, baselines, judge, now, before, waivers(study))

    done = {check.name: _finished(trial, check, settings) for check in _checks(trial, settings)}
    decisions = {check.decision for check in done.values()}
    return Gate(
        decision=next((decision for decision in Decision if decision in decisions), Decision.CANNOT_TELL),
        study=study.name,
        simulated=study.settings.simulated,
        candidate=candidate,
        baselines=baselines,
        golden_items=now["item"].nunique(),
        decide_on=settings.decide_on,
        checks=[done.get(name, Check(name, Decision.NOT_SET, "")) for name in CheckName],
        queue=_queue(trial),
        flaky=_flaky(trial),
        waivers=trial.waivers,
        notes=list(_notes(trial, done)),
        folder=study.argument,
        noun=study.settings.noun,
    )


def _baselines(study: Study, candidate: str, baseline: str | Sequence[str] | None) -> list[str]:
    """The runs named, by default the study's baseline, and then their repeats."""
    asked = [baseline] if isinstance(baseline, str) else list(baseline or ())
    named = [study.run(name) for name in asked or [usual_baseline(study, candidate)] if name]
    again = [run for name in named for run in repeats(study, name) if _is_baselines_own(study, run, candidate)]
    names = list(dict.fromkeys([*named, *again]))

    text = study.gives_text(candidate)
    if odd := [name for name in names if study.gives_text(name) != text]:
        raise SkinlabError(f'"{candidate}" and "{odd[0]}" cannot be compared: one gave text, and the other values.')
    if text and not study.settings.pass_rule:
        raise SkinlabError(f'"{candidate}" gave text, so the gate needs a [pass_rule] in study.toml.')
    return names


def _is_baselines_own(study: Study, repeat: str, candidate: str) -> bool:
    """Where the candidate was imported under the same name as the baseline, a "repeat" may be the candidate's own."""
    if repeat == candidate:
        return False
    return bool(study.sources[repeat].fingerprint) or repeat not in repeats(study, candidate)


def _checks(trial: Trial, settings: Limits) -> list[Check]:
    """Run every check that is set, even after one fails."""
    checks = []
    if settings.anchors:
        checks.append(rules.anchors(trial))
    if settings.lint:
        checks.append(rules.lint(trial))
    if settings.target is not None:
        checks.append(rates.overall_rate(trial, settings.target))
    if settings.costly_budget is not None:
        checks.append(rates.costly_errors(trial, settings.costly_budget))
    if settings.regressions:
        checks.append(regressions.regressions(trial))
    if settings.latency_ms:
        checks.append(calls.latency(trial, settings.latency_ms))
    if settings.cost:
        checks.append(calls.cost(trial, settings.cost))
    if checks:
        checks.append(rules.golden_set(trial, with_baseline=settings.regressions))
    return checks


def _finished(trial: Trial, check: Check, settings: Limits) -> Check:
    """Name the items at fault and what the decision rests on, without listing a judge's verdict on a sealed item."""
    decision = check.decision
    if settings.decide_on == "observed" and not check.shown:
        decision = Decision.PASS
    is_sealed = check.cases["by_judge"].to_numpy(dtype=bool)
    if is_sealed.any():
        is_sealed = is_sealed & check.cases["item"].isin(sealed_items(trial.study)).to_numpy()
    cases = check.cases.loc[~is_sealed, [*CASE, "problem"]].reset_index(drop=True)

    logged = [waiver for waiver in trial.waivers if waiver.check == check.name]
    waived = sorted({item for waiver in logged if not waiver.expired for item in waiver.items} - set(cases["item"]))
    lapsed = [waiver.until for waiver in logged if waiver.expired and cases["item"].isin(waiver.items).any()]
    kappa = calibration(trial.study, trial.judge).overall.kappa if check.judged else None

    sentences = [check.summary]
    if kappa:
        sentences.append(
            f"{trial.judge} settled {check.judged:,} (kappa {kappa.value:.2f}, {kappa.low:.2f} to {kappa.high:.2f})."
        )
    if is_sealed.any():
        sentences.append(f"Cases in the test set, which are counted but not listed: {is_sealed.sum():,}.")
    if waived:
        sentences.append(f"Waived: {listed(waived)}.")
    if lapsed:
        sentences.append(f"A waiver expired on {max(lapsed)}.")
    return replace(
        check,
        decision=decision,
        summary=" ".join(sentences),
        cases=cases,
        items=[] if decision is Decision.PASS else list(cases["item"].unique()),
        waived=waived,
        withheld=int(is_sealed.sum()),
        kappa=kappa,
    )


def _queue(trial: Trial) -> pd.DataFrame:
    waiting = trial.now[trial.now["why"].isin(FOR_PEOPLE)]
    safety = [name for name, dimension in trial.study.dimensions.items() if dimension.safety]
    queue = waiting[CASE].assign(
        problem=waiting["why"].map(PROBLEMS), safety=waiting["may_cost"] | waiting["dimension"].isin(safety)
    )
    return queue.sort_values("safety", ascending=False, kind="stable", ignore_index=True)


def _flaky(trial: Trial) -> list[str]:
    """The items that flip among the baseline's runs, unless that would show a judge's verdict on a sealed one."""
    baseline = regressions.Baseline.of(trial.now, trial.before)
    items = trial.now["item"]
    flaky = items[baseline.flaky]
    if len(judged := items[baseline.by_judge.any(axis=0)]):
        flaky = flaky[~flaky.isin(sealed_items(trial.study).intersection(judged.unique()))]
    return list(flaky.unique())


def _notes(trial: Trial, done: dict[CheckName, Check]) -> Iterator[str]:
    if not done:
        yield "Add a [gate] section to study.toml, with a target, regressions = true or a budget."
    if trial.candidate in trial.baselines:
        yield "The candidate is its own baseline, so no regression can show."
    sample = design(trial.study)
    answered = answered_items(trial.study, trial.candidate)
    has_rates = CheckName.OVERALL_RATE in done or CheckName.COSTLY_ERRORS in done
    has_others = answered.sum() > trial.now["item"].nunique() > 0
    if has_rates and has_others and sample.record is Record.NOTHING:
        yield "No sample is on record, so the rates assume that the labelled items were picked at random."
    if has_rates and len(outside := sample.unreached.intersection(trial.study.items.index[~answered])):
        yield f"The rates say nothing of {counted(len(outside), 'item')} that neither the run nor a sample covered."
