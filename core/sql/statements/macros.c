/* macros.c: see macros.h. Macros that work on lists and on tokens cannot be written in SQL, and are
 * built in here. */
#include "core/sql/statements/macros.h"

#include <stdio.h>

#include "core/sql/tokenizer.h"

/* About what an empty text takes, so that calls which produce nothing are not free. */
enum { BYTES_PER_TEXT = 256 };

typedef struct macro {
  tsp_source body;
  size_t parameter_count;
  const char *parameters[];
} macro;

typedef TSP_ARRAY(tsp_str) part_list;

typedef struct expander {
  const tsp_registry *macros;
  tsp_memory *memory;
  tsp_error *err;
  size_t depth, bytes_used;
  const tsp_text *statement;
  const char *outermost_call; /* In the statement. */
} expander;

typedef struct call {
  const tsp_text *text;
  tsp_str name; /* In the text. */
  const tsp_site *site;
  tsp_text *arguments;
  size_t argument_count;
} call;

typedef struct built_in {
  const char *name;
  size_t fewest_arguments;
  tsp_status (*write)(expander *x, const call *c, const struct built_in *self, tsp_text *out);
  const char *separator;
  bool separator_leads;
} built_in;

tsp_status tsp_macros_define(tsp_registry *macros, const tsp_definition *definition,
                             const tsp_text *text, tsp_error *err) {
  void **slot = tsp_registry_slot(macros, tsp_str_of(definition->name));
  if (*slot && !definition->replaces)
    return tsp_fail_at(text, definition->name_at, err, "macro %s already exists", definition->name);
  tsp_memory *memory = macros->names.heap.memory;
  size_t count = definition->parameters.count;
  macro *added = tsp_alloc(memory, sizeof *added + count * sizeof(const char *));
  added->body = tsp_text_keep(text, definition->body, memory);
  added->parameter_count = count;
  for (size_t i = 0; i < count; i++) {
    tsp_str name = tsp_str_of(definition->parameters.items[i].name);
    added->parameters[i] =
        tsp_pool_text(&macros->names, tsp_pool_intern(&macros->names, name)).data;
  }
  *slot = added;
  return TSP_OK;
}

static tsp_text new_text(expander *x) {
  x->bytes_used += BYTES_PER_TEXT;
  return (tsp_text){TSP_STR(""), .copy.memory = x->memory};
}

static tsp_status append(expander *x, tsp_text *out, const tsp_text *from, tsp_str part) {
  size_t pieces = out->pieces.count;
  tsp_text_append(out, from, part);
  x->bytes_used += part.size + (out->pieces.count - pieces) * sizeof(tsp_piece);
  if (x->bytes_used <= (size_t)TSP_MAX_EXPANSION_MIB << 20) return TSP_OK;
  return tsp_fail_at(x->statement, x->outermost_call, x->err,
                     "macros expand past the limit of %d MiB", TSP_MAX_EXPANSION_MIB);
}

static tsp_status append_argument(expander *x, const call *c, size_t i, tsp_text *out) {
  return append(x, out, &c->arguments[i], c->arguments[i].sql);
}

static void make_up(expander *x, const call *c, const char *words, tsp_text *out) {
  x->bytes_used += strlen(words) + sizeof(tsp_piece);
  tsp_text_make_up(out, tsp_str_of(words), *c->site);
}

static tsp_str between(const char *first, const char *end) {
  return (tsp_str){first, (size_t)(end - first)};
}

/* Cuts what follows an opening bracket at its commas, and moves `*offset` past the closing one.
 * False if there is none. */
static bool split_list(expander *x, tsp_str sql, size_t *offset, part_list *items) {
  tsp_str item = {sql.data + *offset, 0};
  for (size_t depth = 0;;) {
    tsp_token token = tsp_token_next(sql, offset);
    if (token.kind == TSP_TOKEN_END) return false;
    bool closes = tsp_token_is(token, ")");
    if (depth == 0 && (closes || tsp_token_is(token, ","))) {
      if (!closes || item.size || items->count) *TSP_PUSH(x->memory, items) = item;
      x->bytes_used += sizeof item;
      if (closes) return true;
      item.size = 0;
      continue;
    }
    depth += (size_t)tsp_token_is(token, "(") - closes;
    item = between(item.size ? item.data : token.text.data, sql.data + *offset);
  }
}

static tsp_status list_argument(expander *x, const call *c, size_t i, part_list *items) {
  tsp_str sql = c->arguments[i].sql;
  size_t at = 0;
  if (tsp_token_is(tsp_token_next(sql, &at), "(") && split_list(x, sql, &at, items) &&
      at == sql.size)
    return TSP_OK;
  return tsp_fail_at(c->text, c->name.data, x->err,
                     "expected a list in brackets, such as (a, b), but found '%.*s'",
                     (int)TSP_MIN(sql.size, 100), sql.data);
}

/* name!(macro, (a, b), (c, d)) is macro!(a, c), macro!(b, d), as far as the shortest list goes. */
static tsp_status write_apply(expander *x, const call *c, const built_in *self, tsp_text *out) {
  part_list *lists = tsp_alloc(x->memory, c->argument_count * sizeof *lists);
  size_t count = SIZE_MAX;
  for (size_t i = 1; i < c->argument_count; i++) {
    TSP_TRY(list_argument(x, c, i, &lists[i]));
    count = TSP_MIN(count, lists[i].count);
  }
  for (size_t item = 0; item < count; item++) {
    if (item > 0 || self->separator_leads) make_up(x, c, self->separator, out);
    TSP_TRY(append_argument(x, c, 0, out));
    for (size_t i = 1; i < c->argument_count; i++) {
      make_up(x, c, i == 1 ? "!(" : ", ", out);
      TSP_TRY(append(x, out, &c->arguments[i], lists[i].items[item]));
    }
    make_up(x, c, ")", out);
  }
  return TSP_OK;
}

/* _for_each!(macro, (a, b), (between), more) is macro!(a, 0, more) between macro!(b, 1, more). */
static tsp_status write_for_each(expander *x, const call *c, const built_in *self, tsp_text *out) {
  (void)self;
  part_list items = {0};
  TSP_TRY(list_argument(x, c, 1, &items));
  TSP_TRY(list_argument(x, c, 2, &(part_list){0}));
  tsp_str separator = {c->arguments[2].sql.data + 1, c->arguments[2].sql.size - 2};
  for (size_t item = 0; item < items.count; item++) {
    if (item > 0) TSP_TRY(append(x, out, &c->arguments[2], separator));
    TSP_TRY(append_argument(x, c, 0, out));
    make_up(x, c, "!(", out);
    TSP_TRY(append(x, out, &c->arguments[1], items.items[item]));
    char position[32];
    (void)snprintf(position, sizeof position, ", %zu", item);
    make_up(x, c, position, out);
    for (size_t i = 3; i < c->argument_count; i++) {
      make_up(x, c, ", ", out);
      TSP_TRY(append_argument(x, c, i, out));
    }
    make_up(x, c, ")", out);
  }
  return TSP_OK;
}

/* The arguments run together: into one token or, with a separator, into a string. */
static tsp_status write_joined(expander *x, const call *c, const built_in *self, tsp_text *out) {
  tsp_buffer joined = {.memory = x->memory};
  char quote = *self->separator;
  for (size_t i = 0; i < c->argument_count; i++) {
    tsp_str sql = c->arguments[i].sql;
    for (size_t at = 0; at < sql.size; at++) {
      if (sql.data[at] == quote) tsp_buffer_byte(&joined, (uint8_t)quote);
      tsp_buffer_byte(&joined, (uint8_t)sql.data[at]);
    }
  }
  make_up(x, c, self->separator, out);
  tsp_text_make_up(out, tsp_buffer_str(&joined), *c->site);
  make_up(x, c, self->separator, out);
  return TSP_OK;
}

static const built_in built_ins[] = {
    {"_for_each", 3, write_for_each, "", false},
    {"_paste", 2, write_joined, "", false},
    {"__intrinsic_stringify", 1, write_joined, "'", false},
    {"__intrinsic_token_apply", 2, write_apply, ", ", false},
    {"__intrinsic_token_apply_prefix", 2, write_apply, ", ", true},
    {"__intrinsic_token_apply_and", 2, write_apply, " AND ", false},
    {"__intrinsic_token_apply_and_prefix", 2, write_apply, " AND ", true},
};

static tsp_status write_built_in(expander *x, const call *c, tsp_text *out) {
  for (size_t i = 0; i < TSP_COUNT_OF(built_ins); i++) {
    const built_in *found = &built_ins[i];
    if (!tsp_str_is(c->name, found->name)) continue;
    if (c->argument_count >= found->fewest_arguments) return found->write(x, c, found, out);
    return tsp_fail_at(c->text, c->name.data, x->err, "macro %s takes at least %zu arguments",
                       found->name, found->fewest_arguments);
  }
  return tsp_fail_at(c->text, c->name.data, x->err, "unknown macro '%.*s'", TSP_STR_ARGS(c->name));
}

static size_t find_parameter(const macro *m, tsp_token token) {
  if (token.text.data[0] != '$') return m->parameter_count;
  size_t i = 0;
  while (i < m->parameter_count && !tsp_str_is(tsp_str_skip(token.text, 1), m->parameters[i])) i++;
  return i;
}

static tsp_status write_body(expander *x, const call *c, const macro *m, tsp_text *out) {
  if (c->argument_count != m->parameter_count)
    return tsp_fail_at(c->text, c->name.data, x->err, "macro %.*s takes %zu argument%s, not %zu",
                       TSP_STR_ARGS(c->name), m->parameter_count,
                       m->parameter_count == 1 ? "" : "s", c->argument_count);
  tsp_text body = tsp_text_of((tsp_site){&m->body, 0, c->site}, m->body.text.size, x->memory);
  const char *copied = body.sql.data;
  for (size_t at = 0; at < body.sql.size;) {
    tsp_token token = tsp_token_next(body.sql, &at);
    size_t parameter = find_parameter(m, token);
    if (parameter == m->parameter_count) continue;
    TSP_TRY(append(x, out, &body, between(copied, token.text.data)));
    TSP_TRY(append_argument(x, c, parameter, out));
    copied = body.sql.data + at;
  }
  return append(x, out, &body, between(copied, body.sql.data + body.sql.size));
}

/* Moves `*offset` past the next `name!(`, and returns the name, which is empty if there is none. */
static tsp_str find_call(tsp_str sql, size_t *offset) {
  tsp_token before = {TSP_TOKEN_END, {0}};
  for (tsp_token token; (token = tsp_token_next(sql, offset)).kind != TSP_TOKEN_END;
       before = token) {
    if (before.kind != TSP_TOKEN_WORD || !tsp_token_is(token, "!")) continue;
    if (tsp_token_is(tsp_token_next(sql, offset), "(")) return before.text;
  }
  return TSP_STR("");
}

static tsp_status expand(expander *x, const tsp_text *text, tsp_str part, tsp_text *out);

static tsp_status expand_call(expander *x, call *c, part_list *arguments, tsp_text *out) {
  if (x->depth == TSP_MAX_MACRO_DEPTH)
    return tsp_fail_at(c->text, c->name.data, x->err,
                       "macros are nested past the limit of %d: does %.*s call itself?",
                       TSP_MAX_MACRO_DEPTH, TSP_STR_ARGS(c->name));
  if (x->depth++ == 0) x->outermost_call = c->name.data;
  tsp_site *site = TSP_NEW(x->memory, tsp_site);
  *site = tsp_text_site(c->text, c->name.data);
  c->site = site;
  const macro *m = tsp_registry_find(x->macros, c->name);
  if (m && m->parameter_count == 1 && arguments->count == 0) /* Its argument is empty. */
    *TSP_PUSH(x->memory, arguments) = (tsp_str){c->name.data, 0};
  c->argument_count = arguments->count;
  c->arguments = tsp_alloc(x->memory, arguments->count * sizeof *c->arguments);
  for (size_t i = 0; i < arguments->count; i++) {
    c->arguments[i] = new_text(x);
    TSP_TRY(expand(x, c->text, arguments->items[i], &c->arguments[i]));
  }
  tsp_text body = new_text(x);
  TSP_TRY(m ? write_body(x, c, m, &body) : write_built_in(x, c, &body));
  TSP_TRY(expand(x, &body, body.sql, out));
  x->depth--;
  return TSP_OK;
}

static tsp_status expand(expander *x, const tsp_text *text, tsp_str part, tsp_text *out) {
  for (;;) {
    size_t at = 0;
    call c = {text, .name = find_call(part, &at)};
    if (c.name.size == 0) return append(x, out, text, part);
    TSP_TRY(append(x, out, text, between(part.data, c.name.data)));
    part_list arguments = {0};
    if (!split_list(x, part, &at, &arguments))
      return tsp_fail_at(text, c.name.data, x->err, "the call of macro %.*s has no closing bracket",
                         TSP_STR_ARGS(c.name));
    TSP_TRY(expand_call(x, &c, &arguments, out));
    part = tsp_str_skip(part, at);
  }
}

tsp_status tsp_macros_expand(const tsp_registry *macros, tsp_text *text, tsp_memory *memory,
                             tsp_error *err) {
  tsp_str sql = text->sql;
  if (!memchr(sql.data, '!', sql.size) || find_call(sql, &(size_t){0}).size == 0) return TSP_OK;
  expander x = {macros, memory, err, .statement = text, .outermost_call = sql.data};
  tsp_text expanded = new_text(&x);
  tsp_text_make_up(&expanded, TSP_STR(""), tsp_text_site(text, sql.data)); /* It may stay empty. */
  TSP_TRY(expand(&x, text, sql, &expanded));
  *text = expanded;
  text->is_expanded = true;
  return TSP_OK;
}
