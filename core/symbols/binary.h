/* binary.h: one file that a profile's processes mapped, and what this machine has of it.
 *
 * The calls declared here are all that needs elfutils. They are in elf/, or in a build without
 * it, in without_elfutils.c.
 *
 * Threads: any may call tsp_binary_rule(). The other calls come after all unwinding; only
 * tsp_binary_describe() may run on several threads for one binary. */
#pragma once

#include <stdatomic.h>

#include "core/symbols/lookups.h"
#include "core/symbols/rule.h"
#include "core/symbols/search.h"

typedef struct tsp_elf tsp_elf;

struct tsp_binary {
  tsp_search *search;
  const char *path, *build_id; /* As recorded. The id may be empty. */
  uv_mutex_t *lock;

  bool is_sought;
  tsp_elf *code;  /* The file itself, or NULL. */
  tsp_elf *debug; /* Its split debug file, or NULL. */
  bool code_is_file, has_symbol_table, has_dwarf;
  const char *refused, *refusal; /* The first file that was passed over, and why. */
  struct tsp_cfi *cfi;
  struct tsp_dwarf_files *dwarf_files;
  atomic_size_t describers; /* Set to how many calls of tsp_binary_describe() there will be. */
};

extern const bool tsp_has_elfutils;

/* Why --debuginfod can do nothing, or NULL. */
const char *tsp_debuginfod_obstacle(void);

/* Looks for the files, the first time. Returns whether there is either. */
bool tsp_binary_find(tsp_binary *binary);

/* Turns a frame's `rel_pc` into the address that the symbols use, or into 0 if it is not code. */
uint64_t tsp_binary_address(const tsp_binary *binary, const tsp_mapping *mapping, uint64_t rel_pc);

/* The address of the symbol of this name, or 0. */
uint64_t tsp_binary_symbol(const tsp_binary *binary, const char *name);

/* Names the lookups from the symbol tables. Those in a kernel module count from its .text. */
void tsp_binary_name(const tsp_binary *binary, tsp_lookups lookups, tsp_interner *strings,
                     tsp_memory *scratch);

/* Adds source lines and inlined calls, and names that are still lacking. */
void tsp_binary_describe(tsp_binary *binary, tsp_lookups lookups, tsp_interner *strings,
                         tsp_memory *scratch);

/* How to leave a frame that is at `file_offset`, or NULL if no file says. It is in `memory`. */
const tsp_rule *tsp_binary_rule(tsp_binary *binary, tsp_arch arch, uint64_t file_offset,
                                tsp_memory *memory);
