"""Seeded random data and queries that reach every operator of the direct path."""

import json
import random

INTEGERS = ["0", "1", "2", "5", "-1", "7", "40", "1000", "9007199254740993", "9223372036854775807"]
REALS = ["0.0", "-0.0", "0.5", "5.0", "-2.5", "1e3", "9007199254740992.0", "1e300", "9.3e18"]
TEXTS = ["''", "'a'", "'A'", "'ab'", "'5'", "'5.0'", "' 7'", "'draw'", "'é'", "'nobody'"]
PATTERNS = [
    "GLOB 'a*'",
    "GLOB '?'",
    "LIKE 'a%'",
    "LIKE '%R_W'",
    "LIKE '5' ESCAPE '!'",
    "REGEXP 'a'",
]
COMPARISONS = ["=", "!=", "<", "<=", ">", ">=", "IS", "IS NOT"]


def _cycle(values, step):
    branches = " ".join(f"WHEN {i} THEN {value}" for i, value in enumerate(values))
    return f"CASE (i * {step} + i / 7) % {len(values) + 1} {branches} END"


def _facts(name, rows):
    return f"""CREATE PERFETTO TABLE {name} AS
      WITH RECURSIVE n(i) AS (SELECT 0 WHERE {rows} > 0
                              UNION ALL SELECT i + 1 FROM n WHERE i + 1 < {rows})
      SELECT i AS id, i / 3 * 2 AS ts, nullif(i * 7919 % 53 - 3, 9) AS k, i * 31 % 11 AS small,
             {_cycle([*INTEGERS, "-9223372036854775807"], 3)} AS big,
             {_cycle(REALS[:6], 5)} AS r, {_cycle(TEXTS, 13)} AS s FROM n;"""


def set_up(fact_rows):
    return (
        _facts("facts", fact_rows)
        + _facts("none", 0)
        + _facts("few", 45)
        + """
    CREATE PERFETTO TABLE sparse AS SELECT id * 3 - 6 AS id, ts, k, small, big, r, s FROM few;
    CREATE PERFETTO TABLE words AS SELECT min(id) AS id, max(ts) AS ts, min(k) AS k,
      count(*) AS small, min(big) AS big, max(r) AS r, s FROM few GROUP BY s;
    CREATE VIEW joined AS SELECT f.id, f.ts, d.k, f.small + 1 AS small, f.big, d.r, lower(d.s) AS s
      FROM facts f JOIN few d ON d.id = f.k WHERE f.small != 3;
    CREATE VIEW grouped AS SELECT k AS id, max(ts) AS ts, count(*) AS k, min(small) AS small,
      max(big) AS big, avg(small) AS r, min(s) AS s FROM facts GROUP BY k;
    CREATE VIEW ordered(id, ts, k, small, big, r, s) AS SELECT * FROM facts ORDER BY k DESC, id;
    CREATE VIEW events AS SELECT id, ts, extract_arg(arg_set_id, 'args.n') AS k, depth AS small,
      extract_arg(arg_set_id, 'args.any') AS big, extract_arg(arg_set_id, 'args.number') AS r,
      name AS s FROM slice;
    """
    )


def trace():
    rng = random.Random(1)
    anything = [1, 1.0, 2.5, 5, -1, "5", "a", None, True, 2**63 - 1, 2**53 + 1, float(2**53)]
    events = []
    for i in range(1500):
        args = {
            "n": rng.randrange(50),
            "any": rng.choice(anything),
            "number": rng.choice(anything[:5]),
        }
        name = rng.choice(["a", "draw", "5", "Zed"])
        args = {key: value for key, value in args.items() if rng.random() < 0.9}
        events.append(
            {"ph": "X", "name": name, "ts": i, "dur": i % 3, "pid": 1, "tid": i % 7, "args": args}
        )
    return json.dumps(events).encode()


class QueryMaker:
    """Every table and view has the same columns, and a unique `id`."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.aliases = ["a"]

    def one(self, *choices):
        choice = self.rng.choice(choices)
        return choice() if callable(choice) else choice

    def maybe(self, text, chance=0.5):
        return text if self.rng.random() < chance else ""

    def column(self, *names):
        return f"{self.one(*self.aliases)}.{self.one(*names)}"

    def constant(self):
        return self.one(*INTEGERS, *INTEGERS[:6], *REALS, *TEXTS, "NULL")

    def number(self, depth=2):
        if depth == 0 or self.rng.random() < 0.35:
            if self.rng.random() < 0.25:
                return self.one(*INTEGERS[:8], *REALS[:6], "NULL")
            return self.column("id", "ts", "k", "k", "small", "small", "r", "big")
        a, b = self.number(depth - 1), self.number(depth - 1)
        return self.one(
            *[f"({a} {sign} {b})" for sign in "++--**//%&|"],
            f"({a} {self.one('<<', '>>')} 3)",
            f"(- {a})",
            f"(+{a})",
            f"{self.one('abs', 'round')}({a})",
            f"CAST({a} AS {self.one('INT', 'REAL')})",
            f"{self.one('coalesce', 'ifnull', 'nullif', 'min', 'max')}({a}, {b})",
            lambda: f"iif({self.test(depth - 1)}, {a}, {b})",
            lambda: (
                f"CASE {self.value(0)} WHEN {self.constant()} THEN {a} "
                f"{self.maybe(f'ELSE {b}')} END"
            ),
            lambda: f"length({self.text(depth - 1)})",
            lambda: f"({self.test(depth - 1)})",
            f"(SELECT {self.one('max', 'avg', 'count')}(k) FROM few)",
        )

    def text(self, depth=1):
        s = self.column("s")
        if depth == 0:
            return s
        return self.one(
            s,
            s,
            f"upper({s})",
            f"({s} || {self.column('k')})",
            f"printf('%s %s %s', {s}, {self.column('s', 'r')}, {self.column('k')})",
            f"coalesce({s}, {self.one(*TEXTS)})",
            lambda: f"CASE WHEN {self.test(0)} THEN {s} ELSE {self.column('s')} END",
            f"CAST({self.column('k', 's')} AS TEXT)",
        )

    def value(self, depth=2):
        mixed = f"coalesce({self.column('k', 's', 'r')}, {self.constant()})"
        return self.one(self.number(depth), self.number(depth), self.text(min(depth, 1)), mixed)

    def test(self, depth=2):
        if depth and self.rng.random() < 0.4:
            both = f"{self.test(depth - 1)} {self.one('AND', 'OR')} {self.test(depth - 1)}"
            return f"{self.maybe('NOT ', 0.2)}({both})"
        value, negated = self.value(depth and depth - 1), self.maybe("NOT", 0.3)
        listed = ", ".join(self.constant() for _ in range(self.rng.randrange(6)))
        return self.one(
            f"{value} {self.one(*COMPARISONS)} {self.constant()}",
            f"{self.constant()} {self.one(*COMPARISONS)} {value}",
            f"{value} {self.one(*COMPARISONS)} {self.value(0)}",
            f"{self.number(depth)} {self.one(*COMPARISONS)} {self.number(0)}",
            f"{value} IS {negated} NULL",
            f"{value} {negated} BETWEEN {self.constant()} AND {self.constant()}",
            f"{value} {negated} IN ({listed})",
            f"{value} {negated} IN (SELECT {self.one('k', 's', 'r', 'id')} "
            f"FROM few WHERE id < {self.rng.randrange(9)})",
            f"{self.text()} {negated} {self.one(*PATTERNS)}",
            self.number(0),
        )

    def source(self):
        """A FROM and a WHERE."""
        self.aliases = ["a"]
        first = self.one(
            "facts", "facts", "facts", "events", "joined", "grouped", "ordered", "few", "none"
        )
        sql = f"FROM {first} a"
        for alias in "bc"[: self.one(0, 0, 1, 1, 2)]:
            table = self.one(
                "few",
                "sparse",
                "words",
                "facts",
                "none",
                "grouped",
                "(SELECT * FROM few WHERE small > 4)",
            )
            key = self.column("k", "small", "id", "r", "k + 1")
            on = f"{alias}.s = {self.column('s')}" if table == "words" else f"{alias}.id = {key}"
            self.aliases.append(alias)
            extra = self.maybe(f" AND {self.test(0)}", 0.3)
            using = table != "words" and alias == "b" and self.rng.random() < 0.15
            sql += f" {self.maybe('LEFT')} JOIN {table} {alias} " + (
                "USING (id)" if using else f"ON {on}{extra}"
            )
        return sql + self.maybe(f" WHERE {self.test()}", 0.7)

    def aggregate(self):
        call = self.one(
            "count(*)",
            f"count({self.maybe('DISTINCT ')}{self.value(1)})",
            f"{self.one('sum', 'sum', 'avg', 'total')}({self.column('id', 'k', 'small', 'r')} "
            f"{self.one('', '* 2', '/ 4.0')})",
            f"sum({self.column('big')} & 4611686018427387904)",
            f"{self.one('min', 'max')}({self.value(1)})",
        )
        return call + self.maybe(f" FILTER (WHERE {self.test(0)})", 0.15)

    def ordering(self, term):
        return (
            f"{term} {self.maybe('DESC')} {self.maybe(self.one('NULLS FIRST', 'NULLS LAST'), 0.2)}"
        )

    def limit(self):
        return self.maybe(f" LIMIT {self.one(0, 1, 7, 900, -1)}{self.maybe(' OFFSET 5')}")

    def rows(self):
        source = self.source()
        call = self.maybe("printf('%s', a.ts * a.k), ", 0.1)
        columns = f"a.id, {self.value()} AS x, {call}{self.value(1)} AS y"
        if self.rng.random() < 0.4:
            return f"SELECT {columns} {source}", False
        order = self.ordering(self.one("x", "2", "y", "a.ts", self.column("k", "s", "r")))
        return (
            f"SELECT {columns} {source} ORDER BY {order}, {self.ordering('a.id')}{self.limit()}",
            True,
        )

    def groups(self):
        source = self.source()
        keys = [f"{self.value(1)} AS key{i}" for i in range(self.one(0, 1, 1, 2))]
        columns = ", ".join([*keys, f"{self.aggregate()} AS x", f"{self.aggregate()} AS y"])
        if not keys:
            return f"SELECT {columns} {source}", True
        names = ", ".join(f"key{i}" for i in range(len(keys)))
        having = self.maybe(
            f" HAVING {self.aggregate()} {self.one(*COMPARISONS)} {self.constant()}", 0.3
        )
        order = self.maybe(f" ORDER BY {self.ordering('count(*)')}, {names}{self.limit()}")
        return f"SELECT {columns} {source} GROUP BY {names}{having}{order}", True

    def distinct(self):
        source = self.source()
        return f"SELECT DISTINCT {self.value(1)} AS x, {self.value(0)} AS y {source}", False

    def extreme_row(self):
        source = self.source()
        return (
            f"SELECT {self.column('k')} AS x, {self.one('min', 'max')}(a.id), a.s AS y "
            f"{source} GROUP BY 1",
            True,
        )

    def windows(self):
        source = self.source()
        value = self.value(1)
        shift = self.one("", ", 2", f", 1, {self.value(0)}", ", 0")
        call = self.one(
            f"lead({value}{shift})",
            f"lag({value}{shift})",
            "row_number()",
            "rank()",
            "dense_rank()",
        )
        partition = self.maybe(f"PARTITION BY {self.value(0)}")
        order = self.ordering(self.column("k", "s", "ts")) + ("" if "rank" in call else ", a.id")
        return (
            f"SELECT a.id, {call} OVER ({partition} ORDER BY {order}) AS x, a.k AS y {source}",
            False,
        )

    def short_query(self):
        """One that reads all of `facts`, and as a rule has few rows."""
        sql, is_ordered = self.one(self.groups, self.groups, self.extreme_row, self.rows)
        if "FROM facts a" not in sql or ".id" in sql.partition("AS key0")[0] * ("key0" in sql):
            return self.short_query()
        return (
            (sql, is_ordered)
            if sql.count("SELECT a.id") == 0 or "LIMIT 7" in sql
            else self.short_query()
        )

    def query(self):
        """A query, and whether the order of its rows is settled."""
        sql, is_ordered = self.one(
            *[self.rows, self.groups] * 3, self.distinct, self.extreme_row, self.windows
        )
        if self.rng.random() < 0.7:
            return sql, is_ordered
        test = f"x {self.one(*COMPARISONS)} {self.constant()}"
        return self.one(
            f"WITH t AS ({sql}) SELECT count(*), count(DISTINCT y) FROM t WHERE {test}",
            f"SELECT x, y FROM ({sql}) WHERE {test}",
            f"WITH t AS ({sql}) SELECT x FROM t UNION ALL SELECT count(*) FROM t",
            f"SELECT count(*) FROM few WHERE k IN (SELECT x FROM ({sql}))",
        ), False
