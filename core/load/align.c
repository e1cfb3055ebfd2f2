/* Times come from the captures, so differences saturate. Alignment grows a tree from the reference,
 * always by the surest link to a capture that is not yet placed. */
#include "core/load/align.h"

#include <limits.h>
#include <string.h>

#include "core/base/macros.h"

#define SECOND 1000000000LL
#define BOOT_TIME_TOLERANCE (5 * SECOND) /* Allows for the wall clock being corrected. */
#define NEAR (60 * SECOND)
#define NEAR_ON_ONE_HOST (3600 * SECOND)
/* 2001 and 2100. No clock that counts from boot gets so far. */
#define FIRST_WALL_TIME (1000000000 * SECOND)
#define LAST_WALL_TIME (4100000000 * SECOND)

enum { NO_BOOT = INT_MAX };

static bool knows(const tsp_placement *capture, tsp_time_base clock) {
  return capture->origin.base == clock || capture->origin.anchors[clock].known;
}

static int64_t ahead(const tsp_placement *capture, tsp_time_base clock) {
  return capture->origin.base == clock ? 0 : capture->origin.anchors[clock].ahead;
}

/* The best of the clocks that count from boot which both know, or TSP_TIME_UNKNOWN. */
static tsp_time_base shared_boot_clock(const tsp_placement *a, const tsp_placement *b) {
  for (tsp_time_base clock = TSP_TIME_BOOTTIME; clock < TSP_TIME_BASES; clock++)
    if (knows(a, clock) && knows(b, clock)) return clock;
  return TSP_TIME_UNKNOWN;
}

/* What to add to the times of `a` to get those of `b`, going by a clock of each. */
static int64_t offset_by(const tsp_placement *a, tsp_time_base of_a, const tsp_placement *b,
                         tsp_time_base of_b) {
  return tsp_saturated_difference(ahead(a, of_a), ahead(b, of_b));
}

static bool offset_by_wall(const tsp_placement *a, const tsp_placement *b, int64_t *out) {
  *out = offset_by(a, TSP_TIME_WALL, b, TSP_TIME_WALL);
  return knows(a, TSP_TIME_WALL) && knows(b, TSP_TIME_WALL);
}

/* Clocks of different kinds stand in for one another if they must. */
static bool offset_by_boot(const tsp_placement *a, const tsp_placement *b, int64_t *out) {
  tsp_time_base shared = shared_boot_clock(a, b);
  tsp_time_base of_a = shared ? shared : shared_boot_clock(a, a);
  tsp_time_base of_b = shared ? shared : shared_boot_clock(b, b);
  *out = offset_by(a, of_a, b, of_b);
  return of_a && of_b;
}

static bool meet(const tsp_placement *a, const tsp_placement *b, int64_t offset, int64_t slack) {
  offset = tsp_saturated_sum(offset, tsp_saturated_difference(a->shift, b->shift));
  return a->last && b->last &&
         tsp_saturated_difference(tsp_saturated_sum(a->first, offset), b->last) <= slack &&
         tsp_saturated_difference(b->first, tsp_saturated_sum(a->last, offset)) <= slack;
}

typedef struct kinship {
  enum { UNRELATED, CONTRADICTED, ASSUMED, SHOWN } verdict;
  const char *reason;
} kinship;

static kinship compare_boots(const tsp_placement *a, const tsp_placement *b, tsp_boot_rule rule) {
  if (rule == TSP_BOOTS_SAME) return (kinship){SHOWN, "--boots same"};
  if (rule == TSP_BOOTS_SEPARATE) return (kinship){CONTRADICTED, NULL};
  const tsp_origin *of_a = &a->origin;
  const tsp_origin *of_b = &b->origin;
  if (*of_a->boot_id && *of_b->boot_id)
    return (kinship){strcmp(of_a->boot_id, of_b->boot_id) ? CONTRADICTED : SHOWN, "boot id"};
  bool have_hosts = *of_a->host && *of_b->host;
  if (have_hosts && strcmp(of_a->host, of_b->host) != 0) return (kinship){CONTRADICTED, NULL};

  int64_t by_wall = 0;
  int64_t by_boot = 0;
  bool have_wall = offset_by_wall(a, b, &by_wall);
  bool have_boot = offset_by_boot(a, b, &by_boot);
  if (have_wall && have_boot) {
    int64_t gap = tsp_saturated_difference(by_wall, by_boot);
    bool agree = gap >= -BOOT_TIME_TOLERANCE && gap <= BOOT_TIME_TOLERANCE;
    return (kinship){agree ? SHOWN : CONTRADICTED, "time of boot"};
  }
  bool comparable = have_wall || have_boot || a->has_shift || b->has_shift;
  bool has_boot = shared_boot_clock(a, a) || shared_boot_clock(b, b) || have_hosts;
  int64_t offset = have_wall ? by_wall : 0;
  if (have_boot) offset = by_boot;
  if (comparable && has_boot && meet(a, b, offset, have_hosts ? NEAR_ON_ONE_HOST : NEAR))
    return (kinship){ASSUMED, "assumed, since their times meet"};
  return (kinship){UNRELATED, NULL};
}

static void recognise_wall_times(tsp_placement *captures, size_t count) {
  for (tsp_placement *capture = captures; capture < captures + count; capture++) {
    if (capture->origin.base != TSP_TIME_UNKNOWN || knows(capture, TSP_TIME_WALL)) continue;
    if (capture->last < FIRST_WALL_TIME || capture->last > LAST_WALL_TIME) continue;
    capture->origin.base = TSP_TIME_WALL;
    capture->origin.anchor_source = "timestamps the size of Unix times";
  }
}

/* Joins the boot of its nearest kin, unless a capture of that boot contradicts it. */
static void join_boot(tsp_placement *captures, size_t count, size_t joining, tsp_boot_rule rule) {
  tsp_placement *capture = &captures[joining];
  bool contradicted[TSP_MOST_CAPTURES] = {false};
  for (size_t i = 0; i < count; i++)
    if (captures[i].boot != NO_BOOT &&
        compare_boots(capture, &captures[i], rule).verdict == CONTRADICTED)
      contradicted[captures[i].boot] = true;
  kinship best = {CONTRADICTED, NULL};
  unsigned boot = (unsigned)joining;
  for (size_t i = 0; i < count; i++) {
    if (captures[i].boot == NO_BOOT || contradicted[captures[i].boot]) continue;
    kinship kin = compare_boots(capture, &captures[i], rule);
    if (kin.verdict <= best.verdict) continue;
    best = kin;
    boot = captures[i].boot;
  }
  capture->boot = boot;
  capture->boot_reason = best.reason;
}

/* Higher for a capture that more of the others can be aligned with. */
static int worth(const tsp_placement *capture) {
  return 4 * knows(capture, TSP_TIME_WALL) + 2 * (shared_boot_clock(capture, capture) != 0) +
         (capture->origin.base > TSP_TIME_WALL);
}

enum { MOST_WORTH = 7 };

void tsp_find_boots(tsp_placement *captures, size_t count, tsp_boot_rule rule) {
  recognise_wall_times(captures, count);
  for (size_t i = 0; i < count; i++) captures[i].boot = NO_BOOT;
  for (int level = MOST_WORTH; level >= 0; level--)
    for (size_t i = 0; i < count; i++)
      if (worth(&captures[i]) == level) join_boot(captures, count, i, rule);
  unsigned numbers[TSP_MOST_CAPTURES] = {0}; /* Plus one. */
  unsigned boots = 0;
  for (size_t i = 0; i < count; i++) {
    if (!numbers[captures[i].boot]) numbers[captures[i].boot] = ++boots;
    captures[i].boot = numbers[captures[i].boot] - 1;
  }
}

static tsp_alignment find_link(const tsp_placement *a, const tsp_placement *b, tsp_boot_rule rule,
                               int64_t *offset) {
  kinship kin = compare_boots(a, b, rule);
  bool exact = shared_boot_clock(a, b) != TSP_TIME_UNKNOWN;
  if (kin.verdict == SHOWN && exact && offset_by_boot(a, b, offset))
    return TSP_ALIGNED_BY_BOOT_CLOCK;
  if (offset_by_wall(a, b, offset)) return TSP_ALIGNED_BY_WALL_CLOCK;
  if ((kin.verdict >= ASSUMED || a->boot == b->boot) && offset_by_boot(a, b, offset))
    return kin.verdict == SHOWN ? TSP_ALIGNED_BY_BOOT_CLOCK : TSP_ALIGNED_BY_ASSUMED_BOOT;
  return TSP_NOT_ALIGNED;
}

static bool goes_before(const tsp_placement *a, const tsp_placement *b) {
  if (a->alignment != b->alignment) return a->alignment < b->alignment;
  return a->has_shift != b->has_shift ? b->has_shift : worth(a) > worth(b);
}

static tsp_placement *next_to_place(tsp_placement *captures, size_t count) {
  tsp_placement *next = NULL;
  for (tsp_placement *capture = captures; capture < captures + count; capture++)
    if (!capture->is_placed && (!next || goes_before(capture, next))) next = capture;
  return next;
}

void tsp_align(tsp_placement *captures, size_t count, tsp_boot_rule rule) {
  recognise_wall_times(captures, count);
  for (size_t i = 0; i < count; i++) {
    captures[i].is_placed = captures[i].last == 0;
    captures[i].alignment = captures[i].is_placed ? TSP_UNTIMED : TSP_NOT_ALIGNED;
    captures[i].aligned_with = i;
  }
  tsp_placement *next = next_to_place(captures, count);
  if (next) next->alignment = TSP_ALIGNED_AS_REFERENCE;
  /* Once one has no link, the rest can be placed only beside it, or beside others like it. */
  for (bool adrift = false; next; next = next_to_place(captures, count)) {
    next->is_placed = true;
    adrift |= next->alignment == TSP_NOT_ALIGNED;
    if (adrift) next->alignment = TSP_NOT_ALIGNED;
    for (tsp_placement *other = captures; other < captures + count; other++) {
      int64_t offset = 0;
      tsp_alignment link = other->is_placed ? TSP_UNTIMED : find_link(other, next, rule, &offset);
      if (link >= other->alignment) continue;
      other->alignment = link;
      other->aligned_with = (size_t)(next - captures);
      other->offset = tsp_saturated_sum(offset, next->offset);
    }
  }
  for (size_t i = 0; i < count; i++)
    captures[i].offset = tsp_saturated_sum(captures[i].offset, captures[i].shift);
}
