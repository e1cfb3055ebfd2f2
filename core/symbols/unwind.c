/* unwind.c: see unwind.h. A frame costs a hash lookup for its rule and a load for each saved
 * register. Only a thread's first visit to an address takes a lock and asks libdw. */
#include "core/symbols/unwind.h"

#include "core/symbols/binary.h"

/* Perfetto's words for why a stack is incomplete. */
static const char past_the_copy[] = "memory_invalid";
static const char no_rule[] = "unwind_info";
static const char no_mapping[] = "invalid_map";
static const char no_progress[] = "repeated_frame";
static const char too_deep[] = "max_frames_exceeded";
static const char unsupported[] = "unsupported";

/* Pointer authentication signs ARM64's return addresses in the bits above these. */
#define ARM64_ADDRESS_MASK ((1ULL << 48) - 1)

struct tsp_unwinder {
  tsp_map rules; /* From a binary, and an offset in it, to a rule. */
  uint64_t addresses[TSP_UNWIND_MOST_FRAMES];
};

typedef struct walk {
  tsp_arch arch;
  tsp_machine machine;
  tsp_stack_copy stack;
  tsp_registers registers;
  bool is_interrupted;   /* The program counter is not a return address. */
  bool follows_pointers; /* The last step was along a frame pointer. */
  const char *error;
} walk;

tsp_arch tsp_arch_of(tsp_str recorded, const tsp_symbol_options *options) {
  uv_utsname_t host;
  if (!recorded.size && options->arch) recorded = tsp_str_of(options->arch);
  if (!recorded.size && uv_os_uname(&host) == 0) recorded = tsp_str_of(host.machine);
  if (tsp_str_is(recorded, "x86_64") || tsp_str_is(recorded, "amd64")) return TSP_ARCH_X86_64;
  if (tsp_str_is(recorded, "aarch64") || tsp_str_is(recorded, "arm64")) return TSP_ARCH_ARM64;
  return TSP_ARCH_OTHER;
}

tsp_unwinder *tsp_unwinder_new(tsp_memory *memory) {
  tsp_unwinder *unwinder = TSP_NEW(memory, tsp_unwinder);
  unwinder->rules.memory = memory;
  return unwinder;
}

static void read_registers(const tsp_user_state *state, tsp_registers *out) {
  /* DWARF's number for each of perf's. ARM64's are the same in both. */
  enum { NONE = TSP_MOST_REGISTERS };
  static const uint8_t x86_64[] = {0,    3,    2,    1,    4, 5, 6,  7,  16, NONE, NONE, NONE,
                                   NONE, NONE, NONE, NONE, 8, 9, 10, 11, 12, 13,   14,   15};
  const char *value = state->registers;
  for (uint64_t mask = state->register_mask; mask; mask &= mask - 1, value += sizeof(uint64_t)) {
    unsigned number = (unsigned)__builtin_ctzll(mask);
    if (state->arch == TSP_ARCH_X86_64) number = number < sizeof x86_64 ? x86_64[number] : NONE;
    if (number >= NONE) continue;
    memcpy(&out->values[number], value, sizeof(uint64_t));
    out->known |= 1ULL << number;
  }
}

static bool is_known(const walk *self, unsigned number) {
  return self->registers.known >> number & 1;
}

static const tsp_rule *rule_at(tsp_unwinder *unwinder, tsp_arch arch, const tsp_code_range *code,
                               uint64_t address) {
  static const tsp_rule none;
  if (!code->binary) return NULL;
  uint64_t offset = address - code->start + code->file_offset;
  uint64_t owner = (uintptr_t)code->binary + arch;
  const tsp_rule *rule = tsp_map_get_pointer(&unwinder->rules, offset, owner);
  if (TSP_UNLIKELY(!rule)) {
    rule = tsp_binary_rule(code->binary, arch, offset, unwinder->rules.memory);
    tsp_map_set_pointer(&unwinder->rules, offset, owner, rule ? rule : &none);
  }
  return rule == &none ? NULL : rule;
}

static bool stop(walk *self, const char *error) {
  self->error = error;
  return false;
}

/* Each step leaves the caller's registers, or returns false. */
static bool step_by_rule(walk *self, const tsp_rule *rule) {
  if (rule->is_root) return false;
  tsp_registers *registers = &self->registers;
  uint64_t *values = registers->values;
  uint64_t cfa = values[rule->cfa_register] + (uint64_t)(int64_t)rule->cfa_offset;
  if (rule->cfa_expression
          ? !tsp_expression_cfa(rule->cfa_expression, registers, &self->stack, &cfa)
          : !is_known(self, rule->cfa_register))
    return stop(self, past_the_copy);

  /* Only a function that was interrupted can have no frame, and only a signal changes stacks. */
  uint64_t callee_sp = values[self->machine.stack_pointer];
  if (!rule->is_signal && cfa < callee_sp + !self->is_interrupted) return stop(self, no_progress);

  if (rule->expressions) tsp_expressions_apply(rule->expressions, cfa, &self->stack, registers);
  for (const tsp_saved_register *at = rule->saved; at < rule->saved + rule->saved_count; at++) {
    uint64_t address = cfa + (uint64_t)(int64_t)at->offset;
    /* In an epilogue, the rule still tells of slots below the stack that have been popped. */
    if (tsp_stack_read(&self->stack, address, &values[at->number]))
      registers->known |= 1ULL << at->number;
    else if (address >= self->stack.address || at->number == rule->return_register)
      registers->known &= ~(1ULL << at->number);
  }
  if (!is_known(self, rule->return_register)) return stop(self, past_the_copy);
  values[self->machine.program_counter] = values[rule->return_register];
  values[self->machine.stack_pointer] = cfa;
  self->is_interrupted = rule->is_signal;
  self->follows_pointers = false;
  return true;
}

/* On both machines, the frame pointer is the address of the caller's and of the return address. */
static bool step_by_pointer(walk *self) {
  uint64_t *values = self->registers.values;
  tsp_machine machine = self->machine;
  uint64_t frame = values[machine.frame_pointer];
  if (frame == 0 && self->follows_pointers) return false;
  if (!is_known(self, machine.frame_pointer) || frame < values[machine.stack_pointer])
    return stop(self, no_rule);
  if (!tsp_stack_read(&self->stack, frame, &values[machine.frame_pointer]) ||
      !tsp_stack_read(&self->stack, frame + 8, &values[machine.program_counter]))
    return stop(self, self->follows_pointers ? past_the_copy : no_rule);
  values[machine.stack_pointer] = frame + 16;
  self->is_interrupted = false;
  self->follows_pointers = true;
  return true;
}

static bool step(walk *self, const tsp_rule *rule) {
  /* ARM64 may keep that pair anywhere in a frame, so it does not tell the stack pointer. */
  bool lacks_sp = self->arch == TSP_ARCH_ARM64 && self->follows_pointers;
  if (rule && (!lacks_sp || rule->is_root || rule->cfa_register == self->machine.frame_pointer))
    return step_by_rule(self, rule);
  return step_by_pointer(self);
}

tsp_unwound tsp_unwind(tsp_unwinder *unwinder, const tsp_user_state *state) {
  tsp_unwound out = {.addresses = unwinder->addresses, .error = unsupported};
  if (state->arch == TSP_ARCH_OTHER) return out;
  walk self = {.arch = state->arch, .machine = tsp_machine_of(state->arch), .is_interrupted = true};
  read_registers(state, &self.registers);
  if (!is_known(&self, self.machine.program_counter) ||
      !is_known(&self, self.machine.stack_pointer))
    return out;
  self.stack = (tsp_stack_copy){self.registers.values[self.machine.stack_pointer], state->stack};

  tsp_code_range code = {0};
  for (;;) {
    uint64_t pc = self.registers.values[self.machine.program_counter];
    if (state->arch == TSP_ARCH_ARM64) pc &= ARM64_ADDRESS_MASK;
    if (pc == 0) break;
    uint64_t address = pc - !self.is_interrupted; /* A call may be the last of its function. */
    if ((address < code.start || address >= code.end) &&
        !state->find_code(state->context, address, &code)) {
      code = (tsp_code_range){0};
      if (out.count) self.error = self.follows_pointers ? no_rule : no_mapping;
    }
    if (out.count == TSP_UNWIND_MOST_FRAMES) self.error = too_deep;
    if (self.error) break;
    const tsp_rule *rule = rule_at(unwinder, self.arch, &code, address);
    /* No call led to these two, so they are moved on by the byte that will be taken off. */
    bool is_exact = self.is_interrupted || (rule && rule->is_signal);
    unwinder->addresses[out.count] = pc + (out.count && is_exact);
    out.count++;
    if (!step(&self, rule)) break;
  }
  out.error = self.error;
  return out;
}
