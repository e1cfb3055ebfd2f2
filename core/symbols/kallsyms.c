/* kallsyms.c: reads the kernel's list of symbols: "ADDRESS TYPE NAME\t[MODULE]". See lists.h.
 *
 * Each boot puts the kernel and its modules elsewhere, so the list is shifted to where each was
 * recorded. That also keeps an upload from learning where they are now. */
#include <ctype.h>
#include <fnmatch.h>

#include "core/base/files.h"
#include "core/symbols/lists.h"

#define KERNEL "[kernel.kallsyms]"

enum { PAGE_BYTES = 4096 };

typedef struct kernel_symbol {
  uint64_t address;
  const char *name;
  uint32_t name_size, rank;
} kernel_symbol;

typedef TSP_ARRAY(kernel_symbol) kernel_symbols;

typedef struct kernel_list {
  bool is_running;  /* It is this machine's /proc/kallsyms. */
  tsp_pool modules; /* The kernel itself has the empty name. */
  TSP_ARRAY(kernel_symbols) by_module;
} kernel_list;

bool tsp_is_kernel(tsp_str path) {
  return tsp_str_starts_with(path, TSP_STR(KERNEL));
}

const char *tsp_kernel_anchor(const char *path) {
  return path + strlen(KERNEL);
}

bool tsp_is_kernel_module(tsp_str path, uint64_t start) {
  return fnmatch("*.ko", path.data, 0) == 0 || fnmatch("*.ko.[gxz]*", path.data, 0) == 0 ||
         (start >> 63 && fnmatch("\\[*\\]", path.data, 0) == 0 && !tsp_is_kernel(path) &&
          !tsp_str_is(path, "[vsyscall]"));
}

/* Whether a file of ELF notes, as in /sys, holds this build id. */
static bool notes_match(const tsp_search *search, const char *path, const char *build_id,
                        tsp_memory *scratch) {
  enum { GNU_BUILD_ID = 3 };
  struct {
    uint32_t name_size, content_size, type;
  } note;
  for (tsp_str rest = tsp_read_regular(search, path, scratch); rest.size >= sizeof note;) {
    memcpy(&note, rest.data, sizeof note);
    uint64_t content = sizeof note + ((note.name_size + 3ULL) & ~3ULL);
    uint64_t size = content + ((note.content_size + 3ULL) & ~3ULL);
    if (size > rest.size) break;
    if (note.type == GNU_BUILD_ID && note.name_size == sizeof "GNU" &&
        memcmp(rest.data + sizeof note, "GNU", sizeof "GNU") == 0)
      return tsp_build_ids_match(
          build_id,
          tsp_build_id_of_bytes((tsp_str){rest.data + content, note.content_size}, scratch));
    rest = tsp_str_skip(rest, size);
  }
  return false;
}

static tsp_str find_list(const tsp_search *search, const char *build_id, bool *is_running,
                         tsp_memory *scratch) {
  if (search->options->kallsyms)
    return tsp_read_regular(search, search->options->kallsyms, scratch);
  tsp_paths paths = {0};
  for (size_t i = 0; i < search->debug_folders.count; i++)
    if (*search->debug_folders.items[i] == '/')
      tsp_paths_add_build_id(&paths, search->debug_folders.items[i], build_id, "/kallsyms",
                             scratch);
  /* A copy under the sysroot is the operator's word, as --kallsyms is. A live one is not. */
  const char *copy = tsp_text(scratch, "%s/proc/kallsyms", search->sysroot);
  tsp_witness_note(search->witness, copy);
  uv_stat_t status;
  if (tsp_file_stat(copy, &status) == 0 && status.st_size) *TSP_PUSH(scratch, &paths) = copy;
  for (size_t i = 0; i < paths.count; i++) {
    tsp_str text = tsp_read_regular(search, paths.items[i], scratch);
    if (text.size) return text;
  }
  /* Pipe mode and -z record no build ids. The release must then do, as it does for binaries. */
  *is_running = *build_id ? notes_match(search, "/sys/kernel/notes", build_id, scratch)
                          : search->kernel_release && tsp_search_is_at_home(search);
  return *is_running ? tsp_read_regular(search, "/proc/kallsyms", scratch) : (tsp_str){0};
}

/* Keeps the symbols of code. Returns whether there are any. */
static bool parse_list(tsp_str text, kernel_list *list, tsp_memory *scratch) {
  tsp_pool_init(&list->modules, scratch);
  uint32_t core = tsp_pool_intern(&list->modules, TSP_STR(""));
  while (text.size) {
    tsp_str line = tsp_take_line(&text);
    kernel_symbol symbol = {0};
    if (!tsp_take_hex(&line, &symbol.address) || !symbol.address || line.size < 3) continue;
    int type = (unsigned char)*line.data;
    if (tolower(type) != 't' && tolower(type) != 'w') continue;
    symbol.rank = type == 'T' ? 2 : type == 't';
    line = tsp_str_skip(line, 2);
    symbol.name = line.data;
    symbol.name_size = (uint32_t)strcspn(line.data, " \t\r\n");
    if (!symbol.name_size || *symbol.name == '$') continue;
    const char *module = memchr(line.data, '[', line.size);
    uint32_t owner = module ? tsp_pool_intern(&list->modules,
                                              (tsp_str){module + 1, strcspn(module + 1, "]\r\n")})
                            : core;
    kernel_symbols *symbols = TSP_REACH(scratch, &list->by_module, owner);
    *TSP_PUSH(scratch, symbols) = symbol;
  }
  return list->by_module.count;
}

static const kernel_symbols *symbols_of(const kernel_list *list, const char *module) {
  static const kernel_symbols none;
  uint32_t id = tsp_pool_find(&list->modules, tsp_str_of(module));
  return id < list->by_module.count ? &list->by_module.items[id] : &none;
}

static tsp_str name_of(const kernel_symbol *symbol) {
  return (tsp_str){symbol->name, symbol->name_size};
}

static void offer_all(const kernel_symbols *symbols, uint64_t shift, const tsp_kernel_part *part) {
  for (size_t i = 0; i < symbols->count; i++) {
    const kernel_symbol *symbol = &symbols->items[i];
    tsp_offer offer = {symbol->address + shift, UINT64_MAX, name_of(symbol), symbol->rank};
    offer.name = tsp_without_padding_prefix(offer.name);
    /* These mark where code ends, and hide what comes before them. */
    if (tsp_str_is(offer.name, "_etext") || tsp_str_is(offer.name, "_einittext")) offer.end = 0;
    tsp_offer_label(part->lookups, &offer);
  }
}

static void offer_kernel(const kernel_list *list, const tsp_kernel_part *part, bool is_upload) {
  const kernel_symbols *symbols = symbols_of(list, "");
  const char *anchor = tsp_kernel_anchor(part->path);
  uint64_t recorded = part->exact_offset ? part->exact_offset : part->start;
  const kernel_symbol *found = NULL;
  for (size_t i = 0; i < symbols->count && !found; i++)
    if (tsp_str_is(name_of(&symbols->items[i]), anchor)) found = &symbols->items[i];
  if (!found && is_upload) return;
  uint64_t shift = found && recorded ? recorded - found->address : 0;
  if (is_upload && !recorded) return;
  offer_all(symbols, shift, part);
  /* Within one boot, code that has no mapping of its own, such as BPF's, can be named too. */
  for (size_t i = 0; shift == 0 && !is_upload && i < list->by_module.count; i++)
    if (&list->by_module.items[i] != symbols) offer_all(&list->by_module.items[i], 0, part);
}

static void offer_module(const tsp_search *search, const kernel_list *list,
                         const tsp_kernel_part *part, tsp_memory *scratch) {
  const char *file = tsp_file_name(part->path);
  file += *file == '[';
  char *name = tsp_text(scratch, "%.*s", (int)strcspn(file, ".]"), file);
  for (char *dash = strchr(name, '-'); dash; dash = strchr(dash, '-')) *dash = '_';
  const kernel_symbols *symbols = symbols_of(list, name);
  if (!*name || !symbols->count) return;
  if (list->is_running && *part->build_id &&
      !notes_match(search, tsp_text(scratch, "/sys/module/%s/notes/.note.gnu.build-id", name),
                   part->build_id, scratch))
    return;
  /* A module's code starts on the first page of its mapping. */
  uint64_t lowest = UINT64_MAX;
  for (size_t i = 0; i < symbols->count; i++) lowest = TSP_MIN(lowest, symbols->items[i].address);
  offer_all(symbols, (part->start / PAGE_BYTES - lowest / PAGE_BYTES) * PAGE_BYTES, part);
}

const char *tsp_name_kernel(const tsp_search *search, const char *kernel_build_id,
                            const tsp_kernel_part *parts, size_t count, tsp_interner *strings,
                            tsp_memory *scratch) {
  kernel_list list = {0};
  tsp_str text = find_list(search, kernel_build_id, &list.is_running, scratch);
  if (!text.data && search->options->kallsyms) return "the file given to --kallsyms cannot be read";
  if (!text.data)
    return *kernel_build_id
               ? "another kernel is running here; give --kallsyms a copy of the "
                 "recording machine's /proc/kallsyms, or --appPath the folder of its vmlinux"
               : "the recording does not identify its kernel; if that is the one "
                 "running here, try --kallsyms /proc/kallsyms";
  if (!parse_list(text, &list, scratch))
    return "kallsyms shows no addresses; give --kallsyms a copy that root has made";
  for (const tsp_kernel_part *part = parts; part < parts + count; part++) {
    if (tsp_is_kernel(tsp_str_of(part->path)))
      offer_kernel(&list, part, search->is_upload);
    else
      offer_module(search, &list, part, scratch);
    tsp_lookups_settle(part->lookups, strings);
  }
  return NULL;
}
