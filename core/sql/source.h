/* source.h: SQL that remembers where each part of it was written, and the tracebacks made of that.
 *
 * A statement's text is pieced together from the user's script, the bodies of macros and the
 * statement layer's own words. An error at any byte of it leads back to a place in a source, and
 * from there, through the macro calls and includes that led to it, to the user's script.
 *
 * Building a text unwinds when memory runs out (see memory.h). */
#pragma once

#include "core/base/buffer.h"

/* A script or a module, or a stretch of one. */
typedef struct tsp_source {
  const char *module; /* NULL for what the user sent. */
  tsp_str text;
  size_t lines_before, columns_before;
} tsp_source;

typedef struct tsp_site {
  const tsp_source *source;
  size_t offset;
  const struct tsp_site *caller; /* The macro call or the include that led here, or NULL. */
} tsp_site;

typedef struct tsp_piece {
  size_t start; /* In the text. */
  tsp_site site;
  bool made_up; /* It is in no source, and all of it is blamed on the site. */
} tsp_piece;

/* Start one as `{.copy.memory = memory}` and append, or with tsp_text_of(). */
typedef struct tsp_text {
  tsp_str sql;
  tsp_buffer copy;
  TSP_ARRAY(tsp_piece) pieces;
  bool is_expanded; /* It differs from the statement as written, so errors quote it too. */
} tsp_text;

/* The `size` bytes at the site, which it borrows. It cannot be appended to. */
tsp_text tsp_text_of(tsp_site site, size_t size, tsp_memory *memory);

/* Appends a part of another text, after a space if two tokens would otherwise run together. */
void tsp_text_append(tsp_text *text, const tsp_text *from, tsp_str part);
void tsp_text_make_up(tsp_text *text, tsp_str words, tsp_site blamed);

/* Where the byte that `at` points to was written. */
tsp_site tsp_text_site(const tsp_text *text, const char *at);

/* A source, in `memory`, that holds a copy of a part of the text. */
tsp_source tsp_text_keep(const tsp_text *text, tsp_str part, tsp_memory *memory);

/* Puts a traceback in front of the cause that `err` holds. */
void tsp_text_blame(const tsp_text *text, const char *at, tsp_error *err);

/* Words a failure with its traceback, and yields its status. */
#define tsp_fail_at(text, at, err, ...) \
  (tsp_error_set(err, __VA_ARGS__), tsp_text_blame(text, at, err), TSP_BAD_INPUT)
