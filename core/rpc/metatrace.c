#include "core/rpc/metatrace.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/base/macros.h"
#include "core/rpc/monitor.h"
#include "core/rpc/sessions.h"

struct tsp_metatrace {
  tsr_recorder *recorder;
  uint64_t client_id; /* 0 for a session that has a name. */
  char session_name[TSP_SESSION_NAME_LIMIT + 1];
  atomic_uint holds;
  _Atomic uint64_t used_ms;
  _Atomic size_t size; /* The bytes before it never move or change. */
  char bytes[];
};

struct tsp_metatraces {
  tsp_monitor monitor; /* Guards the slots. */
  atomic_uint count;   /* Spares requests the lock while nothing is recorded. */
  tsp_metatrace *slots[TSP_MOST_METATRACES];
};

tsp_status tsp_metatraces_new(tsp_metatraces **out, tsp_error *err) {
  tsp_metatraces *all = calloc(1, sizeof *all);
  if (!all || tsp_monitor_init(&all->monitor, err) != TSP_OK) {
    free(all);
    return tsp_fail_no_memory(err);
  }
  *out = all;
  return TSP_OK;
}

void tsp_metatraces_free(tsp_metatraces *all) {
  if (!all) return;
  for (size_t i = 0; i < TSP_MOST_METATRACES; i++) tsp_metatrace_release(all->slots[i]);
  tsp_monitor_destroy(&all->monitor);
  free(all);
}

static bool keep(void *context, const void *bytes, size_t size) {
  tsp_metatrace *metatrace = context;
  if (size > TSP_METATRACE_LIMIT - metatrace->size) return false;
  memcpy(metatrace->bytes + metatrace->size, bytes, size);
  metatrace->size += size;
  return true;
}

/* The pages of `bytes` cost nothing until they are written. */
static tsp_metatrace *new_metatrace(tsp_metatrace_owner owner) {
  tsp_metatrace *metatrace = malloc(sizeof *metatrace + TSP_METATRACE_LIMIT);
  if (!metatrace) return NULL;
  *metatrace = (tsp_metatrace){.holds = 1, .used_ms = tsp_now_ms()};
  if (owner.session_name)
    (void)snprintf(metatrace->session_name, sizeof metatrace->session_name, "%s",
                   owner.session_name);
  else
    metatrace->client_id = owner.client_id;
  metatrace->recorder = tsr_open_sink(keep, metatrace, "trace_processor");
  if (metatrace->recorder) return metatrace;
  free(metatrace);
  return NULL;
}

static bool belongs_to(const tsp_metatrace *metatrace, tsp_metatrace_owner owner) {
  if (!owner.session_name) return metatrace->client_id == owner.client_id;
  return !metatrace->client_id && strcmp(metatrace->session_name, owner.session_name) == 0;
}

/* The owner's slot, or else an empty one, or else NULL. */
static tsp_metatrace **find_slot(tsp_metatraces *all, tsp_metatrace_owner owner) {
  tsp_metatrace **empty = NULL;
  for (tsp_metatrace **slot = all->slots; slot < all->slots + TSP_MOST_METATRACES; slot++) {
    if (*slot && belongs_to(*slot, owner)) return slot;
    if (!*slot) empty = slot;
  }
  return empty;
}

tsp_status tsp_metatraces_start(tsp_metatraces *all, tsp_metatrace_owner owner, tsp_error *err) {
  tsp_monitor_enter(&all->monitor);
  tsp_metatrace **slot = find_slot(all, owner);
  if (slot && !*slot && (*slot = new_metatrace(owner))) all->count++;
  bool has_started = slot && *slot;
  tsp_monitor_leave(&all->monitor);
  if (slot) return has_started ? TSP_OK : tsp_fail_no_memory(err);
  return tsp_fail(err, TSP_OVER_LIMIT, "%d sessions are recording a metatrace, which is the limit",
                  TSP_MOST_METATRACES);
}

static tsp_metatrace *vacate(tsp_metatraces *all, tsp_metatrace **slot) {
  tsp_metatrace *metatrace = *slot;
  *slot = NULL;
  all->count--;
  return metatrace;
}

tsp_metatrace *tsp_metatraces_hold(tsp_metatraces *all, tsp_metatrace_owner owner) {
  if (!all->count) return NULL;
  tsp_monitor_enter(&all->monitor);
  tsp_metatrace **slot = find_slot(all, owner);
  tsp_metatrace *metatrace = slot ? *slot : NULL;
  if (metatrace) metatrace->holds++;
  tsp_monitor_leave(&all->monitor);
  return metatrace;
}

tsp_metatrace *tsp_metatraces_take(tsp_metatraces *all, tsp_metatrace_owner owner) {
  tsp_monitor_enter(&all->monitor);
  tsp_metatrace **slot = find_slot(all, owner);
  tsp_metatrace *metatrace = slot && *slot ? vacate(all, slot) : NULL;
  tsp_monitor_leave(&all->monitor);
  return metatrace;
}

void tsp_metatraces_expire(tsp_metatraces *all, uint64_t idle_ms) {
  tsp_monitor_enter(&all->monitor);
  for (tsp_metatrace **slot = all->slots; slot < all->slots + TSP_MOST_METATRACES; slot++)
    if (*slot && !(*slot)->client_id && (*slot)->holds == 1 &&
        (*slot)->used_ms + idle_ms <= tsp_now_ms())
      tsp_metatrace_release(vacate(all, slot));
  tsp_monitor_leave(&all->monitor);
}

void tsp_metatrace_release(tsp_metatrace *metatrace) {
  if (!metatrace) return;
  metatrace->used_ms = tsp_now_ms();
  if (--metatrace->holds) return;
  tsr_close(metatrace->recorder);
  free(metatrace);
}

tsr_recorder *tsp_metatrace_recorder(const tsp_metatrace *metatrace) {
  return metatrace ? metatrace->recorder : NULL;
}

void tsp_metatrace_begin_sql(const tsp_metatrace *metatrace, const char *name, tsp_str sql) {
  if (!metatrace) return;
  char text[TSR_TEXT_LIMIT + 2]; /* The recorder makes the cut, between characters. */
  (void)snprintf(text, sizeof text, "%.*s", (int)TSP_MIN(sql.size, sizeof text), sql.data);
  bool is_chosen = metatrace->client_id || metatrace->session_name[0];
  tsr_begin_with(metatrace->recorder, name, "sql", is_chosen ? text : NULL);
}

tsp_status tsp_metatrace_read(tsp_metatrace *metatrace, tsp_str *trace, tsp_error *err) {
  *trace = (tsp_str){0};
  if (!metatrace)
    return tsp_fail(err, TSP_BAD_INPUT,
                    "this session is not recording a metatrace: enable one first (at most %d "
                    "sessions can at once)",
                    TSP_MOST_METATRACES);
  bool is_whole = tsr_flush(metatrace->recorder);
  *trace = (tsp_str){metatrace->bytes, metatrace->size};
  if (is_whole) return TSP_OK;
  return tsp_fail(err, TSP_OVER_LIMIT, "the metatrace outgrew %d MiB, and lacks its later events",
                  TSP_METATRACE_LIMIT >> 20);
}
