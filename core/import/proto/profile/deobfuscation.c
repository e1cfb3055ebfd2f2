/* A mapping is for one package. A frame's package is in the path of its file, or else is that of
 * the first process in which the frame was sampled. */
#include "core/import/proto/profile/deobfuscation.h"

#include <stdlib.h>

#include "core/import/proto/probe.h"
#include "core/track/stacks.h"

enum { UIDS_PER_USER = 100000, ANY_PACKAGE = 0, MOST_NAME_BYTES = 4096 };

/* One of the methods that share an obfuscated name, and the lines that it has there. */
typedef struct method {
  tsp_strid name;
  uint32_t first_line, last_line;
  tsp_cell source_line;
} method;

typedef struct method_group {
  TSP_ARRAY(method) methods;
  tsp_strid all_names; /* Once asked for. */
} method_group;

struct tsp_deobfuscator {
  tsp_trackers *trackers;
  tsp_memory *memory;
  tsp_interner *strings;
  tsp_stacks *stacks;
  tsp_map groups; /* From a package and "class.method". */
  tsp_buffer text;
  TSP_ARRAY(tsp_symbol) chain;
};

tsp_deobfuscator *tsp_deobfuscator_new(tsp_trackers *trackers) {
  tsp_memory *memory = trackers->draft.memory;
  tsp_deobfuscator *self = TSP_NEW(memory, tsp_deobfuscator);
  *self = (tsp_deobfuscator){trackers,
                             memory,
                             &trackers->draft.scribe.strings,
                             tsp_stacks_of(trackers),
                             .groups.memory = memory,
                             .text.memory = memory};
  return self;
}

static tsp_strid qualify(tsp_deobfuscator *self, tsp_str class_name, tsp_str member) {
  self->text.size = 0;
  class_name.size = TSP_MIN(class_name.size, MOST_NAME_BYTES);
  tsp_buffer_append(&self->text, class_name);
  tsp_buffer_byte(&self->text, '.');
  tsp_buffer_append(&self->text, member);
  return tsp_intern(self->strings, tsp_buffer_str(&self->text));
}

static void add_method(tsp_deobfuscator *self, tsp_strid package, const tsp_message *owner,
                       const tsp_message *member) {
  enum { OBFUSCATED = 1, ORIGINAL, FIRST_LINE, LAST_LINE, SOURCE_LINE };
  tsp_strid key =
      qualify(self, tsp_get_bytes(owner, OBFUSCATED), tsp_get_bytes(member, OBFUSCATED));
  method_group *group = tsp_map_get_pointer(&self->groups, package, key);
  if (!group) {
    group = TSP_NEW(self->memory, method_group);
    tsp_map_set_pointer(&self->groups, package, key, group);
    tsp_map_set_pointer(&self->groups, ANY_PACKAGE, key, group);
  }
  tsp_str name = tsp_get_bytes(member, ORIGINAL);
  *TSP_PUSH(self->memory, &group->methods) = (method){
      memchr(name.data, '.', name.size) ? tsp_intern(self->strings, name)
                                        : qualify(self, tsp_get_bytes(owner, ORIGINAL), name),
      (uint32_t)tsp_get_uint(member, FIRST_LINE),
      tsp_has(member, LAST_LINE) ? (uint32_t)tsp_get_uint(member, LAST_LINE) : UINT32_MAX,
      tsp_has(member, SOURCE_LINE) ? tsp_get_int(member, SOURCE_LINE) : TSP_NULL};
}

void tsp_deobfuscator_read(tsp_deobfuscator *self, tsp_str message) {
  enum { PACKAGE = 1, CLASSES = 3, METHODS = 4 };
  tsp_message mapping, owner, member;
  tsp_message_read(&mapping, message);
  if (tsp_get_bytes(&mapping, PACKAGE).size == 0) return;
  tsp_strid package = tsp_get_string(self->strings, &mapping, PACKAGE);
  TSP_EACH_MESSAGE(owner, &mapping, CLASSES) {
    TSP_EACH_MESSAGE(member, &owner, METHODS) add_method(self, package, &owner, &member);
  }
}

/* Apps lie in /data/app/PACKAGE-RANDOM, or in /data/app/~~RANDOM/PACKAGE-RANDOM. */
static tsp_strid package_in_path(tsp_deobfuscator *self, const char *path) {
  const char *start = strstr(path, "/data/app/");
  if (!start) return 0;
  start += strlen("/data/app/");
  if (*start == '~') {
    start += strcspn(start, "/");
    start += *start == '/';
  }
  size_t size = strcspn(start, "-/");
  return start[size] == '-' ? tsp_intern(self->strings, (tsp_str){start, size}) : 0;
}

/* Returns the package of each frame's process, or 0. */
static tsp_strid *packages_by_sample(tsp_deobfuscator *self) {
  const tsp_builder *tables = self->trackers->draft.tables;
  const tsp_builder *list = &tables[TSP_TABLE_package_list];
  const tsp_builder *samples = &tables[TSP_TABLE_profile_sample];
  const tsp_builder *calls = &tables[TSP_TABLE_stack_profile_callsite];
  const tsp_processes *processes = &self->trackers->processes;
  tsp_map by_uid = {.memory = self->memory};
  for (tsp_row row = list->row_count; row-- > 0;)
    tsp_map_set(&by_uid, (uint64_t)tsp_builder_get(list, row, TSP_COL_package_list_uid), 0,
                tsp_cell_string(tsp_builder_get(list, row, TSP_COL_package_list_package_name)));

  tsp_strid *packages = tsp_alloc(self->memory, self->stacks->frames.count * sizeof *packages);
  bool *visited = tsp_alloc(self->memory, calls->row_count);
  for (tsp_row row = 0; row < samples->row_count; row++) {
    tsp_cell utid = tsp_builder_get(samples, row, TSP_COL_profile_sample_utid);
    tsp_row upid = utid == TSP_NULL ? TSP_NO_ROW : tsp_thread_at(processes, (tsp_row)utid)->upid;
    tsp_cell uid = upid == TSP_NO_ROW ? TSP_NULL : tsp_process_at(processes, upid)->uid;
    if (uid == TSP_NULL) continue;
    tsp_strid package = (tsp_strid)tsp_map_get(&by_uid, (uint64_t)(uid % UIDS_PER_USER), 0);
    for (tsp_cell call = tsp_builder_get(samples, row, TSP_COL_profile_sample_callsite_id);
         package && call != TSP_NULL && !visited[call];
         call = tsp_builder_get(calls, (tsp_row)call, TSP_COL_stack_profile_callsite_parent_id)) {
      visited[call] = true;
      tsp_cell frame =
          tsp_builder_get(calls, (tsp_row)call, TSP_COL_stack_profile_callsite_frame_id);
      if (!packages[frame]) packages[frame] = package;
    }
  }
  return packages;
}

static int compare_texts(const void *a, const void *b) {
  return tsp_str_compare(*(const tsp_str *)a, *(const tsp_str *)b);
}

/* Without a line number, the frame may be any of them: "first | second". */
static tsp_strid all_names_of(tsp_deobfuscator *self, method_group *group) {
  if (group->all_names) return group->all_names;
  size_t count = group->methods.count;
  tsp_str *texts = tsp_alloc(self->memory, count * sizeof *texts);
  for (size_t i = 0; i < count; i++)
    texts[i] = tsp_interned_text(self->strings, group->methods.items[i].name);
  qsort(texts, count, sizeof *texts, compare_texts);
  self->text.size = 0;
  for (size_t i = 0; i < count; i++) {
    if (i > 0 && tsp_str_equal(texts[i], texts[i - 1])) continue;
    if (i > 0) tsp_buffer_append(&self->text, TSP_STR(" | "));
    tsp_buffer_append(&self->text, texts[i]);
  }
  tsp_release(self->memory, texts);
  return group->all_names = tsp_intern(self->strings, tsp_buffer_str(&self->text));
}

/* The methods that cover a frame's line were inlined into each other, the innermost first. */
static void rename_frame(tsp_deobfuscator *self, tsp_frame *frame, method_group *group) {
  const tsp_builder *symbols = &self->trackers->draft.tables[TSP_TABLE_stack_profile_symbol];
  tsp_cell line =
      frame->symbol_set == TSP_NO_ROW
          ? TSP_NULL
          : tsp_builder_get(symbols, frame->symbol_set, TSP_COL_stack_profile_symbol_line_number);
  self->chain.count = 0;
  for (size_t i = 0; line != TSP_NULL && i < group->methods.count; i++) {
    const method *next = &group->methods.items[i];
    if (line >= next->first_line && line <= next->last_line)
      *TSP_PUSH(self->memory, &self->chain) = (tsp_symbol){next->name, 0, next->source_line, true};
  }
  if (self->chain.count == 0) {
    frame->deobfuscated_name = all_names_of(self, group);
    return;
  }
  tsp_symbol *outermost = &self->chain.items[self->chain.count - 1];
  outermost->inlined = false;
  frame->deobfuscated_name = outermost->name;
  frame->symbol_set = tsp_symbols_add(self->stacks, self->chain.items, self->chain.count);
}

void tsp_deobfuscate(tsp_deobfuscator *self) {
  if (self->groups.count == 0) return;
  const tsp_strid *sampled_in = packages_by_sample(self);
  for (size_t i = 0; i < self->stacks->frames.count; i++) {
    tsp_frame *frame = &self->stacks->frames.items[i];
    if (!tsp_map_get(&self->groups, ANY_PACKAGE, frame->name)) continue;
    tsp_str path =
        tsp_interned_text(self->strings, self->stacks->mappings.items[frame->mapping].name);
    tsp_strid package = package_in_path(self, path.data);
    if (!package) package = sampled_in[i];
    method_group *group = package ? tsp_map_get_pointer(&self->groups, package, frame->name) : NULL;
    /* Code from the JIT compiler has no file that would name its package. */
    if (!group && tsp_str_starts_with(path, TSP_STR("/memfd:")))
      group = tsp_map_get_pointer(&self->groups, ANY_PACKAGE, frame->name);
    if (group) rename_frame(self, frame, group);
  }
}
