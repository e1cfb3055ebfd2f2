/* args.h: flattens a JSON value into args: {"a": [{"b": 1}]} becomes `a[0].b`.
 *
 * As in Perfetto, a null is left out and takes no index in its array.
 * Calls unwind when memory runs out (see memory.h). Threads: each has its own. */
#pragma once

#include "core/import/json/scan.h"
#include "core/track/arg_writer.h"

/* Each leaf stores its whole path, so without a limit one long key could fill the memory. */
enum { TSP_JSON_LONGEST_PATH = 1024 };

typedef struct tsp_json_flattener tsp_json_flattener;

tsp_json_flattener *tsp_json_flattener_new(tsp_arg_writer *writer);

/* Adds the leaves of the value at `at` to the writer, under `name`, and returns the value's end.
 * NULL if it is faulty or over a limit; the leaves before the fault have then been added. */
const char *tsp_json_flatten(tsp_json_flattener *flattener, tsp_json_scanner *scanner,
                             const char *at, tsp_arg_name name);

/* The same for a text of its own. */
bool tsp_json_flatten_text(tsp_json_flattener *flattener, tsp_str text, tsp_arg_name name);
