/* A batch is taken in passes, each a short loop: its varints, each column's types, then its rows.
 */
#include "lanes.h"

#ifdef _MSC_VER
#include <intrin.h>
static inline unsigned count_trailing_zeros(uint64_t word) {
  unsigned long count = 0;
  _BitScanForward64(&count, word);
  return count;
}
#else
static inline unsigned count_trailing_zeros(uint64_t word) {
  return (unsigned)__builtin_ctzll(word);
}
#endif

static inline bool resize(lane_table *table, lane_buffer *buffer, size_t size) {
  if (size > buffer->capacity && !table->grow(table, buffer, size + size / 2)) return false;
  buffer->size = size;
  return true;
}

static inline bool extend_with_zeros(lane_table *table, lane_buffer *buffer, size_t size) {
  size_t start = buffer->size;
  if (!resize(table, buffer, size)) return false;
  memset(buffer->bytes + start, 0, size - start);
  return true;
}

static inline uint64_t *words_of(const lane_buffer *buffer) {
  return (uint64_t *)buffer->bytes;
}

/* One column of a batch: `count` cell types, `stride` apart. */
typedef struct column_types {
  const uint8_t *types;
  size_t count, stride;
} column_types;

static void set_bits(uint8_t *bits, size_t from, size_t to) {
  for (; from < to && from % 8; from++) bits[from / 8] |= (uint8_t)(1U << from % 8);
  for (; from < to && to % 8; to--) bits[(to - 1) / 8] |= (uint8_t)(1U << (to - 1) % 8);
  memset(bits + from / 8, 0xFF, (to - from) / 8);
}

/* Lengthens a lane by the batch's rows, and notes which of them are its own. */
static bool extend_lane(lane_table *table, lane *to, cell_type type, column_types column,
                        bool has_all) {
  const size_t first = table->row_count;
  const size_t end = first + column.count;
  const size_t words_size = (end + (type >= CELL_TEXT)) * sizeof(uint64_t);
  if (!extend_with_zeros(table, &to->validity, (end + 7) / 8)) return false;
  uint8_t *bits = to->validity.bytes;
  if (has_all && to->cell_count) {
    set_bits(bits, first, end);
    to->cell_count += column.count;
    return resize(table, &to->words, words_size);
  }
  size_t count = 0;
  for (size_t row = first; row < end; row++, column.types += column.stride) {
    unsigned is_own = *column.types == type;
    bits[row / 8] |= (uint8_t)(is_own << row % 8);
    count += is_own;
  }
  to->cell_count += count;
  return extend_with_zeros(table, &to->words, words_size) &&
         (type < CELL_TEXT || to->data.capacity || table->grow(table, &to->data, 1));
}

static bool extend_column(lane_table *table, lane *lanes, column_types column) {
  static const uint8_t type_bits[256] = {
      0, 1 << CELL_NULL, 1 << CELL_INTEGER, 1 << CELL_REAL, 1 << CELL_TEXT, 1 << CELL_BLOB};
  unsigned seen = 0;
  for (size_t row = 0; row < column.count; row++)
    seen |= type_bits[column.types[row * column.stride]];
  for (size_t i = 0; i < LANES_PER_COLUMN; i++) {
    unsigned bit = 1U << lane_type(i);
    if ((lanes[i].cell_count || seen & bit) &&
        !extend_lane(table, &lanes[i], lane_type(i), column, seen == bit))
      return false;
  }
  return true;
}

/* Takes a varint of up to 8 bytes without a branch on its length, which could not be predicted. */
static inline bool take_integer(wire_span *from, uint64_t *out) {
  const uint64_t top_bits = 0x8080808080808080;
  uint64_t word = top_bits;
  if (wire_size(*from) >= sizeof word) memcpy(&word, from->at, sizeof word);
  uint64_t ends = ~word & top_bits;
  if (!ends) return wire_take_varint(from, out);
  from->at += count_trailing_zeros(ends) / 8 + 1;
  word &= (ends ^ (ends - 1)) & ~top_bits;
  word = (word & 0x007F007F007F007F) | (word & 0x7F007F007F007F00) >> 1;
  word = (word & 0x00003FFF00003FFF) | (word & 0x3FFF00003FFF0000) >> 2;
  *out = (word & 0x000000000FFFFFFF) | (word & 0x0FFFFFFF00000000) >> 4;
  return true;
}

static inline bool fill_bytes(lane_table *table, cell_reader *reader, cell_type type, lane *to,
                              size_t row) {
  wire_span bytes;
  size_t start = to->data.size;
  if (!cells_take_bytes(reader, type, &bytes) ||
      !resize(table, &to->data, start + wire_size(bytes)))
    return false;
  memcpy(to->data.bytes + start, bytes.at, wire_size(bytes));
  words_of(&to->words)[row + 1] = to->data.size;
  return true;
}

static bool fill_rows(lane_table *table, cell_reader reader) {
  lane *const first = table->lanes;
  const lane *const end = first + table->width * LANES_PER_COLUMN;
  const uint8_t *types = reader.types.at;
  for (size_t row = table->row_count; types < reader.types.end; row++) {
    for (lane *lanes = first; lanes < end; lanes += LANES_PER_COLUMN) {
      cell_type type = *types++;
      if (type == CELL_INTEGER) {
        if (!take_integer(&reader.integers, &words_of(&lanes->words)[row])) return false;
      } else if (type == CELL_TEXT || type == CELL_BLOB) {
        if (!fill_bytes(table, &reader, type, &lanes[type - CELL_INTEGER], row)) return false;
      } else if (type == CELL_REAL) {
        uint64_t *reals = words_of(&lanes[type - CELL_INTEGER].words);
        if (!cells_take_number(&reader, type, &reals[row])) return false;
      } else if (type != CELL_NULL) {
        return false;
      }
    }
  }
  return cells_are_spent(&reader);
}

/* A null row of texts or blobs ends where the row before it does. */
static void end_null_rows(const lane_table *table, size_t first_row) {
  for (size_t i = 0; i < table->width * LANES_PER_COLUMN; i++) {
    const lane *each = &table->lanes[i];
    if (lane_type(i) < CELL_TEXT || !each->cell_count || each->cell_count == table->row_count)
      continue;
    uint64_t *ends = words_of(&each->words);
    for (size_t at = first_row + 1; at <= table->row_count; at++)
      ends[at] = ends[at] ? ends[at] : ends[at - 1];
  }
}

bool lanes_append(lane_table *table, wire_span batch) {
  cell_reader reader;
  if (!cells_open(batch, table->width, &reader)) return false;
  if (!wire_size(reader.types)) return cells_are_spent(&reader);
  const size_t count = wire_size(reader.types) / table->width;
  for (size_t i = 0; i < table->width; i++)
    if (!extend_column(table, &table->lanes[i * LANES_PER_COLUMN],
                       (column_types){reader.types.at + i, count, table->width}))
      return false;
  if (!fill_rows(table, reader)) return false;
  table->row_count += count;
  end_null_rows(table, table->row_count - count);
  return true;
}
