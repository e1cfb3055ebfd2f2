#include "tests/fuzz/driver/mutate.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "core/base/varint.h"
#include "tests/support/check.h"

/* NOLINTNEXTLINE(readability-identifier-naming) */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

enum { MOST_DEPTH = 12, MOST_MOVED_BYTES = 1024, MOST_FIELD_NUMBER = 130, TEXT_CHOICES = 4 };
enum { VARINT = 0, FIXED64 = 1, SIZED = 2, FIXED32 = 5 };

typedef struct edit {
  uint8_t *data;
  size_t size, capacity;
  uint64_t seed;
  uint64_t last_edge;
} edit;

typedef struct span {
  size_t start, end;
} span;

static size_t below(edit *self, size_t limit) {
  return tsp_test_below(&self->seed, limit);
}

static uint64_t new_edge_value(edit *self, uint64_t old) {
  static const unsigned bits[] = {7, 8, 10, 15, 16, 20, 24, 31, 31, 32, 32, 53, 62, 63, 63, 63};
  static const uint64_t units[] = {1000, 1000000, 1000000000};
  uint64_t value = 0;
  switch (below(self, 8)) {
    case 0: return below(self, 20);
    case 1: value = old; break;
    case 2: break;
    case 3:
    case 4: value = INT64_MAX / units[below(self, TSP_COUNT_OF(units))]; break;
    default: value = UINT64_C(1) << bits[below(self, TSP_COUNT_OF(bits))];
  }
  value += below(self, 3) - 1;
  return below(self, 4) ? value : 0 - value;
}

/* Mostly the same as before, since a sum overflows only if both of its terms are large. */
static uint64_t edge_value(edit *self, uint64_t old) {
  if (!self->last_edge || below(self, 4) == 0) self->last_edge = new_edge_value(self, old);
  return self->last_edge;
}

/* Does nothing if there is no room. `bytes` may be part of the input. */
static void replace(edit *self, span old, const void *bytes, size_t size) {
  uint8_t copy[MOST_MOVED_BYTES];
  size_t new_size = self->size - (old.end - old.start) + size;
  if (size > sizeof copy || new_size > self->capacity) return;
  memcpy(copy, bytes, size);
  memmove(self->data + old.start + size, self->data + old.end, self->size - old.end);
  memcpy(self->data + old.start, copy, size);
  self->size = new_size;
}

static void copy_over(edit *self, span old, span source) {
  replace(self, old, self->data + source.start, source.end - source.start);
}

/* A run of characters of one class, at or after a random place. It may be empty. */
static span pick_run(edit *self, int (*is_member)(int)) {
  span run = {below(self, self->size), 0};
  while (run.start < self->size && !is_member(self->data[run.start])) run.start++;
  for (run.end = run.start; run.end < self->size && is_member(self->data[run.end]);) run.end++;
  while (run.start > 0 && is_member(self->data[run.start - 1])) run.start--;
  return run;
}

static int is_in_word(int character) {
  return isalnum(character) || character == '_';
}

static int is_in_line(int character) {
  return character != '\n';
}

static void mutate_text(edit *self, size_t choice) {
  if (choice < 2) {
    char text[32];
    uint64_t value = edge_value(self, 0);
    int size = below(self, 2) ? snprintf(text, sizeof text, "%" PRId64, (int64_t)value)
                              : snprintf(text, sizeof text, "%" PRIu64, value);
    replace(self, pick_run(self, isdigit), text, (size_t)size);
  } else if (choice == 2) {
    copy_over(self, pick_run(self, is_in_word), pick_run(self, is_in_word));
  } else {
    span line = pick_run(self, is_in_line);
    size_t place = pick_run(self, is_in_line).start;
    line.end += line.end < self->size;
    copy_over(self, (span){place, place}, line);
  }
}

static void mutate_word(edit *self) {
  size_t width = (size_t)2 << below(self, 3);
  if (self->size < width) return;
  uint8_t *at = self->data + below(self, self->size / width) * width;
  uint64_t value = 0;
  memcpy(&value, at, width);
  value = edge_value(self, value);
  memcpy(at, &value, width);
}

typedef struct field {
  uint64_t tag, number; /* The number is the value of a varint, or the size of the content. */
  size_t start, after_tag, content, end;
} field;

static bool read_field(const edit *self, span rest, field *out) {
  const uint8_t *end = self->data + rest.end;
  *out = (field){.start = rest.start};
  const uint8_t *at = tsp_varint_read(self->data + rest.start, end, &out->tag);
  if (!at || out->tag < 8) return false;
  out->after_tag = (size_t)(at - self->data);
  unsigned type = out->tag & 7;
  if (type == VARINT || type == SIZED)
    at = tsp_varint_read(at, end, &out->number);
  else if (type == FIXED64 || type == FIXED32)
    out->number = type == FIXED64 ? 8 : 4;
  else
    return false;
  uint64_t size = type == VARINT ? 0 : out->number;
  if (!at || size > (size_t)(end - at)) return false;
  out->content = (size_t)(at - self->data);
  out->end = out->content + size;
  return true;
}

/* False unless the bytes are a message with fields, or at the top, start as one. */
static bool pick_field(edit *self, span message, field *out) {
  bool is_top = message.start == 0;
  size_t count = 0;
  for (field next; read_field(self, message, &next); message.start = next.end)
    if (below(self, ++count) == 0) *out = next;
  return count && (is_top || message.start == message.end);
}

static void replace_varint(edit *self, span old, uint64_t value) {
  uint8_t bytes[TSP_VARINT_MAX];
  replace(self, old, bytes, (size_t)(tsp_varint_put(bytes, value) - bytes));
}

static void mutate_bytes(edit *self, span content) {
  uint8_t bytes[MOST_MOVED_BYTES];
  content.start += below(self, 1 + (content.end - content.start) / sizeof bytes) * sizeof bytes;
  size_t size = TSP_MIN(content.end - content.start, sizeof bytes);
  edit part = {memcpy(bytes, self->data + content.start, size), size,
               TSP_MIN(size + 32, sizeof bytes), self->seed, self->last_edge};
  if (size && below(self, 3) == 0)
    mutate_text(&part, below(self, TEXT_CHOICES));
  else
    part.size = LLVMFuzzerMutate(bytes, size, part.capacity);
  replace(self, (span){content.start, content.start + size}, bytes, part.size);
}

/* Puts a new field before `place`: a number, or a message that holds one. */
static void add_field(edit *self, size_t place) {
  uint8_t inner[2 * TSP_VARINT_MAX];
  uint8_t *end = tsp_varint_put(inner, (1 + below(self, 16)) << 3);
  end = tsp_varint_put(end, edge_value(self, 0));
  replace(self, (span){place, place}, inner, (size_t)(end - inner));
  if (below(self, 2)) return;
  replace_varint(self, (span){place, place}, (uint64_t)(end - inner));
  replace_varint(self, (span){place, place},
                 (1 + below(self, below(self, 2) ? 16 : MOST_FIELD_NUMBER)) << 3 | SIZED);
}

static void mutate_field(edit *self, const field *chosen, const field *sibling) {
  unsigned type = chosen->tag & 7;
  span whole = {chosen->start, chosen->end};
  size_t choice = below(self, 12);
  if (choice == 0) {
    replace(self, whole, "", 0);
  } else if (choice == 1) {
    copy_over(self, (span){sibling->start, sibling->start}, whole);
  } else if (choice == 2) {
    uint64_t number = 1 + below(self, below(self, 2) ? 16 : 4 * MOST_FIELD_NUMBER);
    replace_varint(self, (span){chosen->start, chosen->after_tag}, number << 3 | type);
  } else if (choice < 5) {
    add_field(self, chosen->start);
  } else if (type == VARINT) {
    replace_varint(self, (span){chosen->after_tag, chosen->end}, edge_value(self, chosen->number));
  } else if (type == SIZED) {
    size_t before = self->size;
    mutate_bytes(self, (span){chosen->content, chosen->end});
    replace_varint(self, (span){chosen->after_tag, chosen->content},
                   chosen->number + self->size - before);
  } else {
    uint64_t value = edge_value(self, 0);
    memcpy(self->data + chosen->content, &value, chosen->number);
  }
}

static bool mutate_message(edit *self, span message, unsigned depth) {
  field chosen;
  field sibling;
  if (!pick_field(self, message, &chosen) || !pick_field(self, message, &sibling)) return false;
  size_t before = self->size;
  if ((chosen.tag & 7) == SIZED && depth < MOST_DEPTH && below(self, 8) &&
      mutate_message(self, (span){chosen.content, chosen.end}, depth + 1))
    replace_varint(self, (span){chosen.after_tag, chosen.content},
                   chosen.number + self->size - before);
  else
    mutate_field(self, &chosen, &sibling);
  return true;
}

size_t tsp_fuzz_mutate(tsp_fuzz_shape shape, uint8_t *data, size_t size, size_t capacity,
                       uint64_t seed) {
  edit self = {data, size, capacity, seed, 0};
  if (size == 0 || size > capacity || below(&self, shape == TSP_FUZZ_PROTOBUF ? 8 : 2) == 0)
    return LLVMFuzzerMutate(data, size, capacity);
  bool only_numbers = below(&self, 3) == 0;
  /* Several at once, since a load takes far longer than a mutation. */
  for (size_t count = 1 + below(&self, (size_t)2 << below(&self, 5)); count > 0 && self.size > 0;
       count--) {
    if (shape == TSP_FUZZ_TEXT)
      mutate_text(&self, only_numbers ? 0 : below(&self, TEXT_CHOICES));
    else if (shape == TSP_FUZZ_WORDS || !mutate_message(&self, (span){0, self.size}, 0))
      mutate_word(&self);
  }
  return self.size;
}
