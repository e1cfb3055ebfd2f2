/* catalog.c: see catalog.h.
 *
 * The schema is written straight into `sqlite_master` and then read once, which is several times
 * quicker than a CREATE for each table. SQLite connects a virtual table only when it is used. */
#include "core/sql/catalog.h"

#include "core/base/buffer.h"
#include "core/sql/connection.h"
#include "core/sql/vtab.h"

#define TABLE_MODULE "tracespool"
#define ARGS_MODULE "tracespool_args"

static void add_relation(tsp_catalog *catalog, const char *name, tsp_table_id id,
                         size_t column_count) {
  *TSP_PUSH(catalog->memory, &catalog->relations) =
      (tsp_relation){name, &catalog->trace->tables[id], column_count};
}

static void add_trace_relations(tsp_catalog *catalog) {
  for (tsp_table_id id = 0; id < TSP_TABLE_COUNT; id++)
    add_relation(catalog, tsp_schema[id].name, id, tsp_schema[id].column_count);
  add_relation(catalog, "slices", TSP_TABLE_slice, tsp_schema[TSP_TABLE_slice].column_count);
  add_relation(catalog, "raw", TSP_TABLE_ftrace_event,
               tsp_schema[TSP_TABLE_ftrace_event].column_count);
  add_relation(catalog, "sched_slice", TSP_TABLE_sched, TSP_COL_sched_ts_end);
}

static void append_entry(tsp_buffer *sql, const char *name, const char *module) {
  tsp_buffer_printf(sql, "('table', '%s', '%s', 0, 'CREATE VIRTUAL TABLE %s USING %s'),", name,
                    name, name, module);
}

static tsp_status write_schema(tsp_catalog *catalog, tsp_error *err) {
  tsp_buffer sql = {.memory = catalog->memory};
  tsp_buffer_printf(&sql, "PRAGMA writable_schema = ON; INSERT INTO sqlite_master VALUES");
  for (size_t i = 0; i < catalog->relations.count; i++)
    append_entry(&sql, catalog->relations.items[i].name, TABLE_MODULE);
  append_entry(&sql, tsp_args_def.name, ARGS_MODULE);
  tsp_buffer_printf(&sql,
                    "('view', 'perfetto_tables', 'perfetto_tables', 0, 'CREATE VIEW "
                    "perfetto_tables AS SELECT name FROM sqlite_master WHERE type = ''table'' AND "
                    "sql GLOB ''* USING " TABLE_MODULE "*'''); PRAGMA writable_schema = RESET");
  int result = sqlite3_exec(catalog->db, (const char *)sql.data, NULL, NULL, NULL);
  tsp_release(catalog->memory, sql.data);
  TSP_TRY(tsp_connection_check(catalog->db, result, err));
  sqlite3_db_config(catalog->db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL); /* Users cannot do this. */
  return TSP_OK;
}

tsp_status tsp_catalog_open(tsp_catalog *catalog, tsp_error *err) {
  add_trace_relations(catalog);
  int result = sqlite3_create_module(catalog->db, TABLE_MODULE, &tsp_table_module, catalog);
  if (result == SQLITE_OK)
    result = sqlite3_create_module(catalog->db, ARGS_MODULE, &tsp_args_module, catalog);
  TSP_TRY(tsp_connection_check(catalog->db, result, err));
  return write_schema(catalog, err);
}

void tsp_catalog_close(tsp_catalog *catalog) {
  sqlite3_finalize(catalog->find_definition);
}

const tsp_relation *tsp_catalog_find(const tsp_catalog *catalog, const char *name) {
  for (size_t i = 0; i < catalog->relations.count; i++)
    if (sqlite3_stricmp(name, catalog->relations.items[i].name) == 0)
      return &catalog->relations.items[i];
  return NULL;
}

const tsp_relation *tsp_catalog_resolve(tsp_catalog *catalog, const char *name) {
  /* In the order in which SQLite searches. */
  static const char sql[] =
      "SELECT 0 FROM temp.sqlite_master WHERE name = ?1 COLLATE NOCASE UNION ALL "
      "SELECT sql = 'CREATE VIRTUAL TABLE ' || name || ' USING " TABLE_MODULE
      "' FROM main.sqlite_master WHERE name = ?1 COLLATE NOCASE";
  const tsp_relation *relation = tsp_catalog_find(catalog, name);
  if (relation && !catalog->find_definition)
    sqlite3_prepare_v2(catalog->db, sql, sizeof sql, &catalog->find_definition, NULL);
  sqlite3_stmt *find = catalog->find_definition;
  if (!relation || !find) return NULL;
  sqlite3_bind_text(find, 1, relation->name, -1, SQLITE_STATIC);
  bool is_ours = sqlite3_step(find) == SQLITE_ROW && sqlite3_column_int(find, 0);
  sqlite3_reset(find);
  return is_ours ? relation : NULL;
}
