/* completion.h: the table names that begin with the word before the cursor, in any case. Only
 * names that need no quotes are offered. */
#pragma once

#include "core/sql/session.h"

typedef struct tsp_completion {
  tsp_str word;     /* The end of the typed text. */
  size_t count;     /* Of names that begin with it. */
  char common[128]; /* What they all begin with. */
} tsp_completion;

tsp_completion tsp_complete(tsp_session *session, tsp_str typed);

/* Lists the names on standard error, below the line that is being edited. */
void tsp_print_completions(tsp_session *session, tsp_str word);
