"""The example that scripts/run serves."""

import json

from tests.support.shell import ROOT, query

EXAMPLE = ROOT / "docs/example-trace.json"


def test_each_target_holds_its_stages():
    events = json.loads(EXAMPLE.read_text())["traceEvents"]
    categories = [event.get("cat") for event in events]
    result = query(EXAMPLE, "SELECT category, depth, count(*) FROM slice GROUP BY 1, 2")
    assert result.rows == [
        ("stage", 1, categories.count("stage")),
        ("target", 0, categories.count("target")),
    ]
    assert result.stderr == ""
