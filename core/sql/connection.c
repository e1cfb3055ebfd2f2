/* connection.c: see connection.h. */
#include "core/sql/connection.h"

#include <uv.h>

#include "core/base/budget.h"
#include "core/base/str.h"

enum { MOST_ROUNDING = 4096 };

static sqlite3_mem_methods system_heap;

/* A block may be larger than was asked for, and it is its whole size that is later refunded. */
static void *allocate(int size) {
  void *block = system_heap.xMalloc(size);
  if (!block || !tsp_thread_budget || tsp_budget_charge((size_t)system_heap.xSize(block)))
    return block;
  system_heap.xFree(block);
  return NULL;
}

/* A block that has moved cannot be refused, so more than it can come to is charged first. */
static void *reallocate(void *block, int size) {
  if (!tsp_thread_budget) return system_heap.xRealloc(block, size);
  size_t old_size = (size_t)system_heap.xSize(block);
  size_t most = TSP_MAX(old_size, (size_t)size + MOST_ROUNDING);
  if (!tsp_budget_charge(most - old_size)) return NULL;
  void *moved = system_heap.xRealloc(block, size);
  size_t new_size = moved ? (size_t)system_heap.xSize(moved) : old_size;
  tsp_budget_refund(most - TSP_MIN(new_size, most));
  return moved;
}

static void release(void *block) {
  if (tsp_thread_budget) tsp_budget_refund((size_t)system_heap.xSize(block));
  system_heap.xFree(block);
}

static uv_once_t configured = UV_ONCE_INIT;

static void leave_library_alone(void) {}

void tsp_connection_share_sqlite(void) {
  uv_once(&configured, leave_library_alone);
}

static void configure_library(void) {
  /* Counting memory takes a process-wide lock on every allocation. */
  sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  if (sqlite3_config(SQLITE_CONFIG_GETMALLOC, &system_heap) != SQLITE_OK) return;
  sqlite3_mem_methods budgeted = system_heap;
  budgeted.xMalloc = allocate;
  budgeted.xRealloc = reallocate;
  budgeted.xFree = release;
  sqlite3_config(SQLITE_CONFIG_MALLOC, &budgeted);
}

static bool names_a_file(const char *database) {
  return !database || (*database && strcmp(database, ":memory:") != 0);
}

static bool pragma_reaches_outside(const char *name) {
  static const char *const names[] = {"temp_store", "temp_store_directory", "data_store_directory",
                                      "soft_heap_limit", "hard_heap_limit"};
  for (size_t i = 0; i < TSP_COUNT_OF(names); i++)
    if (sqlite3_stricmp(name, names[i]) == 0) return true;
  return false;
}

/* VACUUM INTO attaches its target, so it is refused here too. */
static int forbid_files(void *context, int action, const char *first, const char *second,
                        const char *database, const char *trigger) {
  (void)context, (void)database, (void)trigger;
  if (action == SQLITE_ATTACH && names_a_file(first)) return SQLITE_DENY;
  if (action == SQLITE_PRAGMA && second && pragma_reaches_outside(first)) return SQLITE_DENY;
  return SQLITE_OK;
}

tsp_status tsp_connection_open(bool allow_file_access, sqlite3 **out, tsp_error *err) {
  uv_once(&configured, configure_library);
  int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
  if (sqlite3_open_v2(":memory:", out, flags, NULL) != SQLITE_OK) return tsp_fail_no_memory(err);
  sqlite3 *db = *out;
  /* Both of these would let SQL run native code. */
  sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
  sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
  sqlite3_db_config(db, SQLITE_DBCONFIG_DQS_DML, 1, NULL);
  sqlite3_db_config(db, SQLITE_DBCONFIG_DQS_DDL, 1, NULL);
  int result = sqlite3_exec(db, "PRAGMA temp_store = MEMORY", NULL, NULL, NULL);
  if (!allow_file_access) sqlite3_set_authorizer(db, forbid_files, NULL);
  return tsp_connection_check(db, result, err);
}

tsp_status tsp_connection_fail(sqlite3 *db, tsp_error *err) {
  int code = sqlite3_errcode(db);
  if (code == SQLITE_NOMEM) return tsp_fail_no_memory(err);
  if (code == SQLITE_AUTH)
    return tsp_fail(err, TSP_BAD_INPUT,
                    "SQL may not use files or change the process's settings without "
                    "--allow-sql-file-access");

  /* SQLite says `near "word": syntax error`. Clients of Perfetto know it the other way round. */
  tsp_str message = tsp_str_of(sqlite3_errmsg(db));
  tsp_str before = TSP_STR("near \"");
  tsp_str after = TSP_STR("\": syntax error");
  if (tsp_str_starts_with(message, before) && message.size > before.size + after.size &&
      tsp_str_equal(tsp_str_skip(message, message.size - after.size), after)) {
    tsp_str word = {message.data + before.size, message.size - before.size - after.size};
    return tsp_fail(err, TSP_BAD_INPUT, "syntax error near '%.*s'", TSP_STR_ARGS(word));
  }
  return tsp_fail(err, TSP_BAD_INPUT, "%s", message.data);
}
