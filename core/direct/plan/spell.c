#include "core/direct/plan/spell.h"

#include "core/direct/plan/select.h"
#include "core/sql/intermediates.h"
#include "core/sql/values.h"

enum { ALWAYS_FITTING_DIGITS = 18 };

void tsp_spell_text(tsp_speller *self, const char *format, ...) {
  self->text.memory = self->planner->memory;
  va_list arguments;
  va_start(arguments, format);
  tsp_buffer_vprintf(&self->text, format, arguments);
  va_end(arguments);
}

/* A value always has the type of its affinity, so the cast changes nothing else. */
void tsp_spell_slot(tsp_speller *self, char prefix, size_t number, tsp_affinity affinity) {
  static const char *const types[] = {"INTEGER", "REAL", "TEXT"};
  if (affinity < TSP_AFFINITY_NONE)
    tsp_spell_text(self, "CAST(%c%zu AS %s)", prefix, number, types[affinity]);
  else
    tsp_spell_text(self, "%s%c%zu", affinity == TSP_AFFINITY_NONE ? "+" : "", prefix, number);
}

static bool spell_subquery(tsp_speller *self, tsp_term *term, bool is_set) {
  if (!tsp_select_store(self->planner, term->select, is_set ? UINT64_MAX : 1)) return false;
  tsp_spell_text(self, "(SELECT ");
  tsp_spell_slot(self, 'c', 0, term->affinity);
  tsp_spell_text(self, " FROM " TSP_INTERMEDIATE "(%zu))", term->select->stored - 1);
  return true;
}

bool tsp_spell(tsp_speller *self, tsp_term *term) {
  if (term->obstacle) return tsp_decline(self->planner, "%s", term->obstacle);
  const tsp_expr *expr = term->expr;
  if (term->select) return spell_subquery(self, term, false);
  tsp_spell_text(self, "(");
  if (!expr || term->is_aggregate) {
    if (!self->leaf(self, term)) return false;
  } else {
    const char *copied = expr->source.data;
    for (size_t i = 0; i < expr->operands.count; i++) {
      tsp_str replaced = expr->operands.items[i]->source;
      tsp_spell_text(self, "%.*s", (int)(replaced.data - copied), copied);
      copied = replaced.data + replaced.size;
      bool is_set = expr->kind == TSP_EXPR_IN_SELECT && i == 1;
      tsp_term *operand = term->operands.items[i];
      if (!(is_set ? spell_subquery(self, operand, true) : tsp_spell(self, operand))) return false;
    }
    tsp_spell_text(self, "%.*s", (int)(expr->source.data + expr->source.size - copied), copied);
  }
  tsp_spell_text(self, ")");
  return true;
}

static void free_value(void *value) {
  sqlite3_value_free(value);
}

static bool is_small_integer(const tsp_term *term) {
  tsp_str text = term->expr->source;
  for (size_t i = 0; i < text.size; i++)
    if (text.data[i] < '0' || text.data[i] > '9') return false;
  return text.size <= ALWAYS_FITTING_DIGITS;
}

bool tsp_constant_value(tsp_planner *planner, tsp_term *term, tsp_affinity affinity,
                        tsp_value *out) {
  if (!tsp_term_is_constant(term)) return tsp_decline(planner, "an operand is not a constant");
  if (!term->obstacle && affinity != TSP_AFFINITY_TEXT && is_small_integer(term)) {
    *out = (tsp_value){TSP_VALUE_INTEGER, .integer = 0};
    for (size_t i = 0; i < term->expr->source.size; i++)
      out->integer = out->integer * 10 + (term->expr->source.data[i] - '0');
    return true;
  }
  tsp_speller speller = {.planner = planner};
  tsp_spell_text(&speller, "SELECT ");
  if (!tsp_spell(&speller, term)) return false;
  sqlite3_stmt *statement = NULL;
  sqlite3_prepare_v2(planner->catalog->db, (const char *)speller.text.data, -1, &statement, NULL);
  sqlite3_value *value = NULL;
  if (statement && sqlite3_step(statement) == SQLITE_ROW)
    value = sqlite3_value_dup(sqlite3_column_value(statement, 0));
  sqlite3_finalize(statement);
  if (!value) return tsp_decline(planner, "a constant cannot be worked out");
  tsp_memory_defer(planner->memory, free_value, value);
  *out = affinity < TSP_AFFINITY_NONE ? tsp_sqlite_operand(value, (tsp_type)affinity)
                                      : tsp_sqlite_value(value);
  return true;
}
