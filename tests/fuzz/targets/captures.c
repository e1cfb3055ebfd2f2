/* captures.c: the targets that load a capture and then read all of its tables.
 *
 * Each load is an upload, so that the paths in an input lead to no file of this machine. */
#include <stdio.h>
#include <stdlib.h>

#include "core/import/collapsed/collapsed.h"
#include "core/import/ftrace_text/ftrace_text.h"
#include "core/import/json/json.h"
#include "core/import/log/log.h"
#include "core/import/perf/perf.h"
#include "core/import/perf_script/perf_script.h"
#include "core/import/pprof/pprof.h"
#include "core/import/proto/proto.h"
#include "core/import/registry.h"
#include "core/input/archive.h"
#include "core/input/folder.h"
#include "core/input/inflater.h"
#include "core/input/utf16.h"
#include "core/store/lookup.h"
#include "tests/fuzz/targets/harness.h"

enum { MOST_EXPANDED_BYTES = 1 << 20, MOST_STREAMS = 4 };
enum { THEN_IN_WINDOW = 2, IN_TINY_CHUNKS, IN_SMALL_CHUNKS, AS_FILE, BESIDE_OTHERS, THEN_QUERIED };

#define NEIGHBOUR                                                                          \
  "# tracer: nop\n"                                                                        \
  "  app-7 (7) [000] .... 1.000000: sched_switch: prev_comm=app prev_pid=7 prev_prio=120 " \
  "prev_state=S ==> next_comm=init next_pid=1 next_prio=120\n"                             \
  "  init-1 (1) [000] .... 2.000000: tracing_mark_write: B|1|open\n"

static tsp_load_options options_for(unsigned way) {
  tsp_load_options options = {
      .threads = 1, .is_upload = true, .max_expanded_bytes = MOST_EXPANDED_BYTES};
  if (way == IN_TINY_CHUNKS) options.chunk_bytes = 61;
  if (way == IN_SMALL_CHUNKS) options.chunk_bytes = 700, options.threads = 2;
  if (way == AS_FILE) options.no_ftrace_raw = true, options.year = 2024;
  return options;
}

static tsp_window middle_half(const tsp_trace *trace) {
  const tsp_table *bounds = &trace->tables[TSP_TABLE_trace_bounds];
  int64_t start = tsp_table_cell(bounds, TSP_COL_trace_bounds_start_ts, 0) / 4;
  int64_t end = tsp_table_cell(bounds, TSP_COL_trace_bounds_end_ts, 0) / 4;
  return (tsp_window){3 * start + end, start + 3 * end + 1};
}

static void examine(tsp_load_options options, tsp_trace_paths paths, tsp_fuzz_input input) {
  tsp_trace *trace = tsp_fuzz_load(&options, paths, input.bytes);
  if (trace && input.way == THEN_IN_WINDOW) {
    options.has_window = true;
    options.window = middle_half(trace);
    tsp_trace_release(trace);
    trace = tsp_fuzz_load(&options, paths, input.bytes);
  }
  tsp_fuzz_read_tables(trace);
  if (input.way == THEN_QUERIED) tsp_fuzz_query_tables(trace);
  tsp_trace_release(trace);
}

static void load(tsp_fuzz_input input) {
  tsp_memory *memory = tsp_memory_new();
  tsp_load_options options = options_for(input.way);
  const char *paths[3];
  size_t count = 0;
  if (input.way == AS_FILE || input.way == BESIDE_OTHERS)
    paths[count++] = tsp_fuzz_write(memory, input.folder, "capture", input.bytes);
  if (input.way == BESIDE_OTHERS) {
    paths[count++] = tsp_fuzz_write(memory, input.folder, "neighbour", TSP_STR(NEIGHBOUR));
    paths[count++] = tsp_fuzz_write(memory, input.folder, "twin", input.bytes);
    if (input.bytes.size / TSP_FUZZ_WAYS % 2) options.boots = TSP_BOOTS_SAME;
  }
  examine(options, (tsp_trace_paths){paths, count}, input);
  tsp_memory_free(memory);
}

/* The name of the format that the loader would choose, "wrapped", or empty text. */
static const char *kind_of(tsp_str bytes) {
  size_t size = TSP_MIN(bytes.size, TSP_DETECT_BYTES);
  char *copy = calloc(1, size + TSP_CHUNK_PADDING);
  if (!copy) abort();
  tsp_str head = {memcpy(copy, bytes.data, size), size};
  const char *kind = tsp_is_archive(head) ? "wrapped" : "";
  head = tsp_skip_atrace_preamble(head);
  if (tsp_compression_of(head) != TSP_UNCOMPRESSED || tsp_is_utf16(head)) kind = "wrapped";
  for (const tsp_format *const *format = tsp_formats; size && *format && !*kind; format++)
    if ((*format)->detect && (*format)->detect(head)) kind = (*format)->name;
  free(copy);
  return kind;
}

/* Leaves other kinds to their own targets, so that a corpus does not drift away from its parser. */
static void load_if(tsp_fuzz_input input, const char *const *kinds) {
  for (const char *kind = kind_of(input.bytes); *kinds; kinds++)
    if (strcmp(kind, *kinds) == 0) load(input);
}

#define CAPTURE_TARGET(name, ...)                             \
  void tsp_fuzz_##name(tsp_fuzz_input input) {                \
    load_if(input, (const char *const[]){__VA_ARGS__, NULL}); \
  }

CAPTURE_TARGET(json, tsp_json_format.name)
CAPTURE_TARGET(perfetto, tsp_proto_format.name)
CAPTURE_TARGET(ftrace_text, tsp_ftrace_text_format.name)
CAPTURE_TARGET(perf_data, tsp_perf_format.name)
CAPTURE_TARGET(perf_script, tsp_perf_script_format.name)
CAPTURE_TARGET(pprof, tsp_pprof_format.name)
CAPTURE_TARGET(collapsed, tsp_collapsed_format.name)
CAPTURE_TARGET(logs, tsp_dmesg_format.name, tsp_cloud_init_format.name, tsp_waagent_format.name,
               tsp_logcat_format.name)
CAPTURE_TARGET(archives, "wrapped")

/* The input is the metadata and then the streams, with a line of "--stream--" before each. */
void tsp_fuzz_ctf(tsp_fuzz_input input) {
  const tsp_str divider = TSP_STR("\n--stream--\n");
  tsp_str rest = input.bytes;
  if (!memmem(rest.data, rest.size, divider.data, divider.size)) return;
  tsp_memory *memory = tsp_memory_new();
  tsp_error err;
  const char *folder = NULL;
  if (tsp_folder_make_temporary(memory, &folder, &err) != TSP_OK) abort();
  char name[16] = "metadata";
  for (unsigned index = 0; index <= MOST_STREAMS; index++) {
    const char *end = memmem(rest.data, rest.size, divider.data, divider.size);
    tsp_str file = {rest.data, end ? (size_t)(end - rest.data) : rest.size};
    tsp_fuzz_write(memory, folder, name, file);
    if (!end) break;
    rest = tsp_str_skip(rest, file.size + divider.size);
    (void)snprintf(name, sizeof name, "channel_%u", index);
  }
  tsp_load_options options = options_for(input.way);
  const char *paths[] = {folder,
                         tsp_fuzz_write(memory, input.folder, "neighbour", TSP_STR(NEIGHBOUR))};
  tsp_trace_paths given = {paths, input.way == BESIDE_OTHERS ? 2 : 1};
  examine(options, given, input);
  tsp_memory_free(memory);
}
