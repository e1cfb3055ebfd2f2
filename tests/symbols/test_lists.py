"""Names from kallsyms and from the maps of JIT compilers."""

import pytest

from tests.support import rpc_client
from tests.support.binaries import BASE, LEAF_NAMES, PID, Mapped, recording
from tests.support.shell import failure, query

KALLSYMS = """\
0000000000000000 A fixed_percpu_data
ffffffff81000000 T _text
ffffffff810000f0 T __pfx_schedule
ffffffff81000100 t schedule_alias
ffffffff81000100 T schedule
ffffffff81000180 D some_data
ffffffff81000200 t do_idle
ffffffff81000300 T _etext
ffffffffc0002080 t nf_second\t[nf_tables]
ffffffffc0002000 t nf_first\t[nf_tables]
ffffffffc0009000 t other\t[other]
"""
# Another boot than the list's, so everything is elsewhere.
TEXT, MODULE = 0xFFFFFFFF9A000000, 0xFFFFFFFFC0700000
KERNEL_ID = "ab" * 20
KERNEL_TRACE = recording(
    [
        Mapped("[kernel.kallsyms]_text", TEXT, 0x1000, TEXT, KERNEL_ID),
        Mapped("/lib/modules/6.1/nf-tables.ko.xz", MODULE, 0x1000),
    ],
    [TEXT + 0xFF, TEXT + 0x1FF, TEXT + 0x200, TEXT + 0x400, MODULE + 0x7F, MODULE + 0x80],
)
KERNEL_NAMES = [(n,) for n in ["schedule", "schedule", "do_idle", "", "nf_first", "nf_second"]]

JIT_MAP = f"""\
{BASE:x} 40 stale
0x{BASE:x} 0x20 JS:*add /srv/my app.js:3:1
not a line
{BASE + 0x100:x} 10 py::<module>:a.py
"""
JIT_TRACE = recording([Mapped("//anon", BASE, 0x1000)], [BASE + 0x1F, BASE + 0x100, BASE + 0x110])
JIT_NAMES = [("JS:*add /srv/my app.js:3:1",), ("py::<module>:a.py",), ("",)]

SAVED_AS = [
    str,
    lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    lambda text: text.replace("\n", "\r"),
    lambda text: "Title\n" + text.replace("\n", " \n\n").rstrip(),
]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return str(path)


@pytest.mark.parametrize("saved_as", SAVED_AS)
def test_kallsyms_is_shifted_to_the_recorded_boot(tmp_path, saved_as):
    path = write(tmp_path / "kallsyms", saved_as(KALLSYMS))
    result = query(KERNEL_TRACE, LEAF_NAMES, "--kallsyms", path)
    assert (result.rows, result.stderr) == (KERNEL_NAMES, "")


def test_kallsyms_under_the_sysroot(tmp_path):
    write(tmp_path / "proc/kallsyms", KALLSYMS)
    assert query(KERNEL_TRACE, LEAF_NAMES, "--sysroot", str(tmp_path)).rows == KERNEL_NAMES


def test_kallsyms_in_perfs_cache(private_home):
    write(private_home / f".debug/.build-id/ab/{KERNEL_ID[2:]}/kallsyms", KALLSYMS)
    assert query(KERNEL_TRACE, LEAF_NAMES).rows == KERNEL_NAMES


@pytest.mark.parametrize("flags", [[], ["--sysroot", "/"]])
def test_the_running_kernel_does_not_name_another(flags):
    result = query(KERNEL_TRACE, LEAF_NAMES, *flags)
    assert set(result.rows) == {("",)}
    (line,) = result.stderr.splitlines()
    assert line.startswith("No names for 6 frames in the kernel") and "--kallsyms" in line


def test_kallsyms_that_hides_its_addresses(tmp_path):
    path = write(tmp_path / "kallsyms", "0000000000000000 T _text\n")
    assert "shows no addresses" in query(KERNEL_TRACE, LEAF_NAMES, "--kallsyms", path).stderr


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("flag", ["--sysroot", "--appPath"])
def test_jit_map(tmp_path, flag, saved_as):
    write(tmp_path / f"tmp/perf-{PID}.map", saved_as(JIT_MAP))
    assert query(JIT_TRACE, LEAF_NAMES, flag, str(tmp_path)).rows == JIT_NAMES


def test_a_jit_map_of_another_process_is_reported(tmp_path):
    write(tmp_path / f"perf-{PID}.map", "1000 10 elsewhere\n")
    assert "lists none of them" in query(JIT_TRACE, LEAF_NAMES, "--appPath", str(tmp_path)).stderr


def test_an_upload_reads_jit_maps_only_under_named_folders(tmp_path):
    path = write(tmp_path / "perf-7.map", JIT_MAP)
    trace = recording([Mapped(path, BASE, 0x1000)], [BASE])
    assert query(trace, LEAF_NAMES).rows == JIT_NAMES[:1]
    for flags, expected in ([], [("",)]), (["--appPath", tmp_path], JIT_NAMES[:1]):
        with rpc_client.Daemon(*flags) as daemon, daemon.http() as client:
            client.load([trace])
            assert client.query(LEAF_NAMES).rows == expected


@pytest.mark.parametrize("flag", ["--sysroot", "--appPath", "--arch"])
def test_a_mistyped_option_is_refused(flag):
    assert f"{flag} must be" in failure(JIT_TRACE, "SELECT 1", flag, "nonesuch")
