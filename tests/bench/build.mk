# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The benchmark's programs. Included by the top Makefile.

LOADS := $(addprefix $(BUILD)/tests/bench/,load load.fp)
$(LOADS): tests/bench/load.c
	$(USER_CC) $(variant_flags$(suffix $@))

.PHONY: bench-programs
bench-programs: tools $(LOADS)
test-programs: $(LOADS)
