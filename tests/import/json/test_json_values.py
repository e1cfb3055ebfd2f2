"""Holds the hand-written scanner against Python's json and decimal modules."""

import json
import math
import random
import struct
from decimal import ROUND_HALF_UP, Decimal

import pytest

from tests.support.shell import query

ALPHABET = 'abc xyz{}[],:"\\/\b\f\n\r\t\x01é€😀'
ARGS = """SELECT s.id, key, value_type, coalesce(int_value, real_value, string_value)
    FROM slice s JOIN args USING (arg_set_id) ORDER BY s.id, args.id"""
LAYOUTS = [
    {"separators": (",", ":")},
    {"ensure_ascii": False},
    {"indent": 9, "separators": (" ,", " : ")},
]


def random_text(rng):
    return "".join(rng.choices(ALPHABET, k=rng.choice([0, 1, 5, 15, 16, 17, 40])))


def random_value(rng, depth):
    kind = rng.randrange(8 if depth < 4 else 6)
    if kind == 0:
        return rng.choice([True, False, None])
    if kind == 1:
        return rng.randrange(-(2**63), 2**63) >> rng.randrange(64)
    if kind == 2:
        return round(rng.uniform(-1e6, 1e6), rng.randrange(12))
    if kind == 3:
        (real,) = struct.unpack("d", rng.randbytes(8))
        return real if math.isfinite(real) else 0.0
    if kind < 6:
        return random_text(rng)
    values = [random_value(rng, depth + 1) for _ in range(rng.randrange(5))]
    return values if kind == 6 else {random_text(rng): value for value in values}


def leaves(key, value):
    if isinstance(value, dict):
        for member, inner in value.items():
            yield from leaves(f"{key}.{member}", inner)
    elif isinstance(value, list):
        for index, inner in enumerate(item for item in value if item is not None):
            yield from leaves(f"{key}[{index}]", inner)
    elif value is not None:
        yield key, {bool: "bool", int: "int", float: "real", str: "string"}[type(value)], value


@pytest.mark.parametrize("seed", range(6))
def test_args_are_what_python_reads(seed):
    rng = random.Random(seed)
    events = []
    for ts in range(400):
        members = [("ph", "i"), ("ts", ts), ("tid", 1), ("name", random_text(rng))]
        members += [("args", {"v": random_value(rng, 0)}), ("unknown", random_value(rng, 0))]
        events.append(dict(rng.sample(members, len(members))))
    document = {"before": random_value(rng, 0), "traceEvents": events, "after": events}
    text = json.dumps(document, **LAYOUTS[seed % len(LAYOUTS)])

    events = json.loads(text)["traceEvents"]
    args = [(i, *leaf) for i, event in enumerate(events) for leaf in leaves("args", event["args"])]
    result = query(text, ARGS)
    assert result.rows == args
    assert "json_" not in result.stderr
    assert query(text, "SELECT name FROM slice").rows == [
        (event["name"] or "[No name]",) for event in events
    ]


def test_times_are_exact():
    rng = random.Random(1)
    spellings = ["0", "0.0005", "0.00049", "9223372036854775.806", "1e-400", "0e400", "12E+2"]
    for _ in range(2000):
        whole = rng.randrange(10 ** rng.randrange(1, 16))
        fraction = "".join(rng.choices("0459", k=rng.randrange(1, 25)))
        exact = Decimal(f"{whole}.{fraction}")
        spellings.append(rng.choice([str(whole), f"{exact:f}", f"{exact:e}", f'"{exact}"']))
    trace = ",".join(f'{{"ph":"i","tid":{i + 1},"ts":{ts}}}' for i, ts in enumerate(spellings))
    expected = [
        Decimal(ts.strip('"')).quantize(Decimal("0.001"), ROUND_HALF_UP) for ts in spellings
    ]
    assert query(f"[{trace}]", "SELECT ts FROM slice").rows == [
        (int(ts * 1000),) for ts in sorted(expected)
    ]


@pytest.mark.parametrize(
    ("written", "kind", "value"),
    [
        (r'"C:\users\x"', "string", r"C:\users\x"),
        (r'"\ud83d \ude80"', "string", "\ufffd \ufffd"),
        ('"two\nlines"', "string", "two\nlines"),
        ("0x7f3a", "string", "0x7f3a"),
        ("NaN", "real", None),
        ("-Infinity", "real", -math.inf),
        ("007", "int", 7),
        ("-9223372036854775808", "int", -(2**63)),
        ("18446744073709551615", "uint", -1),
        ("18446744073709551616", "real", 2.0**64),
        ("0." + "0" * 200 + "25", "real", 2.5e-201),
    ],
)
def test_values_beyond_the_standard_or_at_its_edges(written, kind, value):
    trace = f'[{{"ph":"i","tid":1,"ts":1,"args":{{"v":{written},}},}}]'
    assert query(trace, ARGS).rows == [(0, "args.v", kind, value)]
