/* check.h: cmocka, with the headers that it needs, and seeded random numbers. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* SplitMix64. */
static inline uint64_t tsp_test_random(uint64_t *seed) {
  uint64_t bits = *seed += 0x9e3779b97f4a7c15U;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
  return bits ^ bits >> 31;
}

static inline size_t tsp_test_below(uint64_t *seed, size_t limit) {
  return tsp_test_random(seed) % limit;
}
