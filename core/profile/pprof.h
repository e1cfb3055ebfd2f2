/* pprof.h: builds a pprof profile from the trace's call stacks.
 *
 * Add the types of value first. Then for each sample push its stack, leaf first, and add its
 * values. Samples with the same stack are summed.
 *
 * Ownership: the profile lives in the scope that it is given, and borrows the trace. Every call may
 * unwind (see memory.h). Threads: one at a time. */
#pragma once

#include "core/base/buffer.h"
#include "core/store/trace.h"

typedef struct tsp_pprof tsp_pprof;

tsp_pprof *tsp_pprof_new(tsp_trace *trace, tsp_memory *memory);
void tsp_pprof_add_type(tsp_pprof *profile, tsp_str type, tsp_str unit);
void tsp_pprof_add_comment(tsp_pprof *profile, tsp_str comment);
void tsp_pprof_set_duration(tsp_pprof *profile, int64_t nanoseconds);

/* Gives locations the addresses that the program ran at, which pprof needs in order to find them in
 * a binary. Otherwise they are the mapping's start plus `rel_pc`, as Perfetto writes them. */
void tsp_pprof_use_run_time_addresses(tsp_pprof *profile);

/* The rows must exist. A call site brings its callers, with labels (annotate.h) if asked. */
void tsp_pprof_push_callsite(tsp_pprof *profile, tsp_row callsite, bool annotated);
void tsp_pprof_push_frame(tsp_pprof *profile, tsp_row frame);
void tsp_pprof_push_name(tsp_pprof *profile, tsp_str name);    /* A made-up frame. */
void tsp_pprof_push_mapping(tsp_pprof *profile, tsp_str name); /* One in a made-up mapping. */

/* Takes the stack that has been pushed, and a value for each type. */
void tsp_pprof_add_sample(tsp_pprof *profile, const int64_t *values);

/* Appends the Profile message, not compressed. Nothing may be added afterwards. */
void tsp_pprof_write(tsp_pprof *profile, tsp_buffer *out);
