/* bulk.c: see bulk.h. */
#include "core/sql/operators/bulk.h"

#include "core/base/map.h"

TSP_VECTORIZED static void write_kinds(const tsp_cell *restrict cells, size_t count, uint8_t kind,
                                       uint8_t null_kind, uint8_t *restrict kinds) {
  for (size_t i = 0; i < count; i++) kinds[i] = cells[i] == TSP_NULL ? null_kind : kind;
}

static void put_run(tsp_rowset *set, size_t column, tsp_row first, const tsp_cell *cells,
                    size_t count, tsp_item_kind kind, tsp_item_kind null_kind) {
  for (size_t done = 0; done < count;) {
    tsp_row row = first + (tsp_row)done;
    size_t at = row % TSP_BLOCK_ROWS;
    size_t size = TSP_MIN(count - done, TSP_BLOCK_ROWS - at);
    tsp_rowset_extend(set, column, row);
    tsp_item_block *block = tsp_rowset_block(set, column, row);
    memcpy(block->cells + at, cells + done, size * sizeof *cells);
    write_kinds(cells + done, size, (uint8_t)kind, (uint8_t)null_kind, block->kinds + at);
    done += size;
  }
}

void tsp_rowset_put_cells(tsp_rowset *set, size_t column, tsp_row first, tsp_item_kind kind,
                          const tsp_cell *cells, size_t count) {
  put_run(set, column, first, cells, count, kind, TSP_ITEM_NULL);
}

void tsp_rowset_put_integers(tsp_rowset *set, size_t column, tsp_row first, const int64_t *integers,
                             size_t count) {
  put_run(set, column, first, integers, count, TSP_ITEM_INTEGER, TSP_ITEM_INTEGER);
}

tsp_item_kind tsp_rowset_pick(const tsp_rowset *set, size_t column, const tsp_row *rows,
                              size_t count, tsp_cell *out) {
  if (column >= set->columns.count) return TSP_ITEM_NULL;
  const tsp_rowset_column *items = &set->columns.items[column];
  if (items->packed.count < tsp_block_count(set->count)) return TSP_ITEM_NULL;
  const tsp_block *blocks = items->packed.items;
  const tsp_heap *heap = set->packer.heap;
  for (size_t i = 0; i < count; i++)
    out[i] = rows[i] == TSP_NO_ROW
                 ? TSP_NULL
                 : tsp_block_get(&blocks[rows[i] / TSP_BLOCK_ROWS], heap, rows[i] % TSP_BLOCK_ROWS);
  return items->packed_kind;
}

static bool is_foreign(const tsp_rowset *set, const tsp_rowset *from, tsp_item_kind kind) {
  return kind >= TSP_ITEM_TEXT && set->bytes != from->bytes;
}

void tsp_rowset_gather(tsp_rowset *set, size_t column, tsp_row first, const tsp_rowset *from,
                       size_t source, const tsp_row *rows, size_t count) {
  if (source >= from->columns.count) return;
  tsp_rowset_column_at(set, column)->strings = from->columns.items[source].strings;
  tsp_cell cells[TSP_BLOCK_ROWS];
  tsp_item_kind kind = tsp_rowset_pick(from, source, rows, count, cells);
  if (kind != TSP_ITEM_NULL && !is_foreign(set, from, kind)) {
    tsp_rowset_put_cells(set, column, first, kind, cells, count);
    return;
  }
  for (tsp_row i = 0; i < count; i++) {
    tsp_item item = tsp_rowset_get(from, source, rows[i]);
    if (is_foreign(set, from, item.kind))
      item = tsp_rowset_keep(set, tsp_rowset_value(from, source, rows[i]));
    tsp_rowset_put(set, column, first + i, item);
  }
}

static size_t rows_in_block(const tsp_rowset *set, size_t block) {
  return TSP_MIN(set->count - block * TSP_BLOCK_ROWS, TSP_BLOCK_ROWS);
}

void tsp_rowset_read(const tsp_rowset *set, size_t column, tsp_row first, tsp_item_block *out) {
  size_t block = first / TSP_BLOCK_ROWS;
  const tsp_item_block *plain = tsp_rowset_block(set, column, first);
  if (plain || column >= set->columns.count || block >= set->columns.items[column].packed.count) {
    *out = plain ? *plain : (tsp_item_block){0};
    return;
  }
  const tsp_rowset_column *items = &set->columns.items[column];
  size_t count = rows_in_block(set, block);
  tsp_block_read(&items->packed.items[block], set->packer.heap, 0, count, out->cells);
  write_kinds(out->cells, count, (uint8_t)items->packed_kind, TSP_ITEM_NULL, out->kinds);
}

bool tsp_rowset_read_integers(const tsp_rowset *set, size_t column, tsp_row first, int64_t *out) {
  if (column >= set->columns.count) return false;
  const tsp_rowset_column *items = &set->columns.items[column];
  size_t block = first / TSP_BLOCK_ROWS;
  if (items->packed_kind != TSP_ITEM_INTEGER || block >= items->packed.count ||
      items->packed.items[block].has_nulls)
    return false;
  tsp_block_read(&items->packed.items[block], set->packer.heap, 0, rows_in_block(set, block), out);
  return true;
}

/* Makes the cells of NULLs TSP_NULL. False if another item is not of that kind, or has that cell.
 */
TSP_VECTORIZED static bool make_cells(tsp_cell *restrict cells, const uint8_t *restrict kinds,
                                      size_t count, tsp_cell kind) {
  tsp_cell misfits = 0;
  for (size_t i = 0; i < count; i++) {
    tsp_cell is_value = kinds[i] != TSP_ITEM_NULL;
    misfits |= is_value & ((kinds[i] != kind) | (cells[i] == TSP_NULL));
    cells[i] = is_value ? cells[i] : TSP_NULL;
  }
  return !misfits;
}

static tsp_type type_of(tsp_item_kind kind) {
  return kind >= TSP_ITEM_STRING ? TSP_STRING : kind == TSP_ITEM_REAL ? TSP_REAL : TSP_INTEGER;
}

static void pack_next(tsp_rowset *set, tsp_rowset_column *items) {
  size_t number = items->packed.count;
  tsp_item_block *block = items->blocks.items[number];
  size_t count = rows_in_block(set, number);
  for (size_t i = 0; i < count && items->packed_kind == TSP_ITEM_NULL; i++)
    items->packed_kind = block->kinds[i];
  items->is_mixed = !make_cells(block->cells, block->kinds, count, items->packed_kind);
  if (items->is_mixed) return;
  tsp_block packed = tsp_pack(&set->packer, type_of(items->packed_kind), block->cells, count);
  *TSP_PUSH(set->memory, &items->packed) = packed;
  items->blocks.items[number] = NULL;
  tsp_release(set->memory, block);
}

void tsp_rowset_pack_blocks(tsp_rowset *set, size_t block_count) {
  if (!set->packer.heap) {
    set->packer.heap = TSP_NEW(set->memory, tsp_heap);
    set->packer.heap->memory = set->memory;
  }
  for (size_t i = 0; i < set->columns.count; i++) {
    tsp_rowset_column *items = &set->columns.items[i];
    while (!items->is_mixed && items->packed.count < TSP_MIN(block_count, items->blocks.count))
      pack_next(set, items);
  }
  set->blocks_tried = block_count;
}

/* Has a packed column name its strings in the set's own pool. */
static void adopt_strings(tsp_rowset *set, tsp_rowset_column *items) {
  tsp_map ours = {.memory = set->memory};
  tsp_cell cells[TSP_BLOCK_ROWS];
  for (size_t block = 0; block < items->packed.count; block++) {
    size_t count = rows_in_block(set, block);
    tsp_block_read(&items->packed.items[block], set->packer.heap, 0, count, cells);
    for (size_t i = 0; i < count; i++) {
      tsp_strid theirs = tsp_cell_string(cells[i]);
      if (!theirs) continue;
      cells[i] = (tsp_cell)tsp_map_get(&ours, theirs, 0);
      if (cells[i]) continue;
      cells[i] = tsp_pool_intern(set->bytes, tsp_pool_text(items->strings, theirs));
      tsp_map_set(&ours, theirs, 0, (uint64_t)cells[i]);
    }
    items->packed.items[block] = tsp_pack(&set->packer, TSP_STRING, cells, count);
  }
  tsp_map_clear(&ours);
}

static tsp_column make_column(tsp_rowset *set, tsp_rowset_column *items) {
  while (items->packed.count < tsp_block_count(set->count))
    *TSP_PUSH(set->memory, &items->packed) = (tsp_block){TSP_NULL, TSP_NULL, .has_nulls = true};
  return tsp_column_of_blocks(set->packer.heap, items->packed.items, set->count,
                              type_of(items->packed_kind));
}

tsp_table *tsp_rowset_table(tsp_rowset *set, const char *const *names, const size_t *places,
                            size_t count) {
  tsp_rowset_finish(set);
  const tsp_pool *strings = tsp_rowset_bytes(set);
  bool has_text = false;
  for (size_t i = 0; i < count; i++) {
    const tsp_rowset_column *items = tsp_rowset_column_at(set, places ? places[i] : i);
    if (items->is_mixed || items->packed_kind == TSP_ITEM_BLOB) return NULL;
    has_text |= items->packed_kind == TSP_ITEM_TEXT;
    if (items->packed_kind == TSP_ITEM_STRING) strings = items->strings;
  }
  tsp_column_def *column_defs = tsp_alloc(set->memory, count * sizeof *column_defs);
  tsp_column *columns = tsp_alloc(set->memory, count * sizeof *columns);
  for (size_t i = 0; i < count; i++) {
    tsp_rowset_column *items = tsp_rowset_column_at(set, places ? places[i] : i);
    if (has_text && items->packed_kind == TSP_ITEM_STRING) adopt_strings(set, items);
    columns[i] = make_column(set, items);
    column_defs[i] = (tsp_column_def){names[i], columns[i].type, .doc = ""};
  }
  tsp_table_def *def = TSP_NEW(set->memory, tsp_table_def);
  *def = (tsp_table_def){"", "", column_defs, count};
  tsp_table *table = TSP_NEW(set->memory, tsp_table);
  *table = (tsp_table){def, has_text ? set->bytes : strings, set->count, .columns = columns};
  return table;
}
