/* The tracing data is:
 *
 *   17 08 44 "tracing" | version text | u8 byte order | u8 size of long | u32 page size
 *   "header_page", u64 size, text | "header_event", u64 size, text
 *   u32 count of ftrace's own formats, each a u64 size and text
 *   u32 count of systems, each a name and such a list of formats
 *
 * libtraceevent reads a format once, and its fields are copied out for the samples. */
#include "core/import/perf/tracepoints.h"

#include "core/import/perf/stats.h"
#include "core/kernel/kernel.h"

#ifdef TSP_HAVE_libtraceevent
#define PCRE2_CODE_UNIT_WIDTH 8
#include <event-parse.h>
#include <pcre2.h>
#include <stdlib.h>
#endif

typedef enum placement {
  FIXED,
  TO_THE_END,
  LOCATED,         /* The field holds u16 offset | u16 size. */
  LOCATED_FROM_IT, /* The same, with the offset counted from the field's end. */
} placement;

typedef struct field {
  tsp_arg_name name;
  tsp_arg_type type;
  placement placement;
  bool is_array;
  size_t offset, size, item_size;
} field;

typedef struct format {
  tsp_strid name, full_name; /* 0 until it has been read. */
  bool is_wanted, is_dispatched;
  TSP_ARRAY(field) fields;
} format;

struct tsp_perf_tracepoints {
  tsp_perf_recording *recording;
  tsp_draft *draft;
  bool keeps_rows; /* Of `ftrace_event`. */
  tsp_map formats; /* By the kernel's id, for each that was recorded. */
  bool fills_sched;
  tsp_buffer args; /* Kernel modules want the draft's writer for themselves. */
};

#ifdef TSP_HAVE_libtraceevent
static const tsp_stat *const undecoded = &tsp_stat_perf_tracepoint_unknown_format;

/* Far more than a kernel has. The library takes quadratic time over its list of formats. */
enum { MOST_FORMATS = 1 << 14, MOST_FORMAT_BYTES = 64 << 10 };

static void add_field(tsp_draft *draft, format *to, const struct tep_format_field *from) {
  if (!from->name || from->offset < 0 || from->size < 0) return;
  field added = {.name = tsp_arg_named(&draft->scribe.args, from->name),
                 .type = from->flags & TEP_FIELD_IS_SIGNED ? TSP_ARG_INT : TSP_ARG_UINT,
                 .is_array = from->flags & TEP_FIELD_IS_ARRAY,
                 .offset = (size_t)from->offset,
                 .size = (size_t)from->size};
  if (from->flags & TEP_FIELD_IS_DYNAMIC)
    added.placement = from->flags & TEP_FIELD_IS_RELATIVE ? LOCATED_FROM_IT : LOCATED;
  else if (from->size == 0)
    added.placement = TO_THE_END;
  /* The library takes any array of bytes for text, network addresses included. */
  bool of_char = from->type && strstr(from->type, "char") && !strstr(from->type, "unsigned");
  if (of_char && (from->flags & TEP_FIELD_IS_STRING || added.placement == TO_THE_END))
    added.type = TSP_ARG_STRING;
  added.item_size = added.is_array ? from->elementsize : added.size;
  if (added.item_size == 0 || added.item_size > sizeof(uint64_t)) { /* A struct, as its bytes. */
    added.item_size = 1;
    added.is_array = true;
  }
  *TSP_PUSH(draft->memory, &to->fields) = added;
}

static void add_format(tsp_perf_tracepoints *self, const struct tep_event *event, tsp_str system) {
  format *added = tsp_map_get_pointer(&self->formats, (uint64_t)event->id, 0);
  if (!added || added->name || !event->name) return;
  tsp_interner *strings = &self->draft->scribe.strings;
  added->name = tsp_intern_text(strings, event->name);
  added->full_name = tsp_intern_printf(strings, "%.*s:%s", TSP_STR_ARGS(system), event->name);
  for (const struct tep_format_field *next = event->format.fields; next; next = next->next)
    add_field(self->draft, added, next);
  /* perf's own records tell of new threads. They tell of switches better too, if only some threads
   * were recorded: the tracepoint then shows them leave, but never come back. */
  bool is_switch = strcmp(event->name, "sched_switch") == 0;
  added->is_dispatched = is_switch ? !self->recording->has_switches_of_threads
                                   : strcmp(event->name, "task_newtask") != 0;
  self->fills_sched |= is_switch && added->is_dispatched && added->is_wanted;
}

/* The library trusts its input, so it is given only text of this form. */
static const char format_pattern[] =
    "(?(DEFINE)(?<word>[A-Za-z_]\\w*+)(?<number>\\d{1,9}+)"
    "(?<attribute>__attribute__\\(\\(\\w++(?:\\(\"\\w++\"\\))?\\)\\))"
    "(?<words>(?&word)(?:[ *]++(?:(?&attribute)|(?&word)))++)"
    "(?<declared>(?&words)(?:[ *]*+\\[\\] (?&word)|\\[[\\w ()+*/<>?:|&~-]*+\\])?)"
    "(?<field>\\tfield:(?&declared);\\toffset:(?&number);\\tsize:(?&number);(?:\\tsigned:\\d;)?\\n)"
    ")"
    "name: \\w++\\nID: (?&number)\\nformat:\\n(?&field)++\\n(?&field)*+(?=\\nprint fmt:)";

typedef struct parser {
  struct tep_handle *library;
  pcre2_code *pattern;
  pcre2_match_data *match;
  tsp_buffer text;
} parser;

static void free_parser(void *object) {
  parser *freed = object;
  tep_free(freed->library);
  pcre2_match_data_free(freed->match);
  pcre2_code_free(freed->pattern);
}

static parser *new_parser(tsp_memory *memory) {
  parser *made = TSP_NEW(memory, parser);
  tsp_memory_defer(memory, free_parser, made);
  int error = 0;
  size_t error_offset = 0;
  *made = (parser){tep_alloc(),
                   pcre2_compile((PCRE2_SPTR)format_pattern, PCRE2_ZERO_TERMINATED, PCRE2_ANCHORED,
                                 &error, &error_offset, NULL),
                   pcre2_match_data_create(1, NULL), .text.memory = memory};
  if (!made->library || !made->pattern || !made->match) tsp_out_of_memory();
  return made;
}

/* The library's tokenizer is global, and several traces may be loading. */
static uv_mutex_t library_lock;

static void make_library_lock(void) {
  if (uv_mutex_init(&library_lock) != 0) abort();
}

/* NULL if the text is not a format. How to print the event is left out, since it is not needed. */
static const struct tep_event *parse(parser *with, tsp_str text) {
  static uv_once_t once = UV_ONCE_INIT;
  if (pcre2_match(with->pattern, (PCRE2_SPTR)text.data, TSP_MIN(text.size, MOST_FORMAT_BYTES), 0, 0,
                  with->match, NULL) < 0)
    return NULL;
  with->text.size = 0;
  tsp_buffer_printf(&with->text, "%.*s\nprint fmt: \"\"\n",
                    (int)pcre2_get_ovector_pointer(with->match)[1], text.data);
  struct tep_event *event = NULL;
  uv_once(&once, make_library_lock);
  uv_mutex_lock(&library_lock);
  enum tep_errno error = tep_parse_format(with->library, &event, (const char *)with->text.data,
                                          with->text.size, "perf");
  uv_mutex_unlock(&library_lock);
  return error ? NULL : event;
}

static void read_system(tsp_perf_tracepoints *self, parser *with, tsp_perf_reader *data,
                        tsp_str system) {
  for (uint32_t left = tsp_perf_u32(data); left > 0 && !data->failed; left--) {
    tsp_str text = tsp_perf_take(data, tsp_perf_u64(data));
    if (tep_get_events_count(with->library) == MOST_FORMATS) return;
    const struct tep_event *event = parse(with, text);
    if (event) add_format(self, event, system);
  }
}

static void read_formats(tsp_perf_tracepoints *self) {
  tsp_perf_reader data = tsp_perf_reader_of(tsp_buffer_str(&self->recording->tracing_data));
  if (!tsp_str_starts_with(tsp_perf_take_text(&data), TSP_STR("\x17\x08\x44tracing"))) return;
  parser *with = new_parser(self->draft->memory);
  tsp_perf_take(&data, 1);
  tep_set_long_size(with->library, (int)tsp_perf_take_number(&data, 1));
  tsp_perf_u32(&data);
  for (int header = 0; header < 2; header++) {
    tsp_perf_take_text(&data);
    tsp_perf_take(&data, tsp_perf_u64(&data));
  }
  read_system(self, with, &data, TSP_STR("ftrace"));
  for (uint32_t left = tsp_perf_u32(&data); left > 0 && !data.failed; left--)
    read_system(self, with, &data, tsp_perf_take_text(&data));
}
#else
static const tsp_stat *const undecoded = &tsp_stat_perf_tracepoint_unsupported;

static void read_formats(tsp_perf_tracepoints *self) {
  (void)self;
}
#endif

static format *format_of(const tsp_perf_tracepoints *self, const tsp_perf_attr *attr) {
  return attr->type == PERF_TYPE_TRACEPOINT ? tsp_map_get_pointer(&self->formats, attr->config, 0)
                                            : NULL;
}

tsp_perf_tracepoints *tsp_perf_tracepoints_new(tsp_perf_recording *recording,
                                               const tsp_load_options *options) {
  tsp_draft *draft = &recording->trackers->draft;
  tsp_perf_tracepoints *self = TSP_NEW(draft->memory, tsp_perf_tracepoints);
  *self = (tsp_perf_tracepoints){recording, draft, !options->no_ftrace_raw,
                                 .formats.memory = draft->memory, .args.memory = draft->memory};
  for (size_t i = 0; i < recording->attrs.count; i++) {
    const tsp_perf_attr *attr = recording->attrs.items[i];
    if (attr->type != PERF_TYPE_TRACEPOINT) continue;
    if (!format_of(self, attr))
      tsp_map_set_pointer(&self->formats, attr->config, 0, TSP_NEW(draft->memory, format));
    format_of(self, attr)->is_wanted |= (attr->sample_type & PERF_HAS_RAW) != 0;
  }
  if (self->formats.count) read_formats(self);
  return self;
}

tsp_strid tsp_perf_tracepoint_name(const tsp_perf_tracepoints *tracepoints,
                                   const tsp_perf_attr *attr) {
  const format *known = format_of(tracepoints, attr);
  return known ? known->full_name : 0;
}

bool tsp_perf_tracepoints_fill_sched(const tsp_perf_tracepoints *tracepoints) {
  return tracepoints->fills_sched;
}

static tsp_str bytes_of(const field *wanted, tsp_str raw, bool *failed) {
  tsp_perf_reader reader = tsp_perf_reader_of(raw);
  tsp_perf_take(&reader, wanted->offset);
  size_t size = wanted->placement == TO_THE_END ? reader.rest.size : wanted->size;
  if (wanted->placement >= LOCATED) {
    size_t offset = tsp_perf_u16(&reader);
    size = tsp_perf_u16(&reader);
    if (wanted->placement == LOCATED) reader.rest = raw;
    tsp_perf_take(&reader, offset);
  }
  tsp_str bytes = tsp_perf_take(&reader, size);
  *failed |= reader.failed;
  return bytes;
}

static int64_t take_integer(tsp_perf_reader *items, const field *of) {
  uint64_t bits = tsp_perf_take_number(items, of->item_size);
  size_t unused = 64 - 8 * of->item_size;
  return of->type == TSP_ARG_INT ? (int64_t)(bits << unused) >> unused : (int64_t)bits;
}

/* False, adding nothing, if a field lies outside the sample. */
static bool add_args(tsp_arg_writer *args, const format *layout, tsp_str raw) {
  bool failed = false;
  size_t room = 2 * raw.size; /* Only a false format has fields that overlap by more. */
  for (size_t i = 0; i < layout->fields.count && !failed; i++) {
    const field *next = &layout->fields.items[i];
    tsp_perf_reader items = tsp_perf_reader_of(bytes_of(next, raw, &failed));
    if (__builtin_sub_overflow(room, items.rest.size + 1, &room))
      failed = true;
    else if (next->type == TSP_ARG_STRING)
      tsp_arg_add_text(args, next->name, tsp_until_nul(items.rest));
    else if (!next->is_array)
      tsp_arg_add(args, next->name, next->type, take_integer(&items, next));
    else
      for (size_t index = 0; items.rest.size >= next->item_size; index++)
        tsp_arg_add(args, tsp_arg_element(args, next->name, index), next->type,
                    take_integer(&items, next));
  }
  if (failed) tsp_arg_truncate(args, 0);
  return !failed;
}

void tsp_perf_add_tracepoint(tsp_perf_tracepoints *tracepoints, int64_t ts,
                             const tsp_perf_sample *sample) {
  enum { FLAGS_OFFSET = 2 };
  tsp_draft *draft = tracepoints->draft;
  const format *layout = format_of(tracepoints, tracepoints->recording->attrs.items[sample->attr]);
  if (!layout->name || sample->raw.size <= FLAGS_OFFSET ||
      !add_args(&draft->scribe.args, layout, sample->raw)) {
    tsp_stats_at_time(&draft->scribe.stats, undecoded, ts);
    return;
  }
  tracepoints->args.size = 0;
  tsp_arg_pack(&draft->scribe.args, &tracepoints->args);
  tsp_kernel_event event = {.ts = ts,
                            .name = layout->name,
                            .cpu = sample->cpu == TSP_NULL ? 0 : (uint32_t)sample->cpu,
                            .tid = sample->tid,
                            .args = tsp_buffer_str(&tracepoints->args)};
  tsp_kernel *kernel = tsp_kernel_of(tracepoints->recording->trackers);
  if (tracepoints->keeps_rows)
    tsp_kernel_record_flagged(kernel, &event, (uint8_t)sample->raw.data[FLAGS_OFFSET]);
  if (layout->is_dispatched) tsp_kernel_dispatch(kernel, &event);
}
