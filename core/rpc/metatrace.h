/* metatrace.h: records what the daemon does for a session that has asked for that, as a Perfetto
 * trace. A recording holds nothing of any other session. Clients that name no session over HTTP
 * share one without having chosen to, so its recording leaves out the text of SQL.
 *
 * Threads: any. */
#pragma once

#include "clients/c/tracespool_recorder.h"
#include "core/base/status.h"
#include "core/base/str.h"

enum { TSP_MOST_METATRACES = 16, TSP_METATRACE_LIMIT = 16 << 20 };

typedef struct tsp_metatraces tsp_metatraces;
typedef struct tsp_metatrace tsp_metatrace;

typedef struct tsp_metatrace_owner {
  const char *session_name; /* NULL for a stream's own session. */
  uint64_t client_id;       /* Then this tells which. */
} tsp_metatrace_owner;

tsp_status tsp_metatraces_new(tsp_metatraces **out, tsp_error *err);
void tsp_metatraces_free(tsp_metatraces *all); /* Accepts NULL. None may still be held. */

/* Starts the owner's recording, unless it has one. */
tsp_status tsp_metatraces_start(tsp_metatraces *all, tsp_metatrace_owner owner, tsp_error *err);

/* The owner's recording, to be released, or NULL if it has none. */
tsp_metatrace *tsp_metatraces_hold(tsp_metatraces *all, tsp_metatrace_owner owner);

/* The same, but the recording ends, and is freed on its last release. */
tsp_metatrace *tsp_metatraces_take(tsp_metatraces *all, tsp_metatrace_owner owner);

/* Ends the recordings of named sessions that have made no request for `idle_ms`. */
void tsp_metatraces_expire(tsp_metatraces *all, uint64_t idle_ms);

/* These accept NULL. */
void tsp_metatrace_release(tsp_metatrace *metatrace);
tsr_recorder *tsp_metatrace_recorder(const tsp_metatrace *metatrace);
void tsp_metatrace_begin_sql(const tsp_metatrace *metatrace, const char *name, tsp_str sql);

/* Of one that was taken: the trace, borrowed until its release. Fails for NULL, and for one that
 * has outgrown the limit, though it then still gives the part that fitted. */
tsp_status tsp_metatrace_read(tsp_metatrace *metatrace, tsp_str *trace, tsp_error *err);
