# make install [PREFIX=/usr/local] [LIBDIR=PREFIX/lib] [DESTDIR=]
# make deb [DEB_FOLDER=build]   tracespool_VERSION_ARCH.deb, for the distribution that builds it
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
DEB_FOLDER ?= $(BUILD)

.PHONY: install deb

to_prefix = '$(DESTDIR)$(PREFIX)/$(1)'
to_libdir = '$(DESTDIR)$(LIBDIR)/$(1)'
# Usage: $(call install_output,COMMAND,FILE). Nothing is installed if the command fails.
install_output = text=$$($(1)) && printf '%s\n' "$$text" | install -D -m 644 /dev/stdin $(2)
manual = $(BUILD)/trace_processor --help | awk -v form=$(1) -v version=$(VERSION) -f packaging/manual.awk
pc_file = sed 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|' library/tracespool.pc.in

install: all
	install -D -t $(call to_prefix,bin) $(BUILD)/trace_processor $(BUILD)/perf_to_profile
	install -D -m 644 $(BUILD)/$(SONAME) $(call to_libdir,$(SONAME))
	ln -sf $(SONAME) $(call to_libdir,libtracespool.so)
	install -D -m 644 -t $(call to_prefix,include) library/tracespool.h
	install -D -m 644 -t $(call to_prefix,share/tracespool) protos/rpc.proto clients/c/tracespool_recorder.[ch]
	@$(call install_output,$(pc_file),$(call to_libdir,pkgconfig/tracespool.pc))
	@$(call install_output,$(call manual,man),$(call to_prefix,share/man/man1/trace_processor.1))
	ln -sf trace_processor.1 $(call to_prefix,share/man/man1/perf_to_profile.1)
	@$(call install_output,$(call manual,bash),$(call to_prefix,share/bash-completion/completions/trace_processor))
	@$(call install_output,$(call manual,zsh),$(call to_prefix,share/zsh/site-functions/_trace_processor))

deb: all
	+packaging/debian/build $(VERSION) '$(DEB_FOLDER)'
