/* version.c: the only file for which make defines TSP_VERSION. */
#include "core/base/version.h"

const char tsp_version[] = TSP_VERSION;
const char tsp_version_text[] = "Perfetto v58.2 compatible (Tracespool " TSP_VERSION ")";
