/* A batch holds, for each sample, its tsp_perf_user_stack, its registers and, unless they are in
 * the file, its bytes. */
#include "core/import/perf/user_stacks.h"

#include <zstd.h>

#include "core/base/parallel.h"
#include "core/symbols/unwind.h"

enum { BATCH_SAMPLES = 64, COMPRESSION_LEVEL = -4, MOST_THREADS = 32 };

typedef struct tsp_perf_batch {
  struct tsp_perf_batch *next;
  void *compressed;
  size_t compressed_size, size, count;
  tsp_perf_unwound results[BATCH_SAMPLES];
} batch;

static bool is_in_file(const tsp_perf_user_stacks *stacks, const tsp_perf_user_stack *stack) {
  return stacks->file && stack->offset;
}

static void free_compressor(void *compressor) {
  ZSTD_freeCCtx(compressor);
}

void tsp_perf_stack_writer_flush(tsp_perf_stack_writer *writer) {
  batch *full = writer->batch;
  if (!full) return;
  tsp_memory *memory = writer->compressed.memory = writer->open.memory;
  if (!writer->compressor) {
    writer->compressor = ZSTD_createCCtx();
    if (!writer->compressor) tsp_out_of_memory();
    tsp_memory_defer(memory, free_compressor, writer->compressor);
  }
  full->size = writer->open.size;
  size_t room = ZSTD_compressBound(full->size);
  uint8_t *out = tsp_buffer_reserve(&writer->compressed, room);
  full->compressed_size = ZSTD_compressCCtx(writer->compressor, out, room, writer->open.data,
                                            full->size, COMPRESSION_LEVEL);
  if (ZSTD_isError(full->compressed_size)) tsp_out_of_memory(); /* The only way that it can fail. */
  full->compressed = memcpy(tsp_alloc(memory, full->compressed_size), out, full->compressed_size);
  full->next = atomic_exchange(&writer->stacks->batches, full);
  writer->batch = NULL;
  writer->open.size = 0;
}

const tsp_perf_unwound *tsp_perf_put_aside(tsp_perf_stack_writer *writer,
                                           const tsp_perf_user_stack *stack) {
  if (writer->batch && writer->batch->count == BATCH_SAMPLES) tsp_perf_stack_writer_flush(writer);
  if (!writer->batch) writer->batch = TSP_NEW(writer->open.memory, batch);
  tsp_buffer_append(&writer->open, (tsp_str){(const char *)stack, sizeof *stack});
  tsp_buffer_append(&writer->open, stack->registers);
  if (!is_in_file(writer->stacks, stack)) tsp_buffer_append(&writer->open, stack->bytes);
  return &writer->batch->results[writer->batch->count++];
}

typedef struct worker {
  tsp_perf_user_stacks *stacks;
  const tsp_perf_spaces *spaces;
  tsp_perf_chains *chains;
  tsp_memory *memory;
  tsp_arch arch;

  tsp_unwinder *unwinder;
  tsp_interner interner;
  tsp_buffer plain, reread, chain;
  tsp_perf_space space; /* Of the sample in hand. */
} worker;

static bool find_code(void *context, uint64_t address, tsp_code_range *out) {
  const worker *self = context;
  const tsp_perf_extent *extent = tsp_perf_extent_at(self->spaces, self->space, address);
  if (!extent) return false;
  const tsp_perf_region *region = &self->spaces->regions.items[extent->region];
  *out = (tsp_code_range){extent->start, extent->end,
                          region->offset + (extent->start - region->start), region->binary};
  return true;
}

static tsp_perf_unwound unwind(worker *self, const tsp_perf_user_stack *stack) {
  int64_t until = 0;
  self->space = tsp_perf_space_at(self->spaces, stack->pid, stack->ts, &until);
  tsp_user_state state = {.arch = stack->is_64_bit ? self->arch : TSP_ARCH_OTHER,
                          .register_mask = stack->register_mask,
                          .registers = stack->registers.data,
                          .stack = stack->bytes,
                          .find_code = find_code,
                          .context = self};
  tsp_unwound found = tsp_unwind(self->unwinder, &state);
  if (found.count == 0) return (tsp_perf_unwound){stack->known_chain, found.error};

  tsp_str known = tsp_pool_text(&self->chains->pool, stack->known_chain);
  bool is_in_user_code = known.size && tsp_perf_word(known.data, 0) == PERF_CONTEXT_USER;
  self->chain.size = 0;
  if (!is_in_user_code) tsp_buffer_append(&self->chain, known);
  tsp_perf_chain_push(&self->chain, PERF_CONTEXT_USER);
  tsp_buffer_append(&self->chain, (tsp_str){(const char *)found.addresses,
                                            found.count * sizeof *found.addresses});
  return (tsp_perf_unwound){tsp_intern(&self->interner, tsp_buffer_str(&self->chain)), found.error};
}

static void unwind_batch(worker *self, batch *taken) {
  uint8_t *plain = tsp_buffer_reserve(&self->plain, taken->size);
  if (ZSTD_isError(ZSTD_decompress(plain, taken->size, taken->compressed, taken->compressed_size)))
    tsp_out_of_memory();
  tsp_release(self->memory, taken->compressed);
  tsp_perf_reader reader = tsp_perf_reader_of((tsp_str){(const char *)plain, taken->size});
  for (size_t i = 0; i < taken->count; i++) {
    tsp_perf_user_stack stack;
    memcpy(&stack, reader.rest.data, sizeof stack);
    tsp_perf_take(&reader, sizeof stack);
    stack.registers = tsp_perf_take(&reader, stack.registers.size);
    stack.bytes = is_in_file(self->stacks, &stack)
                      ? tsp_perf_reread(self->stacks->file, stack.offset,
                                        (unsigned)stack.bytes.size, &self->reread)
                      : tsp_perf_take(&reader, stack.bytes.size);
    taken->results[i] = unwind(self, &stack);
  }
}

/* One task for each thread, so that the unwinder's cache lasts. */
static void take_batches(void *context, size_t index, tsp_memory *scratch) {
  (void)index;
  worker self = *(const worker *)context;
  self.unwinder = tsp_unwinder_new(scratch);
  self.plain.memory = self.reread.memory = self.chain.memory = scratch;
  tsp_interner_init(&self.interner, &self.chains->pool, self.chains->lock, scratch);
  for (batch *first = NULL; (first = atomic_load(&self.stacks->batches));)
    if (atomic_compare_exchange_weak(&self.stacks->batches, &first, first->next))
      unwind_batch(&self, first);
}

void tsp_perf_unwind_all(tsp_perf_user_stacks *stacks, const tsp_import *import, tsp_strid arch,
                         tsp_perf_spaces *spaces, tsp_perf_chains *chains) {
  if (!atomic_load(&stacks->batches)) return;
  const tsp_pool *strings = &import->trackers->draft.trace->strings;
  tsp_symbolizer *symbolizer = tsp_symbolizer_of(import->trackers, import->options);
  for (size_t i = 0; i < spaces->regions.count; i++) {
    tsp_perf_region *region = &spaces->regions.items[i];
    if (!region->in_kernel)
      region->binary = tsp_binary_of(symbolizer, tsp_pool_text(strings, region->path),
                                     tsp_pool_text(strings, region->build_id));
  }

  const tsp_load_options *options = import->options;
  size_t threads = options->threads ? options->threads : uv_available_parallelism();
  threads = TSP_MIN(threads, MOST_THREADS);
  worker shared = {stacks, spaces, chains, import->memory,
                   .arch = tsp_arch_of(tsp_pool_text(strings, arch), &options->symbols)};
  tsp_parallel_for(threads, threads, take_batches, &shared);
}
