/* encoder.h: compresses a response as its client asks, flushing after each reply, so that the
 * client can decode every reply as it arrives.
 *
 * Threads: one at a time. */
#pragma once

#include "core/base/str.h"

typedef struct tsp_encoder tsp_encoder;

/* The weight that a header such as "gzip;q=0.5, zstd" gives to `name`, or 0. Accepts NULL. */
double tsp_encoding_weight(const char *accepted, const char *name);

/* `accepted` is an Accept-Encoding header, or NULL. Returns NULL when memory has run out. */
tsp_encoder *tsp_encoder_new(const char *accepted);
void tsp_encoder_free(tsp_encoder *encoder); /* Accepts NULL. */

/* For Content-Encoding. NULL if the bytes pass as they are. */
const char *tsp_encoder_name(const tsp_encoder *encoder);

typedef enum tsp_encoded { TSP_ENCODED_PART, TSP_ENCODED_ALL, TSP_ENCODING_FAILED } tsp_encoded;

/* Takes bytes off `input`. `*size` is the room at `into`, and becomes what was written. Call it
 * again for as long as it has given only a part. */
tsp_encoded tsp_encoder_run(tsp_encoder *encoder, tsp_str *input, bool is_last, char *into,
                            size_t *size);
