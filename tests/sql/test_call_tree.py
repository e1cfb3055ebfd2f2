"""call_tree() and call_tree_functions(), by example and against a model on seeded random stacks."""

import json
import random
from collections import defaultdict

import pytest

from tests.support.pprof_files import pprof
from tests.support.shell import failure, query

STACKS = """\
main;parse;read 30
main;parse 10
main;draw;read 5
main;draw;draw;draw;fill 50
idle 5
"""
ALL = "'profile_sample'"


def tree(trace, arguments, columns="depth, name, self_weight, total_weight"):
    return query(trace, f"SELECT {columns} FROM call_tree{arguments}").rows


def test_top_down_lists_the_heaviest_child_first():
    assert tree(
        STACKS, f"({ALL})", "id, parent_id, name, self_weight, total_weight, total_count"
    ) == [
        (0, None, "[all]", 0, 100, 5),
        (1, 0, "main", 0, 95, 4),
        (2, 1, "draw", 0, 55, 2),
        (3, 2, "draw", 0, 50, 1),
        (4, 3, "draw", 0, 50, 1),
        (5, 4, "fill", 50, 50, 1),
        (6, 2, "read", 5, 5, 1),
        (7, 1, "parse", 10, 40, 2),
        (8, 7, "read", 30, 30, 1),
        (9, 0, "idle", 5, 5, 1),
    ]


def test_functions_count_recursion_once():
    sql = f"SELECT name, self_weight, total_weight, total_count FROM call_tree_functions({ALL})"
    assert query(STACKS, sql).rows == [
        ("fill", 50, 50, 1),
        ("read", 35, 35, 2),
        ("parse", 10, 40, 2),
        ("idle", 5, 5, 1),
        ("main", 0, 95, 4),
        ("draw", 0, 55, 2),
    ]


def test_callers_by_name_and_by_id():
    expected = [(0, "read", 35, 35), (1, "parse", 0, 30), (1, "draw", 0, 5)]
    assert tree(STACKS, f"({ALL}, 'callers', 'read') WHERE max_depth = 1") == expected
    by_id = f"(SELECT function_id FROM call_tree_functions({ALL}) WHERE name = 'read')"
    assert tree(STACKS, f"({ALL}, 'callers', {by_id}) WHERE max_depth = 1") == expected
    assert tree(STACKS, f"({ALL}, 'callers', 'absent')") == []


def test_zoom_moves_the_base_of_shares():
    columns = "name, total_weight, pruned_weight"
    assert tree(STACKS, f"({ALL}) WHERE min_share = 0.52", columns) == [
        ("[all]", 100, 5),
        ("main", 95, 40),
        ("draw", 55, 55),
    ]
    ids = dict(tree(STACKS + "other 1\n", f"({ALL})", "name, function_id"))
    zoom = f"zoom = '{ids['main']},{ids['parse']}'"
    assert tree(STACKS, f"({ALL}) WHERE min_share = 0.52 AND {zoom}", columns) == [
        ("[all]", 100, 5),
        ("main", 95, 55),
        ("parse", 40, 0),
        ("read", 30, 0),
    ]
    assert all(0 <= value < 2**53 for value in ids.values() if value is not None)


def test_search_sees_what_is_pruned():
    arguments = f"({ALL}) WHERE search = '(?i)^READ|idle' AND max_depth = 1"
    assert tree(STACKS, arguments, "name, is_match, matched_weight") == [
        ("[all]", 0, 40),
        ("main", 0, 35),
        ("idle", 1, 5),
    ]


def test_options_may_change_within_a_join():
    sql = f"""SELECT share, count(*) FROM (SELECT 0.52 AS share UNION ALL SELECT 0.9)
              JOIN call_tree({ALL}) ON min_share = share GROUP BY 1"""
    assert query(STACKS, sql).rows == [(0.52, 3), (0.9, 2)]
    sql = f"""SELECT p.name FROM call_tree({ALL}) AS c JOIN call_tree({ALL}) AS p
              ON p.id = c.parent_id WHERE c.name = 'read' ORDER BY 1"""
    assert query(STACKS, sql).rows == [("draw",), ("parse",)]


def test_inlined_functions_are_nodes_with_their_lines():
    main = [("main", "main.c", 7)]
    trace = pprof(
        [
            ([main, [("work", "work.c", 20), ("helper", "util.h", 3)]], 8),
            ([main, [("work", "work.c", 25)]], 2),
        ]
    )
    columns = "name, source_file, line_number, self_weight, total_weight"
    assert tree(trace, f"({ALL}) WHERE depth > 0", columns) == [
        ("main", "main.c", 7, 0, 10),
        ("work", "work.c", 20, 2, 10),
        ("helper", "util.h", 3, 8, 8),
    ]
    sql = f"SELECT line_number, total_weight FROM call_tree_functions({ALL})"
    assert query(trace, f"{sql} WHERE detail = 'line' AND name = 'work'").rows == [(25, 2), (20, 8)]


def test_samples_need_no_stack_and_no_weight():
    rows = "('SELECT NULL AS callsite_id UNION ALL SELECT NULL -- a comment')"
    assert tree(STACKS, rows) == [(0, "[all]", 0, 2), (1, "[unknown]", 2, 2)]
    assert tree(STACKS, "('profile_sample WHERE 0')") == [(0, "[all]", 0, 0)]


def slices(*events):
    return json.dumps(
        [
            {"name": name, "ts": ts, "pid": 1, "tid": 1}
            | ({"ph": "B"} if dur is None else {"ph": "X", "dur": dur})
            for name, ts, dur in events
        ]
    )


def test_slices_weigh_their_own_time():
    trace = slices(
        ("frame", 0, 10), ("layout", 1, 6), ("text", 2, 1), ("frame", 20, None), ("layout", 21, 4)
    )
    columns = "name, self_weight / 1000, total_weight / 1000, self_count"
    assert tree(trace, "('slice') WHERE depth > 0", columns) == [
        ("frame", 5, 15, 2),
        ("layout", 9, 10, 2),
        ("text", 1, 1, 1),
    ]
    assert tree(trace, "('slice WHERE name != ''layout''') WHERE depth > 0", columns) == [
        ("frame", 14, 15, 2),
        ("layout", 0, 1, 0),
        ("text", 1, 1, 1),
    ]


@pytest.mark.parametrize("direction", ["'top_down'", "'bottom_up'", "'callers', 'f'"])
def test_deep_stacks(direction):
    depth = 100_000
    trace = pprof([([[("g", "g.c", 1)]], 1), ([[("f", "f.c", 1)]] * depth, 3)])
    rows = tree(trace, f"({ALL}, {direction}) WHERE name = 'f'", "count(*), min(total_weight)")
    assert rows == [(depth, 3)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("('absent')", "call_tree: no such table: absent"),
        ("('thread')", "need a column callsite_id, or slice_id and dur"),
        ("('SELECT 99 AS callsite_id')", "no row with id 99 in stack_profile_callsite"),
        ("('SELECT ''a'' AS callsite_id')", "callsite_id must be an integer"),
        ("('SELECT 0 AS callsite_id, ''a'' AS weight')", "weight must be a number"),
        ("('SELECT callsite_id, 1 << 62 AS weight FROM profile_sample')", "more than 64 bits"),
        (f"({ALL}, 'sideways')", "direction must be"),
        (f"({ALL}, 'callers')", "take a focus"),
        (f"({ALL}) WHERE min_share = 5", "min_share must be"),
        (f"({ALL}) WHERE max_depth = -1", "max_depth must be"),
        (f"({ALL}) WHERE zoom = '1;2'", "zoom must be"),
        (f"({ALL}) WHERE detail = 'file'", "detail must be"),
        (f"({ALL}) WHERE search = '('", "regexp"),
        ("('circle')", "in a circle"),
        ("", "argument 1 is missing"),
    ],
)
def test_errors_name_their_cause(arguments, message):
    circle = "CREATE VIEW circle AS SELECT id AS callsite_id FROM call_tree('circle');"
    assert message in failure(STACKS, f"{circle} SELECT * FROM call_tree{arguments}")


def path_of(stack, direction):
    """A stack as the tree shows it, and the position of its leaf in that."""
    if direction == "top_down":
        return ("[all]", *stack), len(stack)
    if direction == "bottom_up":
        return ("[all]", *stack[::-1]), 1
    if "c" not in stack:
        return (), None
    if direction == "callees":
        return stack[stack.index("c") :], len(stack) - stack.index("c") - 1
    return stack[::-1][stack[::-1].index("c") :], 0 if stack[-1] == "c" else None


def model(samples, direction, min_share):
    nodes = defaultdict(lambda: [0] * 5)
    for stack, weight in samples.items():
        path, leaf = path_of(stack, direction)
        for depth in range(len(path)):
            sums = nodes[path[: depth + 1]]
            sums[weight % 2 * 2] += weight * (depth == leaf)
            sums[weight % 2 * 2 + 1] += weight
            sums[4] += weight * (weight % 2 == 0 and "e" in stack)
    whole = nodes[min(nodes, key=len)]
    return {
        path: sums
        for path, sums in nodes.items()
        if any(sums[i] and sums[i] >= min_share * whole[i] for i in (1, 3))
    }


@pytest.mark.parametrize("direction", ["top_down", "bottom_up", "callers", "callees"])
@pytest.mark.parametrize(("seed", "min_share"), [(1, 0), (2, 0.01), (3, 0.05)])
def test_random_stacks_agree_with_a_model(direction, seed, min_share):
    rng = random.Random(seed)
    samples = {
        tuple(rng.choices("abcde", k=rng.randint(1, 7))): rng.randint(1, 999) for _ in range(1500)
    }
    trace = "".join(f"{';'.join(stack)} {weight}\n" for stack, weight in samples.items())
    focus = "'c'" if direction.startswith("call") else "NULL"
    rows = tree(
        trace,
        f"""('profile_sample WHERE weight % 2 = 0', '{direction}', {focus},
             'profile_sample WHERE weight % 2 = 1', {min_share}) WHERE search = '^e$'""",
        """parent_id, name, total_change, self_weight, total_weight, baseline_self_weight,
           baseline_total_weight, matched_weight""",
    )
    paths, found = [], {}
    for parent, name, change, *sums in rows:
        paths.append((*(() if parent is None else paths[parent]), name))
        found[paths[-1]] = sums
        assert change == sums[1] - sums[3]
    assert len(found) == len(rows)
    assert found == model(samples, direction, min_share)
