/* chrome_names.h: the names of the process and thread types that Chrome writes as numbers. */
#pragma once

#include <stdint.h>

enum { TSP_CHROME_RENDERER = 2, TSP_CHROME_EXTENSION_RENDERER = 40 };

/* NULL for a type that has no name. */
const char *tsp_chrome_process_name(uint64_t type);
const char *tsp_chrome_thread_name(uint64_t type);
