/* direct.c: tries the whole statement, and then its parts from the outside in. See direct.h. */
#include "core/direct/direct.h"

#include <stdlib.h>

#include "core/direct/plan/select.h"
#include "core/sql/tokenizer.h"

typedef struct edit {
  tsp_str replaced;
  const char *before, *text, *after;
} edit;

/* Of one text: the statement, or a view. */
typedef struct rewriter {
  tsp_planner *planner;
  TSP_ARRAY(edit) edits;
} rewriter;

static const char *rewrite(tsp_planner *planner, tsp_select *select, tsp_bound *bound);

static tsp_bound *start_attempt(tsp_planner *planner, tsp_select *select) {
  planner->range_count = 0;
  planner->obstacle = NULL;
  return tsp_bind(planner, select);
}

/* Whether a view's text would mean something else inside a SELECT. */
static bool is_captured(const tsp_planner *planner, const char *text, const tsp_select *select) {
  size_t offset = 0;
  for (tsp_token token; (token = tsp_token_next(tsp_str_of(text), &offset)).kind != TSP_TOKEN_END;)
    if ((token.kind == TSP_TOKEN_WORD || token.kind == TSP_TOKEN_QUOTED_NAME) &&
        tsp_find_common_table(select, tsp_token_name(token, planner->memory)))
      return true;
  return false;
}

static void visit_view(rewriter *self, const tsp_select *select, const tsp_from_item *item) {
  tsp_planner *planner = self->planner;
  tsp_view *view = tsp_planner_view(planner, item->name);
  if (!view->select || view->columns.count || planner->depth > TSP_SYNTAX_MAX_DEPTH) return;
  planner->depth++;
  if (!view->select->was_visited) view->rewritten = rewrite(planner, view->select, NULL);
  planner->depth--;
  if (!view->rewritten || is_captured(planner, view->rewritten, select)) return;
  tsp_buffer after = {.memory = planner->memory};
  tsp_buffer_printf(&after, ") %.*s", item->alias ? 0 : (int)item->source.size, item->source.data);
  *TSP_PUSH(planner->memory, &self->edits) =
      (edit){item->source, "(", view->rewritten, (const char *)after.data};
}

/* `bound` is optional. */
static void visit(rewriter *self, tsp_select *select, tsp_bound *bound, bool is_arm) {
  tsp_planner *planner = self->planner;
  if (select->was_visited || planner->status != TSP_OK) return;
  select->was_visited = true;
  bool reads = select->from.count || select->obstacle;
  if (!bound && reads) bound = start_attempt(planner, select);
  const char *remainder = bound ? tsp_select_reduce(planner, bound) : NULL;
  if (remainder) {
    /* With a limit, SQLite makes a table of it for a join, and indexes that. */
    *TSP_PUSH(planner->memory, &self->edits) =
        (edit){select->source, "", remainder, select->limit || is_arm ? "" : " LIMIT -1"};
    return;
  }
  if (planner->obstacle && reads) tsp_planner_note(planner, false, "%s", planner->obstacle);
  for (size_t i = 0; i < select->arms.count; i++) visit(self, select->arms.items[i], NULL, true);
  for (size_t i = 0; i < select->subqueries.count; i++)
    visit(self, select->subqueries.items[i], NULL, false);
  for (size_t i = 0; i < select->from.count; i++) {
    const tsp_from_item *item = &select->from.items[i];
    const tsp_common_table *common = item->name ? tsp_find_common_table(select, item->name) : NULL;
    if (item->select || common)
      visit(self, item->select ? item->select : common->select, NULL, false);
    else if (!item->is_call)
      visit_view(self, select, item);
  }
}

static int by_place(const void *left, const void *right) {
  const char *a = ((const edit *)left)->replaced.data;
  const char *b = ((const edit *)right)->replaced.data;
  return (a > b) - (a < b);
}

/* The SELECT's text with remainders in it, or NULL if there are none. */
static const char *rewrite(tsp_planner *planner, tsp_select *select, tsp_bound *bound) {
  rewriter self = {.planner = planner};
  visit(&self, select, bound, false);
  if (self.edits.count == 0) return NULL;
  qsort(self.edits.items, self.edits.count, sizeof(edit), by_place);
  tsp_buffer text = {.memory = planner->memory};
  const char *copied = select->source.data;
  for (const edit *at = self.edits.items; at < self.edits.items + self.edits.count; at++) {
    if (at->replaced.data < copied) continue;
    tsp_buffer_printf(&text, "%.*s%s%s%s", (int)(at->replaced.data - copied), copied, at->before,
                      at->text, at->after);
    copied = at->replaced.data + at->replaced.size;
  }
  tsp_buffer_printf(&text, "%.*s", (int)(select->source.data + select->source.size - copied),
                    copied);
  return (const char *)text.data;
}

tsp_status tsp_direct_run(const tsp_direct_request *request, tsp_direct_outcome *out,
                          tsp_error *err) {
  tsp_planner planner = {request->memory, request->catalog, request->path, .err = err};
  *out = (tsp_direct_outcome){.is_done = false};
  tsp_select *select = tsp_parse_select(request->sql, request->memory);
  if (!select) {
    tsp_planner_note(&planner, false, "it is not a SELECT, or has syntax that only SQLite knows");
    return TSP_OK;
  }
  tsp_bound *bound = start_attempt(&planner, select);
  out->is_done = bound && tsp_select_send(&planner, bound, request->sink);
  if (out->is_done || planner.status != TSP_OK) return planner.status;
  out->rest = rewrite(&planner, select, bound);
  planner.range_count = 0;
  if (out->rest && select->remainder)
    out->is_done = tsp_remainder_send(&planner, out->rest, request->sink);
  if (out->rest && !out->is_done) tsp_planner_note(&planner, false, "finish with %s", out->rest);
  return planner.status != TSP_OK ? planner.status : request->catalog->pulse.status;
}
