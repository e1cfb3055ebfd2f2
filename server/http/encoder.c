#include "server/http/encoder.h"

#include <stdlib.h>
#include <strings.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "core/base/macros.h"

enum {
  ZSTD_LEVEL = 3,
  ZSTD_WINDOW_BITS = 19, /* A few batches. */
  GZIP_WINDOW_BITS = MAX_WBITS + 16,
  GZIP_MEMORY_LEVEL = 8,
};

struct tsp_encoder {
  ZSTD_CCtx *zstd;
  z_stream gzip;
  bool is_gzip;
};

double tsp_encoding_weight(const char *accepted, const char *name) {
  for (const char *at = accepted; at && *(at += strspn(at, ", \t")); at += strcspn(at, ",")) {
    size_t size = strcspn(at, ",; \t");
    if (size != strlen(name) || strncasecmp(at, name, size) != 0) continue;
    const char *rest = at + size + strspn(at + size, "; \t");
    return strncasecmp(rest, "q=", 2) == 0 ? strtod(rest + 2, NULL) : 1;
  }
  return 0;
}

tsp_encoder *tsp_encoder_new(const char *accepted) {
  tsp_encoder *encoder = calloc(1, sizeof *encoder);
  if (!encoder) return NULL;
  double zstd = tsp_encoding_weight(accepted, "zstd");
  double gzip = tsp_encoding_weight(accepted, "gzip");
  if (zstd > 0 && zstd >= gzip && (encoder->zstd = ZSTD_createCCtx())) {
    ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
    ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_windowLog, ZSTD_WINDOW_BITS);
  } else if (gzip > 0) {
    encoder->is_gzip = deflateInit2(&encoder->gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS,
                                    GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK;
  }
  return encoder;
}

void tsp_encoder_free(tsp_encoder *encoder) {
  if (!encoder) return;
  ZSTD_freeCCtx(encoder->zstd);
  if (encoder->is_gzip) deflateEnd(&encoder->gzip);
  free(encoder);
}

const char *tsp_encoder_name(const tsp_encoder *encoder) {
  if (encoder->zstd) return "zstd";
  return encoder->is_gzip ? "gzip" : NULL;
}

static tsp_encoded run_zstd(ZSTD_CCtx *zstd, tsp_str *input, bool is_last, void *into,
                            size_t *size) {
  ZSTD_inBuffer in = {input->data, input->size, 0};
  ZSTD_outBuffer out = {into, *size, 0};
  size_t left = ZSTD_compressStream2(zstd, &out, &in, is_last ? ZSTD_e_end : ZSTD_e_flush);
  *input = tsp_str_skip(*input, in.pos);
  *size = out.pos;
  if (ZSTD_isError(left)) return TSP_ENCODING_FAILED;
  return left || input->size ? TSP_ENCODED_PART : TSP_ENCODED_ALL;
}

static tsp_encoded run_gzip(z_stream *gzip, tsp_str *input, bool is_last, void *into,
                            size_t *size) {
  gzip->next_in = (const Bytef *)input->data;
  gzip->avail_in = (uInt)input->size;
  gzip->next_out = into;
  gzip->avail_out = (uInt)*size;
  int result = deflate(gzip, is_last ? Z_FINISH : Z_SYNC_FLUSH);
  *input = tsp_str_skip(*input, input->size - gzip->avail_in);
  *size -= gzip->avail_out;
  if (result == Z_STREAM_ERROR) return TSP_ENCODING_FAILED;
  return result == Z_STREAM_END || gzip->avail_out ? TSP_ENCODED_ALL : TSP_ENCODED_PART;
}

tsp_encoded tsp_encoder_run(tsp_encoder *encoder, tsp_str *input, bool is_last, char *into,
                            size_t *size) {
  if (encoder->zstd) return run_zstd(encoder->zstd, input, is_last, into, size);
  if (encoder->is_gzip) return run_gzip(&encoder->gzip, input, is_last, into, size);
  *size = TSP_MIN(*size, input->size);
  memcpy(into, input->data, *size);
  *input = tsp_str_skip(*input, *size);
  return input->size ? TSP_ENCODED_PART : TSP_ENCODED_ALL;
}
