"""Commands that ask a model, and those that read what it said."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from skinlab.cli.shared import (
    CANNOT_TELL,
    json_option,
    main,
    opened,
    run_option,
    save,
    show,
    show_blocks,
    show_result,
    study_argument,
)

if TYPE_CHECKING:
    from skinlab.llm.forecast import Forecast
    from skinlab.llm.settings import Part, Role

INTERRUPTED = 130
PARTS = click.Choice(["dev", "test", "all"])


def job_options(command: Callable[..., None]) -> Callable[..., None]:
    """What `score` and `judge` share."""
    options = [
        study_argument,
        click.option("--name", metavar="SOURCE", help="The name to store the answers under. An existing name resumes."),
        click.option("--model", metavar="NAME", help="openai/NAME, anthropic/NAME, ollama/NAME, or a Gemini model."),
        click.option(
            "--repeats",
            type=click.IntRange(1),
            metavar="N",
            help="Ask N times, and keep the commonest answer. Its share of the N is its confidence.",
        ),
        click.option(
            "--concurrency", type=click.IntRange(1), metavar="N", help="How many calls to make at once. Default: 8."
        ),
        click.option("--timeout", type=float, metavar="SECONDS", help="How long to wait for a reply. Default: 120."),
        click.option("--max-cost", type=float, metavar="DOLLARS", help="Stop before this command spends more."),
        click.option("--batch", is_flag=True, help="Use Gemini's Batch API at half price; run again to collect."),
        click.option(
            "--as-made", is_flag=True, help="Add to an existing --name, with the prompt and settings that it had."
        ),
        click.option("--estimate", is_flag=True, help="Print the calls needed and their cost, and make none."),
        click.option("--check", is_flag=True, help="Make one cheap call to check that the key and the model work."),
        json_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


def _job(
    role: "Role", study: str, name: str | None, estimate: bool, check: bool, as_json: bool, **options: Any
) -> None:
    if check and (estimate or options["batch"] or options["as_made"]):
        raise click.UsageError("--check makes one plain call. Leave out --estimate, --batch and --as-made.")
    if check:
        _check(role, study, as_json, options)
    elif estimate:
        from skinlab.llm.scoring import estimate_cost

        show_result(estimate_cost(opened(study), role, name or "", **options), as_json)
    elif name is None:
        raise click.UsageError("Give --name, the name to store the answers under.")
    else:
        _rate(role, study, name, as_json, options)


def _check(role: "Role", study: str, as_json: bool, options: dict[str, Any]) -> None:
    from skinlab.llm.trying import check_model

    result = check_model(
        opened(study), role=role, run=options.get("run"), model=options["model"], timeout=options["timeout"]
    )
    show_result(result, as_json)
    if not result.ok:
        raise SystemExit(CANNOT_TELL)


def _rate(role: "Role", folder: str, name: str, as_json: bool, options: dict[str, Any]) -> None:
    from skinlab.analysis.summary import summary
    from skinlab.cli.labelling import answered
    from skinlab.llm import scoring
    from skinlab.llm.running import progress_bar
    from skinlab.views.rated import with_summary

    def progress(ahead: "Forecast") -> Any:
        if not as_json:
            show(str(ahead), err=True)
        return progress_bar(ahead)

    study = answered(folder)
    work = scoring.judge if role == "judge" else scoring.score
    try:
        rated = work(study, name, progress=progress, **options)
    except KeyboardInterrupt:
        show("Stopped. The replies so far are kept; run the same command to go on.", err=True)
        raise SystemExit(INTERRUPTED) from None
    tally = summary(study, name, run=rated.run) if name in study.sources else None
    if as_json:
        show(vars(rated) | {"summary": tally})
    else:
        show_blocks(with_summary(rated, tally))
    if not rated.is_finished:
        raise SystemExit(CANNOT_TELL)


@main.command()
@job_options
def score(**options: Any) -> None:
    """Have a model score every item, which makes a run. Exits with 3 while any item has no answer."""
    _job("scorer", **options)


@main.command()
@job_options
@run_option
@click.option(
    "--part", type=PARTS, help="The items to judge. Default: dev; without a split, the items that people rated."
)
def judge(**options: Any) -> None:
    """Have the judge review a run's values, or rate its text.

    In a study with no run it rates the items. A pair is asked in both orders. Each use of the test set is logged.
    Exits with 3 while any item has no answer.
    """
    _job("judge", **options)


@main.command()
@study_argument
@click.argument("item")
@click.option("--scorer", is_flag=True, help="The scorer's prompt, not the judge's.")
@run_option
@json_option
def prompt(study: str, item: str, scorer: bool, run: str | None, as_json: bool) -> None:
    """Print the exact prompt for one item. No call is made."""
    from skinlab.llm.trying import prompt_for

    show_result(prompt_for(opened(study), item, role="scorer" if scorer else "judge", run=run), as_json)


@main.command("promote")
@study_argument
@click.argument("item")
def promote_(study: str, item: str) -> None:
    """Make a dev item an example for the judge. It leaves dev for good."""
    from skinlab.llm.tuning import promote

    moved = promote(opened(study), item)
    show(f"{item} is now an example under [judge]. Moved to the few-shot set: {', '.join(moved) or 'nothing'}.")


@main.command("summary")
@study_argument
@click.argument("source")
@click.option("--export", type=Path, metavar="FILE.csv", help="Write its answers and the people's side by side.")
@json_option
def summary_(study: str, source: str, export: Path | None, as_json: bool) -> None:
    """What a judge or a run said: passes, means, lowest values, errors and cost."""
    from skinlab.analysis.summary import side_by_side, summary
    from skinlab.study.table import to_csv

    if export and export.suffix.lower() != ".csv":
        raise click.BadParameter("the export is CSV, so end its name in .csv", param_hint="--export")
    its_study = opened(study)
    result = summary(its_study, source)
    if export:
        save(export, to_csv(side_by_side(its_study, source)))
        show(f"Wrote {export}.", err=as_json)
    show_result(result, as_json)


@main.command()
@study_argument
@click.argument("judge", required=False)
@click.argument("earlier", required=False)
@click.option("--part", type=PARTS, help="The items to compare on. Default: dev; without a split, all.")
@json_option
def compare(study: str, judge: str | None, earlier: str | None, part: "Part | None", as_json: bool) -> None:
    """Compare a judge with an earlier one, and with accepting everything.

    JUDGE defaults to the study's judge. EARLIER defaults to the version before it on the same run, or for a fitted
    judge to its best member.
    """
    from skinlab.analysis.comparison import compare_judges

    show_result(compare_judges(opened(study), judge, earlier, part=part), as_json)


@main.command("repeatability")
@study_argument
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@json_option
def repeatability_(study: str, sources: tuple[str, ...], as_json: bool) -> None:
    """How far repeats of a judge or a run agree. Name one SOURCE to compare it with all its repeats."""
    from skinlab.analysis.repeatability import repeatability

    show_result(repeatability(opened(study), *sources), as_json)
