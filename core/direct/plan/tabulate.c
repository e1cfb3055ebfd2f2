/* tabulate.c: has SQLite work out a term once for each value that it depends on, and keeps the
 * results in a map. That serves any function of one column with few distinct values, such as a
 * name, and any function of the columns of one small table, such as `thread`. See compile.h. */
#include "core/direct/plan/compile.h"
#include "core/direct/plan/spell.h"
#include "core/sql/values.h"

enum {
  ALWAYS_WORTH_IT = 256, /* Evaluations. */
  ROWS_READ_PER_EVALUATION = 64,
  WIDEST_SPREAD = 1 << 27, /* Of the cells that a bitmap tells apart. */
  WORK_PER_EVALUATION = 256,
};

typedef struct tabulation {
  tsp_speller speller;
  tsp_compiler *compiler;
  tsp_terms fields; /* The statement's parameters. */
  const tsp_table *table;
  bool is_by_row; /* Or else by the value of the one field. */
  TSP_ARRAY(tsp_cell) keys;
  tsp_cell_map *maps[TSP_VARIANT_PARTS];
} tabulation;

static bool spell_parameter(tsp_speller *speller, tsp_term *field) {
  tabulation *self = TSP_CONTAINER_OF(speller, tabulation, speller);
  if (field->column == TSP_OLD_TYPE) return false;
  size_t number = 0;
  while (number < self->fields.count && self->fields.items[number]->column != field->column)
    number++;
  if (number == self->fields.count) *TSP_PUSH(speller->planner->memory, &self->fields) = field;
  tsp_spell_slot(speller, '?', number + 1,
                 field->affinity == TSP_AFFINITY_UNKNOWN ? TSP_AFFINITY_NONE : field->affinity);
  return true;
}

static bool list_distinct(tabulation *self, const tsp_column *column, size_t most) {
  tsp_memory *memory = self->compiler->graph.memory;
  uint64_t spread = (uint64_t)column->max - (uint64_t)column->min;
  if (spread >= WIDEST_SPREAD || tsp_type_is_opaque(column->type)) return false;
  uint64_t *seen = tsp_alloc(memory, (spread / 64 + 1) * sizeof *seen);
  for (tsp_row first = 0; first < column->row_count && self->keys.count <= most;
       first += TSP_BLOCK_ROWS) {
    tsp_cell cells[TSP_BLOCK_ROWS];
    size_t count = TSP_MIN(column->row_count - first, TSP_BLOCK_ROWS);
    tsp_column_read(column, first, count, cells);
    for (size_t i = 0; i < count; i++) {
      uint64_t bit = (uint64_t)cells[i] - (uint64_t)column->min;
      if (cells[i] == TSP_NULL || seen[bit / 64] >> bit % 64 & 1) continue;
      seen[bit / 64] |= 1ULL << bit % 64;
      *TSP_PUSH(memory, &self->keys) = cells[i];
    }
  }
  tsp_release(memory, seen);
  return self->keys.count <= most;
}

/* False if there would be about as many evaluations as SQLite's own loop makes. */
static bool list_keys(tabulation *self) {
  size_t estimate = self->compiler->estimate;
  size_t most = TSP_MAX(ALWAYS_WORTH_IT, estimate / 2);
  size_t row_count = self->table->row_count;
  if (self->fields.count == 1 && row_count / ROWS_READ_PER_EVALUATION <= most &&
      list_distinct(self, &self->table->columns[self->fields.items[0]->column], most))
    return true;
  self->is_by_row = true;
  self->keys.count = 0;
  for (size_t row = 0; row_count <= most && row < row_count; row++)
    *TSP_PUSH(self->compiler->graph.memory, &self->keys) = (tsp_cell)row;
  return row_count <= most;
}

static bool bind_fields(const tabulation *self, sqlite3_stmt *statement, tsp_cell key) {
  for (size_t i = 0; i < self->fields.count; i++) {
    const tsp_column *column = &self->table->columns[self->fields.items[i]->column];
    if (tsp_type_is_opaque(column->type)) return false;
    tsp_cell cell = self->is_by_row && key != TSP_NULL ? tsp_column_get(column, (tsp_row)key) : key;
    tsp_value value =
        tsp_vector_get(&(tsp_vector){&cell, column->type, self->table->strings, NULL}, 0);
    tsp_sqlite_bind(statement, (int)i + 1, value);
  }
  return true;
}

static bool store(tabulation *self, tsp_span span, tsp_cell key, tsp_value value) {
  tsp_graph *graph = &self->compiler->graph;
  if (value.type == TSP_VALUE_NULL) return true;
  tsp_type type = value.type == TSP_VALUE_REAL ? TSP_REAL : TSP_INTEGER;
  tsp_cell cell = value.type == TSP_VALUE_REAL ? tsp_real_cell(value.real) : value.integer;
  if (value.type == TSP_VALUE_TEXT) {
    type = TSP_STRING;
    cell = tsp_graph_intern(graph, value.bytes);
  }
  if (value.type == TSP_VALUE_BLOB || cell == TSP_NULL) return false;
  if (!self->maps[type])
    self->maps[type] =
        tsp_cell_map_new(graph->memory, span.low, span.high, self->keys.count, TSP_NULL);
  if (key == TSP_NULL)
    self->maps[type]->if_null = cell;
  else
    tsp_cell_map_set(self->maps[type], key, cell);
  return true;
}

static bool fill_maps(tabulation *self, const tsp_node *key) {
  tsp_planner *planner = self->speller.planner;
  sqlite3_stmt *statement = tsp_planner_prepare(planner, (const char *)self->speller.text.data);
  if (!statement) return false;
  tsp_span span = {INT64_MAX, TSP_NULL};
  for (size_t i = 0; i < self->keys.count; i++)
    span =
        (tsp_span){TSP_MIN(span.low, self->keys.items[i]), TSP_MAX(span.high, self->keys.items[i])};
  if (key->has_nulls) *TSP_PUSH(self->compiler->graph.memory, &self->keys) = TSP_NULL;
  bool is_done = true;
  for (size_t i = 0; is_done && i < self->keys.count; i++) {
    is_done = tsp_pulse_work(&planner->catalog->pulse, WORK_PER_EVALUATION) &&
              bind_fields(self, statement, self->keys.items[i]) &&
              sqlite3_step(statement) == SQLITE_ROW &&
              store(self, span, self->keys.items[i],
                    tsp_sqlite_value(sqlite3_column_value(statement, 0)));
    sqlite3_reset(statement);
  }
  return tsp_planner_check(planner, planner->catalog->pulse.status) && is_done;
}

/* When it gives up, the obstacle stays whatever made it try. */
bool tsp_tabulate(tsp_compiler *compiler, tsp_term *term, tsp_variant *out) {
  tsp_graph *graph = &compiler->graph;
  if (__builtin_popcountll(term->ranges) != 1 || term->has_window ||
      compiler->planner->status != TSP_OK)
    return false;
  tabulation self = {{compiler->planner, .leaf = spell_parameter}, .compiler = compiler};
  tsp_spell_text(&self.speller, "SELECT ");
  if (!tsp_spell(&self.speller, term) || self.fields.count == 0) return false;
  tsp_term *field = self.fields.items[0];
  self.table = field->range->table;
  if (!list_keys(&self)) return false;

  const tsp_node *key = compiler->rows[field->range->number];
  if (!self.is_by_row) {
    tsp_variant value;
    if (!tsp_compile(compiler, field, &value)) return false;
    key = value.parts[self.table->columns[field->column].type];
    if (!key) key = tsp_node_constant(graph, TSP_INTEGER, TSP_NULL);
  }
  if (!fill_maps(&self, key)) return false;
  for (tsp_type type = TSP_INTEGER; type <= TSP_STRING; type++)
    out->parts[type] = self.maps[type] ? tsp_node_map(graph, key, self.maps[type], type) : NULL;
  return true;
}
