"""Commands that ask whether a judge can be trusted: trust and bias."""

from pathlib import Path
from typing import Literal

import click

from skinlab.cli.shared import FAILS, FILE, json_option, main, opened, optional_study, save, show, show_result


@main.command()
@optional_study
@click.option("--judge", metavar="NAME", help="Default: the study's judge, or else the best on dev.")
@click.option(
    "--require", type=click.Choice(["supervised", "gate"]), help="Exit with 1 unless the judge has this permission."
)
@click.option("--junit", type=FILE, help="With --require, also write JUnit XML.")
@click.option("--markdown", type=FILE, help="Also write Markdown for a pull request.")
@json_option
def trust(
    study: str | None,
    judge: str | None,
    require: Literal["supervised", "gate"] | None,
    junit: Path | None,
    markdown: Path | None,
    as_json: bool,
) -> None:
    """Can the judge be trusted? Rank the judges, and say what one may do.

    The permission "supervised" lets a judge work alone, except on safety. "gate" also lets it settle cases for
    `skinlab gate`. Both are earned on the held-out test set, against people's labels.
    """
    from skinlab.analysis.trusting import trust
    from skinlab.views.render.junit import render as render_junit
    from skinlab.views.render.markdown import render as render_markdown

    if junit and not require:
        raise click.UsageError("--junit reports on a required permission. Add --require supervised or --require gate.")
    if require and not study and not Path("study.toml").is_file():
        raise click.UsageError("This folder is not a study. Name the one to check: skinlab trust STUDY")
    result = trust(opened(study), judge, require=require)
    if junit:
        save(junit, render_junit(result.blocks(), classname="skinlab.trust").encode())
    if markdown:
        save(markdown, render_markdown(result.blocks()).encode())
    show_result(result, as_json)
    if result.met is False:
        click.get_current_context().exit(FAILS)


def _own_model(_: object, __: object, texts: tuple[str, ...]) -> dict[str, list[str]]:
    families: dict[str, list[str]] = {}
    for text in texts:
        column, sign, value = text.partition("=")
        if not sign:
            raise click.BadParameter(f'"{text}" needs an item column and its value, as in model=gpt-4o.')
        families.setdefault(column.strip(), []).append(value.strip())
    return families


@main.command()
@optional_study
@click.option("--judge", metavar="NAME", help="Default: every judge.")
@click.option(
    "--own-model",
    metavar="COLUMN=VALUE",
    multiple=True,
    callback=_own_model,
    help="The items that the judge's own model family wrote. May repeat.",
)
@json_option
def bias(study: str | None, judge: str | None, own_model: dict[str, list[str]], as_json: bool) -> None:
    """Where is a judge biased? Harshness, length, position, and slices of the items."""
    from skinlab.analysis.bias import bias

    result = bias(opened(study), judge, own_model=own_model)
    if as_json:
        show(result.table)
    else:
        show_result(result, as_json)
