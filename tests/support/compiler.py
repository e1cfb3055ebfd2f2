"""Compiles the C programs that tests run, with the sanitizers of the binary under test."""

import subprocess
from pathlib import Path

from tests.support.shell import BINARY, ROOT

BUILD = Path(BINARY).parent
SANITIZERS = {
    "address": ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"],
    "thread": ["-fsanitize=thread"],
}.get(BUILD.name, [])


def compile_program(program: Path, *arguments: str | Path) -> Path:
    """Sources are named from the top of the checkout."""
    flags = ["-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-pthread", "-I."]
    subprocess.run(["cc", *flags, *SANITIZERS, *arguments, "-o", program], cwd=ROOT, check=True)
    return program
