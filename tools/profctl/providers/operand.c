// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "providers/operand.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "providers/operand_syntax.h"

#define MAX_OPERAND_BYTES (MAX_LINKED_NAME + 64)
#define MAX_QUOTED 64

static void skip_spaces(struct operand *operand)
{
	operand->at += strspn(operand->at, " ");
}

static bool is_in_name(char letter)
{
	return isalnum((unsigned char)letter) || letter & 0x80 || (letter && strchr("_.$", letter));
}

bool operand_take(struct operand *operand, const char *text)
{
	skip_spaces(operand);
	if (strncmp(operand->at, text, strlen(text)) != 0)
		return false;
	operand->at += strlen(text);
	return true;
}

bool operand_take_word(struct operand *operand, const char *word)
{
	if (!operand_take(operand, word))
		return false;
	if (!is_in_name(*operand->at))
		return true;
	operand->at -= strlen(word);
	return false;
}

bool operand_take_number(struct operand *operand, uint64_t *number)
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

bool operand_take_sum(struct operand *operand)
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

bool operand_add_symbol(struct operand *operand, enum reference reference)
{
	uint64_t value;

	operand->problem =
		linkage_resolve(operand->site->linkage, operand->symbol, reference, &value);
	operand->blames_symbol = operand->problem;
	if (!operand->problem)
		add_offset(operand, value);
	return !operand->problem;
}

bool operand_refuse(struct operand *operand, const char *problem)
{
	operand->problem = problem;
	return false;
}

void operand_set_register(struct operand *operand, uint8_t reg, uint8_t bytes)
{
	operand->argument->fetch.base = reg;
	if (bytes < operand->argument->bytes)
		operand->argument->bytes = bytes;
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
		return operand_parse_x86_64(operand) && !*operand->at;
	if (header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_machine == EM_AARCH64)
		return operand_parse_arm64(operand) && !*operand->at;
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

static struct point_argument parse_one(const struct operand_site *site, const char *start,
				       size_t length)
{
	struct point_argument argument = {};
	char text[MAX_OPERAND_BYTES];
	struct operand operand = { .site = site, .at = text, .argument = &argument };

	snprintf(text, sizeof(text), "%.*s", (int)(length < sizeof(text) ? length : sizeof(text)),
		 start);
	if (length < sizeof(text) && parse(&operand))
		return argument;
	return (struct point_argument){ .bytes = 8, .unsupported = explain(&operand, text) };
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
		      struct point_argument arguments[DTP_MAX_FETCHES])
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
