/* script.c: see script.h, and session.h for the two questions that callers ask about a script. */
#include "core/sql/script.h"

#include "core/sql/session.h"
#include "core/sql/tokenizer.h"

static bool creates_trigger(tsp_str script, size_t at) {
  tsp_token token = tsp_token_next(script, &at);
  if (tsp_token_is(token, "EXPLAIN")) token = tsp_token_next(script, &at);
  if (!tsp_token_is(token, "CREATE")) return false;
  token = tsp_token_next(script, &at);
  if (tsp_token_is(token, "TEMP") || tsp_token_is(token, "TEMPORARY"))
    token = tsp_token_next(script, &at);
  return tsp_token_is(token, "TRIGGER");
}

/* Also says whether a semicolon ends the statement. A trigger's body has semicolons of its own, and
 * is over only at "; END". */
static tsp_str next_statement(tsp_str script, size_t *offset, bool *terminated) {
  tsp_token token = tsp_token_next(script, offset);
  while (tsp_token_is(token, ";")) token = tsp_token_next(script, offset);
  tsp_str statement = {token.text.data, 0};
  bool in_trigger = creates_trigger(script, *offset - token.text.size);
  for (bool after_semicolon = false; token.kind != TSP_TOKEN_END;) {
    if (after_semicolon && tsp_token_is(token, "END")) in_trigger = false;
    after_semicolon = tsp_token_is(token, ";");
    if (after_semicolon && !in_trigger) break;
    statement.size = (size_t)(token.text.data - statement.data) + token.text.size;
    token = tsp_token_next(script, offset);
  }
  *terminated = token.kind != TSP_TOKEN_END;
  return statement;
}

tsp_str tsp_script_next(tsp_str script, size_t *offset) {
  bool terminated = false;
  return next_statement(script, offset, &terminated);
}

bool tsp_script_has_statement(tsp_str script, size_t offset) {
  tsp_token token = tsp_token_next(script, &offset);
  while (tsp_token_is(token, ";")) token = tsp_token_next(script, &offset);
  return token.kind != TSP_TOKEN_END;
}

bool tsp_script_is_complete(tsp_str script) {
  bool terminated = false;
  for (size_t at = 0; tsp_script_has_statement(script, at);)
    next_statement(script, &at, &terminated);
  return terminated;
}
