"""The manual's links lead somewhere, every page can be reached, and code names pages that exist."""

import os
import re
import subprocess

import pytest

from tests.docs.pages import FENCED, PAGES, read
from tests.support.shell import ROOT


def prose(page):
    return FENCED.sub("", read(page))


def links(page):
    """The file, from the root, and the anchor of each relative link."""
    for target in re.findall(r"\]\(([^)\s]+)\)", prose(page)):
        if "://" not in target:
            path, _, anchor = target.partition("#")
            file = os.path.normpath(os.path.join(os.path.dirname(page), path)) if path else page
            yield file, anchor


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    assert [file for file, _ in links(page) if not (ROOT / file).exists()] == []
    assert [(file, name) for file, name in links(page) if name and name not in anchors(file)] == []


def test_every_page_is_within_two_links_of_the_readme():
    reached = {"README.md"}
    for _ in range(2):
        reached |= {file for page in reached & set(PAGES) for file, _ in links(page)}
    assert set(PAGES) - reached == set()


def test_the_paths_that_pages_name_exist():
    named = r"`((?:core|server|clients|scripts|tests|packaging)/[\w./-]+)[` ]"
    paths = {path for page in PAGES for path in re.findall(named, prose(page))}
    placeholders = re.compile(r"[A-Z]{4}|/a[./]b\.")
    assert paths
    assert [p for p in paths if not placeholders.search(p) and not (ROOT / p).exists()] == []


def test_the_pages_that_code_names_exist():
    folders = ["Makefile", "clients", "core", "library", "packaging", "protos", "scripts", "server"]
    search = ["grep", "-rhoIE", "--exclude-dir=node_modules", r"docs/[a-z/-]+\.md", *folders]
    named = subprocess.run(search, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert set(named.split()) - set(PAGES) == set()
