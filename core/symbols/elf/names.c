/* names.c: names addresses from an ELF file's symbol tables and its PLT. See binary.h. */
#include "core/symbols/binary.h"

#ifdef TSP_HAVE_libdw
#include "core/symbols/elf/file.h"

enum { SMALLEST_PAGE = 4 << 10, LARGEST_PAGE = 64 << 10 };

/* A debug file keeps the addresses of its segments, but not their offsets. A mapping that is the
 * size of the only code segment, in whole pages, must be that segment. Of another, it can be
 * said only that an offset which is the segment's address shows the two to be the same. */
static uint64_t address_by_size(const tsp_elf *debug, const tsp_mapping *mapping, uint64_t offset) {
  if (debug->code_segments.count != 1) return 0;
  const GElf_Phdr *segment = debug->code_segments.items;
  for (uint64_t page = SMALLEST_PAGE; page <= LARGEST_PAGE; page *= 4) {
    uint64_t start = segment->p_vaddr & -page;
    uint64_t end = (segment->p_vaddr + segment->p_memsz + page - 1) & -page;
    if (end - start == mapping->end - mapping->start) return start + offset - mapping->exact_offset;
  }
  return mapping->exact_offset == (segment->p_vaddr & -(uint64_t)SMALLEST_PAGE) ? offset : 0;
}

uint64_t tsp_binary_address(const tsp_binary *binary, const tsp_mapping *mapping, uint64_t rel_pc) {
  uint64_t offset = rel_pc - mapping->load_bias;
  if (binary->code) return tsp_elf_address(binary->code, offset);
  return mapping->load_bias ? rel_pc : address_by_size(binary->debug, mapping, offset);
}

typedef struct symbol_table {
  Elf *elf;
  Elf_Data *symbols;
  size_t names; /* The section. */
} symbol_table;

static symbol_table table_in(const tsp_elf *file, Elf_Scn *section) {
  GElf_Shdr header;
  if (!section || !gelf_getshdr(section, &header)) return (symbol_table){0};
  return (symbol_table){file->elf, elf_getdata(section, NULL), header.sh_link};
}

/* Without its version, as in memcpy@@GLIBC_2.14. */
static tsp_str name_of(const symbol_table *table, const GElf_Sym *symbol) {
  const char *name = elf_strptr(table->elf, table->names, symbol->st_name);
  return name ? (tsp_str){name, strcspn(name, "@")} : (tsp_str){0};
}

/* A size counts most, then not being an old version, as cfree@GLIBC_2.2.5 is, then the binding. */
static unsigned rank_of(const GElf_Sym *symbol, tsp_str name) {
  const char *version = name.data + name.size;
  bool is_current = version[0] != '@' || version[1] == '@';
  unsigned binding = GELF_ST_BIND(symbol->st_info);
  return 8U * (symbol->st_size != 0) + 4U * is_current + (binding != STB_WEAK) +
         (binding == STB_GLOBAL);
}

uint64_t tsp_binary_symbol(const tsp_binary *binary, const char *name) {
  const tsp_elf *file = binary->debug ? binary->debug : binary->code;
  symbol_table table = table_in(file, tsp_elf_section(file, ".symtab", NULL));
  GElf_Sym symbol;
  for (int i = 1; gelf_getsym(table.symbols, i, &symbol); i++)
    if (tsp_str_is(name_of(&table, &symbol), name)) return symbol.st_value;
  return 0;
}

/* The sections of a kernel module all start at 0, and only the place of .text is recorded. */
static bool is_placed(const tsp_elf *file, const GElf_Shdr *section) {
  size_t names = 0;
  if (file->type != ET_REL) return true;
  if (elf_getshdrstrndx(file->elf, &names) != 0) return false;
  const char *name = elf_strptr(file->elf, names, section->sh_name);
  return name && strcmp(name, ".text") == 0;
}

static void offer_symbols(const tsp_elf *file, const char *section_name, tsp_lookups lookups) {
  symbol_table table = table_in(file, tsp_elf_section(file, section_name, NULL));
  GElf_Sym symbol;
  for (int i = 1; gelf_getsym(table.symbols, i, &symbol); i++) {
    unsigned type = GELF_ST_TYPE(symbol.st_info);
    GElf_Shdr home;
    if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
        !gelf_getshdr(elf_getscn(file->elf, symbol.st_shndx), &home) ||
        !(home.sh_flags & SHF_EXECINSTR) || !is_placed(file, &home))
      continue;
    tsp_offer offer = {symbol.st_value, home.sh_addr + home.sh_size, name_of(&table, &symbol), 0};
    /* ARM marks runs of code and data with $x and $d, and Thumb code with the lowest bit. */
    if (!offer.name.size || (type == STT_NOTYPE && strchr("$.", *offer.name.data))) continue;
    offer.name = tsp_without_padding_prefix(offer.name);
    if (file->machine == EM_ARM) offer.start &= ~1ULL;
    offer.rank = rank_of(&symbol, offer.name);
    if (symbol.st_size) {
      offer.end = TSP_MIN(offer.end, offer.start + symbol.st_size);
      tsp_offer_function(lookups, &offer);
    }
    /* A function ends the label before it, too. */
    tsp_offer_label(lookups, &offer);
  }
}

static bool relocation_at(Elf_Data *relocations, int index, GElf_Rela *out) {
  GElf_Rel plain;
  if (gelf_getrela(relocations, index, out)) return true;
  if (!gelf_getrel(relocations, index, &plain)) return false;
  *out = (GElf_Rela){.r_offset = plain.r_offset, .r_info = plain.r_info};
  return true;
}

static void offer_stub(const symbol_table *table, const GElf_Rela *relocation, tsp_offer offer,
                       tsp_lookups lookups, tsp_interner *strings) {
  const tsp_lookup *first = tsp_lookups_from(lookups, offer.start);
  GElf_Sym symbol;
  if (first == lookups.items + lookups.count || first->address >= offer.end ||
      !gelf_getsym(table->symbols, (int)GELF_R_SYM(relocation->r_info), &symbol))
    return;
  /* A stub for a function that the loader picks by processor has no symbol. */
  tsp_str target = name_of(table, &symbol);
  target = target.size ? tsp_interned_text(strings, tsp_intern_symbol(strings, target))
                       : TSP_STR("ifunc");
  offer.name =
      tsp_interned_text(strings, tsp_intern_printf(strings, "%.*s@plt", TSP_STR_ARGS(target)));
  tsp_offer_function(lookups, &offer);
}

/* The stubs end their section, in the order of the slots that their relocations fill. */
static void offer_stubs(const tsp_elf *file, tsp_lookups lookups, tsp_interner *strings) {
  GElf_Shdr stubs;
  GElf_Shdr header;
  Elf_Scn *section = tsp_elf_section(file, ".rela.plt", &header);
  if (!section) section = tsp_elf_section(file, ".rel.plt", &header);
  bool is_second = tsp_elf_section(file, ".plt.sec", &stubs);
  if (!section || (!is_second && !tsp_elf_section(file, ".plt", &stubs))) return;

  Elf_Data *relocations = elf_getdata(section, NULL);
  GElf_Rela relocation;
  uint64_t first_slot = UINT64_MAX;
  int count = 0;
  for (; relocation_at(relocations, count, &relocation); count++)
    first_slot = TSP_MIN(first_slot, relocation.r_offset);
  bool is_x86 = file->machine == EM_X86_64 || file->machine == EM_386;
  if (!count || (!is_x86 && file->machine != EM_AARCH64)) return;
  uint64_t skipped = is_x86 ? (is_second ? 0 : 16) : 32;
  uint64_t size = !is_x86 && stubs.sh_size == skipped + 24 * (uint64_t)count ? 24 : 16;
  uint64_t slot_size = gelf_fsize(file->elf, ELF_T_ADDR, 1, EV_CURRENT);

  symbol_table table = table_in(file, elf_getscn(file->elf, header.sh_link));
  for (int i = 0; relocation_at(relocations, i, &relocation); i++) {
    uint64_t offset = skipped + (relocation.r_offset - first_slot) / slot_size * size;
    if (offset >= stubs.sh_size) continue;
    tsp_offer offer = {.start = stubs.sh_addr + offset, .end = stubs.sh_addr + offset + size};
    offer_stub(&table, &relocation, offer, lookups, strings);
  }
}

/* x86-64 has more stubs, in no order, for functions whose address is also taken. Each jumps through
 * a slot, which a relocation names. */
static void offer_unordered_stubs(const tsp_elf *file, tsp_lookups lookups, tsp_interner *strings,
                                  tsp_memory *scratch) {
  static const uint8_t jump[] = {0xff, 0x25};
  GElf_Shdr stubs;
  GElf_Shdr header;
  Elf_Data *code = elf_rawdata(tsp_elf_section(file, ".plt.got", &stubs), NULL);
  Elf_Scn *section = tsp_elf_section(file, ".rela.dyn", &header);
  if (!code || !code->d_buf || !section || file->machine != EM_X86_64) return;

  tsp_map starts = {.memory = scratch}; /* By slot. */
  size_t size = stubs.sh_entsize == 16 ? 16 : 8;
  const uint8_t *bytes = code->d_buf;
  for (size_t at = 0; at + size <= code->d_size; at += size) {
    int32_t distance = 0;
    const uint8_t *found = memmem(bytes + at, size - sizeof distance, jump, sizeof jump);
    if (!found) continue;
    memcpy(&distance, found + sizeof jump, sizeof distance);
    uint64_t next = stubs.sh_addr + (size_t)(found - bytes) + sizeof jump + sizeof distance;
    tsp_map_set(&starts, next + (uint64_t)(int64_t)distance, 0, stubs.sh_addr + at);
  }
  symbol_table table = table_in(file, elf_getscn(file->elf, header.sh_link));
  Elf_Data *relocations = elf_getdata(section, NULL);
  GElf_Rela relocation;
  for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
    uint64_t start = tsp_map_get(&starts, relocation.r_offset, 0);
    if (start)
      offer_stub(&table, &relocation, (tsp_offer){.start = start, .end = start + size}, lookups,
                 strings);
  }
}

void tsp_binary_name(const tsp_binary *binary, tsp_lookups lookups, tsp_interner *strings,
                     tsp_memory *scratch) {
  offer_symbols(binary->debug, ".symtab", lookups);
  offer_symbols(binary->code, ".symtab", lookups);
  if (!binary->has_symbol_table) {
    offer_symbols(binary->code, ".dynsym", lookups);
    offer_symbols(tsp_elf_of_mini_debug_info(binary->code, scratch), ".symtab", lookups);
  }
  offer_stubs(binary->code, lookups, strings);
  offer_unordered_stubs(binary->code, lookups, strings, scratch);
  tsp_lookups_settle(lookups, strings);
}
#endif
