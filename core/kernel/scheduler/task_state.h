/* task_state.h: the state in which a thread leaves a CPU, as the letters that SQL shows: S, D, R+.
 *
 * Calls unwind when memory runs out (see memory.h). */
#pragma once

#include "core/track/trackers.h"

typedef struct tsp_task_states tsp_task_states;

extern const tsp_stat tsp_stat_task_state_invalid;

tsp_task_states *tsp_task_states_of(tsp_trackers *trackers);

/* The kernel's numbers for the states changed in Linux 4.8 and 4.14. Until told, those of 4.4. */
void tsp_set_kernel_version(tsp_trackers *trackers, unsigned major, unsigned minor);

/* For a recorder that gives the scheduler's own bits, where the kernel would report others. */
void tsp_use_inner_task_states(tsp_trackers *trackers, unsigned major, unsigned minor);

enum { TSP_TASK_STATE_SIZE = 32 };

/* Spells a state of that release, with `separator` (or nothing, for NUL) between its letters. False
 * for a state that means nothing. Any thread may call it. */
bool tsp_spell_task_state(unsigned major, unsigned minor, int64_t number, char separator,
                          char out[TSP_TASK_STATE_SIZE]);

/* Both give 0 for a state that means nothing, and count it. Letters are as the kernel prints them.
 */
tsp_strid tsp_task_state_of_number(tsp_task_states *states, int64_t ts, int64_t number);
tsp_strid tsp_task_state_of_letters(tsp_task_states *states, int64_t ts, tsp_str letters);
