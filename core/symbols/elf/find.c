/* find.c: finds a binary and its debug file, in hotspot's order. See binary.h and find.h. */
#include "core/symbols/binary.h"

#ifdef TSP_HAVE_libdw
#include <elfutils/libdwelf.h>
#include <limits.h>
#include <stdlib.h>
#include <zlib.h>

#include "core/base/parallel.h"
#include "core/input/file.h"
#include "core/symbols/elf/find.h"

static const char *folder_of(const char *path, tsp_memory *memory) {
  const char *slash = strrchr(path, '/');
  return slash ? tsp_text(memory, "%.*s", (int)(slash - path), path) : ".";
}

static void add_by_build_id(const tsp_search *search, const char *build_id, const char *suffix,
                            tsp_paths *out, tsp_memory *memory) {
  for (size_t i = 0; i < search->debug_folders.count; i++)
    if (*search->debug_folders.items[i] == '/')
      tsp_paths_add_build_id(out, search->debug_folders.items[i], build_id, suffix, memory);
}

static void refuse(tsp_binary *binary, const char *path, const char *why) {
  if (binary->refused || binary->search->is_upload) return;
  binary->refused = tsp_text(binary->search->memory, "%s", path);
  binary->refusal = why;
}

static tsp_elf *try_path(const tsp_search *search, const char *path, tsp_memory *memory) {
  tsp_witness_note(search->witness, path);
  return tsp_elf_open(path, memory);
}

static tsp_elf *first_code(tsp_binary *binary, const tsp_paths *paths) {
  for (size_t i = 0; i < paths->count; i++) {
    const char *path = paths->items[i];
    if (!*binary->build_id && !tsp_search_allows(binary->search, path)) continue;
    tsp_elf *file = try_path(binary->search, path, binary->search->memory);
    if (!file) {
      if (tsp_is_regular_file(path)) refuse(binary, path, "cannot be read as an ELF file");
      continue;
    }
    if (*binary->build_id && !tsp_build_ids_match(binary->build_id, file->build_id))
      refuse(binary, path, "has another build id");
    else if (file->code_segments.count && file->code_segments.items[0].p_filesz &&
             (!tsp_elf_has_dwarf(file) || tsp_elf_section(file, ".text", NULL)))
      return file;
    tsp_elf_close(file);
  }
  return NULL;
}

static tsp_elf *own_vdso(const tsp_binary *binary) {
  const tsp_search *search = binary->search;
  if (!*binary->build_id && !tsp_search_is_at_home(search)) return NULL;
  tsp_elf *file = tsp_elf_of_vdso(search->memory);
  if (!file || !*binary->build_id) return file;
  return tsp_build_ids_match(binary->build_id, file->build_id) ? file : NULL;
}

static tsp_elf *find_code(tsp_binary *binary, tsp_memory *scratch) {
  tsp_search *search = binary->search;
  bool is_vdso = strcmp(binary->path, "[vdso]") == 0;
  tsp_paths paths = {0};
  /* perf's cache has a folder for each build id, and used to have a file. */
  add_by_build_id(search, binary->build_id, is_vdso ? "/vdso" : "/elf", &paths, scratch);
  add_by_build_id(search, binary->build_id, "", &paths, scratch);

  /* What has taken a deleted file's place is another file, unless its build id says not. */
  char *path = tsp_text(scratch, "%s", binary->path);
  char *deleted = strstr(path, " (deleted)");
  if (deleted) *deleted = '\0';
  tsp_search_by_name(search, tsp_file_name(path), &paths, scratch);
  if (*search->sysroot)
    *TSP_PUSH(scratch, &paths) = tsp_text(scratch, "%s/%s", search->sysroot, path);
  if (*path == '/' && (*binary->build_id || (tsp_search_is_at_home(search) && !deleted)))
    *TSP_PUSH(scratch, &paths) = path;

  tsp_elf *file = first_code(binary, &paths);
  if (!file && is_vdso) return own_vdso(binary);
  if (file) return file;
  paths.count = 0;
  tsp_debuginfod_fetch(search, TSP_DOWNLOAD_CODE, binary->build_id, &paths, scratch);
  return first_code(binary, &paths);
}

/* What a debug file must match: the build id, or without one the checksum in the debug link. */
typedef struct identity {
  const char *build_id, *link;
  GElf_Word checksum;
} identity;

static bool has_identity(const tsp_elf *file, const identity *wanted) {
  if (*wanted->build_id) return tsp_build_ids_match(wanted->build_id, file->build_id);
  size_t size = 0;
  const char *bytes = elf_rawfile(file->elf, &size);
  return wanted->link && bytes && crc32_z(0, (const Bytef *)bytes, size) == wanted->checksum;
}

/* Takes the first that has DWARF, or failing that the first that has a symbol table. */
static void choose_debug(tsp_binary *binary, const tsp_paths *paths, const identity *wanted) {
  for (size_t i = 0; i < paths->count && !binary->has_dwarf; i++) {
    tsp_elf *file = try_path(binary->search, paths->items[i], binary->search->memory);
    if (!file) continue;
    bool has_symbol_table = tsp_elf_section(file, ".symtab", NULL);
    bool has_dwarf = tsp_elf_has_dwarf(file);
    bool adds = has_dwarf || (has_symbol_table && !binary->has_symbol_table);
    if (adds && has_identity(file, wanted)) {
      binary->debug = file;
      binary->has_dwarf = has_dwarf;
      binary->has_symbol_table |= has_symbol_table;
      continue;
    }
    if (adds) refuse(binary, paths->items[i], "is of another build");
    tsp_elf_close(file);
  }
}

static void add_by_link(const tsp_binary *binary, const char *link, tsp_paths *out,
                        tsp_memory *memory) {
  tsp_search *search = binary->search;
  const char *recorded = folder_of(binary->path, memory);
  const char *homes[] = {
      binary->code && binary->code->path ? folder_of(binary->code->path, memory) : recorded,
      tsp_text(memory, "%s%s", search->sysroot, recorded)};
  for (size_t home = 0; home < TSP_COUNT_OF(homes); home++)
    *TSP_PUSH(memory, out) = tsp_text(memory, "%s/%s", homes[home], link);
  for (size_t i = 0; i < search->debug_folders.count; i++) {
    const char *folder = search->debug_folders.items[i];
    if (*folder == '/') {
      *TSP_PUSH(memory, out) = tsp_text(memory, "%s/%s", folder, link);
      *TSP_PUSH(memory, out) = tsp_text(memory, "%s/%s/%s", folder, recorded, link);
      continue;
    }
    for (size_t home = 0; home < TSP_COUNT_OF(homes); home++)
      *TSP_PUSH(memory, out) = tsp_text(memory, "%s/%s/%s", homes[home], folder, link);
  }
  tsp_search_by_name(search, link, out, memory);
}

static void find_debug(tsp_binary *binary, tsp_memory *scratch) {
  identity wanted = {.build_id = binary->build_id};
  if (binary->code) {
    wanted.build_id = binary->code->build_id;
    wanted.link = dwelf_elf_gnu_debuglink(binary->code->elf, &wanted.checksum);
  }
  if (!*wanted.build_id && !wanted.link) return;
  tsp_paths paths = {0};
  add_by_build_id(binary->search, wanted.build_id, ".debug", &paths, scratch);
  add_by_build_id(binary->search, wanted.build_id, "/debug", &paths, scratch);
  if (!binary->code) /* A kernel module has no segments, so only its symbols can be used. */
    add_by_build_id(binary->search, wanted.build_id, "/elf", &paths, scratch);
  const char *name = tsp_file_name(binary->path);
  add_by_link(binary, wanted.link ? wanted.link : tsp_text(scratch, "%s.debug", name), &paths,
              scratch);
  if (*wanted.build_id) add_by_link(binary, name, &paths, scratch); /* A copy before stripping. */
  choose_debug(binary, &paths, &wanted);
  if (binary->has_dwarf) return;
  paths.count = 0;
  tsp_debuginfod_fetch(binary->search, TSP_DOWNLOAD_DEBUG, wanted.build_id, &paths, scratch);
  choose_debug(binary, &paths, &wanted);
}

static void find_both(void *context, size_t index, tsp_memory *scratch) {
  (void)index;
  tsp_binary *binary = context;
  binary->code = find_code(binary, scratch);
  binary->has_symbol_table = tsp_elf_section(binary->code, ".symtab", NULL);
  binary->has_dwarf = tsp_elf_has_dwarf(binary->code);
  binary->code_is_file = binary->code && binary->code->path;
  if (binary->code) binary->refused = NULL;
  if (!binary->has_dwarf) find_debug(binary, scratch);
}

bool tsp_binary_find(tsp_binary *binary) {
  if (!binary->is_sought) {
    binary->is_sought = true;
    tsp_parallel_for(1, 1, find_both, binary); /* For its scratch scope. */
  }
  return binary->code || binary->debug;
}

static tsp_elf *first_with_id(const tsp_search *search, const tsp_paths *paths,
                              const char *build_id, tsp_memory *memory) {
  for (size_t i = 0; i < paths->count; i++) {
    tsp_elf *file = try_path(search, paths->items[i], memory);
    if (file && tsp_build_ids_match(build_id, file->build_id)) return file;
  }
  return NULL;
}

tsp_elf *tsp_find_shared_dwarf(const tsp_search *search, const tsp_elf *owner, const char *link,
                               const char *build_id, tsp_memory *memory) {
  tsp_paths paths = {0};
  add_by_build_id(search, build_id, ".debug", &paths, memory);
  char resolved[PATH_MAX];
  if (*link == '/') {
    *TSP_PUSH(memory, &paths) = tsp_text(memory, "%s%s", search->sysroot, link);
    *TSP_PUSH(memory, &paths) = link;
  } else if (realpath(owner->path, resolved)) {
    *TSP_PUSH(memory, &paths) = tsp_text(memory, "%s/%s", folder_of(resolved, memory), link);
  }
  for (size_t i = 0; i < search->debug_folders.count; i++)
    *TSP_PUSH(memory, &paths) =
        tsp_text(memory, "%s/%s", search->debug_folders.items[i],
                 strstr(link, ".dwz/") ? strstr(link, ".dwz/") : tsp_file_name(link));
  tsp_elf *file = first_with_id(search, &paths, build_id, memory);
  if (file) return file;
  paths.count = 0;
  tsp_debuginfod_fetch(search, TSP_DOWNLOAD_DEBUG, build_id, &paths, memory);
  return first_with_id(search, &paths, build_id, memory);
}
#endif
