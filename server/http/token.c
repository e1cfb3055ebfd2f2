#include "server/http/token.h"

#include <nettle/base16.h>
#include <nettle/hmac.h>
#include <nettle/memops.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

#include "core/base/str.h"

enum { DIGEST_SIZE = 32, RANDOM_BYTES = 24, MOST_FILE_BYTES = 16 << 10 };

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
  char bytes[MOST_FILE_BYTES];
  FILE *file = fopen(path, "rb");
  size_t size = file ? fread(bytes, 1, sizeof bytes, file) : 0;
  bool is_read = file && !ferror(file);
  if (file) (void)fclose(file);
  if (!is_read) return tsp_fail(err, TSP_IO_ERROR, "cannot read the token file %s", path);
  return take(path, (tsp_str){bytes, size < sizeof bytes ? size : 0}, out, err);
}

static tsp_status generate(tsp_token *out, tsp_error *err) {
  uint8_t bytes[RANDOM_BYTES];
  if (uv_random(NULL, NULL, bytes, sizeof bytes, 0, NULL) != 0)
    return tsp_fail(err, TSP_IO_ERROR, "cannot make a random token");
  base16_encode_update(out->text, sizeof bytes, bytes);
  out->was_generated = true;
  return TSP_OK;
}

static void sign(const char *key, const char *text, uint8_t digest[DIGEST_SIZE]) {
  struct hmac_sha256_ctx hmac;
  hmac_sha256_set_key(&hmac, strlen(key), (const uint8_t *)key);
  hmac_sha256_update(&hmac, strlen(text), (const uint8_t *)text);
  hmac_sha256_digest(&hmac, DIGEST_SIZE, digest);
}

static void derive(const tsp_token *token, const char *purpose, char hex[2 * DIGEST_SIZE + 1]) {
  uint8_t digest[DIGEST_SIZE];
  sign(token->text, purpose, digest);
  base16_encode_update(hex, sizeof digest, digest);
  hex[2 * sizeof digest] = '\0';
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
  derive(out, "cookie name", suffix);
  derive(out, "cookie value", out->cookie_value);
  (void)snprintf(out->cookie_name, sizeof out->cookie_name, "tracespool-%.8s", suffix);
  return TSP_OK;
}

/* Digests have one length, so not even the secret's shows. */
bool tsp_secret_matches(const char *secret, const char *given) {
  if (!given) return false;
  uint8_t digests[2][DIGEST_SIZE];
  sign("", secret, digests[0]);
  sign("", given, digests[1]);
  return memeql_sec(digests[0], digests[1], DIGEST_SIZE);
}
