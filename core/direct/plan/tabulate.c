/* tabulate.c: has SQLite work out a term once for each combination of the values that it depends
 * on, and keeps the results in a map. That serves any function of columns with few distinct values,
 * such as names, and of the rows of small tables, such as `thread`. See compile.h. */
#include "core/direct/plan/compile.h"
#include "core/direct/plan/spell.h"
#include "core/sql/values.h"

enum {
  ALWAYS_WORTH_IT = 256, /* Evaluations. */
  ROWS_READ_PER_EVALUATION = 64,
  WIDEST_SPREAD = 1 << 27, /* Of the cells that a bitmap tells apart. */
  WORK_PER_EVALUATION = 256,
};

/* What varies: the value of one field, or else the row of a table. */
typedef struct axis {
  const tsp_range *range;
  tsp_term *field;
  TSP_ARRAY(tsp_cell) cells;
} axis;

typedef struct tabulation {
  tsp_speller speller;
  tsp_compiler *compiler;
  tsp_terms fields; /* The statement's parameters. */
  TSP_ARRAY(axis) axes;
  size_t size; /* The number of combinations. Each is numbered with a digit for each axis. */
  tsp_cell_map *maps[TSP_VARIANT_PARTS];
} tabulation;

static bool is_same_field(const tsp_term *a, const tsp_term *b) {
  return a->range == b->range && a->column == b->column;
}

static bool spell_parameter(tsp_speller *speller, tsp_term *field) {
  tabulation *self = TSP_CONTAINER_OF(speller, tabulation, speller);
  if (field->column == TSP_OLD_TYPE ||
      tsp_type_is_opaque(field->range->table->columns[field->column].type))
    return false;
  size_t number = 0;
  while (number < self->fields.count && !is_same_field(self->fields.items[number], field)) number++;
  if (number == self->fields.count) *TSP_PUSH(speller->planner->memory, &self->fields) = field;
  tsp_spell_slot(speller, '?', number + 1,
                 field->affinity == TSP_AFFINITY_UNKNOWN ? TSP_AFFINITY_NONE : field->affinity);
  return true;
}

static axis *add_axis(tabulation *self, const tsp_range *range, tsp_term *field) {
  axis *added = TSP_PUSH(self->compiler->graph.memory, &self->axes);
  *added = (axis){.range = range, .field = field};
  return added;
}

static bool list_distinct(tabulation *self, tsp_term *field, size_t most) {
  tsp_memory *memory = self->compiler->graph.memory;
  const tsp_column *column = &field->range->table->columns[field->column];
  uint64_t spread = column->min > column->max ? 0 : (uint64_t)column->max - (uint64_t)column->min;
  if (spread >= WIDEST_SPREAD) return false;
  axis *found = add_axis(self, field->range, field);
  uint64_t *seen = tsp_alloc(memory, (spread / 64 + 1) * sizeof *seen);
  for (tsp_row first = 0; first < column->row_count && found->cells.count <= most;
       first += TSP_BLOCK_ROWS) {
    tsp_cell cells[TSP_BLOCK_ROWS];
    size_t count = TSP_MIN(column->row_count - first, TSP_BLOCK_ROWS);
    tsp_column_read(column, first, count, cells);
    for (size_t i = 0; i < count; i++) {
      uint64_t bit = (uint64_t)cells[i] - (uint64_t)column->min;
      if (cells[i] == TSP_NULL || seen[bit / 64] >> bit % 64 & 1) continue;
      seen[bit / 64] |= 1ULL << bit % 64;
      *TSP_PUSH(memory, &found->cells) = cells[i];
    }
  }
  tsp_release(memory, seen);
  return found->cells.count <= most;
}

/* By the values of the range's fields, unless they make more combinations than it has rows. */
static bool add_axes(tabulation *self, const tsp_range *range, size_t most) {
  size_t row_count = range->table->row_count;
  size_t first_axis = self->axes.count;
  size_t room = TSP_MIN(most / self->size, row_count);
  bool is_by_value = row_count / ROWS_READ_PER_EVALUATION <= most;
  for (size_t i = 0; is_by_value && i < self->fields.count; i++) {
    if (self->fields.items[i]->range != range) continue;
    is_by_value = list_distinct(self, self->fields.items[i], room);
    if (is_by_value) room /= TSP_MAX(self->axes.items[self->axes.count - 1].cells.count, 1);
  }
  if (is_by_value || row_count > most / self->size) return is_by_value;
  self->axes.count = first_axis;
  axis *rows = add_axis(self, range, NULL);
  for (size_t row = 0; row < row_count; row++)
    *TSP_PUSH(self->compiler->graph.memory, &rows->cells) = (tsp_cell)row;
  return true;
}

/* What an axis adds to the number of a row's combination. */
static const tsp_node *compile_digit(tabulation *self, axis *of) {
  tsp_graph *graph = &self->compiler->graph;
  const tsp_node *key = self->compiler->rows[of->range->number];
  if (of->field) {
    tsp_variant value;
    if (!tsp_compile(self->compiler, of->field, &value)) return NULL;
    key = value.parts[of->range->table->columns[of->field->column].type];
    if (!key) key = tsp_node_constant(graph, TSP_INTEGER, TSP_NULL);
  }
  tsp_span span = {INT64_MAX, TSP_NULL};
  for (size_t i = 0; i < of->cells.count; i++)
    span =
        (tsp_span){TSP_MIN(span.low, of->cells.items[i]), TSP_MAX(span.high, of->cells.items[i])};
  tsp_cell_map *digits = tsp_cell_map_new(graph->memory, span.low, span.high, of->cells.count, 0);
  for (size_t i = 0; i < of->cells.count; i++)
    tsp_cell_map_set(digits, of->cells.items[i], (tsp_cell)(i * self->size));
  if (key->has_nulls || of->cells.count == 0) {
    digits->if_null = (tsp_cell)(of->cells.count * self->size);
    *TSP_PUSH(graph->memory, &of->cells) = TSP_NULL;
  }
  self->size *= of->cells.count;
  return tsp_node_map(graph, key, digits, TSP_INTEGER);
}

/* NULL if there would be about as many evaluations as SQLite's own loop makes. */
static const tsp_node *compile_combination(tabulation *self) {
  size_t most = TSP_MAX(ALWAYS_WORTH_IT, self->compiler->estimate / 2);
  const tsp_node *sum = NULL;
  uint64_t done = 0;
  for (size_t i = 0; i < self->fields.count; i++) {
    const tsp_range *range = self->fields.items[i]->range;
    if (done >> range->number & 1) continue;
    done |= 1ULL << range->number;
    size_t next = self->axes.count;
    if (!add_axes(self, range, most)) return NULL;
    for (; next < self->axes.count; next++) {
      const tsp_node *digit = compile_digit(self, &self->axes.items[next]);
      if (!digit || self->size > 2 * most) return NULL; /* NULLs add some. */
      sum = sum ? tsp_node_apply(&self->compiler->graph, TSP_OP_ADD, sum, digit) : digit;
    }
  }
  return sum;
}

static void bind_fields(const tabulation *self, sqlite3_stmt *statement, size_t combination) {
  for (const axis *of = self->axes.items; of < self->axes.items + self->axes.count; of++) {
    tsp_cell key = of->cells.items[combination % of->cells.count];
    combination /= of->cells.count;
    const tsp_table *table = of->range->table;
    for (size_t i = 0; i < self->fields.count; i++) {
      const tsp_term *field = self->fields.items[i];
      if (of->field ? field != of->field : field->range != of->range) continue;
      const tsp_column *column = &table->columns[field->column];
      tsp_cell cell = of->field || key == TSP_NULL ? key : tsp_column_get(column, (tsp_row)key);
      tsp_sqlite_bind(statement, (int)i + 1,
                      tsp_vector_get(&(tsp_vector){&cell, column->type, table->strings, NULL}, 0));
    }
  }
}

static bool store(tabulation *self, size_t combination, tsp_value value) {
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
        tsp_cell_map_new(graph->memory, 0, (tsp_cell)self->size - 1, self->size, TSP_NULL);
  tsp_cell_map_set(self->maps[type], (tsp_cell)combination, cell);
  return true;
}

static bool fill_maps(tabulation *self) {
  tsp_planner *planner = self->speller.planner;
  sqlite3_stmt *statement = tsp_planner_prepare(planner, (const char *)self->speller.text.data);
  if (!statement) return false;
  bool is_done = true;
  for (size_t i = 0; is_done && i < self->size; i++) {
    bind_fields(self, statement, i);
    is_done = tsp_pulse_work(&planner->catalog->pulse, WORK_PER_EVALUATION) &&
              sqlite3_step(statement) == SQLITE_ROW &&
              store(self, i, tsp_sqlite_value(sqlite3_column_value(statement, 0)));
    sqlite3_reset(statement);
  }
  return tsp_planner_check(planner, planner->catalog->pulse.status) && is_done;
}

/* When it gives up, the obstacle stays whatever made it try. */
bool tsp_tabulate(tsp_compiler *compiler, tsp_term *term, tsp_variant *out) {
  if (!term->ranges || term->has_window || compiler->planner->status != TSP_OK) return false;
  tabulation self = {{compiler->planner, .leaf = spell_parameter}, .compiler = compiler, .size = 1};
  tsp_spell_text(&self.speller, "SELECT ");
  const tsp_node *key = tsp_spell(&self.speller, term) ? compile_combination(&self) : NULL;
  if (!key || !fill_maps(&self)) return false;
  for (tsp_type type = TSP_INTEGER; type <= TSP_STRING; type++)
    out->parts[type] =
        self.maps[type] ? tsp_node_map(&compiler->graph, key, self.maps[type], type) : NULL;
  return true;
}
