"""Python environments for the packages that benchmarks compare with."""

import subprocess
import venv
from pathlib import Path

from tests.support.shell import ROOT


def install(name: str, *requirements: str) -> Path:
    """Returns the Python of an environment in build/ that has the requirements."""
    folder = ROOT / "build" / name
    python, mark = folder / "bin/python", folder / "installed"
    if not mark.exists() or mark.read_text() != repr(requirements):
        venv.create(folder, clear=True, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *requirements], check=True)
        mark.write_text(repr(requirements))
    return python
