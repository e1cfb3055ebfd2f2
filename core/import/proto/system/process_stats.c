/* process_stats.c: the module for the polled memory, run time and open files of each process. */
#include "core/import/proto/probe.h"

#define PROCESS_STATS(X) \
  X(proc_stat_unknown_counters, ERROR, ANALYSIS, "Process counters of an unknown kind")
TSP_DEFINE_STATS(tsp_process_stats_stats, PROCESS_STATS)

enum { PACKET_PROCESS_STATS = 9, KIB = 1024 };
enum { PID = 1, THREADS = 11, PEAK_IS_RESETTABLE = 12, FILES = 15 };

static const tsp_track_kind smaps = {"smaps", true, "mem.smaps.{1}",
                                     .dimensions = {{"upid"}, {"smaps_key", TSP_ARG_STRING}}};
static const tsp_track_kind runtime = {
    "proc_stat_runtime", true, "runtime.{1}",
    .dimensions = {{"upid"}, {"proc_stat_runtime_key", TSP_ARG_STRING}}};
static const tsp_track_kind chrome = {"chrome_process_stats", true, "chrome.{1}",
                                      .dimensions = {{"upid"}, {"key", TSP_ARG_STRING}}};

/* By field number. */
static const struct process_counter {
  const tsp_track_kind *kind;
  const char *key;
  double scale;
} counters[] = {
    [2] = {&tsp_process_memory_track, "virt", KIB},
    [3] = {&tsp_process_memory_track, "rss", KIB},
    [4] = {&tsp_process_memory_track, "rss.anon", KIB},
    [5] = {&tsp_process_memory_track, "rss.file", KIB},
    [6] = {&tsp_process_memory_track, "rss.shmem", KIB},
    [7] = {&tsp_process_memory_track, "swap", KIB},
    [8] = {&tsp_process_memory_track, "locked", KIB},
    [9] = {&tsp_process_memory_track, "rss.watermark", KIB},
    [10] = {&tsp_oom_score_track, "", 1},
    [13] = {&chrome, "private_footprint_kb", KIB},
    [14] = {&chrome, "peak_resident_set_kb", KIB},
    [16] = {&smaps, "rss", KIB},
    [17] = {&smaps, "pss", KIB},
    [18] = {&smaps, "pss.anon", KIB},
    [19] = {&smaps, "pss.file", KIB},
    [20] = {&smaps, "pss.smem", KIB},
    [21] = {&runtime, "user_ns", 1},
    [22] = {&runtime, "kernel_ns", 1},
    [23] = {&smaps, "swap.pss", KIB},
    [24] = {&tsp_process_memory_track, "dmabuf_rss", KIB},
};

static void add_counter(tsp_probe *probe, int64_t ts, tsp_row upid, const tsp_field *field) {
  if (field->number >= TSP_COUNT_OF(counters) || !counters[field->number].kind) {
    tsp_probe_problem(probe, &tsp_stat_proc_stat_unknown_counters, ts);
    return;
  }
  const struct process_counter *counter = &counters[field->number];
  tsp_probe_count(probe, ts, counter->kind, (int64_t[]){upid, tsp_probe_word(probe, counter->key)},
                  (double)(int64_t)tsp_field_uint(field) * counter->scale);
}

static void add_file(tsp_probe *probe, int64_t ts, tsp_row upid, tsp_str bytes) {
  enum { DESCRIPTOR = 1, PATH = 2 };
  tsp_message file;
  tsp_message_read(&file, bytes);
  tsp_builder *table = &probe->trackers->draft.tables[TSP_TABLE_filedescriptor];
  tsp_row row = tsp_builder_add(table);
  tsp_builder_set(table, row, TSP_COL_filedescriptor_fd, tsp_get_int(&file, DESCRIPTOR));
  tsp_builder_set(table, row, TSP_COL_filedescriptor_ts, ts);
  tsp_builder_set(table, row, TSP_COL_filedescriptor_upid, upid);
  tsp_builder_set_string(table, row, TSP_COL_filedescriptor_path,
                         tsp_probe_string(probe, &file, PATH));
}

static void add_field(tsp_probe *probe, int64_t ts, uint32_t pid, const tsp_field *field) {
  enum { TID = 1 };
  tsp_processes *processes = &probe->trackers->processes;
  if (field->number == THREADS) {
    tsp_message thread;
    tsp_message_read(&thread, tsp_field_bytes(field));
    tsp_thread_in(processes, pid, (uint32_t)tsp_get_uint(&thread, TID));
    return;
  }
  tsp_row upid = tsp_process_of(processes, pid);
  if (field->number == FILES) {
    add_file(probe, ts, upid, tsp_field_bytes(field));
  } else if (field->number == PEAK_IS_RESETTABLE) {
    tsp_probe_arg(probe, "is_peak_rss_resettable", TSP_ARG_BOOL, tsp_field_uint(field) != 0);
    tsp_probe_keep_args(probe, &tsp_process_at(processes, upid)->args);
  } else {
    add_counter(probe, ts, upid, field);
  }
}

static void handle_stats(void *module, int64_t ts, const tsp_message *stats) {
  enum { PROCESSES = 1 };
  tsp_message process;
  TSP_EACH_MESSAGE(process, stats, PROCESSES) {
    uint32_t pid = (uint32_t)tsp_get_uint(&process, PID);
    tsp_fields fields = tsp_fields_of(process.bytes);
    for (tsp_field field; tsp_next_field(&fields, &field);)
      if (field.number != PID) add_field(module, ts, pid, &field);
  }
}

static void *open_process_stats(tsp_proto *proto) {
  return TSP_PROBE_OPEN(proto, tsp_probe, handle_stats);
}

static const tsp_packet_claim claims[] = {{PACKET_PROCESS_STATS, .read = tsp_probe_defer}, {0}};

const tsp_proto_module tsp_process_stats_module = {claims, tsp_process_stats_stats,
                                                   open_process_stats};
