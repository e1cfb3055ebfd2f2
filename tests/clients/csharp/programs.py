"""Runs the C# programs, which `scripts/test csharp` has built."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.shell import ROOT

DOTNET = ROOT / "scripts/dotnet"
TIMEOUT_S = 180

needs_build = pytest.mark.skipif(
    not os.environ.get("TRACESPOOL_TEST_CSHARP"), reason="run by scripts/test csharp"
)


def command(program: str, *arguments: str | Path) -> list[str | Path]:
    return [DOTNET, ROOT / f"build/csharp/bin/{program}/release/{program}.dll", *arguments]


def run(program: str, *arguments: str | Path, environment=()) -> str:
    done = subprocess.run(
        command(program, *arguments),
        env=os.environ | dict(environment),
        cwd=ROOT,
        capture_output=True,
        text=True,
        timeout=TIMEOUT_S,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def attempt(*addresses, sql="SELECT count(*) FROM slice", environment=(), **options):
    """For each address, its rows or "ExceptionType: message". `options` are TraceOptions."""
    output = run("Tests", "try", json.dumps(options), sql, *addresses, environment=environment)
    return [json.loads(line) for line in output.splitlines()]
