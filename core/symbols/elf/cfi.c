/* cfi.c: turns libdw's call frame information into rules, and evaluates the few that hold
 * expressions: those of PLT stubs, signal frames and realigned stacks. See binary.h and rule.h. */
#include "core/symbols/binary.h"

#ifdef TSP_HAVE_libdw
#include <dwarf.h>
#include <stdlib.h>

#include "core/symbols/elf/file.h"

enum { MOST_OPERANDS = 16, ENTRY_CODE_BYTES = 96 };

struct tsp_expression {
  const tsp_expression *next;
  unsigned target; /* The register that it gives. */
  size_t count;
  Dwarf_Op operations[];
};

typedef struct tsp_cfi {
  Dwarf_CFI *eh_frame, *debug_frame;
  bool tried_debug_frame;
} tsp_cfi;

typedef struct request {
  tsp_binary *binary;
  tsp_arch arch;
  uint64_t file_offset;
  tsp_memory *memory;
  Dwarf_Frame *frame; /* From malloc(). */
  const tsp_rule *rule;
} request;

static void end_cfi(void *cfi) {
  dwarf_cfi_end(cfi);
}

static Dwarf_CFI *open_debug_frame(const tsp_elf *file, tsp_memory *memory) {
  if (!tsp_elf_section(file, ".debug_frame", NULL) && !tsp_elf_section(file, ".zdebug_frame", NULL))
    return NULL;
  return dwarf_getcfi(
      tsp_elf_dwarf(tsp_elf_open_for_dwarf(file, TSP_DWARF_FOR_UNWINDING, memory), memory));
}

static bool find_frame(tsp_binary *binary, uint64_t address, Dwarf_Frame **out) {
  tsp_memory *memory = binary->search->memory;
  if (!binary->cfi) {
    binary->cfi = TSP_NEW(memory, tsp_cfi);
    binary->cfi->eh_frame = dwarf_getcfi_elf(binary->code->elf);
    tsp_memory_defer(memory, end_cfi, binary->cfi->eh_frame);
  }
  tsp_cfi *cfi = binary->cfi;
  if (dwarf_cfi_addrframe(cfi->eh_frame, address, out) == 0) return true;
  if (!cfi->tried_debug_frame) {
    cfi->tried_debug_frame = true;
    cfi->debug_frame = open_debug_frame(binary->code, memory);
    if (!cfi->debug_frame) cfi->debug_frame = open_debug_frame(binary->debug, memory);
  }
  return dwarf_cfi_addrframe(cfi->debug_frame, address, out) == 0;
}

static tsp_expression *copy_expression(const Dwarf_Op *operations, size_t count,
                                       tsp_memory *memory) {
  tsp_expression *copy = tsp_alloc(memory, sizeof *copy + count * sizeof *operations);
  copy->count = count;
  memcpy(copy->operations, operations, count * sizeof *operations);
  return copy;
}

static bool fits_offset(Dwarf_Word number) {
  return (int64_t)number == (int32_t)number;
}

static tsp_rule *make_rule(Dwarf_Frame *frame, tsp_machine machine, tsp_memory *memory) {
  tsp_rule rule = {0};
  int return_register = dwarf_frame_info(frame, NULL, NULL, &rule.is_signal);
  Dwarf_Op *operations = NULL;
  size_t count = 0;
  if (return_register < 0 || return_register >= machine.register_count ||
      dwarf_frame_cfa(frame, &operations, &count) != 0 || count == 0)
    return NULL;
  rule.return_register = (uint8_t)return_register;
  if (count == 1 && operations->atom == DW_OP_bregx &&
      operations->number < machine.register_count && fits_offset(operations->number2)) {
    rule.cfa_register = (uint8_t)operations->number;
    rule.cfa_offset = (int32_t)operations->number2;
  } else {
    rule.cfa_expression = copy_expression(operations, count, memory);
  }

  tsp_saved_register saved[TSP_MOST_REGISTERS];
  for (unsigned number = 0; number < machine.register_count; number++) {
    Dwarf_Op room[3];
    if (number == machine.stack_pointer) continue; /* It is the CFA. */
    if (dwarf_frame_register(frame, (int)number, room, &operations, &count) != 0) return NULL;
    if (count == 0) { /* Unchanged, or with `operations` set, undefined. */
      rule.is_root |= number == rule.return_register && operations;
      continue;
    }
    Dwarf_Word offset = count == 2 ? operations[1].number : 0;
    if (operations->atom == DW_OP_call_frame_cfa && fits_offset(offset) &&
        (count == 1 || (count == 2 && operations[1].atom == DW_OP_plus_uconst))) {
      saved[rule.saved_count++] = (tsp_saved_register){number, (int32_t)offset};
      continue;
    }
    tsp_expression *expression = copy_expression(operations, count, memory);
    expression->target = number;
    expression->next = rule.expressions;
    rule.expressions = expression;
  }
  tsp_rule *kept = tsp_alloc(memory, sizeof rule + rule.saved_count * sizeof *saved);
  *kept = rule;
  memcpy(kept->saved, saved, rule.saved_count * sizeof *saved);
  return kept;
}

/* The dynamic loader's first instructions, where a process starts, have no rules. */
static bool is_loader(const char *path) {
  return tsp_str_starts_with(tsp_str_of(tsp_file_name(path)), TSP_STR("ld-"));
}

static void answer(void *context) {
  request *asked = context;
  tsp_binary *binary = asked->binary;
  GElf_Half machine = asked->arch == TSP_ARCH_X86_64 ? EM_X86_64 : EM_AARCH64;
  if (!tsp_binary_find(binary) || !binary->code || binary->code->machine != machine) return;
  uint64_t address = tsp_elf_address(binary->code, asked->file_offset);
  static const tsp_rule root = {.is_root = true};
  if (!address) return;
  if (find_frame(binary, address, &asked->frame))
    asked->rule = make_rule(asked->frame, tsp_machine_of(asked->arch), asked->memory);
  else if (is_loader(binary->path) && address - binary->code->entry < ENTRY_CODE_BYTES)
    asked->rule = &root;
}

const tsp_rule *tsp_binary_rule(tsp_binary *binary, tsp_arch arch, uint64_t file_offset,
                                tsp_memory *memory) {
  request asked = {binary, arch, file_offset, .memory = memory};
  bool completed = tsp_run_locked(binary->lock, answer, &asked);
  free(asked.frame);
  if (!completed) tsp_out_of_memory();
  return asked.rule;
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right) {
  switch (atom) {
    case DW_OP_plus: *left += right; break;
    case DW_OP_minus: *left -= right; break;
    case DW_OP_mul: *left *= right; break;
    case DW_OP_and: *left &= right; break;
    case DW_OP_or: *left |= right; break;
    case DW_OP_shl: *left = right < 64 ? *left << right : 0; break;
    case DW_OP_shr: *left = right < 64 ? *left >> right : 0; break;
    case DW_OP_ge: *left = (int64_t)*left >= (int64_t)right; break;
    case DW_OP_lt: *left = (int64_t)*left < (int64_t)right; break;
    default: return false;
  }
  return true;
}

typedef struct evaluation {
  const tsp_registers *registers;
  const tsp_stack_copy *stack;
  uint64_t cfa;
  uint64_t operands[MOST_OPERANDS];
  size_t depth;
  bool is_value; /* The result is the register's value, not the address of that. */
} evaluation;

static bool push(evaluation *self, uint64_t value) {
  if (self->depth == MOST_OPERANDS) return false;
  self->operands[self->depth++] = value;
  return true;
}

static bool push_register(evaluation *self, uint64_t number, uint64_t offset) {
  return number < TSP_MOST_REGISTERS && (self->registers->known >> number & 1) &&
         push(self, self->registers->values[number] + offset);
}

static bool perform(evaluation *self, const Dwarf_Op *operation) {
  uint8_t atom = operation->atom;
  if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) return push(self, atom - DW_OP_lit0);
  if (atom >= DW_OP_const1u && atom <= DW_OP_consts) return push(self, operation->number);
  if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
    return push_register(self, atom - DW_OP_breg0, operation->number);
  if (atom == DW_OP_bregx) return push_register(self, operation->number, operation->number2);
  if (atom == DW_OP_call_frame_cfa) return push(self, self->cfa);
  self->is_value |= atom == DW_OP_regx || atom == DW_OP_stack_value;
  if (atom == DW_OP_regx) return push_register(self, operation->number, 0);
  if (self->depth == 0) return false;
  uint64_t *top = &self->operands[self->depth - 1];
  switch (atom) {
    case DW_OP_stack_value: return true;
    case DW_OP_plus_uconst: return combine(DW_OP_plus, top, operation->number);
    case DW_OP_deref: return tsp_stack_read(self->stack, *top, top);
    case DW_OP_dup: return push(self, *top);
    case DW_OP_drop: self->depth--; return true;
    default: return --self->depth && combine(atom, top - 1, *top);
  }
}

static bool evaluate(evaluation *self, const tsp_expression *expression, uint64_t *out) {
  for (size_t i = 0; i < expression->count; i++)
    if (!perform(self, &expression->operations[i])) return false;
  if (self->depth) *out = self->operands[self->depth - 1];
  return self->depth;
}

bool tsp_expression_cfa(const tsp_expression *expression, const tsp_registers *registers,
                        const tsp_stack_copy *stack, uint64_t *out) {
  return evaluate(&(evaluation){.registers = registers, .stack = stack}, expression, out);
}

void tsp_expressions_apply(const tsp_expression *list, uint64_t cfa, const tsp_stack_copy *stack,
                           tsp_registers *registers) {
  const tsp_registers callee = *registers;
  for (; list; list = list->next) {
    evaluation self = {.registers = &callee, .stack = stack, .cfa = cfa};
    uint64_t *value = &registers->values[list->target];
    bool known =
        evaluate(&self, list, value) && (self.is_value || tsp_stack_read(stack, *value, value));
    registers->known = (registers->known & ~(1ULL << list->target)) | (uint64_t)known
                                                                          << list->target;
  }
}
#endif
