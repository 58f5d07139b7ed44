// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Rules for x86-64 code that has no CFI. */
#include "unit.h"
#include "binary/cfi/x86_64/paths.h"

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
#define CALL_BY(distance) "\xe8" distance "\x00\x00\x00"
#define JMP(distance) "\xeb" distance
#define JMP_AWAY "\xe9\x00\x00\x01\x00"
#define JMP_RAX "\xff\xe0"
#define JMP_RDX "\xff\xe2"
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
	int at; /* the PC, from the first byte */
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
		{ "after a call", CODE(CALL_AWAY POP_RCX RET), 16, .is_return = true, .at = 5 },
		{ "a jump table alone", CODE(JMP_RAX RET) },
		{ "a lost stack pointer", CODE(SUB_RAX_RSP RET) },
		{ "a loop that pushes", CODE(PUSH_RBX DEC_RDI JNZ("\xfa") ADD_RSP("\x40") RET) },
		{ "a return to what it pushed", CODE(PUSH_RBX RET) },
		{ "a call that never returns", CODE(CALL_AWAY PUSH_RBX POP_RBX RET) },
		{ "after such a call", CODE(CALL_AWAY RET), .is_return = true, .at = 5 },
		{ "and then a function that calls",
		  CODE(CALL_AWAY PUSH_RBX CALL_AWAY POP_RBX RET) },
		{ "an unaligned call of a helper", CODE(CALL_BY("\x01") RET DEC_RDI RET), 8,
		  .is_return = true, .at = 5 },
		{ "from the entry",
		  CODE(RET PUSH_RBX SUB_RSP("\x10") CALL_AWAY PUSH_RBX CALL_AWAY POP_RBX RET), 32,
		  .rbx_word = -2, .is_return = true, .at = 11 },
		{ "an endless loop of calls",
		  CODE(PUSH_RBP SET_RBP SUB_RSP("\x10") CALL_AWAY DEC_RDI JMP("\xf6")), 16,
		  RULE_FROM_FP | RULE_KEEPS_FP, -16, .at = 13 },
		{ "an endless loop after another function",
		  CODE(PUSH_RBX CALL_AWAY DEC_RDI JMP("\xfb")), .at = 6 },
		{ "a switch", CODE(PUSH_RBX JMP_RAX POP_RBX RET), 16, .rbx_word = -2, .at = 1 },
		{ "a callback's wrapper", CODE(RET CALL_BY("\x01") RET JMP_RDX), 8, .at = 7 },
		{ "the same, if nothing refers to it", CODE(RET JMP_RDX), .at = 1 },
		{ "a label that is no entry", CODE(JMP_RAX CALL_AWAY JMP_RAX), .is_return = true,
		  .at = 7 },
		{ "a label before a pop", CODE(JMP_RAX PUSH_RBX CALL_AWAY ADD_RSP("\x18") JMP_RAX),
		  .is_return = true, .at = 8 },
		{ "a tail call through a register", CODE(PUSH_RBX CALL_AWAY POP_RBX JMP_RAX), 16,
		  .rbx_word = -2, .at = 6 },
		{ "a signal's return", CODE(SIGRETURN RET) },
		{ "half an instruction", CODE("\x48\x83") },
	};

	(void)state;
	if (!ARCH_IS_X86)
		skip();
	for (each_row(example, examples)) {
		struct span span = { START, example->size, example->bytes };
		struct bare_code code = { &span, 1 };
		struct rule_cache cache;
		struct rule rule;

		table_init(&code.returns, 1);
		rule_cache_init(&cache);
		rule = bare_code_rule(&code, START + example->at, example->is_return, &cache);
		rule_cache_deinit(&cache);
		table_deinit(&code.returns);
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
