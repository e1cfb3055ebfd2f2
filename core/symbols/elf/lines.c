/* lines.c: source lines and inlined calls, from DWARF. See binary.h.
 *
 * Asking libdw for the scopes of an address walks its whole unit. Here each unit that holds any of
 * the addresses is walked once, for all of them, and functions that hold none are skipped. */
#include "core/symbols/binary.h"

#ifdef TSP_HAVE_libdw
#include <dwarf.h>
#include <elfutils/libdwelf.h>

#include "core/symbols/elf/find.h"

enum { MOST_NESTING = 256 };

/* A function, or an inlined call of one. */
typedef struct scope {
  uint32_t outer; /* Its index plus one, or 0. */
  tsp_strid name, call_file;
  tsp_cell call_line;
} scope;

typedef struct reader {
  tsp_lookups lookups;
  tsp_interner *strings;
  tsp_memory *memory, *scratch;
  uint32_t *innermost; /* For each lookup: its scope's index plus one, or 0. */
  TSP_ARRAY(scope) scopes;
  tsp_map texts; /* From libdw's text, and the folder that it is relative to, to its id. */

  /* Of the unit being read. */
  Dwarf_Files *files;
  const char *folder;
  bool is_thorough; /* Looks into types, and into functions that hold no lookup. */
} reader;

/* Steps through the lookups that lie in an entry's address ranges. Start with only `entry` set. */
typedef struct hits {
  Dwarf_Die *entry;
  ptrdiff_t position;
  Dwarf_Addr base, end;
  tsp_lookup *next;
} hits;

static tsp_lookup *next_hit(const reader *self, hits *at) {
  const tsp_lookup *last = self->lookups.items + self->lookups.count;
  while (!at->next || at->next == last || at->next->address >= at->end) {
    Dwarf_Addr start = 0;
    at->position = dwarf_ranges(at->entry, at->position, &at->base, &start, &at->end);
    if (at->position <= 0) return NULL;
    /* Linkers leave the code that they drop at address 0. */
    at->next = start ? tsp_lookups_from(self->lookups, start) : NULL;
  }
  return at->next++;
}

static tsp_strid intern_file(reader *self, const char *path) {
  if (!path) return 0;
  tsp_strid id = (tsp_strid)tsp_map_get(&self->texts, (uintptr_t)path, 0);
  if (id) return id;
  /* libdw has put the folder before some names already, even if it is a relative one. */
  bool is_whole = *path == '/' || !self->folder ||
                  tsp_str_starts_with(tsp_str_of(path), tsp_str_of(self->folder));
  id = is_whole ? tsp_intern_text(self->strings, path)
                : tsp_intern_printf(self->strings, "%s/%s", self->folder, path);
  tsp_map_set(&self->texts, (uintptr_t)path, 0, id);
  return id;
}

static tsp_strid function_name(reader *self, Dwarf_Die *entry) {
  static const unsigned attributes[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
  const char *name = NULL;
  for (size_t i = 0; i < TSP_COUNT_OF(attributes) && !name; i++)
    name = dwarf_formstring(dwarf_attr_integrate(entry, attributes[i], &(Dwarf_Attribute){0}));
  if (!name) return 0;
  tsp_strid id = (tsp_strid)tsp_map_get(&self->texts, (uintptr_t)name, 1);
  if (!id) {
    id = tsp_intern_symbol(self->strings, tsp_str_of(name));
    tsp_map_set(&self->texts, (uintptr_t)name, 1, id);
  }
  return id;
}

static bool read_number(Dwarf_Die *entry, unsigned attribute, Dwarf_Word *out) {
  return dwarf_formudata(dwarf_attr(entry, attribute, &(Dwarf_Attribute){0}), out) == 0;
}

/* Returns the new scope, or 0 if it holds no lookup. */
static uint32_t enter(reader *self, Dwarf_Die *entry, uint32_t outer) {
  /* Most are declarations, which this tells without decoding them. */
  if (!dwarf_hasattr(entry, DW_AT_low_pc) && !dwarf_hasattr(entry, DW_AT_ranges)) return 0;
  uint32_t id = (uint32_t)self->scopes.count + 1;
  hits at = {.entry = entry};
  tsp_lookup *hit = next_hit(self, &at);
  if (!hit) return 0;
  for (; hit; hit = next_hit(self, &at)) self->innermost[hit - self->lookups.items] = id;

  scope entered = {outer, function_name(self, entry), .call_line = TSP_NULL};
  Dwarf_Word number = 0;
  if (read_number(entry, DW_AT_call_file, &number))
    entered.call_file = intern_file(self, dwarf_filesrc(self->files, number, NULL, NULL));
  if (read_number(entry, DW_AT_call_line, &number) && number) entered.call_line = (uint32_t)number;
  *TSP_PUSH(self->scratch, &self->scopes) = entered;
  return id;
}

/* NOLINTNEXTLINE(misc-no-recursion): MOST_NESTING bounds it. */
static void walk_children(reader *self, Dwarf_Die *parent, uint32_t outer, unsigned depth) {
  Dwarf_Die entry;
  if (depth == MOST_NESTING || dwarf_child(parent, &entry) != 0) return;
  do {
    int tag = dwarf_tag(&entry);
    if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) {
      uint32_t inner = enter(self, &entry, tag == DW_TAG_subprogram ? 0 : outer);
      if (inner || self->is_thorough) walk_children(self, &entry, inner, depth + 1);
    } else if (tag == DW_TAG_lexical_block || tag == DW_TAG_namespace || tag == DW_TAG_module ||
               tag == DW_TAG_try_block || tag == DW_TAG_catch_block || self->is_thorough) {
      walk_children(self, &entry, outer, depth + 1);
    }
  } while (dwarf_siblingof(&entry, &entry) == 0);
}

static void describe(reader *self, Dwarf_Die *unit, tsp_lookup *lookup) {
  tsp_symbol symbols[MOST_NESTING + 1];
  tsp_symbol *last = symbols;
  *last = (tsp_symbol){.line_number = TSP_NULL};
  Dwarf_Line *line = dwarf_getsrc_die(unit, lookup->address);
  int number = 0;
  if (line) last->source_file = intern_file(self, dwarf_linesrc(line, NULL, NULL));
  if (line && dwarf_lineno(line, &number) == 0 && number > 0) last->line_number = number;

  for (uint32_t id = self->innermost[lookup - self->lookups.items]; id;) {
    const scope *inner = &self->scopes.items[id - 1];
    last->name = inner->name;
    id = inner->outer;
    if (!id) break;
    last->inlined = 1;
    *++last = (tsp_symbol){.source_file = inner->call_file, .line_number = inner->call_line};
  }
  if (lookup->name) last->name = lookup->name;
  lookup->name = last->name;
  if (!lookup->name || (last == symbols && !line)) return;
  lookup->symbol_count = (uint32_t)(last - symbols) + 1;
  size_t size = lookup->symbol_count * sizeof *symbols;
  lookup->symbols = memcpy(tsp_alloc(self->memory, size), symbols, size);
}

static bool lacks_a_scope(const reader *self, Dwarf_Die *unit) {
  hits at = {.entry = unit};
  for (const tsp_lookup *hit = next_hit(self, &at); hit; hit = next_hit(self, &at))
    if (!self->innermost[hit - self->lookups.items]) return true;
  return false;
}

static void read_unit(reader *self, Dwarf_Die *unit) {
  hits at = {.entry = unit};
  tsp_lookup *hit = next_hit(self, &at);
  if (!hit) return;
  self->folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &(Dwarf_Attribute){0}));
  if (dwarf_getsrcfiles(unit, &self->files, NULL) != 0) self->files = NULL;
  self->is_thorough = false;
  walk_children(self, unit, 0, 0);
  /* GCC describes a lambda or a nested function inside the function that declares it. */
  self->is_thorough = lacks_a_scope(self, unit);
  if (self->is_thorough) walk_children(self, unit, 0, 0);
  for (; hit; hit = next_hit(self, &at))
    if (!hit->symbols) describe(self, unit, hit);
}

/* Even the ranges of a unit are slow to read, so the index of them is asked first. It need not
 * list every unit. */
static void read_units(reader *self, Dwarf *dwarf) {
  enum { UNLISTED, MISSED, HIT };
  tsp_map verdicts = {.memory = self->scratch};
  Dwarf_Aranges *index = NULL;
  size_t count = 0;
  if (dwarf_getaranges(dwarf, &index, &count) != 0) count = 0;
  for (size_t i = 0; i < count; i++) {
    Dwarf_Addr start = 0;
    Dwarf_Word size = 0;
    Dwarf_Off offset = 0;
    dwarf_getarangeinfo(dwarf_onearange(index, i), &start, &size, &offset);
    bool is_hit =
        tsp_lookups_from(self->lookups, start) < tsp_lookups_from(self->lookups, start + size);
    if (is_hit || !tsp_map_get(&verdicts, offset, 0))
      tsp_map_set(&verdicts, offset, 0, is_hit ? HIT : MISSED);
  }
  Dwarf_Die entry;
  uint8_t type = 0;
  for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, &type, &entry, NULL) == 0;)
    if ((type == DW_UT_compile || type == DW_UT_skeleton) &&
        tsp_map_get(&verdicts, dwarf_dieoffset(&entry), 0) != MISSED)
      read_unit(self, &entry);
}

/* What the threads that describe one binary have in common. */
typedef struct tsp_dwarf_files {
  tsp_memory *memory; /* Freed when the last of them is done. */
  const tsp_elf *own, *from_dwz;
} dwarf_files;

typedef struct share {
  tsp_binary *binary;
  reader reader;
  Dwarf *dwarf;
} share;

static void close_files(void *context) {
  dwarf_files *files = context;
  tsp_memory_free(files->memory);
  files->memory = NULL;
}

static void open_files(tsp_binary *binary) {
  dwarf_files *files = binary->dwarf_files = TSP_NEW(binary->search->memory, dwarf_files);
  tsp_memory *memory = files->memory = tsp_memory_new();
  if (!memory) tsp_out_of_memory();
  tsp_memory_defer(binary->search->memory, close_files, files);
  const tsp_elf *own = tsp_elf_open_for_dwarf(binary->debug ? binary->debug : binary->code,
                                              TSP_DWARF_FOR_LINES, memory);
  Dwarf *dwarf = tsp_elf_dwarf(own, memory);
  const char *link = NULL;
  const void *id = NULL;
  ssize_t id_size = dwarf ? dwelf_dwarf_gnu_debugaltlink(dwarf, &link, &id) : -1;
  if (id_size > 0) {
    const char *build_id = tsp_build_id_of_bytes((tsp_str){id, (size_t)id_size}, memory);
    files->from_dwz =
        tsp_elf_open_for_dwarf(tsp_find_shared_dwarf(binary->search, own, link, build_id, memory),
                               TSP_DWARF_FOR_LINES, memory);
  }
  /* Left to itself, libdw would open whatever the link names, and check no build id. */
  if (id_size == 0 || files->from_dwz) files->own = own;
}

static void make_handles(void *context) {
  share *mine = context;
  if (!mine->binary->dwarf_files) open_files(mine->binary);
  const dwarf_files *files = mine->binary->dwarf_files;
  Dwarf *from_dwz = tsp_elf_dwarf(files->from_dwz, mine->reader.scratch);
  if (files->from_dwz && !from_dwz) return;
  mine->dwarf = tsp_elf_dwarf(files->own, mine->reader.scratch);
  if (mine->dwarf && from_dwz) dwarf_setalt(mine->dwarf, from_dwz);
}

static void leave_files(void *context) {
  tsp_binary *binary = context;
  if (atomic_fetch_sub(&binary->describers, 1) == 1 && binary->dwarf_files)
    close_files(binary->dwarf_files);
}

void tsp_binary_describe(tsp_binary *binary, tsp_lookups lookups, tsp_interner *strings,
                         tsp_memory *scratch) {
  tsp_memory_defer(scratch, leave_files, binary); /* So it follows the end of the handles. */
  share mine = {
      .binary = binary,
      .reader = {lookups, strings, binary->search->memory, scratch,
                 tsp_alloc(scratch, lookups.count * sizeof(uint32_t)), .texts.memory = scratch}};
  if (!tsp_run_locked(binary->lock, make_handles, &mine)) tsp_out_of_memory();
  if (mine.dwarf) read_units(&mine.reader, mine.dwarf);
}
#endif
