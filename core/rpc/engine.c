#include "core/rpc/engine.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/rpc/monitor.h"

struct tsp_engine {
  tsp_engine_options options;
  tsp_sessions *sessions;
  tsp_trace *empty_trace; /* What queries read while no trace is loaded. */
  atomic_bool has_stopped;

  /* Held for as long as a load step takes, so nothing else that a request needs is under it. */
  uv_mutex_t load_lock;
  tsp_load_options load;
  tsp_str *descriptor_sets; /* What `load` borrows. */
  tsp_loader *loader;
  bool finalized;
  uint64_t last_client;   /* Who last appended. */
  uint64_t failed_client; /* Whose append broke the loader, or 0. */

  tsp_monitor monitor; /* Guards the rest. */
  bool ready;
  tsp_trace *trace; /* NULL when there is none. */
  const char *trace_name;
  Tsp__Pb__LoadProgress__State state;
  tsp_load_progress progress;
  tsp_error failure; /* Of a load whose state is FAILED. */
  bool is_unheard;   /* No client is known to have heard of that. */
};

static tsp_status load_empty_trace(tsp_trace **out, tsp_error *err) {
  tsp_loader *loader = NULL;
  TSP_TRY(tsp_loader_new(&(tsp_load_options){.threads = 1}, &loader, err));
  tsp_status status = tsp_loader_finish(loader, out, err);
  tsp_loader_free(loader);
  return status;
}

static tsp_engine *allocate(tsp_error *err) {
  tsp_engine *engine = calloc(1, sizeof *engine);
  if (engine && uv_mutex_init(&engine->load_lock) == 0) {
    if (tsp_monitor_init(&engine->monitor, err) == TSP_OK) return engine;
    uv_mutex_destroy(&engine->load_lock);
  }
  free(engine);
  return NULL;
}

tsp_status tsp_engine_new(const tsp_engine_options *options, tsp_engine **out, tsp_error *err) {
  tsp_engine *engine = allocate(err);
  if (!engine) return tsp_fail_no_memory(err);
  engine->options = *options;
  engine->load = options->load;
  engine->ready = true;
  tsp_status status = tsp_sessions_new(&options->session, options->quota, &engine->sessions, err);
  if (status == TSP_OK) status = load_empty_trace(&engine->empty_trace, err);
  if (status != TSP_OK) {
    tsp_engine_free(engine);
    return status;
  }
  tsp_sessions_set_trace(engine->sessions, engine->empty_trace);
  *out = engine;
  return TSP_OK;
}

void tsp_engine_free(tsp_engine *engine) {
  if (!engine) return;
  tsp_loader_free(engine->loader);
  free(engine->descriptor_sets);
  tsp_sessions_free(engine->sessions);
  tsp_trace_release(engine->trace);
  tsp_trace_release(engine->empty_trace);
  tsp_monitor_destroy(&engine->monitor);
  uv_mutex_destroy(&engine->load_lock);
  free(engine);
}

/* Takes over the caller's reference to `trace`, which may be NULL. */
static void set_trace(tsp_engine *engine, tsp_trace *trace, const char *name,
                      Tsp__Pb__LoadProgress__State state) {
  tsp_sessions_set_trace(engine->sessions, trace ? trace : engine->empty_trace);
  tsp_monitor_enter(&engine->monitor);
  tsp_trace *old = engine->trace;
  engine->trace = trace;
  engine->trace_name = name;
  engine->state = state;
  engine->is_unheard = false;
  if (!trace) engine->progress = (tsp_load_progress){0};
  tsp_monitor_leave(&engine->monitor);
  tsp_trace_release(old);
}

static void note_failure(tsp_engine *engine, const tsp_error *failure, bool is_unheard) {
  tsp_monitor_enter(&engine->monitor);
  engine->state = TSP__PB__LOAD_PROGRESS__STATE__FAILED;
  engine->failure = *failure;
  engine->is_unheard = is_unheard;
  tsp_monitor_leave(&engine->monitor);
}

/* On the thread that has the load's lock. */
static void note_progress(void *context, const tsp_load_progress *progress) {
  tsp_engine *engine = context;
  if (engine->has_stopped) tsp_loader_cancel(engine->loader);
  tsp_monitor_enter(&engine->monitor);
  engine->progress = *progress;
  tsp_monitor_leave(&engine->monitor);
  const tsp_load_options *given = &engine->options.load;
  if (given->on_progress) given->on_progress(given->progress_context, progress);
}

static void drop_loader(tsp_engine *engine) {
  tsp_loader_free(engine->loader);
  engine->loader = NULL;
  engine->failed_client = 0;
}

/* The old trace goes before the new one grows, so that the two are not in memory together. */
static void discard_trace(tsp_engine *engine, Tsp__Pb__LoadProgress__State state) {
  drop_loader(engine);
  if (engine->finalized) tsp_sessions_forget_packages(engine->sessions);
  engine->finalized = false;
  set_trace(engine, NULL, NULL, state);
}

static tsp_status start_load(tsp_engine *engine, bool is_upload, tsp_error *err) {
  discard_trace(engine, TSP__PB__LOAD_PROGRESS__STATE__LOADING);
  engine->load.is_upload = is_upload;
  engine->load.on_progress = note_progress;
  engine->load.progress_context = engine;
  return tsp_loader_new(&engine->load, &engine->loader, err);
}

static tsp_status finish_load(tsp_engine *engine, const char *name, tsp_error *err) {
  tsp_trace *trace = NULL;
  tsp_status status = tsp_loader_finish(engine->loader, &trace, err);
  drop_loader(engine);
  engine->finalized = true;
  if (status != TSP_OK) return status;
  if (engine->options.on_loaded) engine->options.on_loaded(engine->options.loaded_context, trace);
  set_trace(engine, trace, name, TSP__PB__LOAD_PROGRESS__STATE__LOADED);
  return TSP_OK;
}

static tsp_status load_files(tsp_engine *engine, tsp_trace_paths paths, tsp_error *err) {
  TSP_TRY(start_load(engine, false, err));
  TSP_TRY(tsp_loader_read(engine->loader, paths, err));
  return finish_load(engine, engine->options.name ? engine->options.name : paths.items[0], err);
}

tsp_status tsp_engine_load(tsp_engine *engine, tsp_error *err) {
  if (!engine->options.traces.count) return TSP_OK;
  uv_mutex_lock(&engine->load_lock);
  tsp_status status = load_files(engine, engine->options.traces, err);
  drop_loader(engine);
  if (status != TSP_OK) note_failure(engine, err, true);
  uv_mutex_unlock(&engine->load_lock);
  tsp_monitor_enter(&engine->monitor);
  engine->ready = true;
  tsp_monitor_leave_changed(&engine->monitor);
  return status;
}

void tsp_engine_expect_load(tsp_engine *engine) {
  tsp_monitor_enter(&engine->monitor);
  engine->ready = false;
  engine->state = TSP__PB__LOAD_PROGRESS__STATE__LOADING;
  engine->progress = (tsp_load_progress){0};
  tsp_monitor_leave(&engine->monitor);
}

void tsp_engine_stop_loading(tsp_engine *engine) {
  engine->has_stopped = true;
}

Tsp__Pb__LoadProgress tsp_engine_progress(tsp_engine *engine, tsp_error *words) {
  Tsp__Pb__LoadProgress result = TSP__PB__LOAD_PROGRESS__INIT;
  result.has_state = result.has_bytes_read = result.has_bytes_total = true;
  result.has_share_in_tables = true;
  tsp_monitor_enter(&engine->monitor);
  result.state = engine->state;
  result.bytes_read = engine->progress.bytes_read;
  result.bytes_total = engine->progress.bytes_total;
  result.share_in_tables = engine->progress.share_in_tables;
  if (result.state == TSP__PB__LOAD_PROGRESS__STATE__FAILED) {
    *words = engine->failure;
    result.error = words->message;
  }
  tsp_monitor_leave(&engine->monitor);
  return result;
}

uint64_t tsp_engine_trace_size(tsp_engine *engine) {
  tsp_monitor_enter(&engine->monitor);
  uint64_t size = engine->trace ? tsp_trace_size(engine->trace) : 0;
  tsp_monitor_leave(&engine->monitor);
  return size;
}

bool tsp_engine_await_ready(tsp_engine *engine) {
  tsp_monitor_enter(&engine->monitor);
  if (!engine->ready) tsp_monitor_wait_briefly(&engine->monitor);
  bool ready = engine->ready;
  tsp_monitor_leave(&engine->monitor);
  return ready;
}

tsp_sessions *tsp_engine_sessions(tsp_engine *engine) {
  return engine->sessions;
}

tsp_status tsp_engine_append(tsp_engine *engine, uint64_t client, bool is_local, tsp_str bytes,
                             tsp_error *err) {
  uv_mutex_lock(&engine->load_lock);
  tsp_status status = TSP_OK;
  if (!engine->loader || (engine->failed_client && engine->failed_client != client))
    status = start_load(engine, !is_local, err);
  if (status == TSP_OK) status = tsp_loader_append(engine->loader, bytes, err);
  engine->last_client = client;
  if (status != TSP_OK) {
    engine->failed_client = client;
    note_failure(engine, err, false);
  }
  uv_mutex_unlock(&engine->load_lock);
  return status;
}

void tsp_engine_abandon_upload(tsp_engine *engine, uint64_t client) {
  uv_mutex_lock(&engine->load_lock);
  if (engine->loader && engine->last_client == client)
    discard_trace(engine, TSP__PB__LOAD_PROGRESS__STATE__UNLOADED);
  uv_mutex_unlock(&engine->load_lock);
}

static tsp_status finalize(tsp_engine *engine, bool may_go_unheard, tsp_error *err) {
  if (engine->finalized)
    return tsp_fail(err, TSP_BAD_INPUT, "the trace is already finalized: append starts a new one");
  if (!engine->loader) TSP_TRY(start_load(engine, true, err));
  bool was_told = engine->failed_client != 0;
  tsp_status status = finish_load(engine, "Unnamed trace", err);
  if (status != TSP_OK) note_failure(engine, err, may_go_unheard && !was_told);
  return status;
}

tsp_status tsp_engine_finalize(tsp_engine *engine, bool may_go_unheard, tsp_error *err) {
  uv_mutex_lock(&engine->load_lock);
  tsp_status status = finalize(engine, may_go_unheard, err);
  uv_mutex_unlock(&engine->load_lock);
  return status;
}

/* One allocation holds the views and their bytes. NULL when memory has run out. */
static tsp_str *copy_all(const ProtobufCBinaryData *parts, size_t count) {
  size_t size = count * sizeof(tsp_str);
  for (size_t i = 0; i < count; i++) size += parts[i].len;
  tsp_str *copies = malloc(size);
  if (!copies) return NULL;
  char *next = (char *)(copies + count);
  for (size_t i = 0; i < count; next += parts[i++].len) {
    copies[i] = (tsp_str){next, parts[i].len};
    if (parts[i].len) memcpy(next, parts[i].data, parts[i].len);
  }
  return copies;
}

tsp_status tsp_engine_reset(tsp_engine *engine, const Tsp__Pb__ResetArgs *args, tsp_error *err) {
  size_t set_count = args ? args->n_extra_parsing_descriptors : 0;
  tsp_str *sets = set_count ? copy_all(args->extra_parsing_descriptors, set_count) : NULL;
  if (set_count && !sets) return tsp_fail_no_memory(err);
  uv_mutex_lock(&engine->load_lock);
  discard_trace(engine, TSP__PB__LOAD_PROGRESS__STATE__UNLOADED);
  tsp_sessions_forget_packages(engine->sessions);
  engine->load = engine->options.load;
  if (args && args->has_ingest_ftrace_in_raw_table)
    engine->load.no_ftrace_raw = !args->ingest_ftrace_in_raw_table;
  free(engine->descriptor_sets);
  engine->descriptor_sets = sets;
  if (sets) {
    engine->load.descriptor_sets = sets;
    engine->load.descriptor_set_count = set_count;
  }
  uv_mutex_unlock(&engine->load_lock);
  return TSP_OK;
}

tsp_status tsp_engine_check_trace(tsp_engine *engine, tsp_error *err) {
  tsp_monitor_enter(&engine->monitor);
  tsp_status status = TSP_OK;
  if (engine->is_unheard)
    status = tsp_fail(err, TSP_BAD_INPUT, "the trace did not load: %s", engine->failure.message);
  tsp_monitor_leave(&engine->monitor);
  return status;
}

void tsp_engine_describe_trace(tsp_engine *engine, char *text, size_t capacity) {
  tsp_monitor_enter(&engine->monitor);
  text[0] = '\0';
  if (engine->trace)
    (void)snprintf(text, capacity, "%s (%" PRIu64 " MB)", engine->trace_name,
                   engine->trace->input_bytes >> 20);
  tsp_monitor_leave(&engine->monitor);
}
