/* editor.h: reads lines from standard input: on a terminal, with editing, a history that lasts
 * between runs, and completion of table names. Call it under a guard. */
#pragma once

#include "core/base/memory.h"
#include "core/sql/session.h"

typedef struct tsp_editor tsp_editor;

/* The scope owns the editor. Table names come from whatever `*session` is at the time. */
tsp_status tsp_editor_new(tsp_memory *memory, tsp_session *const *session, tsp_editor **out,
                          tsp_error *err);

typedef enum tsp_line_end {
  TSP_LINE_ENTERED,
  TSP_LINE_ABANDONED, /* With Ctrl-C. */
  TSP_LINE_NONE,      /* The input has ended. */
} tsp_line_end;

/* An entered line keeps its newline, and is valid until the next call. */
tsp_line_end tsp_editor_read(tsp_editor *editor, const char *prompt, const char **line);

/* Adds an entry, which may have several lines, to the history. */
void tsp_editor_remember(tsp_editor *editor, const char *entry);
