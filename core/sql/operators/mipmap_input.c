/* mipmap_input.c: see mipmap_input.h. */
#include "core/sql/operators/mipmap_input.h"

#include "core/base/c_string.h"
#include "core/sql/operators/bulk.h"
#include "core/sql/operators/input.h"
#include "core/sql/tokenizer.h"

/* The first four are in the order in which Perfetto takes a slice's columns. */
enum { ID, TS, VALUE, DEPTH, PARTITION, ROLE_COUNT };

static const char *value_name(const tsp_mipmap_definition *self) {
  return self->is_counter ? "value" : "dur";
}

static const tsp_column *table_column(const tsp_relation *table, const char *name) {
  size_t column = 0;
  return tsp_relation_find_column(table, name, &column) ? &table->table->columns[column] : NULL;
}

static bool can_serve(const tsp_mipmap_definition *self, const tsp_relation *table) {
  size_t id = 0;
  if (!table || !tsp_relation_find_column(table, "id", &id)) return false;
  const tsp_column *values = table_column(table, value_name(self));
  return table->table->def->columns[id].source == TSP_SOURCE_ROW && table_column(table, "ts") &&
         (!self->is_counter || (values && values->type == TSP_REAL));
}

tsp_status tsp_mipmap_parse(tsp_mipmap_definition *definition, const char *const *arguments,
                            int count, tsp_memory *memory, tsp_error *err) {
  if (count < 1 || count > 2)
    return tsp_fail(err, TSP_BAD_INPUT, "%s: expected (input [PARTITIONED column] [, table])",
                    definition->module);
  tsp_str text = tsp_str_of(arguments[0]);
  tsp_token ending[2] = {{TSP_TOKEN_END, text}, {TSP_TOKEN_END, text}};
  size_t offset = 0;
  for (tsp_token token; (token = tsp_token_next(text, &offset)).kind != TSP_TOKEN_END;) {
    ending[0] = ending[1];
    ending[1] = token;
  }
  if (tsp_token_is(ending[0], "PARTITIONED") && ending[1].kind != TSP_TOKEN_SYMBOL) {
    definition->partition = tsp_token_name(ending[1], memory);
    text.size = (size_t)(ending[0].text.data - text.data);
  }
  definition->input = tsp_c_string(memory, text);
  if (count == 1) return TSP_OK;
  definition->table = tsp_catalog_find(definition->catalog, arguments[1]);
  if (can_serve(definition, definition->table)) return TSP_OK;
  return tsp_fail(err, TSP_BAD_INPUT, "%s: %s is not a table of the trace's %s", definition->module,
                  arguments[1], definition->is_counter ? "counter samples" : "timed rows");
}

/* Sets the column of the input that plays each role, or TSP_NO_COLUMN. */
static tsp_status find_sources(const tsp_mipmap_definition *self, const tsp_input *input,
                               const char *const *names, int *sources, tsp_error *err) {
  bool is_copied = !self->table;
  bool is_by_place =
      is_copied && !self->is_counter && !self->partition && input->columns.count > DEPTH;
  const bool is_read[] = {!self->is_counter || !is_copied, is_copied, is_copied, !self->is_counter,
                          self->partition != NULL};
  const bool is_optional[ROLE_COUNT] = {[VALUE] = !self->is_counter, [DEPTH] = true};
  for (int role = 0; role < ROLE_COUNT; role++) {
    sources[role] = is_read[role] ? tsp_input_find(input, names[role]) : TSP_NO_COLUMN;
    if (!is_read[role] || sources[role] != TSP_NO_COLUMN) continue;
    if (is_by_place)
      sources[role] = role;
    else if (!is_optional[role])
      return tsp_fail(err, TSP_BAD_INPUT, "%s: the input has no column %s", self->module,
                      names[role]);
  }
  return TSP_OK;
}

/* Leaves the columns of the roles that the input has, in `memory`. */
static tsp_status read_columns(const tsp_mipmap_definition *self, tsp_memory *memory,
                               const tsp_column **columns, tsp_error *err) {
  const char *names[] = {"id", "ts", value_name(self), "depth", self->partition};
  tsp_input input = {.name = self->input};
  int sources[ROLE_COUNT];
  TSP_TRY(tsp_input_describe(&input, self->catalog->db, memory, err));
  TSP_TRY(find_sources(self, &input, names, sources, err));

  tsp_buffer sql = {.memory = memory};
  size_t roles[ROLE_COUNT];
  size_t count = 0;
  for (size_t role = 0; role < ROLE_COUNT; role++) {
    if (sources[role] == TSP_NO_COLUMN) continue;
    bool is_real = self->is_counter && role == VALUE;
    tsp_buffer_printf(&sql, "%s%s", count ? ", " : "SELECT ", is_real ? "CAST(" : "");
    tsp_input_quote(&sql, input.columns.items[sources[role]].name);
    tsp_buffer_printf(&sql, "%s", is_real ? " AS REAL)" : "");
    roles[count++] = role;
  }
  tsp_buffer_printf(&sql, " FROM %s", self->input);
  tsp_rowset *rows = TSP_NEW(memory, tsp_rowset);
  rows->memory = memory;
  TSP_TRY(tsp_input_query(tsp_buffer_str(&sql), roles, self->catalog, rows, err));

  for (const size_t *role = roles; role < roles + count; role++) {
    const tsp_table *table = tsp_rowset_table(rows, &names[*role], role, 1);
    bool is_real = self->is_counter && *role == VALUE;
    if (!table || (!is_real && table->columns->type != TSP_INTEGER))
      return tsp_fail(err, TSP_BAD_INPUT, "%s: %s must be an integer", self->module, names[*role]);
    columns[*role] = table->columns;
  }
  return TSP_OK;
}

tsp_status tsp_mipmap_read(const tsp_mipmap_definition *definition, tsp_mipmap *out,
                           const tsp_column **ids, tsp_error *err) {
  const tsp_relation *table = definition->table;
  tsp_memory **scope = tsp_input_scope(out->memory);
  const tsp_column *columns[ROLE_COUNT] = {NULL};
  TSP_TRY(read_columns(definition, *scope, columns, err));
  out->pulse = &definition->catalog->pulse;
  out->is_counter = definition->is_counter;
  out->ts = table ? table_column(table, "ts") : columns[TS];
  out->values = table ? table_column(table, value_name(definition)) : columns[VALUE];
  *ids = table ? NULL : columns[ID];

  const tsp_column *picked = table ? columns[ID] : NULL;
  tsp_mipmap_members members = {(picked ? picked : out->ts)->row_count, picked, columns[PARTITION],
                                columns[DEPTH]};
  if (picked && members.count &&
      (picked->has_nulls || picked->min < 0 || picked->max >= table->table->row_count))
    return tsp_fail(err, TSP_BAD_INPUT, "%s: the input has an id that is not in %s",
                    definition->module, table->name);
  TSP_TRY(tsp_mipmap_build(out, &members));
  if (table) tsp_input_end_scope(scope);
  return TSP_OK;
}
