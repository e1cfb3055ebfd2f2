/* perf.h: perf.data, as Linux perf and Android's simpleperf write it. docs/formats/perf.md says
 * what is imported.
 *
 * While the input is read:
 *   perf, framer, records   the file's parts, the records in them, and what each record says
 *   recording, features     what is known of the whole recording
 *   samples, user_stacks    samples, packed into events; their copies of the stack, put aside
 *
 * A file names its events, build ids and tracepoint formats at its end, and a sample may precede
 * the mapping that it lies in. So the rest waits for the first sorted event:
 *   spaces, embedded        what each process had mapped at each time; simpleperf's symbols
 *   rows, callsites         samples into rows
 *   tasks, tracepoints      threads and their switches; kernel events
 */
#pragma once

#include "core/import/format.h"

extern const tsp_format tsp_perf_format;
