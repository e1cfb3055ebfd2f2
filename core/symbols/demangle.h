/* demangle.h: turns the linker's names of C++ and Rust functions back into the programmer's. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A short symbol can stand for gigabytes of text, so there is a limit. */
enum { TSP_DEMANGLED_MAX = 16 << 10 };

typedef struct tsp_demangled {
  size_t size;
  char text[TSP_DEMANGLED_MAX]; /* With no NUL after it. */
} tsp_demangled;

/* False if the symbol is not a mangled one, or if its name is past the limit. */
bool tsp_demangle(const char *symbol, tsp_demangled *out);

/* The same for profiles, where Rust's older names lose their hashes and escapes too. */
bool tsp_demangle_function(const char *symbol, tsp_demangled *out);
