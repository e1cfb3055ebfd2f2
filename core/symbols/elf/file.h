/* file.h: an open ELF file. Only for builds with elfutils.
 *
 * Ownership: the caller's, until it is closed or given to a scope. It holds no descriptor.
 * Threads: one at a time, since libelf reads lazily. */
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>

#include "core/symbols/binary.h"

struct tsp_elf {
  Elf *elf;
  const char *path; /* NULL if it came from memory. */
  const char *build_id;
  GElf_Half type, machine;
  GElf_Addr entry;
  TSP_ARRAY(GElf_Phdr) code_segments;
};

/* Each returns NULL for what is not an ELF file, and otherwise one that `memory` owns. */
tsp_elf *tsp_elf_open(const char *path, tsp_memory *memory);
tsp_elf *tsp_elf_of_vdso(tsp_memory *memory); /* This process's. */
tsp_elf *tsp_elf_of_mini_debug_info(const tsp_elf *outer, tsp_memory *memory);

/* Lets go of the file ahead of its scope. */
void tsp_elf_close(tsp_elf *file);

/* NULL if it is absent or has no content in this file. `header` may be NULL. */
Elf_Scn *tsp_elf_section(const tsp_elf *file, const char *name, GElf_Shdr *header);
bool tsp_elf_has_dwarf(const tsp_elf *file);

/* The address that the file's symbols use for the code at `offset`, or 0 if that is not code. */
uint64_t tsp_elf_address(const tsp_elf *file, uint64_t offset);

typedef enum tsp_dwarf_use { TSP_DWARF_FOR_LINES, TSP_DWARF_FOR_UNWINDING } tsp_dwarf_use;

/* Opens a file anew, with the sections decompressed that one use needs. Passes on NULL. */
tsp_elf *tsp_elf_open_for_dwarf(const tsp_elf *found, tsp_dwarf_use use, tsp_memory *memory);

/* A handle on such a file, or NULL. `memory` owns it, and must not outlive the file. Handles are
 * made one at a time, but each may then be used by a thread of its own. */
Dwarf *tsp_elf_dwarf(const tsp_elf *file, tsp_memory *memory);
