/* tracespool_recorder.h: records slices, instants and counters of this process as a Perfetto trace.
 * Compile tracespool_recorder.c, which is C11, with your program. It needs nothing else.
 *
 * Every call accepts a NULL recorder and then does nothing, so tracing can stay in the code.
 * Text is UTF-8. It is copied, and cut after TSR_TEXT_LIMIT bytes.
 *
 * Threads: any number may record at once, and none waits for another until its 64 KiB buffer is
 * full. Make no call from a signal handler, nor in a forked child on its parent's recorder. */
#ifndef TRACESPOOL_RECORDER_H
#define TRACESPOOL_RECORDER_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { TSR_TEXT_LIMIT = 16384 };

typedef struct tsr_recorder tsr_recorder;

/* Replaces the file at `path`. NULL, with errno set, if it cannot be written. */
tsr_recorder *tsr_open(const char *path, const char *process_name);

/* Takes the next bytes of the trace, which are whole packets. It is called by one thread at a time,
 * and must not call the recorder. After it has returned false it is not called again. */
typedef bool tsr_sink(void *context, const void *bytes, size_t size);

/* As tsr_open(), but the trace goes to `sink`. */
tsr_recorder *tsr_open_sink(tsr_sink *sink, void *context, const char *process_name);

/* Writes what all threads have recorded so far. They may go on recording meanwhile. False if any
 * event has been lost, to a failed write or for lack of memory. */
bool tsr_flush(tsr_recorder *recorder);

/* Flushes, with the same result, and frees the recorder. No other thread may still be using it. */
bool tsr_close(tsr_recorder *recorder);

/* Names the calling thread. */
void tsr_name_thread(tsr_recorder *recorder, const char *name);

/* Starts a slice on the calling thread, inside those that it has open. */
void tsr_begin(tsr_recorder *recorder, const char *name);

/* The same, with a text that SQL reads as the arg `debug.KEY`. */
void tsr_begin_with(tsr_recorder *recorder, const char *name, const char *key, const char *text);

/* Ends the calling thread's innermost slice. */
void tsr_end(tsr_recorder *recorder);

/* Marks a moment on the calling thread. */
void tsr_instant(tsr_recorder *recorder, const char *name);

/* Sets the process's counter of that name. */
void tsr_counter(tsr_recorder *recorder, const char *name, double value);

#ifdef __cplusplus
}
#endif

#endif
