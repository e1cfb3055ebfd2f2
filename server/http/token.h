/* token.h: the secret that clients must show, and the cookie that stands for it in a browser.
 *
 * Threads: any, once it has been chosen. */
#pragma once

#include <stdbool.h>

#include "core/base/status.h"

enum { TSP_TOKEN_LIMIT = 1024 };

typedef struct tsp_token {
  char text[TSP_TOKEN_LIMIT + 1]; /* Empty if none is required. */
  bool was_generated;
  /* Both follow from the text, so a cookie outlasts a restart, and daemons on one host, whose
   * ports a browser does not tell apart, do not overwrite each other's. */
  char cookie_name[32], cookie_value[65];
} tsp_token;

/* From the file if `path` is not NULL, or else from TRACESPOOL_TOKEN, or else at random if one
 * `is_needed`. */
tsp_status tsp_token_choose(const char *path, bool is_needed, tsp_token *out, tsp_error *err);

/* The time that it takes tells nothing of `secret`. `given` may be NULL. */
bool tsp_secret_matches(const char *secret, const char *given);
