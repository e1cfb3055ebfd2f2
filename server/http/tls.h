/* tls.h: the certificate and the key for HTTPS. */
#pragma once

#include "core/base/status.h"

typedef struct tsp_tls_files {
  void *certificate, *key; /* PEM text, or both NULL for plain HTTP. */
} tsp_tls_files;

/* The paths may be NULL. Free `out`, which starts zeroed, even if this fails. */
tsp_status tsp_tls_files_read(const char *certificate_path, const char *key_path,
                              tsp_tls_files *out, tsp_error *err);
void tsp_tls_files_free(tsp_tls_files *files);
