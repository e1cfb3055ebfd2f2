#include "core/sql/parameters.h"

#include <stdlib.h>

#include "core/sql/connection.h"
#include "core/sql/values.h"

static int compare_name(const void *name, const void *entry) {
  return strcmp(name, ((const tsp_named_value *)entry)->name);
}

const tsp_value *tsp_parameters_find(const tsp_parameters *parameters, size_t number,
                                     const char *spelling) {
  if (!spelling || *spelling == '?')
    return number <= parameters->positional_count ? &parameters->positional[number - 1] : NULL;
  if (!parameters->named_count) return NULL;
  const tsp_named_value *found = bsearch(spelling + 1, parameters->named, parameters->named_count,
                                         sizeof *found, compare_name);
  return found ? &found->value : NULL;
}

tsp_status tsp_parameters_bind(const tsp_parameters *parameters, sqlite3_stmt *statement,
                               tsp_error *err) {
  int count = parameters ? sqlite3_bind_parameter_count(statement) : 0;
  for (int number = 1; number <= count; number++) {
    const char *spelling = sqlite3_bind_parameter_name(statement, number);
    const tsp_value *value = tsp_parameters_find(parameters, (size_t)number, spelling);
    if (!value && spelling)
      return tsp_fail(err, TSP_BAD_INPUT, "no value was given for the parameter %s", spelling);
    if (!value)
      return tsp_fail(err, TSP_BAD_INPUT, "no value was given for parameter number %d", number);
    TSP_TRY(tsp_connection_check(sqlite3_db_handle(statement),
                                 tsp_sqlite_bind(statement, number, *value), err));
  }
  return TSP_OK;
}
