/* files.h: libuv's file calls, each as one blocking call. Paths are UTF-8 on every system.
 *
 * Those that return an int give one of libuv's codes, which are negative, on failure. */
#pragma once

#include <stdbool.h>
#include <uv.h>

enum { TSP_PATH_BYTES = 4096 };

/* These two return a descriptor. The second fills in the XXXXXX that `pattern` ends with. */
int tsp_open(const char *path, int flags, int mode);
int tsp_open_unique(char *pattern);
void tsp_close(int descriptor);

/* These two return how many bytes they moved. An offset of -1 is the descriptor's own. */
int tsp_read_at(int descriptor, void *into, size_t size, int64_t offset);
int tsp_write_at(int descriptor, const void *bytes, size_t size, int64_t offset);

int tsp_file_stat(const char *path, uv_stat_t *out);
int tsp_lstat(const char *path, uv_stat_t *out);
int tsp_fstat(int descriptor, uv_stat_t *out);

/* `kind` is S_IFREG, S_IFDIR or S_IFLNK. */
static inline bool tsp_stat_is(const uv_stat_t *status, unsigned kind) {
  return (status->st_mode & S_IFMT) == kind;
}

bool tsp_can_write(const char *folder);
int tsp_unlink(const char *path);
int tsp_rename(const char *from, const char *to); /* Replaces what is at `to`. */
int tsp_make_private_folder(const char *path);

/* The path with all links followed, and with '/' between its parts. */
int tsp_real_path(const char *path, char out[TSP_PATH_BYTES]);

/* The size of the file system that `path` is in. */
int tsp_disk_bytes(const char *path, uint64_t *out);
