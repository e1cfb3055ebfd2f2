# make                       the optimised build/trace_processor, perf_to_profile and libtracespool.so
# make SANITIZE=address      build/address/trace_processor, under ASan and UBSan (or SANITIZE=thread)
# make unit [SANITIZE=...]   builds and runs the C tests
# make WITHOUT='libdw ...'   leaves out optional libraries that are installed; `make clean` first
# make windows               build/windows/trace_processor.exe and tracespool.dll: see docs/windows.md
# make WITHOUT=web           leaves out the browser UI, and so needs no Node.js
# make install, make deb     see packaging/install.mk

VERSION := $(file <VERSION)
BUILD := build$(if $(SANITIZE),/$(SANITIZE))
# Each that is found defines a macro, such as TSP_HAVE_libdw. Without one, its feature says so.
OPTIONAL := $(foreach name,$(filter-out $(WITHOUT),libdw libtraceevent babeltrace2),\
  $(shell pkg-config --exists $(name) && echo $(name)))
PACKAGES := sqlite3 libuv libprotobuf-c libmicrohttpd libedit zlib libzstd libpcre2-8 gnutls libarchive libdeflate \
  nettle $(OPTIONAL) $(if $(filter libdw,$(OPTIONAL)),libelf)

SANITIZE_address := -fsanitize=address,undefined -fno-sanitize-recover=all
SANITIZE_thread := -fsanitize=thread
# For clang: see scripts/fuzz.
SANITIZE_fuzz := $(SANITIZE_address) -fsanitize-recover=pointer-overflow -fsanitize=fuzzer-no-link \
  -fno-sanitize-coverage=trace-cmp -D__SANITIZE_ADDRESS__ -Wno-missing-field-initializers
CFLAGS ?= $(if $(SANITIZE),-O1 -g1 -fno-omit-frame-pointer,-O2 -g1)
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
  $(if $(WERROR),-Werror)
PROJECT_FLAGS := -std=c11 -D_GNU_SOURCE -I. -isystem $(BUILD)/generated $(OPTIONAL:%=-DTSP_HAVE_%) \
  $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES)))
COMPILE = $(CC) $(PROJECT_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(OWN_FLAGS) $(SANITIZE_$(SANITIZE)) -MMD -MP
LINK = $(CC) $(CFLAGS) $(SANITIZE_$(SANITIZE)) $(LDFLAGS) -Wl,--as-needed
LDLIBS += $(shell pkg-config --libs $(PACKAGES)) -lwslay -lunistring -liberty -lm -pthread

sources = $(sort $(shell find $(1) -name '$(2)' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/%.o,$(call sources,$(1),$(2)))
PROTO_SOURCES := $(patsubst %.proto,$(BUILD)/generated/%.pb-c.c,$(wildcard protos/*.proto))
CORE_OBJECTS := $(call objects,core clients/c,*.c) $(PROTO_SOURCES:.c=.o) $(BUILD)/generated/library.o
PAGE_OBJECT := $(BUILD)/generated/$(if $(filter web,$(WITHOUT)),no_page,page).o
MAIN_OBJECTS := $(call objects,server,main.c)
SERVER_OBJECTS := $(filter-out $(MAIN_OBJECTS),$(call objects,server,*.c)) $(PAGE_OBJECT)
TEST_OBJECTS := $(call objects,tests,*_test.c)
TEST_SUPPORT := $(call objects,tests/support,*.c)
FUZZ_TARGETS := $(call objects,tests/fuzz/targets,*.c)
FUZZ_DRIVER := $(call objects,tests/fuzz/driver,*.c)
TESTS := $(TEST_OBJECTS:.o=)

.PHONY: all unit generated print-flags clean
.SECONDARY:
all: $(BUILD)/trace_processor $(BUILD)/perf_to_profile

$(BUILD)/trace_processor: $(BUILD)/server/main.o $(SERVER_OBJECTS) $(BUILD)/libcore.a
	$(LINK) -o $@ $^ $(LDLIBS)

$(BUILD)/perf_to_profile: $(BUILD)/server/converter/main.o $(SERVER_OBJECTS) $(BUILD)/libcore.a
	$(LINK) -o $@ $^ $(LDLIBS)

# One set of objects serves the programs and the library. Hidden symbols keep calls direct, and in a
# program the linker turns each use of a thread-local variable into a fixed offset.
$(CORE_OBJECTS): OWN_FLAGS := -fPIC -fvisibility=hidden

$(BUILD)/core/base/version.o: VERSION
$(BUILD)/core/base/version.o: OWN_FLAGS += -DTSP_VERSION='"$(VERSION)"'

$(BUILD)/libcore.a: $(CORE_OBJECTS)
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/%.o: %.c | generated
	@mkdir -p $(@D)
	@echo CC $<
	@$(COMPILE) -c -o $@ $<

generated: $(PROTO_SOURCES)

$(BUILD)/generated/%.pb-c.c: %.proto
	@mkdir -p $(@D)
	protoc-c --c_out=$(BUILD)/generated $<

# The folders are prerequisites too, so that removing a module is noticed.
$(BUILD)/generated/library.c: scripts/embed-library $(shell find core/sql/library)
	@mkdir -p $(@D)
	scripts/embed-library core/sql/library > $@.part && mv $@.part $@

$(BUILD)/generated/%.o: $(BUILD)/generated/%.c | generated
	@$(COMPILE) -w -c -o $@ $<

$(BUILD)/tests/%_test: $(BUILD)/tests/%_test.o $(TEST_SUPPORT) $(BUILD)/libcore.a
	@$(LINK) -o $@ $^ $(LDLIBS) -lcmocka

$(BUILD)/tests/fuzz/findings_test: $(BUILD)/tests/fuzz/findings_test.o $(FUZZ_TARGETS) $(BUILD)/libcore.a
	@$(LINK) -o $@ $^ $(LDLIBS) -lcmocka

$(BUILD)/fuzzer: $(FUZZ_DRIVER) $(FUZZ_TARGETS) $(BUILD)/libcore.a
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(LDLIBS)

include clients/web/web.mk library/library.mk packaging/install.mk clients/python/python.mk packaging/windows/windows.mk

unit: $(TESTS)
	@status=0; for test in $^; do $$test || status=1; done; exit $$status

# What clang-tidy needs in order to read the sources as the compiler does.
print-flags:
	@echo $(PROJECT_FLAGS) -DTSP_VERSION=__VERSION__

clean:
	rm -rf build $(WEB)/generated

-include $(patsubst %.o,%.d,$(CORE_OBJECTS) $(MAIN_OBJECTS) $(SERVER_OBJECTS) $(TEST_OBJECTS) \
  $(TEST_SUPPORT) $(FUZZ_TARGETS) $(FUZZ_DRIVER))
