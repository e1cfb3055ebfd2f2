/* sessions.h: the SQL sessions over the current trace, and whose turn it is to use each.
 *
 * A seat is the place of one session. Its SQL state is made when a query first needs it, and
 * dropped when the trace is replaced, but never under a running query. A named seat lasts for as
 * long as it has a user, SQL state or registered packages.
 *
 * Threads: any. */
#pragma once

#include "core/sql/session.h"

enum { TSP_NAMED_SESSION_LIMIT = 64, TSP_SESSION_NAME_LIMIT = 128 };

typedef struct tsp_sessions tsp_sessions;
typedef struct tsp_seat tsp_seat;

tsp_status tsp_sessions_new(const tsp_session_options *options, tsp_sessions **out, tsp_error *err);
void tsp_sessions_free(tsp_sessions *sessions); /* Accepts NULL. Every seat must have been left. */

/* Takes a reference to `trace`, which later queries read. There must be one before any query. */
void tsp_sessions_set_trace(tsp_sessions *sessions, tsp_trace *trace);

/* Drops the packages that have been registered, and the SQL state that may use them. */
void tsp_sessions_forget_packages(tsp_sessions *sessions);

/* Becomes a user of the seat of that name ("" is the default one), or of a new private seat if
 * `name` is NULL. */
tsp_status tsp_sessions_join(tsp_sessions *sessions, const char *name, tsp_seat **out,
                             tsp_error *err);
void tsp_seat_leave(tsp_seat *seat); /* Accepts NULL. */

/* Whether another user has joined the seat, and so waits for it. */
bool tsp_seat_is_wanted(tsp_seat *seat);

/* Takes the user's turn, unless a brief wait was not enough for that. */
bool tsp_seat_try_take(tsp_seat *seat);
void tsp_seat_give_back(tsp_seat *seat);

/* These are for the user whose turn it is. */
tsp_status tsp_seat_session(tsp_seat *seat, tsp_session **out, tsp_error *err);
void tsp_seat_drop_session(tsp_seat *seat); /* Keeps its packages. */
tsp_status tsp_seat_add_package(tsp_seat *seat, const char *name, const tsp_module *modules,
                                size_t count, bool may_replace, tsp_error *err);
