# libtracespool. The number in its soname changes only if tracespool.h breaks a caller.
SONAME := libtracespool.so.0
LIBRARY_OBJECTS := $(call objects,library,*.c)
$(LIBRARY_OBJECTS): OWN_FLAGS := -fPIC -fvisibility=hidden

all: $(BUILD)/libtracespool.so

# It is never unloaded, since some of the libraries under it cannot be.
$(BUILD)/$(SONAME): $(LIBRARY_OBJECTS) $(BUILD)/libcore.a library/exports.map
	$(LINK) -shared -Wl,-soname,$(SONAME),--version-script=library/exports.map,-z,defs,-z,nodelete \
	  -Wl,--wrap=uv_thread_create,--wrap=uv_thread_create_ex -o $@ $(filter-out %.map,$^) $(LDLIBS)

$(BUILD)/libtracespool.so: $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $@

-include $(LIBRARY_OBJECTS:.o=.d)
