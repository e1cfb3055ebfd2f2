/* args_module.c: the `args` table, a row for each arg of each packed set (store/args.h).
 *
 * Constraints on `arg_set_id` and `id` choose the sets. Constraints on keys are tested once for
 * each shape, so a set without a wanted key is passed over unread. Joins on a value
 * get an index from values to sets. */
#include <stdlib.h>

#include "core/base/map.h"
#include "core/sql/values.h"
#include "core/sql/vtab.h"
#include "core/store/index.h"

enum { ID, SET_ID, FLAT_KEY, KEY, INT_VALUE, STRING_VALUE, REAL_VALUE, VALUE_TYPE, DISPLAY_VALUE };

static const tsp_column_def columns[] = {
    {"id", TSP_INTEGER, .doc = "The row's number"},
    {"arg_set_id", TSP_INTEGER, .doc = "The set that the arg belongs to"},
    {"flat_key", TSP_STRING, .doc = "The key without array indexes"},
    {"key", TSP_STRING, .doc = "The key, with array indexes"},
    {"int_value", TSP_INTEGER, .doc = "The value of an int, uint, pointer or bool"},
    {"string_value", TSP_STRING, .doc = "The value of a string, or JSON text"},
    {"real_value", TSP_REAL, .doc = "The value of a real"},
    {"value_type", TSP_STRING, .doc = "int, uint, string, real, pointer, bool, json or null"},
    {"display_value", TSP_STRING, .doc = "The value as text"},
};

const tsp_table_def tsp_args_def = {"args", "The key-value arguments of slices, tracks and events",
                                    columns, TSP_COUNT_OF(columns)};

enum {
  ARGS_PER_SET = 4, /* For estimates. */
  SETS_PER_VALUE = 16,
  SCANS_WORTH_AN_INDEX = 32,
  SETS_PER_MARK = 32,
  SHAPE_SLOTS = 256,
  WORK_PER_SET = 8, /* For the pulse. */
};

typedef struct table {
  tsp_vtab base;
  /* The id of the first row of every SETS_PER_MARK-th set, as far as queries have needed them. */
  TSP_ARRAY(int64_t) marks;
  /* For each int_value and string_value, its hash above its set, in ascending order. */
  TSP_ARRAY(int64_t) postings;
  size_t value_scans;
  bool has_postings;
} table;

typedef struct shape_verdict {
  uint64_t generation;
  uint32_t shape;
  bool wanted;
} shape_verdict;

typedef struct cursor {
  tsp_cursor base;
  const tsp_args *args;
  uint32_t set, next_set, end_set;
  tsp_predicate *sets; /* A constraint on `arg_set_id`, whose spans lead the way, or NULL. */
  size_t span;
  tsp_predicate posted; /* The sets that the postings name for a value. */
  tsp_arg_reader reader;
  tsp_arg arg;
  int64_t position; /* Of the arg in its set. */
  bool done, needs_ids, tests_keys;
  uint32_t counted_set; /* The set whose first row has the id `counted_id`. */
  int64_t counted_id;
  uint64_t generation; /* Of the verdicts that count. */
  shape_verdict shapes[SHAPE_SLOTS];
} cursor;

static int connect_table(sqlite3 *db, void *catalog, int argc, const char *const *argv,
                         sqlite3_vtab **out, char **error) {
  (void)db, (void)argc, (void)argv, (void)error;
  tsp_vtab prototype = {.catalog = catalog,
                        .def = &tsp_args_def,
                        .column_count = tsp_args_def.column_count,
                        .strings = &((tsp_catalog *)catalog)->trace->strings,
                        .table_size = sizeof(table),
                        .cursor_size = sizeof(cursor)};
  return tsp_vtab_connect(&prototype, out);
}

static bool has_order(const sqlite3_index_info *info) {
  for (int i = 0; i < info->nOrderBy; i++) {
    int column = info->aOrderBy[i].iColumn;
    if (info->aOrderBy[i].desc || (column != ID && column != SET_ID)) return false;
  }
  return info->nOrderBy > 0;
}

static int best_index(sqlite3_vtab *vtab, sqlite3_index_info *info) {
  const tsp_vtab *self = (const tsp_vtab *)vtab;
  double sets = fmax(1, tsp_args_set_count(&self->catalog->trace->args));
  double share = 1;
  for (int i = 0; i < info->nConstraint; i++) {
    int column = info->aConstraint[i].iColumn;
    if (column < ID || column > REAL_VALUE) continue;
    tsp_reach reach = tsp_vtab_take(self, info, i, (size_t)column);
    if (reach == TSP_REACH_DECLINED || reach == TSP_REACH_MOST) continue;
    sqlite3_value *constant = NULL;
    if ((column == INT_VALUE || column == STRING_VALUE) && reach == TSP_REACH_VALUE &&
        sqlite3_vtab_rhs_value(info, i, &constant) != SQLITE_OK)
      sets = fmin(sets, SETS_PER_VALUE);
    if (column > SET_ID)
      share /= reach == TSP_REACH_VALUE ? 8 : 2;
    else if (reach == TSP_REACH_RANGE)
      sets = fmax(1, sets / 4);
    else
      sets = fmin(sets, reach == TSP_REACH_LIST ? TSP_LIST_VALUES : 1);
  }
  double rows = fmax(1, sets * ARGS_PER_SET * share);
  info->estimatedRows = (sqlite3_int64)rows;
  info->estimatedCost = 4 + sets / 2 + rows;
  info->orderByConsumed = has_order(info);
  info->idxNum = (info->colUsed & (1U << ID)) != 0;
  return SQLITE_OK;
}

static int64_t count_args(const tsp_args *args, uint32_t first_set, uint32_t end_set) {
  int64_t count = 0;
  for (uint32_t set = first_set; set < end_set; set++)
    count += (int64_t)tsp_args_read(args, set).remaining;
  return count;
}

static void make_marks(table *self, const tsp_args *args) {
  uint32_t set_count = tsp_args_set_count(args);
  TSP_RESERVE(self->base.memory, &self->marks, set_count / SETS_PER_MARK + 1);
  int64_t id = 0;
  for (size_t set = 0; set <= set_count; set += SETS_PER_MARK) {
    self->marks.items[self->marks.count++] = id;
    id += count_args(args, (uint32_t)set, (uint32_t)TSP_MIN(set + SETS_PER_MARK, set_count));
  }
}

/* How many of some ascending numbers are at most `limit`. */
static size_t count_up_to(const int64_t *numbers, size_t count, int64_t limit) {
  size_t low = 0;
  while (low < count) {
    size_t middle = low + (count - low) / 2;
    if (numbers[middle] <= limit)
      low = middle + 1;
    else
      count = middle;
  }
  return low;
}

static size_t count_marks(const table *self, int64_t id) {
  return count_up_to(self->marks.items, self->marks.count, id);
}

static int64_t row_id(cursor *self) {
  if (self->set < self->counted_set || self->set - self->counted_set > SETS_PER_MARK) {
    self->counted_set = self->set - self->set % SETS_PER_MARK;
    self->counted_id = ((table *)self->base.base.pVtab)->marks.items[self->set / SETS_PER_MARK];
  }
  self->counted_id += count_args(self->args, self->counted_set, self->set);
  self->counted_set = self->set;
  return self->counted_id + self->position;
}

static bool holds_integer(tsp_arg_type type) {
  return type == TSP_ARG_INT || type == TSP_ARG_UINT || type == TSP_ARG_POINTER ||
         type == TSP_ARG_BOOL;
}

/* For the columns from FLAT_KEY to REAL_VALUE. */
static tsp_cell cell_of(const tsp_arg *arg, size_t column) {
  bool is_text = arg->type == TSP_ARG_STRING || arg->type == TSP_ARG_JSON;
  switch (column) {
    case FLAT_KEY: return tsp_string_cell(arg->name.flat_key);
    case KEY: return tsp_string_cell(arg->name.key);
    case INT_VALUE: return holds_integer(arg->type) ? arg->value : TSP_NULL;
    case STRING_VALUE: return is_text ? tsp_string_cell((tsp_strid)arg->value) : TSP_NULL;
    default: return arg->type == TSP_ARG_REAL ? arg->value : TSP_NULL;
  }
}

static bool is_key(size_t column) {
  return column == KEY || column == FLAT_KEY;
}

static bool keys_pass(cursor *self, const tsp_arg *arg) {
  for (size_t i = 0; i < self->base.term_count; i++) {
    tsp_predicate *predicate = &self->base.terms.items[i].predicate;
    if (is_key(predicate->column) &&
        !tsp_predicate_passes(predicate, cell_of(arg, predicate->column)))
      return false;
  }
  return true;
}

static bool shape_is_wanted(cursor *self) {
  tsp_arg_reader reader = self->reader;
  shape_verdict *verdict = &self->shapes[reader.shape % SHAPE_SLOTS];
  if (verdict->generation != self->generation || verdict->shape != reader.shape) {
    *verdict = (shape_verdict){self->generation, reader.shape, false};
    for (tsp_arg arg; !verdict->wanted && tsp_args_next(&reader, &arg);)
      verdict->wanted = keys_pass(self, &arg);
  }
  return verdict->wanted;
}

static bool row_passes(cursor *self) {
  for (size_t i = 0; i < self->base.term_count; i++) {
    tsp_predicate *predicate = &self->base.terms.items[i].predicate;
    size_t column = predicate->column;
    tsp_cell cell = self->set;
    if (column != SET_ID) cell = column == ID ? row_id(self) : cell_of(&self->arg, column);
    if (!tsp_predicate_passes(predicate, cell)) return false;
  }
  return true;
}

/* Moves `next_set` on to a set that `sets` names. False when no set is left. */
static bool seek_set(cursor *self) {
  if (!self->sets) return self->next_set < self->end_set;
  for (; self->span < self->sets->spans.count; self->span++) {
    tsp_span span = self->sets->spans.items[self->span];
    if (span.high < self->next_set) continue;
    self->next_set = (uint32_t)TSP_MIN(TSP_MAX(span.low, self->next_set), self->end_set);
    return self->next_set < self->end_set;
  }
  return false;
}

static int next(sqlite3_vtab_cursor *base) {
  cursor *self = (cursor *)base;
  tsp_pulse *pulse = &((tsp_vtab *)base->pVtab)->catalog->pulse;
  for (;;) {
    while (tsp_args_next(&self->reader, &self->arg)) {
      self->position++;
      if (row_passes(self)) return SQLITE_OK;
    }
    self->done = !seek_set(self);
    if (self->done) return SQLITE_OK;
    if (!tsp_pulse_work(pulse, WORK_PER_SET)) return SQLITE_INTERRUPT;
    self->set = self->next_set++;
    self->reader = tsp_args_read(self->args, self->set);
    self->position = -1;
    if (self->tests_keys && !shape_is_wanted(self)) self->reader.remaining = 0;
  }
}

static void narrow_to_ids(cursor *self, const tsp_predicate *ids) {
  const table *owner = (const table *)self->base.base.pVtab;
  size_t count = ids->spans.count;
  size_t first = count ? TSP_MAX(1, count_marks(owner, ids->spans.items[0].low)) - 1 : 0;
  size_t end = count ? count_marks(owner, ids->spans.items[count - 1].high) : 0;
  self->next_set = (uint32_t)TSP_MAX(self->next_set, first * SETS_PER_MARK);
  self->end_set = (uint32_t)TSP_MIN(self->end_set, end * SETS_PER_MARK);
}

static bool is_one_cell(const tsp_predicate *predicate) {
  return predicate->spans.count == 1 &&
         predicate->spans.items[0].low == predicate->spans.items[0].high;
}

static void narrow_to_sets(cursor *self, tsp_predicate *sets) {
  size_t count = sets->spans.count;
  if (!self->sets || is_one_cell(sets)) self->sets = sets;
  tsp_cell low = count ? sets->spans.items[0].low : 0;
  tsp_cell high = count ? sets->spans.items[count - 1].high : -1;
  if (high < self->end_set) self->end_set = (uint32_t)TSP_MAX(0, high + 1);
  if (low > self->next_set) self->next_set = (uint32_t)TSP_MIN(low, self->end_set);
}

static int64_t posting(tsp_cell cell, size_t column, uint32_t set) {
  return (int64_t)((tsp_hash_pair((uint64_t)cell, column) & INT32_MAX) << 32 | set);
}

static void make_postings(table *self, const tsp_args *args) {
  self->postings.count = 0;
  for (uint32_t set = 0; set < tsp_args_set_count(args); set++) {
    tsp_arg_reader reader = tsp_args_read(args, set);
    for (tsp_arg arg; tsp_args_next(&reader, &arg);) {
      size_t column = holds_integer(arg.type) ? INT_VALUE : STRING_VALUE;
      tsp_cell cell = cell_of(&arg, column);
      if (cell != TSP_NULL)
        *TSP_PUSH(self->base.memory, &self->postings) = posting(cell, column, set);
    }
  }
  tsp_index_sort_cells(self->postings.items, self->postings.count);
  self->has_postings = true;
}

static void narrow_to_value(cursor *self, const tsp_predicate *value) {
  table *owner = (table *)self->base.base.pVtab;
  bool is_posted = value->column == INT_VALUE || value->column == STRING_VALUE;
  if (!is_posted || !is_one_cell(value) || value->spans.items[0].low == TSP_NULL) return;
  if (!owner->has_postings && ++owner->value_scans < SCANS_WORTH_AN_INDEX) return;
  if (!owner->has_postings) make_postings(owner, self->args);
  const int64_t *postings = owner->postings.items;
  int64_t lowest = posting(value->spans.items[0].low, value->column, 0);
  self->posted.memory = owner->base.memory;
  tsp_predicate_begin_list(&self->posted);
  for (size_t i = count_up_to(postings, owner->postings.count, lowest - 1);
       i < owner->postings.count && postings[i] - lowest <= UINT32_MAX; i++)
    tsp_predicate_add(&self->posted,
                      (tsp_value){TSP_VALUE_INTEGER, .integer = postings[i] - lowest});
  tsp_predicate_end_list(&self->posted);
  self->sets = &self->posted;
}

static int start(tsp_cursor *base) {
  cursor *self = (cursor *)base;
  table *owner = (table *)base->base.pVtab;
  self->args = &owner->base.catalog->trace->args;
  if (self->needs_ids && owner->marks.count == 0) make_marks(owner, self->args);
  self->next_set = 0;
  self->end_set = tsp_args_set_count(self->args);
  self->sets = NULL;
  self->span = 0;
  self->reader.remaining = 0;
  self->tests_keys = false;
  self->generation++;
  for (size_t i = 0; i < base->term_count; i++) {
    tsp_predicate *predicate = &base->terms.items[i].predicate;
    if (predicate->spans.count == 0) self->end_set = 0;
    if (predicate->column == ID) narrow_to_ids(self, predicate);
    if (predicate->column == SET_ID) narrow_to_sets(self, predicate);
    self->tests_keys |= is_key(predicate->column);
  }
  if (self->next_set + 1 == self->end_set) self->tests_keys = false; /* One set: just read it. */
  for (size_t i = 0; i < base->term_count && self->next_set + SETS_PER_VALUE < self->end_set; i++)
    narrow_to_value(self, &base->terms.items[i].predicate);
  return next(&base->base);
}

static int filter(sqlite3_vtab_cursor *base, int needs_ids, const char *plan, int argc,
                  sqlite3_value **argv) {
  (void)argc;
  ((cursor *)base)->needs_ids = needs_ids;
  return tsp_cursor_filter((tsp_cursor *)base, plan, argv, start);
}

static int eof(sqlite3_vtab_cursor *base) {
  return ((const cursor *)base)->done;
}

static void result_display_value(sqlite3_context *context, const tsp_arg *arg,
                                 const tsp_pool *strings) {
  char text[32];
  switch (arg->type) {
    case TSP_ARG_INT: sqlite3_snprintf(sizeof text, text, "%lld", arg->value); break;
    case TSP_ARG_UINT: sqlite3_snprintf(sizeof text, text, "%llu", arg->value); break;
    case TSP_ARG_POINTER: sqlite3_snprintf(sizeof text, text, "0x%llx", arg->value); break;
    case TSP_ARG_BOOL: sqlite3_snprintf(sizeof text, text, arg->value ? "true" : "false"); break;
    case TSP_ARG_REAL:
      if (arg->value == TSP_NULL) return;
      sqlite3_snprintf(sizeof text, text, "%!.15g", tsp_cell_real(arg->value));
      if (strtod(text, NULL) != tsp_cell_real(arg->value))
        sqlite3_snprintf(sizeof text, text, "%!.17g", tsp_cell_real(arg->value));
      break;
    default:
      tsp_sqlite_result_cell(context, cell_of(arg, STRING_VALUE), TSP_STRING, strings);
      return;
  }
  sqlite3_result_text(context, text, -1, SQLITE_TRANSIENT);
}

static int column(sqlite3_vtab_cursor *base, sqlite3_context *context, int number) {
  cursor *self = (cursor *)base;
  const tsp_arg *arg = &self->arg;
  const tsp_pool *strings = ((const tsp_vtab *)base->pVtab)->strings;
  switch (number) {
    case ID: sqlite3_result_int64(context, row_id(self)); break;
    case SET_ID: sqlite3_result_int64(context, self->set); break;
    case INT_VALUE:
      if (holds_integer(arg->type)) sqlite3_result_int64(context, arg->value);
      break;
    case VALUE_TYPE:
      sqlite3_result_text(context, tsp_arg_type_name(arg->type), -1, SQLITE_STATIC);
      break;
    case DISPLAY_VALUE: result_display_value(context, arg, strings); break;
    default:
      tsp_sqlite_result_cell(context, cell_of(arg, (size_t)number), columns[number].type, strings);
  }
  return SQLITE_OK;
}

/* Unique, and unlike `id` free of counting. */
static int rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *out) {
  const cursor *self = (const cursor *)base;
  *out = (sqlite3_int64)((uint64_t)self->set << 32 | (uint64_t)self->position);
  return SQLITE_OK;
}

/* A function apart from xConnect, or SQLite would also make a table of the module's own name. */
static int create_table(sqlite3 *db, void *catalog, int argc, const char *const *argv,
                        sqlite3_vtab **out, char **error) {
  return connect_table(db, catalog, argc, argv, out, error);
}

const sqlite3_module tsp_args_module = {
    .xCreate = create_table,
    .xConnect = connect_table,
    .xBestIndex = best_index,
    .xDisconnect = tsp_vtab_disconnect,
    .xDestroy = tsp_vtab_disconnect,
    .xOpen = tsp_vtab_open,
    .xClose = tsp_vtab_close,
    .xFilter = filter,
    .xNext = next,
    .xEof = eof,
    .xColumn = column,
    .xRowid = rowid,
};
