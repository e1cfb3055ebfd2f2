/* Names are matched once for each event name and shape of fields. After that, an event costs one
 * look-up and one pass over its values. */
#include "core/kernel/kernel.h"

#include "core/kernel/event_rows.h"
#include "core/kernel/modules.h"

enum { UNWANTED = TSP_MOST_HANDLER_FIELDS };

/* One handler, fitted to one shape. */
typedef struct binding {
  struct binding *next;
  const tsp_kernel_handler *handler; /* NULL in the binding that ends a list. */
  void *state;
  size_t wanted_count; /* Of the handler's fields. */
  size_t read_count;   /* Of the shape's: the rest are all unwanted. */
  uint8_t places[];    /* For each of those, its index among the handler's. */
} binding;

struct tsp_kernel {
  tsp_trackers *trackers;
  tsp_event_rows *rows;
  tsp_map bindings; /* From a name and a shape to a list. */
};

/* The module at `index` of all the lists, or NULL past their end. */
static const tsp_kernel_module *module_at(size_t index) {
  static const tsp_kernel_module *const *const lists[] = {
      tsp_scheduler_modules, tsp_subsystem_modules, tsp_android_kernel_modules};
  for (size_t i = 0; i < TSP_COUNT_OF(lists); i++)
    for (const tsp_kernel_module *const *module = lists[i]; *module; module++)
      if (index-- == 0) return *module;
  return NULL;
}

static void init(void *tracker, tsp_trackers *trackers) {
  *(tsp_kernel *)tracker =
      (tsp_kernel){trackers, tsp_event_rows_of(trackers), {.memory = trackers->draft.memory}};
  tsp_processes_claim_idle(&trackers->processes);
}

tsp_kernel *tsp_kernel_of(tsp_trackers *trackers) {
  static const tsp_tracker_type type = {sizeof(tsp_kernel), init, NULL};
  return tsp_tracker_of(trackers, &type);
}

void tsp_kernel_declare_stats(tsp_stats *stats) {
  const tsp_kernel_module *module = NULL;
  for (size_t i = 0; (module = module_at(i)); i++) tsp_stats_declare(stats, module->stats);
}

bool tsp_kernel_handles(tsp_str name) {
  const tsp_kernel_module *module = NULL;
  for (size_t i = 0; (module = module_at(i)); i++)
    for (const tsp_kernel_handler *handler = module->handlers; handler->event; handler++)
      if (tsp_str_is(name, handler->event)) return true;
  return false;
}

void tsp_kernel_record_flagged(tsp_kernel *kernel, const tsp_kernel_event *event, uint16_t flags) {
  tsp_trackers *trackers = kernel->trackers;
  tsp_cpu_of(&trackers->tracks, event->cpu);
  tsp_event_row row = {event->ts, event->name, tsp_thread_of(&trackers->processes, event->tid),
                       (uint16_t)TSP_MIN(event->cpu, TSP_MOST_CPUS), flags};
  tsp_event_row_add(kernel->rows, row, event->args);
}

void tsp_kernel_record(tsp_kernel *kernel, const tsp_kernel_event *event) {
  tsp_kernel_record_flagged(kernel, event, 0);
}

static bool is_one_of(tsp_str key, const char *names) {
  for (;; names++) {
    size_t size = strcspn(names, "|");
    if (tsp_str_equal(key, (tsp_str){names, size})) return true;
    names += size;
    if (!*names) return false;
  }
}

static tsp_arg_reader read_fields(const tsp_kernel *kernel, const tsp_kernel_event *event) {
  return event->args.size ? tsp_args_unpack(&kernel->trackers->draft.trace->args, event->args.data)
                          : (tsp_arg_reader){0};
}

static binding *bind_handler(tsp_kernel *kernel, const tsp_kernel_handler *handler,
                             tsp_arg_reader fields) {
  tsp_draft *draft = &kernel->trackers->draft;
  binding *bound = tsp_alloc(draft->memory, sizeof *bound + fields.remaining);
  bound->handler = handler;
  while (bound->wanted_count < TSP_MOST_HANDLER_FIELDS && handler->fields[bound->wanted_count])
    bound->wanted_count++;
  tsp_arg field;
  for (size_t i = 0; tsp_args_next(&fields, &field); i++) {
    tsp_str key = tsp_pool_text(&draft->trace->strings, field.name.key);
    bound->places[i] = UNWANTED;
    for (size_t place = 0; place < bound->wanted_count; place++) {
      if (!is_one_of(key, handler->fields[place])) continue;
      bound->places[i] = (uint8_t)place;
      bound->read_count = i + 1;
    }
  }
  return bound;
}

static binding *bind_all(tsp_kernel *kernel, tsp_strid name, tsp_arg_reader fields) {
  tsp_trackers *trackers = kernel->trackers;
  tsp_str text = tsp_pool_text(&trackers->draft.trace->strings, name);
  binding *first = NULL;
  binding **link = &first;
  const tsp_kernel_module *module = NULL;
  for (size_t i = 0; (module = module_at(i)); i++) {
    for (const tsp_kernel_handler *handler = module->handlers; handler->event; handler++) {
      if (!tsp_str_is(text, handler->event)) continue;
      *link = bind_handler(kernel, handler, fields);
      (*link)->state = module->state ? tsp_tracker_of(trackers, module->state) : NULL;
      link = &(*link)->next;
    }
  }
  *link = TSP_NEW(trackers->draft.memory, binding);
  tsp_map_set_pointer(&kernel->bindings, name, fields.shape, first);
  return first;
}

bool tsp_kernel_dispatch(tsp_kernel *kernel, tsp_kernel_event *event) {
  const tsp_arg_reader fields = read_fields(kernel, event);
  const binding *first = tsp_map_get_pointer(&kernel->bindings, event->name, fields.shape);
  if (TSP_UNLIKELY(!first)) first = bind_all(kernel, event->name, fields);
  event->trackers = kernel->trackers;
  for (const binding *bound = first; bound->handler; bound = bound->next) {
    for (size_t place = 0; place < bound->wanted_count; place++)
      event->fields[place] = (tsp_kernel_field){TSP_ARG_NULL, 0};
    tsp_arg_reader reader = fields;
    tsp_arg field;
    for (size_t i = 0; i < bound->read_count && tsp_args_next(&reader, &field); i++)
      if (bound->places[i] != UNWANTED)
        event->fields[bound->places[i]] = (tsp_kernel_field){field.type, field.value};
    event->variant = bound->handler->variant;
    event->data = bound->handler->data;
    bound->handler->handle(bound->state, event);
  }
  return first->handler != NULL;
}
