#include "core/symbols/search.h"

#include <ctype.h>
#include <nettle/base16.h>
#include <stdlib.h>

#include "core/base/files.h"
#include "core/base/sync.h"
#include "core/base/system.h"
#include "core/input/folder.h"

enum { PERF_BUILD_ID_DIGITS = 40, MOST_BUILD_ID_DIGITS = 128, READ_BYTES = 256 << 10 };

char *tsp_text(tsp_memory *memory, const char *format, ...) {
  tsp_buffer text = {.memory = memory};
  va_list arguments;
  va_start(arguments, format);
  tsp_buffer_vprintf(&text, format, arguments);
  va_end(arguments);
  return (char *)text.data;
}

const char *tsp_file_name(const char *path) {
  const char *name = path;
  for (const char *at = path; *at; at++)
    if (*at == '/' || *at == '!') name = at + 1; /* Android writes app.apk!libx.so. */
  return name;
}

static void add_list(tsp_paths *paths, const char *list, tsp_memory *memory) {
  while (list && *(list += strspn(list, tsp_path_list_separator))) {
    tsp_str folder = {list, strcspn(list, tsp_path_list_separator)};
    *TSP_PUSH(memory, paths) = tsp_text(memory, "%.*s", TSP_STR_ARGS(folder));
    list += folder.size;
  }
}

static void add_default_debug_folders(tsp_search *search, const char *root) {
  tsp_memory *memory = search->memory;
  *TSP_PUSH(memory, &search->debug_folders) = tsp_text(memory, "%s/usr/lib/debug", root);
  const char *home = getenv("HOME");
  if (home) *TSP_PUSH(memory, &search->debug_folders) = tsp_text(memory, "%s%s/.debug", root, home);
}

void tsp_search_init(tsp_search *search, const tsp_load_options *options, tsp_memory *memory) {
  const tsp_symbol_options *symbols = &options->symbols;
  *search = (tsp_search){memory,
                         symbols,
                         options->is_upload,
                         .sysroot = symbols->sysroot ? symbols->sysroot : "",
                         .is_foreign = !tsp_is_linux,
                         .witness = options->witness,
                         .lock = tsp_mutex_new(memory)};
  if (symbols->app_path) *TSP_PUSH(memory, &search->app_folders) = symbols->app_path;
  add_list(&search->app_folders, symbols->extra_lib_paths, memory);

  add_list(&search->debug_folders, symbols->debug_paths, memory);
  /* A relative folder is beside the binary, as in hotspot, or else where a shell's user means. */
  for (size_t i = 0, count = search->debug_folders.count; i < count; i++) {
    char resolved[TSP_PATH_BYTES];
    const char *folder = search->debug_folders.items[i];
    if (!tsp_path_is_absolute(folder)) tsp_witness_note(search->witness, folder);
    if (!tsp_path_is_absolute(folder) && tsp_real_path(folder, resolved) == 0)
      *TSP_PUSH(memory, &search->debug_folders) = tsp_text(memory, "%s", resolved);
  }
  char root[TSP_PATH_BYTES];
  if (*search->sysroot) tsp_witness_note(search->witness, search->sysroot);
  if (*search->sysroot && tsp_real_path(search->sysroot, root) == 0)
    add_default_debug_folders(search, root);
  add_default_debug_folders(search, "");
  *TSP_PUSH(memory, &search->debug_folders) = ".debug";
}

typedef struct locked_work {
  void (*work)(void *context);
  void *context;
} locked_work;

static tsp_status run_guarded(void *context, tsp_error *err) {
  (void)err;
  const locked_work *call = context;
  call->work(call->context);
  return TSP_OK;
}

bool tsp_run_locked(uv_mutex_t *lock, void (*work)(void *context), void *context) {
  tsp_error err;
  uv_mutex_lock(lock);
  tsp_status status = tsp_guard(run_guarded, &(locked_work){work, context}, &err);
  uv_mutex_unlock(lock);
  return status == TSP_OK;
}

/* A link to a folder is followed only where the user names it. Paths cannot grow without end. */
static void list_tree(tsp_search *search, const char *path, bool is_top) {
  uv_stat_t status;
  if ((is_top ? tsp_file_stat : tsp_lstat)(path, &status) != 0 || !tsp_stat_is(&status, S_IFDIR)) {
    uint32_t name = tsp_pool_intern(&search->names, tsp_str_of(tsp_file_name(path)));
    tsp_paths *paths = TSP_REACH(search->memory, &search->paths_by_name, name);
    *TSP_PUSH(search->memory, paths) = path;
    if (is_top) tsp_witness_note(search->witness, path);
    return;
  }
  tsp_witness_note(search->witness, path);
  tsp_names names;
  tsp_error err;
  if (tsp_folder_list(search->memory, path, &names, &err) != TSP_OK) return;
  for (size_t i = 0; i < names.count; i++)
    list_tree(search, tsp_path_join(search->memory, path, names.items[i]), false);
}

static void list_app_folders(void *context) {
  tsp_search *search = context;
  if (search->is_listed) return;
  tsp_pool_init(&search->names, search->memory);
  search->is_listed = true;
  for (size_t i = 0; i < search->app_folders.count; i++)
    list_tree(search, search->app_folders.items[i], true);
}

void tsp_search_by_name(tsp_search *search, const char *name, tsp_paths *out, tsp_memory *scratch) {
  if (!search->app_folders.count) return;
  if (!tsp_run_locked(search->lock, list_app_folders, search)) tsp_out_of_memory();
  uint32_t id = tsp_pool_find(&search->names, tsp_str_of(name));
  if (!id || id >= search->paths_by_name.count) return;
  const tsp_paths *found = &search->paths_by_name.items[id];
  for (size_t i = 0; i < found->count; i++) *TSP_PUSH(scratch, out) = found->items[i];
}

bool tsp_search_allows(const tsp_search *search, const char *path) {
  if (!search->is_upload) return true;
  tsp_witness_note(search->witness, path);
  /* A path that leaves a folder and comes back would tell which folders it passed through. */
  const char *recorded = path;
  if (tsp_str_starts_with(tsp_str_of(path), tsp_str_of(search->sysroot)))
    recorded += strlen(search->sysroot);
  for (size_t i = 0; i < search->app_folders.count; i++) {
    const char *folder = search->app_folders.items[i];
    if (tsp_str_starts_with(tsp_str_of(path), tsp_str_of(folder)) &&
        !strstr(path + strlen(folder), "/../") && tsp_path_is_within(path, folder))
      return true;
  }
  return !strstr(recorded, "/../") && tsp_path_is_within(path, search->sysroot);
}

void tsp_paths_add_build_id(tsp_paths *paths, const char *folder, const char *build_id,
                            const char *suffix, tsp_memory *memory) {
  /* A padded id may stand for one of 16 or 8 bytes. */
  int size = (int)strlen(build_id);
  for (int digits = size; digits > 2; digits = digits > 32 ? 32 : digits - 16) {
    if (digits + (int)strspn(build_id + digits, "0") != size) break;
    *TSP_PUSH(memory, paths) = tsp_text(memory, "%s/.build-id/%.2s/%.*s%s", folder, build_id,
                                        digits - 2, build_id + 2, suffix);
  }
}

int tsp_open_regular(const char *path) {
  /* Merely opening a device can do something, so look first. */
  uv_stat_t status;
  if (tsp_file_stat(path, &status) != 0 || !tsp_stat_is(&status, S_IFREG)) return -1;
  int descriptor = tsp_open(path, UV_FS_O_RDONLY | UV_FS_O_NONBLOCK | UV_FS_O_NOCTTY, 0);
  if (descriptor < 0) return -1;
  if (tsp_fstat(descriptor, &status) == 0 && tsp_stat_is(&status, S_IFREG)) return descriptor;
  tsp_close(descriptor);
  return -1;
}

static void close_descriptor(void *descriptor) {
  if (*(int *)descriptor >= 0) tsp_close(*(int *)descriptor);
  *(int *)descriptor = -1;
}

tsp_str tsp_read_regular(const tsp_search *search, const char *path, tsp_memory *memory) {
  tsp_witness_note(search->witness, path);
  int *descriptor = TSP_NEW(memory, int);
  *descriptor = tsp_open_regular(path);
  if (*descriptor < 0) return (tsp_str){0};
  tsp_memory_defer(memory, close_descriptor, descriptor);
  tsp_buffer content = {.memory = memory};
  for (int got = 1; got > 0; content.size += (size_t)TSP_MAX(got, 0))
    got = tsp_read_at(*descriptor, tsp_buffer_reserve(&content, READ_BYTES), READ_BYTES, -1);
  close_descriptor(descriptor);
  return tsp_buffer_str(&content);
}

tsp_str tsp_take_line(tsp_str *text) {
  if (tsp_str_starts_with(*text, TSP_STR("\xef\xbb\xbf"))) *text = tsp_str_skip(*text, 3);
  tsp_str line = {text->data, strcspn(text->data, "\r\n")};
  *text = tsp_str_skip(*text, TSP_MIN(line.size + 1, text->size));
  while (line.size && isspace((unsigned char)line.data[line.size - 1])) line.size--;
  return line;
}

bool tsp_take_hex(tsp_str *text, uint64_t *out) {
  char *end = NULL;
  if (!text->size) return false;
  *out = strtoull(text->data, &end, 16);
  size_t size = (size_t)(end - text->data);
  if (size == 0 || size >= text->size || !isblank((unsigned char)*end)) return false;
  *text = tsp_str_skip(*text, size + strspn(end, " \t"));
  return true;
}

const char *tsp_build_id_of_text(tsp_str text, tsp_memory *memory) {
  if (text.size > MOST_BUILD_ID_DIGITS) return "";
  char *id = tsp_alloc(memory, text.size + 1);
  for (size_t i = 0; i < text.size; i++) {
    if (!isxdigit((unsigned char)text.data[i])) return "";
    id[i] = (char)tolower((unsigned char)text.data[i]);
  }
  return id[strspn(id, "0")] ? id : "";
}

const char *tsp_build_id_of_bytes(tsp_str bytes, tsp_memory *memory) {
  if (2 * bytes.size > MOST_BUILD_ID_DIGITS) return "";
  char *id = tsp_alloc(memory, 2 * bytes.size + 1);
  base16_encode_update(id, bytes.size, (const uint8_t *)bytes.data);
  return id;
}

static tsp_str without_padding(const char *build_id) {
  tsp_str id = {build_id, strnlen(build_id, PERF_BUILD_ID_DIGITS)};
  while (id.size && id.data[id.size - 1] == '0') id.size--;
  return id;
}

bool tsp_build_ids_match(const char *a, const char *b) {
  return *a && *b && tsp_str_equal(without_padding(a), without_padding(b));
}
