"""Every `console` and `python` example in the manual runs, in page order, in one empty folder for each page."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)(?: +(\S+))?\n(.*?)^```$", re.M | re.S)


def blocks(page):
    """A block that gives a file name after its language is saved under that name."""
    found = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(language, name, text) for language, name, text in found if name or language in ("console", "python")]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_the_examples_run(page, command):
    names = {}
    for language, name, text in blocks(page):
        if name:
            Path(name).write_text(text, encoding="utf-8")
        elif language == "python":
            exec(compile(text, page.name, "exec"), names)
        else:
            for line, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text.replace("\\\n", " "), re.M):
                program, *words = shlex.split(line, comments=True)
                assert program == "skinlab", line
                result = command(*words)
                expected = re.search(r"#.*exits? (\d)", line)
                assert result.exit_code == (int(expected[1]) if expected else 0), f"{line}\n{result.output}"
                for printed in shown.splitlines():
                    assert printed.removesuffix("...").strip() in result.output, f"{line}\n{result.output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    text = BLOCK.sub("", page.read_text(encoding="utf-8"))
    links = re.findall(r"\]\((?!https?:)([^)#]+)(?:#[^)]*)?\)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
