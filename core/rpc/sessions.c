#include "core/rpc/sessions.h"

#include <stdlib.h>

#include "core/rpc/monitor.h"

struct tsp_seat {
  tsp_sessions *sessions;
  tsp_seat *next;
  size_t users;
  bool taken, is_private, has_expired;
  uint64_t left_ms; /* When it last lost a user. */
  _Atomic uint64_t arrivals;
  tsp_cancels cancels;
  tsp_session *session; /* While the seat is taken, only its taker touches these. */
  tsp_budget budget;
  tsp_packages *packages;
  bool has_registered;
  uint64_t generation, package_generation;
  char name[];
};

struct tsp_sessions {
  tsp_monitor monitor; /* Guards the rest, and the seats. */
  tsp_session_options options;
  tsp_seat_quota *quota;
  tsp_trace *trace;
  uint64_t generation;         /* Counts the traces. */
  uint64_t package_generation; /* Counts the times that packages were forgotten. */
  tsp_seat *seats;
};

tsp_status tsp_sessions_new(const tsp_session_options *options, tsp_seat_quota *quota,
                            tsp_sessions **out, tsp_error *err) {
  tsp_sessions *sessions = calloc(1, sizeof *sessions);
  if (!sessions || tsp_monitor_init(&sessions->monitor, err) != TSP_OK) {
    free(sessions);
    return tsp_fail_no_memory(err);
  }
  sessions->options = *options;
  sessions->quota = quota;
  *out = sessions;
  return TSP_OK;
}

void tsp_seat_drop_session(tsp_seat *seat) {
  tsp_session_free(seat->session);
  seat->session = NULL;
  seat->budget.used = 0;
}

static void drop_packages(tsp_seat *seat) {
  tsp_seat_drop_session(seat);
  tsp_packages_free(seat->packages);
  seat->packages = NULL;
  seat->has_registered = false;
}

/* Drops the idle sessions of older traces, which keep those in memory, and seats of no use. A seat
 * may have large tables, so it is freed after the monitor has been left. */
static void sweep_and_leave(tsp_sessions *sessions) {
  tsp_seat *ended = NULL;
  for (tsp_seat **link = &sessions->seats; *link;) {
    tsp_seat *seat = *link;
    if (!seat->taken && seat->generation != sessions->generation) tsp_seat_drop_session(seat);
    if (!seat->taken && seat->package_generation != sessions->package_generation)
      drop_packages(seat);
    if (seat->users == 0 &&
        (seat->is_private || seat->has_expired || (!seat->session && !seat->has_registered))) {
      *link = seat->next;
      if (seat->name[0]) sessions->quota->used--;
      seat->next = ended;
      ended = seat;
    } else {
      link = &seat->next;
    }
  }
  tsp_monitor_leave_changed(&sessions->monitor);
  for (tsp_seat *next = NULL; ended; ended = next) {
    next = ended->next;
    drop_packages(ended);
    free(ended);
  }
}

void tsp_sessions_free(tsp_sessions *sessions) {
  if (!sessions) return;
  tsp_sessions_forget_packages(sessions);
  tsp_trace_release(sessions->trace);
  tsp_monitor_destroy(&sessions->monitor);
  free(sessions);
}

void tsp_sessions_set_trace(tsp_sessions *sessions, tsp_trace *trace) {
  tsp_monitor_enter(&sessions->monitor);
  tsp_trace *old = sessions->trace;
  sessions->trace = tsp_trace_retain(trace);
  sessions->generation++;
  sweep_and_leave(sessions);
  tsp_trace_release(old);
}

void tsp_sessions_forget_packages(tsp_sessions *sessions) {
  tsp_monitor_enter(&sessions->monitor);
  sessions->package_generation++;
  sweep_and_leave(sessions);
}

void tsp_sessions_expire(tsp_sessions *sessions, uint64_t idle_ms) {
  tsp_monitor_enter(&sessions->monitor);
  uint64_t now = tsp_now_ms();
  for (tsp_seat *seat = sessions->seats; seat; seat = seat->next)
    seat->has_expired = seat->name[0] && !seat->users && now - seat->left_ms >= idle_ms;
  sweep_and_leave(sessions);
}

static tsp_status add_seat(tsp_sessions *sessions, const char *name, tsp_seat **out,
                           tsp_error *err) {
  size_t name_size = name ? strlen(name) : 0;
  tsp_seat *seat = calloc(1, sizeof *seat + name_size + 1);
  if (!seat) return tsp_fail_no_memory(err);
  seat->sessions = sessions;
  seat->next = sessions->seats;
  seat->is_private = !name;
  if (name) memcpy(seat->name, name, name_size + 1);
  *out = sessions->seats = seat;
  return TSP_OK;
}

static tsp_status find_or_add_seat(tsp_sessions *sessions, const char *name, tsp_seat **out,
                                   tsp_error *err) {
  for (tsp_seat *seat = sessions->seats; name && seat; seat = seat->next) {
    if (seat->is_private || strcmp(seat->name, name) != 0) continue;
    *out = seat;
    return TSP_OK;
  }
  if (!name || !*name) return add_seat(sessions, name, out, err);
  tsp_seat_quota *quota = sessions->quota;
  tsp_status status =
      ++quota->used <= quota->limit
          ? add_seat(sessions, name, out, err)
          : tsp_fail(err, TSP_OVER_LIMIT,
                     "the limit of %u named sessions is reached (--max-sessions): restoring a "
                     "session's initial tables ends it",
                     quota->limit);
  if (status != TSP_OK) quota->used--;
  return status;
}

tsp_status tsp_sessions_join(tsp_sessions *sessions, const char *name, tsp_seat **out,
                             tsp_error *err) {
  tsp_monitor_enter(&sessions->monitor);
  tsp_status status = find_or_add_seat(sessions, name, out, err);
  if (status == TSP_OK) (*out)->users++;
  tsp_monitor_leave(&sessions->monitor);
  return status;
}

void tsp_seat_leave(tsp_seat *seat) {
  if (!seat) return;
  tsp_sessions *sessions = seat->sessions;
  tsp_monitor_enter(&sessions->monitor);
  seat->users--;
  seat->left_ms = tsp_now_ms();
  sweep_and_leave(sessions);
}

void tsp_sessions_cancel(tsp_sessions *sessions, const char *name, uint64_t id) {
  tsp_monitor_enter(&sessions->monitor);
  for (tsp_seat *seat = sessions->seats; seat; seat = seat->next)
    if (!seat->is_private && strcmp(seat->name, name) == 0)
      tsp_cancels_add(&seat->cancels, ++seat->arrivals, id);
  tsp_monitor_leave(&sessions->monitor);
}

uint64_t tsp_seat_number_query(tsp_seat *seat) {
  return ++seat->arrivals;
}

const tsp_cancels *tsp_seat_cancels(const tsp_seat *seat) {
  return &seat->cancels;
}

tsp_budget *tsp_seat_budget(tsp_seat *seat) {
  return &seat->budget;
}

bool tsp_seat_is_wanted(tsp_seat *seat) {
  tsp_monitor_enter(&seat->sessions->monitor);
  bool wanted = seat->users > 1;
  tsp_monitor_leave(&seat->sessions->monitor);
  return wanted;
}

bool tsp_seat_try_take(tsp_seat *seat) {
  tsp_monitor *monitor = &seat->sessions->monitor;
  tsp_monitor_enter(monitor);
  if (seat->taken) tsp_monitor_wait_briefly(monitor);
  bool was_free = !seat->taken;
  seat->taken = true;
  tsp_monitor_leave(monitor);
  return was_free;
}

void tsp_seat_give_back(tsp_seat *seat) {
  tsp_sessions *sessions = seat->sessions;
  tsp_monitor_enter(&sessions->monitor);
  seat->taken = false;
  sweep_and_leave(sessions);
}

static tsp_status open_packages(tsp_seat *seat, tsp_error *err) {
  if (seat->packages) return TSP_OK;
  tsp_sessions *sessions = seat->sessions;
  tsp_monitor_enter(&sessions->monitor);
  seat->package_generation = sessions->package_generation;
  tsp_monitor_leave(&sessions->monitor);
  return tsp_packages_new(sessions->options.packages, &seat->packages, err);
}

tsp_status tsp_seat_add_package(tsp_seat *seat, const char *name, const tsp_module *modules,
                                size_t count, bool may_replace, tsp_error *err) {
  TSP_TRY(open_packages(seat, err));
  TSP_TRY(tsp_packages_add(seat->packages, name, modules, count, may_replace, err));
  seat->has_registered = true;
  return TSP_OK;
}

tsp_status tsp_seat_session(tsp_seat *seat, tsp_session **out, tsp_error *err) {
  tsp_sessions *sessions = seat->sessions;
  tsp_status status = TSP_OK;
  if (!seat->session) {
    TSP_TRY(open_packages(seat, err));
    tsp_session_options options = sessions->options;
    options.packages = seat->packages;
    tsp_monitor_enter(&sessions->monitor);
    tsp_trace *trace = tsp_trace_retain(sessions->trace);
    seat->generation = sessions->generation;
    tsp_monitor_leave(&sessions->monitor);
    status = tsp_session_new(trace, &options, &seat->session, err);
    tsp_trace_release(trace);
  }
  *out = seat->session;
  return status;
}
