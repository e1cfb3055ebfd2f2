#include "server/cli/prompt/completion.h"

#include <sqlite3.h>
#include <stdio.h>

enum { LINE_WIDTH = 80 };

static const char name_characters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

static bool completes(tsp_str word, const char *name) {
  size_t size = strspn(name, name_characters);
  return !name[size] && size < sizeof((tsp_completion *)NULL)->common &&
         sqlite3_strnicmp(name, word.data, (int)word.size) == 0;
}

static void narrow(void *context, const char *name) {
  tsp_completion *found = context;
  if (!completes(found->word, name)) return;
  if (found->count++ == 0) (void)snprintf(found->common, sizeof found->common, "%s", name);
  size_t shared = found->word.size;
  while (name[shared] && name[shared] == found->common[shared]) shared++;
  found->common[shared] = '\0';
}

tsp_completion tsp_complete(tsp_session *session, tsp_str typed) {
  size_t start = typed.size;
  while (start && memchr(name_characters, typed.data[start - 1], sizeof name_characters - 1))
    start--;
  tsp_completion found = {.word = tsp_str_skip(typed, start)};
  tsp_session_list_tables(session, narrow, &found);
  return found;
}

typedef struct listing {
  tsp_str word;
  size_t column;
} listing;

static void print_match(void *context, const char *name) {
  listing *list = context;
  if (!completes(list->word, name)) return;
  size_t width = strlen(name) + 2;
  bool wraps = list->column + width > LINE_WIDTH;
  (void)fprintf(stderr, "%s%s  ", wraps ? "\n" : "", name);
  list->column = width + (wraps ? 0 : list->column);
}

void tsp_print_completions(tsp_session *session, tsp_str word) {
  listing list = {word, .column = LINE_WIDTH};
  tsp_session_list_tables(session, print_match, &list);
  (void)fputc('\n', stderr);
}
