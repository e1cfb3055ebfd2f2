/* shelf.h: the captures of a served folder that clients have asked for. Each has an engine that
 * its users share, is loaded by the first request that needs it, and is unloaded, least recently
 * used first, when memory is short.
 *
 * A client *holds* a capture for as long as it refers to its engine, which does not keep the trace
 * in memory. It *uses* the capture for the length of each request, which does.
 *
 * Threads: any. Each load has a thread of its own, so it outlives the client that asked. */
#pragma once

#include "core/rpc/engine.h"

enum { TSP_MOST_LOADS = 4 }; /* At once. Others wait. */

typedef struct tsp_shelf tsp_shelf;
typedef struct tsp_capture tsp_capture;

/* Engines take `options`, but for the paths. `root` is borrowed. */
tsp_status tsp_shelf_new(const char *root, const tsp_engine_options *options, tsp_shelf **out,
                         tsp_error *err);
/* Accepts NULL. Stops the loads and waits for them. No capture may be held. */
void tsp_shelf_free(tsp_shelf *shelf);

/* Loads nothing. Fails if there is no capture of that name (see root.h). */
tsp_status tsp_shelf_hold(tsp_shelf *shelf, const char *name, tsp_capture **out, tsp_error *err);
void tsp_capture_release(tsp_capture *capture); /* Accepts NULL. */

tsp_engine *tsp_capture_engine(const tsp_capture *capture);

/* Starts a load if one is needed, which tsp_engine_await_ready() then waits for. `wants_newest`
 * also starts one if the file has changed and no request is reading the old trace. */
tsp_status tsp_capture_begin_use(tsp_capture *capture, bool wants_newest, tsp_error *err);
void tsp_capture_end_use(tsp_capture *capture);

Tsp__Pb__LoadProgress__State tsp_shelf_state(tsp_shelf *shelf, const char *name);

typedef struct tsp_shelf_totals {
  uint64_t loading, loaded, bytes; /* Now. */
  uint64_t loads, unloads;         /* So far. */
} tsp_shelf_totals;

/* Now and then: ends idle sessions, and unloads what has come to be too much. */
void tsp_shelf_tidy(tsp_shelf *shelf, uint64_t session_idle_ms);
tsp_shelf_totals tsp_shelf_figures(tsp_shelf *shelf);
