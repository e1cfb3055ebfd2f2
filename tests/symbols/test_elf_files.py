"""Names from ELF files: what is read from them, and where they are looked for."""

import ctypes.util
import http.server
import lzma
import os
import random
import re
import shutil
import subprocess
import threading
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support import binaries, profiles, protobuf, rpc_client, track_events
from tests.support.binaries import BASE, LEAF_NAMES, Mapped, compile_c, recording, tool
from tests.support.shell import query

SOURCE = r"""#include <stdio.h>
#define INLINE static inline __attribute__((always_inline))
INLINE void innermost(void) { __asm__ volatile("probe: nop"); }
INLINE void middle(void) {
  innermost();
}
__attribute__((used)) static void hidden(void) {
  middle();
}
void exported(const char *text) { puts(text); }
extern void __exported(const char *) __attribute__((alias("exported")));
void cxx(void) __asm__("_ZN5shape4areaEii");
void cxx(void) { puts("c++"); }
void old_rust(void) __asm__("_ZN4core3ptr14drop$LT$u8$GT$17h0123456789abcdefE");
void old_rust(void) { puts("old"); }
void new_rust(void) __asm__("_RNvCs1234_5crate4main");
void new_rust(void) { puts("new"); }
"""
LINES = """
    SELECT s.name, source_file, line_number, inlined FROM stack_profile_frame f
    JOIN stack_profile_symbol s USING (symbol_set_id) ORDER BY f.id, s.id"""


class Library:
    """A build of SOURCE, and a recording of it with one sample, in inlined code."""

    def __init__(self, folder, *flags):
        self.path = compile_c(SOURCE, folder / "app/libdemo.so", "-shared", "-fPIC", *flags)
        self.at = binaries.addresses(self.path)
        self.mapped = binaries.mapped(self.path)
        self.id = self.mapped.build_id
        self.trace = self.sampled_at(self.at["probe"])
        source = str(self.path.with_suffix(".c"))
        self.lines = [("innermost", source, 3, 1), ("middle", source, 5, 1)]
        self.lines.append(("hidden", source, 8, 0))

    def sampled_at(self, *addresses, **changes):
        return recording([replace(self.mapped, **changes)], addresses)

    def move(self, to):
        to.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(self.path, to)

    def split(self, debug, link=False):
        debug.parent.mkdir(parents=True, exist_ok=True)
        tool("objcopy", "--only-keep-debug", "--compress-debug-sections", self.path, debug)
        tool("objcopy", "--strip-all", *[f"--add-gnu-debuglink={debug}"] * link, self.path)

    def by_id(self, folder, suffix):
        return folder / f".build-id/{self.id[:2]}/{self.id[2:]}{suffix}"


@pytest.fixture
def library(tmp_path):
    return Library(tmp_path)


def names(trace, *flags):
    return [name for (name,) in query(trace, LEAF_NAMES, *map(str, flags)).rows]


def lines(trace, *flags):
    return query(trace, LINES, *map(str, flags)).rows


@pytest.mark.parametrize(
    "flags", [["-gdwarf-4"], ["-gdwarf-5", "-gz"], ["-Wl,-Ttext-segment=0x230000"]]
)
def test_lines_and_inlined_calls(tmp_path, flags):
    library = Library(tmp_path, *flags)
    result = query(library.trace, LINES)
    assert (result.rows, result.stderr) == (library.lines, "")
    assert names(library.trace) == ["hidden"]


@pytest.mark.parametrize("method", ["zlib-gnu", "zstd"])
def test_other_compression_of_sections(library, method):
    command = ["objcopy", f"--compress-debug-sections={method}", library.path]
    if subprocess.run(command, capture_output=True).returncode:
        pytest.skip(f"objcopy lacks {method}")
    assert lines(library.trace) == library.lines


def test_unnamed_frames_of_a_perfetto_trace(tmp_path):
    library = Library(tmp_path, "-Wl,-Ttext-segment=0x230000")
    code, rel_pc = library.mapped, library.at["probe"] - BASE
    interned = {
        5: track_events.interned("_ZN2as7writtenEv"),
        16: track_events.interned(bytes.fromhex(library.id)),
        17: track_events.interned("/data/app/base.apk!libdemo.so"),
        19: {
            1: 1,
            2: 1,
            4: code.start,
            5: code.start + code.size,
            6: 0x230000,
            7: 1,
            8: code.offset,
        },
        6: [{1: 1, 2: 1, 3: 1, 4: rel_pc}, {1: 2, 3: 1, 4: rel_pc}],
        7: {1: 1, 2: [1, 2]},
    }
    trace = protobuf.trace(profiles.start(1, {12: interned}), profiles.perf_sample(2000, {}))
    flags = ["--appPath", str(library.path.parent)]
    assert query(trace, binaries.STACKS, *flags).rows == [("_ZN2as7writtenEv;hidden", None)]
    assert lines(trace, *flags) == library.lines


def test_a_function_that_is_described_inside_another(tmp_path):
    nested = """void outer(void) {
      __attribute__((noipa)) void nested(void) { innermost(); }
      nested();
    }"""
    source = SOURCE[: SOURCE.index("INLINE void middle")] + nested
    path = compile_c(source, tmp_path / "nested.so", "-shared", "-fPIC")
    trace = recording([binaries.mapped(path)], [binaries.addresses(path)["probe"]])
    found = [(name.split(".")[0], line) for name, _, line, _ in lines(trace)]
    assert found == [("innermost", 3), ("nested", 5)]


def test_names_are_demangled_and_the_plainest_alias_wins(library):
    expected = {
        "__exported": "exported",
        "_ZN5shape4areaEii": "shape::area(int, int)",
        "_ZN4core3ptr14drop$LT$u8$GT$17h0123456789abcdefE": "core::ptr::drop<u8>",
        "_RNvCs1234_5crate4main": "crate::main",
    }
    trace = library.sampled_at(*(library.at[symbol] for symbol in expected))
    assert names(trace) == list(expected.values())


@pytest.mark.parametrize("flags", [[], ["-Wl,-z,now"], ["-Wl,-z,ibtplt"]])
def test_plt_stubs(tmp_path, flags):
    library = Library(tmp_path, *flags)
    stubs = dict(re.findall(r"(\w+) <(\w+@plt)>:", tool("objdump", "-d", library.path)))
    assert {"puts@plt", "__cxa_finalize@plt"} <= set(stubs.values())
    trace = library.sampled_at(*(BASE + int(address, 16) + 4 for address in stubs))
    assert names(trace) == list(stubs.values())


def test_a_stripped_file_gives_its_exported_names_and_advice(library):
    tool("strip", library.path)
    result = query(library.sampled_at(library.at["exported"], library.at["probe"]), LEAF_NAMES)
    assert result.rows == [("exported",), ("",)]
    assert re.fullmatch(
        r"No names for 1 frame in \S+: it is stripped.*--debugPaths.*\n", result.stderr
    )


def test_mini_debug_info(library, tmp_path):
    symbols, packed = tmp_path / "symbols", tmp_path / "symbols.xz"
    library.split(symbols)
    tool("objcopy", "--strip-debug", symbols)
    packed.write_bytes(lzma.compress(symbols.read_bytes()))
    tool("objcopy", f"--add-section=.gnu_debugdata={packed}", library.path)
    assert names(library.trace) == ["hidden"]


@pytest.mark.parametrize(
    "flag, place",
    [
        ("--sysroot", "{recorded}"),
        ("--appPath", "deep/down/libdemo.so"),
        ("--extraLibPaths", "deep/libdemo.so"),
        ("--debugPaths", ".build-id/{id[0]}{id[1]}/{rest}/elf"),
    ],
)
def test_a_moved_file_is_reported_once_and_found_by_an_option(library, tmp_path, flag, place):
    place = place.format(recorded=library.path, id=library.id, rest=library.id[2:])
    library.move(Path(f"{tmp_path}/moved/{place}"))
    again = replace(library.mapped, start=library.mapped.start + 2**32)
    trace = recording([library.mapped, again], [library.at["probe"], library.at["probe"] + 2**32])
    assert query(trace, LEAF_NAMES).stderr == (
        f"No names for 2 frames in {library.path}: not found (wanted build id {library.id}); "
        "try --sysroot, --appPath or --extraLibPaths\n"
    )
    folders = f"{tmp_path}/none:" * flag.endswith("s") + f"{tmp_path}/moved"
    assert lines(trace, flag, folders) == 2 * library.lines


def test_another_build_is_never_used(library, tmp_path, private_home):
    kept = tmp_path / "kept"
    library.move(kept)
    Library(tmp_path, "-DANOTHER", "-Wl,--build-id=0x0123456789abcdef")
    result = query(library.trace, LEAF_NAMES, "--appPath", str(library.path.parent))
    assert result.rows == [("",)]
    assert f"{library.path} has another build id" in result.stderr

    cached = library.by_id(private_home / ".debug", "/elf")
    cached.parent.mkdir(parents=True)
    kept.rename(cached)
    assert lines(library.trace) == library.lines


def test_a_short_build_id_matches_perfs_padded_one(tmp_path):
    library = Library(tmp_path, "-Wl,--build-id=md5")
    trace = library.sampled_at(library.at["probe"], build_id=library.id + 8 * "0")
    library.move(library.by_id(tmp_path / "debug", "/elf"))
    assert names(trace, "--debugPaths", tmp_path / "debug") == ["hidden"]


def test_a_deleted_file_is_replaced_only_by_the_same_build(library):
    path = f"{library.path} (deleted)"
    assert names(library.sampled_at(library.at["probe"], path=path)) == ["hidden"]
    assert names(library.sampled_at(library.at["probe"], path=path, build_id="")) == [""]


def test_a_recording_from_another_system_needs_a_build_id_or_a_sysroot(library):
    def from_system(release, build_id):
        return recording(
            [replace(library.mapped, build_id=build_id)], [library.at["probe"]], release
        )

    assert names(from_system(os.uname().release, "")) == ["hidden"]
    assert names(from_system("2.6.32-other", library.id)) == ["hidden"]
    result = query(from_system("2.6.32-other", ""), LEAF_NAMES)
    assert result.rows == [("",)] and "another system" in result.stderr
    assert names(from_system("2.6.32-other", ""), "--sysroot", "/") == ["hidden"]


def test_debug_file_by_build_id_even_without_the_binary(library, tmp_path):
    folder = tmp_path / "root/usr/lib/debug"
    library.split(library.by_id(folder, ".debug"))
    assert lines(library.trace) == []
    assert lines(library.trace, "--debugPaths", folder) == library.lines
    assert lines(library.trace, "--sysroot", tmp_path / "root") == library.lines
    library.path.unlink()
    assert lines(library.trace, "--debugPaths", folder) == library.lines


@pytest.mark.parametrize("identity", ["sha1", "none"])
@pytest.mark.parametrize("folder", [".", ".debug", "symbols"])
def test_debug_link(tmp_path, identity, folder):
    library = Library(tmp_path, f"-Wl,--build-id={identity}")
    debug = library.path.parent / folder / "demo.dbg"
    library.split(debug, link=True)
    assert lines(library.trace, "--debugPaths", "symbols") == library.lines

    Library(tmp_path / "other", f"-Wl,--build-id={identity}", "-O1").split(debug)
    result = query(library.trace, LEAF_NAMES, "--debugPaths", "symbols")
    assert result.rows == [("",)] and "demo.dbg is of another build" in result.stderr


@pytest.mark.skipif(not shutil.which("dwz"), reason="dwz is not installed")
def test_dwarf_that_dwz_has_moved_to_a_shared_file(library, tmp_path):
    twin, shared = shutil.copy(library.path, tmp_path / "twin"), tmp_path / "shared.debug"
    tool("dwz", "-m", shared, library.path, twin)
    assert lines(library.trace) == library.lines

    (tmp_path / "debug").mkdir()
    shutil.move(shared, tmp_path / "debug")
    os.mkfifo(shared)
    assert names(library.trace) == ["hidden"]
    assert lines(library.trace, "--debugPaths", tmp_path / "debug") == library.lines


def test_only_regular_files_are_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    os.mkfifo(tmp_path / "perf-1.map")
    paths = [tmp_path / "pipe", tmp_path / "perf-1.map", tmp_path, "/two\nlines"]
    mappings = [Mapped(path, BASE + 4096 * i, 4096) for i, path in enumerate(paths)]
    result = query(recording(mappings, [code.start for code in mappings]), LEAF_NAMES)
    assert result.rows == 4 * [("",)]
    assert len(result.stderr.splitlines()) == 4


@pytest.mark.parametrize("compression", ["-gz=none", "-gz=zlib"])
def test_a_corrupt_file_costs_only_its_own_names(tmp_path, compression):
    library = Library(tmp_path, compression)
    content = library.path.read_bytes()
    rng = random.Random(4)
    mappings, samples = [library.mapped], [library.at["probe"]]
    for index in range(1, 200):
        damaged = bytearray(content[: rng.randrange(len(content))] if index % 5 == 0 else content)
        used = [at for at, byte in enumerate(damaged) if byte]
        for at in rng.sample(used, min(len(used), rng.choice([1, 10, 100]))):
            damaged[at] = rng.choice([0, 0xFF, rng.randrange(256)])
        path = tmp_path / f"damaged{index}"
        path.write_bytes(damaged)
        shift = index << 24
        start = library.mapped.start + shift
        mappings.append(replace(library.mapped, path=path, start=start, build_id=""))
        samples += [library.at["probe"] + shift, start + 0x34]
    found = names(recording(mappings, samples))
    assert len(found) == len(samples) and found[0] == "hidden"


def uploaded_names(trace, *flags):
    with rpc_client.Daemon(*flags) as daemon, daemon.http() as client:
        client.load([trace])
        return [name for (name,) in client.query(LEAF_NAMES).rows]


def test_an_upload_reads_only_what_it_identifies_or_the_operator_names(library, tmp_path):
    def unidentified(path):
        return library.sampled_at(library.at["probe"], build_id="", path=path)

    root = tmp_path / "root"
    root.mkdir()
    (root / "link.so").symlink_to(library.path)
    shutil.copy(library.path, root / "copy.so")
    assert names(unidentified(library.path)) == ["hidden"]
    assert uploaded_names(library.trace) == ["hidden"]
    assert uploaded_names(unidentified(library.path)) == [""]
    for flag in "--sysroot", "--appPath":
        assert uploaded_names(unidentified("/copy.so"), flag, root) == ["hidden"]
        for path in library.path, "/link.so", "/../app/libdemo.so":
            assert uploaded_names(unidentified(path), flag, root) == [""]
    assert uploaded_names(unidentified("/../app/../root/copy.so"), "--sysroot", root) == [""]


@pytest.fixture
def debuginfod(monkeypatch):
    """A server on loopback: what it serves by path, and the paths that it was asked for."""
    files, asked = {}, []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            content = files.get(self.path, b"")
            self.send_response(200 if content else 404)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield files, asked
        server.shutdown()


def test_debuginfod_is_asked_only_with_its_flag(library, tmp_path, debuginfod):
    files, asked = debuginfod
    library.split(tmp_path / "debug")
    files[f"/buildid/{library.id}/debuginfo"] = (tmp_path / "debug").read_bytes()
    files[f"/buildid/{library.id}/executable"] = library.path.read_bytes()
    library.path.unlink()
    assert (names(library.trace), asked) == ([""], [])
    if not ctypes.util.find_library("debuginfod"):
        pytest.skip("libdebuginfod is not installed")
    assert lines(library.trace, "--debuginfod") == library.lines
    assert sorted(asked) == sorted(files)


def test_debuginfod_without_servers_says_so(library):
    library.path.unlink()
    assert (
        "DEBUGINFOD_URLS names no server" in query(library.trace, "SELECT 1", "--debuginfod").stderr
    )
