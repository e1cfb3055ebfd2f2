#include "core/rpc/arguments.h"

#include <stdlib.h>

#include "core/rpc/wire.h"

static tsp_value value_of(const Tsp__Pb__Parameter *given) {
  switch (given->value_case) {
    case TSP__PB__PARAMETER__VALUE_INTEGER:
      return (tsp_value){TSP_VALUE_INTEGER, .integer = given->integer};
    case TSP__PB__PARAMETER__VALUE_REAL:
      if (given->real != given->real) break; /* SQL has no NaN. */
      return (tsp_value){TSP_VALUE_REAL, .real = given->real};
    case TSP__PB__PARAMETER__VALUE_TEXT:
      return (tsp_value){TSP_VALUE_TEXT, .bytes = tsp_wire_bytes(given->text)};
    case TSP__PB__PARAMETER__VALUE_BLOB:
      return (tsp_value){TSP_VALUE_BLOB, .bytes = tsp_wire_bytes(given->blob)};
    default: break;
  }
  return (tsp_value){.type = TSP_VALUE_NULL};
}

static int compare_names(const void *a, const void *b) {
  return strcmp(((const tsp_named_value *)a)->name, ((const tsp_named_value *)b)->name);
}

static tsp_status sort_names(tsp_named_value *named, size_t count, tsp_error *err) {
  qsort(named, count, sizeof *named, compare_names);
  for (size_t i = 1; i < count; i++)
    if (compare_names(&named[i - 1], &named[i]) == 0)
      return tsp_fail(err, TSP_BAD_INPUT, "the parameter '%s' is given twice", named[i].name);
  return TSP_OK;
}

tsp_status tsp_parameters_read(const tsp_query_arguments *arguments, tsp_parameters *out,
                               tsp_error *err) {
  *out = (tsp_parameters){0};
  size_t count = arguments->parameter_count;
  if (count == 0) return TSP_OK;
  tsp_value *positional = calloc(count, sizeof *positional);
  tsp_named_value *named = calloc(count, sizeof *named);
  *out = (tsp_parameters){.positional = positional, .named = named};
  for (size_t i = 0; positional && named && i < count; i++) {
    const Tsp__Pb__Parameter *given = arguments->parameters[i];
    if (given->name && *given->name)
      named[out->named_count++] =
          (tsp_named_value){given->name + (strchr(":@$", *given->name) != NULL), value_of(given)};
    else
      positional[out->positional_count++] = value_of(given);
  }
  tsp_status status =
      positional && named ? sort_names(named, out->named_count, err) : tsp_fail_no_memory(err);
  if (status != TSP_OK) tsp_parameters_release(out);
  return status;
}

void tsp_parameters_release(tsp_parameters *parameters) {
  free((void *)parameters->positional);
  free((void *)parameters->named);
}
