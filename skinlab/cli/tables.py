"""Commands that take a table: agree, init and import."""

from collections.abc import Callable, Iterator
from dataclasses import fields
from functools import wraps
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from skinlab.cli.shared import json_option, main, opened, run_option, show, show_result, study_argument
from skinlab.errors import SkinlabError
from skinlab.text import command as command_line

if TYPE_CHECKING:
    from skinlab.importing.layout import Layout


def _pairs(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> list[tuple[str, str]]:
    if not all("=" in text for text in texts):
        raise click.BadParameter("Give a label and what it means, as in Tie=0.")
    return [(old.strip(), new.strip()) for old, _, new in (text.rpartition("=") for text in texts)]


def _numbers(_: click.Context, __: click.Parameter, text: str | None) -> list[float]:
    try:
        return [float(part) for part in text.split(",")] if text else []
    except ValueError:
        raise click.BadParameter("Give a number such as 0.5, or several with commas.") from None


scale_option = click.option(
    "--scale",
    metavar="1,2,3",
    multiple=True,
    help="Every value, lowest first, or a range such as 0..100. Default: inferred for each dimension.",
)
_LAYOUT_OPTIONS = [
    click.option("--judge", "judges", metavar="NAME", multiple=True, help="A rater who is a model. May repeat."),
    click.option(
        "--cut",
        metavar="0.5",
        callback=_numbers,
        help="The judge's score at which the higher label starts. Give several with commas.",
    ),
    click.option("--item", metavar="COLUMN", multiple=True, help="The column of ids. Repeat it to join several."),
    click.option("--rater", metavar="COLUMN", help="The column of raters' names."),
    click.option("--dimension", metavar="COLUMN", help="The column of dimensions' names."),
    click.option("--value", metavar="COLUMN", help="The column of labels."),
    click.option("--raters", metavar="A,B", multiple=True, help="The columns that each hold one rater's labels."),
    click.option("--dimensions", metavar="A,B", multiple=True, help="The columns that each hold one dimension."),
    click.option(
        "--orders",
        metavar="A,B",
        multiple=True,
        help="The two columns with a judge's winner of a pair: in the given order, and swapped.",
    ),
    click.option(
        "--group",
        metavar="COLUMN|none",
        help="The column that marks related items. Default: a source text that many share.",
    ),
    click.option("--field", "fields", metavar="COLUMN", multiple=True, help="A column that holds no labels."),
    click.option(
        "--rows",
        type=click.Choice(["items", "ratings", "raters", "counts", "several"]),
        help="What one row holds: an item, an unnamed rater's ratings, a rater, counts of votes, or several items.",
    ),
    click.option(
        "--labels",
        type=click.Choice(["whole", "first-word", "sets", "lists", "rounded", "scores"]),
        help="What a cell holds, if not plainly one label.",
    ),
    click.option("--map", metavar="Tie=0", multiple=True, callback=_pairs, help="Read one label as another."),
    click.option("--gap", "gaps", metavar="LABEL", multiple=True, help="What stands for no rating."),
    click.option("--failed", metavar="LABEL|COLUMN", multiple=True, help="What marks a judge's failed call."),
    click.option(
        "--na", type=click.Choice(["label", "gap"]), help="Whether NA or N/A is a label, or stands for no rating."
    ),
    click.option(
        "--keep", type=click.Choice(["first", "last"]), help="Which label counts, if a rater rated a case twice."
    ),
    click.option("--header", type=click.Choice(["none"]), help="The table has no row of headings."),
    click.option("--sheet", metavar="NAME", help="The workbook's sheet, or * for all."),
    click.option("--path", metavar="KEY.KEY", help="Where the rows are in JSON."),
]


def layout_options(command: Callable[..., None]) -> Callable[..., None]:
    """The options that describe a table, handed to the command as one `layout`.

    If the table is unclear, the refusal ends with the command as it was typed, completed by each choice.
    """

    @wraps(command)
    def with_layout(**options: Any) -> None:
        from skinlab.importing.choices import Unclear
        from skinlab.importing.layout import Layout

        stated = {field.name: options.pop(field.name) for field in fields(Layout) if field.name in options}
        try:
            command(layout=Layout(**stated), **options)
        except Unclear as unclear:
            typed = list(_typed(click.get_current_context(), leaving_out=set(stated)))
            lines = [command_line(*typed, *choice.layout.options()) for choice in unclear.choices]
            raise SkinlabError(unclear.with_lines(lines)) from None

    for option in reversed(_LAYOUT_OPTIONS):
        with_layout = option(with_layout)
    return with_layout


def _typed(context: click.Context, leaving_out: set[str]) -> Iterator[str]:
    """The words of the running command."""
    yield str(context.info_name)
    for parameter in context.command.params:
        name = str(parameter.name)
        if name in leaving_out or context.get_parameter_source(name) is not ParameterSource.COMMANDLINE:
            continue
        given = context.params[name]
        if isinstance(parameter, click.Option) and parameter.is_flag:
            yield parameter.opts[-1] if given or not parameter.secondary_opts else parameter.secondary_opts[-1]
            continue
        for one in given if isinstance(given, tuple | list) else [given]:
            if isinstance(parameter, click.Option):
                yield parameter.opts[-1]
            yield from map(str, one) if parameter.nargs > 1 else [str(one)]


@main.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@scale_option
@click.option("--weights", type=click.Choice(["linear", "quadratic"]), help="Count near misses as partly right.")
@click.option("--all-pairs", is_flag=True, help="List every pair of raters, however many, and pairs of judges too.")
@json_option
@layout_options
def agree(files: tuple[str, ...], weights: Any, all_pairs: bool, as_json: bool, layout: "Layout") -> None:
    """Measure agreement in any table of labels; no study is needed.

    FILE is a table, a tool's export, or a folder with a file for each rater. If it could be read in several ways, the
    command for each is printed.
    """
    from skinlab.analysis import agreeing

    result = agreeing.agree(files, weights=weights, all_pairs=all_pairs, layout=layout)
    if as_json:
        show(result.table)
    else:
        show_result(result, as_json)


@main.command()
@click.argument("folder", metavar="DIR")
@click.option(
    "--from",
    "starts",
    required=True,
    multiple=True,
    metavar="STUDY|FILE",
    help="A file of labels (may repeat), or a bundled study: skincare, shopping, invoices or summaries.",
)
@click.option("--empty", is_flag=True, help="Take only a bundled study's rubric.")
@scale_option
@layout_options
def init(folder: str, starts: tuple[str, ...], empty: bool, layout: "Layout") -> None:
    """Make a study of your own, from a bundled one or a table of labels."""
    from skinlab.importing import starting

    show_result(starting.init(folder, starts[0] if len(starts) == 1 else starts, empty=empty, layout=layout), False)


@main.command("import")
@study_argument
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "--as",
    "kind",
    required=True,
    type=click.Choice(["items", "run", "labels", "judge", "anchors", "feedback"]),
    help="What it holds: things to rate, your system's answers, people's labels, a judge's verdicts, pinned values, "
    "or users' complaints.",
)
@click.option("--name", metavar="SOURCE", help="The source to add to. Default: the table's raters, or the file's name.")
@run_option
@click.option(
    "--person", metavar="NAME", help="The person who gave these labels, if SOURCE names a later round of theirs."
)
@click.option("--replace", is_flag=True, help="Overrule ratings that the source already has.")
@json_option
@layout_options
def import_(study: str, files: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Add a table to a study. If any row has a fault, nothing is added."""
    from skinlab.importing.adding import import_table

    show_result(import_table(opened(study), files, **options), as_json)
