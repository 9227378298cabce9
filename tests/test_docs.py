"""Every `console` and `python` example in the manual runs, in page order, in one empty folder for each page."""

import json
import random
import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w+)(?: +(\S+))?\n(.*?)^```$", re.M | re.S)


def blocks(page):
    """A block that gives a file name after its language is saved under that name."""
    found = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(language, name, text) for language, name, text in found if name or language in ("console", "python")]


def path_of(page):
    return page.relative_to(ROOT).as_posix()


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """The anchors that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Each link within the repository, as its file and its anchor."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in found]


def write_an_export_and_scores():
    """Simulate the files that the reader of the triage guide brings: 1,000 scored tasks, 200 of them labelled."""
    chance = random.Random(1)
    tasks, scores = [], ["id,gpt"]
    for at in range(1000):
        label = "pass" if chance.random() < 0.7 else "fail"
        score = chance.gauss(0.8 if label == "pass" else 0.5, 0.14)
        scores.append(f"a{at},{min(1, max(0, score)):.2f}")
        choice = {"from_name": "quality", "to_name": "answer", "type": "choices", "value": {"choices": [label]}}
        annotation = {"completed_by": {"email": "ana@example.com"}, "result": [choice]}
        data = {"id": f"a{at}", "answer": f"Answer number {at}"}
        tasks.append({"id": at + 1, "data": data, "annotations": [annotation] if at < 200 else []})
    Path("export.json").write_text(json.dumps(tasks), encoding="utf-8")
    Path("scores.csv").write_text("\n".join(scores), encoding="utf-8")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=path_of)
def test_the_examples_run(page, command):
    if path_of(page) == "docs/guides/triage.md":
        write_an_export_and_scores()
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
    for name, example in names.items():
        if name.startswith("test_"):
            example()


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=path_of)
def test_the_links_lead_somewhere(page):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file), f"{file.name} has no heading #{anchor}"


def test_the_readme_links_to_every_page():
    assert set(PAGES[1:]) <= {file for file, _ in links(ROOT / "README.md")}
