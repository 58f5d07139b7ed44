# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The stress tests, which Documentation/stress.md describes. Included by the top Makefile.

STRESS := $(BUILD)/tests/stress
STRESS_TESTS := $(call programs_in,tests/stress/test_*.c tests/stress/last_*.c)
STRESS_BASE := $(addprefix $(STRESS)/,client.o guest.o inject.o ledger.o module.o target.o)
STRESS_ACTORS := $(addprefix $(STRESS)/,actor.o consumers.o ioctls.o machine.o probed.o \
	requests.o session.o storms.o)
STRESS_HEADERS := $(wildcard tests/stress/*.h) tests/abi/client.h include/uapi/linux/dtrace_profile.h
STRESS_CC = $(call show,CC)mkdir -p $(@D) && $(CC) $(TEST_FLAGS) -O1 -g -fno-omit-frame-pointer

$(STRESS)/%.o: tests/stress/%.c $(STRESS_HEADERS)
	$(STRESS_CC) -c -o $@ $<

$(STRESS)/%.o: tests/abi/%.c $(STRESS_HEADERS)
	$(STRESS_CC) -c -o $@ $<

$(STRESS)/plugin.so: tests/stress/plugin.c
	$(STRESS_CC) -shared -fPIC -o $@ $<

$(STRESS)/abuse: $(STRESS_ACTORS)
$(STRESS)/abuse $(STRESS_TESTS): %: %.o $(STRESS_BASE)
	$(call show,LD)$(CC) -pthread -o $@ $^ -lcmocka

.PHONY: stress-programs stress stress-ioctls
stress-programs: $(STRESS)/abuse $(STRESS)/plugin.so $(STRESS_TESTS)
test-programs: stress-programs

stress: DURATION ?= 1800
stress: CYCLES ?= 10000
stress-ioctls: DURATION ?= 600
stress stress-ioctls:
	@tools/packaging/need demo
	@tools/packaging/need bc bison flex libssl-dev perl libcmocka-dev
	+@$(MAKE) --no-print-directory -j$$(nproc) tools stress-programs
	@tools/vm/run --cpus 3 --timeout $$((3 * $(DURATION) + 1800)) \
		--append 'page_poison=1 slub_debug=P,kmalloc-*' debug tests/stress/in-guest \
		$(if $(SEED),-s $(SEED)) -t $(DURATION) $(if $(filter stress,$@),-c $(CYCLES),ioctls)
