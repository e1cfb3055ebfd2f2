/* pages.h: memory straight from the operating system, which takes it back as soon as it is freed.
 */
#pragma once

#include <stddef.h>

void *tsp_pages_map(size_t size); /* Zeroed, or NULL. */
void tsp_pages_unmap(void *pages, size_t size);

/* Takes the faults of writing to these bytes now, where the system can. Their content stays as it
 * is, so another thread may be using them. */
void tsp_pages_ready(void *start, size_t size);
