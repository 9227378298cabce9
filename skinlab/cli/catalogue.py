"""Commands for a skincare catalogue."""

from typing import Any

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
    study_argument,
)

second_option = click.option("--second", metavar="SOURCE", help="The run that must agree. Default: the run's repeat.")


@main.command()
@click.argument("file")
@click.option("--name", metavar="COLUMN", help="The column of product names.")
@click.option("--ingredients", metavar="COLUMN", help="The column of ingredient lists.")
@sheet_option
@json_option
def screen(file: str, as_json: bool, **options: Any) -> None:
    """Find hazards in any catalogue; no study is needed."""
    from skinlab.views.catalogue import screened_figures, screened_text
    from skinlab.workflow.catalogue import screen_file

    found = screen_file(file, **options)
    show(screened_figures(found) if as_json else screened_text(found))


@main.command()
@optional_study
@run_option
@json_option
def lint(study: str | None, run: str | None, as_json: bool) -> None:
    """Hold a run's scores against the skincare rules. Exits 1 if a finding blocks."""
    from skinlab.views.catalogue import lint_text
    from skinlab.workflow.catalogue import lint_run

    result = lint_run(opened(study), run)
    show(result if as_json else lint_text(result))
    click.get_current_context().exit(FAILS if len(result.blocking) else 0)


@main.command()
@study_argument
@click.argument("rule")
@click.argument("item", default="")
@click.option("--why", required=True, help="The reason, which goes in the log.")
@click.option("--dimension", help="Waive the finding on this dimension only.")
@click.option("--who", help="Who decided. Default: your login name.")
@run_option
def waive(study: str, rule: str, item: str, **options: Any) -> None:
    """Accept a lint finding, until the product's formula changes."""
    from skinlab.views.catalogue import waived_text
    from skinlab.workflow import catalogue

    show(waived_text(catalogue.waive(opened(study), rule, item, **options)))


@main.command("rules-judge")
@study_argument
@click.option("--name", default="rules", show_default=True, metavar="SOURCE", help="The name to store it under.")
@click.option("--part", type=click.Choice(["dev", "test", "all"]), default="dev", show_default=True)
@run_option
@json_option
def rules_judge(study: str, as_json: bool, **options: Any) -> None:
    """Review a run with the skincare rules: a judge that needs no key."""
    from skinlab.views.catalogue import judged_text
    from skinlab.workflow.catalogue import judge_by_rules

    done = judge_by_rules(opened(study), **options)
    show(done if as_json else judged_text(done))


@main.command()
@optional_study
@click.option("--skin", required=True, metavar="TYPE", help="dry, oily, combination or normal.")
@click.option("--concern", "concerns", multiple=True, help="Up to three, such as redness or fine_lines.")
@click.option("--sensitive", is_flag=True, help="The customer has sensitive skin.")
@click.option("--pregnant", is_flag=True, help="The customer is pregnant.")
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
    as_json: bool,
    **options: Any,
) -> None:
    """Shortlist products for a morning and an evening routine."""
    from skinlab.skincare.routines import Profile
    from skinlab.views.catalogue import routine_text
    from skinlab.workflow import catalogue

    routine = catalogue.recommend(opened(study), Profile(skin, concerns, sensitive, pregnant), **options)
    show(routine if as_json else routine_text(routine))


@main.command()
@optional_study
@click.option("--routines", metavar="FILE", help="Another recommender's export, in place of skinlab's own routines.")
@run_option
@second_option
@sheet_option
@json_option
def audit(study: str | None, routines: str | None, as_json: bool, **options: Any) -> None:
    """Check every profile's routine against the rules. Exits 1 if one breaks a blocking rule."""
    from skinlab.views.catalogue import audit_text
    from skinlab.workflow.catalogue import audit_routines

    result = audit_routines(opened(study), routines, **options)
    show(result if as_json else audit_text(result))
    click.get_current_context().exit(FAILS if (result.findings["severity"] == "block").any() else 0)


@main.command("check-pages")
@study_argument
@click.option("--limit", type=click.IntRange(1), help="Visit this many, the longest unvisited first. Default: all.")
@click.option("--delay", type=click.FloatRange(0, 3600), default=1, show_default=True, help="Seconds between requests.")
@click.option("--timeout", type=click.FloatRange(0.1, 600), default=15, show_default=True, help="Seconds a request.")
@json_option
def check_pages(study: str, as_json: bool, **options: Any) -> None:
    """Check the catalogue against its product pages."""
    from skinlab.views.catalogue import pages_text
    from skinlab.workflow import catalogue

    pages = catalogue.check_pages(opened(study), **options)
    show(pages if as_json else pages_text(pages))
