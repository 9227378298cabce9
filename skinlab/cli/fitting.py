"""Commands that make a judge usable: fit and triage."""

from pathlib import Path

import click

from skinlab.cli.shared import FILE, json_option, main, opened, save, show_blocks, show_result, study_argument

GOAL = click.FloatRange(0, 1, min_open=True, max_open=True)


@main.command()
@study_argument
@click.option("--name", metavar="SOURCE", help="Store the fitted judge under this name. Without it, only try the fit.")
@click.option(
    "--judge",
    "judges",
    multiple=True,
    metavar="NAME",
    help="A judge to build on. May repeat. Default: the current run's judges.",
)
@json_option
def fit(study: str, name: str | None, judges: tuple[str, ...], as_json: bool) -> None:
    """Make a better judge from stored judges and the dev labels, with no model call.

    The fitted judge weighs the judges that it is made from, its members, and maps their answers onto the people's
    scale. It never sees a test label. It answers for new items and runs as soon as its members have.
    """
    from skinlab.analysis.fit import fit

    show_result(fit(opened(study), name, judges), as_json)


@main.command()
@study_argument
@click.option("--judge", metavar="NAME", help="Default: the newest fitted judge, or else the current one.")
@click.option(
    "--kappa",
    type=GOAL,
    help="The kappa that the final answers must reach. Default: the study's threshold for the gate.",
)
@click.option(
    "--agreement", type=GOAL, help="Instead of --kappa: the share of the judge's answers that must match the people's."
)
@click.option("--queue", "queue_file", type=FILE, help="Write the items for people to this CSV file, riskiest first.")
@click.option(
    "--rater",
    "raters",
    multiple=True,
    metavar="NAME",
    help="Write this person a workbook with their share of the queue. May repeat.",
)
@click.option("--answers", "answers_file", type=FILE, help="Write every item's final answer to this CSV file.")
@click.option("--out", default="sheets", show_default=True, metavar="DIR", help="The folder for the workbooks.")
@json_option
def triage(
    study: str,
    judge: str | None,
    kappa: float | None,
    agreement: float | None,
    queue_file: Path | None,
    raters: tuple[str, ...],
    answers_file: Path | None,
    out: str,
    as_json: bool,
) -> None:
    """Let a judge settle the items that it is surest of, and queue the rest for people.

    The guarantee is measured on the test set, and logged. Each further judge or goal that you try makes the bound
    stricter, so choose the goal first.
    """
    from skinlab.analysis.triage import triage
    from skinlab.study.table import to_csv
    from skinlab.views import triage as view

    labelled = opened(study)
    result = triage(labelled, judge, kappa=kappa, agreement=agreement)
    if queue_file:
        save(queue_file, to_csv(result.queue))
    handed_out = [view.queue_saved(result, queue_file)] if queue_file else []
    if answers_file:
        save(answers_file, to_csv(result.answers))
        handed_out.append(view.answers_saved(result, answers_file))
    if raters:
        from skinlab.views.sheet import together
        from skinlab.workflow.labelling.queue import write_queue_sheets

        handed_out += together(write_queue_sheets(labelled, result, raters, out=out))
    if as_json or not handed_out:
        show_result(result, as_json)
    else:
        show_blocks([*view.findings(result), *handed_out, view.remedy(result)])
