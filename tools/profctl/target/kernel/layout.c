// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "target/kernel/layout.h"

#include <string.h>
#include <sys/param.h>

#include "target/kernel/bpf.h"

/* For generated code whose end nothing marks. Trampolines are at most a page. */
#define GENERATED_BYTES 4096
#define MAX_GENERATED_BYTES (1U << 20)

void layout_deinit(struct layout *layout)
{
	symtab_deinit(&layout->core.symtab);
	images_deinit(&layout->images);
	listing_deinit(&layout->listing);
}

static struct image *find_module(const struct layout *layout, const char *name, uint64_t address)
{
	struct image *image = images_find(&layout->images, address, address + 1);

	if (!image || image->kind != IMAGE_MODULE || image->start != address)
		return NULL;
	return strcmp(image->module, name) ? NULL : image;
}

static bool has_names(const void *context, const struct owner *module)
{
	const struct image *image = find_module(context, module->name, module->address);

	return image && image->symtab.count;
}

static struct error *read_listing(struct layout *layout, struct core *core)
{
	struct listing_request request = { layout->proc, core, has_names, layout };

	return listing_read(&layout->listing, &request);
}

static void reread_listing(struct layout *layout)
{
	if (layout->readable)
		error_destroy(read_listing(layout, NULL));
}

static void add_module_text(struct layout *layout, const char *name, uint64_t start, uint64_t bytes,
			    const struct owner *owner)
{
	struct image *image = images_add(&layout->images, IMAGE_MODULE, name, start, start + bytes);

	if (image && owner)
		symtab_copy(&image->symtab, &owner->symtab, image->start, image->end);
}

/* Notices outrank /proc, which is ahead of the samples: this fills empty places only. */
static void adopt_module(struct layout *layout, struct owner *module)
{
	uint64_t start = module->address, end = listing_text_end(&layout->listing, module);
	const struct image *next = images_find(&layout->images, start, end);

	if (next)
		end = MAX(next->start, start);
	if (end == start)
		return;
	add_module_text(layout, module->name, start, end - start, module);
	symtab_deinit(&module->symtab);
}

static uint64_t generated_end(const struct symtab *symtab, const struct symtab_entry *entry)
{
	const struct symtab_entry *next = entry + 1;
	uint64_t gap;

	if (next == symtab->entries + symtab->count)
		return entry->address + GENERATED_BYTES;
	gap = next->address - entry->address;
	if (!next->name && gap <= MAX_GENERATED_BYTES)
		return next->address;
	return entry->address + MIN(gap, GENERATED_BYTES);
}

static bool is_function(const struct image *image, uint64_t address, const char *name)
{
	return image->start == address &&
	       !strcmp(symtab_name(&image->symtab, image->symtab.entries), name);
}

static void adopt_function(struct layout *layout, const struct owner *owner,
			   const struct symtab_entry *entry)
{
	uint64_t start = entry->address, end = generated_end(&owner->symtab, entry);
	const char *name = symtab_name(&owner->symtab, entry);
	struct image *image = images_find(&layout->images, start, start + 1);
	const struct image *next;

	if (image && image->kind != IMAGE_GENERATED)
		return;
	if (image && is_function(image, start, name)) {
		image->stale = false;
		return;
	}
	next = images_find(&layout->images, image ? image->end : start, end);
	if (next && !next->stale)
		end = MIN(end, next->start);
	image = images_add(&layout->images, IMAGE_GENERATED, owner->name, start, end);
	if (image)
		symtab_add(&image->symtab, start, name, BINDING_LOCAL);
}

static void adopt_generated(struct layout *layout, struct owner *owner)
{
	/* Code that kallsyms omits, such as seccomp filters, lies between the BPF programs. */
	if (!strcmp(owner->name, "bpf") && !strcmp(layout->proc, "/proc"))
		bpf_add_function_ends(&owner->symtab);
	for (size_t i = 0; i < owner->symtab.count; i++)
		if (owner->symtab.entries[i].name)
			adopt_function(layout, owner, &owner->symtab.entries[i]);
	symtab_deinit(&owner->symtab);
}

static void mark_stale(struct images *images, enum image_kind kind)
{
	for (size_t i = 0; i < images->present_count; i++)
		images->present[i]->stale = images->present[i]->kind == kind;
}

/* Generated code goes first, so that no module's guessed end takes it in. */
static void adopt_listing(struct layout *layout)
{
	struct owner *owners = layout->listing.owners;

	mark_stale(&layout->images, IMAGE_GENERATED);
	for (size_t i = 0; i < layout->listing.count; i++)
		if (owners[i].generated)
			adopt_generated(layout, &owners[i]);
	images_retire_stale(&layout->images);
	for (size_t i = 0; i < layout->listing.count; i++)
		if (!owners[i].generated)
			adopt_module(layout, &owners[i]);
}

struct error *layout_load(struct layout *layout)
{
	struct error *error = read_listing(layout, &layout->core);

	layout->readable = !error && layout->core.symtab.count;
	adopt_listing(layout);
	return error;
}

void layout_refresh(struct layout *layout)
{
	reread_listing(layout);
	adopt_listing(layout);
}

static struct owner *find_listed(const struct layout *layout, const struct module_change *change)
{
	struct owner *owner = listing_find(&layout->listing, change->name);

	return owner && owner->address == change->text_address && owner->symtab.count ? owner :
											NULL;
}

static void retire_init_text(struct layout *layout, const struct module_change *change)
{
	images_retire(&layout->images, change->init_address,
		      change->init_address + change->init_bytes);
}

static void retire_text(struct layout *layout, const struct module_change *change)
{
	images_retire(&layout->images, change->text_address,
		      change->text_address + change->text_bytes);
}

/* These symbols must not serve a later module of the same name. */
static void forget_listed(struct layout *layout, const char *name)
{
	struct owner *owner = listing_find(&layout->listing, name);

	if (owner)
		symtab_deinit(&owner->symtab);
}

static void add_module(struct layout *layout, const struct module_change *change)
{
	const struct owner *owner = NULL;

	retire_text(layout, change);
	if (!change->gone_since) {
		if (!find_listed(layout, change))
			reread_listing(layout);
		owner = find_listed(layout, change);
	}
	add_module_text(layout, change->name, change->text_address, change->text_bytes, owner);
	add_module_text(layout, change->name, change->init_address, change->init_bytes, owner);
	forget_listed(layout, change->name);
}

static void settle_module(struct layout *layout, const struct module_change *change)
{
	const struct image *image = find_module(layout, change->name, change->text_address);

	if (!image || (!image->symtab.count && !change->gone_since && layout->readable))
		add_module(layout, change);
	retire_init_text(layout, change);
}

static void remove_module(struct layout *layout, const struct module_change *change)
{
	retire_text(layout, change);
	retire_init_text(layout, change);
	forget_listed(layout, change->name);
}

static bool is_still_listed(const struct layout *layout, const struct image *image)
{
	const struct owner *owner = listing_find(&layout->listing, image->module);

	return owner && owner->address == image->start;
}

/*
 * Where a module has gone unannounced, a sample may be its or its successor's. The place stays
 * nameless until the next such call, which comes after the samples in doubt.
 */
static void recover(struct layout *layout)
{
	struct images *images = &layout->images;

	mark_stale(images, IMAGE_UNKNOWN);
	images_retire_stale(images);
	reread_listing(layout);
	for (size_t i = 0; i < images->present_count; i++) {
		const struct image *image = images->present[i];

		if (image->kind == IMAGE_MODULE && !is_still_listed(layout, image))
			images_add(images, IMAGE_UNKNOWN, NULL, image->start, image->end);
	}
	adopt_listing(layout);
}

void layout_change(struct layout *layout, const struct module_change *change)
{
	if (!change->name)
		recover(layout);
	else if (change->state == DTP_MODULE_LOADING)
		add_module(layout, change);
	else if (change->state == DTP_MODULE_LIVE)
		settle_module(layout, change);
	else
		remove_module(layout, change);
}
