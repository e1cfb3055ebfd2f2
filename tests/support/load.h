/* load.h: loads traces inside a C test, and writes them out so that two can be compared. */
#pragma once

#include "core/base/buffer.h"
#include "core/load/loader.h"

/* Appends `bytes` in writes of at most `write_bytes`. NULL, with the reason in `err`, on failure.
 */
tsp_trace *tsp_test_load(tsp_str bytes, tsp_load_options options, size_t write_bytes,
                         tsp_error *err);

/* Appends every row of every table and every arg, with text in place of string ids. */
void tsp_test_dump(const tsp_trace *trace, tsp_buffer *out);

/* Fails the test unless the same trace, or the same refusal, comes of many choices of chunk size,
 * write size and thread count. */
void tsp_test_cuts_do_not_matter(tsp_str bytes);
