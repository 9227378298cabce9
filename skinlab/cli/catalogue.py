"""Commands for a skincare catalogue."""

from typing import Literal

import click

from skinlab.cli.shared import (
    FAILS,
    json_option,
    main,
    opened,
    optional_study,
    run_option,
    sheet_option,
    show,
    show_blocks,
    show_result,
    study_argument,
)

second_option = click.option("--second", metavar="SOURCE", help="The run that must agree. Default: the run's repeat.")


@main.command()
@click.argument("file")
@click.option("--name", metavar="COLUMN", help="The column of product names.")
@click.option("--ingredients", metavar="COLUMN", help="The column of ingredient lists.")
@sheet_option
@json_option
def screen(file: str, name: str | None, ingredients: str | None, sheet: str | None, as_json: bool) -> None:
    """Find hazards in any catalogue; no study is needed."""
    from skinlab.views import screening
    from skinlab.workflow.catalogue import screen_file

    found = screen_file(file, name=name, ingredients=ingredients, sheet=sheet)
    if as_json:
        show(screening.figures(found))
    else:
        show_blocks(screening.screened(found))
        show("Add --json for every product and the words matched.")


@main.command()
@optional_study
@run_option
@json_option
def lint(study: str | None, run: str | None, as_json: bool) -> None:
    """Check a run's scores against the skincare rules. Exits 1 if a finding blocks."""
    from skinlab.workflow.catalogue import lint_run

    result = lint_run(opened(study), run)
    show_result(result, as_json)
    click.get_current_context().exit(FAILS if len(result.blocking) else 0)


@main.command()
@study_argument
@click.argument("rule")
@click.argument("item", default="")
@click.option("--why", required=True, help="The reason, which goes in the log.")
@click.option("--dimension", help="Waive the finding on this dimension only.")
@click.option("--who", help="Who decided. Default: your user name.")
@run_option
def waive(study: str, rule: str, item: str, why: str, dimension: str | None, who: str | None, run: str | None) -> None:
    """Accept a lint finding, until the product's formula changes."""
    from skinlab.views.lint import waived
    from skinlab.workflow import catalogue

    show_blocks(waived(catalogue.waive(opened(study), rule, item, why=why, dimension=dimension, run=run, who=who)))


@main.command("rules-judge")
@study_argument
@click.option("--name", default="rules", show_default=True, metavar="SOURCE", help="The name to store it under.")
@click.option(
    "--part", type=click.Choice(["dev", "test", "all"]), default="dev", show_default=True, help="The items to review."
)
@run_option
@json_option
def rules_judge(study: str, name: str, part: Literal["dev", "test", "all"], run: str | None, as_json: bool) -> None:
    """Review a run with the skincare rules: a judge that needs no key."""
    from skinlab.workflow.catalogue import judge_by_rules

    show_result(judge_by_rules(opened(study), name=name, run=run, part=part), as_json)


@main.command()
@optional_study
@click.option("--skin", required=True, metavar="TYPE", help="dry, oily, combination or normal.")
@click.option("--concern", "concerns", multiple=True, help="Up to three, such as redness or fine_lines.")
@click.option("--sensitive", is_flag=True, help="Sensitive skin: leave out strong AHAs and abrasives.")
@click.option("--pregnant", is_flag=True, help="Pregnant: leave out retinoids, and nothing else.")
@click.option("--top", type=click.IntRange(1), default=3, show_default=True, help="Products for each step.")
@run_option
@second_option
@json_option
def recommend(
    study: str | None,
    skin: str,
    concerns: tuple[str, ...],
    sensitive: bool,
    pregnant: bool,
    top: int,
    run: str | None,
    second: str | None,
    as_json: bool,
) -> None:
    """Shortlist products for a morning and an evening routine."""
    from skinlab.skincare.routines import Profile
    from skinlab.workflow import catalogue

    profile = Profile(skin, concerns, sensitive, pregnant)
    show_result(catalogue.recommend(opened(study), profile, top=top, run=run, second=second), as_json)


@main.command()
@optional_study
@click.option("--routines", metavar="FILE", help="Another recommender's export, in place of skinlab's own routines.")
@run_option
@second_option
@sheet_option
@json_option
def audit(
    study: str | None, routines: str | None, run: str | None, second: str | None, sheet: str | None, as_json: bool
) -> None:
    """Check every profile's routine against the rules. Exits 1 if one breaks a blocking rule."""
    from skinlab.workflow.catalogue import audit_routines

    result = audit_routines(opened(study), routines, run=run, second=second, sheet=sheet)
    show_result(result, as_json)
    click.get_current_context().exit(FAILS if result.unsafe else 0)


@main.command("check-pages")
@study_argument
@click.option("--limit", type=click.IntRange(1), help="Visit this many, the longest unvisited first. Default: all.")
@click.option("--delay", type=click.FloatRange(0, 3600), default=1, show_default=True, help="Seconds between requests.")
@click.option(
    "--timeout", type=click.FloatRange(0.1, 600), default=15, show_default=True, help="Seconds to wait for a page."
)
@json_option
def check_pages(study: str, limit: int | None, delay: float, timeout: float, as_json: bool) -> None:
    """Check the catalogue against its product pages."""
    from skinlab.views.screening import checked_pages
    from skinlab.workflow import catalogue

    pages = catalogue.check_pages(opened(study), limit=limit, delay=delay, timeout=timeout)
    if as_json:
        show(pages)
    else:
        show_blocks(checked_pages(pages, study))
