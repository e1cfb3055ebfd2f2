/* libc.h: what the project uses of the GNU C library and Windows lacks. The Windows build puts it
 * before every source file. */
#pragma once

#include <stddef.h>

#define _POSIX_THREAD_SAFE_FUNCTIONS 200112L /* For gmtime_r(). */

void *memmem(const void *bytes, size_t size, const void *sought, size_t sought_size);
void *memrchr(const void *bytes, int sought, size_t size);

/* These two are libiberty's. */
char *strndup(const char *text, size_t most);
int strverscmp(const char *left, const char *right);

/* libarchive is built to take every locale for UTF-8, so there is none to choose. */
typedef void *locale_t;
#define newlocale(mask, name, base) NULL
#define freelocale(locale) ((void)(locale))

static inline locale_t uselocale(locale_t locale) {
  return locale;
}

#define TCP_KEEPIDLE 3
#define TCP_KEEPINTVL 17
