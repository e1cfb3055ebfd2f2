/* mutate.h: changes that libFuzzer would seldom hit upon: a number at the edge of its type, a whole
 * line or field moved, or a change deep in a protobuf message with the lengths around it mended. */
#pragma once

#include <stdint.h>

#include "tests/fuzz/targets/targets.h"

/* Returns the new size, which is at most `capacity`. */
size_t tsp_fuzz_mutate(tsp_fuzz_shape shape, uint8_t *data, size_t size, size_t capacity,
                       uint64_t seed);
