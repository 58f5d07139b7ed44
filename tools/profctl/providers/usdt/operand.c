// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "providers/usdt/operand.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"

#define MAX_OPERAND_BYTES (MAX_LINKED_NAME + 64)
#define MAX_QUOTED 64

struct operand {
	const struct operand_site *site;
	const char *at; /* what is left of its text */
	struct argument_spec *argument; /* comes with its size and sign */
	const char *problem; /* the first; NULL for mere bad syntax */
	char symbol[MAX_LINKED_NAME]; /* the one that it names, or empty */
	char modifier[16]; /* what followed that symbol's @ */
	bool blames_symbol;
};

static void skip_spaces(struct operand *operand)
{
	operand->at += strspn(operand->at, " ");
}

static bool is_in_name(char letter)
{
	return isalnum((unsigned char)letter) || letter & 0x80 || (letter && strchr("_.$", letter));
}

/* Each operand_take*() skips spaces, and moves on only if it returns true. */
static bool operand_take(struct operand *operand, const char *text)
{
	skip_spaces(operand);
	if (strncmp(operand->at, text, strlen(text)) != 0)
		return false;
	operand->at += strlen(text);
	return true;
}

static bool operand_take_word(struct operand *operand, const char *word)
{
	if (!operand_take(operand, word))
		return false;
	if (!is_in_name(*operand->at))
		return true;
	operand->at -= strlen(word);
	return false;
}

static bool operand_take_number(struct operand *operand, uint64_t *number)
{
	char *end;

	skip_spaces(operand);
	if (!isdigit((unsigned char)*operand->at))
		return false;
	errno = 0;
	*number = strtoull(operand->at, &end, 0);
	if (errno || is_in_name(*end))
		return false;
	operand->at = end;
	return true;
}

static bool take_name(struct operand *operand, char *name, size_t size)
{
	size_t length = 0;

	while (is_in_name(operand->at[length]))
		length++;
	if (!length || length >= size || isdigit((unsigned char)*operand->at))
		return false;
	snprintf(name, size, "%.*s", (int)length, operand->at);
	operand->at += length;
	return true;
}

/* clang puts a name that is not ASCII in quotes. */
static bool take_symbol(struct operand *operand)
{
	bool is_quoted = operand_take(operand, "\"");

	if (*operand->symbol || !take_name(operand, operand->symbol, sizeof(operand->symbol)) ||
	    (is_quoted && !operand_take(operand, "\"")))
		return false;
	return !operand_take(operand, "@") ||
	       take_name(operand, operand->modifier, sizeof(operand->modifier));
}

static void add_offset(struct operand *operand, uint64_t number)
{
	operand->argument->fetch.offset = (uint64_t)operand->argument->fetch.offset + number;
}

/* Numbers, added to the fetch's offset, and at most one symbol. False for bad syntax. */
static bool operand_take_sum(struct operand *operand)
{
	do {
		bool is_negative = operand_take(operand, "-");
		uint64_t number;

		if (operand_take_number(operand, &number))
			add_offset(operand, is_negative ? -number : number);
		else if (is_negative || !take_symbol(operand))
			return false;
	} while (operand_take(operand, "+") || *operand->at == '-');
	return true;
}

/* Adds what the symbol stands for to the fetch's offset. */
static bool operand_add_symbol(struct operand *operand, enum reference reference)
{
	uint64_t value;

	operand->problem =
		linkage_resolve(operand->site->linkage, operand->symbol, reference, &value);
	operand->blames_symbol = operand->problem;
	if (!operand->problem)
		add_offset(operand, value);
	return !operand->problem;
}

/* Returns false. */
static bool operand_refuse(struct operand *operand, const char *problem)
{
	operand->problem = problem;
	return false;
}

/* The value is in a register of this many bytes. */
static void operand_set_register(struct operand *operand, uint8_t reg, uint8_t bytes)
{
	operand->argument->fetch.base = reg;
	if (bytes < operand->argument->bytes)
		operand->argument->bytes = bytes;
}

/* x86-64, in AT&T syntax: $constant, %register, or %fs:displacement(base,index,scale). */

#define PAGE_BYTES 4096

/* By DWARF number, and then by halving width. */
static const char *const registers[][4] = {
	{ "%rax", "%eax", "%ax", "%al" },      { "%rdx", "%edx", "%dx", "%dl" },
	{ "%rcx", "%ecx", "%cx", "%cl" },      { "%rbx", "%ebx", "%bx", "%bl" },
	{ "%rsi", "%esi", "%si", "%sil" },     { "%rdi", "%edi", "%di", "%dil" },
	{ "%rbp", "%ebp", "%bp", "%bpl" },     { "%rsp", "%esp", "%sp", "%spl" },
	{ "%r8", "%r8d", "%r8w", "%r8b" },     { "%r9", "%r9d", "%r9w", "%r9b" },
	{ "%r10", "%r10d", "%r10w", "%r10b" }, { "%r11", "%r11d", "%r11w", "%r11b" },
	{ "%r12", "%r12d", "%r12w", "%r12b" }, { "%r13", "%r13d", "%r13w", "%r13b" },
	{ "%r14", "%r14d", "%r14w", "%r14b" }, { "%r15", "%r15d", "%r15w", "%r15b" },
};

static const char *const high_bytes[] = { "%ah", "%dh", "%ch", "%bh" };

/* Returns DTP_REG(), or 0. */
static uint8_t take_register(struct operand *operand, int width)
{
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
		if (operand_take_word(operand, registers[i][width]))
			return DTP_REG(i);
	return 0;
}

static bool parse_register(struct operand *operand)
{
	for (int width = 0; width < 4; width++) {
		uint8_t reg = take_register(operand, width);

		if (reg) {
			operand_set_register(operand, reg, 8 >> width);
			return true;
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(high_bytes); i++) {
		if (operand_take_word(operand, high_bytes[i])) {
			operand_set_register(operand, DTP_REG(i), 1);
			operand->argument->shift = 8;
			return true;
		}
	}
	return operand_refuse(operand, "is not in a general register");
}

/* What follows the opening parenthesis. */
static bool take_base_and_index(struct operand *operand)
{
	struct dtp_fetch *fetch = &operand->argument->fetch;
	uint64_t scale = 1;

	if (operand_take_word(operand, "%rip")) {
		fetch->base = DTP_REG_PC;
		return operand_take(operand, ")");
	}
	fetch->base = take_register(operand, 0);
	if (operand_take(operand, ",")) {
		fetch->index = take_register(operand, 0);
		if (!fetch->index ||
		    (operand_take(operand, ",") && !operand_take_number(operand, &scale)))
			return false;
	}
	if (scale > 8 || __builtin_popcountll(scale) != 1)
		return false;
	fetch->shift = __builtin_ctzll(scale);
	return (fetch->base || fetch->index) && operand_take(operand, ")");
}

/* The offset has a link address in it. The site's own address says where the file was loaded. */
static bool count_from_site(struct operand *operand)
{
	struct dtp_fetch *fetch = &operand->argument->fetch;

	if (fetch->base && fetch->index)
		return operand->site->linkage->header.e_type == ET_EXEC;
	if (fetch->base && fetch->base != DTP_REG_PC)
		fetch->index = fetch->base;
	fetch->base = DTP_REG_PC;
	fetch->offset = (uint64_t)fetch->offset - operand->site->address;
	return true;
}

/* A note makes no relocation, so there may be no slot. The value is the symbol's address. */
static bool add_slot(struct operand *operand)
{
	struct dtp_fetch *fetch = &operand->argument->fetch;

	if (fetch->base != DTP_REG_PC || fetch->offset || fetch->flags)
		return false;
	if (operand_add_symbol(operand, REFERENCE_SLOT))
		return true;
	fetch->load_bytes = 0;
	return operand_add_symbol(operand, REFERENCE_ADDRESS);
}

static bool add_symbol(struct operand *operand)
{
	bool is_relative = operand->argument->fetch.base == DTP_REG_PC;
	const char *modifier = operand->modifier;

	/* A number alone would count from the end of an instruction that does not exist. */
	if (!*operand->symbol)
		return !is_relative;
	if (!*modifier)
		return operand_add_symbol(operand, REFERENCE_ADDRESS) && count_from_site(operand);
	if (!strcasecmp(modifier, "gotpcrel"))
		return add_slot(operand) && count_from_site(operand);
	if (!strcasecmp(modifier, "tpoff"))
		return !is_relative && operand_add_symbol(operand, REFERENCE_FROM_THREAD);
	if (!strcasecmp(modifier, "dtpoff"))
		return !is_relative && operand_add_symbol(operand, REFERENCE_FROM_BLOCK);
	return false;
}

static bool parse_x86_64_memory(struct operand *operand)
{
	struct dtp_fetch *fetch = &operand->argument->fetch;

	fetch->load_bytes = operand->argument->bytes;
	if (*operand->at != '(' && !operand_take_sum(operand))
		return false;
	if (operand_take(operand, "("))
		return take_base_and_index(operand) && add_symbol(operand);
	/* No variable lies there: it is a constant in Intel's syntax. */
	if (!*operand->symbol && !fetch->flags && fetch->offset < PAGE_BYTES)
		return false;
	return !*operand->at && add_symbol(operand);
}

static bool parse_x86_64(struct operand *operand)
{
	if (operand_take(operand, "$"))
		return operand_take_sum(operand) && add_symbol(operand);
	if (operand_take(operand, "%fs:"))
		operand->argument->fetch.flags = DTP_FETCH_THREAD;
	else if (*operand->at == '%' && !strchr(operand->at, ':'))
		return parse_register(operand);
	return parse_x86_64_memory(operand);
}

/* arm64: a constant, a register, or [base, offset]. clang writes # before numbers, gcc seldom. */

#define GENERAL_REGISTERS 31
#define SP 31
#define MAX_SHIFT 4
#define LOW_12_BITS 0xfff

/* The letter is x or w. Returns DTP_REG(), or 0. */
static uint8_t take_numbered(struct operand *operand, char letter)
{
	char name[16];

	for (int i = 0; i < GENERAL_REGISTERS; i++) {
		snprintf(name, sizeof(name), "%c%d", letter, i);
		if (operand_take_word(operand, name))
			return DTP_REG(i);
	}
	return 0;
}

static uint8_t take_base(struct operand *operand)
{
	return operand_take_word(operand, "sp") ? DTP_REG(SP) : take_numbered(operand, 'x');
}

static bool take_constant(struct operand *operand)
{
	operand_take(operand, "#");
	return operand_take_sum(operand) && !*operand->symbol;
}

/* The base holds the symbol's page. Loading a file moves it by whole pages. */
static bool take_low_bits(struct operand *operand, enum reference reference)
{
	if (!operand_take_sum(operand) || !*operand->symbol || *operand->modifier ||
	    !operand_add_symbol(operand, reference))
		return false;
	operand->argument->fetch.offset &= LOW_12_BITS;
	return true;
}

static bool take_shift(struct operand *operand, bool is_needed)
{
	uint64_t shift = 0;

	is_needed |= operand_take(operand, "#");
	if ((!operand_take_number(operand, &shift) && is_needed) || shift > MAX_SHIFT)
		return false;
	operand->argument->fetch.shift = shift;
	return true;
}

static bool take_wide_scaling(struct operand *operand)
{
	if (!operand_take(operand, ","))
		return true;
	if (operand_take_word(operand, "lsl"))
		return take_shift(operand, true);
	return operand_take_word(operand, "sxtx") && take_shift(operand, false);
}

static bool take_narrow_scaling(struct operand *operand)
{
	if (!operand_take(operand, ","))
		return false;
	if (operand_take_word(operand, "sxtw"))
		operand->argument->fetch.flags = DTP_FETCH_INDEX_S32;
	else if (operand_take_word(operand, "uxtw"))
		operand->argument->fetch.flags = DTP_FETCH_INDEX_U32;
	else
		return false;
	return take_shift(operand, false);
}

static bool take_offset(struct operand *operand)
{
	struct dtp_fetch *fetch = &operand->argument->fetch;

	fetch->index = take_numbered(operand, 'x');
	if (fetch->index)
		return take_wide_scaling(operand);
	fetch->index = take_numbered(operand, 'w');
	if (fetch->index)
		return take_narrow_scaling(operand);
	operand_take(operand, "#");
	if (operand_take(operand, ":lo12:"))
		return take_low_bits(operand, REFERENCE_ADDRESS);
	if (operand_take(operand, ":got_lo12:"))
		return take_low_bits(operand, REFERENCE_SLOT);
	return take_constant(operand);
}

static bool parse_arm64_memory(struct operand *operand)
{
	struct dtp_fetch *fetch = &operand->argument->fetch;

	fetch->load_bytes = operand->argument->bytes;
	fetch->base = take_base(operand);
	return fetch->base && (!operand_take(operand, ",") || take_offset(operand)) &&
	       operand_take(operand, "]");
}

static bool parse_arm64(struct operand *operand)
{
	uint8_t wide, narrow;

	if (operand_take(operand, "["))
		return parse_arm64_memory(operand);
	if (operand_take_word(operand, "xzr") || operand_take_word(operand, "wzr"))
		return true;
	wide = take_base(operand);
	narrow = wide ? 0 : take_numbered(operand, 'w');
	if (wide || narrow) {
		operand_set_register(operand, wide ?: narrow, wide ? 8 : 4);
		return true;
	}
	if (*operand->at && strchr("bhsdqv", *operand->at) &&
	    isdigit((unsigned char)operand->at[1]))
		return operand_refuse(operand, "is not in a general register");
	return take_constant(operand);
}

/* The length of "-4@" or "8f@" at the start of the text, or 0. */
static size_t prefix_length(const char *text)
{
	size_t sign = *text == '-', digits = strspn(text + sign, "0123456789");
	size_t length = sign + digits + (text[sign + digits] == 'f');

	return digits && text[length] == '@' ? length + 1 : 0;
}

/* With none, as in the oldest notes, it is a long. */
static bool take_prefix(struct operand *operand)
{
	size_t length = prefix_length(operand->at);
	long size = length ? strtol(operand->at, NULL, 10) : -8;
	bool is_float = length && operand->at[length - 2] == 'f';

	operand->at += length;
	if (size < -8 || size > 8 || __builtin_popcountl(labs(size)) != 1)
		return operand_refuse(operand, "is not of 1, 2, 4 or 8 bytes");
	operand->argument->bytes = labs(size);
	operand->argument->is_signed = size < 0 && !is_float;
	return true;
}

static bool parse(struct operand *operand)
{
	const GElf_Ehdr *header = &operand->site->linkage->header;

	if (!take_prefix(operand))
		return false;
	if (header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_machine == EM_X86_64)
		return parse_x86_64(operand) && !*operand->at;
	if (header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_machine == EM_AARCH64)
		return parse_arm64(operand) && !*operand->at;
	return operand_refuse(operand, "is for another machine");
}

static const char *explain(const struct operand *operand, const char *text)
{
	char reason[MAX_QUOTED + 128];

	snprintf(reason, sizeof(reason), "%.*s %s", MAX_QUOTED,
		 operand->blames_symbol ? operand->symbol : text,
		 operand->problem ?: "is in an unknown form");
	return arena_text(operand->site->arena, reason, strlen(reason));
}

static struct argument_spec parse_one(const struct operand_site *site, const char *start,
				      size_t length)
{
	struct argument_spec argument = {};
	char text[MAX_OPERAND_BYTES];
	struct operand operand = { .site = site, .at = text, .argument = &argument };

	snprintf(text, sizeof(text), "%.*s", (int)(length < sizeof(text) ? length : sizeof(text)),
		 start);
	if (length < sizeof(text) && parse(&operand))
		return argument;
	return (struct argument_spec){ .bytes = 8, .unsupported = explain(&operand, text) };
}

/* An operand can hold spaces: within brackets, and anywhere if prefixes mark the starts. */
static size_t operand_length(const char *text)
{
	bool has_prefix = prefix_length(text);
	size_t length = 0;
	int depth = 0;

	for (size_t i = 0; text[i]; i++) {
		depth += (text[i] == '[' || text[i] == '(') - (text[i] == ']' || text[i] == ')');
		if (text[i] != ' ')
			length = i + 1;
		else if (prefix_length(text + i + 1) || (!has_prefix && depth <= 0))
			break;
	}
	return length;
}

size_t operands_parse(const struct operand_site *site, const char *text,
		      struct argument_spec arguments[DTP_MAX_FETCHES])
{
	size_t count = 0;

	/* An old way to say that there are none. */
	if (!strcmp(text, ":"))
		return 0;
	while (*(text += strspn(text, " ")) && count < DTP_MAX_FETCHES) {
		size_t length = operand_length(text);

		arguments[count++] = parse_one(site, text, length);
		text += length;
	}
	return count;
}
