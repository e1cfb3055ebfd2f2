/* engine.h: what all the clients of one trace share: the trace, its loading, and the sessions.
 * A daemon has one, and another for each capture that is open (service.h).
 *
 * Threads: any. Calls that change the trace take turns. */
#pragma once

#include "core/load/loader.h"
#include "core/rpc/sessions.h"
#include "protos/rpc.pb-c.h"

typedef struct tsp_engine_options {
  /* Optional, and borrowed: what tsp_engine_load() reads. */
  tsp_trace_paths traces;
  const char *name; /* Optional, and borrowed: what to call the file, in place of its path. */
  tsp_load_options load;
  tsp_session_options session;
  tsp_seat_quota *quota; /* Borrowed. */
  /* Optional. Called after each load that succeeds, on the thread that ran it. */
  void (*on_loaded)(void *context, const tsp_trace *trace);
  void *loaded_context;
} tsp_engine_options;

typedef struct tsp_engine tsp_engine;

tsp_status tsp_engine_new(const tsp_engine_options *options, tsp_engine **out, tsp_error *err);
void tsp_engine_free(tsp_engine *engine); /* Accepts NULL. Its connections must be freed first. */

/* Loads the file of the options, if there is one. */
tsp_status tsp_engine_load(tsp_engine *engine, tsp_error *err);

/* Holds requests until the next tsp_engine_load(). */
void tsp_engine_expect_load(tsp_engine *engine);

/* Makes the load that is running fail soon, and every later one. */
void tsp_engine_stop_loading(tsp_engine *engine);

/* Does not wait. The result's `error` points into `words`. */
Tsp__Pb__LoadProgress tsp_engine_progress(tsp_engine *engine, tsp_error *words);

/* The bytes that the trace holds now, or 0. */
uint64_t tsp_engine_trace_size(tsp_engine *engine);

/* Whether requests may run, after a brief wait for that. */
bool tsp_engine_await_ready(tsp_engine *engine);

tsp_sessions *tsp_engine_sessions(tsp_engine *engine);

/* Starts a new trace unless one is being appended. A client, which any number but 0 names, whose
 * append has failed gets the same error until a finalize or reset, but holds up no other client. A
 * trace that is not started by a local client is an upload (see options.h). */
tsp_status tsp_engine_append(tsp_engine *engine, uint64_t client, bool is_local, tsp_str bytes,
                             tsp_error *err);

/* Discards the unfinished trace, if that client was the last to append to it. */
void tsp_engine_abandon_upload(tsp_engine *engine, uint64_t client);

/* If the caller may never look at the outcome, a failure is kept for tsp_engine_check_trace(). */
tsp_status tsp_engine_finalize(tsp_engine *engine, bool may_go_unheard, tsp_error *err);

/* Discards the trace and all SQL state. Until the next reset, loads take the engine's own options
 * overlaid by `args`, which may be NULL. */
tsp_status tsp_engine_reset(tsp_engine *engine, const Tsp__Pb__ResetArgs *args, tsp_error *err);

/* Fails if the tables are empty because of a failed load that no client is known to have heard of.
 */
tsp_status tsp_engine_check_trace(tsp_engine *engine, tsp_error *err);

/* Writes the trace's name and size, or empty text if there is no trace. */
void tsp_engine_describe_trace(tsp_engine *engine, char *text, size_t capacity);
