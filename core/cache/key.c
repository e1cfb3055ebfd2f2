/* key.c: names the entry for a load. See cache.h. */
#include <inttypes.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/base/files.h"
#include "core/base/system.h"
#include "core/cache/cache.h"

static uint64_t program_hash;

static void add_program_file(const char *path) {
  uv_stat_t file;
  if (tsp_file_stat(path, &file) != 0) return;
  const uint64_t facts[] = {file.st_ino, file.st_size, (uint64_t)file.st_ctim.tv_sec,
                            (uint64_t)file.st_ctim.tv_nsec};
  program_hash = XXH3_64bits_withSeed(facts, sizeof facts, program_hash);
}

/* The libraries are part of the build, and the kernel supplies code that profiles pass through. */
static void hash_program(void) {
  uv_utsname_t kernel = {0};
  (void)uv_os_uname(&kernel);
  program_hash = XXH3_64bits(kernel.release, strlen(kernel.release));
  program_hash = XXH3_64bits_withSeed(kernel.version, strlen(kernel.version), program_hash);
  tsp_visit_program_files(add_program_file);
}

static void add_bytes(tsp_buffer *key, tsp_str bytes) {
  tsp_buffer_varint(key, bytes.size + 1);
  tsp_buffer_append(key, bytes);
}

static void add_text(tsp_buffer *key, const char *text) {
  if (text)
    add_bytes(key, tsp_str_of(text));
  else
    tsp_buffer_byte(key, 0);
}

/* A relative path means other files in another folder. */
static void add_path(tsp_buffer *key, const char *path) {
  char folder[TSP_PATH_BYTES];
  bool is_relative = path && (!tsp_path_is_absolute(path) || strstr(path, tsp_path_list_separator));
  add_text(key, path);
  add_text(key, is_relative && uv_cwd(folder, &(size_t){sizeof folder}) == 0 ? folder : NULL);
}

static void add_symbol_options(tsp_buffer *key, const tsp_symbol_options *symbols) {
  const char *paths[] = {symbols->sysroot, symbols->kallsyms, symbols->debug_paths,
                         symbols->extra_lib_paths, symbols->app_path};
  for (size_t i = 0; i < TSP_COUNT_OF(paths); i++) add_path(key, paths[i]);
  add_text(key, symbols->arch);
  add_text(key, symbols->debuginfod ? "debuginfod" : NULL);
  add_text(key, symbols->debuginfod ? getenv("DEBUGINFOD_URLS") : NULL);
  add_text(key, getenv("HOME"));
}

static void add_options(tsp_buffer *key, const tsp_load_options *options) {
  const uint64_t numbers[] = {tsp_user_id(),
                              options->no_ftrace_raw,
                              options->is_upload,
                              options->max_expanded_bytes,
                              options->descriptor_set_count,
                              options->clock_offset_count,
                              options->boots,
                              options->year,
                              options->has_window,
                              (uint64_t)options->window.from,
                              (uint64_t)options->window.to};
  add_bytes(key, (tsp_str){(const char *)numbers, sizeof numbers});
  add_path(key, options->root);
  add_symbol_options(key, &options->symbols);
  for (size_t i = 0; i < options->descriptor_set_count; i++)
    add_bytes(key, options->descriptor_sets[i]);
  for (size_t i = 0; i < options->clock_offset_count; i++) {
    add_text(key, options->clock_offsets[i].file);
    tsp_buffer_varint(key, (uint64_t)options->clock_offsets[i].ns);
  }
  add_text(key, options->timezone);
  add_path(key, options->timezone ? getenv("TZDIR") : NULL);
}

tsp_cache_entry *tsp_cache_entry_of(tsp_memory *memory, const tsp_load_options *options,
                                    const char *const *paths, size_t count) {
  static uv_once_t once = UV_ONCE_INIT;
  uv_once(&once, hash_program);
  tsp_buffer key = {.memory = memory};
  add_options(&key, options);
  for (size_t i = 0; i < count; i++) add_path(&key, paths[i]);

  /* The name leaves out the program, so that a new build replaces the entries of the old. */
  tsp_buffer path = {.memory = memory};
  tsp_buffer seal_path = {.memory = memory};
  tsp_buffer_printf(&path, "%s/%016" PRIx64 TSP_CACHE_SUFFIX, options->cache_folder,
                    (uint64_t)XXH3_64bits(key.data, key.size));
  tsp_buffer_printf(&seal_path, "%s" TSP_SEAL_SUFFIX, (const char *)path.data);
  tsp_cache_entry *entry = TSP_NEW(memory, tsp_cache_entry);
  *entry = (tsp_cache_entry){memory,
                             options->cache_folder,
                             (const char *)path.data,
                             (const char *)seal_path.data,
                             XXH3_64bits_withSeed(key.data, key.size, program_hash),
                             options->threads ? options->threads : uv_available_parallelism()};
  return entry;
}
