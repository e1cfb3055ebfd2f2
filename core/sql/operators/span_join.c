/* span_join.c: see span_join.h.
 *
 * Each input is read once and arranged by partition. Within a partition the two sides are walked
 * together, always leaving the span that ends first. That finds every overlap only if no side
 * overlaps itself, so that is checked first. The sweep notes which rows met, and their columns are
 * fetched a block at a time. */
#include "core/sql/operators/span_join.h"

#include <inttypes.h>

#include "core/base/map.h"
#include "core/sql/operators/bulk.h"
#include "core/sql/operators/spans.h"
#include "core/store/index.h"

typedef struct side_data {
  tsp_rowset rows;
  uint32_t *group_of_row; /* NULL if it has no partitions. */
  tsp_span_groups groups;
  TSP_ARRAY(size_t) payload;   /* The columns to copy. */
  tsp_row met[TSP_BLOCK_ROWS]; /* For each pending row of the join. */
} side_data;

typedef struct joiner {
  const tsp_span_join *join;
  const tsp_join_request *request;
  tsp_memory *scratch;
  tsp_rowset *out;
  side_data sides[2];
  TSP_ARRAY(tsp_cell) partitions; /* Of both sides. */
  tsp_map group_of_partition;     /* Plus one. */
  size_t pending;
  tsp_cell leading[TSP_SPAN_PARTITION + 1][TSP_BLOCK_ROWS]; /* Of the pending rows. */
} joiner;

static tsp_status read_side(joiner *self, size_t number, tsp_error *err) {
  const tsp_span_join *join = self->join;
  const tsp_join_side *side = &join->sides[number];
  side_data *data = &self->sides[number];
  int *sources = tsp_alloc(self->scratch, join->width * sizeof *sources);
  for (size_t i = 0; i < join->width; i++) {
    bool is_payload = i >= join->first_payload;
    bool wanted = !is_payload || tsp_column_is_used(self->request->used_columns, i);
    sources[i] = wanted ? side->sources[i] : TSP_NO_COLUMN;
    if (is_payload && sources[i] != TSP_NO_COLUMN) *TSP_PUSH(self->scratch, &data->payload) = i;
  }
  data->rows = (tsp_rowset){.memory = self->scratch, .bytes = tsp_rowset_bytes(self->out)};
  tsp_input_request request = {&side->input, self->request->conditions[number], sources,
                               join->width};
  return tsp_input_read(&request, join->catalog, &data->rows, err);
}

/* Partitions are numbered as they are met. Rows whose partition is NULL are left out. */
static tsp_status group_rows(joiner *self, size_t number, tsp_error *err) {
  const tsp_join_side *side = &self->join->sides[number];
  side_data *data = &self->sides[number];
  if (!side->partition) return TSP_OK;
  data->group_of_row = tsp_alloc(self->scratch, data->rows.count * sizeof(uint32_t));
  tsp_item_block block;
  for (tsp_row row = 0; row < data->rows.count; row++) {
    size_t at = row % TSP_BLOCK_ROWS;
    if (at == 0) {
      tsp_rowset_read(&data->rows, TSP_SPAN_PARTITION, row, &block);
      TSP_TRY(tsp_operator_pulse(&self->join->catalog->pulse, TSP_BLOCK_ROWS));
    }
    data->group_of_row[row] = TSP_NO_GROUP;
    if (block.kinds[at] == TSP_ITEM_NULL) continue;
    if (block.kinds[at] != TSP_ITEM_INTEGER)
      return tsp_fail(
          err, TSP_BAD_INPUT,
          "SPAN_JOIN: partition is not an INT column: %s of %s. Partition by its hash()",
          side->partition, side->input.name);
    uint64_t group = tsp_map_get(&self->group_of_partition, (uint64_t)block.cells[at], 0);
    if (!group) {
      *TSP_PUSH(self->scratch, &self->partitions) = block.cells[at];
      group = self->partitions.count;
      tsp_map_set(&self->group_of_partition, (uint64_t)block.cells[at], 0, group);
    }
    data->group_of_row[row] = (uint32_t)(group - 1);
  }
  return TSP_OK;
}

static int64_t shown_duration(const tsp_span *span) {
  return span->unfinished ? -1 : tsp_span_duration(span->ts, span->end);
}

static tsp_status fail_overlap(const tsp_join_side *side, tsp_cell partition, const tsp_span *pair,
                               tsp_error *err) {
  tsp_error_set(err,
                "SPAN_JOIN: rows of %s overlap: (ts %" PRId64 ", dur %" PRId64 ") and (ts %" PRId64
                ", dur %" PRId64 ")",
                side->input.name, pair[0].ts, shown_duration(&pair[0]), pair[1].ts,
                shown_duration(&pair[1]));
  if (side->partition)
    tsp_error_set(err, "%s where %s = %" PRId64, err->message, side->partition, partition);
  return tsp_fail(err, TSP_BAD_INPUT,
                  "%s. Filter or partition them, or use the module intervals.intersect",
                  err->message);
}

/* One side's spans for a partition. A side without partitions is read and checked only once. */
static tsp_status load_side(joiner *self, size_t number, size_t group, tsp_cell partition,
                            tsp_span_list *out, tsp_error *err) {
  const tsp_join_side *side = &self->join->sides[number];
  tsp_span_groups *groups = &self->sides[number].groups;
  bool is_known = !side->partition && groups->loaded;
  *out = tsp_spans_of(groups, side->partition ? group : 0);
  if (is_known) return TSP_OK;
  for (size_t i = 1; i < out->count; i++)
    if (out->items[i].ts < out->items[i - 1].end)
      return fail_overlap(side, partition, &out->items[i - 1], err);
  return tsp_operator_pulse(&self->join->catalog->pulse, out->count);
}

/* A place in one side of a partition: a span, or a gap, which has no row. */
typedef struct walker {
  tsp_span at;
  const tsp_span *next, *end;
  bool has_gaps;
} walker;

static bool in_gap(const walker *side) {
  return side->at.row == TSP_NO_ROW;
}

/* False at the end. */
static inline bool advance(walker *side) {
  bool has_more = side->next < side->end;
  int64_t gap_end = has_more ? side->next->ts : INT64_MAX;
  if (side->has_gaps && side->at.end < gap_end) {
    side->at = (tsp_span){side->at.end, gap_end, TSP_NO_ROW, false};
    return true;
  }
  if (has_more) side->at = *side->next++;
  return has_more;
}

/* Passes over spans that end before `ts`. A side with no partitions is walked once for each of the
 * other's, and must not cost its whole length each time. */
static void skip_before(walker *side, int64_t ts) {
  for (size_t stride = 1; stride;) {
    if (stride <= (size_t)(side->end - side->next) && side->next[stride - 1].end < ts) {
      side->next += stride;
      side->at = side->next[-1];
      stride *= 2;
    } else {
      stride /= 2;
    }
  }
}

static bool covers(const tsp_span *span, int64_t ts) {
  return span->ts <= ts && ts < span->end;
}

static bool meet(const walker *a, const walker *b) {
  if (in_gap(a) && in_gap(b)) return false;
  if (a->at.ts == b->at.ts && !in_gap(a) && !in_gap(b)) return true;
  return covers(&a->at, b->at.ts) || covers(&b->at, a->at.ts);
}

static void flush(joiner *self) {
  tsp_row first = tsp_rowset_add(self->out, self->pending);
  for (size_t i = 0; i < TSP_MIN(self->join->first_payload, TSP_COUNT_OF(self->leading)); i++)
    if (tsp_column_is_used(self->request->used_columns, i))
      tsp_rowset_put_integers(self->out, i, first, self->leading[i], self->pending);
  for (const side_data *data = self->sides; data < self->sides + 2; data++)
    for (size_t i = 0; i < data->payload.count; i++) {
      size_t column = data->payload.items[i];
      tsp_rowset_gather(self->out, column, first, &data->rows, column, data->met, self->pending);
    }
  tsp_rowset_pack(self->out);
  self->pending = 0;
}

static inline void emit(joiner *self, const tsp_span *a, const tsp_span *b, tsp_cell partition) {
  size_t at = self->pending++;
  int64_t ts = TSP_MAX(a->ts, b->ts);
  self->leading[TSP_SPAN_TS][at] = ts;
  self->leading[TSP_SPAN_DUR][at] =
      a->unfinished || b->unfinished ? -1 : tsp_span_duration(ts, TSP_MIN(a->end, b->end));
  self->leading[TSP_SPAN_PARTITION][at] = partition;
  self->sides[0].met[at] = a->row;
  self->sides[1].met[at] = b->row;
  if (self->pending == TSP_BLOCK_ROWS) flush(self);
}

static tsp_status sweep(joiner *self, size_t group, tsp_cell partition, tsp_error *err) {
  walker sides[2];
  for (size_t i = 0; i < 2; i++) {
    tsp_span_list spans;
    TSP_TRY(load_side(self, i, group, partition, &spans, err));
    sides[i] = (walker){
        {.end = INT64_MIN}, spans.items, spans.items + spans.count, self->join->sides[i].has_gaps};
  }
  walker *left = &sides[0];
  walker *right = &sides[1];
  if (!advance(left) || !advance(right)) return TSP_OK;
  for (;;) {
    /* At a tie a gap is left first, and otherwise the right side, as Perfetto does. That decides
     * which span an instant on a boundary meets. */
    bool left_first = left->at.end != right->at.end ? left->at.end < right->at.end
                                                    : in_gap(left) && !in_gap(right);
    walker *leaving = left_first ? left : right;
    if (meet(left, right))
      emit(self, &left->at, &right->at, partition);
    else
      skip_before(leaving, (left_first ? right : left)->at.ts);
    if (!advance(leaving)) return TSP_OK;
    TSP_TRY(tsp_operator_pulse(&self->join->catalog->pulse, 1));
  }
}

static tsp_status sweep_partitions(joiner *self, tsp_error *err) {
  if (self->partitions.count) tsp_index_sort_cells(self->partitions.items, self->partitions.count);
  for (size_t i = 0; i < self->partitions.count; i++) {
    tsp_cell partition = self->partitions.items[i];
    size_t group = tsp_map_get(&self->group_of_partition, (uint64_t)partition, 0) - 1;
    TSP_TRY(sweep(self, group, partition, err));
  }
  return TSP_OK;
}

tsp_status tsp_span_join_run(const tsp_span_join *join, const tsp_join_request *request,
                             tsp_memory *scratch, tsp_rowset *out, tsp_error *err) {
  joiner *self = TSP_NEW(scratch, joiner); /* Joins nest, and this is too large for the stack. */
  self->join = join;
  self->request = request;
  self->scratch = self->group_of_partition.memory = scratch;
  self->out = out;
  for (size_t i = 0; i < 2; i++) {
    TSP_TRY(read_side(self, i, err));
    TSP_TRY(group_rows(self, i, err));
  }
  for (side_data *data = self->sides; data < self->sides + 2; data++) {
    data->groups = tsp_spans_arrange(&data->rows, data->group_of_row, self->partitions.count);
    tsp_release(scratch, data->group_of_row);
  }
  TSP_TRY(join->first_payload > TSP_SPAN_PARTITION ? sweep_partitions(self, err)
                                                   : sweep(self, 0, 0, err));
  flush(self);
  tsp_rowset_finish(out);
  return TSP_OK;
}
