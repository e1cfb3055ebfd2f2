/* Seeded random queries give the same rows by three routes: the direct path, the virtual tables,
 * and plain SQLite tables that hold the same data. QUERY_SEED chooses other data and queries. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "core/base/map.h"
#include "core/sql/session.h"
#include "tests/sql/random_trace.h"

enum { DIRECT, VIRTUAL, PLAIN, ROUTES };

typedef struct table_info {
  const char *name;
  const char *columns[7];
} table_info;

static const table_info tables[] = {
    {"slice", {"id", "ts", "dur", "name", "track_id", "parent_id", "cat"}},
    {"counter", {"id", "ts", "value", "value", "track_id", "arg_set_id", "track_id"}},
    {"sched", {"id", "ts", "ts_end", "end_state", "utid", "cpu", "priority"}},
    {"thread", {"id", "utid", "tid", "name", "upid", "start_ts", "end_ts"}},
    {"args", {"id", "arg_set_id", "key", "flat_key", "int_value", "string_value", "real_value"}},
};
static const table_info *const thread_table = &tables[3];

static tsp_trace *trace;
static tsp_session *sessions[ROUTES];
static tsp_buffer sql;

#define WRITE(...) tsp_buffer_printf(&sql, __VA_ARGS__)

typedef struct digest {
  tsp_sink sink;
  size_t column_count, row_count;
  uint64_t in_order, in_any_order;
  bool from_cells;
} digest;

static tsp_status digest_begin(tsp_sink *sink, const tsp_result_header *header, tsp_error *err) {
  (void)err;
  ((digest *)sink)->column_count = header->column_count;
  return TSP_OK;
}

static uint64_t hash_value(tsp_value value) {
  if (value.type == TSP_VALUE_NULL) return 0;
  if (value.type == TSP_VALUE_INTEGER) return (uint64_t)value.integer;
  /* Plain tables store -0.0 as 0.0. */
  if (value.type == TSP_VALUE_REAL) return (uint64_t)tsp_real_cell(value.real + 0.0);
  return tsp_pool_hash(value.bytes);
}

static tsp_status digest_rows(tsp_sink *sink, const tsp_vector *columns, size_t count,
                              tsp_error *err) {
  (void)err;
  digest *self = (digest *)sink;
  self->from_cells = columns[0].cells != NULL;
  self->row_count += count;
  for (size_t row = 0; row < count; row++) {
    uint64_t hash = 0;
    for (size_t c = 0; c < self->column_count; c++) {
      tsp_value value = tsp_vector_get(&columns[c], row);
      hash = tsp_hash_pair(hash + value.type, hash_value(value));
    }
    self->in_order = tsp_hash_pair(self->in_order, hash);
    self->in_any_order += hash;
  }
  return TSP_OK;
}

static digest run(tsp_session *session) {
  digest result = {.sink = {digest_begin, digest_rows, NULL}};
  tsp_error err;
  for (size_t at = 0; tsp_script_has_statement(tsp_buffer_str(&sql), at);)
    if (tsp_session_run(session, tsp_buffer_str(&sql), &at, &result.sink, &err) != TSP_OK)
      fail_msg("%s\n%s", sql.data, err.message);
  return result;
}

/* Runs the query that has been written by each route, and returns what the first gave. */
static digest check(bool ordered) {
  digest expected = run(sessions[PLAIN]);
  digest got;
  for (int route = VIRTUAL; route >= DIRECT; route--) {
    got = run(sessions[route]);
    if (got.row_count != expected.row_count || got.in_any_order != expected.in_any_order ||
        (ordered && got.in_order != expected.in_order))
      fail_msg("route %d gave %zu rows, not the %zu expected, for\n%s", route, got.row_count,
               expected.row_count, sql.data);
    assert_false(route == VIRTUAL && got.from_cells);
  }
  sql.size = 0;
  return got;
}

static int set_up(void **state) {
  (void)state;
  const char *seed = getenv("QUERY_SEED");
  if (seed) random_state = strtoull(seed, NULL, 10);
  trace = random_trace();
  sql.memory = trace->memory;
  tsp_error err;
  for (int route = 0; route < ROUTES; route++) {
    tsp_session_options options = {.no_direct = route == VIRTUAL};
    if (tsp_session_new(trace, &options, &sessions[route], &err) != TSP_OK) return 1;
  }
  /* The copies shadow the built-in tables, which the direct path has to notice. */
  for (size_t i = 0; i < TSP_COUNT_OF(tables); i++)
    WRITE("CREATE TEMP TABLE %s AS SELECT * FROM main.%s;", tables[i].name, tables[i].name);
  run(sessions[PLAIN]);
  sql.size = 0;
  return 0;
}

static int tear_down(void **state) {
  (void)state;
  for (int route = 0; route < ROUTES; route++) tsp_session_free(sessions[route]);
  tsp_trace_release(trace);
  return 0;
}

static void write_constant(void) {
  static const char *const numbers[] = {"0",
                                        "-0.0",
                                        "5",
                                        "5.0",
                                        "5.5",
                                        "0.1",
                                        "-1",
                                        "1e300",
                                        "-9e999",
                                        "0x7",
                                        "2*3+4",
                                        "1e3",
                                        "1_00",
                                        "1000.5",
                                        "NULL",
                                        "9223372036854775807",
                                        "9223372036854775808",
                                        "-9223372036854775808",
                                        "9007199254740993",
                                        "9007199254740992.0"};
  static const char *const others[] = {"''",     "'a'",      "'A'",      "'a '", "'5'",
                                       "'5.0'",  "' 10 '",   "'-1'",     "'é'",  "'it''s'",
                                       "'draw'", "'nobody'", "'a'||'b'", "x'61'"};
  switch (pick(4)) {
    case 0: WRITE("%s", PICK(numbers)); break;
    case 1: WRITE("%s", PICK(others)); break;
    default: WRITE("%d", (int)pick(pick(2) ? RANDOM_THREADS : RANDOM_ROWS));
  }
}

static const char *any_comparison(void) {
  static const char *const comparisons[] = {"=",  "=", "==", "!=", "<>",    "<",
                                            "<=", ">", ">=", "IS", "IS NOT"};
  return PICK(comparisons);
}

static const char *maybe(const char *text) {
  return pick(2) ? text : "";
}

/* Forms that the direct path declines, and in which affinity and collation matter. */
static void write_exotic_test(void) {
  static const char *const operands[] = {"'a' COLLATE NOCASE",
                                         "'a' COLLATE RTRIM",
                                         "CAST(5 AS TEXT)",
                                         "CAST('5' AS INTEGER)",
                                         "CAST(5 AS REAL)",
                                         "(SELECT '5')",
                                         "(SELECT 5)",
                                         "\"draw\"",
                                         "(SELECT max(tid) FROM thread)",
                                         "(SELECT min(name) FROM thread)"};
  static const char *const lists[] = {"SELECT tid FROM thread", "SELECT name FROM thread",
                                      "SELECT value FROM counter WHERE id < 9", "SELECT 5", ""};
  if (pick(3) == 0) {
    WRITE("IN (%s)", PICK(lists));
  } else {
    WRITE("%s %s ", maybe("COLLATE NOCASE"), any_comparison());
    WRITE("%s", PICK(operands));
  }
}

static void write_test(const table_info *table, const char *prefix, bool exotic) {
  static const char *const null_tests[] = {"IS NULL", "IS NOT NULL", "ISNULL", "NOTNULL",
                                           "NOT NULL"};
  static const char *const patterns[] = {"a*", "*", "?", "[A-D]*", "5*", "draw"};
  const char *column = PICK(table->columns);
  int64_t form = pick(exotic ? 12 : 9);
  if (form == 0) {
    write_constant();
    WRITE(" %s %s%s", any_comparison(), prefix, column);
    return;
  }
  WRITE("%s%s ", prefix, column);
  if (form == 1) {
    WRITE("%s", PICK(null_tests));
  } else if (form == 2) {
    WRITE("%s BETWEEN ", maybe("NOT"));
    write_constant();
    WRITE(" AND ");
    write_constant();
  } else if (form == 3) {
    WRITE("%s IN (", maybe("NOT"));
    for (int64_t left = pick(12); left >= 0; left--) {
      write_constant();
      WRITE(left ? "," : ")");
    }
  } else if (form == 4) {
    WRITE("%s", maybe("NOT"));
    WRITE(" GLOB '%s'", PICK(patterns));
  } else if (form < 9) {
    WRITE("%s ", any_comparison());
    write_constant();
  } else {
    write_exotic_test();
  }
}

static void write_condition(const table_info *table, const char *prefix, int depth, bool exotic) {
  if (pick(6) == 0) WRITE("NOT ");
  if (depth == 0 || pick(3) == 0) {
    write_test(table, prefix, exotic);
    return;
  }
  bool bracketed = pick(2);
  if (bracketed) WRITE("(");
  write_condition(table, prefix, depth - 1, exotic);
  WRITE(pick(3) ? " AND " : " OR ");
  write_condition(table, prefix, depth - 1, exotic);
  if (bracketed) WRITE(")");
}

static void scans_agree(void **state) {
  (void)state;
  enum { QUERIES = 1200 };
  int direct = 0;
  for (int i = 0; i < QUERIES; i++) {
    const table_info *table = &PICK(tables);
    bool counts = pick(4) == 0;
    WRITE("SELECT %s", counts ? "count(*)" : PICK(table->columns));
    if (!counts) WRITE(" AS x, %s", pick(8) ? "t.id" : "*");
    WRITE(" FROM %s t WHERE ", table->name);
    write_condition(table, maybe("t."), 2, false);
    bool ordered = pick(3) == 0;
    if (ordered) WRITE(" ORDER BY %s id", maybe(table->name[0] == 's' ? "ts," : ""));
    if (ordered && pick(2)) WRITE(" LIMIT %d", (int)pick(1500) - 1);
    if (ordered && strstr((const char *)sql.data, "LIMIT") && pick(2))
      WRITE(" OFFSET %d", (int)pick(1200) - 1);
    direct += check(ordered).from_cells;
  }
  assert_true(direct > QUERIES / 3);
}

static void affinities_collations_and_orders_agree(void **state) {
  (void)state;
  for (int i = 0; i < 800; i++) {
    const table_info *table = &PICK(tables);
    WRITE("SELECT id FROM %s WHERE ", table->name);
    write_condition(table, "", 1, true);
    bool ordered = pick(2);
    if (ordered) WRITE(" ORDER BY %s", table->columns[pick(3)]);
    if (ordered) WRITE(" %s", maybe("DESC"));
    if (ordered) WRITE(", id %s", maybe("DESC"));
    check(ordered);
  }
}

static void sorts_and_groups_agree(void **state) {
  (void)state;
  for (int i = 0; i < 200; i++) {
    const table_info *table = &PICK(tables);
    bool groups = pick(2);
    WRITE("SELECT %s FROM %s WHERE id > 20 AND (", groups ? "count(*), min(id)" : "id",
          table->name);
    write_condition(table, "", 0, false);
    WRITE(groups ? ") GROUP BY " : ") ORDER BY ");
    for (int64_t left = pick(3); left >= 0; left--) {
      WRITE("%s ", PICK(table->columns));
      if (!groups && pick(8) == 0) WRITE("COLLATE NOCASE ");
      if (!groups) WRITE("%s ", maybe("DESC"));
      if (!groups && pick(8) == 0) WRITE("NULLS LAST");
      WRITE("%s", left ? "," : "");
    }
    if (!groups) WRITE(", id");
    check(true);
    WRITE("SELECT %s", pick(2) ? "min" : "max");
    WRITE("(%s) FROM %s WHERE ", PICK(table->columns), table->name);
    write_condition(table, "", 0, false);
    check(true);
  }
}

static void joins_agree(void **state) {
  (void)state;
  static const char *const joins[] = {"JOIN", "LEFT JOIN", "CROSS JOIN"};
  for (int i = 0; i < 250; i++) {
    const table_info *outer = pick(2) ? thread_table : &PICK(tables);
    const table_info *inner = &PICK(tables);
    WRITE("SELECT count(*), sum(a.id * 7 + b.id) FROM %s a %s %s b", outer->name, PICK(joins),
          inner->name);
    WRITE(" ON b.%s ", PICK(inner->columns));
    WRITE("%s ", pick(4) ? "=" : any_comparison());
    WRITE("%s", maybe("+"));
    WRITE("a.%s AND (", PICK(outer->columns));
    write_condition(inner, "b.", 1, true);
    WRITE(") WHERE a.id < 20");
    check(false);
  }
}

/* Repeated lookups make indexes, dense and sparse, which later scans then use. */
static void indexed_lookups_agree(void **state) {
  (void)state;
  for (size_t t = 0; t < TSP_COUNT_OF(tables); t++) {
    for (size_t c = 0; c < TSP_COUNT_OF(tables[t].columns); c++) {
      const char *name = tables[t].name;
      const char *column = tables[t].columns[c];
      WRITE(
          "SELECT (SELECT sum(id) FROM %s b WHERE b.%s IS a.%s AND b.id > a.id / 2) FROM %s a "
          "WHERE a.id %% 97 = 0",
          name, column, column, name);
      check(false);
      WRITE("SELECT id FROM %s WHERE %s IN (7, 9, 2900, 'b') ORDER BY id DESC", name, column);
      check(true);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(scans_agree),
      cmocka_unit_test(affinities_collations_and_orders_agree),
      cmocka_unit_test(sorts_and_groups_agree),
      cmocka_unit_test(joins_agree),
      cmocka_unit_test(indexed_lookups_agree),
  };
  return cmocka_run_group_tests(tests, set_up, tear_down);
}
