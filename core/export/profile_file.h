/* profile_file.h: writes the samples of `profile_sample` for other tools to read.
 *
 * The file is rewritten in place, since pprof holds its converter's output open. Threads: any. */
#pragma once

#include "core/store/trace.h"

typedef enum tsp_profile_format {
  TSP_PROFILE_NONE,
  TSP_PROFILE_PPROF,     /* With gzip, as Go writes it. */
  TSP_PROFILE_CONVERTED, /* pprof as perf_to_profile writes it: plain, and every unit is "count". */
  TSP_PROFILE_COLLAPSED, /* A line for each stack: "main;parse;read 42". */
} tsp_profile_format;

typedef struct tsp_profile_request {
  tsp_profile_format format;
  const char *path; /* "-" for standard output. */
  /* NULL for all of them or, as collapsed stacks hold only one, for that with the most samples. */
  const char *event;
} tsp_profile_request;

/* Leaves in `note` what the user should be told of a success, if anything. Takes its working space
 * from `memory`. */
tsp_status tsp_export_profile(tsp_trace *trace, const tsp_profile_request *request,
                              tsp_memory *memory, tsp_error *note, tsp_error *err);
