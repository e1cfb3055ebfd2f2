"""Writes CTF traces as LTTng lays them out. An event's class follows from its first values."""

import struct
import uuid
from dataclasses import dataclass, field
from pathlib import Path

BOOT = "11111111-2222-4333-8444-555555555555"
WALL_OFFSET = 1_700_000_000 * 10**9
PACKET_BYTES = 4096
HEADER_BYTES = 84
INT64 = "integer { size = 64; align = 8; signed = 1; }"


@dataclass(frozen=True)
class Declared:
    """A field of any type: its declaration, with NAME for its name, and its bytes."""

    declaration: str
    data: bytes


Field = int | float | str | list[int] | Declared
Fields = dict[str, Field]


@dataclass(frozen=True)
class Event:
    ts: int
    name: str
    fields: Fields
    context: Fields


def event(ts: int, name: str, /, context: Fields | None = None, **fields: Field) -> Event:
    return Event(ts, name, fields, context or {})


def switch(ts: int, prev: int, to: int, state: int = 1) -> Event:
    leaving: Fields = {"comm": f"t{prev}", "tid": prev, "prio": 20, "state": state}
    entering: Fields = {"comm": f"t{to}", "tid": to, "prio": 20}
    fields = {f"prev_{key}": value for key, value in leaving.items()}
    fields |= {f"next_{key}": value for key, value in entering.items()}
    return Event(ts, "sched_switch", fields, {})


def call(ts: int, name: str, ret: int, /, **arguments: Field) -> list[Event]:
    """A system call that takes 5 ns."""
    entry = Event(ts, f"syscall_entry_{name}", arguments, {})
    return [entry, event(ts + 5, f"syscall_exit_{name}", ret=ret)]


def _declared(value: Field) -> Declared:
    if isinstance(value, Declared):
        return value
    if isinstance(value, str):
        return Declared("string NAME;", value.encode() + b"\0")
    if isinstance(value, float):
        real = "floating_point { exp_dig = 11; mant_dig = 53; align = 8; } NAME;"
        return Declared(real, struct.pack("<d", value))
    if isinstance(value, list):
        sequence = f"uint32_t _NAME_length; {INT64} NAME[_NAME_length];"
        return Declared(sequence, struct.pack(f"<I{len(value)}q", len(value), *value))
    return Declared(f"{INT64} NAME;", struct.pack("<q", value))


def _structure(fields: Fields) -> str:
    members = (_declared(v).declaration.replace("NAME", f"_{k}") for k, v in fields.items())
    return f"struct {{ {' '.join(members)} }}"


@dataclass
class Trace:
    """One trace. Writing it to several folders makes the chunks of a rotation."""

    domain: str = "kernel"
    version: tuple[int, int, int] = (2, 13, 0)
    release: str = "6.1.0"
    boot: str = BOOT
    env: dict[str, int | str] = field(default_factory=dict)
    id: uuid.UUID = field(default_factory=uuid.uuid4)
    classes: dict[str, tuple[int, Event]] = field(default_factory=dict)

    def encode(self, item: Event) -> bytes:
        number, _ = self.classes.setdefault(item.name, (len(self.classes), item))
        values = [*item.context.values(), *item.fields.values()]
        return struct.pack("<HQ", number, item.ts) + b"".join(_declared(v).data for v in values)

    def frame(
        self, body: bytes, span: tuple[int, int], cpu: int, number: int, discarded: int = 0
    ) -> bytes:
        """A packet of encoded events. `discarded` counts from the start of the stream."""
        content = HEADER_BYTES + len(body)
        size = -(-content // PACKET_BYTES) * PACKET_BYTES
        header = struct.pack("<I16sIQ", 0xC1FC1FC1, self.id.bytes, 0, cpu)
        context = struct.pack("<6QI", *span, content * 8, size * 8, number, discarded, cpu)
        return (header + context + body).ljust(size, b"\0")

    def packet(self, events: list[Event], cpu: int = 0, number: int = 0, lost: int = 0) -> bytes:
        body = b"".join(map(self.encode, events))
        return self.frame(body, (events[0].ts, events[-1].ts), cpu, number, lost)

    def text(self) -> str:
        env = {"hostname": "box", "domain": self.domain, **self.env}
        env["tracer_name"] = "lttng-modules" if self.domain == "kernel" else "lttng-ust"
        parts = ("tracer_major", "tracer_minor", "tracer_patchlevel")
        env.update(zip(parts, self.version, strict=True))
        if self.domain == "kernel":
            env["kernel_release"] = self.release
        settings = "".join(f"\t{key} = {value!r};\n" for key, value in env.items())
        settings = settings.replace("'", '"')
        text = "/* CTF 1.8 */\n"
        for bits in (8, 16, 32, 64):
            text += f"typealias integer {{ size = {bits}; align = 8; }} := uint{bits}_t;\n"
        text += f"""trace {{
\tmajor = 1; minor = 8; byte_order = le;
\tuuid = "{self.id}";
\tpacket.header := struct {{
\t\tuint32_t magic; uint8_t uuid[16]; uint32_t stream_id; uint64_t stream_instance_id;
\t}};
}};
env {{
{settings}}};
clock {{
\tname = "monotonic";
\tuuid = "{self.boot}";
\tfreq = 1000000000; offset = {WALL_OFFSET};
}};
typealias integer {{ size = 64; align = 8; map = clock.monotonic.value; }} := time_t;
stream {{
\tid = 0;
\tevent.header := struct {{ uint16_t id; time_t timestamp; }};
\tpacket.context := struct {{
\t\ttime_t timestamp_begin; time_t timestamp_end; uint64_t content_size; uint64_t packet_size;
\t\tuint64_t packet_seq_num; uint64_t events_discarded; uint32_t cpu_id;
\t}};
}};
"""
        for name, (number, first) in self.classes.items():
            text += f'event {{ name = "{name}"; id = {number}; stream_id = 0;\n'
            text += f"context := {_structure(first.context)};\n" if first.context else ""
            text += f"fields := {_structure(first.fields)}; }};\n"
        return text

    def metadata(self) -> bytes:
        """In packets so small that they cut the text in many places."""
        text = self.text().encode()
        packets = []
        for part in (text[at : at + 200] for at in range(0, len(text), 200)):
            sizes = ((37 + len(part)) * 8, 256 * 8)
            header = struct.pack("<I16s3I5B", 0x75D11D57, self.id.bytes, 0, *sizes, 0, 0, 0, 1, 8)
            packets.append((header + part).ljust(256, b"\0"))
        return b"".join(packets)

    def write_files(self, folder: Path, files: dict[str, bytes]) -> Path:
        folder.mkdir(parents=True, exist_ok=True)
        for name, data in (files | {"metadata": self.metadata()}).items():
            (folder / name).write_bytes(data)
        return folder

    def write(self, folder: Path, *cpus: list[Event]) -> Path:
        """One packet for each CPU."""
        files = {f"channel0_{cpu}": self.packet(events, cpu) for cpu, events in enumerate(cpus)}
        return self.write_files(folder, files)
