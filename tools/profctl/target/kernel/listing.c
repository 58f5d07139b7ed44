// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "target/kernel/listing.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "target/kernel/procfs.h"

#define MAX_TRIES 4

struct reader {
	struct listing *listing;
	struct core *core;
	struct owner *owner; /* of the last line, and so most likely of the next */
};

void listing_deinit(struct listing *listing)
{
	for (size_t i = 0; i < listing->count; i++) {
		free(listing->owners[i].name);
		symtab_deinit(&listing->owners[i].symtab);
	}
	free(listing->owners);
	*listing = (struct listing){};
}

struct owner *listing_find(const struct listing *listing, const char *name)
{
	for (size_t i = 0; i < listing->count; i++)
		if (!strcmp(listing->owners[i].name, name))
			return &listing->owners[i];
	return NULL;
}

static struct owner *add_owner(struct listing *listing, const char *name)
{
	listing->owners = xgrow(listing->owners, &listing->capacity, listing->count + 1,
				sizeof(*listing->owners));
	listing->owners[listing->count] = (struct owner){ .name = xstrdup(name) };
	return &listing->owners[listing->count++];
}

static struct error *read_lines(const char *proc, const char *name,
				void (*take)(struct reader *reader, char *text),
				struct reader *reader)
{
	char *path = xasprintf("%s/%s", proc, name), *text = NULL;
	FILE *file = fopen(path, "re");
	struct error *error = NULL;
	size_t capacity = 0;

	while (file && getline(&text, &capacity, file) > 0)
		take(reader, text);
	if (!file || ferror(file))
		error = text_wrap_error(error_from_errno(errno, "cannot read it"), path);
	if (file)
		fclose(file);
	free(text);
	free(path);
	return error;
}

static void take_module(struct reader *reader, char *text)
{
	struct modules_line line;
	struct owner *owner;

	if (!procfs_parse_modules(text, &line))
		return;
	owner = add_owner(reader->listing, line.name);
	owner->address = line.address;
	owner->bytes = line.bytes;
	owner->loading = line.loading;
	owner->unloading = line.unloading;
}

/* A kernel built without modules has no such file. */
static void read_modules(struct listing *listing, const char *proc)
{
	error_destroy(
		read_lines(proc, "modules", take_module, &(struct reader){ .listing = listing }));
}

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static bool is_text(char type)
{
	return type == 't' || type == 'T' || type == 'w' || type == 'W';
}

/* The padding before a function has a name of its own, which would double the table. */
static void add_symbol(struct symtab *symtab, const struct kallsyms_line *line)
{
	enum binding binding = line->type == 'T' ? BINDING_GLOBAL :
			       line->type == 't' ? BINDING_LOCAL :
						   BINDING_WEAK;
	bool named = is_text(line->type) && !starts_with(line->name, "__pfx_");

	/* The assembler's labels and arm64's $x marks lie inside functions. */
	if (*line->name != '$' && !starts_with(line->name, ".L"))
		symtab_add(symtab, line->address, named ? line->name : NULL, binding);
}

/*
 * The kernel lists itself in order of address: text, data, and then init text. That is freed, but
 * no other code takes its addresses, and the boot CPU's idle stack still ends there.
 */
static void take_core_symbol(struct core *core, const struct kallsyms_line *line)
{
	if (!strcmp(line->name, "_etext") || !strcmp(line->name, "_einittext")) {
		symtab_add(&core->symtab, line->address, NULL, BINDING_LOCAL);
		core->end = line->address;
	} else if (!strcmp(line->name, "_sinittext")) {
		core->end = 0;
	} else if (!core->end && is_text(line->type)) {
		add_symbol(&core->symtab, line);
	}
}

static struct owner *find_owner(struct reader *reader, const char *name)
{
	if (!reader->owner || strcmp(reader->owner->name, name) != 0)
		reader->owner = listing_find(reader->listing, name);
	if (!reader->owner && (!strcmp(name, "bpf") || starts_with(name, "__builtin__"))) {
		reader->owner = add_owner(reader->listing, name);
		reader->owner->generated = true;
	}
	return reader->owner;
}

static void take_symbol(struct reader *reader, char *text)
{
	struct kallsyms_line line;
	struct owner *owner;

	if (!reader->core && !strchr(text, '\t'))
		return;
	if (!procfs_parse_kallsyms(text, &line) || !line.address)
		return;
	owner = line.owner ? find_owner(reader, line.owner) : NULL;
	if (owner && !owner->skipped)
		add_symbol(&owner->symtab, &line);
	else if (!line.owner && reader->core)
		take_core_symbol(reader->core, &line);
}

static void finish_core(struct core *core)
{
	symtab_sort(&core->symtab);
	if (!core->symtab.count)
		return;
	core->start = core->symtab.entries[0].address;
	if (!core->end)
		core->end = core->symtab.entries[core->symtab.count - 1].address;
}

static struct error *read_once(struct listing *listing, const struct listing_request *request,
			       struct core *core)
{
	struct reader reader = { .listing = listing, .core = core };
	struct error *error;

	listing_deinit(listing);
	read_modules(listing, request->proc);
	for (size_t i = 0; i < listing->count; i++) {
		struct owner *module = &listing->owners[i];

		module->skipped = module->unloading || request->is_known(request->context, module);
	}
	error = read_lines(request->proc, "kallsyms", take_symbol, &reader);
	for (size_t i = 0; i < listing->count; i++)
		symtab_sort(&listing->owners[i].symtab);
	if (core)
		finish_core(core);
	return error;
}

static bool is_same_module(const struct owner *a, const struct owner *b)
{
	return !strcmp(a->name, b->name) && a->address == b->address && a->loading == b->loading;
}

/* The modules come first among the owners, in the order of /proc/modules. */
static bool is_current(const struct listing *listing, const char *proc)
{
	struct listing now = {};
	bool same;

	read_modules(&now, proc);
	same = now.count == listing->count ||
	       (now.count < listing->count && listing->owners[now.count].generated);
	for (size_t i = 0; same && i < now.count; i++)
		same = is_same_module(&now.owners[i], &listing->owners[i]);
	listing_deinit(&now);
	return same;
}

static void drop_symbols(struct listing *listing)
{
	for (size_t i = 0; i < listing->count; i++)
		symtab_deinit(&listing->owners[i].symtab);
}

/*
 * kallsyms is read by index, so it skips symbols when a module goes or sheds its init text during
 * the reading. Their code would take the name before it.
 */
struct error *listing_read(struct listing *listing, const struct listing_request *request)
{
	struct error *error = NULL;

	for (int tries = 0; !error && tries < MAX_TRIES; tries++) {
		error = read_once(listing, request, tries ? NULL : request->core);
		if (!error && is_current(listing, request->proc))
			return NULL;
	}
	drop_symbols(listing);
	return error;
}

static const struct symtab_entry *last_function(const struct symtab *symtab, uint64_t end)
{
	const struct symtab_entry *entry = symtab_find(symtab, end - 1);

	while (entry && !entry->name)
		entry = entry == symtab->entries ? NULL : entry - 1;
	return entry;
}

/*
 * No file gives the last function's size. It may run into the next page, and if it does not, that
 * page is the module's data or the guard after its text.
 */
uint64_t listing_text_end(const struct listing *listing, const struct owner *module)
{
	uint64_t page = getpagesize(), end = module->address + module->bytes;
	const struct symtab_entry *last;

	for (size_t i = 0; i < listing->count; i++)
		if (listing->owners[i].address > module->address)
			end = MIN(end, listing->owners[i].address);
	last = last_function(&module->symtab, end);
	if (!last || last->address < module->address)
		return module->address;
	return MIN(end, (last->address & -page) + 2 * page);
}
