"""Run the report's notebook with papermill, and save it beside its page and its figures."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skinlab.bundled import REPORTS
from skinlab.errors import SkinlabError

if TYPE_CHECKING:
    from skinlab.study.folder import Study

TEMPLATE = REPORTS / "report.ipynb"
OUT = "skinlab-report"
# The report's last output holds its figures, and carries this key in its metadata.
FIGURES = "skinlab"


@dataclass(frozen=True)
class Rendered:
    """A report's first line, and its three files."""

    decision: str
    html: Path
    notebook: Path
    figures: Path


def render_report(
    study: "Study",
    out: str | Path = OUT,
    *,
    template: str | Path | None = None,
    parameters: Mapping[str, Any] | None = None,
) -> Rendered:
    """Write report.html, report.ipynb and report.json into `out`. It calls no model and changes no study."""
    import nbformat

    out, template, parameters = Path(out), Path(template or TEMPLATE), dict(parameters or {})
    if {"study", "quarter"} & set(parameters):
        raise SkinlabError("Give the study as an argument and its quarter with --quarter, not as parameters.")
    if (out / "report.ipynb").resolve() == template.resolve():
        raise SkinlabError(f"The report would overwrite its template, {template}. Give another --out.")
    if out.is_file():
        raise SkinlabError(f"{out} is a file. Give --out a folder, which will hold the report's three files.")
    notebook = _executed(template, parameters | {"study": str(study.path), "quarter": ""})
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    last = next((output for output in reversed(outputs) if FIGURES in output.get("metadata", {})), None)
    if last is None:
        raise SkinlabError(f"{template} gives no figures. Keep its last cell: sections.figures(report)")
    about = last.metadata[FIGURES]
    rendered = Rendered(about["decision"], out / "report.html", out / "report.ipynb", out / "report.json")
    files = {
        rendered.html: _page(notebook, about["title"]),
        rendered.notebook: nbformat.writes(notebook),
        rendered.figures: json.dumps(last.data["application/json"], indent=2, ensure_ascii=False),
    }
    out.mkdir(parents=True, exist_ok=True)
    for file, text in files.items():
        file.write_text(text + "\n", encoding="utf-8", newline="\n")
    return rendered


def _executed(template: Path, parameters: dict[str, Any]) -> Any:
    import nbformat
    import papermill
    from jupyter_client.kernelspec import KernelSpecManager
    from jupyter_client.manager import AsyncKernelManager

    class ThisPython(AsyncKernelManager):
        """A kernel of this interpreter, whatever kernels the user has installed."""

        def __init__(self, **options: Any) -> None:
            kernels = KernelSpecManager(kernel_dirs=[])
            super().__init__(kernel_spec_manager=kernels, transport_encryption="auto", **options)

    try:
        notebook = nbformat.read(template, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError):
        raise SkinlabError(
            f"{template} is not a Jupyter notebook. Start from: skinlab report --copy-template"
        ) from None
    if not any("parameters" in cell.metadata.get("tags", []) for cell in notebook.cells):
        raise SkinlabError(f'{template} has no cell tagged "parameters", so it would ignore the study that you name.')
    try:
        return papermill.execute_notebook(
            notebook,
            None,
            parameters,
            kernel_name="python3",
            language="python",
            progress_bar={"desc": "Report", "leave": False, "disable": None},
            kernel_manager_class=ThisPython,
            shutdown_kernel="immediate",
            # Python imports from the kernel's folder, which therefore must not be a study's.
            resources={"metadata": {"path": str(template.resolve().parent)}},
        )
    except papermill.PapermillExecutionError as error:
        where = (
            ""
            if error.ename in ("SkinlabError", "TableError")
            else f"{template}, cell {error.cell_index}: {error.ename}: "
        )
        raise SkinlabError(f"{where}{error.evalue}") from None


def _page(notebook: Any, title: str) -> str:
    import jinja2
    import mistune

    frames = jinja2.Environment(
        loader=jinja2.FileSystemLoader(REPORTS), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    frames.filters["markdown"] = mistune.create_markdown(escape=True, plugins=["table"])
    frames.filters["inline"] = lambda svg: re.sub(r' xmlns(:\w+)?="[^"]*"', "", svg[svg.find("<svg") :], count=2)
    frames.filters["headings"] = re.compile(r'<h2 id="(\w+)">([^<]*)').findall
    return frames.get_template("frame.html.j2").render(cells=notebook.cells, title=title)
