/* cells.h: reads a CellsBatch. Each of `types` takes the next value from the field of that type.
 *
 * Whatever returns false has found the batch malformed. Nothing here calls Python. */
#pragma once

#include <string.h>

#include "wire.h"

typedef enum cell_type { CELL_NULL = 1, CELL_INTEGER, CELL_REAL, CELL_TEXT, CELL_BLOB } cell_type;

enum { TYPES_FIELD = 1, INTEGERS_FIELD, REALS_FIELD, BLOB_FIELD, TEXTS_FIELD };

typedef struct cell_reader {
  wire_span types, integers, reals, texts;
  wire_span blobs; /* The fields from the next blob to the last. */
} cell_reader;

/* The batch must hold whole rows of `width` cells. */
static inline bool cells_open(wire_span batch, size_t width, cell_reader *out) {
  wire_span none = {batch.end, batch.end};
  *out = (cell_reader){none, none, none, none, none};
  wire_span *packed[] = {[TYPES_FIELD] = &out->types,
                         [INTEGERS_FIELD] = &out->integers,
                         [REALS_FIELD] = &out->reals,
                         [TEXTS_FIELD] = &out->texts};
  while (wire_size(batch)) {
    const uint8_t *start = batch.at;
    wire_field field;
    if (!wire_take_field(&batch, &field) || field.number == 0) return false;
    if (field.number > TEXTS_FIELD) continue;
    if (field.is_varint) return false;
    if (field.number == BLOB_FIELD) {
      out->blobs = (wire_span){wire_size(out->blobs) ? out->blobs.at : start, batch.at};
    } else {
      if (wire_size(*packed[field.number])) return false;
      *packed[field.number] = field.bytes;
    }
  }
  return width ? wire_size(out->types) % width == 0 : wire_size(out->types) == 0;
}

/* Gives the bits of an integer or of a real. The wire and every supported CPU are little-endian. */
static inline bool cells_take_number(cell_reader *reader, cell_type type, uint64_t *out) {
  if (type == CELL_INTEGER) return wire_take_varint(&reader->integers, out);
  wire_span bytes;
  if (!wire_take(&reader->reals, sizeof *out, &bytes)) return false;
  memcpy(out, bytes.at, sizeof *out);
  return true;
}

/* Gives a text, without its NUL, or a blob. */
static inline bool cells_take_bytes(cell_reader *reader, cell_type type, wire_span *out) {
  if (type == CELL_TEXT) {
    const uint8_t *nul = memchr(reader->texts.at, 0, wire_size(reader->texts));
    if (!nul) return false;
    *out = (wire_span){reader->texts.at, nul};
    reader->texts.at = nul + 1;
    return true;
  }
  for (wire_field field; wire_take_field(&reader->blobs, &field);) {
    *out = field.bytes;
    if (field.number == BLOB_FIELD) return true;
  }
  return false;
}

/* Whether the cells have taken every value. */
static inline bool cells_are_spent(const cell_reader *reader) {
  return !wire_size(reader->integers) && !wire_size(reader->reals) && !wire_size(reader->texts) &&
         !wire_size(reader->blobs);
}
