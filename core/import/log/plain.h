/* plain.h: undoes what terminals, web pages and crashes do to the lines of a log. */
#pragma once

#include "core/import/log/layouts.h"

/* A longer line keeps its colours and its no-break spaces. */
enum { TSP_MOST_REWRITTEN_BYTES = 8192 };

/* As tsp_log_split(), but first cleans `text`. If that means rewriting it, it then lies at `room`,
 * which must hold as many bytes as it or TSP_MOST_REWRITTEN_BYTES. */
bool tsp_log_split_plain(tsp_log_source source, tsp_str *text, char *room, tsp_log_line *out);
