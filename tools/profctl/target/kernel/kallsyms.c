// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "target/kernel/kallsyms.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "binary/demangle.h"

#define MAX_NAMES_BYTES (1U << 30)
#define MAX_TRIES 4

/* Of several names for one address, one that comes earlier here is preferred. */
enum ksym_binding {
	KSYM_GLOBAL,
	KSYM_LOCAL,
	KSYM_WEAK,
};

/* The linker's marks, and second names that say less than the first or mislead. */
static const char *const poor_names[] = {
	"_text",    "_[se]*text", "__*_start", "__*_begin",   "__*_end",	"__start_*",
	"__stop_*", "__end_*",	  "__ia32_*",  "init_module", "cleanup_module",
};

void ksyms_deinit(struct ksyms *ksyms)
{
	free(ksyms->items);
	free(ksyms->names);
	*ksyms = (struct ksyms){};
}

static uint32_t store_name(struct ksyms *ksyms, const char *name)
{
	size_t at = ksyms->names_length ?: 1, size = strlen(name) + 1;

	if (at + size > MAX_NAMES_BYTES)
		return 0;
	ksyms->names = xgrow(ksyms->names, &ksyms->names_capacity, at + size, 1);
	memcpy(ksyms->names + at, name, size);
	if (strchr(name, '.'))
		strip_build_suffixes(ksyms->names + at);
	ksyms->names_length = at + size;
	return at;
}

/* With a NULL name, it only ends the symbol before it. */
static void ksyms_add(struct ksyms *ksyms, uint64_t address, const char *name,
		      enum ksym_binding binding)
{
	ksyms->items =
		xgrow(ksyms->items, &ksyms->capacity, ksyms->count + 1, sizeof(*ksyms->items));
	ksyms->items[ksyms->count++] = (struct ksym){
		.address = address,
		.name = name ? store_name(ksyms, name) : 0,
		.binding = binding,
	};
}

static bool is_poor(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(poor_names); i++)
		if (!fnmatch(poor_names[i], name, 0))
			return true;
	return false;
}

static bool is_better(const struct ksyms *ksyms, const struct ksym *ksym, const struct ksym *rival)
{
	const char *name = ksyms_name(ksyms, ksym), *rival_name = ksyms_name(ksyms, rival);

	if (!name || !rival_name)
		return name;
	if (is_poor(name) != is_poor(rival_name))
		return is_poor(rival_name);
	if (ksym->binding != rival->binding)
		return ksym->binding < rival->binding;
	if (strspn(name, "_") != strspn(rival_name, "_"))
		return strspn(name, "_") < strspn(rival_name, "_");
	return strcmp(name, rival_name) < 0;
}

static int compare_addresses(const void *left, const void *right)
{
	const struct ksym *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

static bool is_sorted(const struct ksyms *ksyms)
{
	for (size_t i = 1; i < ksyms->count; i++)
		if (ksyms->items[i].address < ksyms->items[i - 1].address)
			return false;
	return true;
}

/* Keeps the most telling name at each address. */
static void ksyms_sort(struct ksyms *ksyms)
{
	struct ksym *items = ksyms->items;
	size_t kept = 0;

	if (!is_sorted(ksyms))
		qsort(items, ksyms->count, sizeof(*items), compare_addresses);
	for (size_t i = 0; i < ksyms->count; i++) {
		if (!kept || items[i].address != items[kept - 1].address)
			items[kept++] = items[i];
		else if (is_better(ksyms, &items[i], &items[kept - 1]))
			items[kept - 1] = items[i];
	}
	ksyms->count = kept;
}

void ksyms_copy(struct ksyms *ksyms, const struct ksyms *source, uint64_t start, uint64_t end)
{
	for (size_t i = 0; i < source->count; i++) {
		const struct ksym *ksym = &source->items[i];

		if (ksym->address >= start && ksym->address < end)
			ksyms_add(ksyms, ksym->address, ksyms_name(source, ksym), ksym->binding);
	}
}

const struct ksym *ksyms_find(const struct ksyms *ksyms, uint64_t address)
{
	size_t low = 0, high = ksyms->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (ksyms->items[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &ksyms->items[low - 1] : NULL;
}

struct kallsyms_line {
	uint64_t address; /* 0 if hidden */
	char type;
	const char *name;
	const char *module; /* NULL for vmlinux */
};

/* strtoull() would take a third of the time that loading the names does. */
static char *take_hex(char *text, uint64_t *number)
{
	uint64_t value = 0;

	for (;; text++) {
		unsigned int digit = *text - '0', letter = *text - 'a';

		if (digit > 9 && letter > 5)
			break;
		value = value << 4 | (digit <= 9 ? digit : letter + 10);
	}
	*number = value;
	return text;
}

/* "ADDRESS TYPE NAME", and then "\t[MODULE]" outside vmlinux. Cuts the text up. */
static bool parse_symbol(char *text, struct kallsyms_line *line)
{
	char *next = take_hex(text, &line->address), *end;

	if (next == text || next - text > 16 || next[0] != ' ' || !next[1] || next[2] != ' ')
		return false;
	line->type = next[1];
	line->name = next + 3;
	line->module = NULL;
	end = next + 3 + strcspn(next + 3, "\t\n");
	if (*end == '\t') {
		char *bracket = strrchr(end, ']');

		if (end[1] != '[' || !bracket)
			return false;
		*bracket = '\0';
		line->module = end + 2;
	}
	*end = '\0';
	return *line->name;
}

struct reader {
	struct kallsyms *kallsyms;
	struct vmlinux *vmlinux;
	struct kallsyms_module *module; /* of the last line, and so most likely of the next */
};

void kallsyms_deinit(struct kallsyms *kallsyms)
{
	for (size_t i = 0; i < kallsyms->count; i++) {
		free(kallsyms->modules[i].name);
		ksyms_deinit(&kallsyms->modules[i].ksyms);
	}
	free(kallsyms->modules);
	*kallsyms = (struct kallsyms){};
}

struct kallsyms_module *kallsyms_find(const struct kallsyms *kallsyms, const char *name)
{
	for (size_t i = 0; i < kallsyms->count; i++)
		if (!strcmp(kallsyms->modules[i].name, name))
			return &kallsyms->modules[i];
	return NULL;
}

static struct kallsyms_module *add_module(struct kallsyms *kallsyms, const char *name)
{
	kallsyms->modules = xgrow(kallsyms->modules, &kallsyms->capacity, kallsyms->count + 1,
				  sizeof(*kallsyms->modules));
	kallsyms->modules[kallsyms->count] = (struct kallsyms_module){ .name = xstrdup(name) };
	return &kallsyms->modules[kallsyms->count++];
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
	enum {
		NAME,
		BYTES,
		USE_COUNT,
		USERS,
		STATE,
		ADDRESS,
		FIELDS
	};
	char *fields[FIELDS];
	struct kallsyms_module *module;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		fields[i] = strsep(&text, " \n");
		if (!fields[i] || !*fields[i])
			return;
	}
	module = add_module(reader->kallsyms, fields[NAME]);
	module->address = strtoull(fields[ADDRESS], NULL, 16);
	module->bytes = strtoull(fields[BYTES], NULL, 10);
	module->is_loading = !strcmp(fields[STATE], "Loading");
	module->is_skipped = !strcmp(fields[STATE], "Unloading");
}

/* A kernel built without modules has no such file. */
static void read_modules(struct kallsyms *kallsyms, const char *proc)
{
	error_destroy(
		read_lines(proc, "modules", take_module, &(struct reader){ .kallsyms = kallsyms }));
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
static void add_symbol(struct ksyms *ksyms, const struct kallsyms_line *line)
{
	enum ksym_binding binding = line->type == 'T' ? KSYM_GLOBAL :
				    line->type == 't' ? KSYM_LOCAL :
							KSYM_WEAK;
	bool named = is_text(line->type) && !starts_with(line->name, "__pfx_");

	/* The assembler's labels and arm64's $x marks lie inside functions. */
	if (*line->name != '$' && !starts_with(line->name, ".L"))
		ksyms_add(ksyms, line->address, named ? line->name : NULL, binding);
}

/*
 * The kernel lists itself in order of address: text, data, and then init text. That is freed, but
 * no other code takes its addresses, and the boot CPU's idle stack still ends there.
 */
static void take_vmlinux_symbol(struct vmlinux *vmlinux, const struct kallsyms_line *line)
{
	if (!strcmp(line->name, "_etext") || !strcmp(line->name, "_einittext")) {
		ksyms_add(&vmlinux->ksyms, line->address, NULL, KSYM_LOCAL);
		vmlinux->end = line->address;
	} else if (!strcmp(line->name, "_sinittext")) {
		vmlinux->end = 0;
	} else if (!vmlinux->end && is_text(line->type)) {
		add_symbol(&vmlinux->ksyms, line);
	}
}

static struct kallsyms_module *find_module(struct reader *reader, const char *name)
{
	if (!reader->module || strcmp(reader->module->name, name) != 0)
		reader->module = kallsyms_find(reader->kallsyms, name);
	if (!reader->module && (!strcmp(name, "bpf") || starts_with(name, "__builtin__"))) {
		reader->module = add_module(reader->kallsyms, name);
		reader->module->is_generated = true;
	}
	return reader->module;
}

static void take_symbol(struct reader *reader, char *text)
{
	struct kallsyms_line line;
	struct kallsyms_module *module;

	if (!reader->vmlinux && !strchr(text, '\t'))
		return;
	if (!parse_symbol(text, &line) || !line.address)
		return;
	module = line.module ? find_module(reader, line.module) : NULL;
	if (module && !module->is_skipped)
		add_symbol(&module->ksyms, &line);
	else if (!line.module && reader->vmlinux)
		take_vmlinux_symbol(reader->vmlinux, &line);
}

static void finish_vmlinux(struct vmlinux *vmlinux)
{
	ksyms_sort(&vmlinux->ksyms);
	if (!vmlinux->ksyms.count)
		return;
	vmlinux->start = vmlinux->ksyms.items[0].address;
	if (!vmlinux->end)
		vmlinux->end = vmlinux->ksyms.items[vmlinux->ksyms.count - 1].address;
}

static struct error *read_once(struct kallsyms *kallsyms, const struct kallsyms_request *request,
			       struct vmlinux *vmlinux)
{
	struct reader reader = { .kallsyms = kallsyms, .vmlinux = vmlinux };
	struct error *error;

	kallsyms_deinit(kallsyms);
	read_modules(kallsyms, request->proc);
	for (size_t i = 0; i < kallsyms->count; i++) {
		struct kallsyms_module *module = &kallsyms->modules[i];

		module->is_skipped |= request->skips(request->context, module);
	}
	error = read_lines(request->proc, "kallsyms", take_symbol, &reader);
	for (size_t i = 0; i < kallsyms->count; i++)
		ksyms_sort(&kallsyms->modules[i].ksyms);
	if (vmlinux)
		finish_vmlinux(vmlinux);
	return error;
}

static bool is_same_module(const struct kallsyms_module *a, const struct kallsyms_module *b)
{
	return !strcmp(a->name, b->name) && a->address == b->address &&
	       a->is_loading == b->is_loading;
}

/* The real modules come first, in the order of /proc/modules. */
static bool is_current(const struct kallsyms *kallsyms, const char *proc)
{
	struct kallsyms now = {};
	bool same;

	read_modules(&now, proc);
	same = now.count == kallsyms->count ||
	       (now.count < kallsyms->count && kallsyms->modules[now.count].is_generated);
	for (size_t i = 0; same && i < now.count; i++)
		same = is_same_module(&now.modules[i], &kallsyms->modules[i]);
	kallsyms_deinit(&now);
	return same;
}

static void drop_symbols(struct kallsyms *kallsyms)
{
	for (size_t i = 0; i < kallsyms->count; i++)
		ksyms_deinit(&kallsyms->modules[i].ksyms);
}

/*
 * kallsyms is read by index, so it skips symbols when a module goes or sheds its init text during
 * the reading. Their code would take the name before it.
 */
struct error *kallsyms_read(struct kallsyms *kallsyms, const struct kallsyms_request *request)
{
	struct error *error = NULL;

	for (int tries = 0; !error && tries < MAX_TRIES; tries++) {
		error = read_once(kallsyms, request, tries ? NULL : request->vmlinux);
		if (!error && is_current(kallsyms, request->proc))
			return NULL;
	}
	drop_symbols(kallsyms);
	return error;
}

static const struct ksym *last_function(const struct ksyms *ksyms, uint64_t end)
{
	const struct ksym *ksym = ksyms_find(ksyms, end - 1);

	while (ksym && !ksym->name)
		ksym = ksym == ksyms->items ? NULL : ksym - 1;
	return ksym;
}

/*
 * No file gives the last function's size. It may run into the next page, and if it does not, that
 * page is the module's data or the guard after its text.
 */
uint64_t kallsyms_text_end(const struct kallsyms *kallsyms, const struct kallsyms_module *module)
{
	uint64_t page = getpagesize(), end = module->address + module->bytes;
	const struct ksym *last;

	for (size_t i = 0; i < kallsyms->count; i++)
		if (kallsyms->modules[i].address > module->address)
			end = MIN(end, kallsyms->modules[i].address);
	last = last_function(&module->ksyms, end);
	if (!last || last->address < module->address)
		return module->address;
	return MIN(end, (last->address & -page) + 2 * page);
}
