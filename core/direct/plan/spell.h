/* spell.h: writes a term as SQL again, for SQLite to work out: its own text, with other text in
 * place of the fields and aggregates. See planner.h for failures. */
#pragma once

#include "core/direct/plan/bind.h"

/* Embed it in a struct of your own, and start it as `{planner, leaf}`. */
typedef struct tsp_speller tsp_speller;
struct tsp_speller {
  tsp_planner *planner;
  bool (*leaf)(tsp_speller *self, tsp_term *term); /* Appends a field or an aggregate. */
  tsp_buffer text;
};

void tsp_spell_text(tsp_speller *self, const char *format, ...) TSP_PRINTF(2, 3);
bool tsp_spell(tsp_speller *self, tsp_term *term);

/* Appends a name such as c0 or ?1 that stands for a value of that affinity. */
void tsp_spell_slot(tsp_speller *self, char prefix, size_t number, tsp_affinity affinity);

/* The value of a constant term, as a comparison with that affinity sees it. */
bool tsp_constant_value(tsp_planner *planner, tsp_term *term, tsp_affinity affinity,
                        tsp_value *out);
