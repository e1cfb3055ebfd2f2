/* symbolizer.c: see symbolizer.h.
 *
 * The unnamed frames are grouped by the file that can name them, so an address is looked up once
 * however many processes mapped it. Files are read side by side: first their symbols, then their
 * DWARF, for which a file with many addresses is shared between threads. */
#include "core/symbols/symbolizer.h"

#include "core/base/parallel.h"
#include "core/base/sync.h"
#include "core/symbols/advice.h"
#include "core/symbols/lists.h"

/* libdw keeps all lines that it has read, so even one thread takes a file in several shares. */
enum { FEWEST_LOOKUPS_IN_A_SHARE = 1024, SHARES_FOR_ANY_THREADS = 8 };

#define SYMBOL_STATS(X) \
  X(symbols_unnamed_frames, INFO, ANALYSIS, "Frames that no file of this machine could name")
SYMBOL_STATS(TSP_DEFINE_STAT)

typedef enum source_kind { ELF_FILE, JIT_MAP, KERNEL, VMLINUX } source_kind;

/* A file, and the frames that it should name. */
typedef struct source {
  source_kind kind;
  tsp_binary *binary;         /* Its path and build id, whatever the kind. */
  const tsp_mapping *mapping; /* The first. The kernel's parts have only one. */
  uint64_t shift;             /* From the kernel's recorded addresses to those of its file. */
  TSP_ARRAY(tsp_row) frames;
  uint64_t *addresses; /* One for each frame. */
  tsp_lookups lookups;
  bool is_found;
} source;

typedef struct share {
  tsp_binary *binary;
  tsp_lookups lookups;
} share;

struct tsp_symbolizer {
  tsp_memory *memory;
  const tsp_load_options *options;
  tsp_stacks *stacks;
  tsp_search search;
  TSP_ARRAY(bool) wanted; /* By mapping. */

  uv_mutex_t *lock; /* For these two. */
  tsp_pool binary_keys;
  TSP_ARRAY(tsp_binary *) binaries;

  TSP_ARRAY(source) sources;
  TSP_ARRAY(share) shares;
  const char *kernel_obstacle;
};

typedef struct binary_request {
  tsp_symbolizer *symbolizer;
  tsp_str path, build_id;
  tsp_binary *binary;
} binary_request;

static void intern_binary(void *context) {
  binary_request *asked = context;
  tsp_symbolizer *self = asked->symbolizer;
  uint32_t key[] = {tsp_pool_intern(&self->binary_keys, asked->path),
                    tsp_pool_intern(&self->binary_keys, asked->build_id)};
  uint32_t id = tsp_pool_intern(&self->binary_keys, (tsp_str){(const char *)key, sizeof key});
  tsp_binary **slot = TSP_REACH(self->memory, &self->binaries, id);
  if (!*slot) {
    tsp_binary *binary = TSP_NEW(self->memory, tsp_binary);
    *binary = (tsp_binary){&self->search, tsp_pool_text(&self->binary_keys, key[0]).data,
                           tsp_build_id_of_text(asked->build_id, self->memory),
                           .lock = tsp_mutex_new(self->memory)};
    *slot = binary;
  }
  asked->binary = *slot;
}

tsp_binary *tsp_binary_of(tsp_symbolizer *symbolizer, tsp_str path, tsp_str build_id) {
  binary_request asked = {symbolizer, path.size ? path : TSP_STR(""),
                          build_id.size ? build_id : TSP_STR(""), NULL};
  if (!tsp_run_locked(symbolizer->lock, intern_binary, &asked)) tsp_out_of_memory();
  return asked.binary;
}

void tsp_symbolize_mapping(tsp_symbolizer *symbolizer, tsp_row mapping) {
  *TSP_REACH(symbolizer->memory, &symbolizer->wanted, mapping) = true;
}

void tsp_symbolizer_set_origin(tsp_symbolizer *symbolizer, tsp_str kernel_release) {
  uv_utsname_t host;
  if (!kernel_release.size || uv_os_uname(&host) != 0) return;
  tsp_search *search = &symbolizer->search;
  search->kernel_release = tsp_text(symbolizer->memory, "%.*s", TSP_STR_ARGS(kernel_release));
  if (!tsp_str_is(kernel_release, host.release)) search->is_foreign = true;
}

static tsp_str text_of(const tsp_symbolizer *self, tsp_strid id) {
  return tsp_interned_text(&self->stacks->draft->scribe.strings, id);
}

static bool names_a_file(tsp_str path, tsp_str build_id) {
  static const char *const others[] = {"[",       "//anon", "/anon_hugepage",
                                       "/memfd:", "/dev/",  "/SYSV"};
  if (build_id.size || tsp_str_is(path, "[vdso]")) return true;
  for (size_t i = 0; i < TSP_COUNT_OF(others); i++)
    if (tsp_str_starts_with(path, tsp_str_of(others[i]))) return false;
  return path.size;
}

/* Returns an index plus one, or 0 if no file could name the mapping's frames. */
static size_t source_of(tsp_symbolizer *self, tsp_map *known, const tsp_mapping *mapping) {
  tsp_str path = text_of(self, mapping->name);
  tsp_str build_id = text_of(self, mapping->build_id);
  source_kind kind = tsp_is_jit_map(path) ? JIT_MAP : ELF_FILE;
  if (tsp_is_kernel(path) || tsp_is_kernel_module(path, mapping->start)) kind = KERNEL;
  if (kind == ELF_FILE && !names_a_file(path, build_id)) return 0;
  tsp_binary *binary = tsp_binary_of(self, path, build_id);
  uint64_t place = kind == KERNEL ? mapping->start : 0;
  if (!tsp_map_get(known, (uintptr_t)binary, place)) {
    *TSP_PUSH(self->memory, &self->sources) = (source){kind, binary, .mapping = mapping};
    tsp_map_set(known, (uintptr_t)binary, place, self->sources.count);
  }
  return tsp_map_get(known, (uintptr_t)binary, place);
}

static void group_frames(tsp_symbolizer *self) {
  const tsp_stacks *stacks = self->stacks;
  tsp_map known = {.memory = self->memory};
  struct {
    bool is_met;
    size_t source;
  } *by_mapping = tsp_alloc(self->memory, self->wanted.count * sizeof *by_mapping);
  for (tsp_row row = 0; row < stacks->frames.count; row++) {
    const tsp_frame *frame = &stacks->frames.items[row];
    if (frame->mapping >= self->wanted.count || !self->wanted.items[frame->mapping] ||
        frame->symbol_set != TSP_NO_ROW || text_of(self, frame->name).size)
      continue;
    size_t *found = &by_mapping[frame->mapping].source;
    if (!by_mapping[frame->mapping].is_met)
      *found = source_of(self, &known, &stacks->mappings.items[frame->mapping]);
    by_mapping[frame->mapping].is_met = true;
    if (*found) *TSP_PUSH(self->memory, &self->sources.items[*found - 1].frames) = row;
  }
}

static void make_lookups(const tsp_symbolizer *self, source *file, tsp_memory *scratch) {
  size_t size = file->frames.count * sizeof *file->addresses;
  file->addresses = tsp_alloc(self->memory, size);
  for (size_t i = 0; i < file->frames.count; i++) {
    const tsp_frame *frame = &self->stacks->frames.items[file->frames.items[i]];
    const tsp_mapping *mapping = &self->stacks->mappings.items[frame->mapping];
    file->addresses[i] = file->kind == ELF_FILE
                             ? tsp_binary_address(file->binary, mapping, frame->rel_pc)
                             : frame->rel_pc - mapping->load_bias - mapping->exact_offset +
                                   mapping->start + file->shift;
  }
  uint64_t *copy = memcpy(tsp_alloc(scratch, size), file->addresses, size);
  file->lookups = tsp_lookups_new(self->memory, copy, file->frames.count);
}

/* From any of this capture's mappings, since the samples may all be in modules. */
static const char *kernel_build_id(const tsp_symbolizer *self, tsp_memory *scratch) {
  for (size_t i = 0; i < self->wanted.count; i++) {
    const tsp_mapping *mapping = &self->stacks->mappings.items[i];
    if (self->wanted.items[i] && tsp_is_kernel(text_of(self, mapping->name)))
      return tsp_build_id_of_text(text_of(self, mapping->build_id), scratch);
  }
  return "";
}

/* The kernel's image has lines and inlined calls, so it is preferred to kallsyms. */
static void seek_vmlinux(tsp_symbolizer *self, source *kernel) {
  const char *release = self->search.kernel_release;
  const char *paths[] = {"vmlinux",
                         tsp_text(self->memory, "/boot/vmlinux-%s", release ? release : "")};
  const char *anchor = tsp_kernel_anchor(kernel->binary->path);
  uint64_t recorded =
      kernel->mapping->exact_offset ? kernel->mapping->exact_offset : kernel->mapping->start;
  if (!*kernel->binary->build_id || !*anchor || !recorded) return;
  for (size_t i = 0; i < TSP_COUNT_OF(paths); i++) {
    tsp_binary *image =
        tsp_binary_of(self, tsp_str_of(paths[i]), tsp_str_of(kernel->binary->build_id));
    if (image->is_sought) return; /* A binary serves one source. */
    uint64_t linked = tsp_binary_find(image) ? tsp_binary_symbol(image, anchor) : 0;
    if (!linked) continue;
    kernel->kind = VMLINUX;
    kernel->binary = image;
    kernel->shift = linked - recorded;
    return;
  }
}

static bool has_a_name(tsp_lookups lookups) {
  for (size_t i = 0; i < lookups.count; i++)
    if (lookups.items[i].name) return true;
  return false;
}

/* A module's file places less of its code than kallsyms does, so it is the second choice. */
static void name_from_module_file(const tsp_symbolizer *self, source *module, tsp_interner *strings,
                                  tsp_memory *scratch) {
  if (has_a_name(module->lookups) || !*module->binary->build_id || !tsp_binary_find(module->binary))
    return;
  module->shift = -module->mapping->start;
  make_lookups(self, module, scratch);
  tsp_binary_name(module->binary, module->lookups, strings, scratch);
}

/* The kernel itself, for which no vmlinux has been found. */
static bool is_listed_image(const source *file) {
  return file->kind == KERNEL && tsp_is_kernel(tsp_str_of(file->binary->path));
}

static void name_kernel(tsp_symbolizer *self, tsp_interner *strings, tsp_memory *scratch) {
  TSP_ARRAY(tsp_kernel_part) parts = {0};
  for (size_t i = 0; i < self->sources.count; i++) {
    source *file = &self->sources.items[i];
    if (file->kind != KERNEL) continue;
    make_lookups(self, file, scratch);
    *TSP_PUSH(scratch, &parts) =
        (tsp_kernel_part){file->binary->path, file->binary->build_id, file->mapping->start,
                          file->mapping->exact_offset, file->lookups};
  }
  if (parts.count)
    self->kernel_obstacle = tsp_name_kernel(&self->search, kernel_build_id(self, scratch),
                                            parts.items, parts.count, strings, scratch);
  for (source *file = self->sources.items; file < self->sources.items + self->sources.count; file++)
    if (file->kind == KERNEL && !is_listed_image(file))
      name_from_module_file(self, file, strings, scratch);
}

static tsp_interner *new_interner(const tsp_symbolizer *self, tsp_memory *scratch) {
  const tsp_draft *draft = self->stacks->draft;
  tsp_interner *strings = TSP_NEW(scratch, tsp_interner);
  tsp_interner_init(strings, &draft->trace->strings, draft->pool_lock, scratch);
  return strings;
}

static void read_symbols(void *context, size_t index, tsp_memory *scratch) {
  tsp_symbolizer *self = context;
  source *file = &self->sources.items[index];
  if (file->kind == JIT_MAP) {
    make_lookups(self, file, scratch);
    file->is_found = tsp_name_jit_code(&self->search, file->binary->path, file->lookups,
                                       new_interner(self, scratch), scratch);
  } else if (file->kind != KERNEL && tsp_binary_find(file->binary)) {
    make_lookups(self, file, scratch);
    tsp_binary_name(file->binary, file->lookups, new_interner(self, scratch), scratch);
  }
}

static void share_out(tsp_symbolizer *self, const source *file, size_t threads) {
  size_t count = file->lookups.count;
  size_t most = TSP_MAX(threads, SHARES_FOR_ANY_THREADS);
  size_t parts = TSP_MIN(most, 1 + count / FEWEST_LOOKUPS_IN_A_SHARE);
  file->binary->describers = parts;
  for (size_t part = 0; part < parts; part++) {
    size_t first = count * part / parts;
    *TSP_PUSH(self->memory, &self->shares) =
        (share){file->binary, {file->lookups.items + first, count * (part + 1) / parts - first}};
  }
}

/* kallsyms is slow to read and needs nothing else, so it is the first of these tasks. */
static void read_details(void *context, size_t index, tsp_memory *scratch) {
  tsp_symbolizer *self = context;
  if (index == 0) {
    name_kernel(self, new_interner(self, scratch), scratch);
    return;
  }
  const share *mine = &self->shares.items[index - 1];
  tsp_binary_describe(mine->binary, mine->lookups, new_interner(self, scratch), scratch);
}

/* Returns how many frames are left without a name. */
static size_t fill_frames(const tsp_symbolizer *self, const source *file) {
  size_t unnamed = file->frames.count;
  for (size_t i = 0; file->addresses && i < file->frames.count; i++) {
    tsp_lookup *found = tsp_lookups_from(file->lookups, file->addresses[i]);
    if (!found->name) continue;
    if (found->symbol_set == TSP_NO_ROW)
      found->symbol_set = tsp_symbols_add(self->stacks, found->symbols, found->symbol_count);
    tsp_frame *frame = &self->stacks->frames.items[file->frames.items[i]];
    frame->name = found->name;
    frame->symbol_set = found->symbol_set;
    unnamed--;
  }
  return unnamed;
}

static void fill_and_advise(const tsp_symbolizer *self) {
  tsp_draft *draft = self->stacks->draft;
  tsp_buffer *out = &draft->advice;
  size_t unnamed_in_kernel = 0;
  for (size_t i = 0; i < self->sources.count; i++) {
    const source *file = &self->sources.items[i];
    size_t unnamed = fill_frames(self, file);
    if (!unnamed) continue;
    tsp_stats_add(&draft->scribe.stats, &tsp_stat_symbols_unnamed_frames, TSP_NO_INDEX,
                  (int64_t)unnamed);
    if (file->kind == ELF_FILE) {
      tsp_advise_on_binary(out, file->binary, unnamed);
    } else if (file->kind == KERNEL && self->kernel_obstacle) {
      unnamed_in_kernel += unnamed;
    } else if (file->kind == KERNEL && unnamed == file->frames.count) {
      tsp_advice_start(out, file->binary->path, unnamed);
      tsp_buffer_printf(out,
                        "kallsyms lacks it; give --kallsyms a copy from the recording's time\n");
    } else if (file->kind == JIT_MAP && !file->is_found) {
      tsp_advice_start(out, file->binary->path, unnamed);
      tsp_buffer_printf(out, "not found; have the JIT compiler write it, or try --appPath\n");
    } else if (file->kind == JIT_MAP && unnamed == file->frames.count) {
      tsp_advice_start(out, file->binary->path, unnamed);
      tsp_buffer_printf(
          out, "it lists none of them; give --appPath the folder of the recording's own\n");
    }
  }
  if (!unnamed_in_kernel) return;
  tsp_advice_start(out, "the kernel", unnamed_in_kernel);
  tsp_buffer_printf(out, "%s\n", self->kernel_obstacle);
}

static void finish(void *tracker) {
  tsp_symbolizer *self = tracker;
  group_frames(self);
  if (!self->sources.count) return;
  for (size_t i = 0; i < self->sources.count; i++)
    if (is_listed_image(&self->sources.items[i])) seek_vmlinux(self, &self->sources.items[i]);
  size_t threads = self->options->threads ? self->options->threads : uv_available_parallelism();
  tsp_parallel_for(threads, self->sources.count, read_symbols, self);
  for (size_t i = 0; i < self->sources.count; i++)
    if (self->sources.items[i].binary->has_dwarf) share_out(self, &self->sources.items[i], threads);
  tsp_parallel_for(threads, 1 + self->shares.count, read_details, self);
  fill_and_advise(self);
}

/* The stacks are shared between captures, and so finish later than this. */
static void init(void *tracker, tsp_trackers *trackers) {
  tsp_symbolizer *self = tracker;
  self->memory = trackers->draft.memory;
  self->stacks = tsp_stacks_of(trackers);
  self->lock = tsp_mutex_new(self->memory);
  tsp_pool_init(&self->binary_keys, self->memory);
}

tsp_symbolizer *tsp_symbolizer_of(tsp_trackers *trackers, const tsp_load_options *options) {
  static const tsp_tracker_type type = {sizeof(tsp_symbolizer), init, finish};
  tsp_symbolizer *self = tsp_tracker_of(trackers, &type);
  if (!self->options) {
    self->options = options;
    tsp_search_init(&self->search, self->options, self->memory);
  }
  return self;
}
