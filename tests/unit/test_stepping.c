// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "../only.h"
#include "providers/code/instruction.h"

#define is_safe(...) x86_is_safe_to_step((const uint8_t[STEPPING_BYTES]){ __VA_ARGS__ })

static void the_usual_first_instructions_are_probed(void **state)
{
	(void)state;
	assert_true(is_safe(0x90)); /* nop */
	assert_true(is_safe(0x55)); /* push %rbp */
	assert_true(is_safe(0xf3, 0x0f, 0x1e, 0xfa)); /* endbr64 */
	assert_true(is_safe(0x66, 0x0f, 0xef, 0xc0)); /* pxor */
	assert_true(is_safe(0x64, 0x48, 0x8b, 0x04)); /* mov %fs:... */
	assert_true(is_safe(0xc5, 0xfb, 0x59, 0xc1)); /* vmulsd */
	assert_true(is_safe(0xc4, 0xc1, 0x7b, 0x10)); /* vmovsd (%r8) */
}

static void what_the_kernel_would_take_for_a_jump_is_left_out(void **state)
{
	(void)state;
	assert_false(is_safe(0xc5, 0xf8, 0x77)); /* vzeroupper */
	assert_false(is_safe(0xc5, 0xf9, 0xeb, 0xc1)); /* vpor */
	assert_false(is_safe(0xc4, 0xe2, 0x7d, 0x78)); /* vpbroadcastb */
	assert_false(is_safe(0x62, 0xe2, 0x7d, 0x28)); /* the same, with EVEX */
	assert_false(is_safe(0x49, 0x90)); /* xchg %rax,%r8 */
}

static void what_it_would_refuse_is_left_out(void **state)
{
	(void)state;
	assert_false(is_safe(0xf0, 0x0f, 0xba, 0xaf)); /* lock bts */
	assert_false(is_safe(0x66, 0xf0, 0xff, 0x07)); /* lock incw */
	assert_false(is_safe(0xc5, 0xf9, 0x6e, 0xc6)); /* vmovd */
	assert_false(is_safe(0xf4)); /* hlt */
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_usual_first_instructions_are_probed),
		cmocka_unit_test(what_the_kernel_would_take_for_a_jump_is_left_out),
		cmocka_unit_test(what_it_would_refuse_is_left_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
