// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* For a PC in a blob: where its frame ends, and which methods are inlined there. */
#include <Zydis/Zydis.h>
#include <stdlib.h>
#include <sys/param.h>

#include "binary/cfi/x86_64/paths.h"
#include "runtimes/hotspot/jvm.h"

#define MAX_INLINING 128
#define SCOPE_BYTES 15 /* three packed numbers */
#define SCANNED_BYTES 96
#define STUB_REACH (16U << 10) /* one blob has many stubs, and none is larger than this */

/* A frame of so many bytes, with the return address. */
static struct rule frame_of(int64_t bytes, bool has_saved_fp)
{
	if (bytes < WORD || bytes > INT32_MAX)
		return (struct rule){ .kind = RULE_NONE };
	return (struct rule){ .kind = RULE_OFFSETS,
			      .cfa_offset = bytes,
			      .return_offset = -WORD,
			      .fp_offset = has_saved_fp ? -FRAME_RECORD : 0 };
}

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister reg)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == reg;
}

/* What a straight run of instructions does to the frame. */
struct scan {
	int64_t growth;
	bool saves_fp, pops_fp, returns;
};

/* False at an instruction that ends the run. */
static bool scan_instruction(struct scan *scan, ZydisMnemonic mnemonic,
			     const ZydisDecodedOperand *operands)
{
	switch (mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
		scan->growth += WORD;
		scan->saves_fp |= is_register(operands, ZYDIS_REGISTER_RBP);
		return true;
	case ZYDIS_MNEMONIC_POP:
		scan->growth -= WORD;
		scan->pops_fp |= is_register(operands, ZYDIS_REGISTER_RBP);
		return true;
	case ZYDIS_MNEMONIC_MOV:
		scan->saves_fp |= is_register(&operands[1], ZYDIS_REGISTER_RBP);
		return !is_register(operands, ZYDIS_REGISTER_RSP);
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_ADD:
		if (!is_register(operands, ZYDIS_REGISTER_RSP))
			return true;
		if (operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
			return false;
		scan->growth += operands[1].imm.value.s * (mnemonic == ZYDIS_MNEMONIC_SUB ? 1 : -1);
		return true;
	case ZYDIS_MNEMONIC_RET:
		scan->returns = true;
		return false;
	case ZYDIS_MNEMONIC_JMP:
	case ZYDIS_MNEMONIC_CALL:
	case ZYDIS_MNEMONIC_LEAVE:
		return false;
	default:
		return true;
	}
}

/*
 * A method's frame has one size, but for its prologue and epilogues. Those are read onwards from
 * the PC, since the first instruction is overwritten when the method is retired.
 */
static struct rule leaf_rule(const struct blob *blob, uint64_t pc, const uint8_t *code)
{
	const bool is_prologue = pc < blob->frame_complete;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction instruction;
	struct scan scan = {};
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	for (size_t at = 0; !is_prologue || pc + at < blob->frame_complete;
	     at += instruction.length) {
		if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code + at, SCANNED_BYTES - at,
						       &instruction, operands)) ||
		    !scan_instruction(&scan, instruction.mnemonic, operands))
			break;
	}
	if (is_prologue)
		return frame_of(blob->frame_bytes - scan.growth, !scan.saves_fp);
	return scan.returns ? frame_of(WORD - scan.growth, scan.pops_fp) :
			      frame_of(blob->frame_bytes, true);
}

/* Restoring all registers gives rbp the value that it has, but the emulator would lose track. */
static void skip_reloads_of_fp(uint8_t *code, size_t size)
{
	static const uint8_t reload[] = { 0x48, 0x8b, 0x6c, 0x24, 0x50 }; /* mov 80(%rsp), %rbp */
	const uint8_t nop = 0x90;

	for (uint8_t *at = code; (at = memmem(at, code + size - at, reload, sizeof(reload)));)
		memset(at, nop, sizeof(reload));
}

/* Stubs are written by hand, and each makes its frame in its own way. */
static bool find_stub_rule(struct jvm *jvm, struct site *site, uint64_t pc, bool is_return)
{
	const struct blob *blob = site->blob;
	struct span span = { .address = pc - MIN(pc - blob->start, STUB_REACH) };
	uint8_t *bytes;
	bool is_read;

	if (pc == jvm->vm.call_stub_return) {
		site->rule = frame_of(FRAME_RECORD, true);
		site->rule.flags = RULE_FROM_FP;
		return true;
	}
	if (is_return && blob->frame_bytes) {
		site->rule = frame_of(blob->frame_bytes, true);
		return true;
	}
	span.size = MIN(blob->end, pc + STUB_REACH) - span.address;
	span.bytes = bytes = xcalloc(span.size, 1);
	is_read = sample_read(jvm->sample, span.address, bytes, span.size);
	skip_reloads_of_fp(bytes, span.size);
	if (is_read)
		site->rule = generated_code_rule(span, pc);
	free(bytes);
	return is_read;
}

/* HotSpot calls by a 32-bit distance, or through a register. */
static bool follows_call(struct jvm *jvm, uint64_t pc)
{
	uint8_t code[5];

	return sample_read(jvm->sample, pc - sizeof(code), code, sizeof(code)) &&
	       (code[0] == 0xe8 || (code[3] == 0xff && (code[4] & 0xf8) == 0xd0));
}

/* The first at or after the PC, or else the last. NULL if there are none. */
static const struct point *next_point(const struct blob *blob, uint64_t pc)
{
	size_t low = 0, high = blob->point_count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (blob->start + blob->points[middle].pc < pc)
			low = middle + 1;
		else
			high = middle;
	}
	return blob->point_count ? &blob->points[MIN(low, blob->point_count - 1)] : NULL;
}

/* It starts with its caller's offset, its method's number from 1, and its bytecode's from 1. */
static const struct scope *scope_at(struct jvm *jvm, const struct blob *blob, uint32_t offset,
				    int depth)
{
	uint64_t *slot = jvm_reach(jvm, &jvm->scopes, (uint64_t[]){ (uintptr_t)blob, offset }, 2);
	uint8_t bytes[SCOPE_BYTES];
	struct reader reader = reader_of(bytes, sizeof(bytes));
	uint32_t caller, number, bytecode;
	const struct method *method;
	struct scope scope = {};

	if (*slot || depth == MAX_INLINING || !blob_is_current(jvm, blob) ||
	    !sample_read(jvm->sample, blob->scopes + offset, bytes, sizeof(bytes)))
		return (const struct scope *)*slot;
	caller = vm_unpack(&jvm->vm, &reader);
	number = vm_unpack(&jvm->vm, &reader);
	bytecode = vm_unpack(&jvm->vm, &reader);
	method = method_at(
		jvm, sample_read_pointer(jvm->sample, blob->metadata + (number - 1ULL) * WORD));
	if (!method || bytecode > method->size || caller >= offset)
		return NULL;
	scope.function = method->function;
	scope.line = script_line_at(method->function, bytecode ? bytecode - 1 : 0);
	scope.caller = caller ? scope_at(jvm, blob, caller, depth + 1) : NULL;
	if (caller ? !scope.caller : scope.function != blob->function)
		return NULL;
	*slot = (uintptr_t)memcpy(script_alloc(jvm->sample, sizeof(scope)), &scope, sizeof(scope));
	return (const struct scope *)*slot;
}

static const struct scope *outer_scope(struct jvm *jvm, const struct blob *blob, uint32_t line)
{
	struct scope *scope = script_alloc(jvm->sample, sizeof(*scope));

	*scope = (struct scope){ blob->function, line, NULL };
	return scope;
}

/* Between points there is no record of what was inlined, so the next one stands for the PC. */
static void find_scope(struct jvm *jvm, struct site *site, uint64_t pc)
{
	struct blob *blob = site->blob;
	const struct point *point = next_point(blob, pc);

	if (!blob->function && blob_is_current(jvm, blob)) {
		const struct method *method = method_at(jvm, blob->method);

		blob->function = method ? method->function : NULL;
	}
	if (!blob->function)
		return;
	if (pc < blob->frame_complete)
		site->scope = outer_scope(jvm, blob, blob->function->first_line);
	else if (!point || (uint32_t)site->rule.cfa_offset < blob->frame_bytes)
		site->scope = outer_scope(jvm, blob, 0);
	else
		site->scope = scope_at(jvm, blob, point->scope, 0);
}

static bool find_method_rule(struct jvm *jvm, struct site *site, uint64_t pc, bool is_return)
{
	const struct blob *blob = site->blob;
	uint8_t code[SCANNED_BYTES];

	/* A method handle's intrinsic has no frame, nor has a stub that calls the interpreter. */
	site->has_method = blob->frame_bytes && (pc < blob->call_stubs || pc >= blob->handlers);
	site->rule = frame_of(blob->frame_bytes, true);
	if (!site->has_method || pc <= blob->entry) {
		site->rule = frame_of(WORD, false);
	} else if (!is_return) {
		if (!blob_is_current(jvm, blob) ||
		    !sample_read(jvm->sample, pc, code, sizeof(code)))
			return false;
		site->rule = leaf_rule(blob, pc, code);
	}
	return true;
}

static bool is_point(const struct blob *blob, uint64_t pc)
{
	const struct point *point = next_point(blob, pc);

	return point && blob->start + point->pc == pc;
}

/* Returns whether all could be read. */
static bool describe(struct jvm *jvm, struct site *site, uint64_t pc, bool is_return)
{
	const struct blob *blob = site->blob;
	bool is_whole;

	site->is_plausible = !is_return || blob->kind == BLOB_INTERPRETER || is_point(blob, pc) ||
			     pc == blob->deopt_handlers[0] || pc == blob->deopt_handlers[1] ||
			     follows_call(jvm, pc);
	if (!site->is_plausible)
		return false;
	if (blob->kind == BLOB_STUB)
		return find_stub_rule(jvm, site, pc, is_return);
	if (blob->kind != BLOB_METHOD) {
		site->rule = frame_of(WORD, false);
		return true;
	}
	is_whole = find_method_rule(jvm, site, pc, is_return);
	if (site->has_method)
		find_scope(jvm, site, pc);
	return is_whole && (site->scope || !site->has_method);
}

struct known_site {
	struct site site;
	uint64_t round;
	bool is_whole;
};

const struct site *site_at(struct jvm *jvm, uint64_t pc, bool is_return)
{
	uint64_t *slot = jvm_reach(jvm, &jvm->sites, (uint64_t[]){ pc << 1 | is_return }, 1);
	struct known_site *known = (struct known_site *)*slot;
	struct blob *blob = known ? known->site.blob : NULL;

	if (!blob || !blob_is_current(jvm, blob))
		blob = blob_at(jvm, pc);
	if (!blob)
		return NULL;
	if (!known)
		known = script_alloc(jvm->sample, sizeof(*known));
	*slot = (uintptr_t)known;
	if (known->site.blob != blob || (!known->is_whole && known->round != jvm->sample->round)) {
		*known = (struct known_site){ .site.blob = blob, .round = jvm->sample->round };
		known->is_whole = describe(jvm, &known->site, pc, is_return);
	}
	return known->site.is_plausible ? &known->site : NULL;
}
