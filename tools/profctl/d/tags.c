// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/tags.h"

#include <fnmatch.h>

#include "base/memory.h"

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
