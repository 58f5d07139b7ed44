# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The client of the first release, which is not told where the current header is.

$(BUILD)/tests/contract/frozen_client: tests/contract/frozen_client.c tests/contract/frozen/dtrace_profile.h
	@mkdir -p $(@D)
	$(call show,CC)$(CC) -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -O1 -g -o $@ $< -lcmocka

test-programs: $(BUILD)/tests/contract/frozen_client
