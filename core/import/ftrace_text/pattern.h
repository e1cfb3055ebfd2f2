/* pattern.h: reads the fields of an event from its text, by a pattern such as
 *
 *   "{comm:s}:{pid} [{prio}]"
 *
 * All but the fields must be there as written; whatever follows the pattern's end is ignored.
 *
 *   {name}         an integer, maybe padded, or after 0x   {}  the same, but not kept
 *   {name:x}       an integer in hexadecimal
 *   {name:s}       text, as short as what follows allows; at the end, all the rest
 *   {name:w}       text up to a space
 *   {name:device}  MAJOR,MINOR, which become the kernel's device number
 *   {name:state}   a task's state, whose letters become bits
 *   {name:no|yes}  one of some words, which becomes its index
 *
 * Time is linear in the size of the text. Calls unwind when memory runs out (see memory.h). */
#pragma once

#include "core/track/arg_writer.h"

typedef struct tsp_pattern tsp_pattern;

/* Borrows `source`. The writer's scope owns the result. */
tsp_pattern *tsp_pattern_new(tsp_arg_writer *writer, const char *source);

/* Adds the fields to an empty writer, or returns false and leaves it empty. */
bool tsp_pattern_match(const tsp_pattern *pattern, tsp_str text, tsp_arg_writer *writer);

/* Adds each KEY=VALUE of a text. A value that starts with a number, or is a size such as 4096B, is
 * that number, unless its key says that it is a name; any other is text, up to the next key. */
void tsp_read_pairs(tsp_str text, tsp_arg_writer *writer);
