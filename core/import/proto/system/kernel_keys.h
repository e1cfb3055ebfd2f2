/* kernel_keys.h: the names of the kernel's memory counters. NULL for a number that has none. */
#pragma once

#include <stddef.h>
#include <stdint.h>

const char *tsp_meminfo_key(uint64_t number);
const char *tsp_vmstat_key(uint64_t number);
