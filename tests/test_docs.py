"""The manual's examples run, and print what it shows."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(console|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))],
    ids=lambda p: p.name,
)
def test_examples(page, command):
    names = {}
    for kind, text in EXAMPLE.findall(page.read_text("utf-8")):
        if kind == "python":
            exec(text, names)
            continue
        for session in text.split("$ neurocomputer ")[1:]:
            typed, *shown = session.splitlines()
            outcome = command(*shlex.split(typed))
            assert outcome.status == 0, outcome.err
            printed = (line.split() for line in outcome.out.splitlines())
            for line in filter(None, shown):  # in order; the page may leave lines out
                assert line.split() in printed, f"{line}\n\nis not in\n\n{outcome.out}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [each.lower().replace(" ", "-") for each in headings]


def test_the_page_of_keys_is_current():
    maker = runpy.run_path(ROOT / "docs/make_programs.py")
    assert maker["PAGE"].read_text("utf-8") == maker["page"](), "run docs/make_programs.py"
