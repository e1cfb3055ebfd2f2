"""--max-memory puts what does not fit in files, and the answers stay the same."""

import resource
from pathlib import Path

import pytest

from tests.support import rpc_client, shell
from tests.support.whole_trace import all_tables, chrome_trace, kernel_trace

COUNT = "SELECT count(*) FROM slice"


def spill_files(daemon):
    maps = Path(f"/proc/{daemon.process.pid}/maps").read_text().splitlines()
    return [line.split(maxsplit=5)[5] for line in maps if ".spill-" in line]


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    return tmp_path / "tmp"


def test_every_table_is_the_same(tmp_path):
    (tmp_path / "a.json").write_text(chrome_trace(3000))
    (tmp_path / "b.txt").write_text(kernel_trace(2000))
    assert all_tables(tmp_path, "--max-memory", "64K") == all_tables(tmp_path)


def test_pools_find_what_has_gone_to_disk(tmp_path):
    """The last quarter of the args and strings repeat the first."""
    (tmp_path / "trace").write_text(chrome_trace(40_000))
    sql = """SELECT count(DISTINCT arg_set_id), max(arg_set_id), sum(arg_set_id * id) FROM slice;
             SELECT count(*) FROM args WHERE string_value IN ('item 0', 'item 29999')"""
    rows = shell.query(tmp_path / "trace", sql).rows
    assert rows[0][0] == 30_000 and rows[1] == (2,)
    for flags in [[]] + [["--cache", str(tmp_path / "cache")]] * 2:
        assert shell.query(tmp_path / "trace", sql, "--max-memory", "1M", *flags).rows == rows


def test_files_are_unlinked_and_in_the_cache_or_else_tmpdir(tmp_path, temporary):
    for flags, folder in (((), temporary), (("--cache", tmp_path / "cache"), tmp_path / "cache")):
        with rpc_client.Stdio("--max-memory", "64K", *flags) as daemon:
            daemon.load([chrome_trace(2000).encode()])
            files = spill_files(daemon)
            assert files and all(f.startswith(f"{folder}/") and "(deleted)" in f for f in files)
            assert not list(folder.iterdir())


def test_a_trace_that_fits_stays_in_memory():
    with rpc_client.Stdio("--max-memory", "1G") as daemon:
        daemon.load([chrome_trace(2000).encode()])
        assert not spill_files(daemon)


def test_without_room_on_disk_the_load_fails_and_the_daemon_lives(temporary):
    trace = chrome_trace(60_000).encode()
    with rpc_client.Stdio("--max-memory", "8M") as daemon:
        daemon.query("SELECT 1")
        _, most = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (4096, most))
        error = daemon.append(trace) or daemon.finalize()
        assert "--max-memory" in error and f"{temporary}: file too large" in error
        daemon.finalize()
        assert daemon.query("SELECT 7").rows == [(7,)]
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (most, most))
        daemon.load([trace])
        assert daemon.query(COUNT).rows == [(120_001,)]


def test_a_folder_that_is_not_there_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path / "gone"))
    error = shell.failure(chrome_trace(2000), COUNT, "--max-memory", "64K")
    assert f"{tmp_path}/gone: no such file or directory" in error
