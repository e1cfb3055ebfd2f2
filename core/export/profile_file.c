/* profile_file.c: see profile_file.h. Samples are first summed by call site and event, so each
 * stack is looked at once. */
#include "core/export/profile_file.h"

#include <errno.h>
#include <unistd.h>
#include <zlib.h>

#include "core/profile/call_tree.h"
#include "core/profile/pprof.h"

enum { WRITE_BYTES = 1 << 20 };

typedef struct event {
  tsp_strid name, unit;
  uint64_t sample_count;
  /* Its samples are ticks, each of which stands for a period, and so are worth counting too. */
  bool is_periodic;
  bool is_chosen;
  size_t first_value;
} event;

typedef struct exporter {
  tsp_trace *trace;
  const tsp_profile_request *request;
  tsp_memory *memory;
  tsp_error *note;
  const tsp_table *samples;
  TSP_ARRAY(event) events;
  tsp_map event_numbers; /* Plus one. */
  tsp_buffer out;
  gzFile file;
  tsp_calls calls;
  tsp_buffer stack;
  TSP_ARRAY(size_t) stack_sizes; /* By depth. */
} exporter;

static tsp_strid string_at(const exporter *self, size_t column, tsp_row row) {
  return tsp_cell_string(tsp_table_cell(self->samples, column, row));
}

static tsp_str text_of(const exporter *self, tsp_strid id) {
  return tsp_pool_text(&self->trace->strings, id);
}

static event *event_of(exporter *self, tsp_row row) {
  tsp_strid name = string_at(self, TSP_COL_profile_sample_event, row);
  tsp_strid unit = string_at(self, TSP_COL_profile_sample_unit, row);
  uint64_t number = tsp_map_get(&self->event_numbers, name, unit);
  if (!number) {
    bool has_time = tsp_table_cell(self->samples, TSP_COL_profile_sample_ts, row) != TSP_NULL;
    bool is_heap = tsp_str_starts_with(text_of(self, name), TSP_STR("alloc_")) ||
                   tsp_str_starts_with(text_of(self, name), TSP_STR("inuse_"));
    bool is_periodic = has_time && !is_heap;
    *TSP_PUSH(self->memory, &self->events) = (event){name, unit, .is_periodic = is_periodic};
    tsp_map_set(&self->event_numbers, name, unit, number = self->events.count);
  }
  return &self->events.items[number - 1];
}

static tsp_row callsite_of(const exporter *self, tsp_row row) {
  return tsp_table_follow(self->samples, TSP_COL_profile_sample_callsite_id, row,
                          &self->trace->tables[TSP_TABLE_stack_profile_callsite]);
}

static int64_t weight_of(const exporter *self, tsp_row row) {
  tsp_cell weight = tsp_table_cell(self->samples, TSP_COL_profile_sample_weight, row);
  return weight == TSP_NULL ? 0 : weight;
}

static tsp_status choose_events(exporter *self, tsp_error *err) {
  for (tsp_row row = 0; row < self->samples->row_count; row++) event_of(self, row)->sample_count++;
  if (!self->events.count) return tsp_fail(err, TSP_BAD_INPUT, "the trace has no stack samples");
  const char *wanted = self->request->event;
  tsp_buffer names = {.memory = self->memory};
  event *largest = NULL;
  for (event *at = self->events.items; at < self->events.items + self->events.count; at++) {
    tsp_buffer_printf(&names, "%s'%s'", names.size ? ", " : "", text_of(self, at->name).data);
    at->is_chosen = !wanted || tsp_str_is(text_of(self, at->name), wanted);
    if (at->is_chosen && (!largest || at->sample_count > largest->sample_count)) largest = at;
  }
  if (!largest)
    return tsp_fail(err, TSP_BAD_INPUT, "the trace has no samples of '%s'; its events are %s",
                    wanted, (const char *)names.data);
  if (self->request->format != TSP_PROFILE_COLLAPSED) return TSP_OK;
  for (size_t i = 0; i < self->events.count; i++)
    self->events.items[i].is_chosen = &self->events.items[i] == largest;
  if (!wanted && self->events.count > 1)
    tsp_error_set(self->note, "Exported the samples of '%s'. Choose with --event among %s.",
                  text_of(self, largest->name).data, (const char *)names.data);
  return TSP_OK;
}

static tsp_status fail_to_write(const exporter *self, tsp_error *err) {
  return tsp_fail(err, TSP_IO_ERROR, "cannot write '%s': %s", self->request->path, strerror(errno));
}

/* The file is opened last, so that a refusal leaves it as it was. */
static tsp_status flush(exporter *self, tsp_error *err) {
  const char *path = self->request->path;
  const char *mode = self->request->format == TSP_PROFILE_PPROF ? "wb3" : "wbT";
  if (!self->file)
    self->file = strcmp(path, "-") == 0 ? gzdopen(dup(STDOUT_FILENO), mode) : gzopen(path, mode);
  if (!self->file || gzfwrite(self->out.data, 1, self->out.size, self->file) != self->out.size)
    return fail_to_write(self, err);
  self->out.size = 0;
  return TSP_OK;
}

static void add_type(exporter *self, tsp_pprof *profile, size_t number, const char *suffix,
                     tsp_str unit) {
  tsp_str name = text_of(self, self->events.items[number].name);
  self->stack.size = 0;
  if (name.size)
    tsp_buffer_printf(&self->stack, "%s%s", name.data, suffix);
  else
    tsp_buffer_printf(&self->stack, "event_%zu%s", number, suffix);
  tsp_pprof_add_type(profile, tsp_buffer_str(&self->stack), unit.size ? unit : TSP_STR("count"));
}

/* Returns how many values a sample has. */
static size_t add_types(exporter *self, tsp_pprof *profile) {
  size_t width = 0;
  for (size_t i = 0; i < self->events.count; i++) {
    event *at = &self->events.items[i];
    if (!at->is_chosen) continue;
    bool hides_unit = at->is_periodic && self->request->format == TSP_PROFILE_CONVERTED;
    if (at->is_periodic) add_type(self, profile, i, "_sample", (tsp_str){0});
    add_type(self, profile, i, at->is_periodic ? "_event" : "",
             text_of(self, hides_unit ? 0 : at->unit));
    at->first_value = width;
    width += 1 + at->is_periodic;
  }
  return width;
}

static void describe_recording(exporter *self, tsp_pprof *profile) {
  const tsp_column *times = &self->samples->columns[TSP_COL_profile_sample_ts];
  if (times->min != TSP_NULL)
    tsp_pprof_set_duration(profile, (int64_t)((uint64_t)times->max - (uint64_t)times->min));
  const tsp_table *sessions = &self->trace->tables[TSP_TABLE_perf_session];
  tsp_str previous = {0}; /* Each event of a recording is a session. */
  for (tsp_row row = 0; row < sessions->row_count; row++) {
    tsp_str command = tsp_table_text(sessions, TSP_COL_perf_session_cmdline, row);
    if (!command.size || tsp_str_equal(command, previous)) continue;
    previous = command;
    self->stack.size = 0;
    tsp_buffer_printf(&self->stack, "perf-command:%s", command.data);
    tsp_pprof_add_comment(profile, tsp_buffer_str(&self->stack));
  }
}

static uint64_t total_of_stat(const exporter *self, const char *name) {
  const tsp_table *stats = &self->trace->tables[TSP_TABLE_stats];
  uint64_t total = 0;
  for (tsp_row row = 0; row < stats->row_count; row++)
    if (tsp_str_is(tsp_table_text(stats, TSP_COL_stats_name, row), name))
      total += (uint64_t)tsp_table_cell(stats, TSP_COL_stats_value, row);
  return total;
}

/* Their event and periods are not known, so they add to the first count and weigh nothing. Newer
 * versions of perf state the same loss in both ways. */
static void add_lost_samples(const exporter *self, tsp_pprof *profile, size_t width) {
  uint64_t samples = total_of_stat(self, "perf_lost_samples");
  uint64_t records = total_of_stat(self, "perf_cpu_lost_records");
  if (!samples && !records) return;
  int64_t *values = tsp_alloc(self->memory, width * sizeof *values);
  values[0] = (int64_t)TSP_MAX(samples, records);
  tsp_pprof_push_mapping(profile, TSP_STR("[lost]"));
  tsp_pprof_add_sample(profile, values);
}

static void write_pprof(exporter *self) {
  tsp_pprof *profile = tsp_pprof_new(self->trace, self->memory);
  tsp_pprof_use_run_time_addresses(profile);
  size_t width = add_types(self, profile);
  describe_recording(self, profile);

  /* By call site plus one, which makes TSP_NO_ROW the first. Each is a place in `stacks` plus one.
   */
  size_t callsite_count = self->trace->tables[TSP_TABLE_stack_profile_callsite].row_count;
  tsp_row *places = tsp_alloc(self->memory, (callsite_count + 1) * sizeof *places);
  tsp_row_array stacks = {0};
  TSP_ARRAY(uint64_t) sums = {tsp_alloc(self->memory, width * sizeof(uint64_t)), .capacity = width};
  for (tsp_row row = 0; row < self->samples->row_count; row++) {
    const event *sampled = event_of(self, row);
    if (!sampled->is_chosen) continue;
    tsp_row *place = &places[(tsp_row)(callsite_of(self, row) + 1)];
    if (!*place) {
      *TSP_PUSH(self->memory, &stacks) = callsite_of(self, row);
      *place = (tsp_row)stacks.count;
    }
    (void)TSP_REACH(self->memory, &sums, *place * width - 1);
    uint64_t *values = &sums.items[(*place - 1) * width + sampled->first_value];
    if (sampled->is_periodic) ++*values++;
    *values += (uint64_t)weight_of(self, row);
  }
  for (size_t i = 0; i < stacks.count; i++) {
    if (stacks.items[i] == TSP_NO_ROW)
      tsp_pprof_push_name(profile, TSP_STR("[unknown]"));
    else
      tsp_pprof_push_callsite(profile, stacks.items[i], false);
    tsp_pprof_add_sample(profile, (const int64_t *)&sums.items[i * width]);
  }
  if (self->request->format == TSP_PROFILE_CONVERTED) add_lost_samples(self, profile, width);
  tsp_pprof_write(profile, &self->out);
}

static tsp_status write_stack(void *context, const tsp_tree_node *node, size_t work,
                              tsp_error *err) {
  (void)work;
  exporter *self = context;
  self->stack.size = node->depth ? self->stack_sizes.items[node->depth - 1] : 0;
  if (node->depth > 1) tsp_buffer_byte(&self->stack, ';');
  tsp_str name = node->depth ? tsp_calls_name(&self->calls, node->code) : TSP_STR("");
  for (size_t i = 0; i < name.size; i++) {
    uint8_t byte = (uint8_t)name.data[i]; /* The format has no escapes. */
    tsp_buffer_byte(&self->stack, byte == ';' ? ':' : byte < ' ' ? ' ' : byte);
  }
  *TSP_REACH(self->memory, &self->stack_sizes, node->depth) = self->stack.size;
  if (node->self[TSP_WEIGHT] <= 0) return TSP_OK;
  tsp_buffer_append(&self->out, tsp_buffer_str(&self->stack));
  tsp_buffer_printf(&self->out, " %" PRId64 "\n", node->self[TSP_WEIGHT]);
  return self->out.size >= WRITE_BYTES ? flush(self, err) : TSP_OK;
}

static tsp_status write_collapsed(exporter *self, tsp_error *err) {
  tsp_calls *calls = &self->calls;
  *calls = (tsp_calls){self->trace, self->memory, TSP_NEW(self->memory, tsp_pool), TSP_DETAIL_NAME,
                       .width = TSP_COUNT + 1};
  tsp_pool_init(calls->names, self->memory);
  tsp_calls_start(calls);
  tsp_row callsites[TSP_BLOCK_ROWS];
  int64_t weights[TSP_BLOCK_ROWS];
  for (tsp_row row = 0; row < self->samples->row_count;) {
    size_t count = 0;
    for (; row < self->samples->row_count && count < TSP_BLOCK_ROWS; row++) {
      callsites[count] = callsite_of(self, row);
      weights[count] = weight_of(self, row);
      count += event_of(self, row)->is_chosen;
    }
    tsp_calls_add_samples(calls, callsites, weights, count, TSP_WEIGHT);
  }
  TSP_TRY(tsp_calls_finish(calls, err));
  return tsp_call_tree_walk(calls, &(tsp_tree_shape){.max_depth = UINT64_MAX}, write_stack, self,
                            err);
}

static tsp_status run(void *context, tsp_error *err) {
  exporter *self = context;
  TSP_TRY(choose_events(self, err));
  if (self->request->format == TSP_PROFILE_COLLAPSED)
    TSP_TRY(write_collapsed(self, err));
  else
    write_pprof(self);
  return flush(self, err);
}

tsp_status tsp_export_profile(tsp_trace *trace, const tsp_profile_request *request,
                              tsp_memory *memory, tsp_error *note, tsp_error *err) {
  exporter self = {trace, request, memory, note,
                   .samples = &trace->tables[TSP_TABLE_profile_sample]};
  self.event_numbers.memory = self.out.memory = self.stack.memory = memory;
  note->message[0] = '\0';
  tsp_status status = tsp_guard(run, &self, err);
  if (self.file && gzclose(self.file) != Z_OK && status == TSP_OK) return fail_to_write(&self, err);
  return status;
}
