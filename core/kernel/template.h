/* template.h: a number or text that is made from the fields of a kernel event.
 *
 *   "{vec}"             a field alone is its value, number or text; a missing one is 0 or empty
 *   "IRQ ({name})"      anything else is text
 *   "{ret|retval}"      a field with several names
 *   "{port:d}"          a number, even if the field is missing
 *   "{func:x}"          a number in hexadecimal; text, such as a symbol, stays as it is
 *   "{ret:1=yes,no}"    a word for each number, and optionally one for all others
 *   "{$cpu}"            the event's own: $cpu, $tid or $utid
 *   "{$given}"          what the caller has put in the event's fields[TSP_GIVEN_FIELD]
 *
 * Calls unwind when memory runs out (see memory.h). Threads: that of the sorter's handlers. */
#pragma once

#include "core/kernel/module.h"

enum { TSP_GIVEN_FIELD = TSP_MOST_HANDLER_FIELDS - 1 };

typedef struct tsp_template tsp_template;

/* The draft's scope owns the result. NULL gives NULL, which is 0 both as a number and as a string.
 */
const tsp_template *tsp_template_new(tsp_draft *draft, const char *source);

/* As the event has it: of type NULL if the template is one field, and that is missing. */
tsp_kernel_field tsp_template_value(const tsp_template *form, const tsp_kernel_event *event,
                                    tsp_buffer *scratch);

/* Text counts as 0. */
int64_t tsp_template_integer(const tsp_template *form, const tsp_kernel_event *event,
                             tsp_buffer *scratch);

tsp_strid tsp_template_string(const tsp_template *form, const tsp_kernel_event *event,
                              tsp_buffer *scratch);
