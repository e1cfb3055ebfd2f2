/* libc.c: see libc.h. */
#include <string.h>

#ifdef _WIN32
#include <math.h>

/* What is sought is a few bytes long wherever the project calls this. */
void *memmem(const void *bytes, size_t size, const void *sought, size_t sought_size) {
  if (sought_size == 0) return (void *)bytes;
  if (size < sought_size) return NULL;
  const char *end = (const char *)bytes + size - sought_size + 1;
  for (const char *at = bytes; (at = memchr(at, *(const char *)sought, (size_t)(end - at))); at++)
    if (memcmp(at, sought, sought_size) == 0) return (void *)at;
  return NULL;
}

void *memrchr(const void *bytes, int sought, size_t size) {
  const char *text = bytes;
  while (size--)
    if (text[size] == (char)sought) return (void *)(text + size);
  return NULL;
}

/* mingw's own pow() can be wrong in the last three digits, so SQL gets that of Windows. */
extern double (*__imp_pow)(double base, double exponent);

double pow(double base, double exponent) {
  return __imp_pow(base, exponent);
}
#endif
