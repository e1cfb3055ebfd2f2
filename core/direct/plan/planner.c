#include "core/direct/plan/planner.h"

bool tsp_decline(tsp_planner *planner, const char *format, ...) {
  tsp_buffer text = {.memory = planner->memory};
  va_list arguments;
  va_start(arguments, format);
  tsp_buffer_vprintf(&text, format, arguments);
  va_end(arguments);
  planner->obstacle = (const char *)text.data;
  return false;
}

void tsp_planner_note(tsp_planner *planner, bool is_direct, const char *format, ...) {
  if (!planner->path) return;
  tsp_buffer text = {.memory = planner->memory};
  va_list arguments;
  va_start(arguments, format);
  tsp_buffer_vprintf(&text, format, arguments);
  va_end(arguments);
  *TSP_PUSH(planner->memory, planner->path) = (tsp_path_step){is_direct, (const char *)text.data};
}

static void finalize(void *statement) {
  sqlite3_finalize(statement);
}

sqlite3_stmt *tsp_planner_prepare(tsp_planner *planner, const char *sql) {
  sqlite3_stmt *statement = NULL;
  if (sqlite3_prepare_v2(planner->catalog->db, sql, -1, &statement, NULL) == SQLITE_OK)
    tsp_memory_defer(planner->memory, finalize, statement);
  else
    tsp_decline(planner, "%s", sqlite3_errmsg(planner->catalog->db));
  return statement;
}

tsp_view *tsp_planner_view(tsp_planner *planner, const char *name) {
  for (size_t i = 0; i < planner->views.count; i++)
    if (tsp_same_name(planner->views.items[i]->name, name)) return planner->views.items[i];
  tsp_view *view = TSP_NEW(planner->memory, tsp_view);
  view->name = name;
  const char *sql = tsp_catalog_view(planner->catalog, name, planner->memory);
  if (sql) view->select = tsp_parse_view(tsp_str_of(sql), planner->memory, &view->columns);
  *TSP_PUSH(planner->memory, &planner->views) = view;
  return view;
}

static bool is_among(const char *name, const char *const *names) {
  while (*names && !tsp_same_name(name, *names)) names++;
  return *names != NULL;
}

tsp_function_kind tsp_planner_function(tsp_planner *planner, const char *name, size_t arguments) {
  /* The usual ones, which a user cannot replace, are known without asking. */
  static const char *const aggregates[] = {"count", "sum", "avg", "total", NULL};
  static const char *const pure[] = {"extract_arg", "coalesce", "ifnull", "iif", "round", NULL};
  if (is_among(name, aggregates)) return TSP_FUNCTION_AGGREGATE;
  if (is_among(name, pure)) return TSP_FUNCTION_PURE;
  if (tsp_same_name(name, "min") || tsp_same_name(name, "max"))
    return arguments == 1 ? TSP_FUNCTION_AGGREGATE : TSP_FUNCTION_PURE;

  if (!planner->find_function)
    planner->find_function =
        tsp_planner_prepare(planner,
                            "SELECT max(type != 's'), min(flags & ?3) FROM pragma_function_list "
                            "WHERE name = ?1 COLLATE NOCASE AND narg IN (?2, -1)");
  sqlite3_stmt *find = planner->find_function;
  if (!find) return TSP_FUNCTION_AGGREGATE; /* Which nothing is done with, unless it is known. */
  sqlite3_bind_text(find, 1, name, -1, SQLITE_TRANSIENT);
  sqlite3_bind_int64(find, 2, (sqlite3_int64)arguments);
  sqlite3_bind_int(find, 3, SQLITE_DETERMINISTIC);
  tsp_function_kind kind = TSP_FUNCTION_AGGREGATE;
  if (sqlite3_step(find) == SQLITE_ROW && sqlite3_column_int(find, 0) == 0)
    kind = sqlite3_column_int(find, 1) ? TSP_FUNCTION_PURE : TSP_FUNCTION_VOLATILE;
  sqlite3_reset(find);
  return kind;
}
