/* package_folder.c: see package_folder.h. */
#include "server/cli/package_folder.h"

#include <sys/stat.h>
#include <uv.h>

#include "core/base/files.h"
#include "core/base/system.h"
#include "server/cli/script.h"

/* Also ends a loop of symbolic links. */
enum { MAX_FOLDER_DEPTH = 16 };

typedef struct walk {
  tsp_memory *memory;
  TSP_ARRAY(tsp_module) modules;
  tsp_error *err;
} walk;

static const char *join(const walk *w, const char *left, const char *separator, tsp_str right) {
  tsp_buffer joined = {.memory = w->memory};
  tsp_buffer_printf(&joined, "%s%s%.*s", left, separator, TSP_STR_ARGS(right));
  return tsp_buffer_str(&joined).data;
}

static void clean_request(void *request) {
  uv_fs_req_cleanup(request);
}

static uv_fs_t *new_request(const walk *w) {
  uv_fs_t *request = TSP_NEW(w->memory, uv_fs_t);
  tsp_memory_defer(w->memory, clean_request, request);
  return request;
}

static tsp_status cannot_use(const walk *w, const char *path, int code) {
  return tsp_fail(w->err, TSP_BAD_INPUT, "cannot use '%s' as a SQL package: %s", path,
                  uv_strerror(code));
}

static bool is_folder(const char *path) {
  uv_stat_t status;
  return tsp_file_stat(path, &status) == 0 && tsp_stat_is(&status, S_IFDIR);
}

/* Entries whose names start with a dot, such as .git and editors' locks, are passed over. */
static tsp_status read_folder(walk *w, const char *folder, const char *prefix, size_t depth) {
  uv_fs_t *request = new_request(w);
  int result = depth > MAX_FOLDER_DEPTH ? UV_ELOOP : uv_fs_scandir(NULL, request, folder, 0, NULL);
  if (result < 0) return cannot_use(w, folder, result);
  for (uv_dirent_t entry; uv_fs_scandir_next(request, &entry) == 0;) {
    if (entry.name[0] == '.') continue;
    const char *path = join(w, folder, "/", tsp_str_of(entry.name));
    const char *extension = strrchr(entry.name, '.');
    if (is_folder(path)) {
      TSP_TRY(read_folder(w, path, join(w, prefix, ".", tsp_str_of(entry.name)), depth + 1));
    } else if (extension && strcmp(extension, ".sql") == 0) {
      tsp_buffer sql = {.memory = w->memory};
      TSP_TRY(tsp_script_read(path, &sql, w->err));
      const char *name = join(w, prefix, ".", (tsp_str){entry.name, extension - entry.name});
      *TSP_PUSH(w->memory, &w->modules) = (tsp_module){name, tsp_buffer_str(&sql)};
    }
  }
  return TSP_OK;
}

static const char *last_part(const char *path) {
  const char *part = path + strlen(path);
  while (part > path && !tsp_is_separator(part[-1])) part--;
  return part;
}

/* The last part of the path, once any "." and ".." that it ends with have been resolved. */
static const char *name_of(const walk *w, const char *folder) {
  tsp_str path = tsp_str_of(folder);
  while (path.size > 1 && tsp_is_separator(path.data[path.size - 1])) path.size--;
  char real[TSP_PATH_BYTES];
  if (path.size && path.data[path.size - 1] == '.' && tsp_real_path(folder, real) == 0)
    path = tsp_str_of(real);
  return last_part(join(w, "", "", path));
}

static tsp_status read_package(walk *w, tsp_packages *packages, const char *argument) {
  const char *at = strrchr(last_part(argument), '@');
  const char *folder = at ? join(w, "", "", (tsp_str){argument, at - argument}) : argument;
  const char *name = at ? at + 1 : name_of(w, folder);
  TSP_TRY(read_folder(w, folder, name, 0));
  return tsp_packages_add(packages, name, w->modules.items, w->modules.count, false, w->err);
}

tsp_status tsp_add_package_folder(tsp_packages *packages, const char *argument, tsp_memory *scratch,
                                  tsp_error *err) {
  return read_package(&(walk){scratch, .err = err}, packages, argument);
}
