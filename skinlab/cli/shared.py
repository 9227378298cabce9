"""What all commands have in common: the group, shared options, and how figures and errors are printed."""

import io
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from skinlab.errors import SkinlabError
from skinlab.startup import collect_seldom, skip_unused_imports
from skinlab.text import printable

if TYPE_CHECKING:
    from skinlab.importing.layout import Layout
    from skinlab.result import Result
    from skinlab.study.folder import Study
    from skinlab.views.blocks import Block

FAILS, BAD_INPUT, CANNOT_TELL = 1, 2, 3
FILE = click.Path(dir_okay=False, path_type=Path)
_SECTIONS = {
    "Start here": ("tables", "report", "lab"),
    "Trusting a judge": ("trust", "fitting"),
    "The golden set": ("labelling",),
    "Models": ("models",),
    "Shipping": ("shipping",),
    "The skincare catalogue": ("catalogue",),
}


class Commands(click.Group):
    """Commands in the order of the work. Bad input ends with its message and exit code 2."""

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, modules in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    (name, command.get_short_help_str(100))
                    for module in modules
                    for name, command in self.commands.items()
                    if command.callback.__module__ == f"skinlab.cli.{module}"
                )

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (SkinlabError, OSError) as error:
            show(str(error), err=True)
            ctx.exit(BAD_INPUT)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="skinlab")
def main() -> None:
    """Find out whether an LLM judge can be trusted.

    STUDY is a study's folder, or one of the bundled, simulated studies: skincare, shopping, invoices, summaries.
    Where it is optional, it defaults to this folder if that is a study, and else to skincare.
    """
    collect_seldom()
    skip_unused_imports()


study_argument = click.argument("study")
optional_study = click.argument("study", required=False)
json_option = click.option("--json", "as_json", is_flag=True, help="Print only JSON.")
run_option = click.option("--run", metavar="SOURCE", help="The system's run. Default: the study's current run.")
sheet_option = click.option("--sheet", metavar="NAME", help="The workbook's sheet, if several hold a table.")


def opened(study: str | None, quarter: str | None = None) -> "Study":
    """The study that an argument names."""
    from skinlab.study.folder import Study

    return Study.open(study, quarter=quarter)


def names_a_study(sources: tuple[str, ...]) -> bool:
    """Whether arguments name a study, or none, and not files of labels.

    A name that is neither a file nor a folder is taken for a study's, unless it ends as a file's does.
    """
    if len(sources) != 1:
        return not sources
    path = Path(sources[0])
    return (path / "study.toml").exists() or not (path.exists() or path.suffix)


def study_judge(layout: "Layout") -> str | None:
    """The one --judge that was given with a study, for a command that also takes files."""
    if layout != type(layout)(judges=layout.judges):
        raise SkinlabError(
            "Options such as --item and --rater say how to read a file, and this is a study. Leave them out."
        )
    if len(layout.judges) > 1:
        raise SkinlabError("With a study, give one --judge. It is compared with the study's other judges.")
    return next(iter(layout.judges), None)


def show(result: object, *, err: bool = False) -> None:
    """Print text, less the characters that would steer a terminal; print anything else as JSON."""
    if isinstance(result, str):
        click.echo(printable(result), err=err)
    else:
        from skinlab.views.render.json import to_json

        click.echo(to_json(result).encode())


def show_blocks(blocks: Iterable["Block"]) -> None:
    """Print a view."""
    from skinlab.views.render import terminal

    click.echo(terminal.render(blocks))


def show_result(result: "Result", as_json: bool) -> None:
    """Print a result's full view, or else its figures as JSON."""
    if as_json:
        show(result)
    else:
        show_blocks(result.blocks())


def save(file: Path, content: bytes) -> None:
    """Write a file that the user named."""
    from skinlab.study.store import write_file

    write_file(file, content)
