"""A folder of captures, a read-only daemon, and what a client's trace or SQL can reach."""

import io
import os
import tarfile

import pytest

from tests.support.rpc_client import Daemon, Method, Stdio, Stop, frame, parse, query_frame, text
from tests.support.rpc_samples import ONE_ROW_THEN_ENDLESS, SLICE_NAMES, eventually, slices

UNLOADED, LOADING, LOADED, FAILED = range(4)


@pytest.fixture
def root(tmp_path):
    folder = tmp_path / "root"
    (folder / "runs").mkdir(parents=True)
    (folder / "a.json").write_bytes(slices("a"))
    (folder / "runs/b c%.json").write_bytes(slices("b"))
    (folder / "bad").write_bytes(b"\xff\xfe\xfd not a trace")
    (folder / ".hidden.json").write_bytes(slices("secret"))
    (folder / "alias.json").symlink_to("a.json")
    (tmp_path / "root2").mkdir()
    (tmp_path / "root2/outside.json").write_bytes(slices("secret"))
    (folder / "runs/out.json").symlink_to(tmp_path / "root2/outside.json")
    (folder / "door").symlink_to("../root2")
    os.mkfifo(folder / "pipe")
    return folder


@pytest.fixture
def daemon(root):
    with Daemon("--root", root) as started:
        yield started


def listing(client, folder=None):
    result = parse(client.call(Method.LIST_CAPTURES, {1101: {1: folder}})[1201][0])
    return text(result, 2) or {text(entry, 1): entry for entry in map(parse, result[1])}


def open_capture(client, name=None):
    """Every report of progress, in order."""
    client.send(frame(Method.OPEN, {1102: {1: name}}))
    reports = [parse(client.receive()[1202][0])]
    while not any(reports[-1][6]):
        reports.append(parse(client.receive()[1202][0]))
    return reports


def names_in(daemon, capture):
    with daemon.http(prefix=f"/t/{capture}") as client:
        return [name for (name,) in client.plain_query(SLICE_NAMES).rows]


def test_a_listing_has_only_what_is_inside(daemon):
    with daemon.http() as client:
        entries = listing(client)
        assert list(entries) == ["a.json", "alias.json", "bad", "runs", "runs/b c%.json"]
        assert entries["a.json"][3] == [len(slices("a"))] and entries["runs"][2] == [1]
        assert list(listing(client, "runs")) == ["runs/b c%.json"]
        assert "no capture named" in listing(client, "door")
        assert "not the name" in listing(client, "..")
        assert client.request("/captures?folder=runs").read() == b"runs/b c%.json\n"
        assert client.status()[1002] == [1]


def test_a_capture_is_loaded_on_demand_and_shared(daemon):
    assert daemon.metric("captures_loaded") == 0
    assert names_in(daemon, "runs/b%20c%25.json") == ["b"]
    with daemon.websocket("/t/a.json") as first, daemon.http(prefix="/t/a.json") as second:
        assert parse(first.call(Method.PROGRESS)[1202][0])[1] == [UNLOADED]
        assert first.query(SLICE_NAMES).rows == second.query(SLICE_NAMES).rows == [("a",)]
        assert text(parse(second.request("/status").read()), 1) == "a.json (0 MB)"
        assert listing(second)["a.json"][5] == [LOADED]
    assert daemon.metric("capture_loads_total") == 2


def test_a_stream_opens_captures_by_name(root):
    with Stdio("--root", root) as client:
        assert open_capture(client, "a.json")[-1][1] == [LOADED]
        assert client.query("CREATE TABLE t(x); " + SLICE_NAMES).rows == [("a",)]
        assert "no capture named" in text(open_capture(client, "absent")[-1], 2)
        assert client.query("SELECT * FROM t").rows == []
        failure = open_capture(client, "bad")[-1]
        assert failure[1] == [FAILED] and "(ERR:fmt)" in text(failure, 2)
        assert "did not load" in client.query(SLICE_NAMES).error
        open_capture(client, "runs")
        assert client.query(SLICE_NAMES).rows == [("b",)]  # Without the link that leads out.
        assert "no such table" in client.query("SELECT * FROM t").error


def test_progress_is_reported_while_a_load_runs(tmp_path):
    os.mkfifo(path := tmp_path / "slow")
    with Daemon(path) as daemon, daemon.http() as client, daemon.http() as other:
        client.send(frame(Method.OPEN))
        assert parse(client.receive()[1202][0])[1] == [LOADING]
        assert parse(other.call(Method.PROGRESS)[1202][0])[1] == [LOADING]
        path.write_bytes(slices("late"))
        last = open_capture(other)[-1]
        assert (last[1], last[3]) == ([LOADED], [len(slices("late"))])


def test_an_open_notices_a_changed_file(daemon, root):
    assert names_in(daemon, "a.json") == ["a"]
    (root / "a.json").write_bytes(slices("a", "more"))
    assert names_in(daemon, "a.json") == ["a"]
    with daemon.http(prefix="/t/a.json") as client:
        eventually(lambda: open_capture(client) and names_in(daemon, "a.json") == ["a", "more"])


def test_nothing_outside_can_be_opened(daemon, root):
    outside = root.parent / "root2/outside.json"
    names = ["../root2/outside.json", "runs/../../root2/outside.json", str(outside), "pipe"]
    names += ["runs/out.json", "door", "door/outside.json", ".hidden.json", "..", ".", "a" * 2000]
    with daemon.websocket() as stream:
        for name in names:
            assert "capture" in text(open_capture(stream, name)[-1], 2), name
    for name in [*names, "%2e%2e%2froot2%2foutside.json", "..%5croot2", "a.json%00", ""]:
        with daemon.http() as client:
            assert client.request(f"/t/{name}/status").status == 404, name
    assert daemon.metric("capture_loads_total") == 0


def test_a_link_that_is_turned_outward_later_is_refused(daemon, root):
    with daemon.websocket("/t/alias.json") as client:
        (root / "alias.json").unlink()
        (root / "alias.json").symlink_to("../root2/outside.json")
        assert "no capture named" in client.query(SLICE_NAMES).error


def test_the_least_recently_used_capture_makes_room(tmp_path):
    for name in "abc":
        (tmp_path / name).write_bytes(slices(*(f"{name}{i}" * 20000 for i in range(100))))
    with Daemon("--root", tmp_path) as daemon:
        with daemon.http(prefix="/t/a") as client:
            client.status()
        size = daemon.metric("trace_bytes")

    def use(name):
        with daemon.http(prefix=f"/t/{name}") as client:
            assert client.query("SELECT substr(name, 1, 1) FROM slice").rows == [(name,)] * 100

    def loaded():
        with daemon.http() as client:
            return "".join(name for name, entry in listing(client).items() if entry[5] == [LOADED])

    room_for_two = int(2.7 * size / 0.75)
    with Daemon("--root", tmp_path, "--max-memory", str(room_for_two)) as daemon:
        for name in "abac":
            use(name)
        eventually(lambda: loaded() == "ac")
        with daemon.websocket("/t/a") as busy:
            busy.send(query_frame(ONE_ROW_THEN_ENDLESS))
            busy.receive()
            use("c")
            use("b")
            eventually(lambda: loaded() == "ab")  # The oldest is in use.
            busy.send(frame(Method.CANCEL))
            assert busy.receive_answer().stop_reason == Stop.CANCELLED
        assert daemon.metric("capture_unloads_total") == 2


@pytest.mark.parametrize(("prefix", "cause"), [("", "--read-only"), ("/t/a.json", "are shared")])
def test_a_read_only_trace_cannot_be_replaced(root, prefix, cause):
    flags = ["--root", root] if prefix else ["--read-only", root / "a.json"]
    with Daemon(*flags) as daemon, daemon.http(prefix=prefix) as client:
        assert cause in client.append(slices("new")) and cause in client.finalize()
        assert cause in text(parse(client.request("/parse", slices("new")).read()), 2)
        assert cause in text(client.call(Method.RESET), 1000)
        assert client.status()[1001] == [1]
        assert client.query("CREATE TABLE t(x); " + SLICE_NAMES).rows == [("a",)]


def test_without_a_root_there_are_no_captures():
    with Daemon() as daemon, daemon.http() as client:
        assert "--root DIR" in listing(client)
        assert client.request("/t/a.json/status").status == 404


def test_an_uploaded_archive_reaches_no_other_file(root):
    outside = root.parent / "root2/outside.json"
    members = [
        ("soft.json", tarfile.SYMTYPE, outside),
        ("hard.json", tarfile.LNKTYPE, outside),
        ("door", tarfile.SYMTYPE, outside.parent),
        ("door/planted.json", tarfile.REGTYPE, ""),
        (str(outside.with_name("absolute.json")), tarfile.REGTYPE, ""),
        ("../" * 20 + str(outside.with_name("climbed.json")), tarfile.REGTYPE, ""),
    ]
    with tarfile.open(fileobj=(upload := io.BytesIO()), mode="w") as archive:
        for name, kind, target in members:
            member, content = tarfile.TarInfo(name), b"" if target else slices("sent")
            member.type, member.linkname, member.size = kind, str(target), len(content)
            archive.addfile(member, io.BytesIO(content))
    with Daemon() as daemon, daemon.http() as client:
        client.load([upload.getvalue()])
        assert set(client.query(SLICE_NAMES).rows) == {("sent",)}
    assert os.listdir(outside.parent) == ["outside.json"]


def test_sql_reaches_files_only_with_the_flag(tmp_path):
    statements = [
        f"ATTACH '{tmp_path}/a.db' AS a; CREATE TABLE a.t(x)",
        f"ATTACH '{tmp_path}/' || 'b.db' AS b; CREATE TABLE b.t(x)",
        f"VACUUM INTO '{tmp_path}/c.db'",
        f"SELECT export_json('{tmp_path}/d.json')",
        f"PRAGMA temp_store_directory = '{tmp_path}'",
    ]
    with Daemon() as daemon, daemon.http() as client:
        for sql in statements:
            assert "--allow-sql-file-access" in client.query(sql).error, sql
        assert client.query(f"SELECT load_extension('{tmp_path}/e.so')").error
    assert os.listdir(tmp_path) == []
    with Daemon("--allow-sql-file-access") as daemon, daemon.http() as client:
        assert [client.query(sql).error for sql in statements] == [None] * len(statements)
    assert sorted(os.listdir(tmp_path)) == ["a.db", "b.db", "c.db", "d.json"]
