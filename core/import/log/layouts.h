/* layouts.h: splits the line that starts an entry, in each of a source's layouts. */
#pragma once

#include "core/import/log/stamp.h"
#include "core/track/logs.h"

typedef struct tsp_log_line {
  tsp_stamp stamp;
  tsp_str tag; /* Its data is NULL if there is none. */
  tsp_str message;
  tsp_cell pid, tid;
  uint8_t level; /* A tsp_log_level, but in logcat Android's priority. */
} tsp_log_line;

/* False for a line that does not start an entry of this source. The stamp may be impossible. */
bool tsp_log_split(tsp_log_source source, tsp_str text, tsp_log_line *out);

/* Whether only this source would write the entry, where other programs use its layout. */
bool tsp_log_is_distinctive(tsp_log_source source, const tsp_log_line *line);
