/* rule.h: one row of DWARF call frame information, in a form that is quick to apply.
 *
 * Nearly every row says "the frame's address (CFA) is a register plus a constant, and these
 * registers are saved at constant distances from it". The rest need an expression. */
#pragma once

#include "core/symbols/unwind.h"

enum { TSP_MOST_REGISTERS = 33 };

/* Registers go by DWARF's numbers. */
typedef struct tsp_machine {
  uint8_t register_count, frame_pointer, stack_pointer, program_counter;
} tsp_machine;

static inline tsp_machine tsp_machine_of(tsp_arch arch) {
  return arch == TSP_ARCH_X86_64 ? (tsp_machine){17, 6, 7, 16} : (tsp_machine){33, 29, 31, 32};
}

typedef struct tsp_registers {
  uint64_t values[TSP_MOST_REGISTERS];
  uint64_t known; /* A bit for each. */
} tsp_registers;

typedef struct tsp_stack_copy {
  uint64_t address;
  tsp_str bytes;
} tsp_stack_copy;

static inline bool tsp_stack_read(const tsp_stack_copy *stack, uint64_t address, uint64_t *out) {
  uint64_t offset = address - stack->address;
  if (offset >= stack->bytes.size || stack->bytes.size - offset < sizeof *out) return false;
  memcpy(out, stack->bytes.data + offset, sizeof *out);
  return true;
}

typedef struct tsp_expression tsp_expression;

typedef struct tsp_saved_register {
  uint32_t number;
  int32_t offset; /* From the CFA. */
} tsp_saved_register;

typedef struct tsp_rule {
  bool is_root;   /* There is no caller. */
  bool is_signal; /* The "caller" was interrupted, so its address is not a return address. */
  uint8_t return_register, cfa_register, saved_count;
  int32_t cfa_offset;
  const tsp_expression *cfa_expression; /* If there is one, it gives the CFA. */
  const tsp_expression *expressions;    /* A list, for registers that are not simply saved. */
  tsp_saved_register saved[];
} tsp_rule;

/* Evaluates a rule's `cfa_expression`. False if it needs what the sample lacks. */
bool tsp_expression_cfa(const tsp_expression *expression, const tsp_registers *registers,
                        const tsp_stack_copy *stack, uint64_t *out);

/* Gives `registers` the caller's values for those in a rule's `expressions`. */
void tsp_expressions_apply(const tsp_expression *list, uint64_t cfa, const tsp_stack_copy *stack,
                           tsp_registers *registers);
