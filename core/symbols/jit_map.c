/* jit_map.c: reads perf-PID.map, in which a line is "START SIZE NAME". See lists.h. */
#include <fnmatch.h>

#include "core/symbols/lists.h"

bool tsp_is_jit_map(tsp_str path) {
  return fnmatch("perf-[0-9]*.map", tsp_file_name(path.data), 0) == 0;
}

bool tsp_name_jit_code(tsp_search *search, const char *path, tsp_lookups lookups,
                       tsp_interner *strings, tsp_memory *scratch) {
  tsp_paths paths = {0};
  tsp_search_by_name(search, tsp_file_name(path), &paths, scratch);
  if (*search->sysroot || tsp_search_is_at_home(search))
    *TSP_PUSH(scratch, &paths) = tsp_text(scratch, "%s/%s", search->sysroot, path);
  tsp_str text = {0};
  for (size_t i = 0; i < paths.count && !text.data; i++)
    if (tsp_search_allows(search, paths.items[i]))
      text = tsp_read_regular(search, paths.items[i], scratch);
  if (!text.data) return false;

  const tsp_lookup *end = lookups.items + lookups.count;
  while (text.size) {
    tsp_str line = tsp_take_line(&text);
    uint64_t start = 0;
    uint64_t size = 0;
    if (!tsp_take_hex(&line, &start) || !tsp_take_hex(&line, &size)) continue;
    /* Where memory has been used again, the last line wins. */
    for (tsp_lookup *at = tsp_lookups_from(lookups, start); at < end && at->address - start < size;
         at++)
      at->function.name = line;
  }
  tsp_lookups_settle(lookups, strings);
  return true;
}
