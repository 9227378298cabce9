"""Every figure of a study's report, gathered once. The page, the notebook and the JSON all show these."""

from dataclasses import dataclass

import pandas as pd

from skinlab.analysis.calibration import Calibration, calibration
from skinlab.analysis.ceiling import Ceiling, SecondOpinion, ceiling, second_opinion
from skinlab.analysis.disagreements import cases, opinions
from skinlab.analysis.drift import Drift, drift
from skinlab.analysis.effort import spending
from skinlab.analysis.panel import intraclass, rater_pairs
from skinlab.study.folder import Study
from skinlab.study.rubric import Settings
from skinlab.study.spelling import shortened
from skinlab.workflow.report.history import Record, earlier_quarters, quarter_of, record, trends
from skinlab.workflow.report.system import System, system
from skinlab.workflow.report.tasks import Task, tasks

MOST_CASES = 6


@dataclass(frozen=True)
class Worst:
    """The judge's worst disagreements among the `listable` cells, none of which is sealed, and who said what."""

    listable: int
    disagreements: int
    cases: pd.DataFrame
    opinions: pd.DataFrame


@dataclass(frozen=True)
class Report:
    """What is known of one quarter. `system` is about the run, and never uses a judge without saying so."""

    study: str
    quarter: str
    frozen: bool
    simulated: bool
    items: int
    weighted: bool
    tasks: list[Task]
    system: System | None
    calibration: Calibration | None
    judges: list[Calibration]
    worst: Worst | None
    ceiling: Ceiling
    pairs: pd.DataFrame
    icc: pd.DataFrame
    second_opinion: SecondOpinion | None
    drift: Drift | None
    trends: pd.DataFrame
    spending: pd.DataFrame
    record: Record
    settings: Settings


def report_figures(study: Study) -> Report:
    """Measure whatever the study allows. It reads only, and a frozen quarter gives the same figures for ever."""
    judge, people, earlier = study.judge(), ceiling(study), earlier_quarters(study)
    run, current = system(study) if study.run() else None, calibration(study) if judge else None
    # The sources of one judge share their figures, so each judge appears once, under its current or newest name.
    names = {study.sources[name].identity: name for name in [*study.names("judge"), *[judge] * bool(judge)]}
    return Report(
        study=study.name,
        quarter=quarter_of(study),
        frozen=study.frozen,
        simulated=study.settings.simulated,
        items=len(study.items),
        weighted=study.split["stratum_size"].nunique() > 1,
        tasks=tasks(study, run, current, people),
        system=run,
        calibration=current,
        judges=[current if current and name == judge else calibration(study, name) for name in names.values()],
        worst=_worst(study, judge) if judge else None,
        ceiling=people,
        pairs=rater_pairs(study, judge),
        icc=intraclass(study),
        second_opinion=second_opinion(study) if judge and people.overall.judge.n else None,
        drift=drift(earlier[-1], study) if earlier else None,
        trends=trends([*earlier, study]),
        spending=spending(study),
        record=record(study),
        settings=study.settings,
    )


def _worst(study: Study, judge: str) -> Worst:
    listable = cases(study, judge)
    wrong = listable[listable["harm"] > 0]
    turns = wrong.assign(turn=wrong.groupby(["harm", "dimension"]).cumcount())
    chosen = turns.sort_values(["harm", "turn"], ascending=[False, True], kind="stable").head(MOST_CASES)
    texts = study.items[list(study.settings.shown)].reindex(chosen["item"])
    texts = texts.assign(answer=study.outputs(study.sources[judge].run).reindex(chosen["item"], fill_value="").array)
    shown = [{name: shortened(text, 260) for name, text in row.items() if text} for row in texts.to_dict("records")]
    kept = ["item", "dimension", "part", "reviewed", "truth", "given", "harm"]
    return Worst(len(listable), len(wrong), chosen[kept].assign(shown=shown), opinions(study, chosen, judge))
