"""The C extension: safe on malformed batches, and out of other threads' way."""

import os
import subprocess
import sys
import threading
from pathlib import Path

from tests.support import protobuf
from tests.support.shell import ROOT
from tracespool import _native

SANITIZED = Path("build/address/python/_native.abi3.so")


def test_damaged_batches_under_asan_and_ubsan():
    subprocess.run(["make", "--silent", "WERROR=1", SANITIZED], cwd=ROOT, check=True)
    runtime = subprocess.check_output(["cc", "-print-file-name=libasan.so"], text=True).strip()
    environment = os.environ | {
        "PYTHONPATH": f"{ROOT / SANITIZED.parent}:{ROOT}",
        "PYTHONMALLOC": "malloc",  # Or ASan would not see where a buffer ends.
        "LD_PRELOAD": runtime,
        "ASAN_OPTIONS": "detect_leaks=0:malloc_context_size=0",  # Python frees little as it exits.
    }
    command = [sys.executable, Path(__file__).with_name("damage_batches.py"), "150"]
    refused = int(subprocess.check_output(command, env=environment))
    assert 700 < refused < 1500


def test_decoding_releases_the_gil():
    """With no forced switches, the other thread runs only if the decoder lets it."""
    reply = protobuf.field(203, {3: {1: b"\1" * 1_000_000}})
    may_run, has_run = threading.Lock(), []
    may_run.acquire()
    other = threading.Thread(target=lambda: has_run.append(may_run.acquire()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        may_run.release()
        assert any(_native.read_lanes([reply], 1) and has_run for _ in range(5000))
    finally:
        sys.setswitchinterval(interval)
        other.join()
