"""Small files under the names that the manual's examples use."""

import gzip
import shutil
import subprocess
import zipfile

from tests.support import perf_data
from tests.support.ctf_files import Trace, call, event, switch
from tests.support.shell import ROOT

TOKEN = "0123abcd"
SWITCH = (
    "sched_switch: prev_comm=t prev_pid={} prev_prio=120 prev_state=S"
    " ==> next_comm=t next_pid={} next_prio=120"
)
FTRACE_EVENTS = [
    SWITCH.format(0, 20),
    "cpu_frequency: state=1800000 cpu_id=0",
    "tracing_mark_write: B|20|DrawFrame",
    "binder_transaction: transaction=1 dest_node=2 dest_proc=30 dest_thread=0 reply=0"
    " flags=0x10 code=0x1",
    "tracing_mark_write: E|20",
    "tracing_mark_write: E|20",
    SWITCH.format(20, 0),
]
TEXTS = {
    "report.txt": "".join(
        f"app-20 (20) [000] .... 1.{at:06}: {text}\n" for at, text in enumerate(FTRACE_EVENTS)
    ),
    "dmesg.txt": "[    1.000000] Linux version 6.1.0\n[    1.500000] EXT4-fs: mounted\n",
    "cloud-init.log": "2019-05-09 20:02:30,100 - util.py[ERROR]: Failed\n",
    "waagent.log": "2019/05/09 20:02:40.842999 ERROR Daemon failed\n",
    "cut.json": '[{"ph": "X", "ts": 1, "dur": 1, "name": "whole"}, {"ph": "X", "ts',
    "query.sql": "SELECT count(*) FROM perf_sample;\n",
    "kallsyms.txt": "ffffffff81000000 T _text\n",
    "token": TOKEN,
}
COPIES = {
    "docs/example-trace.json": ["docs/example-trace.json", "trace.json", "app.json", "big.json"],
    "tests/import/proto/android/all_cases.pftrace": ["trace.pftrace", "app.pftrace"],
}


def recording():
    """A perf.data in pipe mode, with a sample each second."""
    cycles = perf_data.Event(perf_data.USUAL | perf_data.CALLCHAIN, type=0)
    chain = [perf_data.IN_USER, 0x1100, 0x1200]
    samples = [cycles.sample(at * 10**9, chain[1], chain=chain) for at in (1, 2, 3)]
    return perf_data.as_pipe([cycles], [cycles.mmap("/absent/program", 0x1000), *samples])


def write_lttng(folder):
    request = {"dev": 8 << 20, "sector": 8, "nr_sector": 8, "rwbs": 4}
    events = [
        event(1, "lttng_statedump_process_state", tid=7, pid=7, ppid=1, name="cat"),
        switch(10, 0, 7),
        *call(20, "open", 3, filename="/etc/hosts", flags=0),
        *call(30, "read", 100, fd=3, count=100),
        event(40, "block_rq_issue", **request),
        event(50, "block_rq_complete", **request),
    ]
    Trace().write(folder, events)


def write(folder):
    for name in ("docs", "boot-logs", "captures", "device-root"):
        (folder / name).mkdir()
    for name, text in TEXTS.items():
        (folder / name).write_text(text)
    for source, names in COPIES.items():
        for name in names:
            shutil.copy(ROOT / source, folder / name)
    for name in ("boot-logs", "captures"):
        shutil.copy(folder / "dmesg.txt", folder / name)
    (folder / "perf.data").write_bytes(recording())
    (folder / "trace.json.gz").write_bytes(gzip.compress((folder / "trace.json").read_bytes(), 1))
    with zipfile.ZipFile(folder / "bug-1234.zip", "w") as archive:
        archive.writestr("dmesg.txt", TEXTS["dmesg.txt"])
    write_lttng(folder / "lttng-trace")
    certify = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test "
        "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    )
    subprocess.run(certify.split(), cwd=folder, check=True, capture_output=True)
