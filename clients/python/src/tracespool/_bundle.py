"""The daemon that the package may carry, and the `trace_processor` command that runs it."""

import os
import signal
import subprocess
import sys
from pathlib import Path

PROGRAM = "trace_processor"
DAEMON = Path(__file__).with_name("bin") / (f"{PROGRAM}.exe" if os.name == "nt" else PROGRAM)


def main() -> None:
    if sys.platform == "win32":  # Its exec would return to the shell at once.
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the daemon.
        sys.exit(subprocess.call([DAEMON, *sys.argv[1:]]))
    else:
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.execv(DAEMON, [str(DAEMON), *sys.argv[1:]])
