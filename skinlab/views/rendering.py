"""Run the report's notebook with papermill, and save it beside its page and its figures."""

import json
import os
import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skinlab.bundled import REPORTS
from skinlab.errors import SkinlabError
from skinlab.result import Result
from skinlab.study.folder import Study
from skinlab.study.memory import not_a_study
from skinlab.study.store import write_file

TEMPLATE = REPORTS / "report.ipynb"
OUT = "skinlab-report"
# The report's last output holds its figures, and carries this key in its metadata.
FIGURES = "skinlab"
# An output with this key in its metadata goes to the page's appendix.
APPENDIX = "skinlab_appendix"
_KERNEL_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",  # on a busy machine, more threads mostly wait for each other
    "PYDEVD_DISABLE_FILE_VALIDATION": "1",  # or an older ipykernel warns about its debugger
}
_KERNEL_DIED = (
    "The Python process that makes the report stopped before it had finished, so nothing was written. The usual cause "
    "is too little memory, or a limit on it such as `ulimit -v`: drawing charts reserves far more than it uses. Lift "
    "the limit, or take the figures alone with sl.report_figures(study)."
)


@dataclass(frozen=True)
class Rendered(Result):
    """A report's first line, and its three files."""

    decision: str
    html: Path
    notebook: Path
    figures: Path


def render_report(
    study: Study,
    out: str | Path = OUT,
    *,
    run: str | None = None,
    judge: str | None = None,
    template: str | Path | None = None,
    parameters: Mapping[str, Any] | None = None,
) -> Rendered:
    """Write a study's report as a page, an executed notebook and JSON. It calls no model and changes no study.

    Parameters
    ----------
    study
        A live study or a frozen quarter.
    out
        The folder for report.html, report.ipynb and report.json.
    run, judge
        What to report on. By default the current run, and the judge that study.toml names or else the best on dev.
    template
        Your own copy of the report's notebook.
    parameters
        Values for names in that notebook's `parameters` cell.

    Returns
    -------
    Rendered
        The report's `decision`, and the paths `html`, `notebook` and `figures`.

    Examples
    --------
    >>> import skinlab as sl
    >>> sl.render_report(sl.Study.open("invoices"), "out").decision  # doctest: +SKIP
    'Run “improved” may ship (simulated data)'
    """
    import nbformat

    if not isinstance(study, Study):
        raise not_a_study(study)
    out = Path(out)
    template = Path(template or TEMPLATE)
    parameters = dict(parameters or {})
    if {"study", "quarter"} & set(parameters):
        raise SkinlabError("Give the study as an argument and its quarter with --quarter, not as parameters.")
    if (out / "report.ipynb").resolve() == template.resolve():
        raise SkinlabError(f"The report would overwrite its template, {template}. Give another --out.")
    if out.is_file():
        raise SkinlabError(f"{out} is a file. Give --out a folder, which will hold the report's three files.")
    notebook = _read(template)
    chosen = {"run": run and study.run(run), "judge": judge and study.judge(judge)}
    for name in filter(chosen.get, chosen):
        _require_parameter(notebook, template, name)
        parameters[name] = chosen[name]
    # This process would only wait for the kernel, which meets and reports any fault in the study itself.
    with ThreadPoolExecutor(1) as meanwhile:
        if study.settings.rules and study.cache_home:
            from skinlab.workflow.catalogue import lint_ahead

            meanwhile.submit(lint_ahead, study.path, run)
        notebook = _executed(notebook, template, parameters | {"study": str(study.path), "quarter": ""})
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
    for file, text in files.items():
        write_file(file, f"{text}\n".encode())
    return rendered


def _read(template: Path) -> Any:
    import nbformat

    try:
        notebook = nbformat.read(template, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError):
        raise SkinlabError(
            f"{template} is not a Jupyter notebook. Start from: skinlab report --copy-template mine.ipynb"
        ) from None
    if not _parameter_cells(notebook):
        raise SkinlabError(f'{template} has no cell tagged "parameters", so it would ignore the study that you name.')
    return notebook


def _parameter_cells(notebook: Any) -> list[str]:
    return [cell.source for cell in notebook.cells if "parameters" in cell.metadata.get("tags", [])]


def _require_parameter(notebook: Any, template: Path, name: str) -> None:
    if not any(re.search(rf"^{name}\b", code, re.MULTILINE) for code in _parameter_cells(notebook)):
        raise SkinlabError(
            f'{template} cannot be given a {name}. Add {name} = "" to its parameters cell, and pass it on: '
            f"sl.report_figures(opened, {name}={name})"
        )


def _executed(notebook: Any, template: Path, parameters: dict[str, Any]) -> Any:
    import papermill
    from jupyter_client.kernelspec import KernelSpecManager
    from jupyter_client.manager import AsyncKernelManager

    class ThisPython(AsyncKernelManager):
        """A kernel of this interpreter, whatever kernels the user has installed."""

        def __init__(self, **options: Any) -> None:
            kernels = KernelSpecManager(kernel_dirs=[])
            super().__init__(kernel_spec_manager=kernels, transport_encryption="auto", **options)
            if spec := self.kernel_spec:
                spec.env = {name: os.environ.get(name, value) for name, value in _KERNEL_ENVIRONMENT.items()}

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
        if error.ename in ("SkinlabError", "TableError", "Unclear"):
            raise SkinlabError(error.evalue) from None
        if error.ename.endswith("MemoryError"):
            raise SkinlabError(_KERNEL_DIED) from None
        raise SkinlabError(f"{template}, cell {error.cell_index}: {error.ename}: {error.evalue}") from None
    except RuntimeError as error:  # how nbclient and jupyter_client report a kernel that died, or never started
        raise SkinlabError(f"{_KERNEL_DIED} ({error})") from None


def _page(notebook: Any, title: str) -> str:
    import jinja2
    import mistune

    frames = jinja2.Environment(
        loader=jinja2.FileSystemLoader(REPORTS), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    frames.filters["markdown"] = mistune.create_markdown(escape=True, plugins=["table"])
    frames.filters["picture"] = lambda svg: svg[svg.find("<svg") :]
    frames.filters["inline"] = lambda html: re.sub(r"<svg [^>]*>", _without_namespaces, html)
    frames.filters["headings"] = re.compile(r'<h2 id="(\w+)">([^<]*)').findall
    return frames.get_template("frame.html.j2").render(cells=notebook.cells, title=title, appendix=APPENDIX)


def _without_namespaces(tag: re.Match[str]) -> str:
    """A picture inside HTML needs none, and without them the page holds no address at all."""
    return re.sub(r' xmlns(:\w+)?="[^"]*"', "", tag[0])
