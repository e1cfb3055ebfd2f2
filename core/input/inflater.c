#include "core/input/inflater.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { OUTPUT_BYTES = 256 << 10, ZLIB_OR_GZIP = 32 + MAX_WBITS, ZSTD_LONGEST_WINDOW_LOG = 31 };

struct tsp_inflater {
  tsp_stream stream;
  tsp_stream *to;
  z_stream zlib;
  ZSTD_DCtx *zstd; /* NULL when zlib does the work. */
  bool inside_member;
  const char *damage;
  uint64_t produced;
  char output[OUTPUT_BYTES];
};

tsp_compression tsp_compression_of(tsp_str head) {
  if (head.size < 4) return TSP_UNCOMPRESSED;
  const uint8_t *b = (const uint8_t *)head.data;
  uint32_t magic = b[0] | (uint32_t)b[1] << 8 | (uint32_t)b[2] << 16 | (uint32_t)b[3] << 24;
  if (b[0] == 0x1f && b[1] == 0x8b) return TSP_GZIP;
  if (magic == ZSTD_MAGICNUMBER ||
      (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START)
    return TSP_ZSTD;
  /* zlib's other header, "x^", could as well start a text. */
  if (b[0] == 0x78 && (b[1] == 0x01 || b[1] == 0x9c || b[1] == 0xda)) return TSP_ZLIB;
  return TSP_UNCOMPRESSED;
}

tsp_str tsp_skip_atrace_preamble(tsp_str head) {
  enum { LONGEST_PREAMBLE = 1024 };
  const tsp_str marker = TSP_STR("TRACE:\n");
  const char *found =
      memmem(head.data, TSP_MIN(head.size, LONGEST_PREAMBLE), marker.data, marker.size);
  if (!found || tsp_compression_of(head) != TSP_UNCOMPRESSED) return head;
  tsp_str rest = tsp_str_skip(head, (size_t)(found - head.data) + marker.size);
  return tsp_compression_of(rest) == TSP_ZLIB ? rest : head;
}

/* Both take what they can of `bytes`, and return the size of their output. */
static size_t step_zlib(tsp_inflater *inflater, tsp_str *bytes) {
  if (!inflater->inside_member) {
    while (bytes->size > 0 && bytes->data[0] == 0) *bytes = tsp_str_skip(*bytes, 1); /* Padding. */
    if (bytes->size == 0) return 0;
  }
  z_stream *zlib = &inflater->zlib;
  zlib->next_in = (const Bytef *)bytes->data;
  zlib->avail_in = (uInt)TSP_MIN(bytes->size, OUTPUT_BYTES);
  zlib->next_out = (Bytef *)inflater->output;
  zlib->avail_out = OUTPUT_BYTES;
  int code = inflate(zlib, Z_NO_FLUSH);
  if (code == Z_MEM_ERROR) tsp_out_of_memory();
  *bytes = tsp_str_skip(*bytes, (size_t)((const char *)zlib->next_in - bytes->data));
  inflater->inside_member = code != Z_STREAM_END;
  if (code == Z_STREAM_END)
    inflateReset(zlib);
  else if (code != Z_OK && code != Z_BUF_ERROR)
    inflater->damage = zlib->msg ? zlib->msg : zError(code);
  return OUTPUT_BYTES - zlib->avail_out;
}

static size_t step_zstd(tsp_inflater *inflater, tsp_str *bytes) {
  if (!inflater->inside_member && bytes->size == 0) return 0;
  /* A call that fails gives no output, so each gets too little input to hold much. */
  ZSTD_inBuffer in = {bytes->data, TSP_MIN(bytes->size, 4096), 0};
  ZSTD_outBuffer out = {inflater->output, OUTPUT_BYTES, 0};
  size_t code = ZSTD_decompressStream(inflater->zstd, &out, &in);
  if (ZSTD_getErrorCode(code) == ZSTD_error_memory_allocation) tsp_out_of_memory();
  *bytes = tsp_str_skip(*bytes, in.pos);
  inflater->inside_member = code != 0;
  if (ZSTD_isError(code)) inflater->damage = ZSTD_getErrorName(code);
  return out.pos;
}

static tsp_status write_compressed(tsp_stream *stream, tsp_str bytes, tsp_error *err) {
  tsp_inflater *inflater = TSP_CONTAINER_OF(stream, tsp_inflater, stream);
  for (size_t size = 0; !inflater->damage && (bytes.size > 0 || size == OUTPUT_BYTES);) {
    size = inflater->zstd ? step_zstd(inflater, &bytes) : step_zlib(inflater, &bytes);
    inflater->produced += size;
    TSP_TRY(inflater->to->write(inflater->to, (tsp_str){inflater->output, size}, err));
  }
  return TSP_OK;
}

static void destroy(void *object) {
  tsp_inflater *inflater = object;
  if (inflater->zstd)
    ZSTD_freeDCtx(inflater->zstd);
  else
    inflateEnd(&inflater->zlib);
}

tsp_inflater *tsp_inflater_new(tsp_memory *memory, tsp_compression compression, tsp_stream *to) {
  tsp_inflater *inflater = TSP_NEW(memory, tsp_inflater);
  inflater->stream.write = write_compressed;
  inflater->to = to;
  if (compression == TSP_ZSTD) {
    inflater->zstd = ZSTD_createDCtx();
    if (!inflater->zstd) tsp_out_of_memory();
    ZSTD_DCtx_setParameter(inflater->zstd, ZSTD_d_windowLogMax, ZSTD_LONGEST_WINDOW_LOG);
  } else if (inflateInit2(&inflater->zlib, ZLIB_OR_GZIP) != Z_OK) {
    tsp_out_of_memory();
  }
  tsp_memory_defer(memory, destroy, inflater);
  return inflater;
}

tsp_stream *tsp_inflater_stream(tsp_inflater *inflater) {
  return &inflater->stream;
}

const char *tsp_inflater_fault(const tsp_inflater *inflater, uint64_t *offset) {
  *offset = inflater->produced;
  if (inflater->damage) return inflater->damage;
  return inflater->inside_member ? "it is cut off" : NULL;
}
