"""Feeds seeded batches, whole and damaged, to the `_native` on the path: see test_native.py."""

import random
import struct
import sys

import _native

from tests.support import protobuf

NULL, INTEGER, REAL, TEXT, BLOB = range(1, 6)


def make_cell(dice, kind):
    data = dice.randbytes(dice.choice([0, 1, 3, 15, 16, 31, 32, 200]))
    return {
        NULL: None,
        INTEGER: dice.choice([0, -1, 2**63 - 1, -(2**63), dice.getrandbits(dice.randrange(63))]),
        REAL: dice.random(),
        TEXT: data.replace(b"\0", b"").decode(errors="surrogateescape"),
        BLOB: data,
    }[kind]


def make_batch(dice, width):
    choices = [
        dice.sample([INTEGER, *range(1, 6)], dice.choice([1, 1, 2, 5])) for _ in range(width)
    ]
    kinds = [
        dice.choice(each) for _ in range(dice.choice([0, 1, 3, 9, 17, 70])) for each in choices
    ]
    cells = [make_cell(dice, kind) for kind in kinds]

    def of(wanted):
        return [cell for cell, kind in zip(cells, kinds, strict=True) if kind == wanted]

    fields = [
        protobuf.field(1, bytes(kinds)),
        protobuf.field(2, b"".join(protobuf.varint(each % 2**64) for each in of(INTEGER))),
        protobuf.field(3, b"".join(struct.pack("<d", each) for each in of(REAL))),
        protobuf.field(
            5, "".join(f"{each}\0" for each in of(TEXT)).encode(errors="surrogateescape")
        ),
        protobuf.field(7, 0),
    ]
    dice.shuffle(fields)
    at = dice.randrange(len(fields) + 1)
    fields[at:at] = [protobuf.field(4, each) for each in of(BLOB)]
    return b"".join(fields), cells


def damage(dice, batch):
    at = dice.randrange(len(batch))
    byte = bytes([dice.choice([0, 1, 4, 5, 6, 0x0A, 0x22, 0x7F, 0x80, 0xFF, dice.randrange(256)])])
    head, tail = batch[:at], batch[at + 1 :]
    return dice.choice([head, head + tail, head + byte + tail, head + byte * 11 + tail, batch * 2])


def reply(batch):
    return protobuf.field(203, protobuf.field(3, batch))


def through_cells(batches, width):
    return [cell for batch in batches for cell in _native.read_cells(reply(batch), width)]


def through_lanes(batches, width):
    row_count, lanes = _native.read_lanes(map(reply, batches), width)
    cells = [None] * (row_count * width)
    for column, kind, cell_count, (validity, words, *data) in lanes:
        numbers = memoryview(words).cast("d" if kind == REAL else "q").tolist()
        rows = [r for r in range(row_count) if validity[r // 8] >> r % 8 & 1]
        assert len(rows) == cell_count
        assert not data or (numbers == sorted(numbers) and numbers[-1] == len(data[0]))
        for row in rows:
            cell = bytes(data[0][numbers[row] : numbers[row + 1]]) if data else numbers[row]
            text = cell.decode(errors="surrogateescape") if kind == TEXT else None
            cells[row * width + column] = cell if text is None else text
    return cells


def outcome(function, *arguments):
    try:
        return repr(function(*arguments))
    except ValueError:
        return None


def main(rounds):
    dice, refused = random.Random(1), 0
    for _ in range(rounds):
        width = dice.choice([1, 2, 3, 4, 11])
        (first, head), (second, tail) = make_batch(dice, width), make_batch(dice, width)
        for decode in (through_cells, through_lanes):
            assert outcome(decode, (first, second), width) == repr(head + tail)
        for _ in range(10):
            batches, claimed = (first, damage(dice, second)), dice.choice([width] * 9 + [0, 7])
            found = outcome(through_cells, batches, claimed)
            assert found == outcome(through_lanes, batches, claimed), (batches, claimed)
            envelope = damage(dice, reply(batches[1]))
            outcome(_native.read_field, envelope, dice.random() < 0.5, 203, 3, dice.randrange(8))
            outcome(_native.read_lanes, [envelope], width)
            refused += found is None
    many = protobuf.field(1, bytes([INTEGER] * 20_000)) + protobuf.field(2, b"\7" * 20_000)
    assert through_lanes([many] * 8, 1) == [7] * 160_000
    assert not outcome(
        through_lanes, [protobuf.field(1, b"\2") + protobuf.field(2, bytes(9999))], 1
    )
    print(refused)


if __name__ == "__main__":
    main(int(sys.argv[1]))
