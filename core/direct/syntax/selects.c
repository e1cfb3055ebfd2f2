/* selects.c: the clauses of a SELECT. See syntax.h. */
#include "core/direct/syntax/parser.h"

#define accept tsp_parser_accept
#define expect tsp_parser_expect

static const char *parse_alias(tsp_parser *p) {
  bool has_one = accept(p, "AS") || tsp_parser_at_name(p) || p->token.kind == TSP_TOKEN_STRING;
  return has_one ? tsp_parser_name(p) : NULL;
}

static void parse_each(tsp_parser *p, tsp_expr *(*parse)(tsp_parser *), tsp_exprs *list) {
  do {
    tsp_expr *expr = parse(p);
    *TSP_PUSH(p->memory, list) = expr;
  } while (accept(p, ","));
}

/* A list in brackets, if there is one. */
static void parse_names(tsp_parser *p, tsp_identifiers *list) {
  if (!accept(p, "(")) return;
  do {
    const char *name = tsp_parser_name(p);
    *TSP_PUSH(p->memory, list) = name;
  } while (accept(p, ","));
  expect(p, ")");
}

static void parse_with(tsp_parser *p, tsp_select *select) {
  accept(p, "RECURSIVE");
  do {
    tsp_common_table table = {.name = tsp_parser_name(p)};
    parse_names(p, &table.columns);
    expect(p, "AS");
    accept(p, "NOT");
    accept(p, "MATERIALIZED");
    expect(p, "(");
    table.select = tsp_parser_select(p);
    expect(p, ")");
    *TSP_PUSH(p->memory, &select->with) = table;
  } while (accept(p, ","));
  select->with_source = tsp_parser_since(p, select->source.data);
}

static void parse_from_item(tsp_parser *p, tsp_from_item *item) {
  if (accept(p, "(")) {
    item->select = tsp_parser_select(p);
    expect(p, ")");
  } else {
    const char *start = p->token.text.data;
    item->name = tsp_parser_name(p);
    item->is_call = accept(p, "(");
    if (item->is_call && !tsp_token_is(p->token, ")"))
      parse_each(p, tsp_parser_expr, &item->arguments);
    if (item->is_call) expect(p, ")");
    item->source = tsp_parser_since(p, start);
  }
  item->alias = parse_alias(p);
  if (accept(p, "ON")) item->on = tsp_parser_expr(p);
  if (accept(p, "USING")) parse_names(p, &item->using);
}

/* Takes what comes between two items, and returns whether there was any. */
static bool parse_join(tsp_parser *p, tsp_select *select, bool *is_left) {
  *is_left = false;
  if (accept(p, ",")) return true;
  for (;;) {
    if (accept(p, "NATURAL") || accept(p, "RIGHT") || accept(p, "FULL"))
      select->obstacle = "a natural, right or full join";
    else if (accept(p, "LEFT"))
      *is_left = true;
    else if (!accept(p, "INNER") && !accept(p, "CROSS") && !accept(p, "OUTER"))
      return accept(p, "JOIN");
  }
}

static void parse_from(tsp_parser *p, tsp_select *select) {
  bool is_left = false;
  do {
    tsp_from_item item = {.is_left = is_left};
    parse_from_item(p, &item);
    *TSP_PUSH(p->memory, &select->from) = item;
  } while (parse_join(p, select, &is_left));
}

static void parse_windows(tsp_parser *p, tsp_select *select) {
  select->obstacle = "a WINDOW clause";
  do {
    tsp_parser_name(p);
    expect(p, "AS");
    tsp_parser_window(p, TSP_NEW(p->memory, tsp_expr));
  } while (accept(p, ","));
}

static void parse_core(tsp_parser *p, tsp_select *select) {
  if (accept(p, "VALUES")) {
    select->obstacle = "VALUES";
    parse_each(p, tsp_parser_expr, &select->group_by);
    return;
  }
  expect(p, "SELECT");
  select->is_distinct = !accept(p, "ALL") && accept(p, "DISTINCT");
  do {
    tsp_result_column column = {tsp_parser_expr(p), NULL};
    column.alias = parse_alias(p);
    *TSP_PUSH(p->memory, &select->columns) = column;
  } while (accept(p, ","));
  if (accept(p, "FROM")) parse_from(p, select);
  if (accept(p, "WHERE")) select->where = tsp_parser_expr(p);
  if (accept(p, "GROUP") && accept(p, "BY")) parse_each(p, tsp_parser_expr, &select->group_by);
  if (accept(p, "HAVING")) select->having = tsp_parser_expr(p);
  if (accept(p, "WINDOW")) parse_windows(p, select);
}

static void parse_limit(tsp_parser *p, tsp_select *select) {
  select->limit = tsp_parser_expr(p);
  if (accept(p, "OFFSET")) {
    select->offset = tsp_parser_expr(p);
  } else if (accept(p, ",")) {
    select->offset = select->limit;
    select->limit = tsp_parser_expr(p);
  }
}

static bool accept_compound_operator(tsp_parser *p) {
  if (!accept(p, "UNION")) return accept(p, "INTERSECT") || accept(p, "EXCEPT");
  accept(p, "ALL");
  return true;
}

static bool at_compound(const tsp_parser *p) {
  tsp_parser ahead = *p;
  for (int depth = 0; depth >= 0 && ahead.token.kind != TSP_TOKEN_END; tsp_parser_advance(&ahead)) {
    if (depth == 0 && accept_compound_operator(&ahead)) return true;
    depth += tsp_token_is(ahead.token, "(") - tsp_token_is(ahead.token, ")");
  }
  return false;
}

static tsp_select *enter_select(tsp_parser *p) {
  tsp_select *select = TSP_NEW(p->memory, tsp_select);
  *select = (tsp_select){.source = p->token.text, .outer = p->select};
  if (++p->depth > TSP_SYNTAX_MAX_DEPTH) tsp_parser_decline(p);
  return p->select = select;
}

static tsp_select *leave_select(tsp_parser *p) {
  tsp_select *select = p->select;
  select->source = tsp_parser_since(p, select->source.data);
  p->select = select->outer;
  p->depth--;
  return select;
}

tsp_select *tsp_parser_select(tsp_parser *p) {
  tsp_select *select = enter_select(p);
  if (accept(p, "WITH")) parse_with(p, select);
  if (at_compound(p)) {
    select->obstacle = "UNION, INTERSECT or EXCEPT";
    do {
      parse_core(p, enter_select(p));
      *TSP_PUSH(p->memory, &select->arms) = leave_select(p);
    } while (accept_compound_operator(p));
  } else {
    parse_core(p, select);
  }
  if (accept(p, "ORDER") && accept(p, "BY")) parse_each(p, tsp_parser_ordering, &select->order_by);
  if (accept(p, "LIMIT")) parse_limit(p, select);
  return leave_select(p);
}

static tsp_parser start(tsp_str sql, tsp_memory *memory) {
  tsp_parser p = {.memory = memory, .sql = sql, .token.text.data = sql.data};
  tsp_parser_advance(&p);
  return p;
}

static tsp_select *parse_to_end(tsp_parser *p) {
  if (!tsp_parser_at_select(p)) return NULL;
  tsp_select *select = tsp_parser_select(p);
  return p->declined || p->token.kind != TSP_TOKEN_END ? NULL : select;
}

tsp_select *tsp_parse_select(tsp_str sql, tsp_memory *memory) {
  tsp_parser p = start(sql, memory);
  return parse_to_end(&p);
}

tsp_select *tsp_parse_view(tsp_str sql, tsp_memory *memory, tsp_identifiers *columns) {
  tsp_parser p = start(sql, memory);
  expect(&p, "CREATE");
  expect(&p, "VIEW");
  tsp_parser_name(&p);
  parse_names(&p, columns);
  expect(&p, "AS");
  return parse_to_end(&p);
}
