#include "core/kernel/syscalls.h"

#include <stdlib.h>

#include "core/kernel/machine.h"
#include "core/kernel/syscall_names.h"

TSP_DEFINE_STAT(truncated_sys_write_duration, INFO, ANALYSIS,
                "Writes cut short at the trace marker that they wrote")

enum { MOST_SYSCALLS = 550 };

struct tsp_syscalls {
  tsp_trackers *trackers;
  tsp_strid write, sigreturn;
  TSP_ARRAY(bool) is_writing; /* By thread. */
  const tsp_machine *machine;
  tsp_strid architecture;         /* That of `names`. */
  tsp_strid names[MOST_SYSCALLS]; /* Each is made when first asked for. */
  tsp_buffer text;
};

static void init(void *tracker, tsp_trackers *trackers) {
  tsp_syscalls *self = tracker;
  self->trackers = trackers;
  self->machine = tsp_machine_of(trackers);
  self->write = tsp_intern_text(&trackers->draft.scribe.strings, "sys_write");
  self->sigreturn = tsp_intern_text(&trackers->draft.scribe.strings, "sys_rt_sigreturn");
  self->text.memory = trackers->draft.memory;
}

tsp_syscalls *tsp_syscalls_of(tsp_trackers *trackers) {
  static const tsp_tracker_type type = {.size = sizeof(tsp_syscalls), .init = init};
  return tsp_tracker_of(trackers, &type);
}

/* NULL for an architecture that is not known. */
static const char *list_of(tsp_str architecture) {
  static const struct {
    const char *prefix, *names;
  } machines[] = {
      {"aarch64", tsp_arm64_syscalls}, {"arm64", tsp_arm64_syscalls}, {"armv", tsp_arm_syscalls},
      {"x86_64", tsp_x86_64_syscalls}, {"i386", tsp_x86_syscalls},    {"i586", tsp_x86_syscalls},
      {"i686", tsp_x86_syscalls},
  };
  for (size_t i = 0; i < TSP_COUNT_OF(machines); i++)
    if (tsp_str_starts_with(architecture, tsp_str_of(machines[i].prefix))) return machines[i].names;
  return NULL;
}

/* Empty if the list has no such call. */
static tsp_str find_name(const char *list, int64_t wanted) {
  int64_t number = 0;
  for (const char *at = list; *at; number++) {
    char *word = NULL;
    int64_t stated = strtol(at, &word, 10);
    if (word != at) {
      number = stated;
      at = word + 1;
    }
    size_t size = strcspn(at, " ");
    if (number == wanted) return (tsp_str){at, size};
    at += size + (at[size] == ' ');
  }
  return TSP_STR("");
}

tsp_strid tsp_syscall_name(tsp_syscalls *syscalls, int64_t number) {
  if (number < 0 || number >= MOST_SYSCALLS) return 0;
  if (TSP_UNLIKELY(syscalls->architecture != syscalls->machine->architecture)) {
    syscalls->architecture = syscalls->machine->architecture;
    memset(syscalls->names, 0, sizeof syscalls->names);
  }
  if (TSP_LIKELY(syscalls->names[number])) return syscalls->names[number];
  tsp_interner *strings = &syscalls->trackers->draft.scribe.strings;
  const char *list = list_of(tsp_interned_text(strings, syscalls->architecture));
  tsp_str name = list ? find_name(list, number) : TSP_STR("");
  if (list && !name.size) name = find_name(tsp_common_syscalls, number);
  tsp_buffer *text = &syscalls->text;
  text->size = 0;
  if (name.size)
    tsp_buffer_printf(text, "sys_%.*s", TSP_STR_ARGS(name));
  else
    tsp_buffer_printf(text, "sys_%d", (int)number);
  return syscalls->names[number] = tsp_intern(strings, tsp_buffer_str(text));
}

static tsp_slice_event slice_of(tsp_syscalls *syscalls, int64_t ts, tsp_row utid, tsp_strid name,
                                tsp_str args) {
  return (tsp_slice_event){ts, tsp_track_of_thread(&syscalls->trackers->tracks, utid), 0, name,
                           args};
}

static bool is_writing(const tsp_syscalls *syscalls, tsp_row utid) {
  return utid < syscalls->is_writing.count && syscalls->is_writing.items[utid];
}

bool tsp_syscall_enter(tsp_syscalls *syscalls, int64_t ts, tsp_row utid, tsp_strid name,
                       tsp_str args) {
  tsp_trackers *trackers = syscalls->trackers;
  tsp_slice_event slice = slice_of(syscalls, ts, utid, name, args);
  if (name == syscalls->sigreturn) /* It never returns. */
    tsp_slice_complete(&trackers->slices, &slice, 0, NULL);
  else
    tsp_slice_begin(&trackers->slices, &slice);
  if (name == syscalls->write)
    *TSP_REACH(trackers->draft.memory, &syscalls->is_writing, utid) = true;
  return name != syscalls->sigreturn;
}

void tsp_syscall_exit(tsp_syscalls *syscalls, int64_t ts, tsp_row utid, tsp_strid name,
                      tsp_str args) {
  if (name == syscalls->write) {
    if (!is_writing(syscalls, utid)) return;
    syscalls->is_writing.items[utid] = false;
  }
  tsp_slice_event slice = slice_of(syscalls, ts, utid, name, args);
  tsp_slice_end(&syscalls->trackers->slices, &slice);
}

void tsp_syscall_cut_write(tsp_syscalls *syscalls, int64_t ts, int64_t tid) {
  if (TSP_LIKELY(!syscalls->is_writing.count)) return;
  tsp_trackers *trackers = syscalls->trackers;
  tsp_row utid = tsp_thread_find(&trackers->processes, tid);
  if (!is_writing(syscalls, utid)) return;
  tsp_stats_at_time(&trackers->draft.scribe.stats, &tsp_stat_truncated_sys_write_duration, ts);
  tsp_syscall_exit(syscalls, ts, utid, syscalls->write, TSP_NO_ARGS);
}
