#include "core/rpc/strip.h"

#include <stdlib.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words are stored as the wire has them");

enum { KNOWN_STRINGS = 2048, SHORT_STRING = 32, NARROW_BITS = 28, WORD_BITS = 56 };

/* One prepared column. A NULL has size 0. */
typedef struct lane {
  union {
    uint64_t words[TSP_STRIP_ROWS];
    const char *texts[TSP_STRIP_ROWS];
  };
  uint32_t sizes[TSP_STRIP_ROWS];
  const tsp_cell *cells;
  size_t column;
  bool has_nulls;
} lane;

/* The lanes of one type, in column order. */
typedef struct lane_group {
  lane *begin, *end;
  bool has_long_values; /* Varints of more than a word, or strings that are not short. */
} lane_group;

/* A string that was looked up and measured lately. The size counts its first NUL. */
typedef struct known_string {
  const char *text;
  tsp_strid id;
  uint32_t size;
} known_string;

struct tsp_strip {
  size_t column_count;
  lane_group groups[TSP_STRIP_TYPES];
  const tsp_pool *pool; /* Of the known strings. */
  known_string known[KNOWN_STRINGS];
  lane lanes[];
};

static const char no_text[TSP_HEAP_SLACK];

tsp_strip *tsp_strip_new(size_t column_count) {
  tsp_strip *strip = malloc(sizeof *strip + column_count * sizeof(lane));
  if (!strip) return NULL;
  strip->column_count = column_count;
  strip->pool = NULL;
  return strip;
}

void tsp_strip_free(tsp_strip *strip) {
  free(strip);
}

/* The bits that are set in any cell but NULL. */
TSP_VECTORIZED static uint64_t survey(const tsp_cell *cells, size_t count, bool *has_nulls) {
  uint64_t bits = 0;
  uint64_t nulls = 0;
  for (size_t i = 0; i < count; i++) {
    uint64_t null = -(uint64_t)(cells[i] == TSP_NULL);
    nulls |= null;
    bits |= (uint64_t)cells[i] & ~null;
  }
  *has_nulls = nulls != 0;
  return bits;
}

/* For values of at most NARROW_BITS, of which a vector holds twice as many. */
TSP_VECTORIZED static size_t prepare_narrow_varints(lane *restrict out,
                                                    const tsp_cell *restrict cells, size_t count) {
  uint32_t total = 0;
  for (size_t i = 0; i < count; i++) {
    int32_t value = (int32_t)cells[i];
    uint32_t word = (uint32_t)value;
    word += word & ~0x7fU; /* Each addition moves the higher groups up by one bit. */
    word += word & ~0x7fffU;
    word += word & ~0x7fffffU;
    uint32_t second = -(uint32_t)(value > 0x7f);
    uint32_t third = -(uint32_t)(value > 0x3fff);
    uint32_t fourth = -(uint32_t)(value > 0x1fffff);
    uint32_t size = 1 - (uint32_t)((uint64_t)cells[i] >> 63) - second - third - fourth;
    out->words[i] = word | (second & 0x80) | (third & 0x8000) | (fourth & 0x800000);
    out->sizes[i] = size;
    total += size;
  }
  return total;
}

/* A word is a varint's first eight bytes. */
TSP_VECTORIZED static size_t prepare_varints(lane *restrict out, const tsp_cell *restrict cells,
                                             size_t count) {
  uint64_t total = 0;
  for (size_t i = 0; i < count; i++) {
    uint64_t value = (uint64_t)cells[i];
    /* Spreads the low 56 bits, seven to a byte. */
    uint64_t word = (value & 0xfffffff) | (value << 4 & 0x0fffffff00000000);
    word = (word & 0x00003fff00003fff) | (word << 2 & 0x3fff00003fff0000);
    word += word & 0x3f803f803f803f80;
    /* A byte continues if any bit above it is set. */
    uint64_t ninth = value >> WORD_BITS;
    uint64_t above = word >> 8 | ((ninth | ninth >> 1) & 0x7f) << WORD_BITS;
    above |= above >> 8;
    above |= above >> 16;
    above |= above >> 32;
    uint64_t continues = (above + 0x7f7f7f7f7f7f7f7f) & 0x8080808080808080;
    uint64_t sum = continues >> 7;
    sum += sum >> 32;
    sum += sum >> 16;
    sum += sum >> 8;
    uint64_t size = ((sum & 0xff) + 1 + (value >> 63)) & -(uint64_t)(cells[i] != TSP_NULL);
    out->words[i] = word | continues;
    out->sizes[i] = (uint32_t)size;
    total += size;
  }
  return total;
}

TSP_VECTORIZED static size_t prepare_reals(lane *restrict out, const tsp_cell *restrict cells,
                                           size_t count) {
  size_t total = 0;
  for (size_t i = 0; i < count; i++) {
    double value = tsp_cell_real(cells[i]);
    memcpy(&out->words[i], &value, sizeof value);
    out->sizes[i] = cells[i] == TSP_NULL ? 0 : sizeof value;
    total += out->sizes[i];
  }
  return total;
}

static known_string look_up(const tsp_pool *pool, tsp_strid id) {
  if (id == 0) return (known_string){no_text, 0, 0};
  const char *text = tsp_pool_text(pool, id).data;
  return (known_string){text, id, (uint32_t)strlen(text) + 1};
}

static size_t prepare_strings(tsp_strip *strip, lane *out, const tsp_pool *pool, size_t count) {
  if (strip->pool != pool) {
    strip->pool = pool;
    for (size_t i = 0; i < KNOWN_STRINGS; i++) strip->known[i] = look_up(pool, 0);
  }
  const tsp_cell *cells = out->cells;
  size_t total = 0;
  uint32_t size_bits = 0;
  bool has_nulls = false;
  for (size_t i = 0; i < count; i++) {
    tsp_strid id = tsp_cell_string(cells[i]);
    known_string *known = &strip->known[id % KNOWN_STRINGS];
    if (TSP_UNLIKELY(known->id != id)) *known = look_up(pool, id);
    uint32_t size = known->size;
    out->texts[i] = known->text;
    out->sizes[i] = size;
    total += size;
    size_bits |= size;
    has_nulls |= id == 0;
  }
  out->has_nulls = has_nulls;
  strip->groups[TSP_STRING].has_long_values |= size_bits >= SHORT_STRING;
  return total;
}

static size_t prepare_lane(tsp_strip *strip, lane *out, const tsp_vector *column, size_t count) {
  if (column->type == TSP_STRING) return prepare_strings(strip, out, column->strings, count);
  uint64_t bits = survey(out->cells, count, &out->has_nulls);
  if (column->type == TSP_REAL) return prepare_reals(out, out->cells, count);
  if (bits >> NARROW_BITS == 0) return prepare_narrow_varints(out, out->cells, count);
  strip->groups[TSP_INTEGER].has_long_values |= bits >> WORD_BITS != 0;
  return prepare_varints(out, out->cells, count);
}

void tsp_strip_prepare(tsp_strip *strip, const tsp_vector *columns, size_t first, size_t count,
                       size_t sizes[TSP_STRIP_TYPES]) {
  lane *next = strip->lanes;
  for (unsigned type = 0; type < TSP_STRIP_TYPES; type++) {
    strip->groups[type] = (lane_group){.begin = next};
    sizes[type] = 0;
    for (size_t column = 0; column < strip->column_count; column++) {
      if (columns[column].type != type) continue;
      next->cells = columns[column].cells + first;
      next->column = column;
      sizes[type] += prepare_lane(strip, next++, &columns[column], count);
    }
    strip->groups[type].end = next;
  }
}

size_t tsp_strip_row_size(const tsp_strip *strip, tsp_type type, size_t row) {
  size_t size = 0;
  for (const lane *in = strip->groups[type].begin; in < strip->groups[type].end; in++)
    size += in->sizes[row];
  return size;
}

static const uint8_t cell_types[TSP_STRIP_TYPES] = {
    [TSP_INTEGER] = TSP_VALUE_INTEGER, [TSP_REAL] = TSP_VALUE_REAL, [TSP_STRING] = TSP_VALUE_TEXT};

/* Repeats one row with no NULLs, then goes over only the columns that have some. */
uint8_t *tsp_strip_write_cell_types(const tsp_strip *strip, size_t begin, size_t end, uint8_t *at) {
  size_t width = strip->column_count;
  size_t total = (end - begin) * width;
  for (unsigned type = 0; type < TSP_STRIP_TYPES; type++)
    for (const lane *in = strip->groups[type].begin; in < strip->groups[type].end; in++)
      at[in->column] = cell_types[type];
  for (size_t done = width; done < total; done *= 2)
    memcpy(at + done, at, TSP_MIN(done, total - done));

  for (const lane *in = strip->lanes; in < strip->lanes + width; in++) {
    if (!in->has_nulls) continue;
    uint8_t *cell = at + in->column;
    uint8_t type = *cell;
    for (size_t row = begin; row < end; row++, cell += width)
      *cell = in->sizes[row] ? type : (uint8_t)TSP_VALUE_NULL;
  }
  return at + total;
}

typedef enum value_shape { WORD, LONG_VARINT, SHORT_TEXT, LONG_TEXT } value_shape;

static TSP_ALWAYS_INLINE uint8_t *write_value(value_shape shape, const lane *in, size_t row,
                                              uint8_t *at) {
  size_t size = in->sizes[row];
  if (shape == SHORT_TEXT) {
    memcpy(at, in->texts[row], SHORT_STRING);
  } else if (shape == LONG_TEXT) {
    const char *text = in->texts[row];
    memcpy(at, text, TSP_HEAP_SLACK);
    if (size > TSP_HEAP_SLACK) memcpy(at, text, size);
  } else {
    memcpy(at, &in->words[row], sizeof(uint64_t));
    if (shape == LONG_VARINT) {
      /* The sign bit is also the ninth byte's mark that a tenth follows, which is always 1. */
      uint16_t tail = (uint16_t)(0x100 | (uint64_t)in->cells[row] >> WORD_BITS);
      memcpy(at + sizeof(uint64_t), &tail, sizeof tail);
    }
  }
  return at + size;
}

static TSP_ALWAYS_INLINE uint8_t *write_rows(value_shape shape, lane_group group, size_t begin,
                                             size_t end, uint8_t *at) {
  for (size_t row = begin; row < end; row++) {
#pragma GCC unroll 4
    for (const lane *in = group.begin; in < group.end; in++) at = write_value(shape, in, row, at);
  }
  return at;
}

uint8_t *tsp_strip_write_values(const tsp_strip *strip, tsp_type type, size_t begin, size_t end,
                                uint8_t *at) {
  lane_group group = strip->groups[type];
  if (group.begin == group.end) return at;
  if (type == TSP_STRING)
    return group.has_long_values ? write_rows(LONG_TEXT, group, begin, end, at)
                                 : write_rows(SHORT_TEXT, group, begin, end, at);
  return group.has_long_values ? write_rows(LONG_VARINT, group, begin, end, at)
                               : write_rows(WORD, group, begin, end, at);
}
