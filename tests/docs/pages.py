"""Reads the manual: its pages, and the examples in them."""

import re
import shlex

from tests.support.shell import ROOT

PAGES = ["README.md", *sorted(str(p.relative_to(ROOT)) for p in (ROOT / "docs").rglob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def read(page):
    return (ROOT / page).read_text()


def blocks(page, language):
    return [text for found, text in FENCED.findall(read(page)) if found == language]


def commands(block):
    """The words of each command. One may go on after a backslash, or inside quotes."""
    pending = ""
    for line in block.replace("\\\n", " ").splitlines(keepends=True):
        pending += line
        try:
            words = shlex.split(pending, comments=True)
        except ValueError:
            continue
        pending = ""
        while words:
            end = next((i for i, word in enumerate(words) if word in ("|", "&&")), len(words))
            yield words[:end]
            words = words[end + 1 :]
    assert not pending, f"a quote is not closed: {pending}"
