#include "core/track/logs.h"

struct tsp_logs {
  tsp_trackers *trackers;
  tsp_strid sources[TSP_LOG_SOURCES], levels[TSP_LOG_LEVELS];
};

static void init(void *tracker, tsp_trackers *trackers) {
  static const char *const sources[TSP_LOG_SOURCES] = {"dmesg", "cloud-init", "waagent", "logcat"};
  static const char *const levels[TSP_LOG_LEVELS] = {NULL,     "verbose", "debug", "info",
                                                     "notice", "warning", "error", "fatal"};
  tsp_logs *logs = tracker;
  tsp_interner *strings = &trackers->draft.scribe.strings;
  logs->trackers = trackers;
  for (size_t i = 0; i < TSP_LOG_SOURCES; i++)
    logs->sources[i] = tsp_intern_text(strings, sources[i]);
  for (size_t i = 0; i < TSP_LOG_LEVELS; i++) logs->levels[i] = tsp_intern_text(strings, levels[i]);
}

tsp_logs *tsp_logs_of(tsp_trackers *trackers) {
  static const tsp_tracker_type type = {sizeof(tsp_logs), init, NULL};
  return tsp_tracker_of(trackers, &type);
}

void tsp_logs_add(tsp_logs *logs, int64_t ts, tsp_log_source source, tsp_log_level level,
                  const tsp_log_entry *entry) {
  tsp_builder *table = &logs->trackers->draft.tables[TSP_TABLE_log];
  tsp_row row = tsp_builder_add(table);
  tsp_builder_set(table, row, TSP_COL_log_ts, ts);
  tsp_builder_set_string(table, row, TSP_COL_log_source, logs->sources[source]);
  tsp_builder_set_string(table, row, TSP_COL_log_level, logs->levels[level]);
  tsp_builder_set_string(table, row, TSP_COL_log_tag, entry->tag);
  tsp_builder_set(table, row, TSP_COL_log_pid, entry->pid);
  tsp_builder_set(table, row, TSP_COL_log_tid, entry->tid);
  tsp_builder_set_string(table, row, TSP_COL_log_msg, entry->message);
}

void tsp_logs_add_android(tsp_logs *logs, int64_t ts, unsigned priority,
                          const tsp_log_entry *entry) {
  static const tsp_log_level levels[] = {[2] = TSP_LEVEL_VERBOSE, TSP_LEVEL_DEBUG, TSP_LEVEL_INFO,
                                         TSP_LEVEL_WARNING,       TSP_LEVEL_ERROR, TSP_LEVEL_FATAL};
  tsp_logs_add(logs, ts, TSP_LOG_LOGCAT,
               priority < TSP_COUNT_OF(levels) ? levels[priority] : TSP_LEVEL_UNSTATED, entry);
  tsp_row utid = tsp_thread_in(&logs->trackers->processes, entry->pid,
                               entry->tid == TSP_NULL ? entry->pid : entry->tid);
  tsp_builder *table = &logs->trackers->draft.tables[TSP_TABLE_android_logs];
  tsp_row row = tsp_builder_add(table);
  tsp_builder_set(table, row, TSP_COL_android_logs_ts, ts);
  tsp_builder_set(table, row, TSP_COL_android_logs_utid, utid);
  tsp_builder_set(table, row, TSP_COL_android_logs_prio, priority);
  tsp_builder_set_string(table, row, TSP_COL_android_logs_tag, entry->tag);
  tsp_builder_set_string(table, row, TSP_COL_android_logs_msg, entry->message);
}
