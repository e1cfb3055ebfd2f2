/* columns.h: splits the lines of perf script text, each without regard to its neighbours.
 *
 *   name pid/tid [cpu] seconds: period event: rest        a heading; any column may be absent
 *           address symbol+0xoffset (mapping)             a frame, the innermost first
 *     file:line                                           where the frame above it lies
 *
 * The results point into the line. */
#pragma once

#include "core/base/str.h"
#include "core/store/cell.h"

/* What is absent is TSP_NULL or empty. */
typedef struct tsp_script_heading {
  tsp_str name, event, rest;
  tsp_cell pid, tid, cpu, ts, period;
} tsp_script_heading;

typedef struct tsp_script_frame {
  tsp_str symbol, mapping, source_file;
  uint32_t line_number;
} tsp_script_frame;

bool tsp_script_split_heading(tsp_str line, tsp_script_heading *out);
bool tsp_script_split_frame(tsp_str line, tsp_script_frame *out);

/* The frame that ends the heading of a sample which was recorded without its callers. */
bool tsp_script_own_frame(const tsp_script_heading *heading, tsp_script_frame *out);

/* Adds to `frame` what a source line says, if `line` is one. */
bool tsp_script_split_source(tsp_str line, tsp_script_frame *frame);
