/* pages.h: memory straight from the operating system, which takes it back as soon as it is freed,
 * and files mapped as memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

size_t tsp_page_size(void);

void *tsp_pages_map(size_t size); /* Zeroed, or NULL. */
void tsp_pages_unmap(void *pages, size_t size);

/* Takes the faults of writing to these bytes now, where the system can. Their content stays as it
 * is, so another thread may be using them. */
void tsp_pages_ready(void *start, size_t size);

/* Those of these pages that have not been touched will not be huge ones. */
void tsp_pages_keep_small(void *start, size_t size);

/* For reading, or NULL. The descriptor may then be closed. */
void *tsp_pages_map_file(int descriptor, size_t size);

/* Maps a new file of zeros in `folder`, which goes when it is unmapped. Its room on the disk is
 * taken now. Returns 0 or one of libuv's codes. */
int tsp_pages_map_scratch(const char *folder, size_t size, void **out);

/* These three are for the pages of files. The first takes them out of the process's memory and
 * loses nothing. The second lets the system forget their content. */
void tsp_pages_evict(void *pages, size_t size);
void tsp_pages_discard(void *pages, size_t size);
void tsp_pages_unmap_file(void *pages, size_t size);

/* Whether touching a page of a file should also bring in those around it. */
void tsp_pages_read_ahead(void *pages, size_t size, bool is_wanted);

typedef struct tsp_residence {
  int64_t anonymous, of_files;
} tsp_residence;

/* The bytes that the process has in memory. */
tsp_residence tsp_pages_resident(void);

/* The most ordinary memory that the system will let the process have. */
uint64_t tsp_pages_allowed(void);
