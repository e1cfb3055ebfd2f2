#include "core/import/perf/embedded.h"

#include <stdlib.h>

#include "core/import/perf/layout.h"
#include "core/import/proto/wire.h"
#include "core/symbols/demangle.h"

typedef enum file_type { KERNEL, KERNEL_MODULE, ELF, DEX, SYMBOL_MAP } file_type;

#define UNSTATED UINT64_MAX

typedef struct symbol {
  uint64_t address, size;
  uint32_t name;   /* In the pool of names. */
  tsp_strid shown; /* Once it has been asked for. */
} symbol;

struct tsp_perf_symbols {
  uint64_t type;
  uint64_t lowest_address;
  uint64_t lowest_offset; /* Of that address: in an ELF file, or in a module's mapping. */
  bool is_sorted;
  TSP_ARRAY(symbol) list;
};

void tsp_perf_embedded_init(tsp_perf_embedded *embedded, tsp_draft *draft) {
  *embedded = (tsp_perf_embedded){.draft = draft};
  embedded->by_path.memory = embedded->by_id.memory = draft->memory;
  tsp_pool_init(&embedded->names, draft->memory);
}

static tsp_perf_symbols *kernel_of(tsp_perf_embedded *embedded) {
  if (!embedded->kernel) embedded->kernel = TSP_NEW(embedded->draft->memory, tsp_perf_symbols);
  return embedded->kernel;
}

static tsp_perf_symbols *add_file(tsp_perf_embedded *embedded, tsp_str path, uint64_t type,
                                  uint64_t lowest_address) {
  if (type == KERNEL) return kernel_of(embedded);
  tsp_perf_symbols *file = TSP_NEW(embedded->draft->memory, tsp_perf_symbols);
  *file = (tsp_perf_symbols){type, lowest_address, .lowest_offset = UNSTATED};
  tsp_map_set_pointer(&embedded->by_path, tsp_intern(&embedded->draft->scribe.strings, path), 0,
                      file);
  return file;
}

static void add_symbol(tsp_perf_embedded *embedded, tsp_perf_symbols *file, uint64_t address,
                       uint64_t size, tsp_str name) {
  *TSP_PUSH(embedded->draft->memory, &file->list) =
      (symbol){address, size, tsp_pool_intern(&embedded->names, name), 0};
}

bool tsp_perf_embed_file(tsp_perf_embedded *embedded, tsp_str entry) {
  tsp_perf_reader fields = tsp_perf_reader_of(entry);
  tsp_str path = tsp_perf_take_text(&fields);
  uint32_t type = tsp_perf_u32(&fields);
  tsp_perf_symbols *file = add_file(embedded, path, type, tsp_perf_u64(&fields));
  for (uint32_t left = tsp_perf_u32(&fields); left > 0; left--) {
    uint64_t address = tsp_perf_u64(&fields);
    uint32_t size = tsp_perf_u32(&fields);
    tsp_str name = tsp_perf_take_text(&fields);
    if (fields.failed) return false;
    add_symbol(embedded, file, address, size, name);
  }
  if ((type == ELF || type == KERNEL_MODULE) && fields.rest.size)
    file->lowest_offset = tsp_perf_u64(&fields);
  return !fields.failed;
}

bool tsp_perf_embed_message(tsp_perf_embedded *embedded, tsp_str message) {
  enum { PATH = 1, TYPE, LOWEST_ADDRESS, SYMBOLS, ELF_DETAILS = 6, MODULE_DETAILS };
  enum { ADDRESS = 1, SIZE, NAME };
  enum { LOWEST_OFFSET = 1 };
  tsp_message fields;
  tsp_message inner;
  if (!tsp_message_read(&fields, message)) return false;
  uint64_t type = tsp_get_uint(&fields, TYPE);
  tsp_perf_symbols *file =
      add_file(embedded, tsp_get_bytes(&fields, PATH), type, tsp_get_uint(&fields, LOWEST_ADDRESS));
  bool whole = tsp_get_message(&fields, type == ELF ? ELF_DETAILS : MODULE_DETAILS, &inner);
  file->lowest_offset = tsp_get_uint(&inner, LOWEST_OFFSET);
  tsp_fields symbols = tsp_get_all(&fields, SYMBOLS);
  for (tsp_str bytes; tsp_next_bytes(&symbols, SYMBOLS, &bytes);) {
    whole &= tsp_message_read(&inner, bytes);
    add_symbol(embedded, file, tsp_get_uint(&inner, ADDRESS), tsp_get_uint(&inner, SIZE),
               tsp_get_bytes(&inner, NAME));
  }
  return whole;
}

/* Lines of "ffffffc000082000 T name", perhaps with a tab and a module after them. */
bool tsp_perf_embed_kallsyms(tsp_perf_embedded *embedded, tsp_str body) {
  tsp_perf_reader fields = tsp_perf_reader_of(body);
  tsp_buffer text = {.memory = embedded->draft->memory};
  tsp_buffer_append(&text, tsp_perf_take_sized_text(&fields));
  tsp_buffer_byte(&text, '\0');
  char *rest = NULL;
  for (char *line = strtok_r((char *)text.data, "\n", &rest); line;
       line = strtok_r(NULL, "\n", &rest)) {
    char *at = NULL;
    uint64_t address = strtoull(line, &at, 16);
    if (address && at[0] == ' ' && at[1] && strchr("TtWw", at[1]) && at[2] == ' ')
      add_symbol(embedded, kernel_of(embedded), address, UNSTATED,
                 (tsp_str){at + 3, strcspn(at + 3, "\t ")});
  }
  tsp_release(text.memory, text.data);
  return !fields.failed;
}

bool tsp_perf_embed_dso(tsp_perf_embedded *embedded, tsp_str body) {
  tsp_perf_reader fields = tsp_perf_reader_of(body);
  uint64_t type = tsp_perf_u64(&fields);
  uint64_t id = tsp_perf_u64(&fields);
  uint64_t lowest_address = tsp_perf_u64(&fields);
  tsp_str path = tsp_perf_take_text(&fields);
  if (fields.failed) return false;
  tsp_map_set_pointer(&embedded->by_id, id, 0, add_file(embedded, path, type, lowest_address));
  return true;
}

bool tsp_perf_embed_symbol(tsp_perf_embedded *embedded, tsp_str body) {
  tsp_perf_reader fields = tsp_perf_reader_of(body);
  uint64_t address = tsp_perf_u64(&fields);
  uint64_t size = tsp_perf_u64(&fields);
  tsp_perf_symbols *file = tsp_map_get_pointer(&embedded->by_id, tsp_perf_u64(&fields), 0);
  tsp_str name = tsp_perf_take_text(&fields);
  if (fields.failed || !file) return false;
  add_symbol(embedded, file, address, size, name);
  return true;
}

static int by_address(const void *left, const void *right) {
  const symbol *a = left;
  const symbol *b = right;
  if (a->address != b->address) return a->address < b->address ? -1 : 1;
  if (a->size != b->size) return a->size < b->size ? -1 : 1;
  return (a->name > b->name) - (a->name < b->name);
}

static symbol *symbol_at(tsp_perf_symbols *file, uint64_t address) {
  if (!file || file->list.count == 0) return NULL;
  if (!file->is_sorted) qsort(file->list.items, file->list.count, sizeof(symbol), by_address);
  file->is_sorted = true;
  symbol *found = file->list.items;
  for (size_t count = file->list.count; count > 1; count -= count / 2)
    if (found[count / 2].address <= address) found += count / 2;
  return found->address <= address && address - found->address < found->size ? found : NULL;
}

/* The address as the file's symbols count it. */
static uint64_t address_in(const tsp_perf_symbols *file, const tsp_perf_place *place) {
  uint64_t in_mapping = place->address - place->mapping_start;
  if (place->is_jitted || file->type == SYMBOL_MAP) return place->address;
  if (file->type == DEX) return in_mapping + place->mapping_offset;
  if (file->lowest_offset == UNSTATED) return in_mapping + file->lowest_address;
  if (file->type == ELF) in_mapping += place->mapping_offset;
  return in_mapping - file->lowest_offset + file->lowest_address;
}

tsp_strid tsp_perf_embedded_name(tsp_perf_embedded *embedded, const tsp_perf_place *place) {
  tsp_perf_symbols *file = tsp_map_get_pointer(&embedded->by_path, place->path, 0);
  symbol *found = file ? symbol_at(file, address_in(file, place)) : NULL;
  if (!found && place->in_kernel) found = symbol_at(embedded->kernel, place->address);
  if (!found) return 0;
  if (!found->shown) {
    tsp_str name = tsp_pool_text(&embedded->names, found->name);
    tsp_demangled plain;
    if (tsp_demangle(name.data, &plain)) name = (tsp_str){plain.text, plain.size};
    found->shown = tsp_intern(&embedded->draft->scribe.strings, name);
  }
  return found->shown;
}

bool tsp_perf_is_embedded(const tsp_perf_embedded *embedded, const tsp_perf_place *place) {
  const tsp_perf_symbols *file = tsp_map_get_pointer(&embedded->by_path, place->path, 0);
  if (!file && place->in_kernel) file = embedded->kernel;
  return file && file->list.count;
}
