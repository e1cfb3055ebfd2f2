/* tracespool.h: Tracespool's trace processor, in your process. A handle is what the two pipes of
 * `trace_processor --stdiod` are: requests go in as bytes, and replies come out as bytes.
 *
 * Threads: a handle works on threads of its own. One of yours may send while another receives, and
 * any may cancel. Handles share nothing. */
#ifndef TRACESPOOL_H
#define TRACESPOOL_H

#include <stddef.h>

#if !defined(TRACESPOOL_BUILDING)
#define TRACESPOOL_API
#elif defined(_WIN32)
#define TRACESPOOL_API __declspec(dllexport)
#else
#define TRACESPOOL_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tracespool tracespool;

typedef enum tracespool_result {
  TRACESPOOL_OK = 0,
  TRACESPOOL_TIMED_OUT = 1,
  /* The stream has ended for good: memory ran out, or bytes were sent that are no request, in which
   * case the last reply has a `fatal_error`. */
  TRACESPOOL_CLOSED = 2
} tracespool_result;

/* Starts to load the traces at `paths`, which are copied, and returns at once. Requests wait for
 * the load, and it is their replies that tell of its failure. With a `path_count` of 0, a trace can
 * be appended by requests. NULL if there is no memory or no thread to be had. */
TRACESPOOL_API tracespool *tracespool_create(const char *const *paths, size_t path_count);

/* Copies the next bytes of the requests, which may be cut anywhere. Like a pipe, it waits while
 * 1 MiB of them is unanswered, and requests go unanswered while replies are not received. */
TRACESPOOL_API tracespool_result tracespool_send(tracespool *handle, const void *bytes,
                                                 size_t size);

/* Waits up to `timeout_ms` for the next reply, or without limit if that is negative. The reply is
 * one whole frame, and is borrowed until the next receive or the handle's end. */
TRACESPOOL_API tracespool_result tracespool_receive(tracespool *handle, int timeout_ms,
                                                    const void **bytes, size_t *size);

/* Stops the queries that have been sent and have not ended. Each still gets its last reply, with an
 * error. Later ones run as usual. */
TRACESPOOL_API void tracespool_cancel(tracespool *handle);

/* Stops the load and the queries, waits for the handle's threads, and frees it. No other call on it
 * may be in progress. Accepts NULL. */
TRACESPOOL_API void tracespool_destroy(tracespool *handle);

#ifdef __cplusplus
}
#endif

#endif
