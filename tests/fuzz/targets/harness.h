/* harness.h: what the targets share. A failure of the harness itself aborts. */
#pragma once

#include "core/load/loader.h"
#include "core/sql/session.h"
#include "tests/fuzz/targets/targets.h"

/* Writes a file in `folder`, or writes it again, and returns its path. */
const char *tsp_fuzz_write(tsp_memory *memory, const char *folder, const char *name, tsp_str bytes);

/* The content, with no room after it. */
tsp_str tsp_fuzz_read(tsp_memory *memory, const char *path);

/* Reads the paths if there are any, and else appends the bytes. NULL if they are refused. */
tsp_trace *tsp_fuzz_load(const tsp_load_options *options, tsp_trace_paths paths, tsp_str bytes);

/* A small trace with rows in the main tables. It lasts as long as the process. */
tsp_trace *tsp_fuzz_sample_trace(const char *folder);

/* Looks at every byte, so that the sanitizers do. */
void tsp_fuzz_touch(tsp_str bytes);

/* Reads every cell, string and arg. Accepts NULL. */
void tsp_fuzz_read_tables(const tsp_trace *trace);

/* Runs the next statement, and cancels it if it runs long. False if it fails. */
bool tsp_fuzz_run_statement(tsp_session *session, tsp_str script, size_t *offset);

/* Runs each statement in a new session, whether or not those before it fail. */
void tsp_fuzz_run_script(tsp_trace *trace, const tsp_session_options *options, tsp_str script);

/* Runs the functions and operators that follow ids from row to row. Accepts NULL. */
void tsp_fuzz_query_tables(tsp_trace *trace);

/* Makes SQLite refuse long values, which a few bytes of SQL may rightly ask for. */
void tsp_fuzz_limit_values(void);
