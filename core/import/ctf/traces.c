/* Metadata is text, which LTTng wraps in packets:
 *
 *   0 magic   4 uuid   20 checksum   24 bits of content   28 bits in all   32 flags   37 text */
#include "core/import/ctf/traces.h"

#include <stdlib.h>

#include "core/base/buffer.h"
#include "core/base/c_string.h"
#include "core/base/files.h"

enum { MOST_DEPTH = 40, HEAD_BYTES = 16 << 10, CONTENT_BITS_AT = 24, PACKET_BITS_AT = 28 };
enum { TEXT_AT = 37, METADATA_MAGIC = 0x75d11d57, MOST_METADATA_BYTES = 256 << 20 };

typedef struct search {
  tsp_memory *memory;
  const char *root;
  bool is_glance; /* Lists no streams, opens no link, and stops at the first stray. */
  tsp_ctf_traces found;
} search;

size_t tsp_ctf_read_at(const char *path, uint64_t offset, void *into, size_t size) {
  int file = tsp_open(path, UV_FS_O_RDONLY, 0);
  if (file < 0) return 0;
  int count = tsp_read_at(file, into, size, (int64_t)offset);
  tsp_close(file);
  return (size_t)TSP_MAX(count, 0);
}

static uint32_t word_at(const char *at, bool is_swapped) {
  uint32_t word = 0;
  memcpy(&word, at, sizeof word);
  return is_swapped ? __builtin_bswap32(word) : word;
}

static bool is_wrapped(const char *bytes, size_t size) {
  return size >= TEXT_AT &&
         (word_at(bytes, false) == METADATA_MAGIC || word_at(bytes, true) == METADATA_MAGIC);
}

/* Leaves only the text, with a NUL after it. Returns whether all of the packets were whole. */
static bool unwrap(char *text, size_t size) {
  bool is_swapped = word_at(text, true) == METADATA_MAGIC;
  size_t kept = 0;
  size_t at = 0;
  while (at + TEXT_AT <= size) {
    size_t content = TSP_MIN(word_at(text + at + CONTENT_BITS_AT, is_swapped) / 8, size - at);
    size_t whole = word_at(text + at + PACKET_BITS_AT, is_swapped) / 8;
    if (content < TEXT_AT || whole < content) break;
    memmove(text + kept, text + at + TEXT_AT, content - TEXT_AT);
    kept += content - TEXT_AT;
    at += whole;
  }
  text[kept] = '\0';
  return at == size;
}

/* Leaves the start of the text in `text`, with a NUL after it. False if it is not metadata. */
static bool read_text(const char *path, char text[HEAD_BYTES]) {
  size_t size = tsp_ctf_read_at(path, 0, text, HEAD_BYTES - 1);
  text[size] = '\0';
  if (!is_wrapped(text, size))
    return tsp_str_starts_with((tsp_str){text, size}, TSP_STR("/* CTF ")) || *text == '\x1e';
  unwrap(text, size);
  return true;
}

/* How much of the text is whole declarations. */
static size_t whole_size(const char *text, bool *is_cut) {
  size_t size = 0;
  int depth = 0;
  bool is_quoted = false;
  for (const char *at = text; *at; at++) {
    if (is_quoted && *at == '\\' && at[1])
      at++;
    else if (*at == '"' || *at == '\n')
      is_quoted = *at == '"' && !is_quoted;
    else if (!is_quoted)
      depth += (*at == '{') - (*at == '}');
    if (*at == ';' && !is_quoted && depth == 0) size = (size_t)(at + 1 - text);
  }
  *is_cut = depth > 0;
  return size;
}

/* A crash can cut the metadata too, and the library never returns from a packet that is cut. */
static void mend_metadata(tsp_memory *memory, tsp_ctf_trace *trace) {
  size_t size = TSP_MIN(trace->metadata.size, MOST_METADATA_BYTES);
  char *text = tsp_alloc(memory, size + 1);
  size = tsp_ctf_read_at(trace->metadata.path, 0, text, size);
  if (is_wrapped(text, size)) {
    bool is_whole = unwrap(text, size);
    bool is_cut = false;
    size = whole_size(text, &is_cut);
    tsp_buffer mended = {.memory = memory};
    if (!is_whole || is_cut) tsp_buffer_printf(&mended, "/* CTF 1.8 */\n%.*s\n", (int)size, text);
    trace->mended_metadata = tsp_buffer_str(&mended);
  }
  tsp_release(memory, text);
}

/* The value in `block { ... key = value; ... };`, as tracers lay it out. */
static const char *stated(tsp_memory *memory, const char *text, const char *block,
                          const char *key) {
  const char *at = strstr(text, block);
  const char *end = at ? strstr(at, "\n};") : NULL;
  for (; end && at < end; at += strcspn(at, "\n")) {
    at += strspn(at, " \t\n");
    if (strncmp(at, key, strlen(key)) != 0 || strncmp(at + strlen(key), " = ", 3) != 0) continue;
    at += strlen(key) + 3;
    at += *at == '"';
    return tsp_c_string(memory, (tsp_str){at, strcspn(at, "\";\n")});
  }
  return "";
}

static int64_t stated_number(tsp_memory *memory, const char *text, const char *key) {
  return (uint32_t)strtoul(stated(memory, text, "\nenv {", key), NULL, 10);
}

static tsp_ctf_trace describe(tsp_memory *memory, tsp_ctf_file metadata, const char *text) {
  return (tsp_ctf_trace){
      .metadata = metadata,
      .uuid = stated(memory, text, "\ntrace {", "uuid"),
      .clock_uuid = stated(memory, text, "\nclock {", "uuid"),
      .hostname = stated(memory, text, "\nenv {", "hostname"),
      .kernel_release = stated(memory, text, "\nenv {", "kernel_release"),
      .tracer = stated(memory, text, "\nenv {", "tracer_name"),
      .process_name = stated(memory, text, "\nenv {", "procname"),
      .is_kernel = strcmp(stated(memory, text, "\nenv {", "domain"), "kernel") == 0,
      .is_monotonic = strcmp(stated(memory, text, "\nclock {", "name"), "monotonic") == 0,
      .tracer_version = stated_number(memory, text, "tracer_major") * 10000 +
                        stated_number(memory, text, "tracer_minor") * 100 +
                        stated_number(memory, text, "tracer_patchlevel"),
      .pid = stated_number(memory, text, "vpid"),
  };
}

static bool may_read(const search *self, const char *path, tsp_path_facts *facts) {
  tsp_error err;
  return tsp_path_examine(path, facts, &err) == TSP_OK && facts->kind != TSP_PATH_OTHER &&
         (!facts->is_link ||
          (facts->kind == TSP_PATH_FILE && (!self->root || tsp_path_is_within(path, self->root))));
}

/* The index of the trace that the folder is, or is a chunk of; otherwise SIZE_MAX. */
static size_t trace_of(search *self, const char *folder) {
  const char *path = tsp_path_join(self->memory, folder, "metadata");
  tsp_path_facts facts;
  char text[HEAD_BYTES] = "";
  if (!may_read(self, path, &facts) || facts.kind != TSP_PATH_FILE) return SIZE_MAX;
  if (!(self->is_glance && facts.is_link) && !read_text(path, text)) return SIZE_MAX;
  tsp_ctf_trace trace = describe(self->memory, (tsp_ctf_file){path, .size = facts.size}, text);
  for (size_t i = 0; *trace.uuid && i < self->found.list.count; i++) {
    tsp_ctf_trace *known = &self->found.list.items[i];
    if (strcmp(known->uuid, trace.uuid) != 0) continue;
    if (facts.size > known->metadata.size) known->metadata = trace.metadata;
    return i;
  }
  *TSP_PUSH(self->memory, &self->found.list) = trace;
  return self->found.list.count - 1;
}

/* False if it cannot be read. */
static bool add_stream(search *self, size_t trace, tsp_ctf_file file) {
  if (file.size == 0) return true;
  if (tsp_ctf_read_at(file.path, 0, file.head, sizeof file.head) == 0) return false;
  *TSP_PUSH(self->memory, &self->found.list.items[trace].files) = file;
  return true;
}

static void visit(search *self, const char *folder, unsigned depth) {
  size_t trace = trace_of(self, folder);
  bool is_trace = trace != SIZE_MAX;
  if (is_trace && self->is_glance) return;
  tsp_names names = {0};
  tsp_error err;
  if (depth == MOST_DEPTH || tsp_folder_list(self->memory, folder, &names, &err) != TSP_OK)
    *TSP_PUSH(self->memory, &self->found.strays) = folder;
  for (size_t i = 0; i < names.count && !(self->is_glance && self->found.strays.count); i++) {
    const char *name = names.items[i];
    if (*name == '.' || (is_trace && strcmp(name, "metadata") == 0)) continue;
    const char *path = tsp_path_join(self->memory, folder, name);
    tsp_path_facts facts;
    bool is_readable = may_read(self, path, &facts);
    if (is_readable && facts.kind == TSP_PATH_FOLDER) {
      if (!is_trace || strcmp(name, "index") != 0) visit(self, path, depth + 1);
    } else if (!is_readable || !is_trace ||
               !add_stream(self, trace, (tsp_ctf_file){path, .size = facts.size})) {
      *TSP_PUSH(self->memory, &self->found.strays) = path;
    }
  }
}

typedef struct glance {
  search search;
  const char *folder;
} glance;

/* A session has one clock, and at most one trace of the kernel. */
static tsp_status take_glance(void *context, tsp_error *err) {
  (void)err;
  glance *self = context;
  visit(&self->search, self->folder, 0);
  const tsp_ctf_traces *found = &self->search.found;
  size_t kernels = 0;
  for (size_t i = 0; i < found->list.count; i++) {
    const tsp_ctf_trace *trace = &found->list.items[i];
    kernels += trace->is_kernel;
    if (i > 0 && (!*trace->clock_uuid || strcmp(trace->clock_uuid, trace[-1].clock_uuid) != 0))
      return TSP_BAD_INPUT;
  }
  return found->list.count && !found->strays.count && kernels <= 1 ? TSP_OK : TSP_BAD_INPUT;
}

bool tsp_ctf_is_session(const char *folder) {
  glance self = {{tsp_memory_new(), .is_glance = true}, folder};
  tsp_error err;
  tsp_status status = self.search.memory ? tsp_guard(take_glance, &self, &err) : TSP_NO_MEMORY;
  tsp_memory_free(self.search.memory);
  if (status == TSP_NO_MEMORY) tsp_out_of_memory();
  return status == TSP_OK;
}

static int by_stream(const void *left, const void *right) {
  const tsp_ctf_file *a = left;
  const tsp_ctf_file *b = right;
  int order = memcmp(a->head, b->head, sizeof a->head);
  return order ? order : strverscmp(a->path, b->path);
}

tsp_ctf_traces tsp_ctf_find_traces(tsp_memory *memory, const char *folder, const char *root) {
  search self = {memory, root, .is_glance = false};
  visit(&self, folder, 0);
  for (size_t i = 0; i < self.found.list.count; i++) {
    tsp_ctf_trace *trace = &self.found.list.items[i];
    mend_metadata(memory, trace);
    if (trace->files.count)
      qsort(trace->files.items, trace->files.count, sizeof(tsp_ctf_file), by_stream);
  }
  return self.found;
}
