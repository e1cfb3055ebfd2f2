/* descriptor.h: blocking reads and writes of pipes and files, whatever mode they were left in. */
#pragma once

#include "core/base/str.h"

/* Whether a read would return at once, after waiting up to `timeout_ms` for that. On Windows a
 * program may wait on only one descriptor, from one thread. */
bool tsp_descriptor_wait(int descriptor, int timeout_ms);

/* Returns how many bytes came: 0 at the end of the input, or when it fails. */
size_t tsp_descriptor_read(int descriptor, void *into, size_t capacity);

/* Writes all of `bytes`, or returns false. */
bool tsp_descriptor_write(int descriptor, tsp_str bytes);

/* Whether the other end has been closed. Does not wait. */
bool tsp_descriptor_hung_up(int descriptor);

/* Asks that a pipe hold `size` bytes. Other descriptors stay as they are. */
void tsp_descriptor_widen_pipe(int descriptor, int size);

/* Makes a write to a closed pipe or socket fail, where it would end the process. */
void tsp_descriptor_survive_hang_ups(void);
