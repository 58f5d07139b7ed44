// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "providers/code/instruction.h"

#include <Zydis/Zydis.h>
#include <string.h>
#include <sys/param.h>

#define X86_CALL 0xe8
#define X86_CALL_THROUGH_SLOT "\xff\x15"
#define VEX2 0xc5
#define VEX3 0xc4
#define X86_SP 7
#define ARM64_BYTES 4
#define ARM64_SP 31

/*
 * The kernel takes a vector instruction for the plain one with the same opcode byte. So it skips
 * vzeroupper and vpbroadcastb, as if they were jumps. Moves, conversions and arithmetic are safe.
 */
static bool is_safe_vector_opcode(uint8_t opcode)
{
	return (opcode >= 0x10 && opcode <= 0x15) || (opcode >= 0x28 && opcode <= 0x2e) ||
	       (opcode >= 0x51 && opcode <= 0x5f);
}

/* A refusal waits for every held thread on 6.12, so the usual ones are foreseen too. */
bool x86_is_safe_to_step(const uint8_t code[STEPPING_BYTES])
{
	/* Segment and lock prefixes; EVEX; traps and hlt. */
	static const uint8_t unfit[] = { 0x26, 0x2e, 0x36, 0x3e, 0xf0, 0x62, 0xcc, 0xcd, 0xf4 };

	if (code[0] == VEX2 || code[0] == VEX3)
		return is_safe_vector_opcode(code[code[0] == VEX2 ? 2 : 3]);
	/* It takes an exchange of r8 with rax for a nop. */
	if ((code[0] & 0xf1) == 0x41 && code[1] == 0x90)
		return false;
	/* An operand-size prefix may come first. */
	return !memchr(unfit, code[code[0] == 0x66], sizeof(unfit));
}

static uint8_t x86_register(ZydisRegister name)
{
	static const uint8_t dwarf[] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };

	if (name == ZYDIS_REGISTER_RIP)
		return DTP_REG_PC;
	if (name < ZYDIS_REGISTER_RAX || name > ZYDIS_REGISTER_R15)
		return 0;
	return DTP_REG(dwarf[name - ZYDIS_REGISTER_RAX]);
}

static struct dtp_fetch x86_destination(const ZydisDecodedOperand *operand, uint8_t length)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return (struct dtp_fetch){ .base = x86_register(operand->reg.value) };
	return (struct dtp_fetch){
		.offset = operand->mem.disp.value +
			  (operand->mem.base == ZYDIS_REGISTER_RIP ? length : 0),
		.base = x86_register(operand->mem.base),
		.index = x86_register(operand->mem.index),
		.shift = operand->mem.scale ? __builtin_ctz(operand->mem.scale) : 0,
		.load_bytes = sizeof(uint64_t),
		.flags = operand->mem.segment == ZYDIS_REGISTER_FS ? DTP_FETCH_THREAD : 0,
	};
}

static enum instruction_kind x86_kind(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
		return INSTRUCTION_NOP;
	case ZYDIS_MNEMONIC_SYSCALL:
		return INSTRUCTION_SYSCALL;
	case ZYDIS_MNEMONIC_CALL:
		return INSTRUCTION_CALL;
	case ZYDIS_MNEMONIC_JMP:
		return INSTRUCTION_JUMP;
	case ZYDIS_MNEMONIC_RET:
		return INSTRUCTION_RETURN;
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
		return INSTRUCTION_TRAP;
	default:
		return decoded->raw.imm[0].is_relative ? INSTRUCTION_JUMP : INSTRUCTION_PLAIN;
	}
}

static void x86_note_operand(struct instruction *out, const ZydisDecodedInstruction *decoded,
			     const ZydisDecodedOperand *operand, uint64_t next)
{
	bool is_memory = operand->type == ZYDIS_OPERAND_TYPE_MEMORY;
	bool is_number = operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;

	if (is_number && operand->imm.is_relative) {
		out->target = next + operand->imm.value.u;
	} else if (is_memory && operand->mem.base == ZYDIS_REGISTER_RIP) {
		out->reference = next + operand->mem.disp.value;
	} else if (!out->reference &&
		   (is_memory || (is_number && decoded->mnemonic == ZYDIS_MNEMONIC_MOV))) {
		out->reference =
			is_memory ? (uint64_t)operand->mem.disp.value : operand->imm.value.u;
		out->is_absolute = true;
	}
}

static bool x86_decode(struct instruction *out, struct span code)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction decoded;
	uint8_t start[STEPPING_BYTES] = {};
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (ZYAN_FAILED(
		    ZydisDecoderDecodeFull(&decoder, code.bytes, code.size, &decoded, operands)))
		return false;
	out->kind = x86_kind(&decoded);
	out->length = decoded.length;
	out->is_conditional =
		out->kind == INSTRUCTION_JUMP && decoded.mnemonic != ZYDIS_MNEMONIC_JMP;
	out->is_switch = decoded.attributes & ZYDIS_ATTRIB_HAS_NOTRACK;
	out->shrinks_stack = decoded.mnemonic == ZYDIS_MNEMONIC_POP ||
			     decoded.mnemonic == ZYDIS_MNEMONIC_LEAVE ||
			     (decoded.mnemonic == ZYDIS_MNEMONIC_ADD &&
			      operands->type == ZYDIS_OPERAND_TYPE_REGISTER &&
			      operands->reg.value == ZYDIS_REGISTER_RSP);
	out->prepares_switch = decoded.mnemonic == ZYDIS_MNEMONIC_MOVSXD &&
			       operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY &&
			       operands[1].mem.scale == sizeof(int32_t);
	memcpy(start, code.bytes, MIN(code.size, sizeof(start)));
	out->is_unsteppable =
		!x86_is_safe_to_step(start) || decoded.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
	for (int i = 0; i < decoded.operand_count_visible; i++)
		x86_note_operand(out, &decoded, &operands[i], code.address + decoded.length);
	if (out->kind == INSTRUCTION_JUMP && !decoded.raw.imm[0].is_relative)
		out->destination = x86_destination(operands, decoded.length);
	else if (out->kind == INSTRUCTION_RETURN)
		out->destination = (struct dtp_fetch){ .base = DTP_REG(X86_SP),
						       .load_bytes = sizeof(uint64_t) };
	return true;
}

/* A signed field that counts instructions. */
static uint64_t arm64_distance(uint32_t word, int shift, int bits)
{
	return (int64_t)((int32_t)(word << (32 - shift - bits)) >> (32 - bits)) * ARM64_BYTES;
}

/* BR, BLR and RET. The kernel simulates only their forms without pointer authentication. */
static void arm64_decode_indirect(struct instruction *out, uint32_t word)
{
	static const enum instruction_kind kinds[] = { INSTRUCTION_JUMP, INSTRUCTION_CALL,
						       INSTRUCTION_RETURN, INSTRUCTION_TRAP };

	out->kind = kinds[word >> 21 & 3];
	out->is_unsteppable = word & 0x800;
	out->destination.base = DTP_REG(word >> 5 & 31);
}

static bool arm64_shrinks_stack(uint32_t word)
{
	bool from_sp = (word >> 5 & 31) == ARM64_SP;

	return from_sp && ((word & 0xff80001f) == (0x91000000 | ARM64_SP) || /* ADD SP, SP, #n */
			   (word & 0xffc00000) == 0xa8c00000 || /* LDP ..., [SP], #n */
			   (word & 0xffe00c00) == 0xf8400400); /* LDR ..., [SP], #n */
}

static void arm64_decode(struct instruction *out, uint32_t word, uint64_t address)
{
	out->length = ARM64_BYTES;
	out->shrinks_stack = arm64_shrinks_stack(word);
	if ((word & 0x7c000000) == 0x14000000) { /* B, BL */
		out->kind = word >> 31 ? INSTRUCTION_CALL : INSTRUCTION_JUMP;
		out->target = address + arm64_distance(word, 0, 26);
	} else if (word >> 24 == 0x54 || (word & 0x7c000000) == 0x34000000) { /* B.cond, CBZ, TBZ */
		out->kind = INSTRUCTION_JUMP;
		out->is_conditional = true;
		out->target = address + arm64_distance(word, 5, word & 0x02000000 ? 14 : 19);
	} else if ((word & 0xfe9f0000) == 0xd61f0000) {
		arm64_decode_indirect(out, word);
	} else if ((word & 0xffe0001f) == 0xd4000001) {
		out->kind = INSTRUCTION_SYSCALL;
	} else if (word >> 24 == 0xd4 || !(word >> 16)) { /* BRK and its kin, UDF */
		out->kind = INSTRUCTION_TRAP;
	} else if (word == 0xd503201f) {
		out->kind = INSTRUCTION_NOP;
	} else if ((word & 0x3b000000) == 0x18000000 && word >> 30 != 3) { /* LDR of a literal */
		out->reference = address + arm64_distance(word, 5, 19);
		out->literal_bytes =
			word >> 30 == 2 && !(word & 0x04000000) ? 4 : 4 << (word >> 30);
	} else if ((word & 0x9f000000) == 0x10000000) { /* ADR */
		out->reference = address + arm64_distance(word, 5, 19) + (word >> 29 & 3);
		out->prepares_switch = true;
	}
}

static int32_t int32_at(const uint8_t *bytes)
{
	int32_t number;

	memcpy(&number, bytes, sizeof(number));
	return number;
}

bool instruction_decode(struct instruction *instruction, GElf_Half machine, struct span code)
{
	*instruction = (struct instruction){};
	if (machine == EM_X86_64)
		return x86_decode(instruction, code);
	if (machine != EM_AARCH64 || code.size < ARM64_BYTES || code.address % ARM64_BYTES)
		return false;
	arm64_decode(instruction, int32_at(code.bytes), code.address);
	return true;
}

uint64_t instruction_guess_call(GElf_Half machine, struct span code)
{
	size_t opcode_bytes;

	if (code.size < 2 + sizeof(int32_t))
		return 0;
	if (machine == EM_AARCH64) {
		uint32_t word = int32_at(code.bytes);
		bool is_call = !(code.address % ARM64_BYTES) && (word & 0xfc000000) == 0x94000000;

		return is_call ? code.address + arm64_distance(word, 0, 26) : 0;
	}
	if (code.bytes[0] == X86_CALL)
		opcode_bytes = 1;
	else if (!memcmp(code.bytes, X86_CALL_THROUGH_SLOT, 2))
		opcode_bytes = 2;
	else
		return 0;
	return code.address + opcode_bytes + sizeof(int32_t) + int32_at(code.bytes + opcode_bytes);
}
