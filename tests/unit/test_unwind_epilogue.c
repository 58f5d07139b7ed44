// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Rules for x86-64 code that has no CFI, from its first byte on. */
#include "unit.h"
#include "binary/cfi/x86_64/bare_code.h"

#define START 0x1000
#define CODE(text) (const uint8_t *)(text), sizeof(text) - 1

#define PUSH_RBX "\x53"
#define PUSH_RBP "\x55"
#define POP_RBX "\x5b"
#define POP_RBP "\x5d"
#define POP_RCX "\x59"
#define SET_RBP "\x48\x89\xe5"
#define SUB_RSP(bytes) "\x48\x83\xec" bytes
#define ADD_RSP(bytes) "\x48\x83\xc4" bytes
#define SUB_RAX_RSP "\x48\x29\xc4"
#define DEC_RDI "\x48\xff\xcf"
#define JNZ(distance) "\x75" distance
#define CALL_AWAY "\xe8\x00\x00\x01\x00"
#define JMP_AWAY "\xe9\x00\x00\x01\x00"
#define JMP_RAX "\xff\xe0"
#define SIGRETURN "\xb8\x0f\x00\x00\x00\x0f\x05"
#define LEAVE "\xc9"
#define RET "\xc3"

struct example {
	const char *name;
	const uint8_t *bytes;
	size_t size;
	int cfa_offset; /* 0 for no rule */
	int flags, fp_offset, rbx_word;
	bool is_return;
};

static void test_rules(void **state)
{
	static const struct example examples[] = {
		{ "a leaf's loop", CODE(DEC_RDI JNZ("\xfb") RET), 8 },
		{ "a prologue",
		  CODE(PUSH_RBP SET_RBP PUSH_RBX SUB_RSP("\x08") CALL_AWAY ADD_RSP("\x08")
			       POP_RBX POP_RBP RET),
		  8 },
		{ "saved registers", CODE(ADD_RSP("\x18") POP_RBP POP_RBX RET), 48, 0, -24, -2 },
		{ "a frame pointer", CODE(SUB_RAX_RSP LEAVE RET), 16, RULE_FROM_FP | RULE_KEEPS_FP,
		  -16 },
		{ "a tail call", CODE(POP_RBX JMP_AWAY), 16, .rbx_word = -2 },
		{ "a way round a jump table", CODE(JNZ("\x02") JMP_RAX POP_RCX RET), 16 },
		{ "after a call", CODE(POP_RCX RET), 16, .is_return = true },
		{ "a jump table alone", CODE(JMP_RAX RET) },
		{ "a lost stack pointer", CODE(SUB_RAX_RSP RET) },
		{ "a loop that pushes", CODE(PUSH_RBX DEC_RDI JNZ("\xfa") ADD_RSP("\x40") RET) },
		{ "a return to what it pushed", CODE(PUSH_RBX RET) },
		{ "a call that never returns", CODE(CALL_AWAY PUSH_RBX POP_RBX RET) },
		{ "after such a call", CODE(RET), .is_return = true },
		{ "a signal's return", CODE(SIGRETURN RET) },
		{ "half an instruction", CODE("\x48\x83") },
	};

	(void)state;
	if (!ARCH_IS_X86)
		skip();
	for (each_row(example, examples)) {
		struct span span = { START, example->size, example->bytes };
		struct rule rule =
			bare_code_rule(&(struct bare_code){ &span, 1 }, START, example->is_return);

		if (rule.kind != (example->cfa_offset ? RULE_OFFSETS : RULE_NONE) ||
		    rule.cfa_offset != example->cfa_offset || rule.flags != example->flags ||
		    rule.fp_offset != example->fp_offset ||
		    rule.saved.words[0] != example->rbx_word)
			fail_msg("%s: CFA at %d, flags %d, frame pointer at %d", example->name,
				 rule.cfa_offset, rule.flags, rule.fp_offset);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_rules) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
