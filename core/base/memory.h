/* memory.h: scopes that own allocations, so that a load which runs out of memory fails alone.
 *
 * Everything allocated from a scope is released with it. tsp_alloc() and the containers built on it
 * never return NULL: when memory runs out they unwind to the innermost tsp_guard() of the calling
 * thread, which returns TSP_NO_MEMORY. Importers and trackers therefore neither check allocations
 * nor free them. In exchange, code that may unwind must hold no lock and nothing from malloc(), and
 * no library's frames may lie between it and its guard.
 *
 * Under a limit on memory, what does not fit is allocated in mapped files (see spill.h).
 *
 * Threads: any thread may allocate from a scope. */
#pragma once

#include <stddef.h>

#include "core/base/status.h"

typedef struct tsp_memory tsp_memory;

tsp_memory *tsp_memory_new(void);         /* NULL when memory has run out. */
void tsp_memory_free(tsp_memory *memory); /* Accepts NULL. */

/* For a new scope that serves all users: it never charges a thread's budget (see budget.h). */
void tsp_memory_make_common(tsp_memory *memory);

/* The bytes that are allocated from it now, in memory or in files. */
size_t tsp_memory_size(tsp_memory *memory);

/* Has tsp_memory_free() call `cleanup(object)` first, newest first: for what a library allocated.
 * If this call unwinds, it has run the cleanup. */
void tsp_memory_defer(tsp_memory *memory, void (*cleanup)(void *object), void *object);

/* Zeroed, and aligned for any type. */
void *tsp_alloc(tsp_memory *memory, size_t size);
#define TSP_NEW(memory, type) ((type *)tsp_alloc(memory, sizeof(type)))

/* The same, but NULL instead of unwinding. */
void *tsp_try_alloc(tsp_memory *memory, size_t size);

/* As tsp_alloc(), for a hash table: under a limit, these are the last to leave memory. */
void *tsp_alloc_scattered(tsp_memory *memory, size_t size);

/* Moves an allocation (or NULL) to one of another size. Bytes that are added are zero. */
void *tsp_resize(tsp_memory *memory, void *old, size_t size);

/* Releases an allocation ahead of its scope. Accepts NULL. */
void tsp_release(tsp_memory *memory, void *allocation);

/* Returns what `work(context, err)` returns, or TSP_NO_MEMORY if it unwinds. */
tsp_status tsp_guard(tsp_status (*work)(void *context, tsp_error *err), void *context,
                     tsp_error *err);

/* Unwinds to the innermost guard. */
_Noreturn void tsp_out_of_memory(void);
