# make python   the client's C extension, in place, so that PYTHONPATH=clients/python/src imports it
# make wheel    the client, the daemon and its libraries, in build/wheel
PYTHON ?= python3
PYTHON_FLAGS = -isystem $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')
NATIVE := $(wildcard clients/python/native/*)
BUILD_NATIVE = $(CC) -std=c11 $(PYTHON_FLAGS) $(WARNINGS) -shared -fPIC -o $@ $(filter %.c,$^)

.PHONY: python wheel
python: clients/python/src/tracespool/_native.abi3.so

clients/python/src/tracespool/_native.abi3.so: $(NATIVE)
	$(BUILD_NATIVE) -O2 -g1

# For tests/clients/python/test_native.py.
build/address/python/_native.abi3.so: $(NATIVE)
	@mkdir -p $(@D)
	$(BUILD_NATIVE) -O1 -g1 $(SANITIZE_address)

wheel: $(BUILD)/trace_processor
	scripts/build-wheel $< $(BUILD)/wheel
