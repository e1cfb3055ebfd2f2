/* A state is first made a set of bits, one for each of LETTERS, and then named. */
#include "core/kernel/scheduler/task_state.h"

TSP_DEFINE_STAT(task_state_invalid, ERROR, ANALYSIS, "Switches with a state that is not known")

static const char LETTERS[] = "SDTtXZPxKWNI+";
enum {
  DISK_SLEEP = 1 << 1,
  NO_LOAD = 1 << 10,
  IDLE = 1 << 11,
  PREEMPTED = 1 << 12,
  INVALID = 1 << 13,
};

struct tsp_task_states {
  tsp_scribe *scribe;
  const char *bits; /* The letter of each bit of this kernel's number; '.' for one to ignore. */
  tsp_strid by_number[1 << 16];
};

static void init(void *tracker, tsp_trackers *trackers) {
  tsp_task_states *states = tracker;
  states->scribe = &trackers->draft.scribe;
  states->bits = "SDTtXZxKWPN+....";
}

tsp_task_states *tsp_task_states_of(tsp_trackers *trackers) {
  static const tsp_tracker_type type = {.size = sizeof(tsp_task_states), .init = init};
  return tsp_tracker_of(trackers, &type);
}

void tsp_set_kernel_version(tsp_trackers *trackers, unsigned major, unsigned minor) {
  tsp_task_states *states = tsp_task_states_of(trackers);
  const char *known = states->bits;
  init(states, trackers);
  if (major > 4 || (major == 4 && minor >= 14))
    states->bits = "SDTtXZPI+???????";
  else if (major == 4 && minor >= 8)
    states->bits = "SDTtXZxKWPN.+...";
  if (states->bits != known) memset(states->by_number, 0, sizeof states->by_number);
}

static unsigned bit_of(char letter) {
  const char *found = memchr(LETTERS, letter, sizeof LETTERS - 1);
  return found ? 1U << (found - LETTERS) : INVALID;
}

static tsp_strid name_of(tsp_task_states *states, int64_t ts, unsigned set) {
  if (set & INVALID) {
    tsp_stats_at_time(&states->scribe->stats, &tsp_stat_task_state_invalid, ts);
    return 0;
  }
  unsigned sleeps = set & ~(unsigned)PREEMPTED;
  if (!sleeps) return tsp_intern_text(&states->scribe->strings, set ? "R+" : "R");
  if (sleeps == (DISK_SLEEP | NO_LOAD)) sleeps = IDLE;
  char name[sizeof LETTERS];
  size_t size = 0;
  for (size_t i = 0; LETTERS[i]; i++)
    if (sleeps >> i & 1) name[size++] = LETTERS[i];
  return tsp_intern(&states->scribe->strings, (tsp_str){name, size});
}

tsp_strid tsp_task_state_of_number(tsp_task_states *states, int64_t ts, int64_t number) {
  uint16_t low = (uint16_t)number;
  if (TSP_LIKELY(states->by_number[low])) return states->by_number[low];
  unsigned set = 0;
  for (size_t i = 0; states->bits[i]; i++)
    if (low >> i & 1 && states->bits[i] != '.') set |= bit_of(states->bits[i]);
  return states->by_number[low] = name_of(states, ts, set);
}

tsp_strid tsp_task_state_of_letters(tsp_task_states *states, int64_t ts, tsp_str letters) {
  if (tsp_str_starts_with(letters, TSP_STR("R")))
    return name_of(states, ts, tsp_str_is(letters, "R+") ? PREEMPTED : 0);
  unsigned set = letters.size ? 0 : INVALID;
  for (size_t i = 0; i < letters.size; i++)
    if (letters.data[i] != '|') set |= bit_of(letters.data[i]);
  return name_of(states, ts, set);
}
