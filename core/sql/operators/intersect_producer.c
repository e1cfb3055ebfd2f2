/* intersect_producer.c: `__intersection_rows(...)` as a producer. It knows the form that the
 * library's macros give the call (see intersect_module.c), and reads each
 * `SELECT __intervals(columns) FROM source` as `SELECT columns FROM source`. */
#include "core/sql/operators/input.h"
#include "core/sql/operators/intersect.h"
#include "core/sql/operators/produce.h"
#include "core/sql/tokenizer.h"

enum { LEADING_ARGUMENTS = 3 }; /* id, ts, dur */

typedef struct producer {
  tsp_producer base;
  tsp_catalog *catalog;
  tsp_str queries[TSP_INTERSECT_MAX_SETS];
  size_t count, key_count;
  const char *names[TSP_INTERSECT_WIDTH], *types[TSP_INTERSECT_WIDTH];
  size_t places[TSP_INTERSECT_WIDTH];
} producer;

static tsp_status fill(const tsp_producer *base, const tsp_producer_request *request,
                       tsp_memory *scratch, tsp_rowset *out, tsp_error *err) {
  const producer *self = (const producer *)base;
  size_t places[LEADING_ARGUMENTS + TSP_INTERSECT_MAX_KEYS] = {TSP_INTERSECT_ID, TSP_SPAN_TS,
                                                               TSP_SPAN_DUR};
  for (size_t i = 0; i < self->key_count; i++)
    places[LEADING_ARGUMENTS + i] = TSP_INTERSECT_KEY + i;
  bool wanted[TSP_INTERSECT_WIDTH] = {0};
  for (size_t i = 0; i < base->column_count; i++) wanted[self->places[i]] = request->wanted[i];
  tsp_intervals *sets[TSP_INTERSECT_MAX_SETS];
  bool is_empty = false;
  for (size_t i = 0; i < self->count; i++) {
    sets[i] = tsp_intervals_new(scratch, self->key_count);
    sets[i]->rows.bytes = tsp_rowset_bytes(out);
    TSP_TRY(tsp_input_query(self->queries[i], places, self->catalog, &sets[i]->rows, err));
    is_empty |= !sets[i]->rows.count;
  }
  if (is_empty) return TSP_OK;
  return tsp_intersect(sets, self->count, wanted, &self->catalog->pulse, out, err);
}

static tsp_status make(const tsp_producer *self, const tsp_producer_request *request,
                       tsp_memory *memory, tsp_table **out, tsp_error *err) {
  return tsp_operator_produce(self, request, fill, ((const producer *)self)->places, memory, out,
                              err);
}

typedef struct parser {
  tsp_str sql;
  size_t offset;
} parser;

/* Passes over these tokens, or stays where it is. */
static bool take(parser *self, const char *words) {
  size_t offset = self->offset;
  tsp_str expected = tsp_str_of(words);
  for (size_t at = 0; at < expected.size;) {
    tsp_str want = tsp_token_next(expected, &at).text;
    tsp_str got = tsp_token_next(self->sql, &offset).text;
    if (got.size != want.size || sqlite3_strnicmp(got.data, want.data, (int)got.size)) return false;
  }
  self->offset = offset;
  return true;
}

/* Passes over a table's name or a subquery. A variable would have no value in a query of ours. */
static bool take_source(parser *self) {
  size_t depth = 0;
  do {
    tsp_token token = tsp_token_next(self->sql, &self->offset);
    if (token.kind == TSP_TOKEN_END || token.kind == TSP_TOKEN_VARIABLE) return false;
    if (tsp_token_is(token, "(")) depth++;
    if (tsp_token_is(token, ")") && depth-- == 0) return false;
  } while (depth);
  return true;
}

static bool take_set(parser *text, producer *self, tsp_str with, tsp_memory *memory) {
  if (self->count == TSP_INTERSECT_MAX_SETS || !take(text, "(SELECT __intervals(")) return false;
  tsp_buffer query = {.memory = memory};
  tsp_buffer_append(&query, with);
  size_t count = 0;
  do {
    tsp_token column = tsp_token_next(text->sql, &text->offset);
    if (column.kind != TSP_TOKEN_WORD && column.kind != TSP_TOKEN_QUOTED_NAME) return false;
    tsp_buffer_printf(&query, "%s%.*s", count++ ? ", " : " SELECT ", TSP_STR_ARGS(column.text));
  } while (take(text, ","));
  if (count < LEADING_ARGUMENTS || count > LEADING_ARGUMENTS + TSP_INTERSECT_MAX_KEYS) return false;
  if (self->count && count != LEADING_ARGUMENTS + self->key_count) return false;
  self->key_count = count - LEADING_ARGUMENTS;
  if (!take(text, ") FROM")) return false;
  size_t start = text->offset;
  if (!take_source(text)) return false;
  tsp_buffer_printf(&query, " FROM %.*s", (int)(text->offset - start), text->sql.data + start);
  self->queries[self->count++] = tsp_buffer_str(&query);
  return take(text, ")");
}

static void add_column(producer *self, const char *name, const char *type, size_t place) {
  size_t column = self->base.column_count++;
  self->names[column] = name;
  self->types[column] = type;
  self->places[column] = place;
}

static void add_numbered(producer *self, const char *prefix, size_t first_place, size_t count,
                         tsp_memory *memory) {
  for (size_t i = 0; i < count; i++) {
    tsp_buffer name = {.memory = memory};
    tsp_buffer_printf(&name, "%s_%zu", prefix, i);
    add_column(self, (const char *)name.data, "", first_place + i);
  }
}

const tsp_producer *tsp_producer_find_call(tsp_catalog *catalog, tsp_str call, tsp_str with,
                                           tsp_memory *memory) {
  parser text = {call, 0};
  if (!tsp_operator_may_produce() || !take(&text, "__intersection_rows((SELECT __intersect("))
    return NULL;
  producer *self = TSP_NEW(memory, producer);
  self->base = (tsp_producer){self->names, self->types, 0, make};
  self->catalog = catalog;
  do {
    if (!take_set(&text, self, with, memory)) return NULL;
  } while (take(&text, ","));
  if (!take(&text, ")))")) return NULL;
  add_column(self, "ts", "INTEGER", TSP_SPAN_TS);
  add_column(self, "dur", "INTEGER", TSP_SPAN_DUR);
  add_numbered(self, "id", TSP_INTERSECT_ID, self->count, memory);
  add_numbered(self, "key", TSP_INTERSECT_KEY, self->key_count, memory);
  return &self->base;
}
