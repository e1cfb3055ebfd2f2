/* catalog.c: see catalog.h.
 *
 * The schema is written straight into `sqlite_master` and then read once, which is several times
 * quicker than a CREATE for each table. SQLite connects a virtual table only when it is used. */
#include "core/sql/catalog.h"

#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

#include "core/base/buffer.h"
#include "core/sql/connection.h"
#include "core/sql/intermediates.h"
#include "core/sql/vtab.h"

#define ARGS_MODULE "tracespool_args"

static void add_relation(tsp_catalog *catalog, const char *name, tsp_table_id id,
                         size_t column_count) {
  tsp_relation relation = {name, &catalog->trace->tables[id], column_count,
                           .number = catalog->relations.count};
  *TSP_PUSH(catalog->memory, &catalog->relations) = relation;
}

static void add_trace_relations(tsp_catalog *catalog) {
  for (tsp_table_id id = 0; id < TSP_TABLE_COUNT; id++)
    add_relation(catalog, tsp_schema[id].name, id, tsp_schema[id].column_count - 1);
  add_relation(catalog, "slices", TSP_TABLE_slice, tsp_schema[TSP_TABLE_slice].column_count - 1);
  add_relation(catalog, "raw", TSP_TABLE_ftrace_event,
               tsp_schema[TSP_TABLE_ftrace_event].column_count - 1);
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
    append_entry(&sql, catalog->relations.items[i].name, TSP_TABLE_MODULE);
  append_entry(&sql, tsp_args_def.name, ARGS_MODULE);
  tsp_buffer_printf(&sql,
                    "('view', 'perfetto_tables', 'perfetto_tables', 0, 'CREATE VIEW "
                    "perfetto_tables AS SELECT name FROM sqlite_master WHERE type = ''table'' AND "
                    "sql GLOB ''* USING " TSP_TABLE_MODULE
                    "*'' AND sql NOT GLOB ''*)'''); PRAGMA writable_schema = RESET");
  int result = sqlite3_exec(catalog->db, (const char *)sql.data, NULL, NULL, NULL);
  tsp_release(catalog->memory, sql.data);
  TSP_TRY(tsp_connection_check(catalog->db, result, err));
  sqlite3_db_config(catalog->db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL); /* Users cannot do this. */
  return TSP_OK;
}

tsp_status tsp_catalog_open(tsp_catalog *catalog, tsp_error *err) {
  add_trace_relations(catalog);
  catalog->threads = uv_available_parallelism();
  int result = sqlite3_create_module(catalog->db, TSP_TABLE_MODULE, &tsp_table_module, catalog);
  if (result == SQLITE_OK)
    result = sqlite3_create_module(catalog->db, ARGS_MODULE, &tsp_args_module, catalog);
  if (result == SQLITE_OK) result = tsp_intermediates_register(catalog);
  TSP_TRY(tsp_connection_check(catalog->db, result, err));
  return write_schema(catalog, err);
}

void tsp_catalog_close(tsp_catalog *catalog) {
  sqlite3_finalize(catalog->find_definition);
  for (size_t i = 0; i < catalog->holdings.count; i++)
    tsp_memory_free(catalog->holdings.items[i]->memory);
}

int tsp_catalog_exec(tsp_catalog *catalog, const char *sql) {
  tsp_pulse pulse = catalog->pulse;
  catalog->pulse = (tsp_pulse){0};
  int result = sqlite3_exec(catalog->db, sql, NULL, NULL, NULL);
  catalog->pulse = pulse;
  return result;
}

const tsp_relation *tsp_catalog_find(const tsp_catalog *catalog, const char *name) {
  for (size_t i = 0; i < catalog->relations.count; i++)
    if (sqlite3_stricmp(name, catalog->relations.items[i].name) == 0)
      return &catalog->relations.items[i];
  return NULL;
}

static tsp_holding *holding_numbered(const tsp_catalog *catalog, const char *digits) {
  size_t index = strtoull(digits, NULL, 10) - catalog->relations.count;
  return index < catalog->holdings.count ? catalog->holdings.items[index] : NULL;
}

/* The relation of a virtual table, from what follows the last USING of its definition. */
static const tsp_relation *relation_using(const tsp_catalog *catalog, const char *name,
                                          const char *definition) {
  static const char clause[] = " USING " TSP_TABLE_MODULE;
  const char *rest = NULL;
  for (const char *at = definition; (at = strstr(at, clause)); at++) rest = at + strlen(clause);
  if (!rest || !*rest) return rest ? tsp_catalog_find(catalog, name) : NULL;
  const tsp_holding *holding = holding_numbered(catalog, rest + 1);
  return holding && strcmp(rest - strlen(clause), holding->clause) == 0 ? holding->object : NULL;
}

/* The SQL of the view or virtual table that a name means, until the statement is reset, or NULL. */
static const char *find_definition(tsp_catalog *catalog, const char *name, bool is_view) {
  /* In the order in which SQLite searches. */
  static const char sql[] =
      "SELECT NULL FROM temp.sqlite_master WHERE name = ?1 COLLATE NOCASE UNION ALL "
      "SELECT sql FROM main.sqlite_master WHERE name = ?1 COLLATE NOCASE AND type = ?2 AND "
      "rootpage = 0";
  if (!catalog->find_definition)
    sqlite3_prepare_v2(catalog->db, sql, sizeof sql, &catalog->find_definition, NULL);
  sqlite3_stmt *find = catalog->find_definition;
  if (!find) return NULL;
  sqlite3_reset(find);
  sqlite3_bind_text(find, 1, name, -1, SQLITE_TRANSIENT);
  sqlite3_bind_text(find, 2, is_view ? "view" : "table", -1, SQLITE_STATIC);
  return sqlite3_step(find) == SQLITE_ROW ? (const char *)sqlite3_column_text(find, 0) : NULL;
}

const tsp_relation *tsp_catalog_resolve_any(tsp_catalog *catalog, const char *name) {
  const char *definition = find_definition(catalog, name, false);
  const tsp_relation *relation = definition ? relation_using(catalog, name, definition) : NULL;
  sqlite3_reset(catalog->find_definition);
  return relation;
}

const char *tsp_catalog_view(tsp_catalog *catalog, const char *name, tsp_memory *memory) {
  const char *definition = find_definition(catalog, name, true);
  size_t size = definition ? strlen(definition) + 1 : 0;
  char *copy = size ? tsp_try_alloc(memory, size) : NULL;
  if (copy) memcpy(copy, definition, size);
  sqlite3_reset(catalog->find_definition);
  return copy;
}

const tsp_relation *tsp_catalog_resolve(tsp_catalog *catalog, const char *name) {
  const tsp_relation *relation = tsp_catalog_resolve_any(catalog, name);
  for (size_t i = 0; relation && i < relation->column_count; i++)
    if (tsp_type_is_opaque(relation->table->def->columns[i].type)) return NULL;
  return relation;
}

bool tsp_relation_find_column(const tsp_relation *relation, const char *name, size_t *out) {
  for (*out = 0; *out < tsp_relation_width(relation); ++*out)
    if (sqlite3_stricmp(name, relation->table->def->columns[*out].name) == 0) return true;
  return false;
}

tsp_holding *tsp_catalog_hold(tsp_catalog *catalog, const char *module) {
  tsp_holding *holding = TSP_NEW(catalog->memory, tsp_holding);
  holding->number = catalog->relations.count + catalog->holdings.count;
  holding->module = module;
  (void)snprintf(holding->clause, sizeof holding->clause, " USING %s(%zu)", module,
                 holding->number);
  *TSP_PUSH(catalog->memory, &catalog->holdings) = holding;
  holding->memory = tsp_memory_new();
  if (!holding->memory) tsp_out_of_memory();
  tsp_catalog_doubt(catalog, holding);
  return holding;
}

static void refuse_module(const char *module, char **error) {
  *error = sqlite3_mprintf("only CREATE PERFETTO can make a table with %s", module);
}

tsp_holding *tsp_catalog_find_holding(tsp_catalog *catalog, int argc, const char *const *argv,
                                      char **error) {
  tsp_holding *holding = argc == 4 ? holding_numbered(catalog, argv[3]) : NULL;
  if (holding && holding->object && strcmp(holding->module, argv[0]) == 0 &&
      strcmp(argv[1], "main") == 0)
    return holding;
  refuse_module(argv[0], error);
  return NULL;
}

bool tsp_catalog_may_create(tsp_catalog *catalog, int argc, const char *const *argv, char **error) {
  tsp_holding *holding = tsp_catalog_find_holding(catalog, argc, argv, error);
  if (!holding) return false;
  bool is_first = !holding->was_created;
  holding->was_created = true;
  if (!is_first) refuse_module(argv[0], error);
  return is_first;
}

void tsp_catalog_doubt(tsp_catalog *catalog, tsp_holding *holding) {
  if (holding->is_doubted) return;
  holding->is_doubted = true;
  holding->next_doubted = catalog->doubted;
  catalog->doubted = holding;
}

/* False also when that cannot be told. */
static bool schema_has_lost(const tsp_catalog *catalog, const tsp_holding *holding) {
  static const char sql[] = "SELECT 1 FROM main.sqlite_master WHERE instr(sql, ?)";
  sqlite3_stmt *find = NULL;
  bool is_lost = sqlite3_prepare_v2(catalog->db, sql, sizeof sql, &find, NULL) == SQLITE_OK &&
                 sqlite3_bind_text(find, 1, holding->clause, -1, SQLITE_STATIC) == SQLITE_OK &&
                 sqlite3_step(find) == SQLITE_DONE;
  sqlite3_finalize(find);
  return is_lost;
}

void tsp_catalog_collect(tsp_catalog *catalog) {
  for (tsp_holding *holding = catalog->doubted; holding; holding = holding->next_doubted)
    holding->was_created = true; /* Its statement is over, so it can get no table now. */
  if (!sqlite3_get_autocommit(catalog->db)) return;
  while (catalog->doubted) {
    tsp_holding *holding = catalog->doubted;
    catalog->doubted = holding->next_doubted;
    holding->is_doubted = false;
    if (!schema_has_lost(catalog, holding)) continue;
    tsp_memory_free(holding->memory);
    holding->memory = NULL;
    holding->object = NULL;
  }
}
