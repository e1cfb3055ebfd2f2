/* prompt.h: reads statements and dot commands from standard input until it ends, and runs them. */
#pragma once

#include "core/sql/session.h"
#include "server/cli/print/printer.h"

/* What the prompt works on. The caller owns the trace and the session, which `.reset` replaces. */
typedef struct tsp_workspace {
  tsp_trace *trace;
  tsp_session *session;
  tsp_session_options session_options;
  tsp_print_options print;
} tsp_workspace;

/* A statement that fails is reported, and the prompt goes on. */
tsp_status tsp_prompt_run(tsp_workspace *work, tsp_error *err);
