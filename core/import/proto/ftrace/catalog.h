/* catalog.h: the kernel events that Perfetto's recorder writes under fixed numbers.
 *
 * An event is one line in a file under catalog/: its field number in FtraceEvent, its name, and its
 * own fields in the order of their numbers, from 1:
 *
 *   name     an unsigned integer
 *   name:i   a signed integer
 *   name:s   text
 *   name:k   a kernel address, or the id of its interned symbol
 *   name:l   a list of unsigned integers
 *   -        a number that is not in use */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct tsp_ftrace_entry {
  uint32_t number;
  const char *name, *fields;
} tsp_ftrace_entry;

/* Every event's number is below this. */
enum { TSP_FTRACE_NUMBERS = 1024 };

/* Each ends with number 0. */
extern const tsp_ftrace_entry tsp_ftrace_core_events[];
extern const tsp_ftrace_entry tsp_ftrace_memory_events[];
extern const tsp_ftrace_entry tsp_ftrace_storage_events[];
extern const tsp_ftrace_entry tsp_ftrace_devices_events[];
extern const tsp_ftrace_entry tsp_ftrace_vendors_events[];

/* Whether the trace itself describes the event of this number. */
static inline bool tsp_ftrace_is_described(uint64_t number) {
  return number >= 1 << 16 && number <= 1 << 17;
}
