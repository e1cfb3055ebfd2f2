/* budget.h: a limit on the memory that one thread's work holds, whichever allocator it comes from.
 * Scopes (memory.h) and SQLite's heap both charge the calling thread's budget, if it has one.
 *
 * Threads: a budget is one thread's at a time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct tsp_budget {
  uint64_t limit, used;
  bool was_refused;
} tsp_budget;

/* What the calling thread's allocations are charged to. NULL, as it starts, for no limit. */
extern _Thread_local tsp_budget *tsp_thread_budget;

/* False if the allocation must fail. */
static inline bool tsp_budget_charge(size_t size) {
  tsp_budget *budget = tsp_thread_budget;
  if (!budget) return true;
  bool fits = size <= budget->limit - budget->used;
  if (fits) budget->used += size;
  budget->was_refused |= !fits;
  return fits;
}

/* What is freed may have been allocated before there was a budget. */
static inline void tsp_budget_refund(size_t size) {
  tsp_budget *budget = tsp_thread_budget;
  if (budget) budget->used -= size < budget->used ? size : budget->used;
}
