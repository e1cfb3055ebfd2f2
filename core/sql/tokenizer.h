/* tokenizer.h: cuts SQL into tokens where SQLite cuts it. Everything that reads SQL text, from the
 * splitting of scripts to the direct path's parser, reads it through here.
 *
 * Keywords are words like any other: only a parser knows where a word is a keyword. */
#pragma once

#include "core/base/memory.h"
#include "core/base/str.h"

typedef enum tsp_token_kind {
  TSP_TOKEN_END,
  TSP_TOKEN_WORD,
  TSP_TOKEN_QUOTED_NAME, /* "name", `name` or [name] */
  TSP_TOKEN_STRING,
  TSP_TOKEN_BLOB,
  TSP_TOKEN_NUMBER,   /* With any letters that are stuck to it, which make it an invalid one. */
  TSP_TOKEN_VARIABLE, /* ?1, :name, @name or $name */
  TSP_TOKEN_SYMBOL,   /* An operator, a punctuation mark or a stray byte. */
  TSP_TOKEN_UNCLOSED, /* A quotation that runs to the end of the text. */
} tsp_token_kind;

typedef struct tsp_token {
  tsp_token_kind kind;
  tsp_str text; /* As written, quotes included. Points into the SQL, even at its end. */
} tsp_token;

/* The first token at or after `*offset`, skipping space and comments. Moves `*offset` past it. */
tsp_token tsp_token_next(tsp_str sql, size_t *offset);

/* Whether the token is this keyword, in any case, or this symbol. */
bool tsp_token_is(tsp_token token, const char *spelling);

/* The name that a word or a quoted token stands for, in `memory`, with a NUL after it. */
const char *tsp_token_name(tsp_token token, tsp_memory *memory);
