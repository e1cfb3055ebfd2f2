/* status.h: how a call says that it failed, and why.
 *
 * A failure is worded once, where the facts are, into a caller-owned tsp_error. Callers only pass
 * the status up. */
#pragma once

#include "core/base/macros.h"

typedef enum tsp_status {
  TSP_OK = 0,
  TSP_BAD_INPUT,   /* A trace, request, flag or query that cannot be used. */
  TSP_UNSUPPORTED, /* Valid, but not something that this build does. */
  TSP_IO_ERROR,
  TSP_OVER_LIMIT, /* Past a stated limit, or the room on a disk. */
  TSP_NO_MEMORY,
  TSP_CANCELLED,
} tsp_status;

typedef struct tsp_error {
  char message[4096];
} tsp_error;

/* Words a failure, cutting it to fit. The arguments may point into `err`. */
void tsp_error_set(tsp_error *err, const char *format, ...) TSP_PRINTF(2, 3);

/* Words a failure and yields `status`: `return tsp_fail(err, TSP_BAD_INPUT, "...", ...);`. */
#define tsp_fail(err, status, ...) (tsp_error_set(err, __VA_ARGS__), (status))
#define tsp_fail_no_memory(err) tsp_fail(err, TSP_NO_MEMORY, "out of memory")

/* Returns early on failure, so a function that owns something uses `goto` instead. */
#define TSP_TRY(call)                            \
  do {                                           \
    tsp_status try_status = (call);              \
    if (try_status != TSP_OK) return try_status; \
  } while (0)
