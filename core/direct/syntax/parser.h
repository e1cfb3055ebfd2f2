/* parser.h: what the two halves of the recursive descent share.
 *
 * Declining jumps to the end of the text, so every loop ends and no caller needs to check. */
#pragma once

#include <sqlite3.h>

#include "core/direct/syntax/syntax.h"
#include "core/sql/tokenizer.h"

typedef struct tsp_parser {
  tsp_memory *memory;
  tsp_str sql;
  tsp_token token;     /* The next one. */
  size_t offset;       /* After it. */
  const char *covered; /* The end of the token before it. */
  unsigned depth;
  bool declined;
  tsp_select *select; /* The innermost one so far. */
} tsp_parser;

static inline void tsp_parser_advance(tsp_parser *p) {
  p->covered = p->token.text.data + p->token.text.size;
  p->token = tsp_token_next(p->sql, &p->offset);
}

static inline void tsp_parser_decline(tsp_parser *p) {
  p->declined = true;
  p->offset = p->sql.size;
  tsp_parser_advance(p);
}

static inline bool tsp_parser_accept(tsp_parser *p, const char *spelling) {
  if (!tsp_token_is(p->token, spelling)) return false;
  tsp_parser_advance(p);
  return true;
}

static inline void tsp_parser_expect(tsp_parser *p, const char *spelling) {
  if (!tsp_parser_accept(p, spelling)) tsp_parser_decline(p);
}

/* From `start` to the end of the last token that was taken. */
static inline tsp_str tsp_parser_since(const tsp_parser *p, const char *start) {
  return (tsp_str){start, p->covered > start ? (size_t)(p->covered - start) : 0};
}

static inline bool tsp_parser_at_select(const tsp_parser *p) {
  return tsp_token_is(p->token, "SELECT") || tsp_token_is(p->token, "WITH") ||
         tsp_token_is(p->token, "VALUES");
}

/* Whether the next token is a name, as opposed to a keyword that has a meaning near expressions. */
bool tsp_parser_at_name(const tsp_parser *p);
const char *tsp_parser_name(tsp_parser *p);
tsp_expr *tsp_parser_expr(tsp_parser *p);
tsp_expr *tsp_parser_ordering(tsp_parser *p);
tsp_select *tsp_parser_select(tsp_parser *p);

/* After OVER or a window's name: through the closing bracket, adding to `owner`'s operands. */
void tsp_parser_window(tsp_parser *p, tsp_expr *owner);
