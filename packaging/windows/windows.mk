# `make windows` builds the libraries, and then runs the Makefile again with the cross compiler.
WINDOWS := build/windows
MINGW := x86_64-w64-mingw32
WINDOWS_TOOLS := CC=$(MINGW)-gcc AR=$(MINGW)-ar

.PHONY: windows
windows:
	scripts/install-packages --windows
	@mkdir -p $(WINDOWS)
	$(MAKE) -C $(WINDOWS) -f $(CURDIR)/packaging/windows/libraries.mk $(WINDOWS_TOOLS)
	$(MAKE) BUILD=$(WINDOWS) $(WINDOWS_TOOLS) $(WINDOWS)/trace_processor.exe $(WINDOWS)/tracespool.dll

ifeq ($(BUILD),$(WINDOWS))
# Structs are packed as on Linux, longjmp() does not unwind, and printf() is mingw's own, whose
# formats the compiler would check against Microsoft's.
PROJECT_FLAGS := -std=c11 -D_GNU_SOURCE -I. -isystem $(BUILD)/generated \
  -isystem core/base/windows/include -isystem $(BUILD)/include \
  -include core/base/windows/libc.h -mno-ms-bitfields -D__USE_MINGW_SETJMP_NON_SEH \
  -D_FILE_OFFSET_BITS=64 -D_WIN32_WINNT=0x0A00 -DWIN32_LEAN_AND_MEAN -DNOGDI -DNOUSER \
  -DLIBARCHIVE_STATIC -DPCRE2_STATIC -DTSP_WITHOUT_libedit -DTSP_WITHOUT_gnutls
CFLAGS += -g0
WARNINGS += -Wno-format
LDFLAGS += -static -s -Wl,--wrap=uv_thread_create,--wrap=uv_thread_create_ex
LDLIBS := $(BUILD)/libraries.a -lz -lpthread -lws2_32 -lpsapi -liphlpapi -luserenv -lbcrypt -lntdll

$(BUILD)/manifest.o: packaging/windows/trace_processor.manifest
	echo '1 24 "$<"' | $(MINGW)-windres --output-format=coff --output=$@

$(BUILD)/trace_processor.exe: $(BUILD)/server/main.o $(SERVER_OBJECTS) $(BUILD)/manifest.o \
  $(BUILD)/libcore.a $(BUILD)/libraries.a
	$(LINK) -Wl,--stack,8388608 -o $@ $^ $(LDLIBS)

# core/base/windows/threads.c takes the place of the library's own.
$(BUILD)/tracespool.dll: $(filter-out %/threads.o,$(LIBRARY_OBJECTS)) $(BUILD)/libcore.a \
  $(BUILD)/libraries.a
	$(LINK) -shared -Wl,--out-implib,$@.a -o $@ $^ $(LDLIBS)
endif
