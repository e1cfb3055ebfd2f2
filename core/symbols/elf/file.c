#include "core/symbols/binary.h"

#ifdef TSP_HAVE_libdw
#include <elfutils/libdwelf.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/descriptor.h"
#include "core/symbols/elf/file.h"

const bool tsp_has_elfutils = true;

static void start_libelf(void) {
  elf_version(EV_CURRENT);
}

void tsp_elf_close(tsp_elf *file) {
  elf_end(file->elf);
  file->elf = NULL;
}

static void close_file(void *file) {
  tsp_elf_close(file);
}

static tsp_elf *new_file(tsp_memory *memory) {
  static uv_once_t once = UV_ONCE_INIT;
  uv_once(&once, start_libelf);
  tsp_elf *file = TSP_NEW(memory, tsp_elf);
  tsp_memory_defer(memory, close_file, file);
  return file;
}

static tsp_elf *read_headers(tsp_elf *file, tsp_memory *memory) {
  GElf_Ehdr header;
  if (elf_kind(file->elf) != ELF_K_ELF || !gelf_getehdr(file->elf, &header)) {
    tsp_elf_close(file);
    return NULL;
  }
  file->type = header.e_type;
  file->machine = header.e_machine;
  file->entry = header.e_entry;
  GElf_Phdr segment;
  for (int i = 0; i < header.e_phnum && gelf_getphdr(file->elf, i, &segment); i++)
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
      *TSP_PUSH(memory, &file->code_segments) = segment;
  const void *id = NULL;
  ssize_t id_size = dwelf_elf_gnu_build_id(file->elf, &id);
  file->build_id = tsp_build_id_of_bytes((tsp_str){id, (size_t)TSP_MAX(id_size, 0)}, memory);
  return file;
}

tsp_elf *tsp_elf_open(const char *path, tsp_memory *memory) {
  /* The files of /proc claim no size, and reading some of them takes away what is read. */
  struct stat status;
  if (stat(path, &status) != 0 || status.st_size < (off_t)sizeof(Elf32_Ehdr)) return NULL;
  tsp_elf *file = new_file(memory);
  file->path = tsp_text(memory, "%s", path);
  int descriptor = tsp_open_regular(path);
  if (descriptor < 0) return NULL;
  file->elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
  if (elf_kind(file->elf) != ELF_K_ELF || elf_cntl(file->elf, ELF_C_FDREAD) != 0)
    tsp_elf_close(file);
  close(descriptor);
  return read_headers(file, memory);
}

tsp_elf *tsp_elf_of_vdso(tsp_memory *memory) {
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
  if (!image || image->e_ident[EI_CLASS] != ELFCLASS64) return NULL;
  size_t size = image->e_shoff + (size_t)image->e_shnum * image->e_shentsize;
  char *copy = memcpy(tsp_alloc(memory, size), image, size);
  tsp_elf *file = new_file(memory);
  file->elf = elf_memory(copy, size);
  return read_headers(file, memory);
}

tsp_elf *tsp_elf_of_mini_debug_info(const tsp_elf *outer, tsp_memory *memory) {
  Elf_Data *packed = elf_rawdata(tsp_elf_section(outer, ".gnu_debugdata", NULL), NULL);
  if (!packed || !packed->d_buf) return NULL;
  tsp_elf *file = new_file(memory);
  int descriptor = memfd_create("gnu_debugdata", MFD_CLOEXEC); /* libdw unpacks only files. */
  if (descriptor < 0) return NULL;
  if (tsp_descriptor_write(descriptor, (tsp_str){packed->d_buf, packed->d_size}))
    file->elf = dwelf_elf_begin(descriptor);
  elf_cntl(file->elf, ELF_C_FDDONE);
  close(descriptor);
  return read_headers(file, memory);
}

Elf_Scn *tsp_elf_section(const tsp_elf *file, const char *name, GElf_Shdr *header) {
  size_t names = 0;
  if (!file || elf_getshdrstrndx(file->elf, &names) != 0) return NULL;
  for (Elf_Scn *at = elf_nextscn(file->elf, NULL); at; at = elf_nextscn(file->elf, at)) {
    GElf_Shdr found;
    if (!gelf_getshdr(at, &found) || found.sh_type == SHT_NOBITS) continue;
    const char *found_name = elf_strptr(file->elf, names, found.sh_name);
    if (!found_name || strcmp(found_name, name) != 0) continue;
    if (header) *header = found;
    return at;
  }
  return NULL;
}

bool tsp_elf_has_dwarf(const tsp_elf *file) {
  return tsp_elf_section(file, ".debug_info", NULL) || tsp_elf_section(file, ".zdebug_info", NULL);
}

uint64_t tsp_elf_address(const tsp_elf *file, uint64_t offset) {
  for (size_t i = 0; i < file->code_segments.count; i++) {
    const GElf_Phdr *segment = &file->code_segments.items[i];
    if (offset - segment->p_offset < segment->p_filesz)
      return offset - segment->p_offset + segment->p_vaddr;
  }
  return 0;
}
#endif
