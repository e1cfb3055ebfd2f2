/* forms.h: what each of PerfettoSQL's statements does, and what they share.
 *
 * All of it may unwind (see memory.h), and errors come with their tracebacks. */
#pragma once

#include "core/sql/execution.h"
#include "core/sql/statements/interpreter.h"
#include "core/sql/statements/parser.h"

typedef struct tsp_statement {
  tsp_interpreter *interpreter;
  tsp_memory *memory; /* Freed when the statement is over. */
  tsp_text text;
  tsp_definition definition;
} tsp_statement;

/* tables.c */
tsp_status tsp_create_table(tsp_statement *statement, tsp_error *err);
tsp_status tsp_create_view(tsp_statement *statement, tsp_error *err);
tsp_status tsp_create_index(tsp_statement *statement, tsp_error *err);
tsp_status tsp_drop_index(tsp_statement *statement, tsp_error *err);

/* scalar_function.c and table_function.c */
tsp_status tsp_create_function(tsp_statement *statement, tsp_error *err);
tsp_status tsp_create_table_function(tsp_statement *statement, tsp_error *err);
extern const sqlite3_module tsp_function_module; /* Its client data is the catalog. */

/* include.c */
tsp_status tsp_include(tsp_statement *statement, tsp_error *err);
tsp_status tsp_include_prelude(tsp_interpreter *interpreter, tsp_error *err);

/* older_forms.c. Returns SQLite's result. */
int tsp_older_forms_register(tsp_interpreter *interpreter);

/* interpreter.c. Runs statements from the site on, and leaves it before the one that fails. */
tsp_status tsp_run_script(tsp_interpreter *interpreter, tsp_site *site, tsp_error *err);

/* The rest is in forms.c. */

/* Prepares a part of a text, for as long as the statement lasts. */
tsp_status tsp_statement_prepare(const tsp_statement *statement, const tsp_text *text, tsp_str sql,
                                 tsp_query *out, tsp_error *err);

/* Appends words of our own, in the format of sqlite3_mprintf(). Errors in them point to the name.
 */
void tsp_statement_write(const tsp_statement *statement, tsp_text *out, const char *format, ...);

/* Runs `creation`, having dropped the TABLE or VIEW of that name if it is to be replaced, and then
 * any `check`. If any of that fails, the schema stays as it was. */
tsp_status tsp_statement_install(tsp_statement *statement, const char *kind,
                                 const tsp_text *creation,
                                 tsp_status (*check)(void *context, tsp_error *err), void *context,
                                 tsp_error *err);

/* Whether the query's columns are those that the definition declares, in any order. */
tsp_status tsp_statement_check_columns(const tsp_statement *statement, const tsp_query *query,
                                       tsp_error *err);

/* A registry's key for a name that ignores case, within a numbered group. */
tsp_str tsp_statement_key(const tsp_statement *statement, uintptr_t group);
