/* budget.h: a limit on the memory that one piece of work holds, whichever allocator it comes from.
 * Scopes (memory.h) and SQLite's heap both charge the calling thread's budget, if it has one.
 *
 * Threads: any, while the limit stays as it is. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct tsp_budget {
  uint64_t limit;
  _Atomic uint64_t used;
  atomic_bool was_refused;
} tsp_budget;

/* What the calling thread's allocations are charged to. NULL, as it starts, for no limit. */
extern _Thread_local tsp_budget *tsp_thread_budget;

/* False if the allocation must fail. */
static inline bool tsp_budget_charge(size_t size) {
  tsp_budget *budget = tsp_thread_budget;
  if (!budget) return true;
  for (uint64_t used = budget->used; size <= budget->limit - used;)
    if (atomic_compare_exchange_weak(&budget->used, &used, used + size)) return true;
  budget->was_refused = true;
  return false;
}

/* What is freed may have been allocated before there was a budget. */
static inline void tsp_budget_refund(size_t size) {
  tsp_budget *budget = tsp_thread_budget;
  if (!budget) return;
  uint64_t used = budget->used;
  while (!atomic_compare_exchange_weak(&budget->used, &used, size < used ? used - size : 0)) {
  }
}
