/* document.h: follows the structure around the events, and finds its way back after damage.
 *
 * The input is any sequence of event arrays, bare events, and objects that have "traceEvents".
 * Reading stops before a record that is cut, and goes on from a small saved position, so it gives
 * the same result however the input is divided. Values that are not wanted, and damage, are passed
 * over without being held.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: each has its own document. */
#pragma once

#include "core/import/ftrace_text/sections.h"
#include "core/import/json/decoder.h"

typedef enum tsp_json_place {
  TSP_JSON_OUTSIDE, /* Among the members of the outer object, or beyond it. */
  TSP_JSON_AMONG_EVENTS,
  TSP_JSON_IN_UNWANTED_VALUE,
  TSP_JSON_IN_SYSTEM_TRACE, /* The string of "systemTraceEvents". */
  TSP_JSON_IN_DAMAGE,
} tsp_json_place;

/* Zeroed, the start of the input. */
typedef struct tsp_json_position {
  tsp_json_place place;
  int64_t depth;                 /* Of brackets, in an unwanted value or in damage. */
  bool in_string;                /* In an unwanted value. */
  bool after_colon, after_comma; /* In damage. */
  tsp_systrace_position system;
} tsp_json_position;

/* What a call of tsp_json_document_read() met, besides events. */
typedef struct tsp_json_findings {
  bool has_trace;                    /* Events, or a place for them. */
  bool opened_object, closed_object; /* At most one: whichever happened to an outer object last. */
  bool has_cut_record, has_system_trace;
  int64_t base_time; /* PyTorch's: the wall time that timestamps count from, or 0. */
} tsp_json_findings;

typedef struct tsp_json_document {
  tsp_json_decoder decoder;
  tsp_ftrace_decoder system_decoder;
  tsp_json_position position;
  tsp_json_findings findings;
  TSP_ARRAY(tsp_str) metadata; /* The "metadata" objects, in the text that was last read. */

  tsp_str text;
  uint64_t offset;
  bool is_last;
} tsp_json_document;

/* Reads on from `document->position`, and returns how many bytes it is done with: all of them if
 * `is_last`. `offset` is where `text` lies in the input. */
size_t tsp_json_document_read(tsp_json_document *document, tsp_str text, uint64_t offset,
                              bool is_last);
