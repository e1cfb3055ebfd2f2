/* symbols.c: the targets that read the files which name a profile's addresses. */
#include "core/base/sync.h"
#include "core/symbols/advice.h"
#include "core/symbols/lists.h"
#include "tests/fuzz/targets/harness.h"

/* Not 256 addresses, at which the counters of coverage would wrap to 0. */
enum { ADDRESS_COUNT = 250, FIRST_CODE = 0x1000, CODE_STEP = 5 };

typedef struct reading {
  tsp_memory *memory;
  tsp_fuzz_input input;
  tsp_load_options options;
  tsp_search search;
  tsp_pool pool;
  tsp_interner strings;
  uint64_t addresses[ADDRESS_COUNT];
} reading;

static reading *start_reading(tsp_fuzz_input input) {
  tsp_memory *memory = tsp_memory_new();
  reading *self = TSP_NEW(memory, reading);
  self->memory = memory;
  self->input = input;
  tsp_search_init(&self->search, &self->options, memory);
  tsp_pool_init(&self->pool, memory);
  tsp_interner_init(&self->strings, &self->pool, tsp_mutex_new(memory), memory);
  return self;
}

/* Applies the rule to a stack and registers that are all known, and which point into that stack. */
static void apply(const tsp_rule *rule, tsp_str stack_bytes) {
  tsp_stack_copy stack = {0, stack_bytes};
  tsp_registers registers = {.known = UINT64_MAX};
  for (size_t i = 0; i < TSP_MOST_REGISTERS; i++) registers.values[i] = 8 * i;
  uint64_t cfa = rule->cfa_expression ? 0 : registers.values[rule->cfa_register];
  if (rule->cfa_expression) tsp_expression_cfa(rule->cfa_expression, &registers, &stack, &cfa);
  for (size_t i = 0; i < rule->saved_count; i++) registers.values[rule->saved[i].number] = 0;
  registers.values[rule->return_register] = 0;
  if (rule->expressions) tsp_expressions_apply(rule->expressions, cfa, &stack, &registers);
}

static void read_binary(reading *self, tsp_binary *binary, tsp_str bytes) {
  tsp_mapping mapping = {.end = bytes.size};
  for (size_t i = 0; i < ADDRESS_COUNT; i++) {
    /* Half are spread over the file, and half are close together where linkers put code. */
    uint64_t offset = i % 2 ? bytes.size * i / ADDRESS_COUNT : FIRST_CODE + CODE_STEP * i / 2;
    self->addresses[i] = tsp_binary_address(binary, &mapping, offset);
    for (tsp_arch arch = TSP_ARCH_X86_64; arch <= TSP_ARCH_ARM64; arch++) {
      const tsp_rule *rule = tsp_binary_rule(binary, arch, offset, self->memory);
      if (rule && !rule->is_root) apply(rule, bytes);
    }
  }
  tsp_lookups lookups = tsp_lookups_new(self->memory, self->addresses, ADDRESS_COUNT);
  tsp_memory *scratch = tsp_memory_new();
  tsp_binary_name(binary, lookups, &self->strings, scratch);
  binary->describers = 1;
  if (binary->has_dwarf) tsp_binary_describe(binary, lookups, &self->strings, scratch);
  tsp_memory_free(scratch);
}

static tsp_status read_elf(void *context, tsp_error *err) {
  (void)err;
  reading *self = context;
  tsp_binary *binary = TSP_NEW(self->memory, tsp_binary);
  *binary = (tsp_binary){
      &self->search, tsp_fuzz_write(self->memory, self->input.folder, "binary", self->input.bytes),
      "", .lock = tsp_mutex_new(self->memory)};
  if (tsp_binary_find(binary)) read_binary(self, binary, self->input.bytes);
  tsp_advise_on_binary(&(tsp_buffer){.memory = self->memory}, binary, 1);
  return TSP_OK;
}

void tsp_fuzz_elf(tsp_fuzz_input input) {
  if (!tsp_str_starts_with(input.bytes, TSP_STR("\177ELF"))) return;
  reading *self = start_reading(input);
  tsp_error err;
  (void)tsp_guard(read_elf, self, &err);
  tsp_memory_free(self->memory);
}

static tsp_lookups lookups_from(reading *self, uint64_t start) {
  for (size_t i = 0; i < ADDRESS_COUNT; i++) self->addresses[i] = start + i * i;
  return tsp_lookups_new(self->memory, self->addresses, ADDRESS_COUNT);
}

/* The input is read both as kallsyms and as a JIT compiler's map. */
void tsp_fuzz_symbol_lists(tsp_fuzz_input input) {
  const uint64_t kernel = 0xffffffff81000000U;
  const uint64_t module = 0xffffffffc0000000U;
  reading *self = start_reading(input);
  const char *path = tsp_fuzz_write(self->memory, input.folder, "perf-1.map", input.bytes);
  tsp_name_jit_code(&self->search, path, lookups_from(self, FIRST_CODE), &self->strings,
                    self->memory);
  self->options.symbols.kallsyms = path;
  self->search.is_upload = input.way % 2;
  tsp_kernel_part parts[] = {{"[kernel.kallsyms]_text", "", kernel, 0, lookups_from(self, kernel)},
                             {"/lib/ext4.ko", "", module, 0, lookups_from(self, module)}};
  tsp_name_kernel(&self->search, "", parts, TSP_COUNT_OF(parts), &self->strings, self->memory);
  tsp_memory_free(self->memory);
}
