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
  const char *bits;
  tsp_strid by_number[1 << 16];
};

/* The letter of each bit of a release's numbers; '.' for one to ignore. */
static const char *bits_of(unsigned major, unsigned minor) {
  if (major > 4 || (major == 4 && minor >= 14)) return "SDTtXZPI+???????";
  return major == 4 && minor >= 8 ? "SDTtXZxKWPN.+..." : "SDTtXZxKWPN+....";
}

static void init(void *tracker, tsp_trackers *trackers) {
  tsp_task_states *states = tracker;
  states->scribe = &trackers->draft.scribe;
  states->bits = bits_of(0, 0);
}

tsp_task_states *tsp_task_states_of(tsp_trackers *trackers) {
  static const tsp_tracker_type type = {.size = sizeof(tsp_task_states), .init = init};
  return tsp_tracker_of(trackers, &type);
}

static void use_bits(tsp_trackers *trackers, const char *bits) {
  tsp_task_states *states = tsp_task_states_of(trackers);
  const char *known = states->bits;
  states->bits = bits;
  if (states->bits != known) memset(states->by_number, 0, sizeof states->by_number);
}

void tsp_set_kernel_version(tsp_trackers *trackers, unsigned major, unsigned minor) {
  use_bits(trackers, bits_of(major, minor));
}

void tsp_use_inner_task_states(tsp_trackers *trackers, unsigned major, unsigned minor) {
  unsigned release = major * 1000 + minor;
  const char *bits = bits_of(major, minor);
  if (release >= 4014) bits = "SDTtXZPxKWN.+...";
  if (release < 4002) bits = release < 3009 ? "SDTtZXxKW+......" : "SDTtZXxKWP+.....";
  use_bits(trackers, bits);
}

static unsigned bit_of(char letter) {
  const char *found = memchr(LETTERS, letter, sizeof LETTERS - 1);
  return found ? 1U << (found - LETTERS) : INVALID;
}

static unsigned set_of(const char *bits, uint16_t number) {
  unsigned set = 0;
  for (size_t i = 0; bits[i]; i++)
    if (number >> i & 1 && bits[i] != '.') set |= bit_of(bits[i]);
  return set;
}

static bool spell(unsigned set, char separator, char out[TSP_TASK_STATE_SIZE]) {
  if (set & INVALID) return false;
  unsigned sleeps = set & ~(unsigned)PREEMPTED;
  if (sleeps == (DISK_SLEEP | NO_LOAD)) sleeps = IDLE;
  size_t size = 0;
  if (!sleeps) out[size++] = 'R';
  if (set == PREEMPTED) out[size++] = '+';
  for (size_t i = 0; LETTERS[i]; i++) {
    if (!(sleeps >> i & 1)) continue;
    if (size && separator) out[size++] = separator;
    out[size++] = LETTERS[i];
  }
  out[size] = '\0';
  return true;
}

bool tsp_spell_task_state(unsigned major, unsigned minor, int64_t number, char separator,
                          char out[TSP_TASK_STATE_SIZE]) {
  return spell(set_of(bits_of(major, minor), (uint16_t)number), separator, out);
}

static tsp_strid name_of(tsp_task_states *states, int64_t ts, unsigned set) {
  char name[TSP_TASK_STATE_SIZE];
  if (spell(set, '\0', name)) return tsp_intern_text(&states->scribe->strings, name);
  tsp_stats_at_time(&states->scribe->stats, &tsp_stat_task_state_invalid, ts);
  return 0;
}

tsp_strid tsp_task_state_of_number(tsp_task_states *states, int64_t ts, int64_t number) {
  uint16_t low = (uint16_t)number;
  if (TSP_LIKELY(states->by_number[low])) return states->by_number[low];
  return states->by_number[low] = name_of(states, ts, set_of(states->bits, low));
}

tsp_strid tsp_task_state_of_letters(tsp_task_states *states, int64_t ts, tsp_str letters) {
  if (tsp_str_starts_with(letters, TSP_STR("R")))
    return name_of(states, ts, tsp_str_is(letters, "R+") ? PREEMPTED : 0);
  unsigned set = letters.size ? 0 : INVALID;
  for (size_t i = 0; i < letters.size; i++)
    if (letters.data[i] != '|') set |= bit_of(letters.data[i]);
  return name_of(states, ts, set);
}
