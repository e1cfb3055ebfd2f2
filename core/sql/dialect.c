/* dialect.c: see dialect.h. */
#include "core/sql/dialect.h"

#include <ctype.h>

#include "core/base/buffer.h"
#include "core/sql/tokenizer.h"

/* Perfetto's built-in tables are views, and scripts drop them as such to reuse a name. Returns the
 * offset after DROP VIEW if the statement does that, and otherwise 0. */
static size_t drops_built_in_view(tsp_str sql, tsp_catalog *catalog, tsp_memory *memory) {
  size_t at = 0;
  if (!tsp_token_is(tsp_token_next(sql, &at), "DROP")) return 0;
  if (!tsp_token_is(tsp_token_next(sql, &at), "VIEW")) return 0;
  size_t after_keywords = at;
  tsp_token name = tsp_token_next(sql, &at);
  if (tsp_token_is(name, "IF") && tsp_token_is(tsp_token_next(sql, &at), "EXISTS"))
    name = tsp_token_next(sql, &at);
  bool is_name = name.kind == TSP_TOKEN_WORD || name.kind == TSP_TOKEN_QUOTED_NAME;
  if (!is_name || at < sql.size) return 0;
  const tsp_relation *relation = tsp_catalog_resolve(catalog, tsp_token_name(name, memory));
  return relation && !relation->is_made ? after_keywords : 0;
}

/* Turns 1_000_000 into 1000000 and two spaces. Any other underscore stays, and is an error. */
static void drop_separators(tsp_str number, char *out) {
  const unsigned char *text = (const unsigned char *)number.data;
  bool is_hex = number.size > 1 && tolower(text[1]) == 'x';
  int (*is_digit)(int) = is_hex ? isxdigit : isdigit;
  size_t kept = 0;
  for (size_t i = 0; i < number.size; i++) {
    bool separates = text[i] == '_' && i > 0 && i + 1 < number.size && is_digit(text[i - 1]) &&
                     is_digit(text[i + 1]);
    if (!separates) out[kept++] = number.data[i];
  }
  memset(out + kept, ' ', number.size - kept);
}

tsp_str tsp_dialect_respell(tsp_str sql, tsp_catalog *catalog, tsp_memory *memory) {
  tsp_buffer copy = {.memory = memory};
  size_t rest = drops_built_in_view(sql, catalog, memory);
  if (rest) {
    tsp_buffer_append(&copy, TSP_STR("DROP TABLE"));
    tsp_buffer_append(&copy, tsp_str_skip(sql, rest));
    return tsp_buffer_str(&copy);
  }
  for (size_t at = 0; at < sql.size;) {
    tsp_token token = tsp_token_next(sql, &at);
    if (token.kind != TSP_TOKEN_NUMBER || !memchr(token.text.data, '_', token.text.size)) continue;
    if (copy.size == 0) tsp_buffer_append(&copy, sql);
    drop_separators(token.text, (char *)copy.data + at - token.text.size);
  }
  return copy.size ? tsp_buffer_str(&copy) : sql;
}

bool tsp_dialect_use_old_type(tsp_str *sql, size_t offset, const char *complaint,
                              tsp_memory *memory) {
  if (sqlite3_strlike("no such column: type", complaint, 0) != 0 &&
      sqlite3_strlike("no such column: %.type", complaint, 0) != 0)
    return false;
  tsp_token name = tsp_token_next(*sql, &offset);
  while (tsp_token_is(tsp_token_next(*sql, &offset), ".")) name = tsp_token_next(*sql, &offset);
  if (!tsp_token_is(name, "type")) return false;
  char *copy = memcpy(tsp_alloc(memory, sql->size), sql->data, sql->size);
  memcpy(copy + (name.text.data - sql->data), TSP_OLD_TYPE_COLUMN, name.text.size);
  sql->data = copy;
  return true;
}

const char *tsp_dialect_column_name(const char *name, tsp_memory *memory) {
  size_t size = strlen(name) + 1;
  char *copy = memcpy(tsp_alloc(memory, size), name, size);
  for (char *at = copy; (at = strstr(at, TSP_OLD_TYPE_COLUMN));) at[strlen("typ")] = 'e';
  return copy;
}
