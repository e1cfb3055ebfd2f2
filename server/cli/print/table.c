/* table.c: aligned columns, for people.
 *
 * Rows are held a page at a time to learn how wide the columns must be, so memory stays flat for
 * any number of rows. When a later page needs wider columns, the header is printed again. */
#include "server/cli/print/format.h"
#include "server/cli/print/number.h"
#include "server/cli/terminal.h"

enum { PAGE_ROWS = 1000, PAGE_BYTES = 1 << 20, GAP = 2 };

/* A value as it will be shown. */
typedef struct entry {
  size_t start, size; /* In the table's text. */
  size_t width;
} entry;

typedef struct column {
  size_t width;
  bool is_numeric, is_textual; /* What it has held. Numbers alone are set flush right. */
} column;

typedef struct table {
  column *columns;
  tsp_buffer text;
  TSP_ARRAY(entry) entries; /* The names, then the page, row by row. */
  bool needs_header;
} table;

/* Returns the width of what it appended, which is at most `limit` unless that is 0. */
static size_t show_text(tsp_buffer *out, tsp_str text, size_t limit) {
  size_t width = 0;
  size_t cut_size = out->size, cut_width = 0; /* The last place with room for an ellipsis. */
  while (text.size) {
    tsp_glyph glyph = tsp_take_glyph(&text);
    width += glyph.width;
    if (limit && width > limit) {
      out->size = cut_size;
      tsp_buffer_append(out, TSP_STR("…"));
      return cut_width + 1;
    }
    tsp_buffer_append(out, tsp_str_of(glyph.text));
    if (width < limit) {
      cut_size = out->size;
      cut_width = width;
    }
  }
  return width;
}

static size_t show_value(tsp_buffer *out, tsp_value value, size_t limit) {
  size_t start = out->size;
  switch (value.type) {
    case TSP_VALUE_NULL: tsp_buffer_append(out, TSP_STR("[NULL]")); break;
    case TSP_VALUE_INTEGER: tsp_print_integer(out, value.integer); break;
    case TSP_VALUE_REAL:
      if (isinf(value.real))
        tsp_print_fixed(out, value.real);
      else
        tsp_print_real(out, value.real);
      break;
    case TSP_VALUE_TEXT: return show_text(out, value.bytes, limit);
    case TSP_VALUE_BLOB: tsp_buffer_printf(out, "[%zu-byte blob]", value.bytes.size); break;
  }
  return out->size - start;
}

/* The last column is never shortened, since it pushes no other aside. */
static void add_entry(tsp_listing *listing, size_t index, tsp_value value) {
  table *self = listing->state;
  size_t limit = index + 1 < listing->column_count ? listing->text_width : 0;
  size_t start = self->text.size;
  size_t width = show_value(&self->text, value, limit);
  *TSP_PUSH(listing->memory, &self->entries) = (entry){start, self->text.size - start, width};

  if (listing->text_width && value.type == TSP_VALUE_TEXT)
    width = TSP_MIN(width, listing->text_width);
  if (width <= self->columns[index].width) return;
  self->columns[index].width = width;
  self->needs_header = true;
}

static void repeat(tsp_buffer *out, char character, size_t count) {
  memset(tsp_buffer_reserve(out, count), character, count);
  out->size += count;
}

static void print_line(tsp_listing *listing, const entry *entries) {
  const table *self = listing->state;
  tsp_buffer *out = &listing->out;
  for (size_t i = 0; i < listing->column_count; i++) {
    const column *place = &self->columns[i];
    size_t padding = place->width - TSP_MIN(place->width, entries[i].width);
    size_t before = place->is_numeric && !place->is_textual ? padding : 0;
    repeat(out, ' ', before);
    tsp_buffer_append(
        out, (tsp_str){tsp_buffer_str(&self->text).data + entries[i].start, entries[i].size});
    if (i + 1 < listing->column_count) repeat(out, ' ', padding - before + GAP);
  }
  tsp_buffer_byte(out, '\n');
}

static void print_header(tsp_listing *listing) {
  table *self = listing->state;
  print_line(listing, self->entries.items);
  for (size_t i = 0; i < listing->column_count; i++) {
    if (i) repeat(&listing->out, ' ', GAP);
    repeat(&listing->out, '-', self->columns[i].width);
  }
  tsp_buffer_byte(&listing->out, '\n');
  self->needs_header = false;
}

static void table_flush(tsp_listing *listing) {
  table *self = listing->state;
  size_t count = listing->column_count;
  if (self->needs_header) print_header(listing);
  for (size_t at = count; at < self->entries.count; at += count)
    print_line(listing, self->entries.items + at);
  const entry *last_name = &self->entries.items[count - 1];
  self->text.size = last_name->start + last_name->size;
  self->entries.count = count;
}

static void table_header(tsp_listing *listing, const char *const *names) {
  table *self = listing->state = TSP_NEW(listing->memory, table);
  self->columns = tsp_alloc(listing->memory, listing->column_count * sizeof(column));
  self->text.memory = listing->memory;
  self->needs_header = true;
  for (size_t i = 0; i < listing->column_count; i++)
    add_entry(listing, i, (tsp_value){TSP_VALUE_TEXT, .bytes = tsp_str_of(names[i])});
}

static void table_row(tsp_listing *listing, const tsp_vector *columns, size_t row) {
  table *self = listing->state;
  for (size_t i = 0; i < listing->column_count; i++) {
    tsp_value value = tsp_vector_get(&columns[i], row);
    self->columns[i].is_numeric |= value.type == TSP_VALUE_INTEGER || value.type == TSP_VALUE_REAL;
    self->columns[i].is_textual |= value.type == TSP_VALUE_TEXT;
    add_entry(listing, i, value);
  }
  if (self->entries.count > PAGE_ROWS * listing->column_count || self->text.size > PAGE_BYTES)
    table_flush(listing);
}

const tsp_format tsp_table_format = {"table", "\n", table_header, table_row, table_flush};
