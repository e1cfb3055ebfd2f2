/* table_maker.c: see table_maker.h. */
#include "core/sql/table_maker.h"

#include <inttypes.h>

enum { KNOWN_STRINGS = 1 << 12 };

/* Our id for a string of the pool that a column's cells come from. */
typedef struct known_string {
  tsp_strid theirs, ours;
} known_string;

typedef struct tsp_column_state {
  bool is_typed;
  known_string *known;
} column_state;

static tsp_type type_of(tsp_value value) {
  switch (value.type) {
    case TSP_VALUE_INTEGER: return value.integer == TSP_NULL ? TSP_BOXED_INTEGER : TSP_INTEGER;
    case TSP_VALUE_REAL: return TSP_REAL;
    case TSP_VALUE_TEXT: return TSP_STRING;
    default: return TSP_BLOB;
  }
}

static tsp_status store_integer(tsp_table_maker *maker, tsp_row row, size_t column, int64_t integer,
                                tsp_error *err) {
  tsp_cell cell = integer;
  if (maker->columns[column].type == TSP_BOXED_INTEGER) {
    cell = tsp_pool_intern(maker->strings, (tsp_str){(const char *)&integer, sizeof integer});
  } else if (maker->columns[column].type == TSP_REAL) {
    maker->failed = (__int128)(double)integer != integer;
    if (maker->failed)
      return tsp_fail(err, TSP_BAD_INPUT,
                      "column '%s' holds reals, and no real is exactly %" PRId64 ": use CAST",
                      maker->columns[column].name, integer);
    cell = tsp_real_cell((double)integer);
  }
  tsp_builder_set(&maker->builder, row, column, cell);
  return TSP_OK;
}

/* Stores the integers that a column has so far in another way. */
static tsp_status convert(tsp_table_maker *maker, size_t column, tsp_type type, tsp_error *err) {
  tsp_type old = maker->columns[column].type;
  maker->columns[column].type = type;
  for (tsp_row row = 0; row < maker->builder.row_count; row++) {
    tsp_cell cell = tsp_builder_get(&maker->builder, row, column);
    if (cell == TSP_NULL) continue;
    int64_t integer = old == TSP_INTEGER ? cell : tsp_cell_unbox(cell, maker->strings);
    TSP_TRY(store_integer(maker, row, column, integer, err));
  }
  return TSP_OK;
}

/* Which numbers a type can hold: those of every lower rank too. 0 for none. */
static int numeric_rank(tsp_type type) {
  return type == TSP_INTEGER ? 1 : type == TSP_BOXED_INTEGER ? 2 : type == TSP_REAL ? 3 : 0;
}

/* Makes the column able to hold a value of that type. */
static tsp_status admit(tsp_table_maker *maker, size_t column, tsp_type type, tsp_error *err) {
  if (!maker->states[column].is_typed) tsp_table_maker_declare(maker, column, type);
  tsp_type held = maker->columns[column].type;
  if (held == type && !(maker->is_exact && tsp_type_is_opaque(type))) return TSP_OK;
  maker->failed = maker->is_exact || !numeric_rank(held) || !numeric_rank(type);
  if (maker->failed)
    return tsp_fail(err, TSP_BAD_INPUT, "column '%s' is of type %s, but is given a %s value",
                    maker->columns[column].name, tsp_type_name(held), tsp_type_name(type));
  return numeric_rank(type) > numeric_rank(held) ? convert(maker, column, type, err) : TSP_OK;
}

static tsp_status store_value(tsp_table_maker *maker, tsp_row row, size_t column, tsp_value value,
                              tsp_error *err) {
  if (value.type == TSP_VALUE_NULL) return TSP_OK;
  TSP_TRY(admit(maker, column, type_of(value), err));
  if (value.type == TSP_VALUE_INTEGER) return store_integer(maker, row, column, value.integer, err);
  tsp_builder_set(&maker->builder, row, column,
                  value.type == TSP_VALUE_REAL ? tsp_real_cell(value.real)
                                               : tsp_pool_intern(maker->strings, value.bytes));
  return TSP_OK;
}

static void copy_strings(tsp_table_maker *maker, tsp_row first, size_t column,
                         const tsp_vector *vector, size_t count) {
  column_state *state = &maker->states[column];
  if (!state->known)
    state->known = tsp_alloc(maker->builder.scratch, KNOWN_STRINGS * sizeof(known_string));
  for (size_t i = 0; i < count; i++) {
    tsp_strid theirs = tsp_cell_string(vector->cells[i]);
    if (!theirs) continue;
    known_string *known = &state->known[theirs % KNOWN_STRINGS];
    if (known->theirs != theirs)
      *known = (known_string){
          theirs, tsp_pool_intern(maker->strings, tsp_pool_text(vector->strings, theirs))};
    tsp_builder_set(&maker->builder, first + (tsp_row)i, column, known->ours);
  }
}

static tsp_status store_vector(tsp_table_maker *maker, tsp_row first, size_t column,
                               const tsp_vector *vector, size_t count, tsp_error *err) {
  if (vector->cells && !maker->states[column].is_typed)
    tsp_table_maker_declare(maker, column, vector->type);
  if (!vector->cells || vector->type != maker->columns[column].type) {
    for (size_t i = 0; i < count; i++)
      TSP_TRY(store_value(maker, first + (tsp_row)i, column, tsp_vector_get(vector, i), err));
  } else if (vector->type == TSP_STRING) {
    copy_strings(maker, first, column, vector, count);
  } else {
    for (size_t i = 0; i < count; i++)
      tsp_builder_set(&maker->builder, first + (tsp_row)i, column, vector->cells[i]);
  }
  return TSP_OK;
}

static tsp_status store_rows(tsp_sink *sink, const tsp_vector *columns, size_t row_count,
                             tsp_error *err) {
  tsp_table_maker *maker = TSP_CONTAINER_OF(sink, tsp_table_maker, sink);
  tsp_row first = maker->builder.row_count;
  for (size_t i = 0; i < row_count; i++) tsp_builder_add(&maker->builder);
  for (size_t column = 0; column < maker->column_count; column++)
    TSP_TRY(store_vector(maker, first, column, &columns[column], row_count, err));
  return TSP_OK;
}

static const char *copy_name(tsp_memory *memory, const char *name) {
  size_t size = strlen(name) + 1;
  return memcpy(tsp_alloc(memory, size), name, size);
}

void tsp_table_maker_init(tsp_table_maker *maker, const char *name, const char *const *column_names,
                          size_t column_count, tsp_memory *memory, tsp_memory *scratch) {
  *maker = (tsp_table_maker){
      .sink.rows = store_rows,
      .def = TSP_NEW(memory, tsp_table_def),
      .columns = tsp_alloc(memory, (column_count + 1) * sizeof(tsp_column_def)),
      .states = tsp_alloc(scratch, column_count * sizeof(column_state)),
      .column_count = column_count,
      .strings = TSP_NEW(memory, tsp_pool),
  };
  for (size_t i = 0; i < column_count; i++)
    maker->columns[i].name = copy_name(memory, column_names[i]);
  maker->columns[column_count] = (tsp_column_def){"_auto_id", .source = TSP_SOURCE_ROW};
  *maker->def = (tsp_table_def){copy_name(memory, name), "", maker->columns, column_count + 1};
  tsp_pool_init(maker->strings, memory);
  tsp_heap *heap = TSP_NEW(memory, tsp_heap);
  heap->memory = memory;
  tsp_builder_init(&maker->builder, maker->def, heap, scratch);
}

void tsp_table_maker_declare(tsp_table_maker *maker, size_t column, tsp_type type) {
  maker->columns[column].type = type;
  maker->states[column].is_typed = true;
}

static bool numbers_rows(const tsp_column *column) {
  for (size_t i = 0; i < tsp_block_count(column->row_count); i++) {
    const tsp_block *block = &column->blocks[i];
    bool is_lone_row = i * TSP_BLOCK_ROWS + 1 == column->row_count;
    if (block->min != (tsp_cell)i * TSP_BLOCK_ROWS ||
        (block->encoding != TSP_ENCODING_SEQUENCE && !is_lone_row))
      return false;
  }
  return column->type == TSP_INTEGER;
}

tsp_table *tsp_table_maker_finish(tsp_table_maker *maker) {
  tsp_table *table = TSP_NEW(maker->strings->heap.memory, tsp_table);
  tsp_builder_finish(&maker->builder, maker->strings, table);
  /* A column that turns out to count the rows is looked up as any table's id is. */
  for (size_t i = 0; i < maker->column_count; i++)
    if (numbers_rows(&table->columns[i])) maker->columns[i].source = TSP_SOURCE_ROW;
  return table;
}
