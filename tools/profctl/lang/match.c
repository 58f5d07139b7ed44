// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* From probe descriptions to probes. */
#include "lang/compiler.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "events/probe_name.h"
#include "events/refusal.h"

#define MAX_MATCHES 65536
#define FIRST_TIMER_ID 4

enum field {
	PROVIDER,
	MODULE,
	FUNCTION,
	NAME,
	FIELDS
};

/* An empty field matches anything. */
struct pattern {
	const char *fields[FIELDS];
	const char *id; /* decimal digits in place of the fields, or NULL */
};

static const char *const listed_timers[] = {
	"profile-97",	"profile-199",	"profile-499", "profile-997", "profile-1999",
	"profile-4001", "profile-4999", "tick-1",      "tick-10",     "tick-100",
	"tick-500",	"tick-1000",	"tick-5000",
};

struct matcher {
	struct compiler *compiler;
	size_t listed_count; /* the probes that exist before any is asked for */
	uint32_t next_timer_id;
	uint32_t next_enabling_id;
	const struct clause *clause;
	const struct description *description;
};

static struct probe *add_probe(struct compiler *compiler, enum probe_kind kind, uint32_t id,
			       const char *name)
{
	struct program *program = compiler->program;
	struct probe *probe = arena_alloc(compiler->arena, sizeof(*probe));

	*probe = (struct probe){
		.id = id, .kind = kind, .module = "", .function = "", .name = name
	};
	probe->provider = kind == PROBE_TIMER ? "profile" : "dtrace";
	*arena_append(compiler->arena, program->probes, program->probe_count) = probe;
	names_add(&compiler->probes, name, probe);
	return probe;
}

static struct probe *timer_named(struct matcher *matcher, const char *name)
{
	return names_find(&matcher->compiler->probes, name) ?:
		       add_probe(matcher->compiler, PROBE_TIMER, matcher->next_timer_id++, name);
}

/* Why there can be no timer of that name, or NULL. */
static const char *check_timer(struct compiler *compiler, const char *name)
{
	uint64_t interval_ns, least = compiler->input->min_interval_ns;
	enum dtp_probe_kind kind;
	struct error *error = probe_name_parse(name, &kind, &interval_ns);
	const char *cause;

	if (!error && interval_ns < least)
		error = text_wrap_error(refusal_of_interval(interval_ns, least), name);
	cause = error ? compile_text(compiler, "%s", error->message) : NULL;
	error_destroy(error);
	return cause;
}

static void add_listed_probes(struct matcher *matcher)
{
	struct program *program = matcher->compiler->program;

	program->begin = add_probe(matcher->compiler, PROBE_BEGIN, 1, "BEGIN");
	program->end = add_probe(matcher->compiler, PROBE_END, 2, "END");
	program->error = add_probe(matcher->compiler, PROBE_ERROR, 3, "ERROR");
	for (size_t i = 0; i < ARRAY_SIZE(listed_timers); i++) {
		/* One that is too fast still takes an id, so that ids don't depend on the limit. */
		if (check_timer(matcher->compiler, listed_timers[i]))
			matcher->next_timer_id++;
		else
			timer_named(matcher, listed_timers[i]);
	}
	matcher->listed_count = program->probe_count;
}

static const struct {
	enum field last;
	const char *most;
} forms[] = {
	[FORM_NAME] = { NAME, "four fields" },
	[FORM_FUNCTION] = { FUNCTION, "three fields, which is all that -f takes" },
	[FORM_MODULE] = { MODULE, "two fields, which is all that -m takes" },
	[FORM_PROVIDER] = { PROVIDER, "one field, which is all that -P takes" },
};

/* Fields fill from the right. */
static struct pattern split(struct compiler *compiler, const struct description *description)
{
	char *text = arena_text(compiler->arena, description->text, strlen(description->text));
	enum probe_form form = description->at.source->form;
	struct pattern pattern = { .fields = { "", "", "", "" } };

	for (int field = forms[form].last; field >= PROVIDER; field--) {
		char *colon = strrchr(text, ':');

		pattern.fields[field] = colon ? colon + 1 : text;
		if (!colon)
			return pattern;
		*colon = '\0';
	}
	compile_fail(compiler, description->at, "probe description %s has more than %s",
		     description->text, forms[form].most);
}

static struct pattern pattern_of(struct compiler *compiler, const struct description *description)
{
	const char *text = description->text;

	if (*text && !text[strspn(text, "0123456789")])
		return (struct pattern){ .fields = { "", "", "", "" }, .id = text };
	if (description->at.source->form == FORM_ID)
		compile_fail(compiler, description->at,
			     "-i takes a probe's number, as -l lists it");
	return split(compiler, description);
}

static bool field_matches(const struct pattern *pattern, enum field field, const char *text)
{
	return !*pattern->fields[field] || fnmatch(pattern->fields[field], text, 0) == 0;
}

static bool matches(const struct pattern *pattern, const struct probe *probe)
{
	if (pattern->id)
		return strtoull(pattern->id, NULL, 10) == probe->id;
	return field_matches(pattern, PROVIDER, probe->provider) &&
	       field_matches(pattern, MODULE, probe->module) &&
	       field_matches(pattern, FUNCTION, probe->function) &&
	       field_matches(pattern, NAME, probe->name);
}

static void add_match(struct matcher *matcher, const struct probe *probe, const char *failure)
{
	struct compiler *compiler = matcher->compiler;
	struct program *program = compiler->program;
	struct location at = matcher->description->at;

	if (program->match_count == MAX_MATCHES)
		compile_fail(compiler, at, "program enables more than %d probes", MAX_MATCHES);
	*arena_append(compiler->arena, program->matches, program->match_count) =
		(struct match){ .source = at.source, .probe = probe, .failure = failure };
}

static void enable(struct matcher *matcher, struct probe *probe)
{
	add_match(matcher, probe, NULL);
	*arena_append(matcher->compiler->arena, probe->enablings, probe->enabling_count) =
		(struct enabling){ .id = matcher->next_enabling_id++, .clause = matcher->clause };
}

/* The cause is NULL when there is no more to say. */
static void fail_to_match(struct matcher *matcher, const struct pattern *pattern, const char *cause)
{
	struct compiler *compiler = matcher->compiler;
	const char *const *fields = pattern->fields;
	const char *whole = pattern->id ?:
					  compile_text(compiler, "%s:%s:%s:%s", fields[PROVIDER],
						       fields[MODULE], fields[FUNCTION], fields[NAME]);

	if (!compiler->program->options.zdefs)
		compile_fail(compiler, matcher->description->at,
			     "probe description %s does not match any probes%s%s", whole,
			     cause ? ": " : "", cause ?: "");
	add_match(matcher, NULL,
		  compile_text(compiler, "%s: %s", whole, cause ?: "No probe matches description"));
}

/* Any timer that is spelled out in full comes to exist. */
static bool asks_for_timer(const struct pattern *pattern)
{
	const char *name = pattern->fields[NAME];
	struct probe timer = { .provider = "profile", .module = "", .function = "", .name = name };

	return probe_name_is_timer(name) && !strpbrk(name, "*?[\\") && matches(pattern, &timer);
}

static void match_timer(struct matcher *matcher, const struct pattern *pattern)
{
	const char *cause = check_timer(matcher->compiler, pattern->fields[NAME]);

	if (cause)
		fail_to_match(matcher, pattern, cause);
	else
		enable(matcher, timer_named(matcher, pattern->fields[NAME]));
}

/* Says what there is, to one who asks for another provider or misspells a timer. */
static const char *explain_absence(const struct pattern *pattern)
{
	const char *name = pattern->fields[NAME];
	bool is_ours = field_matches(pattern, PROVIDER, "profile") ||
		       field_matches(pattern, PROVIDER, "dtrace");

	if (is_ours && !strstr(name, "profile") && !strstr(name, "tick"))
		return NULL;
	return "only profile-N, tick-N, BEGIN, END and ERROR exist here";
}

static void match_listed(struct matcher *matcher, const struct pattern *pattern)
{
	struct program *program = matcher->compiler->program;
	size_t before = program->match_count;

	for (size_t i = 0; i < matcher->listed_count; i++)
		if (matches(pattern, program->probes[i]))
			enable(matcher, program->probes[i]);
	if (program->match_count == before)
		fail_to_match(matcher, pattern, explain_absence(pattern));
}

static void match_clause(struct matcher *matcher, const struct clause *clause)
{
	matcher->clause = clause;
	for (size_t i = 0; i < clause->description_count; i++) {
		struct pattern pattern = pattern_of(matcher->compiler, &clause->descriptions[i]);

		matcher->description = &clause->descriptions[i];
		if (asks_for_timer(&pattern))
			match_timer(matcher, &pattern);
		else
			match_listed(matcher, &pattern);
	}
}

void match_probes(struct compiler *compiler)
{
	struct matcher matcher = {
		.compiler = compiler,
		.next_timer_id = FIRST_TIMER_ID,
		.next_enabling_id = 1,
	};

	add_listed_probes(&matcher);
	for (size_t i = 0; i < compiler->program->clause_count; i++)
		match_clause(&matcher, compiler->program->clauses[i]);
}
