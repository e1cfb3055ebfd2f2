/* Few messages state a duration, so the search looks first for the end of a unit soon after a
 * digit, and only then at the words before the number. Those must say that the time has passed:
 * timeouts, delays and intervals are not durations. */
#include "core/import/log/durations.h"

#include <ctype.h>
#include <strings.h>

#include "core/import/log/text.h"

/* Longer than any one piece of work, and far from overflow. */
#define MOST_NS 1e15

static bool is_digit(char c) {
  return tsp_digit_value(c, 10) < 10;
}

static bool is_letter(char c) {
  return isalpha((unsigned char)c);
}

/* Nanoseconds, or 0 if no unit is next. */
static double take_unit(tsp_str *text) {
  static const struct {
    const char *name;
    double ns;
  } units[] = {{"ms", 1e6},   {"s", 1e9},     {"us", 1e3},   {"ns", 1},       {"m", 60e9},
               {"h", 3600e9}, {"sec", 1e9},   {"secs", 1e9}, {"second", 1e9}, {"seconds", 1e9},
               {"msec", 1e6}, {"msecs", 1e6}, {"usec", 1e3}, {"usecs", 1e3}};
  tsp_str word = {text->data, 0};
  while (word.size < text->size && is_letter(word.data[word.size])) word.size++;
  *text = tsp_str_skip(*text, word.size);
  for (size_t i = 0; i < TSP_COUNT_OF(units); i++)
    if (tsp_str_is(word, units[i].name)) return units[i].ns;
  return 0;
}

/* Such as 12.5ms, 3 seconds or 1s234ms. */
static bool read_duration(tsp_str text, int64_t *out) {
  double total = 0;
  do {
    uint64_t whole = 0;
    if (!tsp_take_digits(&text, 10, &whole)) return false;
    double value = (double)whole, place = 1;
    if (tsp_take_char(&text, '.'))
      for (; is_digit(tsp_first_char(text)); text = tsp_str_skip(text, 1))
        value += (text.data[0] - '0') * (place /= 10);
    tsp_take_char(&text, ' ');
    double unit = take_unit(&text);
    if (unit == 0) return false;
    total += value * unit;
  } while (is_digit(tsp_first_char(text)));
  if (total > MOST_NS) return false;
  *out = (int64_t)(total + 0.5); /* NOLINT(bugprone-incorrect-roundings): it is not negative. */
  return true;
}

static tsp_str without_punctuation(tsp_str text) {
  while (text.size > 0 && strchr(" :=,;-(+!", text.data[text.size - 1])) text.size--;
  return text;
}

static bool drop_words(tsp_str *text, const char *words) {
  size_t size = strlen(words);
  if (text->size < size) return false;
  size_t start = text->size - size;
  if (strncasecmp(text->data + start, words, size) != 0 ||
      (start > 0 && is_letter(text->data[start - 1])))
    return false;
  *text = without_punctuation((tsp_str){text->data, start});
  return true;
}

/* Whether the words before a duration say that something took that long, and if so what. */
static bool name_the_work(tsp_str before, tsp_str *name) {
  static const char *const cues[] = {"took",         "took to complete", "duration",    "elapsed",
                                     "elapsed time", "completed in",     "finished in", "done in",
                                     "loaded in",    "blocked for",      "waited for",  "waited"};
  *name = without_punctuation(before);
  if (tsp_str_starts_with(before, TSP_STR("Displayed ")) ||
      tsp_str_starts_with(before, TSP_STR("Fully drawn ")))
    return tsp_drop_suffix(&before, TSP_STR(": +"));
  for (size_t i = 0; i < TSP_COUNT_OF(cues); i++)
    if (drop_words(name, cues[i])) return true;
  if (drop_words(name, "total")) return tsp_take_through(&before, TSP_STR(" freed "), name);
  return drop_words(name, "for") &&
         tsp_str_starts_with(before, TSP_STR("Long monitor contention")) &&
         tsp_take_through(&before, TSP_STR(" with "), name);
}

/* Where the number starts whose last digit is at `at`, earlier parts such as 1m2s included. */
static size_t start_of_number(const char *text, size_t at) {
  for (; at > 0; at--) {
    char c = text[at - 1];
    bool joins = (c == '.' || c == 's' || c == 'm' || c == 'h') && at > 1 && is_digit(text[at - 2]);
    if (!is_digit(c) && !joins) break;
  }
  return at;
}

bool tsp_find_duration(tsp_str message, tsp_stated_duration *out) {
  enum { MOST_SEARCHED = 1024, FARTHEST_DIGIT = 3 }; /* As in "5 ms". */
  const char *text = message.data;
  const char *end = text + TSP_MIN(message.size, MOST_SEARCHED);
  for (const char *s = text; (s = memchr(s, 's', (size_t)(end - s))); s++) {
    size_t at = (size_t)(s - text), back = 1;
    while (back <= TSP_MIN(at, FARTHEST_DIGIT) && !is_digit(text[at - back])) back++;
    if (back > TSP_MIN(at, FARTHEST_DIGIT)) continue;
    size_t start = start_of_number(text, at - back);
    if (start > 0 && text[start - 1] == '-') continue;
    if (read_duration(tsp_str_skip(message, start), &out->ns) &&
        name_the_work((tsp_str){text, start}, &out->name))
      return true;
  }
  return false;
}
