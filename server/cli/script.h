/* script.h: reads SQL from a file, and runs its statements in turn. */
#pragma once

#include "core/base/buffer.h"
#include "core/sql/session.h"
#include "server/cli/print/printer.h"

/* Appends a file, or standard input for "-", to an empty buffer, less any byte-order mark. */
tsp_status tsp_script_read(const char *path, tsp_buffer *script, tsp_error *err);

/* Prints each statement's results on standard output, and stops at the first that fails.
 * `row_count` is set to the number of rows printed. */
tsp_status tsp_script_run(tsp_session *session, tsp_str script, const tsp_print_options *options,
                          uint64_t *row_count, tsp_error *err);
