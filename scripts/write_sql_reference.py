#!/usr/bin/env python3
"""Writes docs/sql/reference.md from the reference tables of the built binary.

With --print, it prints the page instead. $TRACE_PROCESSOR chooses another binary.
"""

import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BINARY = os.environ.get("TRACE_PROCESSOR", str(ROOT / "build/trace_processor"))

Row = dict[str, str]

OPENING = """\
# Table and module reference

Generated from the declarations by `scripts/write_sql_reference.py`. The same facts can be queried
in `reference_modules`, `reference_objects` and `reference_columns`. Times are in nanoseconds. A
module's objects exist after `INCLUDE PERFETTO MODULE name`: see [PerfettoSQL](perfetto-sql.md).
"""


def select(sql: str) -> list[Row]:
    command = [BINARY, "--format", "jsonl", "-Q", sql, "-"]
    output = subprocess.run(command, input=b"[]", stdout=subprocess.PIPE, check=True).stdout
    return [{k: v or "" for k, v in json.loads(line).items()} for line in output.splitlines()]


def escape(text: str) -> str:
    return text.replace("|", r"\|").replace("<", r"\<").replace("*", r"\*")


def describe(item: Row, fields: list[Row]) -> Iterator[str]:
    name = item["name"] + "!" * (item["kind"] == "macro")
    if item["kind"] not in ("table", "view"):
        name += f"({', '.join(f['name'] for f in fields if f['role'] == 'parameter')})"
    yield f"### `{name}`\n\n{item['kind'].capitalize()}. {escape(item['description'])}\n"
    yield "| Name | Type | Description |\n| --- | --- | --- |"
    for field in fields:
        labels = {"column": "`{}`", "parameter": "`{}` (parameter)", "result": "Result"}
        label = labels[field["role"]].format(field["name"])
        yield f"| {label} | {field['type']} | {escape(field['description'])} |"
    yield ""


def page() -> Iterator[str]:
    modules = select("SELECT * FROM reference_modules")
    objects = select("SELECT * FROM reference_objects ORDER BY name")
    fields = defaultdict(list)
    for field in select("SELECT * FROM reference_columns"):
        fields[field["module"], field["object"]].append(field)

    yield OPENING
    yield "| Module | Purpose |\n| --- | --- |"
    for module in modules:
        name = module["name"]
        yield f"| [{name}](#{name.replace('.', '')}) | {escape(module['description'])} |"
    yield ""
    for name in ["", *(module["name"] for module in modules)]:
        yield f"## {name or 'Always present'}\n"
        for item in objects:
            if item["module"] == name:
                yield from describe(item, fields[name, item["name"]])


def main() -> None:
    text = "\n".join(page())
    if sys.argv[1:] == ["--print"]:
        sys.stdout.write(text)
    elif sys.argv[1:]:
        sys.exit(__doc__)
    else:
        (ROOT / "docs/sql/reference.md").write_text(text)


if __name__ == "__main__":
    main()
