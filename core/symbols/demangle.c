/* demangle.c: see demangle.h. libiberty does the work. */
#include "core/symbols/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

typedef struct output {
  tsp_demangled *name;
  jmp_buf too_long; /* The demanglers cannot be told to stop. They work on the stack. */
} output;

static void append(const char *text, size_t size, void *context) {
  output *out = context;
  if (size > TSP_DEMANGLED_MAX - out->name->size) longjmp(out->too_long, 1);
  if (size) memcpy(out->name->text + out->name->size, text, size);
  out->name->size += size;
}

typedef int demangler(const char *symbol, int options, demangle_callbackref put, void *context);

static bool run(demangler *demangle, const char *symbol, int options, tsp_demangled *out) {
  output sink = {.name = out};
  out->size = 0;
  if (setjmp(sink.too_long)) return false;
  return demangle(symbol, options, append, &sink);
}

bool tsp_demangle(const char *symbol, tsp_demangled *out) {
  if (strncmp(symbol, "_R", 2) == 0) return run(rust_demangle_callback, symbol, 0, out);
  /* Apple's linker adds an underscore. */
  const char *itanium = strncmp(symbol, "__Z", 3) == 0 ? symbol + 1 : symbol;
  return run(cplus_demangle_v3_callback, itanium, DMGL_PARAMS | DMGL_ANSI, out);
}

bool tsp_demangle_function(const char *symbol, tsp_demangled *out) {
  return run(rust_demangle_callback, symbol, 0, out) || tsp_demangle(symbol, out);
}
