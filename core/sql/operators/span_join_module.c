/* span_join_module.c: the virtual tables SPAN_JOIN, SPAN_LEFT_JOIN and SPAN_OUTER_JOIN.
 *
 * A plan's text says which columns the query uses, and which of its comparisons with constants can
 * be applied to the inputs instead. The rows for a plan are kept until the table's last cursor
 * closes, so a join or a correlated subquery that scans again and again computes them once. */
#include <stdlib.h>

#include "core/base/buffer.h"
#include "core/base/c_string.h"
#include "core/sql/connection.h"
#include "core/sql/operators/operators.h"
#include "core/sql/operators/produce.h"
#include "core/sql/operators/span_join.h"
#include "core/sql/operators/spans.h"
#include "core/sql/tokenizer.h"
#include "core/sql/values.h"

/* SQLite's arguments to xConnect come before the user's. */
enum { ARGUMENT_MODULE = 0, ARGUMENT_FIRST_SIDE = 3 };

typedef struct answer {
  struct answer *next;
  char *plan;
  tsp_rowset rows; /* Its scope owns the answer. */
} answer;

typedef struct table {
  sqlite3_vtab base;
  tsp_memory *memory;
  tsp_span_join join;
  answer *answers;
  size_t open_cursors;
} table;

/* How a name leads to its table: SQLite plans a query on it. */
static _Thread_local table *last_planned;

typedef struct cursor {
  tsp_rowset_cursor base;
  bool changed_plan;
} cursor;

/* name [PARTITIONED column], where the name may have a schema. */
static tsp_status parse_side(table *self, tsp_str text, tsp_join_side *side, tsp_error *err) {
  size_t offset = 0;
  tsp_token_next(text, &offset);
  size_t name_end = offset;
  tsp_token token = tsp_token_next(text, &offset);
  if (tsp_token_is(token, ".")) {
    tsp_token_next(text, &offset);
    name_end = offset;
    token = tsp_token_next(text, &offset);
  }
  side->input.name = tsp_c_string(self->memory, (tsp_str){text.data, name_end});
  if (tsp_token_is(token, "PARTITIONED")) {
    tsp_token column = tsp_token_next(text, &offset);
    if (column.kind != TSP_TOKEN_END) {
      side->partition = tsp_token_name(column, self->memory);
      token = tsp_token_next(text, &offset);
    }
  }
  if (token.kind != TSP_TOKEN_END)
    return tsp_fail(err, TSP_BAD_INPUT,
                    "SPAN_JOIN: expected 'table' or 'table PARTITIONED column', not '%s'",
                    text.data);
  return tsp_input_describe(&side->input, self->join.catalog->db, self->memory, err);
}

static tsp_status find_leading_columns(tsp_join_side *side, tsp_error *err) {
  const tsp_input *input = &side->input;
  int *sources = side->sources;
  sources[TSP_SPAN_TS] = tsp_input_find(input, "ts");
  sources[TSP_SPAN_DUR] = tsp_input_find(input, "dur");
  if (sources[TSP_SPAN_TS] == TSP_NO_COLUMN)
    return tsp_fail(err, TSP_BAD_INPUT, "SPAN_JOIN: Missing ts column in table %s", input->name);
  if (!side->partition) return TSP_OK;
  int partition = sources[TSP_SPAN_PARTITION] = tsp_input_find(input, side->partition);
  if (partition == TSP_NO_COLUMN)
    return tsp_fail(err, TSP_BAD_INPUT, "SPAN_JOIN: Missing partition column '%s' in table '%s'",
                    side->partition, input->name);
  if (partition == sources[TSP_SPAN_TS] || partition == sources[TSP_SPAN_DUR])
    return tsp_fail(err, TSP_BAD_INPUT, "SPAN_JOIN: table %s cannot be partitioned by ts or dur",
                    input->name);
  return TSP_OK;
}

static const char *partition_name(const tsp_span_join *join) {
  return join->sides[0].partition ? join->sides[0].partition : join->sides[1].partition;
}

static tsp_status add_payload(tsp_span_join *join, size_t number, tsp_error *err) {
  tsp_join_side *side = &join->sides[number];
  for (size_t i = 0; i < side->input.columns.count; i++) {
    const char *name = side->input.columns.items[i].name;
    if ((int)i == side->sources[TSP_SPAN_TS] || (int)i == side->sources[TSP_SPAN_DUR]) continue;
    if (side->partition && (int)i == side->sources[TSP_SPAN_PARTITION]) continue;
    if (tsp_input_find(&join->sides[1 - number].input, name) != TSP_NO_COLUMN)
      return tsp_fail(err, TSP_BAD_INPUT, "SPAN_JOIN: column %s present in both tables %s and %s",
                      name, join->sides[0].input.name, join->sides[1].input.name);
    side->sources[join->width++] = (int)i;
  }
  return TSP_OK;
}

static tsp_status lay_out_columns(table *self, tsp_error *err) {
  tsp_span_join *join = &self->join;
  tsp_join_side *left = &join->sides[0];
  tsp_join_side *right = &join->sides[1];
  if (left->partition && right->partition && sqlite3_stricmp(left->partition, right->partition))
    return tsp_fail(err, TSP_BAD_INPUT,
                    "SPAN_JOIN: mismatching partitions: %s in table %s, but %s in table %s",
                    left->partition, left->input.name, right->partition, right->input.name);
  join->width = join->first_payload = TSP_SPAN_PARTITION + (partition_name(join) != NULL);
  size_t room = join->width + left->input.columns.count + right->input.columns.count;
  for (tsp_join_side *side = left; side <= right; side++) {
    side->sources = tsp_alloc(self->memory, room * sizeof(int));
    for (size_t i = 0; i < room; i++) side->sources[i] = TSP_NO_COLUMN;
    TSP_TRY(find_leading_columns(side, err));
  }
  if (left->sources[TSP_SPAN_DUR] == TSP_NO_COLUMN && right->sources[TSP_SPAN_DUR] == TSP_NO_COLUMN)
    return tsp_fail(err, TSP_BAD_INPUT, "SPAN_JOIN: neither %s nor %s has a dur column",
                    left->input.name, right->input.name);
  TSP_TRY(add_payload(join, 0, err));
  return add_payload(join, 1, err);
}

static tsp_input_column column_of(const tsp_span_join *join, size_t column) {
  if (column < join->first_payload) {
    const char *names[] = {"ts", "dur", partition_name(join)};
    return (tsp_input_column){names[TSP_MIN(column, TSP_SPAN_PARTITION)], "BIGINT"};
  }
  const tsp_join_side *side = &join->sides[join->sides[0].sources[column] == TSP_NO_COLUMN];
  return side->input.columns.items[side->sources[column]];
}

static tsp_status declare(const tsp_span_join *join, tsp_error *err) {
  sqlite3 *db = join->catalog->db;
  sqlite3_str *text = sqlite3_str_new(db);
  for (size_t i = 0; i < join->width; i++) {
    tsp_input_column column = column_of(join, i);
    sqlite3_str_appendf(text, "%s\"%w\"", i ? ", " : "CREATE TABLE x(", column.name);
    if (*column.type) sqlite3_str_appendf(text, " \"%w\"", column.type);
  }
  sqlite3_str_appendall(text, ")");
  return tsp_connection_check(db, tsp_operator_declare(db, text), err);
}

typedef struct definition {
  table *table;
  int argc;
  const char *const *argv;
} definition;

static tsp_status define(void *context, tsp_error *err) {
  const definition *given = context;
  tsp_span_join *join = &given->table->join;
  if (given->argc != ARGUMENT_FIRST_SIDE + 2)
    return tsp_fail(err, TSP_BAD_INPUT, "SPAN_JOIN: expected exactly two arguments");
  const char *module = given->argv[ARGUMENT_MODULE];
  join->sides[0].has_gaps = sqlite3_stricmp(module, "span_outer_join") == 0;
  join->sides[1].has_gaps = sqlite3_stricmp(module, "span_join") != 0;
  for (size_t i = 0; i < 2; i++)
    TSP_TRY(parse_side(given->table, tsp_str_of(given->argv[ARGUMENT_FIRST_SIDE + i]),
                       &join->sides[i], err));
  TSP_TRY(lay_out_columns(given->table, err));
  return declare(join, err);
}

static int connect_table(sqlite3 *db, void *catalog, int argc, const char *const *argv,
                         sqlite3_vtab **out, char **error) {
  (void)db;
  tsp_memory *memory = tsp_memory_new();
  table *self = memory ? tsp_try_alloc(memory, sizeof *self) : NULL;
  int result = SQLITE_NOMEM;
  if (self) {
    *self = (table){.memory = memory, .join.catalog = catalog};
    result = tsp_operator_run(define, &(definition){self, argc, argv}, error);
  }
  if (result == SQLITE_OK)
    *out = &self->base;
  else
    tsp_memory_free(memory);
  return result;
}

/* Not xConnect itself: that would make `span_join` the name of a table. */
static int create_table(sqlite3 *db, void *catalog, int argc, const char *const *argv,
                        sqlite3_vtab **out, char **error) {
  return connect_table(db, catalog, argc, argv, out, error);
}

static int disconnect_table(sqlite3_vtab *vtab) {
  tsp_memory_free(((table *)vtab)->memory);
  return SQLITE_OK;
}

static const char *spell_operator(unsigned char op) {
  switch (op) {
    case SQLITE_INDEX_CONSTRAINT_EQ: return "=";
    case SQLITE_INDEX_CONSTRAINT_NE: return "!=";
    case SQLITE_INDEX_CONSTRAINT_LT: return "<";
    case SQLITE_INDEX_CONSTRAINT_LE: return "<=";
    case SQLITE_INDEX_CONSTRAINT_GT: return ">";
    case SQLITE_INDEX_CONSTRAINT_GE: return ">=";
    case SQLITE_INDEX_CONSTRAINT_GLOB: return "GLOB";
    case SQLITE_INDEX_CONSTRAINT_LIKE: return "LIKE";
    default: return NULL;
  }
}

/* Whether an input's rows that fail a constraint can only make rows of the join that fail it. */
static bool may_filter(const tsp_span_join *join, const tsp_join_side *side, int column,
                       unsigned char op) {
  if (column < 0 || column == TSP_SPAN_DUR || side->sources[column] == TSP_NO_COLUMN) return false;
  if (column == TSP_SPAN_TS)
    return !side->has_gaps &&
           (op == SQLITE_INDEX_CONSTRAINT_LT || op == SQLITE_INDEX_CONSTRAINT_LE);
  return !side->has_gaps || (size_t)column < join->first_payload;
}

/* Adds to the condition on one input, which starts at `start` in `sql`, if the hint allows. */
static void write_hint(const tsp_span_join *join, const tsp_join_side *side,
                       const tsp_producer_hint *hint, int start, sqlite3_str *sql) {
  const char *op = spell_operator(hint->op);
  tsp_value constant = hint->constant;
  if (!op || !may_filter(join, side, (int)hint->column, hint->op)) return;
  if (constant.type == TSP_VALUE_TEXT ? memchr(constant.bytes.data, 0, constant.bytes.size) != NULL
                                      : constant.type != TSP_VALUE_INTEGER)
    return;
  sqlite3_str_appendf(sql, "%s\"%w\" %s ", sqlite3_str_length(sql) > start ? " AND " : "",
                      side->input.columns.items[side->sources[hint->column]].name, op);
  if (constant.type == TSP_VALUE_TEXT)
    sqlite3_str_appendf(sql, "%.*Q", TSP_STR_ARGS(constant.bytes));
  else
    sqlite3_str_appendf(sql, "%lld", (sqlite3_int64)constant.integer);
}

static void write_condition(const tsp_span_join *join, const tsp_join_side *side,
                            sqlite3_index_info *info, sqlite3_str *sql) {
  int start = sqlite3_str_length(sql);
  for (int i = 0; i < info->nConstraint; i++) {
    const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
    if (!spell_operator(constraint->op) || !constraint->usable || constraint->iColumn < 0) continue;
    sqlite3_value *constant = NULL;
    sqlite3_vtab_rhs_value(info, i, &constant);
    if (!constant || sqlite3_stricmp(sqlite3_vtab_collation(info, i), "BINARY") != 0) continue;
    tsp_producer_hint hint = {(size_t)constraint->iColumn, constraint->op,
                              tsp_sqlite_value(constant)};
    write_hint(join, side, &hint, start, sql);
  }
}

static bool has_order(const tsp_span_join *join, const sqlite3_index_info *info) {
  static const int order[] = {TSP_SPAN_PARTITION, TSP_SPAN_TS};
  size_t first = partition_name(join) ? 0 : 1;
  if (first + (size_t)info->nOrderBy > TSP_COUNT_OF(order)) return false;
  for (size_t i = 0; i < (size_t)info->nOrderBy; i++)
    if (info->aOrderBy[i].desc || info->aOrderBy[i].iColumn != order[first + i]) return false;
  return info->nOrderBy > 0;
}

/* A plan is both conditions, a newline, the size of the first, and the used columns. */
static int best_index(sqlite3_vtab *vtab, sqlite3_index_info *info) {
  last_planned = (table *)vtab;
  const tsp_span_join *join = &last_planned->join;
  sqlite3_str *plan = sqlite3_str_new(join->catalog->db);
  write_condition(join, &join->sides[0], info, plan);
  int left_size = sqlite3_str_length(plan);
  write_condition(join, &join->sides[1], info, plan);
  sqlite3_str_appendf(plan, "\n%d %llu", left_size, info->colUsed);
  info->idxStr = sqlite3_str_finish(plan);
  info->needToFreeIdxStr = true;
  info->orderByConsumed = has_order(join, info);
  tsp_rowset_plan_lookup(info, (int)join->width, 1);
  return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

static tsp_join_request read_plan(const char *plan) {
  const char *newline = strrchr(plan, '\n');
  char *rest = NULL;
  size_t left_size = strtoull(newline, &rest, 10);
  tsp_str both = {plan, (size_t)(newline - plan)};
  return (tsp_join_request){strtoull(rest, NULL, 10),
                            {{plan, left_size}, tsp_str_skip(both, left_size)}};
}

typedef struct computation {
  table *table;
  const char *plan;
  tsp_memory *memory, *scratch;
} computation;

static tsp_status compute(void *context, tsp_error *err) {
  const computation *job = context;
  if (!job->memory || !job->scratch) return tsp_fail_no_memory(err);
  answer *result = TSP_NEW(job->memory, answer);
  size_t plan_size = strlen(job->plan) + 1;
  result->plan = memcpy(tsp_alloc(job->memory, plan_size), job->plan, plan_size);
  result->rows.memory = job->memory;
  tsp_join_request request = read_plan(job->plan);
  TSP_TRY(tsp_span_join_run(&job->table->join, &request, job->scratch, &result->rows, err));
  result->next = job->table->answers;
  job->table->answers = result;
  return TSP_OK;
}

static int filter(sqlite3_vtab_cursor *base, int lookup, const char *plan, int argc,
                  sqlite3_value **argv) {
  (void)argc;
  cursor *self = (cursor *)base;
  table *owner = (table *)base->pVtab;
  answer *found = owner->answers;
  while (found && strcmp(found->plan, plan) != 0) found = found->next;
  if (!found) {
    computation job = {owner, plan, tsp_memory_new(), tsp_memory_new()};
    int result = tsp_operator_run(compute, &job, &owner->base.zErrMsg);
    tsp_memory_free(job.scratch);
    if (result != SQLITE_OK) {
      tsp_memory_free(job.memory);
      return result;
    }
    found = owner->answers;
  }
  self->changed_plan |= self->base.rows && self->base.rows != &found->rows;
  return tsp_rowset_cursor_start(&self->base, &found->rows, lookup, argv);
}

/* SQLite may run each branch of an OR with a plan of its own, and merge the rows by their ids. */
static int rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *out) {
  if (!((const cursor *)base)->changed_plan) return tsp_rowset_cursor_rowid(base, out);
  sqlite3_free(base->pVtab->zErrMsg);
  base->pVtab->zErrMsg =
      sqlite3_mprintf("SPAN_JOIN: for this OR, first store the join with CREATE PERFETTO TABLE");
  return SQLITE_ERROR;
}

static int open_cursor(sqlite3_vtab *vtab, sqlite3_vtab_cursor **out) {
  table *self = (table *)vtab;
  *out = tsp_try_alloc(self->memory, sizeof(cursor));
  if (!*out) return SQLITE_NOMEM;
  self->open_cursors++;
  return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base) {
  table *owner = (table *)base->pVtab;
  tsp_release(owner->memory, base);
  owner->open_cursors--;
  while (!owner->open_cursors && owner->answers) {
    answer *done = owner->answers;
    owner->answers = done->next;
    tsp_memory_free(done->rows.memory);
  }
  return SQLITE_OK;
}

typedef struct producer {
  tsp_producer base;
  const tsp_span_join *join;
} producer;

static tsp_status fill(const tsp_producer *base, const tsp_producer_request *request,
                       tsp_memory *scratch, tsp_rowset *out, tsp_error *err) {
  const tsp_span_join *join = ((const producer *)base)->join;
  tsp_join_request asked = {0};
  for (size_t i = 0; i < join->width; i++)
    asked.used_columns |= (uint64_t)request->wanted[i] << TSP_MIN(i, 63);
  for (size_t side = 0; side < 2; side++) {
    sqlite3_str *sql = sqlite3_str_new(join->catalog->db);
    for (size_t i = 0; i < request->hint_count; i++)
      write_hint(join, &join->sides[side], &request->hints[i], 0, sql);
    char *condition = sqlite3_str_finish(sql);
    tsp_memory_defer(scratch, sqlite3_free, condition);
    asked.conditions[side] = tsp_str_of(condition ? condition : "");
  }
  return tsp_span_join_run(join, &asked, scratch, out, err);
}

static tsp_status make(const tsp_producer *self, const tsp_producer_request *request,
                       tsp_memory *memory, tsp_table **out, tsp_error *err) {
  return tsp_operator_produce(self, request, fill, NULL, memory, out, err);
}

const tsp_producer *tsp_producer_find(tsp_catalog *catalog, const char *name, tsp_memory *memory) {
  if (!tsp_operator_may_produce()) return NULL;
  if (sqlite3_table_column_metadata(catalog->db, NULL, name, NULL, NULL, NULL, NULL, NULL, NULL))
    return NULL; /* A view, which may be one of a span join. */
  tsp_buffer sql = {.memory = memory};
  tsp_buffer_printf(&sql, "SELECT 1 FROM ");
  tsp_input_quote(&sql, name);
  tsp_error ignored;
  sqlite3_stmt *statement = NULL; /* While it lasts, so does the table. */
  last_planned = NULL;
  if (tsp_input_prepare(catalog->db, (const char *)sql.data, memory, &statement, &ignored) ||
      !last_planned)
    return NULL;
  const tsp_span_join *join = &last_planned->join;
  const char **names = tsp_alloc(memory, join->width * sizeof(const char *));
  const char **types = tsp_alloc(memory, join->width * sizeof(const char *));
  for (size_t i = 0; i < join->width; i++) {
    names[i] = column_of(join, i).name;
    types[i] = column_of(join, i).type;
  }
  producer *self = TSP_NEW(memory, producer);
  *self = (producer){{names, types, join->width, make}, join};
  return &self->base;
}

static const sqlite3_module module = {
    .xCreate = create_table,
    .xConnect = connect_table,
    .xBestIndex = best_index,
    .xDisconnect = disconnect_table,
    .xDestroy = disconnect_table,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = filter,
    .xRowid = rowid,
    TSP_ROWSET_CURSOR_METHODS,
};

int tsp_span_joins_register(tsp_catalog *catalog) {
  static const char *const names[] = {"span_join", "span_left_join", "span_outer_join"};
  int result = SQLITE_OK;
  for (size_t i = 0; i < TSP_COUNT_OF(names) && result == SQLITE_OK; i++)
    result = sqlite3_create_module(catalog->db, names[i], &module, catalog);
  return result;
}
