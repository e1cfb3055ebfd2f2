/* parser.h: reads the statements that PerfettoSQL adds to SQLite's. Their bodies stay text. */
#pragma once

#include "core/sql/result.h"
#include "core/sql/source.h"

typedef enum tsp_form {
  TSP_FORM_SQLITE, /* None of ours. */
  TSP_FORM_TABLE,
  TSP_FORM_VIEW,
  TSP_FORM_FUNCTION,
  TSP_FORM_TABLE_FUNCTION,
  TSP_FORM_MACRO,
  TSP_FORM_INDEX,
  TSP_FORM_DROP_INDEX,
  TSP_FORM_INCLUDE,
} tsp_form;

/* A column, a parameter or a result. */
typedef struct tsp_field {
  const char *name;
  const char *at;   /* Where it is in the text. */
  tsp_str comments; /* All that lies between it and the token before. */
  tsp_str type_name;
  tsp_type type; /* Not for a macro's. */
} tsp_field;

typedef TSP_ARRAY(tsp_field) tsp_fields;

typedef struct tsp_definition {
  tsp_form form;
  bool replaces;
  const char *name; /* For an include, with its dots and any star. */
  const char *name_at;
  const char *table; /* That an index is on. */
  tsp_fields parameters, columns;
  tsp_field result;
  bool delegates; /* The body is the name of another function. */
  tsp_str body;
} tsp_definition;

/* Whether the statement defines a macro, and so is to be parsed before any is expanded. */
bool tsp_defines_macro(tsp_str sql);

/* `*out` borrows the text, and is otherwise in `memory`. May unwind (see memory.h). */
tsp_status tsp_parse_definition(const tsp_text *text, tsp_memory *memory, tsp_definition *out,
                                tsp_error *err);

/* The position of a field, or the count if there is none of that name. */
size_t tsp_fields_find(const tsp_fields *fields, const char *name);
