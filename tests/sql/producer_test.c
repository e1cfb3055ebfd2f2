/* producer_test.c: the tables that operators hand to the direct path, against the rows that SQLite
 * gets from their cursors. */
#include "core/sql/producer.h"

#include "core/base/buffer.h"
#include "core/sql/connection.h"
#include "core/sql/functions.h"
#include "core/sql/values.h"
#include "tests/support/check.h"
#include "tests/support/load.h"

#define SET(columns, source) "(SELECT __intervals(id, ts, dur" columns ") FROM " source ")"
#define INTERSECTION(sets) "__intersection_rows((SELECT __intersect(" sets ")))"

/* Several blocks of each, with every type, NULLs and a last block that is not full. */
static const char schema[] =
    "CREATE TABLE a AS WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT 2500) "
    "SELECT i AS id, i * 10 AS ts, 7 + i % 20 AS dur, i % 3 AS cpu, 'n' || (i % 50) AS label, "
    "iif(i < 1100, NULL, i / 4.0) AS ratio FROM n;"
    "CREATE VIEW b AS SELECT ts + 3 AS ts, 25 AS dur, cpu, -id AS other FROM a;"
    "CREATE VIEW named AS SELECT ts, dur, name FROM slice;"
    "CREATE VIRTUAL TABLE j USING span_outer_join(a PARTITIONED cpu, b PARTITIONED cpu);"
    "CREATE VIEW view_of_j AS SELECT * FROM j";

static int set_up(void **state) {
  tsp_memory *memory = tsp_memory_new();
  tsp_catalog *catalog = *state = TSP_NEW(memory, tsp_catalog);
  catalog->memory = memory;
  tsp_error err;
  catalog->trace = tsp_test_load(TSP_STR("[{\"ph\":\"X\",\"name\":\"one\",\"ts\":1,\"dur\":9},"
                                         "{\"ph\":\"X\",\"name\":\"two\",\"ts\":11,\"dur\":9}]"),
                                 (tsp_load_options){0}, 4096, &err);
  return !catalog->trace || tsp_connection_open(false, &catalog->db, &err) ||
         tsp_functions_install(catalog, false, &err) || tsp_catalog_open(catalog, &err) ||
         tsp_catalog_exec(catalog, schema);
}

static int tear_down(void **state) {
  tsp_catalog *catalog = *state;
  tsp_catalog_close(catalog);
  int result = sqlite3_close(catalog->db);
  tsp_trace_release(catalog->trace);
  tsp_memory_free(catalog->memory);
  return result;
}

static void assert_same(tsp_value ours, tsp_value theirs) {
  assert_int_equal(ours.type, theirs.type);
  if (ours.type == TSP_VALUE_INTEGER) assert_int_equal(ours.integer, theirs.integer);
  if (ours.type == TSP_VALUE_REAL) assert_true(ours.real == theirs.real);
  if (ours.type == TSP_VALUE_TEXT) assert_string_equal(ours.bytes.data, theirs.bytes.data);
}

enum { NOT_FOUND = -2, CANNOT = -1 };

/* The row count of a producer, whose columns other than `unwanted` must be what SQLite reads. */
static int64_t produce(tsp_catalog *catalog, const char *with, const char *source,
                       const char *unwanted) {
  tsp_memory *memory = tsp_memory_new();
  const tsp_producer *producer =
      strchr(source, '(')
          ? tsp_producer_find_call(catalog, tsp_str_of(source), tsp_str_of(with), memory)
          : tsp_producer_find(catalog, source, memory);
  tsp_table *table = NULL;
  bool wanted[16];
  tsp_buffer sql = {.memory = memory};
  tsp_buffer_printf(&sql, "%s SELECT 0", with);
  for (size_t i = 0; producer && i < producer->column_count; i++) {
    wanted[i] = strcmp(producer->column_names[i], unwanted) != 0;
    tsp_buffer_printf(&sql, ", %s", wanted[i] ? producer->column_names[i] : "NULL");
  }
  tsp_buffer_printf(&sql, " FROM %s", source);
  tsp_error err;
  if (producer)
    assert_int_equal(
        producer->make(producer, &(tsp_producer_request){wanted, NULL, 0}, memory, &table, &err),
        TSP_OK);
  int64_t count = !producer ? NOT_FOUND : table ? (int64_t)table->row_count : CANNOT;
  sqlite3_stmt *rows = NULL;
  if (table) sqlite3_prepare_v2(catalog->db, (const char *)sql.data, -1, &rows, NULL);
  for (tsp_row row = 0; table && row < table->row_count; row++) {
    assert_int_equal(sqlite3_step(rows), SQLITE_ROW);
    for (size_t i = 0; i < table->def->column_count; i++) {
      tsp_cell cell = tsp_column_get(&table->columns[i], row);
      tsp_vector vector = {&cell, table->def->columns[i].type, table->strings, NULL};
      assert_same(tsp_vector_get(&vector, 0),
                  tsp_sqlite_value(sqlite3_column_value(rows, (int)i + 1)));
    }
  }
  if (table) assert_int_equal(sqlite3_step(rows), SQLITE_DONE);
  sqlite3_finalize(rows);
  tsp_memory_free(memory);
  return count;
}

static void a_span_join_becomes_a_table(void **state) {
  assert_true(produce(*state, "", "J", "") > 5000);
  assert_true(produce(*state, "", "j", "label") > 5000);
}

static void the_strings_of_the_trace_and_other_text_share_a_table(void **state) {
  tsp_catalog_exec(*state, "CREATE VIRTUAL TABLE texts USING span_join(a PARTITIONED cpu, named)");
  assert_true(produce(*state, "", "texts", "") > 1024);
  assert_true(produce(*state, "", "texts", "label") > 1024);
}

static void only_a_span_join_is_found(void **state) {
  static const char *const names[] = {"a", "slice", "view_of_j", "missing", "span_join"};
  for (size_t i = 0; i < TSP_COUNT_OF(names); i++)
    assert_int_equal(produce(*state, "", names[i], ""), NOT_FOUND);
  tsp_catalog_exec(*state, "CREATE TEMP VIEW j AS SELECT * FROM main.j");
  assert_int_equal(produce(*state, "", "j", ""), NOT_FOUND);
  tsp_catalog_exec(*state, "DROP VIEW temp.j");
}

static void what_no_column_can_hold_is_left_to_sqlite(void **state) {
  static const char *const values[] = {"iif(id = 2400, 'x', id)", "iif(id, 0.5, 1)", "x'00'",
                                       "-9223372036854775807 - 1"};
  for (size_t i = 0; i < TSP_COUNT_OF(values); i++) {
    char *sql = sqlite3_mprintf(
        "DROP TABLE IF EXISTS k; DROP VIEW IF EXISTS c;"
        "CREATE VIEW c AS SELECT ts, dur, cpu, %s AS odd FROM a;"
        "CREATE VIRTUAL TABLE k USING span_join(c PARTITIONED cpu, b PARTITIONED cpu)",
        values[i]);
    assert_int_equal(tsp_catalog_exec(*state, sql), SQLITE_OK);
    sqlite3_free(sql);
    assert_int_equal(produce(*state, "", "k", ""), CANNOT);
    assert_true(produce(*state, "", "k", "odd") >= 2500);
  }
  tsp_catalog_exec(*state, "CREATE VIRTUAL TABLE overlapping USING span_join(a, named)");
  assert_int_equal(produce(*state, "", "overlapping", ""), CANNOT);
}

static void an_intersection_becomes_a_table(void **state) {
  assert_true(produce(*state, "", INTERSECTION(SET("", "a") "," SET("", "a")), "id_0") > 2500);
  assert_int_equal(produce(*state, "WITH late AS (SELECT * FROM a WHERE id >= 500)",
                           INTERSECTION(SET(", cpu, label", "late") "," SET(", cpu, label",
                                                                            "(SELECT * FROM a)")),
                           ""),
                   2000);
  assert_int_equal(
      produce(*state, "", INTERSECTION(SET("", "a") "," SET("", "(SELECT * FROM a WHERE 0)")), ""),
      0);
}

static void an_intersection_that_needs_its_query_is_left_to_sqlite(void **state) {
  assert_int_equal(produce(*state, "", INTERSECTION(SET("", "(SELECT * FROM a WHERE $x)")), ""),
                   NOT_FOUND);
  assert_int_equal(produce(*state, "", INTERSECTION(SET("", "(SELECT * FROM a WHERE o.x)")), ""),
                   CANNOT);
  assert_int_equal(produce(*state, "", "ancestor_slice(1)", ""), NOT_FOUND);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_span_join_becomes_a_table),
      cmocka_unit_test(the_strings_of_the_trace_and_other_text_share_a_table),
      cmocka_unit_test(only_a_span_join_is_found),
      cmocka_unit_test(what_no_column_can_hold_is_left_to_sqlite),
      cmocka_unit_test(an_intersection_becomes_a_table),
      cmocka_unit_test(an_intersection_that_needs_its_query_is_left_to_sqlite),
  };
  return cmocka_run_group_tests(tests, set_up, tear_down);
}
