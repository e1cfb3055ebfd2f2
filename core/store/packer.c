#include "core/store/packer.h"

enum { MOST_DICTIONARY_CELLS = 64, DICTIONARY_SLOT_BITS = 8 };

TSP_VECTORIZED static bool is_constant(const tsp_cell *cells, size_t count) {
  tsp_cell differences = 0;
  for (size_t i = 0; i < count; i++) differences |= cells[i] ^ cells[0];
  return differences == 0;
}

/* Counts the cells that equal the one before, or returns -1 as soon as a stretch shows a descent.
 */
TSP_VECTORIZED static int64_t count_repeats_if_sorted(const tsp_cell *cells, size_t count) {
  enum { STRETCH = 128 };
  int64_t repeats = 0;
  for (size_t first = 1; first < count; first += STRETCH) {
    int64_t descents = 0;
    for (size_t i = first, end = TSP_MIN(first + STRETCH, count); i < end; i++) {
      descents += cells[i] < cells[i - 1];
      repeats += cells[i] == cells[i - 1];
    }
    if (descents) return -1;
  }
  return repeats;
}

TSP_VECTORIZED static tsp_block find_bounds(const tsp_cell *cells, size_t count) {
  tsp_cell lowest = INT64_MAX;
  tsp_cell below_min = INT64_MAX; /* Taking one away turns NULL into the highest cell. */
  tsp_cell max = TSP_NULL;
  for (size_t i = 0; i < count; i++) {
    tsp_cell below = (tsp_cell)((uint64_t)cells[i] - 1);
    lowest = TSP_MIN(lowest, cells[i]);
    below_min = TSP_MIN(below_min, below);
    max = TSP_MAX(max, cells[i]);
  }
  return (tsp_block){below_min + 1, max, .has_nulls = lowest == TSP_NULL};
}

/* Chooses an encoding for cells that are not all the same. */
static tsp_block survey(const tsp_cell *cells, size_t count) {
  int64_t repeats = cells[0] == TSP_NULL ? -1 : count_repeats_if_sorted(cells, count);
  tsp_block block = repeats < 0 ? find_bounds(cells, count)
                                : (tsp_block){cells[0], cells[count - 1], .sorted = true};
  uint64_t range = (uint64_t)block.max - (uint64_t)block.min;
  block.encoding = repeats == 0 && range == count - 1 ? TSP_ENCODING_SEQUENCE
                   : range < UINT8_MAX                ? TSP_ENCODING_OFFSETS_8
                   : range < UINT16_MAX               ? TSP_ENCODING_OFFSETS_16
                   : range < UINT32_MAX               ? TSP_ENCODING_OFFSETS_32
                                                      : TSP_ENCODING_PLAIN;
  return block;
}

#define DEFINE_NARROW(bits)                                                                 \
  TSP_VECTORIZED static void narrow_##bits(const tsp_cell *restrict cells, size_t count,    \
                                           tsp_cell base, uint##bits##_t *restrict codes) { \
    for (size_t i = 0; i < count; i++) {                                                    \
      uint64_t code = (uint64_t)cells[i] - (uint64_t)base;                                  \
      codes[i] = (uint##bits##_t)(code | (0 - (uint64_t)(cells[i] == TSP_NULL)));           \
    }                                                                                       \
  }
DEFINE_NARROW(8)
DEFINE_NARROW(16)
DEFINE_NARROW(32)

static void write_codes(const tsp_block *block, const tsp_cell *cells, size_t count, void *out) {
  switch (block->encoding) {
    case TSP_ENCODING_OFFSETS_8: narrow_8(cells, count, block->min, out); break;
    case TSP_ENCODING_OFFSETS_16: narrow_16(cells, count, block->min, out); break;
    case TSP_ENCODING_OFFSETS_32: narrow_32(cells, count, block->min, out); break;
    default: memcpy(out, cells, count * sizeof *cells);
  }
}

/* A code of an OFFSETS or PLAIN block takes 1 << width_log() bytes. */
static unsigned width_log(const tsp_block *block) {
  return block->encoding == TSP_ENCODING_PLAIN ? 3U
                                               : block->encoding - (unsigned)TSP_ENCODING_OFFSETS_8;
}

static bool has_codes(const tsp_block *block) {
  return block->size > 0 && block->encoding != TSP_ENCODING_DICTIONARY;
}

static tsp_ref take_room(tsp_packer *packer, const tsp_block *block) {
  tsp_ref *spare = &packer->spare[width_log(block)];
  if (!*spare) return tsp_heap_alloc_block(packer->heap, block->size);
  tsp_ref room = *spare - 1;
  memcpy(spare, tsp_heap_at(packer->heap, room), sizeof *spare);
  return room;
}

static void leave_room(tsp_packer *packer, const tsp_block *block) {
  tsp_ref *spare = &packer->spare[width_log(block)];
  memcpy(tsp_heap_at(packer->heap, block->data), spare, sizeof *spare);
  *spare = block->data + 1;
}

/* Gives up as soon as it meets too many distinct cells. */
static bool pack_dictionary(tsp_packer *packer, const tsp_cell *cells, tsp_block *block) {
  struct {
    uint8_t codes[TSP_BLOCK_ROWS];
    tsp_cell cells[MOST_DICTIONARY_CELLS];
  } data;
  uint8_t slots[1 << DICTIONARY_SLOT_BITS] = {0}; /* A code plus one. */
  uint8_t distinct = 0;
  for (size_t i = 0; i < TSP_BLOCK_ROWS; i++) {
    uint8_t at = (uint64_t)cells[i] * 0x9e3779b97f4a7c15U >> (64 - DICTIONARY_SLOT_BITS);
    while (slots[at] && data.cells[slots[at] - 1] != cells[i]) at++;
    if (!slots[at]) {
      if (distinct == MOST_DICTIONARY_CELLS) return false;
      data.cells[distinct] = cells[i];
      slots[at] = ++distinct;
    }
    data.codes[i] = slots[at] - 1;
  }
  block->encoding = TSP_ENCODING_DICTIONARY;
  block->size = (uint16_t)(sizeof data.codes + distinct * sizeof(tsp_cell));
  block->data = tsp_heap_alloc_block(packer->heap, block->size);
  memcpy(tsp_heap_at(packer->heap, block->data), &data, block->size);
  return true;
}

tsp_block tsp_pack(tsp_packer *packer, tsp_type type, const tsp_cell *cells, size_t count) {
  if (cells[0] == cells[count - 1] && is_constant(cells, count)) {
    bool null = cells[0] == TSP_NULL;
    return (tsp_block){cells[0], cells[0], .has_nulls = null, .sorted = !null};
  }
  tsp_block block = survey(cells, count);
  if (block.encoding == TSP_ENCODING_SEQUENCE) return block;
  /* Neighbouring integers tend to be near in value. String ids and reals tend to repeat instead. */
  if (type != TSP_INTEGER && count == TSP_BLOCK_ROWS && block.encoding != TSP_ENCODING_OFFSETS_8 &&
      pack_dictionary(packer, cells, &block))
    return block;
  block.size = (uint16_t)(count << width_log(&block));
  block.data = take_room(packer, &block);
  write_codes(&block, cells, count, tsp_heap_at(packer->heap, block.data));
  return block;
}

static bool can_hold(const tsp_block *block, tsp_cell cell) {
  if (!has_codes(block)) return false;
  if (cell == TSP_NULL || block->encoding == TSP_ENCODING_PLAIN) return true;
  uint64_t null_code = (1ULL << (8U << width_log(block))) - 1;
  return cell >= block->min && (uint64_t)cell - (uint64_t)block->min < null_code;
}

void tsp_repack(tsp_packer *packer, tsp_block *block, size_t i, tsp_cell cell) {
  if (can_hold(block, cell)) {
    uint8_t *data = tsp_heap_at(packer->heap, block->data);
    write_codes(block, &cell, 1, data + (i << width_log(block)));
    block->sorted = false;
    block->has_nulls |= cell == TSP_NULL;
    block->max = TSP_MAX(block->max, cell);
    if (cell != TSP_NULL) block->min = TSP_MIN(block->min, cell);
    return;
  }
  if (tsp_block_get(block, packer->heap, i) == cell) return;
  tsp_cell cells[TSP_BLOCK_ROWS];
  tsp_block_read(block, packer->heap, 0, TSP_BLOCK_ROWS, cells);
  cells[i] = cell;
  if (has_codes(block)) leave_room(packer, block);
  *block =
      tsp_pack(packer, TSP_INTEGER, cells, TSP_BLOCK_ROWS); /* No dictionary: more may follow. */
}
