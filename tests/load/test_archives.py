"""Folders and archives give all the captures in them, and nothing in them can do harm."""

import gzip
import io
import json
import lzma
import os
import tarfile
import zipfile

import pytest

from tests.support import shell

NAMES = "SELECT name FROM slice ORDER BY 1"
SKIPPED = "SELECT name, problem FROM trace_input WHERE problem IS NOT NULL ORDER BY 1"


def capture(name):
    return json.dumps([{"ph": "X", "name": name, "ts": 1, "dur": 1, "pid": 1, "tid": 1}]).encode()


def names_in(done):
    return [json.loads(line)["name"] for line in done.stdout.splitlines()]


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def tarred(members, mode="w"):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode=mode) as archive:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            if isinstance(data, str):
                info.type, info.linkname = tarfile.SYMTYPE, data
                archive.addfile(info)
            else:
                info.size = len(data)
                archive.addfile(info, io.BytesIO(data))
    return content.getvalue()


@pytest.fixture(autouse=True)
def temporary_folder(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("outer") / "inner"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path_factory.mktemp("python")))
    yield folder
    assert list(folder.parent.rglob("*")) == [folder]


MEMBERS = {"a.json": capture("a"), "dïr/b.gz": gzip.compress(capture("b")), "README": b"\0 notes"}
PACKINGS = {
    "zip": zipped,
    "tar": tarred,
    "tar.gz": lambda members: tarred(members, "w:gz"),
    "tar.xz": lambda members: tarred(members, "w:xz"),
    "tar.bz2": lambda members: tarred(members, "w:bz2"),
}


@pytest.mark.parametrize("packing", PACKINGS)
def test_an_archive_gives_its_captures_from_a_file_or_a_pipe(packing):
    archive = PACKINGS[packing](MEMBERS)
    result = shell.query(archive, NAMES)
    assert result.rows == [("a",), ("b",)]
    assert "/README: skipped: its format is not known" in result.stderr
    piped = shell.run("-Q", "SELECT name FROM trace_input", "--format=jsonl", "-", stdin=archive)
    assert names_in(piped) == ["-/a.json", "-/dïr/b.gz", "-/README"]


def test_a_folder_gives_what_can_be_read_and_names_the_rest(tmp_path):
    (tmp_path / "deep/er").mkdir(parents=True)
    (tmp_path / "deep/er/more.zip").write_bytes(zipped({"c.tar": tarred({"c": capture("c")})}))
    (tmp_path / "a").write_bytes(capture("a"))
    (tmp_path / "empty").touch()
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "dangling").symlink_to("nowhere")
    os.mkfifo(tmp_path / "pipe")
    assert shell.query(tmp_path, NAMES).rows == [("a",), ("c",)]
    skipped = [os.path.basename(name) for name, _ in shell.query(tmp_path, SKIPPED).rows]
    assert skipped == ["dangling", "empty", "loop", "pipe"]


def test_a_pipe_can_be_one_of_several(tmp_path):
    (tmp_path / "a").write_bytes(capture("a"))
    done = shell.run("query", "--format=jsonl", tmp_path / "a", "-", NAMES, stdin=capture("b"))
    assert names_in(done) == ["a", "b"]


def test_nothing_to_read_is_an_error(tmp_path):
    assert "no capture was found" in shell.failure(tmp_path)
    assert "README: its format is not known" in shell.failure(zipped({"README": b"\0"}))
    (tmp_path / "a").write_bytes(capture("a"))
    assert "missing: no such file" in shell.failure(
        tmp_path / "a", NAMES, str(tmp_path / "missing")
    )


def test_names_cannot_lead_out(temporary_folder):
    outside = temporary_folder.parent
    archive = tarred(
        {
            "../../../up": capture("up"),
            f"{outside}/absolute": capture("absolute"),
            "..\\..\\..\\back": capture("back"),
            "link": str(outside),
            "link/through": capture("through"),
        }
    )
    result = shell.query(archive, NAMES)
    assert result.rows == [("absolute",), ("back",), ("through",), ("up",)]
    assert "link: skipped: it is a link" in result.stderr


def test_a_name_that_repeats_loses_nothing():
    archive = zipped({"a": capture("first"), "./a": capture("second")})
    assert shell.query(archive, NAMES).rows == [("first",), ("second",)]


def test_names_cannot_control_a_terminal():
    stderr = shell.query(zipped({"a": capture("a"), "\x1b[2J\n": b"\0"}), NAMES).stderr
    assert "/?[2J?: skipped" in stderr


def test_a_cut_archive_gives_its_whole_members():
    archive = tarred({"a": capture("a"), "b": b"\1" * 5000})
    result = shell.query(archive[:3000], NAMES)
    assert result.rows == [("a",)]
    assert "/b: skipped" in result.stderr


def test_nesting_is_limited():
    archive = capture("deep")
    for _ in range(5):
        archive = zipped({"inner": archive, "a": capture("a")})
    result = shell.query(archive, NAMES)
    assert result.rows == [("a",)] * 4
    assert "limit of 4 archives" in result.stderr


@pytest.mark.parametrize("pack", [lambda data: zipped({"a": data}), gzip.compress])
def test_expansion_is_limited(pack):
    packed = pack(capture("a") + b" " * 2_000_000)
    assert "limit of 1048576 bytes" in shell.failure(packed, NAMES, "--max-expanded=1M")
    assert shell.query(packed, NAMES, "--max-expanded=2MiB").rows == [("a",)]


def test_a_zip_that_declares_too_much_is_refused_by_default():
    archive = bytearray(zipped({"a": capture("a")}))
    for signature, size_at in ((b"PK\3\4", 22), (b"PK\1\2", 24)):
        at = archive.index(signature) + size_at
        archive[at : at + 4] = (3 << 30).to_bytes(4, "little")
    assert "limit of 1073741824 bytes" in shell.failure(bytes(archive))


def test_xz_that_holds_no_tar_is_refused_with_advice():
    assert "decompress any other file" in shell.failure(lzma.compress(capture("a")), NAMES)
