"""Every figure of a study's report, gathered once. The page, the notebook and the JSON all show these."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import msgspec
import pandas as pd

from skinlab.analysis.bias import Bias, bias
from skinlab.analysis.calibration import Calibration, calibration
from skinlab.analysis.ceiling import Ceiling, SecondOpinion, ceiling, second_opinion
from skinlab.analysis.disagreements import Harm, cases, opinions
from skinlab.analysis.effort import spending
from skinlab.analysis.leading import distinct_judges, leading_judge
from skinlab.analysis.outlook import Outlook
from skinlab.analysis.pairing import same_judge
from skinlab.analysis.panel import intraclass, rater_pairs
from skinlab.analysis.ranking import Ranking, rank_judges
from skinlab.analysis.triage import Triage
from skinlab.result import Result, for_view
from skinlab.study.fitted import is_fitted, recipe_of
from skinlab.study.folder import Study
from skinlab.study.guide import edited_guides
from skinlab.study.memory import not_a_study
from skinlab.study.settings import Settings
from skinlab.text import shortened
from skinlab.workflow.quarterly.history import Record, earlier_quarters, quarter_of, quarter_to_compare, record, trends
from skinlab.workflow.quarterly.system import System, measure_system
from skinlab.workflow.quarterly.tasks import Plan, Task, next_steps
from skinlab.workflow.shipping.drift import Drift, drift

MOST_CASES = 6
MOST_CONFUSIONS = 5
LONGEST_SHOWN = 300
MOST_PEOPLE = 16  # whose pairs are measured one by one
MOST_ICC_DIMENSIONS = 12
MOST_CONFUSION_ROWS = 5_000


@dataclass(frozen=True)
class Worst:
    """The judge's worst disagreements among the `listable` cells, none of which is sealed, and who said what."""

    listable: int
    disagreements: int
    cases: pd.DataFrame
    opinions: pd.DataFrame
    costly: int  # of the disagreements
    by_dimension: dict[str, int]  # the disagreements, most first
    confusions: pd.DataFrame  # truth, given, count: the commonest kinds of disagreement


@dataclass(frozen=True)
class FittedJudge:
    """A judge that was made from others, and the number of labelled items that it learnt from."""

    judge: str
    members: tuple[str, ...]
    items: int


@dataclass(frozen=True)
class Report(Result):
    """What is known of one quarter. `system` is about the run, and never uses a judge without saying so."""

    study: str
    quarter: str
    frozen: bool
    simulated: bool
    items: int
    weighted: bool
    edited_guides: list[str]  # the gate does not decide until it is known whether their meaning changed
    tasks: list[Task]
    system: System | None
    calibration: Calibration | None
    judges: list[Calibration]
    worst: Worst | None
    ceiling: Ceiling
    pairs: pd.DataFrame
    icc: pd.DataFrame
    second_opinions: dict[str, SecondOpinion]  # by judge
    drift: Drift | None
    trends: pd.DataFrame
    spending: pd.DataFrame
    record: Record
    settings: Settings
    ranking: Ranking | None  # of two judges or more
    fitted: list[FittedJudge]
    bias: Bias | None
    outlook: Outlook | None  # what a fit and triage would give, if the judge falls short
    triage: Triage | None  # the last that was logged for this run
    plan: Plan = for_view()

    @property
    def promise(self) -> Triage | None:
        """The triage, if it lets the judge settle anything."""
        return self.triage if self.triage and self.triage.shown else None

    @property
    def hours(self) -> int:
        """The experts' time for the tasks that are no matter of choice, each rounded up."""
        return self.plan.hours


class _Refocused(Study):
    """A study that is read as if study.toml named another run or judge, so that every figure is about those."""

    def __init__(self, study: Study, run: str | None, judge: str | None) -> None:
        super().__init__(study.path)
        current = study.settings.current
        current = msgspec.structs.replace(current, run=study.run(run), judge=judge or current.judge)
        self._settings = msgspec.structs.replace(study.settings, current=current)

    @property
    def settings(self) -> Settings:
        return self._settings

    def run(self, name: str | None = None) -> str:
        return super().run(name or self._settings.current.run)


def report_figures(study: Study, *, run: str | None = None, judge: str | None = None) -> Report:
    """Measure whatever a study allows. It reads only, and a frozen quarter gives the same figures for ever.

    Parameters
    ----------
    study
        A live study or a frozen quarter.
    run
        The system's run to report on. By default the current one.
    judge
        The judge to report on. By default the one that study.toml names, or else the best on dev.

    Returns
    -------
    Report
        What report.json holds. It prints as the decision, and displays as the first page.

    Examples
    --------
    >>> import skinlab as sl
    >>> report = sl.report_figures(sl.Study.open("invoices"), run="cheaper")
    >>> print(report.system.run, report.system.gate.decision)
    cheaper fail
    """
    if not isinstance(study, Study):
        raise not_a_study(study)
    if run or judge:
        study = _Refocused(study, run, judge)
    judge = leading_judge(study)
    # The earlier quarters go first, so that their memory is free again.
    history = _history(study)
    worst = _worst(study, judge) if judge else None
    people = ceiling(study, judge)
    judges = _judges(study, judge)
    calibrations = [_calibration(study, name) for name in judges]
    icc = intraclass(study) if len(study.dimensions) <= MOST_ICC_DIMENSIONS else pd.DataFrame()
    pairs = rater_pairs(study, judge, most_people=MOST_PEOPLE)
    second_opinions = {name: second_opinion(study, name) for name in judges if people.raters}
    ranking = rank_judges(study) if len(distinct_judges(study)) > 1 else None
    biases = bias(study, judge) if judge else None
    provenance = record(study)
    # What needs the rules goes last, since `render_report` applies them meanwhile.
    plan = next_steps(study)
    return Report(
        study=study.name,
        quarter=quarter_of(study),
        frozen=study.frozen,
        simulated=study.settings.simulated,
        items=len(study.items),
        weighted=study.split["stratum_size"].nunique() > 1,
        edited_guides=edited_guides(study),
        tasks=plan.tasks,
        system=measure_system(study) if study.run() else None,
        calibration=_calibration(study, judge) if judge else None,
        judges=calibrations,
        worst=worst,
        ceiling=people,
        pairs=pairs,
        icc=icc,
        second_opinions=second_opinions,
        drift=history.drift,
        trends=history.trends,
        spending=history.spending,
        record=provenance,
        settings=study.settings,
        ranking=ranking,
        fitted=[_fitted(study, name) for name in judges if is_fitted(study, name)],
        bias=biases,
        outlook=plan.outlook,
        triage=plan.triage,
        plan=plan,
    )


class _History(NamedTuple):
    drift: Drift | None
    trends: pd.DataFrame
    spending: pd.DataFrame


def _history(study: Study) -> _History:
    earlier = earlier_quarters(study)
    compared = quarter_to_compare(study, earlier)
    return _History(
        drift=drift(compared, study) if compared else None,
        trends=trends([*earlier, study]),
        spending=spending(study, *earlier[-1:]),
    )


def _judges(study: Study, leading: str) -> list[str]:
    """Each judge once, oldest first. The sources of one judge share their figures."""
    names = {study.sources[name].identity: name for name in reversed(distinct_judges(study))}
    if leading:
        names[study.sources[leading].identity] = leading
    return list(names.values())


def _fitted(study: Study, judge: str) -> FittedJudge:
    recipe = recipe_of(study, judge)
    return FittedJudge(judge, recipe.members, len(recipe.fitted_on))


def _calibration(study: Study, judge: str) -> Calibration:
    """A long scale's confusion matrix is nearly all zeros, which are left out."""
    result = calibration(study, judge)
    if len(result.confusion) <= MOST_CONFUSION_ROWS:
        return result
    return replace(result, confusion=result.confusion[result.confusion["count"] > 0].reset_index(drop=True))


def _worst(study: Study, judge: str) -> Worst:
    listable = cases(study, judge)
    wrong = listable[listable["harm"] > Harm.AGREE]
    # Among cases of one harm, the dimensions take turns.
    turns = wrong.drop_duplicates("item").assign(turn=lambda rows: rows.groupby(["harm", "dimension"]).cumcount())
    chosen = turns.sort_values(["harm", "turn"], ascending=[False, True], kind="stable").head(MOST_CASES)
    sources = same_judge(study, judge)
    runs = [run for run in dict.fromkeys(study.sources[name].run for name in sources) if run]
    shown = [_shown(study, item, seen, runs) for item, seen in chosen[["item", "seen"]].to_numpy()]
    sides = opinions(study, chosen, *sources, *runs)
    sides = sides[(sides["kind"] != "system") | (sides["value"] == sides["case"].map(chosen["reviewed"]))]
    is_repeat = sides["kind"].isin(["judge", "system"]) & sides.duplicated(["case", "kind"])
    kept = ["item", "dimension", "part", "reviewed", "truth", "given", "harm"]
    return Worst(
        listable=len(listable),
        disagreements=len(wrong),
        cases=chosen[kept].assign(shown=shown),
        opinions=sides[~is_repeat].reset_index(drop=True),
        costly=int((wrong["harm"] == Harm.COSTLY).sum()),
        by_dimension=_commonest(wrong, ["dimension"]).to_dict(),
        confusions=_commonest(wrong, ["truth", "given"]).head(MOST_CONFUSIONS).reset_index(name="count"),
    )


def _commonest(rows: pd.DataFrame, columns: list[str]) -> pd.Series:
    return rows.groupby(columns, observed=True).size().sort_values(ascending=False, kind="stable")


def _shown(study: Study, item: str, seen: str, runs: list[str]) -> dict[str, str]:
    """What raters saw of an item: its columns, and the answer of the run that they rated."""
    texts = study.items.loc[item, list(study.settings.shown)].to_dict()
    texts |= {f"answer of {run}": study.outputs(run).get(item, "") for run in runs if study.seen(run)[item] == seen}
    return {name: shortened(text, LONGEST_SHOWN) for name, text in texts.items() if text}
