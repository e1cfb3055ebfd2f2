/* A batch is taken in passes, each a short loop: its varints, each column's types, then its rows.
 */
#include "lanes.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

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
  if (size > buffer->capacity && !table->grow(table, buffer, size)) return false;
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
  unsigned byte = bits[first / 8];
  for (size_t row = first; row < end; row++, column.types += column.stride) {
    unsigned is_own = *column.types == type;
    byte = (row % 8 ? byte : 0) | is_own << row % 8;
    bits[row / 8] = (uint8_t)byte;
    count += is_own;
  }
  to->cell_count += count;
  return extend_with_zeros(table, &to->words, words_size) &&
         (type < CELL_TEXT || to->data.capacity || table->grow(table, &to->data, 1));
}

/* Of this column and the next seven, a byte for each that is 0 if its rows are all of one type. */
static uint64_t find_changes(column_types column, const uint8_t *end) {
  uint64_t first = 0;
  uint64_t changes = 0;
  for (size_t row = 0; row < column.count; row++, column.types += column.stride) {
    uint64_t types = 0;
    if ((size_t)(end - column.types) >= sizeof types)
      memcpy(&types, column.types, sizeof types);
    else
      for (size_t i = 0; column.types + i < end; i++) types |= (uint64_t)column.types[i] << 8 * i;
    if (row == 0) first = types;
    changes |= types ^ first;
  }
  return changes;
}

static bool extend_column(lane_table *table, lane *lanes, column_types column, bool changes) {
  static const uint8_t type_bits[256] = {
      0, 1 << CELL_NULL, 1 << CELL_INTEGER, 1 << CELL_REAL, 1 << CELL_TEXT, 1 << CELL_BLOB};
  unsigned seen = 0;
  for (size_t row = 0; row < (changes ? column.count : 1); row++)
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

/* Most texts are short, and calls to memchr and memcpy would cost more than their work. */
static inline bool take_short_text(wire_span *texts, lane_buffer *to) {
#ifdef __SSE2__
  enum { STEP = sizeof(__m128i), MOST = 2 * STEP };
  const uint8_t *from = texts->at;
  const size_t start = to->size;
  if (wire_size(*texts) < MOST || to->capacity - start < MOST) return false;
  __m128i low = _mm_loadu_si128((const __m128i *)from);
  __m128i high = _mm_loadu_si128((const __m128i *)(from + STEP));
  unsigned nuls = (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(low, _mm_setzero_si128())) |
                  (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(high, _mm_setzero_si128())) << STEP;
  if (!nuls) return false;
  uint8_t *into = to->bytes + start;
  _mm_storeu_si128((__m128i *)into, low);
  _mm_storeu_si128((__m128i *)(into + STEP), high);
  texts->at = from + count_trailing_zeros(nuls) + 1;
  to->size = start + count_trailing_zeros(nuls);
  return true;
#else
  (void)texts, (void)to;
  return false;
#endif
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
  enum { TEXT_LANE = CELL_TEXT - CELL_INTEGER };
  lane *const first = table->lanes;
  const lane *const end = first + table->width * LANES_PER_COLUMN;
  const uint8_t *types = reader.types.at;
  for (size_t row = table->row_count; types < reader.types.end; row++) {
    for (lane *lanes = first; lanes < end; lanes += LANES_PER_COLUMN) {
      cell_type type = *types++;
      if (type == CELL_INTEGER) {
        if (!take_integer(&reader.integers, &words_of(&lanes->words)[row])) return false;
      } else if (type == CELL_TEXT && take_short_text(&reader.texts, &lanes[TEXT_LANE].data)) {
        words_of(&lanes[TEXT_LANE].words)[row + 1] = lanes[TEXT_LANE].data.size;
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
  uint64_t changes = 0;
  for (size_t i = 0; i < table->width; i++) {
    column_types column = {reader.types.at + i, count, table->width};
    changes = i % 8 ? changes >> 8 : find_changes(column, reader.types.end);
    if (!extend_column(table, &table->lanes[i * LANES_PER_COLUMN], column, changes & 0xFF))
      return false;
  }
  if (!fill_rows(table, reader)) return false;
  table->row_count += count;
  end_null_rows(table, table->row_count - count);
  return true;
}
