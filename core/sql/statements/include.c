/* include.c: INCLUDE PERFETTO MODULE.
 *
 * A session remembers how far it has got in each module. So a module runs once, and one that failed
 * or was cancelled goes on from there, instead of tripping over what it has already created. */
#include <stdlib.h>

#include "core/sql/statements/forms.h"

enum { SUGGESTIONS = 3, COMPARED_BYTES = 100 };

typedef struct inclusion {
  tsp_source source;
  size_t offset;
  bool is_running;
} inclusion;

static inclusion *inclusion_of(tsp_interpreter *interpreter, const tsp_module *module) {
  void **slot = tsp_registry_slot(&interpreter->inclusions, tsp_str_of(module->name));
  if (!*slot) *slot = TSP_NEW(interpreter->catalog->memory, inclusion);
  inclusion *state = *slot;
  if (state->source.text.data != module->sql.data) /* Its package is new, or has been replaced. */
    *state = (inclusion){.source = {module->name, .text = module->sql}};
  return state;
}

static tsp_status run_module(tsp_interpreter *interpreter, inclusion *state, const tsp_site *caller,
                             tsp_error *err) {
  tsp_site site = {&state->source, state->offset, caller};
  state->is_running = true;
  tsp_status status = tsp_run_script(interpreter, &site, err);
  state->is_running = false;
  state->offset = site.offset;
  return status;
}

tsp_status tsp_include_prelude(tsp_interpreter *interpreter, tsp_error *err) {
  const tsp_module *prelude = tsp_library;
  while (strcmp(prelude->name, TSP_PRELUDE) != 0) prelude++;
  interpreter->is_starting = true;
  tsp_status status = run_module(interpreter, inclusion_of(interpreter, prelude), NULL, err);
  interpreter->is_starting = false;
  return status;
}

/* Levenshtein's. */
static size_t edit_distance(const char *a, const char *b) {
  size_t a_size = strnlen(a, COMPARED_BYTES);
  size_t b_size = strnlen(b, COMPARED_BYTES);
  size_t row[COMPARED_BYTES + 1];
  for (size_t j = 0; j <= b_size; j++) row[j] = j;
  for (size_t i = 1; i <= a_size; i++) {
    size_t diagonal = row[0];
    row[0] = i;
    for (size_t j = 1; j <= b_size; j++) {
      size_t replaced = diagonal + (a[i - 1] != b[j - 1]);
      diagonal = row[j];
      row[j] = TSP_MIN(replaced, TSP_MIN(row[j], row[j - 1]) + 1);
    }
  }
  return row[b_size];
}

typedef struct candidate {
  const char *name;
  size_t shared_parts, distance;
} candidate;

static int compare_candidates(const void *a, const void *b) {
  const candidate *left = a;
  const candidate *right = b;
  if (left->shared_parts != right->shared_parts)
    return left->shared_parts > right->shared_parts ? -1 : 1;
  if (left->distance != right->distance) return left->distance < right->distance ? -1 : 1;
  return strcmp(left->name, right->name);
}

/* The nearest modules are those in the same folders, and then those that are spelled most alike. */
static tsp_status refuse_unknown(const tsp_statement *statement, tsp_module_list modules,
                                 tsp_error *err) {
  const char *wanted = statement->definition.name;
  candidate *ranked = tsp_alloc(statement->memory, modules.count * sizeof *ranked);
  size_t count = 0;
  for (size_t i = 0; i < modules.count; i++) {
    if (tsp_module_is_private(modules.items[i])) continue;
    const char *name = modules.items[i]->name;
    candidate *next = &ranked[count++];
    *next = (candidate){name, 0, edit_distance(wanted, name)};
    for (size_t at = 0; name[at] && name[at] == wanted[at]; at++)
      next->shared_parts += name[at] == '.';
  }
  qsort(ranked, count, sizeof *ranked, compare_candidates);
  tsp_buffer nearest = {.memory = statement->memory};
  for (size_t i = 0; i < TSP_MIN(count, SUGGESTIONS); i++)
    tsp_buffer_printf(&nearest, "%s%s", i ? ", " : "", ranked[i].name);
  return tsp_fail_at(&statement->text, statement->definition.name_at, err,
                     "INCLUDE: unknown module '%.200s'. The nearest are: %s", wanted,
                     tsp_buffer_str(&nearest).data);
}

tsp_status tsp_include(tsp_statement *statement, tsp_error *err) {
  tsp_interpreter *interpreter = statement->interpreter;
  tsp_str wanted = tsp_str_of(statement->definition.name);
  bool is_wildcard = wanted.size && wanted.data[wanted.size - 1] == '*';
  wanted.size -= is_wildcard;
  tsp_site caller = tsp_text_site(&statement->text, statement->text.sql.data);
  tsp_module_list modules = tsp_packages_list(interpreter->packages, statement->memory);
  bool found = false;
  for (size_t i = 0; i < modules.count; i++) {
    tsp_str name = tsp_str_of(modules.items[i]->name);
    if (!(is_wildcard ? tsp_str_starts_with(name, wanted) : tsp_str_equal(name, wanted))) continue;
    found = true;
    inclusion *state = inclusion_of(interpreter, modules.items[i]);
    if (!state->is_running)
      TSP_TRY(run_module(interpreter, state, &caller, err));
    else if (!is_wildcard)
      return tsp_fail_at(&statement->text, statement->definition.name_at, err,
                         "INCLUDE: module '%s' includes itself", name.data);
  }
  return found ? TSP_OK : refuse_unknown(statement, modules, err);
}
