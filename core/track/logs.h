/* logs.h: fills `log`, and for logcat `android_logs` too, whichever format the entries came in.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: those of the trackers. */
#pragma once

#include "core/track/trackers.h"

typedef enum tsp_log_source {
  TSP_LOG_DMESG,
  TSP_LOG_CLOUD_INIT,
  TSP_LOG_WAAGENT,
  TSP_LOG_LOGCAT,
  TSP_LOG_SOURCES,
} tsp_log_source;

typedef enum tsp_log_level {
  TSP_LEVEL_UNSTATED,
  TSP_LEVEL_VERBOSE,
  TSP_LEVEL_DEBUG,
  TSP_LEVEL_INFO,
  TSP_LEVEL_NOTICE,
  TSP_LEVEL_WARNING,
  TSP_LEVEL_ERROR,
  TSP_LEVEL_FATAL,
  TSP_LOG_LEVELS,
} tsp_log_level;

typedef struct tsp_log_entry {
  tsp_cell pid, tid; /* Either may be NULL. */
  tsp_strid tag, message;
} tsp_log_entry;

typedef struct tsp_logs tsp_logs;

tsp_logs *tsp_logs_of(tsp_trackers *trackers);

void tsp_logs_add(tsp_logs *logs, int64_t ts, tsp_log_source source, tsp_log_level level,
                  const tsp_log_entry *entry);

/* `priority` is Android's. The entry must have a pid; without a tid, it is the main thread's. */
void tsp_logs_add_android(tsp_logs *logs, int64_t ts, unsigned priority,
                          const tsp_log_entry *entry);
