/* find.h: what the rest of this folder needs of the search for files, beyond binary.h. */
#pragma once

#include "core/symbols/elf/file.h"

/* The file of DWARF that dwz moved out of `owner`, which names it by a path and a build id. */
tsp_elf *tsp_find_shared_dwarf(const tsp_search *search, const tsp_elf *owner, const char *link,
                               const char *build_id, tsp_memory *memory);

typedef enum tsp_download { TSP_DOWNLOAD_CODE, TSP_DOWNLOAD_DEBUG } tsp_download;

/* Asks the servers in DEBUGINFOD_URLS, if --debuginfod was given, and appends the file's path. */
void tsp_debuginfod_fetch(const tsp_search *search, tsp_download what, const char *build_id,
                          tsp_paths *out, tsp_memory *memory);
