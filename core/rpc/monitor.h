/* monitor.h: a lock with the one condition that its holders wait on, and the clock of waits. */
#pragma once

#include <stdint.h>
#include <uv.h>

#include "core/base/status.h"

enum {
  TSP_NS_PER_MS = 1000000,
  TSP_CHECK_MS = 20, /* How often a request that works or waits looks for a reason to stop. */
};

typedef struct tsp_monitor {
  uv_mutex_t lock;
  uv_cond_t changed;
} tsp_monitor;

static inline uint64_t tsp_now_ms(void) {
  return uv_hrtime() / TSP_NS_PER_MS;
}

static inline tsp_status tsp_monitor_init(tsp_monitor *monitor, tsp_error *err) {
  if (uv_mutex_init(&monitor->lock) != 0) return tsp_fail_no_memory(err);
  if (uv_cond_init(&monitor->changed) == 0) return TSP_OK;
  uv_mutex_destroy(&monitor->lock);
  return tsp_fail_no_memory(err);
}

static inline void tsp_monitor_destroy(tsp_monitor *monitor) {
  uv_cond_destroy(&monitor->changed);
  uv_mutex_destroy(&monitor->lock);
}

static inline void tsp_monitor_enter(tsp_monitor *monitor) {
  uv_mutex_lock(&monitor->lock);
}

static inline void tsp_monitor_leave(tsp_monitor *monitor) {
  uv_mutex_unlock(&monitor->lock);
}

/* Leaves, and wakes those that wait. */
static inline void tsp_monitor_leave_changed(tsp_monitor *monitor) {
  uv_cond_broadcast(&monitor->changed);
  uv_mutex_unlock(&monitor->lock);
}

static inline void tsp_monitor_wait(tsp_monitor *monitor) {
  uv_cond_wait(&monitor->changed, &monitor->lock);
}

/* False if nothing woke it in that time. */
static inline bool tsp_monitor_wait_for(tsp_monitor *monitor, uint64_t ms) {
  return uv_cond_timedwait(&monitor->changed, &monitor->lock, ms * TSP_NS_PER_MS) == 0;
}

static inline void tsp_monitor_wait_briefly(tsp_monitor *monitor) {
  (void)tsp_monitor_wait_for(monitor, TSP_CHECK_MS);
}
