# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The sampler, and what the programs in other languages call. Included by the top Makefile.

RUNTIMES := $(BUILD)/tests/runtimes

# The module's own walk, with kernel.h in the place of what it includes.
$(RUNTIMES)/walk.o: module/walks/walk.c module/walks/walk.h tests/runtimes/kernel.h
	@mkdir -p $(@D)
	$(call show,CC)grep -v '^#include' $< | \
		$(CC) $(TEST_FLAGS) $(SANITIZE) -include tests/runtimes/kernel.h -c -o $@ -x c -

$(RUNTIMES)/sampler: tests/runtimes/sampler.c $(RUNTIMES)/walk.o \
		$(BUILD)/sanitized/libfeed.a $(BUILD)/sanitized/libprofctl.a
	@mkdir -p $(@D)
	$(call show,CC)$(CC) $(TEST_FLAGS) $(SANITIZE) -Wl,--wrap=process_memory_read -o $@ \
		$^ $(PROFCTL_LIBS)

$(RUNTIMES)/libnative.so: tests/runtimes/programs/native.c
	@mkdir -p $(@D)
	$(call show,CC)$(CC) -Wall -O2 -shared -fPIC -o $@ $<

$(RUNTIMES)/libjni.so: tests/runtimes/programs/jni.c
	@mkdir -p $(@D)
	$(call show,CC)$(CC) -Wall -O2 -shared -fPIC -o $@ $<

$(RUNTIMES)/java/Cases.class: tests/runtimes/programs/Cases.java
	$(call show,JAVAC)javac --release 17 -d $(@D) $<

.PHONY: runtime-programs
runtime-programs: $(RUNTIMES)/libjni.so $(RUNTIMES)/java/Cases.class
runtime-programs: $(RUNTIMES)/sampler $(RUNTIMES)/libnative.so
test-programs: runtime-programs

.PHONY: check-runtimes
check-runtimes:
	@tools/packaging/need check
	+@$(MAKE) --no-print-directory -j$$(nproc) tools runtime-programs
	@tests/runtimes/run
