/* fields.h: reads the members of one event object, which may come in any order.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: each has its own reader. */
#pragma once

#include "core/import/json/args.h"
#include "core/import/json/event.h"
#include "core/track/draft.h"

typedef struct tsp_json_id {
  enum { TSP_JSON_NO_ID, TSP_JSON_INTEGER_ID, TSP_JSON_TEXT_ID } form;
  uint64_t value; /* Or a string id. */
} tsp_json_id;

/* A member whose value is of the wrong type counts as absent. */
typedef struct tsp_json_fields {
  tsp_json_event event; /* Without its ids. */
  int64_t ts;
  bool has_members, has_ts, has_pid, has_tid, has_damaged_args;
  tsp_json_id id, bind_id, local_id, global_id;
  const char *args; /* Its opening brace, or NULL. */
} tsp_json_fields;

typedef struct tsp_json_reader {
  tsp_json_scanner scanner;
  tsp_scribe *scribe;
  tsp_json_flattener *flattener;
  tsp_arg_name args_name;
} tsp_json_reader;

void tsp_json_reader_init(tsp_json_reader *reader, tsp_scribe *scribe);

/* Reads the object at `at` as the scanner's functions do. If the event is one of a slice, its args
 * are left in the scribe's writer. */
const char *tsp_json_read_fields(tsp_json_reader *reader, const char *at, tsp_json_fields *out);

static inline bool tsp_json_is_slice_phase(char phase) {
  switch (phase) {
    case 'X':
    case 'B':
    case 'E':
    case 'b':
    case 'e':
    case 'n':
    case 'i':
    case 'I':
    case 'R': return true;
    default: return false;
  }
}
