"""Names from the kernel's own ELF files: vmlinux and modules."""

import pytest

from tests.support import binaries
from tests.support.binaries import LEAF_NAMES, Mapped, compile_c, recording
from tests.support.shell import query

SOURCE = r"""
__asm__(".text\n.globl _text\n_text: nop");
static inline __attribute__((always_inline)) void relax(void) { __asm__ volatile("probe: nop"); }
void do_idle(void) { relax(); }
__attribute__((section(".init.text"))) void setup(void) { __asm__ volatile(".skip 64, 0"); }
"""
TEXT, MODULE = 0xFFFFFFFF9A000000, 0xFFFFFFFFC0700000
LINES = """
    SELECT s.name, line_number FROM stack_profile_frame
    JOIN stack_profile_symbol s USING (symbol_set_id) ORDER BY s.id"""


def kernel_trace(image, build_id):
    at = binaries.addresses(image)
    mapped = Mapped("[kernel.kallsyms]_text", TEXT, 0x1000, TEXT, build_id)
    return recording([mapped], [TEXT + at["probe"] - at["_text"]])


@pytest.fixture
def image(tmp_path):
    flags = ["-nostdlib", "-static", "-Wl,-e,do_idle", "-Wl,--build-id=0x" + "ab" * 20]
    return compile_c(SOURCE, tmp_path / "linux/vmlinux", *flags)


def test_vmlinux_gives_names_and_lines_wherever_it_was_loaded(image):
    trace = kernel_trace(image, "ab" * 20)
    result = query(trace, LINES, "--appPath", str(image.parent))
    assert (result.rows, result.stderr) == ([("relax", 3), ("do_idle", 4)], "")


def test_vmlinux_of_another_build_is_not_used(image):
    result = query(kernel_trace(image, "cd" * 20), LEAF_NAMES, "--appPath", str(image.parent))
    assert result.rows == [("",)]
    assert "vmlinux" in result.stderr


@pytest.mark.parametrize(("build_id", "name"), [("ab" * 20, "do_idle"), ("cd" * 20, "")])
def test_a_module_is_named_from_its_file(tmp_path, build_id, name):
    flags = ["-nostdlib", "-r", "-Wl,--build-id=0x" + "ab" * 20]
    module = compile_c(SOURCE, tmp_path / "lib/modules/6.1/idle.ko", *flags)
    mapped = Mapped("/lib/modules/6.1/idle.ko", MODULE, 0x1000, 0, build_id)
    offset = binaries.addresses(module)["probe"] - binaries.BASE
    trace = recording([mapped], [MODULE + offset])
    assert query(trace, LEAF_NAMES, "--sysroot", str(tmp_path)).rows == [(name,)]
