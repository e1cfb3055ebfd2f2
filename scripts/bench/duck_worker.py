"""The half of duck.py that runs in DuckDB's environment. Reads a job and writes answers as JSON."""

import importlib
import json
import sys
import time


def main() -> None:
    job = json.load(sys.stdin)
    connection = importlib.import_module("duckdb").connect()  # The linters do not have it.
    for statement in ["SET enable_progress_bar = false", *job["setup"]]:
        connection.execute(statement)
    answers = {}
    for name, sql in job["queries"].items():
        seconds = []
        for _ in range(job["runs"]):
            start = time.perf_counter()
            rows = connection.execute(sql).fetchall()
            seconds.append(time.perf_counter() - start)
        answers[name] = {"seconds": seconds, "cells": [cell for row in rows for cell in row]}
    json.dump(answers, sys.stdout)


if __name__ == "__main__":
    main()
