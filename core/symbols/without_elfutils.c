/* without_elfutils.c: binary.h for a build that has no libdw. No ELF file is ever found. */
#include "core/symbols/binary.h"

#ifndef TSP_HAVE_libdw
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters, readability-non-const-parameter) */

const bool tsp_has_elfutils = false;

const char *tsp_debuginfod_obstacle(void) {
  return NULL;
}

bool tsp_binary_find(tsp_binary *binary) {
  return false;
}

uint64_t tsp_binary_address(const tsp_binary *binary, const tsp_mapping *mapping, uint64_t rel_pc) {
  return 0;
}

uint64_t tsp_binary_symbol(const tsp_binary *binary, const char *name) {
  return 0;
}

void tsp_binary_name(const tsp_binary *binary, tsp_lookups lookups, tsp_interner *strings,
                     tsp_memory *scratch) {}

void tsp_binary_describe(tsp_binary *binary, tsp_lookups lookups, tsp_interner *strings,
                         tsp_memory *scratch) {}

const tsp_rule *tsp_binary_rule(tsp_binary *binary, tsp_arch arch, uint64_t file_offset,
                                tsp_memory *memory) {
  return NULL;
}

bool tsp_expression_cfa(const tsp_expression *expression, const tsp_registers *registers,
                        const tsp_stack_copy *stack, uint64_t *out) {
  return false;
}

void tsp_expressions_apply(const tsp_expression *list, uint64_t cfa, const tsp_stack_copy *stack,
                           tsp_registers *registers) {}

/* NOLINTEND(misc-unused-parameters, readability-non-const-parameter) */
#endif
