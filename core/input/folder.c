#include "core/input/folder.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/base/buffer.h"
#include "core/base/files.h"
#include "core/base/system.h"

tsp_status tsp_path_examine(const char *path, tsp_path_facts *out, tsp_error *err) {
  uv_stat_t status;
  int code = tsp_lstat(path, &status);
  bool is_link = tsp_stat_is(&status, S_IFLNK);
  if (is_link) code = tsp_file_stat(path, &status);
  if (code != 0) return tsp_fail(err, TSP_IO_ERROR, "cannot read %s: %s", path, uv_strerror(code));
  *out = (tsp_path_facts){TSP_PATH_OTHER, is_link, status.st_size, status.st_mtim.tv_sec};
  if (tsp_stat_is(&status, S_IFREG)) out->kind = TSP_PATH_FILE;
  if (tsp_stat_is(&status, S_IFDIR)) out->kind = TSP_PATH_FOLDER;
  return TSP_OK;
}

const char *tsp_path_join(tsp_memory *memory, const char *folder, const char *name) {
  tsp_buffer path = {.memory = memory};
  bool needs_slash = *folder && !tsp_is_separator(folder[strlen(folder) - 1]);
  tsp_buffer_printf(&path, "%s%s%s", folder, needs_slash ? "/" : "", name);
  return (const char *)path.data;
}

bool tsp_path_is_within(const char *path, const char *folder) {
  char inner[TSP_PATH_BYTES];
  char outer[TSP_PATH_BYTES];
  if (tsp_real_path(path, inner) != 0 || tsp_real_path(folder, outer) != 0) return false;
  size_t size = strlen(outer); /* Only a root ends with a slash. */
  return strncmp(inner, outer, size) == 0 &&
         (outer[size - 1] == '/' || inner[size] == '/' || inner[size] == '\0');
}

static void clean_up_request(void *request) {
  uv_fs_req_cleanup(request);
}

tsp_status tsp_folder_list(tsp_memory *memory, const char *path, tsp_names *out, tsp_error *err) {
  uv_fs_t *request = TSP_NEW(memory, uv_fs_t);
  int count = uv_fs_scandir(NULL, request, path, 0, NULL);
  tsp_memory_defer(memory, clean_up_request, request);
  if (count < 0) return tsp_fail(err, TSP_IO_ERROR, "cannot read %s: %s", path, uv_strerror(count));
  *out = (tsp_names){0};
  for (uv_dirent_t entry; uv_fs_scandir_next(request, &entry) == 0;) {
    const char *name = tsp_path_join(memory, "", entry.name);
    *TSP_PUSH(memory, out) = name;
  }
  return TSP_OK;
}

/* `path` has room for TSP_PATH_BYTES. Links are removed, never followed. */
static void remove_tree(char *path) {
  if (tsp_unlink(path) == 0) return;
  uv_fs_t request;
  size_t size = strlen(path);
  if (uv_fs_scandir(NULL, &request, path, 0, NULL) > 0) {
    for (uv_dirent_t entry; uv_fs_scandir_next(&request, &entry) == 0; path[size] = '\0')
      if ((size_t)snprintf(path + size, TSP_PATH_BYTES - size, "/%s", entry.name) <
          TSP_PATH_BYTES - size)
        remove_tree(path);
  }
  uv_fs_req_cleanup(&request);
  uv_fs_rmdir(NULL, &request, path, NULL);
  uv_fs_req_cleanup(&request);
}

static void remove_temporary(void *path) {
  remove_tree(path);
}

tsp_status tsp_folder_make_temporary(tsp_memory *memory, const char **out, tsp_error *err) {
  char *path = tsp_alloc(memory, TSP_PATH_BYTES);
  size_t size = TSP_PATH_BYTES / 2;
  int code = uv_os_tmpdir(path, &size);
  uv_fs_t request = {0};
  if (code == 0)
    code = uv_fs_mkdtemp(NULL, &request, tsp_path_join(memory, path, "tracespool-XXXXXX"), NULL);
  if (code == 0) (void)snprintf(path, TSP_PATH_BYTES, "%s", request.path);
  uv_fs_req_cleanup(&request);
  if (code != 0)
    return tsp_fail(err, TSP_IO_ERROR, "cannot make a temporary folder in %s: %s", path,
                    uv_strerror(code));
  tsp_memory_defer(memory, remove_temporary, path);
  *out = path;
  return TSP_OK;
}
