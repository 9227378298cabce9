"""Commands for a skincare catalogue."""

from collections.abc import Iterable
from typing import Any

import click

from skinlab.cli.shared import (
    FAILS,
    json_option,
    main,
    opened,
    optional_study,
    print_json,
    run_option,
    sheet_option,
    study_argument,
)

MOST_SHOWN = 5

second_option = click.option("--second", metavar="SOURCE", help="The run that must agree. Default: the run's repeat.")


def _show(title: str, lines: Iterable[str]) -> None:
    """A heading with a count, and the first few lines under it."""
    from skinlab.study.spelling import shortened

    if found := list(lines):
        click.echo(f"\n{title}: {len(found):,}")
        for line in found[:MOST_SHOWN]:
            click.echo(f"  {shortened(line, 150)}")
        if len(found) > MOST_SHOWN:
            click.echo(f"  and {len(found) - MOST_SHOWN:,} more")


@main.command()
@click.argument("file")
@click.option("--name", metavar="COLUMN", help="The column of product names.")
@click.option("--ingredients", metavar="COLUMN", help="The column of ingredient lists.")
@sheet_option
@json_option
def screen(file: str, as_json: bool, **options: Any) -> None:
    """Find hazards in any catalogue; no study is needed."""
    from skinlab.skincare.screening import FAMILIES
    from skinlab.study.spelling import counted
    from skinlab.workflow.catalogue import screen_file

    found = screen_file(file, **options)
    if as_json:
        matched = [[{"family": match.family, "words": match.words} for match in row] for row in found["matches"]]
        print_json(found.drop(columns=["text", "listed", "aha_percent"]).assign(matches=matched))
        return
    unusable = found[~found["usable"]]
    click.echo(f"Screened {counted(len(found), 'product')}; {len(unusable):,} could not be checked in full.\n")
    click.echo(f"{'':18}{'present':>9}{'absent':>9}{'unknown':>9}")
    for family in FAMILIES:
        counts = ((found[family] == state).sum() for state in ("present", "absent", "unknown"))
        click.echo(f"{family:18}" + "".join(f"{count:9,}" for count in counts))
    for family in FAMILIES[:4]:
        hits = found.loc[found[family] == "present", ["name", f"{family}_why"]]
        _show(family, (f"row {row}, {name} ({why})" for row, name, why in hits.itertuples()))
    _show("no usable list", (f"row {row}, {name}" for row, name in unusable["name"].items()))
    click.echo("\nThese are screening rules, not medical advice. Add --json for every product and the words matched.")


@main.command()
@optional_study
@run_option
@json_option
def lint(study: str | None, run: str | None, as_json: bool) -> None:
    """Hold a run's scores against the skincare rules. Exits 1 if a finding blocks."""
    from skinlab.skincare.lint import RULES
    from skinlab.workflow.catalogue import lint_run

    result = lint_run(opened(study), run)
    if as_json:
        print_json(result)
    else:
        click.echo(f"{result.run}: {result.summary}")
        for name, rows in result.findings[~result.findings["waived"]].groupby("rule", sort=False):
            rule = RULES[name]
            lines = (f"{row.item} {row.dimension}".strip() + f": {row.evidence}" for row in rows.itertuples())
            _show(f"{rule.severity}, {rule.kind}: {name} ({rule.meaning})", lines)
        if result.lapsed_waivers:
            click.echo(f"\nWaivers that lapsed because the formula or the finding changed: {result.lapsed_waivers:,}")
        mend = "mend the scores or the catalogue, or `skinlab waive STUDY RULE ITEM --why TEXT`. --json lists them all"
        click.echo(f"\nNext: {mend if len(result.blocking) else '`skinlab audit` checks the routines'}.")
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
    from skinlab.workflow import catalogue

    for row in catalogue.waive(opened(study), rule, item, **options).itertuples():
        click.echo(f"Waived {row.rule} for " + f"{row.item} {row.dimension}".strip() + f": {row.evidence}")
    click.echo("The waiver is in log.jsonl, and lapses if the formula or the finding changes. Next: `skinlab lint`.")


@main.command("rules-judge")
@study_argument
@click.option("--name", default="rules", show_default=True, metavar="SOURCE", help="The name to store it under.")
@click.option("--part", type=click.Choice(["dev", "test", "all"]), default="dev", show_default=True)
@run_option
@json_option
def rules_judge(study: str, as_json: bool, **options: Any) -> None:
    """Review a run with the skincare rules: a judge that needs no key."""
    from skinlab.study.spelling import counted
    from skinlab.workflow.catalogue import judge_by_rules

    done = judge_by_rules(opened(study), **options)
    if as_json:
        print_json(done)
        return
    click.echo(
        f'Stored "{done.source}", a review of {done.run} on {counted(done.items, "product")}: {done.accepted:,} scores '
        f"accepted, {done.rejected:,} rejected, and {done.abstained:,} left open for lack of a usable list.\n"
        "Next: `skinlab lab` compares it with the other judges."
    )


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
    from skinlab.skincare.routines import STEPS, Profile
    from skinlab.workflow import catalogue

    routine = catalogue.recommend(opened(study), Profile(skin, concerns, sensitive, pregnant), **options)
    if as_json:
        print_json(routine)
        return
    click.echo(f"For {routine.profile}:")
    empty, shortlist = routine.empty.set_index(["time", "step"])["why"], routine.shortlist
    for time, step in STEPS:
        gap = f": left empty, as {empty[time, step]}" if (time, step) in empty.index else ""
        click.echo(f"\n{time.capitalize()}, {step.replace('_', ' ')}{gap}")
        for row in shortlist[(shortlist["time"] == time) & (shortlist["step"] == step)].itertuples():
            click.echo("\n       ".join([f"  {row.rank}. {row.name} ({row.item})", *row.points]))
    click.echo("\nThese are screening rules, not medical advice. Next: `skinlab audit` checks every profile.")


@main.command()
@optional_study
@click.option("--routines", metavar="FILE", help="Another recommender's export, in place of skinlab's own routines.")
@run_option
@second_option
@sheet_option
@json_option
def audit(study: str | None, routines: str | None, as_json: bool, **options: Any) -> None:
    """Check every profile's routine against the rules. Exits 1 if one breaks a blocking rule."""
    from skinlab.skincare.audit import ROUTINE_RULES
    from skinlab.workflow.catalogue import audit_routines

    result = audit_routines(opened(study), routines, **options)
    if as_json:
        print_json(result)
    else:
        click.echo(result.summary)
        for name, rows in result.findings.groupby("rule", sort=False):
            rule = ROUTINE_RULES[name]
            lines = (f"{row.item} for {row.routine}: {row.evidence}" for row in rows.itertuples())
            _show(f"{rule.severity}: {name} ({rule.meaning})", lines)
        for gap, rows in result.gaps.groupby("gap", sort=False):
            click.echo(f"Gap: {gap}, in {len(rows):,} of {result.routines:,} (such as {rows['routine'].iloc[0]})")
        click.echo("\nNext: --json lists every finding and gap; `skinlab recommend` shows one profile's routine.")
    click.get_current_context().exit(FAILS if (result.findings["severity"] == "block").any() else 0)


@main.command("check-pages")
@study_argument
@click.option("--limit", type=click.IntRange(1), help="Visit this many, the longest unvisited first. Default: all.")
@click.option("--delay", type=click.FloatRange(0, 3600), default=1, show_default=True, help="Seconds between requests.")
@click.option("--timeout", type=click.FloatRange(0.1, 600), default=15, show_default=True, help="Seconds a request.")
@json_option
def check_pages(study: str, as_json: bool, **options: Any) -> None:
    """Check the catalogue against its product pages."""
    from skinlab.study.spelling import counted
    from skinlab.workflow import catalogue

    pages = catalogue.check_pages(opened(study), **options)
    if as_json:
        print_json(pages)
        return
    agree = (pages["availability"] == "in_stock") & (pages["ingredients"] == "same")
    click.echo(f"Checked {counted(len(pages), 'product')}: {agree.sum():,} in stock with the same formula.")
    for title, where in {
        "Gone": pages["availability"] == "gone",
        "Out of stock": pages["availability"] == "out_of_stock",
        "Another formula": pages["ingredients"] == "different",
        "Stock or formula unknown": pages[["availability", "ingredients"]].eq("unknown").any(axis=1)
        & (pages["availability"] != "gone"),
    }.items():
        _show(title, (f"{row.item} {row.url} {row.detail}" for row in pages[where].itertuples()))
    click.echo(f"\nThe results are in {catalogue.PAGES}. Next: `skinlab lint` turns them into findings.")
