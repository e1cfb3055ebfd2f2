# Builds the libraries for Windows from Debian's sources: include/ and libraries.a, in the folder
# where it runs. Only the files that the product links are compiled, with the settings that each
# library ships for Windows, since their configure scripts take longer than all the compiling.

HERE := $(dir $(lastword $(MAKEFILE_LIST)))
LIBRARIES := sqlite3 libuv1 protobuf-c libmicrohttpd wslay libzstd pcre2 libarchive xz-utils bzip2 \
  libdeflate libunistring libiberty nettle xxhash
$(shell $(HERE)fetch-sources sources $(LIBRARIES) >&2)
$(if $(filter 0,$(.SHELLSTATUS)),,$(error cannot fetch the sources))

# Usage: $(call files,FOLDER,NAMES); the names lack ".c" and may have wildcards.
files = $(wildcard $(2:%=sources/$(1)/%.c))

# Debian's options decide how SQL behaves, so they hold here too, but for its extensions.
SQLITE_OPTIONS := -DSQLITE_ENABLE_MATH_FUNCTIONS -DHAVE_ISNAN $(shell grep -o -e '-DSQLITE_[A-Z0-9_=]*' \
  sources/sqlite3/debian/rules | grep -v -e FTS -e RTREE -e SESSION)
sqlite3_files := sources/sqlite3/amalgamation/sqlite3.c
sqlite3_flags := $(SQLITE_OPTIONS) -fno-strict-aliasing

libuv1_files := $(call files,libuv1/src,* win/*)
libuv1_flags := -Isources/libuv1/src -DWIN32_LEAN_AND_MEAN -D_WIN32_WINNT=0x0602 -fno-strict-aliasing

protobuf-c_files := $(call files,protobuf-c/protobuf-c,protobuf-c)

libmicrohttpd_files := $(call files,libmicrohttpd/src/microhttpd,base64 basicauth connection daemon \
  internal memorypool mhd_* reason_phrase response sysfdsetsize tsearch)
libmicrohttpd_flags := -Isources/libmicrohttpd/src/include -DBUILDING_MHD_LIB -D_MHD_EXTERN=extern \
  -DHAVE_SNPRINTF -include stdbool.h

wslay_files := $(call files,wslay/lib,*)
wslay_flags := -DHAVE_WINSOCK2_H

libzstd_files := $(call files,libzstd/lib,common/* decompress/* compress/*)
libzstd_flags := -DZSTD_DISABLE_ASM

pcre2_files := $(filter-out %dftables.c %fuzzsupport.c %jit_match.c %jit_misc.c %test.c %printint.c \
  %ucptables.c %dfa_match.c %convert.c,$(call files,pcre2/src,pcre2_*)) sources/pcre2/src/chartables.c
pcre2_flags := -include sources/pcre2/src/config.h.generic -DPCRE2_CODE_UNIT_WIDTH=8 -DPCRE2_STATIC \
  -DSUPPORT_JIT -DSUPPORT_UNICODE -DHAVE_MEMMOVE -DHAVE_STDINT_H -DHAVE_INTTYPES_H

libarchive_files := $(call files,libarchive/libarchive,$(addprefix archive_,acl check_magic cmdline \
  cryptor entry entry_sparse entry_xattr hmac ppmd8 random rb read read_add_passphrase read_open_fd \
  read_support_filter_bzip2 read_support_filter_xz read_support_format_tar read_support_format_zip \
  string string_sprintf util virtual windows))
libarchive_flags := -Isources/libarchive/contrib/android/config -DPLATFORM_CONFIG_H='"windows_host.h"' \
  -D__LIBARCHIVE_CONFIG_H_INCLUDED -DLIBARCHIVE_STATIC -DLZMA_API_STATIC -DHAVE_ZLIB_H -DHAVE_BZLIB_H \
  -DHAVE_LZMA_H -DHAVE_LIBLZMA -DHAVE_ZSTD_H -DHAVE_LIBZSTD -include $(HERE)utf8_locale.h

xz-utils_files := $(filter-out %_small.c %gen.c %_mt.c %cputhreads.c %physmem.c %outqueue.c,\
  $(call files,xz-utils/src/liblzma,check/* */*_decoder */*common common/block_util common/index* \
  common/vli_size lzma/lzma_encoder_presets simple/*))
xz-utils_flags := -include sources/xz-utils/windows/vs2019/config.h -DLZMA_API_STATIC \
  $(addprefix -Isources/xz-utils/src/,common $(addprefix liblzma/,common check delta lz lzma rangecoder simple))

bzip2_files := $(call files,bzip2,blocksort bzlib compress crctable decompress huffman randtable)

libdeflate_files := $(call files,libdeflate/lib,adler32 deflate_decompress utils x86/* zlib_decompress)

libunistring_files := $(call files,libunistring/lib,unictype/pr_bidi_control uniwidth/width \
  $(addprefix unistr/,u8-check u8-mb* u8-uctomb* u16-mb*))
libunistring_flags := -Isources/libunistring/lib -DIN_LIBUNISTRING -D_GL_ATTRIBUTE_FALLTHROUGH=

libiberty_files := $(call files,libiberty/libiberty,cp-demangle fnmatch rust-demangle safe-ctype \
  strndup strverscmp)
libiberty_flags := -Isources/libiberty/include -DHAVE_STDLIB_H -DHAVE_STRING_H -DHAVE_LIMITS_H

nettle_files := $(call files,nettle,base16-encode base64-*code hmac hmac-sha256 memeql-sec \
  memxor sha1 sha1-compress sha256 sha256-compress sha256-meta write-be32)

OBJECTS := $(foreach library,$(LIBRARIES),$($(library)_files:.c=.o))

libraries.a: $(OBJECTS)
	@rm -f $@
	@$(AR) qcs $@ $^

# The second part of a source's path names its library.
%.o: %.c $(HERE)libraries.mk | include
	@echo CC $<
	@$(CC) -O2 -w -DNDEBUG -Iinclude $($(word 2,$(subst /, ,$<))_flags) -c -o $@ $<

sources/sqlite3/amalgamation/sqlite3.c:
	mkdir -p $(@D)
	$(MAKE) -C $(@D) -f ../Makefile.linux-gcc MAKEOVERRIDES= TOP=.. BCC=cc \
	  OPTS='$(SQLITE_OPTIONS)' sqlite3.c >/dev/null

sources/pcre2/src/chartables.c:
	cp $(@D)/pcre2_chartables.c.dist $@

include: $(sqlite3_files) $(HERE)collect-headers
	$(HERE)collect-headers sources $@.part && rm -rf $@ && mv $@.part $@
