/* parser.c: recursive descent with SQLite's operator precedence. See syntax.h.
 *
 * Declining jumps to the end of the text, so every loop ends and no caller needs to check. */
#include <sqlite3.h>

#include "core/direct/syntax.h"
#include "core/sql/tokenizer.h"

typedef struct parser {
  tsp_memory *memory;
  tsp_str sql;
  tsp_token token;     /* The next one. */
  size_t offset;       /* After it. */
  const char *covered; /* The end of the token before it. */
  unsigned depth;
  bool declined;
} parser;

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
    {"GLOB", EQUALITY, TSP_EXPR_COMPARISON, TSP_GLOB},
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
};

static void advance(parser *p) {
  p->covered = p->token.text.data + p->token.text.size;
  p->token = tsp_token_next(p->sql, &p->offset);
}

static void decline(parser *p) {
  p->declined = true;
  p->offset = p->sql.size;
  advance(p);
}

static bool accept(parser *p, const char *spelling) {
  if (!tsp_token_is(p->token, spelling)) return false;
  advance(p);
  return true;
}

static void expect(parser *p, const char *spelling) {
  if (!accept(p, spelling)) decline(p);
}

/* SQLite lets some keywords be names. That is known here only where nothing else could stand. */
static bool at_name(const parser *p) {
  tsp_str text = p->token.text;
  return p->token.kind == TSP_TOKEN_QUOTED_NAME ||
         (p->token.kind == TSP_TOKEN_WORD && !sqlite3_keyword_check(text.data, (int)text.size));
}

static const char *parse_name(parser *p) {
  if (p->token.kind != TSP_TOKEN_WORD && p->token.kind != TSP_TOKEN_QUOTED_NAME) {
    decline(p);
    return "";
  }
  const char *name = tsp_token_name(p->token, p->memory);
  advance(p);
  return name;
}

static const char *parse_alias(parser *p) {
  return accept(p, "AS") || at_name(p) ? parse_name(p) : NULL;
}

static void add_operand(parser *p, tsp_expr *expr, tsp_expr *operand) {
  *TSP_PUSH(p->memory, &expr->operands) = operand;
}

static tsp_expr *new_expr(parser *p, tsp_expr_kind kind, tsp_expr *first_operand) {
  tsp_expr *expr = TSP_NEW(p->memory, tsp_expr);
  expr->kind = kind;
  if (first_operand) add_operand(p, expr, first_operand);
  return expr;
}

static tsp_expr *parse_expr(parser *p, precedence weakest);

/* After the opening bracket, and through the closing one. */
static void parse_list(parser *p, tsp_expr *owner) {
  if (accept(p, ")")) return;
  do add_operand(p, owner, parse_expr(p, OR));
  while (accept(p, ","));
  expect(p, ")");
}

static tsp_expr *parse_reference(parser *p) {
  tsp_expr *expr = new_expr(p, TSP_EXPR_COLUMN, NULL);
  expr->name = parse_name(p);
  if (accept(p, "(")) {
    expr->kind = TSP_EXPR_CALL;
    parse_list(p, expr);
  } else if (accept(p, ".")) {
    expr->qualifier = expr->name;
    expr->name = accept(p, "*") ? NULL : parse_name(p);
    if (!expr->name) expr->kind = TSP_EXPR_STAR;
  }
  return expr;
}

static tsp_expr *parse_operand(parser *p) {
  static const char *const signs[] = {"-", "+", "~"};
  if (at_name(p)) return parse_reference(p);
  if (accept(p, "*")) return new_expr(p, TSP_EXPR_STAR, NULL);
  if (accept(p, "NOT")) return new_expr(p, TSP_EXPR_NOT, parse_expr(p, NOT));
  if (accept(p, "(")) {
    tsp_expr *inner = parse_expr(p, OR);
    expect(p, ")");
    return inner;
  }
  for (size_t i = 0; i < TSP_COUNT_OF(signs); i++) {
    if (!accept(p, signs[i])) continue;
    tsp_expr *expr = new_expr(p, TSP_EXPR_OPERATOR, parse_expr(p, UNARY));
    expr->name = signs[i];
    return expr;
  }
  tsp_token_kind kind = p->token.kind;
  if (kind == TSP_TOKEN_NUMBER || kind == TSP_TOKEN_STRING || kind == TSP_TOKEN_BLOB)
    advance(p);
  else
    expect(p, "NULL");
  return new_expr(p, TSP_EXPR_LITERAL, NULL);
}

static const struct infix *find_infix(const parser *p) {
  for (size_t i = 0; i < TSP_COUNT_OF(infixes); i++)
    if (tsp_token_is(p->token, infixes[i].spelling)) return &infixes[i];
  return NULL;
}

static tsp_expr *parse_infix(parser *p, const struct infix *infix, tsp_expr *left);

/* After the NOT of NOT NULL, NOT IN, NOT BETWEEN or NOT GLOB. */
static tsp_expr *parse_negated(parser *p, tsp_expr *left) {
  if (accept(p, "NULL")) {
    tsp_expr *expr = new_expr(p, TSP_EXPR_COMPARISON, left);
    expr->comparison = TSP_IS_NOT;
    return expr;
  }
  const struct infix *infix = find_infix(p);
  if (infix) return new_expr(p, TSP_EXPR_NOT, parse_infix(p, infix, left));
  decline(p);
  return left;
}

static tsp_expr *parse_infix(parser *p, const struct infix *infix, tsp_expr *left) {
  bool is_postfix = tsp_token_is(p->token, "ISNULL") || tsp_token_is(p->token, "NOTNULL");
  advance(p);
  if (infix->kind == TSP_EXPR_NOT) return parse_negated(p, left);
  tsp_expr *expr = new_expr(p, infix->kind, left);
  expr->name = infix->spelling;
  expr->comparison = infix->comparison;
  if (is_postfix) return expr;
  if (infix->kind == TSP_EXPR_IN) {
    expect(p, "(");
    parse_list(p, expr);
    return expr;
  }
  if (infix->comparison == TSP_IS && accept(p, "NOT")) expr->comparison = TSP_IS_NOT;
  do add_operand(p, expr, parse_expr(p, infix->level + 1));
  while (infix->level <= AND && accept(p, infix->spelling));
  if (infix->kind == TSP_EXPR_BETWEEN) {
    expect(p, "AND");
    add_operand(p, expr, parse_expr(p, infix->level + 1));
  }
  return expr;
}

/* Takes the operators that bind at least as tightly as `weakest`. */
static tsp_expr *parse_expr(parser *p, precedence weakest) {
  unsigned outer_depth = p->depth;
  const char *start = p->token.text.data;
  tsp_expr *expr = NULL;
  const struct infix *infix = NULL;
  do {
    if (++p->depth > TSP_SYNTAX_MAX_DEPTH) decline(p);
    expr = infix ? parse_infix(p, infix, expr) : parse_operand(p);
    expr->source = (tsp_str){start, (size_t)(p->covered - start)};
    infix = find_infix(p);
  } while (infix && infix->level >= weakest);
  p->depth = outer_depth;
  return expr;
}

static void parse_columns(parser *p, tsp_select *select) {
  accept(p, "ALL");
  do {
    tsp_result_column column = {parse_expr(p, OR), NULL};
    column.alias = parse_alias(p);
    *TSP_PUSH(p->memory, &select->columns) = column;
  } while (accept(p, ","));
}

static void parse_order(parser *p, tsp_select *select) {
  expect(p, "BY");
  do {
    tsp_ordering ordering = {parse_expr(p, OR), false};
    ordering.descending = !accept(p, "ASC") && accept(p, "DESC");
    *TSP_PUSH(p->memory, &select->order_by) = ordering;
  } while (accept(p, ","));
}

static void parse_limit(parser *p, tsp_select *select) {
  select->limit = parse_expr(p, OR);
  if (accept(p, "OFFSET")) {
    select->offset = parse_expr(p, OR);
  } else if (accept(p, ",")) {
    select->offset = select->limit;
    select->limit = parse_expr(p, OR);
  }
}

const tsp_select *tsp_parse_select(tsp_str sql, tsp_memory *memory) {
  parser state = {.memory = memory, .sql = sql, .token.text.data = sql.data};
  parser *p = &state;
  advance(p);
  if (!accept(p, "SELECT")) return NULL;
  tsp_select *select = TSP_NEW(memory, tsp_select);
  parse_columns(p, select);
  expect(p, "FROM");
  select->table = parse_name(p);
  select->table_alias = parse_alias(p);
  if (accept(p, "WHERE")) select->where = parse_expr(p, OR);
  if (accept(p, "ORDER")) parse_order(p, select);
  if (accept(p, "LIMIT")) parse_limit(p, select);
  return p->declined || p->token.kind != TSP_TOKEN_END ? NULL : select;
}
