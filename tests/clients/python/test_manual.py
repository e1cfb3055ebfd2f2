import re
import shutil

from tests.support.shell import ROOT


def test_the_examples_run(tmp_path, monkeypatch, capsys):
    shutil.copy(ROOT / "docs/example-trace.json", tmp_path / "trace.json")
    monkeypatch.chdir(tmp_path)
    manual = (ROOT / "docs/clients/python.md").read_text()
    names = {}
    for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(example, names)
    assert capsys.readouterr().out and names["longest"] and names["frame"].n[0] > 0
