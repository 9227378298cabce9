"""The report."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from skinlab.cli.shared import FILE, main, names_a_study, opened, run_option, save, show, show_blocks, study_judge
from skinlab.cli.tables import layout_options, scale_option
from skinlab.errors import SkinlabError
from skinlab.text import command

if TYPE_CHECKING:
    from skinlab.importing.layout import Layout
    from skinlab.study.folder import Study


@main.command()
@click.argument("sources", nargs=-1, metavar="[STUDY | FILE...]")
@run_option
@click.option("--quarter", metavar="Q", help="A frozen quarter. Default: the live study.")
@click.option("--all-quarters", is_flag=True, help="Every frozen quarter, each into a folder of its own.")
@click.option("--out", metavar="DIR", default="skinlab-report", show_default=True, help="Where the files go.")
@click.option("--template", type=FILE, help="Your own copy of the report's notebook.")
@click.option(
    "-p",
    "--parameter",
    "parameters",
    nargs=2,
    multiple=True,
    metavar="NAME TEXT",
    help="A parameter for your template. May repeat.",
)
@click.option("--copy-template", "copy", type=FILE, help="Save the report's notebook here to edit, and stop.")
@scale_option
@layout_options
def report(
    sources: tuple[str, ...],
    run: str | None,
    quarter: str | None,
    all_quarters: bool,
    out: str,
    template: Path | None,
    parameters: tuple[tuple[str, str], ...],
    copy: Path | None,
    layout: "Layout",
) -> None:
    """Write a report on a study, or straight from files of labels. No model is called.

    With files, --judge says which raters are judges. With a study, it chooses the judge to report on.
    """
    from skinlab.views.blocks import NextStep
    from skinlab.views.rendering import render_report

    if copy:
        _copy_template(copy)
        return
    if all_quarters and quarter:
        raise SkinlabError("Give --quarter or --all-quarters, not both.")
    judge = None
    is_files = not names_a_study(sources)
    if not is_files:
        judge = study_judge(layout)
        studies = _quarters(sources[0] if sources else None, quarter, all_quarters, Path(out))
    elif quarter or all_quarters:
        raise SkinlabError(f"Only a study has quarters, and {sources[0]} is not a study.")
    else:
        studies = {Path(out): _from_files(sources, layout)}
    for folder, study in studies.items():
        rendered = render_report(study, folder, run=run, judge=judge, template=template, parameters=dict(parameters))
        show_blocks(rendered.blocks())
    if is_files:
        starts = [word for file in sources for word in ("--from", file)]
        keep = command("init", "my-study", *starts, *layout.options())
        show_blocks([NextStep("To act on the report, keep these labels as a study.", [keep])])


def _copy_template(copy: Path) -> None:
    from skinlab.views.rendering import TEMPLATE

    if copy.exists():
        raise SkinlabError(f"{copy} already exists. Give another name.")
    save(copy, TEMPLATE.read_bytes())
    show(f"Wrote {copy}. Add a section, then:\n{command('report', '--template', copy)}")


def _quarters(study: str | None, quarter: str | None, all_quarters: bool, out: Path) -> dict[Path, "Study"]:
    """The quarters to report on, by the folder that each goes to."""
    if not all_quarters:
        return {out: opened(study, quarter)}
    if not (names := opened(study).quarters):
        raise SkinlabError("The study has no frozen quarter. Freeze one with `skinlab freeze`.")
    return {out / name: opened(study, name) for name in names}


def _from_files(files: tuple[str, ...], layout: "Layout") -> "Study":
    import skinlab as sl

    reading = sl.read_labels(list(files), layout=layout)
    show_blocks(reading.blocks())
    show("")
    return sl.study_from(reading)
