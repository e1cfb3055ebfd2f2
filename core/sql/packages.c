/* packages.c: see packages.h. */
#include "core/sql/packages.h"

#include <stdlib.h>

#include "core/base/c_string.h"

typedef struct package {
  const struct package *older; /* In this set or in its base. */
  const char *name;
  tsp_module *modules;
  size_t count;
} package;

struct tsp_packages {
  tsp_memory *memory;
  const package *newest;
};

tsp_status tsp_packages_new(const tsp_packages *base, tsp_packages **out, tsp_error *err) {
  tsp_memory *memory = tsp_memory_new();
  *out = memory ? tsp_try_alloc(memory, sizeof **out) : NULL;
  if (!*out) {
    tsp_memory_free(memory);
    return tsp_fail_no_memory(err);
  }
  **out = (tsp_packages){memory, base ? base->newest : NULL};
  return TSP_OK;
}

void tsp_packages_free(tsp_packages *packages) {
  if (packages) tsp_memory_free(packages->memory);
}

/* Whether `name` is `prefix`, or goes on from it with a dot. */
static bool is_under(const char *name, tsp_str prefix) {
  return strncmp(name, prefix.data, prefix.size) == 0 &&
         (name[prefix.size] == '\0' || name[prefix.size] == '.');
}

/* The newest package that the name belongs to, or NULL. */
static const package *find_owner(const tsp_packages *packages, const char *name) {
  const package *owner = packages ? packages->newest : NULL;
  while (owner && !is_under(name, tsp_str_of(owner->name))) owner = owner->older;
  return owner;
}

static int compare_modules(const void *a, const void *b) {
  return strcmp((*(const tsp_module *const *)a)->name, (*(const tsp_module *const *)b)->name);
}

tsp_module_list tsp_packages_list(const tsp_packages *packages, tsp_memory *memory) {
  tsp_module_list list = {0};
  for (const tsp_module *module = tsp_library; module->name; module++)
    if (!find_owner(packages, module->name)) *TSP_PUSH(memory, &list) = module;
  for (const package *added = packages ? packages->newest : NULL; added; added = added->older)
    for (size_t i = 0; i < added->count; i++)
      if (find_owner(packages, added->modules[i].name) == added)
        *TSP_PUSH(memory, &list) = &added->modules[i];
  if (list.count) qsort((void *)list.items, list.count, sizeof *list.items, compare_modules);
  return list;
}

static bool is_taken(const tsp_packages *packages, const char *name) {
  for (const tsp_module *module = tsp_library; module->name; module++)
    if (is_under(module->name, tsp_str_of(name))) return true;
  for (const package *added = packages->newest; added; added = added->older)
    if (is_under(added->name, tsp_str_of(name))) return true;
  return find_owner(packages, name) != NULL;
}

typedef struct addition {
  tsp_packages *packages;
  const char *name;
  const tsp_module *modules;
  size_t count;
} addition;

static tsp_status copy_package(void *context, tsp_error *err) {
  (void)err;
  const addition *given = context;
  tsp_memory *memory = given->packages->memory;
  package *copy = TSP_NEW(memory, package);
  *copy = (package){given->packages->newest, tsp_c_string(memory, tsp_str_of(given->name)),
                    tsp_alloc(memory, given->count * sizeof(tsp_module)), given->count};
  for (size_t i = 0; i < given->count; i++) {
    const tsp_module *module = &given->modules[i];
    copy->modules[i] = (tsp_module){tsp_c_string(memory, tsp_str_of(module->name)),
                                    {tsp_c_string(memory, module->sql), module->sql.size}};
  }
  given->packages->newest = copy;
  return TSP_OK;
}

tsp_status tsp_packages_add(tsp_packages *packages, const char *name, const tsp_module *modules,
                            size_t count, bool may_replace, tsp_error *err) {
  if (!*name) return tsp_fail(err, TSP_BAD_INPUT, "a package needs a name");
  if (!may_replace && is_taken(packages, name))
    return tsp_fail(err, TSP_BAD_INPUT,
                    "package '%s' is already registered: choose another name, or override it",
                    name);
  for (size_t i = 0; i < count; i++)
    if (!is_under(modules[i].name, tsp_str_of(name)))
      return tsp_fail(err, TSP_BAD_INPUT,
                      "module '%s' must start with the name of its package, '%s'", modules[i].name,
                      name);
  return tsp_guard(copy_package, &(addition){packages, name, modules, count}, err);
}
