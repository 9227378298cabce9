"""The report."""

from pathlib import Path

import click

from skinlab.cli.shared import FILE, main, opened, optional_study, show
from skinlab.errors import SkinlabError


@main.command()
@optional_study
@click.option("--quarter", metavar="Q", help="A frozen quarter. Default: the live study.")
@click.option("--all-quarters", is_flag=True, help="Every frozen quarter, each into a folder of its own.")
@click.option("--out", metavar="DIR", default="skinlab-report", show_default=True, help="Where the files go.")
@click.option("--template", type=FILE, help="Your own copy of the report's notebook.")
@click.option("-p", "--parameter", "parameters", nargs=2, multiple=True, metavar="NAME TEXT", help="For your template.")
@click.option("--copy-template", "copy", type=FILE, help="Save the report's notebook here to edit, and stop.")
def report(
    study: str | None,
    quarter: str | None,
    all_quarters: bool,
    out: str,
    template: Path | None,
    parameters: tuple[tuple[str, str], ...],
    copy: Path | None,
) -> None:
    """Write report.html, report.ipynb and report.json. No model is called."""
    from skinlab.views.rendering import TEMPLATE, render_report

    if copy:
        if copy.exists():
            raise SkinlabError(f"{copy} already exists. Give another name.")
        copy.write_bytes(TEMPLATE.read_bytes())
        click.echo(f"Wrote {copy}. Add a section, then: skinlab report --template {copy}")
        return
    quarters = {quarter: Path(out)}
    if all_quarters:
        if quarter:
            raise SkinlabError("Give --quarter or --all-quarters, not both.")
        if not (quarters := {name: Path(out, name) for name in opened(study).quarters}):
            raise SkinlabError("The study has no frozen quarter. Freeze one with `skinlab freeze`.")
    for name, folder in quarters.items():
        rendered = render_report(opened(study, name), folder, template=template, parameters=dict(parameters))
        show(f"{rendered.decision}.\nOpen {rendered.html}. The notebook and the figures are beside it.")
