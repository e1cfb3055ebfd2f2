import shutil
from pathlib import Path

import pytest

from tests.docs.pages import blocks
from tests.support.shell import BINARY, ROOT


@pytest.fixture(autouse=True)
def checkout(environment, tmp_path, monkeypatch):
    """The files that the examples name."""
    shutil.copy(ROOT / "docs/example-trace.json", tmp_path / "trace.json")
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    (tmp_path / "build").symlink_to(Path(BINARY).parent)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TRACESPOOL_TOKEN")


def test_the_examples_run(capsys):
    names = {}
    for example in blocks("docs/clients/python.md", "python"):
        exec(example, names)
    assert capsys.readouterr().out and names["longest"] and names["frame"].n[0] > 0


@pytest.mark.parametrize(
    "example", [*blocks("README.md", "python"), *blocks("docs/clients.md", "python")]
)
def test_the_examples_of_other_pages_print(example, capsys):
    exec(example, {})
    assert capsys.readouterr().out.strip()
