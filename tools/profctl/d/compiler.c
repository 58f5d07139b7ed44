// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/compiler.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "d/program.h"

/* The first row whose glob matches the message gives its tag. */
struct tag {
	const char *name, *glob;
};

static const struct tag error_tags[] = {
	{ "D_SYNTAX", "syntax error*" },
	{ "D_PDESC_ZERO", "probe description * does not match any probes*" },
	{ "D_PDESC_INVAL", "probe description * has more than * field*" },
	{ "D_MACRO_UNDEF", "macro * is not defined" },
	{ "D_MACRO_UNDEF", "$target needs a process*" },
	{ "D_MACRO_OFLOW", "macro argument * does not fit*" },
	{ "D_MACRO_UNUSED", "extraneous argument *" },
	{ "D_PRAGERR", "#error: *" },
	{ "D_PRAGCTL_INVAL", "#* needs the C preprocessor*" },
	{ "D_PRAGMA_DEPEND", "program depends on *" },
	{ "D_PRAGMA_INVAL", "unknown #pragma *" },
	{ "D_PRAGMA_MALFORM", "malformed #*" },
	{ "D_PRAGMA_OPTSET", "failed to set option *" },
	{ "D_PRED_SCALAR", "a predicate must be an integer*" },
	{ "D_DECL_IDRED", "* is already declared*" },
	{ "D_IDENT_UNDEF", "unknown variable *" },
	{ "D_IDENT_UNDEF", "unknown function *" },
	{ "D_PROTO_LEN", "*() takes * argument*, not *" },
	{ "D_DIV_ZERO", "expression contains division by zero" },
	{ "D_INT_OFLOW", "[0-9]* does not fit in 64 bits" },
	{ "D_OP_INCOMPAT", "*, and cannot be assigned *" },
	{ "D_OP_INCOMPAT", "'*' cannot compare *" },
	{ "D_PRINTF_ARG_PROTO", "*() has no argument for %*" },
	{ "D_PRINTF_ARG_EXTRA", "the format has no conversion for *" },
	{ "D_PRINTF_ARG_TYPE", "%* needs *, not *" },
	{ "D_PRINTF_ARG_FMT", "'printf' needs a string constant" },
	{ "D_PRINTF_AGG_CONV", "%@ is only for *" },
	{ "D_PROTO_ARG", "'[a-z]*' needs *, not *" },
	{ "D_AGG_FUNC", "expected an aggregating function*" },
	{ "D_AGG_REDEF", "@* is given *() here, but *" },
};

static const struct tag drop_tags[] = {
	{ "[DTRACEDROP_AGGREGATION] ", "*[0-9] aggregation drop*" },
	{ "[DTRACEDROP_DYNAMIC] ", "*[0-9] dynamic variable drop*" },
	{ "[DTRACEDROP_PRINCIPAL] ", "*[0-9] drop* on CPU *" },
};

static const char *find_tag(const struct tag *tags, size_t count, const char *message)
{
	for (size_t i = 0; i < count; i++)
		if (fnmatch(tags[i].glob, message, 0) == 0)
			return tags[i].name;
	return NULL;
}

const char *tags_mark_error(struct compiler *compiler, const char *why)
{
	if (!compiler->program->options.errtags)
		return why;
	return compile_text(compiler, "[%s] %s",
			    find_tag(error_tags, ARRAY_SIZE(error_tags), why) ?: "D_UNKNOWN", why);
}

const char *tags_for_notice(const struct options *options, const char *message)
{
	return options->droptags ? find_tag(drop_tags, ARRAY_SIZE(drop_tags), message) ?: "" : "";
}

void compile_abort(struct compiler *compiler, struct error *error)
{
	compiler->error = error;
	longjmp(compiler->failed, 1);
}

static const char *format_text(struct compiler *compiler, const char *format, va_list args)
{
	char *text = xvasprintf(format, args);
	const char *copy = arena_text(compiler->arena, text, strlen(text));

	free(text);
	return copy;
}

const char *compile_text(struct compiler *compiler, const char *format, ...)
{
	const char *text;
	va_list args;

	va_start(args, format);
	text = format_text(compiler, format, args);
	va_end(args);
	return text;
}

void compile_fail(struct compiler *compiler, struct location at, const char *format, ...)
{
	const char *why;
	va_list args;

	va_start(args, format);
	why = format_text(compiler, format, args);
	va_end(args);
	compile_abort(compiler, source_error(at, tags_mark_error(compiler, why)));
}

void compile_unsupported(struct compiler *compiler, struct location at, const char *construct)
{
	compile_fail(compiler, at, "profctl does not support %s", construct);
}

void compile_limit_nesting(struct compiler *compiler, struct location at, unsigned int depth)
{
	if (depth > MAX_NESTING)
		compile_fail(compiler, at, "expression is nested more than %d deep", MAX_NESTING);
}

struct node *node_create(struct compiler *compiler, enum node_kind kind, struct location at)
{
	struct node *node = arena_alloc(compiler->arena, sizeof(*node));

	node->kind = kind;
	node->at = at;
	return node;
}

void node_add_operand(struct compiler *compiler, struct node *node, struct node *operand)
{
	*arena_append(compiler->arena, node->operands, node->operand_count) = operand;
	if (node->height <= operand->height)
		node->height = operand->height + 1;
	compile_limit_nesting(compiler, node->at, node->height);
}

struct node *node_create_integer(struct compiler *compiler, struct location at, int value)
{
	struct node *node = node_create(compiler, NODE_INTEGER, at);

	node_become_integer(node, type_int(), value);
	return node;
}

static void reject_nul_bytes(struct compiler *compiler, const struct source *source)
{
	struct location at = { source, strlen(source->text) };

	if (at.offset < source->length)
		compile_fail(compiler, at,
			     "found a NUL byte; a script must be ASCII or UTF-8 text");
}

static void reject_oversize(struct compiler *compiler, const struct source *source)
{
	const char *why;

	if (source->length <= MAX_SOURCE_BYTES)
		return;
	why = compile_text(compiler, "larger than the limit of %d bytes", MAX_SOURCE_BYTES);
	compile_abort(compiler, source_rejected(source, why));
}

static void parse_sources(struct compiler *compiler)
{
	const struct program_input *input = compiler->input;
	struct source *sources =
		arena_alloc(compiler->arena, input->source_count * sizeof(*sources));

	compiler->program->sources = sources;
	compiler->program->source_count = input->source_count;
	for (size_t i = 0; i < input->source_count; i++) {
		reject_oversize(compiler, &input->sources[i]);
		sources[i] = source_normalized(&input->sources[i], compiler->arena);
		reject_nul_bytes(compiler, &sources[i]);
		parse_source(compiler, &sources[i]);
	}
}

static void reject_no_clauses(struct compiler *compiler)
{
	const struct program *program = compiler->program;

	if (program->source_count && !program->clause_count)
		compile_abort(compiler, source_rejected(program->sources, "no probes specified"));
}

static void run_passes(struct compiler *compiler)
{
	if (setjmp(compiler->failed))
		return;
	parse_sources(compiler);
	macro_reject_extraneous(compiler);
	match_probes(compiler);
	check_program(compiler);
	reject_no_clauses(compiler);
	derive_requests(compiler);
}

static struct error *compile(struct program *program, const struct program_input *input)
{
	struct compiler compiler = { .input = input, .program = program, .arena = &program->arena };

	program->options = input->options;
	names_init(&compiler.aggregations);
	names_init(&compiler.probes);
	names_init(&compiler.types);
	names_init(&compiler.definitions);
	run_passes(&compiler);
	names_deinit(&compiler.definitions);
	names_deinit(&compiler.types);
	names_deinit(&compiler.probes);
	names_deinit(&compiler.aggregations);
	return compiler.error;
}

struct error *program_create(struct program **program, const struct program_input *input)
{
	struct error *error;

	*program = xcalloc(1, sizeof(**program));
	error = compile(*program, input);
	if (error) {
		program_destroy(*program);
		*program = NULL;
	}
	return error;
}

void program_destroy(struct program *program)
{
	if (!program)
		return;
	arena_deinit(&program->arena);
	free(program);
}

void program_enable(struct program *program, struct probe *probe, const struct clause *clause)
{
	*arena_append(&program->arena, probe->enablings, probe->enabling_count) =
		(struct enabling){ .id = ++program->last_enabling_id, .clause = clause };
}

void clause_visit(const struct clause *clause, void (*visit)(struct node *, void *), void *context)
{
	node_visit(clause->predicate, visit, context);
	for (size_t i = 0; i < clause->statement_count; i++)
		node_visit(clause->statements[i], visit, context);
}
