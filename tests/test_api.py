"""The public names: each is typed and documented, its example runs, and each result has its view."""

import ast
import doctest
import inspect
import pkgutil
import re
from importlib import import_module
from pathlib import Path

import pytest

import skinlab as sl
from skinlab.bundled import NOTEBOOKS
from skinlab.result import ChartedResult, Result

ROOT = Path(__file__).parent.parent
FUNCTIONS = [name for name in sl.__all__ if not inspect.isclass(getattr(sl, name))]
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").rglob("*.md"))


def results(kind=Result):
    for module in pkgutil.walk_packages(sl.__path__, "skinlab."):
        import_module(module.name)
    found = [*kind.__subclasses__(), *ChartedResult.__subclasses__()]
    return sorted({own for own in found if own is not ChartedResult}, key=lambda own: own.__name__)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_spells_out_its_options_and_its_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    function = getattr(sl, name)
    assert all(option.kind != option.VAR_KEYWORD for option in inspect.signature(function).parameters.values())
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(function), {}, name, None, 0)
    assert example.examples
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(example).failed == 0


def test_the_manual_lists_every_public_name():
    page = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    assert [name for name in sl.__all__ if f"`{name}`" not in page] == []


@pytest.mark.parametrize("result", results(), ids=lambda result: result.__name__)
def test_a_result_has_its_view(result):
    view = object.__new__(result)._view
    assert callable(view.brief) and callable(view.full)
    assert hasattr(view, "chart") or not issubclass(result, ChartedResult)


@pytest.mark.parametrize("notebook", sorted(NOTEBOOKS.glob("*.py")), ids=lambda notebook: notebook.name)
def test_a_notebook_shows_the_api_and_imports_only_what_is_documented(notebook):
    source = notebook.read_text(encoding="utf-8")
    assert "import skinlab as sl" in source
    assert any(re.search(r"\bsl\.\w+\(", cell) for cell in source.split("\n@app") if cell.startswith(".cell\n"))
    modules = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("skinlab"):
            for name in (alias.name for alias in node.names):
                is_module = inspect.ismodule(getattr(import_module(node.module), name))
                modules.add(f"{node.module}.{name}" if is_module else node.module)
    assert [module for module in sorted(modules) if not re.search(rf"{re.escape(module)}\b", MANUAL)] == []
