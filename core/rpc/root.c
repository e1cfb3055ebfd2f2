#include "core/rpc/root.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/base/str.h"
#include "core/base/system.h"
#include "core/input/witness.h"

enum { PATH_SIZE = 4096, DELETE_CHARACTER = 0x7f };

/* No part is empty or starts with a dot, which rules out `..` and absolute paths. */
static bool is_plain(const char *name) {
  char before = '/';
  for (const char *at = name; *at; before = *at++)
    if ((unsigned char)*at < ' ' || *at == DELETE_CHARACTER || *at == '\\' ||
        (before == '/' && (*at == '.' || *at == '/')))
      return false;
  return before != '/' && !strstr(name, TSP_CACHE_SUFFIX) && !tsp_path_may_be_alias(name);
}

tsp_status tsp_root_examine(const char *root, const char *name, tsp_path_facts *out,
                            tsp_error *err) {
  char path[PATH_SIZE];
  if (strlen(name) > TSP_CAPTURE_NAME_LIMIT || !is_plain(name))
    return tsp_fail(err, TSP_BAD_INPUT,
                    "that is not the name of a capture: it must be a path down from the root, of "
                    "at most %d bytes, in which no part starts with a dot",
                    TSP_CAPTURE_NAME_LIMIT);
  if ((size_t)snprintf(path, sizeof path, "%s/%s", root, name) < sizeof path &&
      tsp_path_is_within(path, root) && tsp_path_examine(path, out, err) == TSP_OK &&
      out->kind != TSP_PATH_OTHER)
    return TSP_OK;
  return tsp_fail(err, TSP_BAD_INPUT, "there is no capture named '%s'", name);
}

static tsp_status add_children(tsp_memory *memory, const char *root, const char *folder,
                               tsp_listing *out, tsp_error *err) {
  tsp_names names;
  TSP_TRY(tsp_folder_list(memory, tsp_path_join(memory, root, folder), &names, err));
  for (size_t i = 0; i < names.count && !out->is_truncated; i++) {
    tsp_listed entry = {.name = tsp_path_join(memory, folder, names.items[i])};
    if (tsp_root_examine(root, entry.name, &entry.facts, err) != TSP_OK) continue;
    out->is_truncated = out->entries.count == TSP_LISTING_LIMIT;
    if (!out->is_truncated) *TSP_PUSH(memory, &out->entries) = entry;
  }
  return TSP_OK;
}

static int compare_names(const void *a, const void *b) {
  return strcmp(((const tsp_listed *)a)->name, ((const tsp_listed *)b)->name);
}

tsp_status tsp_root_list(tsp_memory *memory, const char *root, const char *folder, tsp_listing *out,
                         tsp_error *err) {
  *out = (tsp_listing){0};
  tsp_path_facts facts;
  if (*folder) TSP_TRY(tsp_root_examine(root, folder, &facts, err));
  TSP_TRY(add_children(memory, root, folder, out, err));
  /* Links to folders could form a cycle. A folder that cannot be read is listed, but empty. */
  for (size_t i = 0; i < out->entries.count && !out->is_truncated; i++) {
    tsp_listed entry = out->entries.items[i];
    if (entry.facts.kind == TSP_PATH_FOLDER && !entry.facts.is_link)
      (void)add_children(memory, root, entry.name, out, err);
  }
  if (out->entries.count)
    qsort(out->entries.items, out->entries.count, sizeof(tsp_listed), compare_names);
  return TSP_OK;
}
