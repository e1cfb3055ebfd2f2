"""Runs the real binary's command line, and reads typed rows back from `--format jsonl`."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BINARY = os.path.abspath(os.environ.get("TRACE_PROCESSOR", ROOT / "build/trace_processor"))
TIMEOUT_S = 180

Value = int | float | str | bytes | None
Trace = bytes | str | Path
"""A trace's content (text is written as UTF-8), or the Path of its file."""


@dataclass(frozen=True)
class Result:
    """The rows of all of a script's statements, and what was said on standard error."""

    records: list[dict[str, Value]]
    stderr: str

    @property
    def rows(self) -> list[tuple[Value, ...]]:
        return [tuple(record.values()) for record in self.records]

    @property
    def value(self) -> Value:
        """The only value of the only row."""
        ((value,),) = self.rows
        return value


def run(*arguments: str | Path, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """Runs the binary to its end, and fails the test if it crashes."""
    done = subprocess.run([BINARY, *arguments], input=stdin, capture_output=True, timeout=TIMEOUT_S)
    stderr = done.stderr.decode(errors="replace")
    assert done.returncode in (0, 1), stderr
    assert "Sanitizer" not in stderr and "runtime error:" not in stderr, stderr
    return done


def query(trace: Trace, sql: str, *flags: str) -> Result:
    """Loads a trace and runs a script, which must succeed.

    Blobs are bytes. Text that is not UTF-8 is decoded with "surrogateescape".
    """
    done = _run_script(trace, sql, flags)
    stderr = done.stderr.decode(errors="replace")
    assert done.returncode == 0, stderr
    records = [json.loads(line) for line in done.stdout.splitlines()]
    return Result([{k: _decode(v) for k, v in record.items()} for record in records], stderr)


def failure(trace: Trace, sql: str = "SELECT 1", *flags: str) -> str:
    """Returns the standard error of a load or a script, which must fail."""
    done = _run_script(trace, sql, flags)
    assert done.returncode == 1, done.stdout
    return done.stderr.decode(errors="replace")


def _run_script(
    trace: Trace, sql: str, flags: tuple[str, ...]
) -> subprocess.CompletedProcess[bytes]:
    with tempfile.TemporaryDirectory() as folder:
        path = trace if isinstance(trace, Path) else Path(folder, "trace")
        if not isinstance(trace, Path):
            path.write_bytes(trace.encode() if isinstance(trace, str) else trace)
        script = sql.encode(errors="surrogateescape")
        return run("--format", "jsonl", *flags, "-q", "-", path, stdin=script)


def _decode(value: Value | dict[str, str]) -> Value:
    if not isinstance(value, dict):
        return value
    if "blob" in value:
        return bytes.fromhex(value["blob"])
    return bytes.fromhex(value["text"]).decode(errors="surrogateescape")
