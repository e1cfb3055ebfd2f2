"""Builds the C extension, and puts the daemon in the package. TRACESPOOL_BUNDLE says which:

unset     on Linux, one that is built from this checkout with the system's libraries
a folder  its files, of which one is the daemon: see scripts/build-wheel
none      no daemon, for those who use only a remote one
"""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parents[2]
BUNDLE = os.environ.get("TRACESPOOL_BUNDLE") or ("" if sys.platform == "linux" else "none")
WAY_OUT = "To install the client without the daemon, set TRACESPOOL_BUNDLE=none."


def build_daemon() -> Path:
    if subprocess.run([ROOT / "scripts/install-packages", "--check"]).returncode:
        sys.exit(f"error: the daemon cannot be built without the packages above. {WAY_OUT}")
    make = ["make", "--silent", f"--jobs={os.cpu_count()}", "build/trace_processor"]
    if subprocess.run(make, cwd=ROOT, stdout=subprocess.DEVNULL).returncode:
        sys.exit(f"error: the daemon did not build. {WAY_OUT}")
    return ROOT / "build/trace_processor"


class BuildWithDaemon(build_py):
    def run(self) -> None:
        if not Path(sysconfig.get_path("include"), "Python.h").exists():
            sys.exit("error: Python's headers are missing: apt-get install python3-dev")
        package = Path(self.build_lib, "tracespool")
        shutil.rmtree(package, ignore_errors=True)  # An earlier build may have had other files.
        super().run()
        shutil.copy(ROOT / "LICENSE", package)
        if not BUNDLE:
            (package / "bin").mkdir()
            shutil.copy(build_daemon(), package / "bin")
        elif BUNDLE != "none":
            shutil.copytree(BUNDLE, package / "bin")


commands = [] if BUNDLE == "none" else ["trace_processor = tracespool._bundle:main"]
sources = ["native/lanes.c", "native/module.c"]
headers = [str(path) for path in Path("native").glob("*.h")]
setup(
    version=(ROOT / "VERSION").read_text().strip(),
    ext_modules=[Extension("tracespool._native", sources, depends=headers, py_limited_api=True)],
    entry_points={"console_scripts": commands},
    cmdclass={"build_py": BuildWithDaemon},
    options={"bdist_wheel": {"py_limited_api": "cp310"}},
)
