#include "server/http/tls.h"

#ifndef TSP_WITHOUT_gnutls
#include <gnutls/gnutls.h>

/* libmicrohttpd would not say what is wrong with the files, so they are tried here first. */
tsp_status tsp_tls_files_read(const char *certificate_path, const char *key_path,
                              tsp_tls_files *out, tsp_error *err) {
  if (!certificate_path && !key_path) return TSP_OK;
  if (!certificate_path || !key_path)
    return tsp_fail(err, TSP_BAD_INPUT, "HTTPS needs both --tls-cert and --tls-key");
  gnutls_datum_t certificate, key;
  if (gnutls_load_file(certificate_path, &certificate) != 0)
    return tsp_fail(err, TSP_IO_ERROR, "cannot read the certificate %s", certificate_path);
  out->certificate = certificate.data;
  if (gnutls_load_file(key_path, &key) != 0)
    return tsp_fail(err, TSP_IO_ERROR, "cannot read the key %s", key_path);
  out->key = key.data;
  gnutls_certificate_credentials_t trial = NULL;
  if (gnutls_certificate_allocate_credentials(&trial) != 0) return tsp_fail_no_memory(err);
  int result = gnutls_certificate_set_x509_key_mem(trial, &certificate, &key, GNUTLS_X509_FMT_PEM);
  gnutls_certificate_free_credentials(trial);
  if (result >= 0) return TSP_OK;
  return tsp_fail(err, TSP_BAD_INPUT, "%s and %s are not a PEM certificate and its key: %s",
                  certificate_path, key_path, gnutls_strerror(result));
}

void tsp_tls_files_free(tsp_tls_files *files) {
  gnutls_free(files->certificate);
  gnutls_free(files->key);
}

#else

#include "core/base/system.h"

tsp_status tsp_tls_files_read(const char *certificate_path, const char *key_path,
                              tsp_tls_files *out, tsp_error *err) {
  (void)out;
  if (!certificate_path && !key_path) return TSP_OK;
  return tsp_fail(err, TSP_UNSUPPORTED, "HTTPS is missing from this build: " TSP_SEE_REMOTE);
}

void tsp_tls_files_free(tsp_tls_files *files) {
  (void)files;
}

#endif
