"""What simpleperf adds to perf.data: symbols in three forms, its own records, time off the CPU."""

import struct

import pytest

from tests.support import perf_data as p
from tests.support.shell import query

EVENT = p.Event(p.USUAL | p.CALLCHAIN | p.ID)
KERNEL, MODULE, ELF, DEX, SYMBOL_MAP = range(5)


def meta_info(**values):
    return b"".join(f"{key}\0{value}\0".encode() for key, value in values.items())


def own_record(kind, body):
    size = 8 + len(body)
    return struct.pack("<IHH", kind, size >> 16, size & 0xFFFF) + body


def older_entry(path, kind, lowest, lowest_offset, address, name):
    entry = path.encode() + b"\0" + struct.pack("<IQIQI", kind, lowest, 1, address, 0x10)
    entry += name.encode() + b"\0" + (p.u32s(0) if kind == DEX else p.words(lowest_offset))
    return p.u32s(len(entry)) + entry


def newer_entry(path, kind, lowest, lowest_offset, address, name):
    def varint(value):
        return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)

    def field(number, value):
        if isinstance(value, int):
            return varint(number << 3) + varint(value)
        return varint(number << 3 | 2) + varint(len(value)) + value

    entry = field(1, path.encode()) + field(2, kind) + field(3, lowest)
    entry += field(4, field(1, address) + field(2, 0x10) + field(3, name.encode()))
    entry += field(7 if kind == MODULE else 6, field(1, lowest_offset))
    return p.u32s(len(entry)) + entry


@pytest.mark.parametrize(("feature", "entry"), [(128, older_entry), (132, newer_entry)])
def test_embedded_symbols_name_each_kind_of_code(feature, entry):
    files = [
        entry("[kernel.kallsyms]", KERNEL, 0, 0, 0x9_0100, "schedule"),
        entry("/no/wlan.ko", MODULE, 0x40, 0x80, 0x100, "wlan_poll"),
        entry("/no/lib.so", ELF, 0x5000, 0x4000, 0x5100, "_ZN3art6Thread3RunEv"),
        entry("/no/base.apk!/classes.dex", DEX, 0, 0, 0x3100, "com.example.Main.run"),
        entry("/no/jit_app_cache:0-9", ELF, 0, 0, 0x3100, "com.example.Main.hot"),
        entry("perf-10.map", SYMBOL_MAP, 0, 0, 0x4100, "script"),
    ]
    user = [0x1100, 0x210F, 0x3100, 0x4100, 0x1110]
    records = [
        EVENT.mmap("[kernel.kallsyms]", 0, 2**64 - 1, mode=p.KERNEL),
        EVENT.mmap("/no/wlan.ko", 0xA_0000, mode=p.KERNEL),
        EVENT.mmap("[bpf]", 0, 2**64 - 1, mode=p.KERNEL),
        EVENT.mmap2("/no/lib.so", 0x1000, 0x4000),
        EVENT.mmap2("/no/base.apk!/classes.dex", 0x2000, 0x3000, protection=1),
        EVENT.mmap2("/no/jit_app_cache:0-9", 0x3000, protection=0x4004),
        EVENT.mmap2("perf-10.map", 0x4000),
        EVENT.sample(1, chain=[p.IN_KERNEL, 0x9_0100, 0xA_0140, p.IN_USER, *user]),
    ]
    assert query(p.as_file([EVENT], records, {feature: b"".join(files)}), p.STACKS).value == (
        "/no/lib.so+4110 script com.example.Main.hot com.example.Main.run art::Thread::Run() "
        "wlan_poll schedule"
    )


@pytest.mark.parametrize("is_split", [False, True])
def test_symbols_in_records(is_split):
    text = "".join(f"{0x9_0000 + 16 * n:x} {'td'[n % 2]} f{n}\t[core]\n" for n in range(4000))
    kallsyms = own_record(32769, p.sized(text))
    pieces = [own_record(32772, kallsyms[at : at + 65000]) for at in range(0, len(kallsyms), 65000)]
    records = [
        *([*pieces, own_record(32773, b"")] if is_split else [kallsyms]),
        own_record(32770, p.words(ELF, 7, 0x500) + p.padded("/no/app")),
        own_record(32771, p.words(0x510, 8, 7) + p.padded("main")),
        EVENT.mmap("[kernel.kallsyms]", 0, 2**64 - 1, mode=p.KERNEL),
        EVENT.mmap("/no/app", 0x1000),
        EVENT.sample(1, chain=[p.IN_KERNEL, 0x9_0000 + 16 * 3999, p.IN_USER, 0x1010]),
    ]
    assert len(pieces) == 2
    assert query(p.as_file([EVENT], records), p.STACKS).value == "main f3998"


def test_first_mappings_in_a_feature():
    features = {134: EVENT.mmap("/no/app", 0x1000)}
    assert (
        query(p.as_file([EVENT], [EVENT.sample(1, 0x1008)], features), p.STACKS).value
        == "/no/app+8"
    )


@pytest.mark.parametrize("off_cpu", [False, True])
def test_cpu_clock_with_sched_switch_and_frame_pointers(off_cpu):
    switch = p.Event(EVENT.fields | p.RAW, type=2, config=91, id=2)
    on_new_cpu = p.Event(switch.fields, id=3)
    formats = p.tracing_data("sched", "sched_switch", 91, ["pid_t next_pid;8;4;1"])
    raw = bytes(8) + p.u32s(11)
    records = [
        own_record(32777, p.u32s(len(formats)) + formats),
        own_record(32774, p.words(1, 1, 3)),
        EVENT.sample(100, period=50, chain=[p.IN_USER, 0x10, 0x20]),
        switch.sample(110, period=1, chain=[p.IN_USER, 0x11, 0x20], raw=raw),
        EVENT.switch(150, 10, "in"),
        on_new_cpu.sample(200, period=1, chain=[p.IN_USER, 0x11, 0x20], raw=raw),
        EVENT.sample(900, period=50, chain=[p.IN_USER, 0x10, 0x20]),
    ]
    info = meta_info(
        event_type_info="cpu-clock,1,0\nsched:sched_switch,2,91", trace_offcpu=str(off_cpu).lower()
    )
    trace = p.as_file([EVENT, switch], records, {129: info})
    running = ("cpu-clock", 50, "nanoseconds", "simpleperf")
    leaving = [
        ("sched:sched_switch", *((ns, "nanoseconds") if off_cpu else (1, "count")), "simpleperf")
        for ns in (40, 700)
    ]
    rows = query(trace, "SELECT event, weight, unit, source FROM profile_sample").rows
    assert rows == [running, *leaving, running]
    assert query(trace, p.STACKS).rows == [("+20 +10",), ("+20 +11",), ("+20 +11",), ("+20 +10",)]
    assert (
        query(trace, "SELECT sum(extract_arg(arg_set_id, 'next_pid')) FROM ftrace_event").value
        == 22
    )
