/* macros.h: the compiler features and small macros that every folder uses. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define TSP_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define TSP_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TSP_MAX(a, b) ((a) > (b) ? (a) : (b))

/* The struct of `type` whose `member` is at `pointer`. */
#define TSP_CONTAINER_OF(pointer, type, member) \
  ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

#define TSP_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TSP_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define TSP_ALWAYS_INLINE inline __attribute__((always_inline))
#define TSP_PRINTF(format_index, first_index) \
  __attribute__((format(printf, format_index, first_index)))

/* Marks a static function of plain loops: it is compiled once for each vector width, and the
 * loader of the program picks the widest that the processor has. */
#if defined(__x86_64__) && defined(__linux__) && !defined(__clang__) && \
    !defined(__SANITIZE_THREAD__)
#define TSP_VECTORIZED __attribute__((target_clones("avx512f", "avx2", "default"), optimize("O3")))
#else
#define TSP_VECTORIZED
#endif

/* These stop at INT64_MAX and its negative, so never give the cell that is NULL. */
static inline int64_t tsp_saturated_sum(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) return b > 0 ? INT64_MAX : -INT64_MAX;
  return TSP_MAX(sum, -INT64_MAX);
}

static inline int64_t tsp_saturated_difference(int64_t a, int64_t b) {
  return tsp_saturated_sum(a, -TSP_MAX(b, -INT64_MAX));
}
