/* layout.h: the numbers of perf.data, and a reader for its little-endian fields.
 *
 * They are here, and not taken from <linux/perf_event.h>, since other systems read these files. */
#pragma once

#include <stdint.h>

#include "core/base/c_string.h"
#include "core/base/macros.h"
#include "core/base/str.h"

/* Each record starts with: u32 type | u16 misc | u16 size, which counts these 8 bytes. */
enum { PERF_HEADER_BYTES = 8 };

typedef enum perf_record_type {
  /* The kernel's. */
  PERF_MMAP = 1,
  PERF_LOST = 2,
  PERF_COMM = 3,
  PERF_EXIT = 4,
  PERF_THROTTLE = 5,
  PERF_FORK = 7,
  PERF_SAMPLE = 9,
  PERF_MMAP2 = 10,
  PERF_LOST_SAMPLES = 13,
  PERF_SWITCH = 14,
  PERF_SWITCH_CPU_WIDE = 15,
  PERF_KSYMBOL = 17,
  PERF_CALLCHAIN_DEFERRED = 22,
  PERF_LAST_OF_KERNEL = 22,
  /* The perf tool's. */
  PERF_ATTR = 64,
  PERF_EVENT_TYPE = 65,
  PERF_TRACING_DATA = 66,
  PERF_BUILD_ID = 67,
  PERF_AUXTRACE = 71,
  PERF_EVENT_UPDATE = 78,
  PERF_FEATURE = 80,
  PERF_COMPRESSED = 81,
  PERF_COMPRESSED2 = 83,
  PERF_LAST_OF_TOOL = 84,
  /* Simpleperf's, in which `misc` is the high half of the size. */
  SIMPLEPERF_KALLSYMS = 32769,
  SIMPLEPERF_DSO = 32770,
  SIMPLEPERF_SYMBOL = 32771,
  SIMPLEPERF_SPLIT = 32772,
  SIMPLEPERF_SPLIT_END = 32773,
  SIMPLEPERF_EVENT_ID = 32774,
  SIMPLEPERF_TRACING_DATA = 32777,
  SIMPLEPERF_LAST = 32778,
} perf_record_type;

static inline bool tsp_perf_is_known_type(uint32_t type) {
  return (type >= PERF_MMAP && type <= PERF_LAST_OF_KERNEL) ||
         (type >= PERF_ATTR && type <= PERF_LAST_OF_TOOL) ||
         (type >= SIMPLEPERF_KALLSYMS && type <= SIMPLEPERF_LAST);
}

/* The low bits of `misc`. */
typedef enum perf_mode {
  PERF_MODE_UNKNOWN,
  PERF_MODE_KERNEL,
  PERF_MODE_USER,
  PERF_MODE_HYPERVISOR,
  PERF_MODE_GUEST_KERNEL,
  PERF_MODE_GUEST_USER,
  PERF_MODE_MASK = 7,
} perf_mode;

/* Its high bits, whose meaning depends on the type. */
enum {
  PERF_MISC_MMAP_DATA = 1 << 13,
  PERF_MISC_MMAP_BUILD_ID = 1 << 14,
  PERF_MISC_FORK_MADE_UP = 1 << 13,
  PERF_MISC_SWITCH_OUT = 1 << 13,
  PERF_MISC_SWITCH_PREEMPTED = 1 << 14,
  PERF_MISC_BUILD_ID_SIZED = 1 << 15,
};

/* An attr's sample_type: the fields that its samples have. */
enum {
  PERF_HAS_IP = 1 << 0,
  PERF_HAS_TID = 1 << 1,
  PERF_HAS_TIME = 1 << 2,
  PERF_HAS_ADDR = 1 << 3,
  PERF_HAS_READ = 1 << 4,
  PERF_HAS_CALLCHAIN = 1 << 5,
  PERF_HAS_ID = 1 << 6,
  PERF_HAS_CPU = 1 << 7,
  PERF_HAS_PERIOD = 1 << 8,
  PERF_HAS_STREAM_ID = 1 << 9,
  PERF_HAS_RAW = 1 << 10,
  PERF_HAS_BRANCHES = 1 << 11,
  PERF_HAS_USER_REGISTERS = 1 << 12,
  PERF_HAS_USER_STACK = 1 << 13,
  PERF_HAS_IDENTIFIER = 1 << 16,
};

enum { PERF_TYPE_HARDWARE, PERF_TYPE_SOFTWARE, PERF_TYPE_TRACEPOINT };

/* A call chain is addresses, leaf first, with a marker ahead of those of each mode. */
#define PERF_CONTEXT_HYPERVISOR ((uint64_t)-32)
#define PERF_CONTEXT_KERNEL ((uint64_t)-128)
#define PERF_CONTEXT_USER ((uint64_t)-512)
#define PERF_CONTEXT_USER_DEFERRED ((uint64_t)-640) /* A later record's cookie follows. */
#define PERF_CONTEXT_LOWEST ((uint64_t)-4095)

/* Item `index` of an array of u64 that may have any alignment. */
static inline uint64_t tsp_perf_word(const char *words, size_t index) {
  uint64_t word = 0;
  memcpy(&word, words + index * sizeof word, sizeof word);
  return word;
}

/* Reading past the end gives zeros and empty text, and sets `failed`. */
typedef struct tsp_perf_reader {
  tsp_str rest;
  bool failed;
} tsp_perf_reader;

static inline tsp_perf_reader tsp_perf_reader_of(tsp_str bytes) {
  return (tsp_perf_reader){bytes, false};
}

static inline tsp_str tsp_perf_take(tsp_perf_reader *reader, uint64_t size) {
  if (TSP_UNLIKELY(size > reader->rest.size)) {
    *reader = (tsp_perf_reader){TSP_STR(""), true};
    return reader->rest;
  }
  tsp_str taken = {reader->rest.data, size};
  reader->rest = tsp_str_skip(reader->rest, size);
  return taken;
}

static inline tsp_str tsp_perf_take_array(tsp_perf_reader *reader, uint64_t count, size_t each) {
  uint64_t size = 0;
  return tsp_perf_take(reader, __builtin_mul_overflow(count, each, &size) ? UINT64_MAX : size);
}

static inline uint64_t tsp_perf_take_number(tsp_perf_reader *reader, size_t size) {
  uint64_t number = 0;
  tsp_str bytes = tsp_perf_take(reader, size);
  if (TSP_LIKELY(bytes.size)) memcpy(&number, bytes.data, size);
  return number;
}

static inline uint64_t tsp_perf_u64(tsp_perf_reader *reader) {
  return tsp_perf_take_number(reader, sizeof(uint64_t));
}

static inline uint32_t tsp_perf_u32(tsp_perf_reader *reader) {
  return (uint32_t)tsp_perf_take_number(reader, sizeof(uint32_t));
}

static inline uint16_t tsp_perf_u16(tsp_perf_reader *reader) {
  return (uint16_t)tsp_perf_take_number(reader, sizeof(uint16_t));
}

/* Text and the NUL that ends it. */
static inline tsp_str tsp_perf_take_text(tsp_perf_reader *reader) {
  return tsp_until_nul(tsp_perf_take(reader, tsp_until_nul(reader->rest).size + 1));
}

/* A u32 size, and a padded field of that size. */
static inline tsp_str tsp_perf_take_sized_text(tsp_perf_reader *reader) {
  return tsp_until_nul(tsp_perf_take(reader, tsp_perf_u32(reader)));
}
