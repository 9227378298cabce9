"""Commands that decide: gate, waive-check, reconcile, rate and drift."""

from datetime import datetime
from pathlib import Path

import click

from skinlab.cli.shared import (
    CANNOT_TELL,
    FAILS,
    FILE,
    json_option,
    main,
    opened,
    optional_study,
    run_option,
    save,
    show_blocks,
    show_result,
    study_argument,
)

MOST_IN_MARKDOWN = 40  # cases for each check, which keeps a comment under GitHub's 65,536 characters

candidate_option = click.option("--candidate", metavar="SOURCE", help="The run to test. Default: the current run.")
baseline_option = click.option(
    "--baseline",
    metavar="SOURCE",
    multiple=True,
    help="The run to beat; repeat it for repeat runs. Default: the study's, or last quarter's run.",
)
judge_option = click.option("--judge", metavar="SOURCE", help='Default: the current judge. Give "" for none.')
quarter_option = click.option("--quarter", metavar="Q", help="A frozen quarter. Default: the study as it stands.")


@main.command()
@optional_study
@candidate_option
@baseline_option
@judge_option
@quarter_option
@click.option("--junit", "junit_file", type=FILE, help="Also write JUnit XML.")
@click.option("--markdown", "markdown_file", type=FILE, help="Also write Markdown for a pull request.")
@json_option
def gate(
    study: str | None,
    candidate: str | None,
    baseline: tuple[str, ...],
    judge: str | None,
    quarter: str | None,
    junit_file: Path | None,
    markdown_file: Path | None,
    as_json: bool,
) -> None:
    """May this change ship? Exits 0 for pass, 1 for fail and 3 for cannot tell."""
    from skinlab.cli.labelling import answered
    from skinlab.views import gate as view
    from skinlab.views.render import junit, markdown
    from skinlab.workflow.shipping.checks import Decision
    from skinlab.workflow.shipping.gate import gate

    if not study and not Path("study.toml").is_file():
        raise click.UsageError("This folder is not a study. Give the study's folder, as in: skinlab gate my-study")
    result = gate(answered(study, quarter=quarter), candidate, baseline, judge=judge)
    if junit_file:
        save(junit_file, junit.render(view.full(result, most=None), classname="skinlab.gate").encode())
    if markdown_file:
        save(markdown_file, markdown.render(view.full(result, most=MOST_IN_MARKDOWN)).encode())
    show_result(result, as_json)
    if not result:
        click.get_current_context().exit(FAILS if result.decision is Decision.FAIL else CANNOT_TELL)


@main.command("waive-check")
@study_argument
@click.argument("check")
@click.argument("items", nargs=-1, required=True)
@click.option("--why", required=True, metavar="TEXT", help="The reason, for the log.")
@click.option(
    "--until", type=click.DateTime(["%Y-%m-%d"]), metavar="YYYY-MM-DD", help="Its last day. Default: in 30 days."
)
@click.option("--who", metavar="NAME", help="Who decided. Default: your user name.")
@candidate_option
@baseline_option
def waive_check(
    study: str,
    check: str,
    items: tuple[str, ...],
    why: str,
    until: datetime | None,
    who: str | None,
    candidate: str | None,
    baseline: tuple[str, ...],
) -> None:
    """Let named cases through one of the gate's checks, for a time."""
    from skinlab.workflow.shipping.waiving import waive_check

    day = until.date() if until else None
    waiver = waive_check(
        opened(study), check, items, why=why, until=day, candidate=candidate, baseline=baseline, who=who
    )
    show_blocks(waiver.blocks())


@main.command()
@optional_study
@run_option
@click.option("--second", metavar="SOURCE", help="The independent second run. Default: the run's repeat.")
@click.option("--published", type=FILE, help="Save the scores that may be published, as CSV.")
@click.option("--queue", type=FILE, help="Save the review queue, as CSV.")
@quarter_option
@json_option
def reconcile(
    study: str | None,
    run: str | None,
    second: str | None,
    published: Path | None,
    queue: Path | None,
    quarter: str | None,
    as_json: bool,
) -> None:
    """Check the anchors, compare two runs, and say what may be published."""
    from skinlab.study.table import to_csv
    from skinlab.text import command, joined
    from skinlab.views.blocks import NextStep, paragraph
    from skinlab.workflow.shipping.reconciliation import reconcile

    loaded = opened(study, quarter)
    result = reconcile(loaded, run, second)
    if published:
        save(published, to_csv(result.published))
    if queue:
        save(queue, to_csv(result.queue))
    show_result(result, as_json)
    if as_json:
        return
    if published or queue:
        show_blocks([paragraph(f"Wrote {joined(filter(None, [published, queue]))}.")])
        return
    runs = ("--run", result.run, "--second", result.second)
    saving = command("reconcile", loaded.argument, *runs, "--published", "published.csv", "--queue", "queue.csv")
    show_blocks([NextStep("Save the scores that may be published, and the review queue.", [saving])])


@main.command()
@optional_study
@run_option
@judge_option
@quarter_option
@json_option
def rate(study: str | None, run: str | None, judge: str | None, quarter: str | None, as_json: bool) -> None:
    """Estimate the share of a run's answers that people would accept."""
    from skinlab.workflow.shipping.rate import catalogue_rate

    show_result(catalogue_rate(opened(study, quarter), run, judge), as_json)


@main.command()
@optional_study
@click.option("--from", "earlier", metavar="Q", help="Default: the last frozen quarter before the later one.")
@click.option("--to", "later", metavar="Q", help="Default: the study as it stands.")
@json_option
def drift(study: str | None, earlier: str | None, later: str | None, as_json: bool) -> None:
    """Between two quarters, did the system change, a rater, the judge, or the mix of items?"""
    from skinlab.workflow.shipping.drift import drift_between

    show_result(drift_between(opened(study), earlier, later), as_json)
