#include "server/http/token.h"

#include <gnutls/crypto.h>
#include <gnutls/gnutls.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/base/str.h"

enum { DIGEST_SIZE = 32, RANDOM_BYTES = 24 };

static bool is_visible(char character) {
  return character > ' ' && character <= '~';
}

static tsp_status take(const char *source, tsp_str text, tsp_token *out, tsp_error *err) {
  tsp_str byte_order_mark = TSP_STR("\xef\xbb\xbf");
  if (tsp_str_starts_with(text, byte_order_mark)) text = tsp_str_skip(text, byte_order_mark.size);
  while (text.size && strchr(" \t\r\n", text.data[0])) text = tsp_str_skip(text, 1);
  while (text.size && strchr(" \t\r\n", text.data[text.size - 1])) text.size--;
  bool is_valid = text.size && text.size <= TSP_TOKEN_LIMIT;
  for (size_t i = 0; i < text.size; i++) is_valid &= is_visible(text.data[i]);
  if (!is_valid)
    return tsp_fail(err, TSP_BAD_INPUT,
                    "%s must hold one token, of 1 to %d ASCII characters with no spaces", source,
                    TSP_TOKEN_LIMIT);
  memcpy(out->text, text.data, text.size);
  return TSP_OK;
}

static tsp_status read_file(const char *path, tsp_token *out, tsp_error *err) {
  gnutls_datum_t bytes;
  if (gnutls_load_file(path, &bytes) != 0)
    return tsp_fail(err, TSP_IO_ERROR, "cannot read the token file %s", path);
  tsp_status status = take(path, (tsp_str){(const char *)bytes.data, bytes.size}, out, err);
  gnutls_free(bytes.data);
  return status;
}

static bool write_hex(uint8_t *bytes, unsigned size, char *text, size_t capacity) {
  return gnutls_hex_encode(&(gnutls_datum_t){bytes, size}, text, &capacity) == 0;
}

static tsp_status generate(tsp_token *out, tsp_error *err) {
  uint8_t bytes[RANDOM_BYTES];
  out->was_generated = gnutls_rnd(GNUTLS_RND_KEY, bytes, sizeof bytes) == 0 &&
                       write_hex(bytes, sizeof bytes, out->text, sizeof out->text);
  return out->was_generated ? TSP_OK : tsp_fail(err, TSP_IO_ERROR, "cannot make a random token");
}

static bool derive(const tsp_token *token, tsp_str purpose, char *hex, size_t capacity) {
  uint8_t digest[DIGEST_SIZE];
  return gnutls_hmac_fast(GNUTLS_MAC_SHA256, token->text, strlen(token->text), purpose.data,
                          purpose.size, digest) == 0 &&
         write_hex(digest, sizeof digest, hex, capacity);
}

tsp_status tsp_token_choose(const char *path, bool is_needed, tsp_token *out, tsp_error *err) {
  *out = (tsp_token){0};
  const char *variable = getenv("TRACESPOOL_TOKEN");
  if (path)
    TSP_TRY(read_file(path, out, err));
  else if (variable && *variable)
    TSP_TRY(take("TRACESPOOL_TOKEN", tsp_str_of(variable), out, err));
  else if (is_needed)
    TSP_TRY(generate(out, err));
  else
    return TSP_OK;
  char suffix[sizeof out->cookie_value];
  if (!derive(out, TSP_STR("cookie name"), suffix, sizeof suffix) ||
      !derive(out, TSP_STR("cookie value"), out->cookie_value, sizeof out->cookie_value))
    return tsp_fail(err, TSP_IO_ERROR, "cannot make the token's cookie");
  (void)snprintf(out->cookie_name, sizeof out->cookie_name, "tracespool-%.8s", suffix);
  return TSP_OK;
}

/* Digests have one length, so not even the secret's shows. */
bool tsp_secret_matches(const char *secret, const char *given) {
  uint8_t digests[2][DIGEST_SIZE];
  return given && gnutls_hash_fast(GNUTLS_DIG_SHA256, secret, strlen(secret), digests[0]) == 0 &&
         gnutls_hash_fast(GNUTLS_DIG_SHA256, given, strlen(given), digests[1]) == 0 &&
         gnutls_memcmp(digests[0], digests[1], DIGEST_SIZE) == 0;
}
