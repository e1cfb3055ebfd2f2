/* sections.c: readies a file's DWARF for libdw. See file.h.
 *
 * Left to itself, libdw inflates every debug section, slowly, whether or not it will be read, and
 * knows no zstd. So its view of the file, which is ours alone, is edited first. */
#include "core/symbols/binary.h"

#ifdef TSP_HAVE_libdw
#include <libdeflate.h>
#include <zstd.h>

#include "core/symbols/elf/file.h"

enum {
  COMPRESSED_BY_ZSTD = 2, /* Older elf.h lacks it. */
  MOST_EXPANSION = 1100,  /* A little more than deflate can reach. */
};

static bool is_needed(const char *name, tsp_dwarf_use use) {
  static const char *const for_lines[] = {"abbrev",   "addr",   "aranges",  "info", "line",
                                          "line_str", "ranges", "rnglists", "str",  "str_offsets"};
  if (use == TSP_DWARF_FOR_UNWINDING) return strcmp(name, "frame") == 0;
  for (size_t i = 0; i < TSP_COUNT_OF(for_lines); i++)
    if (strcmp(name, for_lines[i]) == 0) return true;
  return false;
}

static bool expand(GElf_Word method, tsp_str packed, void *out, size_t size) {
  if (method == COMPRESSED_BY_ZSTD)
    return ZSTD_decompress(out, size, packed.data, packed.size) == size;
  struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
  bool done = inflater && libdeflate_zlib_decompress(inflater, packed.data, packed.size, out, size,
                                                     NULL) == LIBDEFLATE_SUCCESS;
  libdeflate_free_decompressor(inflater);
  return done;
}

static bool decompress(Elf *elf, Elf_Scn *section, tsp_memory *memory) {
  GElf_Chdr header;
  Elf_Data *data = elf_getdata(section, NULL);
  if (!data || !gelf_getchdr(section, &header) || header.ch_size / MOST_EXPANSION > data->d_size)
    return false;
  void *plain = tsp_try_alloc(memory, header.ch_size);
  tsp_str packed = tsp_str_skip((tsp_str){data->d_buf, data->d_size},
                                gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT));
  if (!plain || !expand(header.ch_type, packed, plain, header.ch_size)) return false;
  data->d_buf = plain;
  data->d_size = header.ch_size;
  data->d_type = ELF_T_BYTE;
  return true;
}

static void prepare(Elf *elf, tsp_dwarf_use use, tsp_memory *memory) {
  size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0) return;
  for (Elf_Scn *at = elf_nextscn(elf, NULL); at; at = elf_nextscn(elf, at)) {
    GElf_Shdr header;
    const char *name = gelf_getshdr(at, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
    if (!name || !(header.sh_flags & SHF_COMPRESSED) ||
        !tsp_str_starts_with(tsp_str_of(name), TSP_STR(".debug_")))
      continue;
    if (!is_needed(name + strlen(".debug_"), use) || !decompress(elf, at, memory))
      header.sh_type = SHT_NOBITS;
    header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    gelf_update_shdr(at, &header);
  }
}

tsp_elf *tsp_elf_open_for_dwarf(const tsp_elf *found, tsp_dwarf_use use, tsp_memory *memory) {
  tsp_elf *file = found && found->path ? tsp_elf_open(found->path, memory) : NULL;
  if (!file || strcmp(file->build_id, found->build_id) != 0) return NULL;
  prepare(file->elf, use, memory);
  return file;
}

static void end_dwarf(void *dwarf) {
  dwarf_end(dwarf);
}

/* libdw's own handler would end the process. */
__attribute__((noreturn)) static void give_up(void) {
  tsp_out_of_memory();
}

Dwarf *tsp_elf_dwarf(const tsp_elf *file, tsp_memory *memory) {
  Dwarf *dwarf = file ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL;
  if (!dwarf) return NULL;
  tsp_memory_defer(memory, end_dwarf, dwarf);
  dwarf_new_oom_handler(dwarf, give_up);
  return dwarf;
}
#endif
