#include "core/base/parallel.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <uv.h>

#include "core/base/budget.h"

enum { MOST_THREADS = 64 };

typedef struct team {
  tsp_task *task;
  void *context;
  size_t count;
  tsp_budget *budget;
  atomic_size_t next;
  atomic_bool failed;
} team;

typedef struct turn {
  const team *team;
  size_t index;
  tsp_memory *scratch;
} turn;

static tsp_status take_turn(void *context, tsp_error *err) {
  (void)err;
  const turn *self = context;
  self->team->task(self->team->context, self->index, self->scratch);
  return TSP_OK;
}

static void work(void *context) {
  team *shared = context;
  tsp_thread_budget = shared->budget;
  while (!atomic_load(&shared->failed)) {
    turn self = {.team = shared, .index = atomic_fetch_add(&shared->next, 1)};
    if (self.index >= shared->count) return;
    tsp_error err;
    self.scratch = tsp_memory_new();
    if (!self.scratch || tsp_guard(take_turn, &self, &err) != TSP_OK)
      atomic_store(&shared->failed, true);
    tsp_memory_free(self.scratch);
  }
}

void tsp_parallel_for(size_t threads, size_t count, tsp_task *task, void *context) {
  team shared = {.task = task, .context = context, .count = count, .budget = tsp_thread_budget};
  uv_thread_t others[MOST_THREADS];
  size_t wanted = TSP_MIN(threads, count);
  size_t started = 0;
  while (started + 1 < TSP_MIN(wanted, MOST_THREADS) &&
         uv_thread_create(&others[started], work, &shared) == 0)
    started++;
  work(&shared);
  while (started) uv_thread_join(&others[--started]);
  if (atomic_load(&shared.failed)) tsp_out_of_memory();
}
