"""Runs queries in DuckDB on a copy of a trace's rows.

DuckDB is installed into an environment of its own, in which duck_worker.py runs.
"""

import json
import re
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from scripts.bench import environment
from tests.support.shell import Value

VERSION = "2.0.1"
INTEGER_ARGS = "SELECT arg_set_id AS arg_set, key AS arg_key, int_value AS arg_value FROM args"
EXTRACT_ARG = """CREATE MACRO extract_arg(wanted_set, wanted_key) AS
    (SELECT arg_value FROM integer_args WHERE arg_set = wanted_set AND arg_key = wanted_key)"""


@dataclass(frozen=True)
class Answer:
    seconds: list[float]
    cells: list[Value]


def sources(binary: Path, trace: Path, sql: str) -> dict[str, str]:
    """A SELECT for each table that the SQL names, of the columns that it names."""
    words = set(re.findall(r"\w+", sql.lower()))
    listing = (
        """SELECT t.name AS owner, c.name FROM perfetto_tables t, pragma_table_info(t.name) c"""
    )
    lines = subprocess.check_output([binary, "--format", "jsonl", "-Q", listing, trace])
    columns: dict[str, list[str]] = {}
    for row in map(json.loads, lines.splitlines()):
        if {row["owner"], row["name"]} <= words:
            columns.setdefault(row["owner"], []).append(row["name"])
    selects = {table: f"SELECT {', '.join(names)} FROM {table}" for table, names in columns.items()}
    return selects | ({"integer_args": INTEGER_ARGS} if "extract_arg" in words else {})


def run(binary: Path, trace: Path, queries: Mapping[str, str], runs: int) -> dict[str, Answer]:
    """The tables are in memory before any query is timed."""
    tables = sources(binary, trace, " ".join(queries.values()))
    with tempfile.TemporaryDirectory() as folder:
        setup = []
        for table, select in tables.items():
            path = Path(folder, f"{table}.csv")
            with path.open("wb") as out:
                command = [str(binary), "--format", "csv", "-Q", select, str(trace)]
                subprocess.run(command, stdout=out, check=True)
            setup.append(f"""CREATE TABLE {table} AS FROM read_csv('{path}', header = true,
                sample_size = -1, auto_type_candidates = [BIGINT, DOUBLE, VARCHAR])""")
        setup += [EXTRACT_ARG] * ("integer_args" in tables)
        job = json.dumps({"setup": setup, "queries": queries, "runs": runs})
        worker = [
            environment.install("duckdb", f"duckdb=={VERSION}"),
            Path(__file__).with_name("duck_worker.py"),
        ]
        answers = json.loads(subprocess.check_output(worker, input=job, text=True))
    return {name: Answer(**answer) for name, answer in answers.items()}
