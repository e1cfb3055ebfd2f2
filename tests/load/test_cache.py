"""--cache maps a parsed trace back, and parses again whenever that could give another answer."""

import os
import random
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import binaries, rpc_client, shell
from tests.support.binaries import BASE, LEAF_NAMES, Mapped, recording
from tests.support.whole_trace import all_tables, chrome_trace, kernel_trace

NAMES = "SELECT name FROM slice ORDER BY name"


def one_slice(name, padding=0):
    """The name lies in the middle of the padding."""
    event = f'{{"ph":"X","name":"{name}","ts":1,"dur":2,"pid":1,"tid":1}}'
    return "[" + " " * padding + event + " " * padding + "]"


def rewrite_in_place(path, text):
    before = path.stat()
    path.write_text(text)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (path.stat().st_size, path.stat().st_ino) == (before.st_size, before.st_ino)


class Cache:
    """An entry that is written anew has another inode, which tells parsing from reopening."""

    def __init__(self, folder):
        self.folder = folder
        self.flags = ("--cache", str(folder))

    def entries(self):
        return {path: path.stat().st_ino for path in self.folder.glob("*.tspcache")}

    def parses(self, trace, sql, *flags):
        before = self.entries()
        result = shell.query(trace, sql, *self.flags, *flags)
        assert self.entries() != before
        return result.rows

    def reopens(self, trace, sql, *flags):
        before = self.entries()
        result = shell.query(trace, sql, *self.flags, *flags)
        assert before and self.entries() == before
        return result.rows

    def learns(self, trace, sql, *flags):
        rows = self.parses(trace, sql, *flags)
        assert self.reopens(trace, sql, *flags) == rows
        return rows


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "made/on/demand")


@pytest.fixture
def trace(tmp_path):
    path = tmp_path / "trace.json"
    path.write_text(one_slice("a"))
    return path


def test_every_table_comes_back(cache, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.json").write_text(chrome_trace(1500))
    (tmp_path / "in/b.txt").write_text(kernel_trace(1100))
    parsed = all_tables(tmp_path / "in")
    assert all(parsed[table] for table in ("slice", "flow", "sched", "ftrace_event", "args"))
    assert all_tables(tmp_path / "in", *cache.flags) == parsed
    written = cache.entries()
    assert all_tables(tmp_path / "in", *cache.flags, "--max-memory", "1M") == parsed
    lookup = "SELECT count(*) FROM slice WHERE extract_arg(arg_set_id, 'args.text') = 'item 7'"
    assert cache.reopens(tmp_path / "in", lookup, "--threads", "1") == [(2,)]
    assert cache.entries() == written


def test_the_summary_of_problems_is_kept(cache, trace):
    trace.write_text('[{"ph":"E","ts":1,"pid":1,"tid":1}]')
    said = [shell.query(trace, "SELECT 1", *cache.flags).stderr for _ in range(2)]
    assert "slice_end_without_begin" in said[0] and said[1] == said[0]


def test_a_change_that_hides_its_size_and_time(cache, trace):
    trace.write_text(one_slice("a", 100_000))
    assert cache.learns(trace, NAMES) == [("a",)]
    for name in "bcd":
        rewrite_in_place(trace, one_slice(name, 100_000))
        assert cache.parses(trace, NAMES) == [(name,)]
    assert len(cache.entries()) == 1


def test_a_link_that_leads_elsewhere(cache, trace, tmp_path):
    (tmp_path / "other").write_text(one_slice("b"))
    link = tmp_path / "latest"
    for target, name in ((trace, "a"), (tmp_path / "other", "b")):
        link.unlink(missing_ok=True)
        link.symlink_to(target)
        assert cache.learns(link, NAMES) == [(name,)]


def test_every_file_of_a_folder_counts(tmp_path, trace):
    cache = Cache(tmp_path / "cache")  # Among the inputs.
    (tmp_path / "deep").mkdir()
    assert cache.learns(tmp_path, NAMES) == [("a",)]
    (tmp_path / "deep/b.json").write_text(one_slice("b"))
    assert cache.learns(tmp_path, NAMES) == [("a",), ("b",)]
    rewrite_in_place(tmp_path / "deep/b.json", one_slice("c"))
    assert cache.parses(tmp_path, NAMES) == [("a",), ("c",)]
    trace.unlink()
    assert cache.parses(tmp_path, "SELECT count(*) FROM trace_input") == [(1,)]


def test_every_file_of_a_list_counts(cache, trace, tmp_path):
    (tmp_path / "last").write_text(one_slice("b"))
    assert cache.learns(tmp_path / "last", NAMES, str(trace)) == [("a",), ("b",)]
    rewrite_in_place(trace, one_slice("c"))
    assert cache.parses(tmp_path / "last", NAMES, str(trace)) == [("b",), ("c",)]


@pytest.mark.parametrize(
    "flag",
    [
        "--no-ftrace-raw",
        "--year=2020",
        "--timezone=UTC",
        "--boots=same",
        "--time-range=0:1s",
        "--clock-offset=trace.json=1s",
        "--sysroot=/",
        "--kallsyms=x",
        "--arch=aarch64",
    ],
)
def test_each_option_has_an_entry_of_its_own(cache, trace, flag):
    cache.parses(trace, NAMES)
    cache.learns(trace, NAMES, flag)
    cache.reopens(trace, NAMES)


def test_another_build_replaces_the_entry(cache, trace, tmp_path, monkeypatch):
    cache.learns(trace, NAMES)
    monkeypatch.setattr(shell, "BINARY", shutil.copy(shell.BINARY, tmp_path))
    assert cache.learns(trace, NAMES) == [("a",)]
    assert len(cache.entries()) == 1


def test_a_binary_that_appears_changes_and_goes(cache, tmp_path):
    built = binaries.compile_c("void first(void) {}", tmp_path / "libx.so", "-shared", "-fPIC")
    trace = tmp_path / "perf.data"
    trace.write_bytes(recording([binaries.mapped(built)], [binaries.addresses(built)["first"]]))
    content = built.read_bytes()
    built.unlink()
    (tmp_path / "app/lib").mkdir(parents=True)
    flags = ("--appPath", str(tmp_path / "app"))
    assert cache.learns(trace, LEAF_NAMES, *flags) == [("",)]
    for place in (built, tmp_path / "app/lib/libx.so"):
        place.write_bytes(content)
        assert cache.learns(trace, LEAF_NAMES, *flags) == [("first",)]
        place.write_bytes(content.replace(b"first", b"other"))
        assert cache.parses(trace, LEAF_NAMES, *flags) == [("other",)]
        place.unlink()
        assert cache.parses(trace, LEAF_NAMES, *flags) == [("",)]


def test_a_list_of_symbols_that_changes(cache, tmp_path):
    text, trace, listed = 0xFFFFFFFF81000000, tmp_path / "perf.data", tmp_path / "kallsyms"
    kernel = Mapped("[kernel.kallsyms]_text", text, 0x1000, text)
    trace.write_bytes(recording([kernel, Mapped("//anon", BASE, 0x1000)], [text + 0x20]))
    for name in ("old", "new"):
        listed.write_text(f"{text:x} T _text\n{text + 0x10:x} T {name}\n")
        assert cache.learns(trace, LEAF_NAMES, "--kallsyms", str(listed)) == [(name,)]


def test_a_damaged_entry_is_replaced(cache, trace):
    cache.parses(trace, NAMES)
    (entry,) = cache.entries()
    whole, rng = entry.read_bytes(), random.Random(1)
    places = [*range(0, 128, 8), *rng.sample(range(len(whole)), 10), len(whole) - 1]
    damaged = [whole[:at] + bytes([whole[at] ^ 0x80]) + whole[at + 1 :] for at in places]
    damaged += [b"", whole[:20], whole[:-1], whole + b"\0", rng.randbytes(len(whole))]
    for content in damaged:
        entry.write_bytes(content)
        assert cache.parses(trace, NAMES) == [("a",)]


def test_a_large_entry_is_read_in_full_once_its_seal_is_broken(cache, trace):
    trace.write_text(
        "[" + ",".join(one_slice(c * (4 << 20))[1:-1] for c in "abcdefghijklmnopq") + "]"
    )
    sql = "SELECT count(*) FROM slice WHERE name NOT GLOB '*!*'"
    assert cache.learns(trace, sql) == [(17,)]
    (entry,) = cache.entries()
    (seal,) = cache.folder.glob("*.seal")
    seal.write_bytes(b"junk")
    assert cache.reopens(trace, sql) == [(17,)]
    before = entry.stat()
    with entry.open("r+b") as file:
        file.seek(before.st_size // 2)
        file.write(b"!")
    os.utime(entry, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert cache.parses(trace, sql) == [(17,)]


def test_processes_share_the_folder(cache, trace):
    trace.write_text(chrome_trace(2000))
    sql = "SELECT count(*) FROM slice"
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda _: shell.query(trace, sql, *cache.flags), range(12)))
    assert {(result.value, "cache" in result.stderr) for result in results} == {(4001, False)}
    assert len(list(cache.folder.iterdir())) == 1


def test_a_daemon_keeps_its_trace_when_the_entry_is_replaced(cache, trace):
    cache.parses(trace, NAMES)
    with rpc_client.Stdio(*cache.flags, trace) as daemon:
        assert daemon.query(NAMES).rows == [("a",)]
        trace.write_text(one_slice("b"))
        cache.parses(trace, NAMES)
        assert daemon.query(NAMES).rows == [("a",)]


def test_a_cache_that_cannot_be_written_is_a_warning(cache, trace):
    result = shell.query(trace, NAMES, "--cache", f"{trace}/folder")
    assert result.rows == [("a",)] and "cannot write to the cache" in result.stderr
    command = ["prlimit", "--fsize=4096", shell.BINARY, *cache.flags, "-Q", NAMES, trace]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert '"a"' in done.stdout and "File too large" in done.stderr
    assert not list(cache.folder.iterdir())


def test_a_pipe_is_never_kept(cache):
    for path, name in (("-", "a"), ("/dev/stdin", "b")):
        done = shell.run(*cache.flags, "-Q", NAMES, path, stdin=one_slice(name).encode())
        assert f'"{name}"'.encode() in done.stdout
    assert not cache.entries()


def test_what_is_stale_goes(cache, trace):
    cache.folder.mkdir(parents=True)

    def plant(name, hours_old, size=0):
        with (cache.folder / name).open("wb") as file:
            file.truncate(size)
        os.utime(cache.folder / name, (time.time() - 3600 * hours_old,) * 2)
        return cache.folder / name

    entry = "0" * 15 + "{}.tspcache"
    stay = [plant(entry.format(1), 24), plant(entry.format(1) + ".aaaaaa", 0), plant("mine", 9999)]
    go = [plant(entry.format(2), 31 * 24), plant(entry.format(2) + ".seal", 0)]
    go += [plant(entry.format(3), 1, 21 << 30), plant(entry.format(1) + ".bbbbbb", 2)]
    cache.parses(trace, NAMES)
    assert all(path.exists() for path in stay) and not any(path.exists() for path in go)
