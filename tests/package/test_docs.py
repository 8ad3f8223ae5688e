"""The code in the README and the docs does what they say, and their links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

import orbitmi as om
from orbitmi._cli.arguments import build_parser

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def python_blocks(page):
    """Each block of code, with the block of text that directly follows it, if one does."""
    block = r"((?:(?!```).*\n)*)```\n"
    return re.findall(rf"(?m)^```python\n{block}(?:\n```text\n{block})?", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def commands(page):
    for block in re.findall(r"(?ms)^```sh\n(.*?)^```", page.read_text("utf-8")):
        for line in re.findall(r"(?m)(?:^|&& )orbitmi ([^&|>\n]*)", block.replace("\\\n", "")):
            yield shlex.split(line, comments=True)


@pytest.mark.parametrize("page", [*filter(python_blocks, PAGES)], ids=lambda page: page.name)
def test_code_does_what_the_page_says(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for code, shown in python_blocks(page):
        exec(compile(code, page.name, "exec"), namespace)
        printed = capsys.readouterr().out
        if shown:
            assert printed.split() == shown.split()
        for name in re.findall(r'\.to_html\("([^"]+)"', code):
            assert "Plotly" in Path(name).read_text("utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse(page):
    for words in commands(page):
        if not {"COMMAND", "--help", "--version"} & {*words}:
            assert build_parser().parse_args(words).command == words[0]


def test_every_public_function_is_in_the_manual():
    words = {word for page in PAGES for word in re.findall(r"\w+", page.read_text("utf-8"))}
    assert [name for name in om.__all__ if name.islower() and name not in words] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
