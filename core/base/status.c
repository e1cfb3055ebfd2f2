#include "core/base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void tsp_error_set(tsp_error *err, const char *format, ...) {
  tsp_error worded;
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(worded.message, sizeof worded.message, format, arguments);
  va_end(arguments);
  memcpy(err->message, worded.message, strlen(worded.message) + 1);
}
