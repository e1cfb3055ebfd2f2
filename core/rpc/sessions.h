/* sessions.h: the SQL sessions over the current trace, and whose turn it is to use each.
 *
 * A seat is the place of one session. Its SQL state is made when a query first needs it, and
 * dropped when the trace is replaced, but never under a running query. A named seat lasts for as
 * long as it has a user, SQL state or registered packages, unless it is idle for too long.
 *
 * Threads: any. */
#pragma once

#include "core/base/budget.h"
#include "core/rpc/cancels.h"
#include "core/sql/session.h"

enum { TSP_SESSION_NAME_LIMIT = 128 };

/* The named seats over all the traces of a daemon. */
typedef struct tsp_seat_quota {
  unsigned limit;
  atomic_uint used;
} tsp_seat_quota;

typedef struct tsp_sessions tsp_sessions;
typedef struct tsp_seat tsp_seat;

/* Borrows `quota`. */
tsp_status tsp_sessions_new(const tsp_session_options *options, tsp_seat_quota *quota,
                            tsp_sessions **out, tsp_error *err);
void tsp_sessions_free(tsp_sessions *sessions); /* Accepts NULL. Every seat must have been left. */

/* Takes a reference to `trace`, which later queries read. There must be one before any query. */
void tsp_sessions_set_trace(tsp_sessions *sessions, tsp_trace *trace);

/* Drops the packages that have been registered, and the SQL state that may use them. */
void tsp_sessions_forget_packages(tsp_sessions *sessions);

/* Ends the named sessions that have had no user for `idle_ms`. */
void tsp_sessions_expire(tsp_sessions *sessions, uint64_t idle_ms);

/* Becomes a user of the seat of that name ("" is the default one), or of a new private seat if
 * `name` is NULL. */
tsp_status tsp_sessions_join(tsp_sessions *sessions, const char *name, tsp_seat **out,
                             tsp_error *err);
void tsp_seat_leave(tsp_seat *seat); /* Accepts NULL. */

/* A user numbers its query on arrival, and looks for that number among the seat's cancels. */
uint64_t tsp_seat_number_query(tsp_seat *seat);
const tsp_cancels *tsp_seat_cancels(const tsp_seat *seat);

/* Cancels the queries that have arrived at the seat of that name: those with `id`, or all for 0. */
void tsp_sessions_cancel(tsp_sessions *sessions, const char *name, uint64_t id);

/* Whether another user has joined the seat, and so waits for it. */
bool tsp_seat_is_wanted(tsp_seat *seat);

/* Takes the user's turn, unless a brief wait was not enough for that. */
bool tsp_seat_try_take(tsp_seat *seat);
void tsp_seat_give_back(tsp_seat *seat);

/* These are for the user whose turn it is. */
tsp_status tsp_seat_session(tsp_seat *seat, tsp_session **out, tsp_error *err);
tsp_budget *tsp_seat_budget(tsp_seat *seat); /* It counts what the session's queries have left. */
void tsp_seat_drop_session(tsp_seat *seat);  /* Keeps its packages. */
tsp_status tsp_seat_add_package(tsp_seat *seat, const char *name, const tsp_module *modules,
                                size_t count, bool may_replace, tsp_error *err);
