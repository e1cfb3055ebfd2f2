#include "core/rpc/shelf.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/rpc/monitor.h"
#include "core/rpc/root.h"

struct tsp_capture {
  tsp_shelf *shelf;
  tsp_capture *next;
  tsp_engine *engine;
  const char *path, *name; /* The name is the end of the path, which follows this struct. */

  size_t holders, users;
  uint64_t last_use; /* A count of uses, not a time. */
  bool is_loading, is_loaded, has_thread;
  uv_thread_t thread;
  tsp_path_facts facts;    /* As the last load began. */
  uint64_t expected_bytes; /* Stands for its size while it loads. */
};

struct tsp_shelf {
  const char *root;
  tsp_engine_options options;
  tsp_monitor monitor; /* Guards the rest, and the captures. */
  tsp_capture *all;
  size_t running_loads;
  uint64_t uses, loads, unloads;
};

tsp_status tsp_shelf_new(const char *root, const tsp_engine_options *options, tsp_shelf **out,
                         tsp_error *err) {
  tsp_path_facts facts;
  if (tsp_path_examine(root, &facts, err) != TSP_OK || facts.kind != TSP_PATH_FOLDER)
    return tsp_fail(err, TSP_BAD_INPUT, "--root must be a folder, which '%s' is not", root);
  tsp_shelf *shelf = calloc(1, sizeof *shelf);
  if (!shelf || tsp_monitor_init(&shelf->monitor, err) != TSP_OK) {
    free(shelf);
    return tsp_fail_no_memory(err);
  }
  shelf->root = root;
  shelf->options = *options;
  shelf->options.load.root = root;
  shelf->options.load.on_progress = NULL;
  *out = shelf;
  return TSP_OK;
}

static void join_thread(tsp_capture *capture) {
  if (capture->has_thread) uv_thread_join(&capture->thread);
  capture->has_thread = false;
}

static void destroy(tsp_capture *capture) {
  join_thread(capture);
  tsp_engine_free(capture->engine);
  free(capture);
}

void tsp_shelf_free(tsp_shelf *shelf) {
  if (!shelf) return;
  for (tsp_capture *at = shelf->all; at; at = at->next) tsp_engine_stop_loading(at->engine);
  for (tsp_capture *at = shelf->all; at; at = at->next) join_thread(at);
  for (tsp_capture *at = shelf->all, *next = NULL; at; at = next) {
    next = at->next;
    destroy(at);
  }
  tsp_monitor_destroy(&shelf->monitor);
  free(shelf);
}

static uint64_t size_of(tsp_capture *capture) {
  uint64_t size = tsp_engine_trace_size(capture->engine);
  return size ? size : capture->expected_bytes;
}

/* The newest is spared even if it alone is too large, or each request would load it again. */
static tsp_capture *choose_to_unload(const tsp_shelf *shelf) {
  tsp_capture *oldest = NULL;
  uint64_t total = 0;
  size_t count = 0;
  for (tsp_capture *at = shelf->all; at; at = at->next) {
    total += size_of(at);
    count += at->is_loaded || at->is_loading;
    if (at->is_loaded && !at->users && at->last_use != shelf->uses &&
        (!oldest || at->last_use < oldest->last_use))
      oldest = at;
  }
  /* The rest of the limit is for loads, queries and the daemon itself. */
  return count > 1 && total > shelf->options.load.max_memory / 4 * 3 ? oldest : NULL;
}

static void make_room(tsp_shelf *shelf) {
  if (!shelf->options.load.max_memory) return;
  for (tsp_capture *capture = NULL; (capture = choose_to_unload(shelf));) {
    tsp_error err;
    (void)tsp_engine_reset(capture->engine, NULL, &err); /* Only its arguments could fail. */
    capture->is_loaded = false;
    shelf->unloads++;
  }
}

static void forget_unused(tsp_shelf *shelf) {
  for (tsp_capture **link = &shelf->all; *link;) {
    tsp_capture *capture = *link;
    if (capture->holders || capture->is_loading || capture->is_loaded) {
      link = &capture->next;
    } else {
      *link = capture->next;
      destroy(capture);
    }
  }
}

static tsp_capture *find(const tsp_shelf *shelf, const char *name) {
  tsp_capture *capture = shelf->all;
  while (capture && strcmp(capture->name, name) != 0) capture = capture->next;
  return capture;
}

static tsp_status add(tsp_shelf *shelf, const char *name, tsp_capture **out, tsp_error *err) {
  size_t root_size = strlen(shelf->root);
  size_t path_size = root_size + strlen(name) + sizeof "/";
  tsp_capture *capture = calloc(1, sizeof *capture + path_size);
  if (!capture) return tsp_fail_no_memory(err);
  (void)snprintf((char *)(capture + 1), path_size, "%s/%s", shelf->root, name);
  capture->shelf = shelf;
  capture->path = (const char *)(capture + 1);
  capture->name = capture->path + root_size + 1;
  tsp_engine_options options = shelf->options;
  options.traces = (tsp_trace_paths){&capture->path, 1};
  options.name = capture->name;
  tsp_status status = tsp_engine_new(&options, &capture->engine, err);
  if (status != TSP_OK) {
    free(capture);
    return status;
  }
  capture->next = shelf->all;
  *out = shelf->all = capture;
  return TSP_OK;
}

tsp_status tsp_shelf_hold(tsp_shelf *shelf, const char *name, tsp_capture **out, tsp_error *err) {
  tsp_path_facts facts;
  TSP_TRY(tsp_root_examine(shelf->root, name, &facts, err));
  tsp_monitor_enter(&shelf->monitor);
  *out = find(shelf, name);
  tsp_status status = *out ? TSP_OK : add(shelf, name, out, err);
  if (status == TSP_OK) (*out)->holders++;
  tsp_monitor_leave(&shelf->monitor);
  return status;
}

void tsp_capture_release(tsp_capture *capture) {
  if (!capture) return;
  tsp_monitor_enter(&capture->shelf->monitor);
  capture->holders--;
  tsp_monitor_leave(&capture->shelf->monitor);
}

tsp_engine *tsp_capture_engine(const tsp_capture *capture) {
  return capture->engine;
}

static void load(void *context) {
  tsp_capture *capture = context;
  tsp_shelf *shelf = capture->shelf;
  tsp_monitor_enter(&shelf->monitor);
  while (shelf->running_loads == TSP_MOST_LOADS) tsp_monitor_wait(&shelf->monitor);
  shelf->running_loads++;
  /* The tables of most formats are a good deal smaller than the file. */
  capture->expected_bytes = capture->facts.size / 2;
  make_room(shelf);
  tsp_monitor_leave(&shelf->monitor);

  tsp_error err;
  tsp_status status = tsp_engine_load(capture->engine, &err);

  tsp_monitor_enter(&shelf->monitor);
  shelf->running_loads--;
  capture->expected_bytes = 0;
  capture->is_loading = false;
  capture->is_loaded = status == TSP_OK;
  make_room(shelf);
  tsp_monitor_leave_changed(&shelf->monitor);
}

/* The name is checked again, since a link may have changed while the capture was held. */
static tsp_status load_if_needed(tsp_capture *capture, bool wants_newest, tsp_error *err) {
  tsp_shelf *shelf = capture->shelf;
  if (capture->is_loading || capture->users || (capture->is_loaded && !wants_newest)) return TSP_OK;
  tsp_path_facts facts;
  TSP_TRY(tsp_root_examine(shelf->root, capture->name, &facts, err));
  if (capture->is_loaded && facts.size == capture->facts.size &&
      facts.modified == capture->facts.modified)
    return TSP_OK;
  join_thread(capture);
  /* The thread waits for the lock, so it finds all of this done. */
  int result = uv_thread_create(&capture->thread, load, capture);
  if (result != 0)
    return tsp_fail(err, TSP_NO_MEMORY, "cannot start a thread: %s", uv_strerror(result));
  tsp_engine_expect_load(capture->engine);
  capture->facts = facts;
  capture->has_thread = capture->is_loading = true;
  capture->is_loaded = false;
  shelf->loads++;
  return TSP_OK;
}

tsp_status tsp_capture_begin_use(tsp_capture *capture, bool wants_newest, tsp_error *err) {
  tsp_shelf *shelf = capture->shelf;
  tsp_monitor_enter(&shelf->monitor);
  tsp_status status = load_if_needed(capture, wants_newest, err);
  if (status == TSP_OK) {
    capture->users++;
    capture->last_use = ++shelf->uses;
  }
  tsp_monitor_leave(&shelf->monitor);
  return status;
}

void tsp_capture_end_use(tsp_capture *capture) {
  tsp_shelf *shelf = capture->shelf;
  tsp_monitor_enter(&shelf->monitor);
  capture->users--;
  capture->last_use = ++shelf->uses;
  tsp_monitor_leave(&shelf->monitor);
}

Tsp__Pb__LoadProgress__State tsp_shelf_state(tsp_shelf *shelf, const char *name) {
  tsp_error words;
  tsp_monitor_enter(&shelf->monitor);
  const tsp_capture *capture = find(shelf, name);
  Tsp__Pb__LoadProgress__State state = capture ? tsp_engine_progress(capture->engine, &words).state
                                               : TSP__PB__LOAD_PROGRESS__STATE__UNLOADED;
  tsp_monitor_leave(&shelf->monitor);
  return state;
}

void tsp_shelf_tidy(tsp_shelf *shelf, uint64_t session_idle_ms) {
  tsp_monitor_enter(&shelf->monitor);
  make_room(shelf);
  forget_unused(shelf);
  for (tsp_capture *at = shelf->all; at; at = at->next)
    tsp_sessions_expire(tsp_engine_sessions(at->engine), session_idle_ms);
  tsp_monitor_leave(&shelf->monitor);
}

tsp_shelf_totals tsp_shelf_figures(tsp_shelf *shelf) {
  tsp_monitor_enter(&shelf->monitor);
  tsp_shelf_totals figures = {.loads = shelf->loads, .unloads = shelf->unloads};
  for (tsp_capture *at = shelf->all; at; at = at->next) {
    figures.loading += at->is_loading;
    figures.loaded += at->is_loaded;
    figures.bytes += tsp_engine_trace_size(at->engine);
  }
  tsp_monitor_leave(&shelf->monitor);
  return figures;
}
