/* tokenizer.c: see tokenizer.h. */
#include "core/sql/tokenizer.h"

#include <sqlite3.h>

/* The byte at `at`, or NUL past the end. */
static unsigned char peek(tsp_str sql, size_t at) {
  return at < sql.size ? (unsigned char)sql.data[at] : 0;
}

static bool is_digit(unsigned char c) {
  return c >= '0' && c <= '9';
}

static bool starts_word(unsigned char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c >= 0x80;
}

static bool has_at(tsp_str sql, size_t at, const char *text) {
  return tsp_str_starts_with(tsp_str_skip(sql, at), tsp_str_of(text));
}

/* The offset after the next `closer`, or the end of the text. */
static size_t skip_past(tsp_str sql, size_t at, const char *closer) {
  while (at < sql.size && !has_at(sql, at, closer)) at++;
  return TSP_MIN(at + strlen(closer), sql.size);
}

static size_t skip_blanks(tsp_str sql, size_t at) {
  for (;;) {
    unsigned char c = peek(sql, at);
    if (c == ' ' || (c >= '\t' && c <= '\r'))
      at++;
    else if (c == '-' && peek(sql, at + 1) == '-')
      at = skip_past(sql, at + 2, "\n");
    else if (c == '/' && peek(sql, at + 1) == '*')
      at = skip_past(sql, at + 2, "*/");
    else if (c == 0xef && has_at(sql, at, "\xef\xbb\xbf")) /* A byte-order mark. */
      at += 3;
    else
      return at;
  }
}

static size_t skip_word(tsp_str sql, size_t at) {
  while (starts_word(peek(sql, at)) || is_digit(peek(sql, at)) || peek(sql, at) == '$') at++;
  return at;
}

static size_t skip_digits(tsp_str sql, size_t at) {
  while (is_digit(peek(sql, at)) || peek(sql, at) == '_') at++;
  return at;
}

static size_t skip_number(tsp_str sql, size_t at) {
  at = skip_digits(sql, at);
  if (peek(sql, at) == '.') at = skip_digits(sql, at + 1);
  bool exponent = peek(sql, at) == 'e' || peek(sql, at) == 'E';
  bool sign = peek(sql, at + 1) == '+' || peek(sql, at + 1) == '-';
  if (exponent && sign && is_digit(peek(sql, at + 2))) at += 2;
  return skip_word(sql, at);
}

/* Moves `*at` from an opening quote to after the closing one. A doubled quote stands for itself. */
static tsp_token_kind skip_quoted(tsp_str sql, size_t *at, tsp_token_kind kind) {
  bool bracket = peek(sql, *at) == '[';
  unsigned char closer = bracket ? ']' : peek(sql, *at);
  for (++*at; *at < sql.size; ++*at) {
    if (peek(sql, *at) != closer) continue;
    ++*at;
    if (bracket || peek(sql, *at) != closer) return kind;
  }
  return TSP_TOKEN_UNCLOSED;
}

static size_t skip_symbol(tsp_str sql, size_t at) {
  static const char *const long_symbols[] = {
      "->>", "->", "||", "<=", ">=", "<>", "!=", "==", "<<", ">>"};
  for (size_t i = 0; i < TSP_COUNT_OF(long_symbols); i++)
    if (has_at(sql, at, long_symbols[i])) return at + strlen(long_symbols[i]);
  return at + 1;
}

static tsp_token_kind skip_token(tsp_str sql, size_t *at) {
  if (*at == sql.size) return TSP_TOKEN_END;
  unsigned char c = peek(sql, *at);
  if (c == '\'') return skip_quoted(sql, at, TSP_TOKEN_STRING);
  if (c == '"' || c == '`' || c == '[') return skip_quoted(sql, at, TSP_TOKEN_QUOTED_NAME);
  if ((c == 'x' || c == 'X') && peek(sql, *at + 1) == '\'') {
    ++*at;
    return skip_quoted(sql, at, TSP_TOKEN_BLOB);
  }
  if (starts_word(c)) {
    *at = skip_word(sql, *at);
    return TSP_TOKEN_WORD;
  }
  if (is_digit(c) || (c == '.' && is_digit(peek(sql, *at + 1)))) {
    *at = skip_number(sql, *at);
    return TSP_TOKEN_NUMBER;
  }
  if (c == '?' || c == ':' || c == '@' || c == '$') {
    *at = c == '?' ? skip_digits(sql, *at + 1) : skip_word(sql, *at + 1);
    return TSP_TOKEN_VARIABLE;
  }
  *at = skip_symbol(sql, *at);
  return TSP_TOKEN_SYMBOL;
}

tsp_token tsp_token_next(tsp_str sql, size_t *offset) {
  size_t start = skip_blanks(sql, TSP_MIN(*offset, sql.size));
  *offset = start;
  tsp_token_kind kind = skip_token(sql, offset);
  return (tsp_token){kind, {sql.data + start, *offset - start}};
}

bool tsp_token_is(tsp_token token, const char *spelling) {
  return token.text.size == strlen(spelling) &&
         sqlite3_strnicmp(token.text.data, spelling, (int)token.text.size) == 0;
}

const char *tsp_token_name(tsp_token token, tsp_memory *memory) {
  char *name = tsp_alloc(memory, token.text.size + 1);
  if (token.kind == TSP_TOKEN_WORD) return memcpy(name, token.text.data, token.text.size);
  char closer = token.text.data[token.text.size - 1];
  for (size_t from = 1, to = 0; from + 1 < token.text.size; from++) {
    name[to++] = token.text.data[from];
    if (token.text.data[from] == closer) from++;
  }
  return name;
}
