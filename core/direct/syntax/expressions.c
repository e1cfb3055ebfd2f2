/* expressions.c: expressions, with SQLite's operator precedence. See syntax.h. */
#include "core/direct/syntax/parser.h"

#define accept tsp_parser_accept
#define expect tsp_parser_expect

typedef enum precedence {
  OR = 1,
  AND,
  NOT,
  EQUALITY,
  ORDER,
  BITS,
  SUM,
  PRODUCT,
  CONCATENATION,
  COLLATION,
  UNARY,
} precedence;

static const struct infix {
  const char *spelling;
  precedence level;
  tsp_expr_kind kind;
  tsp_comparison comparison;
} infixes[] = {
    {"OR", OR, .kind = TSP_EXPR_OR},
    {"AND", AND, .kind = TSP_EXPR_AND},
    {"=", EQUALITY, TSP_EXPR_COMPARISON, TSP_EQ},
    {"==", EQUALITY, TSP_EXPR_COMPARISON, TSP_EQ},
    {"!=", EQUALITY, TSP_EXPR_COMPARISON, TSP_NE},
    {"<>", EQUALITY, TSP_EXPR_COMPARISON, TSP_NE},
    {"IS", EQUALITY, TSP_EXPR_COMPARISON, TSP_IS},
    {"ISNULL", EQUALITY, TSP_EXPR_COMPARISON, TSP_IS},
    {"NOTNULL", EQUALITY, TSP_EXPR_COMPARISON, TSP_IS_NOT},
    {"GLOB", EQUALITY, .kind = TSP_EXPR_MATCH},
    {"LIKE", EQUALITY, .kind = TSP_EXPR_MATCH},
    {"REGEXP", EQUALITY, .kind = TSP_EXPR_MATCH},
    {"BETWEEN", EQUALITY, .kind = TSP_EXPR_BETWEEN},
    {"IN", EQUALITY, .kind = TSP_EXPR_IN},
    {"NOT", EQUALITY, .kind = TSP_EXPR_NOT},
    {"<", ORDER, TSP_EXPR_COMPARISON, TSP_LT},
    {"<=", ORDER, TSP_EXPR_COMPARISON, TSP_LE},
    {">", ORDER, TSP_EXPR_COMPARISON, TSP_GT},
    {">=", ORDER, TSP_EXPR_COMPARISON, TSP_GE},
    {"&", BITS, .kind = TSP_EXPR_OPERATOR},
    {"|", BITS, .kind = TSP_EXPR_OPERATOR},
    {"<<", BITS, .kind = TSP_EXPR_OPERATOR},
    {">>", BITS, .kind = TSP_EXPR_OPERATOR},
    {"+", SUM, .kind = TSP_EXPR_OPERATOR},
    {"-", SUM, .kind = TSP_EXPR_OPERATOR},
    {"*", PRODUCT, .kind = TSP_EXPR_OPERATOR},
    {"/", PRODUCT, .kind = TSP_EXPR_OPERATOR},
    {"%", PRODUCT, .kind = TSP_EXPR_OPERATOR},
    {"||", CONCATENATION, .kind = TSP_EXPR_OPERATOR},
    {"COLLATE", COLLATION, .kind = TSP_EXPR_OTHER},
};

bool tsp_parser_at_name(const tsp_parser *p) {
  /* The keywords that SQLite also takes as names, and that people use so. */
  static const char *const harmless[] = {"KEY",  "REPLACE", "ACTION", "PLAN",   "QUERY", "FIRST",
                                         "LAST", "TEMP",    "VIEW",   "BEFORE", "AFTER"};
  tsp_str text = p->token.text;
  if (p->token.kind != TSP_TOKEN_WORD) return p->token.kind == TSP_TOKEN_QUOTED_NAME;
  if (!sqlite3_keyword_check(text.data, (int)text.size)) return true;
  for (size_t i = 0; i < TSP_COUNT_OF(harmless); i++)
    if (tsp_token_is(p->token, harmless[i])) return true;
  return false;
}

const char *tsp_parser_name(tsp_parser *p) {
  tsp_token_kind kind = p->token.kind;
  if (kind != TSP_TOKEN_WORD && kind != TSP_TOKEN_QUOTED_NAME && kind != TSP_TOKEN_STRING) {
    tsp_parser_decline(p);
    return "";
  }
  const char *name = tsp_token_name(p->token, p->memory);
  tsp_parser_advance(p);
  return name;
}

static void add_operand(tsp_parser *p, tsp_expr *expr, tsp_expr *operand) {
  *TSP_PUSH(p->memory, &expr->operands) = operand;
}

static tsp_expr *new_expr(tsp_parser *p, tsp_expr_kind kind, const char *name,
                          tsp_expr *first_operand) {
  tsp_expr *expr = TSP_NEW(p->memory, tsp_expr);
  expr->kind = kind;
  expr->name = name;
  if (first_operand) add_operand(p, expr, first_operand);
  return expr;
}

static tsp_expr *parse_expr(tsp_parser *p, precedence weakest);

tsp_expr *tsp_parser_expr(tsp_parser *p) {
  return parse_expr(p, OR);
}

/* After the opening bracket, and through the closing one. */
static void parse_list(tsp_parser *p, tsp_expr *owner) {
  if (accept(p, ")")) return;
  do add_operand(p, owner, parse_expr(p, OR));
  while (accept(p, ","));
  expect(p, ")");
}

/* After the opening bracket, which is at `start`. */
static tsp_expr *parse_subquery(tsp_parser *p, const char *start) {
  tsp_expr *expr = new_expr(p, TSP_EXPR_SUBQUERY, NULL, NULL);
  expr->select = tsp_parser_select(p);
  *TSP_PUSH(p->memory, &p->select->subqueries) = expr->select;
  expect(p, ")");
  expr->source = tsp_parser_since(p, start);
  return expr;
}

tsp_expr *tsp_parser_ordering(tsp_parser *p) {
  tsp_expr *expr = parse_expr(p, OR);
  expr->descending = !accept(p, "ASC") && accept(p, "DESC");
  if (accept(p, "NULLS")) {
    expr->nulls_high = tsp_token_is(p->token, "LAST") != expr->descending;
    tsp_parser_advance(p);
  }
  return expr;
}

void tsp_parser_window(tsp_parser *p, tsp_expr *owner) {
  expect(p, "(");
  owner->argument_count = owner->operands.count;
  owner->is_plain_window = !owner->has_filter && !tsp_parser_at_name(p);
  if (tsp_parser_at_name(p)) tsp_parser_advance(p);
  if (accept(p, "PARTITION") && accept(p, "BY")) {
    do add_operand(p, owner, parse_expr(p, OR));
    while (accept(p, ","));
  }
  owner->partition_count = owner->operands.count - owner->argument_count;
  if (accept(p, "ORDER") && accept(p, "BY")) {
    do add_operand(p, owner, tsp_parser_ordering(p));
    while (accept(p, ","));
  }
  /* A frame has only keywords and constants. */
  while (p->token.kind == TSP_TOKEN_WORD || p->token.kind == TSP_TOKEN_NUMBER)
    tsp_parser_advance(p);
  expect(p, ")");
}

static void parse_call(tsp_parser *p, tsp_expr *expr) {
  expr->kind = TSP_EXPR_CALL;
  expr->is_distinct = !accept(p, "ALL") && accept(p, "DISTINCT");
  accept(p, "*");
  parse_list(p, expr);
  if (accept(p, "FILTER")) {
    expr->has_filter = true;
    expect(p, "(");
    expect(p, "WHERE");
    parse_list(p, expr);
  }
  if (!accept(p, "OVER")) return;
  expr->kind = TSP_EXPR_WINDOW;
  if (tsp_token_is(p->token, "("))
    tsp_parser_window(p, expr);
  else
    tsp_parser_name(p);
}

static tsp_expr *parse_reference(tsp_parser *p) {
  tsp_expr *expr = new_expr(p, TSP_EXPR_COLUMN, tsp_parser_name(p), NULL);
  if (accept(p, "(")) {
    parse_call(p, expr);
  } else if (accept(p, ".")) {
    expr->qualifier = expr->name;
    expr->name = accept(p, "*") ? NULL : tsp_parser_name(p);
    if (!expr->name) expr->kind = TSP_EXPR_STAR;
  }
  return expr;
}

static tsp_expr *parse_case(tsp_parser *p) {
  tsp_expr *expr = new_expr(p, TSP_EXPR_CASE, NULL, NULL);
  expr->has_base = !tsp_token_is(p->token, "WHEN");
  if (expr->has_base) add_operand(p, expr, parse_expr(p, OR));
  while (accept(p, "WHEN") || accept(p, "THEN") || accept(p, "ELSE"))
    add_operand(p, expr, parse_expr(p, OR));
  expect(p, "END");
  return expr;
}

static tsp_expr *parse_cast(tsp_parser *p) {
  expect(p, "(");
  tsp_expr *expr = new_expr(p, TSP_EXPR_CAST, NULL, parse_expr(p, OR));
  expect(p, "AS");
  expr->name = tsp_parser_name(p);
  expect(p, ")");
  return expr;
}

static tsp_expr *parse_bracketed(tsp_parser *p, const char *start) {
  if (tsp_parser_at_select(p)) return parse_subquery(p, start);
  tsp_expr *row = new_expr(p, TSP_EXPR_OTHER, "a row value", NULL);
  parse_list(p, row);
  return row->operands.count == 1 ? row->operands.items[0] : row;
}

static tsp_expr *parse_operand(tsp_parser *p) {
  static const char *const signs[] = {"-", "+", "~"};
  const char *start = p->token.text.data;
  if (tsp_parser_at_name(p) || tsp_token_is(p->token, "GLOB") || tsp_token_is(p->token, "LIKE") ||
      tsp_token_is(p->token, "REGEXP"))
    return parse_reference(p);
  if (accept(p, "*")) return new_expr(p, TSP_EXPR_STAR, NULL, NULL);
  if (accept(p, "NOT")) return new_expr(p, TSP_EXPR_NOT, NULL, parse_expr(p, NOT));
  if (accept(p, "(")) return parse_bracketed(p, start);
  if (accept(p, "CASE")) return parse_case(p);
  if (accept(p, "CAST")) return parse_cast(p);
  if (accept(p, "EXISTS")) return new_expr(p, TSP_EXPR_OTHER, "EXISTS", parse_operand(p));
  for (size_t i = 0; i < TSP_COUNT_OF(signs); i++)
    if (accept(p, signs[i])) return new_expr(p, TSP_EXPR_OPERATOR, signs[i], parse_expr(p, UNARY));
  tsp_token_kind kind = p->token.kind;
  if (kind == TSP_TOKEN_NUMBER || kind == TSP_TOKEN_STRING || kind == TSP_TOKEN_BLOB)
    tsp_parser_advance(p);
  else
    expect(p, "NULL");
  return new_expr(p, TSP_EXPR_LITERAL, NULL, NULL);
}

static const struct infix *find_infix(const tsp_parser *p) {
  for (size_t i = 0; i < TSP_COUNT_OF(infixes); i++)
    if (tsp_token_is(p->token, infixes[i].spelling)) return &infixes[i];
  return NULL;
}

static tsp_expr *parse_infix(tsp_parser *p, const struct infix *infix, tsp_expr *left);

/* After the NOT of NOT NULL, NOT IN, NOT BETWEEN or NOT LIKE. */
static tsp_expr *parse_negated(tsp_parser *p, tsp_expr *left) {
  if (accept(p, "NULL")) {
    tsp_expr *expr = new_expr(p, TSP_EXPR_COMPARISON, NULL, left);
    expr->comparison = TSP_IS_NOT;
    return expr;
  }
  const struct infix *infix = find_infix(p);
  if (!infix) {
    tsp_parser_decline(p);
    return left;
  }
  tsp_expr *expr = parse_infix(p, infix, left);
  expr->is_negated = true;
  return expr;
}

static void parse_set(tsp_parser *p, tsp_expr *expr) {
  const char *start = p->token.text.data;
  expect(p, "(");
  if (tsp_parser_at_select(p)) {
    expr->kind = TSP_EXPR_IN_SELECT;
    add_operand(p, expr, parse_subquery(p, start));
    return;
  }
  parse_list(p, expr);
  /* Whether IN ((SELECT ...)) is a list of one depends on the version of SQLite. */
  if (expr->operands.count == 2 && expr->operands.items[1]->select) tsp_parser_decline(p);
}

static void parse_is(tsp_parser *p, tsp_expr *expr) {
  if (accept(p, "NOT")) expr->comparison = TSP_IS_NOT;
  if (!accept(p, "DISTINCT")) return;
  expect(p, "FROM");
  expr->comparison = tsp_comparison_opposite(expr->comparison);
}

static tsp_expr *parse_infix(tsp_parser *p, const struct infix *infix, tsp_expr *left) {
  bool is_postfix = tsp_token_is(p->token, "ISNULL") || tsp_token_is(p->token, "NOTNULL");
  tsp_parser_advance(p);
  if (infix->kind == TSP_EXPR_NOT) return parse_negated(p, left);
  tsp_expr *expr = new_expr(p, infix->kind, infix->spelling, left);
  expr->comparison = infix->comparison;
  if (infix->level == COLLATION) tsp_parser_name(p);
  if (infix->kind == TSP_EXPR_IN) parse_set(p, expr);
  if (is_postfix || infix->level == COLLATION || infix->kind == TSP_EXPR_IN) return expr;
  if (infix->comparison == TSP_IS) parse_is(p, expr);
  do add_operand(p, expr, parse_expr(p, infix->level + 1));
  while (infix->level <= AND && accept(p, infix->spelling));
  if (infix->kind == TSP_EXPR_BETWEEN) expect(p, "AND");
  if (infix->kind == TSP_EXPR_BETWEEN || (infix->kind == TSP_EXPR_MATCH && accept(p, "ESCAPE")))
    add_operand(p, expr, parse_expr(p, infix->level + 1));
  return expr;
}

/* Takes the operators that bind at least as tightly as `weakest`. Brackets around an expression
 * count as part of its text. */
static tsp_expr *parse_expr(tsp_parser *p, precedence weakest) {
  unsigned outer_depth = p->depth;
  const char *start = p->token.text.data;
  tsp_expr *expr = NULL;
  const struct infix *infix = NULL;
  do {
    if (++p->depth > TSP_SYNTAX_MAX_DEPTH) tsp_parser_decline(p);
    expr = infix ? parse_infix(p, infix, expr) : parse_operand(p);
    expr->source = tsp_parser_since(p, start);
    infix = find_infix(p);
  } while (infix && infix->level >= weakest);
  p->depth = outer_depth;
  return expr;
}
